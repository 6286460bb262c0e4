//! The state of one function's lowering, and shorthands for the instructions that all of it needs.

use crate::abi;
use crate::cleanup::Cleanups;
use crate::place::Place;
use crate::statement::Jumps;
use crate::unit::Unit;
use base::{HashMap, HashSet};
use cxx::{Program, Type, VariableId};
use ir::{Align, Args, Asm, Binary, Builder, Compare, Effects, Value};

#[derive(Clone, Copy)]
pub enum Local {
    /// A scalar that is only ever read.
    Value(Value),
    /// For a reference, what it is bound to.
    Place(Place),
}

/// Where `return` leaves its operand.
#[derive(Clone, Copy)]
pub enum Returned {
    Nothing,
    Scalar(Type),
    Object(Place),
}

pub struct Frame<'u, 'a> {
    pub unit: &'u mut Unit<'a>,
    pub p: &'a Program<'a>,
    pub b: Builder,
    pub locals: HashMap<VariableId, Local>,
    pub this: Option<Value>,
    /// The results of `__builtin_assume_aligned`.
    pub aligned: HashMap<Value, Align>,
    /// The `__restrict__` variables that are in memory: the mark and the address of each.
    pub stepped_pointers: Vec<(Value, Value)>,
    pub variadic_arguments: Option<Value>,
    pub returned: Returned,
    pub named_result: Option<VariableId>,
    pub cleanups: Cleanups,
    pub jumps: Jumps,
    /// While a static variable is initialised, the temporaries that it keeps are static too.
    pub in_static_initializer: bool,
    /// The tokens of the function's definition.
    pub extent: std::ops::Range<u32>,
    pub described_globals: HashSet<VariableId>,
}

