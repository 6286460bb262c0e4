//! Floating-point formats and exact rounding.

use ptx::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    NearestAway,
    Zero,
    Down,
    Up,
}

impl Rounding {
    /// Whether a directed rounding makes an inexact magnitude larger.
    #[inline(always)]
    fn is_outward(self, negative: bool) -> bool {
        self == if negative { Rounding::Down } else { Rounding::Up }
    }

    /// Drops the low `shift` bits of a magnitude.
    fn shift_right(self, magnitude: u64, shift: u32, negative: bool) -> u64 {
        let wide = (u128::from(magnitude) << 64) >> shift.min(100);
        let (kept, dropped) = ((wide >> 64) as u64, wide as u64 | u64::from(shift > 64 && magnitude != 0));
        let half = 1 << 63;
        let increases = match self {
            Rounding::Nearest => dropped > half || (dropped == half && kept & 1 == 1),
            Rounding::NearestAway => dropped >= half,
            _ => dropped != 0 && self.is_outward(negative),
        };
        kept + u64::from(increases)
    }

    pub fn to_integral(self, value: f64) -> f64 {
        match self {
            Rounding::Nearest => value.round_ties_even(),
            Rounding::NearestAway => value.round(),
            Rounding::Zero => value.trunc(),
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
        }
    }
}

/// A binary format. A `f64` holds every value of every one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent: u32,
    fraction: u32,
}

impl Format {
    pub const F64: Format = Format { exponent: 11, fraction: 52 };
    pub const F32: Format = Format { exponent: 8, fraction: 23 };
    pub const TF32: Format = Format { exponent: 8, fraction: 10 };
    pub const BF16: Format = Format { exponent: 8, fraction: 7 };
    pub const F16: Format = Format { exponent: 5, fraction: 10 };
    const E5M2: Format = Format { exponent: 5, fraction: 2 };
    /// Has no infinity, and one NaN of each sign.
    const E4M3: Format = Format { exponent: 4, fraction: 3 };

    /// The format of a type, and how many values of it the type packs.
    pub fn of(ty: Type) -> Option<(Format, u32)> {
        let format = match ty {
            Type::F64 => Format::F64,
            Type::F32 => Format::F32,
            Type::Tf32 => return Some((Format::TF32, 1)),
            Type::Bf16 | Type::Bf16x2 => Format::BF16,
            Type::F16 | Type::F16x2 => Format::F16,
            Type::E5m2 | Type::E5m2x2 => Format::E5M2,
            Type::E4m3 | Type::E4m3x2 => Format::E4M3,
            _ => return None,
        };
        Some((format, ty.bits() / format.bits()))
    }

    pub fn bits(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The NaN that instructions produce.
    pub fn nan(self) -> u64 {
        self.sign() - 1
    }

    fn infinity(self) -> u64 {
        if self == Format::E4M3 { self.nan() } else { self.sign() - (1 << self.fraction) }
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The `index`th value of a packed word.
    pub fn unpack(self, bits: u64, index: u32) -> u64 {
        bits >> (index * self.bits()) & (self.sign() | self.nan())
    }

    /// Replaces a subnormal by the zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.nan() < 1 << self.fraction { bits & self.sign() } else { bits }
    }

    pub fn smallest_normal(self) -> f64 {
        self.decode(1 << self.fraction)
    }

    /// The quiet NaN that keeps the sign and the leading payload of a double-precision one.
    pub fn nan_like(self, double: u64) -> u64 {
        let payload = (double & ((1 << 52) - 1) | 1 << 51) >> (52 - self.fraction);
        ((double >> 63) * self.sign()) | self.infinity() | payload
    }

    /// Replaces an infinity by the largest finite value of its sign.
    pub fn finite(self, bits: u64) -> u64 {
        bits - u64::from(bits & self.nan() == self.infinity())
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Format::F64 => return f64::from_bits(bits),
            Format::F32 => return f32::from_bits(bits as u32).into(),
            _ => {}
        }
        let magnitude = bits & self.nan();
        let value = if magnitude < self.infinity() {
            let (exponent, fraction) = ((magnitude >> self.fraction) as i32, magnitude & ((1 << self.fraction) - 1));
            let significand = fraction | u64::from(exponent != 0) << self.fraction;
            let scale = exponent.max(1) - self.bias() - self.fraction as i32;
            significand as f64 * f64::from_bits(((scale + 1023) as u64) << 52)
        } else if magnitude == self.infinity() && self != Format::E4M3 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & self.sign() == 0 { value } else { -value }
    }

    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        let (bits, negative) = (value.to_bits(), value.is_sign_negative());
        if self == Format::F64 {
            return bits;
        } else if value.is_nan() {
            return self.nan();
        } else if value.is_infinite() {
            return self.infinity() | if negative { self.sign() } else { 0 };
        }
        let exponent = (bits >> 52 & 0x7ff) as i32;
        let significand = bits & ((1 << 52) - 1) | u64::from(exponent != 0) << 52;
        self.round(negative, significand, exponent.max(1) - 1075, rounding)
    }

    /// Rounds `significand` times two to the power of `scale`.
    pub fn round(self, negative: bool, significand: u64, scale: i32, rounding: Rounding) -> u64 {
        let sign = if negative { self.sign() } else { 0 };
        if significand == 0 {
            return sign;
        }
        let zeros = significand.leading_zeros();
        let exponent = scale + 63 - zeros as i32 + self.bias();
        let shift = 63 - self.fraction + (1 - exponent).max(0) as u32;
        // The leading bit, or a carry out of it, adds to the exponent field.
        let field = ((exponent.max(1) - 1) as u64) << self.fraction;
        let magnitude = field + rounding.shift_right(significand << zeros, shift, negative);
        let overflows = matches!(rounding, Rounding::Nearest | Rounding::NearestAway) || rounding.is_outward(negative);
        sign | magnitude.min(self.infinity() - u64::from(!overflows))
    }
}

