//! `wmma.load` and `wmma.store`. The lanes move the matrix in whole chunks, by way of an image of it.

use ptx::Type;

use super::fragment::{Dimensions, Fragment, Role};
use crate::check::uninitialised::{Doubt, Origin};
use crate::code::{Action, Address, Addresses, Decoded, Decoder, Undecodable};
use crate::exec::{Context, Shape};
use crate::fault::Outcome;
use crate::registers::{ALL, LANES, Mask, Row, Src, first_lane, rows_of};
use crate::simd;

const MAX_BYTES: usize = 1024;
const MAX_CHUNK: u64 = 16;

/// The lines of a matrix with nothing between them.
struct Image([u8; MAX_BYTES + 4]);

impl Image {
    const BLANK: Image = Image([0; MAX_BYTES + 4]);

    /// The upper bits of narrow values are to be ignored.
    #[inline(always)]
    fn get(&self, offset: impl Fn(usize) -> usize) -> Row {
        Row::from_fn(|lane| u32::from_le_bytes(*self.0[offset(lane) % MAX_BYTES..].first_chunk().unwrap_or(&[0; 4])))
    }

    #[inline(always)]
    fn put(&mut self, count: usize, bytes: usize, row: &Row, offset: impl Fn(usize) -> usize) {
        for lane in 0..count {
            let (at, word) = (offset(lane) % MAX_BYTES, row.0[lane % LANES].to_le_bytes());
            match bytes {
                1 => self.0[at] = word[0],
                2 => self.0[at..at + 2].copy_from_slice(&word[..2]),
                _ => self.0[at..at + 4].copy_from_slice(&word),
            }
        }
    }
}

struct Transfer {
    address: Address,
    stride: Src,
    shape: Shape,
    ty: Type,
    lines: usize,
    line_bytes: usize,
    /// Each row of a register, and the offsets in the image of its parts, from the lowest.
    rows: Vec<(Src, Vec<[u16; LANES]>)>,
}

impl Transfer {
    /// The addresses, lanes and shape of each access, and where its chunks start in the image.
    #[inline(always)]
    fn accesses(&self, context: &Context, mask: Mask) -> impl Iterator<Item = (Addresses, Mask, Shape, usize)> + use<> {
        let (lane, line_bytes) = (first_lane(mask), self.line_bytes as u64);
        let base = self.address.of_lanes(context.regs)[lane];
        let stride = u64::from(context.regs.word(self.stride, lane)) * u64::from(self.ty.bits()) / 8;
        let chunk = (1 << (base | stride | line_bytes | MAX_CHUNK).trailing_zeros()).max(self.ty.bytes());
        let (shape, total) =
            (Shape::new(chunk, 1, self.shape.space).unwrap_or(self.shape), self.lines * self.line_bytes);
        (0..total).step_by(LANES * chunk as usize).map(
            #[inline(always)]
            move |first| {
                let mut addresses = [0; LANES];
                for (lane, address) in addresses.iter_mut().enumerate() {
                    let at = (first + lane * chunk as usize) as u64;
                    *address =
                        base.wrapping_add((at >> line_bytes.trailing_zeros()) * stride + (at & (line_bytes - 1)));
                }
                (addresses, ALL >> LANES.saturating_sub((total - first) / chunk as usize), shape, first)
            },
        )
    }

    #[inline(always)]
    fn register(image: &Image, parts: &[[u16; LANES]]) -> Row {
        let (mut row, bits) = (Row::ZERO, 32 / parts.len());
        for (index, offsets) in parts.iter().enumerate() {
            let part = image.get(|lane| offsets[lane].into());
            row = Row::from_fn(|lane| row.0[lane] | (part.0[lane] & u32::MAX >> (32 - bits)) << (bits * index));
        }
        row
    }

    #[inline(always)]
    fn load(&self, context: &mut Context, mask: Mask) -> Outcome {
        let (mut image, mut doubts) = (Image::BLANK, None::<(Box<Image>, Origin)>);
        for (addresses, active, shape, first) in self.accesses(context, mask) {
            context.load_slowly(&addresses, active, shape)?;
            let (data, size, count) = (&context.worker.data, shape.size() as usize, active.count_ones() as usize);
            for piece in 0..shape.pieces {
                let offset = |lane: usize| first + lane * size + 4 * piece;
                image.put(count, size, &data.rows[piece], offset);
                if let Some(origin) = data.origin {
                    doubts.get_or_insert_with(|| (Box::new(Image::BLANK), origin)).0.put(
                        count,
                        size,
                        &data.doubtful[piece],
                        offset,
                    );
                }
            }
        }
        for (src, parts) in &self.rows {
            let (Some(dst), value) = (src.register(), Transfer::register(&image, parts)) else { continue };
            context.regs.write(dst, mask, &value);
            if let Some((bits, origin)) = &doubts {
                context.set_doubt(dst, mask, Some(Doubt::loaded(&value, Transfer::register(bits, parts), *origin)));
            }
        }
        Ok(())
    }

