//! Choosing, waiting for and resetting the one device, and its limits.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering::Relaxed};

use emu::memory::Kind;

use crate::error::{self, Error, Status, require};
use crate::ffi::{Out, lock};
use crate::process::device;
use crate::{module, stream};

const HEAP_LIMIT: usize = 2;
/// Indexed by `cudaLimit`. Only the heap's has an effect.
static LIMITS: Mutex<[u64; 7]> = Mutex::new([1024, 1 << 20, 8 << 20, 2, 2048, 64, 0]);
static FLAGS: AtomicU32 = AtomicU32::new(0);
static CACHE_CONFIGURATION: AtomicI32 = AtomicI32::new(0);
const MAP_HOST: u32 = 8;

pub fn check(ordinal: i32) -> Status {
    require(ordinal == 0, Error::InvalidDevice)
}

fn reset() {
    stream::synchronise().unwrap_or(());
    error::forget_fault();
    let (memory, kept) = (&device().memory, module::reset_variables());
    for allocation in memory.allocations().iter().filter(|allocation| !kept.contains(&allocation.start)) {
        memory.free(
            allocation.start,
            &[Kind::Device, Kind::Heap, Kind::Array, Kind::Managed, Kind::Pinned, Kind::Registered],
        );
    }
}

api! {
    fn cudaGetDeviceCount(count: Out<i32>) { count.set(1) }
    fn cudaGetDevice | cudaChooseDevice | cudaDeviceGetByPCIBusId(ordinal: Out<i32>) { ordinal.set(0) }
    fn cudaSetDevice | cudaInitDevice(ordinal: i32) { check(ordinal) }
    fn cudaDeviceSynchronize | cudaThreadSynchronize() { stream::synchronise_device() }
    fn cudaDeviceReset | cudaThreadExit() {
        reset();
        Ok(())
    }
    fn cudaDriverGetVersion(version: Out<i32>) { version.set(13990) }
    fn cudaSetDeviceFlags(flags: u32) {
        FLAGS.store(flags, Relaxed);
        Ok(())
    }
    fn cudaGetDeviceFlags(flags: Out<u32>) { flags.set(FLAGS.load(Relaxed) | MAP_HOST) }
    fn cudaDeviceGetLimit | cudaThreadGetLimit(value: Out<u64>, limit: u32) {
        value.set(*lock(&LIMITS).get(limit as usize).ok_or(Error::UnsupportedLimit)?)
    }
    fn cudaDeviceSetLimit | cudaThreadSetLimit(limit: u32, value: u64) {
        let mut limits = lock(&LIMITS);
        *limits.get_mut(limit as usize).ok_or(Error::UnsupportedLimit)? = value;
        device().heap_limit.store(limits[HEAP_LIMIT], Relaxed);
        Ok(())
    }
    fn cudaDeviceSetCacheConfig | cudaThreadSetCacheConfig(configuration: i32) {
        CACHE_CONFIGURATION.store(configuration, Relaxed);
        Ok(())
    }
    fn cudaDeviceGetCacheConfig | cudaThreadGetCacheConfig(configuration: Out<i32>) {
        configuration.set(CACHE_CONFIGURATION.load(Relaxed))
    }
    fn cudaDeviceGetSharedMemConfig(four_byte_banks: Out<i32>) { four_byte_banks.set(1) }
    /// There are no banks, caches or profiler to act on.
    fn cudaDeviceSetSharedMemConfig | cudaCtxResetPersistingL2Cache | cudaProfilerStart | cudaProfilerStop() { Ok(()) }
    fn cudaDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) {
        least.set_if_wanted(stream::PRIORITIES[0]);
        greatest.set_if_wanted(stream::PRIORITIES[1]);
        Ok(())
    }
    fn cudaDeviceGetPCIBusId(text: Out<u8>, length: i32, ordinal: i32) {
        check(ordinal).and(require(length > 0, Error::InvalidValue))?;
        text.set_all("0000:00:00.0".bytes().take(length as usize - 1).chain([0]))
    }
    fn cudaDeviceCanAccessPeer(can: Out<i32>, ordinal: i32, peer: i32) {
        check(ordinal | peer).and_then(|()| can.set(0))
    }
    fn cudaDeviceEnablePeerAccess | cudaDeviceDisablePeerAccess() { Err(Error::InvalidDevice) }
}
