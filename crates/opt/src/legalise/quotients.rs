//! Correctly rounded division and square root. ptxas gives each its own test for extreme operands and its own branch,
//! which no work is scheduled across, and starts every division from the divisor's reciprocal. Here neighbours that
//! do not depend on each other share one branch, and a divisor that stays the same has its reciprocal computed once.
//! Behind the branch stand the original operations, so each result keeps its bits.

use crate::Context;
use crate::analysis::fold::{float_bits, float_value};
use base::{HashMap, HashSet, IdVec};
use ir::debug::Site;
use ir::{
    Binary, Block, Body, Cast, Compare, Dominators, Effects, Flags, Inst, LoopId, Loops, Op, Ternary, Type, Unary,
    Value,
};

const LARGEST_GROUP: usize = 4;
/// How many instructions on a group's other members are looked for, and how many may move up with each.
const FARTHEST: usize = 160;
const MOST_OPERANDS: usize = 24;
/// Each holds registers for a whole loop.
const MOST_HOISTED: usize = 4;
/// Each adds code.
const MOST_GROUPS: usize = 48;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Root,
    Inverse,
    /// With the block, outside the loop, that computes the divisor's reciprocal.
    Quotient(Option<Block>),
}

#[derive(Clone, Copy)]
struct Reciprocal {
    /// A NaN if the divisor is extreme.
    value: Value,
    is_positive: Value,
}

pub fn is_rounded_slowly(inst: &Inst) -> bool {
    matches!(inst.op, Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt)) && !inst.flags.intersects(Flags::APPROX)
}

pub fn run(context: Context, body: &mut Body) -> bool {
    if context.target.arch.sm < 70 || !body.all_values().any(|value| is_rounded_slowly(&body[value])) {
        return false;
    }
    let dominators = Dominators::new(body);
    let kinds = kinds(body, &dominators);
    let (mut hoisted, mut groups) = (HashMap::default(), 0);
    // A preheader keeps its terminator until its own turn comes.
    for &first in dominators.order.iter().rev() {
        if !body[first].insts.iter().any(|value| kinds.contains_key(value)) {
            continue;
        }
        let (mut block, mut rest, mut local) = (first, std::mem::take(&mut body[first].insts), HashMap::default());
        rest.reverse();
        while let Some(value) = rest.pop() {
            let is_open = kinds.contains_key(&value) && groups < MOST_GROUPS;
            let Some((operands, group)) = is_open.then(|| gather(body, &kinds, value, &mut rest)).flatten() else {
                body[block].insts.push(value);
                continue;
            };
            body[block].insts.extend(operands);
            let mut writer = Writer { site: body[value].site, ty: body[value].ty, body, block };
            let mut quick = |value: Value| {
                let args = [0, writer.body[value].args.len() - 1].map(|index| writer.body[value].args[index]);
                match kinds[&value] {
                    Kind::Root => writer.root(args[0]),
                    Kind::Inverse => writer.inverse(args[1]),
                    Kind::Quotient(outside) => {
                        let known = if outside.is_some() { &mut hoisted } else { &mut local };
                        let reciprocal =
                            *known.entry((args[1], outside)).or_insert_with(|| writer.reciprocal(args[1], outside));
                        writer.quotient(args[0], args[1], reciprocal)
                    }
                }
            };
            let results: Vec<[Value; 2]> = group.iter().map(|&value| quick(value)).collect();
            block = writer.fall_back(&group, &results);
            groups += 1;
        }
    }
    groups > 0
}

/// The operations that have a quick form.
fn kinds(body: &Body, dominators: &Dominators) -> HashMap<Value, Kind> {
    let (loops, homes) = (Loops::new(body, dominators), body.value_blocks());
    let (mut kinds, mut hoisted) = (HashMap::default(), HashMap::<Block, HashSet<Value>>::default());
    for &block in &dominators.order {
        let slow = || body[block].insts.iter().copied().filter(|&value| is_rounded_slowly(&body[value]));
        let mut counts: HashMap<Value, usize> = HashMap::default();
        slow()
            .filter_map(|value| body[value].args.get(1))
            .for_each(|&divisor| *counts.entry(divisor).or_default() += 1);
        for value in slow() {
            let ty = body[value].ty;
            let number = |operand| body.as_const(operand).map(|bits| float_value(ty, bits));
            let kind = match body[value].args[..] {
                [one, _] if number(one) == Some(1.0) => (ty == Type::F32).then_some(Kind::Inverse),
                [_, divisor] if let Some(number) = number(divisor) => {
                    (1.0 / reach(ty)..=reach(ty)).contains(&number.abs()).then_some(Kind::Quotient(None))
                }
                [_, divisor] => {
                    let has_room = |outside: &Block| {
                        let taken = hoisted.entry(*outside).or_default();
                        taken.extend((taken.len() < MOST_HOISTED).then_some(divisor));
                        taken.contains(&divisor)
                    };
                    let outside = place_outside(body, dominators, &loops, &homes, block, divisor).filter(has_room);
                    let is_shared = counts[&divisor] >= if ty == Type::F32 { 3 } else { 2 };
                    (outside.is_some() || is_shared).then_some(Kind::Quotient(outside))
                }
                _ => (ty == Type::F32).then_some(Kind::Root),
            };
            kinds.extend(kind.map(|kind| (value, kind)));
        }
    }
    kinds
}

