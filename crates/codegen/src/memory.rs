//! Loads, stores, atomics, fences and conversions between address spaces.

use crate::function::{Emitter, Operand, halves};
use crate::registers::{Register, split_address};
use crate::statement;
use ir::{Access, Atomic, AtomicOp, Op, Order, Scope, Space, Type, Value};

/// The PTX type that loads or stores a value of `ty`.
pub fn memory_type(ty: Type) -> &'static str {
    match ty {
        Type::I1 | Type::I8 => "u8",
        Type::I16 => "u16",
        Type::I32 => "u32",
        Type::I64 => "u64",
        Type::I128 => "b128",
        ty => ty.name(),
    }
}

fn space_modifier(space: Space) -> String {
    if space == Space::Generic { String::new() } else { format!(".{space}") }
}

fn access_modifiers(access: Access, ty: Type, lanes: usize) -> String {
    let is_visible = matches!(access.space, Space::Generic | Space::Global | Space::Shared);
    let volatile = if access.volatile && is_visible { ".volatile" } else { "" };
    let cache = if access.invariant && access.space == Space::Global { ".nc" } else { "" };
    let vector = if lanes > 1 { format!(".v{lanes}") } else { String::new() };
    format!("{volatile}{}{cache}{vector}.{}", space_modifier(access.space), memory_type(ty))
}

fn vector(operands: Vec<String>) -> String {
    if operands.len() == 1 { operands.concat() } else { format!("{{{}}}", operands.join(", ")) }
}

impl Emitter<'_, '_> {
    fn address(&mut self, address: Value) -> String {
        let (base, offset) = split_address(self.body, address);
        let base = match self.body[base].op {
            Op::Address(symbol, space) if space != Space::Generic => self.symbol_name(symbol),
            _ => self.in_register(base).to_string(),
        };
        if offset == 0 { format!("[{base}]") } else { format!("[{base}+{offset}]") }
    }

    pub fn load(&mut self, value: Value, access: Access, ty: Type, lanes: u32) {
        let address = self.address(self.body[value].args[0]);
        let to = vector((0..lanes).map(|lane| self.output(value, lane, ty).to_string()).collect());
        statement!(self, "ld{} {to}, {address}", access_modifiers(access, ty, lanes as usize));
    }

    pub fn store(&mut self, value: Value, access: Access) {
        let args = &self.body[value].args;
        let (address, ty) = (self.address(args[0]), self.body[args[1]].ty);
        let from = vector(args[1..].iter().map(|&arg| self.in_register(arg).to_string()).collect());
        statement!(self, "st{} {address}, {from}", access_modifiers(access, ty, args.len() - 1));
    }

    /// Joins the halves of an `I128` in a 128-bit register.
    pub fn widen(&mut self, value: Value) -> Register {
        let ([low, high], wide) = (halves(Operand::Register(self.in_register(value))), self.registers.fresh_wide());
        statement!(self, "mov.b128 {wide}, {{{low}, {high}}}");
        wide
    }

    pub fn split_wide(&mut self, to: Register, wide: Register) {
        statement!(self, "mov.b128 {{{to}, {}}}, {wide}", to.high());
    }

    fn has_memory_model(&self) -> bool {
        self.unit.target.arch.sm >= 70
    }

    fn available(&self, scope: Scope) -> Scope {
        if scope == Scope::Cluster && self.unit.target.arch.sm < 90 { Scope::Device } else { scope }
    }

    pub fn fence(&mut self, order: Order, scope: Scope) {
        match (order, self.available(scope)) {
            (Order::Relaxed, _) => {}
            (Order::SeqCst, Scope::Cluster) => statement!(self, "fence.sc.cluster"),
            (order, scope) if order != Order::SeqCst && self.has_memory_model() => {
                statement!(self, "fence.acq_rel.{scope}")
            }
            (_, Scope::Device) => statement!(self, "membar.gl"),
            (_, scope) => statement!(self, "membar.{scope}"),
        }
    }

