//! Turns other promises of `__restrict__` into ones about a kernel's own pointers.
//!
//! A kernel is often a thin wrapper around a device function that has the `__restrict__` parameters. Inlining would
//! lose them, so the wrapper's parameters inherit the promise where it covers all that the wrapper does.

use crate::Context;
use crate::analysis::origins::{Object, Origins};
use ir::{Binary, Block, Body, Effects, Module, Op, Value};

pub fn promises(module: &Module, op: Op) -> bool {
    matches!(op, Op::Call(callee, _) if module.functions[callee].signature.params.iter().any(|param| param.restrict))
}

/// The parameters that are restrict in effect. That takes a body which only reads until it makes one such call,
/// and then does nothing more.
pub fn inherited(context: Context, body: &Body) -> Vec<usize> {
    let mut is_after_call = body.block_table(false);
    let order = body.reverse_postorder();
    let is_call = |value: Value| promises(context.module, body[value].op);
    let mut pending: Vec<Block> =
        order.iter().copied().filter(|&block| body[block].insts.iter().any(|&value| is_call(value))).collect();
    while let Some(block) = pending.pop() {
        pending.extend(body[block].succs.iter().filter(|&&succ| !std::mem::replace(&mut is_after_call[succ], true)));
    }
    let origins = Origins::new(context, body);
    let is_local = |value: Value| {
        let is_slot = |address| matches!(origins.of(address).object, Some(Object::Symbol(ir::Symbol::Slot(_))));
        matches!(body[value].op, Op::Store(_) | Op::Fill(_) | Op::Copy { .. } | Op::Forget)
            && is_slot(body[value].args[0])
    };
    for &block in &order {
        let mut has_called = is_after_call[block];
        for &value in body[block].insts.iter().filter(|&&value| !body[value].op.is_terminator()) {
            let effects = body[value].op.effects();
            let is_allowed = if has_called {
                effects == Effects::NONE
            } else {
                is_call(value) || is_local(value) || !effects.intersects(Effects::WRITES)
            };
            if !is_allowed {
                return Vec::new();
            }
            has_called |= is_call(value);
        }
    }
    let is_passed_as_restrict = |&index: &usize| {
        let is_own = |value: Value| origins.of(value).object.and_then(Object::as_param) == Some(index);
        body.all_values().all(|value| {
            let mut positions =
                body[value].args.iter().enumerate().filter(|&(_, &arg)| is_own(arg)).map(|(position, _)| position);
            match (body[value].op, positions.next()) {
                (_, None) => !is_call(value),
                (Op::Call(callee, _), Some(position)) => {
                    let params = &context.module.functions[callee].signature.params;
                    params.get(position).is_some_and(|param| param.restrict) && positions.next().is_none()
                }
                (Op::Binary(Binary::PtrAdd) | Op::Phi | Op::Select | Op::Restrict, _) => is_own(value),
                (op, _) => matches!(op, Op::Compare(_)),
            }
        })
    };
    let params = &context.function.signature.params;
    (0..params.len())
        .filter(|&index| matches!(params[index].passing, ir::Passing::Scalar { .. }))
        .filter(is_passed_as_restrict)
        .collect()
}

/// Takes out each [`Op::Restrict`]. A pointer of the kernel's is restrict if all its uses go through one. Variables
/// that come from the same pointer may still overlap.
pub fn absorb_variables(context: Context, body: &mut Body) {
    let marks: Vec<Value> = body.all_values().filter(|&value| body[value].op == Op::Restrict).collect();
    if marks.is_empty() {
        return;
    }
    let origins = Origins::new(context, body);
    let mut is_unmarked = body.value_table(false);
    let (mut used_unmarked, mut pending) = (0, Vec::new());
    let hands_on = |op| matches!(op, Op::Binary(Binary::PtrAdd) | Op::Phi | Op::Select);
    for user in body.all_values() {
        if !hands_on(body[user].op) && !matches!(body[user].op, Op::Restrict | Op::Compare(_)) {
            pending.extend(&body[user].args);
        }
    }
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_unmarked[value], true) && body[value].op != Op::Restrict {
            if hands_on(body[value].op) {
                pending.extend(&body[value].args);
            } else {
                used_unmarked |= origins.of(value).params();
            }
        }
    }
    body.restricted = marks.iter().fold(0, |bits, &mark| bits | origins.of(mark).params()) & !used_unmarked;
    marks.into_iter().for_each(|mark| body.replace(mark, body[mark].args[0]));
    body.sweep();
}
