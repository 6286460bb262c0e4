//! Compiles the loops over lanes again for each width of vector unit, and chooses a version when an instruction is
//! decoded.

use crate::code::{Effect, Pure};
use crate::exec::Context;
use crate::fault::Outcome;
use crate::registers::{Dst, LANES, Lane, Mask, Regs, Row, Src};

#[cfg(target_arch = "x86_64")]
mod x86;

/// Evaluates an expression in a function that has the features of the processor's widest vector unit.
macro_rules! versioned {
    ([$($generics:tt)*] $run:ident: $bound:ty => $result:ty, $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        {
            // A closure inherits the features of the function that defines it.
            #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512cd,bmi1,bmi2,lzcnt,popcnt")]
            fn widest<$($generics)*>($run: $bound) -> $result {
                $body
            }
            #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt")]
            fn wide<$($generics)*>($run: $bound) -> $result {
                $body
            }
            // SAFETY: the processor has the features.
            match x86::width() {
                x86::Width::Avx512 => return unsafe { widest($run) },
                x86::Width::Avx2 => return unsafe { wide($run) },
                x86::Width::Sse => {}
            }
        }
        $body
    }};
}

/// `run` must be marked `#[inline(always)]` to gain from this, and from the next two.
#[inline(always)]
pub fn widened<T>(run: impl FnOnce() -> T) -> T {
    versioned!([T, F: FnOnce() -> T] run: F => T, run())
}

#[allow(clippy::redundant_closure, reason = "the closure has the features")]
pub fn pure(run: impl Fn(Regs, Mask) + Send + Sync + 'static) -> Pure {
    versioned!([F: Fn(Regs, Mask) + Send + Sync + 'static] run: F => Pure, Box::new(move |regs, mask| run(regs, mask)))
}

#[allow(clippy::redundant_closure, reason = "the closure has the features")]
pub fn effect(run: impl Fn(&mut Context, Mask) -> Outcome + Send + Sync + 'static) -> Effect {
    versioned!(
        [F: Fn(&mut Context, Mask) -> Outcome + Send + Sync + 'static] run: F => Effect,
        Box::new(move |context: &mut Context, mask| run(context, mask))
    )
}

/// Returns from the caller with the result of one of `x86`'s functions, if the processor can run it.
macro_rules! on_x86 {
    ($($width:ident => $function:ident $arguments:tt),*) => {
        #[cfg(target_arch = "x86_64")]
        match x86::width() {
            // SAFETY: the processor has the features.
            $(x86::Width::$width => return unsafe { x86::$function $arguments },)*
            _ => {}
        }
    };
}

/// Each lane's word of a table. Indices wrap round.
#[inline(always)]
pub fn permute(table: &Row, indices: &Row) -> Row {
    on_x86!(Avx512 => permute(table, indices), Avx2 => permute_by_eights(table, indices));
    Row::from_fn(|lane| table.0[indices.0[lane] as usize % LANES])
}

/// The two halves of each lane, the lower first.
#[inline(always)]
pub fn widen_halves(row: &Row) -> [f32; 2 * LANES] {
    on_x86!(Avx512 => widen_halves(row), Avx2 => widen_halves_by_eights(row));
    let mut values = [0.0; 2 * LANES];
    for (at, value) in values.iter_mut().enumerate() {
        *value = crate::float::half_to_single(row.0[at / 2] >> (16 * (at % 2)));
    }
    values
}

/// Rounds to nearest. NaNs must be the GPU's.
#[inline(always)]
pub fn narrow_halves(values: &[f32; 2 * LANES]) -> Row {
    on_x86!(Avx512 => narrow_halves(values), Avx2 => narrow_halves_by_eights(values));
    let half = |at: usize| crate::float::single_to_half(values[at]);
    Row::from_fn(|lane| half(2 * lane + 1) << 16 | half(2 * lane))
}

/// Asks for the cache lines of a row that may soon be read. The address need not be valid.
#[inline(always)]
pub fn prefetch_row(address: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in [0, 64, 127] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address.wrapping_add(line))) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Applies a function in all lanes, and keeps the results of the active ones.
pub fn map<A: Lane, B: Lane, C: Lane, R: Lane>(
    dst: Dst,
    [a, b, c]: [Src; 3],
    function: impl Fn(A, B, C) -> R + Send + Sync + 'static,
) -> Pure {
    pure(
        #[inline(always)]
        move |regs, mask| {
            let (mut low, mut high) = (Row::ZERO, Row::ZERO);
            for lane in 0..LANES {
                [low.0[lane], high.0[lane]] = function(regs.get(a, lane), regs.get(b, lane), regs.get(c, lane)).split();
            }
            regs.write(dst, mask, &low);
            if R::ROWS == 2 {
                regs.write(dst.nth(1), mask, &high);
            }
        },
    )
}

/// The lanes in which a predicate is true.
#[inline(always)]
pub fn true_lanes(row: &Row) -> Mask {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm_loadu_ps, _mm_movemask_ps};
        // SAFETY: every x86-64 processor has SSE, and each load reads four of the row's words.
        let four = |at: usize| unsafe { _mm_movemask_ps(_mm_loadu_ps(row.0[at..].as_ptr().cast())) } as Mask;
        (0..LANES / 4).fold(0, |mask, group| mask | four(4 * group) << (4 * group))
    }
    #[cfg(not(target_arch = "x86_64"))]
    row.nonzero()
}

/// Reads four words for each lane into four rows, by transposing.
///
/// # Safety
/// There must be 16 bytes at each offset.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub unsafe fn gather_quads(base: *const u8, offsets: &[u64; LANES], rows: &mut [Row]) {
    use std::arch::x86_64::{_MM_TRANSPOSE4_PS, _mm_loadu_ps, _mm_storeu_ps};
    for first in (0..LANES).step_by(4) {
        // SAFETY: the caller's promise; each store covers four of a row's words.
        unsafe {
            let quad = |lane: usize| _mm_loadu_ps(base.add(offsets[first + lane] as usize).cast());
            let (mut a, mut b, mut c, mut d) = (quad(0), quad(1), quad(2), quad(3));
            _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
            for (row, words) in rows[..4].iter_mut().zip([a, b, c, d]) {
                _mm_storeu_ps(row.0[first..].as_mut_ptr().cast(), words);
            }
        }
    }
}
