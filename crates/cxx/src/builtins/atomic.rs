//! Atomic operations: CUDA's typed functions, and the type-generic `__atomic_*`, `__sync_*` and `__nv_atomic_*`.

use super::{Builtin, Row, Spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Block,
    Cluster,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Exchange,
    CompareAndSwap,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    Min { signed: bool },
    Max { signed: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Scalar,
    /// So many `float`s.
    Vector(u8),
    /// 128 bits. The operands and the result are passed by address.
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedAtomic {
    pub operation: Operation,
    pub width: Width,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Nand,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Load,
    Store,
    Exchange,
    /// Takes the address of the expected value, and leaves the old one there.
    CompareExchange,
    /// Takes the expected value itself.
    CompareAndSwap,
    Update(Update),
    TestAndSet,
    Clear,
    ThreadFence,
    SignalFence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Nothing,
    Old,
    New,
    Flag,
    /// The old value goes where the last pointer says.
    Stored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GenericAtomic {
    pub form: Form,
    pub outcome: Outcome,
    /// One letter for each operand before the memory order: `a` is the object's address, `v` a value of its type, `p` a
    /// pointer to one, and `b` a `bool`.
    pub operands: &'static str,
    /// A memory order follows, which for a compare-exchange comes with a second one.
    pub has_order: bool,
    /// A thread scope may come last.
    pub has_scope: bool,
}

fn update(name: &str) -> Option<Form> {
    Some(Form::Update(match name {
        "add" => Update::Add,
        "sub" => Update::Subtract,
        "and" => Update::And,
        "or" => Update::Or,
        "xor" => Update::Xor,
        "nand" => Update::Nand,
        "min" => Update::Min,
        "max" => Update::Max,
        _ => return None,
    }))
}

type Shape = (Form, Outcome, &'static str);

fn ordered(name: &str) -> Option<Shape> {
    use {Form::*, Outcome::*};
    Some(match name {
        "load_n" => (Load, Old, "a"),
        "load" => (Load, Stored, "ap"),
        "store_n" => (Store, Nothing, "av"),
        "store" => (Store, Nothing, "ap"),
        "exchange_n" => (Exchange, Old, "av"),
        "exchange" => (Exchange, Stored, "app"),
        "compare_exchange_n" => (CompareExchange, Flag, "apvb"),
        "compare_exchange" => (CompareExchange, Flag, "appb"),
        "test_and_set" => (TestAndSet, Flag, "a"),
        "clear" => (Clear, Nothing, "a"),
        "thread_fence" => (ThreadFence, Nothing, ""),
        "signal_fence" => (SignalFence, Nothing, ""),
        _ => return fetching(name, "fetch_", "_fetch").or_else(|| Some((update(name)?, Nothing, "av"))),
    })
}

fn sequential(name: &str) -> Option<Shape> {
    use {Form::*, Outcome::*};
    Some(match name {
        "val_compare_and_swap" => (CompareAndSwap, Old, "avv"),
        "bool_compare_and_swap" => (CompareAndSwap, Flag, "avv"),
        "lock_test_and_set" => (Exchange, Old, "av"),
        "lock_release" => (Store, Nothing, "a"),
        "synchronize" => (ThreadFence, Nothing, ""),
        _ => return fetching(name, "fetch_and_", "_and_fetch"),
    })
}

fn fetching(name: &str, old_prefix: &str, new_suffix: &str) -> Option<Shape> {
    match name.strip_prefix(old_prefix) {
        Some(operation) => Some((update(operation)?, Outcome::Old, "av")),
        None => Some((update(name.strip_suffix(new_suffix)?)?, Outcome::New, "av")),
    }
}

fn generic(name: &str) -> Option<GenericAtomic> {
    let (shape, has_order, has_scope) = match name.strip_prefix("__nv_atomic_") {
        Some(rest) => (ordered(rest), true, true),
        None => match name.strip_prefix("__atomic_") {
            Some(rest) => (ordered(rest), true, false),
            None => (sequential(name.strip_prefix("__sync_")?), false, false),
        },
    };
    shape.map(|(form, outcome, operands)| GenericAtomic { form, outcome, operands, has_order, has_scope })
}

/// `__ullAtomicMin_block` has letters for the type, the operation and the scope.
fn typed(name: &str) -> Option<TypedAtomic> {
    let (letters, rest) = name.strip_prefix("__")?.split_once("Atomic")?;
    let (operation, scope) = match rest.split_once('_') {
        None => (rest, Scope::Device),
        Some((operation, "block")) => (operation, Scope::Block),
        Some((operation, "system")) => (operation, Scope::System),
        Some(_) => return None,
    };
    let width = match letters {
        "i" | "u" | "us" | "ll" | "ill" | "ull" | "f" | "d" => Width::Scalar,
        "f2" => Width::Vector(2),
        "f4" => Width::Vector(4),
        "u128" => Width::Wide,
        _ => return None,
    };
    let signed = !letters.starts_with('u');
    let operation = match operation {
        "Add" => Operation::Add,
        "Exch" => Operation::Exchange,
        "CAS" => Operation::CompareAndSwap,
        "And" => Operation::And,
        "Or" => Operation::Or,
        "Xor" => Operation::Xor,
        "Inc" => Operation::Increment,
        "Dec" => Operation::Decrement,
        "Min" => Operation::Min { signed },
        "Max" => Operation::Max { signed },
        _ => return None,
    };
    Some(TypedAtomic { operation, width, scope })
}

pub(super) fn find(name: &str) -> Option<Row> {
    let generic = generic(name).map(|atomic| Row::generic(Spelling::Cuda, Builtin::GenericAtomic(atomic)));
    generic.or_else(|| Some(Row::declared(Spelling::Cuda, Builtin::TypedAtomic(typed(name)?))))
}
