//! Barriers, and what the lanes of a warp do together. The modes have their names in PTX.

use super::Spelling::{Cuda, Gnu};
use super::{Builtin, Row};
use base::spelled_enum;

spelled_enum! {
    BlockReduction { Count "popc", And "and", Or "or", }
}

spelled_enum! {
    Shuffle { Index "idx", Up "up", Down "down", Butterfly "bfly", }
}

spelled_enum! {
    Vote { All "all", Any "any", Uniform "uni", Ballot "ballot", }
}

spelled_enum! {
    Reduction { Add "add", Min "min", Max "max", And "and", Or "or", Xor "xor", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warp {
    BlockBarrier,
    ReduceBlock(BlockReduction),
    NumberedBarrier {
        has_count: bool,
    },
    WarpBarrier,
    ArriveInCluster {
        relaxed: bool,
    },
    WaitForCluster,
    Shuffle(Shuffle),
    Vote(Vote),
    /// A vote that names no lanes.
    LegacyVote(Vote),
    /// The lanes for an operation that names none.
    LegacyMask,
    ActiveMask,
    Match {
        bits: u8,
        all: bool,
    },
    NthSetBit,
    Reduce {
        op: Reduction,
        signed: bool,
    },
}

impl Warp {
    pub(super) fn least_arguments(self) -> usize {
        use Warp::*;
        match self {
            BlockBarrier | ArriveInCluster { .. } | WaitForCluster | LegacyMask | ActiveMask => 0,
            ReduceBlock(_) | NumberedBarrier { has_count: false } | WarpBarrier | LegacyVote(_) => 1,
            NumberedBarrier { has_count: true } | Vote(_) | Match { all: false, .. } | Reduce { .. } => 2,
            Match { all: true, .. } | NthSetBit => 3,
            Shuffle(_) => 4,
        }
    }
}

fn intrinsic(name: &str) -> Option<Warp> {
    let mode = |prefix| name.strip_prefix(prefix)?.strip_suffix("_sync");
    Some(match name {
        "__syncthreads" => Warp::BlockBarrier,
        "__syncthreads_count" => Warp::ReduceBlock(BlockReduction::Count),
        "__syncthreads_and" => Warp::ReduceBlock(BlockReduction::And),
        "__syncthreads_or" => Warp::ReduceBlock(BlockReduction::Or),
        "__nvvm_barrier_sync" => Warp::NumberedBarrier { has_count: false },
        "__nvvm_barrier_sync_cnt" => Warp::NumberedBarrier { has_count: true },
        "__nvvm_bar_warp_sync" => Warp::WarpBarrier,
        "__nv_cluster_barrier_arrive_impl" => Warp::ArriveInCluster { relaxed: false },
        "__nv_cluster_barrier_arrive_relaxed_impl" => Warp::ArriveInCluster { relaxed: true },
        "__nv_cluster_barrier_wait_impl" => Warp::WaitForCluster,
        "__all" => Warp::LegacyVote(Vote::All),
        "__any" => Warp::LegacyVote(Vote::Any),
        "__ballot" => Warp::LegacyVote(Vote::Ballot),
        "__nv_activemask_impl" => Warp::ActiveMask,
        "__nvvm_fns" => Warp::NthSetBit,
        _ if let Some(mode) = mode("__nvvm_shfl_") => Warp::Shuffle(Shuffle::from_name(mode)?),
        _ if let Some(mode) = mode("__nvvm_vote_") => Warp::Vote(Vote::from_name(mode)?),
        _ => match name.strip_prefix("__reduce_")?.split_once("_sync_")? {
            (op, "signed_impl") => Warp::Reduce { op: Reduction::from_name(op)?, signed: true },
            (op, "unsigned_impl") => Warp::Reduce { op: Reduction::from_name(op)?, signed: false },
            _ => return None,
        },
    })
}

pub(super) fn find(name: &str) -> Option<Row> {
    let matching = |bits, all, prototype| Row::fixed(Cuda, Builtin::Warp(Warp::Match { bits, all }), prototype);
    Some(match name {
        "__match32_any_sync" => matching(32, false, "uuu"),
        "__match64_any_sync" => matching(64, false, "uuU"),
        "__match32_all_sync" => matching(32, true, "uuuI"),
        "__match64_all_sync" => matching(64, true, "uuUI"),
        "legacy_warp_mask" => Row::fixed(Gnu, Builtin::Warp(Warp::LegacyMask), "u"),
        _ => Row::declared(Cuda, Builtin::Warp(intrinsic(name)?)),
    })
}