    pub fn atomic(&mut self, value: Value, Atomic { op, order, scope }: Atomic, space: Space) {
        let acquires = op != AtomicOp::Store && !matches!(order, Order::Relaxed | Order::Release);
        let releases = op != AtomicOp::Load && !matches!(order, Order::Relaxed | Order::Acquire);
        if order == Order::SeqCst || releases && !self.has_memory_model() {
            self.fence(order, scope);
        }
        let (scope, is_plain) = (self.available(scope), matches!(op, AtomicOp::Load | AtomicOp::Store));
        let ordering = match (acquires, releases) {
            _ if !self.has_memory_model() && is_plain => ".volatile".into(),
            _ if self.unit.target.arch.sm < 60 => String::new(),
            _ if !self.has_memory_model() => format!(".{scope}"),
            (true, true) => format!(".acq_rel.{scope}"),
            (true, false) => format!(".acquire.{scope}"),
            (false, true) => format!(".release.{scope}"),
            (false, false) if scope == Scope::Device && !is_plain => String::new(),
            (false, false) => format!(".relaxed.{scope}"),
        };
        self.atomic_instruction(value, op, &(ordering + &space_modifier(space)));
        if acquires && !self.has_memory_model() {
            self.fence(order, scope);
        }
    }

    fn atomic_instruction(&mut self, value: Value, op: AtomicOp, modifiers: &str) {
        let inst = &self.body[value];
        let ty = if op == AtomicOp::Store { self.body[inst.args[1]].ty } else { inst.ty };
        let mut operands = self.address(inst.args[0]);
        for &arg in &inst.args[1..] {
            let register = if ty == Type::I128 { self.widen(arg) } else { self.in_register(arg) };
            operands += &format!(", {register}");
        }
        if op == AtomicOp::Store {
            return statement!(self, "st{modifiers}.{} {operands}", memory_type(ty));
        }
        let result = self.register(value);
        let to = if ty == Type::I128 { self.registers.fresh_wide() } else { result };
        let (name, letter) = match op {
            AtomicOp::SMin | AtomicOp::SMax => (&op.name()[1..], 's'),
            AtomicOp::UMin | AtomicOp::UMax => (&op.name()[1..], 'u'),
            AtomicOp::Add if ty.is_float() => (op.name(), 'f'),
            AtomicOp::Add | AtomicOp::Increment | AtomicOp::Decrement => (op.name(), 'u'),
            _ => (op.name(), 'b'),
        };
        match op {
            AtomicOp::Load => statement!(self, "ld{modifiers}.{} {to}, {operands}", memory_type(ty)),
            _ => statement!(self, "atom{modifiers}.{name}.{letter}{} {to}, {operands}", ty.bits()),
        }
        if ty == Type::I128 {
            self.split_wide(result, to);
        }
    }

    /// Shared addresses are 32 bits wide, and `cvta` takes 64.
    pub fn change_space(&mut self, value: Value) {
        let (from, to) = (self.in_register(self.body[value].args[0]), self.register(value));
        match self.body[value].op {
            Op::ToGeneric(Space::Shared) => {
                let wide = self.registers.fresh(Type::I64);
                statement!(self, "cvt.u64.u32 {wide}, {from};\n\tcvta.shared.u64 {to}, {wide}");
            }
            Op::ToSpace(Space::Shared) => {
                let wide = self.registers.fresh(Type::I64);
                statement!(self, "cvta.to.shared.u64 {wide}, {from};\n\tcvt.u32.u64 {to}, {wide}");
            }
            Op::ToGeneric(space) => statement!(self, "cvta.{space}.u64 {to}, {from}"),
            Op::ToSpace(space) => statement!(self, "cvta.to.{space}.u64 {to}, {from}"),
            Op::IsSpace(space) => statement!(self, "isspacep.{space} {to}, {from}"),
            op => unreachable!("{op:?} changes no space"),
        }
    }
}
