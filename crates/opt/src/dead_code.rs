//! Removes what no effect depends on.

use crate::Context;
use ir::{Body, Op, Value};

pub fn run(_: Context, body: &mut Body) -> bool {
    merge_trivial_phis(body);
    let mut live = body.value_table(false);
    let mut pending: Vec<Value> =
        body.all_values().filter(|&value| body[value].op.effects().is_needed_without_uses()).collect();
    pending.iter().for_each(|&value| live[value] = true);
    let mut count = pending.len();
    while let Some(value) = pending.pop() {
        for &arg in &body[value].args {
            if !std::mem::replace(&mut live[arg], true) {
                pending.push(arg);
                count += 1;
            }
        }
    }
    for block in body.blocks.values_mut() {
        block.phis.retain(|&value| live[value]);
        block.insts.retain(|&value| live[value]);
    }
    // Every pass pays for the length of the value table.
    if body.values.len() > 2 * count + 256 {
        body.compact();
    }
    false
}

/// A sweep meets a loop's phis before it knows what comes round to them.
fn merge_trivial_phis(body: &mut Body) {
    let phis: Vec<Value> = body.blocks.values().flat_map(|block| &block.phis).copied().collect();
    let mut merge = |&phi: &Value| {
        let mut args = body[phi].args.iter().map(|&arg| body.resolve(arg)).filter(|&arg| arg != phi);
        let only = args.next().filter(|&first| args.all(|arg| arg == first) && body[phi].op == Op::Phi);
        only.inspect(|&only| body.replace(phi, only)).is_some()
    };
    let mut rounds = 0;
    while phis.iter().filter(|phi| merge(phi)).count() > 0 {
        rounds += 1;
    }
    if rounds > 0 {
        body.sweep();
    }
}
