//! `suld`, `sust` and `suq`.

use ptx::{Opcode, Type};

use super::cache_hints;
use super::texture::{Place, for_each_lane, query, words};
use crate::code::{Decoded, Decoder, Undecodable};
use crate::exec::Context;
use crate::fault::{FaultKind, Outcome};
use crate::texture::Image;

struct Access {
    place: Place,
    size: usize,
    boundary: &'static str,
}

impl Access {
    /// Where a lane's bytes are, or nothing if the access is to be ignored.
    fn locate(&self, context: &Context, lane: usize, image: &Image) -> Outcome<Option<*mut u8>> {
        let [mut x, mut y, z] = words(context.regs, &self.place.coordinates, lane).map(|at| i64::from(at as i32));
        let mut z = self.place.layer.map_or(z, |layer| context.regs.word(layer, lane).into());
        if x % self.size as i64 != 0 {
            let message = format!("misaligned access to a surface: {} bytes at the offset {x} of a row", self.size);
            return Err(context.fault(FaultKind::MisalignedAddress, 1 << lane, &message));
        }
        if self.boundary == "clamp" {
            let last = (image.size[0] * image.channels.texel_bytes() / self.size).saturating_sub(1) * self.size;
            (x, y, z) =
                (x.clamp(0, last as i64), y.clamp(0, image.size[1] as i64 - 1), z.clamp(0, image.size[2] as i64 - 1));
        }
        match image.bytes(x, self.size, y, z) {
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
    let (_, count, ty, boundary) = (d.one_of(&["b"])?, d.vector(), d.ty()?, d.one_of(&["trap", "clamp", "zero"])?);
    let loads = d.instruction.opcode == Opcode::Suld;
    let (elements, bytes) = (d.elements(usize::from(!loads))?, ty.bytes() as usize);
    if elements.len() != count || bytes > 8 {
        return Err(Undecodable::Form);
    }
    let access = Access { place: Place::decode(d, usize::from(loads), Type::S32)?, size: count * bytes, boundary };
    let mut rows = Vec::new();
    for element in elements {
        rows.push(if loads { d.destination(element, ty)?.into() } else { d.value(element, ty)? });
    }
    d.effect(move |context, mask| {
        let regs = context.regs;
        for_each_lane(context, access.place.handle, mask, |lane, surface| {
            let first = access.locate(context, lane, &surface.levels[0])?;
            for (index, &row) in rows.iter().enumerate() {
                let mut value = if loads { [0; 8] } else { regs.typed(row, ty, lane).to_le_bytes() };
                // SAFETY: the image has checked the whole access against its allocation.
                first.inspect(|first| unsafe {
                    let at = first.add(index * bytes);
                    if loads { at.copy_to(value.as_mut_ptr(), bytes) } else { at.copy_from(value.as_ptr(), bytes) }
                });
                match (row.register().filter(|_| loads), u64::from_le_bytes(value)) {
                    (Some(dst), value) if bytes == 8 => regs.set(dst, lane, value),
                    (Some(dst), value) => regs.set(dst, lane, value as u32),
                    (None, _) => {}
                }
            }
            Ok(())
        })
    });
    Ok(())
}
