//! Unrolls a loop by a factor.

use super::groups::{Course, Guard, LARGEST_FACTOR, add_main_loop, append, chain, guard, only_counter};
use super::trips::Counter;
use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::duplicate::{Duplicate, new_phis, restore_ssa, route_through_slots, set_branch, set_jump};
use ir::{Binary, Block, Body, Effects, Flags, Inst, Module, Op, Space, Type, Unroll, Value};

enum Plan {
    /// Each copy keeps its tests.
    Replicate,
    /// The number of iterations is a multiple of the factor.
    Exact,
    WithRemainder(Course),
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let chosen = choose_disjoint(nest.shapes(body), |shape| plan(context.module, body, shape));
    if chosen.is_empty() {
        return false;
    }
    let guard_of = |(shape, (factor, plan)): &(Shape, (u32, Plan))| match *plan {
        Plan::WithRemainder(course) => Some(guard(body, *shape, *factor, course)),
        _ => None,
    };
    let guards: Vec<Option<Guard>> = chosen.iter().map(guard_of).collect();
    let slots = route_through_slots(body, chosen.iter().map(|(shape, _)| shape.blocks));
    for ((shape, (factor, plan)), guard) in chosen.into_iter().zip(guards) {
        let is_asked = matches!(std::mem::replace(&mut body[shape.header].unroll, Unroll::By(1)), Unroll::By(_));
        match (plan, guard) {
            (Plan::WithRemainder(course), Some(guard)) => {
                let main = add_main_loop(body, shape, factor, course, guard, None, &slots);
                body[main.header].unroll = if is_asked { Unroll::By(1) } else { Unroll::Auto };
                if factor == 4 && often_runs_briefly(context.module, body, shape, course.counter) {
                    if leaves_less_than_a_group(body, course.counter) {
                        separate_single_iteration(body, shape, course.counter, guard.bound);
                        straighten(body, shape, factor - 1, course.counter, guard.bound);
                    } else {
                        replicate(body, shape, factor - 1, false);
                    }
                }
            }
            (plan, _) => replicate(body, shape, factor, matches!(plan, Plan::Exact)),
        }
    }
    body.sweep();
    restore_ssa(context, body);
    true
}

fn plan(module: &Module, body: &Body, shape: Shape) -> Option<(u32, Plan)> {
    let cost = cost_of_blocks(module, body, shape.blocks);
    let is_opaque = |op: Op| matches!(op, Op::Call(..) | Op::CallIndirect(_)) && op.effects().is_needed_without_uses();
    let has_calls = shape.insts(body).any(|value| is_opaque(body[value].op));
    // Values that move from one variable to the next in each iteration stop costing moves.
    let phis = &body[shape.header].phis;
    let slides = phis.iter().filter(|&&phi| phis.contains(&shape.incoming(body, phi).1)).count() >= 4;
    let (factor, is_asked) = match body[shape.header].unroll {
        Unroll::By(0 | 1) => return None,
        Unroll::By(factor) => (factor.min(LARGEST_FACTOR), true),
        _ if !shape.is_innermost() || has_calls || cost > if slides { 160 } else { 100 } => return None,
        _ => (if cost <= 50 || slides { 4 } else { 2 }, false),
    };
    let counter = only_counter(body, shape);
    let trips = counter.and_then(|counter| counter.exact_trips(body));
    // A grid-stride loop often runs once, and gains only if the loads of several iterations can overlap.
    let may_gain = |counter: &Counter| body.as_const(counter.step).is_some() || loads_overlap(body, shape, cost);
    // Threads that share a range start at different places, and each has too few iterations to repay a large copy.
    let is_promising =
        |counter: &Counter| is_asked || may_gain(counter) && (factor > 2 || body.as_const(counter.start).is_some());
    match (trips, counter.filter(is_promising).and_then(|counter| Course::of(body, shape, counter))) {
        (Some(trips), _) if is_asked && trips.is_multiple_of(factor.into()) => Some((factor, Plan::Exact)),
        (Some(trips), _) if !is_asked && let Some(factor) = exact_factor(body, shape, cost, trips, factor) => {
            Some((factor, Plan::Exact))
        }
        (_, Some(course)) => Some((factor, Plan::WithRemainder(course))),
        _ => is_asked.then_some((factor, Plan::Replicate)),
    }
}

/// ptxas does not unroll such a loop further, so one that only waits for memory gets all its loads in flight here.
fn exact_factor(body: &Body, shape: Shape, cost: u32, trips: u64, least: u32) -> Option<u32> {
    const BUDGET: u32 = 160;
    let loads = shape.insts(body).any(|value| match body[value].op {
        Op::Load(access) => access.space == Space::Global,
        op => matches!(op, Op::Asm(_, Effects::READS)),
    });
    let divides = |&factor: &u32| trips.is_multiple_of(factor.into());
    [32, 16, 8, 28, 20, 12, 10]
        .into_iter()
        .filter(|factor| loads && factor * cost <= BUDGET)
        .chain([least])
        .find(divides)
}

/// A small inner loop is often over a filter's taps or a point's coordinates, and then its remainder is all that runs.
fn often_runs_briefly(module: &Module, body: &Body, shape: Shape, counter: Counter) -> bool {
    const SMALL: u32 = 30;
    body.as_const(counter.step).is_some()
        && shape.nest.loops.all[shape.id].parent.is_some()
        && cost_of_blocks(module, body, shape.blocks) <= SMALL
}

