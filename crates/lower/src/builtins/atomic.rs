//! Atomic operations: CUDA's typed functions, and the type-generic builtins.

use super::{Invocation, operand_list, read_all};
use crate::abi;
use crate::frame::Frame;
use crate::place::{self, Place};
use cxx::builtins::{self, Form, GenericAtomic, Operation, Outcome, TypedAtomic, Update, Width};
use ir::{Align, Atomic, AtomicOp, Binary, Cast, Compare, Effects, Order, Scope, Type, Value};

pub fn scope(scope: builtins::Scope) -> Scope {
    match scope {
        builtins::Scope::Block => Scope::Block,
        builtins::Scope::Cluster => Scope::Cluster,
        builtins::Scope::Device => Scope::Device,
        builtins::Scope::System => Scope::System,
    }
}

pub fn typed(f: &mut Frame, call: &Invocation, builtin: TypedAtomic) -> Option<Value> {
    let op = match builtin.operation {
        Operation::Add => AtomicOp::Add,
        Operation::Exchange => AtomicOp::Exchange,
        Operation::CompareAndSwap => AtomicOp::CompareExchange,
        Operation::And => AtomicOp::And,
        Operation::Or => AtomicOp::Or,
        Operation::Xor => AtomicOp::Xor,
        Operation::Increment => AtomicOp::Increment,
        Operation::Decrement => AtomicOp::Decrement,
        Operation::Min { signed: true } => AtomicOp::SMin,
        Operation::Max { signed: true } => AtomicOp::SMax,
        Operation::Min { signed: false } => AtomicOp::UMin,
        Operation::Max { signed: false } => AtomicOp::UMax,
    };
    let (atomic, mut operands) = (Atomic { op, order: Order::Relaxed, scope: scope(builtin.scope) }, call.values());
    let ty = f.b.ty(operands[1]);
    match builtin.width {
        Width::Vector(length) => add_vector(f, call, atomic.scope, length.into()),
        Width::Wide => {
            let object = |address| Place::new(address, Align::new(16));
            let result = object(operands.pop()?);
            operands[1..].iter_mut().for_each(|operand| *operand = f.read(object(*operand), Type::I128));
            let old = perform(f, atomic, Type::I128, &operands);
            f.write(result, old);
            None
        }
        Width::Scalar if ty.is_float() && op == AtomicOp::Exchange => {
            let bits = f.bits_of(operands[1]);
            let old = f.b.atomic(atomic, ty.as_int(), &[operands[0], bits]);
            Some(f.b.cast(Cast::Bits, old, ty))
        }
        Width::Scalar => Some(f.b.atomic(atomic, ty, &operands)),
    }
}

fn add_vector(f: &mut Frame, call: &Invocation, scope: Scope, length: usize) -> Option<Value> {
    let mut operands = read_all(f, call.object(f, 1), Type::F32, length);
    operands.insert(0, f.b.to_space(call.value(0), ir::Space::Global));
    let (results, addends) = (operand_list(0, length), operand_list(length + 1, length));
    let template = format!("atom.global.{scope}.add.v{length}.f32 {results}, [%{length}], {addends};");
    let old = f.ptx(template, &vec![Type::F32; length], &operands, Effects::ALL.difference(Effects::CONVERGENT));
    place::store(f, call.destination?.into(), &old);
    None
}

/// An operation at any width.
fn perform(f: &mut Frame, atomic: Atomic, ty: Type, operands: &[Value]) -> Value {
    let is_access = matches!(atomic.op, AtomicOp::Load | AtomicOp::Store);
    match (ty, atomic.op) {
        (Type::I128, _) => perform_wide(f, atomic, operands),
        (Type::I8 | Type::I16, AtomicOp::CompareExchange) => by_loop(f, atomic, ty, operands[0], |f, old| {
            let matches = f.b.compare(Compare::Eq, old, operands[1]);
            f.b.select(matches, operands[2], old)
        }),
        (Type::I8 | Type::I16, _) if !is_access => by_loop(f, atomic, ty, operands[0], |_, _| operands[1]),
        _ => f.b.atomic(atomic, ty, operands),
    }
}

