//! Runs the iterations of a counted loop in groups. A main loop without inner tests runs while a whole group is left,
//! and the original does the rest. No trip count is computed, so there is no division.

use super::Shape;
use super::trips::Counter;
use crate::duplicate::{Duplicate, new_phis, set_branch, store_at_end};
use base::IdVec;
use ir::{Binary, Block, Body, Compare, Effects, Inst, Op, Type, Value};

pub const LARGEST_FACTOR: u32 = 1024;

/// A loop's counter, and how it approaches its bound.
#[derive(Clone, Copy)]
pub struct Course {
    pub counter: Counter,
    pub rises: bool,
    /// Holds between the counter and the bound only if the loop's own test does.
    pub op: Compare,
}

/// Values that the preheader owns.
#[derive(Clone, Copy)]
pub struct Guard {
    /// Whether a whole group of iterations lies ahead at the start.
    pub has_room: Value,
    /// The bound for the first counter of a group.
    limit: Value,
    step: Value,
    pub bound: Value,
}

pub struct MainLoop {
    pub header: Block,
    pub latch: Block,
    pub copies: Vec<Duplicate>,
}

/// The counter of a loop that is only left at its end.
pub fn only_counter(body: &Body, shape: Shape) -> Option<Counter> {
    let is_single_exit = matches!(shape.exits(body)[..], [(from, _)] if from == shape.latch);
    is_single_exit.then(|| Counter::of_exit(body, shape, shape.latch)).flatten()
}

impl Course {
    /// With a remainder, threads that leave at different times would wait at different copies of a barrier.
    pub fn of(body: &Body, shape: Shape, counter: Counter) -> Option<Course> {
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
        (is_plausible && matches!(ty, Type::I32 | Type::I64) && !shape.has(body, Effects::CONVERGENT))
            .then_some(Course { counter, rises, op })
    }

    pub fn is_inclusive(self) -> bool {
        matches!(self.op, Compare::SLe | Compare::ULe | Compare::SGe | Compare::UGe)
    }

    /// The far end of the counter's way, and the near one.
    pub fn ends(self) -> [Value; 2] {
        if self.rises { [self.counter.bound, self.counter.start] } else { [self.counter.start, self.counter.bound] }
    }
}

/// A group's span cannot overflow with steps below this.
fn largest_step(ty: Type) -> u64 {
    (ty.mask() >> 1) / u64::from(LARGEST_FACTOR)
}

/// Chains copies of the loop, the first of which starts from `values`.
pub fn chain(body: &mut Body, shape: Shape, count: u32, values: &[Value], drop_tests: bool) -> Vec<Duplicate> {
    let mut copies = vec![Duplicate::new(body, shape.blocks, values)];
    for last in 0..count as usize - 1 {
        let latch = copies[last].blocks[&shape.latch];
        if drop_tests {
            body.fold_branch(latch, shape.header);
        }
        copies.push(Duplicate::for_edge(body, shape.blocks, latch));
    }
    copies
}

/// The main loop goes on while `next op limit`. A `check` is a block that no edge leads to yet, and a condition that
/// it computes, which the main loop needs as well.
///
/// The result is `if (has_room) main; if (more) remainder;`. With one loop jumping past the other, ptxas could not
/// reconverge the warp between them.
pub fn add_main_loop(
    body: &mut Body,
    shape: Shape,
    factor: u32,
    Course { counter, op, .. }: Course,
    Guard { has_room, limit, step, bound }: Guard,
    check: Option<(Block, Value)>,
    slots: &IdVec<Value, Option<Value>>,
) -> MainLoop {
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
    let copies = chain(body, shape, factor, &phis, true);
    let (entry, last) = (copies[0].blocks[&shape.header], &copies[copies.len() - 1]);
    body.terminate(main, Inst::new(Op::Jump, Type::Void, &[]), &[entry]);
    let latch = last.blocks[&shape.latch];
    let finished: Vec<Value> = results.iter().chain(&outputs).map(|&value| last.value(value)).collect();
    let goes_on = append(body, latch, Op::Compare(op), [last.value(counter.next), limit]);
    set_branch(body, latch, goes_on, [(main, &finished), (between, &finished)]);
    let first = check.map_or(main, |(block, _)| block);
    set_branch(body, shape.preheader, has_room, [(first, &skipped), (between, &skipped)]);
    let (no, yes) = (body.constant(Type::I1, 0), body.constant(Type::I1, 1));
    let has_run = check.map_or(has_room, |(block, condition)| {
        set_branch(body, block, condition, [(main, &skipped), (between, &skipped)]);
        body.append(between, Inst::new(Op::Phi, Type::I1, &[yes, no, no]))
    });

    // The original loop runs at least once, so it always runs if the main loop did not.
    body.terminate(between, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
    let mut tested = merged[body[shape.header].phis.iter().position(|&phi| phi == counter.phi).unwrap_or(0)];
    if !counter.tests_next {
        tested = append(body, between, Op::Binary(Binary::Sub), [tested, step]);
    }
    let passes = append(body, between, Op::Compare(counter.op), [tested, bound]);
    let was_skipped = append(body, between, Op::Binary(Binary::Xor), [has_run, yes]);
    let more = append(body, between, Op::Binary(Binary::Or), [was_skipped, passes]);
    set_branch(body, between, more, [(shape.header, &merged), (exit, &merged[starts.len()..])]);
    MainLoop { header: main, latch, copies }
}

/// Adds an instruction before the block's terminator.
pub fn append(body: &mut Body, block: Block, op: Op, args: [Value; 2]) -> Value {
    let ty = if matches!(op, Op::Compare(_)) { Type::I1 } else { body[args[0]].ty };
    let value = body.values.push(Inst::new(op, ty, &args));
    body.insert_before_terminator(block, value);
    value
}

/// Its operands may be results of other loops, so it must come before those are routed through slots.
pub fn guard(body: &mut Body, shape: Shape, factor: u32, course: Course) -> Guard {
    let Course { counter, rises, op } = course;
    let ty = body[counter.phi].ty;
    let [one, largest, others] = [1, largest_step(ty), u64::from(factor - 1)].map(|bits| body.constant(ty, bits));
    let [zero, yes] = [body.constant(ty, 0), body.constant(Type::I1, 1)];
    let is_pointer = body[counter.next].op == Op::Binary(Binary::PtrAdd);
    let mut emit = |op, args| append(body, shape.preheader, op, args);
    let span = emit(Op::Binary(Binary::Mul), [counter.step, others]);
    let back = emit(Op::Binary(Binary::Sub), [zero, span]);
    let limit = emit(Op::Binary(if is_pointer { Binary::PtrAdd } else { Binary::Add }), [counter.bound, back]);
    let (distance, length) = (emit(Op::Binary(Binary::Sub), course.ends()), if rises { span } else { back });
    let step_less_one = emit(Op::Binary(Binary::Sub), [counter.step, one]);
    let tests = [
        emit(Op::Compare(op), [counter.start, counter.bound]),
        emit(Op::Compare(if course.is_inclusive() { Compare::UGe } else { Compare::UGt }), [distance, length]),
        if rises { emit(Op::Compare(Compare::ULt), [step_less_one, largest]) } else { yes },
    ];
    let both = emit(Op::Binary(Binary::And), [tests[0], tests[1]]);
    let [step, bound] = [counter.step, counter.bound].map(|value| emit(Op::Binary(Binary::Add), [value, zero]));
    Guard { has_room: emit(Op::Binary(Binary::And), [both, tests[2]]), limit, step, bound }
}
