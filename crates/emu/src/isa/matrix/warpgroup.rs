//! `wgmma`. Each warp of a group computes its own 16 rows at once, and the group meets when it waits. Until then the
//! checks hold the operands and the results to be in flight.

use ptx::{Operand, Space, Type};

use super::fragment::{Dimensions, Role};
use super::multiply::{KEPT_BITS, Matrix, Sparsity};
use super::product::{Matrices, Product, ROWS, widen, with_matrices};
use crate::check::races::{Group, Manner};
use crate::check::uninitialised::{Cause, DEFINED, Doubt, Origin};
use crate::code::{Action, Barrier, Decoded, Decoder, Undecodable};
use crate::exec::{Context, Deed};
use crate::fault::Outcome;
use crate::isa::{copy, swizzled};
use crate::memory::window;
use crate::registers::{Mask, Row, Src, first_lane};
use crate::simd;

const WARPS: usize = 4;
const CHUNK: usize = 16;
/// The sum of a product of 8-bit floating-point values keeps fewer bits.
const KEPT_BITS_OF_BYTES: u32 = 13;

/// Where a matrix lies in shared memory.
struct Descriptor {
    start: u64,
    leading: u64,
    stride: u64,
    base: u64,
    /// The bytes in a row of the swizzle's pattern.
    width: usize,
}

impl Descriptor {
    fn new(bits: u64) -> Descriptor {
        let field = |at: u32| (bits >> at & 0x3fff) << 4;
        let width = [CHUNK, 128, 64, 32][(bits >> 62) as usize];
        Descriptor { start: field(0), leading: field(16), stride: field(32), base: bits >> 49 & 7, width }
    }

    /// The address of a chunk that starts at some byte of some line. Lines run along `k` unless they are `across` it.
    fn address(&self, line: usize, byte: usize, across: bool) -> u64 {
        let is_swapped = across && self.width == CHUNK;
        let (down, along) = if is_swapped { (self.leading, self.stride) } else { (self.stride, self.leading) };
        let within = (line % 8 * self.width + byte % self.width) as u64;
        let plain = self.start + (line / 8) as u64 * down + (byte / self.width) as u64 * along + within;
        window::address(window::SHARED, swizzled(plain, self.width, self.base) as u32)
    }
}

/// An operand in shared memory.
#[derive(Clone, Copy)]
struct Stored {
    descriptor: Src,
    ty: Type,
    is_transposed: bool,
    /// Its rows or columns, and its elements along `k`.
    size: [usize; 2],
}

/// An operand's bytes by lines along `k`, and the bits in which their second values differ.
struct Image {
    bytes: [Vec<u8>; 2],
    origin: Option<Origin>,
}

impl Stored {
    fn load(self, context: &mut Context, lane: usize, first: usize) -> Outcome<Image> {
        let (descriptor, [count, k]) = (Descriptor::new(context.regs.get(self.descriptor, lane)), self.size);
        let line_bytes = k * self.ty.bits() as usize / 8;
        let mut image = Image { bytes: [vec![0; count * line_bytes], Vec::new()], origin: None };
        let (lines, length) = if self.is_transposed { (k, 2 * count) } else { (count, line_bytes) };
        for (line, byte) in (0..lines).flat_map(|line| (0..length).step_by(CHUNK).map(move |byte| (line, byte))) {
            let address = match self.is_transposed {
                true => descriptor.address(line, 2 * first + byte, true),
                false => descriptor.address(first + line, byte, false),
            };
            let deed = Deed::new(Manner::Matrix, false, None);
            let found = context.bytes(lane, address, CHUNK as u32, 1, Some(Space::Shared), deed)?;
            let put = |into: &mut [u8], chunk: [u8; CHUNK]| match self.is_transposed {
                true => (0..CHUNK).for_each(|at| into[(byte + at) / 2 * line_bytes + 2 * line + at % 2] = chunk[at]),
                false => into[line * line_bytes + byte..][..CHUNK].copy_from_slice(&chunk),
            };
            // SAFETY: the chunk has been checked, and its shadow is as long.
            let chunk = |at: *mut u8| unsafe { at.cast::<[u8; CHUNK]>().read() };
            put(&mut image.bytes[0], chunk(found.data));
            if !found.shadow.is_null() && chunk(found.shadow) != [DEFINED as u8; CHUNK] {
                image.origin = Some(Origin { op: context.op, cause: Cause::Read(address) });
                image.bytes[1].resize(count * line_bytes, 0);
                put(&mut image.bytes[1], chunk(found.shadow).map(|byte| byte ^ DEFINED as u8));
            }
        }
        Ok(image)
    }

