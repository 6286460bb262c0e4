//! Integer intrinsics, bit counts and checked arithmetic.

use super::Invocation;
use crate::abi;
use crate::frame::Frame;
use cxx::BinaryOp;
use cxx::builtins::{Checked, Count, Integer};
use ir::{Binary, Compare, Effects, Op, Ternary, Unary, Value};

pub fn lower(f: &mut Frame, call: &Invocation, function: Integer) -> Option<Value> {
    let first = call.value(0);
    let mut binary = |op| Some(f.b.binary(op, first, call.value(1)));
    match function {
        Integer::Min { signed } => binary(if signed { Binary::SMin } else { Binary::UMin }),
        Integer::Max { signed } => binary(if signed { Binary::SMax } else { Binary::UMax }),
        Integer::MultiplyHigh { signed } => binary(if signed { Binary::SMulHigh } else { Binary::UMulHigh }),
        Integer::Absolute => Some(f.b.unary(if f.b.ty(first).is_float() { Unary::FAbs } else { Unary::Abs }, first)),
        Integer::Divide => divide(f, call),
        Integer::Count(count) => count_bits(f, call, count),
        Integer::ReverseBits => reverse_bits(f, call),
        Integer::SwapBytes => Some(swap_bytes(f, first)),
        Integer::Permute => permute(f, call),
        Integer::FunnelShift { left, clamps } => {
            let (direction, mode) = (if left { 'l' } else { 'r' }, if clamps { "clamp" } else { "wrap" });
            call.ptx(f, format!("shf.{direction}.{mode}.b32 %0, %2, %1, %3;"), Effects::NONE)
        }
        Integer::DotProduct { half, signed } => {
            let opcode = half.map_or("dp4a".into(), |half| format!("dp2a.{half}"));
            let [left, right] = signed.map(|signed| if signed { "s32" } else { "u32" });
            call.ptx(f, format!("{opcode}.{left}.{right} %0, %1, %2, %3;"), Effects::NONE)
        }
        Integer::Checked(operation) => checked(f, call, operation),
    }
}

/// C leaves the order of the result's members open.
fn divide(f: &mut Frame, call: &Invocation) -> Option<Value> {
    for &field in f.p.classes[f.p.class_of(call.result)?].fields {
        let is_quotient = f.p.text(f.p.fields[field].name?) == "quot";
        let value = f.b.binary(if is_quotient { Binary::SDiv } else { Binary::SRem }, call.value(0), call.value(1));
        let member = f.offset(call.destination?, f.p.field_offset(field));
        f.write(member, value);
    }
    None
}

fn permute(f: &mut Frame, call: &Invocation) -> Option<Value> {
    // The instruction gives each nibble's top bit a meaning that the function does not.
    let selector = f.with_constant(Binary::And, call.value(2), 0x7777);
    Some(f.b.ternary(Ternary::Permute, [call.value(0), call.value(1), selector]))
}

fn reverse_bits(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let x = call.value(0);
    let Some(unused @ 1..) = 32u32.checked_sub(f.b.ty(x).bits()) else { return Some(f.b.unary(Unary::BitReverse, x)) };
    let word = f.resize(x, ir::Type::I32, false);
    let reversed = f.b.unary(Unary::BitReverse, word);
    Some(f.with_constant(Binary::LShr, reversed, unused.into()))
}

fn halves(f: &mut Frame, x: Value) -> [Value; 2] {
    let half = ir::Type::int_of_size(f.b.ty(x).size() / 2).unwrap_or(ir::Type::I8);
    let high = f.with_constant(Binary::LShr, x, half.bits().into());
    [x, high].map(|part| f.resize(part, half, false))
}

fn swap_bytes(f: &mut Frame, x: Value) -> Value {
    let ty = f.b.ty(x);
    if ty.bits() > 32 {
        let [low, high] = halves(f, x).map(|half| swap_bytes(f, half));
        return f.b.inst(Op::Concat, ty, ir::Flags::NONE, &[high, low]);
    }
    let (word, selector) = (f.resize(x, ir::Type::I32, false), f.int32(if ty.bits() == 16 { 0x3201 } else { 0x0123 }));
    f.b.ternary(Ternary::Permute, [word, word, selector])
}

/// `Clz` or `Popcount` at any width.
fn count(f: &mut Frame, op: Unary, x: Value) -> Value {
    match f.b.ty(x).bits() {
        32 | 64 => f.b.unary(op, x),
        128 => {
            let halves = halves(f, x);
            let [low, high] = halves.map(|half| f.b.unary(op, half));
            let sum = f.b.binary(Binary::Add, low, high);
            if op == Unary::Popcount {
                return sum;
            }
            let ends_in_high_half = f.is_nonzero(halves[1]);
            f.b.select(ends_in_high_half, high, sum)
        }
        bits => {
            let word = f.resize(x, ir::Type::I32, false);
            let counted = f.b.unary(op, word);
            if op == Unary::Clz { f.with_constant(Binary::Sub, counted, (32 - bits).into()) } else { counted }
        }
    }
}

fn trailing_zeros(f: &mut Frame, x: Value) -> Value {
    if matches!(f.b.ty(x).bits(), 32 | 64) {
        let reversed = f.b.unary(Unary::BitReverse, x);
        return count(f, Unary::Clz, reversed);
    }
    let (below, inverse) = (f.with_constant(Binary::Sub, x, 1), f.b.not(x));
    let run = f.b.binary(Binary::And, below, inverse);
    count(f, Unary::Popcount, run)
}

