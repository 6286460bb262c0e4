//! Exact conversions between `long double` or `__float128`, which stay in memory, and the types that a device computes with.

use crate::abi;
use crate::arithmetic;
use crate::frame::Frame;
use crate::place::Place;
use cxx::{FloatFormat, Program, Type};
use ir::{Binary, Cast, Compare, Unary, Value};

const WIDE_BIAS: i128 = 16383;
const WIDE_NOT_FINITE: i128 = 0x7fff;

/// A binary format by the bits after the point of its significand, and those of its exponent.
#[derive(Clone, Copy)]
struct Shape {
    fraction: i128,
    exponent: i128,
}

impl Shape {
    fn of(format: FloatFormat) -> Shape {
        let (fraction, exponent) = match format {
            FloatFormat::BFloat => (7, 8),
            FloatFormat::Half => (10, 5),
            FloatFormat::Single => (23, 8),
            FloatFormat::Double => (52, 11),
            FloatFormat::X87 => (63, 15),
            FloatFormat::Quad => (112, 15),
        };
        Shape { fraction, exponent }
    }

    fn bias(self) -> i128 {
        (1 << (self.exponent - 1)) - 1
    }

    fn infinity(self) -> i128 {
        ((1 << self.exponent) - 1) << self.fraction
    }
}

/// The format of `wide`, if it converts to and from `other` here. A 128-bit integer would have to be rounded.
pub fn format_for(p: &Program, wide: Type, other: Type) -> Option<FloatFormat> {
    let is_pair =
        wide.unqualified() == Type::LONG_DOUBLE && p.target.host.data.long_double == target::LongDouble::DoubleDouble;
    let is_narrow =
        p.int_format(other).is_some_and(|(bits, _)| bits <= 64) || p.is_floating(other) && !p.is_wide_float(other);
    p.float_format(wide).filter(|_| p.is_wide_float(wide) && is_narrow && !is_pair)
}

/// Where the sign and the exponent start. Only x87 stores the significand's leading bit.
fn head_position(format: FloatFormat) -> i128 {
    i128::from(format.bits()) - 16
}

fn clamped(f: &mut Frame, value: Value, most: i128) -> Value {
    let (is_low, is_high) = (f.compare_with(Compare::SLt, value, 0), f.compare_with(Compare::SGt, value, most));
    let (least, most) = (f.like(value, 0), f.like(value, most));
    let value = f.b.select(is_low, least, value);
    f.b.select(is_high, most, value)
}

fn subtracted_from(f: &mut Frame, constant: i128, value: Value) -> Value {
    let constant = f.like(value, constant);
    f.b.binary(Binary::Sub, constant, value)
}

fn negated_if(f: &mut Frame, condition: Value, value: Value) -> Value {
    let negated = subtracted_from(f, 0, value);
    f.b.select(condition, negated, value)
}

/// A wide number taken apart. Its significand is an `I128` that has the leading bit.
struct Parts {
    is_negative: Value,
    exponent: Value,
    significand: Value,
    fraction_bits: i128,
}

fn read(f: &mut Frame, source: Place, format: FloatFormat) -> Parts {
    let (bits, fraction_bits) = (f.read(source, ir::Type::I128), Shape::of(format).fraction);
    let head = f.with_constant(Binary::LShr, bits, head_position(format));
    let head = f.resize(head, ir::Type::I32, false);
    let (sign, exponent) =
        (f.with_constant(Binary::And, head, 0x8000), f.with_constant(Binary::And, head, WIDE_NOT_FINITE));
    let is_normal = f.is_nonzero(exponent);
    let leading = f.resize(is_normal, ir::Type::I128, false);
    let leading = f.with_constant(Binary::Shl, leading, fraction_bits);
    let fraction = f.with_constant(Binary::And, bits, (1 << fraction_bits) - 1);
    Parts {
        is_negative: f.is_nonzero(sign),
        exponent,
        significand: f.b.binary(Binary::Or, leading, fraction),
        fraction_bits,
    }
}

/// The value of the wide number in `source` as a `to`.
pub fn narrow(f: &mut Frame, source: Place, format: FloatFormat, to: Type) -> Value {
    let (parts, held) = (read(f, source, format), abi::value_type(f.p, to));
    match f.p.float_format(to) {
        Some(target) => {
            let magnitude = rounded(f, &parts, Shape::of(target));
            let sign = f.resize(parts.is_negative, ir::Type::I128, false);
            let sign = f.with_constant(Binary::Shl, sign, i128::from(target.bits()) - 1);
            let bits = f.b.binary(Binary::Or, sign, magnitude);
            let bits = f.resize(bits, held.as_int(), false);
            f.b.cast(Cast::Bits, bits, held)
        }
        None if held == ir::Type::I1 => f.is_nonzero(parts.significand),
        None => {
            let shift = subtracted_from(f, WIDE_BIAS + parts.fraction_bits, parts.exponent);
            let shift = clamped(f, shift, 127);
            let whole = f.b.binary(Binary::LShr, parts.significand, shift);
            let whole = f.resize(whole, ir::Type::I64, false);
            let signed = negated_if(f, parts.is_negative, whole);
            f.resize(signed, held, false)
        }
    }
}

