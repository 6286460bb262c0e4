//! Instantiating, updating and launching graphs.

use device::graph::executable::{self, FOR_KERNELS, UPLOAD};
use device::graph::update;
use device::{Call, Error, Status, stream};

use crate::ffi::{In, Out};

/// The numbers of `cudaGraphInstantiateResult`.
const FAILED: i32 = 1;
const UNSUPPORTED_NODE: i32 = 3;

#[repr(C)]
#[derive(Clone, Copy)]
struct Parameters {
    flags: u64,
    stream: u64,
    failed_node: u64,
    result: i32,
}

#[repr(C)]
struct Outcome {
    result: i32,
    nodes: [u64; 2],
}

fn update(call: Call, executable: u64, graph: u64, tell: impl FnOnce(i32, u64)) -> Status {
    let verdict = update::whole(call, executable, graph)?;
    let (result, node) = verdict.map_or_else(|(refusal, node)| (refusal as i32, node), |()| (0, 0));
    tell(result, node);
    verdict.or(Err(Error::GraphUpdateFailure))
}

api! { ALL, call;
    fn cudaGraphInstantiate_v1 | cuGraphInstantiate | cuGraphInstantiate_v2(handle: Out<u64>, graph: u64) {
        handle.fill(|| executable::instantiate(call, graph, 0))
    }
    fn cudaGraphInstantiate_v2 @ 12000 | cudaGraphInstantiateWithFlags | cuGraphInstantiateWithFlags(
        handle: Out<u64>, graph: u64, flags: u64
    ) {
        handle.fill(|| executable::instantiate(call, graph, flags))
    }
    fn [_ptsz] cudaGraphInstantiateWithParams | cuGraphInstantiateWithParams(
        handle: Out<u64>, graph: u64, given: In<Parameters>
    ) {
        let parameters = given.get()?;
        let outcome = handle.fill(|| executable::instantiate(call, graph, parameters.flags & !UPLOAD));
        let result = outcome.map_or(if parameters.flags & FOR_KERNELS == 0 { FAILED } else { UNSUPPORTED_NODE }, |()| 0);
        given.as_out().set(Parameters { failed_node: 0, result, ..parameters }).and(outcome)
    }
    fn cudaGraphExecGetFlags | cuGraphExecGetFlags(handle: u64, flags: Out<u64>) {
        flags.set(executable::flags(call, handle)?)
    }
    fn cudaGraphExecDestroy | cuGraphExecDestroy(handle: u64) { executable::destroy(call, handle) }
    fn [_ptsz] cudaGraphUpload | cuGraphUpload(handle: u64, stream: u64) {
        executable::flags(call, handle).and(stream::context(call, stream)).map(drop)
    }
    fn [_ptsz] cudaGraphLaunch | cuGraphLaunch(handle: u64, stream: u64) { executable::launch(call, handle, stream) }

    fn cudaGraphExecUpdate_v1 | cuGraphExecUpdate(handle: u64, graph: u64, node: Out<u64>, result: Out<i32>) {
        update(call, handle, graph, |code, failed| {
            result.set_if_wanted(code);
            node.set_if_wanted(failed);
        })
    }
    fn cudaGraphExecUpdate_v2 @ 12000 | cuGraphExecUpdate_v2 @ 12000(handle: u64, graph: u64, outcome: Out<Outcome>) {
        update(call, handle, graph, |result, node| outcome.set_if_wanted(Outcome { result, nodes: [node, 0] }))
    }
    fn cudaGraphNodeSetEnabled | cuGraphNodeSetEnabled(handle: u64, node: u64, value: u32) {
        update::enable(call, handle, node, Some(value != 0)).map(drop)
    }
    fn cudaGraphNodeGetEnabled | cuGraphNodeGetEnabled(handle: u64, node: u64, value: Out<u32>) {
        value.set(update::enable(call, handle, node, None)?.into())
    }
}
