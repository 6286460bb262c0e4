//! Pointers to members.
//!
//! They are worked on in the Itanium ABI's form. One to data is an offset, or -1. One to a function is two words: the
//! function's address or the offset of its vtable slot, and the adjustment of `this`. The lowest bit of one of the words
//! marks a virtual function. Under Microsoft's ABI they are held in its form, with as many words as their class needs.

use crate::frame::{Frame, one};
use crate::place::{self, Place};
use cxx::{ClassId, FunctionId, Member, Program, Type};
use ir::{Align, Args, Binary, Compare, Value};

const NULL_OFFSET: i64 = -1;

/// The words of a constant, from those of the Itanium ABI's form. A function's address is left to the caller.
pub fn held_constant(p: &Program, ty: Type, words: &[i64]) -> Vec<i64> {
    let Some(form) = p.microsoft_member_pointer(ty) else { return words.to_vec() };
    let mut held = vec![0; form.words as usize];
    match *words {
        [NULL_OFFSET] => held[form.words as usize - 1] = form.null,
        [offset] => held[0] = offset - form.origin,
        _ => held.iter_mut().zip([words[0], i64::from(words[1] as u32)]).for_each(|(held, word)| *held = word),
    }
    held
}

pub fn null_words(is_to_function: bool) -> &'static [i64] {
    if is_to_function { &[0, 0] } else { &[NULL_OFFSET] }
}

fn pack(f: &mut Frame, ty: Type, pointer: Args) -> Args {
    let Some(form) = f.p.microsoft_member_pointer(ty) else { return pointer };
    if form.is_to_function {
        let adjustment = f.with_constant(Binary::And, pointer[1], u32::MAX.into());
        return Args::from_slice(&[pointer[0], adjustment, f.int64(0)][..form.words as usize]);
    }
    let (is_set, offset) = (is_unpacked_set(f, &pointer), f.with_constant(Binary::Sub, pointer[0], form.origin.into()));
    let null = held_constant(f.p, ty, &[NULL_OFFSET]);
    let word = |(index, null): (usize, i64)| {
        let (own, null) = (if index == 0 { offset } else { f.int64(0) }, f.int64(null));
        let word = f.b.select(is_set, own, null);
        f.b.resize(word, ir::Type::I32, true)
    };
    null.into_iter().enumerate().map(word).collect()
}

fn unpack(f: &mut Frame, ty: Type, held: &[Value]) -> Args {
    let Some(form) = f.p.microsoft_member_pointer(ty) else { return Args::from_slice(held) };
    if form.is_to_function {
        let adjustment = held.get(1).copied().unwrap_or_else(|| f.int64(0));
        let adjustment = f.b.resize(adjustment, ir::Type::I32, true);
        return Args::from_slice(&[held[0], f.b.resize(adjustment, ir::Type::I64, true)]);
    }
    let (is_set, offset) = (f.compare_with(Compare::Ne, held[form.words as usize - 1], form.null.into()), held[0]);
    let offset = f.b.resize(offset, ir::Type::I64, true);
    let (offset, null) = (f.with_constant(Binary::Add, offset, form.origin.into()), f.int64(NULL_OFFSET));
    one(f.b.select(is_set, offset, null))
}

/// How far the adjustment is shifted to make room for the mark. This is also the index of the word that has the mark.
fn adjustment_shift(p: &Program) -> usize {
    p.target.host.marks_virtual_in_adjustment().into()
}

fn marked_words(p: &Program, slot: usize) -> [i64; 2] {
    let mut words = [8 * slot as i64, 0];
    words[adjustment_shift(p)] += 1;
    words
}

/// For a function that is not virtual the first is zero, and stands for its address.
pub fn function_words(p: &Program, function: FunctionId, adjustment: i64) -> [i64; 2] {
    let Some(slot) = p.slot_of(function) else { return [0, adjustment << adjustment_shift(p)] };
    let ([first, mark], table) = (marked_words(p, slot), p.table_offset_for(function) as i64);
    [first, ((adjustment + table) << adjustment_shift(p)) + mark]
}

/// What a conversion adds to the member's offset.
pub fn adjustment(p: &Program, (derived, base, to_base): (ClassId, u32, bool)) -> i64 {
    let offset = p.layout(derived).base_offsets[base as usize] as i64;
    if to_base { -offset } else { offset }
}

pub fn values(f: &mut Frame, ty: Type, member: Member) -> Args {
    let pointer = match member {
        Member::Field(field) => one(f.int64(field_offset(f.p, field))),
        Member::Function(function) => {
            let mut words = function_words(f.p, function, 0).map(|word| f.int64(word));
            if f.p.slot_of(function).is_none() {
                words[0] = place::function_address(f, function);
            }
            Args::from_slice(&words)
        }
    };
    pack(f, ty, pointer)
}

pub fn convert(f: &mut Frame, (from, to): (Type, Type), held: &[Value], adjustment: i64) -> Args {
    let pointer = unpack(f, from, held);
    let converted = if let [function, offset] = *pointer {
        let shifted = adjustment << adjustment_shift(f.p);
        Args::from_slice(&[function, f.with_constant(Binary::Add, offset, shifted.into())])
    } else {
        let (is_set, moved) =
            (is_unpacked_set(f, &pointer), f.with_constant(Binary::Add, pointer[0], adjustment.into()));
        one(f.b.select(is_set, moved, pointer[0]))
    };
    pack(f, to, converted)
}

/// That of the data member which the pointer names.
pub fn offset(f: &mut Frame, ty: Type, held: &[Value]) -> Value {
    unpack(f, ty, held)[0]
}

pub fn is_set(f: &mut Frame, ty: Type, held: &[Value]) -> Value {
    let pointer = unpack(f, ty, held);
    is_unpacked_set(f, &pointer)
}

fn is_unpacked_set(f: &mut Frame, pointer: &[Value]) -> Value {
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

pub fn are_equal(f: &mut Frame, ty: Type, left: &[Value], right: &[Value]) -> Value {
    let (left, right) = (unpack(f, ty, left), unpack(f, ty, right));
    let same_member = f.b.compare(Compare::Eq, left[0], right[0]);
    if left.len() == 1 {
        return same_member;
    }
    let same_offset = f.b.compare(Compare::Eq, left[1], right[1]);
    let [left_is_set, right_is_set] = [left, right].map(|pointer| is_unpacked_set(f, &pointer));
    let is_either_set = f.b.binary(Binary::Or, left_is_set, right_is_set);
    let is_null = f.compare_with(Compare::Eq, is_either_set, 0);
    let offsets_agree = f.b.binary(Binary::Or, is_null, same_offset);
    f.b.binary(Binary::And, same_member, offsets_agree)
}

/// The function to call and its `this`.
pub fn resolve(f: &mut Frame, ty: Type, held: &[Value], object: Value) -> (Value, Value) {
    let pointer = unpack(f, ty, held);
    let offset = f.with_constant(Binary::AShr, pointer[1], adjustment_shift(f.p) as i128);
    let this = f.b.ptr_add(object, offset);
    let mark = virtual_mark(f, &pointer);
    let is_virtual = f.is_nonzero(mark);
    let function = f.guarded(is_virtual, pointer[0], |f| {
        let vtable = f.read(Place::new(this, Align::new(8)), ir::Type::PTR);
        let marked = f.b.ptr_add(vtable, pointer[0]);
        crate::class::table_entry(f, marked, -marked_words(f.p, 0)[0])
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
