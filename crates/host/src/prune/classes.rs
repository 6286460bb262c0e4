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

#[derive(Clone, Copy)]
enum Meaning {
    Namespace(NamespaceId),
    /// With the namespace that declares it.
    Class(NamespaceId),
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

impl<'a> Classes<'a> {
    /// The class whose name starts at `start`, in `item` and before `limit`.
    fn named_at(self, item: &Item, start: Pos, limit: Pos) -> Option<Named> {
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
        let Meaning::Class(namespace) = meaning else { return None };
        let (mut end, mut depth) = (pos + 1, 0);
        if view.text(end) == sym::LT {
            end = 1 + view.outermost(span(end, limit)).find(|&at| {
                depth += angle_step(view.text(at));
                depth <= 0
            })?;
        }
        Some(Named { name: view.text(pos), pos, end, namespace, root: self.namespaces.root[namespace] })
    }

    /// The class that a parameter or an argument has, or points or refers to. A pack of them may be empty.
    pub fn of_type(self, item: &Item, written: Span) -> Option<Named> {
        let view = self.view;
        let class = self.named_at(item, after_qualifiers(view, written.start), written.end)?;
        let is_plain = |pos| {
            use sym::*;
            view.is_identifier(pos) || matches!(view.text(pos), CONST | VOLATILE | RESTRICT | STAR | AMP | AMP_AMP | GT)
        };
        (class.end..written.end).all(is_plain).then_some(class)
    }

    /// The class of which a qualified name declares a direct member.
    pub fn of_member(self, item: &Item, member: &Entry) -> Option<Named> {
        let view = self.view;
        let mut start = view.after_attributes(member.key.map_or(member.declarator.start, |key| key + 1));
        while matches!(view.text(start), sym::STAR | sym::AMP | sym::AMP_AMP | sym::CONST | sym::L_PAREN) {
            start = view.after_attributes(start + 1);
        }
        self.named_at(item, start, member.pos).filter(|class| class.end + 1 == member.pos)
    }

    /// The class's definitions and those of its specialisations, as far as its own namespace has them.
    pub fn definitions(self, class: Named) -> impl Iterator<Item = &'a Entry> {
        let entries = self.outline.namespaces[class.namespace].names.get(class.name).iter();
        entries.filter(|entry| entry.key.is_some() && entry.is_definition && entry.kind != EntryKind::Instantiation)
    }

    /// Whether a value of another type may become one of this class by a constructor, so that nothing has to name it.
    pub fn may_convert_to(self, class: Named) -> bool {
        let view = self.view;
        let Some(definition) = self.definitions(class).next().filter(|entry| !entry.is_template) else { return true };
        let Some(members) = body(view, self.outline, definition) else { return false };
        members.names.get(sym::CONSTRUCTOR).iter().any(|constructor| {
            let Some(open) = constructor.open else { return true };
            let explicit = view.find(span(members.items[constructor.item].head, constructor.pos), sym::EXPLICIT);
            let first = after_qualifiers(view, open + 1);
            let copies = view.text(first) == class.name && view.text(first + 1) != sym::COLON_COLON;
            explicit.is_none_or(|at| view.text(at + 1) == sym::L_PAREN) && view.text(first) != sym::R_PAREN && !copies
        })
    }

    /// Gives up where a using-directive could matter.
    fn unqualified(self, mut scope: NamespaceId, pos: Pos) -> Option<Meaning> {
        loop {
            match self.member(scope, pos) {
                Some(meaning) => return Some(meaning),
                None if self.view.text(pos) != sym::STD && self.has_directive(scope, pos) => return None,
                None => scope = self.outline.namespaces[scope].parent?,
            }
        }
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
        match first.map(|entry| entry.kind) {
            Some(EntryKind::Class | EntryKind::Enum) => Some(Meaning::Class(namespace)),
            Some(_) => Some(Meaning::Other),
            None if let Some(&child) = own.children.get(&name) => Some(Meaning::Namespace(child)),
            None => self.transparent_children(namespace).find_map(|child| self.member(child, pos)),
        }
    }
}
