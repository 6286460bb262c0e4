//! Conversions that lose a value.

use super::checker::{Checker, Place};
use super::memory;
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
            } else if c.tu.is_floating(from.ty) && c.tu.is_floating(e.ty) {
                between_floating(c, from, e.ty);
            } else if c.syntax(e).is_none() && e.ty == Type::BOOL {
                to_bool(c, from);
            } else if c.syntax(e).is_none() && c.tu.is_floating(e.ty) {
                to_floating(c, from, e.ty);
            } else if c.syntax(e).is_none() || c.tu.is_floating(from.ty) {
                constant(c, from, e.ty, c.syntax(e).is_some());
            }
        }
        ExprKind::Convert(Conversion::Reinterpret, from) => reinterpreted(c, e, from),
        ExprKind::Convert(Conversion::VoidPointer, from) => memory::allocation(c, e, from),
        ExprKind::Convert(Conversion::Identity, from) if c.syntax(e).is_none() => {
            let is_writable = c.tu.pointee(e.ty).is_some_and(|pointee| pointee == Type::CHAR);
            if is_writable && matches!(c.as_written(from).kind, ExprKind::String(_)) {
                flag!(c, WritableString, from, "a string literal is constant, and is converted to {}", e.ty);
            }
        }
        _ => {}
    }
}

pub(super) fn qualified_cast<'a>(c: &mut Checker<'_, 'a>, ty: &ast::TypeId<'a>, typed: &'a Expr<'a>) {
    let qualifiers = match *ty.derivations {
        [] => ty.specs.qualifiers,
        [.., ast::Derivation::Pointer(qualifiers)] => qualifiers,
        _ => return,
    };
    if !qualifiers.is_empty() && c.tu.is_scalar(typed.ty) && !typed.is_glvalue() {
        flag!(c, QualifiedCast, ty.span, "a qualifier means nothing on a cast to a number or a pointer");
    }
}

fn between_floating<'a>(c: &mut Checker<'_, 'a>, from: &'a Expr<'a>, to: Type) {
    if let (Type::DOUBLE, Type::FLOAT, Some(format)) = (from.ty, to, c.tu.float_format(from.ty))
        && let Some(Const::Float(bits)) = c.constant(from)
        && format.to_f64(bits) != 0.0
        && format.to_f64(bits) as f32 == 0.0
    {
        flag!(c, FloatUnderflow, from, "this value is too small for 'float', and becomes zero");
    }
}

fn to_floating<'a>(c: &mut Checker<'_, 'a>, from: &'a Expr<'a>, to: Type) {
    let is_macro = c.tu.is_from_macro(from.pos) && matches!(from.kind, ExprKind::Constant(_));
    let value = if is_macro { c.integer(from) } else { c.literal(from) };
    if let (Some(value), Some(format), false) = (value, c.tu.float_format(to), c.is_instance)
        && let Some(rounded) = format.to_int(format.from_int(value, true), 128, true).filter(|&it| it != value)
    {
        // The operator before a macro tells whether the user has put it here.
        let (warning, place) = if is_macro {
            (Warning::RoundedMacro, from.span(c).start - 1)
        } else {
            (Warning::RoundedInteger, from.pos)
        };
        flag!(c, (warning), place, "converting {} to {} gives {}", number(c.tu, value), to, number(c.tu, rounded));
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
            } else if !fits_in_bits && (matches!(from.kind, ExprKind::Unary(..)) || !is_mask(c.tu, from)) {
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
        ExprKind::Binary(BinaryOp::ShiftLeft, left @ &Expr { kind: ExprKind::Unary(UnaryOp::Negate, _), .. }, _) => {
            is_decimal(tu, left)
        }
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

fn reinterpreted<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, from: &'a Expr<'a>) {
    let is_short =
        |ty: Type| ty != Type::BOOL && c.tu.is_integral(ty) && c.tu.size_of(ty) < c.tu.size_of(c.tu.size_type());
    if c.tu.is_pointer(from.ty) && is_short(e.ty) {
        flag!(c, PointerToShortInteger, e, "{} is too small for a pointer", e.ty);
    } else if c.tu.is_pointer(e.ty) && is_short(from.ty) && c.constant(from).is_none() {
        flag!(c, ShortIntegerToPointer, e, "{} is too small to have held a pointer", from.ty);
    } else if let [Some(own), Some(other)] = [from.ty, e.ty].map(|ty| c.tu.signature(c.tu.pointee(ty)?))
        && !are_called_alike(c.tu, own, other)
    {
        flag!(c, FunctionCast, e, "a call through this pointer does not fit the function, which is {}", from.ty);
    }
}

/// `void (*)()` stands for any function.
fn are_called_alike(tu: &Tu, first: &Signature, second: &Signature) -> bool {
    let is_any = |it: &Signature| it.result.is_void() && it.parameters.is_empty();
    let is_address = |ty: Type| tu.is_pointer(ty) || tu.is_reference(ty);
    let width = |ty: Type| tu.int_format(ty).map(|(bits, _)| bits);
    let are_alike = |(&one, &other): (&Type, &Type)| {
        one == other || is_address(one) && is_address(other) || width(one).is_some() && width(one) == width(other)
    };
    is_any(first)
        || is_any(second)
        || are_alike((&first.result, &second.result))
            && first.parameters.len() == second.parameters.len()
            && first.parameters.iter().zip(second.parameters).all(are_alike)
}
