//! Copies and fills in all their forms, and the layouts that describe them.

use device::transfer::When::{InStream, Now};
use device::transfer::{self, Copy, DEVICE_TO_DEVICE, DEVICE_TO_HOST, HOST_TO_DEVICE, INFERRED, Side, When};
use device::{Call, Error, Status, array, context, memory, require};

use crate::ffi::{Extent, In, PitchedPointer};
use crate::registration::variable;

/// The numbers of `CUmemorytype`.
const HOST: i32 = 1;
const DEVICE: i32 = 2;
const ARRAY: i32 = 3;
const UNIFIED: i32 = 4;

/// The target and the source, the size with its width in bytes, and a `cudaMemcpyKind`.
pub type Request = ([Side; 2], [usize; 3], i32);

#[repr(C)]
#[derive(Clone, Copy)]
struct RuntimeSide {
    array: u64,
    position: [usize; 3],
    pointer: PitchedPointer,
}

/// A `cudaMemcpy3DParms`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Runtime3D {
    from: RuntimeSide,
    to: RuntimeSide,
    extent: [usize; 3],
    kind: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct RuntimePeer3D {
    from: RuntimeSide,
    from_device: i32,
    to: RuntimeSide,
    to_device: i32,
    extent: [usize; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Place {
    kind: i32,
    host: u64,
    device: u64,
    array: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct DriverSide2D {
    position: [usize; 2],
    place: Place,
    pitch: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Driver2D {
    from: DriverSide2D,
    to: DriverSide2D,
    size: [usize; 2],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct DriverSide3D {
    position: [usize; 3],
    level: usize,
    place: Place,
    context: u64,
    pitch: usize,
    height: usize,
}

/// A `CUDA_MEMCPY3D`, or its form for peers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Driver3D {
    from: DriverSide3D,
    to: DriverSide3D,
    size: [usize; 3],
}

/// When an array takes part, widths and positions on both sides count its elements.
fn unit(call: Call, arrays: [u64; 2]) -> Status<usize> {
    arrays
        .into_iter()
        .find(|&array| array != 0)
        .map_or(Ok(1), |it| Ok(array::get(call, it)?.image.channels.texel_bytes()))
}

impl Runtime3D {
    pub fn read(self, call: Call) -> Status<Request> {
        let unit = unit(call, [self.from.array, self.to.array])?;
        let scaled = |[x, y, z]: [usize; 3]| [x.saturating_mul(unit), y, z];
        let size = scaled(self.extent);
        let side = |RuntimeSide { array, position, pointer: PitchedPointer { address, pitch, height, .. } }| {
            let fits = (size[1..] == [1, 1] || size[0] <= pitch) && (size[2] == 1 || size[1] <= height);
            require(array != 0 || fits || size.contains(&0), Error::InvalidPitchValue)?;
            Ok(Side { array, address, pitch, height, position: scaled(position) })
        };
        Ok(([side(self.to)?, side(self.from)?], size, self.kind))
    }

    pub fn of(call: Call, copy: &Copy) -> Status<Runtime3D> {
        let unit = unit(call, [copy.from.array, copy.to.array])?;
        let scaled = |[x, y, z]: [usize; 3]| [x / unit, y, z];
        let side = |Side { array, address, pitch, height, position }| RuntimeSide {
            array,
            position: scaled(position),
            pointer: PitchedPointer { address, pitch, width: pitch, height },
        };
        Ok(Runtime3D { from: side(copy.from), to: side(copy.to), extent: scaled(copy.size), kind: copy.direction })
    }
}

impl RuntimePeer3D {
    fn read(self, call: Call) -> Status<Request> {
        call.machine.device(self.from_device).and(call.machine.device(self.to_device))?;
        Runtime3D { from: self.from, to: self.to, extent: self.extent, kind: DEVICE_TO_DEVICE }.read(call)
    }
}

impl Driver3D {
    pub fn read(self) -> Status<Request> {
        let side = |DriverSide3D { position, place, pitch, height, .. }| {
            let (array, address) = match place.kind {
                HOST => (0, place.host),
                DEVICE | UNIFIED => (0, place.device),
                ARRAY => (place.array, 0),
                _ => return Err(Error::InvalidValue),
            };
            Ok(Side { array, address, pitch, height, position })
        };
        let direction = match (self.to.place.kind == DEVICE, self.from.place.kind == DEVICE) {
            _ if side(self.to)?.array != 0 || side(self.from)?.array != 0 => INFERRED,
            (true, true) => DEVICE_TO_DEVICE,
            (true, false) => HOST_TO_DEVICE,
            (false, true) => DEVICE_TO_HOST,
            (false, false) => INFERRED,
        };
        Ok(([side(self.to)?, side(self.from)?], self.size, direction))
    }

    pub fn of(call: Call, copy: &Copy) -> Driver3D {
        let side = |Side { array, address, pitch, height, position }| {
            let is_host = memory::pointer(call, address).is_none_or(|found| found.kind == emu::memory::Kind::Pinned);
            let (kind, host, device) = match array {
                0 if is_host => (HOST, address, 0),
                0 => (DEVICE, 0, address),
                _ => (ARRAY, 0, 0),
            };
            DriverSide3D { position, level: 0, place: Place { kind, host, device, array }, context: 0, pitch, height }
        };
        Driver3D { from: side(copy.from), to: side(copy.to), size: copy.size }
    }
}

impl Driver2D {
    fn read(self) -> Status<Request> {
        let side = |DriverSide2D { position: [x, y], place, pitch }| DriverSide3D {
            position: [x, y, 0],
            level: 0,
            place,
            context: 0,
            pitch,
            height: 0,
        };
        Driver3D { from: side(self.from), to: side(self.to), size: [self.size[0], self.size[1], 1] }.read()
    }
}

fn run(call: Call, request: Status<Request>, when: When) -> Status {
    request.and_then(|(sides, size, direction)| transfer::copy(call, sides, size, direction, when))
}

pub fn bytes(to: u64, from: u64, count: usize, direction: i32) -> Status<Request> {
    Ok(([Side::at(to), Side::at(from)], [count, 1, 1], direction))
}

fn rows(to: Side, from: Side, width: usize, height: usize, direction: i32) -> Status<Request> {
    let fits = |side: Side| side.array != 0 || height <= 1 || width <= side.pitch;
    require(fits(to) && fits(from), Error::InvalidPitchValue).map(|()| ([to, from], [width, height, 1], direction))
}

fn between_devices(call: Call, to: u64, from: u64, ordinals: [i32; 2], count: usize) -> Status<Request> {
    call.machine.device(ordinals[0]).and(call.machine.device(ordinals[1])).and(bytes(to, from, count, DEVICE_TO_DEVICE))
}

fn between_contexts(call: Call, to: u64, from: u64, handles: [u64; 2], count: usize) -> Status<Request> {
    handles.into_iter().try_for_each(|it| context::named(call.machine, it).map(drop)).and(bytes(
        to,
        from,
        count,
        DEVICE_TO_DEVICE,
    ))
}

/// The address of some bytes of a variable, for a copy that may go in the direction `wanted`.
fn in_symbol(call: Call, symbol: u64, offset: u64, count: usize, direction: i32, wanted: i32) -> Status<u64> {
    let variable = variable(call, symbol)?;
    require([wanted, DEVICE_TO_DEVICE, INFERRED].contains(&direction), Error::InvalidMemcpyDirection)?;
    let start = variable.start.wrapping_add(offset);
    require(count == 0 || variable.holds(start, count as u64), Error::InvalidValue).map(|()| start)
}

pub fn to_symbol(call: Call, symbol: u64, from: u64, count: usize, offset: u64, direction: i32) -> Status<Request> {
    bytes(in_symbol(call, symbol, offset, count, direction, HOST_TO_DEVICE)?, from, count, direction)
}

pub fn from_symbol(call: Call, to: u64, symbol: u64, count: usize, offset: u64, direction: i32) -> Status<Request> {
    bytes(to, in_symbol(call, symbol, offset, count, direction, DEVICE_TO_HOST)?, count, direction)
}

/// The address of a byte of an array, for the old calls that see its rows as one run.
fn in_flat_array(call: Call, array: u64, x: usize, y: usize) -> Status<u64> {
    let image = array::get(call, array)?.image;
    require(x <= image.pitch && y <= image.size[1], Error::InvalidValue)
        .map(|()| image.start + (y * image.pitch + x) as u64)
}

/// A `cudaMemcpyAttributes` starts with when the source may be read.
fn check_hints(hints: In<[u32; 6]>, kinds: usize, copies: usize) -> Status {
    let are_orders = hints.all(kinds)?.iter().all(|[order, ..]| (1..=3).contains(order));
    require(are_orders && (kinds > 0 || copies == 0), Error::InvalidValue)
}

fn batch(call: Call, to: In<u64>, from: In<u64>, sizes: In<usize>, count: usize, stream: u64) -> Status {
    require(count > 0 && stream > 1 - u64::from(call.per_thread), Error::InvalidValue)?;
    (0..count)
        .try_for_each(|at| run(call, bytes(to.nth(at)?, from.nth(at)?, sizes.nth(at)?, INFERRED), InStream(stream)))
}

fn fill<T: Into<u32>>(call: Call, to: u64, pitch: usize, value: T, width: usize, height: usize, when: When) -> Status {
    transfer::fill(call, Side::pitched(to, pitch), value.into(), size_of::<T>(), [width, height, 1], when)
}

/// Defines each transfer that the host may wait for, and its twin that takes a stream. `$when` tells them apart.
macro_rules! both_ways {
    ($call:ident, $when:ident; $(
        $($plain:ident)|+, $($streamed:ident)|+ ($($name:ident: $ty:ty),*) => $body:expr;
    )* @ $($others:tt)*) => {
        api! { ALL, $call;
            $(
                fn [_ptds] $($plain)|+($($name: $ty),*) {
                    let $when = Now;
                    $body
                }
                fn [_ptsz] $($streamed)|+($($name: $ty,)* stream: u64) {
                    let $when = InStream(stream);
                    $body
                }
            )*
            $($others)*
        }
    };
}

both_ways! { call, when;
    cudaMemcpy, cudaMemcpyAsync(to: u64, from: u64, count: usize, kind: i32) =>
        run(call, bytes(to, from, count, kind), when);
    cuMemcpy, cuMemcpyAsync(to: u64, from: u64, count: usize) => run(call, bytes(to, from, count, INFERRED), when);
    cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2(to: u64, from: u64, count: usize) =>
        run(call, bytes(to, from, count, HOST_TO_DEVICE), when);
    cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2(to: u64, from: u64, count: usize) =>
        run(call, bytes(to, from, count, DEVICE_TO_HOST), when);
    cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2(to: u64, from: u64, count: usize) =>
        run(call, bytes(to, from, count, DEVICE_TO_DEVICE), when);
    cudaMemcpyPeer, cudaMemcpyPeerAsync(to: u64, to_device: i32, from: u64, from_device: i32, count: usize) =>
        run(call, between_devices(call, to, from, [to_device, from_device], count), when);
    cuMemcpyPeer, cuMemcpyPeerAsync(to: u64, to_context: u64, from: u64, from_context: u64, count: usize) =>
        run(call, between_contexts(call, to, from, [to_context, from_context], count), when);

    cudaMemcpy2D, cudaMemcpy2DAsync
    (to: u64, to_pitch: usize, from: u64, from_pitch: usize, width: usize, height: usize, kind: i32) =>
        run(call, rows(Side::pitched(to, to_pitch), Side::pitched(from, from_pitch), width, height, kind), when);
    cuMemcpy2D_v2 | cuMemcpy2DUnaligned_v2, cuMemcpy2DAsync_v2(given: In<Driver2D>) =>
        run(call, given.get()?.read(), when);
    cudaMemcpy3D, cudaMemcpy3DAsync(given: In<Runtime3D>) => run(call, given.get()?.read(call), when);
    cudaMemcpy3DPeer, cudaMemcpy3DPeerAsync(given: In<RuntimePeer3D>) => run(call, given.get()?.read(call), when);
    cuMemcpy3D_v2 | cuMemcpy3DPeer, cuMemcpy3DAsync_v2 | cuMemcpy3DPeerAsync(given: In<Driver3D>) =>
        run(call, given.get()?.read(), when);

    cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync(symbol: u64, from: u64, count: usize, offset: u64, kind: i32) =>
        run(call, to_symbol(call, symbol, from, count, offset, kind), when);
    cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync(to: u64, symbol: u64, count: usize, offset: u64, kind: i32) =>
        run(call, from_symbol(call, to, symbol, count, offset, kind), when);

    cudaMemcpyToArray, cudaMemcpyToArrayAsync(array: u64, x: usize, y: usize, from: u64, count: usize, kind: i32) =>
        run(call, bytes(in_flat_array(call, array, x, y)?, from, count, kind), when);
    cudaMemcpyFromArray, cudaMemcpyFromArrayAsync(to: u64, array: u64, x: usize, y: usize, count: usize, kind: i32) =>
        run(call, bytes(to, in_flat_array(call, array, x, y)?, count, kind), when);
    cuMemcpyHtoA_v2 | cuMemcpyDtoA_v2, cuMemcpyHtoAAsync_v2(array: u64, x: usize, from: u64, count: usize) =>
        run(call, bytes(in_flat_array(call, array, x, 0)?, from, count, INFERRED), when);
    cuMemcpyAtoH_v2 | cuMemcpyAtoD_v2, cuMemcpyAtoHAsync_v2(to: u64, array: u64, x: usize, count: usize) =>
        run(call, bytes(to, in_flat_array(call, array, x, 0)?, count, INFERRED), when);
    cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync
    (array: u64, x: usize, y: usize, from: u64, pitch: usize, width: usize, height: usize, kind: i32) =>
        run(call, rows(Side::in_array(array, x, y), Side::pitched(from, pitch), width, height, kind), when);
    cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync
    (to: u64, pitch: usize, array: u64, x: usize, y: usize, width: usize, height: usize, kind: i32) =>
        run(call, rows(Side::pitched(to, pitch), Side::in_array(array, x, y), width, height, kind), when);

    cudaMemset, cudaMemsetAsync(to: u64, value: i32, count: usize) => fill(call, to, 0, value as u8, count, 1, when);
    cuMemsetD8_v2, cuMemsetD8Async(to: u64, value: u8, count: usize) => fill(call, to, 0, value, count, 1, when);
    cuMemsetD16_v2, cuMemsetD16Async(to: u64, value: u16, count: usize) => fill(call, to, 0, value, count, 1, when);
    cuMemsetD32_v2, cuMemsetD32Async(to: u64, value: u32, count: usize) => fill(call, to, 0, value, count, 1, when);
    cudaMemset2D, cudaMemset2DAsync(to: u64, pitch: usize, value: i32, width: usize, height: usize) =>
        fill(call, to, pitch, value as u8, width, height, when);
    cuMemsetD2D8_v2, cuMemsetD2D8Async(to: u64, pitch: usize, value: u8, width: usize, height: usize) =>
        fill(call, to, pitch, value, width, height, when);
    cuMemsetD2D16_v2, cuMemsetD2D16Async(to: u64, pitch: usize, value: u16, width: usize, height: usize) =>
        fill(call, to, pitch, value, width, height, when);
    cuMemsetD2D32_v2, cuMemsetD2D32Async(to: u64, pitch: usize, value: u32, width: usize, height: usize) =>
        fill(call, to, pitch, value, width, height, when);
    cudaMemset3D, cudaMemset3DAsync(to: PitchedPointer, value: i32, extent: Extent) => {
        let side = Side { height: to.height, ..Side::pitched(to.address, to.pitch) };
        transfer::fill(call, side, value as u32, 1, extent.0, when)
    };

    @
    fn [_ptds] cudaMemcpyArrayToArray(
        to: u64, to_x: usize, to_y: usize, from: u64, from_x: usize, from_y: usize, count: usize, kind: i32
    ) {
        let (to, from) = (in_flat_array(call, to, to_x, to_y)?, in_flat_array(call, from, from_x, from_y)?);
        run(call, bytes(to, from, count, kind), Now)
    }
    fn [_ptds] cuMemcpyAtoA_v2(to: u64, to_x: usize, from: u64, from_x: usize, count: usize) {
        run(call, bytes(in_flat_array(call, to, to_x, 0)?, in_flat_array(call, from, from_x, 0)?, count, INFERRED), Now)
    }
    fn [_ptds] cudaMemcpy2DArrayToArray(
        to: u64, to_x: usize, to_y: usize, from: u64, from_x: usize, from_y: usize, width: usize, height: usize,
        kind: i32
    ) {
        run(call, rows(Side::in_array(to, to_x, to_y), Side::in_array(from, from_x, from_y), width, height, kind), Now)
    }
    /// The attributes are hints, and the oldest form also has a place for the index of a failure.
    fn [_ptsz] cudaMemcpyBatchAsync_v2 @ 13000 | cuMemcpyBatchAsync_v2 @ 13000(
        to: In<u64>, from: In<u64>, sizes: In<usize>, count: usize, hints: In<[u32; 6]>, _indices: u64, kinds: usize,
        stream: u64
    ) {
        check_hints(hints, kinds, count)?;
        batch(call, to, from, sizes, count, stream)
    }
    fn [_ptsz] cudaMemcpyBatchAsync_v1 | cuMemcpyBatchAsync(
        to: In<u64>, from: In<u64>, sizes: In<usize>, count: usize, hints: In<[u32; 6]>, _indices: u64, kinds: usize,
        _failed: u64,
        stream: u64
    ) {
        check_hints(hints, kinds, count)?;
        batch(call, to, from, sizes, count, stream)
    }
}
