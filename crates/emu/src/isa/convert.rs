//! `cvt`.

use ptx::Type::{self, F16, F32, F64, S32, U32};

use super::float::Finish;
use super::integer::widen;
use crate::code::{Decoded, Decoder, Flow, Undecodable};
use crate::float::{Format, Rounding, canonical, flushed, half_to_single, saturate, single_to_bfloat, single_to_half};
use crate::registers::{Src, truth};
use crate::simd;

fn range(ty: Type) -> (i128, i128) {
    if ty.is_signed() { (-1 << (ty.bits() - 1), (1 << (ty.bits() - 1)) - 1) } else { (0, (1 << ty.bits()) - 1) }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    if d.has("pack") {
        return pack(d);
    }
    let (to, from, integral, finish) = (d.ty()?, d.ty()?, d.rounding("i"), Finish::take(d));
    match (Format::of(to), Format::of(from)) {
        (None, None) if to.is_integer() && from.is_integer() => integer_to_integer(d, to, from, finish.saturates),
        (Some((format, 1)), None) if from.is_integer() => integer_to_float(d, to, format, from, finish),
        (None, Some((format, 1))) if to.is_integer() => {
            float_to_integer(d, to, from, format, Finish { rounding: integral.ok_or(Undecodable::Form)?, ..finish })
        }
        (Some(_), Some(_)) => float_to_float(d, to, from, integral, finish),
        _ => Err(Undecodable::Form),
    }
}

/// Extends the low bits of a word.
#[derive(Clone, Copy)]
pub struct Extension {
    unused: u32,
    kept: u32,
}

impl Extension {
    pub fn of(ty: Type) -> Extension {
        let unused = 32 - ty.bits().min(32);
        Extension { unused, kept: if ty.is_signed() { !0 } else { !0 >> unused } }
    }

    #[inline(always)]
    pub fn apply(self, word: u32) -> u32 {
        ((word << self.unused) as i32 >> self.unused) as u32 & self.kept
    }
}

fn integer_to_integer(d: &mut Decoder, to: Type, from: Type, saturates: bool) -> Decoded {
    if saturates {
        let (low, high) = range(to);
        return d.scalar(to, &[from], move |[a, ..]| widen(a, from).clamp(low, high) as u64);
    }
    d.flow = Flow::Moves;
    if to.bits() == 64 && from.bits() == 64 {
        return d.map1(|a: u64| a);
    }
    let src = d.src(1, if from.bits() == 64 { U32 } else { from })?;
    let (output, first, second) = (d.output(d.operand(0)?, to)?, Extension::of(from), Extension::of(to));
    let (sources, low) = ([src, Src::zero(), Src::zero()], move |word| second.apply(first.apply(word)));
    let sign = truth(if to.bits() == 64 { from.is_signed() } else { to.is_signed() });
    d.pure(match output.wide {
        true => simd::map(output.dst, sources, move |word, (), ()| {
            u64::from((low(word) as i32 >> 31) as u32 & sign) << 32 | u64::from(low(word))
        }),
        false => simd::map(output.dst, sources, move |word, (), ()| low(word)),
    });
    Ok(())
}

fn integer_to_float(d: &mut Decoder, to: Type, format: Format, from: Type, finish: Finish) -> Decoded {
    match (to, from, finish.rounding, finish.saturates) {
        (F32, S32, Rounding::Nearest, false) => d.map1(|a: i32| a as f32),
        (F32, U32, Rounding::Nearest, false) => d.map1(|a: u32| a as f32),
        (F64, S32, _, false) => d.map1(|a: i32| f64::from(a)),
        _ => d.scalar(to, &[from], move |[a, ..]| {
            let value = if finish.saturates { widen(a, from).clamp(0, 1) } else { widen(a, from) };
            format.round(value < 0, value.unsigned_abs() as u64, 0, finish.rounding)
        }),
    }
}

/// `as`, in a form that vectorises.
#[inline(always)]
fn whole(value: f32) -> i32 {
    let is_inside = value.abs() < 2f32.powi(31);
    // SAFETY: the value that is converted lies in the range.
    let inside = unsafe { if is_inside { value } else { 0.0 }.to_int_unchecked() };
    if is_inside | value.is_nan() { inside } else { i32::MAX ^ (value.to_bits() as i32 >> 31) }
}

