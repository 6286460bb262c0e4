//! Texture and surface references, which the runtime had until CUDA 12.

use crate::array::ChannelFormat;
use crate::error::{Error, Status, require};
use crate::ffi::{Handles, In, Out};
use crate::module;
use crate::process::device;
use crate::properties::limits;
use crate::texture::{self, Description, Resource};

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
static BOUND: Handles<(Resource, u64)> = Handles::new();

fn apply(host: u64, resource: &Resource) -> Status {
    let (handle, declared) = module::reference(host)?;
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
    let mut texture = texture::texture(resource, &description)?;
    // Unlike an object, a one-dimensional reference never blends with a border above its row.
    if declared.is_line {
        texture.sampler.addressing[1] = emu::texture::Addressing::Clamp;
    }
    handle.and_then(|handle| device().textures.bind(handle, Some(texture)));
    Ok(())
}

/// A launch sees each reference's members as they are then, not as they were when it was bound.
pub fn refresh() {
    for (host, (resource, _)) in BOUND.entries() {
        // A reference whose memory has been freed keeps its binding, and using it is reported.
        apply(host, &resource).unwrap_or(());
    }
}

fn bind(host: u64, resource: Resource, offset: u64) -> Status {
    apply(host, &resource).map(|()| BOUND.insert(host, (resource, offset)))
}

fn bind_memory(offset: Out<u64>, host: u64, mut resource: Resource) -> Status {
    let excess = resource.object % limits::TEXTURE_ALIGNMENT;
    require(excess == 0 || offset.is_wanted(), Error::InvalidValue)?;
    offset.set_if_wanted(excess);
    let unit = if resource.kind == Resource::LINEAR { 1 } else { resource.format.channels()?.texel_bytes() };
    resource.object -= excess;
    resource.width = resource.width.saturating_add(excess as usize / unit);
    bind(host, resource, excess)
}

fn whole(kind: i32, object: u64, host: u64) -> Status<Resource> {
    Ok(Resource { kind, object, format: In::<Reference>::at(host).get()?.format, width: 0, height: 0, pitch: 0 })
}

api! {
    fn cudaBindTexture(offset: Out<u64>, host: u64, object: u64, format: In<ChannelFormat>, width: usize) {
        let format = format.get()?;
        bind_memory(offset, host, Resource { kind: Resource::LINEAR, object, format, width, height: 0, pitch: 0 })
    }
    fn cudaBindTexture2D(
        offset: Out<u64>, host: u64, object: u64, format: In<ChannelFormat>, width: usize, height: usize, pitch: usize
    ) {
        let format = format.get()?;
        bind_memory(offset, host, Resource { kind: Resource::PITCHED, object, format, width, height, pitch })
    }
    fn cudaBindTextureToArray(host: u64, array: u64) { bind(host, whole(Resource::ARRAY, array, host)?, 0) }
    fn cudaBindTextureToMipmappedArray(host: u64, array: u64) {
        bind(host, whole(Resource::MIPMAPPED, array, host)?, 0)
    }
    fn cudaUnbindTexture(host: u64) {
        BOUND.remove(host).map(drop).unwrap_or(());
        module::reference(host)?.0.and_then(|handle| device().textures.bind(handle, None));
        Ok(())
    }
    fn cudaGetTextureAlignmentOffset(offset: Out<u64>, host: u64) {
        offset.set(BOUND.get(host).or(Err(Error::InvalidTextureBinding))?.1)
    }
    fn cudaGetTextureReference | cudaGetSurfaceReference(reference: Out<u64>, host: u64) {
        module::reference(host).and(reference.set(host))
    }
    fn cudaBindSurfaceToArray(host: u64, array: u64) {
        let surface = texture::surface(array)?;
        let (handle, _) = module::reference(host).or(Err(Error::InvalidSurface))?;
        handle.and_then(|handle| device().textures.bind(handle, Some(surface)));
        Ok(())
    }
}