/// The block above the outermost loop that does not change `value` and is likely to repeat.
fn place_outside(
    body: &Body,
    dominators: &Dominators,
    loops: &Loops,
    homes: &IdVec<Value, Block>,
    block: Block,
    value: Value,
) -> Option<Block> {
    // A loop over the grid often runs once. Its counter has no constant step.
    let repeats = |&id: &LoopId| {
        let is_step = |&next: &Value| {
            matches!(body[next].op, Op::Binary(Binary::Add | Binary::PtrAdd))
                && body.as_const(body[next].args[1]).is_some()
        };
        body[loops.all[id].header].phis.iter().any(|&phi| body[phi].args.iter().any(is_step))
    };
    let outermost = loops.around(block).take_while(|&id| !loops.contains(id, homes[value])).filter(repeats).last()?;
    let ir::Loop { header, parent, .. } = loops.all[outermost];
    Some(dominators.parent(header)).filter(|&above| loops.innermost(above) == parent)
}

/// Takes from `rest`, which is reversed, the operations that can be done together with `first`. Returns what they
/// need and the group, if that saves work.
fn gather(
    body: &Body,
    kinds: &HashMap<Value, Kind>,
    first: Value,
    rest: &mut Vec<Value>,
) -> Option<(Vec<Value>, Vec<Value>)> {
    let ahead: Vec<Value> = rest.iter().rev().copied().take(FARTHEST).collect();
    let mut later: HashSet<Value> = ahead.iter().copied().chain([first]).collect();
    let (mut group, mut needed) = (vec![first], HashSet::default());
    let is_near = |&&value: &&Value| !body[value].op.effects().intersects(Effects::VOLATILE);
    for &other in ahead
        .iter()
        .take_while(is_near)
        .filter(|&&other| kinds.contains_key(&other) && body[other].ty == body[first].ty)
    {
        let is_cheap = |value: Value| body[value].op.is_arithmetic() && !is_rounded_slowly(&body[value]);
        let operands = body.operands_among(other, MOST_OPERANDS, &|value| later.contains(&value));
        if let Some(operands) =
            operands.filter(|operands| group.len() < LARGEST_GROUP && operands.iter().copied().all(is_cheap))
        {
            operands.iter().for_each(|operand| _ = later.remove(operand));
            needed.extend(operands);
            group.push(other);
        }
    }
    (group.len() > 1 || body[first].ty == Type::F64).then(|| {
        let start = rest.len() - ahead.len();
        rest.truncate(start);
        rest.extend(ahead.iter().rev().filter(|value| !needed.contains(value) && !group.contains(value)));
        (ahead.iter().copied().filter(|value| needed.contains(value)).collect(), group)
    })
}

/// Divisors are quick within this factor of one, and quotients down to its power of -1.5. The dividend is then large
/// enough for the remainder to be exact.
fn reach(ty: Type) -> f64 {
    2f64.powi(if ty == Type::F32 { 40 } else { 300 })
}

/// Each quick form gives its result, and whether that is right.
struct Writer<'a> {
    body: &'a mut Body,
    block: Block,
    ty: Type,
    site: Option<Site>,
}

