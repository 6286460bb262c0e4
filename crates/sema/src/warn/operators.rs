//! Operators whose result is undefined, or the same whatever the operands' values.

use super::checker::{Checker, container, is_pure};
use super::conversions::number;
use crate::enumeration;
use crate::prelude::*;
use cxx::{BinaryOp, CompareOp, UnaryOp};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    match e.kind {
        ExprKind::Binary(op, left, right) => {
            right_operand(c, e, op, e.ty, right);
            overflow(c, e, op, left, right);
            [left, right].into_iter().for_each(|operand| promoted_to_double(c, operand));
            unsequenced(c, left, right);
        }
        ExprKind::Modify { op, target, value, computation } => {
            right_operand(c, e, op, computation, value);
            if target.ty == Type::FLOAT && computation == Type::DOUBLE {
                flag!(c, DoublePromotion, target, "this 'float' is converted to 'double' for the arithmetic");
            }
        }
        ExprKind::Compare(op, left, right) => {
            [left, right].into_iter().for_each(|operand| promoted_to_double(c, operand));
            if c.syntax(e).is_some() {
                comparison(c, e, op, left, right);
            }
        }
        ExprKind::Assign { target, value } if is_written_twice(c, target, value) => {
            flag!(c, SelfAssignment, e, "this assigns an object to itself")
        }
        ExprKind::Call(call) if e.ty == Type::DOUBLE && c.builtin_call(e).is_some() => {
            call.arguments.iter().for_each(|argument| promoted_to_double(c, argument))
        }
        _ if c.is_instance => {}
        ExprKind::Unary(UnaryOp::Complement, operand) if c.as_written(operand).ty.unqualified() == Type::BOOL => {
            flag!(c, ComplementOfBool, e, "'~' of a 'bool' is never zero; '!' negates it")
        }
        ExprKind::And(left, right) | ExprKind::Or(left, right) => {
            let (is_of_number, written) = (c.as_written(left).ty.unqualified() != Type::BOOL, c.as_written(right));
            if is_of_number && is_literal(c, written) && c.integer(written).is_some_and(|value| value > 1) {
                flag!(
                    c,
                    ConstantLogicalOperand,
                    written,
                    "a logical operator takes this number as 'true'; '&' and '|' work on bits"
                );
            }
        }
        _ => {}
    }
}

fn is_literal<'a>(c: &Checker<'_, 'a>, e: &'a Expr<'a>) -> bool {
    c.syntax(e).is_some_and(|syntax| matches!(syntax.kind, ast::ExprKind::Number)) && !c.tu.is_from_macro(e.pos)
}

fn right_operand<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, op: BinaryOp, ty: Type, right: &'a Expr<'a>) {
    use BinaryOp::*;
    // Dividing a floating-point number by zero is the usual way to write an infinity.
    let (Divide | Remainder | ShiftLeft | ShiftRight, Some((bits, _))) = (op, c.tu.int_format(ty)) else { return };
    match (op, c.integer(right)) {
        (Divide, Some(0)) => flag!(c, DivisionByZero, e, "this divides by zero"),
        (Remainder, Some(0)) => flag!(c, RemainderByZero, e, "this is the remainder of a division by zero"),
        (ShiftLeft | ShiftRight, Some(count @ ..0)) => {
            flag!(c, NegativeShift, e, "the shift count {} is negative", count)
        }
        (ShiftLeft | ShiftRight, Some(count)) if count >= bits.into() => {
            flag!(c, LargeShift, e, "the shift count {} is too large for the {} bits of {}", count, u64::from(bits), ty)
        }
        _ => {}
    }
}

fn overflow<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, op: BinaryOp, left: &'a Expr<'a>, right: &'a Expr<'a>) {
    let Some((bits @ ..=64, true)) = c.tu.int_format(e.ty) else { return };
    let Some((second, first)) = c.integer(right).and_then(|second| Some((second, c.integer(left)?))) else { return };
    let exact = match op {
        BinaryOp::Add => first + second,
        BinaryOp::Subtract => first - second,
        BinaryOp::Multiply => first * second,
        BinaryOp::ShiftLeft if (0..bits.into()).contains(&second) && first > 0 && (first << second) >> bits != 0 => {
            return flag!(c, ShiftOverflow, e, "the result {} overflows {}", number(c.tu, first << second), e.ty);
        }
        _ => return,
    };
    if c.tu.wrap(exact, e.ty) != exact {
        flag!(c, IntegerOverflow, e, "the result {} overflows {}", number(c.tu, exact), e.ty);
    }
}

