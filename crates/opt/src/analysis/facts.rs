//! What is known about an integer: some of its bits, and bounds on its signed value.

use super::fold::unanimous;
use crate::Context;

use ir::{Binary, Body, Cast, Compare, Flags, Inst, Op, Space, Special, Symbol, Type, Unary, Value};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub zeros: u64,
    pub ones: u64,
    pub min: i64,
    pub max: i64,
}

pub type Bounds = (i128, i128);

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

pub fn is_tracked(ty: Type) -> bool {
    ty.is_int() && ty != Type::I128
}

pub fn fits((min, max): Bounds, ty: Type, signed: bool) -> bool {
    let count = 1i128 << ty.bits();
    if signed { -count / 2 <= min && max < count / 2 } else { 0 <= min && max < count }
}

/// The bounds of a sum, difference, product or left shift, if nothing wrapped.
pub fn exact_bounds(op: Binary, a: Bounds, b: Bounds) -> Option<Bounds> {
    match op {
        Binary::Add => Some((a.0 + b.0, a.1 + b.1)),
        Binary::Sub => Some((a.0 - b.1, a.1 - b.0)),
        Binary::Mul => {
            let times = |a: i128, b: i128| match (i64::try_from(a), i64::try_from(b)) {
                (Ok(a), Ok(b)) => i128::from(a) * i128::from(b),
                _ => a.saturating_mul(b),
            };
            let corners = [times(a.0, b.0), times(a.0, b.1), times(a.1, b.0), times(a.1, b.1)];
            Some(
                corners.iter().fold((corners[0], corners[0]), |(min, max), &corner| (min.min(corner), max.max(corner))),
            )
        }
        Binary::Shl if 0 <= b.0 && b.1 < 64 => exact_bounds(Binary::Mul, a, (1 << b.0, 1 << b.1)),
        _ => None,
    }
}

impl Facts {
    pub fn unknown(ty: Type) -> Facts {
        let max = (ty.mask() >> 1) as i64;
        Facts { zeros: 0, ones: 0, min: !max, max }
    }

    pub fn constant(ty: Type, bits: u64) -> Facts {
        Facts { zeros: !bits & ty.mask(), ones: bits & ty.mask(), min: ty.signed(bits), max: ty.signed(bits) }
    }

    fn of_bits(ty: Type, zeros: u64, ones: u64) -> Facts {
        Facts { zeros: zeros & ty.mask(), ones: ones & ty.mask(), ..Facts::unknown(ty) }.tightened(ty)
    }

    /// Adds bounds. Ones that contradict what is known, as in code that never runs, are ignored.
    #[must_use]
    pub fn within(self, ty: Type, (min, max): Bounds) -> Facts {
        let (min, max) = (min.max(self.min.into()), max.min(self.max.into()));
        if min > max { self } else { Facts { min: min as i64, max: max as i64, ..self }.tightened(ty) }
    }

    /// Lets the bits and the bounds learn from each other.
    fn tightened(mut self, ty: Type) -> Facts {
        let (mask, sign) = (ty.mask(), ty.mask() ^ ty.mask() >> 1);
        self.min = self.min.max(ty.signed(self.ones | sign & !self.zeros));
        self.max = self.max.min(ty.signed(!self.zeros & mask & (!sign | self.ones)));
        let shared = !low_bits(64 - (self.min ^ self.max).leading_zeros()) & mask;
        self.ones |= self.min as u64 & shared;
        self.zeros |= !self.min as u64 & shared;
        if self.min > self.max || self.zeros & self.ones != 0 { Facts::unknown(ty) } else { self }
    }

    /// What holds of either.
    #[must_use]
    pub fn union(self, other: Facts) -> Facts {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Facts { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, min, max }
    }

    pub fn as_const(self) -> Option<u64> {
        (self.min == self.max).then_some(self.ones)
    }

