//! CUDA arrays, plain and mipmapped, and the formats of their texels.

use emu::memory::Kind;
use emu::texture::{ChannelKind, Channels, Image};

use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine};
use crate::{memory, properties};

pub const LAYERED: u32 = 1;
pub const CUBEMAP: u32 = 4;
const GATHER: u32 = 8;
const SPARSE_OR_DEFERRED: u32 = 0xc0;

/// A `cudaChannelFormatDesc`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ChannelFormat {
    pub bits: [i32; 4],
    pub kind: i32,
}

impl ChannelFormat {
    pub fn channels(self, machine: &Machine) -> Status<Channels> {
        let kind = match self.kind {
            0 => ChannelKind::Signed,
            1 => ChannelKind::Unsigned,
            2 => ChannelKind::Float,
            4.. => machine.lacks("planar, compressed or pre-normalised channel formats"),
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
pub struct Array {
    pub image: Image,
    pub flags: u32,
    pub format: ChannelFormat,
    pub extent: [usize; 3],
}

pub fn get(call: Call, array: u64) -> Status<Array> {
    call.state().arrays.at(array).cloned()
}

pub fn levels(call: Call, mipmapped: u64) -> Status<Vec<u64>> {
    call.state().mipmaps.at(mipmapped).cloned()
}

/// Whether an array of some shape exists, and is within the device's attributes for it.
fn fits(machine: &Machine, extent: [usize; 3], flags: u32) -> bool {
    let [width, height, depth] = extent;
    let limit = |number| properties::attribute(machine, 0, number).unwrap_or(0) as usize;
    let within = |numbers: [u32; 3]| (0..3).all(|axis| extent[axis] <= limit(numbers[axis]));
    let is_square = width == height && width <= limit(52);
    width > 0
        && match flags & (LAYERED | CUBEMAP | GATHER) {
            0 if depth == 0 => within([22, 23, 0]),
            0 => height > 0 && (within([24, 25, 26]) || within([47, 48, 49])),
            GATHER => height > 0 && within([45, 46, 0]),
            LAYERED => depth > 0 && within([27, 28, 29]),
            CUBEMAP => is_square && depth == 6,
            both => both & GATHER == 0 && is_square && depth > 0 && depth.is_multiple_of(6) && depth <= limit(54),
        }
}

pub fn create(call: Call, format: ChannelFormat, extent: [usize; 3], flags: u32) -> Status<u64> {
    let channels = format.channels(call.machine)?;
    require(flags < 1 << 16 && fits(call.machine, extent, flags), Error::InvalidValue)?;
    if flags & SPARSE_OR_DEFERRED != 0 {
        call.machine.lacks("sparse arrays, or arrays whose memory is mapped later");
    }
    let (size, pitch) = (extent.map(|size| size.max(1)), extent[0] * channels.texel_bytes());
    let allocation = memory::create(call, (pitch * size[1] * size[2]) as u64, Kind::Array, 0)?;
    let image = Image { start: allocation.start, allocation, channels, size, pitch };
    Ok(call.state().arrays.add(call.machine, Array { image, flags, format, extent }))
}

pub fn free(call: Call, array: u64) -> Status {
    let start = if array == 0 { 0 } else { get(call, array)?.image.start };
    memory::free(call, start, &[Kind::Array]).map(|()| _ = call.state().arrays.remove(&array))
}

pub fn create_mipmapped(call: Call, format: ChannelFormat, extent: [usize; 3], count: u32, flags: u32) -> Status<u64> {
    let shrinking = if flags & (LAYERED | CUBEMAP) == 0 { 3 } else { 2 };
    let most = extent[..shrinking].iter().filter_map(|size| size.checked_ilog2()).max().unwrap_or(0) + 1;
    let level = |level: u32| {
        let size = |axis: usize| (extent[axis] >> if axis < shrinking { level } else { 0 }).max(extent[axis].min(1));
        create(call, format, [0, 1, 2].map(size), flags)
    };
    let levels = (0..count.clamp(1, most)).map(level).collect::<Status<_>>()?;
    Ok(call.state().mipmaps.add(call.machine, levels))
}

pub fn free_mipmapped(call: Call, mipmapped: u64) -> Status {
    if mipmapped == 0 {
        return Ok(());
    }
    levels(call, mipmapped)?.into_iter().try_for_each(|level| free(call, level))?;
    call.state().mipmaps.take(mipmapped).map(drop)
}
