//! The names of the type-generic atomic builtins: GCC's `__atomic_*` and `__sync_*`, and CUDA's `__nv_atomic_*`.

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

#[derive(Clone, Copy, Debug)]
pub struct Builtin {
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

pub fn builtin(name: &str) -> Option<Builtin> {
    let (shape, has_order, has_scope) = match name.strip_prefix("__nv_atomic_") {
        Some(rest) => (ordered(rest), true, true),
        None => match name.strip_prefix("__atomic_") {
            Some(rest) => (ordered(rest), true, false),
            None => (sequential(name.strip_prefix("__sync_")?), false, false),
        },
    };
    shape.map(|(form, outcome, operands)| Builtin { form, outcome, operands, has_order, has_scope })
}
