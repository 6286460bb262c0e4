//! Statements and local variables.

use crate::cleanup::{self, Cleanup, Lifetime};
use crate::debug::{self, Home};
use crate::expression::{self, evaluate, scalar};
use crate::frame::{Frame, Local, Returned};
use crate::initialize::initialize;
use crate::place::{Place, place};
use crate::{abi, asm, global, restrict};
use base::{HashMap, Name, sym};
use cxx::{Expr, ExprKind, Loop, Stmt, StmtKind, Storage, Type, VariableId};
use ir::{Atomic, AtomicOp, Binary, Block, Compare, Order, Scope};

/// A block, and how many cleanups are pending there.
#[derive(Clone, Copy)]
struct Exit {
    block: Block,
    depth: usize,
}

enum Label {
    Placed(Exit),
    /// Each `goto` so far waits in a block of its own, with the cleanups that were pending.
    Awaited(Vec<(Block, Vec<Cleanup>)>),
}

#[derive(Default)]
pub struct Jumps {
    break_to: Option<Exit>,
    continue_to: Option<Exit>,
    /// The enclosing switch's cases, and then its default.
    cases: Vec<Block>,
    labels: HashMap<Name, Label>,
}

pub fn sequence(f: &mut Frame, statements: &[Stmt]) {
    block_statements(f, statements, false);
}

pub fn block_statements(f: &mut Frame, statements: &[Stmt], is_whole_kernel: bool) {
    for next in statements {
        // A jump may pass a declaration and still use its variable.
        if !f.b.is_terminated() || matches!(next.kind, StmtKind::Declare(_)) || next.has_label() {
            statement(f, next);
        }
        if let StmtKind::Declare(id) = next.kind {
            restrict::begin(f, id, !is_whole_kernel);
        }
    }
}

pub fn block_with_value<T>(f: &mut Frame, statements: &[Stmt], value: impl FnOnce(&mut Frame) -> T) -> T {
    debug::block(f, statements, |f| {
        cleanup::scope(f, |f| {
            sequence(f, statements);
            value(f)
        })
    })
}

/// What ends with a compound statement does so at its closing brace.
fn block(f: &mut Frame, statements: &[Stmt], pos: u32) {
    let is_compound = f.p.tokens.tokens[pos as usize].text == sym::L_BRACE;
    let end = if is_compound { f.p.tokens.partners[pos as usize] } else { pos };
    block_with_value(f, statements, |f| f.b.loc = Some(f.p.loc(end)));
}

fn substatement(f: &mut Frame, s: &Stmt) {
    cleanup::scope(f, |f| statement(f, s));
}

fn statement(f: &mut Frame, s: &Stmt) {
    f.at(s.pos, |f| match s.kind {
        _ if f.b.body.values.len() > ir::LARGEST_BODY => {
            f.fail(format!("this function has more operations than the limit of {}", ir::LARGEST_BODY))
        }
        StmtKind::Expr(e) => cleanup::scope(f, |f| expression::discard(f, e)),
        StmtKind::Declare(variable) => cleanup::full_expression(f, |f| declare(f, variable, Lifetime::Scope)),
        StmtKind::Block(statements) => block(f, statements, s.pos),
        StmtKind::If(condition, then, otherwise) => if_statement(f, condition, then, otherwise),
        StmtKind::IfConsteval(_, at_run_time) => substatement(f, at_run_time),
        StmtKind::Loop(repeated) => {
            let declares = repeated.variable.is_some_and(|id| debug::is_shown(f.p, id));
            debug::scope(f, declares, |f| loop_statement(f, repeated))
        }
        StmtKind::Switch { value, cases, has_default, body } => switch(f, value, cases, has_default, body),
        StmtKind::Case(index) => enter(f, f.jumps.cases[index as usize]),
        StmtKind::Default => enter(f, f.jumps.cases[f.jumps.cases.len() - 1]),
        StmtKind::Label(name) => label(f, name),
        StmtKind::Goto(name) => goto(f, name),
        StmtKind::Break => leave(f, f.jumps.break_to),
        StmtKind::Continue => leave(f, f.jumps.continue_to),
        StmtKind::Return(value) => return_statement(f, value),
        StmtKind::Asm(assembly) => cleanup::scope(f, |f| asm::statement(f, assembly)),
    })
}

fn enter(f: &mut Frame, block: Block) {
    f.b.jump(block);
    f.b.switch_to(block);
}

fn exit_here(f: &mut Frame) -> Exit {
    Exit { block: f.b.new_block(), depth: f.cleanups.stack.len() }
}

fn leave(f: &mut Frame, exit: Option<Exit>) {
    let Some(exit) = exit else { return f.fail("this jump has nowhere to go") };
    cleanup::unwind(f, exit.depth.min(f.cleanups.stack.len()));
    f.b.written_jump(exit.block);
}

