//! SIMD in a word: `__vadd4`, `__vcmpges2` and their kin, on four bytes or two halves.

use super::Invocation;
use crate::frame::Frame;
use cxx::CompareOp;
use cxx::builtins::{LaneOp, Simd};
use ir::{Binary, Effects, Ternary, Value};

struct Lanes<'l, 'u, 'a> {
    f: &'l mut Frame<'u, 'a>,
    width: u32,
    signed: bool,
}

pub fn lower(f: &mut Frame, call: &Invocation, Simd { op, width, signed }: Simd) -> Value {
    // An operation with one operand has zero for the other.
    let (a, b) = (call.value(0), call.arguments.get(1).map_or_else(|| f.int32(0), |argument| argument.value));
    let mut l = Lanes { f, width: width.into(), signed };
    match op {
        LaneOp::Add => l.add(a, b),
        LaneOp::Subtract => l.subtract(a, b),
        LaneOp::Negate => l.subtract(b, a),
        LaneOp::Absolute => l.absolute(a),
        LaneOp::AbsoluteSigned => {
            let magnitude = l.absolute(a);
            let excess = l.flags(magnitude);
            l.op(Binary::Sub, magnitude, excess)
        }
        LaneOp::AddSigned => {
            let (sum, inverse) = (l.add(a, b), l.f.b.not(b));
            l.saturate(a, inverse, sum)
        }
        LaneOp::SubtractSigned => l.subtract_saturating(a, b),
        LaneOp::NegateSigned => l.subtract_saturating(b, a),
        LaneOp::AddUnsigned => {
            let (sum, half) = (l.add(a, b), l.average(a, b, false));
            let carries = l.masks(half);
            l.op(Binary::Or, sum, carries)
        }
        LaneOp::SubtractUnsigned => {
            let (difference, fits) = (l.subtract(a, b), l.order(a, b, true));
            let fits = l.masks(fits);
            l.op(Binary::And, difference, fits)
        }
        LaneOp::HalveSum => l.average(a, b, false),
        LaneOp::Average => l.average(a, b, true),
        LaneOp::SignedAverage => l.signed_average(a, b),
        LaneOp::Test { op, gives_masks } => {
            let answers = match op {
                CompareOp::Equal | CompareOp::NotEqual => l.equal(a, b, op == CompareOp::Equal),
                CompareOp::Greater | CompareOp::GreaterEqual => l.order(a, b, op == CompareOp::GreaterEqual),
                CompareOp::Less | CompareOp::LessEqual => l.order(b, a, op == CompareOp::LessEqual),
            };
            if gives_masks { l.masks(answers) } else { l.flags(answers) }
        }
        LaneOp::Max => l.extreme(a, b, true),
        LaneOp::Min => l.extreme(a, b, false),
        LaneOp::Distance => l.distance(a, b, false),
        LaneOp::SumOfDistances => l.distance(a, b, true),
    }
}

