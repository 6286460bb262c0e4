//! A cluster: its blocks run on one core, take turns, and may use each other's shared memory. A launch without clusters
//! has one block in each.

use std::hash::{Hash, Hasher};

use super::block::Block;
use super::grid::Grid;
use super::shared::SharedMemory;
use super::warp::{Recent, Status};
use super::{Context, Worker, coordinates};
use crate::check::races::Order;
use crate::code::Op;
use crate::fault::{Fault, FaultKind, Outcome};
use crate::registers::Mask;

const ROUNDS_PER_TURN: usize = 16;
/// The race check's name for the cluster's barrier.
pub const MEETING: u64 = 1;

/// How a cluster's turn went, from the least lively to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// It will repeat itself until something else writes to memory.
    Stuck,
    /// It read memory that it may be waiting for.
    Polled,
    Worked,
    Finished,
}

/// What the blocks of a cluster share.
#[derive(Default)]
pub struct Common {
    pub id: [u32; 3],
    pub index: u64,
    /// Where it is resident, once a thread has asked.
    pub slot: Option<u32>,
    /// By rank.
    pub shared: Vec<SharedMemory>,
    /// Kept only when races are checked.
    pub order: Option<Order>,
    /// Whether any thread has got anywhere in this round.
    pub progressed: bool,
    /// Whether anything has changed in this turn that another thread may be waiting for.
    changed: bool,
    pub polled: bool,
    /// Whether any thread has arrived at the cluster's barrier since it last completed.
    pub is_gathering: bool,
}

#[derive(Default)]
pub struct Cluster {
    common: Common,
    blocks: Vec<Block>,
    recent: Recent,
}

impl Common {
    #[inline(always)]
    pub fn note_change(&mut self) {
        (self.progressed, self.changed) = (true, true);
    }
}

impl Cluster {
    pub fn start(&mut self, grid: &Grid, index: u64) {
        let (common, size) = (&mut self.common, grid.cluster_size());
        (common.id, common.index, common.is_gathering) = (coordinates(index, grid.clusters), index, false);
        self.recent = Recent::default();
        self.blocks.resize_with(size, Block::default);
        common.shared.resize_with(size, SharedMemory::default);
        let mut histories_hold = true;
        if grid.launch.kernel.program.device.checks {
            let (first, blocks) = (index * size as u64, grid.cluster_count() * size as u64);
            histories_hold = common.order.get_or_insert_default().start(first, size, grid.thread_ids.len(), blocks);
        }
        for (rank, (block, shared)) in self.blocks.iter_mut().zip(&mut common.shared).enumerate() {
            shared.start(common.order.is_some(), histories_hold);
            block.start(grid, common.id, rank);
        }
    }

    pub fn run(&mut self, grid: &Grid, worker: &mut Worker) -> Outcome<Turn> {
        (self.common.polled, self.common.changed) = (false, false);
        for _ in 0..ROUNDS_PER_TURN {
            let mut ran = false;
            self.common.progressed = false;
            for block in &mut self.blocks {
                ran |= block.run_round(grid, &mut self.common, worker)?;
            }
            if self.common.is_gathering {
                self.release_if_complete();
            }
            if self.blocks.iter().all(Block::is_finished) {
                self.common.slot.take().inspect(|&slot| grid.give_back(slot));
                return Ok(Turn::Finished);
            } else if !ran {
                return Err(self.deadlock(grid, worker));
            } else if !self.common.progressed {
                return Ok(if self.common.changed { Turn::Polled } else { Turn::Stuck });
            }
        }
        let has_polled = self.common.polled;
        Ok(match has_polled {
            false => Turn::Worked,
            true if self.common.changed || self.has_changed() => Turn::Polled,
            true => Turn::Stuck,
        })
    }

