//! Objects that have to be destroyed when control leaves their scope or their full-expression.

use crate::class;
use crate::frame::Frame;
use crate::initialize::Destination;
use crate::place::Place;
use cxx::Type;
use ir::{Align, Block, Flags, Inst, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    FullExpression,
    Scope,
    /// Like `Scope`, but `return` hands the object to the caller.
    Result,
    /// A finished part of an unfinished aggregate, which only a jump out of a statement expression destroys.
    Part,
}

#[derive(Clone, Copy)]
enum Action {
    Destroy(Destination, Type),
    /// Ends the promise of a `__restrict__` variable.
    Release(Value),
}

#[derive(Clone, Copy)]
pub struct Cleanup {
    action: Action,
    lifetime: Lifetime,
    /// For an object that is made on some paths only: a byte that is set while it lives.
    flag: Option<Place>,
}

#[derive(Default)]
pub struct Cleanups {
    pub stack: Vec<Cleanup>,
    /// Within an operand that may be skipped.
    pub is_conditional: bool,
}

/// Call it once the object is initialised.
pub fn push(f: &mut Frame, object: Destination, ty: Type, lifetime: Lifetime) {
    if class::destructor(f.p, ty).is_some() {
        let flag = (f.cleanups.is_conditional && lifetime != Lifetime::Part).then(|| raised_flag(f));
        f.cleanups.stack.push(Cleanup { action: Action::Destroy(object, ty), lifetime, flag });
    }
}

pub fn push_release(f: &mut Frame, mark: Value) {
    f.cleanups.stack.push(Cleanup { action: Action::Release(mark), lifetime: Lifetime::Scope, flag: None });
}

impl Action {
    fn perform(self, f: &mut Frame) {
        match self {
            Action::Destroy(object, ty) => class::destroy(f, object, ty),
            Action::Release(mark) => _ = f.b.inst(Op::Release, ir::Type::Void, Flags::NONE, &[mark]),
        }
    }
}

/// The flag is clear on entry to the function, and again after each destruction.
fn raised_flag(f: &mut Frame) -> Place {
    let flag = f.storage(1, Align::new(1));
    let (clear, set) = (f.b.int(ir::Type::I8, 0), f.b.int(ir::Type::I8, 1));
    let store = f.b.body.values.push(Inst::new(Op::Store(flag.access()), ir::Type::Void, &[flag.address, clear]));
    f.b.body[Block::ENTRY].insts.insert(0, store);
    f.write(flag, set);
    flag
}

/// Destroys the objects, last first.
pub fn run(f: &mut Frame, cleanups: &[Cleanup]) {
    if f.b.is_terminated() {
        return;
    }
    for cleanup in cleanups.iter().rev() {
        let Some(flag) = cleanup.flag else {
            cleanup.action.perform(f);
            continue;
        };
        let byte = f.read(flag, ir::Type::I8);
        let is_alive = f.is_nonzero(byte);
        f.when(is_alive, |f| {
            cleanup.action.perform(f);
            let clear = f.like(byte, 0);
            f.write(flag, clear);
        });
    }
}

/// For a jump out of the scopes above `depth`, which go on for other paths.
pub fn unwind(f: &mut Frame, depth: usize) {
    let left = f.cleanups.stack[depth..].to_vec();
    run(f, &left);
}

pub fn unwind_for_return(f: &mut Frame) {
    let left: Vec<_> = f.cleanups.stack.iter().copied().filter(|it| it.lifetime != Lifetime::Result).collect();
    run(f, &left);
}

pub fn scope<T>(f: &mut Frame, emit: impl FnOnce(&mut Frame) -> T) -> T {
    let depth = f.cleanups.stack.len();
    let was_conditional = std::mem::take(&mut f.cleanups.is_conditional);
    let result = emit(f);
    f.cleanups.is_conditional = was_conditional;
    if f.cleanups.stack.len() > depth {
        let left = f.cleanups.stack.split_off(depth);
        run(f, &left);
    }
    result
}

/// Ends the temporaries that `emit` makes, but for those that a variable keeps.
pub fn full_expression<T>(f: &mut Frame, emit: impl FnOnce(&mut Frame) -> T) -> T {
    let depth = f.cleanups.stack.len();
    let result = emit(f);
    if f.cleanups.stack.len() > depth {
        let ended = f.cleanups.stack.extract_if(depth.., |it| it.lifetime == Lifetime::FullExpression);
        let ended: Vec<_> = ended.collect();
        run(f, &ended);
    }
    result
}

/// Once `emit` has made all the parts, they belong to the whole.
pub fn by_parts(f: &mut Frame, emit: impl FnOnce(&mut Frame)) {
    let depth = f.cleanups.stack.len();
    emit(f);
    f.cleanups.stack.extract_if(depth.., |it| it.lifetime == Lifetime::Part).for_each(drop);
}

pub fn conditionally<T>(f: &mut Frame, emit: impl FnOnce(&mut Frame) -> T) -> T {
    let was_conditional = std::mem::replace(&mut f.cleanups.is_conditional, true);
    let result = emit(f);
    f.cleanups.is_conditional = was_conditional;
    result
}
