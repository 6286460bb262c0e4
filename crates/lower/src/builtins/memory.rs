//! State spaces, the heap, and the functions of `<string.h>`.

use super::{Entry, Invocation};
use crate::asm::PIN_ALLOCATION;
use crate::frame::Frame;
use crate::place::Place;
use ir::{Access, Align, Binary, Compare, Effects, Space, Type::I1, Type::I8, Type::I32, Type::I64, Value};

const BYTE: Align = Align::new(1);
const STACK_ALIGN: u64 = 16;

pub fn find(name: &str) -> Option<Entry> {
    if let Some((handler, _)) = space_operation(name) {
        return Some((handler, 1));
    }
    Some(match name {
        "memcpy" | "memmove" | "__memcpy_chk" | "__memmove_chk" => (copy, 3),
        "memset" | "__memset_chk" => (fill, 3),
        "memcmp" | "strncmp" => (compare, 3),
        "strcmp" => (compare, 2),
        "strlen" => (length, 1),
        "memchr" | "char_memchr" => (search, 3),
        "strchr" => (search, 2),
        "malloc" | "operator new" | "operator new[]" | "operator_new" => (allocate, 1),
        "__nv_aligned_device_malloc_impl" => (|f, call| Some(allocate_aligned(f, call)), 2),
        "free" | "operator delete" | "operator delete[]" | "operator_delete" => (free, 1),
        "alloca" => (allocate_on_stack, 1),
        "assume_aligned" => (assume_aligned, 2),
        "__nv_associate_access_property_impl" => (|_, call| Some(call.value(0)), 1),
        "__nvvm_get_smem_pointer" => (|f, call| Some(f.b.to_space(call.value(0), Space::Shared)), 1),
        "__nv_isClusterShared_impl" => {
            (|f, call| Some(f.ptx("isspacep.shared::cluster %0, %1;", &[I1], &call.values(), Effects::NONE)[0]), 1)
        }
        _ if name.starts_with("__nv_ldg_") => (load_read_only, 1),
        _ if name.starts_with("__nv_memcpy_async_shared_global_") => (copy_asynchronously, 3),
        _ => return None,
    })
}

/// `__nv_isShared_impl`, `__nv_cvta_generic_to_shared_impl` and `__nv_cvta_shared_to_generic_impl`, for each space.
fn space_operation(name: &str) -> Option<(super::Handler, Space)> {
    fn space(call: &Invocation) -> Option<Space> {
        space_operation(call.name).map(|(_, space)| space)
    }
    let name = name.strip_prefix("__nv_")?.strip_suffix("_impl")?;
    let (handler, space): (super::Handler, _) = if let Some(space_name) = name.strip_prefix("is") {
        (|f, call| Some(f.b.is_space(call.value(0), space(call)?)), space_name)
    } else if let Some(space_name) = name.strip_prefix("cvta_generic_to_") {
        (|f, call| Some(f.b.to_space(call.value(0), space(call)?)), space_name)
    } else {
        (
            |f, call| Some(f.b.to_generic(call.value(0), space(call)?)),
            name.strip_prefix("cvta_")?.strip_suffix("_to_generic")?,
        )
    };
    let space = match space {
        "global" | "Global" => Space::Global,
        "shared" | "Shared" => Space::Shared,
        "constant" | "Constant" => Space::Constant,
        "local" | "Local" => Space::Local,
        "grid_constant" | "GridConstant" | "param" => Space::Param,
        _ => return None,
    };
    Some((handler, space))
}

/// `__nv_ldg_f_impl(from)` returns a scalar, and `__nv_ldg_f4_impl(from, to)` fills in a vector.
fn load_read_only(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let from = call.object(f, 0);
    let load = |f: &mut Frame, offset, ty| {
        let lane = f.offset(from, offset);
        let address = f.b.to_space(lane.address, Space::Global);
        f.b.load(ty, address, Access { space: Space::Global, invariant: true, ..lane.access() })
    };
    if call.arguments.len() == 1 {
        return Some(load(f, 0, call.result_type(f.p)));
    }
    let lanes = if call.name.contains('4') { 4 } else { 2 };
    let lane_size = f.p.size_of(f.p.pointee(call.arguments[0].ty)?) / lanes;
    for offset in (0..lanes).map(|lane| lane * lane_size) {
        let value = load(f, offset, ir::Type::int_of_size(lane_size)?);
        let to = f.offset(call.object(f, 1), offset);
        f.write(to, value);
    }
    None
}

