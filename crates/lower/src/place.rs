//! Glvalues: where they are, and how they are read and written.

use crate::cleanup::{self, Lifetime};
use crate::expression::{self, scalar};
use crate::frame::{Frame, Local, one};
use crate::initialize::{Destination, initialize};
use crate::unit::Variant;
use crate::{abi, call, class, constant, global, statement};
use cxx::{Conversion, Expr, ExprKind, FieldId, Temporary, Type, VariableId};
use ir::{Access, Align, Args, Binary, Symbol, Value};

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub address: Value,
    pub align: Align,
    pub volatile: bool,
}

impl Place {
    pub fn new(address: Value, align: Align) -> Place {
        Place { address, align, volatile: false }
    }

    pub fn access(self) -> Access {
        Access { volatile: self.volatile, ..Access::aligned(self.align) }
    }
}

/// A place, or some bits of it.
#[derive(Clone, Copy)]
pub struct Lvalue {
    pub place: Place,
    pub bits: Option<Bits>,
}

#[derive(Clone, Copy)]
pub struct Bits {
    offset: u32,
    pub width: u32,
    /// How many bytes may be accessed. Another thread may be writing those beyond.
    bytes: u32,
}

impl From<Place> for Lvalue {
    fn from(place: Place) -> Lvalue {
        Lvalue { place, bits: None }
    }
}

/// An object of type `ty` of which only the address is known.
pub fn object_at(f: &Frame, address: Value, ty: Type) -> Place {
    Place::new(address, abi::least_align(f.p, ty).max(f.aligned.get(&address).copied().unwrap_or_default()))
}

pub fn place(f: &mut Frame, e: &Expr) -> Place {
    let found = lvalue(f, e);
    if found.bits.is_some() {
        f.at(e.pos, |f| f.fail("a bit-field cannot be used in this way in device code"));
    }
    found.place
}

pub fn lvalue(f: &mut Frame, e: &Expr) -> Lvalue {
    let mut found = f.at(e.pos, |f| match e.kind {
        ExprKind::Field(object, id) => {
            let object = place(f, object);
            member(f, object, id)
        }
        ExprKind::Convert(Conversion::Identity, operand) => lvalue(f, operand),
        ExprKind::Comma(first, second) => {
            expression::discard(f, first);
            lvalue(f, second)
        }
        ExprKind::Let(variable, rest) => {
            statement::declare(f, variable, Lifetime::FullExpression);
            lvalue(f, rest)
        }
        ExprKind::Assign { target, value } => expression::assign(f, target, value).0,
        ExprKind::Modify { .. } => expression::modify(f, e).0,
        _ => whole_object(f, e).into(),
    });
    found.place.volatile = e.ty.is_volatile();
    found
}

fn whole_object(f: &mut Frame, e: &Expr) -> Place {
    let address = match e.kind {
        ExprKind::Variable(id) => return variable(f, id),
        ExprKind::Deref(pointer) => return pointee(f, pointer),
        ExprKind::Temporary(temporary) => return materialize(f, temporary, e.ty),
        ExprKind::ToBase(object, index) => {
            let derived = place(f, object);
            return class::to_base(f, derived, object.ty, index);
        }
        ExprKind::Part(whole, index) => {
            let (whole, position) = (place(f, whole), scalar(f, index));
            return element(f, whole, position, abi::is_signed(f.p, index.ty), e.ty);
        }
        ExprKind::MemberDefault(value) => return place(f, value),
        ExprKind::Constant(&value) => constant::values(f, Type::NULLPTR, value)[0],
        ExprKind::String(string) => {
            let id = global::string(f.unit, string);
            f.b.global(id)
        }
        ExprKind::Function(function) => function_address(f, function),
        ExprKind::ToDerived(object, index) => {
            let base = place(f, object).address;
            class::to_derived(f, base, e.ty, index)
        }
        ExprKind::Convert(_, operand) if operand.is_glvalue() => place(f, operand).address,
        ExprKind::Conditional(condition, then, otherwise) => {
            expression::choose(f, condition, [then, otherwise], |f, arm| one(place(f, arm).address))[0]
        }
        ExprKind::MemberAccess(object, member) => {
            let (object, held) = (place(f, object), expression::evaluate(f, member));
            let offset = crate::member_pointer::offset(f, member.ty, &held);
            f.b.ptr_add(object.address, offset)
        }
        ExprKind::Call(called) => call::call(f, called, None)[0],
        ExprKind::Statements(statements, Some(value)) => {
            statement::block_with_value(f, statements, |f| place(f, value).address)
        }
        _ => {
            expression::impossible(f, e);
            f.b.undef(ir::Type::PTR)
        }
    };
    object_at(f, address, e.ty)
}

