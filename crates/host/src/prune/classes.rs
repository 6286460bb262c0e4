//! Which class a parameter or a template argument names for certain. Every answer may be "unknown".

use super::reach::{Namespaces, Reach};
use crate::view::{View, span};
use base::{Name, sym};
use syntax::Pos;
use syntax::outline::{self, Access, ClassOutline, Entry, EntryKind, Item, NamespaceId, Outline, Span};

#[derive(Clone, Copy)]
pub(super) struct Classes<'a> {
    pub view: View<'a>,
    pub outline: &'a Outline,
    pub namespaces: &'a Namespaces,
}

/// A class, a class template or an enumeration of a namespace, where it is named.
#[derive(Clone, Copy)]
pub(super) struct Named {
    pub name: Name,
    pub pos: Pos,
    /// After any template arguments.
    pub end: Pos,
    pub namespace: NamespaceId,
    /// Its outermost namespace.
    pub root: Reach,
}

pub(super) enum Type {
    /// A number or a pointer.
    Scalar,
    /// Or an enumeration. Where it is used, its declaration stays and so mentions this name.
    Class(Name, Reach),
}

#[derive(Clone, Copy)]
enum Meaning {
    Namespace(NamespaceId),
    /// With the namespace that declares it.
    Class(NamespaceId),
    Alias(Entry),
    Other,
}

/// The class that an entry defines.
pub(super) fn body(view: View, outline: &Outline, class: &Entry) -> Option<ClassOutline> {
    let open = class.open.filter(|_| matches!(class.kind, EntryKind::Class | EntryKind::ClassSpecialization))?;
    Some(outline::skim_class(view.tokens, &view.session.names, outline, open, class.name, Access::Public))
}

fn angle_step(text: Name) -> i32 {
    match text {
        sym::LT => 1,
        sym::GT => -1,
        sym::SHR => -2,
        _ => 0,
    }
}

/// Splits `list` at its commas, if every `<` and `>` in it can be a bracket. It holds `closers` more of the latter.
pub(super) fn elements(view: View, list: Span, closers: i32) -> Option<Vec<Span>> {
    let (mut elements, mut start, mut depth) = (Vec::new(), list.start, 0);
    for pos in view.outermost(list) {
        if depth < 0 || view.text(pos) == sym::OPERATOR {
            return None;
        }
        depth += angle_step(view.text(pos));
        if depth == 0 && view.text(pos) == sym::COMMA {
            elements.push(span(std::mem::replace(&mut start, pos + 1), pos));
        }
    }
    elements.extend((start < list.end).then_some(span(start, list.end)));
    (depth == -closers).then_some(elements)
}

pub(super) fn parameters(view: View, function: &Entry) -> Option<Vec<Span>> {
    elements(view, view.inside(function.open?), 0)
}

/// The last one has the closing `>`.
pub(super) fn arguments(view: View, specialization: &Entry) -> Option<Vec<Span>> {
    let open = Some(specialization.pos + 1).filter(|&open| view.text(open) == sym::LT)?;
    elements(view, span(open + 1, specialization.declarator.end), 1)
}

pub(super) fn after_qualifiers(view: View, start: Pos) -> Pos {
    (start..).find(|&pos| !matches!(view.text(pos), sym::CONST | sym::VOLATILE)).unwrap_or(start)
}

/// The position after the name at `pos` and its template arguments.
fn after_arguments(view: View, pos: Pos, limit: Pos) -> Option<Pos> {
    let mut depth = 0;
    if view.text(pos + 1) != sym::LT {
        return Some(pos + 1);
    }
    let last = view.outermost(span(pos + 1, limit)).find(|&at| {
        depth += angle_step(view.text(at));
        depth <= 0
    });
    Some(last? + 1)
}

