//! Floating-point functions. Those without an operation of their own are libdevice's.

use super::{Entry, Invocation, read_all};
use crate::arithmetic::widened;
use crate::frame::Frame;
use crate::place;
use cxx::library;
use ir::{Binary, Cast, Compare, Effects, Ternary, Unary, Value};

/// The `float` functions that `--use_fast_math` replaces by approximations.
const APPROXIMATED: &[&str] = &["sin", "cos", "tan", "sincos", "log", "log2", "log10", "exp", "exp10", "pow", "tanh"];

pub fn find(name: &str) -> Option<Entry> {
    if let Some((_, _, prototype)) = library::math_function(name) {
        return Some((function, prototype.len() - 1));
    }
    let bare = name.trim_start_matches('_');
    if library::split_precision(bare, class_test).is_some() {
        return Some((classify, 1));
    }
    if comparison(name).is_some() {
        return Some((compare, 2));
    }
    if name.strip_prefix("__").and_then(|name| name.strip_suffix('f')).is_some_and(|stem| APPROXIMATED.contains(&stem))
    {
        return Some((|f, call| Some(approximate(f, &call.name[2..call.name.len() - 1], &call.values())), 1));
    }
    Some(match name {
        "__sin2pif" | "__cos2pif" | "__sincos2pif" => (in_cycles, 1),
        "fpclassify" => (fpclassify, 6),
        "isinf_sign" => (infinity_sign, 1),
        "fdivide" | "fdividef" => (|f, call| Some(f.b.binary(Binary::FDiv, call.value(0), call.value(1))), 2),
        "__fdividef" => (|f, call| Some(f.call_external("__nv_fast_fdividef", ir::Type::F32, &call.values())), 2),
        "__float_as_int"
        | "__float_as_uint"
        | "__int_as_float"
        | "__uint_as_float"
        | "__double_as_longlong"
        | "__longlong_as_double" => (|f, call| Some(f.b.cast(Cast::Bits, call.value(0), call.result_type(f.p))), 1),
        _ if ["__ffma2_r", "__fadd2_r", "__fmul2_r"].iter().any(|prefix| name.starts_with(prefix)) => (paired, 2),
        _ if name.starts_with("__nv_fp128_") => (quadruple, 0),
        _ => return None,
    })
}

/// `__fmaf_rd` is libdevice's `__nv_fmaf_rd`.
pub fn same_name(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let name = format!("__nv_{}", call.name.trim_start_matches('_'));
    Some(f.call_external(&name, call.result_type(f.p), &call.values()))
}

fn quadruple(f: &mut Frame, call: &Invocation) -> Option<Value> {
    f.fail(format!("warpcc has no 128-bit floating point, which '{}' needs", call.name));
    None
}

/// A function whose result has the type of its first argument.
pub fn libdevice(f: &mut Frame, stem: &str, arguments: &[Value]) -> Value {
    let ty = f.b.ty(arguments[0]);
    f.call_external(&libdevice_name(stem, ty), ty, arguments)
}

fn libdevice_name(stem: &str, ty: ir::Type) -> String {
    format!("__nv_{stem}{}", if ty == ir::Type::F32 { "f" } else { "" })
}

fn approximate(f: &mut Frame, stem: &str, arguments: &[Value]) -> Value {
    const FIRST_WITH_TANH: u32 = 75;
    match stem {
        "tanh" if f.p.target.arch.sm < FIRST_WITH_TANH => libdevice(f, stem, arguments),
        "tanh" => f.ptx("tanh.approx.f32 %0, %1;", &[ir::Type::F32], arguments, Effects::NONE)[0],
        "sincos" => f.call_external("__nv_fast_sincosf", ir::Type::Void, arguments),
        _ => f.call_external(&format!("__nv_fast_{stem}f"), ir::Type::F32, arguments),
    }
}

/// Whole cycles go first, since the approximations are good only from -π to π.
fn in_cycles(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (mut arguments, cycles) = (call.values(), call.value(0));
    let whole = f.b.unary(Unary::RoundEven, cycles);
    let fraction = f.b.binary(Binary::FSub, cycles, whole);
    let is_zero = f.compare_with(Compare::FEq, cycles, 0);
    let (fraction, turn) = (f.b.select(is_zero, cycles, fraction), f.b.f32(std::f32::consts::TAU));
    arguments[0] = f.b.binary(Binary::FMul, fraction, turn);
    Some(approximate(f, call.name.trim_start_matches('_').strip_suffix("2pif")?, &arguments))
}

