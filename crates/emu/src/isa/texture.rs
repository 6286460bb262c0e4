//! `tex`, `tld4` and `txq`.

use std::sync::Arc;

use ptx::{Opcode, Operand, Space, Type};

use crate::check::races::Manner;
use crate::code::{Decoded, Decoder, Undecodable};
use crate::exec::{Context, Deed};
use crate::fault::{FaultKind, Outcome};
use crate::float::{Format, Rounding};
use crate::registers::{Dst, Mask, Regs, Src, lanes};
use crate::texture::{Fetched, Geometry, Texel, Texture, cube_face};

/// The `[handle, {coordinates}]` of a texture or surface instruction.
pub struct Place {
    pub handle: Src,
    pub layer: Option<Src>,
    pub coordinates: Vec<Src>,
    pub is_cube: bool,
}

impl Place {
    pub fn decode(d: &mut Decoder, operand: usize, ty: Type) -> Decoded<Place> {
        let shape = d.one_of(&["1d", "2d", "3d", "a1d", "a2d", "cube", "acube"])?;
        let Operand::Address(parts) = d.operand(operand)? else { return Err(Undecodable::Form) };
        let [handle, coordinates] = &parts[..] else { return Err(Undecodable::Form) };
        let mut coordinates = match coordinates {
            Operand::List(list) => list.iter(),
            single => std::slice::from_ref(single).iter(),
        };
        let handle = d.source(handle, Type::U64)?;
        let mut next = |ty| d.source(coordinates.next().ok_or(Undecodable::Form)?, ty);
        let layer = shape.starts_with('a').then(|| next(Type::U32)).transpose()?;
        let count = ["1d", "2d"].iter().position(|name| shape.ends_with(name)).unwrap_or(2) + 1;
        let coordinates = (0..count).map(|_| next(ty)).collect::<Decoded<_>>()?;
        Ok(Place { handle, layer, coordinates, is_cube: shape.ends_with("cube") })
    }
}

/// Runs a function for each lane, with the texture or surface that the lane names.
pub fn for_each_lane(
    context: &mut Context,
    handle: Src,
    mask: Mask,
    mut run: impl FnMut(&mut Context, usize, &Texture) -> Outcome,
) -> Outcome {
    let (device, mut last) = (context.device(), None::<(u64, Arc<Texture>)>);
    for lane in lanes(mask) {
        let handle: u64 = context.regs.get(handle, lane);
        let fault = |message| context.fault(FaultKind::IllegalAddress, 1 << lane, message);
        let texture = match last.take_if(|(known, _)| *known == handle) {
            Some((_, texture)) => texture,
            None => {
                let texture = device.textures.get(handle);
                let texture =
                    texture.ok_or_else(|| fault("use of a texture or surface that is destroyed or not bound"))?;
                let start = texture.levels[0].start;
                if device.checks && device.memory.find(start).is_none() {
                    let place = format!("it starts {}", context.describe(start));
                    return Err(fault("use after free: the memory of a texture or surface is gone").note(place));
                }
                texture
            }
        };
        run(context, lane, &texture)?;
        last = Some((handle, texture));
    }
    Ok(())
}

pub fn words<const N: usize>(regs: Regs, sources: &[Src], lane: usize) -> [u32; N] {
    std::array::from_fn(|index| sources.get(index).map_or(0, |&src| regs.word(src, lane)))
}

enum Fetch {
    /// With integer coordinates.
    Element,
    Level(Src),
    Gradients([Vec<Src>; 2]),
    Gather(usize),
}

struct Instruction {
    place: Place,
    fetch: Fetch,
    offset: Vec<Src>,
}

impl Instruction {
    fn run(&self, regs: Regs, lane: usize, texture: &Texture, fetched: &Fetched) -> Texel {
        let (place, image) = (&self.place, &texture.levels[0]);
        let floats = |sources: &[Src]| words(regs, sources, lane).map(f32::from_bits);
        let direction = floats(&place.coordinates);
        let (face, coordinates) = if place.is_cube { cube_face(direction) } else { (0, direction) };
        let faces = if place.is_cube { 6 } else { 1 };
        let layer = place.layer.map_or(0, |layer| regs.word(layer, lane) as usize);
        let geometry = Geometry {
            // A plain line is a plane of one row, sampled at its edge.
            dimensions: (place.coordinates.len() - usize::from(place.is_cube))
                .max(2 - usize::from(place.layer.is_some())),
            slice: layer.min((image.size[2] / faces).saturating_sub(1)) * faces + face,
            is_cube: place.is_cube,
            offset: words(regs, &self.offset, lane).map(|offset| offset as i32),
            fetched,
        };
        match &self.fetch {
            Fetch::Element => {
                let [x, y, z] = words(regs, &place.coordinates, lane).map(|at| i64::from(at as i32));
                texture.texel(image, [x, y, z + geometry.slice as i64], fetched).unwrap_or_default()
            }
            Fetch::Level(level) => texture.sample(geometry, coordinates, regs.get(*level, lane)),
            Fetch::Gradients(gradients) => {
                let mut gradients = gradients.each_ref().map(|gradient| floats(gradient));
                if place.is_cube {
                    gradients = gradients.map(|gradient| on_face(direction, gradient));
                }
                texture.sample(geometry, coordinates, texture.level_of_gradients(geometry, gradients))
            }
            Fetch::Gather(channel) => texture.gather(geometry, coordinates, *channel),
        }
    }
}

