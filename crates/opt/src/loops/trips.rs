//! How often a loop runs.

use super::Shape;
use crate::Context;
use crate::analysis::facts::Facts;
use base::{HashMap, HashSet};
use ir::{Binary, Block, Body, Cast, Compare, Effects, Flags, Op, Type, Value};

/// A loop that goes on while `counter op bound`, where the counter changes by the same step in each iteration.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub start: Value,
    pub step: Value,
    pub next: Value,
    /// Whether the test reads `next` or `phi`.
    pub tests_next: bool,
    pub op: Compare,
    pub bound: Value,
}

/// The condition of a branch out of the loop, and the value of it that stays in.
pub fn exit_test(body: &Body, shape: Shape, block: Block) -> (Value, bool) {
    (body[body.terminator(block)].args[0], shape.contains(body[block].succs[0]))
}

/// The exits that every iteration comes to.
pub fn regular_exits(body: &Body, shape: Shape) -> Vec<Block> {
    let is_regular = |&block: &Block| {
        shape.nest.dominators.dominates(block, shape.latch) && shape.nest.loops.innermost(block) == Some(shape.id)
    };
    shape.exits(body).into_iter().map(|(from, _)| from).filter(is_regular).collect()
}

/// A comparison of integers that lets a loop go on while `tested op bound`. The loop does not change the bound.
#[derive(Clone, Copy)]
pub struct Test {
    pub comparison: Value,
    pub op: Compare,
    pub tested: Value,
    pub bound: Value,
}

impl Test {
    fn of(body: &Body, shape: Shape, comparison: Value, stays: bool) -> Option<Test> {
        let (Op::Compare(op), &[a, b]) = (body[comparison].op, &body[comparison].args[..]) else { return None };
        let op = if stays { op } else { op.negated() };
        let (op, tested, bound) = if shape.defines(b) { (op.swapped(), b, a) } else { (op, a, b) };
        let is_suited = !op.is_float() && shape.defines(tested) && !shape.defines(bound);
        is_suited.then_some(Test { comparison, op, tested, bound })
    }
}

/// The one or two tests that decide at a loop's end whether it goes on. There are none if anything else has a say.
pub fn last_tests(body: &Body, shape: Shape) -> Vec<Test> {
    if body[shape.latch].succs.iter().all(|&succ| shape.contains(succ)) {
        return Vec::new();
    }
    let (condition, stays) = exit_test(body, shape, shape.latch);
    let is_pair = body[condition].op == Op::Binary(if stays { Binary::And } else { Binary::Or });
    let parts = if is_pair { &body[condition].args[..] } else { &[condition] };
    parts.iter().map(|&part| Test::of(body, shape, part, stays)).collect::<Option<_>>().unwrap_or_default()
}

/// What each iteration adds to a phi of the header, if that is always the same.
pub fn step_of(body: &Body, shape: Shape, phi: Value) -> Option<Value> {
    let next = &body[shape.incoming(body, phi).1];
    let step = match (next.op, &next.args[..]) {
        (Op::Binary(Binary::Add | Binary::PtrAdd), &[left, step]) if left == phi => step,
        (Op::Binary(Binary::Add), &[step, right]) if right == phi => step,
        _ => return None,
    };
    (!shape.defines(step)).then_some(step)
}

/// The 32 bits that a 64-bit value extends, and whether by their sign.
pub fn extended(body: &Body, value: Value) -> Option<(Value, bool)> {
    let Op::Cast(cast @ (Cast::SExt | Cast::ZExt)) = body[value].op else { return None };
    let narrow = body.arg(value, 0);
    (body[value].ty == Type::I64 && body[narrow].ty == Type::I32).then_some((narrow, cast == Cast::SExt))
}

impl Counter {
    pub fn of_exit(body: &Body, shape: Shape, exit: Block) -> Option<Counter> {
        let (condition, stays) = exit_test(body, shape, exit);
        let Test { op, tested, bound, .. } = Test::of(body, shape, condition, stays)?;
        let counter = |&phi: &Value| {
            let (start, next) = shape.incoming(body, phi);
            let step = step_of(body, shape, phi).filter(|_| tested == phi || tested == next)?;
            Some(Counter { phi, start, step, next, tests_next: tested == next, op, bound })
        };
        body[shape.header].phis.iter().find_map(counter)
    }

    /// The most iterations, when the start and the bound are a constant apart.
    pub fn trips(self, body: &Body) -> Option<u64> {
        self.count(body).map(|(trips, _)| trips)
    }