/// A test leaves its answer in each lane's top bit.
impl Lanes<'_, '_, '_> {
    fn lowest(&self) -> i128 {
        if self.width == 8 { 0x0101_0101 } else { 0x0001_0001 }
    }

    fn top(&self) -> i128 {
        self.lowest() << (self.width - 1)
    }

    fn op(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.f.b.binary(op, a, b)
    }

    fn and(&mut self, a: Value, mask: i128) -> Value {
        self.f.with_constant(Binary::And, a, mask)
    }

    /// From sm_90 on, some operations on halves are one instruction.
    fn native(&mut self, opcode: &str, a: Value, b: Value) -> Option<Value> {
        let target = &self.f.p.target;
        (self.width == 16 && target.arch.sm >= 90 && target.ptx_version.0 >= 8).then(|| {
            let template = format!("{opcode}.{}16x2 %0, %1, %2;", if self.signed { 's' } else { 'u' });
            self.f.ptx(template, &[ir::Type::I32], &[a, b], Effects::NONE)[0]
        })
    }

    /// Each lane full of its top bit.
    fn masks(&mut self, a: Value) -> Value {
        let selector = self.f.int32(if self.width == 8 { 0xba98 } else { 0xbb99 });
        self.f.b.ternary(Ternary::Permute, [a, a, selector])
    }

    /// Each lane's top bit as a number.
    fn flags(&mut self, a: Value) -> Value {
        let lowered = self.f.with_constant(Binary::LShr, a, (self.width - 1).into());
        self.and(lowered, self.lowest())
    }

    fn select(&mut self, masks: Value, if_set: Value, if_clear: Value) -> Value {
        let different = self.op(Binary::Xor, if_set, if_clear);
        let changed = self.op(Binary::And, different, masks);
        self.op(Binary::Xor, if_clear, changed)
    }

    /// `partial` has the right low bits, and its top bits lack those of `a ^ b`.
    fn with_top_bits(&mut self, partial: Value, a: Value, b: Value) -> Value {
        let different = self.op(Binary::Xor, a, b);
        let top = self.and(different, self.top());
        self.op(Binary::Xor, partial, top)
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        self.native("add", a, b).unwrap_or_else(|| {
            let (low_a, low_b) = (self.and(a, !self.top()), self.and(b, !self.top()));
            let sum = self.op(Binary::Add, low_a, low_b);
            self.with_top_bits(sum, a, b)
        })
    }

    fn subtract(&mut self, a: Value, b: Value) -> Value {
        let (raised, low) = (self.f.with_constant(Binary::Or, a, self.top()), self.and(b, !self.top()));
        let (difference, inverse) = (self.op(Binary::Sub, raised, low), self.f.b.not(b));
        self.with_top_bits(difference, a, inverse)
    }

    fn subtract_saturating(&mut self, a: Value, b: Value) -> Value {
        let difference = self.subtract(a, b);
        self.saturate(a, b, difference)
    }

    /// `a - b` overflowed where both `b` and the result differ from `a` in sign.
    fn saturate(&mut self, a: Value, b: Value, result: Value) -> Value {
        let (opposed, flipped) = (self.op(Binary::Xor, a, b), self.op(Binary::Xor, a, result));
        let overflows = self.op(Binary::And, opposed, flipped);
        let (overflows, signs) = (self.masks(overflows), self.masks(a));
        let limits = self.f.with_constant(Binary::Xor, signs, !self.top());
        self.select(overflows, limits, result)
    }

    fn absolute(&mut self, a: Value) -> Value {
        let (signs, ones) = (self.masks(a), self.flags(a));
        let inverse = self.op(Binary::Xor, a, signs);
        self.op(Binary::Add, inverse, ones)
    }

    /// Of unsigned lanes.
    fn average(&mut self, a: Value, b: Value, rounds_up: bool) -> Value {
        let different = self.op(Binary::Xor, a, b);
        let even = self.and(different, !self.lowest());
        let half = self.f.with_constant(Binary::LShr, even, 1);
        let common = self.op(if rounds_up { Binary::Or } else { Binary::And }, a, b);
        self.op(if rounds_up { Binary::Sub } else { Binary::Add }, common, half)
    }

    /// Rounds away from zero.
    fn signed_average(&mut self, a: Value, b: Value) -> Value {
        let [biased_a, biased_b] = [a, b].map(|x| self.f.with_constant(Binary::Xor, x, self.top()));
        let biased = self.average(biased_a, biased_b, false);
        let (is_not_negative, different) = (self.flags(biased), self.op(Binary::Xor, a, b));
        let (floor, increment) =
            (self.f.with_constant(Binary::Xor, biased, self.top()), self.op(Binary::And, different, is_not_negative));
        self.op(Binary::Add, floor, increment)
    }

    /// Signed lanes as unsigned ones in the same order.
    fn unsigned(&mut self, a: Value) -> Value {
        if self.signed { self.f.with_constant(Binary::Xor, a, self.top()) } else { a }
    }

    /// Tests `a > b`, or `a >= b`.
    fn order(&mut self, a: Value, b: Value, or_equal: bool) -> Value {
        let (a, b) = (self.unsigned(a), self.unsigned(b));
        let inverse = self.f.b.not(b);
        self.average(a, inverse, or_equal)
    }

    fn equal(&mut self, a: Value, b: Value, is_wanted: bool) -> Value {
        let different = self.op(Binary::Xor, a, b);
        let low = self.and(different, !self.top());
        let carried = self.f.with_constant(Binary::Add, low, !self.top());
        let unequal = self.op(Binary::Or, carried, different);
        if is_wanted { self.f.b.not(unequal) } else { unequal }
    }

    fn extreme(&mut self, a: Value, b: Value, greatest: bool) -> Value {
        self.native(if greatest { "max" } else { "min" }, a, b).unwrap_or_else(|| {
            let is_greater = self.order(a, b, false);
            let is_greater = self.masks(is_greater);
            if greatest { self.select(is_greater, a, b) } else { self.select(is_greater, b, a) }
        })
    }

    fn distance(&mut self, a: Value, b: Value, summed: bool) -> Value {
        let (a, b) = (self.unsigned(a), self.unsigned(b));
        self.signed = false;
        if self.width == 8 {
            let template = format!("vabsdiff4.u32.u32.u32{} %0, %1, %2, %3;", if summed { ".add" } else { "" });
            let zero = self.f.int32(0);
            return self.f.ptx(template, &[ir::Type::I32], &[a, b, zero], Effects::NONE)[0];
        }
        let (high, low) = (self.extreme(a, b, true), self.extreme(a, b, false));
        let distances = self.op(Binary::Sub, high, low);
        if !summed {
            return distances;
        }
        let (first, second) = (self.and(distances, 0xffff), self.f.with_constant(Binary::LShr, distances, 16));
        self.op(Binary::Add, first, second)
    }
}
