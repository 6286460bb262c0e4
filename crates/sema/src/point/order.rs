//! The first asker. An instantiation keeps the meaning that it first had, and that may have been in code which no kernel
//! reaches, or which was analysed later.
//!
//! It matters only to an answer that relies on a declaration later than all that the question names. The declarations in
//! between that could have asked are then analysed in their order, apart. If one of them misses what was relied on, that
//! analysis replaces the first.

use super::{eager, friends, suspects};
use crate::prelude::*;
use crate::reach;
use base::HashMap;
use std::collections::BTreeSet;
use syntax::outline::ItemId;

/// A place in a template, and the first declaration of what it was used with. Both are the same in every analysis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Use {
    pub pos: Pos,
    pub subject: Pos,
}

#[derive(Default)]
pub(super) struct State {
    /// The latest declaration that each use has relied on.
    relied: HashMap<Use, Pos>,
    /// The earliest point at which each use has missed one, in the searches that have replaced nothing.
    missed: HashMap<Use, Pos>,
    searched: BTreeSet<ItemId>,
    /// The declarations that this analysis began with.
    asked_first: BTreeSet<ItemId>,
    search: Option<Search>,
}

#[derive(Clone, Copy)]
struct Search {
    oldest_subject: Pos,
    /// An earlier analysis has not had the declaration in hand in its order.
    is_new: bool,
}

pub(crate) fn note_reliance(tu: &mut Tu, pos: Pos, subject: Pos, declared: Pos) {
    if subject < declared {
        let latest = tu.point.order.relied.entry(Use { pos, subject }).or_default();
        *latest = declared.max(*latest);
    }
}

pub(super) fn note_refusal(tu: &mut Tu, pos: Pos, subject: Pos) {
    if tu.point.order.search.is_some_and(|search| search.is_new) {
        let point = tu.point.current.pos;
        let earliest = tu.point.order.missed.entry(Use { pos, subject }).or_insert(point);
        *earliest = point.min(*earliest);
    }
}

/// For an outcome that depends on all that has been instantiated with what `subject` declares.
pub(super) fn require_order(tu: &mut Tu, subject: Pos) {
    let used = Use { pos: subject, subject };
    tu.point.order.relied.insert(used, Pos::MAX);
    tu.point.order.missed.insert(used, subject);
}

pub(super) fn is_in_order(tu: &Tu) -> bool {
    tu.point.order.search.is_some()
}

/// Whether the class is being instantiated for a search, and could have to do with its subjects.
pub(super) fn is_searched(tu: &Tu, class: ClassId) -> bool {
    tu.point.order.search.is_some_and(|search| tu.class_info[class].newest >= search.oldest_subject)
}

/// Makes the answers so far those that the file's own order gives. If that takes a new start, `ask` puts the same
/// questions again, and the result is `true`.
pub fn put_in_order<'a>(tu: &mut Tu<'a>, ask: &dyn Fn(&mut Tu<'a>)) -> bool {
    let mut has_restarted = false;
    loop {
        reach::complete_pending(tu);
        let Some(ordered) = search(tu) else { return has_restarted };
        *tu = ordered;
        ask(tu);
        has_restarted = true;
    }
}

/// A new analysis of the declarations that could have asked first, if one of them did.
fn search<'a>(tu: &mut Tu<'a>) -> Option<Tu<'a>> {
    let _span = tu.session.sources.trace.span("phase", || "first askers".into());
    let suspects = suspects::among(tu, &tu.point.order.relied);
    let state = &tu.point.order;
    if suspects.is_subset(&state.asked_first) || suspects.is_subset(&state.searched) && !state.has_conflict() {
        return None;
    }
    let items: BTreeSet<ItemId> = suspects.union(&state.asked_first).copied().collect();
    let oldest_subject = state.relied.keys().map(|used| used.subject).min()?;
    let mut ordered = Tu::new(tu.arena, tu.session, tu.tokens, tu.outline, tu.target);
    std::mem::swap(&mut ordered.parsed, &mut tu.parsed);
    let mut failures = Vec::new();
    for &item in &items {
        let is_new = !tu.point.order.asked_first.contains(&item);
        ordered.point.order.search = Some(Search { oldest_subject, is_new });
        failures.extend(eager::item(&mut ordered, item).err());
    }
    ordered.point.order.search = None;
    let state = &mut tu.point.order;
    for (used, point) in std::mem::take(&mut ordered.point.order.missed) {
        state.missed.entry(used).and_modify(|earliest| *earliest = point.min(*earliest)).or_insert(point);
    }
    if !state.has_conflict() {
        state.searched.extend(items);
        std::mem::swap(&mut ordered.parsed, &mut tu.parsed);
        return None;
    }
    friends::require_all_counted(&mut ordered, &failures);
    ordered.point.order.asked_first = items;
    ordered.point.order.relied.extend(&state.relied);
    Some(ordered)
}

impl State {
    fn has_conflict(&self) -> bool {
        self.missed.iter().any(|(used, point)| self.relied.get(used).is_some_and(|declared| point < declared))
    }
}