    pub fn bounds(self, ty: Type, signed: bool) -> Bounds {
        match (signed || self.min >= 0, self.max < 0) {
            (true, _) => (self.min.into(), self.max.into()),
            (false, true) => ((self.min as u64 & ty.mask()).into(), (self.max as u64 & ty.mask()).into()),
            (false, false) => (self.ones.into(), (!self.zeros & ty.mask()).into()),
        }
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn compare(op: Compare, ty: Type, a: Facts, b: Facts) -> Option<bool> {
        let signed = op.is_signed() || matches!(op, Compare::Eq | Compare::Ne);
        let (x, y) = (a.bounds(ty, signed), b.bounds(ty, signed));
        let may_equal = x.0 <= y.1 && y.0 <= x.1 && (a.ones & b.zeros | a.zeros & b.ones) == 0;
        let possible = [(x.0 < y.1, Ordering::Less), (may_equal, Ordering::Equal), (x.1 > y.0, Ordering::Greater)];
        unanimous(op, possible)
    }

    /// These facts, given that `op` holds between the value and `other`.
    #[must_use]
    pub fn given(self, op: Compare, ty: Type, other: Facts) -> Facts {
        let (low, high) = other.bounds(ty, true);
        let (min, max) = self.bounds(ty, true);
        let bounds = match op {
            Compare::Eq => (low, high),
            Compare::Ne if low == high => (min + i128::from(min == low), max - i128::from(max == low)),
            Compare::SLt => (min, high - 1),
            Compare::SLe => (min, high),
            Compare::SGt => (low + 1, max),
            Compare::SGe => (low, max),
            Compare::ULt if low >= 0 => (0, high - 1),
            Compare::ULe if low >= 0 => (0, high),
            Compare::UGt if low >= 0 && min >= 0 => (low + 1, max),
            Compare::UGe if low >= 0 && min >= 0 => (low, max),
            _ => return self,
        };
        self.within(ty, bounds)
    }

    pub fn of_leaf(context: Context, body: &Body, inst: &Inst) -> Facts {
        match inst.op {
            Op::Const(bits) => Facts::constant(inst.ty, bits),
            Op::Special(register) => {
                let (min, mut max) = register.range();
                let threads =
                    context.function.kernel.and_then(|kernel| kernel.max_threads).filter(|&threads| threads > 0);
                match (register, threads) {
                    (Special::ThreadIdx(_), Some(threads)) => max = max.min(threads - 1),
                    (Special::BlockDim(_), Some(threads)) => max = max.min(threads),
                    _ => {}
                }
                Facts::unknown(inst.ty).within(inst.ty, (min.into(), max.into()))
            }
            Op::Address(symbol, _) => {
                let align = match symbol {
                    Symbol::Global(id) if context.module.space_of(symbol) != Space::Generic => {
                        context.module.globals[id].align
                    }
                    Symbol::Slot(slot) => body.slots[slot].align,
                    _ => ir::Align::new(1),
                };
                // Code that rounds an address up does not trust a large declared alignment, and is right not to.
                Facts::of_bits(inst.ty, align.bytes().min(16) - 1, 0)
            }
            _ => Facts::unknown(inst.ty),
        }
    }

    /// The facts of an instruction that is neither a leaf nor a phi.
    pub fn of_inst(body: &Body, inst: &Inst, facts_of: &impl Fn(Value) -> Facts) -> Facts {
        let ty = inst.ty;
        let unknown = Facts::unknown(ty);
        let Some(source) =
            inst.args.first().map(|&arg| body[arg].ty).filter(|&source| is_tracked(source) && is_tracked(ty))
        else {
            return unknown;
        };
        let arg = |index: usize| facts_of(inst.args[index]);
        match inst.op {
            Op::Binary(op) => binary(op, inst.flags, ty, arg(0), arg(1)),
            Op::Compare(op) => {
                Facts::compare(op, source, arg(0), arg(1)).map_or(unknown, |holds| Facts::constant(ty, holds.into()))
            }
            Op::Select => match arg(0).as_const() {
                Some(condition) => arg(2 - condition as usize),
                None => arg(1).union(arg(2)),
            },
            Op::Cast(cast) => resize(cast, source, ty, arg(0)),
            Op::Concat => Facts::of_bits(
                ty,
                arg(1).zeros << source.bits() | arg(0).zeros,
                arg(1).ones << source.bits() | arg(0).ones,
            ),
            Op::Unary(Unary::Clz | Unary::Popcount) => unknown.within(ty, (0, source.bits().into())),
            _ => unknown,
        }
    }

    /// An operand that `facts_of` does not know yet comes round a loop, where it may be the phi plus a step.
    pub fn of_phi(body: &Body, phi: Value, facts_of: &impl Fn(Value) -> Option<Facts>) -> Facts {
        let facts = Facts::of_incoming(body, phi, facts_of);
        if body[phi].flags.intersects(Flags::NUW) { facts.within(body[phi].ty, (0, i128::MAX)) } else { facts }
    }

    fn of_incoming(body: &Body, phi: Value, facts_of: &impl Fn(Value) -> Option<Facts>) -> Facts {
        let (ty, mut steps) = (body[phi].ty, smallvec::SmallVec::<[(Facts, Flags); 2]>::new());
        let mut merged: Option<Facts> = None;
        for arg in body[phi].args.iter().map(|&arg| body.resolve(arg)).filter(|&arg| arg != phi) {
            if let Some(facts) = facts_of(arg) {
                merged = Some(merged.map_or(facts, |merged| merged.union(facts)));
                continue;
            }
            let is_step = matches!(body[arg].op, Op::Binary(Binary::Add | Binary::PtrAdd)) && body.arg(arg, 0) == phi;
            match is_step.then(|| facts_of(body.arg(arg, 1))).flatten() {
                Some(step) => steps.push((step, body[arg].flags)),
                None => return Facts::unknown(ty),
            }
        }
        let Some(start) = merged.filter(|_| is_tracked(ty)) else { return Facts::unknown(ty) };
        steps.into_iter().fold(start, |facts, (step, flags)| {
            let kept = low_bits(step.trailing_zeros());
            let min = if flags.intersects(Flags::NSW) && step.min >= 0 { facts.min } else { i64::MIN };
            let max = if flags.intersects(Flags::NSW) && step.max <= 0 { facts.max } else { i64::MAX };
            Facts::of_bits(ty, facts.zeros & kept, facts.ones & kept).within(ty, (min.into(), max.into()))
        })
    }

    /// What holds of a value wherever it is used, as far as its nearest operands tell.
    pub fn of_value(context: Context, body: &Body, value: Value) -> Facts {
        Facts::to_depth(context, body, value, 5)
    }

    fn to_depth(context: Context, body: &Body, value: Value, depth: u32) -> Facts {
        let operand = |arg| Facts::to_depth(context, body, arg, depth - 1);
        match body[value].op {
            op if op.is_leaf() || depth == 0 => Facts::of_leaf(context, body, &body[value]),
            Op::Phi if body[value].args.len() > 2 => Facts::unknown(body[value].ty),
            Op::Phi => Facts::of_phi(body, value, &|arg| (!body[arg].args.contains(&value)).then(|| operand(arg))),
            _ => Facts::of_inst(body, &body[value], &operand),
        }
    }
}

fn resize(cast: Cast, from: Type, to: Type, a: Facts) -> Facts {
    match cast {
        Cast::ZExt => Facts::of_bits(to, a.zeros | !from.mask(), a.ones).within(to, a.bounds(from, false)),
        Cast::SExt => Facts::of_bits(to, a.zeros, a.ones).within(to, a.bounds(from, true)),
        _ if fits(a.bounds(from, true), to, true) => {
            Facts::of_bits(to, a.zeros, a.ones).within(to, a.bounds(from, true))
        }
        _ => Facts::of_bits(to, a.zeros, a.ones),
    }
}

fn binary(op: Binary, flags: Flags, ty: Type, a: Facts, b: Facts) -> Facts {
    let (zeros, ones) = known_bits(op, ty, a, b);
    let (x, y) = (a.bounds(ty, true), b.bounds(ty, true));
    let unsigned = |facts: Facts| facts.bounds(ty, false);
    let bounds = match op {
        Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl => {
            exact_bounds(op, x, y).filter(|&bounds| flags.intersects(Flags::NSW) || fits(bounds, ty, true))
        }
        Binary::SDiv if y.0 > 0 => Some(((x.0 / y.0).min(x.0 / y.1), (x.1 / y.0).max(x.1 / y.1))),
        Binary::UDiv if y.0 > 0 => {
            Some((unsigned(a).0 / y.1, unsigned(a).1 / y.0)).filter(|&bounds| fits(bounds, ty, true))
        }
        Binary::SRem if y.0 > 0 => Some((x.0.clamp(1 - y.1, 0), x.1.clamp(0, y.1 - 1))),
        Binary::URem if y.0 > 0 => Some((0, unsigned(a).1.min(y.1 - 1))),
        Binary::LShr | Binary::AShr if (x.0 >= 0 || op == Binary::AShr) && 0 <= y.0 && y.1 < 64 => {
            Some(((x.0 >> y.0).min(x.0 >> y.1), (x.1 >> y.0).max(x.1 >> y.1)))
        }
        Binary::LShr | Binary::AShr if x.0 >= 0 => Some((0, x.1)),
        Binary::And | Binary::UMin if x.0 >= 0 || y.0 >= 0 => Some((0, unsigned(a).1.min(unsigned(b).1))),
        Binary::SMin => Some((x.0.min(y.0), x.1.min(y.1))),
        Binary::SMax => Some((x.0.max(y.0), x.1.max(y.1))),
        Binary::UMax if x.0 >= 0 && y.0 >= 0 => Some((x.0.max(y.0), x.1.max(y.1))),
        _ => None,
    };
    let bits = Facts { zeros: zeros & ty.mask(), ones: ones & ty.mask(), ..Facts::unknown(ty) };
    bounds.map_or_else(|| bits.tightened(ty), |bounds| bits.within(ty, bounds))
}

/// The zeros and ones of a result.
fn known_bits(op: Binary, ty: Type, a: Facts, b: Facts) -> (u64, u64) {
    let amount = b.as_const().map(|amount| amount as u32);
    match (op, amount) {
        (Binary::And, _) => (a.zeros | b.zeros, a.ones & b.ones),
        (Binary::Or, _) => (a.zeros & b.zeros, a.ones | b.ones),
        (Binary::Xor, _) => (a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
        (Binary::Add | Binary::PtrAdd, _) => sum_bits((a.zeros, a.ones), (b.zeros, b.ones), 0),
        (Binary::Sub, _) => sum_bits((a.zeros, a.ones), (b.ones, b.zeros), 1),
        (Binary::Mul, _) => (low_bits(a.trailing_zeros() + b.trailing_zeros()), 0),
        (Binary::Shl, Some(amount)) => (!(!a.zeros).unbounded_shl(amount), a.ones.unbounded_shl(amount)),
        (Binary::Shl, None) => (low_bits(a.trailing_zeros()), 0),
        (Binary::LShr, Some(amount)) => (!(!a.zeros & ty.mask()).unbounded_shr(amount), a.ones.unbounded_shr(amount)),
        (Binary::AShr, Some(amount)) => {
            (ty.signed(a.zeros).unbounded_shr(amount) as u64, ty.signed(a.ones).unbounded_shr(amount) as u64)
        }
        _ => (0, 0),
    }
}

/// A bit of a sum is known where both operands' are, and the least and the greatest sum carry alike into it.
fn sum_bits((a_zeros, a_ones): (u64, u64), (b_zeros, b_ones): (u64, u64), carry: u64) -> (u64, u64) {
    let least = a_ones.wrapping_add(b_ones).wrapping_add(carry);
    let greatest = (!a_zeros).wrapping_add(!b_zeros).wrapping_add(carry);
    let known = (a_zeros | a_ones) & (b_zeros | b_ones) & !(least ^ greatest);
    (!least & known, least & known)
}
