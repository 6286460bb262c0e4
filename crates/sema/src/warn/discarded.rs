//! Expressions whose value is thrown away.

use super::checker::{Checker, is_pure};
use super::unused::only_gives_values;
use super::{marks, memory};
use crate::prelude::*;
use cxx::{Callee, CompareOp};

/// `follows_effect` tells that it stands after a comma and something that has an effect. nvcc says nothing then.
pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, discarded: &'a Expr<'a>, follows_effect: bool) {
    let e = c.as_written(discarded);
    let warning = if follows_effect { Warning::UnusedValue } else { Warning::NoEffect };
    match e.kind {
        ExprKind::Function(id) => flag!(c, (warning), e, "{} is not called, so this has no effect", id),
        _ if e.ty.is_void() || c.syntax(e).is_none() => {}
        ExprKind::Call(&cxx::Call { callee: Callee::Direct(callee) | Callee::Virtual(callee), .. }) => {
            result(c, e, callee)
        }
        ExprKind::Construct { constructor, .. }
            if let Some(mark) = marks::of_function(c.tu, constructor, "nodiscard") =>
        {
            let warning = if mark.arguments.is_none() { Warning::DiscardedConstruction } else { Warning::UnusedValue };
            flag!(c, (warning), e, "{} is marked 'nodiscard', and its object is not used", constructor)
        }
        ExprKind::Compare(CompareOp::Equal, ..) if is_pure(e) => {
            flag!(c, (warning), e, "the comparison has no effect; '=' assigns")
        }
        _ if c.is_instance
            && !matches!(e.kind, ExprKind::Binary(..) | ExprKind::Compare(..))
            && !is_own_variable(c, e) => {}
        _ if is_pure(e) && !c.tu.is_class(e.ty) => flag!(c, (warning), e, "the expression has no effect"),
        ExprKind::Aggregate(_) if only_gives_values(e) => flag!(c, UnusedValue, e, "the object is not used"),
        ExprKind::Binary(..) | ExprKind::Compare(..) | ExprKind::Unary(..) | ExprKind::Deref(_)
            if !e.ty.is_volatile() =>
        {
            flag!(c, UnusedValue, e, "the value of the expression is not used")
        }
        _ => {}
    }
}

fn is_own_variable<'a>(c: &Checker<'_, 'a>, e: &'a Expr<'a>) -> bool {
    matches!(e.kind, ExprKind::Variable(_)) && memory::own_variable(c, e).is_some()
}

fn result<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, callee: FunctionId) {
    let of_type = marks::of_type(c.tu, e.ty, "nodiscard").filter(|_| !e.is_glvalue());
    let has_reason = |attribute: &ast::Attribute| attribute.arguments.is_some();
    let warning = match (marks::of_function(c.tu, callee, "nodiscard").map(has_reason), of_type.map(has_reason)) {
        (Some(false), _) => Warning::DiscardedResult,
        (Some(true), _) => Warning::DiscardedResultWithReason,
        (_, Some(false)) => Warning::DiscardedObject,
        (_, Some(true)) => Warning::DiscardedObjectWithReason,
        _ if marks::of_function(c.tu, callee, "warn_unused_result").is_some() => Warning::UnusedResult,
        _ => return,
    };
    flag!(c, (warning), e, "the result of {} is marked 'nodiscard', and is not used", callee);
}
