//! What a program can ask and say about a kernel.

use std::ffi::c_char;
use std::sync::Arc;

use device::context::{self, Context};
use device::function::{self, Loaded, attribute, named};
use device::{Call, Error, Status, require};

use crate::ffi::{In, Out};
use crate::launch::{DriverConfiguration, RuntimeConfiguration};
use crate::lookup::since;

/// From release 12, `cudaFuncAttributes` ends with these.
const RESERVED_WORDS: usize = 16;

pub fn unknown_kernel(error: Error) -> Error {
    if error == Error::InvalidHandle { since(12, error, Error::InvalidDeviceFunction) } else { error }
}

fn loaded(call: Call, handle: u64) -> Status<Loaded> {
    function::loaded(call, handle).map_err(unknown_kernel)
}

/// The current context if it is on the device, and else the primary one.
fn on_device(call: Call, ordinal: i32) -> Status<Arc<Context>> {
    let primary = context::primary(call.machine, ordinal)?;
    Ok(call.current().filter(|context| context.device == primary.device).unwrap_or_else(|| primary.clone()))
}

fn change(call: Call, handle: u64, context: &Context, change: impl FnOnce(&mut Loaded) -> Status) -> Status {
    named(call, handle).map_err(unknown_kernel)?.change(call.machine, context, change)
}

fn attributes(call: Call, out: Out<i32>, handle: u64, has_clusters: bool) -> Status {
    use attribute::*;
    let loaded = loaded(call, handle)?;
    let last = if has_clusters { CLUSTER_DEPTH } else { CARVEOUT };
    let numbers = [MAX_THREADS].into_iter().chain(REGISTERS..=last);
    let numbers = numbers.chain([CLUSTER_POLICY, LARGE_CLUSTERS].into_iter().filter(|_| has_clusters));
    let get = |which| loaded.attribute(call.machine, which).unwrap_or(0);
    let sizes = [SHARED_BYTES, CONSTANT_BYTES, LOCAL_BYTES].into_iter().flat_map(|which| [get(which), 0]);
    out.set_all(sizes.chain(numbers.map(get)).chain([0; RESERVED_WORDS].into_iter().filter(|_| has_clusters)))
}

fn active_blocks(call: Call, blocks: Out<i32>, handle: u64, threads: i32, shared: u64) -> Status {
    blocks.set(loaded(call, handle)?.blocks_per_multiprocessor(threads.max(0) as u64, shared)? as i32)
}

