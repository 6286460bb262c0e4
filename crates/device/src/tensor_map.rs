//! The tensor maps that Hopper accepts.

use emu::TensorMap;

use crate::error::{Error, Status, require};
use crate::properties::limits;

/// By `CUtensorMapDataType`. The floating-point types start at the seventh.
const ELEMENT_BYTES: [u64; 13] = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4];
const FIRST_FLOAT: u8 = 6;

/// The rows of the box, if its shape is valid.
fn rows(map: &TensorMap) -> Option<u64> {
    let rank = usize::from(map.rank);
    let Some([lower, upper]) = map.corners else {
        let count = |axis: usize| Some(map.box_sizes[axis]).filter(|size| (1..=256).contains(size));
        return (1..rank).map(|axis| Some(u64::from(count(axis)?.div_ceil(map.steps[axis])))).product();
    };
    let (reach, sizes) = (1 << (map.corner_bits() - 1), &map.sizes[usize::from(map.interleave == 0)..]);
    let is_valid = |axis: usize| {
        [lower[axis], upper[axis]].iter().all(|corner| (-reach..reach).contains(corner))
            && sizes[axis] as i64 + i64::from(upper[axis]) > lower[axis].into()
    };
    (rank >= 3 && (0..rank - 2).all(is_valid) && (1..=1024).contains(&map.box_sizes[1]))
        .then_some(map.box_sizes[1].into())
}

pub fn check(map: &TensorMap) -> Status {
    let element = *ELEMENT_BYTES.get(usize::from(map.element)).ok_or(Error::InvalidValue)?;
    let (rank, alignment) = (usize::from(map.rank), if map.interleave == 2 { 32 } else { 16 });
    require((1..=5).contains(&rank) && map.interleave <= 2 && map.swizzle <= 3, Error::InvalidValue)?;
    let is_in_range = |axis: usize| (1..=1 << 32).contains(&map.sizes[axis]) && (1..=8).contains(&map.steps[axis]);
    require((0..rank).all(is_in_range) && (1..=256).contains(&map.box_sizes[0]), Error::InvalidValue)?;
    let (row, rows) = (u64::from(map.box_sizes[0]) * element, rows(map).ok_or(Error::InvalidValue)?);
    let is_valid = map.address.is_multiple_of(alignment)
        && map.strides[..rank - 1].iter().all(|&stride| stride.is_multiple_of(alignment) && stride < 1 << 40)
        && row * rows <= limits::SHARED_PER_MULTIPROCESSOR
        && (!map.fills_nan || map.element >= FIRST_FLOAT)
        && row.is_multiple_of(16)
        && match map.interleave {
            0 => map.swizzle == 0 || row <= 16 << map.swizzle,
            _ => rank >= 3,
        };
    require(is_valid, Error::InvalidValue)
}
