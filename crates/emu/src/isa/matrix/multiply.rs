//! `mma`, dense and sparse, and `wmma.mma`.

use ptx::{Operand, Type};

use super::fragment::{Dimensions, Fragment, Role};
use super::product::{Product, ROWS, widen, with_matrices};
use crate::code::{Decoded, Decoder, Undecodable};
use crate::float::{half_to_single, single_to_half};
use crate::registers::{LANES, Mask, Regs, Row, Src};
use crate::simd;

/// What the tensor cores keep of each term, below the largest exponent.
pub const KEPT_BITS: u32 = 25;

/// A matrix in the registers of a warp.
pub struct Matrix {
    fragment: Fragment,
    pub registers: Vec<Src>,
    /// For each element and lane, its place among the values of a product.
    places: Vec<[u16; LANES]>,
}

impl Matrix {
    pub fn new(registers: Vec<Src>, role: Role, size: Dimensions, ty: Type) -> Decoded<Matrix> {
        let (fragment, columns) = (Fragment::new(role, size, ty, registers.len())?, size.of(role).1);
        let place = |(row, column): (u16, u16)| match (usize::from(row), usize::from(column)) {
            (row, column) if role == Role::B => column * size.k + row,
            (row, column) => (row / ROWS * columns + column) * ROWS + row % ROWS,
        };
        let places = fragment.positions.iter().map(|positions| positions.map(|at| place(at) as u16)).collect();
        Ok(Matrix { fragment, registers, places })
    }

    fn decode(d: &mut Decoder, operand: usize, role: Role, size: Dimensions, ty: Type) -> Decoded<Matrix> {
        Matrix::new(registers(d, operand, if ty == Type::F64 { ty } else { Type::B32 })?, role, size, ty)
    }

    /// `row` gives the value of a register.
    #[inline(always)]
    pub fn read(&self, row: impl Fn(Src) -> Row, values: &mut [u32]) {
        for (element, places) in self.places[..self.fragment.distinct].iter().enumerate() {
            let (register, shift) = self.fragment.place(element);
            let (words, mut wide) = (row(self.registers[register]), Row::ZERO);
            widen(self.fragment.ty, &mut wide.0, |lane| words.0[lane % LANES] >> shift);
            for lane in 0..LANES {
                values[usize::from(places[lane])] = wide.0[lane];
            }
        }
    }

    /// The value of a register that holds results.
    #[inline(always)]
    pub fn register(&self, register: usize, bits: &[u32]) -> Row {
        let element = |element: usize| Row::from_fn(|lane| bits[usize::from(self.places[element][lane])]);
        if self.fragment.ty.bits() == 32 {
            return element(register);
        }
        let (low, high) = (element(2 * register), element(2 * register + 1));
        Row::from_fn(|lane| high.0[lane] << 16 | low.0[lane])
    }

    #[inline(always)]
    fn write(&self, regs: Regs, mask: Mask, bits: &[u32]) {
        for (index, src) in self.registers.iter().enumerate() {
            if let Some(dst) = src.register() {
                regs.write(dst, mask, &self.register(index, bits));
            }
        }
    }
}

fn registers(d: &mut Decoder, operand: usize, ty: Type) -> Decoded<Vec<Src>> {
    let elements = d.elements(operand)?;
    let one = |element: &Operand<'static>| {
        if operand == 0 { d.destination(element, ty).map(Src::from) } else { d.source(element, ty) }
    };
    elements.iter().map(one).collect()
}

/// Says where the elements of a sparse matrix lie: two of every four units, which are bytes or half-words.
#[derive(Clone, Copy)]
pub struct Sparsity {
    pub metadata: Src,
    selector: usize,
    ty: Type,
}

impl Sparsity {
    /// The metadata and the selector are neighbouring operands.
    pub fn decode(d: &mut Decoder, operand: usize, ty: Type) -> Decoded<Sparsity> {
        Ok(Sparsity { metadata: d.src(operand, Type::B32)?, selector: d.integer(operand + 1)? as usize, ty })
    }

