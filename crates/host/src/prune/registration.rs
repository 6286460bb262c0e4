//! Finds the declarations that may run code at start-up just by being compiled.
//!
//! A template's static variable is initialised if anything uses it, even a function that is never called. Classes
//! register themselves with factories that way.

use super::emission::starts_inline_variable;
use crate::view::{View, is_fundamental_type, span};
use base::{HashSet, Name, sym};
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, ItemId, Outline};

/// The items outside system headers that lead to such a variable, by its name or through other such items.
pub(super) fn leading_items(view: View, outline: &Outline) -> HashSet<ItemId> {
    let users_items = || outline.items.iter().filter(|(_, item)| !view.is_system(item.head));
    let (mut found, mut names) = (HashSet::default(), HashSet::<Name>::default());
    let add = |found: &mut HashSet<ItemId>, names: &mut HashSet<Name>, id| {
        found.insert(id);
        names.extend(outline.items.entries_of(id).iter().map(|entry| entry.qualifier.unwrap_or(entry.name)));
    };
    for (id, item) in users_items() {
        if defines_dynamic_template_variable(view, item, outline.items.entries_of(id)) {
            add(&mut found, &mut names, id);
        }
    }
    let mut known = 0;
    while std::mem::replace(&mut known, names.len()) < names.len() {
        for (id, item) in users_items() {
            if !found.contains(&id) && item.span.range().any(|pos| names.contains(&view.text(pos))) {
                add(&mut found, &mut names, id);
            }
        }
    }
    found
}

fn defines_dynamic_template_variable(view: View, item: &Item, entries: &[Entry]) -> bool {
    let never_dynamic = ItemFlags::CONSTEXPR | ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::SHARED;
    if !item.flags.contains(ItemFlags::TEMPLATE) || item.flags.intersects(never_dynamic) {
        return false;
    }
    match entries.first() {
        Some(variable @ Entry { kind: EntryKind::Variable | EntryKind::VariableSpecialization, .. }) => {
            let initializer = span(variable.declarator.end, item.span.end);
            let is_scalar = |pos| is_fundamental_type(view.text(pos)) || view.text(pos) == sym::STAR;
            let may_construct = !item.flags.contains(ItemFlags::CONST) && !(item.head..variable.pos).any(is_scalar);
            may_construct || initializer.range().any(|pos| view.text(pos) == sym::L_PAREN)
        }
        Some(Entry { key: Some(_), .. }) => item.span.range().any(|pos| starts_inline_variable(view, pos)),
        _ => false,
    }
}
