//! The device runtime: the calls by which a kernel launches others.

use super::library::{self, Arguments, Function};
use crate::exec::nested::{Thread, Work};
use crate::exec::{Context, Launch};
use crate::fault::{Fault, FaultKind, Outcome};
use crate::lock;
use crate::memory::{BadRange, Kind, Memory};

const SUCCESS: u64 = 0;
const INVALID_VALUE: u64 = 1;
const NO_MEMORY: u64 = 2;
const INVALID_CONFIGURATION: u64 = 9;
const INVALID_FUNCTION: u64 = 98;
const TAIL_STREAM: u64 = 3;
/// Streams and events need no state, so all have this handle.
const HANDLE: u64 = 0x100;
const MAX_PARAMETER_BYTES: u64 = 32 << 10;
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 0xffff, 0xffff];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];

/// Each release of the interface has its own prefix.
pub fn function(name: &str, arguments: usize) -> Option<Function> {
    let name = name.strip_prefix("__cudaCDP2").or(name.strip_prefix("cuda"))?;
    Some(match (name.strip_suffix("_ptsz").unwrap_or(name), arguments) {
        ("GetParameterBufferV2", 4) => |context, lane, given| {
            let launch = configure(context, given.word(0), given.triple(1), given.triple(2), given.word(3) as u32)?;
            match launch {
                Ok(launch) => Ok(prepare(context, launch.parameters.len() as u64, Some(launch))),
                Err(error) => {
                    fail(context, lane, error);
                    Ok(0)
                }
            }
        },
        ("GetParameterBuffer", 2) => {
            |context, _, given| Ok(prepare(context, given.word(1).min(MAX_PARAMETER_BYTES), None))
        }
        ("LaunchDeviceV2", 2) => |context, lane, given| Ok(launch(context, lane, given.word(0), None, given.word(1))),
        ("LaunchDevice", 6) => |context, lane, given| {
            Ok(match configure(context, given.word(0), given.triple(2), given.triple(3), given.word(4) as u32)? {
                Ok(configured) => launch(context, lane, given.word(1), Some(configured), given.word(5)),
                Err(error) => fail(context, lane, error),
            })
        },
        ("StreamCreateWithFlags" | "EventCreateWithFlags", 2) => {
            |context, lane, given| answer(context, lane, given, 8, HANDLE)
        }
        ("StreamDestroy" | "EventDestroy" | "EventRecord" | "EventRecordWithFlags" | "StreamWaitEvent", _) => {
            |_, _, _| Ok(SUCCESS)
        }
        ("DeviceSynchronize", 0) => |context, _, _| context.grid.run_children().map(|()| SUCCESS),
        ("GetLastError", 0) => {
            |context, lane, _| Ok(lock(&context.grid.nest.errors).remove(&thread(context, lane)).unwrap_or(SUCCESS))
        }
        ("PeekAtLastError", 0) => |context, lane, _| {
            Ok(lock(&context.grid.nest.errors).get(&thread(context, lane)).map_or(SUCCESS, |&error| error))
        },
        ("GetErrorString", 1) => |context, _, given| Ok(text(context, error_words(given.word(0) as u32).1)),
        ("GetErrorName", 1) => |context, _, given| Ok(text(context, error_words(given.word(0) as u32).0)),
        ("GetDevice", 1) => |context, lane, given| answer(context, lane, given, 4, context.grid.launch.device.into()),
        ("GetDeviceCount", 1) => |context, lane, given| answer(context, lane, given, 4, 1),
        ("Malloc", 2) => |context, lane, given| match library::allocate(context, given.word(1), 1) {
            0 => Ok(fail(context, lane, NO_MEMORY)),
            address => answer(context, lane, given, 8, address),
        },
        ("Free", 1) => |context, lane, given| library::free(context, lane, given).map(|_| SUCCESS),
        ("MemcpyAsync", 5) => |context, lane, given| {
            let [to, from, length, stream] = [0, 1, 2, 4].map(|index| given.word(index));
            // SAFETY: both ranges are seen to lie in allocations first.
            Ok(queue_transfer(context, lane, stream, move |memory| {
                memory
                    .resolve(to, length)?
                    .and(memory.resolve(from, length)?)
                    .ok_or(BadRange)
                    .and_then(|_| unsafe { memory.copy(to, from, length) })
            }))
        },
        ("MemsetAsync", 4) => |context, lane, given| {
            let [to, byte, length, stream] = [0, 1, 2, 3].map(|index| given.word(index));
            Ok(queue_transfer(context, lane, stream, move |memory| memory.fill(to, byte as u8, length)))
        },
        _ => return None,
    })
}

fn thread(context: &Context, lane: usize) -> Thread {
    (context.block.id, context.thread_id(lane))
}

