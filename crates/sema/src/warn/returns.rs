//! What a function returns, and whether it does.

use super::checker::{Checker, complete_object, container};
use super::memory::own_variable;
use super::{calls, marks};
use crate::prelude::*;
use cxx::VariableFlags;

pub(super) fn end_is_reached(c: &mut Checker) {
    let Some(id) = c.function else { return };
    if marks::of_function(c.tu, id, "noreturn").is_some() {
        flag!(c, NoreturnReturns, c.close, "{} is marked 'noreturn', and can return here", id);
    } else if !c.tu.signature_of(id).result.is_void() && c.tu.global_name(id) != Some("main") {
        flag!(c, MissingReturn, c.close, "{} can end here without a 'return' of its result", id);
    }
}

pub(super) fn value<'a>(c: &mut Checker<'_, 'a>, value: &'a Expr<'a>) {
    let Some(result) = c.function.map(|id| c.tu.signature_of(id).result) else { return };
    match (value.plain().kind, c.tu.class_of(result)) {
        (_, None) if c.tu.is_reference(result) || c.tu.is_pointer(result) => {
            address(c, value, c.tu.is_reference(result), true)
        }
        (ExprKind::Aggregate(captures), Some(class)) if c.tu.classes[class].is_closure => {
            if let Some(id) = captures.iter().filter(|it| it.is_glvalue()).find_map(|it| own_variable(c, it)) {
                flag!(
                    c,
                    ReturnedPartOfLocal,
                    value,
                    "this lambda refers to the local variable {}, which ends with the function",
                    id
                );
            }
        }
        (ExprKind::Construct { arguments: &[source], .. }, Some(_)) if let Some(moved) = calls::moved(c, source) => {
            if let ExprKind::Variable(id) = moved.plain().kind
                && own_variable(c, moved).is_some()
                && moved.ty == result
                && !c.is_instance
            {
                match c.tu.variables[id].flags.contains(VariableFlags::PARAMETER) {
                    true => flag!(c, RedundantMove, source, "a return moves the parameter {} anyway", id),
                    false => flag!(
                        c,
                        PessimizingMove,
                        source,
                        "without this move, {} would be made in the result's place",
                        id
                    ),
                }
            }
        }
        _ => {}
    }
}

/// `is_whole` tells that it is all of the returned expression. nvcc sees only that.
fn address<'a>(c: &mut Checker<'_, 'a>, value: &'a Expr<'a>, is_reference: bool, is_whole: bool) {
    use Conversion::*;
    let mut inner = value;
    while let ExprKind::Convert(Identity | VoidPointer | Reinterpret, operand)
    | ExprKind::PointerOffset { pointer: operand, .. } = inner.kind
    {
        inner = operand;
    }
    let object = match inner.kind {
        ExprKind::Conditional(_, then, otherwise) => {
            return [then, otherwise].into_iter().for_each(|arm| address(c, arm, is_reference, false));
        }
        _ if is_reference => inner,
        ExprKind::AddressOf(object) | ExprKind::Decay(object) => object,
        _ => return,
    };
    if let Some(id) = own_variable(c, object) {
        let warning = match (is_whole, is_reference) {
            (false, _) => Warning::ReturnedPartOfLocal,
            (true, true) => Warning::ReturnedReferenceToLocal,
            (true, false) => Warning::ReturnedPointerToLocal,
        };
        flag!(
            c,
            (warning),
            value,
            "this returns the address of the local variable {}, which ends with the function",
            id
        );
    } else if let ExprKind::Temporary(_) = complete_object(c.tu, object).kind {
        let is_nvccs = is_whole && container(c.tu, object.plain()).is_none();
        let warning = if is_nvccs { Warning::ReturnedTemporary } else { Warning::ReturnedPartOfLocal };
        flag!(c, (warning), value, "this returns a reference to a temporary, which ends with the function");
    }
}