/// A pointer's type says nothing here: `memcpy` is how programs reach misaligned data.
fn copy(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let [to, from] = [0, 1].map(|index| crate::place::object_at(f, call.value(index), cxx::Type::CHAR));
    f.b.copy((to.address, to.access()), (from.address, from.access()), call.value(2), call.name.contains("move"));
    Some(call.value(0))
}

/// The result is a new value, since the promise holds only where the call runs.
fn assume_aligned(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let zero = f.int64(0);
    let pointer = f.b.ptr_add(call.value(0), zero);
    if let (Some(bytes @ 1..), 2) = (f.b.body.as_const(call.value(1)), call.arguments.len()) {
        f.aligned.insert(pointer, Align::new(bytes));
    }
    Some(pointer)
}

fn fill(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let byte = f.resize(call.value(1), I8, false);
    f.b.fill(call.value(0), Access::aligned(BYTE), byte, call.value(2));
    Some(call.value(0))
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
fn within_string(f: &mut Frame, call: &Invocation, condition: Value, byte: Value) -> Value {
    if !call.name.starts_with("str") {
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

fn length(f: &mut Frame, call: &Invocation) -> Option<Value> {
    Some(scan(f, None, |f, index| {
        let byte = byte_at(f, call.value(0), index);
        f.is_nonzero(byte)
    }))
}

fn compare(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let limit = call.arguments.get(2).map(|it| it.value);
    let bytes = |f: &mut Frame, index| [0, 1].map(|side| byte_at(f, call.value(side), index));
    let end = scan(f, limit, |f, index| {
        let [left, right] = bytes(f, index);
        let are_equal = f.b.compare(Compare::Eq, left, right);
        within_string(f, call, are_equal, left)
    });
    let (is_decided, zero) = (is_before(f, end, limit), f.int32(0));
    Some(f.guarded(is_decided, zero, |f| {
        let [left, right] = bytes(f, end).map(|byte| f.resize(byte, I32, false));
        f.b.binary(Binary::Sub, left, right)
    }))
}

fn search(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (string, limit) = (call.value(0), call.arguments.get(2).map(|it| it.value));
    let wanted = f.resize(call.value(1), I8, false);
    let end = scan(f, limit, |f, index| {
        let byte = byte_at(f, string, index);
        let differs = f.b.compare(Compare::Ne, byte, wanted);
        within_string(f, call, differs, byte)
    });
    let (is_within, null) = (is_before(f, end, limit), f.int64(0));
    Some(f.guarded(is_within, null, |f| {
        let (byte, address) = (byte_at(f, string, end), f.b.ptr_add(string, end));
        let is_found = f.b.compare(Compare::Eq, byte, wanted);
        f.b.select(is_found, address, null)
    }))
}

fn allocate(f: &mut Frame, call: &Invocation) -> Option<Value> {
    Some(match call.arguments.get(1) {
        Some(place) if f.p.is_pointer(place.ty) => place.value,
        Some(alignment) if f.p.enum_of(alignment.ty).is_some() => allocate_aligned(f, call),
        _ => f.call_external("malloc", I64, &[call.value(0)]),
    })
}

fn allocate_aligned(f: &mut Frame, call: &Invocation) -> Value {
    f.call_external("__cuda_syscall_aligned_malloc", I64, &call.values()[..2])
}

fn free(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let is_placement = call.arguments.get(1).is_some_and(|second| f.p.is_pointer(second.ty));
    (!is_placement).then(|| f.call_external("free", ir::Type::Void, &[call.value(0)]))
}

fn allocate_on_stack(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let local = call.ptx(f, format!("alloca.u64 %0, %1, {STACK_ALIGN};{PIN_ALLOCATION}"), Effects::VOLATILE)?;
    Some(f.b.to_generic(local, Space::Local))
}

fn copy_asynchronously(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let size = call.name.strip_suffix("_impl")?.rsplit('_').next()?;
    let (to, from) = (f.b.to_space(call.value(0), Space::Shared), f.b.to_space(call.value(1), Space::Global));
    let to = f.resize(to, I32, false);
    f.ptx(format!("cp.async.ca.shared.global [%0], [%1], {size}, %2;"), &[], &[to, from, call.value(2)], Effects::ALL);
    None
}
