//! Operators whose result is undefined, or the same whatever the operands' values.

use super::calls;
use super::checker::{Checker, Place, find};
use super::conversions::number;
use crate::prelude::*;
use cxx::{BinaryOp, UnaryOp};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    match e.kind {
        ExprKind::Binary(op, left, right) => {
            right_operand(c, e, op, e.ty, [left, right]);
            overflow(c, e, op, left, right);
            [left, right].into_iter().for_each(|operand| promoted_to_double(c, operand));
            if matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) && !c.is_instance {
                bitwise(c, e, op, [left, right]);
            }
            // Of a long chain, only the operands that stand side by side are compared.
            unsequenced(c, if let ExprKind::Binary(_, _, nearest) = left.kind { nearest } else { left }, right);
        }
        ExprKind::Modify { op, target, value, computation } => {
            right_operand(c, e, op, computation, [target, value]);
            if target.ty == Type::FLOAT && computation == Type::DOUBLE {
                flag!(c, DoublePromotion, target, "this 'float' is converted to 'double' for the arithmetic");
            }
        }
        ExprKind::Compare(_, left, right) => {
            [left, right].into_iter().for_each(|operand| promoted_to_double(c, operand))
        }
        ExprKind::Assign { target, value } => assignment(c, e, target, value),
        ExprKind::Call(&cxx::Call { object: Some(target), arguments: &[value], right_to_left: true, .. }) => {
            self_move(c, e, target, value)
        }
        ExprKind::Call(call) => {
            if e.ty == Type::DOUBLE && c.builtin_call(e).is_some() {
                call.arguments.iter().for_each(|argument| promoted_to_double(c, argument));
            }
            if c.syntax(e).is_some_and(|syntax| matches!(syntax.kind, ast::ExprKind::Call(..))) {
                call.arguments.windows(2).for_each(|pair| unsequenced(c, pair[0], pair[1]));
            }
        }
        ExprKind::Unary(UnaryOp::Negate, operand) if let Some((..=64, true)) = c.tu.int_format(e.ty) => {
            c.integer(operand).into_iter().for_each(|value| exact_result(c, e, e.pos, -value))
        }
        ExprKind::Unary(UnaryOp::Complement, operand)
            if !c.is_instance && c.as_written(operand).ty.unqualified() == Type::BOOL =>
        {
            flag!(c, ComplementOfBool, e, "'~' of a 'bool' is never zero; '!' negates it")
        }
        _ => {}
    }
}

