//! Puts a copy of the first iteration before a loop that asks whether it is in that iteration. The question then has
//! one answer in the copy, and the other in the loop.

use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::analysis::fold::holds;
use crate::duplicate::{Duplicate, restore_ssa, route_through_slots};
use ir::{Binary, Body, Compare, Effects, Flags, Op, Type, Unroll, Value};
use std::cmp::Ordering;

const LARGEST: u32 = 200;

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let chosen = choose_disjoint(nest.shapes(body), |shape| {
        let settled = Some(settled_tests(body, shape)).filter(|settled| !settled.is_empty())?;
        let is_tested = |&block| {
            let branch = &body[body.terminator(block)];
            branch.op == Op::Branch && settled.iter().any(|&(test, _)| test == branch.args[0])
        };
        // Threads that leave after the first iteration and later ones would meet again in different places.
        let is_safe =
            !shape.has(body, Effects::CONVERGENT) || shape.exits(body).iter().all(|&(from, _)| from == shape.latch);
        let is_suited = shape.is_innermost()
            && body[shape.header].unroll == Unroll::Auto
            && shape.blocks.iter().any(is_tested)
            && is_safe;
        (is_suited && cost_of_blocks(context.module, body, shape.blocks) <= LARGEST).then_some(settled)
    });
    if chosen.is_empty() {
        return false;
    }
    route_through_slots(body, chosen.iter().map(|(shape, _)| shape.blocks));
    for (shape, settled) in chosen {
        Duplicate::for_edge(body, shape.blocks, shape.preheader);
        for (test, answer) in settled {
            let answer = body.constant(Type::I1, answer.into());
            body.replace(test, answer);
        }
    }
    body.sweep();
    restore_ssa(context, body);
    true
}

/// The truth values that are the same in all iterations but the first, with what they are then.
fn settled_tests(body: &Body, shape: Shape) -> Vec<(Value, bool)> {
    let phis = &body[shape.header].phis;
    let of_flag = |&phi: &Value| {
        let later = body.as_const(shape.incoming(body, phi).1).filter(|_| body[phi].ty == Type::I1)?;
        Some((phi, later == 1))
    };
    let of_counter = |test: Value| {
        let (Op::Compare(op), &[a, b]) = (body[test].op, &body[test].args[..]) else { return None };
        let (op, counter, other) = if phis.contains(&a) { (op, a, b) } else { (op.swapped(), b, a) };
        let (start, next) = phis.contains(&counter).then(|| shape.incoming(body, counter))?;
        let is_step = body[next].op == Op::Binary(Binary::Add) && body[next].args[0] == counter;
        let step = body.as_signed(is_step.then(|| body[next].args[1])?)?;
        let keeps_order = op.is_signed() || matches!(op, Compare::Eq | Compare::Ne);
        let is_steady = body[next].flags.intersects(Flags::NSW) && keeps_order
            || step == 1 && stays_below_a_bound(body, shape, next) && !op.is_signed();
        let later = holds(op, Some(step.cmp(&0)));
        (other == start && is_steady && later != holds(op, Some(Ordering::Equal))).then_some((test, later))
    };
    phis.iter().filter_map(of_flag).chain(shape.insts(body).filter_map(of_counter)).collect()
}

/// Whether an unsigned counter that rises by one cannot wrap, because it starts from zero and stops at some bound.
fn stays_below_a_bound(body: &Body, shape: Shape, next: Value) -> bool {
    let counter = super::groups::only_counter(body, shape);
    counter.is_some_and(|counter| {
        counter.next == next
            && counter.tests_next
            && counter.op == Compare::ULt
            && body.as_const(counter.start) == Some(0)
    })
}
