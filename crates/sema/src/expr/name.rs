//! Names in expressions [expr.prim.id].

use super::{capture, literal, member};
use crate::class::{self, Holder, fields, hierarchy};
use crate::lookup::{self, Context, Want};
use crate::prelude::*;
use crate::template::{self, arguments};
use crate::{function, types, variable};

pub(crate) fn check<'a>(tu: &mut Tu<'a>, env: Env, path: &'a ast::Path<'a>) -> Sem<Operand<'a>> {
    let context = lookup::qualifier(tu, env, path, None)?;
    match lookup::segment(tu, env, context, &path.last, Want::Any)? {
        Some(entity) => of_entity(tu, env, path, context, entity),
        None => undeclared(tu, env, path, context).map(Operand::Expr),
    }
}

/// A name that lookup does not find may be one that each function has.
pub(crate) fn undeclared<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    path: &ast::Path<'a>,
    context: Option<Context>,
) -> Sem<&'a Expr<'a>> {
    let (name, pos) = (lookup::key(&path.last), path.last.pos);
    let text = match (tu.text(name), tu.current_function(env)) {
        ("__func__" | "__FUNCTION__", Some(function)) => function::name::plain(tu, function),
        ("__PRETTY_FUNCTION__", Some(function)) => function::name::pretty(tu, function),
        ("__FUNCSIG__", Some(function)) if tu.target.host.is_microsofts() => function::name::pretty(tu, function),
        ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", None) => String::new(),
        _ => return crate::errors::note_unknown_name(tu, env, context, name, pos),
    };
    Ok(literal::plain_string(tu, &text, pos))
}

/// The functions that the path's last segment names, with its template arguments.
pub(super) fn overloads<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    path: &'a ast::Path<'a>,
    mut overloads: &'a [Overload],
) -> Sem<OverloadSet<'a>> {
    let pos = path.last.pos;
    if let ast::Id::Conversion(target) = path.last.id {
        overloads = conversions_to(tu, env, target, overloads)?;
    }
    let explicit = path.last.arguments.map(|written| arguments::written(tu, env, written)).transpose()?;
    Ok(OverloadSet {
        explicit,
        is_qualified: path.is_qualified(),
        ..OverloadSet::new(lookup::key(&path.last), overloads, pos)
    })
}

fn conversions_to<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    target: &'a ast::TypeId<'a>,
    all: &'a [Overload],
) -> Sem<&'a [Overload]> {
    let (ty, pos, mut named) = (types::of_id(tu, env, target)?, target.span.start, Vec::new());
    let all = all
        .first()
        .and_then(|first| first.home)
        .map_or(Ok(all), |class| lookup::member::conversions(tu, class, pos))?;
    for overload in all {
        let function = match overload.callable {
            Callable::Function(function) => Some(function),
            Callable::Template(template) => {
                template::function::for_conversion(tu, env, template, (None, ty), pos).probe()?
            }
        };
        let function = function.filter(|&function| {
            tu.signature(tu.functions[function].declared_ty).is_some_and(|signature| signature.result == ty)
        });
        named.extend(function.map(|function| Overload { callable: Callable::Function(function), ..*overload }));
    }
    Ok(tu.list(&named))
}

pub(crate) fn of_entity<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    path: &'a ast::Path<'a>,
    context: Option<Context>,
    entity: Entity<'a>,
) -> Sem<Operand<'a>> {
    let (name, pos) = (lookup::key(&path.last), path.last.pos);
    let value = match (entity, path.last.arguments) {
        (Entity::Functions(all), _) => {
            return overloads(tu, env, path, all).map(|set| Operand::Overloads(tu.alloc(set)));
        }
        (Entity::Template(template), Some(written))
            if matches!(tu.templates[template].kind, TemplateKind::Variable | TemplateKind::Concept) =>
        {
            let written = arguments::written(tu, env, written)?;
            match template::value_instance(tu, env, template, written, pos)? {
                Entity::Value(Arg::Value(ty, value)) => arguments::value_expr(tu, ty, value, pos),
                Entity::Variable(variable) => tu.variable_expr(variable, pos),
                _ => return fail!(tu, pos, "{} is not a value", name),
            }
        }
        (Entity::Variable(variable), None) => capture::variable(tu, env, variable, pos)?,
        (Entity::Value(Arg::Value(ty, value)), None) => arguments::value_expr(tu, ty, value, pos),
        (Entity::Field(field), None) => implicit_member(tu, env, field, context, pos)?,
        (Entity::Alias(value), None) => value,
        (Entity::Parameter(ty), None) => {
            let parameter = variable::automatic(tu, env, Some(name), ty, pos);
            tu.variables[parameter].flags = cxx::VariableFlags::PARAMETER;
            tu.variable_expr(parameter, pos)
        }
        (Entity::Pack(_) | Entity::ArgumentPack(..), _) => return fail!(tu, pos, "the pack {} is not expanded", name),
        _ => return fail!(tu, pos, "{} is not a value", name),
    };
    Ok(value.into())
}

/// Whether `*this` has the members of `home`.
pub(super) fn this_has(tu: &Tu, env: Env, home: ClassId) -> bool {
    tu.scopes[env.scope]
        .this
        .and_then(|this| tu.class_of(this))
        .is_some_and(|own| own == home || hierarchy::has_base(tu, own, home))
}

/// A data member named without an object.
fn implicit_member<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    field: FieldId,
    context: Option<Context>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let home = tu.fields[fields::path_to(tu, field)[0]].class;
    let object = if let Some(Holder::Variable(union)) = tu.class_info[home].holder {
        capture::variable(tu, env, union, pos)?
    } else if this_has(tu, env, home) {
        if context.is_none()
            && let (Some(own), Some(name)) = (tu.scopes[env.scope].this, tu.fields[field].name)
            && tu.class_of(own) != Some(home)
            && crate::verify::applies(tu, pos)
        {
            // Only for its access checks.
            lookup::in_context(tu, env, Context::Type(own), name, pos, Want::Any)?;
        }
        let this = capture::this(tu, env, pos)?;
        member::through_qualifier(tu, env, tu.dereference(this, pos), context)?
    } else if env.unevaluated {
        class::complete(tu, home, pos).probe()?;
        tu.lvalue(ExprKind::HostOnly("a member without an object"), tu.classes[home].ty, pos)
    } else {
        return fail!(tu, pos, "the member {} needs an object", tu.fields[field].name.unwrap_or(sym::EMPTY));
    };
    member::field(tu, object, field, pos)
}
