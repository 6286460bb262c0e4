//! `suld`, `sust`, `sured` and `suq`.

use ptx::{Opcode, Space, Type};

use super::texture::{Place, for_each_lane, query, words};
use super::{atomic, cache_hints};
use crate::check::races::Manner;
use crate::code::{Decoded, Decoder, Undecodable};
use crate::exec::{Context, Deed, Reads, Shape};
use crate::fault::{FaultKind, Outcome};
use crate::registers::LANES;
use crate::texture::{ChannelKind, Image};

struct Access {
    place: Place,
    size: usize,
    boundary: &'static str,
    /// Whether the first coordinate counts texels, and not bytes.
    is_formatted: bool,
}

impl Access {
    /// Where a lane's bytes are, or nothing if the access is to be ignored.
    fn locate(&self, context: &Context, lane: usize, image: &Image) -> Outcome<Option<u64>> {
        let [mut x, mut y, z] = words(context.regs, &self.place.coordinates, lane).map(|at| i64::from(at as i32));
        let mut z = self.place.layer.map_or(z, |layer| context.regs.word(layer, lane).into());
        x *= if self.is_formatted { image.channels.texel_bytes() as i64 } else { 1 };
        if x % self.size as i64 != 0 {
            let message = format!("misaligned access to a surface: {} bytes at the offset {x} of a row", self.size);
            return Err(context.fault(FaultKind::MisalignedAddress, 1 << lane, &message));
        }
        if self.boundary == "clamp" {
            let last = (image.size[0] * image.channels.texel_bytes() / self.size).saturating_sub(1) * self.size;
            (x, y, z) =
                (x.clamp(0, last as i64), y.clamp(0, image.size[1] as i64 - 1), z.clamp(0, image.size[2] as i64 - 1));
        }
        match image.address(x, self.size, y, z) {
            None if self.boundary == "trap" => {
                let message = format!("out-of-bounds access to a surface, at byte {x} of row {y} of slice {z}");
                Err(context.fault(FaultKind::IllegalAddress, 1 << lane, &message))
            }
            found => Ok(found),
        }
    }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    if d.instruction.opcode == Opcode::Suq {
        return query(d);
    }
    cache_hints(d);
    let is_formatted = d.one_of(&["b", "p"])? == "p";
    let (count, ty, boundary) = (d.vector(), d.ty()?, d.one_of(&["trap", "clamp", "zero"])?);
    let loads = d.instruction.opcode == Opcode::Suld;
    let (elements, bytes) = (d.elements(usize::from(!loads))?, ty.bytes() as usize);
    let place = Place::decode(d, usize::from(loads), Type::S32)?;
    let access = Access { place, size: count * bytes, boundary, is_formatted };
    if d.instruction.opcode == Opcode::Sured {
        return reduce(d, access, ty);
    } else if elements.len() != count || bytes > 8 || is_formatted {
        return Err(Undecodable::Form);
    }
    let mut rows = Vec::new();
    for element in elements {
        rows.push(if loads { d.destination(element, ty)?.into() } else { d.value(element, ty)? });
    }
    d.effect(move |context, mask| {
        let regs = context.regs;
        for_each_lane(context, access.place.handle, mask, |context, lane, surface| {
            let (image, mut all) = (&surface.levels[0], [0; 32]);
            for (value, &row) in all.chunks_mut(bytes).zip(&rows).filter(|_| !loads) {
                value.copy_from_slice(&regs.typed(row, ty, lane).to_le_bytes()[..bytes]);
            }
            if let Some(address) = access.locate(context, lane, image)? {
                // SAFETY: the image has checked the whole access against its allocation.
                let there =
                    unsafe { std::slice::from_raw_parts_mut(image.allocation.host_pointer(address), access.size) };
                let own = &mut all[..access.size];
                let deed =
                    Deed { changed: if own == there { 0 } else { !0 }, ..Deed::new(Manner::Plain, !loads, None) };
                context.bytes(lane, address, access.size as u32, 1, Some(Space::Global), deed)?;
                if loads { own.copy_from_slice(there) } else { there.copy_from_slice(own) }
            }
            for (value, dst) in all.chunks(bytes).zip(rows.iter().filter_map(|row| row.register().filter(|_| loads))) {
                let value = value.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                if bytes == 8 { regs.set(dst, lane, value) } else { regs.set(dst, lane, value as u32) }
            }
            Ok(())
        })
    });
    Ok(())
}

fn reduce(d: &mut Decoder, access: Access, ty: Type) -> Decoded {
    let name = d.one_of(&["add", "min", "max", "and", "or"])?;
    let signed = if ty.bits() == 64 { Type::S64 } else { Type::S32 };
    let updates = atomic::update(name, ty).zip(atomic::update(name, if access.is_formatted { signed } else { ty }));
    let (shape, (usual, on_signed)) =
        Shape::new(ty.bytes(), 1, Some(Space::Global)).zip(updates).ok_or(Undecodable::Form)?;
    let (shape, value) = (Shape { manner: Manner::Device, ..shape }, d.src(1, ty)?);
    d.effect(move |context, mask| {
        for_each_lane(context, access.place.handle, mask, |context, lane, surface| {
            let (image, operands) = (&surface.levels[0], [context.regs.typed(value, ty, lane).into(); 2]);
            let Some(address) = access.locate(context, lane, image)? else { return Ok(()) };
            let update = if image.channels.kind == ChannelKind::Signed { &on_signed } else { &usual };
            context.update(&[address; LANES], 1 << lane, shape, (Reads::All, false), &mut |_, old| {
                update(old, operands, true)
            })
        })
    });
    Ok(())
}
