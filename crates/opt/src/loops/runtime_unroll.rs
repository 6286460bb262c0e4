//! Unrolls a loop by a factor. A counted loop gets a main loop without inner tests, which runs while a whole group of
//! iterations is left; the original does the rest. No trip count is computed, so there is no division.

use super::trips::Counter;
use super::{Nest, Shape, choose_disjoint};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::duplicate::{Duplicate, new_phis, restore_ssa, route_through_slots, set_branch, store_at_end};
use base::IdVec;
use ir::{Binary, Block, Body, Compare, Effects, Inst, Module, Op, Type, Unroll, Value};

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
    let chosen = choose_disjoint(nest.shapes(body), |shape| plan(context.module, body, shape));
    if chosen.is_empty() {
        return false;
    }
    // Guards come first: their operands may be results of other chosen loops, which are routed next.
    let guard_of = |(shape, (factor, plan)): &(Shape, (u32, Plan))| match *plan {
        Plan::WithRemainder(counter, direction) => Some(guard(body, *shape, *factor, counter, direction)),
        _ => None,
    };
    let guards: Vec<Option<[Value; 4]>> = chosen.iter().map(guard_of).collect();
    let slots = route_through_slots(body, chosen.iter().map(|(shape, _)| shape.blocks));
    for ((shape, (factor, plan)), guard) in chosen.into_iter().zip(guards) {
        let is_asked = matches!(std::mem::replace(&mut body[shape.header].unroll, Unroll::By(1)), Unroll::By(_));
        match (plan, guard) {
            (Plan::WithRemainder(counter, direction), Some(guard)) => {
                let main = add_main_loop(body, shape, factor, counter, direction.op, guard, &slots);
                body[main].unroll = if is_asked { Unroll::By(1) } else { Unroll::Auto };
                if factor == 4 && often_runs_briefly(context.module, body, shape, counter) {
                    replicate(body, shape, factor - 1, false);
                }
            }
            (plan, _) => replicate(body, shape, factor, matches!(plan, Plan::Exact)),
        }
    }
    restore_ssa(context, body);
    true
}

