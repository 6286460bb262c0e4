//! The conditional and logical operators on GNU vectors, which work element by element and evaluate every operand.

use super::operator;
use crate::prelude::*;
use crate::variable;

pub(super) fn is_vector(tu: &Tu, value: &Expr) -> bool {
    matches!(tu.kind(value.ty), TypeKind::Vector(..))
}

/// `value != 0`, or with `sym::EQ` its opposite, as a mask.
pub(super) fn compared_with_zero<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    comparison: Name,
    value: &'a Expr<'a>,
) -> Sem<&'a Expr<'a>> {
    let zero = tu.int(0, Type::INT, value.pos);
    operator::binary(tu, env, comparison, value.into(), zero.into(), operator::at(value.pos))
}

/// `left && right` or `left || right`, for two vectors.
pub(super) fn logical<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    logical: Name,
    left: &'a Expr<'a>,
    right: &'a Expr<'a>,
) -> Sem<&'a Expr<'a>> {
    let (first, second) = (compared_with_zero(tu, env, sym::NE, left)?, compared_with_zero(tu, env, sym::NE, right)?);
    let bitwise = if logical == sym::AMP_AMP { sym::AMP } else { sym::PIPE };
    operator::binary(tu, env, bitwise, first.into(), second.into(), operator::at(left.pos))
}

pub(super) fn select<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    test: &'a Expr<'a>,
    then: &'a Expr<'a>,
    otherwise: &'a Expr<'a>,
) -> Sem<&'a Expr<'a>> {
    let (pos, mask) = (test.pos, compared_with_zero(tu, env, sym::NE, test)?);
    let (then, otherwise) = (tu.rvalue(then), tu.rvalue(otherwise));
    let model = if is_vector(tu, then) || is_vector(tu, otherwise) { otherwise } else { mask };
    let (then, otherwise) = operator::spread(tu, operator::spread(tu, then, model).0, otherwise);
    let (TypeKind::Vector(bits, count), TypeKind::Vector(part, length)) = (tu.kind(mask.ty), tu.kind(then.ty)) else {
        return fail!(tu, pos, "a vector cannot choose between values of type {}", then.ty);
    };
    if then.ty != otherwise.ty || count != length {
        return fail!(tu, pos, "{} cannot choose between {} and {}", test.ty, then.ty, otherwise.ty);
    }
    let operands = [mask, then, otherwise].map(|value| variable::local(tu, env, None, value.ty, value, pos));
    let choose = |lane: u32| {
        let [mask, then, otherwise] = [(0, bits), (1, part), (2, part)].map(|(operand, ty)| {
            let element = ExprKind::Part(tu.variable_expr(operands[operand], pos), tu.int(lane.into(), Type::INT, pos));
            tu.prvalue(ExprKind::Load(tu.lvalue(element, ty, pos)), ty, pos)
        });
        tu.prvalue(ExprKind::Conditional(tu.arithmetic(mask, Type::BOOL), then, otherwise), part, pos)
    };
    let chosen = tu.prvalue(ExprKind::Aggregate(tu.list(&(0..count).map(choose).collect::<Vec<_>>())), then.ty, pos);
    Ok(operands.into_iter().rfold(chosen, |rest, operand| tu.prvalue(ExprKind::Let(operand, rest), then.ty, pos)))
}
