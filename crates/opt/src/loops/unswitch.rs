//! Makes two copies of a small loop that tests something it never changes, one for each outcome. The simplifier
//! then folds the test in both.

use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::duplicate::{Duplicate, new_phis, restore_ssa, route_through_slots, set_branch};
use ir::{Block, Body, Effects, Inst, Op, Type, Unroll, Value};

const LARGEST: u32 = 300;
const SMALL_NEST: u32 = 24;

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let chosen = choose_disjoint(nest.shapes(body), |shape| steady_condition(context, body, shape));
    if chosen.is_empty() {
        return false;
    }
    // The condition may be the result of another chosen loop, so it gets its use before that is routed.
    for &(shape, condition) in &chosen {
        let terminator = body.terminator(shape.preheader);
        body[terminator].args.push(condition);
    }
    route_through_slots(body, chosen.iter().map(|(shape, _)| shape.blocks));
    for (shape, _) in chosen {
        let (starts, header) = (body.edge_args(shape.preheader, shape.header), body.new_block());
        body[header].unroll = body[shape.header].unroll;
        let phis = new_phis(body, header, &starts);
        let copy = Duplicate::new(body, shape.blocks, &phis);
        body.terminate(header, Inst::new(Op::Jump, Type::Void, &[]), &[copy.blocks[&shape.header]]);
        let latch = copy.blocks[&shape.latch];
        body.redirect(latch, shape.header, header, &body.edge_args(latch, shape.header));
        let condition = body[body.terminator(shape.preheader)].args[0];
        set_branch(body, shape.preheader, condition, [(header, &starts), (shape.header, &starts)]);
        [header, shape.header].into_iter().for_each(|target| _ = body.split_edge(shape.preheader, target));
    }
    restore_ssa(context, body);
    true
}

/// Threads may disagree on the condition, so a loop that they must run together stays one.
fn steady_condition(context: Context, body: &Body, shape: Shape) -> Option<Value> {
    let loops = &shape.nest.loops;
    let is_inner_loop =
        |block: Block| block != shape.header && loops.is_header(block) && body[block].unroll != Unroll::By(1);
    // One of the two copies then has no inner loops.
    let guards_inner_loops = |&side: &Block| {
        let mut headers = shape.blocks.iter().copied().filter(|&block| is_inner_loop(block));
        headers.all(|header| body[side].preds.len() == 1 && shape.nest.dominators.dominates(side, header))
    };
    let cost = std::cell::LazyCell::new(|| cost_of_blocks(context.module, body, shape.blocks));
    // A test that no outer loop changes nearly always lets the inner ones run, so all that it saves is itself.
    let is_worthwhile = |condition: Value| {
        loops.innermost(shape.nest.homes[condition]).is_some()
            || !shape.blocks.iter().any(|&block| is_inner_loop(block))
            || *cost <= SMALL_NEST
    };
    let condition = |&block: &Block| {
        let &condition = body[body.terminator(block)].args.first().filter(|_| body[block].succs.len() == 2)?;
        let is_steady = !shape.defines(condition) && shape.nest.dominators.dominates(block, shape.latch);
        (is_steady && body[block].succs.iter().any(guards_inner_loops) && is_worthwhile(condition)).then_some(condition)
    };
    shape.blocks.iter().find_map(condition).filter(|_| !shape.has(body, Effects::CONVERGENT) && *cost <= LARGEST)
}
