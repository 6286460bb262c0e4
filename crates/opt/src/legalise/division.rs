//! Integer division, which the GPU has no instruction for and ptxas never simplifies.

use crate::analysis::facts::Facts;
use crate::editor::{Editor, Mode, sweep};
use crate::{Context, inline};
use base::HashSet;
use ir::{Binary, Body, Builder, Cast, Compare, Op, Signature, Type, Value};

/// For a division or a remainder: the division, and whether it is that itself.
fn as_division(body: &Body, value: Value) -> Option<(Binary, bool)> {
    match body[value].op {
        _ if body[value].ty.bits() < 32 => None,
        Op::Binary(op @ (Binary::SDiv | Binary::UDiv)) => Some((op, true)),
        Op::Binary(Binary::SRem) => Some((Binary::SDiv, false)),
        Op::Binary(Binary::URem) => Some((Binary::UDiv, false)),
        _ => None,
    }
}

/// Multiplies in place of dividing by a constant, and takes a remainder from a quotient that is needed anyway.
pub fn by_constants(context: Context, body: &mut Body) -> bool {
    let divisions = || body.all_values().filter_map(|value| Some((value, as_division(body, value)?)));
    if divisions().next().is_none() {
        return false;
    }
    let quotient = |(value, (op, is_quotient)): (Value, (Binary, bool))| {
        is_quotient.then(|| (op, body[value].args[0], body[value].args[1]))
    };
    let quotients: HashSet<(Binary, Value, Value)> = divisions().filter_map(quotient).collect();
    let shares = |&(value, (op, _)): &(Value, (Binary, bool))| {
        quotients.contains(&(op, body[value].args[0], body[value].args[1]))
    };
    let shared: HashSet<Value> = divisions().filter(shares).map(|(value, _)| value).collect();
    sweep(context, body, Mode::Simplify, &mut |editor: &mut Editor, value: Value| {
        let Some((op, is_quotient)) = as_division(editor.body, value) else { return };
        let (dividend, divisor) = (editor.body[value].args[0], editor.body[value].args[1]);
        let quotient = match editor.body.as_const(divisor) {
            Some(0) => return,
            Some(bits) if op == Binary::UDiv => unsigned_quotient(editor, dividend, bits),
            Some(bits) => signed_quotient(editor, dividend, editor.ty(value).signed(bits)),
            None if !is_quotient && shared.contains(&value) => editor.binary(op, dividend, divisor),
            None => return,
        };
        let result = if is_quotient {
            quotient
        } else {
            let product = editor.binary(Binary::Mul, quotient, divisor);
            editor.binary(Binary::Sub, dividend, product)
        };
        editor.body.replace(value, result);
    });
    true
}

/// After Granlund and Montgomery: `x / d` is the high part of `x * ceil(2^p / d)` when that rounding's error, times
/// the greatest `x`, stays under `2^p`.
fn unsigned_quotient(editor: &mut Editor, dividend: Value, divisor: u64) -> Value {
    let ty = editor.ty(dividend);
    let (width, greatest, wide) = (ty.bits(), editor.facts(dividend).bounds(ty, false).1 as u128, u128::from(divisor));
    if divisor.is_power_of_two() {
        return editor.binary_with(Binary::LShr, dividend, divisor.ilog2().into());
    }
    if wide * 2 > greatest {
        let reaches = editor.compare_with(Compare::UGe, dividend, divisor as i64);
        return editor.cast(Cast::ZExt, reaches, ty);
    }
    let multiplier = |shift: u32| (1u128 << (width + shift)).div_ceil(wide);
    let is_precise =
        |&shift: &u32| (multiplier(shift) * wide - (1 << (width + shift))) * greatest < 1 << (width + shift);
    if let Some(shift) = (0..=divisor.ilog2()).find(is_precise) {
        let high = editor.binary_with(Binary::UMulHigh, dividend, multiplier(shift) as i64);
        return editor.binary_with(Binary::LShr, high, shift.into());
    }
    if divisor.is_multiple_of(2) {
        let reduced = editor.binary_with(Binary::LShr, dividend, divisor.trailing_zeros().into());
        return unsigned_quotient(editor, reduced, divisor >> divisor.trailing_zeros());
    }
    // The multiplier has one bit too many, which adds the dividend once more.
    let high = editor.binary_with(Binary::UMulHigh, dividend, multiplier(divisor.ilog2() + 1) as i64);
    let difference = editor.binary(Binary::Sub, dividend, high);
    let half = editor.binary_with(Binary::LShr, difference, 1);
    let mean = editor.binary(Binary::Add, half, high);
    editor.binary_with(Binary::LShr, mean, divisor.ilog2().into())
}

