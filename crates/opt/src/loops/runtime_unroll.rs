//! Unrolls a loop by a factor. A counted loop gets a main loop without inner tests, which runs while a whole group of
//! iterations is left; the original does the rest. No trip count is computed, so there is no division.

use super::trips::Counter;
use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::duplicate::{Duplicate, restore_ssa, route_through_slots};
use ir::{Binary, Block, Body, Compare, Effects, Inst, Op, Type, Unroll, Value};

const LARGEST_FACTOR: u32 = 1024;

enum Plan {
    /// Each copy keeps its tests.
    Replicate,
    /// The number of iterations is a multiple of the factor.
    Exact,
    WithRemainder(Counter, Direction),
}

/// How a counter approaches its bound.
#[derive(Clone, Copy)]
struct Direction {
    rises: bool,
    /// Holds between the counter and the bound only if the loop's own test does.
    op: Compare,
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let chosen = choose_disjoint(nest.shapes(body), |shape| plan(body, shape));
    if chosen.is_empty() {
        return false;
    }
    // Guards come first: their operands may be results of other chosen loops, which are routed next.
    let guard_of = |(shape, (factor, plan)): &(Shape, (u32, Plan))| match *plan {
        Plan::WithRemainder(counter, direction) => Some(guard(body, *shape, *factor, counter, direction)),
        _ => None,
    };
    let guards: Vec<Option<(Value, Value)>> = chosen.iter().map(guard_of).collect();
    route_through_slots(body, chosen.iter().map(|(shape, _)| shape.blocks));
    for ((shape, (factor, plan)), guard) in chosen.into_iter().zip(guards) {
        let is_asked = matches!(std::mem::replace(&mut body[shape.header].unroll, Unroll::By(1)), Unroll::By(_));
        match (plan, guard) {
            (Plan::WithRemainder(counter, direction), Some(guard)) => {
                let main = add_main_loop(body, shape, factor, (counter.next, direction.op), guard);
                body[main].unroll = if is_asked { Unroll::By(1) } else { Unroll::Auto };
            }
            (plan, _) => replicate(body, shape, factor, matches!(plan, Plan::Exact)),
        }
    }
    restore_ssa(context, body);
    true
}

fn plan(body: &Body, shape: Shape) -> Option<(u32, Plan)> {
    let cost = cost_of_blocks(body, shape.blocks);
    let has_calls = shape.insts(body).any(|value| matches!(body[value].op, Op::Call(_) | Op::CallIndirect(_)));
    let (factor, is_asked) = match body[shape.header].unroll {
        Unroll::By(0 | 1) => return None,
        Unroll::By(factor) => (factor.min(LARGEST_FACTOR), true),
        _ if !shape.is_innermost() || has_calls || cost > 100 => return None,
        _ => (if cost <= 50 { 4 } else { 2 }, false),
    };
    let is_single_exit = matches!(shape.exits(body)[..], [(from, _)] if from == shape.latch);
    let counter = is_single_exit.then(|| Counter::of_exit(body, shape, shape.latch)).flatten();
    let is_constant =
        |counter: &Counter| body.as_const(counter.start).is_some() && body.as_const(counter.bound).is_some();
    let trips = counter
        .filter(|counter| is_constant(counter) && reaches_bound_directly(body, *counter))
        .and_then(|counter| counter.trips(body));
    // With a remainder, threads that leave at different times would wait at different copies of a barrier.
    let direction =
        counter.filter(|_| !shape.has(body, Effects::CONVERGENT)).and_then(|counter| direction(body, counter));
    match (counter, direction) {
        _ if trips.is_some_and(|trips| trips.is_multiple_of(factor.into())) => Some((factor, Plan::Exact)),
        (Some(counter), Some(direction)) => Some((factor, Plan::WithRemainder(counter, direction))),
        _ => is_asked.then_some((factor, Plan::Replicate)),
    }
}

/// Whether [`Counter::trips`] is the true count and not only a limit: the counter does not wrap on its way.
fn reaches_bound_directly(body: &Body, counter: Counter) -> bool {
    [counter.start, counter.bound].iter().all(|&end| body.as_signed(end).is_some_and(|end| end >= 0))
        && direction(body, counter).is_some()
}

fn direction(body: &Body, counter: Counter) -> Option<Direction> {
    use Compare::*;
    let (ty, step) = (body[counter.phi].ty, body.as_signed(counter.step));
    let rises = match counter.op {
        SLt | SLe | ULt | ULe => true,
        SGt | SGe | UGt | UGe => false,
        Ne => step? > 0,
        _ => return None,
    };
    let op = if counter.op != Ne {
        counter.op
    } else if rises {
        SLt
    } else {
        SGt
    };
    let is_plausible =
        step.map_or(rises, |step| step != 0 && (step > 0) == rises && step.unsigned_abs() < largest_step(ty));
    (is_plausible && matches!(ty, Type::I32 | Type::I64)).then_some(Direction { rises, op })
}