fn promoted_to_double<'a>(c: &mut Checker<'_, 'a>, operand: &'a Expr<'a>) {
    if let ExprKind::Convert(Conversion::Arithmetic, from) = operand.kind
        && (from.ty, operand.ty) == (Type::FLOAT, Type::DOUBLE)
        && c.syntax(operand).is_none()
        && c.constant(from).is_none()
    {
        flag!(c, DoublePromotion, from, "this 'float' is converted to 'double' for the arithmetic");
    }
}

/// `i++ + i`. Of a long chain, only the operands that stand side by side are compared.
fn unsequenced<'a>(c: &mut Checker<'_, 'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) {
    fn find<'a>(e: &'a Expr<'a>, is_wanted: &dyn Fn(&Expr) -> bool) -> Option<&'a Expr<'a>> {
        let inside = || e.kind.operands().into_iter().find_map(|operand| find(operand, is_wanted));
        if is_wanted(e) { Some(e) } else { inside() }
    }
    let changed = |e: &Expr| match e.kind {
        ExprKind::Modify { target: &Expr { kind: ExprKind::Variable(id), .. }, .. } => Some(id),
        _ => None,
    };
    let left = if let ExprKind::Binary(_, _, nearest) = left.kind { nearest } else { left };
    for (first, second) in [(left, right), (right, left)] {
        if let Some(change) = find(first, &|e| changed(e).is_some())
            && let Some(id) = changed(change)
            && find(second, &|e| matches!(e.kind, ExprKind::Variable(other) if other == id)).is_some()
        {
            return flag!(c, Unsequenced, change, "{} is changed and used again in no defined order", id);
        }
    }
}

fn is_written_twice<'a>(c: &Checker<'_, 'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) -> bool {
    let (Some(first), Some(second)) = (c.syntax(c.as_written(left)), c.syntax(c.as_written(right))) else {
        return false;
    };
    let words = |span: ast::Span| (span.start..span.end).map(|pos| c.tu.token(pos).text);
    let is_spelled_out = |span: ast::Span| (span.start..span.end).all(|pos| !c.tu.is_from_macro(pos));
    // A macro may use its argument twice.
    words(first.span).eq(words(second.span))
        && c.tu.loc(first.span.start) != c.tu.loc(second.span.start)
        && is_spelled_out(ast::Span { start: first.span.start, end: second.span.end })
        && first.span != second.span
        && is_pure(left)
}

fn comparison<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, op: CompareOp, left: &'a Expr<'a>, right: &'a Expr<'a>) {
    use CompareOp::*;
    let (first, second) = (c.as_written(left), c.as_written(right));
    if [first, second].iter().any(|it| matches!(it.kind, ExprKind::String(_))) && !c.tu.is_from_macro(e.pos) {
        return flag!(c, ComparedWithString, e, "this compares addresses, not the characters of the string");
    }
    let Some((_, is_signed)) = c.tu.int_format(left.ty) else { return };
    if let (Some(one), Some(other)) = (c.tu.enum_of(first.ty), c.tu.enum_of(second.ty))
        && one != other
        && [one, other].iter().all(|&id| c.tu.enums[id].name.is_some())
        && !c.is_instance
    {
        return flag!(c, DifferentEnumerations, e, "this compares values of {} and {}", first.ty, second.ty);
    }
    let (varying, value, against_zero) = match (c.integer(left), c.integer(right)) {
        (Some(_), Some(_)) => return,
        (None, Some(value)) => (first, value, [(Less, false), (GreaterEqual, true)]),
        (Some(value), None) => (second, value, [(Greater, false), (LessEqual, true)]),
        (None, None) if is_written_twice(c, left, right) => {
            return flag!(c, SelfComparison, e, "this compares a value with itself");
        }
        (None, None) => {
            let is_negative = |it: &&Expr| c.tu.is_integral(it.ty) && c.tu.int_format(it.ty).is_some_and(|it| it.1);
            if let Some(signed) = [first, second].into_iter().find(is_negative).filter(|_| !is_signed) {
                flag!(c, SignCompare, e, "this converts the signed {} to {} to compare it", signed.ty, left.ty);
            }
            return;
        }
    };
    let Some((bits, can_be_negative)) = c.tu.int_format(varying.ty).filter(|_| c.tu.is_integral(varying.ty)) else {
        return;
    };
    let is_unsigned_type = !matches!(varying.ty.unqualified(), Type::BOOL | Type::CHAR);
    let against_zero = against_zero.into_iter().find(|it| it.0 == op).filter(|_| value == 0);
    if let Some((_, truth)) = against_zero.filter(|_| !can_be_negative && is_unsigned_type) {
        let truth = if truth { "true" } else { "false" };
        flag!(
            c,
            UnsignedAgainstZero,
            e,
            "an unsigned value is never below zero, so the comparison is always {}",
            truth
        );
    } else if is_signed && bits < 32 && !c.is_instance && !c.tu.is_from_macro(e.pos) {
        let is_in_range = if varying.ty.unqualified() == Type::BOOL {
            matches!(value, 0 | 1)
        } else {
            c.tu.wrap(value, varying.ty) == value
        };
        if !is_in_range {
            flag!(
                c,
                ComparisonOutOfRange,
                e,
                "no {} is {}, so the comparison always has the same result",
                varying.ty.unqualified(),
                value
            );
        }
    }
}