/// `a + b`, with the last bit set if it is inexact, so that rounding it to a narrower format rounds only once.
#[inline(always)]
pub fn sum_rounded_to_odd(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    let (bits, is_inexact) = (sum.to_bits(), u64::from(error.abs() > 0.0));
    let odd = f64::from_bits(bits.wrapping_sub((bits ^ error.to_bits()) >> 63 & is_inexact) | is_inexact);
    if (sum == 0.0) & (rounding == Rounding::Down) { -(-a - b) } else { odd }
}

/// Rounds to single precision, in a form that vectorises. Ties do not go away from zero.
#[inline(always)]
pub fn narrowed(value: f64, rounding: Rounding) -> f32 {
    let nearest = value as f32;
    let (is_outward, near) = (rounding.is_outward(value < 0.0), f64::from(nearest).abs());
    let is_inward = !is_outward & (rounding != Rounding::Nearest);
    let steps = u32::from(is_outward & (near < value.abs())).wrapping_sub(u32::from(is_inward & (near > value.abs())));
    f32::from_bits(nearest.to_bits().wrapping_add(steps))
}

#[inline(always)]
pub fn narrowed_to_odd(value: f64) -> f32 {
    let cut = narrowed(value, Rounding::Zero);
    f32::from_bits(cut.to_bits() | u32::from(f64::from(cut).abs() < value.abs()))
}

#[inline(always)]
pub fn half_to_single(half: u32) -> f32 {
    // A subnormal is a difference of two normal values, which no processor is slow at.
    let (magnitude, exponent) = (((half & 0x7fff) << 13) + (112 << 23), half & 0x7c00);
    let small = (f32::from_bits(magnitude + (1 << 23)) - f32::from_bits(113 << 23)).to_bits();
    let bits = if exponent == 0 {
        small
    } else if exponent == 0x7c00 {
        magnitude | 0x7f80_0000
    } else {
        magnitude
    };
    canonical(f32::from_bits(bits | (half & 0x8000) << 16))
}

/// Rounds to nearest.
#[inline(always)]
pub fn single_to_half(value: f32) -> u32 {
    let magnitude = value.to_bits() & 0x7fff_ffff;
    // Adding a half leaves a subnormal's bits at the end of the sum.
    let small = (f32::from_bits(magnitude) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let normal = ((magnitude + 0xfff + (magnitude >> 13 & 1)).wrapping_sub(112 << 23) >> 13).min(0x7c00);
    let bits = if magnitude < 113 << 23 { small } else { normal };
    if value.is_nan() { 0x7fff } else { bits | value.to_bits() >> 16 & 0x8000 }
}

/// Rounds to nearest.
#[inline(always)]
pub fn single_to_bfloat(value: f32) -> u32 {
    let bits = value.to_bits();
    if value.is_nan() { 0x7fff } else { bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16 }
}

/// Clamps to [0, 1]; NaN gives 0.
#[inline(always)]
pub fn saturate(value: f64) -> f64 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// The NaN that single-precision instructions produce.
#[inline(always)]
pub fn canonical(value: f32) -> f32 {
    // Integer operations, because the optimiser may take one floating-point NaN for another.
    let nan = u32::from(value.is_nan()).wrapping_neg();
    f32::from_bits((value.to_bits() | nan) ^ nan << 31)
}

/// Replaces a subnormal by the zero of its sign.
#[inline(always)]
pub fn flushed(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0f32.copysign(value) } else { value }
}
