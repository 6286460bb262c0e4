//! Which side a function is on, given its other declarations, and which declarations the host must not see.

use super::Rewritten;
use super::declarations::Place;
use crate::view::{View, span};
use base::{HashMap, Name, sym};
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, Outline};
use syntax::{Pos, TokenKind};

const SPACES: ItemFlags = ItemFlags::HOST.union(ItemFlags::DEVICE).union(ItemFlags::GLOBAL);

/// The member functions that classes declare without a body, by the names of class and member.
#[derive(Default)]
pub(super) struct Members(HashMap<(Name, Name), Vec<Prototype>>);

struct Prototype {
    flags: ItemFlags,
    parameters: Vec<Name>,
    count: usize,
    is_dropped: bool,
}

/// The parameters' types as spelled, and the qualifiers after them.
fn parameter_key(view: View, function: &Entry) -> Vec<Name> {
    let Some(open) = function.open.filter(|&open| view.text(open) == sym::L_PAREN) else { return Vec::new() };
    let mut key = Vec::new();
    for parameter in view.parameters(open) {
        let name = parameter.declarator.name.map(|_| parameter.declarator.pos);
        let by_value = parameter.declarator.is_const_pointer.is_none() && !parameter.declarator.is_reference;
        let is_top_const = |pos: Pos| view.text(pos) == sym::CONST && (by_value || pos + 1 == parameter.declarator.pos);
        let counts = |&pos: &Pos| Some(pos) != name && view.text(pos) != sym::RESTRICT && !is_top_const(pos);
        key.extend(parameter.span.range().filter(counts).map(|pos| view.text(pos)));
        key.push(sym::COMMA);
    }
    let qualifiers = (view.after(open)..).map(|pos| view.text(pos));
    key.extend(qualifiers.take_while(|&text| matches!(text, sym::CONST | sym::VOLATILE | sym::AMP | sym::AMP_AMP)));
    key
}

/// What else tells two templates, or two conversion functions, apart.
fn head_key(view: View, item: &Item, function: &Entry) -> Vec<Name> {
    let open = function.open.unwrap_or(function.pos);
    let mut key: Vec<Name> = (function.pos..open).map(|pos| view.text(pos)).collect();
    if item.flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SPECIALIZATION) {
        for part in [span(item.span.start, function.pos), span(view.after(open), function.declarator.end)] {
            let mut pos = view.after_attributes(part.start);
            while pos < part.end {
                let text = if view.text(pos) == sym::TYPENAME { sym::CLASS } else { view.text(pos) };
                key.extend(Some(text).filter(|&text| !matches!(text, sym::INLINE | sym::STATIC)));
                pos = view.after_attributes(pos + 1);
            }
        }
    }
    key
}

/// The other declarations in the same scope that are spelled with the same signature.
fn twins<'c>(
    rewritten: &Rewritten<'c>,
    place: Place<'c>,
    function: &'c Entry,
    wanted: impl Fn(&Item) -> bool,
) -> Vec<(&'c Item, &'c Entry)> {
    let view = rewritten.view;
    let is_out_of_line = function.qualifier.is_some() && place.class.is_none();
    let index = if is_out_of_line { &rewritten.outline.qualified } else { place.siblings };
    let mut own = None;
    let others =
        index.get(function.name).iter().filter(|other| other.pos != function.pos && other.kind == function.kind);
    let others =
        others.filter(|other| other.qualifier == function.qualifier).map(|other| (&place.items[other.item], other));
    let mut is_twin = |item: &Item, other: &Entry| {
        let (parameters, head) =
            own.get_or_insert_with(|| (parameter_key(view, function), head_key(view, place.item, function)));
        *parameters == parameter_key(view, other) && *head == head_key(view, item, other)
    };
    others
        .filter(|&(item, other)| wanted(item) && item.namespace == place.item.namespace && is_twin(item, other))
        .collect()
}

fn count_parameters(view: View, function: &Entry) -> usize {
    function.open.map_or(0, |open| view.parameters(open).len())
}

/// The item's flags, with the execution space and `static` that an earlier declaration gives it.
pub(super) fn merged_flags(rewritten: &Rewritten, place: Place, function: &Entry) -> ItemFlags {
    let (view, flags) = (rewritten.view, place.item.flags);
    if place.class.is_some() || !function.is_definition {
        return flags;
    }
    if let Some(prototypes) = function.qualifier.and_then(|class| rewritten.members.0.get(&(class, function.name))) {
        let (key, count) = (parameter_key(view, function), count_parameters(view, function));
        let is_spelled_alike = prototypes.iter().any(|prototype| prototype.parameters == key);
        let matching = prototypes
            .iter()
            .filter(|other| if is_spelled_alike { other.parameters == key } else { other.count == count });
        let (all, any) = matching
            .fold((ItemFlags::all(), ItemFlags::empty()), |(all, any), other| (all & other.flags, any | other.flags));
        let inherited = if all & SPACES == any & SPACES { all & SPACES } else { ItemFlags::empty() };
        return flags | inherited | all & any & ItemFlags::STATIC;
    }
    if flags.intersects(ItemFlags::HOST | ItemFlags::GLOBAL) || view.is_system(function.pos) {
        return flags;
    }
    let earlier = |item: &Item| item.flags.intersects(ItemFlags::DEVICE | ItemFlags::GLOBAL);
    let declarations = twins(rewritten, place, function, earlier);
    if declarations.iter().any(|(_, other)| other.is_definition) {
        return flags;
    }
    declarations.iter().fold(flags, |flags, (item, _)| flags | item.flags & SPACES)
}

