//! Reserving addresses, and mapping memory to them.

use device::managed::Location;
use device::virtual_memory::{self as space, GRANULARITY, Properties};
use device::{Error, Status, require};

use crate::ffi::{In, Out};
use crate::pool::Access;

fn no_flags(flags: u64) -> Status {
    require(flags == 0, Error::InvalidValue)
}

api! { ALL, call;
    fn cuMemGetAllocationGranularity(out: Out<u64>, properties: In<Properties>, option: u32) {
        require(option <= 1, Error::InvalidValue).and(properties.get()?.check(call.machine))?;
        out.set(GRANULARITY)
    }
    fn cuMemAddressReserve(start: Out<u64>, size: u64, align: u64, hint: u64, flags: u64) {
        no_flags(flags).and_then(|()| start.fill(|| space::reserve(call, size, align, hint)))
    }
    fn cuMemAddressFree(start: u64, size: u64) { space::free_addresses(call, start, size) }
    fn cuMemCreate(handle: Out<u64>, size: u64, properties: In<Properties>, flags: u64) {
        no_flags(flags).and_then(|()| handle.fill(|| space::create(call, size, properties.get()?)))
    }
    fn cuMemRelease(handle: u64) { space::release(call, handle) }
    fn cuMemRetainAllocationHandle(handle: Out<u64>, address: u64) { handle.fill(|| space::retain(call, address)) }
    fn cuMemGetAllocationPropertiesFromHandle(out: Out<Properties>, handle: u64) {
        out.set(space::properties(call, handle)?)
    }
    fn cuMemMap(start: u64, size: u64, offset: u64, handle: u64, flags: u64) {
        no_flags(flags).and_then(|()| space::map(call, start, size, offset, handle))
    }
    fn cuMemUnmap(start: u64, size: u64) { space::unmap(call, start, size) }
    fn cuMemSetAccess(start: u64, size: u64, wishes: In<Access>, count: usize) {
        wishes.all(count)?.iter().try_for_each(|it| space::set_access(call, start, size, it.location, it.flags as u32))
    }
    fn cuMemGetAccess(flags: Out<u64>, location: In<Location>, address: u64) {
        flags.set(space::access(call, address, location.get()?)?)
    }
}