fn signed_quotient(editor: &mut Editor, dividend: Value, divisor: i64) -> Value {
    let (width, magnitude) = (editor.ty(dividend).bits(), divisor.unsigned_abs());
    let last_bit = i64::from(width - 1);
    let quotient = if editor.is_non_negative(dividend) || magnitude == 1 {
        unsigned_quotient(editor, dividend, magnitude)
    } else if magnitude.is_power_of_two() {
        let sign = editor.binary_with(Binary::AShr, dividend, last_bit);
        let bias = editor.binary_with(Binary::LShr, sign, (width - magnitude.ilog2()).into());
        let biased = editor.binary(Binary::Add, dividend, bias);
        editor.binary_with(Binary::AShr, biased, magnitude.ilog2().into())
    } else {
        let multiplier = |shift: u32| (1u128 << (width + shift)).div_ceil(magnitude.into());
        let is_precise =
            |&shift: &u32| multiplier(shift) * u128::from(magnitude) - (1 << (width + shift)) <= 2 << shift;
        let shift = (0..magnitude.ilog2()).find(is_precise).unwrap_or(magnitude.ilog2());
        let mut high = editor.binary_with(Binary::SMulHigh, dividend, multiplier(shift) as i64);
        if multiplier(shift) >> last_bit != 0 {
            high = editor.binary(Binary::Add, high, dividend);
        }
        let (floor, is_negative) =
            (editor.binary_with(Binary::AShr, high, shift.into()), editor.binary_with(Binary::LShr, high, last_bit));
        editor.binary(Binary::Add, floor, is_negative)
    };
    if divisor < 0 { editor.negate(quotient) } else { quotient }
}

/// A 64-bit division is a long routine, and its operands usually fit in 32 bits.
pub fn shorten(context: Context, body: &mut Body) -> bool {
    let is_long = |body: &Body, value: Value| body[value].ty == Type::I64 && as_division(body, value).is_some();
    if !body.all_values().any(|value| is_long(body, value)) {
        return false;
    }
    let ops = [
        (Binary::SDiv, Binary::UDiv),
        (Binary::UDiv, Binary::UDiv),
        (Binary::SRem, Binary::URem),
        (Binary::URem, Binary::URem),
    ];
    let bodies = ops.map(|(long, short)| (Op::Binary(long), with_shortcut(long, short)));
    inline::expand(body, None, &mut |body, value| {
        let may_be_short = is_long(body, value)
            && body[value].args.iter().all(|&arg| Facts::of_value(context, body, arg).ones >> 32 == 0);
        bodies.iter().find(|(op, _)| may_be_short && *op == body[value].op).map(|(_, body)| (body, None))
    })
}

fn with_shortcut(long: Binary, short: Binary) -> Body {
    let mut builder = Builder::new(&Signature::of(&[Type::I64; 2], Type::I64), Default::default());
    let [a, b] = [0, 1].map(|index| builder.param(index));
    let [high_word, zero] = [-1 << 32, 0].map(|bits| builder.int(Type::I64, bits));
    let either = builder.binary(Binary::Or, a, b);
    let high = builder.binary(Binary::And, either, high_word);
    let (is_long, slow, fast) = (builder.compare(Compare::Ne, high, zero), builder.new_block(), builder.new_block());
    builder.branch(is_long, slow, fast);
    for (block, op, ty) in [(slow, long, Type::I64), (fast, short, Type::I32)] {
        builder.switch_to(block);
        let [a, b] = [a, b].map(|operand| builder.resize(operand, ty, false));
        let result = builder.binary(op, a, b);
        let result = builder.resize(result, Type::I64, false);
        builder.ret(Some(result));
    }
    builder.finish()
}
