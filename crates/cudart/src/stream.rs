//! Streams and events, and the capture of their work into graphs.

use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use crate::backlog::{self, Lane, Marker};
use crate::error::{self, Error, Status, require};
use crate::ffi::{Handles, Out};
use crate::graph::{self, GRAPHS};
use crate::process;

/// Something that a stream or a graph does.
pub type Work = Arc<dyn Fn() -> Status + Send + Sync>;

pub type HostFunction = extern "C" fn(usize);

const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;
const NON_BLOCKING: u32 = 1;
const EVENT_DISABLES_TIMING: u32 = 2;
pub const PRIORITIES: [i32; 2] = [0, -5];

#[derive(Clone)]
struct Capture {
    graph: u64,
    began_here: bool,
    /// For each stream, how many of its captured nodes come before this point.
    follows: FxHashMap<u64, usize>,
}

impl Capture {
    fn beginning(graph: u64) -> Capture {
        Capture { graph, began_here: true, follows: FxHashMap::default() }
    }
}

#[derive(Clone, Default)]
struct Stream {
    flags: u32,
    priority: i32,
    capture: Option<Capture>,
}

#[derive(Clone)]
struct Event {
    flags: u32,
    recorded: Option<Instant>,
    /// The unfinished work that came before its latest record.
    after: Vec<Marker>,
    capture: Option<Capture>,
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
    with_stream(stream, |stream| stream.capture.as_ref().map(|capture| capture.graph))
}

/// Fails, and spoils their graphs, if any of the chosen streams is capturing.
fn forbid_captures(is_affected: impl Fn(&Stream) -> bool, error: Error) -> Status {
    let mut graphs = Vec::new();
    STREAMS.for_each(|stream| graphs.extend(stream.capture.as_ref().filter(|_| is_affected(stream)).map(|c| c.graph)));
    graphs.iter().try_for_each(|&graph| GRAPHS.with(graph, |graph| graph.is_invalid = true))?;
    require(graphs.is_empty(), error)
}

/// Comes before a call that waits for the legacy stream, which waits for all blocking streams.
pub fn synchronise_legacy() -> Status {
    forbid_captures(|stream| stream.flags != NON_BLOCKING, Error::StreamCaptureImplicit)?;
    wait_until(&backlog::ends(Some(Lane::Legacy)))
}

pub fn synchronise_device() -> Status {
    forbid_captures(|_| true, Error::StreamCaptureUnsupported).and_then(|()| synchronise())
}

/// Does some work, unless a kernel has faulted.
pub fn perform(work: &dyn Fn() -> Status) -> Status {
    error::usable()?;
    if error::has_faulted() { Ok(()) } else { work() }
}

pub fn lane(handle: u64) -> Status<Lane> {
    with_stream(handle, |stream| match stream.flags {
        _ if handle <= PER_THREAD => Lane::Legacy,
        NON_BLOCKING => Lane::NonBlocking(handle),
        _ => Lane::Blocking(handle),
    })
}

pub fn submit(stream: u64, work: impl Fn() -> Status + Send + Sync + 'static) -> Status {
    schedule(stream, false, Arc::new(work))
}

/// Work that `may_wait` for what the program does next must not hold up the caller.
pub fn schedule(stream: u64, may_wait: bool, work: Work) -> Status {
    let lane = lane(stream)?;
    if let Some(graph) = capturing(stream)? {
        let count = |capture: &mut Capture| *capture.follows.entry(stream.max(PER_THREAD)).or_default() += 1;
        with_stream(stream, |stream| stream.capture.iter_mut().for_each(count))?;
        graph::capture(graph, work)
    } else if may_wait || !backlog::ends(Some(lane)).is_empty() {
        error::usable().map(|()| backlog::add(lane, Vec::new(), work))
    } else {
        perform(&*work)
    }
}

/// Waiting shows what kernels printed, and how they ended.
fn wait_until(markers: &[Marker]) -> Status {
    backlog::wait_for(markers);
    process::show_output();
    error::notice_fault()
}

fn query(markers: &[Marker]) -> Status {
    require(backlog::has_reached(markers), Error::NotReady).and_then(|()| wait_until(&[]))
}

pub fn synchronise() -> Status {
    wait_until(&backlog::ends(None))
}