pub fn function_address(f: &mut Frame, function: cxx::FunctionId) -> Value {
    f.unit.use_loc = f.b.loc;
    let id = f.unit.function(function, Variant::Complete);
    f.b.address(Symbol::Function(id))
}

fn variable(f: &mut Frame, id: VariableId) -> Place {
    match f.locals.get(&id) {
        Some(&Local::Place(place)) => place,
        Some(&Local::Value(value)) => {
            let copy = f.temporary(f.p.variables[id].ty);
            let value = f.stored_form(value);
            f.write(copy, value);
            copy
        }
        None => global::place(f, id),
    }
}

fn materialize(f: &mut Frame, temporary: &Temporary, ty: Type) -> Place {
    let is_extended = temporary.is_extended.get();
    if is_extended && f.in_static_initializer {
        let place = global::anonymous(f, ty);
        initialize(f, place.into(), temporary.initializer);
        return place;
    }
    let place = f.temporary(ty);
    statement::begin_lifetime(f, place, ty);
    initialize(f, place.into(), temporary.initializer);
    cleanup::push(
        f,
        Destination::from(place),
        ty,
        if is_extended { Lifetime::Scope } else { Lifetime::FullExpression },
    );
    place
}

/// What a pointer points to. An array's alignment, which may be greater or less than its type's, carries over.
pub fn pointee(f: &mut Frame, pointer: &Expr) -> Place {
    let ty = f.p.pointee(pointer.ty).unwrap_or(Type::CHAR);
    match pointer.plain().kind {
        ExprKind::Decay(object) | ExprKind::AddressOf(object) => place(f, object),
        ExprKind::PointerOffset { pointer, index, subtract, index_first } => {
            let early = index_first.then(|| scalar(f, index));
            let first = pointee(f, pointer);
            let position = early.unwrap_or_else(|| scalar(f, index));
            advance(f, first, (position, index.ty), subtract, ty)
        }
        _ => {
            let address = scalar(f, pointer);
            object_at(f, address, ty)
        }
    }
}

/// Pointer arithmetic on elements of type `ty`.
pub fn advance(f: &mut Frame, first: Place, (count, count_ty): (Value, Type), subtract: bool, ty: Type) -> Place {
    let signed = abi::is_signed(f.p, count_ty);
    if !subtract {
        return element(f, first, count, signed, ty);
    }
    let size = f.p.size_of(ty);
    let address = f.b.index(first.address, count, signed, -(size as i64));
    Place { address, align: first.align.at(size), ..first }
}

pub fn element(f: &mut Frame, first: Place, index: Value, signed: bool, ty: Type) -> Place {
    let (size, index) = (f.p.size_of(ty), f.resize(index, ir::Type::I64, signed));
    match f.b.body.as_const(index) {
        Some(index) => f.offset(first, index.wrapping_mul(size)),
        None if size == 1 => Place { address: f.b.ptr_add(first.address, index), align: Align::new(1), ..first },
        None => {
            Place { address: f.b.index(first.address, index, true, size as i64), align: first.align.at(size), ..first }
        }
    }
}

/// The field's own storage, even if it is a reference.
pub fn field(f: &mut Frame, object: Place, id: FieldId) -> Lvalue {
    let offset = f.p.field_bit_offset(id);
    let Some(width) = f.p.fields[id].bit_width else { return f.offset(object, offset / 8).into() };
    let own = offset / 8..(offset + u64::from(width)).div_ceil(8);
    let (words, run) = (own.start / 4 * 4..own.end.next_multiple_of(4), bytes_of_run(f.p, id));
    let reach = if object.align.bytes() >= 4 && run.start <= words.start && words.end <= run.end { words } else { own };
    let bits = Bits { offset: (offset - reach.start * 8) as u32, width, bytes: (reach.end - reach.start) as u32 };
    Lvalue { place: f.offset(object, reach.start), bits: Some(bits) }
}

/// The bytes of a bit-field and of its neighbours, which together are one memory location ([intro.memory]).
fn bytes_of_run(p: &cxx::Program, id: FieldId) -> std::ops::Range<u64> {
    let bits = |&id: &FieldId| {
        let (start, width) = (p.field_bit_offset(id), p.fields[id].bit_width.filter(|&width| width > 0)?);
        Some(start..start + u64::from(width))
    };
    let (before, from_here) = p.classes[p.fields[id].class].fields.split_at(p.fields[id].index as usize);
    let start = before.iter().rev().map_while(bits).map(|bits| bits.start).fold(p.field_bit_offset(id), u64::min);
    let end = from_here.iter().map_while(bits).map(|bits| bits.end).max().unwrap_or(start);
    start / 8..end.div_ceil(8)
}