fn float_to_integer(d: &mut Decoder, to: Type, from: Type, format: Format, finish: Finish) -> Decoded {
    let fills_register = d.target(d.operand(0)?, to)?.1 == 1;
    if (to, from, finish.rounding) == (S32, F32, Rounding::Zero) && fills_register {
        return d.map1(whole);
    } else if (to, from, finish.rounding) == (S32, F32, Rounding::Nearest) && fills_register {
        return d.map1(|a: f32| whole(a.round_ties_even()));
    }
    let (low, high) = range(to);
    let from_nan = if from == F64 || to.bits() == 64 { 1 << (to.bits() - 1) } else { 0 };
    d.scalar(to, &[from], move |[a, ..]| {
        let value = finish.rounding.to_integral(finish.input(format, a));
        if value.is_nan() { from_nan } else { (value as i128).clamp(low, high) as u64 }
    })
}

fn float_to_float(d: &mut Decoder, to: Type, from: Type, integral: Option<Rounding>, finish: Finish) -> Decoded {
    let stays_finite = d.has("satfinite");
    let flush = move |value| if finish.flushes { flushed(value) } else { value };
    let plain = !finish.saturates && finish.rounding == Rounding::Nearest;
    match (to, from, integral) {
        (F32, F32, None) if finish.saturates => return d.map1(move |a| saturate(flush(a).into()) as f32),
        _ if !plain || finish.relu || stays_finite => {}
        (F16, F32, None) => return d.map1(|a| single_to_half(a) as u16),
        (Type::Bf16, F32, None) if !finish.flushes => return d.map1(|a| single_to_bfloat(a) as u16),
        (Type::F16x2, F32, None) => return d.map2(|a, b| single_to_half(a) << 16 | single_to_half(b)),
        (Type::Bf16x2, F32, None) => return d.map2(|a, b| single_to_bfloat(a) << 16 | single_to_bfloat(b)),
        (F64, F32, None) => return d.map1(move |a| f64::from(flush(a))),
        (F32, F64, None) => return d.map1(move |a: f64| flush(a as f32)),
        (F32, F16, None) => return d.map1(half_to_single),
        (F32, Type::Bf16, None) => return d.map1(move |a: u32| flush(f32::from_bits(a << 16))),
        (F32, F32, Some(Rounding::Nearest)) => return d.map1(move |a| canonical(flush(a).round_ties_even())),
        (F32, F32, Some(Rounding::Zero)) => return d.map1(move |a| canonical(flush(a).trunc())),
        (F32, F32, Some(Rounding::Down)) => return d.map1(move |a| canonical(flush(a).floor())),
        _ => {}
    }
    let ((target, count), (source, source_count)) = Format::of(to).zip(Format::of(from)).ok_or(Undecodable::Form)?;
    // Flushing concerns single precision alone, and the hardware skips it on the way to a half.
    let reading = Finish { flushes: finish.flushes && from == F32 && to != F16, ..finish };
    let writing = Finish { flushes: finish.flushes && to == F32, ..finish };
    let convert = move |bits: u64| {
        let value = reading.input(source, bits);
        if from == F64 && value.is_nan() && !finish.saturates {
            return target.nan_like(bits);
        }
        let bits = writing.output(target, integral.map_or(value, |rounding| rounding.to_integral(value)));
        let bits = if stays_finite && !value.is_nan() { target.finite(bits) } else { bits };
        if to == Type::Tf32 { bits << 13 } else { bits }
    };
    let width = target.bits();
    match (count, source_count) {
        (1, 1) => d.scalar(to, &[from], move |[a, ..]| convert(a)),
        (2, 1) => d.scalar(to, &[from; 2], move |[a, b, ..]| convert(a) << width | convert(b)),
        (2, 2) => {
            d.scalar(to, &[from], move |[a, ..]| convert(source.unpack(a, 1)) << width | convert(source.unpack(a, 0)))
        }
        _ => Err(Undecodable::Form),
    }
}

fn pack(d: &mut Decoder) -> Decoded {
    let (to, _, _) = (d.ty()?, d.one_of(&["sat"])?, d.one_of(&["s32"])?);
    let inputs = &[S32, S32, Type::B32][..2 + usize::from(d.has("b32"))];
    let ((low, high), width) = (range(to), to.bits().min(16));
    let narrow = move |value: u64| widen(value, S32).clamp(low, high) as u64 & ((1 << width) - 1);
    d.scalar(U32, inputs, move |[a, b, c, _]| (c << width | narrow(a)) << width | narrow(b))
}
