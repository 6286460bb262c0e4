//! Integer division, which the GPU has no instruction for and ptxas never simplifies.

use crate::Context;
use crate::analysis::facts::Facts;
use crate::editor::{Editor, Mode, sweep};
use base::HashSet;
use ir::{Binary, Block, Body, Cast, Compare, Inst, Op, Type, Value};

/// How many instructions on a quotient's remainder is looked for.
const FARTHEST_PARTNER: usize = 64;

/// For a division or a remainder: the division, and whether it is that itself.
pub(super) fn as_division(body: &Body, value: Value) -> Option<(Binary, bool)> {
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
            None if !is_quotient && editor.ty(value) == Type::I32 && shared.contains(&value) => {
                editor.binary(op, dividend, divisor)
            }
            None => {
                let result = with_short_dividend(editor, op, is_quotient, dividend, divisor);
                return result.into_iter().for_each(|result| editor.body.replace(value, result));
            }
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

/// A 32-bit index over a 64-bit size: where the divisor needs more than 32 bits, the quotient is zero.
fn with_short_dividend(editor: &mut Editor, op: Binary, is_quotient: bool, a: Value, b: Value) -> Option<Value> {
    let signed = op == Binary::SDiv;
    let is_short = editor.fits_in(a, Type::I32, signed) && editor.facts(a).min > i32::MIN.into();
    if editor.ty(a) != Type::I64 || !is_short {
        return None;
    }
    let [dividend, divisor] = [a, b].map(|operand| editor.cast(Cast::Trunc, operand, Type::I32));
    let (widened, zero) = (editor.resize(divisor, Type::I64, signed), editor.int(Type::I32, 0));
    let (fits, quotient) = (editor.compare(Compare::Eq, widened, b), editor.binary(op, dividend, divisor));
    let mut result = editor.select(fits, quotient, zero);
    if !is_quotient {
        let product = editor.binary(Binary::Mul, result, divisor);
        result = editor.binary(Binary::Sub, dividend, product);
    }
    Some(editor.resize(result, Type::I64, signed))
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
        let sign = if magnitude == 2 { dividend } else { editor.binary_with(Binary::AShr, dividend, last_bit) };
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

/// A 64-bit division is a long routine, and its operands usually fit in 32 bits. A quotient and its remainder in one
/// block share the test and the division.
pub fn shorten(context: Context, body: &mut Body) -> bool {
    let is_long = |body: &Body, value: Value| {
        let may_be_short = |&arg: &Value| Facts::of_value(context, body, arg).ones >> 32 == 0;
        body[value].ty == Type::I64 && as_division(body, value).is_some() && body[value].args.iter().all(may_be_short)
    };
    let blocks = body.blocks.len();
    for mut block in body.blocks.ids() {
        let insts = std::mem::take(&mut body[block].insts);
        for (index, &value) in insts.iter().enumerate() {
            if !is_long(body, value) {
                body[block].insts.push(value);
                continue;
            }
            let kind = |value| as_division(body, value).map(|(op, _)| op);
            let is_partner = |&&other: &&Value| kind(other) == kind(value) && body[other].args == body[value].args;
            let group: Vec<Value> = insts[index..].iter().take(FARTHEST_PARTNER).filter(is_partner).copied().collect();
            block = split_by_size(body, block, &group);
        }
    }
    body.sweep();
    body.blocks.len() > blocks
}

/// Ends `block` with the test, and returns the block in which both ways meet again.
fn split_by_size(body: &mut Body, block: Block, group: &[Value]) -> Block {
    let (Inst { site, .. }, [a, b]) = (body[group[0]].clone(), [0, 1].map(|index| body.arg(group[0], index)));
    let long = as_division(body, group[0]).map_or(Binary::UDiv, |(op, _)| op);
    let [slow, fast, rest] = [(); 3].map(|()| body.new_block());
    let [high_word, zero] = [u64::MAX << 32, 0].map(|bits| body.constant(Type::I64, bits));
    body.move_succs(block, rest);
    let emit =
        |body: &mut Body, block, op, ty, args: &[Value]| body.append(block, Inst { site, ..Inst::new(op, ty, args) });
    let either = emit(body, block, Op::Binary(Binary::Or), Type::I64, &[a, b]);
    let high = emit(body, block, Op::Binary(Binary::And), Type::I64, &[either, high_word]);
    let is_long = emit(body, block, Op::Compare(Compare::Ne), Type::I1, &[high, zero]);
    body.terminate(block, Inst::new(Op::Branch, Type::Void, &[is_long]), &[slow, fast]);
    let short = [a, b].map(|operand| emit(body, fast, Op::Cast(Cast::Trunc), Type::I32, &[operand]));
    let ways = [(slow, long, Type::I64, [a, b]), (fast, Binary::UDiv, Type::I32, short)];
    let [long_results, short_results] = ways.map(|(block, op, ty, [a, b])| {
        let quotient = emit(body, block, Op::Binary(op), ty, &[a, b]);
        let whole = emit(body, block, Op::Binary(Binary::Mul), ty, &[quotient, b]);
        [emit(body, block, Op::Binary(Binary::Sub), ty, &[a, whole]), quotient]
    });
    for &value in group {
        let wanted = usize::from(as_division(body, value).is_some_and(|(_, is_quotient)| is_quotient));
        let widened = emit(body, fast, Op::Cast(Cast::ZExt), Type::I64, &[short_results[wanted]]);
        let merged = emit(body, rest, Op::Phi, Type::I64, &[long_results[wanted], widened]);
        body.replace(value, merged);
    }
    [slow, fast].into_iter().for_each(|way| body.terminate(way, Inst::new(Op::Jump, Type::Void, &[]), &[rest]));
    rest
}
