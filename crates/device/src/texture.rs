//! Texture and surface objects.

use emu::texture::{Addressing, ChannelKind, Image, Sampler, Texture};

use crate::array::{self, ChannelFormat};
use crate::error::{Error, Status, require};
use crate::machine::Call;
use crate::properties::limits;

/// The start of a `cudaResourceDesc`. The members of its union overlap so that one layout serves them all.
#[repr(C)]
#[derive(Clone, Copy, Default)]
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

/// The start of a `cudaTextureDesc`.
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

impl Resource {
    pub const ARRAY: i32 = 0;
    pub const MIPMAPPED: i32 = 1;
    pub const LINEAR: i32 = 2;
    pub const PITCHED: i32 = 3;

    pub fn levels(&self, call: Call) -> Status<Vec<Image>> {
        let image = |array| array::get(call, array).map(|array| array.image);
        let (width, height, pitch) = match self.kind {
            Resource::ARRAY => return Ok(vec![image(self.object)?]),
            Resource::MIPMAPPED => return array::levels(call, self.object)?.into_iter().map(image).collect(),
            Resource::LINEAR => {
                let texels = self.width / self.format.channels(call.machine)?.texel_bytes();
                require(texels as u64 <= limits::LINEAR_TEXTURE, Error::InvalidValue)?;
                (texels.max(1), 1, self.width)
            }
            Resource::PITCHED if self.pitch.is_multiple_of(limits::TEXTURE_PITCH_ALIGNMENT as usize) => {
                (self.width, self.height, self.pitch)
            }
            _ => return Err(Error::InvalidValue),
        };
        let is_valid = self.object.is_multiple_of(limits::TEXTURE_ALIGNMENT) && width > 0 && height > 0;
        let allocation = call.machine.memory().find(self.object).filter(|_| is_valid).ok_or(Error::InvalidValue)?;
        let (size, channels) = ([width.min(u32::MAX as usize), height, 1], self.format.channels(call.machine)?);
        Ok(vec![Image { allocation, start: self.object, channels, size, pitch }])
    }
}

pub fn texture(call: Call, resource: &Resource, description: &Description) -> Status<Texture> {
    let (levels, normalises_values) = (resource.levels(call)?, description.read_mode == 1);
    let (channels, filters) = (levels[0].channels, description.filter == 1 && resource.kind != Resource::LINEAR);
    require(
        !normalises_values || (channels.kind != ChannelKind::Float && channels.bytes < 4) || channels.bytes == 2,
        Error::InvalidNormSetting,
    )?;
    require(!filters || normalises_values || channels.kind == ChannelKind::Float, Error::InvalidFilterSetting)?;
    let modes = [Addressing::Wrap, Addressing::Clamp, Addressing::Mirror, Addressing::Border];
    require(description.addressing.iter().all(|&mode| (mode as usize) < modes.len()), Error::InvalidValue)?;
    let sampler = Sampler {
        addressing: description.addressing.map(|mode| modes[mode as usize]),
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

pub fn surface(call: Call, array: u64) -> Status<Texture> {
    Ok(Texture { levels: vec![array::get(call, array)?.image], sampler: Sampler::default() })
}

/// Without a description, it makes a surface.
pub fn create(call: Call, resource: Resource, description: Option<Description>) -> Status<u64> {
    call.context()?;
    let texture = match &description {
        Some(description) => texture(call, &resource, description)?,
        None if resource.kind == Resource::ARRAY => surface(call, resource.object)?,
        None => return Err(Error::InvalidValue),
    };
    let textures = &call.machine.emulator.textures;
    let handle = textures.reserve();
    textures.bind(handle, Some(texture));
    call.state().textures.insert(handle, (resource, description.unwrap_or_default()));
    Ok(handle)
}

pub fn get(call: Call, handle: u64) -> Status<(Resource, Description)> {
    call.state().textures.at(handle).copied().or(Err(Error::InvalidValue))
}

pub fn destroy(call: Call, handle: u64) -> Status {
    require(handle == 0 || call.state().textures.take(handle).is_ok(), Error::InvalidValue)?;
    call.machine.emulator.textures.bind(handle, None);
    Ok(())
}
