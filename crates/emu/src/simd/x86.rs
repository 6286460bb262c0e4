//! What the compiler does not find for itself on x86-64.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::sync::LazyLock;

use crate::registers::{LANES, Row};

#[derive(Clone, Copy)]
pub enum Width {
    Sse,
    Avx2,
    Avx512,
}

#[inline(always)]
pub fn width() -> Width {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    static WIDTH: LazyLock<Width> = LazyLock::new(|| match has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt") {
        true if has!("avx512f" "avx512vl" "avx512bw" "avx512dq" "avx512cd") => Width::Avx512,
        true => Width::Avx2,
        false => Width::Sse,
    });
    *WIDTH
}

// These need AVX-512. They do not enable it themselves, so that they are sure to be inlined where it is enabled.

#[inline(always)]
pub unsafe fn permute(table: &Row, indices: &Row) -> Row {
    // SAFETY: a row is two vectors.
    unsafe {
        let ([low, high], [a, b]) = (transmute::<Row, [__m512i; 2]>(*table), transmute::<Row, [__m512i; 2]>(*indices));
        transmute([_mm512_permutex2var_epi32(low, a, high), _mm512_permutex2var_epi32(low, b, high)])
    }
}

#[inline(always)]
pub unsafe fn widen_halves(row: &Row) -> [f32; 2 * LANES] {
    // SAFETY: the types are plain bits of the same sizes.
    unsafe {
        let [a, b, c, d] = transmute::<Row, [__m256i; 4]>(*row);
        transmute([_mm512_cvtph_ps(a), _mm512_cvtph_ps(b), _mm512_cvtph_ps(c), _mm512_cvtph_ps(d)])
    }
}

#[inline(always)]
pub unsafe fn narrow_halves(values: &[f32; 2 * LANES]) -> Row {
    use _mm512_cvtps_ph as narrow;
    const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
    // SAFETY: the types are plain bits of the same sizes.
    unsafe {
        let [a, b, c, d] = transmute::<[f32; 2 * LANES], [__m512; 4]>(*values);
        transmute([narrow::<NEAREST>(a), narrow::<NEAREST>(b), narrow::<NEAREST>(c), narrow::<NEAREST>(d)])
    }
}
