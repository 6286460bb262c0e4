//! Pack expansion [temp.variadic]: the pattern is checked once for each element, in a scope that picks it.

use crate::lookup;
use crate::prelude::*;
use ast::TemplateParameterKind;

/// What the name of `parameter` stands for when its argument is `arg`.
pub(crate) fn entity_of<'a>(parameter: &ast::TemplateParameter, arg: Arg) -> Entity<'a> {
    match (arg, parameter.kind) {
        (Arg::Type(ty), _) => Entity::Type(ty),
        (Arg::Template(template), _) => Entity::Template(template),
        (Arg::Pack(elements), _) => {
            Entity::ArgumentPack(elements, matches!(parameter.kind, TemplateParameterKind::Template(_)))
        }
        (_, TemplateParameterKind::Template(_)) => Entity::DependentTemplate(arg),
        _ => Entity::Value(arg),
    }
}

pub(crate) fn length(tu: &Tu, entity: Entity) -> Option<usize> {
    match entity {
        Entity::Pack(elements) => Some(elements.len()),
        Entity::ArgumentPack(elements, _) => Some(tu.args(elements).len()),
        _ => None,
    }
}

/// An element, and whether it is itself an expansion of that.
fn element<'a>(tu: &Tu<'a>, pack: Entity<'a>, index: usize) -> Option<(Entity<'a>, bool)> {
    match pack {
        Entity::Pack(elements) => Some(match *elements.get(index)? {
            Entity::Parameter(ty) if let TypeKind::Expansion(pattern) = tu.kind(ty) => {
                (Entity::Parameter(pattern), true)
            }
            entity => (entity, false),
        }),
        Entity::ArgumentPack(elements, holds_templates) => {
            let (arg, is_expansion) = match *tu.args(elements).get(index)? {
                Arg::Expansion(pattern) => (tu.args(pattern)[0], true),
                arg => (arg, false),
            };
            let entity = match arg {
                Arg::Type(ty) => Entity::Type(ty),
                Arg::Template(template) => Entity::Template(template),
                _ if holds_templates => Entity::DependentTemplate(arg),
                _ => Entity::Value(arg),
            };
            Some((entity, is_expansion))
        }
        _ => None,
    }
}

/// The element of the pack `name` that the innermost expansion of it around `scope` is at, or else the pack.
pub(crate) fn pick<'a>(tu: &mut Tu<'a>, scope: ScopeId, name: Name, pack: Entity<'a>) -> Entity<'a> {
    let index = tu.enclosing(scope).find_map(|(_, scope)| match scope.kind {
        ScopeKind::Expansion { names, index } if names.contains(&name) => Some(index),
        _ => None,
    });
    match (index, element(tu, pack, index.flatten().unwrap_or(0) as usize)) {
        (None, _) => pack,
        (Some(Some(_)), found) => found.map_or(pack, |(entity, _)| entity),
        (Some(None), Some((pattern, true))) if length(tu, pack) == Some(1) => pattern,
        // Its place among the other packs is unknown, so nothing can be deduced from it.
        (Some(None), first) => {
            let spelling = tu.intern_args(&[Arg::Token(name)]);
            match first {
                Some((Entity::Value(_), _)) => Entity::Value(Arg::Opaque(spelling)),
                _ => Entity::Type(tu.intern_type(TypeKind::Opaque(spelling))),
            }
        }
    }
}

fn packs<'a>(tu: &Tu<'a>, env: Env, names: &[Name], pos: Pos) -> SmallVec<[(Name, Entity<'a>); 4]> {
    let pack = |&name: &Name| {
        Some((name, lookup::local(tu, env.scope, name, pos)?.1)).filter(|&(_, entity)| length(tu, entity).is_some())
    };
    names.iter().filter_map(pack).collect()
}

pub(crate) fn names_any(tu: &Tu, env: Env, names: &[Name], pos: Pos) -> bool {
    !packs(tu, env, names, pos).is_empty()
}

/// Calls `visit` for each element of an expansion, or once if there is none. Its last argument says that what it makes
/// is still the pattern of an expansion.
#[inline]
pub(crate) fn for_each<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    names: Option<ast::PackNames<'a>>,
    pos: Pos,
    mut visit: impl FnMut(&mut Tu<'a>, Env, bool) -> Sem<()>,
) -> Sem<()> {
    match names {
        None => visit(tu, env, false),
        Some(names) => expand(tu, env, names, pos, &mut visit),
    }
}

type Visitor<'v, 'a> = &'v mut dyn FnMut(&mut Tu<'a>, Env, bool) -> Sem<()>;

fn expand<'a>(tu: &mut Tu<'a>, env: Env, names: &[Name], pos: Pos, visit: Visitor<'_, 'a>) -> Sem<()> {
    let packs = packs(tu, env, names, pos);
    let Some(&(_, first)) = packs.first() else { return fail!(tu, pos, "the expansion names no pack") };
    let names: &[Name] = tu.arena.alloc_slice_fill_iter(packs.iter().map(|&(name, _)| name));
    let count = length(tu, first).unwrap_or(0);
    let is_expansion =
        |tu: &Tu<'a>, pack, index| element(tu, pack, index).is_some_and(|(_, is_expansion)| is_expansion);
    let is_aligned = |&(_, pack): &(Name, Entity<'a>)| {
        length(tu, pack) == Some(count)
            && (0..count).all(|index| is_expansion(tu, pack, index) == is_expansion(tu, first, index))
    };
    if !packs[1..].iter().all(is_aligned) {
        if !tu.scopes[env.scope].is_dependent {
            return fail!(tu, pos, "the expansion's packs have different lengths");
        }
        let scope = tu.new_scope(env.scope, ScopeKind::Expansion { names, index: None });
        return visit(tu, env.within(scope), true);
    }
    (0..count).try_for_each(|index| {
        let scope = tu.new_scope(env.scope, ScopeKind::Expansion { names, index: Some(index as u32) });
        visit(tu, env.within(scope), is_expansion(tu, first, index))
    })
}
