//! Special registers, clusters, fences, and the calls that the driver serves.

use super::{Entry, Invocation};
use crate::call;
use crate::frame::Frame;
use ir::{Effects, Order, Scope, Type::I1, Type::I32, Type::I64, Value};

/// Functions that read one register, or the three of a vector into their arguments.
const REGISTERS: &[(&str, &str)] = &[
    ("__nv_clusterRelativeBlockRank_impl", "cluster_ctarank"),
    ("__nv_clusterSizeInBlocks_impl", "cluster_nctarank"),
    ("__nv_clusterDim_impl", "cluster_nctaid"),
    ("__nv_clusterRelativeBlockIdx_impl", "cluster_ctaid"),
    ("__nv_clusterGridDimInClusters_impl", "nclusterid"),
    ("__nv_clusterIdx_impl", "clusterid"),
];

/// Reading a clock stays in its place among barriers and memory accesses.
const TIMING: Effects = Effects::ALL.without(Effects::CONVERGENT);

pub fn find(name: &str) -> Option<Entry> {
    Some(match name {
        "__threadfence_block" => (|f, _| fence(f, Scope::Block), 0),
        "__nv_threadfence_cluster_impl" => (|f, _| fence(f, Scope::Cluster), 0),
        "__threadfence" => (|f, _| fence(f, Scope::Device), 0),
        "__threadfence_system" => (|f, _| fence(f, Scope::System), 0),
        "clock" | "clock64" => (|f, call| call.ptx(f, "mov.u64 %0, %%clock64;", TIMING), 0),
        "__pm0" | "__pm1" | "__pm2" | "__pm3" => {
            (|f, call| call.ptx(f, format!("mov.u32 %0, %%{};", &call.name[2..]), TIMING), 0)
        }
        "__prof_trigger" => (|f, call| call.ptx_taking(f, ir::AsmInput::Immediate, "pmevent %0;", TIMING), 1),
        "__brkpt" => (|f, call| call.ptx(f, "brkpt;", TIMING), 0),
        "__trap" | "trap" | "abort" => (trap, 0),
        "unreachable" => (unreachable, 0),
        "prefetch" => (|_, _| None, 0),
        "__nv_clusterDimIsSpecifed_impl" | "__nv_clusterDimIsSpecified_impl" => {
            (|f, _| Some(f.ptx("mov.pred %0, %%is_explicit_cluster;", &[I1], &[], Effects::NONE)[0]), 0)
        }
        "__nv_cluster_map_shared_rank_impl" => (|f, call| call.ptx(f, "mapa.u64 %0, %1, %2;", Effects::NONE), 2),
        "__nv_cluster_query_shared_rank_impl" => (|f, call| call.ptx(f, "getctarank.u64 %0, %1;", Effects::NONE), 1),
        "printf" => (|f, call| print(f, call.arguments), 1),
        "__printf_chk" => (|f, call| print(f, &call.arguments[1..]), 2),
        "__assert_fail" => (assertion, 4),
        "va_start" => (start_arguments, 1),
        "va_copy" => (copy_arguments, 2),
        "va_end" => (|_, _| None, 0),
        _ if REGISTERS.iter().any(|row| row.0 == name) => (register, 0),
        _ => return None,
    })
}

fn fence(f: &mut Frame, scope: Scope) -> Option<Value> {
    f.b.fence(Order::SeqCst, scope);
    None
}

fn trap(f: &mut Frame, _: &Invocation) -> Option<Value> {
    f.b.trap();
    None
}

fn unreachable(f: &mut Frame, _: &Invocation) -> Option<Value> {
    f.b.unreachable();
    None
}

fn register(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let (_, register) = REGISTERS.iter().find(|row| row.0 == call.name)?;
    if call.arguments.is_empty() {
        return call.ptx(f, format!("mov.u32 %0, %%{register};"), Effects::NONE);
    }
    for (index, axis) in ir::Axis::ALL.iter().enumerate().take(call.arguments.len()) {
        let value = f.ptx(format!("mov.u32 %0, %%{register}.{axis};"), &[I32], &[], Effects::NONE)[0];
        f.write(call.object(f, index), value);
    }
    None
}

fn print(f: &mut Frame, arguments: &[call::Argument]) -> Option<Value> {
    let buffer = call::pack(f, &arguments[1..]);
    Some(f.call_external("vprintf", I32, &[arguments[0].value, buffer]))
}

fn assertion(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let mut arguments = call.values();
    arguments.push(f.int64(1));
    f.call_external("__assertfail", ir::Type::Void, &arguments);
    None
}

fn start_arguments(f: &mut Frame, call: &Invocation) -> Option<Value> {
    match f.variadic_arguments {
        Some(first) => f.write(call.object(f, 0), first),
        None => f.fail("'va_start' is outside a variadic function"),
    }
    None
}

fn copy_arguments(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let next = f.read(call.object(f, 1), I64);
    f.write(call.object(f, 0), next);
    None
}

/// A function declared with `asm("llvm.nvvm.…")`.
pub fn llvm_intrinsic(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let value = ir::libdevice::intrinsic(&mut f.b, &mut f.unit.module, call.name, &call.values());
    let value = value.filter(|&value| f.b.ty(value) == call.result_type(f.p));
    if value.is_none() {
        f.fail(format!("warpcc does not have the LLVM intrinsic '{}' with these types; use inline PTX", call.name));
    }
    value
}
