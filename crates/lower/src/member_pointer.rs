//! Pointers to members.
//!
//! They are the host's. One to data is an offset, or -1. One to a function is two words: the function's address or the
//! offset of its vtable slot, and the adjustment of `this`. The lowest bit of one of the words marks a virtual function.

use crate::frame::{Frame, one};
use crate::place::{self, Place};
use cxx::{ClassId, Member, Program};
use ir::{Align, Args, Binary, Compare, Value};

pub const NULL_OFFSET: i64 = -1;

/// How far the adjustment is shifted to make room for the mark. This is also the index of the word that has the mark.
pub fn adjustment_shift(p: &Program) -> usize {
    p.target.host.marks_virtual_in_adjustment().into()
}

pub fn virtual_words(p: &Program, slot: usize) -> [i64; 2] {
    let mut words = [8 * slot as i64, 0];
    words[adjustment_shift(p)] += 1;
    words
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
            Some(slot) => virtual_words(f.p, slot).map(|word| f.int64(word)),
            None => [place::function_address(f, function), f.int64(0)],
        }),
    }
}

pub fn convert(f: &mut Frame, pointer: &[Value], adjustment: i64) -> Args {
    if let [function, offset] = *pointer {
        return Args::from_slice(&[
            function,
            f.with_constant(Binary::Add, offset, (adjustment << adjustment_shift(f.p)).into()),
        ]);
    }
    let (is_set, moved) = (is_set(f, pointer), f.with_constant(Binary::Add, pointer[0], adjustment.into()));
    one(f.b.select(is_set, moved, pointer[0]))
}

pub fn is_set(f: &mut Frame, pointer: &[Value]) -> Value {
    if let [offset] = *pointer {
        return f.compare_with(Compare::Ne, offset, NULL_OFFSET.into());
    }
    let mark = virtual_mark(f, pointer);
    let either = f.b.binary(Binary::Or, pointer[0], mark);
    f.is_nonzero(either)
}

fn virtual_mark(f: &mut Frame, pointer: &[Value]) -> Value {
    f.with_constant(Binary::And, pointer[adjustment_shift(f.p)], 1)
}

pub fn are_equal(f: &mut Frame, left: [Value; 2], right: [Value; 2]) -> Value {
    let [same_function, same_offset] = [0, 1].map(|word| f.b.compare(Compare::Eq, left[word], right[word]));
    let [left_is_set, right_is_set] = [left, right].map(|pointer| is_set(f, &pointer));
    let is_either_set = f.b.binary(Binary::Or, left_is_set, right_is_set);
    let is_null = f.compare_with(Compare::Eq, is_either_set, 0);
    let offsets_agree = f.b.binary(Binary::Or, is_null, same_offset);
    f.b.binary(Binary::And, same_function, offsets_agree)
}

/// The function to call and its `this`.
pub fn resolve(f: &mut Frame, pointer: &[Value], object: Value) -> (Value, Value) {
    let offset = f.with_constant(Binary::AShr, pointer[1], adjustment_shift(f.p) as i128);
    let this = f.b.ptr_add(object, offset);
    let mark = virtual_mark(f, pointer);
    let is_virtual = f.is_nonzero(mark);
    let function = f.guarded(is_virtual, pointer[0], |f| {
        let vtable = f.read(Place::new(this, Align::new(8)), ir::Type::PTR);
        let marked = f.b.ptr_add(vtable, pointer[0]);
        crate::class::table_entry(f, marked, -virtual_words(f.p, 0)[0])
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
