//! Takes a call out of a loop together with the branches that guard it, since it may not run without them. The slow
//! path of `sin` is such a call, and all the rest of an invariant `sin` depends on it.

use super::hoist::certain_blocks;
use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use base::HashSet;
use ir::{Block, Body, Effects, Op, Value};

/// The blocks between two that every iteration runs, which compute the same each time.
struct Region {
    fork: Block,
    join: Block,
    /// What they need from the rest of the loop, each after its operands.
    operands: Vec<Value>,
}

pub fn run(_: Context, body: &mut Body) -> bool {
    if !body.all_values().any(|value| body[value].op.effects() == Effects::PARTIAL) {
        return false;
    }
    let Some(nest) = Nest::new(body) else { return false };
    let chosen = choose_disjoint(nest.shapes(body), |shape| first_region(body, shape));
    chosen.iter().for_each(|(shape, region)| move_out(body, *shape, region));
    !chosen.is_empty()
}

fn first_region(body: &Body, shape: Shape) -> Option<Region> {
    let (is_certain, dominators) = (certain_blocks(body, shape), &shape.nest.dominators);
    let is_own = |block: Block| shape.nest.loops.innermost(block) == Some(shape.id);
    let mut joins = shape.blocks.iter().copied().filter(|&block| block != shape.header && is_certain(block));
    joins.find_map(|join| {
        let fork = dominators.parent(join);
        (is_own(fork) && is_own(join) && body[fork].succs.len() == 2).then(|| region(body, shape, fork, join))?
    })
}

fn region(body: &Body, shape: Shape, fork: Block, join: Block) -> Option<Region> {
    let dominators = &shape.nest.dominators;
    let is_between =
        |&block: &Block| block != fork && dominators.dominates(fork, block) && !dominators.dominates(join, block);
    let blocks = shape.blocks.iter().copied().filter(is_between);
    let own = blocks.flat_map(|block| body.block_values(block));
    let values: Vec<Value> = own.chain(body[join].phis.iter().copied()).chain([body.terminator(fork)]).collect();
    let only_computes = |&value: &Value| {
        let op = body[value].op;
        matches!(op, Op::Jump | Op::Branch) || op.effects().difference(Effects::PARTIAL) == Effects::NONE
    };
    if !values.iter().all(only_computes) || !values.iter().any(|&value| body[value].op.effects() == Effects::PARTIAL) {
        return None;
    }
    let (mut known, mut operands): (HashSet<Value>, _) = (values.iter().copied().collect(), Vec::new());
    // A value comes up a second time once its operands are done.
    let mut pending: Vec<_> = values.iter().flat_map(|&value| &body[value].args).map(|&arg| (arg, false)).collect();
    while let Some((value, is_ready)) = pending.pop() {
        if is_ready {
            operands.push(value);
        } else if shape.defines(value) && known.insert(value) {
            if body[value].op == Op::Phi || body[value].op.effects() != Effects::NONE {
                return None;
            }
            pending.push((value, true));
            pending.extend(body[value].args.iter().map(|&arg| (arg, false)));
        }
    }
    Some(Region { fork, join, operands })
}

/// The preheader takes the fork's branch, and a new preheader the join's phis.
fn move_out(body: &mut Body, shape: Shape, &Region { fork, join, ref operands }: &Region) {
    let (start, end) = (shape.preheader, body.split_edge(shape.preheader, shape.header));
    for &value in operands {
        body[shape.nest.homes[value]].insts.retain(|&other| other != value);
        body.insert_before_terminator(start, value);
    }
    let preds = std::mem::take(&mut body[join].preds);
    preds.iter().for_each(|&pred| body.rename_succ(pred, join, end));
    (body[end].preds, body[end].phis) = (preds, std::mem::take(&mut body[join].phis));
    let [jump, branch] = [start, fork].map(|block| body[block].insts.pop().expect("a block has a terminator"));
    body[start].insts.push(branch);
    body[fork].insts.push(jump);
    body.move_succs(fork, start);
    body[fork].succs.push(join);
    body[join].preds.push(fork);
}
