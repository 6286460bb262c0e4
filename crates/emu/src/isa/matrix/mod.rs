//! Matrix instructions, which all lanes of a warp run together.

mod fragment;
mod multiply;

use ptx::{Opcode, Type};

use super::sync::meet;
use crate::check::uninitialised::Doubt;
use crate::code::{Addresses, Decoded, Decoder, Flow, Undecodable};
use crate::exec::Shape;
use crate::registers::{ALL, Dst, LANES, Row, Src, rows_of};
use fragment::{Dimensions, Fragment, Role};

pub fn decode(d: &mut Decoder) -> Decoded {
    d.one_of(&["sync"])?;
    d.has("aligned");
    meet_whole_warp(d);
    match d.instruction.opcode {
        Opcode::Mma => multiply::decode(d),
        Opcode::Wmma if d.instruction.modifiers.contains(&"mma") => {
            d.one_of(&["mma"]).and_then(|_| multiply::decode(d))
        }
        Opcode::Wmma => transfer_fragment(d),
        Opcode::Movmatrix => {
            let (_, _, _, src, dst) =
                (d.one_of(&["m8n8"])?, d.one_of(&["trans"])?, d.ty()?, d.src(1, Type::B32)?, d.dst(0, Type::B32)?);
            d.flow = Flow::Moves;
            d.pure(Box::new(move |regs, mask| regs.write(dst, mask, &transposed(&regs.row(src)))));
            Ok(())
        }
        _ => transfer_tiles(d),
    }
}

/// Transposes a tile of 8 by 8 halves, of which each lane holds two.
fn transposed(tile: &Row) -> Row {
    let at = |row: usize, column: usize| tile.0[4 * row + column / 2] >> (16 * (column % 2)) & 0xffff;
    Row::from_fn(|lane| at(lane % 4 * 2 + 1, lane / 4) << 16 | at(lane % 4 * 2, lane / 4))
}

/// `ldmatrix` and `stmatrix`: eight lanes give the addresses of the rows of each tile.
fn transfer_tiles(d: &mut Decoder) -> Decoded {
    let (_, _, transposes, space) = (d.one_of(&["m8n8"])?, d.one_of(&["b16"])?, d.has("trans"), d.space());
    let count = match d.one_of(&["x1", "x2", "x4"])? {
        "x1" => 1,
        "x2" => 2,
        _ => 4,
    };
    let loads = d.instruction.opcode == Opcode::Ldmatrix;
    let (elements, address) = (d.elements(usize::from(!loads))?, d.address(usize::from(loads), space)?);
    let shape = Shape::new(16, 1, space).filter(|_| elements.len() == count).ok_or(Undecodable::Form)?;
    let (givers, turned) =
        (ALL >> (LANES - 8 * count), move |tile: Row| if transposes { transposed(&tile) } else { tile });
    if loads {
        let tiles = elements.iter().map(|element| d.destination(element, Type::B32)).collect::<Decoded<Vec<Dst>>>()?;
        d.effect(move |context, mask| {
            context.load_slowly(&address.of_lanes(context.regs), mask & givers, shape)?;
            for (index, &dst) in tiles.iter().enumerate() {
                let data = &context.worker.data;
                let tile = |pieces: &[Row]| turned(Row::from_fn(|lane| pieces[lane % 4].0[8 * index + lane / 4]));
                let value = tile(&data.rows);
                context.set_doubt(
                    dst,
                    mask,
                    data.origin.map(|origin| Doubt::loaded(&value, tile(&data.doubtful), origin)),
                );
                context.regs.write(dst, mask, &value);
            }
            Ok(())
        });
    } else {
        let tiles = elements.iter().map(|element| d.value(element, Type::B32)).collect::<Decoded<Vec<Src>>>()?;
        d.effect(move |context, mask| {
            let values: Vec<Row> = tiles.iter().map(|&src| turned(context.regs.row(src))).collect();
            context.worker.data.clear_doubts();
            for piece in 0..4 {
                context.worker.data.rows[piece] = Row::from_fn(|lane| values[lane / 8 % count].0[lane % 8 * 4 + piece]);
            }
            context.store_slowly(&address.of_lanes(context.regs), mask & givers, shape)
        });
    }
    meet_whole_warp(d);
    Ok(())
}

