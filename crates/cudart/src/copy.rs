//! Copies and fills in one, two and three dimensions.

use emu::texture::Image;

use crate::error::{Error, Status, require};
use crate::ffi::{Extent, In, PitchedPointer};
use crate::module::variable;
use crate::process::device;
use crate::stream;
use crate::{array, backlog};

const HOST_TO_DEVICE: i32 = 1;
const DEVICE_TO_HOST: i32 = 2;
const DEVICE_TO_DEVICE: i32 = 3;
const INFERRED: i32 = 4;

/// Rows of bytes in memory.
#[derive(Clone, Copy)]
struct Rows {
    start: u64,
    pitch: usize,
    /// The rows from one slice to the next.
    height: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Side {
    array: u64,
    position: Extent,
    pointer: PitchedPointer,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Copy3D {
    from: Side,
    to: Side,
    extent: Extent,
    kind: i32,
}

impl Rows {
    fn flat(start: u64, pitch: usize) -> Rows {
        Rows { start, pitch, height: 0 }
    }

    fn of_pointer(pointer: PitchedPointer) -> Rows {
        Rows { start: pointer.address, pitch: pointer.pitch, height: pointer.height }
    }

    /// The part of an image that starts at a position. Widths are in bytes.
    fn of_image(image: &Image, position: [usize; 3], size: [usize; 3]) -> Status<Rows> {
        let whole = [image.pitch, image.size[1], image.size[2]];
        require((0..3).all(|axis| position[axis].saturating_add(size[axis]) <= whole[axis]), Error::InvalidValue)?;
        Ok(Rows { start: image.start, pitch: image.pitch, height: image.size[1] }.moved(position))
    }

    fn moved(self, [x, y, z]: [usize; 3]) -> Rows {
        let offset = z.wrapping_mul(self.height).wrapping_add(y).wrapping_mul(self.pitch).wrapping_add(x);
        Rows { start: self.start.wrapping_add(offset as u64), ..self }
    }

    fn check(self, [width, height, depth]: [usize; 3], is_on_device: bool) -> Status {
        require(width <= self.pitch, Error::InvalidPitchValue)?;
        let length = self.moved([width, height - 1, depth - 1]).start.wrapping_sub(self.start);
        let allocation = device().memory.resolve(self.start, length).or(Err(Error::InvalidValue))?;
        require(allocation.is_some() || !is_on_device, Error::InvalidValue)
    }
}

/// When a transfer happens: in a stream, or before the call returns.
pub type When = Option<u64>;

/// Runs `each` for the position and length of every row, or once if the rows of all `sides` are contiguous.
fn transfer<const N: usize>(
    sides: [Rows; N],
    size: [usize; 3],
    when: When,
    each: impl Fn([u64; N], u64) -> Status + Send + Sync + 'static,
) -> Status {
    let [width, height, depth] = size;
    let is_contiguous = sides.iter().all(|side| side.pitch == width && (depth == 1 || side.height == height));
    let [width, height, depth] = if is_contiguous { [width * height * depth, 1, 1] } else { size };
    let work = move || {
        let mut rows = (0..depth).flat_map(|z| (0..height).map(move |y| [0, y, z]));
        rows.try_for_each(|row| each(sides.map(|side| side.moved(row).start), width as u64))
    };
    match when {
        Some(stream) => {
            // The program may reuse pageable memory as soon as the call returns.
            if sides.iter().any(|side| device().memory.find(side.start).is_none()) {
                backlog::wait_for(&backlog::ends(Some(stream::lane(stream)?)));
            }
            stream::submit(stream, work)
        }
        None => stream::synchronise_legacy().and_then(|()| work()),
    }
}

fn copy(to: Rows, from: Rows, size: [usize; 3], kind: i32, when: When) -> Status {
    require((0..=INFERRED).contains(&kind), Error::InvalidMemcpyDirection)?;
    if size.contains(&0) {
        return Ok(());
    }
    to.check(size, matches!(kind, HOST_TO_DEVICE | DEVICE_TO_DEVICE))?;
    from.check(size, matches!(kind, DEVICE_TO_HOST | DEVICE_TO_DEVICE))?;
    // SAFETY: the program vouches for its host memory.
    transfer([to, from], size, when, |[to, from], length| {
        unsafe { device().memory.copy(to, from, length) }.or(Err(Error::InvalidValue))
    })
}

pub fn copy_bytes(to: u64, from: u64, count: usize, kind: i32, when: When) -> Status {
    copy(Rows::flat(to, count), Rows::flat(from, count), [count, 1, 1], kind, when)
}

fn fill(rows: Rows, value: i32, size: [usize; 3], stream: u64) -> Status {
    if size.contains(&0) {
        return Ok(());
    }
    rows.check(size, true).or(Err(Error::InvalidValue))?;
    transfer([rows], size, Some(stream), move |[to], length| {
        device().memory.fill(to, value as u8, length).or(Err(Error::InvalidValue))
    })
}

/// The address of some bytes of a variable, for a copy that may go in the direction `wanted`.
fn in_symbol(symbol: u64, offset: u64, count: usize, kind: i32, wanted: i32) -> Status<u64> {
    let variable = variable(symbol)?;
    require([wanted, DEVICE_TO_DEVICE, INFERRED].contains(&kind), Error::InvalidMemcpyDirection)?;
    let start = variable.start.wrapping_add(offset);
    require(variable.holds(start, count as u64), Error::InvalidValue).map(|()| start)
}

fn in_array(array: u64, x: usize, y: usize, width: usize, height: usize) -> Status<Rows> {
    Rows::of_image(&array::image(array)?, [x, y, 0], [width, height, 1])
}

/// The address of a byte of an array, for the old calls that see its rows as one run.
fn in_flat_array(array: u64, x: usize, y: usize) -> Status<u64> {
    Ok(in_array(array, x, y, 0, 0)?.start)
}

pub fn copy_3d(parameters: In<Copy3D>, when: When) -> Status {
    let Copy3D { from, to, extent: Extent([width, height, depth]), kind } = parameters.get()?;
    let image = |side: Side| (side.array != 0).then(|| array::image(side.array)).transpose();
    let (source, target) = (image(from)?, image(to)?);
    // When an array takes part, widths and positions on both sides count its elements.
    let unit = source.as_ref().or(target.as_ref()).map_or(1, |image| image.channels.texel_bytes());
    let size = [width.saturating_mul(unit), height, depth];
    let rows = |Side { position: Extent([x, y, z]), pointer, .. }: Side, image: Option<Image>| match image {
        Some(image) if pointer.address == 0 => Rows::of_image(&image, [x.saturating_mul(unit), y, z], size),
        Some(_) => Err(Error::InvalidValue),
        None => Ok(Rows::of_pointer(pointer).moved([x.saturating_mul(unit), y, z])),
    };
    copy(rows(to, target)?, rows(from, source)?, size, kind, when)
}

/// Defines a transfer that waits, and its twin that takes a stream. `$when` is the stream, if there is one.
macro_rules! both_ways {
    ($($($plain:ident)|+, $($streamed:ident)|+ ($($name:ident: $ty:ty),*) $when:ident => $body:expr;)*) => {
        api! {$(
            fn $($plain)|+($($name: $ty),*) {
                let $when: When = None;
                $body
            }
            fn $($streamed)|+($($name: $ty,)* stream: u64) {
                let $when = Some(stream);
                $body
            }
        )*}
    };
}

both_ways! {
    cudaMemcpy | cudaMemcpy_ptds, cudaMemcpyAsync | cudaMemcpyAsync_ptsz
    (to: u64, from: u64, count: usize, kind: i32) when => copy_bytes(to, from, count, kind, when);

    cudaMemcpyPeer, cudaMemcpyPeerAsync
    (to: u64, to_device: i32, from: u64, from_device: i32, count: usize) when =>
        require(to_device == 0 && from_device == 0, Error::InvalidDevice)
            .and_then(|()| copy_bytes(to, from, count, DEVICE_TO_DEVICE, when));

    cudaMemcpy2D | cudaMemcpy2D_ptds, cudaMemcpy2DAsync | cudaMemcpy2DAsync_ptsz
    (to: u64, to_pitch: usize, from: u64, from_pitch: usize, width: usize, height: usize, kind: i32) when =>
        copy(Rows::flat(to, to_pitch), Rows::flat(from, from_pitch), [width, height, 1], kind, when);

    cudaMemcpy3D | cudaMemcpy3D_ptds, cudaMemcpy3DAsync | cudaMemcpy3DAsync_ptsz
    (parameters: In<Copy3D>) when => copy_3d(parameters, when);

    cudaMemcpyToSymbol | cudaMemcpyToSymbol_ptds, cudaMemcpyToSymbolAsync | cudaMemcpyToSymbolAsync_ptsz
    (symbol: u64, from: u64, count: usize, offset: u64, kind: i32) when =>
        copy_bytes(in_symbol(symbol, offset, count, kind, HOST_TO_DEVICE)?, from, count, kind, when);

    cudaMemcpyFromSymbol | cudaMemcpyFromSymbol_ptds, cudaMemcpyFromSymbolAsync | cudaMemcpyFromSymbolAsync_ptsz
    (to: u64, symbol: u64, count: usize, offset: u64, kind: i32) when =>
        copy_bytes(to, in_symbol(symbol, offset, count, kind, DEVICE_TO_HOST)?, count, kind, when);

    cudaMemcpyToArray | cudaMemcpyToArray_ptds, cudaMemcpyToArrayAsync | cudaMemcpyToArrayAsync_ptsz
    (array: u64, x: usize, y: usize, from: u64, count: usize, kind: i32) when =>
        copy_bytes(in_flat_array(array, x, y)?, from, count, kind, when);

    cudaMemcpyFromArray | cudaMemcpyFromArray_ptds, cudaMemcpyFromArrayAsync | cudaMemcpyFromArrayAsync_ptsz
    (to: u64, array: u64, x: usize, y: usize, count: usize, kind: i32) when =>
        copy_bytes(to, in_flat_array(array, x, y)?, count, kind, when);

    cudaMemcpy2DToArray | cudaMemcpy2DToArray_ptds, cudaMemcpy2DToArrayAsync | cudaMemcpy2DToArrayAsync_ptsz
    (array: u64, x: usize, y: usize, from: u64, pitch: usize, width: usize, height: usize, kind: i32) when =>
        copy(in_array(array, x, y, width, height)?, Rows::flat(from, pitch), [width, height, 1], kind, when);

    cudaMemcpy2DFromArray | cudaMemcpy2DFromArray_ptds, cudaMemcpy2DFromArrayAsync | cudaMemcpy2DFromArrayAsync_ptsz
    (to: u64, pitch: usize, array: u64, x: usize, y: usize, width: usize, height: usize, kind: i32) when =>
        copy(Rows::flat(to, pitch), in_array(array, x, y, width, height)?, [width, height, 1], kind, when);

    cudaMemset | cudaMemset_ptds, cudaMemsetAsync | cudaMemsetAsync_ptsz
    (to: u64, value: i32, count: usize) when => fill(Rows::flat(to, count), value, [count, 1, 1], when.unwrap_or(0));

    cudaMemset2D | cudaMemset2D_ptds, cudaMemset2DAsync | cudaMemset2DAsync_ptsz
    (to: u64, pitch: usize, value: i32, width: usize, height: usize) when =>
        fill(Rows::flat(to, pitch), value, [width, height, 1], when.unwrap_or(0));

    cudaMemset3D | cudaMemset3D_ptds, cudaMemset3DAsync | cudaMemset3DAsync_ptsz
    (to: PitchedPointer, value: i32, extent: Extent) when =>
        fill(Rows::of_pointer(to), value, extent.0, when.unwrap_or(0));
}

api! {
    fn cudaMemcpyArrayToArray | cudaMemcpyArrayToArray_ptds(
        to: u64, to_x: usize, to_y: usize, from: u64, from_x: usize, from_y: usize, count: usize, kind: i32
    ) {
        copy_bytes(in_flat_array(to, to_x, to_y)?, in_flat_array(from, from_x, from_y)?, count, kind, None)
    }
    fn cudaMemcpy2DArrayToArray | cudaMemcpy2DArrayToArray_ptds(
        to: u64, to_x: usize, to_y: usize, from: u64, from_x: usize, from_y: usize,
        width: usize, height: usize, kind: i32
    ) {
        let (to, from) = (in_array(to, to_x, to_y, width, height)?, in_array(from, from_x, from_y, width, height)?);
        copy(to, from, [width, height, 1], kind, None)
    }
}
