//! Constants as values, as stores, and as the bytes of a variable.

use crate::frame::Frame;
use crate::place::Place;
use crate::unit::{Unit, Variant};
use crate::{abi, class, global, member_pointer};
use cxx::{Address, AddressBase, ClassId, Const, FieldId, Member, MemberPointer, Program, Type, TypeKind};
use ir::{Args, Initializer, Relocation, Symbol, Value};

/// An object with more scalars than this is copied from constant data.
const MOST_STORES: usize = 64;

#[derive(Clone, Copy)]
enum Piece {
    Scalar(ir::Type, u128),
    Address(Symbol, i64),
    /// Part of a bit-field, to be combined with the byte's other parts.
    Byte(u8),
}

/// The scalars of a constant by their offsets. All else is zero.
struct Pieces<'u, 'a> {
    unit: &'u mut Unit<'a>,
    list: Vec<(u64, Piece)>,
}

fn pieces(unit: &mut Unit, ty: Type, value: Option<Const>) -> Vec<(u64, Piece)> {
    let mut pieces = Pieces { unit, list: Vec::new() };
    pieces.object(0, ty, value);
    pieces.list
}

/// Whether zero-initialisation sets any bit.
pub fn has_nonzero_null(p: &Program, ty: Type) -> bool {
    match p.kind(ty) {
        TypeKind::MemberPointer { member, .. } => !p.is_function(member),
        TypeKind::Array(element, _) => has_nonzero_null(p, element),
        TypeKind::Class(class) => class_has_nonzero_null(p, class),
        _ => false,
    }
}

fn class_has_nonzero_null(p: &Program, class: ClassId) -> bool {
    let class = &p.classes[class];
    class.bases.iter().any(|base| class_has_nonzero_null(p, base.class))
        || class.fields.iter().any(|&field| has_nonzero_null(p, p.fields[field].ty))
}

/// In these, no value stands for zero-initialisation.
impl Pieces<'_, '_> {
    fn word(&mut self, offset: u64, value: i64) {
        self.list.push((offset, Piece::Scalar(ir::Type::I64, value as u128)));
    }

    fn object(&mut self, offset: u64, ty: Type, value: Option<Const>) {
        let p = self.unit.p;
        match (p.kind(ty), value) {
            (_, Some(Const::Indeterminate)) => {}
            (TypeKind::Class(class), _) => {
                self.class(offset, class, value);
                if value.is_some() && p.layout(class).is_dynamic {
                    for (position, table, addend) in class::vtable_pointers(self.unit, class) {
                        self.list.push((offset + position, Piece::Address(Symbol::Global(table), addend)));
                    }
                }
            }
            (TypeKind::Array(element, length), _) => self.array(offset, element, length, value),
            (TypeKind::Complex(part) | TypeKind::Vector(part, _), _) => {
                let given = if let Some(Const::Aggregate(parts)) = value { parts } else { &[] };
                for index in 0..abi::parts(p, ty).count as usize {
                    self.object(offset + index as u64 * p.size_of(part), part, given.get(index).copied());
                }
            }
            (_, Some(Const::Address(address))) => self.address(offset, address),
            (_, Some(Const::Member(pointer))) => self.member_pointer(offset, ty, pointer),
            (TypeKind::MemberPointer { member, .. }, _) => {
                self.member_words(offset, ty, member_pointer::null_words(p.is_function(member)), 0)
            }
            _ => self.list.push((offset, Piece::Scalar(abi::stored_type(p, ty), bits(value)))),
        }
    }

    fn array(&mut self, offset: u64, element: Type, length: Option<u64>, value: Option<Const>) {
        let size = self.unit.p.size_of(element);
        let (elements, filler) = match value {
            Some(Const::Array { elements, filler }) => (elements, filler.copied()),
            _ => (&[][..], None),
        };
        for (index, &value) in (0..).zip(elements) {
            self.object(offset + index * size, element, Some(value));
        }
        let rest = elements.len() as u64..length.unwrap_or(0);
        if rest.is_empty() || filler.is_none() && !has_nonzero_null(self.unit.p, element) {
            return;
        }
        let mut pattern = pieces(self.unit, element, filler);
        pattern.retain(|(_, piece)| !matches!(piece, Piece::Scalar(_, 0) | Piece::Byte(0)));
        if !pattern.is_empty() {
            let placed =
                |index| pattern.iter().map(move |&(position, piece)| (offset + index * size + position, piece));
            self.list.extend(rest.flat_map(placed));
        }
    }

    fn class(&mut self, offset: u64, id: ClassId, value: Option<Const>) {
        let (p, class) = (self.unit.p, &self.unit.p.classes[id]);
        let given = match value {
            Some(Const::Union(field, &value)) => return self.field(offset, field, Some(value)),
            Some(Const::Aggregate(given)) => given,
            Some(_) => return,
            None if !class_has_nonzero_null(p, id) => return,
            None => &[],
        };
        for (index, base) in class.bases.iter().enumerate().filter(|(_, base)| !base.is_virtual) {
            self.class(offset + p.layout(id).base_offsets[index], base.class, given.get(index).copied());
        }
        for (index, &field) in class.fields.iter().enumerate().take(if class.is_union { 1 } else { usize::MAX }) {
            self.field(offset, field, given.get(class.bases.len() + index).copied());
        }
    }

