//! Lets slots whose uses lie apart share their bytes, as the arrays of inlined calls can. The driver sets a frame aside
//! for every thread that could be resident, so each byte saved is some hundred kilobytes of the GPU's memory.

use crate::Context;
use crate::analysis::origins::{Object, Origins};
use base::IdVec;
use ir::{Align, Binary, Block, Body, Dominators, Op, Slot, SlotData, Symbol};

/// Smaller slots stay apart, where a run on the CPU can check their bounds.
const SMALLEST: u64 = 128;

/// The first and the last position of a use, counting blocks in reverse postorder.
type Span = (usize, usize);

/// Lets neighbouring accesses to an array be merged.
pub fn align_slots(_: Context, body: &mut Body) -> bool {
    let arrays = body.slots.values_mut().filter(|slot| slot.size.is_multiple_of(16));
    arrays.for_each(|slot| slot.align = slot.align.max(Align::new(16)));
    false
}

pub fn share_slots(context: Context, body: &mut Body) -> bool {
    if body.slots.values().filter(|slot| slot.size >= SMALLEST).count() < 2 {
        return false;
    }
    let mut spans: Vec<(Span, Slot)> =
        spans(context, body).iter().filter_map(|(slot, &span)| Some((span?, slot))).collect();
    spans.sort_unstable();
    // For each slot that stays, the last position at which it is taken.
    let mut kept: Vec<(Slot, usize)> = Vec::new();
    let mut hosts: IdVec<Slot, Option<Slot>> = vec![None; body.slots.len()].into();
    for ((first, last), slot) in spans {
        let Some((host, end)) = kept.iter_mut().find(|(_, end)| *end < first) else {
            kept.push((slot, last));
            continue;
        };
        let (old, own) = (body.slots[*host], body.slots[slot]);
        body.slots[*host] = SlotData { size: old.size.max(own.size), align: old.align.max(own.align) };
        (hosts[slot], *end) = (Some(*host), last);
    }
    for value in body.values.ids() {
        if let Op::Address(Symbol::Slot(slot), space) = body[value].op
            && let Some(host) = hosts[slot]
        {
            let shared = body.leaf(Op::Address(Symbol::Slot(host), space), body[value].ty);
            body.replace(value, shared);
        }
    }
    body.sweep();
    false
}

fn spans(context: Context, body: &Body) -> IdVec<Slot, Option<Span>> {
    let (origins, dominators) = (Origins::new(context, body), Dominators::new(body));
    let cycles = cycles(body, &dominators);
    let mut spans: IdVec<Slot, Option<Span>> = vec![None; body.slots.len()].into();
    for (&block, &(first, last)) in dominators.order.iter().zip(&cycles) {
        let uses = body[block].insts.iter().filter(|&&value| body[value].op != Op::Binary(Binary::PtrAdd));
        for object in uses.flat_map(|&value| &body[value].args).filter_map(|&arg| origins.of(arg).object) {
            if let Object::Symbol(Symbol::Slot(slot)) = object
                && body.slots[slot].size >= SMALLEST
                && !origins.has_escaped(object)
            {
                spans[slot] = Some((spans[slot].map_or(first, |(known, _)| known), last));
            }
        }
    }
    spans
}

/// For each position, a span that holds every cycle through it. What a slot holds may go round these.
fn cycles(body: &Body, dominators: &Dominators) -> Vec<Span> {
    let mut spans = Vec::with_capacity(dominators.order.len());
    let latest_pred = |block: Block| body[block].preds.iter().map(|&pred| dominators.position(pred)).max().unwrap_or(0);
    let mut last = 0;
    for (position, &block) in dominators.order.iter().enumerate() {
        last = latest_pred(block).max(last).max(position);
        if position == last {
            spans.resize(last + 1, (spans.len(), last));
        }
    }
    spans
}
