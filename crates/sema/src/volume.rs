//! The limit on how much analysis one kernel or one question may set off, which stops templates that multiply without end.
//!
//! It is not a limit on the file, since a file may hold any number of large kernels.

use crate::prelude::*;
use base::HashMap;

/// A CUTLASS kernel for sm_100 takes about a third of this.
const MOST_BYTES: usize = 1 << 30;
/// Each instantiation and substitution takes some scopes, and with them room in other tables.
const BYTES_FOR_A_SCOPE: usize = 128;
const MOST_FUNCTIONS: usize = 1 << 18;
/// Three quarters of the stack that the driver gives. Only a declaration that needs itself gets this far.
const MOST_STACK: usize = 384 << 20;

#[derive(Clone, Copy)]
struct Start {
    volume: usize,
    stack: usize,
}

#[derive(Clone, Copy, Default)]
struct Spent {
    volume: usize,
    functions: usize,
}

#[derive(Default)]
pub(crate) struct State {
    /// From where the work in hand is counted.
    start: Option<Start>,
    /// The root from which each function was first reached.
    roots: HashMap<FunctionId, FunctionId>,
    spent: HashMap<FunctionId, Spent>,
}

fn now(tu: &Tu) -> usize {
    tu.scopes.len() * BYTES_FOR_A_SCOPE + tu.arena.allocated_bytes() - tu.arena.chunk_capacity()
}

fn stack_position() -> usize {
    let local = 0_u8;
    (&raw const local).addr()
}

/// For work that can grow exponentially with the source, or lead back to itself.
pub(crate) fn check(tu: &mut Tu, pos: Pos) -> Sem<()> {
    match tu.volume.start {
        Some(start) if start.stack.abs_diff(stack_position()) > MOST_STACK => {
            over_limit!(tu, pos, "this depends on itself, or nests deeper than the limit of the stack")
        }
        Some(start) if now(tu) > start.volume + MOST_BYTES => {
            over_limit!(tu, pos, "templates and initialisers grow past the limit of 1 GiB for one kernel")
        }
        _ => Ok(()),
    }
}

/// Counts `work` on its own, unless it is part of other work.
pub(crate) fn counted<'a, T>(tu: &mut Tu<'a>, pos: Pos, work: impl FnOnce(&mut Tu<'a>) -> Sem<T>) -> Sem<T> {
    let outer = tu.volume.start;
    tu.volume.start = outer.or_else(|| Some(Start { volume: now(tu), stack: stack_position() }));
    let result = check(tu, pos).and_then(|()| work(tu));
    tu.volume.start = outer;
    result
}

/// Counts the work on a function towards the root that reached it through `user`.
pub(crate) fn charged<'a>(
    tu: &mut Tu<'a>,
    function: FunctionId,
    user: Option<FunctionId>,
    work: impl FnOnce(&mut Tu<'a>) -> Sem<()>,
) -> Sem<()> {
    let root = user.and_then(|user| tu.volume.roots.get(&user).copied()).unwrap_or(function);
    tu.volume.roots.insert(function, root);
    let spent = tu.volume.spent.get(&root).copied().unwrap_or_default();
    if spent.functions == MOST_FUNCTIONS {
        let pos = tu.functions[function].pos;
        return over_limit!(tu, pos, "{} reaches more functions than the limit of {}", root, MOST_FUNCTIONS);
    }
    let start = now(tu).saturating_sub(spent.volume);
    let outer = tu.volume.start.replace(Start { volume: start, stack: stack_position() });
    let result = work(tu);
    tu.volume.start = outer;
    let spent = Spent { volume: now(tu).saturating_sub(start), functions: spent.functions + 1 };
    tu.volume.spent.insert(root, spent);
    result
}
