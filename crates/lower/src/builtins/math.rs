//! Floating-point functions. Those without an operation of their own are libdevice's.

use super::{Invocation, read_all};
use crate::arithmetic::widened;
use crate::frame::Frame;
use crate::place;
use cxx::Rounding;
use cxx::builtins::{Math, NumberClass, Paired, Real, Relation};
use ir::{Binary, Cast, Compare, Effects, Ternary, Unary, Value};

pub fn lower(f: &mut Frame, call: &Invocation, function: Math) -> Option<Value> {
    match function {
        Math::Real(real) => Some(real_function(f, call, real)),
        Math::Approximate(real) => Some(approximate(f, real, &call.values())),
        Math::InCycles(real) => Some(in_cycles(f, call, real)),
        Math::Is(class) => classify(f, call, class),
        Math::InfinitySign => infinity_sign(f, call),
        Math::Classify => fpclassify(f, call),
        Math::Compare(relation) => compare(f, call, relation),
        Math::Divide => Some(f.b.binary(Binary::FDiv, call.value(0), call.value(1))),
        Math::FastDivide => Some(f.call_external("__nv_fast_fdividef", ir::Type::F32, &call.values())),
        Math::Reinterpret => Some(f.b.cast(Cast::Bits, call.value(0), call.result_type(f.p))),
        Math::Paired(op, rounding) => paired(f, call, op, rounding),
        Math::Quadruple => {
            f.fail(format!("warpcc has no 128-bit floating point, which '{}' needs", call.name));
            None
        }
    }
}

/// `__fmaf_rd` is libdevice's `__nv_fmaf_rd`.
pub fn same_name(f: &mut Frame, call: &Invocation) -> Value {
    let name = format!("__nv_{}", call.name.trim_start_matches('_'));
    f.call_external(&name, call.result_type(f.p), &call.values())
}

/// A function whose result has the type of its first argument.
pub fn libdevice(f: &mut Frame, stem: &str, arguments: &[Value]) -> Value {
    let ty = f.b.ty(arguments[0]);
    f.call_external(&libdevice_name(stem, ty), ty, arguments)
}

fn libdevice_name(stem: &str, ty: ir::Type) -> String {
    format!("__nv_{stem}{}", if ty == ir::Type::F32 { "f" } else { "" })
}

fn approximate(f: &mut Frame, real: Real, arguments: &[Value]) -> Value {
    const FIRST_WITH_TANH: u32 = 75;
    match real {
        Real::Tanh if f.p.target.arch.sm < FIRST_WITH_TANH => libdevice(f, real.name(), arguments),
        Real::Tanh => f.ptx("tanh.approx.f32 %0, %1;", &[ir::Type::F32], arguments, Effects::NONE)[0],
        Real::Sincos => f.call_external("__nv_fast_sincosf", ir::Type::Void, arguments),
        _ => f.call_external(&format!("__nv_fast_{real}f"), ir::Type::F32, arguments),
    }
}

/// Whole cycles go first, since the approximations are good only from -π to π.
fn in_cycles(f: &mut Frame, call: &Invocation, real: Real) -> Value {
    let (mut arguments, cycles) = (call.values(), call.value(0));
    let whole = f.b.unary(Unary::RoundEven, cycles);
    let fraction = f.b.binary(Binary::FSub, cycles, whole);
    let is_zero = f.compare_with(Compare::FEq, cycles, 0);
    let (fraction, turn) = (f.b.select(is_zero, cycles, fraction), f.b.f32(std::f32::consts::TAU));
    arguments[0] = f.b.binary(Binary::FMul, fraction, turn);
    approximate(f, real, &arguments)
}

fn real_function(f: &mut Frame, call: &Invocation, real: Real) -> Value {
    let (arguments, result) = (call.values(), call.result_type(f.p));
    let ty = arguments.iter().map(|&argument| f.b.ty(argument)).find(|ty| ty.is_float()).unwrap_or(result);
    match (real, &arguments[..]) {
        (Real::Fabs, &[x]) => f.b.unary(Unary::FAbs, x),
        (Real::Sqrt, &[x]) => f.b.unary(Unary::Sqrt, x),
        (Real::Floor, &[x]) => f.b.unary(Unary::Floor, x),
        (Real::Ceil, &[x]) => f.b.unary(Unary::Ceil, x),
        (Real::Trunc, &[x]) => f.b.unary(Unary::FTrunc, x),
        (Real::Rint | Real::Nearbyint | Real::Roundeven, &[x]) => f.b.unary(Unary::RoundEven, x),
        (Real::Fmin, &[x, y]) => f.b.binary(Binary::FMin, x, y),
        (Real::Fmax, &[x, y]) => f.b.binary(Binary::FMax, x, y),
        (Real::Copysign, &[x, y]) => f.b.binary(Binary::CopySign, x, y),
        (Real::Fma, &[x, y, z]) => f.b.ternary(Ternary::Fma, [x, y, z]),
        (Real::HugeVal | Real::Inf, _) => f.b.body.constant(ty, exponent_mask(ty)),
        (Real::Lrint | Real::Lround, _) => {
            let wide = f.call_external(&libdevice_name(&format!("l{real}"), ty), ir::Type::I64, &arguments);
            f.resize(wide, result, true)
        }
        (Real::Scalbln, &[x, exponent]) => {
            let exponent = f.with_constant(Binary::SMin, exponent, i32::MAX.into());
            let exponent = f.with_constant(Binary::SMax, exponent, i32::MIN.into());
            let exponent = f.resize(exponent, ir::Type::I32, true);
            libdevice(f, "scalbn", &[x, exponent])
        }
        _ if ty == ir::Type::F32 && f.p.target.float.approximate_functions && real.has_approximation() => {
            approximate(f, real, &arguments)
        }
        _ => f.call_external(&libdevice_name(real.name(), ty), result, &arguments),
    }
}

