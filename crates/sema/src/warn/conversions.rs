//! Conversions that lose a value.

use super::checker::{Checker, Place};
use crate::init;
use crate::prelude::*;
use cxx::{BinaryOp, UnaryOp};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    match e.kind {
        ExprKind::Constant(Const::Int(_)) if c.syntax(e).is_none() => constant(c, c.as_written(e), e.ty, false),
        ExprKind::Convert(Conversion::Arithmetic, from) => {
            let is_braced = c.record.braced.contains(&(from.pos, e.ty));
            if is_braced && init::list::may_narrow(c.tu, from.ty, e.ty) && varies(c.tu, from) {
                flag!(c, Narrowing, from, "converting {} to {} in braces narrows", from.ty, e.ty);
            } else if c.syntax(e).is_none() && e.ty == Type::BOOL {
                to_bool(c, from);
            } else if c.syntax(e).is_none() && c.tu.is_floating(e.ty) {
                to_floating(c, from, e.ty);
            } else if c.syntax(e).is_none() || c.tu.is_floating(from.ty) {
                constant(c, from, e.ty, c.syntax(e).is_some());
            }
        }
        ExprKind::Convert(Conversion::Reinterpret, from) => pointer_and_integer(c, e, from),
        ExprKind::Convert(Conversion::Identity, from) if c.syntax(e).is_none() => {
            let is_writable = c.tu.pointee(e.ty).is_some_and(|pointee| pointee == Type::CHAR);
            if is_writable && matches!(c.as_written(from).kind, ExprKind::String(_)) {
                flag!(c, WritableString, from, "a string literal is constant, and is converted to {}", e.ty);
            }
        }
        ExprKind::Aggregate(parts) if !c.is_instance => missing_member(c, e, parts),
        _ => {}
    }
}

/// `{}` and `{0}` are the usual ways to zero all members.
fn missing_member<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, parts: &[&'a Expr<'a>]) {
    let Some(class) =
        c.tu.class_of(e.ty).map(|id| &c.tu.classes[id]).filter(|it| it.bases.is_empty() && !it.is_closure)
    else {
        return;
    };
    let Some(given @ 1..) =
        parts.iter().position(|part| matches!(part.kind, ExprKind::Zero) && part.pos <= parts[0].pos)
    else {
        return;
    };
    let (missing, before) = (c.tu.fields[class.fields[given]].name, c.tu.token(parts[0].pos(c) - 1).text);
    if let Some(name) = missing.filter(|_| before == sym::L_BRACE && !(given == 1 && c.is_zero(parts[0]))) {
        flag!(c, MissingMember, parts[given - 1], "the member {} gets no value here, and becomes zero", name);
    }
}

fn to_floating<'a>(c: &mut Checker<'_, 'a>, from: &'a Expr<'a>, to: Type) {
    if let (Some(value), Some(format), false) = (c.literal(from), c.tu.float_format(to), c.is_instance)
        && let Some(rounded) = format.to_int(format.from_int(value, true), 128, true).filter(|&it| it != value)
    {
        flag!(c, RoundedInteger, from, "converting {} to {} gives {}", number(c.tu, value), to, number(c.tu, rounded));
    }
}

/// Whether it is surely no constant expression.
fn varies(tu: &Tu, e: &Expr) -> bool {
    match e.kind {
        ExprKind::Variable(id) => {
            let cxx::Variable { ty, value, flags, .. } = tu.variables[id];
            value.is_none() && !flags.contains(cxx::VariableFlags::CONSTEXPR) && !tu.is_reference(ty)
        }
        ExprKind::Conditional(test, ..) | ExprKind::And(test, _) | ExprKind::Or(test, _) => varies(tu, test),
        kind => kind.operands().into_iter().any(|operand| varies(tu, operand)),
    }
}

