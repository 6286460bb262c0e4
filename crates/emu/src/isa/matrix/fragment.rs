//! Which elements of a matrix each lane holds. `wmma` leaves this open, and gets the layout of `mma` as on a GPU.

use ptx::Type;

use crate::code::{Decoded, Decoder, Undecodable};
use crate::registers::LANES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    A,
    B,
    Accumulator,
}

#[derive(Clone, Copy)]
pub struct Dimensions {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

impl Dimensions {
    pub fn take(d: &mut Decoder) -> Decoded<Dimensions> {
        let parse = |name: &str| {
            let (m, rest) = name.strip_prefix('m')?.split_once('n')?;
            let (n, k) = rest.split_once('k')?;
            let side = |digits: &str| {
                digits.parse().ok().filter(|size: &usize| size.is_multiple_of(4) && (4..=256).contains(size))
            };
            Some(Dimensions { m: side(m)?, n: side(n)?, k: side(k)? })
        };
        d.take(parse).filter(|size| size.m >= 8 && size.n >= 8).ok_or(Undecodable::Form)
    }

    /// The rows and columns of one of the matrices.
    pub fn of(self, role: Role) -> (usize, usize) {
        match role {
            Role::A => (self.m, self.k),
            Role::B => (self.k, self.n),
            Role::Accumulator => (self.m, self.n),
        }
    }
}

pub struct Fragment {
    pub ty: Type,
    /// For each element of a lane's registers, and each lane, the row and the column.
    pub positions: Vec<[(u16, u16); LANES]>,
    /// The elements after these repeat them.
    pub distinct: usize,
    /// Whether the elements of a register are neighbours in a column, rather than in a row.
    pub by_columns: bool,
}

impl Fragment {
    pub fn new(role: Role, size: Dimensions, ty: Type, registers: usize) -> Decoded<Fragment> {
        let ((rows, columns), bits) = (size.of(role), ty.bits() as usize);
        let per_register = (32 / bits).max(1);
        // A matrix is cut into tiles of 8 lines. Four neighbouring lanes share a line, each with a run of elements.
        let run = if role == Role::Accumulator { 2 } else { per_register };
        // The widest shape is computed as the transpose of the tallest.
        let is_transposed = (size.m, size.n) == (8, 32);
        let by_columns = role == Role::B || (role == Role::Accumulator && is_transposed);
        let (lines, length) = if by_columns { (columns, rows) } else { (rows, columns) };
        let (distinct, held) = (rows * columns / LANES, registers * per_register);
        if length < 4 * run || held < distinct || !held.is_multiple_of(distinct) {
            return Err(Undecodable::Form);
        }
        let (down, along) =
            (if role == Role::B && !is_transposed { 1 } else { (lines / 8).min(2) }, length / (4 * run));
        let position = |element: usize, lane: usize| {
            let tile = element % distinct / run;
            let (line, start) = (tile / (down * along) * down + tile % down, tile / down % along);
            let (line, at) = (8 * line + lane / 4, (4 * start + lane % 4) * run + element % run);
            if by_columns { (at as u16, line as u16) } else { (line as u16, at as u16) }
        };
        let positions = (0..held).map(|element| std::array::from_fn(|lane| position(element, lane))).collect();
        Ok(Fragment { ty, positions, distinct, by_columns })
    }

    /// The register that holds an element, and the element's lowest bit in it.
    pub fn place(&self, element: usize) -> (usize, u32) {
        let per_register = (32 / self.ty.bits() as usize).max(1);
        (element / per_register, (element % per_register) as u32 * self.ty.bits())
    }
}
