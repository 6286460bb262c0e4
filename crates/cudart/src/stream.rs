//! Streams, events, host functions, and captures.

use std::sync::Arc;

use device::launch::Attribute;
use device::values::{self, Step, WAIT_32, WAIT_64, WRITE_32, WRITE_64};
use device::{Action, Call, Error, HostCall, Status, capture, event, stream};

use crate::ffi::{In, Out};
use crate::graph::dependencies;
use crate::process::IS_IN_HOST_FUNCTION;

pub type HostFunction = Option<extern "C" fn(u64)>;

fn host_call(given: [u64; 2], runs_after_faults: bool, function: impl Fn(Status) + Send + Sync + 'static) -> HostCall {
    let call = move |outcome| {
        IS_IN_HOST_FUNCTION.set(true);
        function(outcome);
        IS_IN_HOST_FUNCTION.set(false);
    };
    HostCall { given, call: Arc::new(call), runs_after_faults }
}

pub fn on_host(function: HostFunction, data: u64) -> Status<HostCall> {
    let function = function.ok_or(Error::InvalidValue)?;
    Ok(host_call([function as usize as u64, data], false, move |_| function(data)))
}

/// The results are its state, id and graph, and then the nodes, their edges' data and their count.
fn information(call: Call, stream: u64, status: Out<i32>, results: [Out<u64>; 5]) -> Status {
    let Some(found) = capture::information(call, stream)? else { return status.set(0) };
    let values = [found.id, found.graph, found.nodes as u64, found.edge_data as u64, found.count as u64];
    results.into_iter().zip(values).for_each(|(out, value)| out.set_if_wanted(value));
    status.set(1 + i32::from(found.is_spoilt))
}

fn submit_values(call: Call, stream: u64, steps: Vec<Step>, flags: u32) -> Status {
    stream::submit(call, stream, values::batch(call, steps, flags)?).map(drop)
}

