//! Pointers to members.
//!
//! One to data is an offset, or -1. One to a function is two words: the function's address, or for a virtual one the
//! end of its vtable slot, or zero; and twice the adjustment of `this`, plus one for a virtual function. The mark is
//! not in the first word because a GPU function's address may be odd.

use crate::frame::{Frame, one};
use crate::place::{self, Place};
use cxx::{ClassId, Member, Program};
use ir::{Align, Args, Binary, Compare, Value};

pub const NULL_OFFSET: i64 = -1;

pub fn slot_end(slot: usize) -> i64 {
    8 * (slot as i64 + 1)
}

/// What a conversion adds to the member's offset.
pub fn adjustment(p: &Program, (derived, base, to_base): (ClassId, u32, bool)) -> i64 {
    let offset = p.layout(derived).base_offsets[base as usize] as i64;
    if to_base { -offset } else { offset }
}

pub fn values(f: &mut Frame, member: Member) -> Args {
    match member {
        Member::Field(field) => one(f.int64(field_offset(f.p, field))),
        Member::Function(function) => Args::from_slice(&match f.p.slot_of(function) {
            Some(slot) => [f.int64(slot_end(slot)), f.int64(1)],
            None => [place::function_address(f, function), f.int64(0)],
        }),
    }
}

pub fn convert(f: &mut Frame, pointer: &[Value], adjustment: i64) -> Args {
    if let [function, offset] = *pointer {
        return Args::from_slice(&[function, f.with_constant(Binary::Add, offset, (2 * adjustment).into())]);
    }
    let (is_set, moved) = (is_set(f, pointer), f.with_constant(Binary::Add, pointer[0], adjustment.into()));
    one(f.b.select(is_set, moved, pointer[0]))
}

pub fn is_set(f: &mut Frame, pointer: &[Value]) -> Value {
    f.compare_with(Compare::Ne, pointer[0], if pointer.len() == 1 { NULL_OFFSET.into() } else { 0 })
}

pub fn are_equal(f: &mut Frame, left: [Value; 2], right: [Value; 2]) -> Value {
    let [same_function, same_offset] = [0, 1].map(|word| f.b.compare(Compare::Eq, left[word], right[word]));
    let is_null = f.compare_with(Compare::Eq, left[0], 0);
    let offsets_agree = f.b.binary(Binary::Or, is_null, same_offset);
    f.b.binary(Binary::And, same_function, offsets_agree)
}

/// The function to call and its `this`.
pub fn resolve(f: &mut Frame, pointer: &[Value], object: Value) -> (Value, Value) {
    let offset = f.with_constant(Binary::AShr, pointer[1], 1);
    let this = f.b.ptr_add(object, offset);
    let mark = f.with_constant(Binary::And, pointer[1], 1);
    let is_virtual = f.is_nonzero(mark);
    let function = f.guarded(is_virtual, pointer[0], |f| {
        let vtable = f.read(Place::new(this, Align::new(8)), ir::Type::PTR);
        let end = f.b.ptr_add(vtable, pointer[0]);
        crate::class::table_entry(f, end, -8)
    });
    (function, this)
}

/// From the start of the class that the field is a member of, through any anonymous structs and unions.
pub fn field_offset(p: &Program, field: cxx::FieldId) -> i64 {
    let inner = &p.classes[p.fields[field].class];
    let outer = if let cxx::Parent::Class(outer) = inner.parent { p.classes[outer].fields } else { &[] };
    let holder = outer.iter().find(|&&holder| p.fields[holder].name.is_none() && p.fields[holder].ty == inner.ty);
    p.field_offset(field) as i64 + holder.map_or(0, |&holder| field_offset(p, holder))
}