api! { ALL, call;
    fn cudaFuncGetAttributes_v1(out: Out<i32>, handle: u64) { attributes(call, out, handle, false) }
    fn cudaFuncGetAttributes_v2 @ 12000(out: Out<i32>, handle: u64) { attributes(call, out, handle, true) }
    fn cuFuncGetAttribute(value: Out<i32>, which: i32, handle: u64) {
        value.set(loaded(call, handle)?.attribute(call.machine, which)?)
    }
    fn cuKernelGetAttribute(value: Out<i32>, which: i32, handle: u64, ordinal: i32) {
        let loaded = named(call, handle)?.loaded(call.machine, &*on_device(call, ordinal)?)?;
        value.set(loaded.attribute(call.machine, which)?)
    }
    fn cudaFuncSetAttribute | cuFuncSetAttribute(handle: u64, which: i32, value: i32) {
        change(call, handle, &*call.context()?, |loaded| loaded.set_attribute(which, value))
    }
    fn cudaKernelSetAttributeForDevice(handle: u64, which: i32, value: i32, ordinal: i32) {
        change(call, handle, &*on_device(call, ordinal)?, |loaded| loaded.set_attribute(which, value))
    }
    fn cuKernelSetAttribute(which: i32, value: i32, handle: u64, ordinal: i32) {
        change(call, handle, &*on_device(call, ordinal)?, |loaded| loaded.set_attribute(which, value))
    }
    fn cudaFuncSetCacheConfig | cuFuncSetCacheConfig(handle: u64, configuration: i32) {
        change(call, handle, &*call.context()?, |loaded| loaded.set_cache_configuration(configuration))
    }
    fn cuKernelSetCacheConfig(handle: u64, configuration: i32, ordinal: i32) {
        change(call, handle, &*on_device(call, ordinal)?, |loaded| loaded.set_cache_configuration(configuration))
    }
    fn cudaFuncSetSharedMemConfig | cuFuncSetSharedMemConfig | cuFuncLoad(handle: u64) {
        loaded(call, handle).map(drop)
    }
    fn cuFuncIsLoaded(is_loaded: Out<i32>, handle: u64) { loaded(call, handle).and_then(|_| is_loaded.set(1)) }
    fn cudaFuncGetName | cuFuncGetName | cuKernelGetName(name: Out<*const c_char>, handle: u64) {
        name.set(named(call, handle)?.name.as_ptr())
    }
    fn cuFuncGetModule | cuKernelGetLibrary(module: Out<u64>, handle: u64) {
        module.set(named(call, handle)?.module.handle)
    }
    fn cuKernelGetFunction(function: Out<u64>, handle: u64) { function.set(named(call, handle)?.handle) }
    fn cudaFuncGetParamInfo | cuFuncGetParamInfo | cuKernelGetParamInfo(
        handle: u64, index: usize, offset: Out<usize>, size: Out<usize>
    ) {
        let kernel = named(call, handle)?.loaded(call.machine, &*on_device(call, call.device() as i32)?)?.kernel;
        let &(start, length) = kernel.parameters().get(index).ok_or(Error::InvalidValue)?;
        size.set_if_wanted(length);
        offset.set(start)
    }
    fn cudaFuncGetParamCount | cuFuncGetParamCount | cuKernelGetParamCount(handle: u64, count: Out<usize>) {
        count.set(loaded(call, handle)?.kernel.parameters().len())
    }

    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor | cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: Out<i32>, handle: u64, threads: i32, shared: u64
    ) {
        active_blocks(call, blocks, handle, threads, shared)
    }
    fn cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags | cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<i32>, handle: u64, threads: i32, shared: u64, flags: u32
    ) {
        require(flags <= 1, Error::InvalidValue).and_then(|()| active_blocks(call, blocks, handle, threads, shared))
    }
    fn cudaOccupancyAvailableDynamicSMemPerBlock | cuOccupancyAvailableDynamicSMemPerBlock(
        bytes: Out<u64>, handle: u64, blocks: i32, threads: i32
    ) {
        bytes.set(loaded(call, handle)?.available_dynamic_shared(blocks, threads.max(0) as u64)?)
    }
    fn cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags(
        blocks: Out<i32>, threads: Out<i32>, handle: u64, shared_for: Option<extern "C" fn(i32) -> u64>, shared: u64,
        limit: i32
    ) {
        let shared = |threads: u64| shared_for.map_or(shared, |shared_for| shared_for(threads as i32));
        let best = loaded(call, handle)?.best_block(u64::try_from(limit).or(Err(Error::InvalidValue))?, shared)?;
        threads.set(best.0 as i32).and(blocks.set(best.1 as i32))
    }
    fn cudaOccupancyMaxPotentialClusterSize | cuOccupancyMaxPotentialClusterSize(size: Out<i32>, handle: u64) {
        size.set(loaded(call, handle)?.max_cluster() as i32)
    }
    fn cudaOccupancyMaxActiveClusters(clusters: Out<i32>, handle: u64, given: In<RuntimeConfiguration>) {
        clusters.set(given.get()?.read()?.0.active_clusters(&loaded(call, handle)?)? as i32)
    }
    fn cuOccupancyMaxActiveClusters(clusters: Out<i32>, handle: u64, given: In<DriverConfiguration>) {
        clusters.set(given.get()?.read()?.0.active_clusters(&loaded(call, handle)?)? as i32)
    }
}
