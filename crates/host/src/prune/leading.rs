//! What may lead to an instance that acts. This is liveness run backwards: whatever uses an item meets all its conditions,
//! so it is enough to follow one.

use super::classes::{self, Classes};
use super::conditions::Condition;
use super::effects::Effects;
use super::mentions::Mentions;
use super::reach::{GLOBAL, Reach};
use super::{is_library, seen_from};
use crate::view::{View, span};
use base::{HashMap, HashSet, Name, Origin, sym};
use syntax::Pos;
use syntax::outline::{Entry, Item, ItemFlags, ItemId, ItemKind, Span};

#[derive(Default)]
pub(super) struct Leading {
    pub items: HashSet<ItemId>,
    /// Some of them may be template arguments, which an unused member's declaration may be alone in instantiating.
    pub may_be_arguments: bool,
}

/// What a mention leaves for the users of its item to instantiate.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Left {
    /// It stands in a plain function's body, where it does not matter who calls.
    Nothing,
    /// It is a plain class's base, which is complete.
    Members,
    Anything,
}

struct Use {
    item: ItemId,
    reach: Reach,
    left: Left,
    /// One more than the index of the use of this name before it.
    earlier: u32,
}

/// Every mention in the items that it was made from.
struct Uses<'a> {
    all: Vec<Use>,
    /// By the index of a name: one more than that of its last use.
    last: Vec<u32>,
    conditions_of: Conditions<'a>,
}

type Conditions<'a> = &'a dyn Fn(ItemId) -> Vec<Condition>;

/// What leads to the templates that run code or define friends. `None` if any item may.
pub(super) fn to_effects(
    classes: Classes,
    mentions: &Mentions,
    conditions_of: Conditions,
    effects: &Effects,
) -> Option<Leading> {
    let by_completion = effects.befriending.iter().map(|&id| (id, true));
    let sources: Vec<_> = effects.templates.iter().map(|&id| (id, false)).chain(by_completion).collect();
    if sources.is_empty() {
        return Some(Leading::default());
    }
    uses(classes, mentions, conditions_of, |_| true).follow(sources)
}

/// The items that may instantiate a kernel or a device variable. A template that nothing uses instantiates none.
///
/// By name, nearly all of the toolkit's libraries lead to its kernels, and no other file can need their instances. So for
/// those only what names such a library stays, and the libraries' own functions that name a kernel.
pub(super) fn to_device_code(
    classes: Classes,
    mentions: &Mentions,
    conditions_of: Conditions,
    effects: &Effects,
) -> HashSet<ItemId> {
    let (view, items) = (classes.view, &classes.outline.items);
    let (toolkit, own): (Vec<ItemId>, Vec<ItemId>) =
        effects.device_templates.iter().partition(|&&id| is_library(view, items[id].head));
    let in_libraries = if toolkit.is_empty() { HashMap::default() } else { names_in_toolkit_namespaces(classes) };
    let names_library = |id: ItemId| {
        let mut found = false;
        mentions.each(items[id].span, seen_from(classes, id), |name, reach, _| {
            found |= in_libraries.get(&name).is_some_and(|places| places & reach != 0)
        });
        found
    };
    let toolkit: HashSet<Name> = toolkit
        .into_iter()
        .flat_map(|id| items.entries_of(id))
        .filter(|entry| entry.key.is_none())
        .map(|entry| entry.name)
        .collect();
    let leading = if own.is_empty() {
        Some(Leading::default())
    } else {
        // A specialisation's arguments are often tags that much else names too.
        let conditions_of = &|id| conditions_of(id).into_iter().take(1).collect();
        let uses = uses(classes, mentions, conditions_of, |item| !is_library(view, item.head));
        uses.follow(own.into_iter().map(|id| (id, false)).collect())
    };
    let leads = |&(id, item): &(ItemId, &Item)| match item.body {
        _ if item.flags.contains(ItemFlags::TEMPLATE) || view.text(item.head) == sym::USING => false,
        _ if !is_library(view, item.head) => {
            leading.as_ref().is_none_or(|leading| leading.items.contains(&id))
                || !toolkit.is_empty() && names_library(id)
        }
        Some(body) if !toolkit.is_empty() => view.has(body, |text| toolkit.contains(&text)),
        _ => false,
    };
    let has_code = |(_, item): &(ItemId, &Item)| view.has(item.span, |text| matches!(text, sym::L_BRACE | sym::ASSIGN));
    items.iter().filter(leads).filter(has_code).map(|(id, _)| id).collect()
}

