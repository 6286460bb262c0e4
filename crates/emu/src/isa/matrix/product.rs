//! The arithmetic of the tensor cores, on tiles of 16 rows that are kept by columns.

use std::cell::RefCell;

use ptx::Type;

use crate::code::{Decoded, Decoder, Undecodable};
use crate::float::{Format, Rounding, half_to_single, narrowed, narrowed_to_odd, single_to_half};

pub const ROWS: usize = 16;
/// Products that are summed in one integer without overflow.
const BATCH: usize = 16;
/// Within this many powers of two from 1, products and their scales are exact in single precision.
const SAFE_EXPONENT: u32 = 48;

/// The bits of `f32` values, but for the accumulator of an integer product and the results.
#[derive(Default)]
pub struct Matrices {
    pub a: Vec<u32>,
    /// By columns.
    pub b: Vec<u32>,
    pub c: Vec<u32>,
    powers: [Vec<u32>; 2],
}

thread_local! {
    static SCRATCH: RefCell<Matrices> = RefCell::default();
}

/// Lends matrices with room for a product. Rows that nobody fills hold zeros.
#[inline(always)]
pub fn with_matrices<T>([m, n, k]: [usize; 3], run: impl FnOnce(&mut Matrices) -> T) -> T {
    let (mut matrices, rows) = (SCRATCH.take(), m.next_multiple_of(ROWS));
    for (values, length) in [(&mut matrices.a, rows * k), (&mut matrices.b, n * k), (&mut matrices.c, rows * n)] {
        values.truncate(if m < ROWS { 0 } else { length });
        values.resize(length, 0);
    }
    let result = run(&mut matrices);
    SCRATCH.set(matrices);
    result
}

/// Fills a list with the values of elements that lie in the low bits of words.
#[inline(always)]
pub fn widen(ty: Type, values: &mut [u32], word: impl Fn(usize) -> u32) {
    macro_rules! each {
        (|$word:ident| $value:expr) => {
            for (at, value) in values.iter_mut().enumerate() {
                let $word = word(at);
                *value = $value;
            }
        };
    }
    let unused = 32 - ty.bits().min(32);
    match ty {
        Type::F16 => each!(|word| half_to_single(word).to_bits()),
        Type::Bf16 => each!(|word| word << 16),
        Type::Tf32 => each!(|word| word & !0x1fff),
        Type::E5m2 => each!(|word| half_to_single(word << 8).to_bits()),
        Type::E4m3 => each!(|word| {
            let value = half_to_single((word & 0x80) << 8 | (word & 0x7f) << 7) * 256.0;
            if word & 0x7f == 0x7f { f32::NAN } else { value }.to_bits()
        }),
        Type::F32 | Type::S32 => each!(|word| word),
        _ if ty.is_signed() => each!(|word| (((word << unused) as i32 >> unused) as f32).to_bits()),
        _ => each!(|word| ((word << unused >> unused) as i32 as f32).to_bits()),
    }
}

#[derive(Clone, Copy)]
pub struct Product {
    result: Type,
    /// The smallest normal value of each input and of the accumulator, whose exponent subnormals share.
    smallest: [f32; 3],
    /// Each term is cut this many bits below the largest exponent among them.
    kept_bits: u32,
    counts_differences: bool,
    saturates: bool,
}

/// The bits of the power of two that stands for a value's exponent.
#[inline(always)]
fn power(bits: u32, smallest: f32) -> u32 {
    if bits << 1 == 0 { 0 } else { (bits & 0x7f80_0000).max(smallest.to_bits()) }
}

#[inline(always)]
fn is_unsafe(power: u32, limit: u32) -> bool {
    (power != 0) & ((power >> 23).wrapping_sub(127 - limit) > 2 * limit)
}

/// Stops the compiler from vectorising a loop along `k`, with gathers, and leaves it the rows.
#[inline(always)]
fn keep_in_order() {
    std::hint::black_box(());
}

impl Product {
    pub fn decode(d: &mut Decoder, result: Type, [a, b]: [Type; 2], kept_bits: u32) -> Decoded<Product> {
        let counts_differences = d.has("popc") && d.one_of(&["xor", "and"])? == "xor";
        let smallest =
            [a, b, result].map(|ty| Format::of(ty).map_or(0.0, |(format, _)| format.smallest_normal() as f32));
        let product = Product { result, smallest, kept_bits, counts_differences, saturates: d.has("satfinite") };
        matches!(result, Type::S32 | Type::F32 | Type::F16).then_some(product).ok_or(Undecodable::Form)
    }

