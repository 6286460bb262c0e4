//! Compiles the loops over lanes a second time for wide vector units, and chooses a version when an instruction is
//! decoded.

use crate::code::{Effect, Pure};
use crate::exec::Context;
use crate::fault::Outcome;
use crate::registers::{Dst, LANES, Lane, Mask, Regs, Row, Src};

macro_rules! versioned {
    ($(#[$doc:meta])* $name:ident($($argument:ident: $ty:ty),*) -> $result:ty, $boxed:ty) => {
        $(#[$doc])*
        pub fn $name<F: Fn($($ty),*) -> $result + Send + Sync + 'static>(run: F) -> $boxed {
            #[cfg(target_arch = "x86_64")]
            if has_wide_vectors() {
                // A closure inherits the features of the function that defines it.
                #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
                #[allow(clippy::redundant_closure)]
                fn widened<F: Fn($($ty),*) -> $result + Send + Sync + 'static>(run: F) -> $boxed {
                    Box::new(move |$($argument: $ty),*| run($($argument),*))
                }
                // SAFETY: the processor has the features.
                return unsafe { widened(run) };
            }
            Box::new(run)
        }
    };
}

versioned! {
    /// `run` must be marked `#[inline(always)]` to gain from this.
    pure(regs: Regs, mask: Mask) -> (), Pure
}

versioned! {
    /// `run` must be marked `#[inline(always)]` to gain from this.
    effect(context: &mut Context, mask: Mask) -> Outcome, Effect
}

#[cfg(target_arch = "x86_64")]
fn has_wide_vectors() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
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
