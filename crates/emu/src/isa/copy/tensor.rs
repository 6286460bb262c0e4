//! Copies between a box of a tensor and shared memory, and the instructions that change a tensor's map.

use ptx::{Operand, Space, Type};

use super::bulk::{self, Completion, Delivery, Reduction};
use super::walk::{Position, Walk};
use crate::TensorMap;
use crate::check::races::Manner;
use crate::check::uninitialised::DEFINED;
use crate::code::{Decoded, Decoder, Undecodable, split_offset};
use crate::exec::{Bytes, Context, Deed};
use crate::fault::{FaultKind, Outcome};
use crate::float::{Format, Rounding};
use crate::isa::texture::words;
use crate::isa::{hint, swizzled};
use crate::registers::{Src, lanes};

/// A swizzle moves pieces of this size.
const CHUNK: usize = 16;
const BOX_ALIGNMENT: u64 = 128;
/// The half-word that fills the outside when a map asks for NaN.
const NAN_FILL: u16 = 0x7ff7;

fn map_bytes(context: &mut Context, lane: usize, address: u64, writes: bool) -> Outcome<Bytes> {
    // A map is a parameter of the instruction, which its own fences order.
    let deed = Deed::new(Manner::Device, writes, None);
    context.bytes(lane, address, TensorMap::BYTES as u32, 8, None, deed)
}

fn read_map(context: &mut Context, lane: usize, address: u64) -> Outcome<(TensorMap, Type)> {
    // SAFETY: the bytes have been checked.
    let map = TensorMap::decode(unsafe { &*map_bytes(context, lane, address, false)?.data.cast() });
    let is_sound = |map: &TensorMap| (1..=5).contains(&map.rank) && map.swizzle <= 3 && map.interleave <= 2;
    map.filter(is_sound).and_then(|map| Some((map, map.element_type()?))).ok_or_else(|| {
        let fault = context.fault(FaultKind::IllegalInstruction, 1 << lane, "the tensor map is not a valid one");
        fault.note(format!("it is {}", context.describe(address)))
    })
}

/// A box as it lies in shared memory before the swizzle: rows along the first dimension.
struct Tile {
    data: Vec<u8>,
    shadow: Vec<u8>,
    /// For each row that is partly inside the tensor: the offset and length of that part, and its global address.
    inside: Vec<(usize, u32, u64)>,
    /// Without what rounds it up to the swizzle's width.
    length: usize,
    /// The bytes of a row that the box fills, and from one row to the next.
    row_bytes: usize,
    pitch: usize,
}

impl Tile {
    fn new(map: &TensorMap, walk: &Walk, loads: bool) -> Tile {
        let (unit, row_bytes, span) = (walk.unit, walk.row_units * walk.unit, CHUNK << map.swizzle);
        // A store writes whole chunks, even past the end of a row.
        let width = map.sizes[0].next_multiple_of(if loads { 1 } else { CHUNK.div_ceil(unit) as u64 });
        let pitch = if map.interleave == 0 { row_bytes.max(span) } else { row_bytes };
        let row = |(index, position): (usize, Position)| {
            let [first, end] = [0, walk.row_units as i64].map(|at| (position[0] + at).clamp(0, width as i64));
            let mut address = (first < end).then_some(map.address + first as u64 * unit as u64)?;
            for (axis, &at) in position.iter().enumerate().take(map.rank.into()).skip(1) {
                address += u64::try_from(at).ok().filter(|&at| at < map.sizes[axis])? * map.strides[axis - 1];
            }
            Some((index * pitch + (first - position[0]) as usize * unit, (end - first) as u32 * unit as u32, address))
        };
        let (inside, length) = (walk.positions().enumerate().filter_map(row).collect(), walk.rows * pitch);
        let (fill, room) = (if map.fills_nan { NAN_FILL } else { 0 }.to_le_bytes(), length.next_multiple_of(span));
        Tile { data: fill.repeat(room / 2), shadow: vec![DEFINED as u8; room], inside, length, row_bytes, pitch }
    }

    fn bytes(&mut self) -> Bytes {
        Bytes { data: self.data.as_mut_ptr(), shadow: self.shadow.as_mut_ptr() }
    }

    /// Goes to the order of shared memory at an address, or back.
    fn swizzle(&mut self, address: u64, mode: u8) {
        for offset in (0..self.data.len()).step_by(CHUNK) {
            let other = (swizzled(address + offset as u64, CHUNK << mode, 0) - address) as usize;
            for bytes in [&mut self.data, &mut self.shadow].into_iter().filter(|_| other > offset) {
                let (low, high) = bytes.split_at_mut(other);
                low[offset..][..CHUNK].swap_with_slice(&mut high[..CHUNK]);
            }
        }
    }

