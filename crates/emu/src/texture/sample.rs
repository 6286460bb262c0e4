//! Addressing and filtering, in the fixed-point arithmetic of a GPU's texture units.

use super::{Addressing, ChannelKind, Image, Texture};
use crate::float::Format;

/// The bits of four channels: floats, or integers if the texture is read as such.
pub type Texel = [u32; 4];

/// Weights and positions between texels have eight bits.
const ONE: i64 = 256;

/// The part of an image that a fetch addresses.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub dimensions: usize,
    /// The layer or face, for fewer than three dimensions.
    pub slice: usize,
    pub is_cube: bool,
    pub offset: [i32; 3],
}

/// The face that a direction points at, and the normalised coordinates on it.
pub fn cube_face([x, y, z]: [f32; 3]) -> (usize, [f32; 3]) {
    let (face, major, s, t) = if z.abs() >= x.abs().max(y.abs()) {
        (4, z, x * z.signum(), -y)
    } else if y.abs() >= x.abs() {
        (2, y, x, z * y.signum())
    } else {
        (0, x, -z * x.signum(), -y)
    };
    let place = |along: f32| (along / major.abs() + 1.0) / 2.0;
    (face + usize::from(major.is_sign_negative()), [place(s), place(t), 0.0])
}

fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

impl Texture {
    fn channel(&self, image: &Image, bytes: &[u8], index: usize) -> u32 {
        let unused = 32 - 8 * bytes.len() as u32;
        let raw = bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        let signed = (raw << unused) as i32 >> unused;
        match (image.channels.kind, self.sampler.normalises_values && unused > 0) {
            (ChannelKind::Float, _) if unused > 0 => (Format::F16.decode(raw.into()) as f32).to_bits(),
            (ChannelKind::Float, _) | (ChannelKind::Unsigned, false) => raw,
            (ChannelKind::Signed, false) => signed as u32,
            (ChannelKind::Signed, true) => (signed as f32 / (i32::MAX >> unused) as f32).max(-1.0).to_bits(),
            (ChannelKind::Unsigned, true) => {
                let value = raw as f32 / (u32::MAX >> unused) as f32;
                (if self.sampler.srgb && index < 3 && bytes.len() == 1 { linear_from_srgb(value) } else { value })
                    .to_bits()
            }
        }
    }

    /// The texel at a position, or nothing outside the image.
    pub(crate) fn texel(&self, image: &Image, [x, y, z]: [i64; 3]) -> Option<Texel> {
        let size = image.channels.texel_bytes();
        // SAFETY: the image has checked the range against its allocation, which it keeps alive.
        let bytes = unsafe { std::slice::from_raw_parts(image.bytes(x * size as i64, size, y, z)?, size) };
        let mut texel = [0; 4];
        for (index, channel) in bytes.chunks_exact(image.channels.bytes).enumerate() {
            texel[index] = self.channel(image, channel, index);
        }
        Some(texel)
    }

