//! `mma` and `wmma.mma`.

use ptx::Type;

use super::fragment::{Dimensions, Fragment, Role};
use crate::code::{Decoded, Decoder, Undecodable};
use crate::float::{Format, Rounding};
use crate::registers::{LANES, Mask, Regs, Row, Src, extend, rows_of};

struct Matrix {
    fragment: Fragment,
    registers: Vec<Src>,
    columns: usize,
}

impl Matrix {
    fn decode(d: &mut Decoder, operand: usize, role: Role, size: Dimensions, ty: Type) -> Decoded<Matrix> {
        let register = if ty == Type::F64 { ty } else { Type::B32 };
        let mut registers = Vec::new();
        for element in d.elements(operand)? {
            registers.push(if operand == 0 {
                d.destination(element, register)?.into()
            } else {
                d.source(element, register)?
            });
        }
        Ok(Matrix { fragment: Fragment::new(role, size, ty, registers.len())?, registers, columns: size.of(role).1 })
    }

    /// The elements row by row. A `f64` holds every value of every type exactly.
    fn read(&self, regs: Regs) -> Vec<f64> {
        let (fragment, ty) = (&self.fragment, self.fragment.ty);
        let value = |bits: u64| match Format::of(ty) {
            Some((Format::TF32, _)) => Format::F32.decode(bits & !0x1fff),
            Some((format, _)) => format.decode(bits),
            None => bits as i64 as f64,
        };
        let mut values = vec![0.0; fragment.distinct * LANES];
        for (element, positions) in fragment.positions[..fragment.distinct].iter().enumerate() {
            let (register, shift) = fragment.place(element);
            for (lane, &(row, column)) in positions.iter().enumerate() {
                let word = if ty == Type::F64 {
                    regs.get(self.registers[register], lane)
                } else {
                    u64::from(regs.word(self.registers[register], lane))
                };
                values[usize::from(row) * self.columns + usize::from(column)] = value(extend(word >> shift, ty));
            }
        }
        values
    }

    fn write(&self, regs: Regs, mask: Mask, bits_at: impl Fn(usize, usize) -> u64) {
        let (fragment, ty) = (&self.fragment, self.fragment.ty);
        let mut words = vec![[0u64; LANES]; self.registers.len()];
        for (element, positions) in fragment.positions.iter().enumerate() {
            let (register, shift) = fragment.place(element);
            for (word, &(row, column)) in words[register].iter_mut().zip(positions) {
                *word |= bits_at(row.into(), column.into()) << shift;
            }
        }
        for (dst, words) in self.registers.iter().filter_map(|src| src.register()).zip(words) {
            (0..rows_of(ty))
                .for_each(|row| regs.write(dst.nth(row), mask, &Row(words.map(|word| (word >> (32 * row)) as u32))));
        }
    }
}

/// Gives the bits of one element of the result from a row, a column and the accumulator.
type Dot = Box<dyn Fn(&[f64], &[f64], f64) -> u64 + Send + Sync>;

/// Hopper's tensor cores cut each product, and the accumulator, 25 bits below the largest exponent among them.
/// `smallest` holds the smallest normal input and accumulator, whose exponents subnormals share.
fn aligned_sum(a: &[f64], b: &[f64], c: f64, smallest: [f64; 2]) -> f64 {
    let power = |value: f64, least: f64| {
        if value == 0.0 { 0.0 } else { f64::from_bits(value.to_bits() & 0x7ff << 52).max(least) }
    };
    let powers = a.iter().zip(b).map(|(&a, &b)| power(a, smallest[0]) * power(b, smallest[0]));
    let largest = powers.fold(power(c, smallest[1]), f64::max);
    let terms = a.iter().zip(b).map(|(a, b)| a * b).chain([c]);
    if largest == 0.0 || !terms.clone().sum::<f64>().is_finite() {
        return terms.sum::<f64>() + 0.0;
    }
    let scale = f64::from(1 << 25) / largest;
    terms.map(|term| (term * scale) as i64).sum::<i64>() as f64 / scale
}

fn dot(d: &mut Decoder, result: Type, input: Type) -> Decoded<Dot> {
    let stays_finite = d.has("satfinite");
    let pairs =
        |a: &[f64], b: &[f64], combine: fn(f64, f64) -> f64| a.iter().zip(b).map(|(&a, &b)| combine(a, b)).sum::<f64>();
    Ok(match (result, Format::of(result).zip(Format::of(input))) {
        (Type::S32, _) => {
            let differs = d.has("popc") && d.one_of(&["xor", "and"])? == "xor";
            Box::new(move |a, b, c| {
                let total = c + if differs { pairs(a, b, |a, b| (a - b).abs()) } else { pairs(a, b, |a, b| a * b) };
                u64::from(if stays_finite { total as i32 } else { total as i64 as i32 } as u32)
            })
        }
        (Type::F64, _) => {
            d.has("rn");
            Box::new(|a, b, c| a.iter().zip(b).fold(c, |sum, (a, b)| a.mul_add(*b, sum)).to_bits())
        }
        (_, Some(((format, _), (input, _)))) => {
            let rounding = if result == Type::F32 { Rounding::Zero } else { Rounding::Nearest };
            let smallest = [input.smallest_normal(), format.smallest_normal()];
            Box::new(move |a, b, c| {
                let total = aligned_sum(a, b, c, smallest);
                format.encode(total, if total.abs() < 2f64.powi(128) { rounding } else { Rounding::Nearest })
            })
        }
        _ => return Err(Undecodable::Form),
    })
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let size = Dimensions::take(d)?;
    // How the matrices lay in memory mattered only to their loads.
    while d.any_of(&["row", "col"]).is_some() {}
    let [result, a, b, c] = match std::iter::from_fn(|| d.ty().ok()).collect::<Vec<_>>()[..] {
        [result, c] => [result, Type::F16, Type::F16, c],
        [result, a, b, c] => [result, a, b, c],
        _ => return Err(Undecodable::Form),
    };
    let dot = dot(d, result, a)?;
    let (a, b) = (Matrix::decode(d, 1, Role::A, size, a)?, Matrix::decode(d, 2, Role::B, size, b)?);
    let (c, result) =
        (Matrix::decode(d, 3, Role::Accumulator, size, c)?, Matrix::decode(d, 0, Role::Accumulator, size, result)?);
    let Dimensions { n, k, .. } = size;
    d.pure(Box::new(move |regs, mask| {
        let (a, b, c) = (a.read(regs), b.read(regs), c.read(regs));
        let columns: Vec<f64> = (0..n * k).map(|at| b[at % k * n + at / k]).collect();
        result
            .write(regs, mask, |row, column| dot(&a[row * k..][..k], &columns[column * k..][..k], c[row * n + column]));
    }));
    Ok(())
}