fn perform_wide(f: &mut Frame, Atomic { op, order, scope }: Atomic, operands: &[Value]) -> Value {
    if order == Order::SeqCst {
        f.b.fence(order, scope);
    }
    let order = match (order, op) {
        (Order::Relaxed, _) => order,
        (_, AtomicOp::Load) => Order::Acquire,
        (_, AtomicOp::Store) => Order::Release,
        _ => Order::AcqRel,
    };
    let (template, outputs) = match op {
        AtomicOp::Load => (format!("ld.{order}.{scope}.b128 %0, [%1];"), &[Type::I128][..]),
        AtomicOp::Store => (format!("st.{order}.{scope}.b128 [%0], %1;"), &[][..]),
        AtomicOp::Exchange => (format!("atom.{order}.{scope}.exch.b128 %0, [%1], %2;"), &[Type::I128][..]),
        _ => (format!("atom.{order}.{scope}.cas.b128 %0, [%1], %2, %3;"), &[Type::I128][..]),
    };
    let results = f.ptx(template, outputs, operands, Effects::ALL.difference(Effects::CONVERGENT));
    results.first().copied().unwrap_or(operands[0])
}

/// Replaces the value by what `update` makes of it, through the word that holds it. Gives the old value.
fn by_loop(
    f: &mut Frame,
    atomic: Atomic,
    ty: Type,
    address: Value,
    update: impl Fn(&mut Frame, Value) -> Value,
) -> Value {
    let word = ty.max(Type::I32);
    let skipped = f.with_constant(Binary::And, address, (word.size() - ty.size()).into());
    let (back, shift) = (f.with_constant(Binary::Mul, skipped, -1), f.with_constant(Binary::Mul, skipped, 8));
    let address = f.b.ptr_add(address, back);
    let part = |f: &mut Frame, whole| {
        let lowered = f.b.binary(Binary::LShr, whole, shift);
        f.b.resize(lowered, ty, false)
    };
    let first = perform(f, Atomic { op: AtomicOp::Load, order: Order::Relaxed, ..atomic }, word, &[address]);
    let last = f.repeat(first, |f, expected| {
        let old = part(f, expected);
        let new = update(f, old);
        let changes = f.b.binary(Binary::Xor, old, new);
        let changes = f.b.resize(changes, word, false);
        let changes = f.b.binary(Binary::Shl, changes, shift);
        let desired = f.b.binary(Binary::Xor, expected, changes);
        let seen = perform(f, Atomic { op: AtomicOp::CompareExchange, ..atomic }, word, &[address, expected, desired]);
        (seen, f.b.compare(Compare::Ne, seen, expected))
    });
    part(f, last)
}

/// The new value. Operands are the bits of `ty`.
fn combine(f: &mut Frame, update: Update, ty: cxx::Type, old: Value, operand: Value) -> Value {
    let (held, signed) = (abi::stored_type(f.p, ty), abi::is_signed(f.p, ty));
    let op = match (update, held.is_float(), signed) {
        (Update::Add, true, _) => Binary::FAdd,
        (Update::Subtract, true, _) => Binary::FSub,
        (Update::Min, true, _) => Binary::FMin,
        (Update::Max, true, _) => Binary::FMax,
        (Update::Add, ..) => Binary::Add,
        (Update::Subtract, ..) => Binary::Sub,
        (Update::And | Update::Nand, ..) => Binary::And,
        (Update::Or, ..) => Binary::Or,
        (Update::Xor, ..) => Binary::Xor,
        (Update::Min, _, true) => Binary::SMin,
        (Update::Max, _, true) => Binary::SMax,
        (Update::Min, ..) => Binary::UMin,
        (Update::Max, ..) => Binary::UMax,
    };
    let [old, operand] = [old, operand].map(|bits| f.b.cast(Cast::Bits, bits, held));
    let new = f.b.binary(op, old, operand);
    if update == Update::Nand { f.b.not(new) } else { f.bits_of(new) }
}

fn apply(f: &mut Frame, atomic: Atomic, update: Update, ty: cxx::Type, address: Value, operand: Value) -> Value {
    let (held, signed) = (abi::stored_type(f.p, ty), abi::is_signed(f.p, ty));
    let op = match (update, signed) {
        _ if !matches!(held.bits(), 32 | 64) => None,
        (Update::Add | Update::Subtract, _) => Some(AtomicOp::Add),
        _ if held.is_float() => None,
        (Update::And, _) => Some(AtomicOp::And),
        (Update::Or, _) => Some(AtomicOp::Or),
        (Update::Xor, _) => Some(AtomicOp::Xor),
        (Update::Min, _) => Some(if signed { AtomicOp::SMin } else { AtomicOp::UMin }),
        (Update::Max, _) => Some(if signed { AtomicOp::SMax } else { AtomicOp::UMax }),
        (Update::Nand, _) => None,
    };
    let Some(op) = op else {
        return by_loop(f, atomic, held.as_int(), address, |f, old| combine(f, update, ty, old, operand));
    };
    let operand = match f.b.cast(Cast::Bits, operand, held) {
        operand if update != Update::Subtract => operand,
        operand if held.is_float() => f.b.unary(ir::Unary::FNeg, operand),
        operand => f.with_constant(Binary::Mul, operand, -1),
    };
    let old = f.b.atomic(Atomic { op, ..atomic }, held, &[address, operand]);
    f.bits_of(old)
}

