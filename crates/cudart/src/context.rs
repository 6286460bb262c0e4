//! Choosing, waiting for and resetting devices and contexts, and their limits and peers.

use device::context::{self, named, named_or_current, primary};
use device::{Call, Error, Status, event, require, stream};

use crate::ffi::{In, Out};
use crate::process;

const API_VERSION: u32 = 3020;
const FLAGS_ARE_VALID: u32 = 1;

/// The runtime may ask about a device without starting its context.
fn own(call: Call) -> std::sync::Arc<context::Context> {
    call.current().unwrap_or_else(|| primary(call.machine, call.device() as i32).expect("the device exists").clone())
}

fn set_peer(call: Call, peer: &context::Context, flags: u32, enables: bool) -> Status {
    require(flags == 0, Error::InvalidValue).and_then(|()| context::set_peer_access(call, peer, enables))
}

api! { ALL, call;
    fn [any_time] cuInit(flags: u32) { require(flags == 0, Error::InvalidValue).map(|()| process::initialise()) }
    fn cudaGetDeviceCount | cuDeviceGetCount(count: Out<i32>) { count.set(call.machine.devices() as i32) }
    fn cuDeviceGet(device: Out<i32>, ordinal: i32) { call.machine.device(ordinal).and_then(|_| device.set(ordinal)) }
    fn cudaGetDevice(ordinal: Out<i32>) { ordinal.set(call.device() as i32) }
    fn cudaChooseDevice(ordinal: Out<i32>, wishes: In<u8>) { wishes.get().and_then(|_| ordinal.set(0)) }
    fn cudaSetDevice(ordinal: i32) {
        call.machine.device(ordinal).map(|device| drop(context::set_device(call, device)))
    }
    fn cudaSetValidDevices(ordinals: In<i32>, count: i32) {
        let devices = ordinals.all(count.max(0) as usize)?.into_iter().map(|ordinal| call.machine.device(ordinal));
        let first = devices.collect::<Status<Vec<_>>>()?.first().copied();
        first.filter(|_| call.current().is_none()).inspect(|&device| drop(context::set_device(call, device)));
        Ok(())
    }
    fn cudaInitDevice(ordinal: i32, device_flags: u32, flags: u32) {
        let context = primary(call.machine, ordinal)?;
        if flags == FLAGS_ARE_VALID { context.set_flags(device_flags) } else { Ok(()) }
    }
    fn cudaDeviceSynchronize | cudaThreadSynchronize | cuCtxSynchronize() {
        stream::synchronise_context(call, &*call.any_context()?)
    }
    fn cuCtxSynchronize_v2 @ 13000(handle: u64) { stream::synchronise_context(call, &*named_or_current(call, handle)?) }
    fn cudaDeviceReset | cudaThreadExit() {
        primary(call.machine, call.device() as i32).map(|context| context::reset(call, context))
    }
    fn cudaSetDeviceFlags(flags: u32) { own(call).set_flags(flags) }
    fn cudaGetDeviceFlags(flags: Out<u32>) { flags.set(own(call).flags()) }
    fn cuCtxSetFlags(flags: u32) { call.any_context()?.set_flags(flags) }
    fn cuCtxGetFlags(flags: Out<u32>) { flags.set(call.any_context()?.flags()) }
    fn cudaDeviceGetLimit | cudaThreadGetLimit | cuCtxGetLimit(value: Out<u64>, limit: u32) {
        value.set(call.context()?.limit(limit)?)
    }
    fn cudaDeviceSetLimit | cudaThreadSetLimit | cuCtxSetLimit(limit: u32, value: u64) {
        context::set_limit(call, limit, value)
    }
    fn cudaDeviceSetCacheConfig | cudaThreadSetCacheConfig | cuCtxSetCacheConfig(configuration: i32) {
        call.context()?.set_cache_configuration(configuration)
    }
    fn cudaDeviceGetCacheConfig | cudaThreadGetCacheConfig | cuCtxGetCacheConfig(configuration: Out<i32>) {
        configuration.set(call.context()?.cache_configuration())
    }
    fn cudaDeviceGetSharedMemConfig | cuCtxGetSharedMemConfig(four_byte_banks: Out<i32>) { four_byte_banks.set(1) }
    fn cudaDeviceSetSharedMemConfig | cuCtxSetSharedMemConfig(banks: u32) { require(banks <= 2, Error::InvalidValue) }
    /// There is no cache or profiler to act on.
    fn cudaCtxResetPersistingL2Cache | cuCtxResetPersistingL2Cache | cudaProfilerStart | cudaProfilerStop
        | cuProfilerStart | cuProfilerStop() {
        call.context().map(drop)
    }
    fn cudaDeviceGetStreamPriorityRange | cuCtxGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) {
        least.set_if_wanted(stream::PRIORITIES[0]);
        greatest.set_if_wanted(stream::PRIORITIES[1]);
        Ok(())
    }

    fn cudaDeviceCanAccessPeer | cuDeviceCanAccessPeer(can: Out<i32>, ordinal: i32, peer: i32) {
        can.set((call.machine.device(ordinal)? != call.machine.device(peer)?).into())
    }
    /// The first is a rank of speed. The others say that access, atomics and arrays work.
    fn cudaDeviceGetP2PAttribute | cuDeviceGetP2PAttribute(value: Out<i32>, which: u32, ordinal: i32, peer: i32) {
        require(call.machine.device(ordinal)? != call.machine.device(peer)?, Error::InvalidDevice)?;
        require((1..=5).contains(&which), Error::InvalidValue).and_then(|()| value.set((2..=4).contains(&which).into()))
    }
    fn cudaDeviceEnablePeerAccess(peer: i32, flags: u32) { set_peer(call, primary(call.machine, peer)?, flags, true) }
    fn cudaDeviceDisablePeerAccess(peer: i32) { set_peer(call, primary(call.machine, peer)?, 0, false) }
    fn cuCtxEnablePeerAccess(peer: u64, flags: u32) { set_peer(call, &*named(call.machine, peer)?, flags, true) }
    fn cuCtxDisablePeerAccess(peer: u64) { set_peer(call, &*named(call.machine, peer)?, 0, false) }

    fn cuDevicePrimaryCtxRetain(handle: Out<u64>, ordinal: i32) {
        handle.fill(|| primary(call.machine, ordinal).inspect(|context| context.retain()).map(|context| context.handle))
    }
    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(ordinal: i32) {
        context::release(call, primary(call.machine, ordinal)?)
    }
    fn cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(ordinal: i32) {
        primary(call.machine, ordinal).map(|context| context::reset(call, context))
    }
    fn cuDevicePrimaryCtxSetFlags | cuDevicePrimaryCtxSetFlags_v2(ordinal: i32, flags: u32) {
        primary(call.machine, ordinal)?.set_flags(flags)
    }
    fn cuDevicePrimaryCtxGetState(ordinal: i32, flags: Out<u32>, is_active: Out<i32>) {
        let context = primary(call.machine, ordinal)?;
        flags.set(context.flags()).and(is_active.set(context.is_active().into()))
    }
    fn cuCtxCreate_v2(handle: Out<u64>, flags: u32, ordinal: i32) {
        handle.fill(|| context::create(call, flags, ordinal))
    }
    fn cuCtxCreate_v3 @ 11040(handle: Out<u64>, _affinities: u64, count: i32, flags: u32, ordinal: i32) {
        require(count == 0, Error::NotSupported).and_then(|()| handle.fill(|| context::create(call, flags, ordinal)))
    }
    /// The parameters are affinities, their count, and a context of graphics to share.
    fn cuCtxCreate_v4 @ 12050(handle: Out<u64>, parameters: In<[u64; 3]>, flags: u32, ordinal: i32) {
        let [_, count, graphics] = parameters.get().unwrap_or_default();
        require(count as u32 == 0 && graphics == 0, Error::NotSupported)?;
        handle.fill(|| context::create(call, flags, ordinal))
    }
    fn cuCtxDestroy | cuCtxDestroy_v2(handle: u64) { context::destroy(call, &*named(call.machine, handle)?) }
    fn cuCtxAttach(handle: Out<u64>) {
        handle.fill(|| call.any_context().inspect(|it| it.retain()).map(|it| it.handle))
    }
    fn cuCtxDetach(handle: u64) { context::release(call, &*named(call.machine, handle)?) }
    fn cuCtxPushCurrent | cuCtxPushCurrent_v2(handle: u64) {
        require(handle != 0, Error::InvalidValue)?;
        named(call.machine, handle).map(|context| context::push(call, context))
    }
    fn cuCtxPopCurrent | cuCtxPopCurrent_v2(handle: Out<u64>) { context::pop(call).map(|it| handle.set_if_wanted(it)) }
    fn cuCtxSetCurrent(handle: u64) {
        let context = (handle != 0).then(|| named(call.machine, handle)).transpose();
        context.map(|context| context::set_current(call, context))
    }
    fn cuCtxGetCurrent(handle: Out<u64>) { handle.set(call.current().map_or(0, |context| context.handle)) }
    fn cuCtxGetDevice(device: Out<i32>) { device.set(call.current().ok_or(Error::InvalidContext)?.device as i32) }
    fn cuCtxGetDevice_v2 @ 13000(device: Out<i32>, handle: u64) {
        device.set(named_or_current(call, handle)?.device as i32)
    }
    fn cuCtxGetId(handle: u64, id: Out<u64>) { id.set(named_or_current(call, handle)?.handle) }
    fn cuCtxGetApiVersion(handle: u64, version: Out<u32>) {
        named_or_current(call, handle).and_then(|_| version.set(API_VERSION))
    }
    fn cuCtxRecordEvent(handle: u64, event: u64) { event::record_context(call, named_or_current(call, handle)?, event) }
}
