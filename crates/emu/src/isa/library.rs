//! The functions that the driver provides to every kernel.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::{nested, printf};
use crate::code::Decoder;
use crate::exec::Context;
use crate::fault::{Fault, FaultKind, Outcome};
use crate::memory::Kind;
use crate::registers::{Dst, Src, lanes};

/// One lane's arguments, by their 32-bit words.
pub struct Arguments(Vec<SmallVec<[u32; 4]>>);

impl Arguments {
    pub fn word(&self, index: usize) -> u64 {
        self.members::<1>(index)[0]
    }

    /// Of a structure whose members have 64 bits.
    pub fn members<const N: usize>(&self, index: usize) -> [u64; N] {
        std::array::from_fn(|at| u64::from(self.part(index, 2 * at + 1)) << 32 | u64::from(self.part(index, 2 * at)))
    }

    pub fn triple(&self, index: usize) -> [u32; 3] {
        [0, 1, 2].map(|at| self.part(index, at))
    }

    fn part(&self, index: usize, at: usize) -> u32 {
        self.0.get(index).and_then(|words| words.get(at)).copied().unwrap_or(0)
    }
}

/// Runs for one lane.
pub type Function = fn(&mut Context, usize, &Arguments) -> Outcome<u64>;

fn provided(name: &str, arguments: usize) -> Option<Function> {
    Some(match (name, arguments) {
        ("vprintf", 2) => |context, lane, given| printf::print(context, lane, given.word(0), given.word(1)),
        ("malloc", 1) | ("__cuda_syscall_aligned_malloc", 2) => {
            |context, _, given| Ok(allocate(context, given.word(0), given.word(1)))
        }
        ("free", 1) => free,
        ("__assertfail", 5) => assertion_failed,
        _ => return nested::function(name, arguments),
    })
}

/// Emits a call of a function that the program does not define, or of the device runtime's. The host is asked for one
/// that the emulator lacks, and `missing` is the report if it cannot help.
pub fn call(d: &mut Decoder, name: &'static str, arguments: &[Vec<Src>], results: &[Vec<Dst>], missing: String) {
    let function = provided(name, arguments.len());
    d.function.uses_heap |= function.is_some() && (name.ends_with("malloc") || name.ends_with("Malloc"));
    d.function.prints |= name == "vprintf";
    let (arguments, result) = (arguments.to_vec(), results.first().cloned().unwrap_or_default());
    arguments.iter().flatten().for_each(|&src| _ = d.reading(src, 1));
    result.iter().for_each(|&dst| _ = d.writing(dst, 1));
    d.effect(move |context, mask| {
        let regs = context.regs;
        for lane in lanes(mask) {
            let value = |rows: &Vec<Src>| rows.iter().map(|&src| regs.word(src, lane)).collect();
            let given = Arguments(arguments.iter().map(value).collect());
            let returned = match function {
                Some(function) => function(context, lane, &given)?,
                None => {
                    let words: Vec<u64> = (0..given.0.len()).map(|index| given.word(index)).collect();
                    let answer = context.grid.host.call(name, &words);
                    answer.ok_or_else(|| context.fault(FaultKind::Unsupported, 1 << lane, &missing))?
                }
            };
            result.iter().zip([returned, returned >> 32]).for_each(|(&dst, word)| regs.set(dst, lane, word as u32));
        }
        Ok(())
    });
}

/// Returns 0 if the heap is full.
pub fn allocate(context: &Context, size: u64, align: u64) -> u64 {
    let (device, align) = (context.device(), align.checked_next_power_of_two().unwrap_or(1));
    let limit = device.heap_limit.load(Relaxed);
    let reserved = device.heap_used.fetch_update(Relaxed, Relaxed, |used| {
        used.checked_add(Kind::Heap.padded(size.min(u64::MAX / 2))).filter(|&sum| sum <= limit)
    });
    let allocation = reserved.ok().and_then(|_| device.memory.allocate_on_heap(size, align));
    allocation.map_or(0, |allocation| allocation.start)
}

pub fn free(context: &mut Context, lane: usize, given: &Arguments) -> Outcome<u64> {
    let (device, address) = (context.device(), given.word(0));
    match device.memory.free(address, &[Kind::Heap]) {
        Some(size) => Ok(device.heap_used.fetch_sub(Kind::Heap.padded(size), Relaxed)),
        None if address == 0 => Ok(0),
        None => Err(context
            .fault(FaultKind::IllegalAddress, 1 << lane, "free of a pointer that is not a live result of malloc")
            .note(format!("the address {address:#x} is {}", context.describe(address)))),
    }
}

/// The message is worded as the driver words it, since programs' tests look for it.
fn assertion_failed(context: &mut Context, lane: usize, given: &Arguments) -> Outcome<u64> {
    let mut text = |index: usize| {
        let bytes = printf::string(context, lane, given.word(index), usize::MAX);
        bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let (condition, file, line, function) = (text(0)?, text(1)?, given.word(2) as u32, text(3)?);
    let [block, thread] = [context.block.id, context.thread_id(lane)].map(|[x, y, z]| format!("[{x},{y},{z}]"));
    let headline =
        format!("{file}:{line}: {function}: block: {block}, thread: {thread} Assertion `{condition}` failed.");
    Err(Box::new(Fault { kind: FaultKind::Assertion, headline, notes: Vec::new() }))
}
