//! Which declarations act on the object even if nothing names them.

use super::classes::Classes;
use super::is_library;
use crate::view::{View, span};
use base::sym;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, ItemKind, Span};
use syntax::{Pos, TokenKind};

/// With these the host compiler emits a declaration, or what it refers to, although nothing uses it.
pub(super) const EMITTING_ATTRIBUTES: &[&str] = &[
    "alias",
    "constructor",
    "destructor",
    "dllexport",
    "externally_visible",
    "ifunc",
    "retain",
    "section",
    "symver",
    "target_clones",
    "used",
    "weakref",
];

/// It leaves out what a class's members do.
pub(super) fn emits(classes: Classes, item: &Item, entries: &[Entry]) -> bool {
    let (view, flags) = (classes.view, item.flags);
    match item.kind {
        ItemKind::Declaration if flags.contains(ItemFlags::INSTANTIATION) => !flags.contains(ItemFlags::EXTERN),
        ItemKind::Declaration if flags.contains(ItemFlags::TEMPLATE) => entries.iter().any(|entry| entry.is_in_doubt),
        ItemKind::Declaration => {
            entries.iter().any(|entry| defines(classes, item, entry)) || has_emitting_attribute(view, item.span)
        }
        ItemKind::StaticAssert => !is_library(view, item.head),
        _ => true,
    }
}

fn defines(classes: Classes, item: &Item, entry: &Entry) -> bool {
    let (view, flags) = (classes.view, item.flags);
    let is_private_shadow = flags.contains(ItemFlags::STATIC)
        && flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT)
        && !flags.contains(ItemFlags::MANAGED);
    match entry.kind {
        _ if entry.is_in_doubt => true,
        EntryKind::Function | EntryKind::FunctionSpecialization if flags.contains(ItemFlags::GLOBAL) => {
            entry.is_definition
        }
        // Without optimisation g++ emits an unused static function, and the instances that it uses.
        EntryKind::Function | EntryKind::FunctionSpecialization if entry.is_definition => {
            !flags.intersects(ItemFlags::INLINE | ItemFlags::CONSTEXPR | ItemFlags::DELETED)
        }
        // The host compiler's own calls of the C library follow a new name too.
        EntryKind::Function => flags.contains(ItemFlags::EXTERN_C) && view.find(entry.declarator, sym::ASM).is_some(),
        // Only an initialiser makes the specialisation of a static member a definition.
        EntryKind::Variable | EntryKind::VariableSpecialization
            if flags.contains(ItemFlags::SPECIALIZATION) && view.text(entry.pos + 1) != sym::LT =>
        {
            view.text(entry.declarator.end) != sym::SEMI
        }
        EntryKind::Variable | EntryKind::VariableSpecialization | EntryKind::AnonymousMember => {
            entry.is_definition && !is_private_shadow && !is_private_constant(classes, item, entry)
        }
        _ => false,
    }
}

/// Whether a variable needs no code, and neither it nor anything that it points to has to be there for other files.
fn is_private_constant(classes: Classes, item: &Item, variable: &Entry) -> bool {
    let view = classes.view;
    let is_extern = |other: &Entry| other.kind == EntryKind::Variable && !other.is_definition;
    item.flags & (ItemFlags::CONSTEXPR | ItemFlags::EXTERN | ItemFlags::MANAGED) == ItemFlags::CONSTEXPR
        && (variable.qualifier.is_none() || item.flags.contains(ItemFlags::INLINE))
        && !classes.outline.namespaces[item.namespace].names.get(variable.name).iter().any(is_extern)
        && (item.flags.contains(ItemFlags::INLINE)
            || is_library(view, item.head)
            || !may_serve_others(classes, item, variable))
}

