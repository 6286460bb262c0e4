//! CUDA arrays, plain and mipmapped, and the driver's way to name their formats.

use device::array::{self, ChannelFormat};
use device::{Call, Error, Status, require};

use crate::ffi::{Extent, In, Out};

/// Each `CUarray_format` that is a plain number, with its bits and its `cudaChannelFormatKind`.
const FORMATS: [(i32, i32, i32); 8] =
    [(1, 8, 1), (2, 16, 1), (3, 32, 1), (8, 8, 0), (9, 16, 0), (10, 32, 0), (16, 16, 2), (32, 32, 2)];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverFormat {
    format: i32,
    channels: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Descriptor {
    size: [usize; 2],
    format: DriverFormat,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Descriptor3D {
    size: [usize; 3],
    format: DriverFormat,
    flags: u32,
}

impl DriverFormat {
    pub fn read(self, call: Call) -> Status<ChannelFormat> {
        require(self.format > 0 && (1..=4).contains(&self.channels), Error::InvalidValue)?;
        let known = FORMATS.iter().find(|known| known.0 == self.format);
        let &(_, bits, kind) =
            known.unwrap_or_else(|| call.machine.lacks("planar, compressed or pre-normalised formats"));
        Ok(ChannelFormat { bits: [0, 1, 2, 3].map(|channel| if channel < self.channels { bits } else { 0 }), kind })
    }

    pub fn of(ChannelFormat { bits, kind }: ChannelFormat) -> DriverFormat {
        let format = FORMATS.iter().find(|known| (known.1, known.2) == (bits[0], kind)).map_or(0, |known| known.0);
        DriverFormat { format, channels: bits.iter().filter(|&&bits| bits > 0).count() as u32 }
    }
}

plain! { PLAIN;
    fn cudaCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: i32) -> ChannelFormat {
        ChannelFormat { bits: [x, y, z, w], kind }
    }
}

api! { ALL, call;
    fn cudaMallocArray(handle: Out<u64>, format: In<ChannelFormat>, width: usize, height: usize, flags: u32) {
        handle.fill(|| array::create(call, format.get()?, [width, height, 0], flags))
    }
    fn cudaMalloc3DArray(handle: Out<u64>, format: In<ChannelFormat>, extent: Extent, flags: u32) {
        handle.fill(|| array::create(call, format.get()?, extent.0, flags))
    }
    fn cuArrayCreate_v2(handle: Out<u64>, given: In<Descriptor>) {
        let Descriptor { size: [width, height], format } = given.get()?;
        handle.fill(|| array::create(call, format.read(call)?, [width, height, 0], 0))
    }
    fn cuArray3DCreate_v2(handle: Out<u64>, given: In<Descriptor3D>) {
        let Descriptor3D { size, format, flags } = given.get()?;
        handle.fill(|| array::create(call, format.read(call)?, size, flags))
    }
    fn cudaFreeArray | cuArrayDestroy(handle: u64) { array::free(call, handle) }
    fn cudaGetChannelDesc(format: Out<ChannelFormat>, handle: u64) { format.set(array::get(call, handle)?.format) }
    fn cudaArrayGetInfo(format: Out<ChannelFormat>, extent: Out<[usize; 3]>, flags: Out<u32>, handle: u64) {
        let array = array::get(call, handle)?;
        format.set_if_wanted(array.format);
        extent.set_if_wanted(array.extent);
        flags.set_if_wanted(array.flags);
        Ok(())
    }
    fn cuArrayGetDescriptor_v2(out: Out<Descriptor>, handle: u64) {
        let array = array::get(call, handle)?;
        out.set(Descriptor { size: [array.extent[0], array.extent[1]], format: DriverFormat::of(array.format) })
    }
    fn cuArray3DGetDescriptor_v2(out: Out<Descriptor3D>, handle: u64) {
        let array = array::get(call, handle)?;
        out.set(Descriptor3D { size: array.extent, format: DriverFormat::of(array.format), flags: array.flags })
    }

    fn cudaMallocMipmappedArray(handle: Out<u64>, format: In<ChannelFormat>, extent: Extent, count: u32, flags: u32) {
        handle.fill(|| array::create_mipmapped(call, format.get()?, extent.0, count, flags))
    }
    fn cuMipmappedArrayCreate(handle: Out<u64>, given: In<Descriptor3D>, count: u32) {
        let Descriptor3D { size, format, flags } = given.get()?;
        handle.fill(|| array::create_mipmapped(call, format.read(call)?, size, count, flags))
    }
    fn cudaGetMipmappedArrayLevel | cuMipmappedArrayGetLevel(array: Out<u64>, handle: u64, level: u32) {
        array.set(*array::levels(call, handle)?.get(level as usize).ok_or(Error::InvalidValue)?)
    }
    fn cudaFreeMipmappedArray | cuMipmappedArrayDestroy(handle: u64) { array::free_mipmapped(call, handle) }
}
