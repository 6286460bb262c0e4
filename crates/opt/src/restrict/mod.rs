//! Turns other promises of `__restrict__` into ones about a kernel's own pointers.
//!
//! A kernel is often a thin wrapper around a device function that has the `__restrict__` parameters. Inlining would
//! lose them, so the wrapper's parameters inherit the promise where it covers all that the wrapper does.

pub mod variables;

use crate::Context;
use crate::analysis::origins::{Object, Origins};
use ir::{Binary, Block, Body, Effects, Module, Op, Value};

pub fn promises(module: &Module, op: Op) -> bool {
    matches!(op, Op::Call(callee, _) if module.functions[callee].signature.params.iter().any(|param| param.restrict))
}

pub fn is_mark(op: Op) -> bool {
    matches!(op, Op::Restrict | Op::Release)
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
        for &value in
            body[block].insts.iter().filter(|&&value| !body[value].op.is_terminator() && !is_mark(body[value].op))
        {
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
                (op, _) => matches!(op, Op::Compare(_) | Op::Release),
            }
        })
    };
    let params = &context.function.signature.params;
    (0..params.len())
        .filter(|&index| matches!(params[index].passing, ir::Passing::Scalar { .. }))
        .filter(is_passed_as_restrict)
        .collect()
}
