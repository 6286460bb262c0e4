//! Replaces a loop that runs a known, small number of times with that many copies of its body, and removes one
//! that does nothing.

use super::trips::{Counter, regular_exits, simulate};
use super::{Nest, Shape, choose_disjoint};
use crate::analysis::cost::{DIVISION_BY_CONSTANT, cost, is_division};
use crate::analysis::origins::{split_offset, strip_offsets};
use crate::duplicate::{Duplicate, restore_ssa, route_through_slots};
use crate::{Context, has_open_immediate};
use base::HashSet;
use ir::{Binary, Body, Effects, Inst, Module, Op, Symbol, Type, Unroll, Value};
use std::cell::LazyCell;

/// The cost that the copies may have together.
const BUDGET: u64 = 600;
/// For a loop that indexes an array on the stack, which can then live in registers.
const ARRAY_BUDGET: u64 = 8000;
const PRAGMA_BUDGET: u64 = 1 << 20;

pub fn completely(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let uses = LazyCell::new(|| body.use_counts());
    let plan = |shape: Shape| {
        let copies = if is_idle(body, shape, &|value| uses[value]) { 0 } else { copies(context, body, shape)? };
        let counter =
            regular_exits(body, shape).contains(&shape.latch).then(|| Counter::of_exit(body, shape, shape.latch));
        Some((copies, counter.flatten().and_then(|counter| counter.exact_trips(body)) == Some(copies)))
    };
    let chosen = choose_disjoint(nest.shapes(body), plan);
    drop(uses);
    if chosen.is_empty() {
        return false;
    }
    route_through_slots(body, chosen.iter().map(|(shape, _)| shape.blocks));
    let never = body.new_block();
    body.terminate(never, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
    for (shape, (copies, is_exact)) in chosen {
        if copies == 0 {
            let (from, to) = shape.exits(body)[0];
            body.fold_branch(from, to);
            continue;
        }
        let last = (0..copies).fold(shape.preheader, |from, made| {
            // The sweep would fold these tests too, but only after the exit had phis with an operand for each copy.
            if is_exact && made > 0 {
                body.fold_branch(from, shape.header);
            }
            Duplicate::for_edge(body, shape.blocks, from).blocks[&shape.latch]
        });
        if body[last].succs.contains(&never) {
            body.fold_branch(last, never)
        } else {
            body.redirect(last, shape.header, never, &[])
        }
    }
    restore_ssa(context, body);
    true
}

/// Whether the loop is counted, and leaves nothing behind.
fn is_idle(body: &Body, shape: Shape, uses: &dyn Fn(Value) -> u32) -> bool {
    if !shape.is_innermost() || shape.has(body, Effects::WRITES | Effects::VOLATILE) {
        return false;
    }
    let values = || shape.blocks.iter().flat_map(|&block| body.block_values(block));
    let own_uses = values().flat_map(|value| &body[value].args).filter(|&&arg| shape.defines(arg)).count();
    own_uses == values().map(|value| uses(value) as usize).sum()
        && shape.exits(body).len() == 1
        && matches!(regular_exits(body, shape)[..], [exit] if Counter::of_exit(body, shape, exit).is_some())
}

fn copies(context: Context, body: &Body, shape: Shape) -> Option<u64> {
    let cost = cost_of_copy(context.module, body, shape);
    // A bound that only the operands' ranges give leaves a test in every copy.
    let limits = match body[shape.header].unroll {
        // Thousands of instructions around an inner loop would only overflow the instruction cache.
        Unroll::Full if !shape.is_innermost() && !needs_constants(context.module, body, shape) => {
            ((ARRAY_BUDGET / cost).max(1), 64)
        }
        Unroll::Full => (PRAGMA_BUDGET / (cost + 16), 64),
        Unroll::By(count) => (count.max(1).into(), count.into()),
        Unroll::Auto if context.target.opt_level < 2 => (1, 0),
        Unroll::Auto if indexes_slot(body, shape) => ((ARRAY_BUDGET / cost).clamp(1, 512), 16),
        Unroll::Auto if shape.is_innermost() => ((BUDGET / cost).clamp(1, 64), 4),
        Unroll::Auto => ((BUDGET / cost).clamp(1, 16), 0),
    };
    let bound = |exit| match Counter::of_exit(body, shape, exit).and_then(|counter| counter.trips(body)) {
        Some(trips) if trips <= limits.0 => Some(trips),
        _ => simulate(context, body, shape, exit, limits),
    };
    regular_exits(body, shape).into_iter().filter_map(bound).min()
}

/// Leaves out what becomes constant in each copy, supposing that the loops inside are unrolled too.
fn cost_of_copy(module: &Module, body: &Body, shape: Shape) -> u64 {
    let (mut folded, mut total) = (HashSet::default(), 1);
    for value in shape.blocks.iter().flat_map(|&block| body.block_values(block)) {
        let is_known = |arg: &Value| body.as_const(*arg).is_some() || folded.contains(arg);
        let inst = &body[value];
        let folds = match inst.op {
            Op::Phi => is_counter(body, shape, value) && inst.args.iter().any(is_known),
            Op::Binary(Binary::PtrAdd) if is_known(&inst.args[1]) => continue,
            op => (op.effects() == Effects::NONE || op == Op::Branch) && inst.args.iter().all(is_known),
        };
        if folds {
            folded.insert(value);
        } else {
            total += u64::from(if is_division(inst.op) && is_known(&inst.args[1]) {
                DIVISION_BY_CONSTANT
            } else {
                cost(module, body, value)
            });
        }
    }
    total
}

/// A phi of a loop's header that is combined with a constant in each iteration.
fn is_counter(body: &Body, shape: Shape, phi: Value) -> bool {
    let is_step =
        |&next: &Value| matches!(body[next].args[..], [old, step] if old == phi && body.as_const(step).is_some());
    shape.nest.loops.is_header(shape.nest.homes[phi]) && body[phi].args.iter().any(is_step)
}

fn needs_constants(module: &Module, body: &Body, shape: Shape) -> bool {
    indexes_slot(body, shape) || shape.insts(body).any(|value| has_open_immediate(module, body, value))
}

/// Whether the loop accesses a slot at an offset that changes in it.
fn indexes_slot(body: &Body, shape: Shape) -> bool {
    let is_slot = |address| matches!(body[strip_offsets(body, address)].op, Op::Address(Symbol::Slot(_), _));
    let is_indexed = |&address: &Value| {
        let (base, root) = (split_offset(body, address).0, strip_offsets(body, address));
        shape.defines(base)
            && (is_slot(root) || body[root].op == Op::Phi && body[root].args.iter().any(|&start| is_slot(start)))
    };
    shape.insts(body).any(|value| {
        matches!(body[value].op, Op::Load(_) | Op::Store(_) | Op::Copy { .. } | Op::Fill(_))
            && body[value].args.iter().any(is_indexed)
    })
}
