//! Arithmetic on half precision and bfloat16, on the vector units. A sum is rounded to odd in a wider format, so that it
//! rounds only once.

use ptx::Type;

use crate::code::{Decoded, Decoder, Undecodable};
use crate::float::{Rounding, narrowed_to_odd, single_to_bfloat, sum_rounded_to_odd};
use crate::registers::{LANES, Row};
use crate::simd;

/// Emits `a * b + c` with rounding to nearest. A missing factor is 1, and a missing addend -0.
pub fn multiply_add(d: &mut Decoder, ty: Type, [multiplies, adds, negates]: [bool; 3]) -> Decoded {
    if d.instruction.operands.len() != 2 + usize::from(multiplies) + usize::from(adds) {
        return Err(Undecodable::Form);
    }
    let is_half = matches!(ty, Type::F16 | Type::F16x2);
    let a = d.src(1, ty)?;
    let b = if multiplies { d.src(2, ty)? } else { d.constant(if is_half { 0x3c00_3c00 } else { 0x3f80_3f80 }) };
    let c = if adds { d.src(2 + usize::from(multiplies), ty)? } else { d.constant(0x8000_8000) };
    let (dst, signs) = (d.dst(0, ty)?, if negates { 0x8000_8000u32 } else { 0 });
    let kept = u32::MAX >> (32 - ty.bits());
    if !is_half {
        let one = |a: u32, b: u32, c: u32| {
            let [a, b, c] = [a, b, c].map(|bits| f64::from(f32::from_bits(bits & 0xffff_0000)));
            single_to_bfloat(narrowed_to_odd(sum_rounded_to_odd(a * b, c, Rounding::Nearest)))
        };
        d.pure(simd::map(
            dst,
            [a, b, c],
            #[inline(always)]
            move |a: u32, b: u32, c: u32| {
                (one(a, b, c ^ signs) << 16 | one(a << 16, b << 16, (c ^ signs) << 16)) & kept
            },
        ));
        return Ok(());
    }
    d.pure(simd::pure(
        #[inline(always)]
        move |regs, mask| {
            let (mut sums, b) = (simd::widen_halves(&regs.row(a)), simd::widen_halves(&regs.row(b)));
            let c = simd::widen_halves(&regs.row(c).xor(&Row::splat(signs)));
            for at in 0..2 * LANES {
                sums[at] = single_sum_rounded_to_odd(sums[at] * b[at], c[at]);
            }
            let halves = simd::narrow_halves(&sums);
            regs.write(dst, mask, &Row::from_fn(|lane| halves.0[lane] & kept));
        },
    ));
    Ok(())
}

/// A NaN becomes the one that narrows to the GPU's.
#[inline(always)]
fn single_sum_rounded_to_odd(a: f32, b: f32) -> f32 {
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    let (bits, is_inexact) = (sum.to_bits(), u32::from(error.abs() > 0.0));
    let odd = bits.wrapping_sub((bits ^ error.to_bits()) >> 31 & is_inexact) | is_inexact;
    f32::from_bits(if sum.is_nan() { 0x7fff_ffff } else { odd })
}
