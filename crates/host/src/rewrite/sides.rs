//! Which side a function is on, given its other declarations, and which declarations the host must not see.

use super::Rewritten;
use super::declarations::Place;
use crate::view::View;
use base::{Origin, sym};
use sema::survey::{self, Findings, Namesake, Region};
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, Outline};

const SPACES: ItemFlags = ItemFlags::HOST.union(ItemFlags::DEVICE).union(ItemFlags::GLOBAL);

fn is_for_device(item: &Item) -> bool {
    item.flags.intersects(ItemFlags::DEVICE | ItemFlags::GLOBAL)
}

/// The other declarations in its own scope that have its signature. Analysis is needed only if a namesake is `wanted`.
fn twins<'a>(
    rewritten: &mut Rewritten<'a>,
    place: Place,
    function: &Entry,
    wanted: impl Fn(Namesake) -> bool,
) -> Vec<Namesake<'a>> {
    let mut namesakes = place.siblings.get(function.name).iter().filter(|other| other.pos != function.pos);
    if !namesakes.any(|entry| wanted(Namesake { item: &place.items[entry.item], entry })) {
        return Vec::new();
    }
    // If the scope cannot be analysed both declarations stay, and the host compiler refuses them if they clash.
    survey::twins(&mut rewritten.tu, place.item, function, &wanted).unwrap_or_default()
}

/// The item's flags with the execution spaces of the function's other declarations, unless the host must not see it.
pub(super) fn on_host(rewritten: &mut Rewritten, place: Place, function: &Entry) -> Option<ItemFlags> {
    let (view, item) = (rewritten.view, place.item);
    if function.qualifier.is_some() && place.class.is_none() {
        return defined_outside(rewritten, place, function);
    }
    let is_member = place.class.is_some() && !item.flags.contains(ItemFlags::FRIEND);
    let flags = item.flags | inherited(rewritten, place, function, is_member);
    if let Some(class) = place.class.filter(|_| is_member) {
        let members = &mut rewritten.members;
        if is_for_device(item) {
            members.for_device.entry(function.name).or_default().insert(class.name);
        }
        if !view.is_system(function.pos) {
            members.virtuals.extend(item.flags.contains(ItemFlags::VIRTUAL).then_some(function.name));
            members.of_templates.extend(class.is_template.then_some((class.name, function.name)));
        }
    }
    let is_dropped = if flags & SPACES == ItemFlags::DEVICE {
        has_host_twin(rewritten, place, function) || repeats_library_definition(rewritten, place, function)
    } else {
        view.is_system(function.pos) && redeclares_library_function(rewritten, place, function)
    };
    (!is_dropped).then_some(flags)
}

/// What a declaration with an unqualified name gets from the others.
fn inherited(rewritten: &mut Rewritten, place: Place, function: &Entry, is_member: bool) -> ItemFlags {
    let is_specialization = function.kind == EntryKind::FunctionSpecialization;
    if is_member && !is_specialization
        || place.item.flags.intersects(ItemFlags::HOST | ItemFlags::GLOBAL | ItemFlags::INSTANTIATION)
        || rewritten.view.is_system(function.pos)
    {
        return ItemFlags::empty();
    }
    let own = place.item.flags & SPACES;
    let adds = |other: Namesake| is_for_device(other.item) && other.item.flags & SPACES != own;
    if twins(rewritten, place, function, adds).is_empty() {
        return ItemFlags::empty();
    }
    let all = twins(rewritten, place, function, |_| true);
    let is_host_function = |other: &Namesake| {
        let is_library = rewritten.view.is_system(other.entry.pos) && other.entry.pos < function.pos;
        !is_for_device(other.item)
            && (other.entry.is_definition || is_library || other.item.flags.contains(ItemFlags::HOST))
    };
    let is_another = |other: &Namesake| other.entry.is_definition && function.is_definition && !is_specialization;
    // Beside a host and a device overload, a declaration without an annotation is the host's.
    if own.is_empty() && all.iter().any(|other| is_host_function(other) || is_another(other)) {
        return ItemFlags::empty();
    }
    let same = all.iter().filter(|other| is_for_device(other.item) && !is_another(other));
    same.fold(ItemFlags::empty(), |flags, other| flags | other.item.flags & SPACES)
}

