//! The order in which a tensor copy goes through its tensor.

use crate::TensorMap;

pub type Position = [i64; 5];

/// A box is a sequence of rows, each a run along the first dimension.
pub struct Walk {
    /// The bytes that one step along the first dimension takes, and the steps in a row.
    pub unit: usize,
    pub row_units: usize,
    pub rows: usize,
    /// Each dimension that the rows move along, with where it starts again and where it ends.
    moving: Vec<(usize, i64, i64)>,
    steps: [u32; 5],
    first: Position,
    /// Added to each position.
    shift: Position,
}

impl Walk {
    /// `offsets` are those of an im2col load. Gives what a GPU objects to, if anything.
    pub fn new(
        map: &TensorMap,
        size: usize,
        first: Position,
        offsets: [u32; 3],
        loads: bool,
    ) -> Result<Walk, &'static str> {
        let (rank, steps) = (usize::from(map.rank), map.steps.map(|step| step.max(1)));
        // An interleaved tensor counts groups of channels in its last dimension but one. A copy takes one group.
        let (channels, unit, row_units) = match map.interleave {
            0 => (0, size, map.box_sizes[0] as usize),
            _ => (rank.saturating_sub(2), 8 << map.interleave, 1),
        };
        let axes = (0..rank).filter(|&axis| axis != channels);
        let mut walk = Walk { unit, row_units, rows: 1, moving: Vec::new(), steps, first, shift: [0; 5] };
        if !(first[0] * unit as i64).unsigned_abs().is_multiple_of(16) {
            return Err("a tensor copy's box does not start at a multiple of 16 bytes");
        } else if !loads && first.iter().any(|&at| at < 0) {
            return Err("a tensor store's box starts before its tensor");
        }
        let Some([lower, upper]) = map.corners else {
            for axis in axes {
                walk.rows *= map.box_sizes[axis].div_ceil(steps[axis]) as usize;
                walk.moving.push((axis, first[axis], first[axis] + i64::from(map.box_sizes[axis])));
            }
            return Ok(walk);
        };
        // Offsets are packed as corners are. One of three that is out of range spills into the next.
        let (bits, widest) = (map.corner_bits(), if rank == 5 { 16 } else { map.corner_bits() });
        let packed: u32 = (0..rank - 2).map(|nth| (offsets[nth] % (1 << widest)) << (bits * nth as u32)).sum();
        for (nth, axis) in axes.take(rank - 2).enumerate() {
            let (start, end) = (i64::from(lower[nth]), map.sizes[axis] as i64 + i64::from(upper[nth]));
            if !(start..end).contains(&first[axis]) {
                return Err("an im2col copy starts outside its map's bounding box");
            } else if !loads && (lower[nth] < 0 || upper[nth] > 0) {
                return Err("the bounding box of an im2col store reaches out of its tensor");
            }
            walk.moving.push((axis, start, end));
            walk.shift[axis] = ((packed >> (bits * nth as u32)) % (1 << bits)).into();
        }
        walk.moving.push((rank - 1, 0, i64::MAX));
        Ok(Walk { rows: map.box_sizes[1] as usize, ..walk })
    }

    /// Where each row starts.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        let next = |&position: &Position| {
            let mut next = position;
            for &(axis, start, end) in &self.moving {
                next[axis] += i64::from(self.steps[axis]);
                if next[axis] < end {
                    break;
                }
                next[axis] = start;
            }
            Some(next)
        };
        let shifted = |position: Position| std::array::from_fn(|axis| position[axis] + self.shift[axis]);
        std::iter::successors(Some(self.first), next).take(self.rows).map(shifted)
    }
}
