//! The address of an overloaded function [over.over].

use crate::class::access;
use crate::prelude::*;
use crate::template::{self, constraints, order};
use crate::{function, types};

/// The functions that the set names without deduction. `None` if it has a template that needs some.
pub(crate) fn members<'a>(tu: &mut Tu<'a>, env: Env, set: &OverloadSet<'a>) -> Sem<Option<SmallVec<[FunctionId; 2]>>> {
    let mut all = SmallVec::new();
    for overload in set.overloads {
        match (overload.callable, set.explicit) {
            (Callable::Function(function), None) if function::is_satisfied(tu, function)? => all.push(function),
            (Callable::Function(_), _) => {}
            (Callable::Template(_), None) => return Ok(None),
            (Callable::Template(template), Some(explicit)) => {
                all.extend(template::function::for_type(tu, env, template, explicit, None, set.pos).probe()?);
            }
        }
    }
    Ok(Some(all))
}

/// What the set's expression is if it means this function.
pub(crate) fn of_function<'a>(tu: &mut Tu<'a>, set: &OverloadSet<'a>, function: FunctionId) -> Sem<&'a Expr<'a>> {
    let ty = function::full_type(tu, function, set.pos)?;
    match tu.class_of_method(function).filter(|_| tu.functions[function].kind == FunctionKind::Method) {
        Some(class) if set.is_address && set.object.is_none() => {
            let class = tu.classes[class].ty;
            let pointer = tu.intern_type(TypeKind::MemberPointer { class, member: ty });
            Ok(tu.prvalue(ExprKind::MemberPointer(cxx::Member::Function(function)), pointer, set.pos))
        }
        Some(_) => fail!(tu, set.pos, "the member function {} has to be called", set.name),
        None => {
            let mut named = tu.lvalue(ExprKind::Function(function), ty, set.pos);
            if let Some(object) = set.object {
                named = crate::expr::member::after_object(tu, Env::at(ScopeId::GLOBAL), object, named);
            }
            Ok(if set.is_address { tu.address_of(named) } else { named })
        }
    }
}

fn select<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    set: &OverloadSet<'a>,
    functions: &[FunctionId],
    by_specialization: bool,
) -> Sem<&'a Expr<'a>> {
    let compare = |&a: &FunctionId, &b: &FunctionId| {
        let order = match (tu.functions[a].instance.is_some(), tu.functions[b].instance.is_some()) {
            (true, true) if by_specialization => order::compare(tu, a, b, order::Context::Type)?,
            (own, other) if own == other => constraints::compare_functions(tu, a, b)?,
            (own, other) => other.cmp(&own),
        };
        Ok(order.then_with(|| super::compare::of_twins(tu, a, b)))
    };
    let Some(&function) = super::best(functions, compare)? else {
        return fail!(tu, set.pos, "{} does not name exactly one function here", set.name);
    };
    let callable = tu.functions[function]
        .instance
        .map_or(Callable::Function(function), |instance| Callable::Template(instance.template));
    if let Some(overload) = set.overloads.iter().find(|overload| overload.callable == callable) {
        access::check(tu, env, overload.home, overload.access, set.name, set.pos)?;
    }
    super::require_usable(tu, function, set.pos)?;
    of_function(tu, set, function)
}

/// For a set that has no target type.
pub(crate) fn single<'a>(tu: &mut Tu<'a>, env: Env, set: &OverloadSet<'a>) -> Sem<&'a Expr<'a>> {
    let with_no_arguments = OverloadSet { explicit: Some(&[]), ..*set };
    let functions = match members(tu, env, set)? {
        None if set.overloads.len() == 1 => members(tu, env, &with_no_arguments)?,
        functions => functions,
    };
    select(tu, env, set, &functions.unwrap_or_default(), false)
}

/// The function that converts to `target`.
pub(crate) fn for_target<'a>(tu: &mut Tu<'a>, env: Env, set: &OverloadSet<'a>, target: Type) -> Sem<&'a Expr<'a>> {
    let object = tu.non_reference(target);
    let wanted = match tu.kind(object) {
        TypeKind::Pointer(function) | TypeKind::MemberPointer { member: function, .. } => function,
        _ => object,
    };
    let wanted = types::function::with_noexcept(tu, wanted, false);
    let Some(signature) = tu.signature(wanted) else { return single(tu, env, set) };
    let mut matches: SmallVec<[FunctionId; 2]> = SmallVec::new();
    for overload in set.overloads {
        let function = match overload.callable {
            Callable::Function(function) => Some(function).filter(|_| set.explicit.is_none()),
            Callable::Template(template) => template::function::for_type(
                tu,
                env,
                template,
                set.explicit.unwrap_or_default(),
                Some(signature),
                set.pos,
            )
            .probe()?,
        };
        if let Some(function) =
            function.filter(|&function| tu.signature_of(function).parameters == signature.parameters)
            && (tu.functions[function].kind == FunctionKind::Method) == tu.is_member_pointer(object)
            && function::is_satisfied(tu, function)?
            && function::deduce_result(tu, function, set.pos).probe()?.is_some()
            && tu.functions[function].ty == wanted
        {
            matches.push(function);
        }
    }
    select(tu, env, set, &matches, true)
}