/// For a declaration with a qualified name, which need not repeat the execution space.
fn defined_outside(rewritten: &mut Rewritten, place: Place, function: &Entry) -> Option<ItemFlags> {
    let (view, outline, flags) = (rewritten.view, rewritten.outline, place.item.flags);
    let classes = rewritten.members.for_device.get(&function.name);
    let is_likely = classes.zip(function.qualifier).is_some_and(|(classes, name)| classes.contains(&name));
    let in_namespace = || {
        let mut namesakes = outline.namespaces.values().flat_map(|namespace| namespace.names.get(function.name));
        namesakes.any(|other| is_for_device(&outline.items[other.item]))
    };
    // Any other qualifier may be an alias, except in the host's own libraries.
    let is_possible = || {
        !matches!(view.origin(function.pos), Origin::StandardLibrary | Origin::BuiltIn)
            && (classes.is_some() || in_namespace())
    };
    if flags.intersects(ItemFlags::HOST | ItemFlags::GLOBAL | ItemFlags::INSTANTIATION) || !is_likely && !is_possible()
    {
        return Some(flags);
    }
    let mut declared =
        |wanted: &dyn Fn(Namesake) -> bool| survey::twins(&mut rewritten.tu, place.item, function, wanted);
    let own = flags & SPACES;
    let differs = |other: Namesake| other.item.flags & SPACES != own;
    let found = declared(&differs).and_then(|some| if some.is_empty() { Ok(some) } else { declared(&|_| true) });
    let all = match found {
        Ok(all) => all,
        Err(problem) if is_likely && own.is_empty() => {
            rewritten
                .errors
                .push(problem.with_note(view.token(function.pos).loc, "so the side of this function is unknown"));
            return Some(flags);
        }
        Err(_) => return Some(flags),
    };
    let (device, host): (Vec<Namesake>, Vec<Namesake>) = all.into_iter().partition(|other| is_for_device(other.item));
    let is_member = device
        .iter()
        .any(|other| outline.items.at(other.entry.pos).is_some_and(|id| outline.items[id].class.is_some()));
    let has_host_twin = !device.is_empty()
        && host
            .iter()
            .any(|other| is_member || other.entry.is_definition || other.item.flags.contains(ItemFlags::HOST));
    match has_host_twin {
        true => own.is_empty().then_some(flags),
        false => Some(device.iter().fold(flags, |flags, other| flags | other.item.flags & SPACES)),
    }
}

/// Whether a library's device function is the host's too. Its C library may declare it otherwise.
pub(super) fn is_also_for_host(rewritten: &Rewritten, place: Place, function: &Entry) -> bool {
    let is_for_host = |item: &Item| item.flags & SPACES != ItemFlags::DEVICE && rewritten.view.is_system(item.head);
    if place.item.flags.contains(ItemFlags::EXTERN_C) {
        let global = rewritten.outline.namespaces[Outline::GLOBAL].names.get(function.name);
        return global.iter().any(|other| is_for_host(&rewritten.outline.items[other.item]));
    }
    rewritten.view.is_system(function.pos)
        && place.siblings.get(function.name).iter().any(|other| is_for_host(&place.items[other.item]))
}

/// A name may have a host and a device overload with one signature. The host sees only its own.
fn has_host_twin(rewritten: &mut Rewritten, place: Place, function: &Entry) -> bool {
    let view = rewritten.view;
    let is_member = place.class.is_some() && !place.item.flags.contains(ItemFlags::FRIEND);
    // A prototype with no annotation is that of the device function, unless the host has a definition of its own.
    let is_host_function = |other: Namesake| {
        !is_for_device(other.item)
            && other.entry.kind == function.kind
            && (is_member
                || other.item.flags.contains(ItemFlags::HOST)
                || other.entry.is_definition && function.is_definition
                || view.is_system(other.entry.pos) && other.entry.pos < function.pos)
    };
    function.kind != EntryKind::FunctionSpecialization
        && !twins(rewritten, place, function, is_host_function).is_empty()
}

/// `#if __CUDA_ARCH__ < 600` holds in the host pass too, so there a fallback for old GPUs meets the toolkit's function.
fn repeats_library_definition(rewritten: &mut Rewritten, place: Place, function: &Entry) -> bool {
    let view = rewritten.view;
    function.is_definition
        && function.kind == EntryKind::Function
        && !view.is_system(function.pos)
        && !twins(rewritten, place, function, |other| view.is_system(other.item.head)).is_empty()
}