fn loads_overlap(body: &Body, shape: Shape, cost: u32) -> bool {
    let is_steady = |value: Value| if let Op::Load(access) = body[value].op { access.invariant } else { true };
    // As in a histogram.
    let only_counts = |value: Value| match body[value].op {
        Op::Store(access) => access.space == Space::Local,
        op => matches!(op, Op::Atomic(_, Space::Shared)) || !op.effects().intersects(Effects::WRITES),
    };
    !shape.has(body, Effects::WRITES)
        || cost <= 25 && (shape.insts(body).all(is_steady) || shape.insts(body).all(only_counts))
}

/// Else a counter that wraps or misses its bound may keep the original loop going.
fn leaves_less_than_a_group(body: &Body, counter: Counter) -> bool {
    counter.tests_next
        && counter.op.is_signed()
        && body[counter.next].args[0] == counter.phi
        && body[counter.next].flags.intersects(Flags::NSW)
}

/// A loop that runs once takes a copy of its own, and does not wait through the predicated ones of [`straighten`].
fn separate_single_iteration(body: &mut Body, shape: Shape, counter: Counter, bound: Value) {
    let (exit, preds) = (shape.exits(body)[0].1, &body[shape.header].preds);
    let entry = body.split_edge(preds[usize::from(preds[0] == shape.latch)], shape.header);
    let starts = body.edge_args(entry, shape.header);
    let copy = Duplicate::new(body, shape.blocks, &starts);
    body.fold_branch(copy.blocks[&shape.latch], exit);
    let next = append(body, entry, body[counter.next].op, [copy.value(counter.phi), counter.step]);
    body[next].flags = body[counter.next].flags;
    // The true side is laid out first, and ptxas only predicates the other's last copy if no jump follows it.
    let is_last = append(body, entry, Op::Compare(counter.op.negated()), [next, bound]);
    set_branch(body, entry, is_last, [(copy.blocks[&shape.header], &[]), (shape.header, &starts)]);
}

/// Replaces a loop of at most `most` iterations with its first, and a row of copies that each have their own guard.
/// ptxas can predicate those, and then has all their loads in flight together.
fn straighten(body: &mut Body, shape: Shape, most: u32, counter: Counter, bound: Value) {
    let (exit, phis) = (shape.exits(body)[0].1, body[shape.header].phis.clone());
    let results = [shape.header, exit].map(|to| body.edge_args(shape.latch, to)).concat();
    let is_pure = |&value: &Value| body[value].op == Op::Branch || body[value].op.effects() == Effects::NONE;
    let is_one_guard = matches!(shape.blocks, &[header, side, latch] if body[header].succs[..] == [side, latch])
        && body[shape.header].insts.iter().all(is_pure);
    let (mut states, mut joins) = (vec![results.clone()], Vec::new());
    for last in 0..most as usize - 1 {
        let join = body.new_block();
        let mut state = new_phis(body, join, &results);
        body.terminate(join, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
        // A counter steps on past a copy that is skipped, since all later ones are skipped too.
        for (index, &phi) in phis.iter().enumerate() {
            if let Inst { op: op @ Op::Binary(Binary::Add | Binary::PtrAdd), flags, ref args, .. } =
                body[results[index]]
                && let (true, step) = (args[0] == phi && body.as_const(args[1]).is_some(), args[1])
            {
                state[index] = append(body, join, op, [states[last][index], step]);
                body[state[index]].flags = flags;
            }
        }
        joins.push((join, Duplicate::new(body, shape.blocks, &states[last])));
        states.push(state);
    }
    let own = results.iter().position(|&result| result == counter.next).unwrap_or(0);
    let (mut from, mut goes_on, mut given) = (shape.latch, body.constant(Type::I1, 1), results.clone());
    for ((join, copy), state) in joins.into_iter().zip(&states) {
        let passes = append(body, from, Op::Compare(counter.op), [state[own], bound]);
        goes_on = append(body, from, Op::Binary(Binary::And), [goes_on, passes]);
        let (mut fork, mut guarded) = (from, copy.blocks[&shape.header]);
        if is_one_guard {
            guarded = copy.blocks[&shape.latch];
            fork = share_guard(body, from, copy.blocks[&shape.header], guarded, goes_on);
        }
        set_branch(body, fork, goes_on, [(guarded, &[]), (join, &given)]);
        let computed: Vec<Value> = results.iter().map(|&result| copy.value(result)).collect();
        set_jump(body, copy.blocks[&shape.latch], join, &computed);
        (from, given) = (join, body[join].phis.clone());
    }
    set_jump(body, from, exit, &given[phis.len()..]);
}

/// ptxas predicates no branch inside another, so a copy that is one `if` takes `guard` into that condition. Returns
/// the block before the copy's latch, which has yet to be guarded.
fn share_guard(body: &mut Body, from: Block, header: Block, latch: Block, guard: Value) -> Block {
    set_jump(body, from, header, &[]);
    let branch = body.terminator(header);
    body[branch].args[0] = append(body, header, Op::Binary(Binary::And), [guard, body[branch].args[0]]);
    let before = body.merge_edges(&body[latch].preds.clone(), latch);
    for phi in std::mem::take(&mut body[latch].phis) {
        body.replace(phi, body[phi].args[0]);
    }
    before
}

fn replicate(body: &mut Body, shape: Shape, factor: u32, drop_tests: bool) {
    let copies = chain(body, shape, factor - 1, &body.edge_args(shape.latch, shape.header), drop_tests);
    if drop_tests {
        body.fold_branch(shape.latch, shape.header);
    }
    body.redirect(shape.latch, shape.header, copies[0].blocks[&shape.header], &[]);
}
