//! Simplifies control flow: joins straight lines, skips empty blocks, turns short branches into selections, and
//! threads jumps through tests whose outcome they decide. None of it copies or moves a convergent operation.

use crate::Context;
use crate::analysis::cost::speculation_cost;
use crate::duplicate::{Duplicate, restore_ssa, route_through_slots};
use ir::{Binary, Block, BlockData, Body, Dominators, Effects, Inst, Module, Op, Type, Unroll, Value};

/// How far a function has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It may still be inlined, which tells more about its memory.
    Callee,
    Early,
    /// No more slots are expected to become registers.
    Late,
}

/// The work that may be done in vain to save a branch.
const SPECULATION_BUDGET: u32 = 4;
const MOST_SELECTS: usize = 6;

/// Returns whether it made something for the simplifier to look at.
pub fn simplify(module: &Module, body: &mut Body, stage: Stage) -> bool {
    if body.blocks.len() == 1 {
        return false;
    }
    let mut made_work = false;
    let order = body.reverse_postorder();
    let mut is_header = body.cycle_headers(&order);
    for &block in &order {
        if !is_header[block] {
            body[block].unroll = Unroll::Auto;
        }
        while !body[block].insts.is_empty() && absorb_successor(body, block) {}
    }
    for &block in order.iter().rev() {
        while !body[block].insts.is_empty() {
            let merged = absorb_successor(body, block);
            let converted = avoid_unreachable(body, block)
                || convert_to_selects(module, body, block, stage)
                || join_conditions(module, body, block);
            made_work |= converted;
            while is_header.len() < body.blocks.len() {
                is_header.push(false);
            }
            if !(merged || converted) {
                if !is_header[block] {
                    skip_if_empty(body, block, body[block].succs.first().is_some_and(|&succ| is_header[succ]));
                }
                break;
            }
        }
    }
    body.remove_unreachable_blocks();
    body.sweep();
    made_work
}

fn absorb_successor(body: &mut Body, block: Block) -> bool {
    let [next] = body[block].succs[..] else { return false };
    if next == block || body[next].preds.len() != 1 {
        return false;
    }
    body.move_succs(next, block);
    let BlockData { phis, mut insts, .. } = std::mem::take(&mut body[next]);
    phis.into_iter().for_each(|phi| body.replace(phi, body[phi].args[0]));
    body[block].insts.pop();
    body[block].insts.append(&mut insts);
    true
}

fn only_op(body: &Body, block: Block) -> Option<Op> {
    if let [only] = body[block].insts[..] { Some(body[only].op) } else { None }
}

fn avoid_unreachable(body: &mut Body, block: Block) -> bool {
    let [a, b] = body[block].succs[..] else { return false };
    let kept = [(a, b), (b, a)].into_iter().find(|&(dead, _)| only_op(body, dead) == Some(Op::Unreachable));
    kept.inspect(|&(_, kept)| body.fold_branch(block, kept)).is_some()
}

/// A join in front of a loop header stays, so that the loop keeps one way in and one way back.
fn skip_if_empty(body: &mut Body, block: Block, leads_to_header: bool) {
    let is_empty = only_op(body, block) == Some(Op::Jump) && body[block].phis.is_empty() && block != Block::ENTRY;
    if !is_empty || leads_to_header && body[block].preds.len() > 1 {
        return;
    }
    let target = body[block].succs[0];
    let args = body.edge_args(block, target);
    for pred in body[block].preds.clone() {
        if !body[pred].succs.contains(&target) {
            body.redirect(pred, block, target, &args);
        } else if body.edge_args(pred, target) == args {
            body.fold_branch(pred, target);
        }
    }
    if body[block].preds.is_empty() {
        discard(body, block);
    }
}

fn discard(body: &mut Body, block: Block) {
    std::mem::take(&mut body[block]).succs.into_iter().for_each(|succ| body.remove_pred(succ, block));
}

/// Whether only `pred` leads to the block, and its work may as well be done there.
fn is_cheap_side(module: &Module, body: &Body, side: Block, pred: Block) -> bool {
    let work = &body[side].insts[..body[side].insts.len() - 1];
    // A comparison can combine its result with another, and a predicate takes no ordinary register.
    let only_tests = work.iter().all(|&value| body[value].ty == Type::I1);
    let budget = if only_tests { 2 * SPECULATION_BUDGET } else { SPECULATION_BUDGET };
    let add = |total: u32, &value: &Value| {
        let is_free = body[value].ty == Type::I1 && matches!(body[value].op, Op::Binary(_));
        let cost = if is_free { 0 } else { speculation_cost(module, body, value)? };
        Some(total + cost).filter(|&total| total <= budget)
    };
    body[side].preds[..] == [pred]
        && side != pred
        && body[side].phis.is_empty()
        && work.iter().try_fold(0, add).is_some()
}

/// Moves the work of `side` into `block`, and removes `side` with its edges.
fn speculate(body: &mut Body, side: Block, block: Block) {
    let mut work = std::mem::take(&mut body[side].insts);
    work.pop();
    work.into_iter().for_each(|value| body.insert_before_terminator(block, value));
    discard(body, side);
}

fn insert(body: &mut Body, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
    let value = body.values.push(Inst { site: body[body.terminator(block)].site, ..Inst::new(op, ty, args) });
    body.insert_before_terminator(block, value);
    value
}