impl<'u, 'a> Frame<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>, signature: &ir::Signature) -> Self {
        let p = unit.p;
        Frame {
            unit,
            p,
            b: Builder::new(signature, p.target.float),
            locals: HashMap::default(),
            this: None,
            aligned: HashMap::default(),
            stepped_pointers: Vec::new(),
            variadic_arguments: None,
            returned: Returned::Nothing,
            named_result: None,
            cleanups: Cleanups::default(),
            jumps: Jumps::default(),
            in_static_initializer: false,
            extent: 0..0,
            described_globals: HashSet::default(),
        }
    }

    pub fn fail(&mut self, message: impl Into<String>) {
        self.unit.fail(self.b.loc, message);
    }

    /// Gives the instructions that `emit` writes the place of this token.
    #[inline]
    pub fn at<T>(&mut self, pos: u32, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.loc.replace(self.p.loc(pos));
        let result = emit(self);
        self.b.loc = outer;
        result
    }

    pub fn int32(&mut self, value: i64) -> Value {
        self.b.int(ir::Type::I32, value.into())
    }

    pub fn int64(&mut self, value: i64) -> Value {
        self.b.int(ir::Type::I64, value.into())
    }

    /// A constant of the type of `other`.
    pub fn like(&mut self, other: Value, value: i128) -> Value {
        match self.b.ty(other) {
            ir::Type::F32 => self.b.f32(value as f32),
            ir::Type::F64 => self.b.f64(value as f64),
            ty => self.b.int(ty, value),
        }
    }

    pub fn with_constant(&mut self, op: Binary, left: Value, right: i128) -> Value {
        let right = if op.is_shift() { self.b.int(ir::Type::I32, right) } else { self.like(left, right) };
        self.b.binary(op, left, right)
    }

    pub fn compare_with(&mut self, op: Compare, left: Value, right: i128) -> Value {
        let right = self.like(left, right);
        self.b.compare(op, left, right)
    }

    /// Keeps a constant one.
    pub fn resize(&mut self, value: Value, to: ir::Type, signed: bool) -> Value {
        match self.b.body.as_const(value) {
            Some(bits) if signed => self.b.int(to, self.b.ty(value).signed(bits).into()),
            Some(bits) => self.b.int(to, bits.into()),
            None => self.b.resize(value, to, signed),
        }
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        match (self.b.ty(value), self.b.body.as_const(value)) {
            (ir::Type::I1, _) => value,
            (ty, _) if ty.is_float() => self.compare_with(Compare::FUNe, value, 0),
            (_, Some(bits)) => self.b.bool(bits != 0),
            _ => self.compare_with(Compare::Ne, value, 0),
        }
    }

    pub fn bits_of(&mut self, value: Value) -> Value {
        self.b.cast(ir::Cast::Bits, value, self.b.ty(value).as_int())
    }

    /// A value of `ty` as it is in memory and in calls.
    pub fn stored_form(&mut self, value: Value) -> Value {
        if self.b.ty(value) == ir::Type::I1 { self.resize(value, ir::Type::I8, false) } else { value }
    }

    pub fn value_form(&mut self, stored: Value, ty: Type) -> Value {
        if abi::value_type(self.p, ty) == ir::Type::I1 { self.is_nonzero(stored) } else { stored }
    }

    /// What stands for a prvalue that is never computed.
    pub fn undefined(&mut self, ty: Type) -> Args {
        let parts = abi::parts(self.p, ty);
        (0..parts.count).map(|_| self.b.undef(abi::value_type(self.p, parts.ty))).collect()
    }

    pub fn storage(&mut self, size: u64, align: Align) -> Place {
        Place::new(self.b.slot(size, align), align)
    }

    pub fn temporary(&mut self, ty: Type) -> Place {
        self.storage(self.p.size_of(ty), abi::align(self.p, ty))
    }

    pub fn read(&mut self, place: Place, ty: ir::Type) -> Value {
        self.b.load(ty, place.address, place.access())
    }

    pub fn write(&mut self, place: Place, value: Value) {
        self.b.store(place.address, value, place.access());
    }

    pub fn offset(&mut self, place: Place, bytes: u64) -> Place {
        Place { address: self.b.offset(place.address, bytes as i64), align: place.align.at(bytes), ..place }
    }

    pub fn copy(&mut self, to: Place, from: Place, size: u64) {
        if size > 0 {
            let size = self.int64(size as i64);
            self.b.copy((to.address, to.access()), (from.address, from.access()), size, false);
        }
    }

    pub fn clear(&mut self, place: Place, size: u64) {
        if size > 0 {
            let (zero, size) = (self.b.int(ir::Type::I8, 0), self.int64(size as i64));
            self.b.fill(place.address, place.access(), zero, size);
        }
    }

    /// PTX that has no operation in the IR. The template's operands are the outputs and then the inputs.
    pub fn ptx(
        &mut self,
        template: impl Into<String>,
        outputs: &[ir::Type],
        inputs: &[Value],
        effects: Effects,
    ) -> Args {
        self.b.asm(&mut self.unit.module, Asm::instruction(template, outputs, inputs.len(), effects), inputs)
    }

    /// Calls a function of libdevice or of the driver that takes scalars.
    pub fn call_external(&mut self, name: &str, result: ir::Type, arguments: &[Value]) -> Value {
        let callee = self.unit.module.function_named(name).unwrap_or_else(|| {
            let types: Vec<_> = arguments.iter().map(|&argument| self.b.ty(argument)).collect();
            self.unit.module.declare(ir::Function::new(name, ir::Signature::of(&types, result)))
        });
        self.b.call(&self.unit.module, callee, arguments)
    }

    /// Runs `emit` only if `condition` holds.
    pub fn when(&mut self, condition: Value, emit: impl FnOnce(&mut Self)) {
        let (then, end) = (self.b.new_block(), self.b.new_block());
        self.b.branch(condition, then, end);
        self.b.switch_to(then);
        emit(self);
        self.b.jump(end);
        self.b.switch_to(end);
    }

    /// Joins the values that `emit` gives in each of the blocks, by the block's index.
    pub fn join(&mut self, blocks: &[ir::Block], mut emit: impl FnMut(&mut Self, usize) -> Args) -> Args {
        let end = self.b.new_block();
        let mut arms = Vec::with_capacity(blocks.len());
        for (index, &block) in blocks.iter().enumerate() {
            self.b.switch_to(block);
            let values = emit(self, index);
            arms.push((self.b.block(), values));
            self.b.jump(end);
        }
        self.b.switch_to(end);
        let widest = arms.iter().map(|(_, values)| values).max_by_key(|values| values.len());
        let merge = |(index, &first): (usize, &Value)| {
            let incoming: Vec<_> =
                arms.iter().filter_map(|(from, values)| Some((*from, *values.get(index)?))).collect();
            self.b.phi(self.b.ty(first), &incoming)
        };
        widest.into_iter().flatten().enumerate().map(merge).collect()
    }

    /// `condition ? emit() : otherwise`
    pub fn guarded(&mut self, condition: Value, otherwise: Value, mut emit: impl FnMut(&mut Self) -> Value) -> Value {
        let blocks = [self.b.new_block(), self.b.new_block()];
        self.b.branch(condition, blocks[0], blocks[1]);
        self.join(&blocks, |f, arm| one(if arm == 0 { emit(f) } else { otherwise }))[0]
    }

    /// Runs `step` on `first` and then on each value that it gives, until the condition that it also gives is false.
    /// Gives the last value.
    pub fn repeat(&mut self, first: Value, step: impl FnOnce(&mut Self, Value) -> (Value, Value)) -> Value {
        let ty = self.b.ty(first);
        let state = self.storage(ty.size(), Align::new(ty.size()));
        self.write(state, first);
        let (header, end) = (self.b.new_block(), self.b.new_block());
        self.b.jump(header);
        self.b.switch_to(header);
        let current = self.read(state, ty);
        let (next, goes_on) = step(self, current);
        self.write(state, next);
        self.b.branch(goes_on, header, end);
        self.b.switch_to(end);
        next
    }

    /// Runs `emit` for each `I64` index from `first` up to `end`.
    pub fn for_each_index(&mut self, first: Value, end: Value, emit: impl FnOnce(&mut Self, Value)) {
        let is_any = self.b.compare(Compare::ULt, first, end);
        self.when(is_any, |f| {
            f.repeat(first, |f, index| {
                emit(f, index);
                let next = f.with_constant(Binary::Add, index, 1);
                (next, f.b.compare(Compare::ULt, next, end))
            });
        });
    }
}

pub fn one(value: Value) -> Args {
    Args::from_slice(&[value])
}
