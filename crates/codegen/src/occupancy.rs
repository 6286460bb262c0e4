//! A kernel with barriers needs a third block on the multiprocessor to keep it busy while two wait. Given only a block
//! size, ptxas may settle for two and spend the spare registers, so this asks for three where they are known to fit.

use crate::Unit;
use crate::registers::Registers;
use ir::{Block, Body, Effects, Kernel, Op, Space, Storage, Symbol};

const BLOCKS: u32 = 3;
/// Of one multiprocessor, from sm_80 on.
const REGISTERS: u32 = 1 << 16;
const THREADS: u32 = 1536;
const SHARED_BYTES: u64 = 96 << 10;
/// Smaller blocks get so many registers that the limit would bind only kernels that want them all.
const FEWEST_THREADS: u32 = 256;
/// What ptxas needs besides the values that are live in the IR.
const SPARE: u32 = 4;

pub fn blocks_to_ask_for(unit: &Unit, kernel: Kernel, body: &Body, order: &[Block]) -> Option<u32> {
    let is_free = kernel.max_registers.is_none() && !unit.target.relocatable;
    let threads = kernel.max_threads.filter(|threads| (FEWEST_THREADS..=THREADS / BLOCKS).contains(threads))?;
    if !is_free || unit.target.opt_level < 2 || unit.target.arch.sm < 80 || !has_barriers_but_no_calls(unit, body) {
        return None;
    }
    shared_bytes(unit, body).filter(|bytes| bytes * u64::from(BLOCKS) <= SHARED_BYTES)?;
    let limit = |blocks: u32| REGISTERS / (blocks * threads.next_multiple_of(32)) / 8 * 8;
    let needed = Registers::most_live(unit.module, body, order) + SPARE;
    // Where more blocks might fit, ptxas must stay free to aim for them.
    (limit(BLOCKS + 1) + 2 * SPARE < needed && needed <= limit(BLOCKS)).then_some(BLOCKS)
}

fn has_barriers_but_no_calls(unit: &Unit, body: &Body) -> bool {
    let ops = || body.all_values().map(|value| body[value].op);
    ops().any(|op| matches!(op, Op::Asm(asm, Effects::ALL) if unit.module.asm_summaries[asm].is_block_barrier))
        && !ops().any(|op| matches!(op, Op::Call(..) | Op::CallIndirect(_)))
}

/// `None` if the launch decides.
fn shared_bytes(unit: &Unit, body: &Body) -> Option<u64> {
    let mut globals = base::HashSet::default();
    body.each_symbol(&mut |symbol, _| globals.extend(if let Symbol::Global(id) = symbol { Some(id) } else { None }));
    let shared =
        globals.into_iter().map(|id| &unit.module.globals[id]).filter(|global| global.storage.space() == Space::Shared);
    shared.map(|global| (global.storage == Storage::Shared).then_some(global.size)).sum()
}