/// Whether the type is written as a number or a pointer, or as a reference to one.
pub(super) fn is_scalar(view: View, written: Span) -> bool {
    use sym::*;
    let marks = view.outermost(written).filter(|&pos| !view.is_identifier(pos)).map(|pos| view.text(pos));
    marks.filter(|&text| !matches!(text, CONST | VOLATILE | RESTRICT | AMP | AMP_AMP)).last() == Some(STAR)
        || is_fundamental(view.text(after_qualifiers(view, written.start)))
}

pub(super) fn is_fundamental(text: Name) -> bool {
    use sym::*;
    matches!(text, VOID | BOOL | CHAR | CHAR8_T | CHAR16_T | CHAR32_T | WCHAR_T | SIGNED | UNSIGNED | INT128)
        || matches!(text, SHORT | INT | LONG | FLOAT | DOUBLE)
}

fn is_plain_declarator(view: View, tokens: Span) -> bool {
    use sym::*;
    tokens.range().all(|pos| {
        view.is_identifier(pos) || matches!(view.text(pos), CONST | VOLATILE | RESTRICT | STAR | AMP | AMP_AMP | GT)
    })
}

impl<'a> Classes<'a> {
    /// What the name at `start` in `item` means, and its last identifier.
    fn meaning_at(self, item: &Item, start: Pos) -> Option<(Meaning, Pos)> {
        let view = self.view;
        let is_global = view.text(start) == sym::COLON_COLON;
        let mut pos = start + Pos::from(is_global);
        if !view.is_identifier(pos) || (item.span.start..item.head).any(|at| view.text(at) == view.text(pos)) {
            return None;
        }
        let mut meaning = self.unqualified(if is_global { Outline::GLOBAL } else { item.namespace }, pos)?;
        while let (Meaning::Namespace(namespace), sym::COLON_COLON) = (meaning, view.text(pos + 1)) {
            pos += 2;
            meaning = self.member(namespace, pos)?;
        }
        Some((meaning, pos))
    }

    /// The class whose name starts at `start`, in `item` and before `limit`.
    fn named_at(self, item: &Item, start: Pos, limit: Pos) -> Option<Named> {
        let (Meaning::Class(namespace), pos) = self.meaning_at(item, start)? else { return None };
        let end = after_arguments(self.view, pos, limit)?;
        Some(Named { name: self.view.text(pos), pos, end, namespace, root: self.namespaces.root[namespace] })
    }

    /// The class that a parameter or an argument has, or points or refers to. A pack of them may be empty.
    pub fn of_type(self, item: &Item, written: Span) -> Option<Named> {
        let view = self.view;
        let class = self.named_at(item, after_qualifiers(view, written.start), written.end)?;
        is_plain_declarator(view, span(class.end, written.end)).then_some(class)
    }

    /// The type that a parameter has or refers to, through aliases.
    pub fn behind_aliases(self, item: &Item, written: Span) -> Option<Type> {
        let (view, mut item, mut written) = (self.view, item, written);
        loop {
            if is_scalar(view, written) {
                return Some(Type::Scalar);
            }
            let (Meaning::Alias(alias), pos) = self.meaning_at(item, after_qualifiers(view, written.start))? else {
                return self.of_type(item, written).map(|class| Type::Class(class.name, class.root));
            };
            if !is_plain_declarator(view, span(after_arguments(view, pos, written.end)?, written.end)) {
                return None;
            }
            item = &self.outline.items[alias.item];
            let is_alone = alias.ordinal == 0 && alias.declarator == span(alias.pos, alias.pos + 1);
            written = match view.text(item.head) {
                sym::USING => span(view.find(span(alias.pos, item.span.end), sym::ASSIGN)? + 1, item.span.end - 1),
                sym::TYPEDEF if is_alone && item.class.is_some() => {
                    return Some(Type::Class(alias.name, self.namespaces.root[item.namespace]));
                }
                sym::TYPEDEF if is_alone => span(item.head + 1, alias.declarator.end),
                _ => return None,
            };
        }
    }