fn count_bits(f: &mut Frame, call: &Invocation, counted: Count) -> Option<Value> {
    let x = call.value(0);
    let (counted, for_zero) = match counted {
        Count::LeadingZeros => (count(f, Unary::Clz, x), call.arguments.get(1).map(|it| it.value)),
        Count::TrailingZeros => (trailing_zeros(f, x), call.arguments.get(1).map(|it| it.value)),
        Count::FirstOne => {
            let zeros = trailing_zeros(f, x);
            (f.with_constant(Binary::Add, zeros, 1), Some(f.int32(0)))
        }
        Count::Parity => {
            let ones = count(f, Unary::Popcount, x);
            (f.with_constant(Binary::And, ones, 1), None)
        }
        Count::RedundantSigns => {
            let sign = f.with_constant(Binary::AShr, x, (f.b.ty(x).bits() - 1).into());
            let magnitude = f.b.binary(Binary::Xor, x, sign);
            let zeros = count(f, Unary::Clz, magnitude);
            (f.with_constant(Binary::Sub, zeros, 1), None)
        }
        Count::Ones => (count(f, Unary::Popcount, x), None),
    };
    let Some(for_zero) = for_zero else { return Some(counted) };
    let has_bits = f.is_nonzero(x);
    Some(f.b.select(has_bits, counted, for_zero))
}

/// An exact integer. Only a product's magnitude can be too great for its bits.
struct Exact {
    is_negative: Value,
    magnitude: Value,
    is_too_great: Value,
}

fn exact(f: &mut Frame, call: &Invocation, index: usize, ty: ir::Type) -> (Value, Exact) {
    let signed = abi::is_signed(f.p, call.arguments[index].ty);
    let (bits, no) = (f.resize(call.value(index), ty, signed), f.b.bool(false));
    let is_negative = if signed { f.compare_with(Compare::SLt, bits, 0) } else { no };
    let zero = f.like(bits, 0);
    let negated = f.b.binary(Binary::Sub, zero, bits);
    (bits, Exact { is_negative, magnitude: f.b.select(is_negative, negated, bits), is_too_great: no })
}

fn exact_product(f: &mut Frame, left: &Exact, right: &Exact) -> Exact {
    let magnitude = f.b.binary(Binary::Mul, left.magnitude, right.magnitude);
    let is_too_great = if f.b.ty(magnitude) == ir::Type::I128 {
        let divisor = f.with_constant(Binary::UMax, left.magnitude, 1);
        let (quotient, is_factor) = (f.b.binary(Binary::UDiv, magnitude, divisor), f.is_nonzero(left.magnitude));
        let differs = f.b.compare(Compare::Ne, quotient, right.magnitude);
        f.b.binary(Binary::And, is_factor, differs)
    } else {
        let high = f.b.binary(Binary::UMulHigh, left.magnitude, right.magnitude);
        f.is_nonzero(high)
    };
    Exact { is_negative: f.b.binary(Binary::Xor, left.is_negative, right.is_negative), magnitude, is_too_great }
}

fn exact_sum(f: &mut Frame, left: &Exact, right: &Exact) -> Exact {
    let (a, b) = (left.magnitude, right.magnitude);
    let (opposed, right_wins) =
        (f.b.binary(Binary::Xor, left.is_negative, right.is_negative), f.b.compare(Compare::ULt, a, b));
    let [sum, forward, backward] =
        [(Binary::Add, a, b), (Binary::Sub, a, b), (Binary::Sub, b, a)].map(|(op, x, y)| f.b.binary(op, x, y));
    let (difference, carries, aligned) =
        (f.b.select(right_wins, backward, forward), f.b.compare(Compare::ULt, sum, a), f.b.not(opposed));
    Exact {
        is_negative: f.b.select(right_wins, right.is_negative, left.is_negative),
        magnitude: f.b.select(opposed, difference, sum),
        is_too_great: f.b.binary(Binary::And, aligned, carries),
    }
}

fn checked(f: &mut Frame, call: &Invocation, operation: Checked) -> Option<Value> {
    let op = match operation.op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Subtract => Binary::Sub,
        _ => Binary::Mul,
    };
    let last = call.arguments[2].ty;
    let target = f.p.pointee(last).unwrap_or(last);
    let ((bits, signed), stored) = (f.p.int_format(target)?, abi::stored_type(f.p, target));
    let wide = [f.b.ty(call.value(0)), f.b.ty(call.value(1)), stored, ir::Type::I32].into_iter().max()?;
    let ((a, left), (b, mut right)) = (exact(f, call, 0, wide), exact(f, call, 1, wide));
    if op == Binary::Sub {
        right.is_negative = f.b.not(right.is_negative);
    }
    let result = if op == Binary::Mul { exact_product(f, &left, &right) } else { exact_sum(f, &left, &right) };
    if operation.stores {
        let wrapped = f.b.binary(op, a, b);
        let (to, wrapped) = (call.object(f, 2), f.resize(wrapped, stored, false));
        f.write(to, wrapped);
    }
    let greatest = (u128::MAX >> (128 - bits + u32::from(signed))) as i128;
    let [above, below] = [greatest, if signed { greatest.wrapping_add(1) } else { 0 }].map(|limit| f.like(a, limit));
    let limit = f.b.select(result.is_negative, below, above);
    let exceeds = f.b.compare(Compare::UGt, result.magnitude, limit);
    Some(f.b.binary(Binary::Or, exceeds, result.is_too_great))
}
