//! Skimming a class's members.

use super::cursor::Skimmer;
use super::{Access, ClassOutline, EntryKind, ItemFlags, ItemKind, Items, Outline, Roles};
use crate::{Pos, Tokens};
use base::{Name, Names, sym};

const DEEPEST_ANONYMOUS_CLASS: u32 = 64;

/// Skims the class body whose brace is at `open`. An unnamed class has the empty name, and `access` is the default
/// that its class-key gives.
pub fn skim_class(
    tokens: &Tokens,
    names: &Names,
    outline: &Outline,
    open: Pos,
    name: Name,
    access: Access,
) -> ClassOutline {
    let items = Body { tokens, names, roles: &outline.roles, name, depth: 0 }.items(open, access);
    let mut class = ClassOutline::default();
    class.names.0.reserve(items.entries.len());
    for (id, item) in items.iter() {
        match item.kind {
            ItemKind::StaticAssert => class.static_asserts.push(id),
            ItemKind::UsingEnum => class.using_enums.push(id),
            _ => {}
        }
        let index = if item.flags.contains(ItemFlags::FRIEND) { &mut class.friends } else { &mut class.names };
        items.entries_of(id).iter().for_each(|entry| index.add(*entry));
    }
    ClassOutline { items, ..class }
}

/// The positions of the names that the anonymous class at `open` gives to the scope around it.
pub(super) fn anonymous_members(outer: &Skimmer, open: Pos) -> Vec<Pos> {
    let &Skimmer { tokens, names, roles, depth, .. } = outer;
    if depth == DEEPEST_ANONYMOUS_CLASS {
        return Vec::new();
    }
    let items = Body { tokens, names, roles, name: sym::EMPTY, depth: depth + 1 }.items(open, Access::Public);
    let fields =
        items.entries.iter().filter(|entry| matches!(entry.kind, EntryKind::Field | EntryKind::AnonymousMember));
    fields.filter(|entry| entry.name != sym::EMPTY).map(|entry| entry.pos).collect()
}

struct Body<'a> {
    tokens: &'a Tokens,
    names: &'a Names,
    roles: &'a Roles,
    name: Name,
    depth: u32,
}

impl Body<'_> {
    fn items(&self, open: Pos, mut access: Access) -> Items {
        let mut items = Items::default();
        let limit = self.tokens.partners[open as usize];
        let text = |pos: Pos| self.tokens.tokens[pos as usize].text;
        let mut pos = open + 1;
        while pos < limit {
            match text(pos) {
                sym::PUBLIC => access = Access::Public,
                sym::PROTECTED => access = Access::Protected,
                sym::PRIVATE => access = Access::Private,
                sym::COLON | sym::SEMI => {}
                _ => {
                    let item = Skimmer {
                        tokens: self.tokens,
                        names: self.names,
                        roles: self.roles,
                        class: Some(self.name),
                        depth: self.depth,
                        start: pos,
                        pos,
                        limit,
                        item: items.items.next_id(),
                        defined: None,
                        flags: ItemFlags::empty(),
                        entries: &mut items.entries,
                    }
                    .item();
                    items.items.push(super::Item { access, ..item });
                    pos = item.span.end - 1;
                }
            }
            pos += 1;
        }
        items
    }
}
