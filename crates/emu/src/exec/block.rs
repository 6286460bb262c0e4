//! A block: its warps take turns, and meet at barriers.

use super::cluster::Common;
use super::grid::Grid;
use super::warp::{Status, Warp};
use super::{Context, Worker};
use crate::check::races::Lanes;
use crate::check::uninitialised::Origin;
use crate::code::{Action, Barrier, Op, Reduction};
use crate::fault::{FaultKind, Outcome};
use crate::registers::{ALL, LANES, Mask, Row, first_lane, lanes, truth};
use crate::simd::true_lanes;

const NAMED_BARRIERS: usize = 16;
const WARPS_IN_GROUP: usize = 4;
/// Each warpgroup has one more.
const BARRIERS: usize = NAMED_BARRIERS + LANES / WARPS_IN_GROUP;

/// The race check's name for a barrier.
fn meeting(rank: usize, id: usize) -> u64 {
    (2 + rank * BARRIERS + id) as u64
}

#[derive(Clone, Copy, Default)]
struct Arrivals {
    /// For each warp, the lanes that have arrived.
    lanes: [Mask; LANES],
    expected_threads: Option<u32>,
    true_predicates: u32,
    /// The first arrival at an aligned barrier, and its thread.
    first: Option<(&'static Op, usize)>,
}

/// What the warps of a block share.
#[derive(Default)]
pub struct State {
    pub id: [u32; 3],
    /// In its cluster.
    pub rank: usize,
    /// The source of the first result computed from uninitialised memory that went to shared or local memory. A later
    /// load of it knows only its own place.
    pub first_stored_doubt: Option<Origin>,
    barriers: [Arrivals; BARRIERS],
    barriers_in_use: Mask,
}

#[derive(Default)]
pub struct Block {
    state: State,
    pub warps: Vec<Warp>,
    /// The warps that have not exited.
    live: Mask,
}

impl Block {
    pub fn start(&mut self, grid: &Grid, cluster: [u32; 3], rank: usize) {
        let (launch, state) = (grid.launch, &mut self.state);
        let threads = launch.block.iter().product::<u32>() as usize;
        self.warps.resize_with(threads.div_ceil(LANES), Warp::default);
        self.live = ALL >> (LANES - self.warps.len());
        (state.id, state.rank, state.first_stored_doubt) = (grid.block_id(cluster, rank), rank, None);
        lanes(std::mem::take(&mut state.barriers_in_use)).for_each(|id| state.barriers[id] = Arrivals::default());
        for (index, warp) in self.warps.iter_mut().enumerate() {
            warp.start(index, rank, ALL >> LANES.saturating_sub(threads - index * LANES), &launch.kernel);
        }
    }

    pub fn is_finished(&self) -> bool {
        self.live == 0
    }

    #[inline]
    pub(super) fn context<'a>(
        &'a mut self,
        warp: usize,
        grid: &'a Grid,
        cluster: &'a mut Common,
        worker: &'a mut Worker,
    ) -> Context<'a> {
        let warp = &mut self.warps[warp];
        let (frame, pc) = (warp.strands[0].frame.clone(), warp.strands[0].pc);
        let (regs, op) = (warp.registers(&frame), &frame.code.ops[pc]);
        Context { grid, cluster, block: &mut self.state, warp, worker, frame, regs, op }
    }

    /// Gives each warp a turn. Returns whether any could run.
    pub fn run_round(&mut self, grid: &Grid, cluster: &mut Common, worker: &mut Worker) -> Outcome<bool> {
        let mut ran = false;
        for warp in lanes(self.live) {
            if !self.warps[warp].can_run() {
                continue;
            }
            let others = self.live & !(1 << warp);
            let mut context = self.context(warp, grid, cluster, worker);
            context.run_warp()?;
            if context.warp.live == 0 {
                context.end_warp(others == 0)?;
                self.live = others;
            }
            lanes(self.state.barriers_in_use).for_each(|id| self.release_if_complete(id, cluster));
            ran = true;
        }
        Ok(ran)
    }

    fn release_if_complete(&mut self, id: usize, cluster: &mut Common) {
        let arrivals = &mut self.state.barriers[id];
        // Most calls are for a barrier of the whole block that the last warp has not reached.
        let (live, last) = (self.live, self.live.checked_ilog2().unwrap_or(0) as usize);
        if arrivals.expected_threads.is_none() && self.warps[last].live & !arrivals.lanes[last] != 0 {
            return;
        }
        let (mut arrived, mut threads): (Mask, u32) = (0, 0);
        for (index, (warp, &present)) in self.warps.iter().zip(&arrivals.lanes).enumerate() {
            if present != 0 && warp.live & !present == 0 {
                arrived |= 1 << index;
                threads += present.count_ones();
            }
        }
        let whole_block = LANES * self.warps.len();
        let complete = match arrivals.expected_threads.filter(|&count| count as usize != whole_block) {
            Some(count) => arrived.count_ones() * LANES as u32 >= count,
            None => live & !arrived == 0,
        };
        if !complete {
            return;
        }
        let (true_predicates, mut waited) = (std::mem::take(&mut arrivals.true_predicates), 0);
        for warp in lanes(arrived) {
            arrivals.lanes[warp] = 0;
            waited |= Mask::from(self.warps[warp].leave_barrier(id, true_predicates, threads)) << warp;
        }
        arrivals.first = None;
        if arrivals.lanes.iter().all(|&present| present == 0) {
            self.state.barriers_in_use &= !(1 << id);
        }
        cluster.progressed = true;
        let (rank, Some(order)) = (self.state.rank, &mut cluster.order) else { return };
        if live & !waited == 0 {
            return order.block_barrier(rank);
        }
        let waiters = || lanes(waited).map(|warp| Lanes { rank, warp, mask: ALL, are_all: true });
        waiters().for_each(|who| order.arrive(who, meeting(rank, id), true));
        order.complete(meeting(rank, id));
        waiters().for_each(|who| order.leave(who, meeting(rank, id)));
    }
}

