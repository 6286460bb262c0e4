//! Hands what an iteration stores to the next one, which would load it. Unlike `promote` this leaves the stores in the
//! loop, so it also serves `*sum += a[i]` where `a` may overlap `sum`, and a counter beside an array in one object.

use super::groups::only_counter;
use super::hoist::certain_blocks;
use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use crate::analysis::origins::{Origins, Place, is_write};
use crate::duplicate::{new_slot, restore_ssa};
use base::HashSet;
use ir::{Block, Body, Inst, Op, Symbol, Type, Value};

/// Each holds a register for the whole loop.
const MOST_VALUES: usize = 16;
const MOST_WRITES: usize = 128;

/// All loads of one place in a loop, and the stores that give them their values.
struct Carried {
    loads: Vec<Value>,
    stores: Vec<Value>,
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let origins = std::cell::LazyCell::new(|| Origins::new(context, body));
    let chosen = choose_disjoint(nest.shapes(body), |shape| {
        shape.stores_to_fixed_place(body).then(|| find(body, shape, &origins)).filter(|found| !found.is_empty())
    });
    drop(origins);
    for (shape, found) in &chosen {
        found.iter().for_each(|carried| keep_copy(body, *shape, carried));
    }
    if !chosen.is_empty() {
        restore_ssa(context, body);
    }
    !chosen.is_empty()
}

/// The copy is in a slot, which then becomes a register.
fn keep_copy(body: &mut Body, shape: Shape, Carried { loads, stores }: &Carried) {
    let first = body.values.push(body[loads[0]].clone());
    let (slot, access) = new_slot(body, body[first].ty);
    let copy = |body: &mut Body, value| body.values.push(Inst::new(Op::Store(access), Type::Void, &[slot, value]));
    let start = copy(body, first);
    [first, start].into_iter().for_each(|inst| body.insert_before_terminator(shape.preheader, inst));
    for &store in stores {
        let (twin, block) = (copy(body, body[store].args[1]), shape.nest.homes[store]);
        let position = body[block].insts.iter().position(|&value| value == store).expect("a value is in its block");
        body[block].insts.insert(position, twin);
    }
    for &load in loads {
        (body[load].op, body[load].args[0]) = (Op::Load(access), slot);
    }
}

fn find(body: &Body, shape: Shape, origins: &Origins) -> Vec<Carried> {
    let writes: Vec<Value> = shape.insts(body).filter(|&value| is_write(body[value].op)).collect();
    if writes.len() > MOST_WRITES {
        return Vec::new();
    }
    let (is_certain, mut seen) = (certain_blocks(body, shape), Vec::new());
    let carried = |first: Value| {
        let is_fixed = matches!(body[first].op, Op::Load(_)) && !shape.defines(body[first].args[0]);
        let place = Place::read_by(body, first).filter(|place| is_fixed && !seen.contains(place))?;
        seen.push(place);
        let is_own = matches!(body[place.base].op, Op::Address(Symbol::Slot(_), _));
        // In a loop that branches and has no count, old code may wait for another thread's store without `volatile`.
        let is_steady = shape.blocks.len() == 1 || is_own || only_counter(body, shape).is_some();
        (is_steady && (is_certain(shape.nest.homes[first]) || is_touched_before(body, shape, place))).then_some(())?;
        let (footprint, ty) = (origins.footprint(body, place), body[first].ty);
        let is_exact = |&write: &Value| {
            matches!((body[write].op, &body[write].args[..]), (Op::Store(_), &[_, stored]) if body[stored].ty == ty)
                && Place::written_by(body, write) == Some(place)
        };
        let reaching = writes.iter().copied().filter(|&write| origins.may_write(body, write, &footprint));
        let (stores, others): (Vec<Value>, Vec<Value>) = reaching.partition(is_exact);
        let is_read = |value: Value| {
            body[value].op == body[first].op && body[value].ty == ty && Place::read_by(body, value) == Some(place)
        };
        let loads = (!stores.is_empty()).then(|| served_loads(body, shape, &stores, &others, &is_read))?;
        loads.contains(&first).then_some(Carried { loads, stores })
    };
    shape.insts(body).filter_map(carried).take(MOST_VALUES).collect()
}

/// Whether the place is known to be there when the loop starts.
fn is_touched_before(body: &Body, shape: Shape, place: Place) -> bool {
    const FARTHEST: usize = 3;
    let above = std::iter::successors(Some(shape.preheader), |&block| Some(shape.nest.dominators.parent(block)));
    above.take(FARTHEST).flat_map(|block| &body[block].insts).any(|&value| Place::of(body, value) == Some(place))
}

/// The loads that on every way come after one of `stores`, or the loop's start, with none of `others` between.
fn served_loads(
    body: &Body,
    shape: Shape,
    stores: &[Value],
    others: &[Value],
    is_read: &dyn Fn(Value) -> bool,
) -> Vec<Value> {
    let mut stale_after = HashSet::<Block>::default();
    loop {
        let (mut loads, known) = (Vec::new(), stale_after.len());
        for &block in shape.blocks {
            let mut is_stale = body[block].preds.iter().any(|pred| stale_after.contains(pred));
            for &value in &body[block].insts {
                if is_write(body[value].op) {
                    is_stale = others.contains(&value) || is_stale && !stores.contains(&value);
                }
                loads.extend((!is_stale && is_read(value)).then_some(value));
            }
            stale_after.extend(is_stale.then_some(block));
        }
        if stale_after.len() == known {
            return loads;
        }
    }
}
