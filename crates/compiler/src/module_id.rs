//! The name that tells one file's private symbols from those of every other file in a program.

use super::Compilation;
use base::{Origin, sym};
use syntax::outline::{EntryKind, Item, ItemFlags, ItemId, Outline};
use syntax::preprocess::Preprocessed;

/// Two files with the same tokens cannot share a program if they define an external function. So the id of such a file
/// is free of the folder that it is built in, and only the others take that in.
pub(super) fn of(compilation: &Compilation, unit: &Preprocessed, outline: &Outline) -> String {
    let (request, session) = (compilation.request, compilation.session);
    let changes = &unit.file_changes;
    let ends = changes.iter().skip(1).map(|next| next.before).chain([unit.tokens.end]);
    let own = changes.iter().zip(ends).filter(|(change, _)| !change.is_system);
    let tokens = own.flat_map(|(change, end)| &unit.tokens.tokens[change.before as usize..end as usize]);
    let is_unique =
        outline.items.iter().any(|(id, item)| defines_external_function(compilation, unit, outline, id, item));
    let seeds = [request.module_seed.as_str(), if is_unique { "" } else { &request.place_seed }];
    format!("_warpcc_{}", store::digest(seeds.into_iter().chain(tokens.map(|token| session.names.text(token.text)))))
}

/// A wrong "no" costs nothing but the same bytes in another folder.
fn defines_external_function(
    compilation: &Compilation,
    unit: &Preprocessed,
    outline: &Outline,
    id: ItemId,
    item: &Item,
) -> bool {
    let session = compilation.session;
    let mergeable = ItemFlags::TEMPLATE | ItemFlags::INLINE | ItemFlags::STATIC | ItemFlags::CONSTEXPR;
    let Some(body) = item.body.filter(|_| !item.flags.intersects(mergeable)) else { return false };
    let head = &unit.tokens.tokens[item.head as usize..body.start as usize];
    let is_own = head.first().is_some_and(|first| session.sources.file(first.loc.file).origin == Origin::User);
    let is_weak = || head.iter().any(|token| matches!(session.names.text(token.text), "weak" | "__weak__"));
    let mut namespaces = std::iter::successors(Some(item.namespace), |&inner| outline.namespaces[inner].parent);
    let is_visible = namespaces.all(|it| it == Outline::GLOBAL || outline.namespaces[it].name != sym::EMPTY);
    // An earlier declaration, or the class of a member, may make it internal.
    let is_declared_here = outline.items.entries_of(id).iter().any(|entry| {
        let mut namesakes = outline.namespaces[item.namespace].names.get(entry.name).iter();
        entry.kind == EntryKind::Function
            && entry.qualifier.is_none()
            && namesakes.all(|other| !outline.items[other.item].flags.intersects(mergeable))
    });
    let is_linked = !item.flags.contains(ItemFlags::DEVICE) || compilation.request.relocatable;
    is_own && is_visible && is_declared_here && is_linked && !is_weak()
}
