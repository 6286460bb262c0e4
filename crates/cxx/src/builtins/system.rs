//! Special registers, clusters, fences, and the calls that the driver serves.

use super::Spelling::{Cuda, Gnu, Known, Library};
use super::{Builtin, Row, Scope};
use base::spelled_enum;

spelled_enum! {
    SpecialVariable {
        ThreadIdx "threadIdx",
        BlockIdx "blockIdx",
        BlockDim "blockDim",
        GridDim "gridDim",
        WarpSize "warpSize",
    }
}

spelled_enum! {
    /// By its name in PTX.
    ClusterRegister {
        BlockRank "cluster_ctarank",
        BlockCount "cluster_nctarank",
        Dimensions "cluster_nctaid",
        BlockIndex "cluster_ctaid",
        GridDimensions "nclusterid",
        Index "clusterid",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Fence(Scope),
    Clock,
    PerformanceCounter(u8),
    ProfilerEvent,
    Breakpoint,
    Trap,
    Unreachable,
    Prefetch,
    /// Gives one register, or writes the three of a vector through its arguments.
    Cluster(ClusterRegister),
    IsExplicitCluster,
    MapSharedToRank,
    RankOfShared,
    /// With the position of the format among its arguments.
    Print(u8),
    FailAssertion,
    StartArguments,
    CopyArguments,
    EndArguments,
}

impl System {
    pub(super) fn least_arguments(self) -> usize {
        use System::*;
        match self {
            ProfilerEvent | RankOfShared | StartArguments | EndArguments => 1,
            MapSharedToRank | CopyArguments => 2,
            FailAssertion => 4,
            Print(format) => usize::from(format) + 1,
            _ => 0,
        }
    }
}

fn intrinsic(name: &str) -> Option<System> {
    Some(match name {
        "__threadfence_block" => System::Fence(Scope::Block),
        "__nv_threadfence_cluster_impl" => System::Fence(Scope::Cluster),
        "__threadfence" => System::Fence(Scope::Device),
        "__threadfence_system" => System::Fence(Scope::System),
        "clock" | "clock64" => System::Clock,
        "__pm0" => System::PerformanceCounter(0),
        "__pm1" => System::PerformanceCounter(1),
        "__pm2" => System::PerformanceCounter(2),
        "__pm3" => System::PerformanceCounter(3),
        "__prof_trigger" => System::ProfilerEvent,
        "__brkpt" => System::Breakpoint,
        "__trap" => System::Trap,
        "__nv_clusterRelativeBlockRank_impl" => System::Cluster(ClusterRegister::BlockRank),
        "__nv_clusterSizeInBlocks_impl" => System::Cluster(ClusterRegister::BlockCount),
        "__nv_clusterDim_impl" => System::Cluster(ClusterRegister::Dimensions),
        "__nv_clusterRelativeBlockIdx_impl" => System::Cluster(ClusterRegister::BlockIndex),
        "__nv_clusterGridDimInClusters_impl" => System::Cluster(ClusterRegister::GridDimensions),
        "__nv_clusterIdx_impl" => System::Cluster(ClusterRegister::Index),
        "__nv_clusterDimIsSpecifed_impl" | "__nv_clusterDimIsSpecified_impl" => System::IsExplicitCluster,
        "__nv_cluster_map_shared_rank_impl" => System::MapSharedToRank,
        "__nv_cluster_query_shared_rank_impl" => System::RankOfShared,
        "__printf_chk" => System::Print(1),
        "__assert_fail" => System::FailAssertion,
        _ => return None,
    })
}

pub(super) fn find(name: &str) -> Option<Row> {
    let row = |spelling, system, prototype| Row::fixed(spelling, Builtin::System(system), prototype);
    Some(match name {
        "printf" => row(Library, System::Print(0), "is."),
        "abort" => row(Known, System::Trap, "v"),
        "trap" => row(Gnu, System::Trap, "v"),
        "verbose_trap" => row(Gnu, System::Trap, "vss"),
        "unreachable" => row(Gnu, System::Unreachable, "v"),
        "prefetch" => row(Gnu, System::Prefetch, "vP."),
        "va_start" => Row::generic(Gnu, Builtin::System(System::StartArguments)),
        "va_copy" => Row::generic(Gnu, Builtin::System(System::CopyArguments)),
        "va_end" => Row::generic(Gnu, Builtin::System(System::EndArguments)),
        _ => Row::declared(Cuda, Builtin::System(intrinsic(name)?)),
    })
}
