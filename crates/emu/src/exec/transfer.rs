//! Moves bytes between memory and rows, once an access has been checked.

use super::Shape;
use crate::registers::{ALL, LANES, Mask, Row, lanes};

/// Room for one whole access of each lane.
#[repr(align(32))]
pub struct Staging(pub [[u8; 32]; LANES]);

impl Staging {
    pub const OFFSETS: [u64; LANES] = {
        let (mut offsets, mut lane) = ([0; LANES], 0);
        while lane < LANES {
            offsets[lane] = 32 * lane as u64;
            lane += 1;
        }
        offsets
    };

    pub fn new() -> Staging {
        Staging([[0; 32]; LANES])
    }

    pub fn of(rows: &[Row], shape: Shape) -> Staging {
        let mut staging = Staging::new();
        // SAFETY: each lane has room for the largest access.
        unsafe { scatter(staging.0.as_mut_ptr().cast(), &Staging::OFFSETS, ALL, shape, rows) };
        staging
    }
}

#[inline(always)]
fn is_contiguous(offsets: &[u64; LANES]) -> bool {
    (0..LANES).fold(0, |gaps, lane| gaps | offsets[lane] ^ (offsets[0] + 4 * lane as u64)) == 0
}

/// # Safety
/// Every lane's offset must leave room for the whole shape.
#[inline(always)]
pub unsafe fn gather(base: *const u8, offsets: &[u64; LANES], mask: Mask, shape: Shape, rows: &mut [Row]) {
    let at = |lane: usize, piece: usize| base.wrapping_add(offsets[lane] as usize + piece * shape.piece as usize);
    // SAFETY: the caller's promise.
    unsafe {
        if shape.piece == 4 && shape.pieces == 1 && is_contiguous(offsets) {
            return rows[0].assign(mask, &Row(at(0, 0).cast::<[u32; LANES]>().read_unaligned()));
        }
        #[cfg(target_arch = "x86_64")]
        if shape.piece == 4 && shape.pieces == 4 && mask == ALL {
            return crate::simd::gather_quads(base, offsets, rows);
        }
        for (piece, row) in rows[..shape.pieces].iter_mut().enumerate() {
            let loaded = match shape.piece {
                1 => Row::from_fn(|lane| at(lane, piece).read().into()),
                2 => Row::from_fn(|lane| at(lane, piece).cast::<u16>().read_unaligned().into()),
                _ => Row::from_fn(|lane| at(lane, piece).cast::<u32>().read_unaligned()),
            };
            row.assign(mask, &loaded);
        }
    }
}

/// # Safety
/// As for [`gather`].
#[inline(always)]
pub unsafe fn scatter(base: *mut u8, offsets: &[u64; LANES], mask: Mask, shape: Shape, rows: &[Row]) {
    let at = |lane: usize, piece: usize| base.wrapping_add(offsets[lane] as usize + piece * shape.piece as usize);
    // SAFETY: the caller's promise.
    unsafe {
        if mask == ALL && shape.piece == 4 && shape.pieces == 1 && is_contiguous(offsets) {
            return at(0, 0).cast::<[u32; LANES]>().write_unaligned(rows[0].0);
        }
        for (piece, row) in rows[..shape.pieces].iter().enumerate() {
            match shape.piece {
                1 => lanes(mask).for_each(|lane| at(lane, piece).write(row.0[lane] as u8)),
                2 => lanes(mask).for_each(|lane| at(lane, piece).cast::<u16>().write_unaligned(row.0[lane] as u16)),
                _ => lanes(mask).for_each(|lane| at(lane, piece).cast::<u32>().write_unaligned(row.0[lane])),
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
type Widest = std::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
type Widest = u128;

/// Copies with one load and one store, so that another core sees all of the bytes or none.
///
/// # Safety
/// Both pointers must be valid for `size` bytes, and aligned to that.
#[inline(always)]
pub unsafe fn copy_whole(to: *mut u8, from: *const u8, size: u32) {
    unsafe fn copy<T>(to: *mut u8, from: *const u8) {
        // SAFETY: the outer function's promise.
        unsafe { to.cast::<T>().write_volatile(from.cast::<T>().read_volatile()) }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            1 => copy::<u8>(to, from),
            2 => copy::<u16>(to, from),
            4 => copy::<u32>(to, from),
            8 => copy::<u64>(to, from),
            16 => copy::<Widest>(to, from),
            _ => copy::<[Widest; 2]>(to, from),
        }
    }
}
