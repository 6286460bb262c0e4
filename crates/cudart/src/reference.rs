//! Texture and surface references, which the runtime had until CUDA 12.

use std::collections::BTreeMap;
use std::sync::Mutex;

use device::array::ChannelFormat;
use device::properties::limits;
use device::texture::{self, Description, Resource};
use device::{Call, Error, Status, lock, require};

use crate::ffi::{In, Out};
use crate::registration::reference;

#[repr(C)]
#[derive(Clone, Copy)]
struct Reference {
    normalised_coordinates: i32,
    filter: i32,
    addressing: [i32; 3],
    format: ChannelFormat,
    srgb: i32,
    anisotropy: u32,
    level_filter: i32,
    level_bias: f32,
    level_range: [f32; 2],
}

/// What is bound to each reference, and the offset that aligning it took.
static BOUND: Mutex<BTreeMap<u64, (Resource, u64)>> = Mutex::new(BTreeMap::new());

fn apply(call: Call, host: u64, resource: &Resource) -> Status {
    let (handle, declared) = reference(call, host)?;
    let Reference { normalised_coordinates, filter, addressing, srgb, level_filter, level_bias, level_range, .. } =
        In::at(host).get()?;
    let description = Description {
        addressing,
        filter,
        read_mode: declared.normalises.into(),
        srgb,
        normalised_coordinates,
        level_filter,
        level_bias,
        level_range,
        ..Description::default()
    };
    let mut texture = texture::texture(call, resource, &description)?;
    // Unlike an object, a one-dimensional reference never blends with a border above its row.
    if declared.is_line {
        texture.sampler.addressing[1] = emu::texture::Addressing::Clamp;
    }
    handle.and_then(|handle| call.machine.emulator.textures.bind(handle, Some(texture)));
    Ok(())
}

/// A launch sees each reference's members as they are then, not as they were when it was bound.
pub fn refresh(call: Call) {
    let bound = lock(&BOUND).clone();
    for (host, (resource, _)) in bound {
        // A reference whose memory has been freed keeps its binding, and using it is reported.
        apply(call, host, &resource).unwrap_or(());
    }
}

fn bind(call: Call, host: u64, resource: Resource, offset: u64) -> Status {
    apply(call, host, &resource).map(|()| _ = lock(&BOUND).insert(host, (resource, offset)))
}

fn bind_memory(call: Call, offset: Out<u64>, host: u64, mut resource: Resource) -> Status {
    let excess = resource.object % limits::TEXTURE_ALIGNMENT;
    require(excess == 0 || offset.is_wanted(), Error::InvalidValue)?;
    offset.set_if_wanted(excess);
    let unit =
        if resource.kind == Resource::LINEAR { 1 } else { resource.format.channels(call.machine)?.texel_bytes() };
    resource.object -= excess;
    resource.width = resource.width.saturating_add(excess as usize / unit);
    bind(call, host, resource, excess)
}

fn whole(kind: i32, object: u64, host: u64) -> Status<Resource> {
    Ok(Resource { kind, object, format: In::<Reference>::at(host).get()?.format, width: 0, height: 0, pitch: 0 })
}

api! { ALL, call;
    fn cudaBindTexture(offset: Out<u64>, host: u64, object: u64, format: In<ChannelFormat>, width: usize) {
        let format = format.get()?;
        bind_memory(call, offset, host, Resource { kind: Resource::LINEAR, object, format, width, height: 0, pitch: 0 })
    }
    fn cudaBindTexture2D(
        offset: Out<u64>, host: u64, object: u64, format: In<ChannelFormat>, width: usize, height: usize, pitch: usize
    ) {
        let format = format.get()?;
        bind_memory(call, offset, host, Resource { kind: Resource::PITCHED, object, format, width, height, pitch })
    }
    fn cudaBindTextureToArray(host: u64, array: u64) { bind(call, host, whole(Resource::ARRAY, array, host)?, 0) }
    fn cudaBindTextureToMipmappedArray(host: u64, array: u64) {
        bind(call, host, whole(Resource::MIPMAPPED, array, host)?, 0)
    }
    fn cudaUnbindTexture(host: u64) {
        lock(&BOUND).remove(&host);
        reference(call, host)?.0.and_then(|handle| call.machine.emulator.textures.bind(handle, None));
        Ok(())
    }
    fn cudaGetTextureAlignmentOffset(offset: Out<u64>, host: u64) {
        offset.set(lock(&BOUND).get(&host).ok_or(Error::InvalidTextureBinding)?.1)
    }
    fn cudaGetTextureReference | cudaGetSurfaceReference(out: Out<u64>, host: u64) {
        reference(call, host).and(out.set(host))
    }
    fn cudaBindSurfaceToArray(host: u64, array: u64) {
        let surface = texture::surface(call, array)?;
        let (handle, _) = reference(call, host).or(Err(Error::InvalidSurface))?;
        handle.and_then(|handle| call.machine.emulator.textures.bind(handle, Some(surface)));
        Ok(())
    }
}