    /// The offsets and lengths that the box takes in shared memory. Rows narrower than the swizzle leave gaps.
    fn pieces(&self, address: u64, mode: u8) -> Vec<(usize, u32)> {
        if self.pitch == self.row_bytes && self.length == self.data.len() {
            return vec![(0, self.data.len() as u32)];
        }
        let filled = (0..self.length).step_by(CHUNK).filter(|offset| offset % self.pitch < self.row_bytes);
        filled
            .map(|offset| ((swizzled(address + offset as u64, CHUNK << mode, 0) - address) as usize, CHUNK as u32))
            .collect()
    }
}

/// A load of tf32 rounds.
fn convert(ty: Type, bytes: &mut [u8]) {
    for word in bytes.as_chunks_mut().0.iter_mut().filter(|_| ty == Type::Tf32) {
        *word = ((Format::TF32.encode(f32::from_le_bytes(*word).into(), Rounding::Nearest) as u32) << 13).to_le_bytes();
    }
}

struct Copy {
    loads: bool,
    corner: Vec<Src>,
    /// Of an im2col copy. A store has none.
    offsets: Option<Vec<Src>>,
    operation: Option<&'static str>,
    completion: Completion,
}

impl Copy {
    fn run(&self, context: &mut Context, lane: usize, map: u64, address: u64) -> Outcome {
        let (map, ty) = read_map(context, lane, map)?;
        let refuse = |kind, message: &str| Err(context.fault(kind, 1 << lane, message));
        let corner =
            std::array::from_fn(|axis| self.corner.get(axis).map_or(0, |&at| context.regs.get::<i32>(at, lane).into()));
        let reduction = self.operation.map(|name| Reduction::new(name, if ty == Type::Tf32 { Type::F32 } else { ty }));
        let is_of_mode = map.corners.is_some() == self.offsets.is_some();
        if usize::from(map.rank) != self.corner.len() || !is_of_mode || matches!(reduction, Some(None)) {
            return refuse(FaultKind::IllegalInstruction, "a tensor copy does not suit its map's rank, mode or type");
        } else if !address.is_multiple_of(BOX_ALIGNMENT) {
            return refuse(FaultKind::MisalignedAddress, "a tensor copy's shared memory is not aligned to 128 bytes");
        }
        let offsets = words(context.regs, self.offsets.as_deref().unwrap_or_default(), lane);
        let walk = Walk::new(&map, ty.bytes() as usize, corner, offsets, self.loads);
        let walk = walk.map_err(|why| context.fault(FaultKind::IllegalInstruction, 1 << lane, why))?;
        let (reduction, mut tile) = (reduction.flatten(), Tile::new(&map, &walk, self.loads));
        let delivery = self.completion.of_lane(context, lane, reduction.as_ref());
        if self.loads {
            load(context, &map, ty, &mut tile, delivery, address)
        } else {
            store(context, &map, &mut tile, delivery, address)
        }
    }
}

fn load(
    context: &mut Context,
    map: &TensorMap,
    ty: Type,
    tile: &mut Tile,
    delivery: Delivery,
    address: u64,
) -> Outcome {
    for (offset, length, from) in std::mem::take(&mut tile.inside) {
        let source = bulk::source(context, delivery, from, 1, length)?;
        // SAFETY: the tile holds its rows.
        unsafe { tile.bytes().at(offset).copy_from(source, length as usize) };
        convert(ty, &mut tile.data[offset..][..length as usize]);
    }
    tile.swizzle(address, map.swizzle);
    tile.pieces(address, map.swizzle).into_iter().try_for_each(|(offset, length)| {
        // SAFETY: the tile holds its pieces.
        unsafe { delivery.spread(context, address + offset as u64, 1, tile.bytes().at(offset), length) }
    })
}

fn store(context: &mut Context, map: &TensorMap, tile: &mut Tile, delivery: Delivery, address: u64) -> Outcome {
    for (offset, length) in tile.pieces(address, map.swizzle) {
        let source = bulk::source(context, delivery, address + offset as u64, 1, length)?;
        // SAFETY: the tile holds its pieces.
        unsafe { tile.bytes().at(offset).copy_from(source, length as usize) };
    }
    tile.swizzle(address, map.swizzle);
    std::mem::take(&mut tile.inside).into_iter().try_for_each(|(offset, length, to)| {
        // SAFETY: the tile holds its rows.
        unsafe { delivery.write(context, to, CHUNK as u64, tile.bytes().at(offset), length) }
    })
}