    /// The number of iterations, if no other exit is taken.
    pub fn exact_trips(self, body: &Body) -> Option<u64> {
        self.count(body).filter(|&(_, is_exact)| is_exact).map(|(trips, _)| trips)
    }

    fn count(self, body: &Body) -> Option<(u64, bool)> {
        let split = |value: Value| match (body[value].op, body.as_const(value)) {
            (_, Some(bits)) => {
                (None, if self.op.is_signed() { body[value].ty.signed(bits).into() } else { bits.into() }, true)
            }
            (Op::Binary(Binary::Add | Binary::PtrAdd), _)
                if let Some(constant) = body.as_signed(body[value].args[1]) =>
            {
                (Some(body[value].args[0]), i128::from(constant), self.never_wraps(body, value))
            }
            _ => (Some(value), 0, true),
        };
        let ((base, start, start_is_exact), (other, bound, bound_is_exact)) = (split(self.start), split(self.bound));
        let step = i128::from(body.as_signed(self.step).filter(|&step| step != 0 && base == other)?);
        let distance = (bound - start - if self.tests_next { step } else { 0 }) * step.signum();
        let (op, step) = (if step < 0 { self.op.swapped() } else { self.op }, step.abs());
        let hits_bound = distance >= 0 && distance % step == 0;
        let is_exact = start_is_exact && bound_is_exact && self.never_wraps(body, self.next);
        let passes = match op {
            Compare::Ne | Compare::SLt | Compare::ULt if hits_bound => distance / step,
            Compare::SLt | Compare::ULt if is_exact => (distance + step - 1) / step,
            Compare::SLe | Compare::ULe if is_exact => (distance + step) / step,
            _ => return None,
        };
        Some((
            u64::try_from(passes.max(0) + 1).ok()?,
            is_exact || op == Compare::Ne || base.is_none() && hits_bound && start >= 0 && bound >= 0 && op.is_signed(),
        ))
    }

    fn never_wraps(self, body: &Body, sum: Value) -> bool {
        body[sum].op == Op::Binary(Binary::PtrAdd) || self.op.is_signed() && body[sum].flags.intersects(Flags::NSW)
    }
}

/// The most iterations, if that is at most `most` and at most `most_unsure` of them may or may not leave by `exit`.
/// It is found by running the instructions that
/// the exit depends on, on what is known of their operands.
pub fn simulate(
    context: Context,
    body: &Body,
    shape: Shape,
    exit: Block,

    (most, most_unsure): (u64, u64),
) -> Option<u64> {
    let (condition, stays) = exit_test(body, shape, exit);
    let slice = slice(body, shape, condition)?;
    let phis: Vec<Value> = body[shape.header].phis.iter().copied().filter(|phi| slice.contains(phi)).collect();
    let work: Vec<Value> = shape.insts(body).filter(|value| slice.contains(value)).collect();
    let inputs =
        slice.iter().flat_map(|&value| &body[value].args).chain([&condition]).filter(|arg| !slice.contains(arg));
    let mut state: HashMap<Value, Facts> =
        inputs.map(|&input| (input, Facts::of_value(context, body, input))).collect();
    phis.iter().for_each(|&phi| _ = state.insert(phi, state[&shape.incoming(body, phi).0]));
    let mut unsure = 0;
    for trips in 1..=most {
        for &value in &work {
            let result = Facts::of_inst(body, &body[value], &|arg| state[&arg]);
            state.insert(value, result);
        }
        let now = |value: Value| state[&value];
        match now(condition).as_const() {
            Some(holds) if (holds == 1) != stays => return Some(trips),
            Some(_) => {}
            None if unsure == most_unsure => return None,
            None => unsure += 1,
        }
        let next: Vec<(Value, Facts)> = phis.iter().map(|&phi| (phi, now(shape.incoming(body, phi).1))).collect();
        state.extend(next);
    }
    None
}

/// The header's phis and the loop's integer arithmetic that `value` depends on.
fn slice(body: &Body, shape: Shape, value: Value) -> Option<HashSet<Value>> {
    const LARGEST: usize = 64;
    let (mut slice, mut pending) = (HashSet::default(), vec![value]);
    while let Some(value) = pending.pop() {
        let inst = &body[value];
        let is_counter = inst.op == Op::Phi && shape.nest.homes[value] == shape.header;
        let is_arithmetic = inst.op != Op::Phi && inst.op.effects() == Effects::NONE;
        if shape.defines(value)
            && inst.ty.is_int()
            && inst.ty != Type::I128
            && (is_counter || is_arithmetic)
            && slice.insert(value)
        {
            pending.extend(&inst.args);
        }
    }
    (slice.len() <= LARGEST).then_some(slice)
}
