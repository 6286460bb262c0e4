//! Values and addresses. None has undefined behaviour, and every promise that a flag makes is true.

use super::{ARRAY, Generator, INTEGERS, aligned};
use ir::{Access, Binary, Cast, Compare, Flags, Op, Special, Ternary, Type, Unary, Value};

impl Generator<'_> {
    pub fn constant(&mut self, ty: Type) -> Value {
        let power = 1i128 << self.rng.u32(..ty.bits());
        let choices = [0, 1, -1, self.rng.i128(-9..34), power, power - 1, -power, self.rng.i128(..)];
        let value = self.pick(&choices);
        self.builder.int(ty, value)
    }

    pub fn with(&mut self, op: Binary, left: Value, right: i128) -> Value {
        let right = self.builder.int(self.builder.ty(left), right);
        self.builder.binary(op, left, right)
    }

    pub fn integer(&mut self, ty: Type, depth: u32) -> Value {
        let (signed, below) = (self.rng.bool(), depth.saturating_sub(1));
        let value = match self.rng.u32(..if depth == 0 { 5 } else { 18 }) {
            0 => self.constant(ty),
            1 | 2 if !self.variables.is_empty() => {
                let (slot, ty) = self.variables[self.rng.usize(..self.variables.len())];
                self.builder.load(ty, slot, aligned(ty.size()))
            }
            3 => self.small(below),
            1 | 2 | 4 | 5 => {
                let (address, access) = self.place(ty.size(), false, depth);
                self.builder.load(ty, address, access)
            }
            6..=11 => self.binary(ty, below),
            12 => self.condition(below),
            13 => {
                let other = self.pick(&INTEGERS);
                self.integer(other, below)
            }
            14 => {
                let (a, b, op) = (self.integer(ty, below), self.integer(ty, below), self.pick(&Compare::ALL[..10]));
                let condition = if signed { self.builder.compare(op, a, b) } else { self.condition(below) };
                self.builder.select(condition, a, b)
            }
            15 => {
                let (op, operand) = (self.pick(&Unary::ALL[..4]), self.integer(ty, below));
                self.builder.unary(op, operand)
            }
            16 => self.through_float(below),
            _ => self.words(below),
        };
        self.builder.resize(value, ty, signed)
    }

    fn binary(&mut self, ty: Type, depth: u32) -> Value {
        use Binary::*;
        let op = self.pick(&[&Binary::ALL[..19], &[Add, Add, Sub, Mul, And, And, Or, Xor, Shl, LShr]].concat());
        let left = self.integer(ty, depth);
        let right = match op {
            Shl | LShr | AShr if self.rng.u8(..4) > 0 => {
                self.builder.int(Type::I32, self.rng.i128(0..9) * self.rng.i128(1..9))
            }
            _ if self.rng.bool() => self.constant(ty),
            _ => self.integer(ty, depth),
        };
        let right = if matches!(op, SDiv | UDiv | SRem | URem) {
            let (lifted, one) = (self.with(Add, right, 1), self.builder.int(ty, 1));
            let is_risky = self.builder.compare(Compare::ULe, lifted, one);
            self.builder.select(is_risky, one, right)
        } else {
            right
        };
        self.builder.binary(op, left, right)
    }

    fn words(&mut self, depth: u32) -> Value {
        let (word, amount) = (self.integer(Type::I32, depth), self.small(0));
        match self.rng.u8(..3) {
            0 => {
                let (op, high) = (self.pick(&Ternary::ALL[1..]), self.integer(Type::I32, depth));
                self.builder.ternary(op, [word, high, amount])
            }
            1 => {
                let (amount, width) = (self.with(Binary::And, amount, 31), self.builder.int(Type::I32, 32));
                let rest = self.builder.binary(Binary::Sub, width, amount);
                let rest = if self.rng.bool() { rest } else { self.with(Binary::And, rest, 31) };
                let (left, right) =
                    (self.builder.binary(Binary::Shl, word, amount), self.builder.binary(Binary::LShr, word, rest));
                self.builder.binary(Binary::Or, left, right)
            }
            _ => {
                let high = self.integer(Type::I32, depth);
                self.builder.inst(Op::Concat, Type::I64, Flags::NONE, &[word, high])
            }
        }
    }

    fn through_float(&mut self, depth: u32) -> Value {
        let (ty, op) =
            (self.pick(&[Type::F32, Type::F64]), self.pick(&[Binary::FAdd, Binary::FSub, Binary::FMul, Binary::FDiv]));
        let (a, b) = (self.small(depth), self.small(depth));
        let b = self.with(Binary::Or, b, 4);
        let [a, b] = [a, b].map(|operand| self.builder.cast(Cast::SignedToFloat, operand, Type::F32));
        let [a, b] = [a, b].map(|operand| self.builder.cast(Cast::FloatToFloat, operand, ty));
        let result = self.builder.binary(op, a, b);
        let result = self.builder.cast(Cast::FloatToFloat, result, Type::F32);
        self.builder.cast(Cast::Bits, result, Type::I32)
    }

    /// An `I32` of magnitude at most 64.
    pub fn small(&mut self, depth: u32) -> Value {
        match self.rng.u8(..6) {
            0..3 if !self.counters.is_empty() => {
                let counter = self.counters[self.rng.usize(..self.counters.len())];
                self.builder.load(Type::I32, counter, aligned(4))
            }
            0 | 3 => self.builder.special(Special::ThreadIdx(ir::Axis::X)),
            4 if depth > 0 => {
                let (value, op) =
                    (self.integer(Type::I32, depth - 1), self.pick(&[Binary::SRem, Binary::URem, Binary::And]));
                let limit = self.rng.i128(1..16);
                self.with(op, value, limit)
            }
            _ => self.builder.int(Type::I32, self.rng.i128(-4..12)),
        }
    }

    pub fn condition(&mut self, depth: u32) -> Value {
        let (ty, op) = (self.pick(&INTEGERS), self.pick(&Compare::ALL[..10]));
        let (left, right) = match self.rng.u8(..8) {
            0 if depth > 0 => {
                let (a, b, op) = (
                    self.condition(depth - 1),
                    self.condition(depth - 1),
                    self.pick(&[Binary::And, Binary::Or, Binary::Xor]),
                );
                return self.builder.binary(op, a, b);
            }
            1 if depth > 0 => return self.short_circuit(depth - 1),
            2 | 3 => (self.sum(depth), self.sum(depth)),
            4 | 5 => (self.integer(ty, depth), self.constant(ty)),
            _ => (self.integer(ty, depth), self.integer(ty, depth)),
        };
        self.builder.compare(op, left, right)
    }

    fn short_circuit(&mut self, depth: u32) -> Value {
        let (first, is_or) = (self.condition(depth), self.rng.bool());
        let (start, rest, end) = (self.builder.block(), self.builder.new_block(), self.builder.new_block());
        self.builder.branch(first, if is_or { end } else { rest }, if is_or { rest } else { end });
        self.builder.switch_to(rest);
        let second = self.condition(depth);
        let incoming = [(start, self.builder.bool(is_or)), (self.builder.block(), second)];
        self.builder.jump(end);
        self.builder.switch_to(end);
        self.builder.phi(Type::I1, &incoming)
    }

    /// Index arithmetic that does not overflow.
    fn sum(&mut self, depth: u32) -> Value {
        let mut total = self.small(depth);
        for _ in 0..self.rng.u8(..4) {
            let (op, term) = (self.pick(&[Binary::Add, Binary::Add, Binary::Sub, Binary::Mul]), self.small(0));
            total = self.builder.binary_nsw(op, total, term);
        }
        total
    }

    /// `size` bytes, a power of two, in some array.
    pub fn place(&mut self, size: u64, is_written: bool, depth: u32) -> (Value, Access) {
        let count = if is_written { self.writable } else { self.arrays.len() };
        let [mut array, other] = [(); 2].map(|()| self.arrays[self.rng.usize(..count)]);
        if depth > 0 && self.rng.u8(..8) == 0 {
            let condition = self.condition(0);
            array = self.builder.select(condition, array, other);
        }
        let (elements, volatile) = ((ARRAY / size) as i128, self.rng.u8(..60) == 0);
        let index = match self.rng.u8(..if depth == 0 { 5 } else { 8 }) {
            0 => return (self.builder.offset(array, self.rng.i64(0..=(ARRAY - size) as i64)), aligned(1)),
            1..5 => {
                let offset = self.rng.u64(..ARRAY / size) * size;
                return (self.builder.offset(array, offset as i64), Access { volatile, ..aligned(offset | 16) });
            }
            5 => {
                let sum = self.sum(depth - 1);
                self.with(Binary::And, sum, elements - 1)
            }
            _ => {
                // The array's first half plus a constant, reached from outside the array.
                let (sum, outside) = (self.sum(depth - 1), self.rng.i128(-5..5));
                let (half, rest) = (self.with(Binary::And, sum, elements / 2 - 1), self.rng.i128(0..=elements / 2));
                let (back, thread) = (self.builder.int(Type::I32, rest - outside), self.small(0));
                array = self.builder.offset(array, outside as i64 * size as i64);
                array = self.builder.index(array, thread, true, -(size as i64));
                let shifted = self.builder.binary_nsw(Binary::Add, half, back);
                self.builder.binary_nsw(Binary::Add, thread, shifted)
            }
        };
        (self.builder.index(array, index, true, size as i64), Access { volatile, ..aligned(size.min(16)) })
    }
}
