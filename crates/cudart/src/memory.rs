//! Allocating and freeing memory of each kind, asking about pointers, and advice about managed memory.

use device::managed::{self, Location};
use device::memory::{self, Pointer, allocate};
use device::{Call, Error, Status, require};
use emu::memory::Kind;

use crate::ffi::{Extent, In, Out, PitchedPointer};

const NO_DEVICE: i32 = -2;
const SYNCHRONOUS_COPIES: u32 = 6;

#[repr(C)]
struct PointerAttributes {
    kind: i32,
    device: i32,
    on_device: u64,
    on_host: u64,
}

fn is_pinned(found: &Pointer) -> bool {
    matches!(found.kind, Kind::Pinned | Kind::Registered)
}

/// The value of a `CUpointer_attribute` and its width in bytes. Ordinary host memory has defaults.
fn pointer_attribute(found: Option<&Pointer>, address: u64, which: u32) -> Status<(u64, usize)> {
    let of = |value: fn(&Pointer) -> u64| found.map_or(0, value);
    Ok(match which {
        1 => (of(|it| it.context), 8),
        2 => (of(|it| if is_pinned(it) { 1 } else { 2 }), 4),
        3 => (found.map_or(0, |_| address), 8),
        4 => (if found.is_none_or(|it| it.kind.is_host_visible()) { address } else { 0 }, 8),
        SYNCHRONOUS_COPIES | 8 => (of(|it| (it.kind == Kind::Managed).into()), 4),
        // An allocation's address also serves as its id, since none is used twice.
        7 | 11 | 19 | 20 => (of(|it| it.start), 8),
        9 => (found.map_or(NO_DEVICE as u64, |it| it.device as u64), 4),
        10 | 15 | 21 => (0, 4),
        12 | 18 => (of(|it| it.size), 8),
        13 => (of(|_| 1), 4),
        14 => (0, 8),
        16 => (of(|_| 3), 4),
        17 => (of(|it| it.pool), 8),
        _ => return Err(Error::InvalidValue),
    })
}

fn put((value, width): (u64, usize), out: Out<u8>) -> Status {
    out.set_all(value.to_le_bytes().into_iter().take(width))
}

fn rows(call: Call, address: Out<u64>, pitch: Out<usize>, width: usize, height: usize) -> Status {
    require(address.is_wanted(), Error::InvalidValue)?;
    pitch.fill(|| memory::allocate_rows(call, width, height).and_then(|(start, row)| address.set(start).map(|()| row)))
}

