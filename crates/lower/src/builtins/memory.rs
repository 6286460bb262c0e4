//! State spaces, the heap and the stack.

use super::Invocation;
use crate::asm::PIN_ALLOCATION;
use crate::frame::Frame;
use cxx::builtins::{self, Memory};
use ir::{Access, Align, Effects, Space, Type::I1, Type::I32, Type::I64, Value};

const STACK_ALIGN: u64 = 16;

pub fn lower(f: &mut Frame, call: &Invocation, function: Memory) -> Option<Value> {
    let first = call.value(0);
    match function {
        Memory::Malloc | Memory::New => allocate(f, call),
        Memory::Free | Memory::Delete => free(f, call),
        Memory::AllocateAligned => Some(allocate_aligned(f, call)),
        Memory::AllocateOnStack => allocate_on_stack(f, call),
        Memory::AssumeAligned => assume_aligned(f, call),
        Memory::WithAccessProperty => Some(first),
        Memory::IsSpace(named) => Some(f.b.is_space(first, space(named))),
        Memory::IsClusterShared => Some(f.ptx("isspacep.shared::cluster %0, %1;", &[I1], &[first], Effects::NONE)[0]),
        Memory::ToSpace(named) => Some(f.b.to_space(first, space(named))),
        Memory::ToGeneric(named) => Some(f.b.to_generic(first, space(named))),
        Memory::LoadReadOnly { lanes } => load_read_only(f, call, lanes.into()),
        Memory::CopyAsynchronously { bytes } => copy_asynchronously(f, call, bytes),
    }
}

fn space(space: builtins::Space) -> Space {
    match space {
        builtins::Space::Global => Space::Global,
        builtins::Space::Shared => Space::Shared,
        builtins::Space::Constant => Space::Constant,
        builtins::Space::Local => Space::Local,
        builtins::Space::Param => Space::Param,
    }
}

fn load_read_only(f: &mut Frame, call: &Invocation, lanes: u64) -> Option<Value> {
    let from = call.object(f, 0);
    let load = |f: &mut Frame, offset, ty| {
        let lane = f.offset(from, offset);
        let address = f.b.to_space(lane.address, Space::Global);
        f.b.load(ty, address, Access { space: Space::Global, invariant: true, ..lane.access() })
    };
    if lanes <= 1 {
        return Some(load(f, 0, call.result_type(f.p)));
    }
    let lane_size = f.p.size_of(f.p.pointee(call.arguments[0].ty)?) / lanes;
    for offset in (0..lanes).map(|lane| lane * lane_size) {
        let value = load(f, offset, ir::Type::int_of_size(lane_size)?);
        let to = f.offset(call.object(f, 1), offset);
        f.write(to, value);
    }
    None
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

fn copy_asynchronously(f: &mut Frame, call: &Invocation, size: u8) -> Option<Value> {
    let (to, from) = (f.b.to_space(call.value(0), Space::Shared), f.b.to_space(call.value(1), Space::Global));
    let to = f.resize(to, I32, false);
    f.ptx(format!("cp.async.ca.shared.global [%0], [%1], {size}, %2;"), &[], &[to, from, call.value(2)], Effects::ALL);
    None
}