    /// Spreads the first half of a tile's columns over all of them.
    pub fn expand(self, metadata: &Row, a: &mut [u32]) {
        let (bits, k) = (self.ty.bits() as usize, a.len() / ROWS);
        let unit_bits = if bits >= 16 { 16 } else { 8 };
        let (stored, lanes_in_use) = (a[..a.len() / 2].to_vec(), k * bits / unit_bits / 16);
        a.fill(0);
        for (at, value) in stored.into_iter().enumerate() {
            let (row, position) = (at % ROWS, at / ROWS * bits);
            let (unit, lower) = (position / unit_bits, row / 8);
            let (lane, field) =
                if bits >= 16 { (unit / 8, lower * 8 + unit % 8) } else { (unit / 16 * 2 + lower, unit % 16) };
            let word = metadata.0[row % 8 * 4 + (self.selector * lanes_in_use + lane) % 4];
            let dense_unit = unit / 2 * 4 + (word >> (2 * field) & 3) as usize;
            a[(dense_unit * unit_bits + position % unit_bits) / bits * ROWS + row] = value;
        }
    }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let (size, is_sparse) = (Dimensions::take(d)?, d.any_of(&["sp", "sp::ordered_metadata"]).is_some());
    let by_rows = [(); 2].map(|()| d.any_of(&["row", "col"]) == Some("row"));
    let [result, a, b, c] = match std::iter::from_fn(|| d.ty().ok()).collect::<Vec<_>>()[..] {
        [result, c] => [result, Type::F16, Type::F16, c],
        [result, a, b, c] => [result, a, b, c],
        _ => return Err(Undecodable::Form),
    };
    let Dimensions { m, n, k } = size;
    if (k, a) == (4, Type::F16) {
        return by_quad_pairs(d, by_rows, [result, c]);
    }
    let sparsity = is_sparse.then(|| Sparsity::decode(d, 4, a)).transpose()?;
    let product = (result != Type::F64).then(|| Product::decode(d, result, [a, b], KEPT_BITS)).transpose()?;
    let stored = Dimensions { k: if is_sparse { k / 2 } else { k }, ..size };
    let (a, b) = (Matrix::decode(d, 1, Role::A, stored, a)?, Matrix::decode(d, 2, Role::B, size, b)?);
    let (c, result) =
        (Matrix::decode(d, 3, Role::Accumulator, size, c)?, Matrix::decode(d, 0, Role::Accumulator, size, result)?);
    let Some(product) = product else {
        d.has("rn");
        d.pure(Box::new(move |regs, _| doubles(regs, [&a, &b, &c, &result], k)));
        return Ok(());
    };
    d.pure(simd::pure(
        #[inline(always)]
        move |regs, mask| {
            with_matrices(
                [m, n, k],
                #[inline(always)]
                |matrices| {
                    for (matrix, values) in [(&a, &mut matrices.a), (&b, &mut matrices.b), (&c, &mut matrices.c)] {
                        matrix.read(|src| regs.row(src), values);
                    }
                    sparsity.inspect(|sparsity| sparsity.expand(&regs.row(sparsity.metadata), &mut matrices.a));
                    product.run(matrices, n, k);
                    result.write(regs, mask, &matrices.c);
                },
            )
        },
    ));
    Ok(())
}

fn doubles(regs: Regs, [a, b, c, result]: [&Matrix; 4], k: usize) {
    let values = |matrix: &Matrix| {
        let mut values = [0f64; ROWS * ROWS];
        for (places, &src) in matrix.places.iter().zip(&matrix.registers) {
            (0..LANES).for_each(|lane| values[usize::from(places[lane])] = regs.get(src, lane));
        }
        values
    };
    let [a, b, c] = [a, b, c].map(values);
    for (places, dst) in result.places.iter().zip(result.registers.iter().filter_map(|src| src.register())) {
        for (lane, place) in places.map(usize::from).into_iter().enumerate() {
            let step = |sum, at: usize| a[at * ROWS + place % ROWS].mul_add(b[place / ROWS * k + at], sum);
            regs.set(dst, lane, (0..k).fold(c[place], step));
        }
    }
}

/// `mma.m8n8k4` on halves is four products. Each takes four lanes of each half of the warp.
fn by_quad_pairs(d: &mut Decoder, [a_by_rows, b_by_rows]: [bool; 2], [result, accumulator]: [Type; 2]) -> Decoded {
    let [a, b, c, results] = [
        registers(d, 1, Type::B32)?,
        registers(d, 2, Type::B32)?,
        registers(d, 3, Type::B32)?,
        registers(d, 0, Type::B32)?,
    ];
    let count = |ty: Type| ty.bits() as usize / 4;
    if [a.len(), b.len(), c.len(), results.len()] != [2, 2, count(accumulator), count(result)] {
        return Err(Undecodable::Form);
    }
    let position = |ty: Type, lane: usize, element: usize| match ty {
        Type::F16 => (lane % 4 + lane / 16 * 4, element),
        _ => ((lane & 1) + (element & 2) + lane / 16 * 4, (element & 5) + (lane & 2)),
    };
    d.pure(Box::new(move |regs, mask| {
        let half = |from: &[Src], lane, at: usize| half_to_single(regs.word(from[at / 2], lane) >> (16 * (at % 2)));
        let mut sums = [[[0f32; 8]; 8]; 4];
        for (lane, element) in (0..LANES).flat_map(|lane| (0..8).map(move |element| (lane, element))) {
            let (row, column) = position(accumulator, lane, element);
            // A lane holds a line along `k`, or else four lines' elements at one `k`.
            let factor = |from: &[Src], is_along: bool, line: usize, k: usize| {
                let (own, at) = if is_along { (line % 4, k) } else { (k, line % 4) };
                half(from, line / 4 * 16 + (lane & 12) + own, at)
            };
            let first = if accumulator == Type::F16 { half(&c, lane, element) } else { regs.get(c[element], lane) };
            let step = |sum, k| factor(&a, a_by_rows, row, k).mul_add(factor(&b, !b_by_rows, column, k), sum);
            sums[lane / 4 % 4][row][column] = (0..4).fold(first, step);
        }
        let sum = |lane: usize, element| {
            let (row, column) = position(result, lane, element);
            sums[lane / 4 % 4][row][column]
        };
        for (index, dst) in results.iter().filter_map(|src| src.register()).enumerate() {
            let halves = |lane| single_to_half(sum(lane, 2 * index + 1)) << 16 | single_to_half(sum(lane, 2 * index));
            regs.write(
                dst,
                mask,
                &Row::from_fn(|lane| if result == Type::F16 { halves(lane) } else { sum(lane, index).to_bits() }),
            );
        }
    }));
    Ok(())
}
