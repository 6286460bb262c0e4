//! Expressions, and uses that come before the definition that they need. Analysis on demand finds a definition wherever
//! it is, so outside templates its place has to be checked.

use crate::prelude::*;
use crate::problem::ProblemId;

/// Whether `definition` is in a later declaration at namespace scope than the use at `pos`, which is in no template.
fn is_too_late(tu: &Tu, env: Env, definition: Pos, pos: Pos) -> bool {
    definition > pos
        && !tu.scopes[env.scope].in_template
        && super::applies(tu, pos)
        && tu.caller(env.scope).is_none()
        && tu.outline.items.at(pos).is_some_and(|item| tu.outline.items[item].span.end <= definition)
}

/// A function whose return type has been deduced, or that is explicitly specialised.
pub(crate) fn is_callable_yet(tu: &mut Tu, env: Env, function: FunctionId, pos: Pos) -> Sem<()> {
    let cxx::Function { name, flags, instance, .. } = tu.functions[function];
    if tu.scopes[env.scope].in_template || flags.contains(FunctionFlags::LAMBDA) {
        return Ok(());
    }
    let is_later = |entry: &Entry| entry.kind == EntryKind::FunctionSpecialization && entry.pos > pos;
    if instance.is_some_and(|instance| {
        crate::site::entries(tu, tu.template_info[instance.template].home, name).iter().any(is_later)
    }) {
        crate::function::redeclaration::gather(tu, function)?;
    }
    let is_deduced = crate::function::placeholder_result(tu, function).is_some();
    let sites = &tu.function_info[function].sites;
    let needed = sites
        .iter()
        .find(|site| site.is_explicit_specialization())
        .or(sites.iter().find(|site| is_deduced && site.body().is_some()));
    match needed
        .map(|site| site.declaration.span.start)
        .filter(|&start| !env.unevaluated && is_too_late(tu, env, start, pos))
    {
        Some(definition) => Err(Fail::IllFormed(used_early(tu, function.into(), definition, pos))),
        None => Ok(()),
    }
}

pub(crate) fn used_early<'a>(tu: &mut Tu<'a>, subject: Detail<'a>, definition: Pos, pos: Pos) -> ProblemId {
    let problem = problem!(tu, pos, "{} is used before it is defined", subject);
    let note = problem!(tu, definition, "it is defined here");
    tu.problems[problem].notes = tu.list(&[note]);
    problem
}

/// A converted constant expression: a case's value, or an array's length.
pub(crate) fn converts(tu: &mut Tu, value: Operand, to: Type) -> Sem<()> {
    let is_scoped = |ty| tu.enum_of(ty).is_some_and(|id| tu.enums[id].is_scoped);
    match value.as_expr().filter(|value| !tu.is_class(value.ty) && value.ty.unqualified() != to) {
        Some(value) if is_scoped(value.ty) || is_scoped(to) => {
            fail!(tu, value.pos, "{} cannot be converted to {}", value.ty, to)
        }
        _ => Ok(()),
    }
}

/// The name after a class key or `enum` has to be that of such a type itself [dcl.type.elab].
pub(crate) fn elaborated(tu: &mut Tu, key: Pos, ty: Type) -> Sem<Type> {
    let suits = match (tu.token(key).text, tu.kind(ty)) {
        (sym::ENUM, TypeKind::Enum(_)) => true,
        (key @ (sym::CLASS | sym::STRUCT | sym::UNION), TypeKind::Class(class)) => {
            tu.classes[class].is_union == (key == sym::UNION)
        }
        _ => tu.is_dependent(ty),
    };
    if suits || !super::applies(tu, key) {
        Ok(ty)
    } else {
        fail!(tu, key, "{} was not declared with {}", ty, tu.token(key).text)
    }
}
