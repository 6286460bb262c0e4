//! The functions that the driver provides to every kernel.

use std::sync::atomic::Ordering::Relaxed;

use super::printf;
use crate::code::Decoder;
use crate::exec::Context;
use crate::fault::{Fault, FaultKind, Outcome};
use crate::memory::Kind;
use crate::registers::{Dst, Src, lanes};

/// Runs for one lane, given its arguments.
type Function = fn(&mut Context, usize, &[u64]) -> Outcome<u64>;

/// Emits a call of a provided function, if there is one with this name and these parameters.
pub fn call(d: &mut Decoder, name: &str, arguments: &[Vec<Src>], results: &[Vec<Dst>]) -> Option<()> {
    let function: Function = match (name, arguments.len()) {
        ("vprintf", 2) => |context, lane, arguments| printf::print(context, lane, arguments[0], arguments[1]),
        ("malloc", 1) | ("__cuda_syscall_aligned_malloc", 2) => malloc,
        ("free", 1) => free,
        ("__assertfail", 5) => assertion_failed,
        _ => return None,
    };
    d.function.uses_heap |= name.ends_with("malloc");
    d.function.prints |= name == "vprintf";
    let (arguments, result) = (arguments.to_vec(), results.first().cloned().unwrap_or_default());
    arguments.iter().flatten().for_each(|&src| _ = d.reading(src, 1));
    result.iter().for_each(|&dst| _ = d.writing(dst, 1));
    d.effect(move |context, mask| {
        let regs = context.regs;
        for lane in lanes(mask) {
            let value =
                |rows: &Vec<Src>| rows.iter().rfold(0, |value, &src| value << 32 | u64::from(regs.word(src, lane)));
            let returned = function(context, lane, &arguments.iter().map(value).collect::<Vec<_>>())?;
            result.iter().zip([returned, returned >> 32]).for_each(|(&dst, word)| regs.set(dst, lane, word as u32));
        }
        Ok(())
    });
    Some(())
}

fn malloc(context: &mut Context, _: usize, arguments: &[u64]) -> Outcome<u64> {
    let (device, size) = (context.device(), arguments[0]);
    let align = arguments.get(1).and_then(|align| align.checked_next_power_of_two()).unwrap_or(1);
    let limit = device.heap_limit.load(Relaxed);
    let reserved = device.heap_used.fetch_update(Relaxed, Relaxed, |used| {
        used.checked_add(Kind::Heap.padded(size.min(u64::MAX / 2))).filter(|&sum| sum <= limit)
    });
    let allocation = reserved.ok().and_then(|_| device.memory.allocate_on_heap(size, align));
    Ok(allocation.map_or(0, |allocation| allocation.start))
}

fn free(context: &mut Context, lane: usize, arguments: &[u64]) -> Outcome<u64> {
    let (device, address) = (context.device(), arguments[0]);
    match device.memory.free(address, &[Kind::Heap]) {
        Some(size) => Ok(device.heap_used.fetch_sub(Kind::Heap.padded(size), Relaxed)),
        None if address == 0 => Ok(0),
        None => Err(context
            .fault(FaultKind::IllegalAddress, 1 << lane, "free of a pointer that is not a live result of malloc")
            .note(format!("the address {address:#x} is {}", context.describe(address)))),
    }
}

/// The message is worded as the driver words it, since programs' tests look for it.
fn assertion_failed(context: &mut Context, lane: usize, arguments: &[u64]) -> Outcome<u64> {
    let mut text = |index: usize| {
        let bytes = printf::string(context, lane, arguments[index], usize::MAX);
        bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let (condition, file, line, function) = (text(0)?, text(1)?, arguments[2] as u32, text(3)?);
    let [block, thread] = [context.block.id, context.thread_id(lane)].map(|[x, y, z]| format!("[{x},{y},{z}]"));
    let headline =
        format!("{file}:{line}: {function}: block: {block}, thread: {thread} Assertion `{condition}` failed.");
    Err(Box::new(Fault { kind: FaultKind::Assertion, headline, notes: Vec::new() }))
}
