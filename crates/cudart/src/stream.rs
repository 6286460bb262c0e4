//! Streams and events, and the capture of their work into graphs.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;

use crate::error::{self, Error, Status, require};
use crate::ffi::{Handles, Out};
use crate::graph::{self, GRAPHS};
use crate::process;

/// Something that a stream or a graph does.
pub type Work = Arc<dyn Fn() -> Status + Send + Sync>;

const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;
const EVENT_DISABLES_TIMING: u32 = 2;
pub const PRIORITIES: [i32; 2] = [0, -5];

#[derive(Clone, Copy, Default)]
struct Stream {
    flags: u32,
    priority: i32,
    /// The graph that its work goes to, and whether the capture began here.
    capture: Option<(u64, bool)>,
}

#[derive(Clone, Copy)]
struct Event {
    flags: u32,
    recorded: Option<Instant>,
    captured_by: Option<u64>,
}

static STREAMS: Handles<Stream> = Handles::new();
static EVENTS: Handles<Event> = Handles::new();

thread_local! {
    static DEFAULT: u64 = STREAMS.add(Stream::default());
}

/// The default streams differ only in whether they can capture, so each thread has one for them all.
fn with_stream<R>(handle: u64, use_it: impl FnOnce(&mut Stream) -> R) -> Status<R> {
    STREAMS.with(if handle <= PER_THREAD { DEFAULT.with(|default| *default) } else { handle }, use_it)
}

pub fn capturing(stream: u64) -> Status<Option<u64>> {
    with_stream(stream, |stream| stream.capture.map(|(graph, _)| graph))
}

/// Does some work, unless a kernel has faulted.
pub fn perform(work: &dyn Fn() -> Status) -> Status {
    error::usable()?;
    if error::has_faulted() { Ok(()) } else { work() }
}

pub fn submit(stream: u64, work: impl Fn() -> Status + Send + Sync + 'static) -> Status {
    match capturing(stream)? {
        Some(graph) => graph::capture(graph, Arc::new(work)),
        None => perform(&work),
    }
}

/// Waits for the device, which shows what its kernels printed and how they ended.
pub fn synchronise() -> Status {
    process::show_output();
    error::notice_fault()
}

fn wait_for(stream: u64) -> Status {
    match capturing(stream)? {
        Some(graph) => GRAPHS.with(graph, |graph| graph.is_invalid = true).and(Err(Error::StreamCaptureUnsupported)),
        None => synchronise(),
    }
}

fn create(handle: Out<u64>, flags: u32, priority: i32) -> Status {
    error::usable().and(require(flags <= 1, Error::InvalidValue))?;
    handle.set(STREAMS.add(Stream { flags, priority: priority.clamp(PRIORITIES[1], PRIORITIES[0]), capture: None }))
}

fn create_event(handle: Out<u64>, flags: u32) -> Status {
    error::usable().and(require(flags < 8, Error::InvalidValue))?;
    handle.set(EVENTS.add(Event { flags, recorded: None, captured_by: None }))
}

fn begin_capture(stream: u64) -> Status {
    require(stream != LEGACY, Error::StreamCaptureUnsupported)?;
    require(capturing(stream)?.is_none(), Error::IllegalState)?;
    let graph = GRAPHS.add(graph::Graph::default());
    with_stream(stream, |stream| stream.capture = Some((graph, true)))
}

fn end_capture(stream: u64, result: Out<u64>) -> Status {
    let (graph, began_here) = with_stream(stream, |stream| stream.capture)?.ok_or(Error::IllegalState)?;
    require(began_here, Error::StreamCaptureUnmatched)?;
    STREAMS.for_each(|stream| stream.capture = stream.capture.filter(|&(other, _)| other != graph));
    EVENTS.for_each(|event| event.captured_by = event.captured_by.filter(|&other| other != graph));
    if GRAPHS.with(graph, |graph| graph.is_invalid)? {
        result.set_if_wanted(0);
        return GRAPHS.remove(graph).and(Err(Error::StreamCaptureInvalidated));
    }
    result.set(graph)
}

fn capture_information(stream: u64, status: Out<i32>, id: Out<u64>, graph: Out<u64>) -> Status {
    let Some(captured) = capturing(stream)? else { return status.set(0) };
    id.set_if_wanted(captured);
    graph.set_if_wanted(captured);
    status.set(1 + GRAPHS.with(captured, |graph| i32::from(graph.is_invalid))?)
}

fn record(event: u64, stream: u64, flags: u32) -> Status {
    let is_external = flags & 1 == 1;
    match capturing(stream)? {
        Some(graph) if !is_external => EVENTS.with(event, |event| event.captured_by = Some(graph)),
        _ => EVENTS.get(event).and_then(|_| {
            error::usable()?;
            submit(stream, move || EVENTS.with(event, |event| event.recorded = Some(Instant::now())))
        }),
    }
}