/// An order or a scope that is not a constant is the strongest.
fn semantics(f: &Frame, call: &Invocation, builtin: GenericAtomic) -> (Order, Scope) {
    let rest = &call.arguments[builtin.operands.len()..];
    let constant = |index: usize| rest.get(index).and_then(|argument| f.b.body.as_const(argument.value));
    let order = |index| match constant(index).filter(|_| builtin.has_order) {
        Some(0) => Order::Relaxed,
        Some(1 | 2) => Order::Acquire,
        Some(3) => Order::Release,
        Some(4) => Order::AcqRel,
        _ => Order::SeqCst,
    };
    let is_exchange = builtin.form == Form::CompareExchange;
    let order = match (order(0), if is_exchange { order(1) } else { Order::Relaxed }) {
        (Order::Release, Order::Acquire) => Order::AcqRel,
        (success, failure) => success.max(failure),
    };
    let scope = match constant(1 + usize::from(is_exchange)).filter(|_| builtin.has_scope) {
        Some(0 | 1) => Scope::Block,
        Some(2) if f.p.target.arch.sm >= 90 => Scope::Cluster,
        Some(2 | 3) => Scope::Device,
        _ => Scope::System,
    };
    (order, scope)
}

pub fn generic(f: &mut Frame, call: &Invocation, builtin: GenericAtomic) -> Option<Value> {
    let (order, scope) = semantics(f, call, builtin);
    let ty = match builtin.form {
        Form::ThreadFence if order == Order::Relaxed => return None,
        Form::ThreadFence => {
            f.b.fence(order, scope);
            return None;
        }
        Form::SignalFence => return f.ptx("", &[], &[], Effects::ALL.difference(Effects::CONVERGENT)).pop(),
        Form::TestAndSet | Form::Clear => cxx::Type::UNSIGNED_CHAR,
        _ => f.p.pointee(call.arguments[0].ty)?,
    };
    let Some(bits) = Type::int_of_size(f.p.size_of(ty)) else {
        f.fail(format!("'{}' needs an object of 1, 2, 4, 8 or 16 bytes", call.name));
        return None;
    };
    let operand = |f: &mut Frame, index: usize| match builtin.operands.as_bytes().get(index) {
        Some(b'p') => f.read(call.object(f, index), bits),
        Some(_) => f.bits_of(call.value(index)),
        None => f.b.int(bits, (builtin.form == Form::TestAndSet).into()),
    };
    let (address, atomic) = (call.value(0), |op| Atomic { op, order, scope });
    let first = if builtin.form == Form::Load { address } else { operand(f, 1) };
    let old = match builtin.form {
        Form::Load => perform(f, atomic(AtomicOp::Load), bits, &[address]),
        Form::Store | Form::Clear => perform(f, atomic(AtomicOp::Store), bits, &[address, first]),
        Form::CompareExchange | Form::CompareAndSwap => {
            let desired = operand(f, 2);
            perform(f, atomic(AtomicOp::CompareExchange), bits, &[address, first, desired])
        }
        Form::Update(update) => apply(f, atomic(AtomicOp::Add), update, ty, address, first),
        _ => perform(f, atomic(AtomicOp::Exchange), bits, &[address, first]),
    };
    outcome(f, call, builtin, ty, [old, first])
}

fn outcome(
    f: &mut Frame,
    call: &Invocation,
    builtin: GenericAtomic,
    ty: cxx::Type,
    [old, operand]: [Value; 2],
) -> Option<Value> {
    let bits = match (builtin.outcome, builtin.form) {
        (Outcome::Nothing, _) => return None,
        (Outcome::Stored, _) => {
            f.write(call.object(f, builtin.operands.len() - 1), old);
            return None;
        }
        (Outcome::Flag, Form::TestAndSet) => return Some(f.is_nonzero(old)),
        (Outcome::Flag, form) => {
            let succeeded = f.b.compare(Compare::Eq, old, operand);
            if form == Form::CompareExchange {
                let failed = f.b.not(succeeded);
                f.when(failed, |f| f.write(call.object(f, 1), old));
            }
            return Some(succeeded);
        }
        (Outcome::New, Form::Update(update)) => combine(f, update, ty, old, operand),
        _ => old,
    };
    Some(f.b.cast(Cast::Bits, bits, abi::stored_type(f.p, ty)))
}