/// Tests a full-expression. Its temporaries die on both ways out.
fn test(f: &mut Frame, condition: &Expr, if_true: Block, if_false: Block) {
    let depth = f.cleanups.stack.len();
    let exits = [f.b.new_block(), f.b.new_block()];
    expression::branch(f, condition, exits[0], exits[1]);
    let temporaries = f.cleanups.stack.split_off(depth);
    for (exit, target) in exits.into_iter().zip([if_true, if_false]) {
        f.b.switch_to(exit);
        cleanup::run(f, &temporaries);
        f.b.jump(target);
    }
}

fn if_statement(f: &mut Frame, condition: &Expr, then: &Stmt, otherwise: Option<&Stmt>) {
    let depth = f.cleanups.stack.len();
    let [if_true, if_false, end] = [(); 3].map(|()| f.b.new_block());
    expression::branch(f, condition, if_true, if_false);
    let temporaries = f.cleanups.stack.split_off(depth);
    for (block, arm) in [(if_true, Some(then)), (if_false, otherwise)] {
        f.b.switch_to(block);
        cleanup::run(f, &temporaries);
        arm.into_iter().for_each(|arm| substatement(f, arm));
        f.b.jump(end);
    }
    f.b.switch_to(end);
}

fn loop_statement(f: &mut Frame, repeated: &Loop) {
    let (header, end) = (f.b.new_block(), exit_here(f));
    enter(f, header);
    match repeated.unroll {
        cxx::Unroll::Unspecified => {}
        cxx::Unroll::Full => f.b.set_unroll(header, ir::Unroll::Full),
        cxx::Unroll::Count(count) => f.b.set_unroll(header, ir::Unroll::By(count.clamp(1, 1 << 16))),
    }
    let go_on_if_true = |f: &mut Frame| {
        let Some(condition) = repeated.condition else { return };
        let (stay, stop) = (f.b.new_block(), f.b.new_block());
        test(f, condition, stay, stop);
        f.b.switch_to(stop);
        cleanup::unwind(f, end.depth);
        f.b.jump(end.block);
        f.b.switch_to(stay);
    };
    cleanup::scope(f, |f| {
        if let Some(variable) = repeated.variable {
            cleanup::full_expression(f, |f| declare(f, variable, Lifetime::Scope));
        }
        if !repeated.body_first {
            go_on_if_true(f);
        }
        let next = exit_here(f);
        let outer = (f.jumps.break_to.replace(end), f.jumps.continue_to.replace(next));
        substatement(f, repeated.body);
        (f.jumps.break_to, f.jumps.continue_to) = outer;
        enter(f, next.block);
        repeated.step.into_iter().for_each(|step| cleanup::scope(f, |f| expression::discard(f, step)));
        if repeated.body_first {
            go_on_if_true(f);
        }
    });
    f.b.jump(header);
    f.b.switch_to(end.block);
}

fn switch(f: &mut Frame, value: &Expr, cases: &[(i128, i128)], has_default: bool, body: &Stmt) {
    let value = cleanup::scope(f, |f| scalar(f, value));
    let (value, end) = (f.stored_form(value), exit_here(f));
    let mut blocks: Vec<_> = cases.iter().map(|_| f.b.new_block()).collect();
    let mut single = Vec::new();
    for (&(low, high), &block) in cases.iter().zip(&blocks) {
        if low == high {
            single.push((low, block));
        } else if low < high {
            let (distance, next) = (f.with_constant(Binary::Sub, value, low), f.b.new_block());
            let is_within = f.compare_with(Compare::ULe, distance, high.wrapping_sub(low));
            f.b.branch(is_within, block, next);
            f.b.switch_to(next);
        }
    }
    let default = if has_default { f.b.new_block() } else { end.block };
    blocks.push(default);
    f.b.switch(value, &single, default);
    let outer = (f.jumps.break_to.replace(end), std::mem::replace(&mut f.jumps.cases, blocks));
    substatement(f, body);
    (f.jumps.break_to, f.jumps.cases) = outer;
    enter(f, end.block);
}

fn label(f: &mut Frame, name: Name) {
    let exit = exit_here(f);
    f.b.jump(exit.block);
    if let Some(Label::Awaited(jumps)) = f.jumps.labels.insert(name, Label::Placed(exit)) {
        for (block, pending) in jumps {
            f.b.switch_to(block);
            cleanup::run(f, pending.get(exit.depth..).unwrap_or_default());
            f.b.jump(exit.block);
        }
    }
    f.b.switch_to(exit.block);
}

fn goto(f: &mut Frame, name: Name) {
    match f.jumps.labels.entry(name).or_insert(Label::Awaited(Vec::new())) {
        &mut Label::Placed(exit) => leave(f, Some(exit)),
        Label::Awaited(jumps) => {
            let block = f.b.new_block();
            f.b.written_jump(block);
            jumps.push((block, f.cleanups.stack.clone()));
        }
    }
}

