//! Allocating and freeing memory of each kind.

use emu::memory::Kind;

use crate::error::{self, Error, Status, require};
use crate::ffi::{Extent, Handles, In, Out, PitchedPointer};
use crate::process::device;
use crate::stream;

const PITCH_ALIGNMENT: usize = 512;
const DEFAULT_POOL: u64 = 0x100;

/// Nothing is pooled, so a pool has only its attributes.
static POOLS: Handles<[u64; 9]> = Handles::new();

#[repr(C)]
struct PointerAttributes {
    kind: i32,
    device: i32,
    on_device: u64,
    on_host: u64,
}

fn allocate(size: usize, kind: Kind, call: &str) -> Status<u64> {
    error::usable()?;
    match size {
        0 => Ok(0),
        _ => Ok(device().memory.allocate(size as u64, kind, call).ok_or(Error::MemoryAllocation)?.start),
    }
}

fn allocate_rows(width: usize, rows: usize, call: &str) -> Status<(u64, usize)> {
    let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Error::MemoryAllocation)?;
    Ok((allocate(pitch.saturating_mul(rows), Kind::Device, call)?, pitch))
}

fn free(address: u64, kinds: &[Kind]) -> Status {
    require(address == 0 || device().memory.free(address, kinds).is_some(), Error::InvalidValue)
}

fn with_pool<R>(pool: u64, attribute: usize, use_it: impl FnOnce(&mut u64) -> R) -> Status<R> {
    if pool == DEFAULT_POOL && POOLS.get(pool).is_err() {
        POOLS.insert(pool, Default::default());
    }
    POOLS.with(pool, |attributes| attributes.get_mut(attribute).map(use_it).ok_or(Error::InvalidValue))?
}

/// The first three attributes of a pool are an `int`, the rest 64 bits.
fn pool_attribute_bytes(attribute: i32) -> usize {
    if attribute <= 3 { 4 } else { 8 }
}

api! {
    fn cudaMalloc(address: Out<u64>, size: usize) { address.set(allocate(size, Kind::Device, "cudaMalloc")?) }
    fn cudaMallocManaged(address: Out<u64>, size: usize) {
        address.set(allocate(size, Kind::Managed, "cudaMallocManaged")?)
    }
    fn cudaMallocHost(address: Out<u64>, size: usize) { address.set(allocate(size, Kind::Pinned, "cudaMallocHost")?) }
    fn cudaHostAlloc(address: Out<u64>, size: usize) { address.set(allocate(size, Kind::Pinned, "cudaHostAlloc")?) }
    fn cudaMallocAsync | cudaMallocAsync_ptsz | cudaMallocFromPoolAsync | cudaMallocFromPoolAsync_ptsz(
        address: Out<u64>, size: usize
    ) {
        address.set(allocate(size, Kind::Device, "cudaMallocAsync")?)
    }
    fn cudaMallocPitch(address: Out<u64>, pitch: Out<usize>, width: usize, height: usize) {
        let (start, row) = allocate_rows(width, height, "cudaMallocPitch")?;
        address.set(start).and(pitch.set(row))
    }
    fn cudaMalloc3D(pointer: Out<PitchedPointer>, extent: Extent) {
        let Extent([width, height, depth]) = extent;
        let (address, pitch) = allocate_rows(width, height.saturating_mul(depth), "cudaMalloc3D")?;
        pointer.set(PitchedPointer { address, pitch, width, height })
    }
    fn cudaFree(address: u64) { stream::synchronise().and_then(|()| free(address, &[Kind::Device, Kind::Managed])) }
    fn cudaFreeHost(address: u64) { stream::synchronise().and_then(|()| free(address, &[Kind::Pinned])) }
    /// Memory that a graph allocates and frees stays allocated, for its next launch.
    fn cudaFreeAsync | cudaFreeAsync_ptsz(address: u64, stream: u64) {
        error::usable()?;
        match stream::capturing(stream)? {
            Some(_) => Ok(()),
            None => stream::submit(stream, move || free(address, &[Kind::Device])),
        }
    }

    fn cudaHostRegister(address: u64, size: u64) {
        error::usable().and(require(address != 0 && size != 0, Error::InvalidValue))?;
        device().memory.register(address, size).map(drop).ok_or(Error::HostMemoryAlreadyRegistered)
    }
    fn cudaHostUnregister(address: u64) { free(address, &[Kind::Registered]).or(Err(Error::HostMemoryNotRegistered)) }
    fn cudaHostGetDevicePointer(on_device: Out<u64>, address: u64) {
        require(device().memory.find(address).is_some_and(|found| found.kind.is_host_visible()), Error::InvalidValue)?;
        on_device.set(address)
    }
    fn cudaPointerGetAttributes(attributes: Out<PointerAttributes>, address: u64) {
        let (kind, device, on_device, on_host) = match device().memory.find(address).map(|found| found.kind) {
            None => (0, -2, 0, address),
            Some(Kind::Pinned | Kind::Registered) => (1, 0, address, address),
            Some(Kind::Managed) => (3, 0, address, address),
            Some(_) => (2, 0, address, 0),
        };
        attributes.set(PointerAttributes { kind, device, on_device, on_host })
    }
    fn cudaMemGetInfo(free: Out<u64>, total: Out<u64>) {
        let usage = device().memory.usage();
        free.set_if_wanted(usage.0);
        total.set_if_wanted(usage.1);
        error::usable()
    }
    /// Managed memory has only one place to be.
    fn cudaMemAdvise | cudaMemAdvise_v2 | cudaMemPrefetchAsync | cudaMemPrefetchAsync_ptsz | cudaMemPrefetchAsync_v2
        | cudaMemPrefetchAsync_v2_ptsz(address: u64, size: u64) {
        let found = device().memory.find(address).filter(|found| found.kind == Kind::Managed);
        require(found.is_some_and(|found| found.holds(address, size)), Error::InvalidValue)
    }

    fn cudaDeviceGetDefaultMemPool | cudaDeviceGetMemPool(pool: Out<u64>, ordinal: i32) {
        require(ordinal == 0, Error::InvalidDevice).and_then(|()| pool.set(DEFAULT_POOL))
    }
    fn cudaMemPoolCreate(pool: Out<u64>) { pool.set(POOLS.add(Default::default())) }
    fn cudaMemPoolDestroy(pool: u64) { POOLS.remove(pool).map(drop) }
    fn cudaMemPoolTrimTo | cudaMemPoolSetAccess(pool: u64) { with_pool(pool, 0, |_| ()) }
    fn cudaMemPoolSetAttribute(pool: u64, attribute: i32, value: In<u8>) {
        let mut offsets = 0..pool_attribute_bytes(attribute);
        let value = offsets.try_rfold(0, |all, at| Ok(all << 8 | u64::from(value.nth(at)?)))?;
        with_pool(pool, attribute as usize, |kept| *kept = value)
    }
    fn cudaMemPoolGetAttribute(pool: u64, attribute: i32, value: Out<u8>) {
        let bytes = with_pool(pool, attribute as usize, |kept| kept.to_le_bytes())?;
        value.set_all(bytes.into_iter().take(pool_attribute_bytes(attribute)))
    }
}