/// A constant that is a reference or volatile has external linkage, and one that points to an instance makes g++ emit it.
fn may_serve_others(classes: Classes, item: &Item, constant: &Entry) -> bool {
    let (view, value) = (classes.view, initializer(item, constant));
    let has = |text| view.find(span(item.head, constant.pos), text).is_some();
    if has(sym::VOLATILE) || has(sym::AMP) || has(sym::AMP_AMP) {
        return true;
    }
    let specifiers = span(item.head, constant.declarator.start);
    let class = || {
        let start =
            view.outermost(specifiers).find(|&pos| view.is_identifier(pos) || view.text(pos) == sym::COLON_COLON);
        classes.of_type(item, span(start?, specifiers.end))
    };
    let names_instance = || value.range().any(|pos| view.is_identifier(pos) && view.text(pos + 1) == sym::LT);
    let is_object = || item.flags.contains(ItemFlags::STATIC) || has(sym::AUTO) || has(sym::STAR) || class().is_some();
    !is_arithmetic(view, item, constant) && !is_literal(view, value) && (names_instance() || !is_object())
}

/// With the declarators that follow it.
pub(super) fn initializer(item: &Item, variable: &Entry) -> Span {
    span(variable.declarator.end, item.span.end)
}

/// Whether keywords alone spell the variable's type.
pub(super) fn is_arithmetic(view: View, item: &Item, variable: &Entry) -> bool {
    let is_plain = |pos| {
        let is_computed = matches!(view.text(pos), sym::AUTO | sym::DECLTYPE | sym::TYPEOF | sym::L_BRACE);
        !view.is_identifier(pos) && !is_computed
    };
    view.outermost(span(item.head, variable.declarator.start)).all(is_plain)
        && view.is_identifier(variable.declarator.start)
        && view.find(variable.declarator, sym::STAR).is_none()
}

/// Whether an initialiser names nothing and runs nothing.
pub(super) fn is_literal(view: View, initializer: Span) -> bool {
    initializer.range().all(|pos| match view.token(pos).kind {
        TokenKind::Punctuator => view.text(pos) != sym::L_BRACKET,
        TokenKind::Keyword => matches!(view.text(pos), sym::TRUE | sym::FALSE | sym::NULLPTR | sym::NULL),
        TokenKind::Number => !view.spelling(pos).contains('_'),
        TokenKind::String | TokenKind::Character => view.spelling(pos).ends_with(['"', '\'']),
        _ => false,
    })
}

/// Whether a class can do without this member if nothing names it. A virtual function stays, and so names its overriders.
pub(super) fn is_optional_member(view: View, item: &Item, member: &Entry) -> bool {
    let has = |text| view.has(item.span, |other| other == text);
    // A class's closures and unnamed types are numbered in mangled names, which all files must agree on.
    let may_go = match member.kind {
        EntryKind::Function => !item.flags.contains(ItemFlags::VIRTUAL),
        EntryKind::Class => item.flags.contains(ItemFlags::FRIEND),
        EntryKind::Alias => member.key.is_none() && !has(sym::L_BRACE),
        EntryKind::Variable => {
            item.flags.contains(ItemFlags::CONSTEXPR) && !has_closure(view, initializer(item, member))
        }
        _ => false,
    };
    may_go
        && item.kind == ItemKind::Declaration
        && view.is_identifier(member.pos)
        && member.name != sym::CONSTRUCTOR
        && !has_emitting_attribute(view, item.span)
}

fn has_closure(view: View, initializer: Span) -> bool {
    let mut tokens = initializer.range().map(|pos| view.text(pos));
    tokens.any(|text| text == sym::R_BRACKET) && tokens.any(|text| text == sym::L_BRACE)
}

pub(super) fn has_emitting_attribute(view: View, tokens: Span) -> bool {
    let emits = |at: Pos| EMITTING_ATTRIBUTES.contains(&view.spelling(at).trim_matches('_'));
    view.search(tokens, |text| matches!(text, sym::ATTRIBUTE | sym::L_BRACKET)).any(|pos| match view.text(pos) {
        sym::ATTRIBUTE => view.attributes(span(pos, pos + 1)).any(emits),
        sym::L_BRACKET if view.text(pos + 1) == sym::L_BRACKET => view.outermost(view.inside(pos + 1)).any(emits),
        _ => false,
    })
}