/// The bits of the nearest magnitude of the `target` shape, with ties to even.
fn rounded(f: &mut Frame, parts: &Parts, target: Shape) -> Value {
    let &Parts { exponent, significand, fraction_bits, .. } = parts;
    let (least_normal, dropped) = (WIDE_BIAS + 1 - target.bias(), fraction_bits - target.fraction);
    let below = subtracted_from(f, least_normal, exponent);
    let below = clamped(f, below, target.fraction + 2);
    let shift = f.with_constant(Binary::Add, below, dropped);
    let (kept, unit) = (f.b.binary(Binary::LShr, significand, shift), f.like(significand, 1));
    let half_shift = f.with_constant(Binary::Sub, shift, 1);
    let (half, is_odd) = (f.b.binary(Binary::Shl, unit, half_shift), f.with_constant(Binary::And, kept, 1));
    let under_half = f.with_constant(Binary::Sub, half, 1);
    let raised = [under_half, is_odd].into_iter().fold(significand, |sum, part| f.b.binary(Binary::Add, sum, part));
    let nearest = f.b.binary(Binary::LShr, raised, shift);

    // The leading bit, and any carry out of the significand, add to the exponent.
    let above = f.with_constant(Binary::Sub, exponent, least_normal);
    let above = clamped(f, above, 2 * target.bias());
    let above = f.resize(above, ir::Type::I128, false);
    let above = f.with_constant(Binary::Shl, above, target.fraction);
    let finite = f.b.binary(Binary::Add, above, nearest);
    let (overflows, infinity) =
        (f.compare_with(Compare::UGt, finite, target.infinity()), f.like(finite, target.infinity()));
    let number = f.b.select(overflows, infinity, finite);

    let is_special = f.compare_with(Compare::Eq, exponent, WIDE_NOT_FINITE);
    let has_payload = f.compare_with(Compare::Ne, significand, 1 << fraction_bits);
    let is_nan = f.b.binary(Binary::And, is_special, has_payload);
    let nan = f.with_constant(Binary::Or, kept, target.infinity() | 1 << (target.fraction - 1));
    f.b.select(is_nan, nan, number)
}

/// Stores `value`, which has the type `from`, as a wide number.
pub fn widen(f: &mut Frame, value: Value, from: Type, to: Place, format: FloatFormat) {
    let (is_negative, magnitude, scale, is_finite) = if f.p.is_floating(from) {
        let value = arithmetic::convert_scalar(f, value, from, Type::DOUBLE);
        double_parts(f, value)
    } else {
        let is_signed = abi::is_signed(f.p, from);
        let value = f.resize(value, ir::Type::I64, is_signed);
        let is_negative = if is_signed { f.compare_with(Compare::SLt, value, 0) } else { f.b.bool(false) };
        (is_negative, negated_if(f, is_negative, value), f.int32(0), f.b.bool(true))
    };
    let zeros = f.b.unary(Unary::Clz, magnitude);
    let zeros = f.resize(zeros, ir::Type::I32, false);
    let exponent = f.b.binary(Binary::Sub, scale, zeros);
    let exponent = f.with_constant(Binary::Add, exponent, WIDE_BIAS + 63);
    let (is_nonzero, zero, special) = (f.is_nonzero(magnitude), f.int32(0), f.like(exponent, WIDE_NOT_FINITE));
    let exponent = f.b.select(is_nonzero, exponent, zero);
    let exponent = f.b.select(is_finite, exponent, special);
    let negative = f.with_constant(Binary::Or, exponent, 0x8000);
    let head = f.b.select(is_negative, negative, exponent);
    let head = f.resize(head, ir::Type::I128, false);
    let head = f.with_constant(Binary::Shl, head, head_position(format));

    let shift = f.with_constant(Binary::Add, zeros, Shape::of(format).fraction - 63);
    let significand = f.resize(magnitude, ir::Type::I128, false);
    let significand = f.b.binary(Binary::Shl, significand, shift);
    let stored = f.with_constant(Binary::And, significand, (1 << head_position(format)) - 1);
    let bits = f.b.binary(Binary::Or, head, stored);
    f.write(to, bits);
}

/// Whether a `double` is negative, its significand as an integer, the power of two that scales that, and whether it is finite.
fn double_parts(f: &mut Frame, value: Value) -> (Value, Value, Value, Value) {
    let (shape, bits) = (Shape::of(FloatFormat::Double), f.bits_of(value));
    let field = f.with_constant(Binary::And, bits, shape.infinity());
    let (is_normal, is_finite) = (f.is_nonzero(field), f.compare_with(Compare::Ne, field, shape.infinity()));
    let fraction = f.with_constant(Binary::And, bits, (1 << shape.fraction) - 1);
    let with_leading = f.with_constant(Binary::Or, fraction, 1 << shape.fraction);
    let significand = f.b.select(is_normal, with_leading, fraction);
    let exponent = f.with_constant(Binary::LShr, field, shape.fraction);
    let (exponent, least) = (f.resize(exponent, ir::Type::I32, false), f.int32(1));
    let exponent = f.b.select(is_normal, exponent, least);
    let scale = f.with_constant(Binary::Sub, exponent, shape.bias() + shape.fraction);
    (f.compare_with(Compare::SLt, bits, 0), significand, scale, is_finite)
}