    /// The values by lines.
    #[inline(always)]
    fn values(self, image: &Image, is_second: bool, values: &mut [u32]) {
        let flipped: Vec<u8>;
        let bytes = if is_second && image.origin.is_some() {
            flipped = image.bytes[0].iter().zip(&image.bytes[1]).map(|(byte, bits)| byte ^ bits).collect();
            &flipped
        } else {
            &image.bytes[0]
        };
        match self.ty.bits() {
            32 => widen(self.ty, values, |at| u32::from_le_bytes(bytes.as_chunks().0[at])),
            16 => widen(self.ty, values, |at| u16::from_le_bytes(bytes.as_chunks().0[at]).into()),
            bits => widen(self.ty, values, |at| u32::from(bytes[at * bits as usize / 8]) >> (at as u32 * bits % 8)),
        }
    }
}

enum Left {
    Held(Matrix),
    Stored(Stored),
}

struct Instruction {
    a: Left,
    b: Stored,
    sums: Matrix,
    accumulates: Src,
    negates: bool,
    sparsity: Option<Sparsity>,
    product: Product,
}

impl Instruction {
    fn run(&self, context: &mut Context, mask: Mask) -> Outcome {
        let (lane, regs, [n, k]) = (first_lane(mask), context.regs, self.b.size);
        let (a, held) = match &self.a {
            Left::Stored(a) => (Some(a.load(context, lane, context.warp.index % WARPS * ROWS)?), &[][..]),
            Left::Held(a) => (None, &a.registers[..]),
        };
        let (b, accumulates) = (self.b.load(context, lane, 0)?, regs.word(self.accumulates, lane) != 0);
        let doubt = |src: Src| context.doubt(src).filter(|doubt| !matches!(doubt.origin.cause, Cause::InFlight(_)));
        let mut inputs = held.iter().chain(self.sums.registers.iter().filter(|_| accumulates));
        let origin =
            b.origin.or(a.as_ref().and_then(|a| a.origin)).or_else(|| inputs.find_map(|&src| Some(doubt(src)?.origin)));
        let trial = |is_second: bool| {
            let row = |src: Src| {
                doubt(src).filter(|_| is_second).map_or(regs.row(src), |doubt| doubt.bits.xor(&regs.row(src)))
            };
            simd::widened(
                #[inline(always)]
                || {
                    with_matrices(
                        [ROWS, n, k],
                        #[inline(always)]
                        |matrices| self.compute(matrices, &row, (a.as_ref(), &b), is_second, accumulates),
                    )
                },
            )
        };
        let (results, second) = (trial(false), origin.map(|_| trial(true)));
        let begun =
            context.cluster.order.as_ref().map(|order| Origin { op: context.op, cause: Cause::InFlight(order.now()) });
        for (index, dst) in self.sums.registers.iter().filter_map(|src| src.register()).enumerate() {
            let differing =
                second.as_ref().map(|second| second[index].xor(&results[index])).filter(|bits| bits.nonzero() != 0);
            let doubt = differing.zip(origin).or(begun.map(|origin| (Row::splat(!0), origin)));
            regs.write(dst, mask, &results[index]);
            context.set_doubt(dst, mask, doubt.map(|(bits, origin)| Doubt { bits, computed: !0, origin }));
        }
        Ok(())
    }

