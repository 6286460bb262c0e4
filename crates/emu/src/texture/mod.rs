//! Textures and surfaces: images in device memory, and the handles by which kernels name them.

mod sample;

use std::sync::{Arc, RwLock};

use crate::memory::Allocation;
pub(crate) use sample::{Fetched, Geometry, Texel, cube_face};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelKind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channels {
    pub kind: ChannelKind,
    /// Of each channel: 1, 2 or 4.
    pub bytes: usize,
    pub count: usize,
}

impl Channels {
    pub fn texel_bytes(self) -> usize {
        self.bytes * self.count
    }
}

/// Rows of texels. Layers and the faces of a cube count as depth.
#[derive(Clone)]
pub struct Image {
    pub allocation: Arc<Allocation>,
    pub start: u64,
    pub channels: Channels,
    /// None is zero.
    pub size: [usize; 3],
    /// The bytes from one row to the next.
    pub pitch: usize,
}

impl Image {
    /// The address of the bytes at an offset in a row, if the image has them.
    pub(crate) fn address(&self, offset: i64, length: usize, y: i64, z: i64) -> Option<u64> {
        let within = |at: i64, end: usize| usize::try_from(at).ok().filter(|&at| at < end);
        let starts = (self.size[0] * self.channels.texel_bytes() + 1).saturating_sub(length);
        let row = within(z, self.size[2])? * self.size[1] + within(y, self.size[1])?;
        let address = self.start + (row * self.pitch + within(offset, starts)?) as u64;
        self.allocation.holds(address, length as u64).then_some(address)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addressing {
    Wrap,
    #[default]
    Clamp,
    Mirror,
    Border,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sampler {
    pub addressing: [Addressing; 3],
    pub filters: bool,
    /// Whether integers are read as floats in [0, 1] or [-1, 1].
    pub normalises_values: bool,
    pub normalised_coordinates: bool,
    pub srgb: bool,
    pub border: [f32; 4],
    pub filters_levels: bool,
    pub level_bias: f32,
    pub level_range: [f32; 2],
}

/// A texture or a surface.
#[derive(Clone)]
pub struct Texture {
    /// The mipmap levels, from the largest; at least one.
    pub levels: Vec<Image>,
    pub sampler: Sampler,
}

#[derive(Default)]
pub struct Textures(RwLock<Vec<Option<Arc<Texture>>>>);

impl Textures {
    /// A new handle, to which nothing is bound yet.
    pub fn reserve(&self) -> u64 {
        let mut table = self.0.write().expect("no panic while it is locked");
        table.push(None);
        table.len() as u64
    }

    /// Returns what was bound before.
    pub fn bind(&self, handle: u64, texture: Option<Texture>) -> Option<Arc<Texture>> {
        let mut table = self.0.write().expect("no panic while it is locked");
        std::mem::replace(table.get_mut((handle as usize).checked_sub(1)?)?, texture.map(Arc::new))
    }

    pub fn get(&self, handle: u64) -> Option<Arc<Texture>> {
        self.0.read().expect("no panic while it is locked").get((handle as usize).checked_sub(1)?)?.clone()
    }
}
