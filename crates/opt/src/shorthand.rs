//! Short ways to emit and to recognise common instructions.

use crate::analysis::facts::{exact_bounds, fits};
use crate::analysis::fold::fold;
use crate::editor::Editor;
use ir::{Access, Binary, Cast, Compare, Flags, Op, Type, Value};

impl Editor<'_> {
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.body.constant(ty, value as u64)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.body.leaf(Op::Undef, ty)
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), Flags::NONE, &[left, right])
    }

    /// With a constant on the right.
    pub fn binary_with(&mut self, op: Binary, left: Value, right: i64) -> Value {
        self.flagged_with(op, Flags::NONE, left, right)
    }

    pub fn flagged_with(&mut self, op: Binary, flags: Flags, left: Value, right: i64) -> Value {
        if right == 0 && (op.is_shift() || matches!(op, Binary::Add | Binary::PtrAdd)) {
            return left;
        }
        let right = self.int(if op.is_shift() { Type::I32 } else { self.ty(left) }, right);
        self.emit(Op::Binary(op), self.ty(left), flags, &[left, right])
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.int(self.ty(value), 0);
        self.binary(Binary::Sub, zero, value)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_with(Binary::Xor, value, -1)
    }

    pub fn compare(&mut self, op: Compare, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(op), Type::I1, Flags::NONE, &[left, right])
    }

    pub fn compare_with(&mut self, op: Compare, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.compare(op, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), Flags::NONE, &[condition, if_true, if_false])
    }

    pub fn cast(&mut self, cast: Cast, value: Value, to: Type) -> Value {
        let from = self.ty(value);
        match self.body.as_const(value).and_then(|bits| fold(Op::Cast(cast), Flags::NONE, from, to, &[bits])) {
            _ if from == to => value,
            Some(bits) => self.body.constant(to, bits),
            None => self.emit(Op::Cast(cast), to, Flags::NONE, &[value]),
        }
    }

    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let extend = if signed { Cast::SExt } else { Cast::ZExt };
        self.cast(if to.bits() < self.ty(value).bits() { Cast::Trunc } else { extend }, value, to)
    }

    /// The bytes of `value` from `offset` on, as a `ty`.
    pub fn extract(&mut self, value: Value, offset: u64, ty: Type) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        if self.body[value].op == Op::Undef {
            return self.undef(ty);
        }
        let bits = self.cast(Cast::Bits, value, self.ty(value).as_int());
        let shifted = self.binary_with(Binary::LShr, bits, 8 * offset as i64);
        let part = self.cast(Cast::Trunc, shifted, ty.as_int());
        self.cast(Cast::Bits, part, ty)
    }

    /// The integer whose halves these are.
    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        let halves = [low, high].map(|half| self.cast(Cast::Bits, half, self.ty(half).as_int()));
        let ty = Type::int_of_size(2 * self.ty(low).size()).expect("halves have at most 64 bits");
        self.emit(Op::Concat, ty, Flags::NONE, &halves)
    }

    /// Builds a `ty` at `offset` from the largest aligned parts that `part` can give.
    pub fn assemble(
        &mut self,
        offset: u64,
        ty: Type,
        part: &mut dyn FnMut(&mut Editor, u64, Type) -> Option<Value>,
    ) -> Value {
        part(self, offset, ty).unwrap_or_else(|| {
            let half = Type::int_of_size(ty.size() / 2).expect("every byte is some part");
            let (low, high) = (self.assemble(offset, half, part), self.assemble(offset + half.size(), half, part));
            let whole = self.concat(low, high);
            self.cast(Cast::Bits, whole, ty)
        })
    }

    /// `access` describes `address` itself.
    pub fn load_at(&mut self, address: Value, access: Access, offset: u64, ty: Type) -> Value {
        let address = self.binary_with(Binary::PtrAdd, address, offset as i64);
        self.emit(Op::Load(Access { align: access.align.at(offset), ..access }), ty, Flags::NONE, &[address])
    }

    pub fn store_at(&mut self, address: Value, access: Access, offset: u64, value: Value) {
        let address = self.binary_with(Binary::PtrAdd, address, offset as i64);
        self.emit(
            Op::Store(Access { align: access.align.at(offset), ..access }),
            Type::Void,
            Flags::NONE,
            &[address, value],
        );
    }

    /// A `ty` that has `byte` in each of its bytes.
    pub fn splat(&mut self, byte: Value, ty: Type) -> Value {
        self.assemble(0, ty, &mut |_, _, ty| (ty == Type::I8).then_some(byte))
    }

    pub fn as_binary(&self, op: Binary, value: Value) -> Option<(Value, Value)> {
        (self.body[value].op == Op::Binary(op)).then(|| (self.body.arg(value, 0), self.body.arg(value, 1)))
    }

    /// Matches `op` with a constant on the right.
    pub fn as_binary_with(&self, op: Binary, value: Value) -> Option<(Value, i64)> {
        let (left, right) = self.as_binary(op, value)?;
        Some((left, self.body.as_signed(right)?))
    }

    /// Matches a shift by a constant that is less than the width.
    pub fn as_shift(&self, op: Binary, value: Value) -> Option<(Value, i64)> {
        self.as_binary_with(op, value)
            .filter(|&(_, amount)| (0..self.ty(value).bits().min(64).into()).contains(&amount))
    }

    /// Matches a multiplication by a constant, which may be written as a shift.
    pub fn as_scaled(&self, value: Value) -> Option<(Value, i64)> {
        let shifted =
            self.as_shift(Binary::Shl, value).filter(|&(_, amount)| amount + 1 < self.ty(value).bits().into());
        shifted.map(|(left, amount)| (left, 1 << amount)).or_else(|| self.as_binary_with(Binary::Mul, value))
    }

    pub fn as_cast(&self, cast: Cast, value: Value) -> Option<Value> {
        (self.body[value].op == Op::Cast(cast)).then(|| self.body.arg(value, 0))
    }

    /// Matches an extension, and tells whether it is signed.
    pub fn as_extension(&self, value: Value) -> Option<(Value, bool)> {
        let signed = self.as_cast(Cast::SExt, value).map(|narrow| (narrow, true));
        signed.or_else(|| Some((self.as_cast(Cast::ZExt, value)?, false)))
    }

    pub fn as_not(&self, value: Value) -> Option<Value> {
        self.as_binary_with(Binary::Xor, value).filter(|&(_, mask)| mask == -1).map(|(operand, _)| operand)
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.facts(value).min >= 0
    }

    pub fn fits_in(&self, value: Value, ty: Type, signed: bool) -> bool {
        fits(self.facts(value).bounds(self.ty(value), true), ty, signed)
    }

    /// Whether no bit is set in both.
    pub fn are_disjoint(&self, a: Value, b: Value) -> bool {
        self.facts(a).zeros | self.facts(b).zeros == self.ty(a).mask()
    }

    /// Whether a sum, difference, product or left shift gives the true result of its signed or unsigned operands.
    pub fn is_exact(&self, value: Value, signed: bool) -> bool {
        let Op::Binary(op) = self.body[value].op else { return false };
        self.would_be_exact(op, self.body[value].flags, self.body.arg(value, 0), self.body.arg(value, 1), signed)
    }

    pub fn would_be_exact(&self, op: Binary, flags: Flags, left: Value, right: Value, signed: bool) -> bool {
        let ty = self.ty(left);
        let bounds = |value| self.facts(value).bounds(ty, signed);
        flags.intersects(if signed { Flags::NSW } else { Flags::NUW })
            || flags.intersects(Flags::NSW)
                && op != Binary::Sub
                && self.is_non_negative(left)
                && self.is_non_negative(right)
            || exact_bounds(op, bounds(left), bounds(right)).is_some_and(|bounds| fits(bounds, ty, signed))
    }
}