api! { ALL, call;
    fn cudaStreamCreate(handle: Out<u64>) { handle.fill(|| stream::create(call, 0, 0)) }
    fn cudaStreamCreateWithFlags | cuStreamCreate(handle: Out<u64>, flags: u32) {
        handle.fill(|| stream::create(call, flags, 0))
    }
    fn cudaStreamCreateWithPriority | cuStreamCreateWithPriority(handle: Out<u64>, flags: u32, priority: i32) {
        handle.fill(|| stream::create(call, flags, priority))
    }
    fn cudaStreamDestroy | cuStreamDestroy | cuStreamDestroy_v2(stream: u64) { stream::destroy(call, stream) }
    fn [_ptsz] cudaStreamSynchronize | cuStreamSynchronize(stream: u64) { stream::synchronise(call, stream, true) }
    fn [_ptsz] cudaStreamQuery | cuStreamQuery(stream: u64) { stream::synchronise(call, stream, false) }
    fn [_ptsz] cudaStreamGetFlags | cuStreamGetFlags(stream: u64, flags: Out<u32>) {
        flags.set(stream::flags(call, stream)?)
    }
    fn [_ptsz] cudaStreamGetPriority | cuStreamGetPriority(stream: u64, priority: Out<i32>) {
        priority.set(stream::priority(call, stream)?)
    }
    fn [_ptsz] cudaStreamGetId | cuStreamGetId(stream: u64, id: Out<u64>) { id.set(stream::id(call, stream)?) }
    fn [_ptsz] cudaStreamGetDevice | cuStreamGetDevice(stream: u64, device: Out<i32>) {
        device.set(stream::context(call, stream)?.device as i32)
    }
    fn [_ptsz] cuStreamGetCtx(stream: u64, context: Out<u64>) { context.set(stream::context(call, stream)?.handle) }
    fn [_ptsz] cuStreamGetCtx_v2 @ 12050(stream: u64, context: Out<u64>, green_context: Out<u64>) {
        green_context.set_if_wanted(0);
        stream::context(call, stream).map(|found| context.set_if_wanted(found.handle))
    }
    fn [_ptsz] cuStreamGetGreenCtx(stream: u64, green_context: Out<u64>) {
        stream::context(call, stream).and(green_context.set(0))
    }
    fn [_ptsz] cudaStreamGetAttribute | cuStreamGetAttribute(stream: u64, id: u32, value: Out<[u32; 8]>) {
        value.set(*stream::attribute(call, stream, id)?.first_chunk().ok_or(Error::InvalidValue)?)
    }
    fn [_ptsz] cudaStreamSetAttribute | cuStreamSetAttribute(stream: u64, id: u32, value: In<[u32; 8]>) {
        let value = value.get()?;
        let padded = std::array::from_fn(|at| value.get(at).copied().unwrap_or(0));
        stream::set_attribute(call, stream, Attribute::new(id, padded))
    }
    fn [_ptsz] cudaStreamCopyAttributes | cuStreamCopyAttributes(to: u64, from: u64) {
        stream::copy_attributes(call, to, from)
    }
    fn [_ptsz] cudaStreamWaitEvent | cuStreamWaitEvent(stream: u64, event: u64, flags: u32) {
        event::wait_in_stream(call, stream, event, flags)
    }
    fn [_ptsz] cudaLaunchHostFunc | cudaLaunchHostFunc_v2 | cuLaunchHostFunc | cuLaunchHostFunc_v2(
        stream: u64, function: HostFunction, data: u64
    ) {
        stream::submit(call, stream, Action::Host(on_host(function, data)?)).map(drop)
    }
    fn [_ptsz] cudaStreamAddCallback | cuStreamAddCallback(
        stream: u64, callback: Option<extern "C" fn(u64, i32, u64)>, data: u64, flags: u32
    ) {
        let callback = callback.filter(|_| flags == 0).ok_or(Error::InvalidValue)?;
        capture::forbid_in_stream(call, stream)?;
        let function = move |outcome: Status| callback(stream, outcome.map_or_else(|error| error as i32, |()| 0), data);
        stream::submit(call, stream, Action::Host(host_call([0; 2], true, function))).map(drop)
    }
    fn [_ptsz] cuStreamWaitValue32 | cuStreamWaitValue32_v2(stream: u64, address: u64, value: u32, test: u32) {
        submit_values(call, stream, vec![Step::new(WAIT_32, address, value.into(), test)], 0)
    }
    fn [_ptsz] cuStreamWaitValue64 | cuStreamWaitValue64_v2(stream: u64, address: u64, value: u64, test: u32) {
        submit_values(call, stream, vec![Step::new(WAIT_64, address, value, test)], 0)
    }
    fn [_ptsz] cuStreamWriteValue32 | cuStreamWriteValue32_v2(stream: u64, address: u64, value: u32) {
        submit_values(call, stream, vec![Step::new(WRITE_32, address, value.into(), 0)], 0)
    }
    fn [_ptsz] cuStreamWriteValue64 | cuStreamWriteValue64_v2(stream: u64, address: u64, value: u64) {
        submit_values(call, stream, vec![Step::new(WRITE_64, address, value, 0)], 0)
    }
    fn [_ptsz] cuStreamBatchMemOp | cuStreamBatchMemOp_v2(stream: u64, count: u32, steps: In<Step>, flags: u32) {
        submit_values(call, stream, steps.all(count as usize)?, flags)
    }

    fn [_ptsz] cudaStreamBeginCapture | cuStreamBeginCapture_v2(stream: u64, mode: u32) {
        capture::begin(call, stream, mode, None, &[])
    }
    fn [_ptsz] cudaStreamBeginCaptureToGraph | cuStreamBeginCaptureToGraph(
        stream: u64, graph: u64, nodes: In<u64>, data: In<u64>, count: usize, mode: u32
    ) {
        capture::begin(call, stream, mode, Some(graph), &dependencies(nodes, data, count)?)
    }
    fn [_ptsz] cudaStreamEndCapture | cuStreamEndCapture(stream: u64, graph: Out<u64>) {
        let outcome = capture::end(call, stream);
        graph.set_if_wanted(outcome.unwrap_or(0));
        outcome.map(drop)
    }
    fn [_ptsz] cudaStreamIsCapturing | cuStreamIsCapturing(stream: u64, status: Out<i32>) {
        information(call, stream, status, [Out::NOWHERE; 5])
    }
    fn [_ptsz] cudaStreamGetCaptureInfo_v1 | cuStreamGetCaptureInfo(stream: u64, status: Out<i32>, id: Out<u64>) {
        information(call, stream, status, [id, Out::NOWHERE, Out::NOWHERE, Out::NOWHERE, Out::NOWHERE])
    }
    /// Only its own name leads to this form of the runtime's.
    fn [_ptsz] cudaStreamGetCaptureInfo_v2 @ 99999 | cuStreamGetCaptureInfo_v2 @ 11030(
        stream: u64, status: Out<i32>, id: Out<u64>, graph: Out<u64>, nodes: Out<u64>, count: Out<u64>
    ) {
        information(call, stream, status, [id, graph, nodes, Out::NOWHERE, count])
    }
    fn [_ptsz] cudaStreamGetCaptureInfo_v3 @ 13000 | cuStreamGetCaptureInfo_v3 @ 12030(
        stream: u64, status: Out<i32>, id: Out<u64>, graph: Out<u64>, nodes: Out<u64>, data: Out<u64>, count: Out<u64>
    ) {
        information(call, stream, status, [id, graph, nodes, data, count])
    }
    fn [_ptsz] cudaStreamUpdateCaptureDependencies_v1 | cuStreamUpdateCaptureDependencies(
        stream: u64, nodes: In<u64>, count: usize, flags: u32
    ) {
        capture::update_dependencies(call, stream, &dependencies(nodes, In::at(0), count)?, flags)
    }
    fn [_ptsz] cudaStreamUpdateCaptureDependencies_v2 @ 13000 | cuStreamUpdateCaptureDependencies_v2 @ 12030(
        stream: u64, nodes: In<u64>, data: In<u64>, count: usize, flags: u32
    ) {
        capture::update_dependencies(call, stream, &dependencies(nodes, data, count)?, flags)
    }
    fn cudaThreadExchangeStreamCaptureMode | cuThreadExchangeStreamCaptureMode(mode: In<u32>) {
        mode.as_out().set(capture::exchange_mode(call, mode.get()?))
    }

    fn cudaEventCreate(handle: Out<u64>) { handle.fill(|| event::create(call, 0)) }
    fn cudaEventCreateWithFlags | cuEventCreate(handle: Out<u64>, flags: u32) {
        handle.fill(|| event::create(call, flags))
    }
    fn cudaEventDestroy | cuEventDestroy | cuEventDestroy_v2(event: u64) { event::destroy(call, event) }
    fn [_ptsz] cudaEventRecord | cuEventRecord(event: u64, stream: u64) { event::record(call, event, stream, 0) }
    fn [_ptsz] cudaEventRecordWithFlags | cuEventRecordWithFlags(event: u64, stream: u64, flags: u32) {
        event::record(call, event, stream, flags)
    }
    fn cudaEventSynchronize | cuEventSynchronize(event: u64) { event::synchronise(call, event, true) }
    fn cudaEventQuery | cuEventQuery(event: u64) { event::synchronise(call, event, false) }
    fn cudaEventElapsedTime | cudaEventElapsedTime_v2 | cuEventElapsedTime | cuEventElapsedTime_v2(
        milliseconds: Out<f32>, start: u64, end: u64
    ) {
        milliseconds.fill(|| event::milliseconds(call, start, end))
    }
}
