//! Stream-ordered memory and its pools.

use device::managed::Location;
use device::pool::{self, Properties, THRESHOLD};

use crate::ffi::{In, Out};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Access {
    pub location: Location,
    pub flags: i32,
}

api! { ALL, call;
    fn [_ptsz] cudaMallocAsync | cuMemAllocAsync(address: Out<u64>, size: u64, stream: u64) {
        address.fill(|| pool::allocate(call, size, None, stream))
    }
    fn [_ptsz] cudaMallocFromPoolAsync | cuMemAllocFromPoolAsync(address: Out<u64>, size: u64, pool: u64, stream: u64) {
        address.fill(|| pool::allocate(call, size, Some(pool), stream))
    }
    fn [_ptsz] cudaFreeAsync | cuMemFreeAsync(address: u64, stream: u64) { pool::free(call, address, stream) }

    fn cudaDeviceGetDefaultMemPool | cuDeviceGetDefaultMemPool(pool: Out<u64>, ordinal: i32) {
        pool.set(pool::of_device(call, ordinal)?[0])
    }
    fn cudaDeviceGetMemPool | cuDeviceGetMemPool(pool: Out<u64>, ordinal: i32) {
        pool.set(pool::of_device(call, ordinal)?[1])
    }
    fn cudaDeviceSetMemPool | cuDeviceSetMemPool(id: i32, pool: u64) {
        pool::choose(call, Location { kind: Location::DEVICE, id }, pool::PINNED, pool)
    }
    fn cudaMemGetDefaultMemPool | cuMemGetDefaultMemPool(pool: Out<u64>, location: In<Location>, kind: i32) {
        pool.set(pool::chosen(call, location.get()?, kind)?[0])
    }
    fn cudaMemGetMemPool | cuMemGetMemPool(pool: Out<u64>, location: In<Location>, kind: i32) {
        pool.set(pool::chosen(call, location.get()?, kind)?[1])
    }
    fn cudaMemSetMemPool | cuMemSetMemPool(location: In<Location>, kind: i32, pool: u64) {
        pool::choose(call, location.get()?, kind, pool)
    }

    fn cudaMemPoolCreate | cuMemPoolCreate(pool: Out<u64>, properties: In<Properties>) {
        pool.fill(|| pool::create(call, properties.get()?))
    }
    fn cudaMemPoolDestroy | cuMemPoolDestroy(pool: u64) { pool::destroy(call, pool) }
    fn cudaMemPoolTrimTo | cuMemPoolTrimTo(pool: u64, kept: u64) { pool::trim(call, pool, kept) }
    fn cudaMemPoolSetAccess | cuMemPoolSetAccess(pool: u64, wishes: In<Access>, count: usize) {
        wishes.all(count)?.iter().try_for_each(|wish| pool::set_access(call, pool, wish.location, wish.flags))
    }
    fn cudaMemPoolGetAccess | cuMemPoolGetAccess(flags: Out<i32>, pool: u64, location: In<Location>) {
        flags.set(pool::access(call, pool, location.get()?)?)
    }
    fn cudaMemPoolSetAttribute | cuMemPoolSetAttribute(pool: u64, which: u32, value: u64) {
        let is_narrow = (which as usize) < THRESHOLD;
        let value = if is_narrow { In::<u32>::at(value).get()?.into() } else { In::at(value).get()? };
        pool::set_attribute(call, pool, which as usize, value)
    }
    fn cudaMemPoolGetAttribute | cuMemPoolGetAttribute(pool: u64, which: u32, out: Out<u64>) {
        let value = pool::attribute(call, pool, which as usize)?;
        if (which as usize) < THRESHOLD { out.cast().set(value as u32) } else { out.set(value) }
    }
}