fn constant<'a>(c: &mut Checker<'_, 'a>, from: &'a Expr<'a>, to: Type, is_cast: bool) {
    let Some((bits, is_signed)) = c.tu.int_format(to).filter(|_| to != Type::BOOL && from.ty != to) else { return };
    match c.constant(from) {
        Some(Const::Int(value)) if bits < 128 && c.tu.wrap(value, to) != value => {
            let (result, fits_in_bits) = (c.tu.wrap(value, to), (-1 << (bits - 1)..1 << bits).contains(&value));
            let (value, result) = (number(c.tu, value), number(c.tu, result));
            if fits_in_bits && is_decimal(c.tu, from) {
                flag!(c, ChangedSign, from, "converting {} to {} changes its sign, and gives {}", value, to, result);
            } else if !fits_in_bits && !is_mask(c.tu, from) {
                flag!(c, Truncation, from, "{} does not fit in {}, and becomes {}", value, to, result);
            }
        }
        Some(Const::Float(value)) if let Some(format) = c.tu.float_format(from.ty) => {
            let is_literal = matches!(from.kind, ExprKind::Constant(_)) && !c.is_instance && !is_cast;
            match format.to_int(value, bits, is_signed) {
                None => flag!(c, FloatOutOfRange, from, "this value does not fit in {}", to),
                Some(whole) if is_literal && format.to_f64(value).fract() != 0.0 => {
                    flag!(
                        c,
                        LostFraction,
                        from,
                        "converting this value to {} drops its fraction, and gives {}",
                        to,
                        whole
                    )
                }
                Some(_) => {}
            }
        }
        _ => {}
    }
}

pub(super) fn number<'a>(tu: &Tu<'a>, value: i128) -> &'a str {
    tu.arena.alloc_str(&value.to_string())
}

/// Other ways to write a number give a pattern of bits, whose sign does not matter.
fn is_decimal(tu: &Tu, e: &Expr) -> bool {
    match e.kind {
        ExprKind::Unary(UnaryOp::Negate, &Expr { kind: ExprKind::Constant(_), pos, .. }) => {
            tu.token(pos).kind == syntax::TokenKind::Number
        }
        ExprKind::Unary(UnaryOp::Negate, inner) | ExprKind::Load(inner) => is_decimal(tu, inner),
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, left, right) => {
            is_decimal(tu, left) && is_decimal(tu, right)
        }
        ExprKind::Variable(id) => tu.variables[id].initializer.is_some_and(|value| is_decimal(tu, value)),
        ExprKind::Constant(_) => {
            let token = tu.token(e.pos);
            token.kind == syntax::TokenKind::Number && !tu.text(token.text).starts_with('0')
        }
        _ => false,
    }
}

fn is_mask(tu: &Tu, e: &Expr) -> bool {
    match e.kind {
        ExprKind::Unary(UnaryOp::Complement, _) => true,
        // Nothing tells how a value that has been folded was written.
        ExprKind::Variable(id) => match tu.variables[id].initializer {
            Some(&Expr { kind: ExprKind::Constant(&Const::Int(value)), .. }) => value < 0,
            initializer => initializer.is_none_or(|value| is_mask(tu, value)),
        },
        kind => kind.operands().into_iter().any(|operand| is_mask(tu, operand)),
    }
}

fn to_bool<'a>(c: &mut Checker<'_, 'a>, from: &'a Expr<'a>) {
    if let (ExprKind::Constant(&Const::Float(bits)), Some(format)) = (from.kind, c.tu.float_format(from.ty))
        && format.to_f64(bits).fract() != 0.0
        && !c.is_instance
    {
        return flag!(c, LostFraction, from, "converting this value to 'bool' gives 'true'");
    }
    let (ExprKind::Decay(named) | ExprKind::AddressOf(named)) = from.kind else { return };
    if c.is_instance || c.syntax(from).is_some() || c.tu.is_from_macro(named.pos) {
        return;
    }
    match named.kind {
        ExprKind::Function(id) => {
            flag!(c, AddressAsCondition, named, "{} is not called, and its address is always true", id)
        }
        ExprKind::Variable(id) => flag!(c, AddressAsCondition, named, "the address of the array {} is always true", id),
        _ => {}
    }
}

fn pointer_and_integer<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, from: &'a Expr<'a>) {
    let is_short =
        |ty: Type| ty != Type::BOOL && c.tu.is_integral(ty) && c.tu.size_of(ty) < c.tu.size_of(c.tu.size_type());
    if c.tu.is_pointer(from.ty) && is_short(e.ty) {
        flag!(c, PointerToShortInteger, e, "{} is too small for a pointer", e.ty);
    } else if c.tu.is_pointer(e.ty) && is_short(from.ty) && c.constant(from).is_none() {
        flag!(c, ShortIntegerToPointer, e, "{} is too small to have held a pointer", from.ty);
    }
}
