//! The user's declarations as they are written, whether anything analyses them or not.

use super::unused::is_excused;
use crate::prelude::*;
use base::{HashMap, HashSet};
use syntax::Provenance;
use syntax::outline::{Item, ItemId, Span};

pub(super) fn check(tu: &mut Tu) {
    let (outline, main_file) = (tu.outline, tu.loc(tu.tokens.end).file);
    let mut private = HashMap::default();
    for (id, item) in outline.items.iter() {
        if tu.is_system(item.head) {
            continue;
        }
        let entries = outline.items.entries_of(id);
        if let Some(entry) = entries.first().filter(|_| item.flags.contains(ItemFlags::GLOBAL | ItemFlags::INLINE)) {
            warning!(
                Warning::InlineKernel,
                tu,
                entry.pos,
                "a kernel is never inlined, so 'inline' means nothing on it"
            );
        }
        if item.class.is_some() {
            let tokens = &tu.program.tokens.tokens[item.span.start as usize..item.span.end as usize];
            let defaults = (item.span.start..).zip(tokens).filter(|(_, token)| token.text == sym::DEFAULT);
            defaults.for_each(|(pos, _)| defaulted_function(tu, pos - 1));
        }
        if tu.loc(item.head).file == main_file && is_private(tu, item) {
            let is_plain = |entry: &&Entry| {
                let token = tu.token(entry.pos);
                matches!(entry.kind, EntryKind::Function | EntryKind::Variable)
                    && entry.is_definition
                    && entry.qualifier.is_none()
                    && token.text == entry.name
                    && token.provenance != Provenance::SystemMacro
            };
            private.extend(entries.iter().filter(is_plain).map(|entry| (entry.name, (id, entry))));
        }
    }
    unused(tu, private);
}

/// Whether it declares something for the device that no other file can name.
fn is_private(tu: &Tu, item: &Item) -> bool {
    let namespace = Parent::Namespace(NamespaceId::new(item.namespace.index()));
    let is_unnamed =
        |outer| matches!(outer, Parent::Namespace(id) if id != NamespaceId::GLOBAL && tu.namespaces[id].name.is_none());
    let is_pointer = || item.span.range().any(|pos| matches!(tu.token(pos).text, sym::STAR | sym::AMP));
    let is_constant = item.flags & (ItemFlags::CONST | ItemFlags::EXTERN | ItemFlags::EXTERN_C | ItemFlags::INLINE)
        == ItemFlags::CONST
        && item.body.is_none()
        && !is_pointer();
    let is_hidden = || !item.flags.contains(ItemFlags::EXTERN_C) && tu.ancestors(namespace).any(is_unnamed);
    item.flags.intersects(ItemFlags::GLOBAL | ItemFlags::MEMORY_SPACES)
        && !item.flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SPECIALIZATION | ItemFlags::INSTANTIATION)
        && (item.flags.contains(ItemFlags::STATIC) || is_constant || is_hidden())
}

/// Those of the source file's private functions and variables whose names occur nowhere else.
fn unused<'a>(tu: &mut Tu<'a>, private: HashMap<Name, (ItemId, &'a Entry)>) {
    let Some(first) = private.values().map(|(_, entry)| entry.pos).min() else { return };
    let is_use = |&pos: &Pos| private.get(&tu.token(pos).text).is_some_and(|(_, entry)| entry.pos != pos);
    let mut used: HashSet<Name> = (first..tu.tokens.end).filter(is_use).map(|pos| tu.token(pos).text).collect();
    if used.len() == private.len() {
        return;
    }
    // A template before it may call it, or a function after an earlier declaration.
    let is_users = |(_, item): &(ItemId, &Item)| item.head < first && !tu.is_system(item.head);
    let earlier = tu.outline.items.iter().filter(is_users).flat_map(|(_, item)| item.span.range());
    used.extend(
        earlier.chain(tu.tokens.end..tu.tokens.tokens.len() as Pos).filter(is_use).map(|pos| tu.token(pos).text),
    );
    for (name, (id, entry)) in private.into_iter().filter(|(name, _)| !used.contains(name)) {
        let home = ScopeId::of_namespace(NamespaceId::new(tu.outline.items[id].namespace.index()));
        let Ok(site) = crate::site::of_entry(tu, home, entry) else { continue };
        let is_number = |specs: &ast::DeclSpecs| {
            matches!(specs.ty, ast::TypeSpec::Fundamental(_)) && !specs.qualifiers.contains(Qualifiers::VOLATILE)
        };
        if is_excused(tu, site.attributes()) {
        } else if entry.kind == EntryKind::Function {
            warning!(Warning::UnusedFunction, tu, entry.pos, "the function {} is never used", name);
        } else if site.specs().is_some_and(is_number) {
            warning!(Warning::UnusedVariable, tu, entry.pos, "{} is never used", name);
        }
    }
}

/// The positions before `end`, last first, without what closed brackets hold.
fn backwards<'t>(tu: &'t Tu, end: Pos) -> impl Iterator<Item = Pos> + 't {
    let step = |&pos: &Pos| match tu.token(pos).text {
        sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => tu.tokens.partners[pos as usize].checked_sub(1),
        _ => pos.checked_sub(1),
    };
    std::iter::successors(end.checked_sub(1), step)
}

/// For the token before a `default` in a class.
fn defaulted_function(tu: &mut Tu, assign: Pos) {
    let text = |pos: Pos| tu.token(pos).text;
    let is_boundary = |&pos: &Pos| matches!(text(pos), sym::SEMI | sym::L_BRACE | sym::R_BRACE | sym::COLON);
    let Some(before) = backwards(tu, assign).find(is_boundary).filter(|_| text(assign) == sym::ASSIGN) else { return };
    let span = Span { start: before + 1, end: assign };
    let has = |word: Name| span.range().any(|pos| text(pos) == word);
    // A base may make a destructor virtual.
    let has_bases = || {
        let head = backwards(tu, assign).skip_while(|&pos| text(pos) != sym::L_BRACE).skip(1);
        head.take_while(|&pos| !matches!(text(pos), sym::SEMI | sym::L_BRACE | sym::R_BRACE))
            .any(|pos| text(pos) == sym::COLON)
    };
    let is_special =
        !has(sym::OPERATOR) || span.range().any(|pos| (text(pos), text(pos + 1)) == (sym::OPERATOR, sym::ASSIGN));
    if crate::reach::specifiers(tu, span).any(|name| matches!(name, sym::HOST | sym::DEVICE))
        && is_special
        && !has(sym::VIRTUAL)
        && !(has(sym::TILDE) && has_bases())
    {
        warning!(
            Warning::SidesOfDefaulted,
            tu,
            assign + 1,
            "a defaulted function is for whichever side uses it, so __host__ and __device__ mean nothing on it"
        );
    }
}
