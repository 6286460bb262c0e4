//! Prvalues that initialise an object.

use crate::cleanup::{self, Lifetime};
use crate::expression::{self, evaluate};
use crate::frame::{Frame, Local};
use crate::place::{self, Place, place};
use crate::{abi, builtins, call, class, constant, statement, wide};
use cxx::{Conversion, Expr, ExprKind, FieldId, Program, Type};
use ir::{Args, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Complete,
    /// A `[[no_unique_address]]` member, whose padding may hold other objects.
    Overlapping,
    /// With the table of vtables that its constructors and destructor take, if it has virtual bases.
    Base(Option<Value>),
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub place: Place,
    pub role: Role,
}

impl From<Place> for Destination {
    fn from(place: Place) -> Destination {
        Destination { place, role: Role::Complete }
    }
}

impl Destination {
    /// The bytes that belong to the object alone.
    pub fn size(self, p: &Program, ty: Type) -> u64 {
        match (self.role, p.class_of(ty).map(|class| p.layout(class))) {
            (_, Some(layout)) if layout.is_empty => 0,
            (Role::Overlapping, Some(layout)) => layout.data_size,
            (Role::Base(_), Some(layout)) => layout.base_size.min(layout.data_size),
            _ => p.size_of(ty),
        }
    }
}

pub fn initialize(f: &mut Frame, to: Destination, e: &Expr) {
    let is_in_memory = abi::is_aggregate(f.p, e.ty) || f.p.is_wide_float(e.ty);
    match e.kind {
        ExprKind::Uninitialized => {}
        _ if is_in_memory => f.at(e.pos, |f| object(f, to, e)),
        _ => {
            let values = evaluate(f, e);
            place::store(f, to.place.into(), &values);
        }
    }
}

fn object(f: &mut Frame, to: Destination, e: &Expr) {
    let size = to.size(f.p, e.ty);
    match e.kind {
        ExprKind::Constant(&value) if !e.is_glvalue() => constant::store(f, to.place, size, e.ty, Some(value)),
        ExprKind::Zero => constant::store(f, to.place, size, e.ty, None),
        ExprKind::Load(source) => copy(f, to.place, size, source),
        _ if e.is_glvalue() => copy(f, to.place, size, e),
        ExprKind::Convert(Conversion::Identity, operand) | ExprKind::MemberDefault(operand) => {
            initialize(f, to, operand)
        }
        ExprKind::Construct { constructor, arguments, zero_first } => {
            if zero_first {
                constant::store(f, to.place, size, e.ty, None);
            }
            call::construct(f, to, constructor, arguments);
        }
        ExprKind::Aggregate(parts) if !f.p.is_wide_float(e.ty) => {
            cleanup::by_parts(f, |f| aggregate(f, to.place, e.ty, parts))
        }
        ExprKind::Union(member, value) => {
            if f.p.size_of(f.p.fields[member].ty) < size || f.p.fields[member].bit_width.is_some() {
                f.clear(to.place, size);
            }
            aggregate_field(f, to.place, member, value);
        }
        ExprKind::Array { .. } | ExprKind::ArrayLoop { .. } => {
            let element = f.p.element(e.ty).unwrap_or(e.ty);
            let length = f.int64(size.checked_div(f.p.size_of(element)).unwrap_or(0) as i64);
            array(f, to.place, element, length, e);
        }
        ExprKind::Conditional(condition, then, otherwise) => {
            expression::choose(f, condition, [then, otherwise], |f, arm| {
                initialize(f, to, arm);
                Args::new()
            });
        }
        ExprKind::Comma(first, second) => {
            expression::discard(f, first);
            initialize(f, to, second);
        }
        ExprKind::Let(variable, rest) => {
            statement::declare(f, variable, Lifetime::FullExpression);
            initialize(f, to, rest);
        }
        ExprKind::Statements(statements, Some(value)) => {
            statement::block_with_value(f, statements, |f| initialize(f, to, value));
        }
        ExprKind::Convert(Conversion::Arithmetic, operand)
            if let Some(format) = wide::format_for(f.p, e.ty, operand.ty) =>
        {
            let value = expression::scalar(f, operand);
            wide::widen(f, value, operand.ty, to.place, format);
        }
        ExprKind::Call(called) => drop(call::call(f, called, Some(to))),
        _ if f.p.is_wide_float(e.ty) => expression::refuse_wide_float(f, e.ty),
        ExprKind::Builtin(call) => drop(builtins::call(f, call, e.ty, Some(to.place))),
        _ => expression::impossible(f, e),
    }
}

