//! The limit on how much analysis one kernel or one question may set off, which stops templates that multiply without end.
//!
//! It is not a limit on the file, since a file may hold any number of large kernels.

use crate::prelude::*;
use base::HashMap;

/// A CUTLASS kernel for sm_100 takes about a third of this.
const MOST_BYTES: usize = 1 << 30;
/// Each instantiation and substitution takes some scopes, and with them room in other tables.
const BYTES_FOR_A_SCOPE: usize = 128;

#[derive(Default)]
pub(crate) struct State {
    /// The volume from which the work in hand is counted.
    start: Option<usize>,
    /// The root from which each function was first reached.
    roots: HashMap<FunctionId, FunctionId>,
    spent: HashMap<FunctionId, usize>,
}

fn now(tu: &Tu) -> usize {
    tu.scopes.len() * BYTES_FOR_A_SCOPE + tu.arena.allocated_bytes() - tu.arena.chunk_capacity()
}

/// For work that can grow exponentially with the source.
pub(crate) fn check(tu: &mut Tu, pos: Pos) -> Sem<()> {
    match tu.volume.start {
        Some(start) if now(tu) > start + MOST_BYTES => {
            fatal!(tu, pos, "templates and initialisers grow past the limit of 1 GiB for one kernel")
        }
        _ => Ok(()),
    }
}

/// Counts `work` on its own, unless it is part of other work.
pub(crate) fn counted<'a, T>(tu: &mut Tu<'a>, pos: Pos, work: impl FnOnce(&mut Tu<'a>) -> Sem<T>) -> Sem<T> {
    let outer = tu.volume.start;
    tu.volume.start = outer.or_else(|| Some(now(tu)));
    let result = check(tu, pos).and_then(|()| work(tu));
    tu.volume.start = outer;
    result
}

/// Counts the work on a function towards the root that reached it through `user`.
pub(crate) fn charged<'a, T>(
    tu: &mut Tu<'a>,
    function: FunctionId,
    user: Option<FunctionId>,
    work: impl FnOnce(&mut Tu<'a>) -> T,
) -> T {
    let root = user.and_then(|user| tu.volume.roots.get(&user).copied()).unwrap_or(function);
    tu.volume.roots.insert(function, root);
    let start = now(tu).saturating_sub(tu.volume.spent.get(&root).copied().unwrap_or(0));
    let outer = tu.volume.start.replace(start);
    let result = work(tu);
    tu.volume.start = outer;
    let spent = now(tu).saturating_sub(start);
    tu.volume.spent.insert(root, spent);
    result
}