/// How the coordinates on a cube's face change when a direction changes by a gradient.
fn on_face(direction: [f32; 3], gradient: [f32; 3]) -> [f32; 3] {
    let major = cube_face(direction).0 / 2;
    let along = |axis: usize| {
        let moved = (direction[axis] + gradient[axis]) / (direction[major] + gradient[major]);
        (moved - direction[axis] / direction[major]) / 2.0
    };
    [along((major + 1) % 3), along((major + 2) % 3), 0.0]
}

fn list(d: &mut Decoder, operand: usize, ty: Type) -> Decoded<Vec<Src>> {
    d.elements(operand)?.iter().map(|element| d.source(element, ty)).collect()
}

pub fn decode(d: &mut Decoder) -> Decoded {
    if d.instruction.opcode == Opcode::Txq {
        return query(d);
    }
    let (_, result, coordinate) = (d.vector(), d.ty()?, d.ty()?);
    let place = Place::decode(d, 1, coordinate)?;
    let (fetch, used) = match d.any_of(&["base", "level", "grad", "r", "g", "b", "a"]) {
        None | Some("base") if coordinate != Type::F32 => (Fetch::Element, 2),
        None | Some("base") => (Fetch::Level(Src::zero()), 2),
        _ if coordinate != Type::F32 => return Err(Undecodable::Form),
        Some("level") => (Fetch::Level(d.src(2, Type::F32)?), 3),
        Some("grad") => (Fetch::Gradients([list(d, 2, Type::F32)?, list(d, 3, Type::F32)?]), 4),
        Some(channel) => (Fetch::Gather("rgba".find(channel).unwrap_or(0)), 2),
    };
    let offset = match &d.instruction.operands[used..] {
        [] => Vec::new(),
        [Operand::List(_)] => list(d, used, Type::S32)?,
        _ => return Err(Undecodable::Form),
    };
    let [values, resident] = d.result_pair()?;
    let values = values.parts().iter().map(|value| d.destination(value, result)).collect::<Decoded<Vec<Dst>>>()?;
    let (resident, instruction) = (d.destination(resident, Type::Pred)?, Instruction { place, fetch, offset });
    d.effect(move |context, mask| {
        let regs = context.regs;
        for_each_lane(context, instruction.place.handle, mask, |context, lane, texture| {
            let (fetched, size) = (Fetched::default(), texture.levels[0].channels.texel_bytes() as u32);
            let texel = instruction.run(regs, lane, texture, &fetched);
            if context.device().checks {
                for run in fetched.borrow().chunk_by(|a, b| a + u64::from(size) == *b) {
                    let deed = Deed::new(Manner::Plain, false, None);
                    context.bytes(lane, run[0], size * run.len() as u32, 1, Some(Space::Global), deed)?;
                }
            }
            let half = |index: usize| Format::F16.encode(f32::from_bits(texel[index]).into(), Rounding::Nearest) as u32;
            let texel = match result {
                Type::F16 => [0, 1, 2, 3].map(half),
                Type::F16x2 => [half(1) << 16 | half(0), half(3) << 16 | half(2), 0, 0],
                _ => texel,
            };
            values.iter().zip(texel).for_each(|(&dst, word)| regs.set(dst, lane, word));
            regs.set(resident, lane, true);
            Ok(())
        })
    });
    Ok(())
}

/// `txq` and `suq`.
pub fn query(d: &mut Decoder) -> Decoded {
    let answer: fn(&Texture) -> usize = match d.take(|name| (name != "b32").then_some(name)) {
        Some("width") => |texture| texture.levels[0].size[0],
        Some("height") => |texture| texture.levels[0].size[1],
        Some("depth" | "array_size") => |texture| texture.levels[0].size[2],
        Some("num_mipmap_levels") => |texture| texture.levels.len(),
        Some("normalized_coords") => |texture| texture.sampler.normalised_coordinates.into(),
        _ => return Err(Undecodable::Form),
    };
    let (ty, (handle, _)) = (d.ty()?, d.bracketed(1)?);
    let (handle, dst) = (d.source(handle, Type::U64)?, d.dst(0, ty)?);
    d.effect(move |context, mask| {
        for_each_lane(context, handle, mask, |context, lane, texture| {
            context.regs.set(dst, lane, answer(texture) as u32);
            Ok(())
        })
    });
    Ok(())
}