fn end_of_stream(stream: u64) -> Status<Vec<Marker>> {
    match capturing(stream)? {
        Some(graph) => GRAPHS.with(graph, |graph| graph.is_invalid = true).and(Err(Error::StreamCaptureUnsupported)),
        None => Ok(backlog::ends(Some(lane(stream)?))),
    }
}

fn end_of_event(event: u64) -> Status<Vec<Marker>> {
    let event = EVENTS.get(event)?;
    require(event.capture.is_none(), Error::CapturedEvent).map(|()| event.after)
}

fn create(handle: Out<u64>, flags: u32, priority: i32) -> Status {
    error::usable().and(require(flags <= NON_BLOCKING, Error::InvalidValue))?;
    handle.set(STREAMS.add(Stream { flags, priority: priority.clamp(PRIORITIES[1], PRIORITIES[0]), capture: None }))
}

fn create_event(handle: Out<u64>, flags: u32) -> Status {
    error::usable().and(require(flags < 8, Error::InvalidValue))?;
    handle.set(EVENTS.add(Event { flags, recorded: None, after: Vec::new(), capture: None }))
}

fn begin_capture(stream: u64) -> Status {
    require(stream != LEGACY, Error::StreamCaptureUnsupported)?;
    require(capturing(stream)?.is_none(), Error::IllegalState)?;
    let graph = GRAPHS.add(graph::Graph::default());
    with_stream(stream, |stream| stream.capture = Some(Capture::beginning(graph)))
}

fn end_capture(stream: u64, result: Out<u64>) -> Status {
    let Capture { graph, began_here, follows } =
        with_stream(stream, |s| s.capture.clone())?.ok_or(Error::IllegalState)?;
    require(began_here, Error::StreamCaptureUnmatched)?;
    STREAMS.for_each(|stream| drop(stream.capture.take_if(|capture| capture.graph == graph)));
    EVENTS.for_each(|event| drop(event.capture.take_if(|capture| capture.graph == graph)));
    let outcome = GRAPHS.with(graph, |graph| {
        require(!graph.is_invalid, Error::StreamCaptureInvalidated)?;
        require(graph.nodes.len() == follows.values().sum::<usize>(), Error::StreamCaptureUnjoined)
    })?;
    result.set(if outcome.is_ok() { graph } else { GRAPHS.remove(graph).map(|_| 0)? }).and(outcome)
}

/// Waiting for a captured event makes a stream part of the capture.
fn wait_for_event(stream: u64, event: u64) -> Status {
    let Event { capture, after, .. } = EVENTS.get(event)?;
    let Some(recorded) = capture else {
        let lane = lane(stream)?;
        if !backlog::has_reached(&after) {
            backlog::add(lane, after, Arc::new(|| Ok(())));
        }
        return error::usable();
    };
    with_stream(stream, |stream| {
        let own = stream.capture.get_or_insert_with(|| Capture { began_here: false, ..recorded.clone() });
        for (&other, &count) in &recorded.follows {
            own.follows.entry(other).and_modify(|known| *known = count.max(*known)).or_insert(count);
        }
    })
}

/// The graph of what a call gives to a stream.
pub fn captured(call: impl FnOnce(u64) -> Status) -> Status<u64> {
    let (stream, graph) =
        (STREAMS.add(Stream { flags: NON_BLOCKING, ..Stream::default() }), GRAPHS.add(graph::Graph::default()));
    with_stream(stream, |stream| stream.capture = Some(Capture::beginning(graph)))?;
    call(stream).and(STREAMS.remove(stream)).map(|_| graph)
}

pub fn call_on_host(stream: u64, function: Option<HostFunction>, data: usize) -> Status {
    let function = function.ok_or(Error::InvalidValue)?;
    submit(stream, move || {
        function(data);
        Ok(())
    })
}

fn capture_information(stream: u64, status: Out<i32>, id: Out<u64>, graph: Out<u64>) -> Status {
    let Some(captured) = capturing(stream)? else { return status.set(0) };
    id.set_if_wanted(captured);
    graph.set_if_wanted(captured);
    status.set(1 + GRAPHS.with(captured, |graph| i32::from(graph.is_invalid))?)
}

