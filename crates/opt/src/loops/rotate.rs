//! Moves a loop's test from its top to its bottom, behind a copy of the test. The body then runs at least once,
//! which lets loads be hoisted, and each iteration takes one branch.

use super::{Nest, Shape};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::duplicate::{Duplicate, restore_ssa, route_through_slots};
use ir::{Block, Body, Effects, Module};

const LARGEST_TEST: u32 = 24;

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let chosen: Vec<(Shape, Block)> = nest
        .shapes(body)
        .into_iter()
        .filter_map(|shape| Some((shape, new_header(context.module, body, shape)?)))
        .collect();
    if chosen.is_empty() {
        return false;
    }
    route_through_slots(body, chosen.iter().map(|(shape, _)| &shape.blocks[..1]));
    for (shape, first) in chosen {
        body[first].unroll = std::mem::take(&mut body[shape.header].unroll);
        Duplicate::for_edge(body, &[shape.header], shape.preheader);
    }
    restore_ssa(context, body);
    true
}

fn new_header(module: &Module, body: &Body, shape: Shape) -> Option<Block> {
    let [a, b] = body[shape.header].succs[..] else { return None };
    let inside = if shape.contains(a) { a } else { b };
    let is_convergent = body[shape.header].insts.iter().any(|&value| body[value].op.effects().has(Effects::CONVERGENT));
    let tests_at_top =
        shape.contains(a) != shape.contains(b) && body[shape.latch].succs.iter().all(|&succ| shape.contains(succ));
    (tests_at_top && !is_convergent && cost_of_blocks(module, body, &[shape.header]) <= LARGEST_TEST).then_some(inside)
}
