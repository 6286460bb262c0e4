//! Which declarations add to the object even if nothing names them.

use crate::view::{View, span};
use base::sym;
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, ItemKind};

const EMITTING_ATTRIBUTES: &[&str] = &["used", "constructor", "destructor", "alias", "ifunc", "retain", "weakref"];

pub(super) fn emits(view: View, item: &Item, entries: &[Entry]) -> bool {
    let flags = item.flags;
    if flags.contains(ItemFlags::INSTANTIATION) {
        return !flags.contains(ItemFlags::EXTERN);
    }
    if flags.contains(ItemFlags::TEMPLATE) {
        return false;
    }
    let is_discardable =
        flags.intersects(ItemFlags::INLINE | ItemFlags::STATIC | ItemFlags::CONSTEXPR | ItemFlags::DELETED);
    let is_shadow = flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT) && !flags.contains(ItemFlags::MANAGED);
    let is_private_shadow = is_shadow && flags.contains(ItemFlags::STATIC);
    let defines = entries.iter().any(|entry| match entry.kind {
        EntryKind::Function | EntryKind::FunctionSpecialization => {
            entry.is_in_doubt || entry.is_definition && !is_discardable
        }
        EntryKind::Variable | EntryKind::VariableSpecialization | EntryKind::AnonymousMember => {
            let is_constant =
                flags.contains(ItemFlags::CONSTEXPR) && entry.qualifier.is_none() && !flags.contains(ItemFlags::EXTERN);
            entry.is_definition && !is_private_shadow && !is_constant
        }
        _ => false,
    });
    defines
        || item
            .span
            .range()
            .any(|pos| is_emitting_attribute(view, pos) || pos > item.head + 1 && starts_inline_variable(view, pos))
}

/// Whether a class can do without this member if nothing names it. A virtual function stays, and so names its overriders.
pub(super) fn is_optional_member(view: View, item: &Item, member: &Entry) -> bool {
    let may_go = match member.kind {
        EntryKind::Function => !item.flags.contains(ItemFlags::VIRTUAL),
        EntryKind::Class => item.flags.contains(ItemFlags::FRIEND),
        EntryKind::Alias => member.key.is_none(),
        EntryKind::Variable => item.flags.contains(ItemFlags::CONSTEXPR),
        _ => false,
    };
    may_go
        && item.kind == ItemKind::Declaration
        && !view.outermost(item.span).any(|pos| is_emitting_attribute(view, pos))
}

#[inline]
fn is_emitting_attribute(view: View, pos: Pos) -> bool {
    match view.text(pos) {
        sym::ATTRIBUTE => view.has_attribute(span(pos, pos + 1), EMITTING_ATTRIBUTES),
        sym::L_BRACKET if view.text(pos + 1) == sym::L_BRACKET => {
            view.inside(pos + 1).range().any(|at| EMITTING_ATTRIBUTES.contains(&view.spelling(at).trim_matches('_')))
        }
        _ => false,
    }
}

/// A static data member that is `inline` may have a dynamic initialiser.
#[inline]
pub(super) fn starts_inline_variable(view: View, pos: Pos) -> bool {
    if view.text(pos) != sym::INLINE {
        return false;
    }
    let is_specifier = |&at: &Pos| {
        matches!(view.text(at), sym::STATIC | sym::CONST | sym::CONSTEXPR | sym::THREAD_LOCAL | sym::INLINE)
    };
    let start = (0..=pos).rev().take_while(is_specifier).last().unwrap_or(pos);
    let Some(end) = view.after_specifiers(start) else { return false };
    let has = |keyword| view.find(span(start, end), keyword).is_some();
    let name = view.declarator(end).pos;
    has(sym::STATIC) && !has(sym::CONSTEXPR) && view.is_identifier(name) && view.text(name + 1) != sym::L_PAREN
}
