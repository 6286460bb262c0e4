//! Where a mention of a name can find a declaration. It tells only the outermost namespaces apart.

use crate::view::View;
use base::{HashMap, IdVec, Name, sym};
use syntax::Pos;
use syntax::outline::{EntryKind, NamespaceId, Outline};

/// A set of places: one bit for each outermost namespace, and those below.
pub(super) type Reach = u32;

pub(super) const MEMBERS: Reach = 1;
/// The functions of every namespace, which argument-dependent lookup may find.
pub(super) const FUNCTIONS: Reach = 2;
/// The name has template arguments or a first argument in braces, so a call may deduce nothing from that argument.
pub(super) const BYPASSES_DEDUCTION: Reach = 4;
/// The name was written after `::`.
pub(super) const QUALIFIED: Reach = 8;
pub(super) const GLOBAL: Reach = 16;
pub(super) const EVERYWHERE: Reach = Reach::MAX;

pub(super) struct Namespaces {
    pub root: IdVec<NamespaceId, Reach>,
    /// For each name of a namespace, the bit of the outermost one so named, and the bits of those that hold one.
    named: HashMap<Name, (Reach, Reach)>,
    /// For each bit, what its using-directives lead to.
    nominated: [Reach; Reach::BITS as usize],
}

/// What is known of the name being read.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    /// What an unqualified name sees.
    visible: Reach,
    /// What the name after the latest `::` sees, if that follows a namespace.
    qualified: Option<Reach>,
}

/// What the tokens from `next` on add to the reach of the name before them.
#[inline]
pub(super) fn call_form(view: View, next: Pos) -> Reach {
    match view.text(next) {
        sym::LT => BYPASSES_DEDUCTION,
        sym::L_PAREN if view.text(next + 1) == sym::L_BRACE => BYPASSES_DEDUCTION,
        _ => 0,
    }
}

impl Namespaces {
    pub fn new(view: View, outline: &Outline) -> Self {
        let mut namespaces = Namespaces { root: IdVec::default(), named: HashMap::default(), nominated: [0; _] };
        let mut count = 0;
        for namespace in outline.namespaces.values() {
            let outer = namespace.parent.map_or(GLOBAL, |parent| namespaces.root[parent]);
            let is_outermost = outer == GLOBAL && !namespace.is_inline && namespace.name != sym::EMPTY;
            let root = if is_outermost { GLOBAL << (1 + count % (Reach::BITS - 5)) } else { outer };
            count += u32::from(is_outermost);
            let (own, holders) = namespaces.named.entry(namespace.name).or_default();
            *if outer == GLOBAL { own } else { holders } |= root;
            namespaces.root.push(root);
        }
        for alias in outline.items.entries().iter().filter(|entry| entry.kind == EntryKind::NamespaceAlias) {
            let root = namespaces.root[outline.items[alias.item].namespace];
            let target = namespaces.target(view, alias.pos + 2, root);
            let (own, holders) = namespaces.named.entry(alias.name).or_default();
            (*own, *holders) = (*own | target, *holders | root);
        }
        let mut directives: Vec<_> =
            outline.namespaces.values().flat_map(|namespace| &namespace.using_directives).collect();
        directives.sort();
        for item in directives.into_iter().map(|&id| &outline.items[id]) {
            let root = namespaces.root[item.namespace];
            namespaces.nominated[root.trailing_zeros() as usize] |=
                namespaces.target(view, view.after_attributes(item.head) + 2, root);
        }
        namespaces
    }

    /// Where the namespace whose path starts at `start` may be, seen from `root`.
    fn target(&self, view: View, start: Pos, root: Reach) -> Reach {
        let (mut lookup, mut pos) = (self.lookup_in(root), start);
        while view.is_identifier(pos) || view.text(pos) == sym::COLON_COLON {
            if view.is_identifier(pos) {
                let outer = lookup.qualified.unwrap_or(lookup.visible);
                lookup.qualified = Some(self.inside(view.text(pos), outer).unwrap_or(EVERYWHERE));
            }
            pos += 1;
        }
        lookup.qualified.unwrap_or(EVERYWHERE)
    }

    fn with_nominated(&self, mut reach: Reach) -> Reach {
        loop {
            let (mut wider, mut rest) = (reach, reach);
            while rest != 0 {
                wider |= self.nominated[rest.trailing_zeros() as usize];
                rest &= rest - 1;
            }
            if wider == reach {
                return reach;
            }
            reach = wider;
        }
    }

    /// What `name::` leads to when `name` is looked for in `outer`, if it can be a namespace.
    fn inside(&self, name: Name, outer: Reach) -> Option<Reach> {
        let &(own, holders) = self.named.get(&name)?;
        let is_visible = outer & (GLOBAL | holders) != 0;
        Some(self.with_nominated(outer & holders | if is_visible { own } else { 0 }))
    }

    pub fn has(&self, name: Name) -> bool {
        self.named.contains_key(&name)
    }

    /// What an unqualified name sees.
    pub fn visible_from(&self, root: Reach) -> Reach {
        self.with_nominated(root | GLOBAL)
    }

    pub fn lookup_in(&self, root: Reach) -> Lookup {
        Lookup { visible: self.visible_from(root), qualified: None }
    }

    /// What the qualifier before the `operator` at `pos` leads to.
    pub fn before_operator(&self, view: View, pos: Pos, lookup: &mut Lookup) -> Reach {
        match lookup.qualified.take() {
            _ if !view.is_identifier(pos.wrapping_sub(2)) => self.with_nominated(GLOBAL),
            qualified => qualified.unwrap_or(EVERYWHERE),
        }
    }

    /// What the identifier at `pos` reaches. The identifiers of a name must be given in order.
    #[inline]
    pub fn reach(&self, view: View, pos: Pos, lookup: &mut Lookup) -> Reach {
        let next = view.text(pos + 1);
        let start = pos - Pos::from(view.before(pos) == sym::TEMPLATE);
        let reach = match (view.before(start), lookup.qualified.take()) {
            (sym::COLON_COLON, Some(qualified)) => qualified,
            (sym::COLON_COLON, None) => self.with_nominated(GLOBAL),
            (sym::DOT, _) if next != sym::COLON_COLON && next != sym::LT => 0,
            // It may be a type, but it is no function of a namespace.
            (sym::DOT | sym::ARROW, _) => lookup.visible,
            _ if matches!(next, sym::L_PAREN | sym::LT) => lookup.visible | FUNCTIONS,
            _ => lookup.visible,
        };
        if next == sym::COLON_COLON {
            lookup.qualified = match self.inside(view.text(pos), reach) {
                _ if lookup.visible == EVERYWHERE => Some(EVERYWHERE),
                inside => inside,
            };
        }
        let qualified = if view.before(start) == sym::COLON_COLON { QUALIFIED } else { 0 };
        reach & !(BYPASSES_DEDUCTION | QUALIFIED) | MEMBERS | call_form(view, pos + 1) | qualified
    }
}

impl Lookup {
    /// After a using-directive or a namespace alias in a block, any name may be found anywhere.
    pub fn open_all(&mut self) {
        self.visible = EVERYWHERE;
    }
}
