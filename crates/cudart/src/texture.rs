//! Texture and surface objects.

use emu::texture::{Addressing, ChannelKind, Image, Sampler, Texture};

use crate::array::{self, ChannelFormat};
use crate::error::{self, Error, Status, require};
use crate::ffi::{Handles, In, Out};
use crate::process::{device, stop};
use crate::properties::limits;

/// The members of the C union overlap so that one layout serves them all.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Resource {
    pub kind: i32,
    /// An array's handle, or an address.
    pub object: u64,
    pub format: ChannelFormat,
    /// In bytes for linear memory.
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Description {
    pub addressing: [i32; 3],
    pub filter: i32,
    pub read_mode: i32,
    pub srgb: i32,
    pub border: [f32; 4],
    pub normalised_coordinates: i32,
    pub anisotropy: u32,
    pub level_filter: i32,
    pub level_bias: f32,
    pub level_range: [f32; 2],
    pub disables_trilinear_optimisation: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct View {
    format: i32,
    size: [usize; 3],
    levels: [u32; 2],
    layers: [u32; 2],
}

static OBJECTS: Handles<(Resource, Description)> = Handles::new();

impl Resource {
    pub const ARRAY: i32 = 0;
    pub const MIPMAPPED: i32 = 1;
    pub const LINEAR: i32 = 2;
    pub const PITCHED: i32 = 3;

    fn levels(&self) -> Status<Vec<Image>> {
        let (width, height, pitch) = match self.kind {
            Resource::ARRAY => return Ok(vec![array::image(self.object)?]),
            Resource::MIPMAPPED => return array::levels(self.object),
            Resource::LINEAR => (self.width / self.format.channels()?.texel_bytes(), 1, self.width),
            Resource::PITCHED if self.pitch.is_multiple_of(limits::TEXTURE_PITCH_ALIGNMENT as usize) => {
                (self.width, self.height, self.pitch)
            }
            _ => return Err(Error::InvalidValue),
        };
        let is_valid = self.object.is_multiple_of(limits::TEXTURE_ALIGNMENT) && width > 0 && height > 0;
        let allocation = device().memory.find(self.object).filter(|_| is_valid).ok_or(Error::InvalidValue)?;
        let size = [width.min(u32::MAX as usize), height, 1];
        Ok(vec![Image { allocation, start: self.object, channels: self.format.channels()?, size, pitch }])
    }
}

pub fn texture(resource: &Resource, description: &Description) -> Status<Texture> {
    let (levels, normalises_values) = (resource.levels()?, description.read_mode == 1);
    let (channels, filters) = (levels[0].channels, description.filter == 1 && resource.kind != Resource::LINEAR);
    require(
        !normalises_values || (channels.kind != ChannelKind::Float && channels.bytes < 4) || channels.bytes == 2,
        Error::InvalidNormSetting,
    )?;
    require(!filters || normalises_values || channels.kind == ChannelKind::Float, Error::InvalidFilterSetting)?;
    let modes = [Addressing::Wrap, Addressing::Clamp, Addressing::Mirror, Addressing::Border];
    let sampler = Sampler {
        addressing: description.addressing.map(|mode| modes.get(mode as usize).copied().unwrap_or_default()),
        filters,
        normalises_values,
        normalised_coordinates: description.normalised_coordinates != 0,
        srgb: description.srgb != 0,
        border: description.border,
        filters_levels: description.level_filter == 1,
        level_bias: description.level_bias,
        level_range: description.level_range,
    };
    Ok(Texture { levels, sampler })
}

pub fn surface(array: u64) -> Status<Texture> {
    Ok(Texture { levels: vec![array::image(array)?], sampler: Sampler::default() })
}

fn add(handle: Out<u64>, texture: Texture, resource: Resource, description: Description) -> Status {
    error::usable()?;
    let reserved = device().textures.reserve();
    device().textures.bind(reserved, Some(texture));
    OBJECTS.insert(reserved, (resource, description));
    handle.set(reserved)
}

api! {
    fn cudaCreateTextureObject | cudaCreateTextureObject_v2(
        handle: Out<u64>, resource: In<Resource>, description: In<Description>, view: In<View>
    ) {
        if view.get().is_ok_and(|view| view.format != 0 || view.levels[0] != 0 || view.layers[0] != 0) {
            stop("warpcc: error: the CPU run does not support a cudaResourceViewDesc that changes format, level or layer");
        }
        let (resource, description) = (resource.get()?, description.get()?);
        add(handle, texture(&resource, &description)?, resource, description)
    }
    fn cudaCreateSurfaceObject(handle: Out<u64>, resource: In<Resource>) {
        let resource = resource.get()?;
        require(resource.kind == Resource::ARRAY, Error::InvalidValue)?;
        add(handle, surface(resource.object)?, resource, Description::default())
    }
    fn cudaDestroyTextureObject | cudaDestroySurfaceObject(handle: u64) {
        require(handle == 0 || OBJECTS.remove(handle).is_ok(), Error::InvalidValue)?;
        device().textures.bind(handle, None);
        Ok(())
    }
    fn cudaGetTextureObjectResourceDesc | cudaGetSurfaceObjectResourceDesc(resource: Out<Resource>, handle: u64) {
        resource.set(OBJECTS.get(handle).or(Err(Error::InvalidValue))?.0)
    }
    fn cudaGetTextureObjectTextureDesc | cudaGetTextureObjectTextureDesc_v2(
        description: Out<Description>, handle: u64
    ) {
        description.set(OBJECTS.get(handle).or(Err(Error::InvalidValue))?.1)
    }
}
