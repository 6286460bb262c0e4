//! User-defined conversions [over.match.copy], [over.match.conv], [over.match.ref].

use super::{Allow, Rank, Route, Sequence, reference, standard};
use crate::class::{self, access, hierarchy};
use crate::lookup::member;
use crate::over::{Call, Object, Set};
use crate::prelude::*;
use crate::{expr, function, template};

#[derive(Clone, Copy)]
pub(crate) enum Goal {
    Object(Type),
    /// A glvalue or prvalue to which a reference to this type binds directly.
    Lvalue(Type),
    Rvalue(Type),
}

/// The conversion functions of the value's class. An incomplete class has none.
pub(crate) fn functions<'a>(tu: &mut Tu<'a>, value: &Expr) -> Sem<&'a [Overload]> {
    match tu.class_of(value.ty) {
        Some(class) if class::is_complete(tu, class, value.pos)? => member::conversions(tu, class, value.pos),
        _ => Ok(&[]),
    }
}

fn add_constructors<'a>(tu: &mut Tu<'a>, env: Env, set: &mut Set, source: Operand<'a>, to: Type) -> Sem<()> {
    let (Some(class), pos) = (tu.class_of(to), source.pos()) else { return Ok(()) };
    if class::is_complete(tu, class, pos)? {
        let (constructors, arguments) = (member::functions(tu, class, sym::CONSTRUCTOR, pos)?, [source]);
        let call = Call {
            first: Allow::STANDARD,
            allows_explicit: false,
            constructing: Some(class),
            ..Call::new(env, &arguments, pos)
        };
        set.add(tu, &call, constructors)?;
    }
    Ok(())
}

pub(super) fn from_overloads<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    source: &'a OverloadSet<'a>,
    to: Type,
) -> Sem<Option<Sequence>> {
    let binding = tu.is_reference(to).then(|| reference::binding(tu, to));
    let (mut set, object) = (Set::default(), tu.non_reference(to));
    if binding.is_none_or(reference::takes_rvalues) {
        add_constructors(tu, env, &mut set, Operand::Overloads(source), object)?;
    }
    Ok(outcome(tu, &mut set, object)?.map(|sequence| Sequence { reference: binding, ..sequence }))
}

pub(crate) fn sequence<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    value: &'a Expr<'a>,
    goal: Goal,
    allow: Allow,
) -> Sem<Option<Sequence>> {
    let (Goal::Object(to) | Goal::Lvalue(to) | Goal::Rvalue(to)) = goal;
    let mut set = Set::default();
    if let Goal::Object(_) = goal {
        add_constructors(tu, env, &mut set, value.into(), to)?;
    }
    let call = Call { object: Object::Given(value), ..Call::new(env, &[], value.pos) };
    let of_lambda = expr::lambda::generic_conversion(tu, env, value.ty, to, value.pos)?;
    let of_lambda = of_lambda.map(|function| Overload::free(Callable::Function(function)));
    for overload in functions(tu, value)?.iter().chain(&of_lambda) {
        let function = match overload.callable {
            Callable::Function(function) => Some(function),
            Callable::Template(template) => {
                let wanted = if let Goal::Object(_) = goal { to } else { tu.lvalue_reference_to(to) };
                template::function::for_conversion(tu, env, template, (Some(value), wanted), value.pos).probe()?
            }
        };
        let Some(function) = function else { continue };
        let is_explicit = tu.functions[function].flags.contains(FunctionFlags::EXPLICIT);
        if is_explicit && !allow.explicit || !function::is_satisfied(tu, function)? {
            continue;
        }
        if let Some(second) = second_conversion(tu, function, goal, value.pos)?
            .filter(|second| !is_explicit || second.rank <= Rank::Adjustment)
        {
            let as_own_member = Overload { home: tu.class_of(value.ty), ..*overload };
            if let Some(candidate) = set.add_function(tu, &call, function, as_own_member)? {
                candidate.second = Some(second);
            }
        }
    }
    outcome(tu, &mut set, to)
}

fn outcome(tu: &mut Tu, set: &mut Set, to: Type) -> Sem<Option<Sequence>> {
    Ok(match set.best(tu)? {
        Some(best) => best.function.map(|function| Sequence {
            route: Route::User(function),
            ..best.second.unwrap_or(Sequence::standard(Rank::Identity, to, to))
        }),
        None => (!set.is_empty()).then(|| Sequence::of(Route::Ambiguous, to)),
    })
}

/// From what a conversion function gives to the goal.
fn second_conversion(tu: &mut Tu, function: FunctionId, goal: Goal, pos: Pos) -> Sem<Option<Sequence>> {
    let declared = function::deduce_result(tu, function, pos)?;
    let result = tu.result(ExprKind::Uninitialized, declared, pos);
    match goal {
        Goal::Object(to) if tu.is_class(to) || tu.is_class(result.ty) => {
            super::to_object(tu, Env::at(ScopeId::GLOBAL), result, to, Allow::STANDARD)
        }
        Goal::Object(to) => standard::classify(tu, result, to),
        Goal::Lvalue(to) | Goal::Rvalue(to)
            if (result.category == Category::Lvalue) == matches!(goal, Goal::Lvalue(_)) =>
        {
            Ok(reference::compatible(tu, result.ty, to, pos)?.map(|rank| Sequence::standard(rank, result.ty, to)))
        }
        _ => Ok(None),
    }
}

pub(crate) fn call<'a>(tu: &mut Tu<'a>, env: Env, function: FunctionId, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    let listed = functions(tu, value)?.iter().find(|overload| overload.callable == Callable::Function(function));
    let (home, level) = listed.map_or((tu.class_of_method(function), tu.functions[function].access), |overload| {
        (overload.home, overload.access)
    });
    access::check(tu, env, home, level, sym::CONVERSION, value.pos)?;
    let home = home.filter(|_| tu.functions[function].kind != FunctionKind::ExplicitObject);
    let object =
        home.map_or(Ok(tu.glvalue(value)), |home| hierarchy::to_base(tu, Some(env), tu.glvalue(value), home))?;
    expr::call::finish(tu, env, function, Some(object), &[], true, value.pos)
}

/// The types to which a class converts without a template or a cast, and whether it has a template.
pub(crate) fn targets(tu: &mut Tu, value: &Expr) -> Sem<(SmallVec<[Type; 4]>, bool)> {
    let (mut types, mut has_template) = (SmallVec::new(), false);
    for overload in functions(tu, value)? {
        match overload.callable {
            Callable::Function(function) if !tu.functions[function].flags.contains(FunctionFlags::EXPLICIT) => {
                let result = function::deduce_result(tu, function, value.pos)?;
                if !types.contains(&result) {
                    types.push(result);
                }
            }
            Callable::Function(_) => {}
            Callable::Template(_) => has_template = true,
        }
    }
    Ok((types, has_template))
}

/// A prvalue of the one type that `suits` to which the value converts, if it is a class [conv.general].
pub(crate) fn contextually<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    value: &'a Expr<'a>,
    suits: fn(&Tu, Type) -> bool,
) -> Sem<&'a Expr<'a>> {
    if !tu.is_class(value.ty) {
        return Ok(tu.rvalue(value));
    }
    let mut types: Vec<_> = targets(tu, value)?
        .0
        .into_iter()
        .map(|ty| tu.non_reference(ty).unqualified())
        .filter(|&ty| suits(tu, ty))
        .collect();
    types.dedup();
    match types[..] {
        [only] => super::convert(tu, env, value.into(), only, Allow::USER),
        _ => fail!(tu, value.pos, "{} has no single conversion that suits here", value.ty),
    }
}
