//! Special registers, clusters, fences, and the calls that the driver serves.

use super::Invocation;
use crate::call;
use crate::frame::Frame;
use cxx::builtins::{ClusterRegister, System};
use ir::{AsmInput, Effects, Order, Type::I1, Type::I32, Type::I64, Value};

/// Reading a clock stays in its place among barriers and memory accesses.
const TIMING: Effects = Effects::ALL.difference(Effects::CONVERGENT);

pub fn lower(f: &mut Frame, call: &Invocation, function: System) -> Option<Value> {
    match function {
        System::Clock => return call.ptx(f, "mov.u64 %0, %%clock64;", TIMING),
        System::PerformanceCounter(index) => return call.ptx(f, format!("mov.u32 %0, %%pm{index};"), TIMING),
        System::Cluster(register) => return cluster_register(f, call, register),
        System::IsExplicitCluster => {
            return f.ptx("mov.pred %0, %%is_explicit_cluster;", &[I1], &[], Effects::NONE).pop();
        }
        System::MapSharedToRank => return call.ptx(f, "mapa.u64 %0, %1, %2;", Effects::NONE),
        System::RankOfShared => return call.ptx(f, "getctarank.u64 %0, %1;", Effects::NONE),
        System::Print(format) => return print(f, &call.arguments[format.into()..]),
        System::Fence(scope) => f.b.fence(Order::SeqCst, super::atomic::scope(scope)),
        System::ProfilerEvent => _ = call.ptx_taking(f, AsmInput::Immediate, "pmevent %0;", TIMING),
        System::Breakpoint => _ = call.ptx(f, "brkpt;", TIMING),
        System::Trap => f.b.trap(),
        System::Unreachable => f.b.unreachable(),
        System::FailAssertion => fail_assertion(f, call),
        System::StartArguments => start_arguments(f, call),
        System::CopyArguments => copy_arguments(f, call),
        System::Prefetch | System::EndArguments => {}
    }
    None
}

fn cluster_register(f: &mut Frame, call: &Invocation, register: ClusterRegister) -> Option<Value> {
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

fn fail_assertion(f: &mut Frame, call: &Invocation) {
    let mut arguments = call.values();
    arguments.push(f.int64(1));
    f.call_external("__assertfail", ir::Type::Void, &arguments);
}

fn start_arguments(f: &mut Frame, call: &Invocation) {
    match f.variadic_arguments {
        Some(first) => f.write(call.object(f, 0), first),
        None => f.fail("'va_start' is outside a variadic function"),
    }
}

fn copy_arguments(f: &mut Frame, call: &Invocation) {
    let next = f.read(call.object(f, 1), I64);
    f.write(call.object(f, 0), next);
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
