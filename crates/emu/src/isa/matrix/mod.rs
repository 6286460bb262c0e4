//! Matrix instructions, which all lanes of a warp run together.

mod fragment;
mod memory;
mod multiply;
mod product;
mod warpgroup;

use ptx::{Opcode, Type};

use super::sync::meet;
use crate::check::uninitialised::Doubt;
use crate::code::{Decoded, Decoder, Flow, Undecodable};
use crate::exec::Shape;
use crate::registers::{ALL, Dst, LANES, Row, Src};

pub fn decode(d: &mut Decoder) -> Decoded {
    d.one_of(&["sync"])?;
    d.has("aligned");
    meet_whole_warp(d);
    match d.instruction.opcode {
        Opcode::Mma => multiply::decode(d),
        Opcode::Wmma if d.instruction.modifiers.contains(&"mma") => {
            d.one_of(&["mma"]).and_then(|_| multiply::decode(d))
        }
        Opcode::Wmma => memory::decode(d).map(|()| meet_whole_warp(d)),
        Opcode::Wgmma => warpgroup::decode(d),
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