fn fail(context: &Context, lane: usize, error: u64) -> u64 {
    lock(&context.grid.nest.errors).insert(thread(context, lane), error);
    error
}

/// Stores a result through the first argument.
fn answer(context: &mut Context, lane: usize, given: &Arguments, bytes: u32, value: u64) -> Outcome<u64> {
    context.store_certain(lane, given.word(0), bytes, value).map(|()| SUCCESS)
}

fn error_words(error: u32) -> (&'static str, &'static str) {
    match error.into() {
        SUCCESS => ("cudaSuccess", "no error"),
        INVALID_VALUE => ("cudaErrorInvalidValue", "invalid argument"),
        NO_MEMORY => ("cudaErrorMemoryAllocation", "out of memory"),
        INVALID_CONFIGURATION => ("cudaErrorInvalidConfiguration", "invalid configuration argument"),
        INVALID_FUNCTION => ("cudaErrorInvalidDeviceFunction", "invalid device function"),
        _ => ("unrecognized error code", "unrecognized error code"),
    }
}

fn text(context: &Context, text: &'static str) -> u64 {
    let device = context.device();
    *lock(&device.texts).entry(text).or_insert_with(|| {
        let allocation = device.memory.allocate_labelled(text.len() as u64 + 1, Kind::Constant, "an error's text");
        // SAFETY: the allocation is longer than the text.
        allocation
            .inspect(|at| unsafe { at.host_pointer(at.start).copy_from(text.as_ptr(), text.len()) })
            .map_or(0, |at| at.start)
    })
}

fn configure(
    context: &Context,
    function: u64,
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
) -> Outcome<Result<Launch, u64>> {
    let parent = context.grid.launch;
    let routine = parent.kernel.program.routine_at(function);
    let Some(kernel) = routine.map(|routine| parent.kernel.owner.kernel_of(routine)).transpose()?.flatten() else {
        return Ok(Err(INVALID_FUNCTION));
    };
    let fits = |sizes: [u32; 3], most: [u32; 3]| sizes.iter().zip(most).all(|(size, most)| (1..=most).contains(size));
    let most = kernel.directive("maxntid").map_or(MAX_BLOCK[0], |sizes| sizes.iter().product());
    if !fits(grid, MAX_GRID) || !fits(block, MAX_BLOCK) || block.iter().product::<u32>() > most {
        return Ok(Err(INVALID_CONFIGURATION));
    } else if u64::from(shared) + kernel.shared_bytes > crate::exec::shared::CAPACITY.into() {
        return Ok(Err(INVALID_VALUE));
    }
    let length = kernel.parameters().last().map_or(0, |(offset, size)| offset + size).next_multiple_of(16);
    let launch = Launch::new(kernel, grid, block, vec![0; length]);
    Ok(Ok(Launch { dynamic_shared_bytes: shared, stack_limit: parent.stack_limit, device: parent.device, ..launch }))
}

fn prepare(context: &Context, bytes: u64, launch: Option<Launch>) -> u64 {
    let buffer = context.device().memory.allocate_labelled(bytes.max(1), Kind::Variable, "a launch's parameters");
    buffer.map_or(0, |buffer| {
        let start = buffer.start;
        lock(&context.grid.nest.prepared).insert(start, (buffer, launch));
        start
    })
}

fn launch(context: &Context, lane: usize, buffer: u64, given: Option<Launch>, stream: u64) -> u64 {
    let (buffer, prepared) = lock(&context.grid.nest.prepared).remove(&buffer).unzip();
    let Some(mut launch) = given.or(prepared.flatten()) else { return fail(context, lane, INVALID_VALUE) };
    if let Some(buffer) = buffer {
        let length = launch.parameters.len().min(buffer.size as usize);
        // SAFETY: neither is shorter.
        unsafe { buffer.host_pointer(buffer.start).copy_to(launch.parameters.as_mut_ptr(), length) };
        context.device().memory.free(buffer.start, &[Kind::Variable]);
    }
    queue(context, stream, Work::Launch(Box::new(launch)))
}

fn queue(context: &Context, stream: u64, work: Work) -> u64 {
    lock(&context.grid.nest.queues)[usize::from(stream == TAIL_STREAM)].push(work);
    SUCCESS
}

fn queue_transfer(
    context: &Context,
    lane: usize,
    stream: u64,
    run: impl FnOnce(&Memory) -> Result<(), BadRange> + Send + 'static,
) -> u64 {
    let memory = &context.device().memory;
    let fault: Box<Fault> =
        context.fault(FaultKind::IllegalAddress, 1 << lane, "a copy or fill that a kernel queues is out of bounds");
    queue(context, stream, Work::Other(Box::new(move || run(memory).or(Err(fault)))))
}
