//! Values as bits. [bit.cast]

use super::machine::{Machine, Run, Stop, refuse};
use super::value::Value;
use crate::class;
use cxx::*;

const SIZE_LIMIT: i64 = 1 << 20;

/// Least significant first. `None` is padding or an indeterminate bit.
type Bits = [Option<bool>];

/// A subobject, in bits from the start of the object that holds it.
struct Piece {
    ty: Type,
    start: usize,
    field: Option<FieldId>,
}

impl<'a> Machine<'_, 'a> {
    pub fn bit_cast(&mut self, value: &Value<'a>, from: Type, to: Type) -> Run<Value<'a>> {
        let size = self.size_of(from)?.max(self.size_of(to)?);
        if size > SIZE_LIMIT {
            return Err(Stop::Limit("the size of a bit_cast"));
        }
        let mut bits = vec![None; size as usize * 8];
        self.encode(value, from, None, &mut bits)?;
        match self.decode(to, None, &bits)? {
            Value::Indeterminate => refuse("a bit_cast reads padding or uninitialised bytes"),
            value => Ok(value),
        }
    }

    /// `None` for a number.
    fn pieces(&mut self, ty: Type) -> Run<Option<Vec<Piece>>> {
        let (part, count) = match self.tu.kind(ty) {
            TypeKind::Bool | TypeKind::Int(_) | TypeKind::Enum(_) | TypeKind::Float(_) if !ty.is_volatile() => {
                return Ok(None);
            }
            TypeKind::Array(part, length) => (part, length.unwrap_or(0) as usize),
            TypeKind::Complex(part) => (part, 2),
            TypeKind::Vector(part, count) => (part, count as usize),
            TypeKind::Class(class) if !self.tu.classes[class].is_union => {
                let fields = class::fields(self.tu, class, self.pos)?;
                let program = &**self.tu;
                let bases = program.classes[class].bases.iter().zip(&program.layout(class).base_offsets);
                let bases = bases.map(|(base, offset)| (program.classes[base.class].ty, offset * 8, None));
                let fields = fields.iter().map(|&id| (program.fields[id].ty, program.field_bit_offset(id), Some(id)));
                let pieces = bases.chain(fields).map(|(ty, start, field)| Piece { ty, start: start as usize, field });
                return Ok(Some(pieces.collect()));
            }
            _ => return refuse("a bit_cast involves a pointer, a union or something volatile"),
        };
        let stride = self.tu.size_of(part) as usize * 8;
        Ok(Some((0..count).map(|index| Piece { ty: part, start: index * stride, field: None }).collect()))
    }

    fn width(&self, ty: Type, field: Option<FieldId>) -> usize {
        let whole = self.tu.float_format(ty).map_or(self.tu.size_of(ty) as u32 * 8, FloatFormat::bits);
        field.and_then(|field| self.tu.fields[field].bit_width).map_or(whole, |width| width.min(whole)) as usize
    }

    fn encode(&mut self, value: &Value<'a>, ty: Type, field: Option<FieldId>, bits: &mut Bits) -> Run<()> {
        if let Some(pieces) = self.pieces(ty)? {
            return pieces.iter().enumerate().try_for_each(|(index, piece)| {
                self.encode(value.part(index), piece.ty, piece.field, &mut bits[piece.start..])
            });
        }
        let number = match *value {
            Value::Int(value) => value as u128,
            Value::Float(bits) => bits,
            Value::Zero => 0,
            _ => return Ok(()),
        };
        for (index, bit) in bits.iter_mut().take(self.width(ty, field)).enumerate() {
            *bit = Some(number >> index & 1 == 1);
        }
        Ok(())
    }

    fn decode(&mut self, ty: Type, field: Option<FieldId>, bits: &Bits) -> Run<Value<'a>> {
        if let Some(pieces) = self.pieces(ty)? {
            let parts = pieces.iter().map(|piece| self.decode(piece.ty, piece.field, &bits[piece.start..]));
            let parts = parts.collect::<Run<Vec<_>>>()?;
            return Ok(if self.tu.is_array(ty) {
                Value::array(parts, Value::Dead)
            } else {
                Value::Parts(parts.into())
            });
        }
        let mut own_bits = bits[..self.width(ty, field)].iter().rev();
        Ok(match own_bits.try_fold(0u128, |number, &bit| Some(number << 1 | u128::from(bit?))) {
            None => Value::Indeterminate,
            Some(number) if self.tu.is_floating(ty) => Value::Float(number),
            Some(number) => {
                let value = self.tu.wrap(number as i128, ty);
                Value::Int(field.map_or(value, |field| self.fit_bit_field(field, value)))
            }
        })
    }
}
