//! The functions of `<string.h>`.

use super::Invocation;
use crate::frame::Frame;
use crate::place::{self, Place};
use cxx::builtins::Text;
use ir::{Access, Align, Binary, Compare, Type::I8, Type::I32, Value};

const BYTE: Align = Align::new(1);

/// Those on wide characters are only ever constants.
pub fn lower(f: &mut Frame, call: &Invocation, function: Text) -> Value {
    match function {
        Text::Length => length(f, call),
        Text::Compare { is_string } => compare(f, call, is_string),
        Text::Search { is_string, .. } => search(f, call, is_string),
        Text::Copy { may_overlap, .. } => copy(f, call, may_overlap),
        Text::Fill => fill(f, call),
    }
}

/// A pointer's type says nothing here: `memcpy` is how programs reach misaligned data.
fn copy(f: &mut Frame, call: &Invocation, may_overlap: bool) -> Value {
    let [to, from] = [0, 1].map(|index| place::object_at(f, call.value(index), cxx::Type::CHAR));
    f.b.copy((to.address, to.access()), (from.address, from.access()), call.value(2), may_overlap);
    call.value(0)
}

fn fill(f: &mut Frame, call: &Invocation) -> Value {
    let byte = f.resize(call.value(1), I8, false);
    f.b.fill(call.value(0), Access::aligned(BYTE), byte, call.value(2));
    call.value(0)
}

fn byte_at(f: &mut Frame, string: Value, index: Value) -> Value {
    let address = f.b.ptr_add(string, index);
    f.read(Place::new(address, BYTE), I8)
}

/// The first index at which `goes_on` is false, or `limit`.
fn scan(f: &mut Frame, limit: Option<Value>, goes_on: impl Fn(&mut Frame, Value) -> Value) -> Value {
    let start = f.int64(0);
    let past = f.repeat(start, |f, index| {
        let continues = match limit {
            Some(limit) => {
                let (is_within, no) = (f.b.compare(Compare::ULt, index, limit), f.b.bool(false));
                f.guarded(is_within, no, |f| goes_on(f, index))
            }
            None => goes_on(f, index),
        };
        (f.with_constant(Binary::Add, index, 1), continues)
    });
    f.with_constant(Binary::Sub, past, 1)
}

/// `condition`, unless the function works on strings and `byte` ends one.
fn within_string(f: &mut Frame, is_string: bool, condition: Value, byte: Value) -> Value {
    if !is_string {
        return condition;
    }
    let is_character = f.is_nonzero(byte);
    f.b.binary(Binary::And, condition, is_character)
}

fn is_before(f: &mut Frame, index: Value, limit: Option<Value>) -> Value {
    match limit {
        Some(limit) => f.b.compare(Compare::ULt, index, limit),
        None => f.b.bool(true),
    }
}

fn length(f: &mut Frame, call: &Invocation) -> Value {
    scan(f, None, |f, index| {
        let byte = byte_at(f, call.value(0), index);
        f.is_nonzero(byte)
    })
}

fn compare(f: &mut Frame, call: &Invocation, is_string: bool) -> Value {
    let limit = call.arguments.get(2).map(|it| it.value);
    let bytes = |f: &mut Frame, index| [0, 1].map(|side| byte_at(f, call.value(side), index));
    let end = scan(f, limit, |f, index| {
        let [left, right] = bytes(f, index);
        let are_equal = f.b.compare(Compare::Eq, left, right);
        within_string(f, is_string, are_equal, left)
    });
    let (is_decided, zero) = (is_before(f, end, limit), f.int32(0));
    f.guarded(is_decided, zero, |f| {
        let [left, right] = bytes(f, end).map(|byte| f.resize(byte, I32, false));
        f.b.binary(Binary::Sub, left, right)
    })
}

fn search(f: &mut Frame, call: &Invocation, is_string: bool) -> Value {
    let (string, limit) = (call.value(0), call.arguments.get(2).map(|it| it.value));
    let wanted = f.resize(call.value(1), I8, false);
    let end = scan(f, limit, |f, index| {
        let byte = byte_at(f, string, index);
        let differs = f.b.compare(Compare::Ne, byte, wanted);
        within_string(f, is_string, differs, byte)
    });
    let (is_within, null) = (is_before(f, end, limit), f.int64(0));
    f.guarded(is_within, null, |f| {
        let (byte, address) = (byte_at(f, string, end), f.b.ptr_add(string, end));
        let is_found = f.b.compare(Compare::Eq, byte, wanted);
        f.b.select(is_found, address, null)
    })
}