pub fn decode(d: &mut Decoder, loads: bool, operation: Option<&'static str>) -> Decoded {
    d.one_of(&["1d", "2d", "3d", "4d", "5d"])?;
    let offsets = match d.any_of(&["tile", "im2col", "im2col_no_offs"]) {
        Some("im2col") => Some(d.elements(3)?.iter().map(|at| d.source(at, Type::U16)).collect::<Decoded<_>>()?),
        Some("im2col_no_offs") => Some(Vec::new()),
        _ => None,
    };
    let Operand::Address(parts) = d.operand(usize::from(loads))? else { return Err(Undecodable::Form) };
    let [map, Operand::List(corner)] = &parts[..] else { return Err(Undecodable::Form) };
    let ((map, offset), shared) = (split_offset(map), d.address(usize::from(!loads), Some(Space::Shared))?);
    let map = d.address_from(map, offset, None)?;
    let corner = corner.iter().map(|at| d.source(at, Type::S32)).collect::<Decoded<_>>()?;
    let completion = Completion::decode(d, 2, 3 + usize::from(offsets.is_some()))?;
    let copy = Copy { loads, corner, offsets, operation, completion };
    d.effect(move |context, mask| {
        let (maps, addresses) = (map.of_lanes(context.regs), shared.of_lanes(context.regs));
        let mask = if loads || operation.is_some() { mask } else { bulk::distinct_stores(context, mask) };
        lanes(mask).try_for_each(|lane| copy.run(context, lane, maps[lane], addresses[lane]))
    });
    Ok(())
}

/// `tensormap.replace` and `tensormap.cp_fenceproxy`.
pub fn edit_map(d: &mut Decoder) -> Decoded {
    if d.has("cp_fenceproxy") {
        let (target, source) = (d.address(0, Some(Space::Global))?, d.address(1, Some(Space::Shared))?);
        d.effect(move |context, mask| {
            let lane = crate::registers::first_lane(mask);
            let from = map_bytes(context, lane, source.of_lanes(context.regs)[lane], false)?;
            let to = map_bytes(context, lane, target.of_lanes(context.regs)[lane], true)?;
            // SAFETY: both have been checked.
            unsafe { to.copy_from(from, TensorMap::BYTES) };
            Ok(())
        });
        return hint(d);
    }
    let (_, _, _, space, ty) =
        (d.one_of(&["replace"])?, d.one_of(&["tile"])?, d.one_of(&["b1024"])?, d.space(), d.ty()?);
    let replace: fn(&mut TensorMap, usize, u64) = match d.take(Some).ok_or(Undecodable::Form)? {
        "global_address" => |map, _, value| map.address = value,
        "rank" => |map, _, value| map.rank = (value as u8).saturating_add(1),
        "box_dim" => |map, axis, value| map.box_sizes[axis] = value as u32,
        "global_dim" => |map, axis, value| map.sizes[axis] = value,
        "global_stride" => |map, axis, value| map.strides[axis.min(3)] = value,
        "element_stride" => |map, axis, value| map.steps[axis] = value as u32,
        // The instruction numbers three types in another order than the driver does.
        "elemtype" => |map, _, value| {
            map.element = [10, 8, 9].get((value as usize).wrapping_sub(8)).map_or(value as u8, |&own| own)
        },
        "interleave_layout" => |map, _, value| map.interleave = value as u8,
        "swizzle_mode" => |map, _, value| map.swizzle = value as u8,
        "fill_mode" => |map, _, value| map.fills_nan = value != 0,
        _ => return Err(Undecodable::Form),
    };
    let last = d.instruction.operands.len().saturating_sub(1);
    let axis = if last == 2 { (d.integer(1)? as usize).min(4) } else { 0 };
    let (address, value) = (d.address(0, space)?, d.src(last, ty)?);
    d.effect(move |context, mask| {
        lanes(mask).try_for_each(|lane| {
            let at = address.of_lanes(context.regs)[lane];
            let (mut map, _) = read_map(context, lane, at)?;
            replace(&mut map, axis, context.regs.typed(value, ty, lane));
            // SAFETY: the bytes have been checked.
            unsafe { map_bytes(context, lane, at, true)?.data.cast::<[u8; TensorMap::BYTES]>().write(map.encode()) };
            Ok(())
        })
    });
    Ok(())
}
