//! Takes out of a loop what it does not change: arithmetic, loads and calls, and the traffic to a place that it updates.

use super::invariants::Invariants;
use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use crate::analysis::distance::are_apart;
use crate::analysis::origins::{Origins, Place, Touch};
use crate::duplicate::{new_slot, restore_ssa};
use base::IdVec;
use ir::{Access, Binary, Block, Body, Effects, Inst, Op, Space, Symbol, Type, Value};
use std::cell::{LazyCell, OnceCell};

/// In a loop with more writes than this, only memory that never changes is known to be steady.
const MOST_WRITES: usize = 256;

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    // Most loops have no load from a fixed place.
    let (origins, mut homes) = (OnceCell::new(), nest.homes.clone());
    for shape in nest.shapes(body) {
        hoist(context, body, shape, &origins, &mut homes);
    }
    true
}

/// The blocks that run before the loop can be left or repeated.
pub(super) fn certain_blocks<'a>(body: &Body, shape: Shape<'a>) -> impl Fn(Block) -> bool + use<'a> {
    let dominators = &shape.nest.dominators;
    let last = shape.exits(body).into_iter().fold(shape.latch, |last, (from, _)| dominators.common(last, from));
    move |block| dominators.dominates(block, last)
}

fn hoist<'a>(
    context: Context<'a>,
    body: &mut Body,
    shape: Shape,
    origins: &OnceCell<Origins<'a>>,
    homes: &mut IdVec<Value, Block>,
) {
    let own_blocks =
        || shape.blocks.iter().copied().filter(|&block| shape.nest.loops.innermost(block) == Some(shape.id));
    let origins = || origins.get_or_init(|| Origins::new(context, body));
    let writes: LazyCell<Vec<Touch>, _> =
        LazyCell::new(|| shape.insts(body).filter_map(|value| origins().write_of(body, value)).collect());
    let (is_certain, mut invariants) = (certain_blocks(body, shape), Invariants::default());
    let only_reads = LazyCell::new(|| {
        let mut ops = shape.insts(body).map(|value| body[value].op).filter(|op| !op.is_terminator());
        ops.all(|op| op.effects().difference(Effects::READS | Effects::PARTIAL) == Effects::NONE)
    });
    for (block, &value) in own_blocks().flat_map(|block| body[block].insts.iter().map(move |value| (block, value))) {
        let is_steady = |place: Place| {
            let is_unchanged = |footprint| {
                origins().is_invariant(&footprint)
                    || writes.len() <= MOST_WRITES && !writes.iter().any(|write| write.may_reach(&footprint))
            };
            (is_certain(block) || is_always_there(context, body, place))
                && (place.space == Space::Param || is_unchanged(origins().footprint(body, place)))
        };
        let is_invariant = body[value].args.iter().all(|&arg| !shape.contains(homes[arg]) || invariants.contains(arg))
            && match body[value].op {
                Op::Load(_) => Place::read_by(body, value).is_some_and(is_steady),
                Op::Call(_, effects) if effects == Effects::READS => is_certain(block) && *only_reads,
                Op::Call(_, effects) if effects == Effects::PARTIAL => is_certain(block),
                op => op.effects() == Effects::NONE,
            };
        if is_invariant {
            invariants.push(value);
        }
    }
    if invariants.is_empty() {
        return;
    }
    let chosen = invariants.choose(context.module, body, shape);
    for block in own_blocks() {
        for value in std::mem::take(&mut body[block].insts) {
            // A constant offset and a tuple's results take no register of their own.
            let is_free = matches!(body[value].op, Op::Result(_))
                || body[value].op == Op::Binary(Binary::PtrAdd) && body.as_const(body[value].args[1]).is_some();
            if chosen.contains(&value) || is_free && !shape.contains(homes[body[value].args[0]]) {
                body.insert_before_terminator(shape.preheader, value);
                homes[value] = shape.preheader;
            } else {
                body[block].insts.push(value);
            }
        }
    }
}

