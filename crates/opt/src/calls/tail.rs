//! Turns a function's calls of itself into a loop, where it returns the result or only combines it with a value by an
//! operation whose order does not matter. What is left is often no longer recursive, and can be inlined.

use crate::duplicate::new_phis;
use ir::{Binary, Block, Body, FuncId, Inst, Op, Signature, Type, Value};

struct TailCall {
    block: Block,
    call: Value,
    /// The operation on the result, and its other operand.
    combined: Option<(Binary, Value)>,
}

pub fn run(id: FuncId, signature: &Signature, body: &mut Body) -> bool {
    // A callee may be given the address of a slot, which a loop would reuse.
    let has_storage =
        !body.slots.is_empty() || signature.passes_bytes() || signature.params.iter().any(|param| param.restrict);
    let mut calls: Vec<TailCall> = body.live_blocks().filter_map(|block| tail_call(id, body, block)).collect();
    let op = calls.iter().find_map(|call| Some(call.combined?.0));
    calls.retain(|call| call.combined.is_none_or(|(own, _)| Some(own) == op));
    if has_storage || calls.is_empty() {
        return false;
    }
    let header = body.new_block();
    body[header].insts = std::mem::take(&mut body[Block::ENTRY].insts);
    body.move_succs(Block::ENTRY, header);
    body.terminate(Block::ENTRY, Inst::new(Op::Jump, Type::Void, &[]), &[header]);
    let mut starts: Vec<Value> =
        (0..).zip(signature.argument_types()).map(|(at, ty)| body.leaf(Op::Param(at), ty)).collect();
    starts.extend(op.map(|op| body.constant(signature.result_type(), neutral(op).unwrap_or(0))));
    let phis = new_phis(body, header, &starts);
    let total = op.zip(phis.last().copied());
    let current =
        |value: Value, body: &Body| if let Op::Param(index) = body[value].op { phis[index as usize] } else { value };
    for value in body.all_values().collect::<Vec<_>>() {
        body[value].args = body[value].args.iter().map(|&arg| current(arg, body)).collect();
    }
    phis.iter().zip(starts).for_each(|(&phi, start)| body[phi].args.push(start));
    for TailCall { block, call, combined } in calls {
        let block = if block == Block::ENTRY { header } else { block };
        let combined = combined.map(|(_, operand)| current(operand, body));
        go_round(body, (block, call), header, total, combined);
    }
    for block in body.live_blocks().collect::<Vec<_>>() {
        let last = body.terminator(block);
        if let (Op::Return, Some((op, total))) = (body[last].op, total) {
            body[last].args[0] = combine(body, block, op, total, body[last].args[0]);
        }
    }
    body.remove_unreachable_blocks();
    true
}

fn neutral(op: Binary) -> Option<u64> {
    match op {
        Binary::Add | Binary::Or | Binary::Xor => Some(0),
        Binary::Mul => Some(1),
        Binary::And => Some(u64::MAX),
        _ => None,
    }
}

fn tail_call(id: FuncId, body: &Body, block: Block) -> Option<TailCall> {
    let returned = returned_after(body, block)?;
    let is_call = |value: Value| matches!(body[value].op, Op::Call(callee, _) if callee == id);
    match body[block].insts[..] {
        [.., call, _] if is_call(call) && returned.is_none_or(|result| result == call) => {
            Some(TailCall { block, call, combined: None })
        }
        [.., call, result, _] if is_call(call) && returned == Some(result) && body[result].ty != Type::I128 => {
            let (Op::Binary(op), &[a, b]) = (body[result].op, &body[result].args[..]) else { return None };
            let combined = Some((op, if a == call { b } else { a }));
            (neutral(op).is_some() && (a == call) != (b == call)).then_some(TailCall { block, call, combined })
        }
        _ => None,
    }
}

/// `Some` if the function returns straight after the block, with the value that it returns.
fn returned_after(body: &Body, block: Block) -> Option<Option<Value>> {
    let last = match body[block].succs[..] {
        [] => block,
        [next] if body[next].insts.len() == 1 => next,
        _ => return None,
    };
    let from_block = |&result: &Value| match last != block && body[last].phis.contains(&result) {
        true => body[result].args[body.pred_index(last, block)],
        false => result,
    };
    let ret = &body[body.terminator(last)];
    (ret.op == Op::Return).then(|| ret.args.first().map(from_block))
}

fn combine(body: &mut Body, block: Block, op: Binary, total: Value, operand: Value) -> Value {
    let combined = body.values.push(Inst::new(Op::Binary(op), body[total].ty, &[total, operand]));
    body.insert_before_terminator(block, combined);
    combined
}

fn go_round(
    body: &mut Body,
    (block, call): (Block, Value),
    header: Block,
    total: Option<(Binary, Value)>,
    operand: Option<Value>,
) {
    std::mem::take(&mut body[block].succs).into_iter().for_each(|succ| body.remove_pred(succ, block));
    let at = body[block].insts.iter().rposition(|&value| value == call).unwrap_or(0);
    body[block].insts.truncate(at + 1);
    let mut args = std::mem::take(&mut body[call].args);
    (body[call].op, body[call].ty) = (Op::Jump, Type::Void);
    args.extend(total.map(|(op, total)| operand.map_or(total, |operand| combine(body, block, op, total, operand))));
    body[block].succs.push(header);
    body.add_pred(header, block, &args);
}
