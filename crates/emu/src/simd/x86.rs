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
    static WIDTH: LazyLock<Width> = LazyLock::new(|| {
        let most = std::env::var("WARPCC_VECTOR_BITS").ok().and_then(|bits| bits.parse().ok()).unwrap_or(512);
        match most >= 256 && has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt") {
            true if most >= 512 && has!("avx512f" "avx512vl" "avx512bw" "avx512dq" "avx512cd") => Width::Avx512,
            true => Width::Avx2,
            false => Width::Sse,
        }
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

// Likewise for AVX2.

#[inline(always)]
pub unsafe fn permute_by_eights(table: &Row, indices: &Row) -> Row {
    // SAFETY: a row is four vectors.
    unsafe {
        let (table, mut rows) = (transmute::<Row, [__m256; 4]>(*table), transmute::<Row, [__m256i; 4]>(*indices));
        for at in &mut rows {
            let (odd, upper) = (_mm256_slli_epi32::<28>(*at), _mm256_slli_epi32::<27>(*at));
            let mut halves = [table[0]; 2];
            for (half, pair) in halves.iter_mut().zip(table.as_chunks::<2>().0) {
                let (a, b) = (_mm256_permutevar8x32_ps(pair[0], *at), _mm256_permutevar8x32_ps(pair[1], *at));
                *half = _mm256_blendv_ps(a, b, _mm256_castsi256_ps(odd));
            }
            *at = _mm256_castps_si256(_mm256_blendv_ps(halves[0], halves[1], _mm256_castsi256_ps(upper)));
        }
        transmute(rows)
    }
}

#[inline(always)]
pub unsafe fn widen_halves_by_eights(row: &Row) -> [f32; 2 * LANES] {
    // SAFETY: the types are plain bits of the same sizes.
    unsafe {
        let mut wide = [_mm256_setzero_ps(); 8];
        for (wide, narrow) in wide.iter_mut().zip(transmute::<Row, [__m128i; 8]>(*row)) {
            *wide = _mm256_cvtph_ps(narrow);
        }
        transmute(wide)
    }
}

#[inline(always)]
pub unsafe fn narrow_halves_by_eights(values: &[f32; 2 * LANES]) -> Row {
    // SAFETY: the types are plain bits of the same sizes.
    unsafe {
        let mut narrow = [_mm_setzero_si128(); 8];
        for (narrow, wide) in narrow.iter_mut().zip(transmute::<[f32; 2 * LANES], [__m256; 8]>(*values)) {
            *narrow = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(wide);
        }
        transmute(narrow)
    }
}
