//! Barriers, and what the lanes of a warp do together.

use super::Invocation;
use crate::frame::Frame;
use base::Diagnostic;
use cxx::builtins::{BlockReduction, Reduction, Vote, Warp};
use ir::{AsmInput::Any, Effects, Type::I1, Type::I32, Value};

/// From this architecture on, a warp operation has to name the lanes that take part.
pub const FIRST_WITHOUT_LOCKSTEP: u32 = 70;

const LEGACY_WARNING: &str = "warp shuffles and votes without 'sync' were removed in sm_70; \
                              they run over the lanes that are active here";

pub fn lower(f: &mut Frame, call: &Invocation, function: Warp) -> Option<Value> {
    match function {
        Warp::BlockBarrier => call.ptx(f, "bar.sync 0;", Effects::ALL),
        Warp::ReduceBlock(op) => {
            let condition = f.is_nonzero(call.value(0));
            let (suffix, result) = if op == BlockReduction::Count { ("u32", I32) } else { ("pred", I1) };
            f.ptx(format!("bar.red.{op}.{suffix} %0, 0, %1;"), &[result], &[condition], Effects::ALL).pop()
        }
        Warp::NumberedBarrier { has_count: false } => call.ptx_taking(f, Any, "barrier.sync %0;", Effects::ALL),
        Warp::NumberedBarrier { has_count: true } => call.ptx_taking(f, Any, "barrier.sync %0, %1;", Effects::ALL),
        Warp::WarpBarrier => call.ptx_taking(f, Any, "bar.warp.sync %0;", Effects::ALL),
        Warp::ArriveInCluster { relaxed: false } => call.ptx(f, "barrier.cluster.arrive;", Effects::ALL),
        Warp::ArriveInCluster { relaxed: true } => call.ptx(f, "barrier.cluster.arrive.relaxed;", Effects::ALL),
        Warp::WaitForCluster => call.ptx(f, "barrier.cluster.wait;", Effects::ALL),
        Warp::Shuffle(mode) => {
            call.ptx_taking(f, Any, format!("shfl.sync.{mode}.b32 %0, %2, %3, %4, %1;"), Effects::WARP)
        }
        Warp::Vote(mode) => Some(vote(f, mode, Some(call.value(0)), call.value(1))),
        Warp::LegacyVote(mode) => {
            let mask = (f.p.target.arch.sm >= FIRST_WITHOUT_LOCKSTEP).then(|| legacy_mask(f));
            Some(vote(f, mode, mask, call.value(0)))
        }
        Warp::LegacyMask => Some(legacy_mask(f)),
        Warp::ActiveMask => call.ptx(f, "activemask.b32 %0;", Effects::WARP),
        Warp::Match { bits, all: false } => call.ptx(f, format!("match.any.sync.b{bits} %0, %2, %1;"), Effects::WARP),
        Warp::Match { bits, all: true } => Some(match_all(f, call, bits)),
        Warp::NthSetBit => call.ptx(f, "fns.b32 %0, %1, %2, %3;", Effects::NONE),
        Warp::Reduce { op, signed } => {
            let ty = match op {
                Reduction::And | Reduction::Or | Reduction::Xor => "b32",
                _ if signed => "s32",
                _ => "u32",
            };
            call.ptx(f, format!("redux.sync.{op}.{ty} %0, %2, %1;"), Effects::WARP)
        }
    }
}

fn vote(f: &mut Frame, mode: Vote, mask: Option<Value>, condition: Value) -> Value {
    let (suffix, result) = if mode == Vote::Ballot { ("b32", I32) } else { ("pred", I1) };
    let condition = f.is_nonzero(condition);
    match mask {
        Some(mask) => {
            f.ptx(format!("vote.sync.{mode}.{suffix} %0, %1, %2;"), &[result], &[condition, mask], Effects::WARP)[0]
        }
        None => f.ptx(format!("vote.{mode}.{suffix} %0, %1;"), &[result], &[condition], Effects::WARP)[0],
    }
}

/// The lanes for an operation that names none. A file gets one warning.
pub fn legacy_mask(f: &mut Frame) -> Value {
    if !std::mem::replace(&mut f.unit.has_legacy_mask, true) {
        let loc = f.unit.user_loc(f.b.loc);
        f.unit.warnings.push(Diagnostic::warning(base::Warning::WarpOperationWithoutSync, loc, LEGACY_WARNING));
    }
    f.ptx("activemask.b32 %0;", &[I32], &[], Effects::WARP)[0]
}

fn match_all(f: &mut Frame, call: &Invocation, bits: u8) -> Value {
    let template = format!("match.all.sync.b{bits} %0|%1, %3, %2;");
    let results = f.ptx(template, &[I32, I1], &call.values()[..2], Effects::WARP);
    let (to, all_match) = (call.object(f, 2), f.resize(results[1], I32, false));
    f.write(to, all_match);
    results[0]
}
