//! Asynchronous copies. They finish at once, which is one of the timings that a correct program must allow for. The race
//! check holds them to be in flight until something waits for them.

mod bulk;
mod tensor;
mod walk;

use ptx::{Opcode, Operand, Space, Type};

use super::mbarrier::{self, Arrival};
use super::{cache_hints, hint};
use crate::check::races::{Group, Manner};
use crate::code::{Decoded, Decoder, Undecodable};
use crate::exec::{Deed, Shape};
use crate::registers::{Row, lanes};
pub use bulk::send;

pub fn decode(d: &mut Decoder) -> Decoded {
    if d.instruction.opcode == Opcode::Tensormap {
        return tensor::edit_map(d);
    }
    d.one_of(&["async"])?;
    let is_bulk = d.has("bulk");
    let group = if is_bulk { Group::Bulk } else { Group::Copies };
    match d.any_of(&["commit_group", "wait_group", "wait_all", "prefetch", "mbarrier"]) {
        Some("commit_group") => commit(d, group),
        Some("wait_group") => wait(d, group, d.integer(0)? as u32),
        Some("wait_all") => {
            commit(d, group);
            wait(d, group, 0);
        }
        Some("prefetch") => hint(d)?,
        Some(_) => arrive(d)?,
        None => {
            cache_hints(d);
            let (to, from) = (d.space().ok_or(Undecodable::Form)?, d.space().ok_or(Undecodable::Form)?);
            return if is_bulk { bulk::decode(d, to, from) } else { small_copy(d, to, from) };
        }
    }
    Ok(())
}

pub fn commit(d: &mut Decoder, group: Group) {
    d.effect(move |context, mask| {
        context.order(mask, |order, who| order.commit(who, group));
        Ok(())
    });
}

/// Waits for all but the latest groups.
pub fn wait(d: &mut Decoder, group: Group, unfinished: u32) {
    let engines: &[Manner] = match group {
        Group::Copies => &[Manner::Copy],
        Group::Bulk if d.has("read") => &[Manner::BulkRead],
        Group::Bulk => &[Manner::BulkRead, Manner::BulkWrite],
        Group::Matrices => &[Manner::Matrix],
    };
    d.effect(move |context, mask| {
        let mut time = 0;
        context.order(mask, |order, who| time = order.wait(who, group, unfinished, engines));
        match group {
            Group::Copies => {}
            Group::Bulk => _ = context.warp.unawaited_bulk_read.take_if(|&mut (.., begun)| begun < time),
            Group::Matrices => context.warp.doubts.land(time),
        }
        Ok(())
    });
}

/// The barrier tracks the thread's earlier copies. Only `noinc` leaves an arrival behind.
fn arrive(d: &mut Decoder) -> Decoded {
    let (_, _, counts, space) = (d.one_of(&["arrive"])?, d.ty()?, d.has("noinc"), d.space());
    let address = d.address(0, space)?;
    d.effect(move |context, mask| {
        let addresses = address.of_lanes(context.regs);
        for (barrier, same) in mbarrier::distinct(context, &addresses, mask) {
            context.order(same, |order, who| {
                order.arrive_with_copies(who, barrier);
                order.arrive(who, barrier, counts);
            });
        }
        let arrival = Arrival { count: 1, ..Arrival::default() };
        mbarrier::change(context, &addresses, if counts { mask } else { 0 }, &|_| arrival).map(drop)
    });
    Ok(())
}

fn small_copy(d: &mut Decoder, to: Space, from: Space) -> Decoded {
    let (target, source, size) = (d.address(0, Some(to))?, d.address(1, Some(from))?, d.integer(2)? as u32);
    let loaded = Shape::new(size, 1, Some(from)).filter(|_| size >= 4).ok_or(Undecodable::Form)?;
    let [loaded, stored] = [from, to].map(|space| Shape { space: Some(space), manner: Manner::Copy, ..loaded });
    let has_policy = d.instruction.modifiers.contains(&"L2::cache_hint");
    let limit = d.instruction.operands.get(3).filter(|_| d.instruction.operands.len() > 4 || !has_policy);
    let skips = limit.is_some_and(|limit| match *limit {
        Operand::Register(index) => d.function.body.registers[index] == Type::Pred,
        _ => matches!(limit, Operand::Not(_)),
    });
    let limit = match limit {
        Some(limit) => d.source(limit, if skips { Type::Pred } else { Type::U32 })?,
        None => d.constant(size.into()),
    };
    d.effect(move |context, mask| {
        let (regs, sources) = (context.regs, source.of_lanes(context.regs));
        let lengths = Row(regs.row(limit).0.map(|limit| if skips { size & !limit } else { limit.min(size) }));
        let whole = mask & !lengths.xor(&Row::splat(size)).nonzero();
        context.load_slowly(&sources, whole, loaded)?;
        for lane in lanes(mask & !whole) {
            let (mut words, length) = ([0u32; 8], lengths.0[lane]);
            if length > 0 {
                let deed = Deed::new(Manner::Copy, false, None);
                let part = context.bytes(lane, sources[lane], length, size.into(), Some(from), deed)?;
                // SAFETY: the bytes have been checked, and no access is longer than the words.
                unsafe { part.data.copy_to(words.as_mut_ptr().cast(), length as usize) };
            }
            context.worker.data.rows.iter_mut().zip(words).for_each(|(row, word)| row.0[lane] = word);
        }
        context.store_slowly(&target.of_lanes(regs), mask, stored)
    });
    Ok(())
}