fn return_statement(f: &mut Frame, operand: Option<&Expr>) {
    let value = cleanup::scope(f, |f| match (f.returned, operand?) {
        (Returned::Scalar(ty), e) if !e.ty.is_void() => {
            let value = if f.p.is_reference(ty) { place(f, e).address } else { scalar(f, e) };
            Some(f.stored_form(value))
        }
        (Returned::Object(_), _) if f.named_result.is_some() => None,
        (Returned::Object(result), e) => {
            initialize(f, result.into(), e);
            None
        }
        (_, e) => {
            expression::discard(f, e);
            None
        }
    });
    cleanup::unwind_for_return(f);
    finish(f, value);
}

/// Returns from the function. Without a value that it needs, the result is undefined.
pub fn finish(f: &mut Frame, value: Option<ir::Value>) {
    let value = match f.returned {
        Returned::Scalar(ty) => value.or_else(|| Some(f.b.undef(abi::stored_type(f.p, ty)))),
        _ => None,
    };
    f.b.ret(value);
}

/// Tells the optimiser that nothing of the last iteration's object is left.
pub fn begin_lifetime(f: &mut Frame, object: Place, ty: Type) {
    if f.jumps.continue_to.is_some() && !(f.p.is_class(ty) && abi::is_empty_class(f.p, ty)) {
        f.b.forget(object.address);
    }
}

pub fn declare(f: &mut Frame, id: VariableId, lifetime: Lifetime) {
    let (p, variable) = (f.p, &f.p.variables[id]);
    let (ty, initializer) =
        (variable.ty, variable.run_time_initializer.filter(|it| !matches!(it.kind, ExprKind::Uninitialized)));
    if variable.storage != Storage::Automatic {
        debug::variable(f, id, Home::Static);
        return initializer.into_iter().for_each(|value| initialize_once(f, id, value));
    }
    if let (true, Some(object)) = (p.is_reference(ty), initializer) {
        let object = place(f, object);
        f.locals.insert(id, Local::Place(object));
        return debug::variable(f, id, Home::Elsewhere(object));
    }
    let (fixed, is_addressed) = (p.fixed_value(id), p.device.addressed.contains(&id));
    if let Some(value) = fixed
        && (!is_addressed || p.is_array(ty) && global::is_immutable(p, id))
        && !abi::is_aggregate(p, p.innermost_element(ty))
    {
        return debug::fixed_variable(f, id, value);
    }
    let is_in_memory = is_addressed || ty.is_volatile() || debug::is_shown(p, id);
    if let Some(value) = initializer.filter(|_| !is_in_memory && abi::launch_mode(p, ty) == abi::Mode::Scalar) {
        let undefined = f.b.undef(abi::value_type(p, ty));
        f.locals.insert(id, Local::Value(undefined));
        let values = evaluate(f, value);
        f.locals.extend(values.first().map(|&value| (id, Local::Value(value))));
        return;
    }
    let (object, lifetime) = match f.returned {
        Returned::Object(result) if f.named_result == Some(id) => (result, Lifetime::Result),
        _ => (local_storage(f, id), lifetime),
    };
    f.locals.insert(id, Local::Place(object));
    debug::variable(f, id, if lifetime == Lifetime::Result { Home::Elsewhere(object) } else { Home::Own(object) });
    initializer.into_iter().for_each(|value| initialize(f, object.into(), value));
    cleanup::push(f, object.into(), ty, lifetime);
}

fn local_storage(f: &mut Frame, id: VariableId) -> Place {
    let variable = &f.p.variables[id];
    let align = ir::Align::new(f.p.align_of(variable.ty).max(variable.alignment.unwrap_or(1)));
    let object = f.storage(f.p.size_of(variable.ty), align);
    begin_lifetime(f, object, variable.ty);
    Place { volatile: variable.ty.is_volatile(), ..object }
}

/// The first thread to arrive initialises a static local, and the others wait for it.
fn initialize_once(f: &mut Frame, id: VariableId, value: &Expr) {
    const READY: i64 = 2;
    let (guard, [fresh, busy, ready]) = (global::guard(f, id), [0, 1, READY].map(|state| f.int32(state)));
    let atomic = |op, order| Atomic { op, order, scope: Scope::Device };
    f.repeat(fresh, |f, _| {
        let state = f.b.atomic(atomic(AtomicOp::CompareExchange, Order::Acquire), ir::Type::I32, &[guard, fresh, busy]);
        let is_first = f.b.compare(Compare::Eq, state, fresh);
        f.when(is_first, |f| {
            let global = global::variable(f.unit, id);
            let object = Place::new(f.b.global(global), f.unit.module.globals[global].align);
            let outer = std::mem::replace(&mut f.in_static_initializer, true);
            cleanup::scope(f, |f| match f.p.is_reference(f.p.variables[id].ty) {
                true => {
                    let address = place(f, value).address;
                    f.write(object, address);
                }
                false => initialize(f, object.into(), value),
            });
            f.in_static_initializer = outer;
            f.b.atomic(atomic(AtomicOp::Store, Order::Release), ir::Type::I32, &[guard, ready]);
        });
        (state, f.b.compare(Compare::Eq, state, busy))
    });
}