impl Writer<'_> {
    fn flagged(&mut self, op: Op, flags: Flags, args: &[Value]) -> Value {
        let ty = match op {
            Op::Compare(_) => Type::I1,
            Op::Cast(_) => self.ty.as_int(),
            _ => self.body[args[args.len() - 1]].ty,
        };
        self.body.append(self.block, Inst { flags, site: self.site, ..Inst::new(op, ty, args) })
    }

    fn emit(&mut self, op: Op, args: &[Value]) -> Value {
        self.flagged(op, Flags::NONE, args)
    }

    fn number(&mut self, number: f64) -> Value {
        self.body.constant(self.ty, float_bits(self.ty, number))
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), &[a, b])
    }

    fn negated(&mut self, value: Value) -> Value {
        self.emit(Op::Unary(Unary::FNeg), &[value])
    }

    fn magnitude(&mut self, value: Value) -> Value {
        self.emit(Op::Unary(Unary::FAbs), &[value])
    }

    fn fma(&mut self, args: [Value; 3]) -> Value {
        self.emit(Op::Ternary(Ternary::Fma), &args)
    }

    fn compare(&mut self, op: Compare, value: Value, number: f64) -> Value {
        let number = self.number(number);
        self.emit(Op::Compare(op), &[value, number])
    }

    fn is_within(&mut self, value: Value, reach: f64) -> Value {
        let size = self.magnitude(value);
        let (above, below) = (self.compare(Compare::FGe, size, 1.0 / reach), self.compare(Compare::FLe, size, reach));
        self.binary(Binary::And, above, below)
    }

    /// One step of Newton's method from the GPU's estimate rounds every `F32` of this range correctly.
    fn root(&mut self, square: Value) -> [Value; 2] {
        const LEAST: u32 = 27 << 23;
        let inverse = self.flagged(Op::Unary(Unary::Rsqrt), Flags::APPROX | Flags::FTZ, &[square]);
        let (guess, half) = (self.binary(Binary::FMul, square, inverse), self.number(0.5));
        let (slope, negated) = (self.binary(Binary::FMul, inverse, half), self.negated(guess));
        let error = self.fma([negated, guess, square]);
        let [start, span] = [LEAST, f32::MAX.to_bits() - LEAST].map(|bits| self.body.constant(Type::I32, bits.into()));
        let bits = self.emit(Op::Cast(Cast::Bits), &[square]);
        let distance = self.binary(Binary::Sub, bits, start);
        [self.fma([error, slope, guess]), self.emit(Op::Compare(Compare::ULe), &[distance, span])]
    }

    /// Likewise.
    fn inverse(&mut self, divisor: Value) -> [Value; 2] {
        let one = self.number(1.0);
        let guess = self.flagged(Op::Binary(Binary::FDiv), Flags::APPROX | Flags::FTZ, &[one, divisor]);
        let negated = self.negated(divisor);
        let error = self.fma([negated, guess, one]);
        [self.fma([guess, error, guess]), self.is_within(divisor, 2f64.powi(120))]
    }

    fn reciprocal(&mut self, divisor: Value, outside: Option<Block>) -> Reciprocal {
        if let Some(number) = self.body.as_const(divisor).map(|bits| float_value(self.ty, bits)) {
            let is_positive = self.body.constant(Type::I1, (number > 0.0).into());
            return Reciprocal { value: self.number(1.0 / number), is_positive };
        }
        let own = self.block;
        self.block = outside.unwrap_or(own);
        let terminator = outside.and_then(|outside| self.body[outside].insts.pop());
        let (one, unknown) = (self.number(1.0), self.number(f64::NAN));
        let (inverse, is_moderate) = (self.binary(Binary::FDiv, one, divisor), self.is_within(divisor, reach(self.ty)));
        let value = self.emit(Op::Select, &[is_moderate, inverse, unknown]);
        let is_positive = self.compare(Compare::FGt, divisor, 0.0);
        self.body[self.block].insts.extend(terminator);
        self.block = own;
        Reciprocal { value, is_positive }
    }

    /// With a correctly rounded reciprocal, one correction by the exact remainder rounds the quotient correctly. An
    /// overflow on the way gives a NaN. Zero keeps its sign if the divisor is positive.
    fn quotient(&mut self, dividend: Value, divisor: Value, reciprocal: Reciprocal) -> [Value; 2] {
        let (guess, negated) = (self.binary(Binary::FMul, dividend, reciprocal.value), self.negated(dividend));
        let excess = self.fma([divisor, guess, negated]);
        let remainder = self.negated(excess);
        let result = self.fma([remainder, reciprocal.value, guess]);
        let (size, given) = (self.magnitude(result), self.magnitude(dividend));
        let (is_large, opposite) =
            (self.compare(Compare::FGe, size, reach(self.ty).sqrt().powi(-3)), self.negated(size));
        let are_zero = self.emit(Op::Compare(Compare::FLe), &[given, opposite]);
        let is_right_zero = self.binary(Binary::And, are_zero, reciprocal.is_positive);
        [result, self.binary(Binary::Or, is_large, is_right_zero)]
    }

    /// Ends the block with the branch to the original operations, and returns the block after them.
    fn fall_back(mut self, group: &[Value], results: &[[Value; 2]]) -> Block {
        let all_right =
            results[1..].iter().fold(results[0][1], |all, &[_, is_right]| self.binary(Binary::And, all, is_right));
        let (body, site) = (self.body, self.site);
        let [slow, rest] = [(); 2].map(|()| body.new_block());
        body[slow].is_rare = true;
        body.move_succs(self.block, rest);
        body.terminate(self.block, Inst { site, ..Inst::new(Op::Branch, Type::Void, &[all_right]) }, &[rest, slow]);
        for (&value, &[quick, _]) in group.iter().zip(results) {
            let original = body.append(slow, body[value].clone());
            body[value] = Inst::new(Op::Phi, self.ty, &[quick, original]);
            body[rest].phis.push(value);
        }
        body.terminate(slow, Inst { site, ..Inst::new(Op::Jump, Type::Void, &[]) }, &[rest]);
        rest
    }
}