/// The toolkit redeclares library functions to make them callable on the device, not always as the library has them.
fn redeclares_library_function(rewritten: &mut Rewritten, place: Place, function: &Entry) -> bool {
    let (view, item) = (rewritten.view, place.item);
    let namespaces = &rewritten.outline.namespaces;
    let enclosing = std::iter::successors(Some(item.namespace), |&id| namespaces[id].parent);
    let outermost = enclosing.take_while(|&id| id != Outline::GLOBAL).last();
    let is_standard = outermost.is_some_and(|id| namespaces[id].name == sym::STD);
    // For Microsoft's library it leaves some of them unmarked.
    let is_unmarked = rewritten.tu.target.host.is_microsofts()
        && view.origin(item.head) == Origin::Toolkit
        && (is_standard || outermost.is_none());
    if place.class.is_some() || !is_unmarked && !view.has_attribute(place.head(), &["cudart_builtin", "device_builtin"])
    {
        return false;
    }
    if !function.is_definition && (is_standard || item.flags.contains(ItemFlags::TEMPLATE | ItemFlags::RESTATED)) {
        return true;
    }
    let is_imported = |other: &Entry| other.kind == EntryKind::Using && other.pos < function.pos;
    let is_library = |other: Namesake| {
        other.item.head < item.head && !other.item.flags.intersects(SPACES) && view.is_system(other.item.head)
    };
    if !item.flags.contains(ItemFlags::EXTERN_C)
        && (place.siblings.get(function.name).iter().any(is_imported)
            || !twins(rewritten, place, function, is_library).is_empty())
    {
        return true;
    }
    let is_noexcept = |entry: &Entry| {
        view.outermost(entry.declarator).any(|pos| matches!(view.text(pos), sym::NOEXCEPT | sym::THROW))
    };
    let mut namesakes =
        place.siblings.get(function.name).iter().map(|entry| Namesake { item: &place.items[entry.item], entry });
    !function.is_definition
        && namesakes.any(|other| is_in_c_library(view, other) && is_noexcept(other.entry) != is_noexcept(function))
}

fn is_in_c_library(view: View, Namesake { item, entry }: Namesake) -> bool {
    item.flags.contains(ItemFlags::EXTERN_C)
        && !item.flags.intersects(SPACES)
        && entry.kind == EntryKind::Function
        && !entry.is_definition
        && view.is_system(entry.pos)
}

/// The toolkit defines `sinpi` and its kin for hosts whose C library lacks them.
pub(super) fn drop_if_in_c_library(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let view = rewritten.view;
    if let [function @ Entry { kind: EntryKind::Function, is_definition: true, .. }] = entries
        && place.class.is_none()
        && view.origin(function.pos) == Origin::Toolkit
        && !twins(rewritten, place, function, |other| {
            is_in_c_library(view, other) && view.origin(other.entry.pos) != Origin::Toolkit
        })
        .is_empty()
    {
        rewritten.edits.delete(place.item.span);
    }
}

/// Whether one of nvcc's pragmas lets this function call across sides.
pub(super) fn is_check_disabled(view: View, item: &Item) -> bool {
    let pragmas = &view.tokens.pragmas;
    let from = pragmas[pragmas.partition_point(|pragma| pragma.before < item.span.start)..].iter();
    let mut own = from.take_while(|pragma| pragma.before <= item.head);
    own.any(|pragma| {
        let first = view.tokens.tokens[pragma.words.start as usize].text;
        matches!(view.spell(first), "nv_exec_check_disable" | "hd_warning_disable")
    })
}

/// A variable of a function that runs only on the host has no memory space.
pub(super) fn refuse_spaces(rewritten: &mut Rewritten, findings: &Findings, item: &Item) {
    for &pos in &findings.spaces {
        let region = findings.regions.iter().rfind(|(span, _)| span.contains(pos));
        let is_in_host_code = region.is_none_or(|&(_, region)| region == Region::Host);
        let is_host_function = !item.flags.intersects(ItemFlags::CONSTEXPR | ItemFlags::DEVICE)
            && rewritten.host_code.last().is_some_and(|code| !code.is_for_both && code.span.contains(pos));
        if is_in_host_code && is_host_function && !rewritten.options.default_device {
            let space = rewritten.view.spelling(pos);
            rewritten.error(pos, format!("a __host__ function cannot declare a __{space}__ variable"));
        }
    }
}