    /// The class of which a qualified name declares a member, or a member of one of its own classes.
    pub fn of_member(self, item: &Item, member: &Entry) -> Option<Named> {
        let view = self.view;
        let mut start = view.after_attributes(member.key.map_or(member.declarator.start, |key| key + 1));
        while matches!(view.text(start), sym::STAR | sym::AMP | sym::AMP_AMP | sym::CONST | sym::L_PAREN) {
            start = view.after_attributes(start + 1);
        }
        let class = self.named_at(item, start, member.pos)?;
        let declares_nested = |definition| {
            let nested = body(view, self.outline, definition)
                .and_then(|members| members.names.get(view.text(class.end + 1)).first().copied());
            nested.is_some_and(|nested| nested.kind == EntryKind::Class)
        };
        (class.end + 1 == member.pos || class.end + 3 == member.pos && self.definitions(class).all(declares_nested))
            .then_some(class)
    }

    /// The class's definitions and those of its specialisations, as far as its own namespace has them.
    pub fn definitions(self, class: Named) -> impl Iterator<Item = &'a Entry> {
        let entries = self.outline.namespaces[class.namespace].names.get(class.name).iter();
        entries.filter(|entry| entry.key.is_some() && entry.is_definition && entry.kind != EntryKind::Instantiation)
    }

    /// Gives up where a using-directive could matter.
    fn unqualified(self, start: NamespaceId, pos: Pos) -> Option<Meaning> {
        let (mut scope, mut passes_directive) = (start, false);
        loop {
            if let Some(meaning) = self.member(scope, pos) {
                return (!passes_directive || self.has_no_namesake(start, pos)).then_some(meaning);
            }
            passes_directive |= self.view.text(pos) != sym::STD && self.has_directive(scope, pos);
            scope = self.outline.namespaces[scope].parent?;
        }
    }

    /// Whether only one of the namespaces to which directives may lead from `scope` declares the name at `pos`.
    fn has_no_namesake(self, scope: NamespaceId, pos: Pos) -> bool {
        let (name, visible) = (self.view.text(pos), self.namespaces.visible_from(self.namespaces.root[scope]));
        let mut holders = self.outline.namespaces.iter().filter(|&(id, namespace)| {
            self.namespaces.root[id] & visible != 0
                && (namespace.names.get(name).iter().any(|entry| entry.kind.binds_name())
                    || namespace.children.contains_key(&name))
        });
        holders.nth(1).is_none()
    }

    fn transparent_children(self, namespace: NamespaceId) -> impl Iterator<Item = NamespaceId> {
        let own = &self.outline.namespaces[namespace];
        own.inline_children.iter().chain(own.children.get(&sym::EMPTY)).copied()
    }

    fn has_directive(self, namespace: NamespaceId, pos: Pos) -> bool {
        let first = self.outline.namespaces[namespace].using_directives.first();
        first.is_some_and(|&id| self.outline.items[id].span.start < pos)
            || self.transparent_children(namespace).any(|child| self.has_directive(child, pos))
    }

    /// What a namespace declares under the name at `pos`, before it.
    fn member(self, namespace: NamespaceId, pos: Pos) -> Option<Meaning> {
        let (own, name) = (&self.outline.namespaces[namespace], self.view.text(pos));
        let first = own.names.get(name).iter().find(|entry| entry.pos < pos && entry.kind.binds_name());
        match first {
            Some(Entry { kind: EntryKind::Class | EntryKind::Enum, .. }) => Some(Meaning::Class(namespace)),
            Some(&alias @ Entry { kind: EntryKind::Alias, .. }) => Some(Meaning::Alias(alias)),
            Some(_) => Some(Meaning::Other),
            None if let Some(&child) = own.children.get(&name) => Some(Meaning::Namespace(child)),
            None => self.transparent_children(namespace).find_map(|child| self.member(child, pos)),
        }
    }
}
