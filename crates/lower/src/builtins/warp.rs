//! Barriers, and what the lanes of a warp do together.

use super::{Entry, Invocation};
use crate::frame::Frame;
use base::Diagnostic;
use ir::{AsmInput::Any, Effects, Type::I1, Type::I32, Value};

/// From this architecture on, a warp operation has to name the lanes that take part.
pub const FIRST_WITHOUT_LOCKSTEP: u32 = 70;

const LEGACY_WARNING: &str = "warp shuffles and votes without 'sync' were removed in sm_70; \
                              they run over the lanes that are active here";

pub fn find(name: &str) -> Option<Entry> {
    Some(match name {
        "__syncthreads" => (|f, call| call.ptx(f, "bar.sync 0;", Effects::ALL), 0),
        "__syncthreads_count" | "__syncthreads_and" | "__syncthreads_or" => (reduce_block, 1),
        "__nvvm_barrier_sync" => (|f, call| call.ptx_taking(f, Any, "barrier.sync %0;", Effects::ALL), 1),
        "__nvvm_barrier_sync_cnt" => (|f, call| call.ptx_taking(f, Any, "barrier.sync %0, %1;", Effects::ALL), 2),
        "__nvvm_bar_warp_sync" => (|f, call| call.ptx_taking(f, Any, "bar.warp.sync %0;", Effects::ALL), 1),
        "__nv_cluster_barrier_arrive_impl" => (|f, call| call.ptx(f, "barrier.cluster.arrive;", Effects::ALL), 0),
        "__nv_cluster_barrier_arrive_relaxed_impl" => {
            (|f, call| call.ptx(f, "barrier.cluster.arrive.relaxed;", Effects::ALL), 0)
        }
        "__nv_cluster_barrier_wait_impl" => (|f, call| call.ptx(f, "barrier.cluster.wait;", Effects::ALL), 0),
        "__nvvm_shfl_idx_sync" | "__nvvm_shfl_up_sync" | "__nvvm_shfl_down_sync" | "__nvvm_shfl_bfly_sync" => {
            (shuffle, 4)
        }
        "__nvvm_vote_all_sync" | "__nvvm_vote_any_sync" | "__nvvm_vote_uni_sync" | "__nvvm_vote_ballot_sync" => {
            (|f, call| Some(vote(f, word(call.name, 2), Some(call.value(0)), call.value(1))), 2)
        }
        "__all" | "__any" | "__ballot" => (legacy_vote, 1),
        "__nv_activemask_impl" => (|f, call| call.ptx(f, "activemask.b32 %0;", Effects::WARP), 0),
        "legacy_warp_mask" => (|f, _| Some(legacy_mask(f)), 0),
        "__match32_any_sync" | "__match64_any_sync" => {
            (|f, call| call.ptx(f, format!("match.any.sync.b{} %0, %2, %1;", &call.name[7..9]), Effects::WARP), 2)
        }
        "__match32_all_sync" | "__match64_all_sync" => (match_all, 3),
        "__nvvm_fns" => (|f, call| call.ptx(f, "fns.b32 %0, %1, %2, %3;", Effects::NONE), 3),
        _ if name.starts_with("__reduce_") && name.ends_with("signed_impl") => (reduce_warp, 2),
        _ => return None,
    })
}

fn word(name: &str, index: usize) -> &str {
    name.trim_start_matches('_').split('_').nth(index).unwrap_or_default()
}

fn reduce_block(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let condition = f.is_nonzero(call.value(0));
    Some(match word(call.name, 1) {
        "count" => f.ptx("bar.red.popc.u32 %0, 0, %1;", &[I32], &[condition], Effects::ALL)[0],
        op => f.ptx(format!("bar.red.{op}.pred %0, 0, %1;"), &[I1], &[condition], Effects::ALL)[0],
    })
}

fn shuffle(f: &mut Frame, call: &Invocation) -> Option<Value> {
    call.ptx_taking(f, Any, format!("shfl.sync.{}.b32 %0, %2, %3, %4, %1;", word(call.name, 2)), Effects::WARP)
}

fn vote(f: &mut Frame, mode: &str, mask: Option<Value>, condition: Value) -> Value {
    let (suffix, result) = if mode == "ballot" { ("b32", I32) } else { ("pred", I1) };
    let condition = f.is_nonzero(condition);
    match mask {
        Some(mask) => {
            f.ptx(format!("vote.sync.{mode}.{suffix} %0, %1, %2;"), &[result], &[condition, mask], Effects::WARP)[0]
        }
        None => f.ptx(format!("vote.{mode}.{suffix} %0, %1;"), &[result], &[condition], Effects::WARP)[0],
    }
}

fn legacy_vote(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let mask = (f.p.target.arch.sm >= FIRST_WITHOUT_LOCKSTEP).then(|| legacy_mask(f));
    Some(vote(f, word(call.name, 0), mask, call.value(0)))
}

/// The lanes for an operation that names none. A file gets one warning.
pub fn legacy_mask(f: &mut Frame) -> Value {
    if !std::mem::replace(&mut f.unit.has_legacy_mask, true) {
        let loc = f.unit.user_loc(f.b.loc);
        f.unit.warnings.push(Diagnostic::warning(base::Warning::WarpOperationWithoutSync, loc, LEGACY_WARNING));
    }
    f.ptx("activemask.b32 %0;", &[I32], &[], Effects::WARP)[0]
}

fn match_all(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let template = format!("match.all.sync.b{} %0|%1, %3, %2;", &call.name[7..9]);
    let results = f.ptx(template, &[I32, I1], &call.values()[..2], Effects::WARP);
    let (to, all_match) = (call.object(f, 2), f.resize(results[1], I32, false));
    f.write(to, all_match);
    Some(results[0])
}

fn reduce_warp(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let op = word(call.name, 1);
    let ty = match (op, word(call.name, 3)) {
        ("and" | "or" | "xor", _) => "b32",
        (_, "signed") => "s32",
        _ => "u32",
    };
    call.ptx(f, format!("redux.sync.{op}.{ty} %0, %2, %1;"), Effects::WARP)
}
