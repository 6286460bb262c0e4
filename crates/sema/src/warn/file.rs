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
        if tu.loc(item.head).file == main_file && is_private(tu, id, item) {
            let is_plain = |entry: &&Entry| {
                let token = tu.token(entry.pos);
                matches!(entry.kind, EntryKind::Function | EntryKind::Variable)
                    && (entry.is_definition || entry.kind == EntryKind::Function)
                    && entry.qualifier.is_none()
                    && token.text == entry.name
                    && token.provenance != Provenance::SystemMacro
            };
            private.extend(entries.iter().filter(is_plain).map(|entry| (entry.name, (id, entry))));
        }
    }
    unused(tu, private);
}

/// Whether it declares a constant, or something for the device, that no other file can name.
fn is_private(tu: &Tu, id: ItemId, item: &Item) -> bool {
    let namespace = Parent::Namespace(NamespaceId::new(item.namespace.index()));
    let is_unnamed =
        |outer| matches!(outer, Parent::Namespace(id) if id != NamespaceId::GLOBAL && tu.namespaces[id].name.is_none());
    let entries = tu.outline.items.entries_of(id);
    let is_pointer =
        |entry: &Entry| entry.declarator.range().any(|pos| matches!(tu.token(pos).text, sym::STAR | sym::AMP));
    let is_constant = item.flags.intersects(ItemFlags::CONST | ItemFlags::CONSTEXPR)
        && !item.flags.intersects(ItemFlags::EXTERN | ItemFlags::EXTERN_C | ItemFlags::INLINE)
        && entries.iter().all(|entry| entry.kind == EntryKind::Variable && !is_pointer(entry));
    let is_hidden = || !item.flags.contains(ItemFlags::EXTERN_C) && tu.ancestors(namespace).any(is_unnamed);
    (is_constant || item.flags.intersects(ItemFlags::GLOBAL | ItemFlags::MEMORY_SPACES))
        && !item.flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SPECIALIZATION | ItemFlags::INSTANTIATION)
        && (item.flags.contains(ItemFlags::STATIC) || is_constant || is_hidden())
}

/// Those of the source file's private functions and variables whose names occur nowhere else, or only to be assigned to.
fn unused<'a>(tu: &mut Tu<'a>, private: HashMap<Name, (ItemId, &'a Entry)>) {
    let Some(first) = private.values().map(|(_, entry)| entry.pos).min() else { return };
    // A template before it may call it, or a function after an earlier declaration.
    let is_users = |(_, item): &(ItemId, &Item)| item.head < first && !tu.is_system(item.head);
    let earlier = tu.outline.items.iter().filter(is_users).flat_map(|(_, item)| item.span.range());
    let (mut read, mut written) = (HashSet::default(), HashSet::default());
    for pos in (first..tu.tokens.tokens.len() as Pos).chain(earlier) {
        let name = tu.token(pos).text;
        if private.get(&name).is_some_and(|(_, entry)| entry.pos != pos) {
            if is_only_assigned(tu, pos) { &mut written } else { &mut read }.insert(name);
            if read.len() == private.len() {
                return;
            }
        }
    }
    let is_constant = |name: Name| private.get(&name).is_some_and(|(_, entry)| entry.kind == EntryKind::Variable);
    for (&name, &(id, entry)) in private.iter().filter(|(name, _)| !read.contains(*name)) {
        let home = ScopeId::of_namespace(NamespaceId::new(tu.outline.items[id].namespace.index()));
        let Ok(site) = crate::site::of_entry(tu, home, entry) else { continue };
        if is_excused(tu, site.attributes()) {
        } else if entry.kind == EntryKind::Function {
            warning!(Warning::UnusedFunction, tu, entry.pos, "the function {} is never used", name);
        } else if !is_plain_number(tu, site, &is_constant) {
        } else if written.contains(&name) {
            warning!(Warning::UnreadVariable, tu, entry.pos, "{} is set, but never used", name);
        } else {
            warning!(Warning::UnusedVariable, tu, entry.pos, "{} is never used", name);
        }
    }
}

/// Whether the name starts a statement that assigns to it or to an element.
fn is_only_assigned(tu: &Tu, pos: Pos) -> bool {
    let mut next = pos + 1;
    while next < tu.tokens.end && tu.token(next).text == sym::L_BRACKET {
        next = tu.tokens.partners[next as usize] + 1;
    }
    next < tu.tokens.end
        && tu.token(next).text == sym::ASSIGN
        && matches!(tu.token(pos - 1).text, sym::SEMI | sym::L_BRACE | sym::R_BRACE)
}

/// A number or an array of them, whose initialiser has no effect.
fn is_plain_number<'a>(tu: &mut Tu<'a>, site: Site<'a>, is_constant: &dyn Fn(Name) -> bool) -> bool {
    let Some((specs, declared)) = site.declarator() else { return false };
    let is_constexpr = specs.specifiers.contains(ast::Specifiers::CONSTEXPR);
    let has_space = site.attributes().any(|it| matches!(it.name, sym::DEVICE | sym::CONSTANT | sym::SHARED));
    let may_call = |pos: Pos| tu.token(pos).kind == syntax::TokenKind::Identifier && !is_constant(tu.token(pos).text);
    let is_inert =
        is_constexpr || has_space || !(declared.declarator.span.end..site.declaration.span.end).any(may_call);
    let is_number = |tu: &mut Tu<'a>| {
        let ty = crate::reach::quietly(tu, |tu| crate::types::of_specs(tu, Env::at(site.scope), specs));
        ty.is_ok_and(|ty| !ty.is_volatile() && (tu.is_arithmetic(ty) || is_constexpr && ty.unqualified() == Type::AUTO))
    };
    is_inert
        && declared.declarator.derivations.iter().all(|it| matches!(it, ast::Derivation::Array(_)))
        && is_number(tu)
}

/// The positions before `end`, last first, without what closed brackets hold.
pub(super) fn backwards<'t>(tu: &'t Tu, end: Pos) -> impl Iterator<Item = Pos> + 't {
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