fn function(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (stem, ..) = library::math_function(call.name)?;
    let (arguments, result) = (call.values(), call.result_type(f.p));
    let ty = arguments.iter().map(|&argument| f.b.ty(argument)).find(|ty| ty.is_float()).unwrap_or(result);
    Some(match (stem, &arguments[..]) {
        ("fabs", &[x]) => f.b.unary(Unary::FAbs, x),
        ("sqrt", &[x]) => f.b.unary(Unary::Sqrt, x),
        ("floor", &[x]) => f.b.unary(Unary::Floor, x),
        ("ceil", &[x]) => f.b.unary(Unary::Ceil, x),
        ("trunc", &[x]) => f.b.unary(Unary::FTrunc, x),
        ("rint" | "nearbyint" | "roundeven", &[x]) => f.b.unary(Unary::RoundEven, x),
        ("fmin", &[x, y]) => f.b.binary(Binary::FMin, x, y),
        ("fmax", &[x, y]) => f.b.binary(Binary::FMax, x, y),
        ("copysign", &[x, y]) => f.b.binary(Binary::CopySign, x, y),
        ("fma", &[x, y, z]) => f.b.ternary(Ternary::Fma, [x, y, z]),
        ("huge_val" | "inf", _) => f.b.body.constant(ty, exponent_mask(ty)),
        ("lrint" | "lround", _) => f.call_external(&libdevice_name(&format!("l{stem}"), ty), result, &arguments),
        ("scalbln", &[x, exponent]) => {
            let exponent = f.with_constant(Binary::SMin, exponent, i32::MAX.into());
            let exponent = f.with_constant(Binary::SMax, exponent, i32::MIN.into());
            let exponent = f.resize(exponent, ir::Type::I32, true);
            libdevice(f, "scalbn", &[x, exponent])
        }
        _ if ty == ir::Type::F32 && f.p.target.float.approximate_functions && APPROXIMATED.contains(&stem) => {
            approximate(f, stem, &arguments)
        }
        _ => f.call_external(&libdevice_name(stem, ty), result, &arguments),
    })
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

fn class_test(stem: &str) -> Option<fn(&mut Frame, Value) -> Value> {
    Some(match stem {
        "isnan" => is_nan,
        "isinf" => is_infinite,
        "isfinite" | "finite" => is_finite,
        "isnormal" => is_normal,
        "signbit" => is_negative,
        _ => return None,
    })
}

fn operand(f: &mut Frame, call: &Invocation, index: usize) -> Option<Value> {
    let value = widened(f, call.value(index), call.arguments[index].ty);
    f.b.ty(value).is_float().then_some(value)
}

fn classify(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (.., test) = library::split_precision(call.name.trim_start_matches('_'), class_test)?;
    let x = operand(f, call, 0)?;
    Some(test(f, x))
}

fn infinity_sign(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (x, [minus, zero, plus]) = (operand(f, call, 0)?, [-1, 0, 1].map(|value| f.int32(value)));
    let (is_negative, is_infinite) = (is_negative(f, x), is_infinite(f, x));
    let sign = f.b.select(is_negative, minus, plus);
    Some(f.b.select(is_infinite, sign, zero))
}

/// The first five arguments are the results for a NaN, an infinity, a normal number, a subnormal one and zero.
fn fpclassify(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let x = operand(f, call, 5)?;
    let bits = f.bits_of(x);
    let magnitude = f.with_constant(Binary::Shl, bits, 1);
    let tests = [is_nan(f, x), is_infinite(f, x), is_normal(f, x), f.is_nonzero(magnitude)];
    Some((0..4).rev().fold(call.value(4), |rest, index| f.b.select(tests[index], call.value(index), rest)))
}

fn comparison(name: &str) -> Option<Compare> {
    Some(match name {
        "isgreater" => Compare::FGt,
        "isgreaterequal" => Compare::FGe,
        "isless" => Compare::FLt,
        "islessequal" => Compare::FLe,
        "islessgreater" => Compare::FNe,
        "isunordered" => Compare::Unordered,
        _ => return None,
    })
}

fn compare(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (left, right) = (operand(f, call, 0)?, operand(f, call, 1)?);
    Some(f.b.compare(comparison(call.name)?, left, right))
}

/// `__fadd2_rn_impl` and its kin work on both halves of a `float2` at once.
fn paired(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let rounding = match call.name.get(8..10)? {
        "rd" => "rm",
        "ru" => "rp",
        other => other,
    };
    let flush = if f.p.target.float.flush_denormals { ".ftz" } else { "" };
    let pair = |index| {
        let object = call.object(f, index);
        read_all(f, object, ir::Type::I64, 1)[0]
    };
    let operands: Vec<_> = (0..call.arguments.len()).map(pair).collect();
    let third = if operands.len() == 3 { ", %3" } else { "" };
    let template = format!("{}.{rounding}{flush}.f32x2 %0, %1, %2{third};", &call.name[3..6]);
    let result = f.ptx(template, &[ir::Type::I64], &operands, Effects::NONE);
    place::store(f, call.destination?.into(), &result);
    None
}
