//! Finds the declarations that may run code at start-up just by being compiled.
//!
//! A template's static variable is initialised if anything uses it, even a function that is never called. Classes
//! register themselves with factories that way.

use super::emission::starts_inline_variable;
use crate::view::{View, is_fundamental_type, span};
use base::{HashSet, Name, Origin, sym};
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, ItemId, Outline};

/// The items that lead to such a variable, by its name or through other such items.
pub(super) fn leading_items(view: View, outline: &Outline) -> HashSet<ItemId> {
    // The standard library and the toolkit have many such variables, and register nothing with them.
    let may_register = |item: &Item| {
        let origin = view.session.sources.file(view.token(item.head).loc.file).origin;
        !matches!(origin, Origin::StandardLibrary | Origin::Toolkit)
    };
    let (mut found, mut rest): (Vec<_>, Vec<_>) = outline
        .items
        .iter()
        .filter(|(_, item)| may_register(item))
        .partition(|&(id, item)| defines_dynamic_template_variable(view, item, outline.items.entries_of(id)));
    let (mut names, mut followed) = (HashSet::<Name>::default(), 0);
    while followed < found.len() {
        for &(id, _) in &found[followed..] {
            names.extend(outline.items.entries_of(id).iter().map(|entry| entry.qualifier.unwrap_or(entry.name)));
        }
        followed = found.len();
        found.extend(rest.extract_if(.., |(_, item)| item.span.range().any(|pos| names.contains(&view.text(pos)))));
    }
    found.into_iter().map(|(id, _)| id).collect()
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
