//! Unqualified lookup [basic.lookup.unqual].

use super::{Want, member, namespace};
use crate::prelude::*;
use crate::template::pack;

/// Declares a name in a block or an enumeration, visible from `pos` on.
pub(crate) fn declare<'a>(tu: &mut Tu<'a>, scope: ScopeId, name: Name, pos: Pos, entity: Entity<'a>) {
    let is_tag = matches!(entity, Entity::Injected(_))
        || matches!(entity, Entity::Type(ty) if tu.names.tags.get(&(scope, name)) == Some(&ty));
    let known = tu.names.locals.get(&(scope, name, is_tag)).copied();
    let merged = known.and_then(|(first, known)| Some((first, super::merge(tu, known, entity)?)));
    if is_tag {
        tu.names.locals.entry((scope, name, false)).or_insert((pos, entity));
    }
    tu.names.locals.insert((scope, name, is_tag), merged.unwrap_or((pos, entity)));
}

/// Takes back a declaration whose analysis has failed.
pub(crate) fn forget(tu: &mut Tu, scope: ScopeId, name: Name) {
    tu.names.locals.remove(&(scope, name, false));
}

pub(super) fn in_block<'a>(tu: &Tu<'a>, scope: ScopeId, name: Name, pos: Pos, want: Want) -> Option<Entity<'a>> {
    let &(declared, entity) = tu.names.locals.get(&(scope, name, false))?;
    if declared <= pos && want.accepts(tu, entity) {
        return Some(entity);
    }
    let &(declared, tag) = tu.names.locals.get(&(scope, name, true))?;
    (declared <= pos && want.accepts(tu, tag)).then_some(tag)
}

/// What `scope` itself binds `name` to, unless it is a class or a namespace. A pack is given whole.
fn bound<'a>(tu: &Tu<'a>, scope: ScopeId, name: Name, pos: Pos, want: Want) -> Option<Entity<'a>> {
    match tu.scopes[scope].kind {
        ScopeKind::Template { parameters, args, .. } => {
            let index = parameters.iter().position(|parameter| parameter.name == Some(name))?;
            Some(pack::entity_of(&parameters[index], *args.get(index)?)).filter(|&entity| want.accepts(tu, entity))
        }
        ScopeKind::Parameter(own, &entity) => (own == name && want == Want::Any).then_some(entity),
        ScopeKind::Block => in_block(tu, scope, name, pos, want),
        _ => None,
    }
}

pub(crate) fn is_bound(tu: &Tu, scope: ScopeId, name: Name, pos: Pos) -> bool {
    bound(tu, scope, name, pos, Want::Any).is_some()
}

/// A template parameter, a function parameter or a local, and its scope. A pack is given whole.
pub(crate) fn local<'a>(tu: &Tu<'a>, scope: ScopeId, name: Name, pos: Pos) -> Option<(ScopeId, Entity<'a>)> {
    tu.enclosing(scope)
        .take_while(|(_, scope)| !matches!(scope.kind, ScopeKind::Namespace(_)))
        .find_map(|(id, _)| Some((id, bound(tu, id, name, pos, Want::Any)?)))
}

pub(crate) fn template_parameter<'a>(
    tu: &Tu<'a>,
    scope: ScopeId,
    name: Name,
    pos: Pos,
) -> Option<&'a ast::TemplateParameter<'a>> {
    if !tu.scopes[scope].in_template {
        return None;
    }
    match tu.scopes[local(tu, scope, name, pos)?.0].kind {
        ScopeKind::Template { parameters, .. } => parameters.iter().find(|parameter| parameter.name == Some(name)),
        _ => None,
    }
}

pub(crate) fn declared_in<'a>(tu: &Tu<'a>, block: ScopeId, name: Name) -> Option<Entity<'a>> {
    tu.names.locals.get(&(block, name, false)).map(|&(_, entity)| entity)
}

pub(crate) fn unqualified<'a>(
    tu: &mut Tu<'a>,
    start: ScopeId,
    name: Name,
    pos: Pos,
    want: Want,
) -> Sem<Option<Entity<'a>>> {
    Ok(search(tu, start, name, pos, want, true)?.or_else(|| crate::types::predefined(tu, name).map(Entity::Type)))
}

/// For an operator in an expression.
pub(crate) fn non_member_functions<'a>(tu: &mut Tu<'a>, start: ScopeId, name: Name, pos: Pos) -> Sem<&'a [Overload]> {
    Ok(search(tu, start, name, pos, Want::Any, false)?.map_or(&[], Entity::overloads))
}

fn search<'a>(
    tu: &mut Tu<'a>,
    start: ScopeId,
    name: Name,
    pos: Pos,
    want: Want,
    in_classes: bool,
) -> Sem<Option<Entity<'a>>> {
    let mut members_before = pos;
    let mut nominated = namespace::Nominated::default();
    let mut next = Some(start);
    while let Some(scope) = next {
        next = tu.scopes[scope].parent;
        let found = match tu.scopes[scope].kind {
            ScopeKind::Namespace(namespace) => {
                let horizon = namespace::horizon(tu, start, pos);
                namespace::unqualified(tu, namespace, &mut nominated, name, horizon, want)?
            }
            ScopeKind::Class(class) if in_classes => {
                member::visible(tu, class, name, pos, members_before, want)?.map(|member| member.entity)
            }
            ScopeKind::CompleteClass => {
                members_before = Pos::MAX;
                None
            }
            kind => {
                if matches!(kind, ScopeKind::Block) {
                    nominated.add_block(tu, scope, pos);
                    crate::survey::locals::analyse(tu, scope, name, pos, want)?;
                }
                bound(tu, scope, name, pos, want)
            }
        };
        match found {
            Some(whole @ (Entity::Pack(_) | Entity::ArgumentPack(..))) => {
                return Ok(Some(pack::pick(tu, start, name, whole)));
            }
            Some(entity) => return Ok(Some(entity)),
            None => {}
        }
    }
    Ok(None)
}