fn member(f: &mut Frame, object: Place, id: FieldId) -> Lvalue {
    let storage = field(f, object, id);
    let Some(referent) = f.p.referent(f.p.fields[id].ty) else { return storage };
    let address = f.read(storage.place, ir::Type::PTR);
    object_at(f, address, referent).into()
}

pub fn load(f: &mut Frame, from: Lvalue, ty: Type) -> Args {
    if let Some(bits) = from.bits {
        return one(load_bits(f, from.place, bits, ty));
    }
    if ty.unqualified() == Type::NULLPTR {
        return one(f.int64(0));
    }
    let parts = abi::parts(f.p, ty);
    let stored = abi::stored_type(f.p, parts.ty);
    let load_part = |index: u32| {
        let part = f.offset(from.place, u64::from(index) * stored.size());
        let value = f.read(part, stored);
        f.value_form(value, parts.ty)
    };
    (0..parts.count).map(load_part).collect()
}

pub fn store(f: &mut Frame, to: Lvalue, values: &[Value]) {
    for (index, &value) in (0..).zip(values) {
        let value = f.stored_form(value);
        match to.bits {
            Some(bits) => store_bits(f, to.place, bits, value),
            None => {
                let part = f.offset(to.place, index * f.b.ty(value).size());
                f.write(part, value);
            }
        }
    }
}

/// A part of a bit-field that one access reaches.
struct Chunk {
    place: Place,
    ty: ir::Type,
    /// Where the part begins in the chunk, and in the field.
    shift: u32,
    position: u32,
    width: u32,
}

fn chunks(f: &mut Frame, first: Place, Bits { offset, width, bytes }: Bits) -> Vec<Chunk> {
    let (mut chunks, mut byte, end) = (Vec::new(), 0, offset + width);
    while byte * 8 < end {
        let place = f.offset(first, byte.into());
        let size = (1u32 << (bytes - byte).min(8).ilog2()).min(place.align.bytes().min(8) as u32);
        let (low, high) = (offset.max(byte * 8), end.min((byte + size) * 8));
        let ty = ir::Type::int_of_size(size.into()).unwrap_or(ir::Type::I8);
        chunks.extend((low < high).then(|| Chunk {
            place,
            ty,
            shift: low - byte * 8,
            position: low - offset,
            width: high - low,
        }));
        byte += size;
    }
    chunks
}

fn load_bits(f: &mut Frame, first: Place, field: Bits, ty: Type) -> Value {
    let stored = abi::stored_type(f.p, ty);
    let width = field.width.min(stored.bits());
    let mut value = f.b.int(stored, 0);
    for chunk in chunks(f, first, Bits { width, ..field }) {
        let bits = f.read(chunk.place, chunk.ty);
        let bits = f.with_constant(Binary::LShr, bits, chunk.shift.into());
        let bits = f.b.resize(bits, stored, false);
        let bits = f.with_constant(Binary::Shl, bits, chunk.position.into());
        value = f.b.binary(Binary::Or, value, bits);
    }
    let unused = stored.bits() - width;
    let value = if abi::is_signed(f.p, ty) {
        let raised = f.with_constant(Binary::Shl, value, unused.into());
        f.with_constant(Binary::AShr, raised, unused.into())
    } else {
        f.with_constant(Binary::And, value, u128::MAX.unbounded_shr(128 - width) as i128)
    };
    f.value_form(value, ty)
}

fn store_bits(f: &mut Frame, first: Place, field: Bits, value: Value) {
    for chunk in chunks(f, first, Bits { width: field.width.min(f.b.ty(value).bits()), ..field }) {
        let bits = f.with_constant(Binary::LShr, value, chunk.position.into());
        let mut bits = f.b.resize(bits, chunk.ty, false);
        if chunk.width < chunk.ty.bits() {
            let mask = ((1i128 << chunk.width) - 1) << chunk.shift;
            let placed = f.with_constant(Binary::Shl, bits, chunk.shift.into());
            let placed = f.with_constant(Binary::And, placed, mask);
            let old = f.read(chunk.place, chunk.ty);
            let kept = f.with_constant(Binary::And, old, !mask);
            bits = f.b.binary(Binary::Or, kept, placed);
        }
        f.write(chunk.place, bits);
    }
}