/// A string may be shorter than the array that it initialises.
fn copy(f: &mut Frame, to: Place, size: u64, source: &Expr) {
    if size == 0 {
        return expression::discard(f, source);
    }
    if let ExprKind::Temporary(temporary) = source.plain().kind
        && size == f.p.size_of(source.ty)
        && class::destructor(f.p, source.ty).is_none()
        && matches!(temporary.initializer.kind, ExprKind::Constant(_) | ExprKind::Zero)
    {
        return initialize(f, to.into(), temporary.initializer);
    }
    let (from, copied) = (place(f, source), f.p.size_of(source.ty).min(size));
    f.copy(to, from, copied);
    if copied < size {
        let rest = f.offset(to, copied);
        f.clear(rest, size - copied);
    }
}

fn aggregate(f: &mut Frame, object: Place, ty: Type, parts: &[&Expr]) {
    let Some(class) = f.p.class_of(ty) else { return };
    let (bases, fields) = parts.split_at(f.p.classes[class].bases.len());
    for (&offset, base) in f.p.layout(class).base_offsets.iter().zip(bases) {
        let place = f.offset(object, offset);
        let part = Destination { place, role: Role::Base(None) };
        initialize(f, part, base);
        cleanup::push(f, part, base.ty, Lifetime::Part);
    }
    for (&id, value) in f.p.classes[class].fields.iter().zip(fields) {
        aggregate_field(f, object, id, value);
        let ty = f.p.fields[id].ty;
        if class::destructor(f.p, ty).is_some() {
            let part = place::field(f, object, id).place;
            cleanup::push(f, part.into(), ty, Lifetime::Part);
        }
    }
}

fn aggregate_field(f: &mut Frame, object: Place, id: FieldId, value: &Expr) {
    let ExprKind::MemberDefault(default) = value.kind else { return field(f, object, id, value) };
    let outer = f.this.replace(object.address);
    field(f, object, id, default);
    f.this = outer;
}

pub fn field(f: &mut Frame, object: Place, id: FieldId, value: &Expr) {
    if matches!(value.kind, ExprKind::Uninitialized) {
        return;
    }
    let (declared, storage) = (f.p.fields[id], place::field(f, object, id));
    if f.p.is_reference(declared.ty) {
        let address = place(f, value).address;
        f.write(storage.place, address);
    } else if storage.bits.is_some() {
        let values = evaluate(f, value);
        place::store(f, storage, &values);
    } else {
        let role = if declared.no_unique_address { Role::Overlapping } else { Role::Complete };
        initialize(f, Destination { place: storage.place, role }, value);
    }
}

/// Initialises `length` elements, which need not be a constant number.
pub fn array(f: &mut Frame, first: Place, element: Type, length: Value, e: &Expr) {
    let (given, repeated, counter) = match e.kind {
        ExprKind::Array { elements, filler } => (elements, filler, None),
        ExprKind::ArrayLoop { index, element } => (&[][..], Some(element), Some(index)),
        ExprKind::Uninitialized => return,
        _ => return initialize(f, first.into(), e),
    };
    let size = f.p.size_of(element);
    cleanup::by_parts(f, |f| {
        for (index, value) in (0..).zip(given) {
            let place = f.offset(first, index * size);
            initialize(f, place.into(), value);
            cleanup::push(f, place.into(), element, Lifetime::Part);
        }
    });
    let start = given.len() as u64;
    let Some(repeated) = repeated.filter(|it| !matches!(it.kind, ExprKind::Uninitialized)) else { return };
    match f.b.body.as_const(length) {
        Some(length) if length <= start => {}
        Some(length) if matches!(repeated.kind, ExprKind::Zero) && !constant::has_nonzero_null(f.p, element) => {
            let rest = f.offset(first, start * size);
            f.clear(rest, (length - start) * size);
        }
        _ => {
            let start = f.int64(start as i64);
            f.for_each_index(start, length, |f, index| {
                f.locals.extend(counter.map(|counter| (counter, Local::Value(index))));
                let place = place::element(f, first, index, false, element);
                cleanup::scope(f, |f| initialize(f, place.into(), repeated));
            });
        }
    }
}
