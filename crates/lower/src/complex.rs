//! Products and quotients of `_Complex` numbers, with the infinities of C's Annex G. The operands are `a + bi` and
//! `c + di`.

use crate::arithmetic::scalar_binary;
use crate::builtins::math::{infinity, is_finite, is_infinite, libdevice};
use crate::frame::Frame;
use cxx::{BinaryOp, Type};
use ir::{Args, Binary, Cast, Compare, Unary, Value};

/// `a * c ± b * d` and `b * c ∓ a * d`: the product, or the product with the second factor's conjugate.
fn product(f: &mut Frame, ty: Type, [a, b, c, d]: [Value; 4], conjugate: bool) -> [Value; 2] {
    let [ac, bd, bc, ad] =
        [(a, c), (b, d), (b, c), (a, d)].map(|(x, y)| scalar_binary(f, BinaryOp::Multiply, ty, x, y));
    let (real, imaginary) =
        if conjugate { (BinaryOp::Add, BinaryOp::Subtract) } else { (BinaryOp::Subtract, BinaryOp::Add) };
    [scalar_binary(f, real, ty, ac, bd), scalar_binary(f, imaginary, ty, bc, ad)]
}

pub fn multiply(f: &mut Frame, ty: Type, operands: [Value; 4]) -> Args {
    let result = product(f, ty, operands, false);
    repaired(f, result, |f| {
        let [a, b, c, d] = operands;
        let ((left_is_infinite, [a, b]), (right_is_infinite, [c, d])) = (direction(f, [a, b]), direction(f, [c, d]));
        let has_infinite_operand = f.b.binary(Binary::Or, left_is_infinite, right_is_infinite);
        let (factor, unscaled) = (infinity(f, a), product(f, ty, [a, b, c, d], false));
        let fits = are_finite(f, unscaled[0], unscaled[1]);
        let overflows = f.b.not(fits);
        let is_infinite = f.b.binary(Binary::Or, has_infinite_operand, overflows);
        scaled_if(f, is_infinite, unscaled, factor, result)
    })
}

pub fn divide(f: &mut Frame, ty: Type, [a, b, c, d]: [Value; 4]) -> Args {
    if !f.b.ty(a).is_float() {
        return Args::from_slice(&plain_quotient(f, ty, [a, b, c, d]));
    }
    // The divisor is scaled to about one, so that its square neither overflows nor vanishes.
    let magnitudes = [c, d].map(|part| f.b.unary(Unary::FAbs, part));
    let largest = f.b.binary(Binary::FMax, magnitudes[0], magnitudes[1]);
    let exponent = libdevice(f, "logb", &[largest]);
    let (is_usable, negated, zero) = (is_finite(f, exponent), f.b.unary(Unary::FNeg, exponent), f.like(exponent, 0));
    let shift = f.b.select(is_usable, negated, zero);
    let shift = f.b.cast(Cast::FloatToSigned, shift, ir::Type::I32);
    let [scaled_c, scaled_d] = [c, d].map(|part| libdevice(f, "scalbn", &[part, shift]));
    let result = plain_quotient(f, ty, [a, b, scaled_c, scaled_d]).map(|part| libdevice(f, "scalbn", &[part, shift]));
    repaired(f, result, |f| {
        let ((top_is_infinite, top), (bottom_is_infinite, bottom)) = (direction(f, [a, b]), direction(f, [c, d]));
        let unscaled = product(f, ty, [top[0], top[1], bottom[0], bottom[1]], true);
        let (infinite, top_is_finite, bottom_is_finite) = (infinity(f, a), are_finite(f, a, b), are_finite(f, c, d));
        let overflows = f.b.binary(Binary::And, top_is_infinite, bottom_is_finite);
        let vanishes = f.b.binary(Binary::And, bottom_is_infinite, top_is_finite);
        let result = scaled_if(f, overflows, unscaled, infinite, result);
        let result = scaled_if(f, vanishes, unscaled, zero, result);
        let extent = f.b.binary(Binary::FAdd, magnitudes[0], magnitudes[1]);
        let (divides_by_zero, signed_infinity) =
            (f.b.compare(Compare::FEq, extent, zero), f.b.binary(Binary::CopySign, infinite, c));
        scaled_if(f, divides_by_zero, [a, b], signed_infinity, result)
    })
}

fn plain_quotient(f: &mut Frame, ty: Type, [a, b, c, d]: [Value; 4]) -> [Value; 2] {
    let [norm, _] = product(f, ty, [c, d, c, d], true);
    product(f, ty, [a, b, c, d], true).map(|part| scalar_binary(f, BinaryOp::Divide, ty, part, norm))
}

/// `result`, or what `repair` gives if both its parts are NaN.
fn repaired(f: &mut Frame, result: [Value; 2], repair: impl Fn(&mut Frame) -> [Value; 2]) -> Args {
    if !f.b.ty(result[0]).is_float() {
        return Args::from_slice(&result);
    }
    let nans = result.map(|part| f.b.compare(Compare::Unordered, part, part));
    let is_lost = f.b.binary(Binary::And, nans[0], nans[1]);
    let blocks = [f.b.new_block(), f.b.new_block()];
    f.b.branch(is_lost, blocks[0], blocks[1]);
    f.join(&blocks, |f, arm| Args::from_slice(&if arm == 0 { repair(f) } else { result }))
}

/// Whether a number is infinite, and finite parts that point its way. A NaN part becomes zero.
fn direction(f: &mut Frame, parts: [Value; 2]) -> (Value, [Value; 2]) {
    let infinite = parts.map(|part| is_infinite(f, part));
    let any = f.b.binary(Binary::Or, infinite[0], infinite[1]);
    let (zero, unit) = (f.like(parts[0], 0), f.like(parts[0], 1));
    let finite = [0, 1].map(|index| {
        let part = parts[index];
        let magnitude = f.b.select(infinite[index], unit, zero);
        let boxed = f.b.binary(Binary::CopySign, magnitude, part);
        let is_nan = f.b.compare(Compare::Unordered, part, part);
        let is_replaced = f.b.binary(Binary::Or, any, is_nan);
        f.b.select(is_replaced, boxed, part)
    });
    (any, finite)
}

fn are_finite(f: &mut Frame, real: Value, imaginary: Value) -> Value {
    let (real, imaginary) = (is_finite(f, real), is_finite(f, imaginary));
    f.b.binary(Binary::And, real, imaginary)
}

fn scaled_if(f: &mut Frame, condition: Value, parts: [Value; 2], factor: Value, otherwise: [Value; 2]) -> [Value; 2] {
    [0, 1].map(|index| {
        let scaled = f.b.binary(Binary::FMul, parts[index], factor);
        f.b.select(condition, scaled, otherwise[index])
    })
}
