//! SIMD in a word: `__vadd4`, `__vcmpges2` and their kin, on four bytes or two halves.

use super::{Entry, Invocation};
use crate::frame::Frame;
use ir::{Binary, Effects, Ternary, Value};

type Operation = fn(&mut Lanes, Value, Value) -> Value;

struct Lanes<'l, 'u, 'a> {
    f: &'l mut Frame<'u, 'a>,
    width: u32,
    signed: bool,
}

pub fn find(name: &str) -> Option<Entry> {
    parse(name).map(|_| (lower as super::Handler, 1))
}

/// The operation, the width of a lane, and whether lanes are signed.
fn parse(name: &str) -> Option<(Operation, u32, bool)> {
    let stem = name.strip_prefix("__v")?;
    let (stem, width) =
        stem.strip_suffix('2').map(|stem| (stem, 16)).or(stem.strip_suffix('4').map(|stem| (stem, 8)))?;
    if let Some(operation) = fixed_sign_operation(stem) {
        return Some((operation, width, false));
    }
    let (stem, signed) =
        stem.strip_suffix('s').map(|stem| (stem, true)).or(stem.strip_suffix('u').map(|stem| (stem, false)))?;
    Some((either_sign_operation(stem)?, width, signed))
}

fn fixed_sign_operation(stem: &str) -> Option<Operation> {
    Some(match stem {
        "add" => |l, a, b| l.add(a, b),
        "sub" => |l, a, b| l.subtract(a, b),
        "neg" => |l, a, zero| l.subtract(zero, a),
        "abs" => |l, a, _| l.absolute(a),
        "absss" => |l, a, _| {
            let magnitude = l.absolute(a);
            let excess = l.flags(magnitude);
            l.op(Binary::Sub, magnitude, excess)
        },
        "addss" => |l, a, b| {
            let (sum, inverse) = (l.add(a, b), l.f.b.not(b));
            l.saturate(a, inverse, sum)
        },
        "subss" => |l, a, b| l.subtract_saturating(a, b),
        "negss" => |l, a, zero| l.subtract_saturating(zero, a),
        "addus" => |l, a, b| {
            let (sum, half) = (l.add(a, b), l.average(a, b, false));
            let carries = l.masks(half);
            l.op(Binary::Or, sum, carries)
        },
        "subus" => |l, a, b| {
            let (difference, fits) = (l.subtract(a, b), l.order(a, b, true));
            let fits = l.masks(fits);
            l.op(Binary::And, difference, fits)
        },
        "haddu" => |l, a, b| l.average(a, b, false),
        "avgu" => |l, a, b| l.average(a, b, true),
        "avgs" => |l, a, b| l.signed_average(a, b),
        "cmpeq" => |l, a, b| l.test(Lanes::masks, |l| l.equal(a, b, true)),
        "cmpne" => |l, a, b| l.test(Lanes::masks, |l| l.equal(a, b, false)),
        "seteq" => |l, a, b| l.test(Lanes::flags, |l| l.equal(a, b, true)),
        "setne" => |l, a, b| l.test(Lanes::flags, |l| l.equal(a, b, false)),
        _ => return None,
    })
}

fn either_sign_operation(stem: &str) -> Option<Operation> {
    Some(match stem {
        "cmpgt" => |l, a, b| l.test(Lanes::masks, |l| l.order(a, b, false)),
        "cmpge" => |l, a, b| l.test(Lanes::masks, |l| l.order(a, b, true)),
        "cmplt" => |l, a, b| l.test(Lanes::masks, |l| l.order(b, a, false)),
        "cmple" => |l, a, b| l.test(Lanes::masks, |l| l.order(b, a, true)),
        "setgt" => |l, a, b| l.test(Lanes::flags, |l| l.order(a, b, false)),
        "setge" => |l, a, b| l.test(Lanes::flags, |l| l.order(a, b, true)),
        "setlt" => |l, a, b| l.test(Lanes::flags, |l| l.order(b, a, false)),
        "setle" => |l, a, b| l.test(Lanes::flags, |l| l.order(b, a, true)),
        "max" => |l, a, b| l.extreme(a, b, true),
        "min" => |l, a, b| l.extreme(a, b, false),
        "absdiff" => |l, a, b| l.distance(a, b, false),
        "sad" => |l, a, b| l.distance(a, b, true),
        _ => return None,
    })
}

fn lower(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (operation, width, signed) = parse(call.name)?;
    let second = call.arguments.get(1).map_or_else(|| f.int32(0), |argument| argument.value);
    Some(operation(&mut Lanes { f, width, signed }, call.value(0), second))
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

    fn test(&mut self, form: fn(&mut Self, Value) -> Value, test: impl FnOnce(&mut Self) -> Value) -> Value {
        let answers = test(self);
        form(self, answers)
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
            let is_greater = self.test(Self::masks, |l| l.order(a, b, false));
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
