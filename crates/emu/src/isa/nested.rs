//! The device runtime: the calls by which a kernel launches others.

use std::fmt;
use std::sync::Arc;

use super::library::{self, Arguments, Function};
use crate::code::Site;
use crate::exec::nested::{Object, Rows, Thread, Transfer, Work};
use crate::exec::{Context, Launch, NodeUpdate, Question, Shape};
use crate::fault::{FaultKind, Outcome};
use crate::memory::Kind;
use crate::registers::LANES;
use crate::{Kernel, lock};

const SUCCESS: u64 = 0;
const INVALID_VALUE: u64 = 1;
const NO_MEMORY: u64 = 2;
const INVALID_CONFIGURATION: u64 = 9;
const INVALID_PITCH: u64 = 12;
const INVALID_FUNCTION: u64 = 98;
/// The device runtime has a version of its own.
const VERSION: u64 = 6000;
const FOUR_BYTE_BANKS: u64 = 1;
/// The start of `cudaFuncAttributes`: each member's number as an attribute, and its bytes.
const KERNEL_ATTRIBUTES: [(i32, u32); 7] = [(1, 8), (2, 8), (3, 8), (0, 4), (4, 4), (5, 4), (6, 4)];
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
            |context, lane, given| answer(context, lane, given, 8, create(context))
        }
        ("StreamDestroy" | "EventDestroy", 1) => |_, _, _| Ok(SUCCESS),
        ("EventRecord", 2) | ("EventRecordWithFlags", 3) => |context, lane, given| {
            Ok(follow(context, Some(Object::Created(given.word(0))), stream(context, lane, given.word(1))))
        },
        ("StreamWaitEvent", 3) => |context, lane, given| {
            Ok(follow(context, stream(context, lane, given.word(0)), Some(Object::Created(given.word(1)))))
        },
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
        ("GetDeviceCount", 1) => |context, lane, given| ask(context, lane, given.word(0), 4, Question::Devices),
        ("RuntimeGetVersion", 1) => |context, lane, given| answer(context, lane, given, 4, VERSION),
        ("DeviceGetSharedMemConfig", 1) => |context, lane, given| answer(context, lane, given, 4, FOUR_BYTE_BANKS),
        ("DeviceGetCacheConfig", 1) => {
            |context, lane, given| ask(context, lane, given.word(0), 4, Question::CacheConfiguration)
        }
        ("DeviceGetLimit", 2) => {
            |context, lane, given| ask(context, lane, given.word(0), 8, Question::Limit(given.word(1) as u32))
        }
        ("DeviceGetAttribute", 3) => |context, lane, given| {
            ask(context, lane, given.word(0), 4, Question::Attribute(given.word(1) as u32, given.word(2) as i32))
        },
        ("FuncGetAttributes", 2) => |context, lane, given| {
            let Some(kernel) = kernel_at(context, given.word(1))? else {
                return Ok(fail(context, lane, INVALID_FUNCTION));
            };
            let (mut at, mut status) = (given.word(0), SUCCESS);
            for (which, bytes) in KERNEL_ATTRIBUTES {
                status = ask(context, lane, at, bytes, Question::KernelAttribute(&kernel, which))?;
                at += u64::from(bytes);
            }
            Ok(status)
        },
        ("OccupancyMaxActiveBlocksPerMultiprocessor", 4)
        | ("OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 5) => |context, lane, given| {
            let Some(kernel) = kernel_at(context, given.word(1))? else {
                return Ok(fail(context, lane, INVALID_FUNCTION));
            };
            let question =
                Question::BlocksPerMultiprocessor(&kernel, (given.word(2) as i32).max(0) as u64, given.word(3));
            ask(context, lane, given.word(0), 4, question)
        },
        ("Malloc", 2) => |context, lane, given| match library::allocate(context, given.word(1), 1) {
            0 => Ok(fail(context, lane, NO_MEMORY)),
            address => answer(context, lane, given, 8, address),
        },
        ("Free", 1) => |context, lane, given| library::free(context, lane, given).map(|_| SUCCESS),
        ("MemcpyAsync", 5) => |context, lane, given| {
            let [to, from, length, stream] = [0, 1, 2, 4].map(|index| given.word(index));
            Ok(transfer(context, lane, [to, 0, 0], Ok([from, 0, 0]), [length, 1, 1], stream))
        },
        ("Memcpy2DAsync", 8) => |context, lane, given| {
            let [to, to_pitch, from, from_pitch, width, height, _, stream] = std::array::from_fn(|at| given.word(at));
            Ok(transfer(context, lane, [to, to_pitch, 0], Ok([from, from_pitch, 0]), [width, height, 1], stream))
        },
        ("Memcpy3DAsync", 2) => copy_in_three_dimensions,
        ("MemsetAsync", 4) => |context, lane, given| {
            let [to, byte, length, stream] = std::array::from_fn(|at| given.word(at));
            Ok(transfer(context, lane, [to, 0, 0], Err(byte as u8), [length, 1, 1], stream))
        },
        ("Memset2DAsync", 6) => |context, lane, given| {
            let [to, pitch, byte, width, height, stream] = std::array::from_fn(|at| given.word(at));
            Ok(transfer(context, lane, [to, pitch, 0], Err(byte as u8), [width, height, 1], stream))
        },
        ("Memset3DAsync", 4) => |context, lane, given| {
            let (to, byte) = (rows(given.members(0), [0; 3]), given.word(1) as u8);
            Ok(transfer(context, lane, to, Err(byte), given.members(2), given.word(3)))
        },
        ("GraphKernelNodeSetEnabled", 2) => {
            |context, lane, given| update(context, lane, given.word(0), NodeUpdate::Enabled(given.word(1) as u8 != 0))
        }
        ("GraphKernelNodeSetGridDim", 2) => {
            |context, lane, given| update(context, lane, given.word(0), NodeUpdate::Grid(given.triple(1)))
        }
        ("GraphKernelNodeSetParam", 4) => {
            |context, lane, given| update_parameters(context, lane, given.word(0), [2, 1, 3].map(|at| given.word(at)))
        }
        ("GraphKernelNodeUpdatesApply", 2) => apply_updates,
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