/// Whether another declaration puts this device function on the host too.
pub(super) fn is_also_for_host(rewritten: &Rewritten, place: Place, function: &Entry) -> bool {
    let for_host = |item: &Item| item.flags & SPACES != ItemFlags::DEVICE;
    // The C library's declaration may spell its types otherwise, or stand in another namespace.
    if place.item.flags.contains(ItemFlags::EXTERN_C) {
        let global = rewritten.outline.namespaces[Outline::GLOBAL].names.get(function.name);
        return global.iter().any(|other| for_host(&rewritten.outline.items[other.item]));
    }
    if rewritten.view.is_system(function.pos) {
        return place.siblings.get(function.name).iter().any(|other| for_host(&place.items[other.item]));
    }
    !twins(rewritten, place, function, for_host).is_empty()
}

pub(super) fn is_unwanted(rewritten: &mut Rewritten, place: Place, function: &Entry, flags: ItemFlags) -> bool {
    let view = rewritten.view;
    let is_dropped = if flags & SPACES == ItemFlags::DEVICE {
        has_host_twin(rewritten, place, function) || repeats_library_definition(rewritten, place, function)
    } else {
        view.is_system(function.pos) && redeclares_library_function(rewritten, place, function)
    };
    if let Some(class) = place.class.filter(|_| !function.is_definition) {
        let (parameters, count) = (parameter_key(view, function), count_parameters(view, function));
        let prototype = Prototype { flags, parameters, count, is_dropped };
        rewritten.members.0.entry((class.name, function.name)).or_default().push(prototype);
    }
    is_dropped
}

/// A name may have a host and a device overload with one signature. The host sees only its own.
fn has_host_twin(rewritten: &Rewritten, place: Place, function: &Entry) -> bool {
    if let Some(prototypes) = function.qualifier.and_then(|class| rewritten.members.0.get(&(class, function.name))) {
        let key = parameter_key(rewritten.view, function);
        return prototypes.iter().any(|prototype| prototype.is_dropped && prototype.parameters == key);
    }
    let twins = twins(rewritten, place, function, |item| !item.flags.intersects(ItemFlags::DEVICE | ItemFlags::GLOBAL));
    if place.class.is_some() || twins.iter().any(|(item, _)| item.flags.contains(ItemFlags::HOST)) {
        return !twins.is_empty();
    }
    // A prototype with no annotation is that of the device function, unless the host has a definition of its own.
    let is_library = |other: &Entry| rewritten.view.is_system(other.pos) && other.pos < function.pos;
    twins.iter().any(|(_, other)| is_library(other) || other.is_definition && function.is_definition)
}

/// `#if __CUDA_ARCH__ < 600` holds in the host pass too, so there a fallback for old GPUs meets the toolkit's function.
fn repeats_library_definition(rewritten: &Rewritten, place: Place, function: &Entry) -> bool {
    let view = rewritten.view;
    function.is_definition
        && !view.is_system(function.pos)
        && !twins(rewritten, place, function, |item| view.is_system(item.head)).is_empty()
}

/// The toolkit redeclares library functions to make them callable on the device, not always as the library has them.
fn redeclares_library_function(rewritten: &Rewritten, place: Place, function: &Entry) -> bool {
    let (view, item) = (rewritten.view, place.item);
    if place.class.is_some() || !view.has_attribute(place.head(), &["cudart_builtin", "device_builtin"]) {
        return false;
    }
    let is_imported = |other: &Entry| other.kind == EntryKind::Using && other.pos < function.pos;
    let is_library =
        |other: &Item| other.head < item.head && !other.flags.intersects(SPACES) && view.is_system(other.head);
    let is_declared = || {
        place.siblings.get(function.name).iter().any(is_imported)
            || !twins(rewritten, place, function, is_library).is_empty()
    };
    if !item.flags.contains(ItemFlags::EXTERN_C) && is_declared() {
        return true;
    } else if function.is_definition {
        return false;
    } else if item.flags.contains(ItemFlags::TEMPLATE | ItemFlags::RESTATED) {
        return true;
    }
    let mut namespaces = std::iter::successors(Some(item.namespace), |&id| rewritten.outline.namespaces[id].parent);
    if namespaces.any(|id| rewritten.outline.namespaces[id].name == sym::STD) {
        return true;
    }
    let is_noexcept = |entry: &Entry| {
        view.outermost(entry.declarator).any(|pos| matches!(view.text(pos), sym::NOEXCEPT | sym::THROW))
    };
    library_declarations(rewritten, place, function).any(|other| is_noexcept(other) != is_noexcept(function))
}

/// The C library's own declarations of a global function that the toolkit declares too.
fn library_declarations<'c>(
    rewritten: &'c Rewritten,
    place: Place<'c>,
    function: &'c Entry,
) -> impl Iterator<Item = &'c Entry> {
    place.siblings.get(function.name).iter().filter(move |other| {
        let flags = place.items[other.item].flags;
        let is_c =
            flags.contains(ItemFlags::EXTERN_C) && !flags.intersects(SPACES) && other.kind == EntryKind::Function;
        is_c && !other.is_definition && rewritten.view.is_system(other.pos)
    })
}

/// The toolkit defines `sinpi` and its kin for hosts whose C library lacks them.
pub(super) fn drop_if_in_c_library(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let view = rewritten.view;
    let [function] = entries else { return };
    if place.class.is_some() || place.item.body.is_none() || view.token(place.item.head).kind != TokenKind::Keyword {
        return;
    }
    let path = &view.session.sources.file(view.token(function.pos).loc.file).path;
    if library_declarations(rewritten, place, function).next().is_some() && path.ends_with("crt/math_functions.hpp") {
        rewritten.edits.delete(place.item.span);
    }
}

impl Members {
    pub fn has_class(&self, name: Name) -> bool {
        self.0.keys().any(|&(class, _)| class == name)
    }
}