/// Whether the place may be read even where the program does not read it.
fn is_always_there(context: Context, body: &Body, place: Place) -> bool {
    let size = match body[place.base].op {
        Op::Address(Symbol::Param(_), _) => u64::MAX,
        Op::Address(symbol @ Symbol::Global(id), _) if context.module.space_of(symbol) == Space::Constant => {
            context.module.globals[id].size
        }
        _ => return false,
    };
    u64::try_from(place.offset).is_ok_and(|offset| place.size.is_some_and(|length| offset + length <= size))
}

/// A place that a loop stores to in every iteration, and that nothing else in the loop may touch.
struct Accumulator {
    store: Value,
    accesses: Vec<Value>,
}

/// Keeps each accumulator in a slot for the length of the loop. The slot then becomes a register.
pub fn promote_memory(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    if !nest.shapes(body).iter().any(|shape| shape.stores_to_fixed_place(body)) {
        return false;
    }
    let origins = Origins::new(context, body);
    let chosen = choose_disjoint(nest.shapes(body), |shape| {
        Some(accumulators(context, body, shape, &origins)).filter(|found| !found.is_empty())
    });
    for (shape, accumulators) in &chosen {
        let exits: Vec<Block> = shape.exits(body).into_iter().map(|(from, to)| body.split_edge(from, to)).collect();
        accumulators.iter().for_each(|accumulator| promote(body, accumulator, shape.preheader, &exits));
    }
    if !chosen.is_empty() {
        restore_ssa(context, body);
    }
    !chosen.is_empty()
}

fn accumulators(context: Context, body: &Body, shape: Shape, origins: &Origins) -> Vec<Accumulator> {
    let others: Vec<Value> = shape
        .insts(body)
        .filter(|&value| body[value].op.effects() != Effects::NONE && !body[value].op.is_terminator())
        .collect();
    let (is_certain, mut found) = (certain_blocks(body, shape), Vec::<Accumulator>::new());
    for &store in others.iter().filter(|&&store| matches!(body[store].op, Op::Store(_)) && others.len() <= MOST_WRITES)
    {
        let Some(place) = Place::written_by(body, store) else { continue };
        if shape.defines(body[store].args[0])
            || !is_certain(shape.nest.homes[store])
            || found.iter().any(|known| known.accesses.contains(&store))
        {
            continue;
        }
        let footprint = origins.footprint(body, place);
        let touches = |&other: &Value| {
            let is_apart = || {
                matches!(body[other].op, Op::Load(_) | Op::Store(_))
                    && Place::of(body, other).is_some_and(|theirs| are_apart(context, body, place, theirs))
            };
            (origins.may_write(body, other, &footprint) || origins.may_read(body, other, &footprint)) && !is_apart()
        };
        let accesses: Vec<Value> = others.iter().copied().filter(touches).collect();
        let is_same = |&other: &Value| {
            matches!(body[other].op, Op::Load(_) | Op::Store(_)) && Place::of(body, other) == Some(place)
        };
        if accesses.iter().all(is_same) && !shape.exits(body).is_empty() {
            found.push(Accumulator { store, accesses });
        }
    }
    found
}

fn promote(body: &mut Body, Accumulator { store, accesses }: &Accumulator, preheader: Block, exits: &[Block]) {
    let Inst { op: Op::Store(access), ref args, site, .. } = body[*store] else { return };
    let (address, ty) = (args[0], body[args[1]].ty);
    let slot = new_slot(body, ty).0;
    let mut copy = |block, from, to| {
        let value =
            body.values.push(Inst { site, ..Inst::new(Op::Load(Access { invariant: false, ..access }), ty, &[from]) });
        let store = body.values.push(Inst { site, ..Inst::new(Op::Store(access), Type::Void, &[to, value]) });
        [value, store].into_iter().for_each(|inst| body.insert_before_terminator(block, inst));
    };
    copy(preheader, address, slot);
    exits.iter().for_each(|&exit| copy(exit, slot, address));
    accesses.iter().for_each(|&access| body[access].args[0] = slot);
}