    fn field(&mut self, offset: u64, id: FieldId, value: Option<Const>) {
        let (field, position) = (self.unit.p.fields[id], self.unit.p.field_bit_offset(id));
        let Some(width) = field.bit_width else { return self.object(offset + position / 8, field.ty, value) };
        for bit in (0..width.min(128)).filter(|bit| bits(value) >> bit & 1 != 0) {
            let position = position + u64::from(bit);
            self.list.push((offset + position / 8, Piece::Byte(1 << (position % 8))));
        }
    }

    fn address(&mut self, offset: u64, address: &Address) {
        let symbol = match address.base {
            AddressBase::Variable(variable) => Symbol::Global(global::variable(self.unit, variable)),
            AddressBase::String(string) => Symbol::Global(global::string(self.unit, string)),
            AddressBase::Function(function) => Symbol::Function(self.unit.function(function, Variant::Complete)),
            AddressBase::Absolute => return self.word(offset, address.offset),
        };
        self.list.push((offset, Piece::Address(symbol, address.offset)));
    }

    /// Leaves out the first `skipped`.
    fn member_words(&mut self, offset: u64, ty: Type, words: &[i64], skipped: usize) {
        let (p, word) = (self.unit.p, abi::parts(self.unit.p, ty).ty);
        for (index, value) in (0..).zip(member_pointer::held_constant(p, ty, words)).skip(skipped) {
            self.list.push((offset + index * p.size_of(word), Piece::Scalar(abi::stored_type(p, word), value as u128)));
        }
    }

    fn member_pointer(&mut self, offset: u64, ty: Type, pointer: &MemberPointer) {
        let p = self.unit.p;
        let adjustment: i64 = pointer.conversions.iter().map(|&step| member_pointer::adjustment(p, step)).sum();
        match pointer.member {
            Member::Field(field) => {
                self.member_words(offset, ty, &[member_pointer::field_offset(p, field) + adjustment], 0)
            }
            Member::Function(function) => {
                let has_address = p.slot_of(function).is_none();
                if has_address {
                    self.address(offset, &Address { base: AddressBase::Function(function), path: &[], offset: 0 });
                }
                self.member_words(
                    offset,
                    ty,
                    &member_pointer::function_words(p, function, adjustment),
                    has_address.into(),
                );
            }
        }
    }
}

fn bits(value: Option<Const>) -> u128 {
    match value {
        Some(Const::Int(value)) => value as u128,
        Some(Const::Float(bits)) => bits,
        _ => 0,
    }
}

fn number(f: &mut Frame, ty: ir::Type, bits: u128) -> Value {
    if ty.is_float() { f.b.body.constant(ty, bits as u64) } else { f.b.int(ty, bits as i128) }
}

fn piece_value(f: &mut Frame, piece: Piece) -> Value {
    match piece {
        Piece::Scalar(ty, bits) => number(f, ty, bits),
        Piece::Byte(byte) => f.b.int(ir::Type::I8, byte.into()),
        Piece::Address(symbol, addend) => {
            let base = f.b.address(symbol);
            f.b.offset(base, addend)
        }
    }
}

/// A constant that is neither a class nor an array.
pub fn values(f: &mut Frame, ty: Type, value: Const) -> Args {
    match value {
        Const::Int(_) | Const::Float(_) => crate::frame::one(number(f, abi::value_type(f.p, ty), bits(Some(value)))),
        Const::Indeterminate => f.undefined(ty),
        _ => {
            f.unit.use_loc = f.b.loc;
            pieces(f.unit, ty, Some(value)).into_iter().map(|(_, piece)| piece_value(f, piece)).collect()
        }
    }
}

pub fn zero_values(f: &mut Frame, ty: Type) -> Args {
    values(f, ty, if f.p.int_format(ty).is_some() { Const::Int(0) } else { Const::Null })
}

/// Writes `size` bytes of a constant, or without one of a zero-initialised object.
pub fn store(f: &mut Frame, to: Place, size: u64, ty: Type, value: Option<Const>) {
    f.unit.use_loc = f.b.loc;
    let list = pieces(f.unit, ty, value);
    if list.len() > MOST_STORES || list.iter().any(|(_, piece)| matches!(piece, Piece::Byte(_))) {
        let align = abi::align(f.p, ty);
        let source = global::constant_data(f.unit, "constant", f.p.size_of(ty), align, image(&list));
        let source = Place::new(f.b.global(source), align);
        return f.copy(to, source, size);
    }
    let piece_size = |&(_, piece): &(u64, Piece)| if let Piece::Scalar(ty, _) = piece { ty.size() } else { 8 };
    if list.iter().map(piece_size).sum::<u64>() < size {
        f.clear(to, size);
    }
    for (offset, piece) in list {
        let (part, value) = (f.offset(to, offset), piece_value(f, piece));
        f.write(part, value);
    }
}

pub fn initializer(unit: &mut Unit, ty: Type, value: Option<Const>) -> Initializer {
    image(&pieces(unit, ty, value))
}

fn image(pieces: &[(u64, Piece)]) -> Initializer {
    let mut image = Initializer::default();
    for &(offset, piece) in pieces {
        let (size, bits) = match piece {
            Piece::Scalar(_, 0) => continue,
            Piece::Scalar(ty, bits) => (ty.size() as usize, bits),
            Piece::Byte(byte) => (1, byte.into()),
            Piece::Address(target, addend) => {
                image.relocations.push(Relocation { offset, target, addend });
                (8, 0)
            }
        };
        let range = offset as usize..offset as usize + size;
        image.bytes.resize(image.bytes.len().max(range.end), 0);
        image.bytes[range].iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, part)| *byte |= part);
    }
    image.relocations.sort_by_key(|relocation| relocation.offset);
    image
}
