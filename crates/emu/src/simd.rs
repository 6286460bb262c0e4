//! Compiles the loops over lanes again for each width of vector unit, and chooses a version when an instruction is
//! decoded.

use crate::code::{Effect, Pure};
use crate::exec::Context;
use crate::fault::Outcome;
use crate::registers::{Dst, LANES, Lane, Mask, Regs, Row, Src};

#[cfg(target_arch = "x86_64")]
macro_rules! try_version {
    ($run:ident($($argument:ident: $ty:ty),*) -> $result:ty, $boxed:ty, $($feature:tt)*) => {
        if $(is_x86_feature_detected!($feature))&&* {
            // A closure inherits the features of the function that defines it.
            $(#[target_feature(enable = $feature)])*
            #[allow(clippy::redundant_closure)]
            fn widened<F: Fn($($ty),*) -> $result + Send + Sync + 'static>(run: F) -> $boxed {
                Box::new(move |$($argument: $ty),*| run($($argument),*))
            }
            // SAFETY: the processor has the features.
            return unsafe { widened($run) };
        }
    };
}

macro_rules! versioned {
    ($name:ident $parameters:tt -> $result:ty, $boxed:ty, $($types:ty),*) => {
        /// `run` must be marked `#[inline(always)]` to gain from this.
        #[allow(clippy::unused_unit, reason = "the result type is a parameter")]
        pub fn $name<F: Fn($($types),*) -> $result + Send + Sync + 'static>(run: F) -> $boxed {
            #[cfg(target_arch = "x86_64")]
            {
                try_version!(run $parameters -> $result, $boxed,
                    "avx512f" "avx512vl" "avx512bw" "avx512dq" "avx512cd" "bmi1" "bmi2");
                try_version!(run $parameters -> $result, $boxed, "avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt");
            }
            Box::new(run)
        }
    };
}

versioned!(pure(regs: Regs, mask: Mask) -> (), Pure, Regs, Mask);
versioned!(effect(context: &mut Context, mask: Mask) -> Outcome, Effect, &mut Context, Mask);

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