fn plan(module: &Module, body: &Body, shape: Shape) -> Option<(u32, Plan)> {
    let cost = cost_of_blocks(module, body, shape.blocks);
    let has_calls = shape.insts(body).any(|value| matches!(body[value].op, Op::Call(..) | Op::CallIndirect(_)));
    // Values that move from one variable to the next in each iteration stop costing moves.
    let phis = &body[shape.header].phis;
    let slides = phis.iter().filter(|&&phi| phis.contains(&shape.incoming(body, phi).1)).count() >= 4;
    let (factor, is_asked) = match body[shape.header].unroll {
        Unroll::By(0 | 1) => return None,
        Unroll::By(factor) => (factor.min(LARGEST_FACTOR), true),
        _ if !shape.is_innermost() || has_calls || cost > if slides { 160 } else { 100 } => return None,
        _ => (if cost <= 50 || slides { 4 } else { 2 }, false),
    };
    let is_single_exit = matches!(shape.exits(body)[..], [(from, _)] if from == shape.latch);
    let counter = is_single_exit.then(|| Counter::of_exit(body, shape, shape.latch)).flatten();
    let trips = counter.and_then(|counter| counter.exact_trips(body));
    // With a remainder, threads that leave at different times would wait at different copies of a barrier.
    let direction =
        counter.filter(|_| !shape.has(body, Effects::CONVERGENT)).and_then(|counter| direction(body, counter));
    // A grid-stride loop often runs once, and gains only if the loads of several iterations can overlap.
    let is_promising =
        |counter: &Counter| is_asked || body.as_const(counter.step).is_some() || loads_overlap(body, shape, cost);
    match (counter.filter(is_promising), direction) {
        _ if trips.is_some_and(|trips| trips.is_multiple_of(factor.into())) => Some((factor, Plan::Exact)),
        (Some(counter), Some(direction)) => Some((factor, Plan::WithRemainder(counter, direction))),
        _ => is_asked.then_some((factor, Plan::Replicate)),
    }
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
    !shape.has(body, Effects::WRITES) || cost <= 25 && shape.insts(body).all(is_steady)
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
///
/// The result is `if (has_room) main; if (more) remainder;`. With one loop jumping past the other, ptxas could not
/// reconverge the warp between them.
fn add_main_loop(
    body: &mut Body,
    shape: Shape,
    factor: u32,
    counter: Counter,
    op: Compare,
    [has_room, limit, step, bound]: [Value; 4],
    slots: &IdVec<Value, Option<Value>>,
) -> Block {
    let (starts, results) = (body.edge_args(shape.preheader, shape.header), body.edge_args(shape.latch, shape.header));
    let exit = shape.exits(body)[0].1;
    // What the loop gives when the main loop is skipped does not matter, so it is what costs no register.
    let stand_in = |body: &mut Body, value: Value| match results.iter().position(|&result| result == value) {
        Some(index) => starts[index],
        None => body.leaf(Op::Undef, body[value].ty),
    };
    let outputs = body.edge_args(shape.latch, exit);
    let skipped: Vec<Value> =
        starts.iter().copied().chain(outputs.iter().map(|&value| stand_in(body, value))).collect();
    let values = shape.blocks.iter().flat_map(|&block| body.block_values(block));
    for (slot, value) in values.filter_map(|value| Some(((*slots.get(value)?)?, value))).collect::<Vec<_>>() {
        let value = stand_in(body, value);
        store_at_end(body, shape.preheader, slot, value);
    }

    let [main, between] = [(); 2].map(|()| body.new_block());
    let (phis, merged) = (new_phis(body, main, &starts), new_phis(body, between, &skipped));
    let (entry, last) = chain(body, shape, factor, &phis, true);
    body.terminate(main, Inst::new(Op::Jump, Type::Void, &[]), &[entry]);
    let latch = last.blocks[&shape.latch];
    let finished: Vec<Value> = results.iter().chain(&outputs).map(|&value| last.value(value)).collect();
    let goes_on = append(body, latch, Op::Compare(op), [last.value(counter.next), limit]);
    set_branch(body, latch, goes_on, [(main, &finished), (between, &finished)]);
    set_branch(body, shape.preheader, has_room, [(main, &skipped), (between, &skipped)]);

    // The original loop runs at least once, so it always runs if the main loop did not.
    body.terminate(between, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
    let mut tested = merged[body[shape.header].phis.iter().position(|&phi| phi == counter.phi).unwrap_or(0)];
    if !counter.tests_next {
        tested = append(body, between, Op::Binary(Binary::Sub), [tested, step]);
    }
    let (passes, yes) = (append(body, between, Op::Compare(counter.op), [tested, bound]), body.constant(Type::I1, 1));
    let was_skipped = append(body, between, Op::Binary(Binary::Xor), [has_room, yes]);
    let more = append(body, between, Op::Binary(Binary::Or), [was_skipped, passes]);
    set_branch(body, between, more, [(shape.header, &merged), (exit, &merged[starts.len()..])]);
    main
}

/// Adds an instruction before the block's terminator.
fn append(body: &mut Body, block: Block, op: Op, args: [Value; 2]) -> Value {
    let ty = if matches!(op, Op::Compare(_)) { Type::I1 } else { body[args[0]].ty };
    let value = body.values.push(Inst::new(op, ty, &args));
    body.insert_before_terminator(block, value);
    value
}

/// Whether a whole group of iterations lies ahead at the start, the bound for the first counter of a group,
/// and copies of the step and the bound that the preheader owns.
fn guard(
    body: &mut Body,
    shape: Shape,
    factor: u32,
    counter: Counter,
    Direction { rises, op }: Direction,
) -> [Value; 4] {
    let ty = body[counter.phi].ty;
    let [one, largest, others] = [1, largest_step(ty), u64::from(factor - 1)].map(|bits| body.constant(ty, bits));
    let [zero, yes] = [body.constant(ty, 0), body.constant(Type::I1, 1)];
    let is_pointer = body[counter.next].op == Op::Binary(Binary::PtrAdd);
    let mut emit = |op, args| append(body, shape.preheader, op, args);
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
    let [step, bound] = [counter.step, counter.bound].map(|value| emit(Op::Binary(Binary::Add), [value, zero]));
    [emit(Op::Binary(Binary::And), [both, tests[2]]), limit, step, bound]
}
