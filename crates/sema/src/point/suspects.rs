//! Which of the user's declarations could have asked a question before a given place: those that name its subject, or
//! name something that does. Too many cost only time.

use super::order::Use;
use crate::prelude::*;
use crate::template::dependence;
use base::HashMap;
use std::collections::BTreeSet;
use syntax::outline::{Item, ItemId};

/// A set of subjects. Several may share a bit.
type Subjects = u64;

/// What a name may lead to.
#[derive(Clone, Copy, Default)]
struct Leads {
    all: Subjects,
    /// Those that it leads to without template arguments.
    plain: Subjects,
}

struct Window {
    span: ast::Span,
    subject: Subjects,
}

/// `relied` has the declaration that each use has relied on.
pub(super) fn among(tu: &Tu, relied: &HashMap<Use, Pos>) -> BTreeSet<ItemId> {
    let items = &tu.outline.items;
    if relied.is_empty() {
        return BTreeSet::new();
    }
    let own_items: Vec<ItemId> = items.iter().filter(|(_, item)| !tu.is_system(item.head)).map(|(id, _)| id).collect();
    let mut relied: Vec<_> = relied.iter().collect();
    relied.sort_unstable_by_key(|&(used, _)| (used.subject, used.pos));
    let (mut subjects, mut windows) = (HashMap::<ItemId, Subjects>::default(), Vec::new());
    for (used, &end) in relied {
        let (Some(subject), Some(first)) = (items.at(used.subject), items.at(used.subject.max(used.pos))) else {
            continue;
        };
        let span = ast::Span { start: items[first].span.start, end };
        let next_own = own_items.get(own_items.partition_point(|&own| own < first));
        if next_own.is_some_and(|&own| items[own].span.end <= end) {
            let bit = 1 << (subjects.len() % 64);
            windows.push(Window { span, subject: *subjects.entry(subject).or_insert(bit) });
        }
    }
    let (Some(first), Some(end)) = (subjects.keys().min(), windows.iter().map(|window| window.span.end).max()) else {
        return BTreeSet::new();
    };
    let (mut leads, mut found) = (Vec::<Leads>::new(), BTreeSet::new());
    for (id, item) in items.iter().skip(first.index()).take_while(|(_, item)| item.span.end <= end) {
        let is_template = item.flags.contains(ItemFlags::TEMPLATE);
        let own = subjects.get(&id).copied().unwrap_or(0);
        // A function's users need its body only for its type, or to evaluate an instance.
        let shares_body =
            item.flags.contains(ItemFlags::DEDUCED) || is_template && item.flags.contains(ItemFlags::CONSTEXPR);
        let shared_end = item.body.filter(|_| !shares_body).map_or(item.span.end, |body| body.start);
        let shared = named(tu, &leads, item.span.start..shared_end);
        if shared.all | own != 0 {
            for entry in items
                .entries_of(id)
                .iter()
                .filter(|entry| entry.kind != EntryKind::Function || entry.qualifier.is_none())
            {
                leads.resize(leads.len().max(entry.name.index() + 1), Leads::default());
                leads[entry.name.index()].all |= shared.all | own;
                leads[entry.name.index()].plain |= if is_template { 0 } else { shared.all | own };
            }
        }
        let open = if tu.is_system(item.head) { 0 } else { open_windows(&windows, item) };
        let could_ask = || match is_template {
            true => shared.plain,
            false => own | shared.all | named(tu, &leads, shared_end..item.span.end).all,
        };
        if open != 0 && open & could_ask() != 0 {
            found.insert(id);
        }
    }
    found
}

fn open_windows(windows: &[Window], item: &Item) -> Subjects {
    let open = windows.iter().filter(|window| window.span.start <= item.span.start && item.span.end <= window.span.end);
    open.fold(0, |all, window| all | window.subject)
}

fn named(tu: &Tu, leads: &[Leads], tokens: std::ops::Range<Pos>) -> Leads {
    let mut found = Leads::default();
    for pos in tokens {
        if let Some(next) = leads.get(tu.token(pos).text.index()).filter(|next| next.all != 0)
            && (dependence::free_name(tu, pos).is_some()
                || matches!(tu.token(pos - 1).text, sym::COLON_COLON | sym::TEMPLATE))
        {
            found = Leads { all: found.all | next.all, plain: found.plain | next.plain };
        }
    }
    found
}
