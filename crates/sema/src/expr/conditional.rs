//! The conditional operator [expr.cond].

use super::{operator, resolved, vector};
use crate::class::hierarchy;
use crate::conv::{self, Allow, Route, Sequence, arithmetic, reference, standard};
use crate::prelude::*;
use crate::{init, over, variable};

pub(super) fn check<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    test: &'a ast::Expr<'a>,
    then: Option<&'a ast::Expr<'a>>,
    otherwise: &'a ast::Expr<'a>,
) -> Sem<&'a Expr<'a>> {
    let (tested, pos) = (super::value(tu, env, test)?, test.span.start);
    let Some(then) = then else {
        // GNU's `a ?: b` evaluates `a` once.
        let is_object = tested.category == Category::Lvalue && arithmetic::bit_width(tu, tested).is_none();
        let ty = if is_object { tu.lvalue_reference_to(tested.ty) } else { tu.decayed(tested.ty) };
        let initializer = init::copy(tu, env, ty, tested.into())?;
        let shared = variable::local(tu, env, None, ty, initializer, pos);
        let (named, otherwise) = (tu.variable_expr(shared, pos), super::value(tu, env, otherwise)?);
        let whole = combine(tu, env, named, if is_object { named } else { tu.xvalue(named) }, otherwise)?;
        return Ok(tu.alloc(Expr { kind: ExprKind::Let(shared, whole), ..*whole }));
    };
    let (then, otherwise) = (super::value(tu, env, then)?, super::value(tu, env, otherwise)?);
    combine(tu, env, tested, then, otherwise)
}

pub(crate) fn combine<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    tested: &'a Expr<'a>,
    then: &'a Expr<'a>,
    otherwise: &'a Expr<'a>,
) -> Sem<&'a Expr<'a>> {
    if vector::is_vector(tu, tested) {
        return vector::select(tu, env, tested, then, otherwise);
    }
    let test = super::condition(tu, env, tested)?;
    let (then, otherwise) = arms(tu, env, then, otherwise)?;
    let model = if matches!(then.kind, ExprKind::Throw) { otherwise } else { then };
    Ok(tu.expr(ExprKind::Conditional(test, then, otherwise), model.ty, model.category, tested.pos))
}

type Arms<'a> = (&'a Expr<'a>, &'a Expr<'a>);

fn arms<'a>(tu: &mut Tu<'a>, env: Env, a: &'a Expr<'a>, b: &'a Expr<'a>) -> Sem<Arms<'a>> {
    let pos = a.pos;
    if matches!(a.kind, ExprKind::Throw) || matches!(b.kind, ExprKind::Throw) || a.ty.is_void() && b.ty.is_void() {
        return Ok((a, b));
    }
    let has_class = tu.is_class(a.ty) || tu.is_class(b.ty);
    let differs_in_qualifiers = a.is_glvalue() && a.category == b.category && a.ty.unqualified() == b.ty.unqualified();
    let (mut a, mut b) =
        if a.ty != b.ty && (has_class || differs_in_qualifiers) { towards_each_other(tu, env, a, b)? } else { (a, b) };
    let has_bit_field = arithmetic::bit_width(tu, a).or(arithmetic::bit_width(tu, b)).is_some();
    if a.ty == b.ty && a.is_glvalue() && a.category == b.category && !has_bit_field {
        return Ok((a, b));
    }
    if a.ty.unqualified() == b.ty.unqualified() && tu.is_class(a.ty) {
        let ty = a.ty.with(b.ty.qualifiers());
        return Ok((init::copy(tu, env, ty, a.into())?, init::copy(tu, env, ty, b.into())?));
    }
    if tu.is_class(a.ty) || tu.is_class(b.ty) {
        let converted = over::operator::conditional_arms(tu, env, &[a.into(), b.into()], pos)?;
        (a, b) = (resolved(tu, env, converted[0])?, resolved(tu, env, converted[1])?);
    }
    let (a, b) = (tu.rvalue(a), tu.rvalue(b));
    if a.ty == b.ty {
        Ok((a, b))
    } else if arithmetic::is_number(tu, a.ty) && arithmetic::is_number(tu, b.ty) {
        Ok(arithmetic::balance(tu, a, b))
    } else {
        operator::common_pointers(tu, env, a, b)?
            .map_or_else(|| fail!(tu, pos, "{} and {} have no common type", a.ty, b.ty), Ok)
    }
}

fn towards_each_other<'a>(tu: &mut Tu<'a>, env: Env, a: &'a Expr<'a>, b: &'a Expr<'a>) -> Sem<Arms<'a>> {
    match (conversion_to_match(tu, env, a, b)?, conversion_to_match(tu, env, b, a)?) {
        (Some(_), Some(_)) => fail!(tu, a.pos, "{} and {} convert to each other", a.ty, b.ty),
        (Some((ty, sequence)), None) => Ok((conv::apply(tu, env, a.into(), ty, sequence)?, b)),
        (None, Some((ty, sequence))) => Ok((a, conv::apply(tu, env, b.into(), ty, sequence)?)),
        (None, None) => Ok((a, b)),
    }
}

fn conversion_to_match<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    from: &'a Expr<'a>,
    other: &'a Expr<'a>,
) -> Sem<Option<(Type, Sequence)>> {
    if other.is_glvalue() {
        let target = tu.declared_type(other);
        if let Some(sequence) = conv::implicit(tu, env, from.into(), target, Allow::USER)? {
            let bound = match sequence.route {
                Route::User(function) => tu.result(ExprKind::Uninitialized, tu.signature_of(function).result, from.pos),
                _ => from,
            };
            let suits = bound.category == Category::Lvalue || other.category == Category::Xvalue && bound.is_glvalue();
            if suits && reference::compatible(tu, bound.ty, other.ty, from.pos)?.is_some() {
                return Ok(Some((target, sequence)));
            }
        }
    }
    if !tu.is_class(from.ty) && !tu.is_class(other.ty) {
        return Ok(None);
    }
    let target = if hierarchy::is_same_or_derived(tu, from.ty, other.ty, from.pos)? {
        Some(other.ty).filter(|&to| standard::keeps_qualifiers(from.ty, to))
    } else if hierarchy::is_same_or_derived(tu, other.ty, from.ty, from.pos)? {
        None
    } else {
        Some(if tu.is_class(other.ty) { other.ty } else { tu.decayed(other.ty) })
    };
    let Some(target) = target else { return Ok(None) };
    Ok(conv::implicit(tu, env, from.into(), target, Allow::USER)?.map(|sequence| (target, sequence)))
}