    /// Finds a loop that polls between barriers, whose every round gets somewhere.
    fn has_changed(&mut self) -> bool {
        let mut hasher = rustc_hash::FxHasher::default();
        for warp in self.blocks.iter_mut().flat_map(|block| &mut block.warps) {
            if warp.only_delays() {
                return true;
            }
            warp.fingerprint().hash(&mut hasher);
            warp.has_stored = false;
        }
        self.common.shared.iter().flat_map(|shared| &shared.pieces).for_each(|piece| piece.data.hash(&mut hasher));
        self.recent.add(hasher.finish())
    }

    fn release_if_complete(&mut self) {
        if self.blocks.iter().flat_map(|block| &block.warps).any(|warp| warp.live & !warp.at_cluster != 0) {
            return;
        }
        for warp in self.blocks.iter_mut().flat_map(|block| &mut block.warps) {
            warp.at_cluster = 0;
            let waiting = warp.strands.iter_mut().filter(|strand| strand.status == Status::AtCluster);
            waiting.for_each(|strand| strand.status = Status::Ready);
        }
        (self.common.is_gathering, self.common.progressed) = (false, true);
        self.common.shared.iter_mut().for_each(|shared| shared.visitors.clear());
        self.common.order.iter_mut().for_each(|order| order.complete(MEETING));
    }

    /// Reports where every group of threads waits. A thread that spins comes first, then one at a barrier.
    pub fn deadlock(&mut self, grid: &Grid, worker: &mut Worker) -> Box<Fault> {
        let mut places: Vec<(Status, &'static Op, [usize; 3], u32)> = Vec::new();
        for (rank, block) in self.blocks.iter().enumerate() {
            for (warp, strands) in block.warps.iter().map(|warp| &warp.strands).enumerate() {
                for (index, strand) in strands.iter().enumerate() {
                    match places.iter_mut().find(|place| std::ptr::eq(place.1, strand.op())) {
                        Some(place) => place.3 += strand.lanes.count_ones(),
                        None => {
                            places.push((strand.status, strand.op(), [rank, warp, index], strand.lanes.count_ones()))
                        }
                    }
                }
            }
        }
        places.sort_by_key(|place| place.0);
        let (status, _, [rank, warp, index], _) = places[0];
        let whole = if self.blocks.len() > 1 { "cluster" } else { "block" };
        let block = &mut self.blocks[rank];
        block.warps[warp].strands.swap(0, index);
        let mask = block.warps[warp].strands[0].lanes;
        let headline = match status {
            Status::Ready | Status::Yielded => "deadlock: a thread waits in a loop for a write that nothing will make",
            Status::AtBarrier(_) | Status::AtCluster => "deadlock: threads wait at a barrier that others never reach",
            Status::AtCollective => "deadlock: lanes wait in a warp operation that others of its mask never reach",
        };
        let mut context = block.context(warp, grid, &mut self.common, worker);
        context.op = context.warp.last_poll.filter(|_| status <= Status::Yielded).unwrap_or(context.op);
        let fault = context.fault(FaultKind::Deadlock, mask, headline);
        places.iter().fold(fault, |fault, (status, op, _, count)| {
            let place = match status {
                Status::Ready | Status::Yielded => "in a loop",
                Status::AtBarrier(_) | Status::AtCluster => "at the barrier",
                Status::AtCollective => "in the warp operation",
            };
            fault.note(format!("{count} of the {whole}'s threads wait {place} at {}", op.info.site))
        })
    }
}

impl Context<'_> {
    pub fn arrive_in_cluster(&mut self, mask: Mask, releases: bool) {
        (self.warp.at_cluster, self.cluster.is_gathering) = (self.warp.at_cluster | mask, true);
        self.order(mask, |order, who| order.arrive(who, MEETING, releases));
    }

    /// The number of the block's place among all that the device holds at once.
    pub fn slot(&mut self) -> u32 {
        let slot = *self.cluster.slot.get_or_insert_with(|| self.grid.take_slot(self.cluster.index));
        slot * self.grid.cluster_size() as u32 + self.block.rank as u32
    }
}
