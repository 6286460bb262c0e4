//! Addressing and filtering, in the fixed-point arithmetic of a GPU's texture units.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::{Addressing, ChannelKind, Image, Texture};
use crate::float::{Format, Rounding, flushed};

/// The bits of four channels: floats, or integers if the texture is read as such.
pub type Texel = [u32; 4];

/// Weights and positions between texels have eight bits.
const ONE: i64 = 256;

/// The address of each texel that has been read.
pub type Fetched = RefCell<SmallVec<[u64; 16]>>;

/// The part of an image that a fetch addresses.
#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    pub dimensions: usize,
    /// The layer or face, for fewer than three dimensions.
    pub slice: usize,
    /// Coordinates on a cube's face are always normalised.
    pub is_cube: bool,
    pub offset: [i32; 3],
    pub fetched: &'a Fetched,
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

/// The hardware's table has eight significant bits.
fn linear_from_srgb(value: f32) -> f32 {
    let linear = if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    Format::BF16.decode(Format::BF16.encode(linear.into(), Rounding::Nearest)) as f32
}

/// The product of two weights.
fn times(a: i64, b: i64) -> i64 {
    (a * b + ONE / 2) / ONE
}

/// Shares a weight among the corners of a footprint, along z, then x, then y. The shares add up to the whole.
fn corner_weights(whole: i64, [x, y, z]: [i64; 3]) -> [i64; 8] {
    let slice = |weight: i64| {
        let (left, right) = (weight - times(weight, x), times(weight, x));
        let (first, last) = (times(left, ONE - y), times(right, y));
        [first, right - last, left - first, last]
    };
    let near = times(whole, ONE - z);
    let slices = [slice(near), slice(whole - near)];
    std::array::from_fn(|corner| slices[corner / 4][corner % 4])
}

/// The hardware's estimate of a vector's length.
fn rough_length(vector: [f64; 3]) -> f64 {
    let mut sides = vector.map(f64::abs);
    sides.sort_by(f64::total_cmp);
    sides[2] + sides[1] * 11.0 / 32.0 + sides[0] / 4.0
}

impl Texture {
    fn channels(&self) -> super::Channels {
        self.levels[0].channels
    }

    fn is_srgb(&self, channel: usize) -> bool {
        let channels = self.channels();
        self.sampler.srgb && channel < 3 && channels.bytes == 1 && channels.kind == ChannelKind::Unsigned
    }

    /// The stored value that reads as 1, if integers are read as floats.
    fn unit(&self, bytes: usize) -> Option<f32> {
        let is_signed = self.channels().kind == ChannelKind::Signed;
        let applies = self.sampler.normalises_values && self.channels().kind != ChannelKind::Float && bytes < 4;
        applies.then(|| ((1u32 << (8 * bytes as u32 - u32::from(is_signed))) - 1) as f32)
    }

    /// What a channel's stored bits read as.
    fn decode(&self, raw: u32, channel: usize) -> u32 {
        let (kind, bytes) = (self.channels().kind, self.channels().bytes);
        let unused = 32 - 8 * bytes as u32;
        let word = if kind == ChannelKind::Signed {
            ((raw << unused) as i32 >> unused) as u32
        } else {
            raw << unused >> unused
        };
        match self.unit(bytes).map(|unit| (word as i32 as f32 / unit).max(-1.0)) {
            Some(value) if self.is_srgb(channel) => linear_from_srgb(value).to_bits(),
            Some(value) => value.to_bits(),
            None if kind == ChannelKind::Float && bytes == 2 => (Format::F16.decode(word.into()) as f32).to_bits(),
            None => word,
        }
    }

    /// The border's colour is held in the texture's format.
    fn border(&self) -> Texel {
        let (kind, bytes) = (self.channels().kind, self.channels().bytes);
        let stored = |channel: usize, value: f32| match self.unit(bytes) {
            Some(unit) => {
                let value = value.clamp(if kind == ChannelKind::Signed { -1.0 } else { 0.0 }, 1.0);
                let value = match self.is_srgb(channel) {
                    true if value > 0.003_130_8 => 1.055 * value.powf(1.0 / 2.4) - 0.055,
                    true => 12.92 * value,
                    false => value,
                };
                (value * unit - 0.5).ceil() as i32 as u32
            }
            None if kind == ChannelKind::Float && bytes == 2 => Format::F16.encode(value.into(), Rounding::Zero) as u32,
            None => value.to_bits(),
        };
        let channel = |index| self.decode(stored(index, self.sampler.border[index]), index);
        std::array::from_fn(|index| if index < self.channels().count { channel(index) } else { 0 })
    }

