//! Exact floating-point arithmetic on the bits of constants. Rounding is to nearest, ties to even.

use crate::{BinaryOp, FloatKind, Program, Type, TypeKind};
use rustc_apfloat::{Float, FloatConvert, Round, Status, ieee};
use std::cmp::Ordering;
use target::LongDouble;

pub use rustc_apfloat::Category as FloatCategory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFormat {
    BFloat,
    Half,
    Single,
    Double,
    X87,
    Quad,
}

/// Evaluates `$body` with `$float` naming the format's type.
macro_rules! with_format {
    ($format:expr, $float:ident => $body:expr) => {
        with_format!($format, $float => $body;
            BFloat BFloat, Half Half, Single Single, Double Double, X87 X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $float:ident => $body:expr; $($variant:ident $ty:ident),*) => {
        match $format {
            $(FloatFormat::$variant => {
                type $float = ieee::$ty;
                $body
            })*
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestAway,
    NearestEven,
}

impl FloatFormat {
    pub fn bits(self) -> u32 {
        with_format!(self, F => F::BITS as u32)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    /// Decimal or hexadecimal digits with their exponent, and no suffix.
    pub fn parse(self, digits: &str) -> Option<u128> {
        with_format!(self, F => F::from_str_r(digits, Round::NearestTiesToEven).ok().map(|parsed| parsed.value.to_bits()))
    }

    pub fn convert(self, bits: u128, to: FloatFormat) -> u128 {
        if self == to {
            return bits;
        }
        // Every other format's values are also the widest one's.
        let wide: ieee::Quad = with_format!(self, F => F::from_bits(bits).convert(&mut false).value);
        with_format!(to, F => FloatConvert::<F>::convert(wide, &mut false).value.to_bits())
    }

    /// `value` holds an `unsigned __int128`'s bits unless `is_signed`.
    pub fn from_int(self, value: i128, is_signed: bool) -> u128 {
        with_format!(self, F => if is_signed { F::from_i128(value) } else { F::from_u128(value as u128) }.value.to_bits())
    }

    /// Truncates. `None` if the result does not fit.
    pub fn to_int(self, bits: u128, width: u32, is_signed: bool) -> Option<i128> {
        let width = width as usize;
        let result = with_format!(self, F => {
            let whole = F::from_bits(bits).round_to_integral(Round::TowardZero).value;
            let whole = if whole.is_zero() { F::ZERO } else { whole };
            if is_signed { whole.to_i128(width) } else { whole.to_u128(width).map(|value| value as i128) }
        });
        (!result.status.contains(Status::INVALID_OP)).then_some(result.value)
    }

    pub fn from_f64(self, value: f64) -> u128 {
        FloatFormat::Double.convert(value.to_bits().into(), self)
    }

    pub fn to_f64(self, bits: u128) -> f64 {
        f64::from_bits(self.convert(bits, FloatFormat::Double) as u64)
    }

    /// The result, and whether it is mathematically defined. The remainder is `fmod`'s.
    pub fn arithmetic(self, op: BinaryOp, left: u128, right: u128) -> (u128, bool) {
        let result = with_format!(self, F => {
            let (left, right) = (F::from_bits(left), F::from_bits(right));
            match op {
                BinaryOp::Add => left + right,
                BinaryOp::Subtract => left - right,
                BinaryOp::Multiply => left * right,
                BinaryOp::Divide => left / right,
                _ => left.c_fmod(right),
            }
            .map(F::to_bits)
        });
        (result.value, !result.status.intersects(Status::INVALID_OP | Status::DIV_BY_ZERO))
    }

    pub fn fused_multiply_add(self, left: u128, right: u128, addend: u128) -> u128 {
        with_format!(self, F => F::from_bits(left).mul_add(F::from_bits(right), F::from_bits(addend)).value.to_bits())
    }

    pub fn round(self, bits: u128, rounding: Rounding) -> u128 {
        let round = match rounding {
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
            Rounding::TowardZero => Round::TowardZero,
            Rounding::NearestAway => Round::NearestTiesToAway,
            Rounding::NearestEven => Round::NearestTiesToEven,
        };
        with_format!(self, F => F::from_bits(bits).round_to_integral(round).value.to_bits())
    }

    /// Multiplies by a power of two.
    pub fn scale(self, bits: u128, exponent: i32) -> u128 {
        with_format!(self, F => F::from_bits(bits).scalbn(exponent).to_bits())
    }

    pub fn compare(self, left: u128, right: u128) -> Option<Ordering> {
        with_format!(self, F => F::from_bits(left).partial_cmp(&F::from_bits(right)))
    }

    /// Subnormal numbers count as normal.
    pub fn category(self, bits: u128) -> FloatCategory {
        with_format!(self, F => F::from_bits(bits).category())
    }

    pub fn is_subnormal(self, bits: u128) -> bool {
        with_format!(self, F => F::from_bits(bits).is_denormal())
    }

    pub fn is_signaling(self, bits: u128) -> bool {
        with_format!(self, F => F::from_bits(bits).is_signaling())
    }

    pub fn infinity(self) -> u128 {
        with_format!(self, F => F::INFINITY.to_bits())
    }

    pub fn nan(self, payload: Option<u128>, is_signaling: bool) -> u128 {
        with_format!(self, F => if is_signaling { F::snan(payload) } else { F::qnan(payload) }.to_bits())
    }
}

impl Program<'_> {
    /// `long double` has the host's format, in which constant expressions compute.
    pub fn float_format(&self, ty: Type) -> Option<FloatFormat> {
        let TypeKind::Float(kind) = self.kind(ty) else { return None };
        Some(match kind {
            FloatKind::BFloat => FloatFormat::BFloat,
            FloatKind::Half => FloatFormat::Half,
            FloatKind::Float => FloatFormat::Single,
            FloatKind::Double => FloatFormat::Double,
            FloatKind::LongDouble if self.target.host.data.long_double == LongDouble::Double => FloatFormat::Double,
            FloatKind::LongDouble if self.target.host.data.long_double == LongDouble::X87 => FloatFormat::X87,
            FloatKind::LongDouble | FloatKind::Quad => FloatFormat::Quad,
        })
    }

    pub fn parse_float(&self, digits: &str, ty: Type) -> Option<u128> {
        self.float_format(ty)?.parse(digits)
    }
}

#[cfg(test)]
mod tests {
    use super::FloatFormat::*;

    #[test]
    fn literals_round_as_ieee_754_says() {
        assert_eq!(Single.parse("0.1"), Some(0.1f32.to_bits().into()));
        assert_eq!(Double.parse("0x1.8p1"), Some(3f64.to_bits().into()));
        assert_eq!(Double.parse("1.e2"), Some(100f64.to_bits().into()));
        assert_eq!(Half.parse("65520"), Some(0x7c00));
        assert_eq!(X87.parse(".5"), Some(0x3ffe_8000_0000_0000_0000));
    }

    #[test]
    fn conversion_to_an_integer_truncates_or_fails() {
        assert_eq!(Double.to_int(Double.from_f64(-0.5), 32, false), Some(0));
        assert_eq!(Double.to_int(Double.from_f64(-128.9), 8, true), Some(-128));
        assert_eq!(Double.to_int(Double.from_f64(256.0), 8, false), None);
    }
}