    fn store(&self, context: &mut Context, mask: Mask) -> Outcome {
        let (mut images, mut doubt) = ([Image::BLANK; 2], None::<Doubt>);
        for &(src, ref parts) in &self.rows {
            let own = context.doubt(src).copied();
            doubt = own.filter(|own| own.computed != 0).or(doubt).or(own);
            for (image, row) in images.iter_mut().zip([context.regs.row(src), own.map_or(Row::ZERO, |own| own.bits)]) {
                for (index, offsets) in parts.iter().enumerate() {
                    let part = Row(row.0.map(|word| word >> (32 / parts.len() * index)));
                    image.put(LANES, 4 / parts.len(), &part, |lane| offsets[lane].into());
                }
            }
        }
        for (addresses, active, shape, first) in self.accesses(context, mask) {
            let data = &mut context.worker.data;
            data.clear_doubts();
            for piece in 0..shape.pieces {
                let [value, bits] =
                    images.each_ref().map(|image| image.get(|lane| first + lane * shape.size() as usize + 4 * piece));
                data.rows[piece] = value;
                if let Some(doubt) = doubt {
                    let bits = Row(bits.0.map(|bits| bits & shape.bits()));
                    data.set_doubt(
                        piece,
                        &Doubt { bits, computed: if doubt.computed == 0 { 0 } else { ALL }, ..doubt },
                        active,
                    );
                }
            }
            context.store_slowly(&addresses, active, shape)?;
        }
        Ok(())
    }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let loads = d.one_of(&["load", "store"])? == "load";
    let role = match d.one_of(&["a", "b", "c", "d"])? {
        "a" => Role::A,
        "b" => Role::B,
        _ => Role::Accumulator,
    };
    let (by_rows, size, space, ty) = (d.one_of(&["row", "col"])? == "row", Dimensions::take(d)?, d.space(), d.ty()?);
    let (elements, address) = (d.elements(usize::from(!loads))?, d.address(usize::from(loads), space)?);
    let (lines, length) = if by_rows { size.of(role) } else { (size.of(role).1, size.of(role).0) };
    let stride = if d.instruction.operands.len() == 3 { d.src(2, Type::U32)? } else { d.constant(length as u64) };
    let (fragment, bits) = (Fragment::new(role, size, ty, elements.len())?, ty.bits() as usize);
    let (register, line_bytes) = (if ty == Type::F64 { ty } else { Type::B32 }, length * bits / 8);
    // The elements of a register come as one word if they are neighbours in memory.
    let (per_register, is_packed) = ((32 / bits).max(1), by_rows != fragment.by_columns);
    if lines * line_bytes > MAX_BYTES || !line_bytes.is_power_of_two() || (bits < 8 && !is_packed) {
        return Err(Undecodable::Form);
    }
    let mut rows = Vec::new();
    for (element, positions) in elements.iter().zip(fragment.positions.chunks(per_register)) {
        let first = if loads { d.destination(element, register)?.into() } else { d.value(element, register)? };
        for row in 0..rows_of(register) {
            let offset = |(down, along): (u16, u16)| {
                let (line, at) = if by_rows { (down, along) } else { (along, down) };
                line * line_bytes as u16 + at * bits as u16 / 8 + 4 * row as u16
            };
            let parts = positions.iter().take(if is_packed { 1 } else { per_register });
            rows.push((first.nth(row), parts.map(|positions| positions.map(offset)).collect()));
        }
    }
    let shape = Shape::new(4, 1, space).ok_or(Undecodable::Form)?;
    let transfer = Transfer { address, stride, shape, ty, lines, line_bytes, rows };
    if loads {
        d.emit(Action::Effect(simd::effect(
            #[inline(always)]
            move |context, mask| transfer.load(context, mask),
        )));
    } else {
        d.effect(move |context, mask| transfer.store(context, mask));
    }
    Ok(())
}
