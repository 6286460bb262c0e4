//! Divides 32-bit integers by multiplying with an estimate of `2^32 / divisor`. ptxas does much the same, but as one
//! step: here the estimate is shared by all divisions by one value, and leaves the loops that do not change it.

use super::division::as_division;
use crate::Context;
use crate::editor::{Editor, Mode, sweep};
use ir::{Binary, Body, Cast, Compare, Flags, Op, Type, Unary, Value};

pub fn run(context: Context, body: &mut Body) -> bool {
    let as_short = |body: &Body, value: Value| as_division(body, value).filter(|_| body[value].ty == Type::I32);
    if !body.all_values().any(|value| as_short(body, value).is_some()) {
        return false;
    }
    sweep(context, body, Mode::Simplify, &mut |editor: &mut Editor, value: Value| {
        let Some((op, is_quotient)) = as_short(editor.body, value) else { return };
        let (dividend, divisor) = (editor.body[value].args[0], editor.body[value].args[1]);
        let result = divide(editor, op == Binary::SDiv, is_quotient, dividend, divisor);
        // What the GPU gives for a division by zero.
        let (is_zero, ones) = (editor.compare_with(Compare::Eq, divisor, 0), editor.int(Type::I32, -1));
        let result = editor.select(is_zero, ones, result);
        editor.body.replace(value, result);
    });
    true
}

/// Less than `2^32 / divisor`, by less than 2.
///
/// The first guess has three roundings, of 2^-22 together, and is scaled down by 2^-21. If it is short by the share `e`,
/// one step of Newton's method leaves `e^2` of at most `2^32`, and the loss of rounding down.
fn estimate(editor: &mut Editor, divisor: Value) -> Value {
    const SCALE: f32 = ((1u64 << 32) - (1 << 11)) as f32;
    let [one, scale] = [1.0, SCALE].map(|number| editor.body.constant(Type::F32, f32::to_bits(number).into()));
    let number = editor.cast(Cast::UnsignedToFloat, divisor, Type::F32);
    let inverse = editor.emit(Op::Binary(Binary::FDiv), Type::F32, Flags::APPROX | Flags::FTZ, &[one, number]);
    let scaled = editor.binary(Binary::FMul, inverse, scale);
    let guess = editor.emit(Op::Cast(Cast::FloatToUnsigned), Type::I32, Flags::FTZ, &[scaled]);
    let negated = editor.negate(divisor);
    let shortfall = editor.binary(Binary::Mul, guess, negated);
    let correction = editor.binary(Binary::UMulHigh, guess, shortfall);
    editor.binary(Binary::Add, guess, correction)
}

/// Adds one to `quotient` if another `divisor` fits into `rest`.
fn corrected(editor: &mut Editor, quotient: Value, rest: Value, divisor: Value) -> Value {
    let (fits, next) = (editor.compare(Compare::UGe, rest, divisor), editor.binary_with(Binary::Add, quotient, 1));
    editor.select(fits, next, quotient)
}

fn divide(editor: &mut Editor, signed: bool, is_quotient: bool, a: Value, b: Value) -> Value {
    let mut magnitude =
        |value| if signed { editor.emit(Op::Unary(Unary::Abs), Type::I32, Flags::NONE, &[value]) } else { value };
    let (dividend, divisor) = (magnitude(a), magnitude(b));
    let (mut factor, negated) = (estimate(editor, divisor), editor.negate(divisor));
    // The product must be short by less than one, so a dividend above 2^31 needs a factor that is, too.
    if !signed && !editor.is_non_negative(a) {
        let (product, ones) = (editor.binary(Binary::Mul, factor, negated), editor.int(Type::I32, -1));
        let rest = editor.binary(Binary::Add, product, ones);
        factor = corrected(editor, factor, rest, divisor);
    }
    let quotient = editor.binary(Binary::UMulHigh, dividend, factor);
    let taken = editor.binary(Binary::Mul, quotient, negated);
    let rest = editor.binary(Binary::Add, taken, dividend);
    let result = if is_quotient {
        corrected(editor, quotient, rest, divisor)
    } else {
        let reduced = editor.binary(Binary::Add, rest, negated);
        editor.binary(Binary::UMin, reduced, rest)
    };
    if !signed {
        return result;
    }
    let sign = if is_quotient && !editor.is_non_negative(b) { editor.binary(Binary::Xor, a, b) } else { a };
    let (is_negative, opposite) = (editor.compare_with(Compare::SLt, sign, 0), editor.negate(result));
    editor.select(is_negative, opposite, result)
}