    /// The texel at a position, or nothing outside the image.
    pub(crate) fn texel(&self, image: &Image, [x, y, z]: [i64; 3], fetched: &Fetched) -> Option<Texel> {
        let size = image.channels.texel_bytes();
        let address = image.address(x * size as i64, size, y, z)?;
        fetched.borrow_mut().push(address);
        // SAFETY: the image has checked the range against its allocation, which it keeps alive.
        let bytes = unsafe { std::slice::from_raw_parts(image.allocation.host_pointer(address), size) };
        let mut texel = [0; 4];
        for (index, channel) in bytes.chunks_exact(image.channels.bytes).enumerate() {
            texel[index] = self.decode(channel.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)), index);
        }
        Some(texel)
    }

    fn addressing(&self, geometry: Geometry, axis: usize) -> Addressing {
        match self.sampler.addressing[axis] {
            Addressing::Wrap | Addressing::Mirror if !self.sampler.normalised_coordinates && !geometry.is_cube => {
                Addressing::Clamp
            }
            mode => mode,
        }
    }

    fn addressed(&self, image: &Image, geometry: Geometry, position: [i64; 3]) -> Texel {
        let mut inside = [0, 0, geometry.slice as i64];
        for axis in 0..geometry.dimensions {
            let (at, size) = (position[axis] + i64::from(geometry.offset[axis]), image.size[axis] as i64);
            inside[axis] = match self.addressing(geometry, axis) {
                Addressing::Border => at,
                Addressing::Wrap => at.rem_euclid(size),
                Addressing::Mirror => at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size)),
                Addressing::Clamp => at.clamp(0, size - 1),
            };
        }
        self.texel(image, inside, geometry.fetched).unwrap_or_else(|| self.border())
    }

    fn scale(&self, image: &Image, geometry: Geometry, axis: usize) -> Option<f64> {
        (self.sampler.normalised_coordinates || geometry.is_cube).then_some(image.size[axis] as f64)
    }

    /// Coordinates in texels. A normalised coordinate is first cut to fixed point.
    fn scaled(&self, image: &Image, geometry: Geometry, coordinates: [f32; 3]) -> [f64; 3] {
        const FAR: f64 = (1u64 << 24) as f64;
        std::array::from_fn(|axis| {
            let at =
                if coordinates[axis].is_nan() { 0.0 } else { f64::from(flushed(coordinates[axis])).clamp(-FAR, FAR) };
            let one =
                f64::from(1 << (21 + u32::from(image.size[axis] > 1 << 13) + u32::from(image.size[axis] > 1 << 16)));
            self.scale(image, geometry, axis).map_or(at, |scale| (at * one).floor() / one * scale)
        })
    }

    /// The first texel of the footprint around a point, and the point's distance from it.
    fn footprint(&self, image: &Image, geometry: Geometry, coordinates: [f32; 3]) -> ([i64; 3], [i64; 3]) {
        let scaled = self.scaled(image, geometry, coordinates);
        let fixed: [i64; 3] = std::array::from_fn(|axis| {
            if axis < geometry.dimensions { ((scaled[axis] - 0.5) * ONE as f64 + 0.5).floor() as i64 } else { 0 }
        });
        (fixed.map(|at| at.div_euclid(ONE)), fixed.map(|at| at.rem_euclid(ONE)))
    }

    fn nearest(&self, image: &Image, geometry: Geometry, coordinates: [f32; 3]) -> Texel {
        self.addressed(image, geometry, self.scaled(image, geometry, coordinates).map(|at| at.floor() as i64))
    }

    /// Adds one level's share of a filtered value.
    fn accumulate(&self, image: &Image, geometry: Geometry, coordinates: [f32; 3], share: i64, sums: &mut [f64; 4]) {
        let mut add = |weight: i64, texel: Texel| {
            for (sum, bits) in sums.iter_mut().zip(texel) {
                *sum += weight as f64 / ONE as f64 * f64::from(f32::from_bits(self.widened(bits)));
            }
        };
        if !self.sampler.filters {
            return add(share, self.nearest(image, geometry, coordinates));
        }
        let (mut first, mut fraction) = self.footprint(image, geometry, coordinates);
        for axis in (0..geometry.dimensions).filter(|&axis| self.addressing(geometry, axis) == Addressing::Clamp) {
            let at = first[axis] + i64::from(geometry.offset[axis]);
            if !(0..image.size[axis] as i64 - 1).contains(&at) {
                (first[axis], fraction[axis]) = (first[axis] + i64::from(at < 0), 0);
            }
        }
        for (corner, weight) in
            corner_weights(share, fraction).into_iter().enumerate().filter(|&(_, weight)| weight != 0)
        {
            add(
                weight,
                self.addressed(image, geometry, std::array::from_fn(|axis| first[axis] + (corner >> axis & 1) as i64)),
            );
        }
    }

    /// The filter works on 16 bits, to which a signed byte does not widen exactly.
    fn widened(&self, bits: u32) -> u32 {
        match (self.channels().bytes, self.unit(2)) {
            (1, Some(unit)) if self.channels().kind == ChannelKind::Signed => {
                ((f32::from_bits(bits) * unit).round() / unit).to_bits()
            }
            _ => bits,
        }
    }

    /// Rounds a filtered value to the precision of the filter for the texture's format.
    fn filtered(&self, value: f64, channel: usize) -> u32 {
        let channels = self.channels();
        let value = match self.unit(2) {
            Some(unit) if !self.is_srgb(channel) => (value * f64::from(unit) + 0.5).floor() as f32 / unit,
            _ if channels.bytes < 4 => Format::F16.decode(Format::F16.encode(value, Rounding::NearestAway)) as f32,
            _ => Format::F32.decode(Format::F32.encode(value, Rounding::NearestAway)) as f32,
        };
        value.to_bits()
    }

    pub(crate) fn sample(&self, geometry: Geometry, coordinates: [f32; 3], level: f32) -> Texel {
        let fixed = |level: f32| (level.clamp(-64.0, 64.0) * ONE as f32) as i64;
        let [lowest, highest] = self.sampler.level_range.map(fixed);
        let level = (fixed(level) + fixed(self.sampler.level_bias)).min(highest).max(lowest);
        let level = level.clamp(0, (self.levels.len() as i64 - 1) * ONE);
        let level = if self.sampler.filters_levels { level } else { (level + ONE / 2) / ONE * ONE };
        let (lower, fraction) = ((level / ONE) as usize, level % ONE);
        if fraction == 0 && !self.sampler.filters {
            return self.nearest(&self.levels[lower], geometry, coordinates);
        }
        let mut sums = [0.0; 4];
        for (image, share) in
            self.levels[lower..].iter().zip([ONE - fraction, fraction]).filter(|&(_, share)| share != 0)
        {
            self.accumulate(image, geometry, coordinates, share, &mut sums);
        }
        std::array::from_fn(|channel| self.filtered(sums[channel], channel))
    }

    /// The mipmap level for the longest of two gradients of the coordinates and their diagonals.
    pub(crate) fn level_of_gradients(&self, geometry: Geometry, [dx, dy]: [[f32; 3]; 2]) -> f32 {
        const DIAGONAL: f64 = 11.0 / 16.0;
        let length = |(of_x, of_y): (f64, f64)| {
            let along = |axis: usize| {
                (of_x * f64::from(dx[axis]) + of_y * f64::from(dy[axis]))
                    * self.scale(&self.levels[0], geometry, axis).unwrap_or(1.0)
            };
            rough_length([0, 1, 2].map(along))
        };
        let longest = [(1.0, 0.0), (0.0, 1.0), (DIAGONAL, DIAGONAL), (DIAGONAL, -DIAGONAL)]
            .map(length)
            .into_iter()
            .fold(0.0, f64::max);
        longest.log2() as f32 + 0.5 / ONE as f32
    }

    /// One channel of the four texels that filtering would blend.
    pub(crate) fn gather(&self, geometry: Geometry, coordinates: [f32; 3], channel: usize) -> Texel {
        let ([x, y, _], _) = self.footprint(&self.levels[0], geometry, coordinates);
        let corner = |(dx, dy)| self.widened(self.addressed(&self.levels[0], geometry, [x + dx, y + dy, 0])[channel]);
        [(0, 1), (1, 1), (1, 0), (0, 0)].map(corner)
    }
}