fn convert_to_selects(module: &Module, body: &mut Body, block: Block, stage: Stage) -> bool {
    let [if_true, if_false] = body[block].succs[..] else { return false };
    // For each way: the block from which it enters the join, and the join.
    let way = |side: Block| match body[side].succs[..] {
        [next] if is_cheap_side(module, body, side, block) => (side, next),
        _ => (block, side),
    };
    let ways = [(way(if_true), way(if_false)), (way(if_true), (block, if_false)), ((block, if_true), way(if_false))];
    let Some(((first, join), (second, _))) = ways.into_iter().find(|(a, b)| a.1 == b.1) else { return false };
    let pairs: Vec<(Value, Value)> =
        body.edge_args(first, join).into_iter().zip(body.edge_args(second, join)).collect();
    let differing = || pairs.iter().filter(|(a, b)| a != b);
    // In one arm of a switch, the jump to the join stays anyway.
    if body[join].preds.len() > 3 && differing().any(|&(a, _)| body[a].ty != Type::I1) {
        return false;
    }
    if differing().any(|&(a, _)| body[a].ty == Type::I128) {
        // It may come after 128-bit choices have been split.
        return false;
    }
    // A choice between pointers may be one between slots, which is easier to undo while it is a phi.
    if differing().count() > MOST_SELECTS || stage != Stage::Late && differing().any(|&(a, _)| body[a].ty == Type::PTR)
    {
        return false;
    }
    for from in [first, second] {
        if from == block { body.remove_pred(join, block) } else { speculate(body, from, block) }
    }
    let terminator = body.terminator(block);
    let condition = body.arg(terminator, 0);
    let choose = |(a, b): (Value, Value)| {
        if a == b { a } else { insert(body, block, Op::Select, body[a].ty, &[condition, a, b]) }
    };
    let args: Vec<Value> = pairs.into_iter().map(choose).collect();
    body.add_pred(join, block, &args);
    body[block].succs = [join].into_iter().collect();
    body[terminator] = Inst { site: body[terminator].site, ..Inst::new(Op::Jump, Type::Void, &[]) };
    true
}

/// Where an edge ends, seen through an empty block, and what it brings to the phis there.
fn destination(body: &Body, from: Block, to: Block) -> (Block, Vec<Value>) {
    let is_empty = only_op(body, to) == Some(Op::Jump) && body[to].phis.is_empty();
    let (from, to) = if is_empty { (to, body[to].succs[0]) } else { (from, to) };
    (to, body.edge_args(from, to))
}

/// Two branches in a row that share a target become one, on `&&` or `||` of their conditions.
fn join_conditions(module: &Module, body: &mut Body, block: Block) -> bool {
    let [a, b] = body[block].succs[..] else { return false };
    let joinable = |(second, shared): (Block, Block)| {
        (body[second].succs.len() == 2 && is_cheap_side(module, body, second, block)).then_some(())?;
        let wanted = destination(body, block, shared);
        let index = body[second].succs.iter().position(|&succ| destination(body, second, succ) == wanted)?;
        Some((second, shared, index))
    };
    let Some((second, shared, index)) = [(a, b), (b, a)].into_iter().find_map(joinable) else { return false };
    let (bypassed, mut other) = (body[second].succs[index], body[second].succs[1 - index]);
    if other == shared {
        other = body.split_edge(second, other);
    }
    let args = body.edge_args(second, other);
    let tests = [(block, a == shared), (second, index == 0)]
        .map(|(from, is_inverted)| (body.arg(body.terminator(from), 0), is_inverted));
    speculate(body, second, block);
    if body[bypassed].preds.is_empty() {
        discard(body, bypassed);
    }
    let one = body.constant(Type::I1, 1);
    let goes_on = tests.map(|(condition, is_inverted)| match is_inverted {
        true => insert(body, block, Op::Binary(Binary::Xor), Type::I1, &[condition, one]),
        false => condition,
    });
    let (both, terminator) = (insert(body, block, Op::Binary(Binary::And), Type::I1, &goes_on), body.terminator(block));
    body[terminator].args[0] = both;
    body[block].succs = [other, shared].into_iter().collect();
    body.add_pred(other, block, &args);
    true
}

/// The predecessors that decide a small block's branch by the constant that they give to one of its phis.
fn deciding_preds(body: &Body, block: Block) -> Option<Vec<Block>> {
    const LARGEST: usize = 4;
    let data = &body[block];
    let (_, work) = data.insts.split_last().filter(|_| data.succs.len() == 2 && data.preds.len() > 1)?;
    if work.len() > LARGEST || work.iter().any(|&value| body[value].op.effects() != Effects::NONE) {
        return None;
    }
    let mut tested = body[body.terminator(block)].args[0];
    if matches!(body[tested].op, Op::Compare(_))
        && work.contains(&tested)
        && body.as_const(body[tested].args[1]).is_some()
    {
        tested = body[tested].args[0];
    }
    let incoming = data.phis.contains(&tested).then(|| data.preds.iter().zip(&body[tested].args))?;
    Some(incoming.filter(|&(_, &arg)| body.as_const(arg).is_some()).map(|(&pred, _)| pred).collect())
}

pub fn thread(context: Context, body: &mut Body) -> bool {
    let candidates = body.live_blocks().filter_map(|block| Some(([block], deciding_preds(body, block)?)));
    let mut chosen: Vec<([Block; 1], Vec<Block>)> = candidates.filter(|(_, preds)| !preds.is_empty()).collect();
    if chosen.is_empty() {
        return false;
    }
    // Threading through a loop header would give the loop a second entry.
    let dominators = Dominators::new(body);
    chosen.retain(|&([block], _)| {
        body[block].preds.iter().all(|&pred| dominators.position(pred) < dominators.position(block))
    });
    if chosen.is_empty() {
        return false;
    }
    route_through_slots(body, chosen.iter().map(|(region, _)| &region[..]));
    for (region, preds) in &chosen {
        preds.iter().for_each(|&pred| _ = Duplicate::for_edge(body, region, pred));
    }
    restore_ssa(context, body);
    true
}
