//! A kernel's body becomes a launch stub.
//!
//! The stub holds a static marker. Its symbol gives the kernel's mangled name, its size that of the parameters, and
//! registration stores the stub's address in it, which the stub could not take without spelling its template arguments.

use super::declarations::{Place, after_standard_attributes};
use super::{Kernel, Rewritten};
use crate::view::{is_fundamental_type, span};
use base::{HashSet, Name, sym};
use std::fmt::Write;
use syntax::outline::{Entry, ItemFlags};

pub(crate) const MARKER_PREFIX: &str = "__warpcc_kernel";
/// The bytes of a marker that hold the address.
pub(crate) const MARKER_SLOT: u64 = 8;

pub(super) fn rewrite(rewritten: &mut Rewritten, place: Place, function: &Entry) {
    let (view, item) = (rewritten.view, place.item);
    check(rewritten, place, function);
    let (Some(body), Some(open)) = (item.body, function.open) else { return };
    let (mut copies, mut addresses, mut size) = (String::new(), String::new(), MARKER_SLOT.to_string());
    for (index, parameter) in view.parameters(open).into_iter().enumerate() {
        let declarator = parameter.declarator;
        let mut name =
            declarator.name.map_or_else(|| format!("__warpcc_parameter{index}"), |name| view.spell(name).into());
        if declarator.name.is_none() {
            rewritten.edits.insert_before(declarator.pos, name.as_str());
        }
        if declarator.is_reference && !declarator.is_pack {
            _ = write!(copies, "const volatile void* __warpcc_address{index} = __builtin_addressof({name});");
            name = format!("__warpcc_address{index}");
        }
        let dots = if declarator.is_pack { "..." } else { "" };
        // Through an integer, since g++ fails on a direct cast of a restricted pointer's address under `-Wcast-qual`.
        let address = format!("reinterpret_cast< ::__warpcc::size>(__builtin_addressof({name}))");
        _ = write!(addresses, "reinterpret_cast<void*>({address}){dots}, ");
        _ = match declarator.is_pack {
            true => write!(size, " + ::__warpcc::sum<sizeof({name})...>::value"),
            false => write!(size, " + sizeof({name})"),
        };
    }
    let (marker, exact) = (format!("{MARKER_PREFIX}{}", rewritten.kernels.len()), rewritten.exact_size_attribute());
    let stub = format!(
        "{{{copies} static char {marker}[{size}] __attribute__((used{exact})); \
         void* __warpcc_arguments[] = {{{addresses}0}}; ::__warpcc::launch({marker}, __warpcc_arguments);}}"
    );
    rewritten.edits.replace(body, stub);
    rewritten.edits.quieten(item.span);
    let is_inline = item.flags.contains(ItemFlags::INLINE);
    let attributes = if is_inline { "__attribute__((used))" } else { "__attribute__((used, noinline))" };
    rewritten.edits.insert_before(after_standard_attributes(view, item.head), attributes);
    let kernel = Kernel {
        name: function.name,
        anchor: rewritten.anchor(function.pos),
        is_template: item.flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SPECIALIZATION) || place.class.is_some(),
        sets_visibility: view.has_attribute(place.head(), &["visibility"]),
    };
    rewritten.kernels.push(kernel);
}

/// Refuses a call without a configuration, where the name can mean nothing but a kernel.
pub(super) fn check_calls(rewritten: &mut Rewritten) {
    let (view, outline) = (rewritten.view, rewritten.outline);
    let mut names: HashSet<Name> = rewritten.kernels.iter().map(|kernel| kernel.name).collect();
    for entry in
        outline.items.entries().iter().filter(|entry| !outline.items[entry.item].flags.contains(ItemFlags::GLOBAL))
    {
        names.remove(&entry.name);
    }
    for body in rewritten.host_bodies.clone() {
        for pos in body.range().filter(|&pos| names.contains(&view.text(pos))) {
            let starts_statement = matches!(view.before(pos), sym::SEMI | sym::L_BRACE | sym::R_BRACE);
            let is_call = |pos| {
                view.after_path(pos)
                    .is_some_and(|end| view.text(end) == sym::L_PAREN && view.text(view.after(end)) == sym::SEMI)
            };
            // Any other mention in the function may declare the name anew, and so may its class or a base.
            let Some(item) = outline.items.at(pos).filter(|&id| outline.items[id].body.is_some()) else { continue };
            let is_member = outline.items.entries_of(item).iter().any(|entry| entry.qualifier.is_some());
            let item = outline.items[item].span;
            let is_alone = || item.range().all(|other| view.text(other) != view.text(pos) || other == pos);
            if starts_statement && !is_member && is_call(pos) && is_alone() {
                rewritten.error(pos, format!("the kernel '{}' must be launched with <<<...>>>", view.spelling(pos)));
            }
        }
    }
}

/// Refuses what the tokens alone show to be no kernel. The device side sees through aliases.
fn check(rewritten: &mut Rewritten, place: Place, function: &Entry) {
    let (view, flags) = (rewritten.view, place.item.flags);
    let name = view.spell(function.name);
    let specifiers = span(place.item.head, function.declarator.start);
    let first_type =
        view.outermost(specifiers).map(|pos| view.text(pos)).find(|&text| is_fundamental_type(text) || text == sym::LT);
    if first_type.is_some_and(|text| !matches!(text, sym::VOID | sym::AUTO | sym::LT)) {
        rewritten.error(function.pos, format!("the kernel '{name}' must return void"));
    } else if flags.intersects(ItemFlags::HOST | ItemFlags::DEVICE) {
        rewritten.error(function.pos, format!("the kernel '{name}' cannot also be __host__ or __device__"));
    } else if place.class.is_some() && !flags.intersects(ItemFlags::STATIC | ItemFlags::FRIEND) {
        rewritten.error(function.pos, format!("the kernel '{name}' cannot be a non-static member function"));
    }
}
