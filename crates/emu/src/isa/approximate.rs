//! The `.approx` functions of single precision, as polynomials that vectorise. They are computed in double precision,
//! and are much closer than the ISA's bounds.

use std::f64::consts::{LN_2, LOG2_E, TAU};

/// Adding it leaves the nearest integer in the lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// The first terms of a series, each of which is the one before times `x` and a ratio.
#[inline(always)]
fn series<const TERMS: usize>(x: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut coefficients, mut sum) = ([1.0; TERMS], 0.0);
    for index in 1..TERMS {
        coefficients[index] = coefficients[index - 1] * ratio(index as f64);
    }
    for index in (0..TERMS).rev() {
        sum = sum * x + coefficients[index];
    }
    sum
}

/// Two to a power, as a scale and the fraction's excess over one.
#[inline(always)]
fn power(x: f64) -> (f64, f64) {
    let x = x.clamp(-200.0, 200.0);
    let shifted = x + ROUNDER;
    let rest = (x - (shifted - ROUNDER)) * LN_2;
    (f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52), rest * series::<8>(rest, |n| 1.0 / (n + 1.0)))
}

#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    let (scale, excess) = power(x.into());
    (scale * (1.0 + excess)) as f32
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let (scale, excess) = power(f64::from(x.abs()) * (2.0 * LOG2_E));
    let less_one = (scale - 1.0) + scale * excess;
    ((less_one / (less_one + 2.0)) as f32).copysign(x)
}

#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let bits = f64::from(x).to_bits();
    let exponent = bits.wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits()) as i64 >> 52;
    let fraction = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52));
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let logarithm = 2.0 * LOG2_E * ratio * series::<6>(ratio * ratio, |n| (2.0 * n - 1.0) / (2.0 * n + 1.0));
    let special = if x == 0.0 {
        f32::NEG_INFINITY
    } else if x > 0.0 {
        x
    } else {
        f32::NAN
    };
    if x > 0.0 && x < f32::INFINITY { (f64::from(exponent as i32) + logarithm) as f32 } else { special }
}

#[inline(always)]
fn sine_of_turns(turns: f64) -> f32 {
    let within = turns - (turns + ROUNDER - ROUNDER);
    let folded = if within.abs() <= 0.25 { within } else { 0.5f64.copysign(within) - within };
    let angle = TAU * folded.clamp(-0.25, 0.25);
    let sine = (angle * series::<7>(angle * angle, |n| -1.0 / (2.0 * n * (2.0 * n + 1.0)))) as f32;
    if turns.is_finite() { sine } else { f32::NAN }
}

#[inline(always)]
pub fn sin(x: f32) -> f32 {
    if x == 0.0 { x } else { sine_of_turns(f64::from(x) * (1.0 / TAU)) }
}

#[inline(always)]
pub fn cos(x: f32) -> f32 {
    sine_of_turns(f64::from(x) * (1.0 / TAU) + 0.25)
}
