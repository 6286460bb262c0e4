//! Initialisation by constructor [over.match.ctor].

use crate::class::access;
use crate::conv::{self, Allow, Route};
use crate::lookup::member;
use crate::over::{self, Call, Candidate, Set};
use crate::prelude::*;
use crate::{expr, special};

/// The candidates among those constructors that `keep` accepts.
pub(super) fn candidates<'a>(
    tu: &mut Tu<'a>,
    call: &Call<'_, 'a>,
    keep: Option<fn(&mut Tu<'a>, Callable) -> Sem<bool>>,
) -> Sem<Set> {
    let mut set = Set::default();
    let all =
        call.constructing.map_or(Ok(&[][..]), |class| member::functions(tu, class, sym::CONSTRUCTOR, call.pos))?;
    match keep {
        None => set.add(tu, call, all)?,
        Some(keep) => {
            let mut kept = Vec::new();
            for &overload in all {
                if keep(tu, overload.callable)? {
                    kept.push(overload);
                }
            }
            set.add(tu, call, &kept)?;
        }
    }
    Ok(set)
}

pub(super) fn request<'r, 'a>(tu: &Tu, env: Env, ty: Type, arguments: &'r [Operand<'a>], pos: Pos) -> Call<'r, 'a> {
    Call { constructing: tu.class_of(ty), ..Call::new(env, arguments, pos) }
}

/// The best constructor. An inherited one is as accessible as it is in its own class.
pub(super) fn choose<'a>(
    tu: &mut Tu<'a>,
    call: &Call<'_, 'a>,
    set: &mut Set,
    ty: Type,
) -> Sem<(FunctionId, Candidate)> {
    let best = match set.best(tu)? {
        Some(best) => best,
        None => set.choose(tu, call, Detail::Constructor(ty.unqualified()))?,
    };
    best.function
        .map_or_else(|| fatal!(tu, call.pos, "{} has no constructor", ty), |function| Ok((function, best.clone())))
}

pub(super) fn direct<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, operands: &[Operand<'a>], pos: Pos) -> Sem<&'a Expr<'a>> {
    let request = Call { first: Allow::EXPLICIT, ..request(tu, env, ty, operands, pos) };
    let mut set = candidates(tu, &request, None)?;
    let (function, best) = choose(tu, &request, &mut set, ty)?;
    // The conversion to a copy constructor's parameter may be explicit, so it cannot be found again like the others.
    if let (&[operand @ Operand::Expr(_)], Some(&parameter), &[sequence]) =
        (operands, tu.signature_of(function).parameters.first(), &best.conversions[..])
        && let Route::User(conversion) = sequence.route
        && tu.referent(parameter).is_some_and(|referent| referent.unqualified() == ty.unqualified())
    {
        if tu.signature_of(conversion).result.unqualified() == ty.unqualified() {
            return conv::apply(tu, env, operand, ty, conv::Sequence { reference: None, ..sequence });
        }
        let converted = conv::apply(tu, env, operand, parameter, sequence)?;
        return call(tu, env, ty, function, &[converted.into()], pos);
    }
    call(tu, env, ty, function, operands, pos)
}

/// From an object of the same or a derived class. A prvalue of the same class initialises the target itself.
pub(crate) fn copy<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    source: &'a Expr<'a>,
    is_direct: bool,
) -> Sem<&'a Expr<'a>> {
    let (arguments, pos) = ([source.into()], source.pos);
    if source.ty.unqualified() == ty.unqualified() && !source.is_glvalue() {
        return Ok(if source.ty == ty { source } else { tu.alloc(Expr { ty, ..*source }) });
    }
    let key = (ty.unqualified(), source.ty, source.category == Category::Lvalue, is_direct);
    let function = match tu.instances.copy_constructors.get(&key) {
        Some(&known) => known,
        None => {
            let first = if is_direct { Allow::EXPLICIT } else { Allow::USER };
            let request = Call { allows_explicit: is_direct, first, ..request(tu, env, ty, &arguments, pos) };
            let work = |tu: &mut Tu<'a>| {
                let mut set = candidates(tu, &request, None)?;
                Ok(choose(tu, &request, &mut set, ty)?.0)
            };
            tu.cached(work, |tu, function| _ = tu.instances.copy_constructors.insert(key, function))?
        }
    };
    call(tu, env, ty, function, &arguments, pos)
}

/// Default-initialisation, or value-initialisation if it `zeroes`.
pub(super) fn without_arguments<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    zeroes: bool,
    allows_explicit: bool,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let request = Call { allows_explicit, ..request(tu, env, ty, &[], pos) };
    let mut set = candidates(tu, &request, None)?;
    let (function, _) = choose(tu, &request, &mut set, ty)?;
    let made = call(tu, env, ty, function, &[], pos)?;
    let kind = match made.kind {
        _ if !zeroes || !tu.functions[function].flags.contains(FunctionFlags::DEFAULTED) => return Ok(made),
        ExprKind::Construct { constructor, arguments, .. } => {
            ExprKind::Construct { constructor, arguments, zero_first: true }
        }
        _ => ExprKind::Zero,
    };
    Ok(tu.prvalue(kind, ty, pos))
}

/// Initialises by a constructor that has been chosen, which may be an inherited one.
pub(crate) fn call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    chosen: FunctionId,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (own, level) = (tu.class_of_method(chosen), tu.functions[chosen].access);
    access::check(tu, env, own, level, sym::CONSTRUCTOR, pos)?;
    over::require_usable(tu, chosen, pos)?;
    let constructor = match tu.class_of(ty).filter(|&class| Some(class) != own) {
        Some(derived) => special::inheriting(tu, derived, chosen)?,
        None => chosen,
    };
    // A parameter may need the same constructor again.
    let arguments = tu.nested(pos, |tu| expr::call::arguments(tu, env, chosen, operands, pos))?;
    let kind = match (special::is_elided(tu, env, constructor)?, arguments) {
        (true, []) => ExprKind::Uninitialized,
        (true, [source]) => ExprKind::Load(source),
        _ => ExprKind::Construct { constructor, arguments, zero_first: false },
    };
    expr::call::immediate(tu, env, constructor, tu.prvalue(kind, ty, pos))
}