/// Stores the host's answer, if it has any bytes.
fn ask(context: &mut Context, lane: usize, out: u64, bytes: u32, question: Question) -> Outcome<u64> {
    match context.grid.host.answer(question) {
        Some(Ok(_)) if bytes == 0 => Ok(SUCCESS),
        Some(Ok(value)) => context.store_certain(lane, out, bytes, value).map(|()| SUCCESS),
        Some(Err(error)) => Ok(fail(context, lane, error.into())),
        None => Err(context.fault(FaultKind::Unsupported, 1 << lane, "no runtime is there to answer this call")),
    }
}

fn create(context: &Context) -> u64 {
    lock(&context.grid.nest.queues).create()
}

/// Nothing for the stream of tail launches.
fn stream(context: &Context, lane: usize, handle: u64) -> Option<Object> {
    const PER_THREAD: u64 = 2;
    const TAIL: u64 = 3;
    const FIRE_AND_FORGET: u64 = 4;
    Some(match handle {
        ..PER_THREAD => Object::OfBlock(context.block.id),
        PER_THREAD => Object::OfThread(thread(context, lane)),
        TAIL => return None,
        FIRE_AND_FORGET => Object::Created(create(context)),
        _ => Object::Created(handle),
    })
}

fn follow(context: &Context, later: Option<Object>, earlier: Option<Object>) -> u64 {
    later.zip(earlier).inspect(|&(later, earlier)| lock(&context.grid.nest.queues).follow(later, earlier));
    SUCCESS
}

fn kernel_at(context: &Context, address: u64) -> Outcome<Option<Kernel>> {
    let parent = &context.grid.launch.kernel;
    Ok(parent.program.routine_at(address).map(|routine| parent.owner.kernel_of(routine)).transpose()?.flatten())
}

fn error_words(error: u32) -> (&'static str, &'static str) {
    match error.into() {
        SUCCESS => ("cudaSuccess", "no error"),
        INVALID_VALUE => ("cudaErrorInvalidValue", "invalid argument"),
        NO_MEMORY => ("cudaErrorMemoryAllocation", "out of memory"),
        INVALID_CONFIGURATION => ("cudaErrorInvalidConfiguration", "invalid configuration argument"),
        INVALID_PITCH => ("cudaErrorInvalidPitchValue", "invalid pitch argument"),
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
    let Some(kernel) = kernel_at(context, function)? else { return Ok(Err(INVALID_FUNCTION)) };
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

fn launch(context: &mut Context, lane: usize, buffer: u64, given: Option<Launch>, stream: u64) -> u64 {
    let (buffer, prepared) = lock(&context.grid.nest.prepared).remove(&buffer).unzip();
    let Some(mut launch) = given.or(prepared.flatten()) else { return fail(context, lane, INVALID_VALUE) };
    if let Some(buffer) = buffer {
        let length = launch.parameters.len().min(buffer.size as usize);
        // SAFETY: neither is shorter.
        unsafe { buffer.host_pointer(buffer.start).copy_to(launch.parameters.as_mut_ptr(), length) };
        context.device().memory.free(buffer.start, &[Kind::Variable]);
    }
    queue(context, lane, stream, Work::Launch(Box::new(launch)))
}

/// How a report names the work that a call has queued.
struct Call(Site);

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the call at {}", self.0.own_position())
    }
}

