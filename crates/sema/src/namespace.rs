//! What an item at namespace scope declares, for those that start from the outline and not from a name.

use crate::lookup::{self, Context, Want, home};
use crate::prelude::*;
use crate::{class, function, site, stmt, template};
use syntax::outline::{ItemId, ItemKind};

/// Its functions, variables and classes, unless they are templates. A `static_assert` is checked.
pub(crate) fn declared<'a>(tu: &mut Tu<'a>, id: ItemId) -> Sem<Vec<Entity<'a>>> {
    let item = &tu.outline.items[id];
    let scope = ScopeId::of_namespace(NamespaceId::new(item.namespace.index()));
    if matches!(item.kind, ItemKind::StaticAssert | ItemKind::Unknown) {
        stmt::declaration::assertion_item(tu, scope, item)?;
    }
    let mut all = Vec::new();
    for entry in tu.outline.items.entries_of(id) {
        if entry.qualifier.is_none() && entry.kind.binds_name() {
            all.extend(home::declare(tu, scope, entry, entry.pos)?);
        } else if !entry.is_template && !matches!(entry.kind, EntryKind::Enumerator | EntryKind::DeductionGuide) {
            let site = site::of_entry(tu, scope, entry)?;
            all.extend(declared_elsewhere(tu, entry, site)?);
        }
    }
    Ok(all)
}

/// The functions of the declaration's name that its parameters' classes may have declared.
fn hidden_friends<'a>(tu: &mut Tu<'a>, entry: &Entry, site: Site<'a>) -> Sem<&'a [Overload]> {
    let ty = function::unchecked_type(tu, site)?;
    let types = tu.signature(ty).map_or(&[][..], |signature| signature.parameters);
    let operands: Vec<_> = types.iter().map(|&ty| tu.declval(ty, entry.pos).into()).collect();
    lookup::adl::everywhere(tu, entry.name, &operands, entry.pos)
}

/// What a declaration with a qualified name, a specialisation or an explicit instantiation refers to.
fn declared_elsewhere<'a>(tu: &mut Tu<'a>, entry: &'a Entry, site: Site<'a>) -> Sem<Option<Entity<'a>>> {
    let (env, Some(path)) = (Env::at(site.scope).without_access_checks(), site.path(entry.kind)) else {
        return Ok(None);
    };
    if site.function().is_some_and(crate::types::placeholder::is_abbreviated) {
        return Ok(None);
    }
    let context = lookup::qualifier(tu, env, path, None)?;
    if site.function().is_none() {
        return Ok(Some(
            match (lookup::require_segment(tu, env, context, &path.last, Want::Any)?, path.last.arguments) {
                (Entity::Template(template), Some(arguments))
                    if tu.templates[template].kind == TemplateKind::Variable =>
                {
                    let written = template::arguments::written(tu, env, arguments)?;
                    template::value_instance(tu, env, template, written, entry.pos)?
                }
                (entity @ Entity::Template(_), Some(_)) => Entity::Type(lookup::type_of(tu, env, entity, &path.last)?),
                (entity, _) => entity,
            },
        ));
    }
    let (parent, scope) = match context {
        None => (tu.owner(env), site.scope),
        Some(Context::Namespace(namespace)) => (Parent::Namespace(namespace), ScopeId::of_namespace(namespace)),
        Some(Context::Type(ty)) if let Some(class) = tu.class_of(ty) => {
            (Parent::Class(class), class::scope(tu, class, entry.pos)?)
        }
        Some(Context::Type(ty)) => return fail!(tu, entry.pos, "{} is not a class", ty),
    };
    let site = Site { scope, ..site };
    if entry.kind != EntryKind::Function
        && let Some(function) = function::redeclaration::specialized(tu, parent, entry.name, site).probe()?
    {
        return Ok(Some(function::entity(tu, Callable::Function(function))));
    }
    let found =
        context.map_or(Ok(None), |context| lookup::in_context(tu, env, context, entry.name, entry.pos, Want::Any))?;
    let friends = if matches!(parent, Parent::Namespace(_)) {
        hidden_friends(tu, entry, site).probe()?.map(Entity::Functions)
    } else {
        None
    };
    for function in found.into_iter().chain(friends).flat_map(Entity::functions) {
        function::redeclaration::gather(tu, function)?;
        if tu.function_info[function].sites.iter().any(|known| known.declaration.span == site.declaration.span) {
            return Ok(Some(function::entity(tu, Callable::Function(function))));
        }
    }
    fail!(tu, entry.pos, "the declaration matches no earlier declaration of {}", entry.name)
}
