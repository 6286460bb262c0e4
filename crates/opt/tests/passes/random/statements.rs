//! Assignments, branches, loops and calls. Every loop ends.

use super::{ARRAY, Generator, INTEGERS, aligned};
use ir::{Align, Binary, Block, Compare, Type, Unroll, Value};

impl Generator<'_> {
    pub fn statements(&mut self, most: u32, depth: u32) {
        for _ in 0..self.rng.u32(1..=most) {
            match self.rng.u32(..if depth == 0 { 11 } else { 19 }) {
                0..4 => self.assign(),
                4..8 => self.store(),
                8 => self.block_operation(),
                9 if !self.targets.is_empty() => self.leave(),
                10 if !self.helpers.is_empty() && self.counters.len() < 2 => self.call(),
                9 | 10 => self.run_of_accesses(),
                11..14 => self.choice(depth - 1),
                14 => self.switch(depth - 1),
                15 => self.walk(),
                16 => self.strided_loop(),
                _ => self.counted_loop(depth - 1),
            }
        }
    }

    fn assign(&mut self) {
        let (slot, ty) = self.variables[self.rng.usize(..self.variables.len())];
        self.update(slot, aligned(ty.size()), ty);
    }

    fn store(&mut self) {
        let ty = self.pick(&INTEGERS);
        let (address, access) = self.place(ty.size(), true, 2);
        self.update(address, access, ty);
    }

    fn update(&mut self, address: Value, access: ir::Access, ty: Type) {
        let depth = self.rng.u32(..4);
        let mut value = self.integer(ty, depth);
        if self.rng.bool() {
            let old = self.builder.load(ty, address, access);
            value = self.builder.binary(Binary::Add, old, value);
        }
        self.builder.store(address, value, access);
    }

    fn run_of_accesses(&mut self) {
        let ty = self.pick(&INTEGERS);
        let ((to, store), (from, load)) = (self.place(16, true, 1), self.place(16, false, 1));
        for offset in (0..16).step_by(ty.size() as usize) {
            let [to, from] = [to, from].map(|base| self.builder.offset(base, offset as i64));
            let value = self.builder.load(ty, from, aligned(load.align.at(offset).bytes()));
            self.builder.store(to, value, aligned(store.align.at(offset).bytes()));
        }
    }

    fn block_operation(&mut self) {
        let room = self.pick(&[4, 8, 16, 32]);
        let (to, from) = (self.place(room, true, 1), self.place(room, false, 1));
        let size = if self.rng.u8(..6) == 0 {
            let size = self.integer(Type::I64, 0);
            self.with(Binary::And, size, i128::from(room) - 1)
        } else {
            self.builder.int(Type::I64, self.rng.u64(1..2 * room).min(room).into())
        };
        if self.rng.bool() {
            self.builder.copy(to, from, size, true);
        } else {
            let byte = self.integer(Type::I8, 0);
            self.builder.fill(to.0, to.1, byte, size);
        }
    }

    fn call(&mut self) {
        let (helper, result) = (self.pick(self.helpers), self.builder.slot(ARRAY, Align::new(16)));
        let [copied, shared, target] =
            [self.arrays.len(), self.writable, self.writable].map(|count| self.arrays[self.rng.usize(..count)]);
        self.builder.call(self.module, helper, &[copied, shared, result]);
        self.copy(target, result);
    }

    fn leave(&mut self) {
        let (condition, next) = (self.condition(1), self.builder.new_block());
        self.builder.branch(condition, self.targets[self.rng.usize(..self.targets.len())], next);
        self.builder.switch_to(next);
    }

    fn arm(&mut self, block: Block, end: Block, depth: u32) {
        self.builder.switch_to(block);
        self.statements(2, depth);
        self.builder.jump(end);
    }

    fn choice(&mut self, depth: u32) {
        let ([first, second, end], condition) = ([(); 3].map(|()| self.builder.new_block()), self.condition(2));
        let has_else = self.rng.bool();
        self.builder.branch(condition, first, if has_else { second } else { end });
        self.arm(first, end, depth);
        self.arm(second, end, depth);
        self.builder.switch_to(end);
    }

    fn switch(&mut self, depth: u32) {
        let ([first, second, end], value) = ([(); 3].map(|()| self.builder.new_block()), self.small(2));
        let cases: Vec<_> = (-1..self.rng.i128(1..6)).map(|case| (case, self.pick(&[first, second, end]))).collect();
        self.builder.switch(value, &cases, end);
        self.arm(first, second, depth);
        self.arm(second, end, depth);
        self.builder.switch_to(end);
    }

    /// Goes through `slot` from `start` while `slot op bound`. `body` is given the slot's value.
    fn repeat(
        &mut self,
        slot: Value,
        (start, op, bound): (Value, Compare, Value),
        step: &dyn Fn(&mut Self, Value) -> Value,
        body: &dyn Fn(&mut Self),
    ) {
        let ty = self.builder.ty(start);
        let [test, first, next, end] = [(); 4].map(|()| self.builder.new_block());
        self.builder.store(slot, start, aligned(ty.size()));
        let (style, unroll) = (self.rng.u8(..if op == Compare::Ne { 1 } else { 10 }), self.rng.u32(..16));
        let hints = [Unroll::Full, Unroll::By(1), Unroll::By(2), Unroll::By(3)];
        self.builder
            .set_unroll(if style == 8 { first } else { test }, hints.get(unroll as usize).copied().unwrap_or_default());
        let condition = self.condition(0);
        match style {
            8 => self.builder.jump(first),
            // A second way in makes the cycle irreducible.
            9 => self.builder.branch(condition, test, next),
            _ => self.builder.jump(test),
        }
        self.builder.switch_to(test);
        let current = self.builder.load(ty, slot, aligned(ty.size()));
        let goes_on = self.builder.compare(op, current, bound);
        self.builder.branch(goes_on, first, end);
        self.builder.switch_to(first);
        self.targets.extend([next, end]);
        body(self);
        self.targets.truncate(self.targets.len() - 2);
        self.builder.jump(next);
        self.builder.switch_to(next);
        let current = self.builder.load(ty, slot, aligned(ty.size()));
        let stepped = step(self, current);
        self.builder.store(slot, stepped, aligned(ty.size()));
        self.builder.jump(test);
        self.builder.switch_to(end);
    }

    fn counted_loop(&mut self, depth: u32) {
        let (slot, rises, stride) =
            (self.builder.slot(4, Align::new(4)), self.rng.u8(..4) > 0, self.pick(&[1, 1, 1, 2, 3]));
        let [start, mut bound] = [(); 2].map(|()| {
            let value = self.small(1);
            self.with(Binary::SRem, value, 16)
        });
        let mut op = self.pick(&[Compare::SLt, Compare::SLe]);
        let direction = if rises { 1 } else { -1 };
        if self.rng.u8(..4) == 0 {
            let distance = self.builder.int(Type::I32, direction * stride * self.rng.i128(0..9));
            (bound, op) = (self.builder.binary_nsw(Binary::Add, start, distance), self.pick(&[op, Compare::Ne]));
        }
        let mut step = self.builder.int(Type::I32, direction * stride);
        if op != Compare::Ne && rises && self.rng.u8(..6) == 0 {
            let varying = self.integer(Type::I32, 0);
            let varying = self.with(Binary::And, varying, 3);
            step = self.builder.binary(Binary::Add, varying, step);
        }
        let is_signed = self.rng.u8(..4) > 0;
        let advance = |this: &mut Self, current| match is_signed {
            true => this.builder.binary_nsw(Binary::Add, current, step),
            false => this.builder.binary(Binary::Add, current, step),
        };
        self.counters.push(slot);
        self.repeat(slot, (start, if rises { op } else { op.swapped() }, bound), &advance, &|this| {
            this.statements(3, depth)
        });
        self.counters.pop();
    }

    /// A loop over `array[row * stride + column + k]`, sometimes under a test that it does not change.
    fn strided_loop(&mut self) {
        let (slot, array) = (self.builder.slot(4, Align::new(4)), self.arrays[self.rng.usize(..self.writable)]);
        let [rows, stride, column] = [7, 7, 3].map(|mask| {
            let value = self.integer(Type::I32, 0);
            self.with(Binary::And, value, mask)
        });
        let (zero, steady) = (self.builder.int(Type::I32, 0), self.condition(0));
        let body = |this: &mut Self| {
            let row = this.builder.load(Type::I32, slot, aligned(4));
            for _ in 0..this.rng.u8(1..4) {
                let [down, right, fixed] =
                    [0..2, 0..4, 1..8].map(|range| this.builder.int(Type::I32, this.rng.i128(range)));
                let (stride, skipped) = (this.pick(&[stride, fixed]), this.builder.new_block());
                let [row, column] =
                    [(row, down), (column, right)].map(|(a, b)| this.builder.binary_nsw(Binary::Add, a, b));
                let start = this.builder.binary_nsw(Binary::Mul, row, stride);
                let index = this.builder.binary_nsw(Binary::Add, start, column);
                let (address, block) = (this.builder.index(array, index, true, 1), this.builder.new_block());
                this.builder.branch(steady, block, if this.rng.bool() { skipped } else { block });
                this.builder.switch_to(block);
                this.update(address, aligned(1), Type::I8);
                this.builder.jump(skipped);
                this.builder.switch_to(skipped);
            }
        };
        let advance = |this: &mut Self, row| {
            let one = this.builder.int(Type::I32, 1);
            this.builder.binary_nsw(Binary::Add, row, one)
        };
        self.repeat(slot, (zero, Compare::SLt, rows), &advance, &body);
    }

    /// A loop over a pointer.
    fn walk(&mut self) {
        let (slot, array, count) =
            (self.builder.slot(8, Align::new(8)), self.arrays[self.rng.usize(..self.writable)], self.small(1));
        let count = self.with(Binary::And, count, 15);
        let (end, op) = (self.builder.index(array, count, true, 4), self.pick(&[Compare::Ne, Compare::ULt]));
        let body = |this: &mut Self| {
            let address = this.builder.load(Type::PTR, slot, aligned(8));
            this.update(address, aligned(4), Type::I32);
        };
        self.repeat(slot, (array, op, end), &|this, current| this.builder.offset(current, 4), &body);
    }
}