/// That of an `if` or a loop.
pub(super) fn condition<'a>(c: &mut Checker<'_, 'a>, test: &'a Expr<'a>) {
    let e = c.as_written(test);
    if let ExprKind::Assign { value, .. } = e.kind
        && c.syntax(e).is_some_and(|syntax| matches!(syntax.kind, ast::ExprKind::Binary(..)))
    {
        let is_constant = is_literal(c, c.as_written(value)) && matches!(value.kind, ExprKind::Constant(_));
        let warning = if is_constant { Warning::AssignedConstantAsCondition } else { Warning::AssignmentAsCondition };
        flag!(c, (warning), e, "the condition is an assignment; write '==' to compare, or add parentheses to assign");
    }
}

/// An object that is read or written.
pub(super) fn accessed<'a>(c: &mut Checker<'_, 'a>, object: &'a Expr<'a>) {
    if let ExprKind::Deref(pointer) = object.kind {
        let mut pointer = pointer;
        while let ExprKind::Convert(_, inner) = pointer.kind {
            pointer = inner;
        }
        if matches!(pointer.kind, ExprKind::Constant(Const::Null | Const::Int(0))) && !object.ty.is_volatile() {
            flag!(c, NullDereference, object, "this goes through a null pointer");
        }
    }
    if let ExprKind::Deref(&Expr { kind: ExprKind::PointerOffset { pointer, index, subtract: false, .. }, .. }) =
        object.kind
    {
        if c.as_written(index).ty.unqualified() == Type::CHAR && c.constant(index).is_none() {
            flag!(c, CharSubscript, index, "this index is a 'char', which may be negative");
        }
        if let ExprKind::Decay(array) = pointer.kind
            && let TypeKind::Array(_, Some(length)) = c.tu.kind(array.ty)
            && (length > 1 || !matches!(array.kind, ExprKind::Field(..)))
            && let Some(value) = c.integer(index).filter(|value| !(0..length.into()).contains(value))
        {
            flag!(
                c,
                IndexOutOfBounds,
                object,
                "the index {} is outside the array's bounds, of {} elements",
                value,
                length
            );
        }
    }
    if let Some(whole) = container(c.tu, object) {
        accessed(c, whole);
    }
}

/// For a switch without `default`.
pub(super) fn unhandled_enumerators<'a>(c: &mut Checker<'_, 'a>, value: &'a Expr<'a>, cases: &[(i128, i128)]) {
    let Some(id) = c.tu.enum_of(c.as_written(value).ty) else { return };
    let is_unhandled = |&name: &Name| match enumeration::enumerator(c.tu, id, name) {
        Some(Entity::Value(Arg::Value(_, value))) if let Const::Int(value) = c.tu.constant(value) => {
            !cases.iter().any(|&(low, high)| (low..=high).contains(&value))
        }
        _ => false,
    };
    if let Some(name) = c.tu.enum_info[id].enumerators.iter().copied().find(is_unhandled) {
        flag!(c, UnhandledEnumerator, value, "the switch has no case for {}, and no default", name);
    }
}