fn right_operand<'a>(
    c: &mut Checker<'_, 'a>,
    e: &'a Expr<'a>,
    op: BinaryOp,
    ty: Type,
    [left, right]: [&'a Expr<'a>; 2],
) {
    use BinaryOp::*;
    if !matches!(op, Divide | Remainder | ShiftLeft | ShiftRight) {
        return;
    }
    let Some(value) = c.constant(right) else { return };
    let place = (e, right.pos(c));
    let varies = |it: &Expr| it.is_glvalue() && (!it.ty.is_const() || matches!(it.kind, ExprKind::Deref(_)));
    match (op, value, c.tu.int_format(ty)) {
        // Dividing a constant by zero is the usual way to write an infinity.
        (Divide, Const::Float(0), _) if find(left, &varies).is_none() => {}
        (Divide, Const::Int(0) | Const::Float(0), _) => flag!(c, DivisionByZero, place, "this divides by zero"),
        (Remainder, Const::Int(0), _) => {
            flag!(c, RemainderByZero, place, "this is the remainder of a division by zero")
        }
        (ShiftLeft | ShiftRight, Const::Int(count @ ..0), _) => {
            flag!(c, NegativeShift, place, "the shift count {} is negative", count)
        }
        (ShiftLeft | ShiftRight, Const::Int(count), Some((bits, _))) if count >= bits.into() => {
            flag!(
                c,
                LargeShift,
                place,
                "the shift count {} is too large for the {} bits of {}",
                count,
                u64::from(bits),
                ty
            )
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
        BinaryOp::Divide if second == -1 => -first,
        BinaryOp::ShiftLeft if first < 0 && !c.is_instance && !c.tu.since(Dialect::Cxx20) => {
            return flag!(c, ShiftOfNegative, e, "shifting the negative {} to the left is undefined", first);
        }
        BinaryOp::ShiftLeft if (0..bits.into()).contains(&second) && first > 0 && (first << second) >> bits != 0 => {
            return flag!(c, ShiftOverflow, e, "the result {} overflows {}", number(c.tu, first << second), e.ty);
        }
        _ => return,
    };
    exact_result(c, e, right.pos(c).saturating_sub(1), exact);
}

fn exact_result<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, operator: Pos, exact: i128) {
    if c.tu.wrap(exact, e.ty) != exact {
        flag!(c, IntegerOverflow, (e, operator), "the result {} overflows {}", number(c.tu, exact), e.ty);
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

/// `i++ + i`
fn unsequenced<'a>(c: &mut Checker<'_, 'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) {
    let changed = |e: &Expr| match e.kind {
        ExprKind::Modify { target: &Expr { kind: ExprKind::Variable(id), .. }, .. } => Some(id),
        _ => None,
    };
    for (first, second) in [(left, right), (right, left)] {
        if let Some(change) = find(first, &|e| changed(e).is_some())
            && let Some(id) = changed(change)
            && find(second, &|e| matches!(e.kind, ExprKind::Variable(other) if other == id)).is_some()
        {
            return flag!(c, Unsequenced, change, "{} is changed and used again in no defined order", id);
        }
    }
}

fn assignment<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, target: &'a Expr<'a>, value: &'a Expr<'a>) {
    if let ExprKind::Field(_, field) = target.kind
        && let Some(width @ 1..64) = c.tu.fields[field].bit_width
        && let Some(number) = c.integer(value).filter(|_| !c.is_instance && target.ty.unqualified() != Type::BOOL)
        && (!(-1 << (width - 1)..1 << width).contains(&number) || (width, number) == (1, 1) && is_signed(c, target))
    {
        flag!(c, BitFieldTruncation, value, "{} does not fit in a bit-field of {} bits", number, u64::from(width));
    } else if c.tu.is_arithmetic(target.ty) && c.is_null_macro(value) {
        flag!(c, NullAsNumber, e, "NULL is for pointers, and this assigns it to {}", target.ty);
    } else if c.is_written_twice(target, value) {
        flag!(c, SelfAssignment, e, "this assigns an object to itself");
    } else {
        self_move(c, e, target, value);
    }
}

fn is_signed(c: &Checker, e: &Expr) -> bool {
    c.tu.is_integral(e.ty) && c.tu.int_format(e.ty).is_some_and(|(_, is_signed)| is_signed)
}

fn self_move<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, target: &'a Expr<'a>, value: &'a Expr<'a>) {
    if calls::moved(c, c.as_written(value)).is_some_and(|source| c.is_written_twice(target, source)) {
        flag!(c, SelfMove, e, "this moves an object to itself");
    }
}

fn bitwise<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, op: BinaryOp, operands: [&'a Expr<'a>; 2]) {
    let is_decimal = |c: &Checker, it: &Expr| !c.tu.text(c.tu.token(it.pos).text).starts_with('0');
    let is_call = |it: &Expr| matches!(it.kind, ExprKind::Call(_));
    if op == BinaryOp::Xor
        && let (Some(base @ (2 | 10)), Some(exponent)) = (c.literal(operands[0]), c.literal(operands[1]))
        && operands.iter().all(|it| is_decimal(c, it))
    {
        flag!(c, XorAsPower, e, "'^' is no power; this is {}", base ^ exponent);
    } else if op != BinaryOp::Xor
        && operands.iter().all(|it| c.as_written(it).ty == Type::BOOL && find(it, &is_call).is_some())
    {
        flag!(c, BitwiseOnCalls, e, "this always evaluates both conditions; '&&' and '||' do not");
    }
}
