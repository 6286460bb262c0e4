//! The tensor maps that Hopper accepts.

use emu::TensorMap;

use crate::error::{Error, Status, require};
use crate::properties::limits;

/// By `CUtensorMapDataType`. The floating-point types start at the seventh.
const ELEMENT_BYTES: [u64; 13] = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4];
const FIRST_FLOAT: u8 = 6;

pub fn check(map: &TensorMap) -> Status {
    let element = *ELEMENT_BYTES.get(usize::from(map.element)).ok_or(Error::InvalidValue)?;
    let (rank, alignment) = (usize::from(map.rank), if map.interleave == 2 { 32 } else { 16 });
    require((1..=5).contains(&rank) && map.interleave <= 2 && map.swizzle <= 3, Error::InvalidValue)?;
    let is_in_range = |axis: usize| {
        (1..=1 << 32).contains(&map.sizes[axis])
            && (1..=256).contains(&map.box_sizes[axis])
            && (1..=8).contains(&map.steps[axis])
    };
    require((0..rank).all(is_in_range), Error::InvalidValue)?;
    let row = u64::from(map.box_sizes[0]) * element;
    let rows: u64 = (1..rank).map(|axis| u64::from(map.box_sizes[axis].div_ceil(map.steps[axis]))).product();
    let is_valid = map.address.is_multiple_of(alignment)
        && map.strides[..rank - 1].iter().all(|&stride| stride.is_multiple_of(alignment) && stride < 1 << 40)
        && row * rows <= limits::SHARED_PER_MULTIPROCESSOR
        && (!map.fills_nan || map.element >= FIRST_FLOAT)
        && match map.interleave {
            0 => row.is_multiple_of(16) && (map.swizzle == 0 || row <= 16 << map.swizzle),
            _ => rank >= 3,
        };
    require(is_valid, Error::InvalidValue)
}
