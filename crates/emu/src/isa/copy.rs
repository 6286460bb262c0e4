//! Asynchronous copies. They finish at once, which is one of the timings that a correct program must allow for.

use ptx::{Operand, Space, Type};

use super::sync::{Arrival, change_barrier};
use super::{cache_hints, hint};
use crate::check::races::Order;
use crate::code::{Addresses, Decoded, Decoder, Undecodable};
use crate::exec::{Context, Shape};
use crate::fault::Outcome;
use crate::registers::{Mask, Row, lanes};

pub fn decode(d: &mut Decoder) -> Decoded {
    d.one_of(&["async"])?;
    let bulk = d.has("bulk");
    if d.any_of(&["commit_group", "wait_group", "wait_all", "prefetch"]).is_some() {
        return hint(d);
    } else if d.has("mbarrier") {
        return arrive(d);
    }
    cache_hints(d);
    let (to, from) = (d.space().ok_or(Undecodable::Form)?, d.space().ok_or(Undecodable::Form)?);
    if bulk { bulk_copy(d, to, from) } else { small_copy(d, to, from) }
}

/// The barrier tracks the thread's earlier copies, which are over. Only `noinc` leaves an arrival behind.
fn arrive(d: &mut Decoder) -> Decoded {
    let (_, _, counts, space) = (d.one_of(&["arrive"])?, d.ty()?, d.has("noinc"), d.space());
    let address = d.address(0, space)?;
    d.effect(move |context, mask| {
        let addresses = address.of_lanes(context.regs);
        if !counts {
            context.synchronise(&addresses, mask, Order::release);
            return Ok(());
        }
        change_barrier(context, &addresses, mask, &|_| Arrival { count: 1, ..Arrival::default() }).map(drop)
    });
    Ok(())
}

fn shape(bytes: u32, space: Space) -> Decoded<Shape> {
    Shape::new(bytes, 1, Some(space)).ok_or(Undecodable::Form)
}

fn small_copy(d: &mut Decoder, to: Space, from: Space) -> Decoded {
    let (target, source, size) = (d.address(0, Some(to))?, d.address(1, Some(from))?, d.integer(2)? as u32);
    let (loaded, stored) = (shape(size, from)?, shape(size, to)?);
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
        let targets = target.of_lanes(regs);
        context.load_slowly(&sources, whole, loaded)?;
        context.store_slowly(&targets, whole, stored)?;
        if whole != mask {
            context.stage(&vec![crate::registers::Src::zero(); stored.pieces], mask, stored);
            context.store_slowly(&targets, mask & !whole, stored)?;
            copy_units(context, (targets, to), (sources, from), mask & !whole, &lengths, 1)?;
        }
        Ok(())
    });
    Ok(())
}

/// Copies each lane's number of bytes, `unit` at a time.
fn copy_units(
    context: &mut Context,
    (targets, to): (Addresses, Space),
    (sources, from): (Addresses, Space),
    mask: Mask,
    lengths: &Row,
    unit: u32,
) -> Outcome {
    let shape = |space| Shape::new(unit, 1, Some(space)).expect("a size that can be accessed");
    let longest = lanes(mask).map(|lane| lengths.0[lane]).max().unwrap_or(0);
    for done in (0..longest).step_by(unit as usize) {
        let active = mask & Row::from_fn(|lane| lengths.0[lane].saturating_sub(done)).nonzero();
        let advanced = |addresses: &Addresses| addresses.map(|address| address.wrapping_add(done.into()));
        context.load_slowly(&advanced(&sources), active, shape(from))?;
        context.store_slowly(&advanced(&targets), active, shape(to))?;
    }
    Ok(())
}

fn bulk_copy(d: &mut Decoder, to: Space, from: Space) -> Decoded {
    let (target, source, size) = (d.address(0, Some(to))?, d.address(1, Some(from))?, d.src(2, Type::U32)?);
    let signals = d.one_of(&["bulk_group", "mbarrier::complete_tx::bytes"])? != "bulk_group";
    let barrier = if signals { Some(d.address(3, Some(Space::Shared))?) } else { None };
    d.effect(move |context, mask| {
        let (regs, lengths) = (context.regs, context.regs.row(size));
        copy_units(context, (target.of_lanes(regs), to), (source.of_lanes(regs), from), mask, &lengths, 16)?;
        let Some(barrier) = barrier else { return Ok(()) };
        let completed = |lane: usize| Arrival { bytes: (lengths.0[lane] as i32).wrapping_neg(), ..Arrival::default() };
        change_barrier(context, &barrier.of_lanes(regs), mask, &completed).map(drop)
    });
    Ok(())
}
