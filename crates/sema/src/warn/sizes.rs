//! `sizeof` that measures something other than it seems to.

use super::Declared;
use super::checker::Checker;
use crate::prelude::*;
use ast::ExprKind as Syntax;

/// The operand, if the expression is `sizeof` of one.
pub(super) fn measured<'a>(c: &Checker<'_, 'a>, size: &ast::Expr<'a>) -> Option<&'a Expr<'a>> {
    let Syntax::Sizeof(operand) = size.kind else { return None };
    match operand {
        ast::ArgumentKind::Expr(operand) => c.typed(operand).map(|typed| match typed.kind {
            ExprKind::Convert(Conversion::Identity, inner) => inner,
            _ => typed,
        }),
        ast::ArgumentKind::Path(path) => {
            let name = path.identifier()?;
            let earlier =
                c.record.variables.iter().filter(|it| it.name < path.last.pos && c.tu.token(it.name).text == name);
            let [&Declared { id, .. }] = earlier.collect::<SmallVec<[_; 1]>>()[..] else { return None };
            Some(c.tu.variable_expr(id, path.last.pos))
        }
        ast::ArgumentKind::Type(_) => None,
    }
}

/// `sizeof(whole) / sizeof(part)`
pub(super) fn quotient<'a>(c: &mut Checker<'_, 'a>, left: &'a ast::Expr<'a>, right: &'a ast::Expr<'a>) {
    let (Some(whole), Some(divisor)) = (measured(c, left), c.typed(right).and_then(|size| c.integer(size))) else {
        return;
    };
    let is_size_of = |ty: Type| c.tu.is_arithmetic(ty) && divisor == c.tu.size_of(ty).into();
    let is_element = |ty: Type| measured(c, right).map_or(is_size_of(ty), |part| part.ty == ty);
    if c.tu.pointee(whole.ty).is_some_and(|pointee| is_element(pointee) && !c.tu.is_pointer(pointee)) {
        flag!(c, SizeOfPointerAsCount, left.span, "this is the size of a pointer, not of an array");
    } else if let Some(element) = c.tu.element(whole.ty).filter(|&it| c.tu.is_arithmetic(it) && c.tu.size_of(it) > 1)
        && !is_size_of(element)
        && !c.is_instance
    {
        flag!(c, SizeOfOtherElement, right.span, "the elements are of type {}, so this does not count them", element);
    }
}

pub(super) fn operand<'a>(c: &mut Checker<'_, 'a>, size: &'a ast::Expr<'a>) {
    let Some(operand) = measured(c, size) else { return };
    match operand.kind {
        ExprKind::Variable(id) if is_written_as_array(c, id) => {
            flag!(
                c,
                SizeOfArrayParameter,
                size.span,
                "the parameter {} is a pointer, so this is not the size of an array",
                id
            )
        }
        ExprKind::PointerOffset { pointer: &Expr { kind: ExprKind::Decay(_), .. }, .. } => {
            flag!(c, SizeOfArraySum, size.span, "this is the size of a pointer, not of an array")
        }
        ExprKind::Assign { .. } | ExprKind::Modify { .. } => {
            flag!(c, UnevaluatedEffect, operand, "the operand of 'sizeof' is not evaluated, so this changes nothing")
        }
        _ => {}
    }
}

fn is_written_as_array(c: &Checker, id: VariableId) -> bool {
    let cxx::Variable { name, ty, .. } = c.tu.variables[id];
    let is_bound = |pos: Pos| c.tu.token(pos).text == sym::L_BRACKET && Some(c.tu.token(pos - 1).text) == name;
    c.tu.is_pointer(ty)
        && c.body.parameters.contains(&id)
        && c.tu.variable_info[id].type_span.is_some_and(|span| span.range().any(is_bound))
}
