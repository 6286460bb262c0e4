//! The bitcode's types and constants.

use super::bitstream::Cursor;
use crate::{Align, Param, Passing, Signature, Type};

/// An index into [`Types`].
pub type TypeIndex = u64;

enum Shape {
    Scalar(Type),
    Array(TypeIndex),
    /// The offset and type of each field.
    Struct(Vec<(u64, TypeIndex)>),
    /// The result, then the parameters.
    Function(Vec<TypeIndex>),
    Other,
}

struct Layout {
    shape: Shape,
    size: u64,
    align: Align,
}

#[derive(Default)]
pub struct Types(Vec<Layout>);

impl Types {
    pub fn read(cursor: Cursor) -> Option<Types> {
        const ENTRY_COUNT: u64 = 1;
        const STRUCT_NAME: u64 = 19;
        let mut types = Types::default();
        cursor.each_record(&mut |code, operands| {
            if code != ENTRY_COUNT && code != STRUCT_NAME {
                types.0.push(types.layout(code, operands)?);
            }
            Some(())
        })?;
        Some(types)
    }

    fn layout(&self, code: u64, operands: &[u64]) -> Option<Layout> {
        let scalar = |ty: Type| Layout { shape: Shape::Scalar(ty), size: ty.size(), align: Align::new(ty.size()) };
        let sizeless = |shape| Layout { shape, size: 0, align: Align::new(1) };
        Some(match (code, operands) {
            (2, _) => scalar(Type::Void),
            (3, _) => scalar(Type::F32),
            (4, _) => scalar(Type::F64),
            (7, &[bits]) => scalar(*Type::ALL.iter().find(|ty| ty.is_int() && u64::from(ty.bits()) == bits)?),
            (8, _) => scalar(Type::PTR),
            (11, &[count, element]) => {
                let Layout { size, align, .. } = *self.get(element)?;
                Layout {
                    shape: Shape::Array(element),
                    size: size.checked_mul(count).filter(|size| size >> 32 == 0)?,
                    align,
                }
            }
            (18 | 20, [0, members @ ..]) => {
                let (mut fields, mut end, mut align) = (Vec::new(), 0u64, Align::new(1));
                for &member in members {
                    let field = self.get(member)?;
                    let offset = end.next_multiple_of(field.align.bytes());
                    fields.push((offset, member));
                    (end, align) = (offset + field.size, align.max(field.align));
                }
                Layout { shape: Shape::Struct(fields), size: end.next_multiple_of(align.bytes()), align }
            }
            (21, [0, parts @ ..]) => sizeless(Shape::Function(parts.to_vec())),
            _ => sizeless(Shape::Other),
        })
    }

    fn get(&self, index: TypeIndex) -> Option<&Layout> {
        self.0.get(index as usize)
    }

    pub fn size(&self, index: TypeIndex) -> Option<u64> {
        Some(self.get(index)?.size)
    }

    pub fn align(&self, index: TypeIndex) -> Option<Align> {
        Some(self.get(index)?.align)
    }

    pub fn scalar(&self, index: TypeIndex) -> Option<Type> {
        if let Shape::Scalar(ty) = self.get(index)?.shape { Some(ty) } else { None }
    }

    pub fn element(&self, index: TypeIndex) -> Option<TypeIndex> {
        if let Shape::Array(element) = self.get(index)?.shape { Some(element) } else { None }
    }

    pub fn fields(&self, index: TypeIndex) -> Option<&[(u64, TypeIndex)]> {
        if let Shape::Struct(fields) = &self.get(index)?.shape { Some(fields) } else { None }
    }

    /// The offsets and types of a struct of scalars.
    pub fn scalar_fields(&self, index: TypeIndex) -> Option<Vec<(u64, Type)>> {
        self.fields(index)?.iter().map(|&(offset, field)| Some((offset, self.scalar(field)?))).collect()
    }

    pub fn result_of(&self, function: TypeIndex) -> Option<TypeIndex> {
        if let Shape::Function(parts) = &self.get(function)?.shape { parts.first().copied() } else { None }
    }

    pub fn signature(&self, function: TypeIndex) -> Option<Signature> {
        let Shape::Function(parts) = &self.get(function)?.shape else { return None };
        let (&result, params) = parts.split_first()?;
        let params = params.iter().map(|&param| self.scalar(param).map(Param::from)).collect::<Option<_>>()?;
        let result = match self.scalar(result) {
            Some(Type::Void) => None,
            Some(ty) => Some(Passing::scalar(ty)),
            None => Some(Passing::Bytes { size: self.size(result)?, align: self.align(result)? }),
        };
        Some(Signature { params, result })
    }
}

#[derive(Clone)]
pub enum Constant {
    Zero,
    Undef,
    Bits(u64),
    /// The elements of an array.
    Data(Vec<u64>),
    /// The type to step through, then the numbers of the base and of the indices.
    ElementAddress(TypeIndex, Vec<u64>),
    InlineAsm {
        text: String,
        outputs: usize,
    },
    Unsupported,
}

pub fn text(characters: &[u64]) -> String {
    characters.iter().map(|&character| char::from(character as u8)).collect()
}

/// A number stored with its sign in the lowest bit.
pub fn signed(value: u64) -> i64 {
    match (value >> 1, value & 1) {
        (magnitude, 0) => magnitude as i64,
        (0, _) => i64::MIN,
        (magnitude, _) => -(magnitude as i64),
    }
}

pub fn read_constants(cursor: Cursor) -> Option<Vec<(TypeIndex, Constant)>> {
    let (mut constants, mut ty) = (Vec::new(), 0);
    cursor.each_record(&mut |code, operands| {
        let constant = match (code, operands) {
            (1, &[index]) => {
                ty = index;
                return Some(());
            }
            (2, _) => Constant::Zero,
            (3, _) => Constant::Undef,
            (4, &[value]) => Constant::Bits(signed(value) as u64),
            (6, &[bits]) => Constant::Bits(bits),
            (8 | 9 | 22, elements) => Constant::Data(elements.to_vec()),
            (12 | 20, [pointee, pairs @ ..]) => {
                Constant::ElementAddress(*pointee, pairs.iter().copied().skip(1).step_by(2).collect())
            }
            (23, [_, length, rest @ ..]) => {
                let (template, constraints) = rest.split_at_checked(*length as usize)?;
                Constant::InlineAsm { text: text(template), outputs: text(constraints.get(1..)?).matches('=').count() }
            }
            _ => Constant::Unsupported,
        };
        constants.push((ty, constant));
        Some(())
    })?;
    Some(constants)
}