    fn addressed(&self, image: &Image, geometry: Geometry, position: [i64; 3]) -> Texel {
        let mut inside = [0, 0, geometry.slice as i64];
        for axis in 0..geometry.dimensions {
            let (at, size) = (position[axis] + i64::from(geometry.offset[axis]), image.size[axis] as i64);
            inside[axis] = match self.sampler.addressing[axis] {
                _ if geometry.is_cube => at.clamp(0, size - 1),
                Addressing::Border => at,
                Addressing::Wrap if self.sampler.normalised_coordinates => at.rem_euclid(size),
                Addressing::Mirror if self.sampler.normalised_coordinates => {
                    at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size))
                }
                _ => at.clamp(0, size - 1),
            };
        }
        self.texel(image, inside).unwrap_or_else(|| self.sampler.border.map(f32::to_bits))
    }

    /// Coordinates in texels.
    fn scaled(&self, image: &Image, geometry: Geometry, coordinates: [f32; 3]) -> [f64; 3] {
        std::array::from_fn(|axis| {
            let scale = if self.sampler.normalised_coordinates || geometry.is_cube { image.size[axis] } else { 1 };
            let scaled = f64::from(coordinates[axis]) * scale as f64;
            if scaled.is_nan() { 0.0 } else { scaled.clamp(-4e12, 4e12) }
        })
    }

    /// The first texel of the footprint around a point, and the point's distance from it.
    fn footprint(&self, image: &Image, geometry: Geometry, coordinates: [f32; 3]) -> ([i64; 3], [i64; 3]) {
        let fixed = self.scaled(image, geometry, coordinates).map(|at| ((at - 0.5) * ONE as f64 + 0.5).floor() as i64);
        (fixed.map(|at| at.div_euclid(ONE)), fixed.map(|at| at.rem_euclid(ONE)))
    }

    fn sample_level(&self, level: usize, geometry: Geometry, coordinates: [f32; 3]) -> Texel {
        let image = &self.levels[level];
        if !self.sampler.filters {
            return self.addressed(
                image,
                geometry,
                self.scaled(image, geometry, coordinates).map(|at| at.floor() as i64),
            );
        }
        let (first, fraction) = self.footprint(image, geometry, coordinates);
        let corners = (0..1usize << geometry.dimensions).map(|corner| {
            let step = |axis: usize| (corner >> axis & 1) as i64;
            let share = |axis: usize| if step(axis) == 1 { fraction[axis] } else { ONE - fraction[axis] };
            let weight = (0..geometry.dimensions).map(|axis| share(axis) as f64 / ONE as f64).product();
            (weight, self.addressed(image, geometry, std::array::from_fn(|axis| first[axis] + step(axis))))
        });
        blend(corners)
    }

    pub(crate) fn sample(&self, geometry: Geometry, coordinates: [f32; 3], level: f32) -> Texel {
        let [lowest, highest] = self.sampler.level_range;
        let level =
            (level + self.sampler.level_bias).min(highest).max(lowest).min((self.levels.len() - 1) as f32).max(0.0);
        let fixed = (level * ONE as f32) as i64;
        let (lower, fraction) = ((fixed / ONE) as usize, fixed % ONE);
        if fraction == 0 || !self.sampler.filters_levels {
            return self.sample_level(lower + usize::from(fraction >= ONE / 2), geometry, coordinates);
        }
        let weighted = |level, share| (share as f64 / ONE as f64, self.sample_level(level, geometry, coordinates));
        blend([weighted(lower, ONE - fraction), weighted(lower + 1, fraction)].into_iter())
    }

    /// The mipmap level that two gradients of the coordinates call for.
    pub(crate) fn level_of_gradients(&self, geometry: Geometry, gradients: [[f32; 3]; 2]) -> f32 {
        let length = |gradient: [f32; 3]| {
            let scaled = self.scaled(&self.levels[0], geometry, gradient);
            scaled[..geometry.dimensions].iter().map(|along| along * along).sum::<f64>().sqrt()
        };
        length(gradients[0]).max(length(gradients[1])).log2() as f32
    }

    /// One channel of the four texels that filtering would blend.
    pub(crate) fn gather(&self, geometry: Geometry, coordinates: [f32; 3], channel: usize) -> Texel {
        let ([x, y, _], _) = self.footprint(&self.levels[0], geometry, coordinates);
        [(0, 1), (1, 1), (1, 0), (0, 0)]
            .map(|(dx, dy)| self.addressed(&self.levels[0], geometry, [x + dx, y + dy, 0])[channel])
    }
}

fn blend(texels: impl Iterator<Item = (f64, Texel)>) -> Texel {
    let mut sums = [0.0; 4];
    for (weight, texel) in texels.filter(|&(weight, _)| weight != 0.0) {
        sums.iter_mut().zip(texel).for_each(|(sum, bits)| *sum += weight * f64::from(f32::from_bits(bits)));
    }
    sums.map(|sum| (sum as f32).to_bits())
}