impl Warp {
    /// Returns whether any lanes were waiting there.
    fn leave_barrier(&mut self, id: usize, true_predicates: u32, threads: u32) -> bool {
        let mut waited = false;
        while let Some(at) = self.strands.iter().position(|strand| strand.status == Status::AtBarrier(id as u8)) {
            let strand = self.strands.swap_remove(at);
            if let Action::Barrier(barrier) = &strand.op().action
                && let Some((reduction, dst, _)) = barrier.reduction
            {
                let result = match reduction {
                    Reduction::Count => true_predicates,
                    Reduction::All => truth(true_predicates == threads),
                    Reduction::Any => truth(true_predicates != 0),
                };
                self.registers(&strand.frame).write(dst, strand.lanes, &Row::splat(result));
            }
            self.park(&strand.frame, strand.pc + 1, strand.lanes, Status::Ready);
            waited = true;
        }
        waited
    }
}

impl Context<'_> {
    /// Counts lanes in at a barrier, and returns its number.
    pub(super) fn arrive(&mut self, barrier: &Barrier, mask: Mask) -> Outcome<u8> {
        let (regs, lane) = (self.regs, first_lane(mask));
        let id = match barrier.id.map(|id| regs.word(id, lane) as usize) {
            Some(id @ NAMED_BARRIERS..) => {
                return Err(self.fault(FaultKind::IllegalInstruction, mask, &format!("there is no barrier {id}")));
            }
            Some(id) => id,
            None => NAMED_BARRIERS + self.warp.index / WARPS_IN_GROUP,
        };
        if barrier.aligned && barrier.count.is_none() && self.device().checks {
            let (first, other) =
                *self.block.barriers[id].first.get_or_insert((self.op, self.warp.index * LANES + lane));
            if !std::ptr::eq(first, self.op) && first.info.site.positions() != self.op.info.site.positions() {
                self.barrier_mismatch(mask, first, other)?;
            }
        }
        if !barrier.waits {
            self.order(mask, |order, who| order.arrive(who, meeting(who.rank, id), true));
        }
        let arrivals = &mut self.block.barriers[id];
        arrivals.lanes[self.warp.index] |= mask;
        arrivals.expected_threads = barrier.count.map(|count| regs.word(count, lane));
        if let Some((_, _, predicate)) = barrier.reduction {
            arrivals.true_predicates += (true_lanes(&regs.row(predicate)) & mask).count_ones();
        }
        self.block.barriers_in_use |= 1 << id;
        Ok(id as u8)
    }

    #[cold]
    fn barrier_mismatch(&mut self, mask: Mask, first: &Op, other: usize) -> Outcome {
        if self.is_silenced(FaultKind::BarrierMismatch, Some(first.info.number)) {
            return Ok(());
        }
        let [x, y, z] = super::coordinates(other as u64, self.grid.launch.block);
        let message = "barrier mismatch: threads of a block wait at different barriers";
        let fault = self.fault(FaultKind::BarrierMismatch, mask, message);
        Err(fault.note(format!("thread ({x},{y},{z}) waits at {}", first.info.site)))
    }

    /// A block's shared memory ends with its last warp, and nothing may still be using it.
    fn end_warp(&mut self, is_last: bool) -> Outcome {
        if let Some((op, mask, _)) = self.warp.unawaited_bulk_read.take() {
            self.op = op;
            if !self.is_silenced(FaultKind::Race, None) {
                let message = "missing wait: a thread exits while its bulk copy may still be reading shared memory";
                return Err(self.fault(FaultKind::Race, mask, message));
            }
        }
        let (rank, Some(order)) = (self.block.rank, self.cluster.order.as_ref().filter(|_| is_last)) else {
            return Ok(());
        };
        let shared = &mut self.cluster.shared[rank];
        shared.has_ended = true;
        match shared.visitors.iter().copied().find(|&visitor| !order.block_has_heard(rank, visitor)) {
            Some(visitor) => self.left_behind(visitor),
            None => Ok(()),
        }
    }
}
