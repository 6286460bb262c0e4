//! Finds what a caller can notice of a function, so that a call of a pure one is merged and hoisted like arithmetic,
//! and one that leaves memory alone does not stop loads from moving.

use crate::Context;
use crate::analysis::origins::{Object, Origins, Place};
use ir::{Block, Body, Dominators, Effects, Op, Passing, Value};

/// For a function that is not recursive.
pub fn of_function(context: Context, body: &Body) -> Effects {
    let origins = Origins::new(context, body);
    let is_own = |place: Place| match origins.of(place.base).object {
        Some(object) if let Some(index) = object.as_param() => {
            let param = context.function.signature.params.get(index);
            param.is_none_or(|param| matches!(param.passing, Passing::Bytes { .. }))
        }
        object => object.is_some_and(Object::is_slot),
    };
    let is_unnoticed = |place: Place| is_own(place) || origins.is_invariant(&origins.footprint(body, place));
    let of_inst = |value: Value| match body[value].op {
        Op::Jump | Op::Branch | Op::Return | Op::Unreachable | Op::Release => Effects::NONE,
        Op::Trap => Effects::ALL,
        Op::Call(callee, _) => {
            let callee = &context.module.functions[callee];
            callee.effects | (Effects::READS | Effects::WRITES).only_if(callee.signature.passes_bytes())
        }
        op => {
            let read = Effects::READS.only_if(Place::read_by(body, value).is_some_and(is_unnoticed));
            op.effects().difference(read | Effects::WRITES.only_if(Place::written_by(body, value).is_some_and(is_own)))
        }
    };
    let effects = body.all_values().fold(Effects::NONE, |all, value| all | of_inst(value)).difference(Effects::PARTIAL);
    // A call without effects may run where the program would not have made it, which a loop or an index might not survive.
    // That holds in libdevice too: the slow path of `sin` indexes a table by an exponent that its caller has tested.
    if effects == Effects::NONE && !is_total(context, body) { Effects::PARTIAL } else { effects }
}

fn is_total(context: Context, body: &Body) -> bool {
    let dominators = Dominators::new(body);
    let leads_on =
        |&block: &Block| body[block].succs.iter().all(|&succ| dominators.position(succ) > dominators.position(block));
    let is_safe = |value: Value| match body[value].op {
        Op::Call(callee, _) => context.module.functions[callee].effects == Effects::NONE,
        Op::Jump | Op::Branch | Op::Return => true,
        op => op.effects() == Effects::NONE,
    };
    dominators.order.iter().all(leads_on) && body.all_values().all(is_safe)
}