api! {
    fn cudaStreamCreate(handle: Out<u64>) { create(handle, 0, 0) }
    fn cudaStreamCreateWithFlags(handle: Out<u64>, flags: u32) { create(handle, flags, 0) }
    fn cudaStreamCreateWithPriority(handle: Out<u64>, flags: u32, priority: i32) { create(handle, flags, priority) }
    fn cudaStreamDestroy(stream: u64) { STREAMS.remove(stream).map(drop) }
    fn cudaStreamSynchronize | cudaStreamSynchronize_ptsz | cudaStreamQuery | cudaStreamQuery_ptsz(stream: u64) { wait_for(stream) }
    fn cudaStreamGetFlags | cudaStreamGetFlags_ptsz(stream: u64, flags: Out<u32>) { flags.set(with_stream(stream, |s| s.flags)?) }
    fn cudaStreamGetPriority | cudaStreamGetPriority_ptsz(stream: u64, priority: Out<i32>) {
        priority.set(with_stream(stream, |stream| stream.priority)?)
    }
    fn cudaStreamGetId | cudaStreamGetId_ptsz(stream: u64, id: Out<u64>) { capturing(stream).and(id.set(stream)) }
    fn cudaStreamGetDevice | cudaStreamGetDevice_ptsz(stream: u64, device: Out<i32>) { capturing(stream).and(device.set(0)) }
    /// These tune caches and page migration.
    fn cudaStreamSetAttribute | cudaStreamSetAttribute_ptsz | cudaStreamAttachMemAsync | cudaStreamAttachMemAsync_ptsz(stream: u64) {
        capturing(stream).map(drop)
    }
    fn cudaStreamWaitEvent | cudaStreamWaitEvent_ptsz(stream: u64, event: u64) {
        let joined = EVENTS.get(event)?.captured_by.map(|graph| (graph, false));
        with_stream(stream, |stream| stream.capture = stream.capture.or(joined)).and(error::usable())
    }
    fn cudaLaunchHostFunc | cudaLaunchHostFunc_ptsz(stream: u64, function: Option<extern "C" fn(*mut c_void)>, data: usize) {
        let function = function.ok_or(Error::InvalidValue)?;
        submit(stream, move || {
            function(data as *mut c_void);
            Ok(())
        })
    }
    fn cudaStreamAddCallback | cudaStreamAddCallback_ptsz(stream: u64, callback: Option<extern "C" fn(u64, i32, usize)>, data: usize) {
        let callback = callback.ok_or(Error::InvalidValue)?;
        require(capturing(stream)?.is_none(), Error::StreamCaptureUnsupported)?;
        callback(stream, synchronise().map_or_else(|error| error as i32, |()| 0), data);
        Ok(())
    }

    fn cudaStreamBeginCapture(stream: u64) { begin_capture(stream.max(LEGACY)) }
    fn cudaStreamBeginCapture_ptsz(stream: u64) { begin_capture(stream) }
    fn cudaStreamEndCapture | cudaStreamEndCapture_ptsz(stream: u64, graph: Out<u64>) { end_capture(stream, graph) }
    fn cudaStreamIsCapturing | cudaStreamIsCapturing_ptsz(stream: u64, status: Out<i32>) {
        capture_information(stream, status, Out::NOWHERE, Out::NOWHERE)
    }
    fn warpcc_capture_information | cudaStreamGetCaptureInfo_v2 | cudaStreamGetCaptureInfo_v2_ptsz(
        stream: u64, status: Out<i32>, id: Out<u64>, graph: Out<u64>
    ) {
        capture_information(stream, status, id, graph)
    }
    /// No call is refused for being unsafe during a capture, so the mode makes no difference.
    fn cudaThreadExchangeStreamCaptureMode() { Ok(()) }

    fn cudaEventCreate(handle: Out<u64>) { create_event(handle, 0) }
    fn cudaEventCreateWithFlags(handle: Out<u64>, flags: u32) { create_event(handle, flags) }
    fn cudaEventDestroy(event: u64) { EVENTS.remove(event).map(drop) }
    fn cudaEventRecord | cudaEventRecord_ptsz(event: u64, stream: u64) { record(event, stream, 0) }
    fn cudaEventRecordWithFlags | cudaEventRecordWithFlags_ptsz(event: u64, stream: u64, flags: u32) { record(event, stream, flags) }
    fn cudaEventSynchronize | cudaEventQuery(event: u64) {
        require(EVENTS.get(event)?.captured_by.is_none(), Error::CapturedEvent)?;
        synchronise()
    }
    fn cudaEventElapsedTime | cudaEventElapsedTime_v2(milliseconds: Out<f32>, start: u64, end: u64) {
        error::usable()?;
        let time = |event| {
            let event: Event = EVENTS.get(event)?;
            event.recorded.filter(|_| event.flags & EVENT_DISABLES_TIMING == 0).ok_or(Error::InvalidResourceHandle)
        };
        let (start, end) = (time(start)?, time(end)?);
        milliseconds.set(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
}
