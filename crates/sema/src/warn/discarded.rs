//! Expressions whose value is thrown away.

use super::calls::attribute_of;
use super::checker::{Checker, is_pure};
use crate::attribute;
use crate::prelude::*;
use cxx::{Callee, CompareOp};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, discarded: &'a Expr<'a>) {
    let e = c.as_written(discarded);
    if e.ty.is_void() || c.syntax(e).is_none() {
        return;
    }
    match e.kind {
        ExprKind::Call(&cxx::Call { callee: Callee::Direct(callee) | Callee::Virtual(callee), .. }) => {
            result(c, e, callee)
        }
        _ if c.tu.is_from_macro(e.pos) => {}
        ExprKind::Compare(CompareOp::Equal, ..) if is_pure(e) => {
            flag!(c, NoEffect, e, "the comparison has no effect; '=' assigns")
        }
        _ if c.is_instance && !matches!(e.kind, ExprKind::Binary(..) | ExprKind::Compare(..)) => {}
        _ if is_pure(e) && !c.tu.is_class(e.ty) => flag!(c, NoEffect, e, "the expression has no effect"),
        ExprKind::Binary(..) | ExprKind::Compare(..) | ExprKind::Unary(..) | ExprKind::Deref(_)
            if !e.ty.is_volatile() =>
        {
            flag!(c, UnusedValue, e, "the value of the expression is not used")
        }
        _ => {}
    }
}

fn result<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, callee: FunctionId) {
    let class = c.tu.class_of(e.ty).filter(|_| !e.is_glvalue()).and_then(|class| c.tu.class_info[class].definition);
    let of_class = class.and_then(|it| attribute::find(c.tu, it.spec.attributes, "nodiscard"));
    let has_reason = |attribute: &ast::Attribute| attribute.arguments.is_some();
    let warning = match (attribute_of(c.tu, callee, "nodiscard").map(has_reason), of_class.map(has_reason)) {
        (Some(false), _) => Warning::DiscardedResult,
        (Some(true), _) => Warning::DiscardedResultWithReason,
        (_, Some(false)) => Warning::DiscardedObject,
        (_, Some(true)) => Warning::DiscardedObjectWithReason,
        _ if attribute_of(c.tu, callee, "warn_unused_result").is_some() => Warning::UnusedResult,
        _ => return,
    };
    flag!(c, (warning), e, "the result of {} is marked 'nodiscard', and is not used", callee);
}
