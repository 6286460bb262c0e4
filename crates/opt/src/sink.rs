//! Moves arithmetic down to where it is needed, so that it holds no register across the code between, and does not
//! run on paths that ignore it. Nothing moves into a loop.

use crate::Context;
use ir::{Block, Body, Dominators, Effects, Loops, Op, Space, Type, Value};

pub fn run(_: Context, body: &mut Body) -> bool {
    if body.blocks.len() == 1 {
        return false;
    }
    let dominators = Dominators::new(body);
    let (loops, uses) = (Loops::new(body, &dominators), body.use_counts());
    let (mut needed_in, mut is_derived) = (body.value_table(None), body.value_table(false));
    let need =
        |known: &mut Option<Block>, block| *known = Some(known.map_or(block, |known| dominators.common(known, block)));
    for &block in &dominators.order {
        for &phi in &body[block].phis {
            body[phi].args.iter().zip(&body[block].preds).for_each(|(&arg, &pred)| need(&mut needed_in[arg], pred));
        }
        for &value in &body[block].insts {
            is_derived[value] = is_movable(body, value)
                && body[value].args.iter().all(|&arg| body[arg].op.is_leaf() || is_derived[arg] && uses[arg] == 1);
        }
    }
    let mut arrivals = body.block_table(Vec::new());
    for &block in dominators.order.iter().rev() {
        let mut insts = std::mem::take(&mut body[block].insts);
        insts.reverse();
        insts.retain(|&value| {
            // Operands that would stay behind must not take more registers than the value frees.
            let held: u64 = body[value]
                .args
                .iter()
                .filter(|&&arg| !(body[arg].op.is_leaf() || is_derived[arg] && uses[arg] == 1))
                .map(|&arg| body[arg].ty.size())
                .sum();
            let wanted = needed_in[value].filter(|_| is_movable(body, value) && held <= body[value].ty.size());
            let target = wanted.and_then(|wanted| in_same_loop(&dominators, &loops, block, wanted)).unwrap_or(block);
            body[value].args.iter().for_each(|&arg| need(&mut needed_in[arg], target));
            arrivals[target].extend((target != block).then_some(value));
            target == block
        });
        insts.reverse();
        body[block].insts = insts;
    }
    for block in body.blocks.ids() {
        body[block].insts.splice(0..0, arrivals[block].iter().rev().copied());
    }
    false
}

/// The nearest block at or above `wanted` whose innermost loop is that of `home`.
fn in_same_loop(dominators: &Dominators, loops: &Loops, home: Block, wanted: Block) -> Option<Block> {
    const FARTHEST: usize = 256;
    let above = |&block: &Block| {
        let inner = loops.innermost(block).filter(|&id| !loops.contains(id, home));
        Some(dominators.parent(inner.map_or(block, |id| loops.all[id].header)))
    };
    let mut candidates = std::iter::successors(Some(wanted), above).take(FARTHEST);
    candidates.find(|&block| loops.innermost(block) == loops.innermost(home))
}

fn is_movable(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::Load(access) => access.space == Space::Param,
        Op::Result(_) => false,
        op => op.effects() == Effects::NONE && body[value].ty != Type::Tuple,
    }
}