    /// Replaces `c` by the bits of the results.
    #[inline(always)]
    pub fn run(self, Matrices { a, b, c, powers }: &mut Matrices, n: usize, k: usize) {
        let mut is_safe = true;
        for ((powers, values), smallest) in powers.iter_mut().zip([&*a, &*b]).zip(self.smallest) {
            powers.resize(values.len(), 0);
            for (power_, &bits) in powers.iter_mut().zip(values) {
                *power_ = power(bits, smallest);
                is_safe &= !is_unsafe(*power_, SAFE_EXPONENT);
            }
        }
        let (a, a_powers) = (a.as_chunks::<ROWS>().0, powers[0].as_chunks::<ROWS>().0);
        for (index, column) in c.as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
            let (tile, own) = (index / n * k..index / n * k + k, index % n * k..index % n * k + k);
            let (a, b) = (&a[tile.clone()], &b[own.clone()]);
            if self.result == Type::S32 {
                self.integer_column(a, b, column);
                continue;
            }
            let safe = if is_safe { self.safe_sums([a, &a_powers[tile]], [b, &powers[1][own]], column) } else { None };
            let totals = safe.unwrap_or_else(|| std::array::from_fn(|row| self.sum(a, b, row, column[row])));
            if self.result == Type::F16 {
                for row in 0..ROWS {
                    column[row] = single_to_half(narrowed_to_odd(totals[row]));
                }
            } else {
                for row in 0..ROWS {
                    column[row] = self.single(totals[row]);
                }
            }
        }
    }

    #[inline(always)]
    fn single(self, total: f64) -> u32 {
        let cut = if total.abs() < 2f64.powi(128) { narrowed(total, Rounding::Zero) } else { total as f32 };
        if total.is_nan() { 0x7fff_ffff } else { cut.to_bits() & !0 << 23u32.saturating_sub(self.kept_bits) }
    }

    /// Sums of small integers are exact in single precision.
    #[inline(always)]
    fn integer_column(self, a: &[[u32; ROWS]], b: &[u32], column: &mut [u32; ROWS]) {
        let mut sums = [0f32; ROWS];
        for (a, &b) in a.iter().zip(b) {
            keep_in_order();
            for row in 0..ROWS {
                let (a, b) = (f32::from_bits(a[row]), f32::from_bits(b));
                sums[row] += if self.counts_differences { (a - b).abs() } else { a * b };
            }
        }
        for row in 0..ROWS {
            // SAFETY: it is a sum of at most 256 products of bytes.
            let (old, sum) = (column[row] as i32, unsafe { sums[row].to_int_unchecked::<i32>() });
            column[row] = if self.saturates { old.saturating_add(sum) } else { old.wrapping_add(sum) } as u32;
        }
    }

    /// [`Self::sum`] for a whole column, if its accumulators are of a moderate size too.
    #[inline(always)]
    fn safe_sums(
        self,
        [a, a_powers]: [&[[u32; ROWS]]; 2],
        [b, b_powers]: [&[u32]; 2],
        c: &[u32; ROWS],
    ) -> Option<[f64; ROWS]> {
        let (mut largest, mut is_safe) = ([0; ROWS], true);
        for row in 0..ROWS {
            largest[row] = power(c[row], self.smallest[2]);
            is_safe &= !is_unsafe(largest[row], 2 * SAFE_EXPONENT);
        }
        is_safe.then_some(())?;
        for (a, &b) in a_powers.iter().zip(b_powers) {
            keep_in_order();
            for row in 0..ROWS {
                largest[row] = largest[row].max((f32::from_bits(a[row]) * f32::from_bits(b)).to_bits());
            }
        }
        // SAFETY: a scaled term is less than 2 to the power of `kept_bits + 2`.
        let cut = |scaled: f32| unsafe { scaled.to_int_unchecked::<i32>() };
        let (mut scales, mut totals) = ([0f32; ROWS], [0f64; ROWS]);
        for row in 0..ROWS {
            largest[row] = largest[row].max((127 - 2 * SAFE_EXPONENT) << 23);
            scales[row] = f32::from_bits(((254 + self.kept_bits) << 23) - largest[row]);
            totals[row] = cut(f32::from_bits(c[row]) * scales[row]).into();
        }
        for (a, b) in a.chunks(BATCH).zip(b.chunks(BATCH)) {
            let mut sums = [0i32; ROWS];
            for (a, &b) in a.iter().zip(b) {
                keep_in_order();
                for row in 0..ROWS {
                    sums[row] = sums[row].wrapping_add(cut(f32::from_bits(a[row]) * f32::from_bits(b) * scales[row]));
                }
            }
            for row in 0..ROWS {
                totals[row] += f64::from(sums[row]);
            }
        }
        for row in 0..ROWS {
            totals[row] *= f64::from(f32::from_bits(largest[row] - (self.kept_bits << 23)));
        }
        Some(totals)
    }

    /// Hopper's tensor cores cut each product, and the accumulator, some bits below the largest exponent among them.
    #[inline(never)]
    fn sum(self, a: &[[u32; ROWS]], b: &[u32], row: usize, c: u32) -> f64 {
        let wide = |bits: u32| f64::from(f32::from_bits(bits));
        let pairs = a.iter().map(|a| a[row]).zip(b.iter().copied());
        let powers = pairs.clone().map(|(a, b)| wide(power(a, self.smallest[0])) * wide(power(b, self.smallest[1])));
        let largest = powers.fold(wide(power(c, self.smallest[2])), f64::max);
        let terms = pairs.map(|(a, b)| wide(a) * wide(b)).chain([wide(c)]);
        if largest == 0.0 || !terms.clone().sum::<f64>().is_finite() {
            return terms.sum::<f64>() + 0.0;
        }
        let scale = f64::from(1 << self.kept_bits) / largest;
        terms.map(|term| (term * scale) as i64).sum::<i64>() as f64 / scale
    }
}
