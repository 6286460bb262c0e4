//! Leaves out the headers' declarations that nothing can use, which the host compiler would only parse.
//!
//! A declaration goes only if it does nothing by itself (`emission`), cannot lead to an instance that does (`effects`,
//! `leading`), and lacks a mention that every use of it needs (`conditions`). What cannot be told from the outline stays.

mod classes;
mod conditions;
mod conversions;
mod effects;
mod emission;
mod leading;
mod live;
mod mentions;
mod pragmas;
mod reach;

use crate::edits::Edits;
use crate::view::{View, span};
use base::{FileId, HashSet, Origin, sym};
use classes::Classes;
use live::{Liveness, WholeClasses};
use mentions::Mentions;
use pragmas::Pragmas;
use reach::{EVERYWHERE, Namespaces, Reach};
use syntax::Pos;
use syntax::outline::{EntryKind, ItemFlags, ItemId, ItemKind, Outline, Span};

/// Names that the language, the host compiler or the rewrite may use without their being written.
const ALWAYS_USED: &str =
    "initializer_list align_val_t nothrow_t destroying_delete_t main cudaTextureReadMode __cudaPushCallConfiguration";

pub(crate) fn live_spans(view: View, outline: &Outline, edits: &Edits, main_file: Option<FileId>) -> Vec<Span> {
    let pragmas = Pragmas::new(view);
    let mut dead = dead_spans(view, outline, edits, &pragmas, main_file).unwrap_or_default();
    dead.sort_unstable_by_key(|span| span.start);
    let mut dead = with_empty_namespaces(view, outline, &pragmas, dead);
    dead.push(span(view.tokens.end, view.tokens.end));
    let mut start = 0;
    dead.into_iter()
        .map(|gap| span(std::mem::replace(&mut start, gap.end), gap.start))
        .filter(|live| live.start < live.end)
        .collect()
}

/// `None` if any declaration may matter.
fn dead_spans(
    view: View,
    outline: &Outline,
    edits: &Edits,
    pragmas: &Pragmas,
    main_file: Option<FileId>,
) -> Option<Vec<Span>> {
    if pragmas.emit_unused {
        return None;
    }
    let (items, namespaces) = (&outline.items, Namespaces::new(view, outline));
    let classes = Classes { view, outline, namespaces: &namespaces };
    let mentions = Mentions::new(view, outline, edits, &namespaces);
    let effects = effects::survey(classes);
    let instantiated = items.entries().iter().filter(|entry| {
        entry.kind == EntryKind::Instantiation
            && entry.key.is_some()
            && !items[entry.item].flags.contains(ItemFlags::EXTERN)
    });
    let named: HashSet<_> = instantiated.map(|class| class.name).collect();
    let conditions_of = |id| conditions::of_item(classes, &items[id], items.entries_of(id), !named.is_empty());
    let leading = leading::to_effects(classes, &mentions, &conditions_of, &effects)?;
    let launching = leading::to_device_code(classes, &mentions, &conditions_of, &effects);

    let whole = WholeClasses { named: &named, templates: leading.may_be_arguments };
    let mut liveness = Liveness::new(classes, &mentions, pragmas, whole);
    let always_used = ALWAYS_USED.split(' ').map(|name| view.session.names.intern(name));
    always_used.chain(pragmas.mentions.iter().copied()).for_each(|name| liveness.mention(name, EVERYWHERE));
    let mut dead = Vec::new();
    for (id, item) in items.iter() {
        let (root, entries) = (seen_from(classes, id), items.entries_of(id));
        // A library's declarations only pass on what the user's own instantiate.
        if Some(view.token(item.head).loc.file) == main_file
            || leading.items.contains(&id) && !is_library(view, item.head)
            || launching.contains(&id)
        {
            liveness.keep(item.span, root);
        } else if effects.classes.contains(&id) || emission::emits(classes, item, entries) || pragmas.need(item.span) {
            liveness.add(item, entries, root, &[]);
        } else if item.kind == ItemKind::StaticAssert {
            dead.push(item.span);
        } else {
            liveness.add(item, entries, root, &conditions_of(id));
        }
    }
    dead.extend(liveness.finish());
    Some(dead)
}

/// Whether the token is in a function of the toolkit that is no template. It may stay only for the kernel that it names.
pub(crate) fn is_in_plain_library_function(view: View, outline: &Outline, pos: Pos) -> bool {
    is_library(view, pos)
        && outline.items.at(pos).is_some_and(|id| {
            outline.items[id].body.is_some() && !outline.items[id].flags.contains(ItemFlags::TEMPLATE)
        })
}

fn is_library(view: View, pos: Pos) -> bool {
    matches!(view.session.sources.file(view.token(pos).loc.file).origin, Origin::StandardLibrary | Origin::Toolkit)
}

/// The outermost namespace whose names an item sees. What is declared with a qualified name sees the qualifier's.
fn seen_from(classes: Classes, id: ItemId) -> Reach {
    let items = &classes.outline.items;
    let root = classes.namespaces.root[items[id].namespace];
    if root == reach::GLOBAL && items.entries_of(id).iter().any(conditions::is_qualified) { EVERYWHERE } else { root }
}

/// Joins the dead spans that touch, and widens them over each namespace that is reopened only to hold them.
fn with_empty_namespaces(view: View, outline: &Outline, pragmas: &Pragmas, dead: Vec<Span>) -> Vec<Span> {
    let first_braces: HashSet<Pos> = outline.namespaces.values().map(|namespace| namespace.head.end).collect();
    let head_of = |open: Pos| {
        let start = (0..open)
            .rev()
            .take_while(|&pos| !matches!(view.text(pos), sym::SEMI | sym::L_BRACE | sym::R_BRACE))
            .last()?;
        let is_namespace = view.text(start + Pos::from(view.text(start) == sym::INLINE)) == sym::NAMESPACE;
        (is_namespace && !first_braces.contains(&open)).then_some(start)
    };
    let mut joined: Vec<Span> = Vec::new();
    for mut gap in dead {
        loop {
            if let Some(earlier) = joined.pop_if(|earlier| earlier.end == gap.start) {
                gap.start = earlier.start;
            } else if view.text(gap.end) == sym::R_BRACE
                && view.partner(gap.end) + 1 == gap.start
                && let Some(start) = head_of(gap.start - 1)
                && !pragmas.is_attached_to(start)
                && !pragmas.is_attached_to(gap.end)
            {
                gap = span(start, gap.end + 1);
            } else {
                break;
            }
        }
        joined.push(gap);
    }
    joined
}
