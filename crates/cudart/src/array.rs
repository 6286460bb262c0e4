//! CUDA arrays, plain and mipmapped, and the formats of their texels.

use emu::memory::Kind;
use emu::texture::{ChannelKind, Channels, Image};

use crate::error::{self, Error, Status, require};
use crate::ffi::{Extent, Handles, In, Out};
use crate::process::{device, stop};
use crate::stream;

const LAYERED: u32 = 1;
const CUBEMAP: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChannelFormat {
    bits: [i32; 4],
    kind: i32,
}

impl ChannelFormat {
    pub fn channels(self) -> Status<Channels> {
        let kind = match self.kind {
            0 => ChannelKind::Signed,
            1 => ChannelKind::Unsigned,
            2 => ChannelKind::Float,
            4.. => {
                stop("warpcc: error: the CPU run does not support planar, compressed or pre-normalised channel formats")
            }
            _ => return Err(Error::InvalidChannelDescriptor),
        };
        let count = self.bits.iter().take_while(|&&bits| bits == self.bits[0]).count();
        let widths = if kind == ChannelKind::Float { &[16, 32][..] } else { &[8, 16, 32] };
        let is_valid = widths.contains(&self.bits[0]) && count != 3 && self.bits[count..].iter().all(|&bits| bits == 0);
        require(is_valid, Error::InvalidChannelDescriptor)?;
        Ok(Channels { kind, bytes: self.bits[0] as usize / 8, count })
    }
}

#[derive(Clone)]
struct Array {
    image: Image,
    flags: u32,
    format: ChannelFormat,
    extent: Extent,
}

static ARRAYS: Handles<Array> = Handles::new();
/// The arrays that are the levels of each.
static MIPMAPPED: Handles<Vec<u64>> = Handles::new();

pub fn image(array: u64) -> Status<Image> {
    Ok(ARRAYS.get(array)?.image)
}

pub fn levels(mipmapped: u64) -> Status<Vec<Image>> {
    MIPMAPPED.get(mipmapped)?.into_iter().map(image).collect()
}

fn create(format: ChannelFormat, extent: Extent, flags: u32) -> Status<u64> {
    error::usable()?;
    let (channels, [width, height, depth]) = (format.channels()?, extent.0);
    let is_valid = match flags & (LAYERED | CUBEMAP) {
        0 => height > 0 || depth == 0,
        LAYERED => depth > 0,
        CUBEMAP => width == height && depth == 6,
        _ => width == height && depth > 0 && depth.is_multiple_of(6),
    };
    require(width > 0 && is_valid, Error::InvalidValue)?;
    let (size, pitch) = (extent.0.map(|size| size.max(1)), width.saturating_mul(channels.texel_bytes()));
    let bytes = pitch.saturating_mul(size[1]).saturating_mul(size[2]) as u64;
    let allocation = device().memory.allocate(bytes, Kind::Array, "cudaMallocArray").ok_or(Error::MemoryAllocation)?;
    let image = Image { start: allocation.start, allocation, channels, size, pitch };
    Ok(ARRAYS.add(Array { image, flags, format, extent }))
}

fn free(array: u64) -> Status {
    device().memory.free(ARRAYS.remove(array)?.image.start, &[Kind::Array]);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cudaCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: i32) -> ChannelFormat {
    ChannelFormat { bits: [x, y, z, w], kind }
}

api! {
    fn cudaMallocArray(array: Out<u64>, format: In<ChannelFormat>, width: usize, height: usize, flags: u32) {
        array.set(create(format.get()?, Extent([width, height, 0]), flags)?)
    }
    fn cudaMalloc3DArray(array: Out<u64>, format: In<ChannelFormat>, extent: Extent, flags: u32) {
        array.set(create(format.get()?, extent, flags)?)
    }
    fn cudaFreeArray(array: u64) { stream::synchronise().and_then(|()| if array == 0 { Ok(()) } else { free(array) }) }
    fn cudaGetChannelDesc(format: Out<ChannelFormat>, array: u64) { format.set(ARRAYS.get(array)?.format) }
    fn cudaArrayGetInfo(format: Out<ChannelFormat>, extent: Out<Extent>, flags: Out<u32>, array: u64) {
        let array = ARRAYS.get(array)?;
        format.set_if_wanted(array.format);
        extent.set_if_wanted(array.extent);
        flags.set_if_wanted(array.flags);
        Ok(())
    }

    fn cudaMallocMipmappedArray(
        mipmapped: Out<u64>, format: In<ChannelFormat>, extent: Extent, count: u32, flags: u32
    ) {
        let shrinking = if flags & (LAYERED | CUBEMAP) == 0 { 3 } else { 2 };
        let most = extent.0[..shrinking].iter().filter_map(|size| size.checked_ilog2()).max().unwrap_or(0) + 1;
        let level = |level: u32| {
            let shift = |axis: usize| if axis < shrinking { level } else { 0 };
            let size = |axis: usize| (extent.0[axis] >> shift(axis)).max(extent.0[axis].min(1));
            create(format.get()?, Extent([0, 1, 2].map(size)), flags)
        };
        mipmapped.set(MIPMAPPED.add((0..count.clamp(1, most)).map(level).collect::<Status<_>>()?))
    }
    fn cudaGetMipmappedArrayLevel(array: Out<u64>, mipmapped: u64, level: u32) {
        array.set(*MIPMAPPED.get(mipmapped)?.get(level as usize).ok_or(Error::InvalidValue)?)
    }
    fn cudaFreeMipmappedArray(mipmapped: u64) {
        stream::synchronise()?;
        if mipmapped == 0 { Ok(()) } else { MIPMAPPED.remove(mipmapped)?.into_iter().try_for_each(free) }
    }
}