/// Also follows each access to memory, which the warp makes as one: its lanes do not race with each other over it.
fn meet_whole_warp(d: &mut Decoder) {
    let everyone = d.constant(ALL.into());
    meet(d, "matrix", everyone);
}

/// `wmma.load` and `wmma.store`.
fn transfer_fragment(d: &mut Decoder) -> Decoded {
    let loads = d.one_of(&["load", "store"])? == "load";
    let role = match d.one_of(&["a", "b", "c", "d"])? {
        "a" => Role::A,
        "b" => Role::B,
        _ => Role::Accumulator,
    };
    let (by_rows, size, space, ty) = (d.one_of(&["row", "col"])? == "row", Dimensions::take(d)?, d.space(), d.ty()?);
    let (elements, address) = (d.elements(usize::from(!loads))?, d.address(usize::from(loads), space)?);
    let stride = match (d.instruction.operands.len(), size.of(role)) {
        (3, _) => d.src(2, Type::U32)?,
        (_, (rows, columns)) => d.constant(if by_rows { columns } else { rows } as u64),
    };
    let fragment = Fragment::new(role, size, ty, elements.len())?;
    let register = if ty == Type::F64 { ty } else { Type::B32 };
    let mut registers = Vec::new();
    for element in elements {
        registers.push(if loads { d.destination(element, register)?.into() } else { d.value(element, register)? });
    }
    // Elements narrower than a byte come in whole words; so do others that are neighbours in memory.
    let packed = by_rows != fragment.by_columns && ty.bits() < 32;
    let (step, bits) = if packed { (32 / ty.bits() as usize, 32) } else { (1, ty.bits()) };
    let shape = Shape::new(bits / 8, 1, space).ok_or(Undecodable::Form)?;
    d.effect(move |context, mask| {
        let (regs, mut word, mut doubtful) = (context.regs, Row::ZERO, None::<Doubt>);
        let (bases, strides) = (address.of_lanes(regs), regs.row(stride));
        for (element, positions) in fragment.positions.iter().enumerate().step_by(step) {
            let addresses: Addresses = std::array::from_fn(|lane| {
                let (row, column) = positions[lane];
                let (line, at) = if by_rows { (row, column) } else { (column, row) };
                bases[lane].wrapping_add(
                    (u64::from(line) * u64::from(strides.0[lane]) + u64::from(at)) * u64::from(ty.bits()) / 8,
                )
            });
            let (index, shift) = fragment.place(element);
            let Some(dst) = registers[index].register().filter(|_| loads) else {
                context.stage(&[registers[index], registers[index].nth(1)][..rows_of(ty) as usize], mask, shape);
                context.worker.data.shift_first_piece(shift);
                context.store_slowly(&addresses, mask, shape)?;
                continue;
            };
            context.load_slowly(&addresses, mask, shape)?;
            if bits >= 32 {
                (0..shape.pieces).for_each(|piece| context.deliver(piece, dst.nth(piece as u32), mask));
                continue;
            } else if shift == 0 {
                (word, doubtful) = (Row::ZERO, None);
            }
            let joined = |whole: &Row, part: &Row| Row::from_fn(|lane| whole.0[lane] | part.0[lane] << shift);
            word = joined(&word, &context.worker.data.rows[0]);
            if let Some(doubt) = context.worker.data.doubt(0) {
                doubtful = Some(Doubt { bits: joined(&doubtful.map_or(Row::ZERO, |d| d.bits), &doubt.bits), ..doubt });
            }
            regs.write(dst, mask, &word);
            context.set_doubt(dst, mask, doubtful);
        }
        Ok(())
    });
    meet_whole_warp(d);
    Ok(())
}