fn exponent_mask(ty: ir::Type) -> u64 {
    if ty == ir::Type::F32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() }
}

/// Of the type of `other`.
pub fn infinity(f: &mut Frame, other: Value) -> Value {
    let ty = f.b.ty(other);
    f.b.body.constant(ty, exponent_mask(ty))
}

fn compare_with_infinity(f: &mut Frame, op: Compare, x: Value) -> Value {
    let (magnitude, infinity) = (f.b.unary(Unary::FAbs, x), infinity(f, x));
    f.b.compare(op, magnitude, infinity)
}

pub fn is_infinite(f: &mut Frame, x: Value) -> Value {
    compare_with_infinity(f, Compare::FEq, x)
}

pub fn is_finite(f: &mut Frame, x: Value) -> Value {
    compare_with_infinity(f, Compare::FLt, x)
}

fn is_nan(f: &mut Frame, x: Value) -> Value {
    f.b.compare(Compare::Unordered, x, x)
}

fn is_negative(f: &mut Frame, x: Value) -> Value {
    let bits = f.bits_of(x);
    f.compare_with(Compare::SLt, bits, 0)
}

fn is_normal(f: &mut Frame, x: Value) -> Value {
    let (mask, bits) = (exponent_mask(f.b.ty(x)), f.bits_of(x));
    let exponent = f.with_constant(Binary::And, bits, mask.into());
    let (is_not_tiny, is_finite) = (f.is_nonzero(exponent), f.compare_with(Compare::Ne, exponent, mask.into()));
    f.b.binary(Binary::And, is_not_tiny, is_finite)
}

fn operand(f: &mut Frame, call: &Invocation, index: usize) -> Option<Value> {
    let value = widened(f, call.value(index), call.arguments[index].ty);
    f.b.ty(value).is_float().then_some(value)
}

fn classify(f: &mut Frame, call: &Invocation, class: NumberClass) -> Option<Value> {
    let x = operand(f, call, 0)?;
    Some(match class {
        NumberClass::Nan => is_nan(f, x),
        NumberClass::Infinite => is_infinite(f, x),
        NumberClass::Finite => is_finite(f, x),
        NumberClass::Normal => is_normal(f, x),
        NumberClass::Negative => is_negative(f, x),
    })
}

fn infinity_sign(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (x, [minus, zero, plus]) = (operand(f, call, 0)?, [-1, 0, 1].map(|value| f.int32(value)));
    let (is_negative, is_infinite) = (is_negative(f, x), is_infinite(f, x));
    let sign = f.b.select(is_negative, minus, plus);
    Some(f.b.select(is_infinite, sign, zero))
}

fn fpclassify(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let x = operand(f, call, 5)?;
    let bits = f.bits_of(x);
    let magnitude = f.with_constant(Binary::Shl, bits, 1);
    let tests = [is_nan(f, x), is_infinite(f, x), is_normal(f, x), f.is_nonzero(magnitude)];
    Some((0..4).rev().fold(call.value(4), |rest, index| f.b.select(tests[index], call.value(index), rest)))
}

fn compare(f: &mut Frame, call: &Invocation, relation: Relation) -> Option<Value> {
    let op = match relation {
        Relation::Greater => Compare::FGt,
        Relation::GreaterOrEqual => Compare::FGe,
        Relation::Less => Compare::FLt,
        Relation::LessOrEqual => Compare::FLe,
        Relation::LessOrGreater => Compare::FNe,
        Relation::Unordered => Compare::Unordered,
    };
    let (left, right) = (operand(f, call, 0)?, operand(f, call, 1)?);
    Some(f.b.compare(op, left, right))
}

fn paired(f: &mut Frame, call: &Invocation, op: Paired, rounding: Rounding) -> Option<Value> {
    let rounding = match rounding {
        Rounding::Down => "rm",
        Rounding::Up => "rp",
        Rounding::TowardZero => "rz",
        Rounding::NearestEven | Rounding::NearestAway => "rn",
    };
    let flush = if f.p.target.float.flush_denormals { ".ftz" } else { "" };
    let pair = |index| {
        let object = call.object(f, index);
        read_all(f, object, ir::Type::I64, 1)[0]
    };
    let operands: Vec<_> = (0..call.arguments.len()).map(pair).collect();
    let third = if operands.len() == 3 { ", %3" } else { "" };
    let template = format!("{op}.{rounding}{flush}.f32x2 %0, %1, %2{third};");
    let result = f.ptx(template, &[ir::Type::I64], &operands, Effects::NONE);
    place::store(f, call.destination?.into(), &result);
    None
}
