//! Passes over loops.

mod affine;
pub mod bounds;
pub mod carry;
pub mod counters;
mod groups;
pub mod guards;
pub mod halves;
pub mod hoist;
mod invariants;
pub mod limits;
pub mod peel;
pub mod ranges;
pub mod rotate;
pub mod runtime_unroll;
pub mod streams;
pub mod strength;
mod trips;
pub mod unroll;
pub mod unswitch;

use base::IdVec;
use ir::{Block, Body, Dominators, Effects, LoopId, Loops, Op, Value};

/// A body's loops, each with one preheader, which leads only to the header, and one latch.
pub struct Nest {
    dominators: Dominators,
    loops: Loops,
    homes: IdVec<Value, Block>,
}

/// One loop of a [`Nest`].
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    nest: &'a Nest,
    id: LoopId,
    blocks: &'a [Block],
    header: Block,
    preheader: Block,
    latch: Block,
}

impl Nest {
    /// `None` if there are no loops.
    fn new(body: &mut Body) -> Option<Nest> {
        if body.blocks.len() == 1 {
            return None;
        }
        let dominators = Dominators::new(body);
        let loops = Loops::new(body, &dominators);
        let blocks = body.blocks.len();
        for (id, each) in loops.all.iter() {
            let is_latch = |pred: &Block| dominators.is_reachable(*pred) && loops.contains(id, *pred);
            let (latches, entries): (Vec<Block>, Vec<Block>) =
                body[each.header].preds.iter().copied().partition(is_latch);
            if latches.len() > 1 {
                body.merge_edges(&latches, each.header);
            }
            if entries.len() > 1 || body[entries[0]].succs.len() > 1 {
                body.merge_edges(&entries, each.header);
            }
        }
        if body.blocks.len() > blocks {
            return Nest::new(body);
        }
        (!loops.all.is_empty()).then(|| Nest { dominators, loops, homes: body.value_blocks() })
    }

    fn shape(&self, body: &Body, id: LoopId) -> Shape<'_> {
        let ir::Loop { header, ref blocks, .. } = self.loops.all[id];
        let preds = &body[header].preds;
        let (latch, preheader) =
            if self.loops.contains(id, preds[0]) { (preds[0], preds[1]) } else { (preds[1], preds[0]) };
        Shape { nest: self, id, blocks, header, preheader, latch }
    }

    /// Inner loops come first.
    fn shapes(&self, body: &Body) -> Vec<Shape<'_>> {
        self.loops.all.ids().map(|id| self.shape(body, id)).collect()
    }
}

impl Shape<'_> {
    fn contains(self, block: Block) -> bool {
        self.nest.loops.contains(self.id, block)
    }

    /// Whether the value, which is older than the nest, is defined in the loop.
    fn defines(self, value: Value) -> bool {
        self.nest.homes.get(value).is_some_and(|&home| self.contains(home))
    }

    fn is_innermost(self) -> bool {
        self.nest.loops.all[self.id].is_innermost
    }

    fn exits(self, body: &Body) -> Vec<(Block, Block)> {
        self.nest.loops.exits(body, self.id)
    }

    fn insts(self, body: &Body) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| &body[block].insts).copied()
    }

    fn has(self, body: &Body, effects: Effects) -> bool {
        self.insts(body).any(|value| !body[value].op.is_terminator() && body[value].op.effects().intersects(effects))
    }

    fn stores_to_fixed_place(self, body: &Body) -> bool {
        self.insts(body).any(|value| matches!(body[value].op, Op::Store(_)) && !self.defines(body[value].args[0]))
    }

    /// What a phi of the header starts with, and what it takes for the next iteration.
    fn incoming(self, body: &Body, phi: Value) -> (Value, Value) {
        let from = |pred| body[phi].args[body.pred_index(self.header, pred)];
        (from(self.preheader), from(self.latch))
    }
}

/// Chooses from the inside out, and leaves alone the loops around one that is chosen.
fn choose_disjoint<'a, T>(shapes: Vec<Shape<'a>>, mut plan: impl FnMut(Shape<'a>) -> Option<T>) -> Vec<(Shape<'a>, T)> {
    let (mut blocked, mut chosen) = (vec![false; shapes.len()], Vec::new());
    for shape in shapes {
        if let Some(plan) = (!blocked[shape.id.index()]).then(|| plan(shape)).flatten() {
            shape.nest.loops.around(shape.header).for_each(|id| blocked[id.index()] = true);
            chosen.push((shape, plan));
        }
    }
    chosen
}
