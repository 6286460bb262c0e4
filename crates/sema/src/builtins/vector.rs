//! The builtins on GNU vectors.

use super::Call;
use crate::prelude::*;
use crate::variable;
use cxx::BinaryOp;

/// Each element of the last operand picks one from the one or two before it, counting round.
pub(super) fn shuffle<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let (pos, mut values) =
        (call.pos, (0..call.operands.len()).map(|index| call.value(tu, index)).collect::<Sem<Vec<_>>>()?);
    let (mask, source) = (values.remove(values.len() - 1), values[0]);
    let (TypeKind::Vector(part, count), TypeKind::Vector(index_type, picked)) = (tu.kind(source.ty), tu.kind(mask.ty))
    else {
        return call.mismatch(tu, source, "a vector, with another for the mask,");
    };
    if count != picked || !tu.is_integral(index_type) || values.iter().any(|value| value.ty != source.ty) {
        return call.mismatch(tu, mask, "as many integers as the other vectors have elements");
    }
    let total = count * values.len() as u32;
    let sources = tu.array_of(source.ty, Some(values.len() as u64));
    let sources = tu.prvalue(ExprKind::Array { elements: tu.list(&values), filler: None }, sources, pos);
    let [sources, mask] = [sources, mask].map(|value| variable::local(tu, call.env, None, value.ty, value, pos));
    let number = |tu: &Tu<'a>, value: u32| tu.int(value.into(), Type::UNSIGNED_INT, pos);
    let combined = |tu: &Tu<'a>, op, left, right| {
        tu.prvalue(ExprKind::Binary(op, left, number(tu, right)), Type::UNSIGNED_INT, pos)
    };
    let mut parts = Vec::new();
    for lane in 0..count {
        let index =
            tu.rvalue(tu.lvalue(ExprKind::Part(tu.variable_expr(mask, pos), number(tu, lane)), index_type, pos));
        let index = combined(tu, BinaryOp::Remainder, tu.arithmetic(index, Type::UNSIGNED_INT), total);
        let vector = tu.array_element(tu.variable_expr(sources, pos), combined(tu, BinaryOp::Divide, index, count));
        parts.push(tu.rvalue(tu.lvalue(
            ExprKind::Part(vector, combined(tu, BinaryOp::Remainder, index, count)),
            part,
            pos,
        )));
    }
    let result = tu.prvalue(ExprKind::Aggregate(tu.list(&parts)), source.ty, pos);
    Ok([mask, sources]
        .into_iter()
        .fold(result, |rest, variable| tu.prvalue(ExprKind::Let(variable, rest), source.ty, pos)))
}