/// With the places that declare each.
fn names_in_toolkit_namespaces(classes: Classes) -> HashMap<Name, Reach> {
    let Classes { view, outline, namespaces } = classes;
    let mut names = HashMap::default();
    for entry in outline.items.entries() {
        let namespace = outline.items[entry.item].namespace;
        let root = namespaces.root[namespace];
        if root != GLOBAL && view.origin(outline.namespaces[namespace].head.start) == Origin::Toolkit {
            *names.entry(entry.name).or_default() |= root;
        }
    }
    names
}

impl Uses<'_> {
    fn of(&self, (name, reach): (Name, Reach)) -> impl Iterator<Item = &Use> {
        let linked = |link: u32| self.all.get((link as usize).wrapping_sub(1));
        let last = self.last.get(name.index()).and_then(|&link| linked(link));
        std::iter::successors(last, move |used| linked(used.earlier)).filter(move |used| used.reach & reach != 0)
    }

    /// Each source says whether it acts only by being completed.
    fn follow(&self, mut pending: Vec<(ItemId, bool)>) -> Option<Leading> {
        let mut leading = Leading::default();
        let (mut followed, mut followed_names) = (HashSet::default(), HashSet::default());
        while let Some((id, only_by_completion)) = pending.pop() {
            leading.items.insert(id);
            let count = |names: &Condition| names.iter().flat_map(|&name| self.of(name)).count();
            let conditions = (self.conditions_of)(id);
            let narrowest =
                if let [only] = &conditions[..] { only } else { conditions.iter().min_by_key(|names| count(names))? };
            for &name in narrowest.iter().filter(|&&name| followed_names.insert((name, only_by_completion))) {
                for used in self.of(name).filter(|used| used.item != id) {
                    let is_passed_on = used.left == Left::Anything || used.left == Left::Members && !only_by_completion;
                    leading.items.insert(used.item);
                    leading.may_be_arguments |= is_passed_on || used.left == Left::Nothing;
                    pending.extend((is_passed_on && followed.insert(used.item)).then_some((used.item, false)));
                }
            }
        }
        Some(leading)
    }
}

fn uses<'a>(
    classes: Classes,
    mentions: &Mentions,
    conditions_of: Conditions<'a>,
    counts: impl Fn(&Item) -> bool,
) -> Uses<'a> {
    let (view, items) = (classes.view, &classes.outline.items);
    let (mut all, mut last) = (Vec::<Use>::new(), vec![0u32; view.session.names.count()]);
    for (id, item) in items.iter().filter(|(_, item)| counts(item)) {
        let class = items.entries_of(id).iter().find(|entry| entry.key.is_some() && !entry.is_template);
        let bases = class.map_or(Vec::new(), |class| bases(view, class));
        let mut plain: Vec<Span> = match class.and_then(|class| classes::body(view, classes.outline, class)) {
            Some(members) => members.items.iter().filter_map(|(_, member)| plain_body(view, member)).collect(),
            None if item.kind != ItemKind::Declaration || item.flags.contains(ItemFlags::INSTANTIATION) => {
                vec![item.span]
            }
            None => plain_body(view, item).into_iter().collect(),
        };
        plain.reverse();
        mentions.each(item.span, seen_from(classes, id), |name, reach, pos| {
            while plain.pop_if(|body| body.end <= pos).is_some() {}
            let is_base = |&base: &Pos| base == pos || view.text(base) == name && view.text(pos + 1) != sym::LT;
            let left = match plain.last() {
                _ if bases.iter().any(is_base) => Left::Members,
                Some(body) if body.contains(pos) => Left::Nothing,
                _ => Left::Anything,
            };
            if last.len() <= name.index() {
                last.resize(name.index() + 1, 0);
            }
            let link = &mut last[name.index()];
            match all.get_mut((*link as usize).wrapping_sub(1)) {
                Some(used) if used.item == id && used.left == left => used.reach |= reach,
                _ => all.push(Use { item: id, reach, left, earlier: std::mem::replace(link, all.len() as u32 + 1) }),
            }
        });
    }
    Uses { all, last, conditions_of }
}

/// The body of a function that is no template and does not deduce its result.
fn plain_body(view: View, item: &Item) -> Option<Span> {
    let is_plain = |body: &Span| (item.head..body.start).all(|pos| view.text(pos) != sym::AUTO);
    item.body.filter(|body| !item.flags.contains(ItemFlags::TEMPLATE) && is_plain(body))
}

/// The names of the templates whose instances are the class's bases.
fn bases(view: View, class: &Entry) -> Vec<Pos> {
    let list = class.open.and_then(|open| classes::elements(view, span(class.declarator.end, open), 0));
    list.unwrap_or_default().into_iter().filter_map(|base| Some(view.find(base, sym::LT)? - 1)).collect()
}