    #[inline(always)]
    fn compute(
        &self,
        matrices: &mut Matrices,
        row: &dyn Fn(Src) -> Row,
        (a, b): (Option<&Image>, &Image),
        is_second: bool,
        accumulates: bool,
    ) -> Vec<Row> {
        let [n, k] = self.b.size;
        match (&self.a, a) {
            (Left::Stored(stored), Some(image)) => {
                let mut by_rows = vec![0; ROWS * stored.size[1]];
                stored.values(image, is_second, &mut by_rows);
                for (at, value) in matrices.a[..by_rows.len()].iter_mut().enumerate() {
                    *value = by_rows[at % ROWS * stored.size[1] + at / ROWS];
                }
            }
            (Left::Held(held), _) => held.read(row, &mut matrices.a),
            (Left::Stored(_), None) => unreachable!("a stored operand has been loaded"),
        }
        self.sparsity.inspect(|sparsity| sparsity.expand(&row(sparsity.metadata), &mut matrices.a));
        matrices.a.iter_mut().for_each(|value| *value ^= u32::from(self.negates) << 31);
        self.b.values(b, is_second, &mut matrices.b);
        if accumulates {
            self.sums.read(row, &mut matrices.c)
        } else {
            matrices.c.fill(0)
        }
        self.product.run(matrices, n, k);
        (0..self.sums.registers.len()).map(|index| self.sums.register(index, &matrices.c)).collect()
    }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    match d.one_of(&["fence", "commit_group", "wait_group", "mma_async"])? {
        "fence" => {}
        "commit_group" => copy::commit(d, Group::Matrices),
        "wait_group" => {
            copy::wait(d, Group::Matrices, d.integer(0)? as u32);
            let count = Some(d.constant((WARPS * crate::registers::LANES) as u64));
            d.emit(Action::Barrier(Box::new(Barrier {
                id: None,
                count,
                waits: true,
                aligned: false,
                reduction: None,
            })));
        }
        _ => multiply(d)?,
    }
    Ok(())
}

fn multiply(d: &mut Decoder) -> Decoded {
    let (Dimensions { n, k, .. }, is_sparse) = (Dimensions::take(d)?, d.has("sp"));
    let (result, a, b, size) = (d.ty()?, d.ty()?, d.ty()?, Dimensions { m: ROWS, n, k });
    let kept_bits = if matches!(a, Type::E4m3 | Type::E5m2) { KEPT_BITS_OF_BYTES } else { KEPT_BITS };
    let product = Product::decode(d, result, [a, b], kept_bits)?;
    let sparsity = is_sparse.then(|| Sparsity::decode(d, 3, a)).transpose()?;
    let (scale, is_held) = (if is_sparse { 5 } else { 3 }, matches!(d.operand(1)?, Operand::List(_)));
    let settings: Vec<i64> =
        (scale + 1..d.instruction.operands.len()).map(|at| d.integer(at)).collect::<Decoded<_>>()?;
    let setting = |at: usize| settings.get(at).copied().unwrap_or(0);
    let mut stored = |operand, ty, is_transposed, size| {
        Ok(Stored { descriptor: d.src(operand, Type::B64)?, ty, is_transposed, size })
    };
    let (b, stored_k) =
        (stored(2, b, setting(if is_held { 2 } else { 3 }) == 1, [n, k])?, if is_sparse { k / 2 } else { k });
    let left = (!is_held).then(|| stored(1, a, setting(2) == 1, [ROWS, stored_k])).transpose()?;
    let mut held = |operand: usize, role, size, ty| {
        let registers =
            d.elements(operand)?.iter().map(|element| d.value(element, Type::B32)).collect::<Decoded<_>>()?;
        Matrix::new(registers, role, size, ty)
    };
    let a = left.map_or_else(
        || held(1, Role::A, Dimensions { k: stored_k, ..size }, a).map(Left::Held),
        |a| Ok::<_, Undecodable>(Left::Stored(a)),
    )?;
    let (sums, negates) = (held(0, Role::Accumulator, size, result)?, setting(0) * setting(1) < 0);
    let instruction = Instruction { a, b, sums, accumulates: d.src(scale, Type::Pred)?, negates, sparsity, product };
    d.effect(move |context, mask| instruction.run(context, mask));
    Ok(())
}
