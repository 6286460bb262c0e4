//! Moves what both sides of a branch begin with above it. Threads that disagree on the branch then do that work once,
//! together.

use crate::Context;
use crate::analysis::origins::is_write;
use ir::{Block, Body, Effects, Op, Value};

/// Work from further down would hold its registers for long.
const FARTHEST: usize = 32;

pub fn run(_: Context, body: &mut Body) -> bool {
    let mut changed = false;
    for block in body.reverse_postorder().into_iter().rev() {
        if let [first, second] = body[block].succs[..]
            && [first, second].iter().all(|&side| body[side].preds.len() == 1 && body[side].phis.is_empty())
        {
            changed |= hoist(body, block, first, second);
        }
    }
    if changed {
        body.sweep();
    }
    changed
}

/// The instructions near the start of the block that could as well run before it, but for their operands.
fn movable(body: &Body, block: Block) -> Vec<Value> {
    let mut has_written = false;
    let is_movable = |&value: &Value| {
        let op = body[value].op;
        has_written |= is_write(op) || op.effects().intersects(Effects::VOLATILE);
        op.effects() == Effects::NONE && !op.is_gone() || matches!(op, Op::Load(_)) && !has_written
    };
    body[block].insts.iter().copied().take(FARTHEST).filter(is_movable).collect()
}

/// An operand that is the same on both sides is defined above them.
fn hoist(body: &mut Body, block: Block, first: Block, second: Block) -> bool {
    let (others, mut moved) = (movable(body, second), Vec::new());
    for value in movable(body, first) {
        body.resolve_args(value);
        let is_twin = |&&other: &&Value| {
            let (a, b) = (&body[value], &body[other]);
            (a.op, a.ty, a.flags) == (b.op, b.ty, b.flags)
                && a.args.iter().copied().eq(b.args.iter().map(|&arg| body.resolve(arg)))
        };
        if let Some(&twin) = others.iter().find(is_twin) {
            body.replace(twin, value);
            body.insert_before_terminator(block, value);
            moved.push(value);
        }
    }
    if !moved.is_empty() {
        body[first].insts.retain(|value| !moved.contains(value));
    }
    !moved.is_empty()
}
