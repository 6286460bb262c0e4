//! Removes what no effect depends on.

use crate::Context;
use ir::{Body, Value};

pub fn run(_: Context, body: &mut Body) -> bool {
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