fn record(event: u64, stream: u64, flags: u32) -> Status {
    let is_external = flags & 1 == 1;
    match with_stream(stream, |stream| stream.capture.clone())? {
        Some(capture) if !is_external => EVENTS.with(event, |event| event.capture = Some(capture)),
        _ => {
            EVENTS.get(event).and(error::usable())?;
            submit(stream, move || {
                // The program may destroy an event that is still pending.
                EVENTS.with(event, |event| event.recorded = Some(Instant::now())).or(Ok(()))
            })?;
            let after = backlog::ends(Some(lane(stream)?));
            EVENTS.with(event, |event| event.after = after)
        }
    }
}

api! {
    fn cudaStreamCreate(handle: Out<u64>) { create(handle, 0, 0) }
    fn cudaStreamCreateWithFlags(handle: Out<u64>, flags: u32) { create(handle, flags, 0) }
    fn cudaStreamCreateWithPriority(handle: Out<u64>, flags: u32, priority: i32) { create(handle, flags, priority) }
    fn cudaStreamDestroy(stream: u64) { STREAMS.remove(stream).map(drop) }
    fn cudaStreamSynchronize | cudaStreamSynchronize_ptsz(stream: u64) { wait_until(&end_of_stream(stream)?) }
    fn cudaStreamQuery | cudaStreamQuery_ptsz(stream: u64) { query(&end_of_stream(stream)?) }
    fn cudaStreamGetFlags | cudaStreamGetFlags_ptsz(stream: u64, flags: Out<u32>) {
        flags.set(with_stream(stream, |s| s.flags)?)
    }
    fn cudaStreamGetPriority | cudaStreamGetPriority_ptsz(stream: u64, priority: Out<i32>) {
        priority.set(with_stream(stream, |stream| stream.priority)?)
    }
    fn cudaStreamGetId | cudaStreamGetId_ptsz(stream: u64, id: Out<u64>) { capturing(stream).and(id.set(stream)) }
    fn cudaStreamGetDevice | cudaStreamGetDevice_ptsz(stream: u64, device: Out<i32>) {
        capturing(stream).and(device.set(0))
    }
    /// These tune caches and page migration.
    fn cudaStreamSetAttribute | cudaStreamSetAttribute_ptsz | cudaStreamAttachMemAsync
        | cudaStreamAttachMemAsync_ptsz(
        stream: u64
    ) {
        capturing(stream).map(drop)
    }
    fn cudaStreamWaitEvent | cudaStreamWaitEvent_ptsz(stream: u64, event: u64) {
        wait_for_event(stream, event)
    }
    fn cudaLaunchHostFunc | cudaLaunchHostFunc_ptsz(stream: u64, function: Option<HostFunction>, data: usize) {
        call_on_host(stream, function, data)
    }
    fn cudaStreamAddCallback | cudaStreamAddCallback_ptsz(
        stream: u64, callback: Option<extern "C" fn(u64, i32, usize)>, data: usize
    ) {
        let callback = callback.ok_or(Error::InvalidValue)?;
        require(capturing(stream)?.is_none(), Error::StreamCaptureUnsupported)?;
        let call = move |outcome: Status| callback(stream, outcome.map_or_else(|error| error as i32, |()| 0), data);
        if error::has_faulted() {
            call(synchronise());
            return Ok(());
        }
        submit(stream, move || {
            call(Ok(()));
            Ok(())
        })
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
    fn cudaEventRecordWithFlags | cudaEventRecordWithFlags_ptsz(event: u64, stream: u64, flags: u32) {
        record(event, stream, flags)
    }
    fn cudaEventSynchronize(event: u64) { wait_until(&end_of_event(event)?) }
    fn cudaEventQuery(event: u64) { query(&end_of_event(event)?) }
    fn cudaEventElapsedTime | cudaEventElapsedTime_v2(milliseconds: Out<f32>, start: u64, end: u64) {
        error::usable()?;
        let time = |event| {
            let event: Event = EVENTS.get(event)?;
            require(backlog::has_reached(&event.after), Error::NotReady)?;
            event.recorded.filter(|_| event.flags & EVENT_DISABLES_TIMING == 0).ok_or(Error::InvalidResourceHandle)
        };
        let (start, end) = (time(start)?, time(end)?);
        milliseconds.set(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
}