api! { ALL, call;
    fn cudaMalloc | cuMemAlloc_v2(address: Out<u64>, size: u64) {
        address.fill(|| allocate(call, size, Kind::Device, 0))
    }
    fn cudaMallocManaged | cuMemAllocManaged(address: Out<u64>, size: u64, flags: u32) {
        address.fill(|| allocate(call, size, Kind::Managed, flags))
    }
    fn cudaMallocHost | cuMemAllocHost_v2(address: Out<u64>, size: u64) {
        address.fill(|| allocate(call, size, Kind::Pinned, 0))
    }
    fn cudaHostAlloc | cuMemHostAlloc(address: Out<u64>, size: u64, flags: u32) {
        address.fill(|| allocate(call, size, Kind::Pinned, flags))
    }
    fn cudaMallocPitch(address: Out<u64>, pitch: Out<usize>, width: usize, height: usize) {
        rows(call, address, pitch, width, height)
    }
    fn cuMemAllocPitch_v2(address: Out<u64>, pitch: Out<usize>, width: usize, height: usize, element: u32) {
        require(matches!(element, 4 | 8 | 16), Error::InvalidValue)?;
        rows(call, address, pitch, width, height)
    }
    fn cudaMalloc3D(pointer: Out<PitchedPointer>, extent: Extent) {
        let Extent([width, height, depth]) = extent;
        let rows = || memory::allocate_rows(call, width, height.saturating_mul(depth));
        pointer.fill(|| rows().map(|(address, pitch)| PitchedPointer { address, pitch, width, height }))
    }
    fn cudaFree | cuMemFree_v2(address: u64) { memory::free(call, address, &[Kind::Device, Kind::Managed]) }
    fn cudaFreeHost | cuMemFreeHost(address: u64) { memory::free(call, address, &[Kind::Pinned]) }
    fn cudaMemGetInfo | cuMemGetInfo_v2(free: Out<u64>, total: Out<u64>) {
        let usage = call.context().map(|_| call.machine.emulator.memory.usage())?;
        free.set_if_wanted(usage.0);
        total.set_if_wanted(usage.1);
        Ok(())
    }

    fn cudaHostRegister | cuMemHostRegister | cuMemHostRegister_v2(address: u64, size: u64, flags: u32) {
        memory::register(call, address, size, flags)
    }
    fn cudaHostUnregister | cuMemHostUnregister(address: u64) { memory::unregister(call, address) }
    fn cudaHostGetDevicePointer | cuMemHostGetDevicePointer_v2(on_device: Out<u64>, address: u64, flags: u32) {
        require(flags == 0 && memory::pointer(call, address).is_some_and(|it| is_pinned(&it)), Error::InvalidValue)?;
        on_device.set(address)
    }
    fn cudaHostGetFlags | cuMemHostGetFlags(flags: Out<u32>, address: u64) {
        let found = memory::pointer(call, address).filter(|it| it.kind.is_host_visible());
        flags.set(found.ok_or(Error::InvalidValue)?.flags)
    }
    fn cudaPointerGetAttributes(attributes: Out<PointerAttributes>, address: u64) {
        let found = memory::pointer(call, address);
        let (kind, on_device, on_host) = match &found {
            None => (0, 0, address),
            Some(found) if is_pinned(found) => (1, address, address),
            Some(found) if found.kind == Kind::Managed => (3, address, address),
            Some(_) => (2, address, 0),
        };
        let device = found.map_or(NO_DEVICE, |it| it.device as i32);
        attributes.set(PointerAttributes { kind, device, on_device, on_host })
    }
    fn cuPointerGetAttribute(out: Out<u8>, which: u32, address: u64) {
        let found = memory::pointer(call, address).filter(|found| which != 4 || found.kind.is_host_visible());
        put(pointer_attribute(Some(&found.ok_or(Error::InvalidValue)?), address, which)?, out)
    }
    fn cuPointerGetAttributes(count: u32, which: In<u32>, outs: In<Out<u8>>, address: u64) {
        let found = memory::pointer(call, address);
        let value = |at| pointer_attribute(found.as_ref(), address, which.nth(at)?);
        (0..count as usize).try_for_each(|at| put(value(at)?, outs.nth(at)?))
    }
    fn cuPointerSetAttribute(_value: u64, which: u32, address: u64) {
        require(which == SYNCHRONOUS_COPIES && memory::pointer(call, address).is_some(), Error::InvalidValue)
    }
    fn cuMemGetAddressRange_v2(start: Out<u64>, size: Out<u64>, address: u64) {
        let found = memory::pointer(call, address).ok_or(Error::NotFound)?;
        start.set_if_wanted(found.start);
        size.set_if_wanted(found.size);
        Ok(())
    }

    fn cudaMemAdvise_v1 | cuMemAdvise(address: u64, size: u64, advice: i32, ordinal: i32) {
        managed::advise(call, address, size, advice, Location::of_ordinal(ordinal))
    }
    fn cudaMemAdvise_v2 @ 13000 | cuMemAdvise_v2 @ 12020(address: u64, size: u64, advice: i32, location: Location) {
        managed::advise(call, address, size, advice, location)
    }
    fn [_ptsz] cudaMemPrefetchAsync_v1 | cuMemPrefetchAsync(address: u64, size: u64, ordinal: i32, stream: u64) {
        managed::prefetch(call, address, size, Location::of_ordinal(ordinal), 0, stream)
    }
    fn [_ptsz] cudaMemPrefetchAsync_v2 @ 13000 | cuMemPrefetchAsync_v2 @ 12020(
        address: u64, size: u64, location: Location, flags: u32, stream: u64
    ) {
        managed::prefetch(call, address, size, location, flags, stream)
    }
    fn [_ptsz] cudaStreamAttachMemAsync | cuStreamAttachMemAsync(stream: u64, address: u64, size: u64, flags: u32) {
        managed::attach(call, stream, address, size, flags)
    }
    fn cudaMemRangeGetAttribute | cuMemRangeGetAttribute(
        out: Out<i32>, room: usize, which: i32, address: u64, size: u64
    ) {
        out.set_all(managed::attribute(call, address, size, which, room)?)
    }
    fn cudaMemRangeGetAttributes | cuMemRangeGetAttributes(
        outs: In<Out<i32>>, rooms: In<usize>, which: In<i32>, count: usize, address: u64, size: u64
    ) {
        let values = |at| managed::attribute(call, address, size, which.nth(at)?, rooms.nth(at)?);
        (0..count).try_for_each(|at| outs.nth(at)?.set_all(values(at)?))
    }
}