fn queue(context: &mut Context, lane: usize, handle: u64, work: Work) -> u64 {
    let (stream, mut heard) = (stream(context, lane, handle), Default::default());
    context.order(1 << lane, |order, who| heard = order.heard(who));
    context.grid.nest.queue(work, stream, Arc::new(Call(context.op.info.site.clone())), heard);
    SUCCESS
}

/// Takes a `cudaPitchedPtr` and a position.
fn rows([start, pitch, _, height]: [u64; 4], [x, y, z]: [u64; 3]) -> Rows {
    let slice = pitch.wrapping_mul(height);
    [[x, y.wrapping_mul(pitch), z.wrapping_mul(slice)].into_iter().fold(start, u64::wrapping_add), pitch, slice]
}

fn copy_in_three_dimensions(context: &mut Context, lane: usize, given: &Arguments) -> Outcome<u64> {
    let mut member = |at: u64| context.load_certain(lane, given.word(0) + 8 * at, 8, "a copy's parameters come from");
    // Each side of a `cudaMemcpy3DParms` has an array, a position and a pointer. The size follows.
    let members = (0..19).map(&mut member).collect::<Outcome<Vec<u64>>>()?;
    if members[0] != 0 || members[8] != 0 {
        return Ok(fail(context, lane, INVALID_VALUE));
    }
    let side =
        |at: usize| rows(std::array::from_fn(|i| members[at + 4 + i]), std::array::from_fn(|i| members[at + 1 + i]));
    Ok(transfer(context, lane, side(8), Ok(side(0)), [members[16], members[17], members[18]], given.word(1)))
}

fn transfer(context: &mut Context, lane: usize, to: Rows, from: Result<Rows, u8>, size: [u64; 3], stream: u64) -> u64 {
    if size[1] > 1 && [to].iter().chain(&from).any(|&[_, pitch, _]| pitch < size[0]) {
        return fail(context, lane, if from.is_ok() { INVALID_PITCH } else { INVALID_VALUE });
    }
    let message = "a copy or fill that a kernel queues is out of bounds";
    let fault = context.fault(FaultKind::IllegalAddress, 1 << lane, message);
    queue(context, lane, stream, Work::Transfer(Box::new(Transfer { to, from, size, fault })))
}

fn update(context: &mut Context, lane: usize, node: u64, update: NodeUpdate) -> Outcome<u64> {
    ask(context, lane, 0, 0, Question::Update(node, update))
}

fn update_parameters(context: &mut Context, lane: usize, node: u64, [from, offset, size]: [u64; 3]) -> Outcome<u64> {
    if offset.saturating_add(size) > MAX_PARAMETER_BYTES {
        return Ok(fail(context, lane, INVALID_VALUE));
    }
    // They may have padding, which is not initialised.
    let (shape, mut bytes) = (Shape::new(1, 1, None).expect("a byte can be accessed"), Vec::new());
    for at in 0..size {
        context.load_slowly(&[from.wrapping_add(at); LANES], 1 << lane, shape)?;
        bytes.push(context.worker.data.rows[0].0[lane] as u8);
    }
    update(context, lane, node, NodeUpdate::Parameters(offset as usize, bytes))
}

/// A `cudaGraphKernelNodeUpdate` has the node, the field, and from byte 16 a union of the values.
fn apply_updates(context: &mut Context, lane: usize, given: &Arguments) -> Outcome<u64> {
    for start in (0..given.word(1)).map(|index| given.word(0) + 40 * index) {
        let mut member = |at: u64, bytes| context.load_certain(lane, start + at, bytes, "a node's update comes from");
        let (node, field) = (member(0, 8)?, member(8, 4)?);
        let status = match field {
            1 => {
                let grid = [member(16, 4)?, member(20, 4)?, member(24, 4)?].map(|size| size as u32);
                update(context, lane, node, NodeUpdate::Grid(grid))?
            }
            2 => {
                let value = [member(16, 8)?, member(24, 8)?, member(32, 8)?];
                update_parameters(context, lane, node, value)?
            }
            3 => member(16, 4).and_then(|value| update(context, lane, node, NodeUpdate::Enabled(value != 0)))?,
            _ => fail(context, lane, INVALID_VALUE),
        };
        if status != SUCCESS {
            return Ok(status);
        }
    }
    Ok(SUCCESS)
}