/// A group's span cannot overflow with steps below this.
fn largest_step(ty: Type) -> u64 {
    (ty.mask() >> 1) / u64::from(LARGEST_FACTOR)
}

/// Chains copies of the loop, the first of which starts from `values`. Returns the first's entry and the last copy.
fn chain(body: &mut Body, shape: Shape, count: u32, values: &[Value], drop_tests: bool) -> (Block, Duplicate) {
    let mut last = Duplicate::new(body, shape.blocks, values);
    let entry = last.blocks[&shape.header];
    for _ in 1..count {
        let latch = last.blocks[&shape.latch];
        if drop_tests {
            body.fold_branch(latch, shape.header);
        }
        last = Duplicate::for_edge(body, shape.blocks, latch);
    }
    (entry, last)
}

fn replicate(body: &mut Body, shape: Shape, factor: u32, drop_tests: bool) {
    let (entry, _) = chain(body, shape, factor - 1, &body.edge_args(shape.latch, shape.header), drop_tests);
    if drop_tests {
        body.fold_branch(shape.latch, shape.header);
    }
    body.redirect(shape.latch, shape.header, entry, &[]);
}

/// The main loop goes on while `next op limit`. Returns its header.
fn add_main_loop(
    body: &mut Body,
    shape: Shape,
    factor: u32,
    (next, op): (Value, Compare),
    (has_room, limit): (Value, Value),
) -> Block {
    let starts = body.edge_args(shape.preheader, shape.header);
    let main = body.new_block();
    let phis: Vec<Value> =
        starts.iter().map(|&start| body.append(main, Inst::new(Op::Phi, body[start].ty, &[]))).collect();
    let (entry, last) = chain(body, shape, factor, &phis, true);
    body.terminate(main, Inst::new(Op::Jump, Type::Void, &[]), &[entry]);

    let terminator = body.terminator(shape.preheader);
    body[terminator] = Inst::new(Op::Branch, Type::Void, &[has_room]);
    body[shape.preheader].succs.insert(0, main);
    body.add_pred(main, shape.preheader, &starts);

    // The last copy's own test moves out of the main loop, and chooses between the remainder and the exit.
    let (latch, check) = (last.blocks[&shape.latch], body.new_block());
    let nexts = body.edge_args(latch, shape.header);
    let branch = body[latch].insts.pop().expect("a latch has a terminator");
    body[branch].args[0] = body.append(check, body[body[branch].args[0]].clone());
    body[check].insts.push(branch);
    body.move_succs(latch, check);
    let goes_on = body.append(latch, Inst::new(Op::Compare(op), Type::I1, &[last.value(next), limit]));
    body.terminate(latch, Inst::new(Op::Branch, Type::Void, &[goes_on]), &[check]);
    body[latch].succs.insert(0, main);
    body.add_pred(main, latch, &nexts);
    main
}

/// Whether a whole group of iterations lies ahead at the start, and the bound for the first counter of a group.
fn guard(
    body: &mut Body,
    shape: Shape,
    factor: u32,
    counter: Counter,
    Direction { rises, op }: Direction,
) -> (Value, Value) {
    let ty = body[counter.phi].ty;
    let [one, largest, others] = [1, largest_step(ty), u64::from(factor - 1)].map(|bits| body.constant(ty, bits));
    let [zero, yes] = [body.constant(ty, 0), body.constant(Type::I1, 1)];
    let is_pointer = body[counter.next].op == Op::Binary(Binary::PtrAdd);
    let mut emit = |op: Op, args: [Value; 2]| {
        let value = body.values.push(Inst::new(
            op,
            if matches!(op, Op::Compare(_)) { Type::I1 } else { body[args[0]].ty },
            &args,
        ));
        body.insert_before_terminator(shape.preheader, value);
        value
    };
    let span = emit(Op::Binary(Binary::Mul), [counter.step, others]);
    let back = emit(Op::Binary(Binary::Sub), [zero, span]);
    let limit = emit(Op::Binary(if is_pointer { Binary::PtrAdd } else { Binary::Add }), [counter.bound, back]);
    let (distance, length) =
        if rises { ([counter.bound, counter.start], span) } else { ([counter.start, counter.bound], back) };
    let distance = emit(Op::Binary(Binary::Sub), distance);
    let is_inclusive = matches!(op, Compare::SLe | Compare::ULe | Compare::SGe | Compare::UGe);
    let step_less_one = emit(Op::Binary(Binary::Sub), [counter.step, one]);
    let tests = [
        emit(Op::Compare(op), [counter.start, counter.bound]),
        emit(Op::Compare(if is_inclusive { Compare::UGe } else { Compare::UGt }), [distance, length]),
        if rises { emit(Op::Compare(Compare::ULt), [step_less_one, largest]) } else { yes },
    ];
    let both = emit(Op::Binary(Binary::And), [tests[0], tests[1]]);
    (emit(Op::Binary(Binary::And), [both, tests[2]]), limit)
}
