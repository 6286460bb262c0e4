//! Texture and surface objects.

use device::texture::{self, Description, Resource};
use device::{Call, Error, Status};
use emu::texture::ChannelKind;

use crate::array::DriverFormat;
use crate::ffi::{In, Out};

const READS_INTEGERS: u32 = 1;
const NORMALISED_COORDINATES: u32 = 2;
const SRGB: u32 = 0x10;

#[repr(C)]
#[derive(Clone, Copy)]
struct View {
    format: i32,
    size: [usize; 3],
    levels: [u32; 2],
    layers: [u32; 2],
}

/// The start of a `CUDA_RESOURCE_DESC`.
#[repr(C)]
#[derive(Clone, Copy)]
struct DriverResource {
    kind: i32,
    object: u64,
    format: DriverFormat,
    width: usize,
    height: usize,
    pitch: usize,
}

/// The start of a `CUDA_TEXTURE_DESC`.
#[repr(C)]
#[derive(Clone, Copy)]
struct DriverDescription {
    addressing: [i32; 3],
    filter: i32,
    flags: u32,
    anisotropy: u32,
    level_filter: i32,
    level_bias: f32,
    level_range: [f32; 2],
    border: [f32; 4],
}

impl DriverResource {
    fn read(self, call: Call) -> Status<Resource> {
        let DriverResource { kind, object, format, width, height, pitch } = self;
        let format = if kind >= Resource::LINEAR { format.read(call)? } else { Default::default() };
        Ok(Resource { kind, object, format, width, height, pitch })
    }
}

impl DriverDescription {
    /// Unless it is told otherwise, the driver normalises the integers that it can.
    fn read(self, call: Call, resource: &Resource) -> Status<Description> {
        let DriverDescription { addressing, filter, flags, anisotropy, level_filter, level_bias, level_range, border } =
            self;
        let channels = resource.levels(call)?[0].channels;
        let has = |flag| i32::from(flags & flag != 0);
        Ok(Description {
            addressing,
            filter,
            read_mode: (flags & READS_INTEGERS == 0 && channels.kind != ChannelKind::Float && channels.bytes < 4)
                .into(),
            srgb: has(SRGB),
            border,
            normalised_coordinates: has(NORMALISED_COORDINATES),
            anisotropy,
            level_filter,
            level_bias,
            level_range,
            disables_trilinear_optimisation: 0,
        })
    }

    fn of(given: Description) -> DriverDescription {
        let Description { addressing, filter, anisotropy, level_filter, level_bias, level_range, border, .. } = given;
        let flags = [
            (given.read_mode == 0, READS_INTEGERS),
            (given.normalised_coordinates != 0, NORMALISED_COORDINATES),
            (given.srgb != 0, SRGB),
        ];
        let flags = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum();
        DriverDescription { addressing, filter, flags, anisotropy, level_filter, level_bias, level_range, border }
    }
}

fn create(call: Call, handle: Out<u64>, resource: Resource, description: Description, view: In<View>) -> Status {
    if view.get().is_ok_and(|view| view.format != 0 || view.levels[0] != 0 || view.layers[0] != 0) {
        call.machine.lacks("a view of a resource that changes its format, level or layer");
    }
    handle.fill(|| texture::create(call, resource, Some(description)))
}

api! { ALL, call;
    fn cudaCreateTextureObject | cudaCreateTextureObject_v2(
        handle: Out<u64>, resource: In<Resource>, description: In<Description>, view: In<View>
    ) {
        create(call, handle, resource.get()?, description.get().or(Err(Error::InvalidHandle))?, view)
    }
    fn cuTexObjectCreate(
        handle: Out<u64>, resource: In<DriverResource>, description: In<DriverDescription>, view: In<View>
    ) {
        let resource = resource.get()?.read(call)?;
        create(call, handle, resource, description.get()?.read(call, &resource)?, view)
    }
    fn cudaCreateSurfaceObject(handle: Out<u64>, resource: In<Resource>) {
        handle.fill(|| texture::create(call, resource.get()?, None))
    }
    fn cuSurfObjectCreate(handle: Out<u64>, resource: In<DriverResource>) {
        handle.fill(|| texture::create(call, resource.get()?.read(call)?, None))
    }
    fn cudaDestroyTextureObject | cudaDestroySurfaceObject | cuTexObjectDestroy | cuSurfObjectDestroy(handle: u64) {
        texture::destroy(call, handle)
    }
    fn cudaGetTextureObjectResourceDesc | cudaGetSurfaceObjectResourceDesc(resource: Out<Resource>, handle: u64) {
        resource.set(texture::get(call, handle)?.0)
    }
    fn cuTexObjectGetResourceDesc | cuSurfObjectGetResourceDesc(resource: Out<DriverResource>, handle: u64) {
        let Resource { kind, object, format, width, height, pitch } = texture::get(call, handle)?.0;
        resource.set(DriverResource { kind, object, format: DriverFormat::of(format), width, height, pitch })
    }
    fn cudaGetTextureObjectTextureDesc | cudaGetTextureObjectTextureDesc_v2(
        description: Out<Description>, handle: u64
    ) {
        description.set(texture::get(call, handle)?.1)
    }
    fn cuTexObjectGetTextureDesc(description: Out<DriverDescription>, handle: u64) {
        description.set(DriverDescription::of(texture::get(call, handle)?.1))
    }
}
