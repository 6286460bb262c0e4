//! Lets nested `&&` and `||` whose result is kept end in one join. ptxas then needs one predicate for that result, and one
//! place for the warp to meet again.

use crate::Context;
use ir::{Binary, Block, Body, Inst, Op, Type, Value};

pub fn run(_: Context, body: &mut Body) -> bool {
    let passes_truth_on = |body: &Body, block: Block| {
        let (&[phi], &[outer]) = (&body[block].phis[..], &body[block].succs[..]) else { return false };
        let is_not = |&value: &Value| {
            let inst = &body[value];
            inst.op == Op::Binary(Binary::Xor) && body.arg(value, 0) == phi && body.as_const(inst.args[1]) == Some(1)
        };
        let work = &body[block].insts[..body[block].insts.len() - 1];
        body[phi].ty == Type::I1
            && (work.is_empty() || matches!(work, [only] if is_not(only)))
            && body[block].preds.iter().all(|pred| !body[outer].preds.contains(pred))
    };
    if !body.live_blocks().any(|block| passes_truth_on(body, block)) {
        return false;
    }
    let (order, mut changed) = (body.reverse_postorder(), false);
    let is_header = body.cycle_headers(&order);
    for block in order {
        // A block before a join dominates nothing, so only the phis of that join use its values.
        let is_inner = |&outer: &Block| body[outer].preds.len() > 1 && !is_header[outer] && !is_header[block];
        if passes_truth_on(body, block) && body[block].succs.iter().all(is_inner) {
            bypass(body, block);
            changed = true;
        }
    }
    body.remove_unreachable_blocks();
    changed
}

fn bypass(body: &mut Body, block: Block) {
    let (phi, outer) = (body[block].phis[0], body[block].succs[0]);
    let (negation, passed) = (body[block].insts[0], body.edge_args(block, outer));
    for pred in body[block].preds.clone() {
        let truth = body.edge_args(pred, block)[0];
        let mut on_this_way = |value: Value| match value {
            _ if value == phi => truth,
            _ if value == negation => negate(body, pred, truth, 2),
            _ => value,
        };
        let args: Vec<Value> = passed.iter().map(|&value| on_this_way(value)).collect();
        body.redirect(pred, block, outer, &args);
    }
    body.remove_pred(outer, block);
    body[block] = Default::default();
}

/// A comparison can take in another's result, but not a negation after it. So that goes into the comparisons.
fn negate(body: &mut Body, block: Block, truth: Value, depth: u32) -> Value {
    let mut inst = body[truth].clone();
    match inst.op {
        Op::Const(bits) => return body.constant(Type::I1, !bits),
        Op::Compare(op) => inst.op = Op::Compare(op.negated()),
        Op::Binary(op @ (Binary::And | Binary::Or)) if depth > 0 => {
            inst.op = Op::Binary(if op == Binary::And { Binary::Or } else { Binary::And });
            inst.args.iter_mut().for_each(|arg| *arg = negate(body, block, *arg, depth - 1));
        }
        _ => inst = Inst::new(Op::Binary(Binary::Xor), Type::I1, &[truth, body.constant(Type::I1, 1)]),
    }
    let negated = body.values.push(inst);
    body.insert_before_terminator(block, negated);
    negated
}
