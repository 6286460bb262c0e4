//! A block: its warps take turns, and meet at barriers.

use super::grid::Grid;
use super::shared::SharedMemory;
use super::warp::{Status, Warp};
use super::{Context, Worker, coordinates};
use crate::check::races::Order;
use crate::check::uninitialised::Origin;
use crate::code::{Action, Barrier, Op, Reduction};
use crate::fault::{Fault, FaultKind, Outcome};
use crate::registers::{ALL, LANES, Mask, Row, first_lane, lanes, truth};
use crate::simd::true_lanes;

const BARRIERS: usize = 16;
const ROUNDS_PER_TURN: usize = 16;

/// How a block's turn went, from the least lively to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// It will repeat itself until something else writes to memory.
    Stuck,
    /// It read memory that it may be waiting for.
    Polled,
    Worked,
    Finished,
}

#[derive(Clone, Copy, Default)]
struct Arrivals {
    /// For each warp, the lanes that have arrived.
    lanes: [Mask; LANES],
    expected_threads: Option<u32>,
    true_predicates: u32,
    /// The first arrival at an aligned barrier, and its thread.
    first: Option<(&'static Op, [u32; 3])>,
}

/// What the warps of a block share.
#[derive(Default)]
pub struct State {
    pub id: [u32; 3],
    pub index: u64,
    pub shared: SharedMemory,
    /// Kept only when races are checked.
    pub order: Option<Order>,
    /// Set when an instruction changes what another thread may be waiting for.
    pub progressed: bool,
    pub polled: bool,
    /// The source of the first result computed from uninitialised memory that went to shared or local memory. A later
    /// load of it knows only its own place.
    pub first_stored_doubt: Option<Origin>,
    barriers: [Arrivals; BARRIERS],
    barriers_in_use: Mask,
}

#[derive(Default)]
pub struct Block {
    state: State,
    warps: Vec<Warp>,
}

impl Block {
    pub fn start(&mut self, grid: &Grid, index: u64) {
        let (launch, state) = (grid.launch, &mut self.state);
        let threads = launch.block.iter().product::<u32>() as usize;
        self.warps.resize_with(threads.div_ceil(LANES), Warp::default);
        (state.id, state.index, state.first_stored_doubt) = (coordinates(index, launch.grid), index, None);
        lanes(std::mem::take(&mut state.barriers_in_use)).for_each(|id| state.barriers[id] = Arrivals::default());
        if launch.kernel.program.device.checks {
            let histories_hold = state.order.get_or_insert_default().start_block(self.warps.len());
            state.shared.forget_contents(histories_hold);
        }
        for (index, warp) in self.warps.iter_mut().enumerate() {
            warp.start(index, ALL >> LANES.saturating_sub(threads - index * LANES), launch.kernel.code);
        }
    }

    fn context<'a>(&'a mut self, warp: usize, grid: &'a Grid, worker: &'a mut Worker) -> Context<'a> {
        let warp = &mut self.warps[warp];
        let (frame, pc) = (warp.strands[0].frame.clone(), warp.strands[0].pc);
        let (regs, op) = (warp.registers(&frame), &frame.code.ops[pc]);
        Context { grid, block: &mut self.state, warp, worker, frame, regs, op }
    }

    pub fn run(&mut self, grid: &Grid, worker: &mut Worker) -> Outcome<Turn> {
        self.state.polled = false;
        for _ in 0..ROUNDS_PER_TURN {
            let mut ran = false;
            self.state.progressed = false;
            for warp in 0..self.warps.len() {
                if self.warps[warp].can_run() {
                    self.context(warp, grid, worker).run_warp()?;
                    lanes(self.state.barriers_in_use).for_each(|id| self.release_if_complete(id));
                    ran = true;
                }
            }
            if self.warps.iter().all(|warp| warp.live == 0) {
                return Ok(Turn::Finished);
            } else if !ran {
                return Err(self.deadlock(grid, worker));
            } else if !self.state.progressed {
                return Ok(Turn::Stuck);
            }
        }
        Ok(if self.state.polled { Turn::Polled } else { Turn::Worked })
    }

    fn release_if_complete(&mut self, id: usize) {
        let arrivals = &mut self.state.barriers[id];
        let (mut live, mut arrived, mut threads): (Mask, Mask, u32) = (0, 0, 0);
        for (index, (warp, &present)) in self.warps.iter().zip(&arrivals.lanes).enumerate() {
            live |= Mask::from(warp.live != 0) << index;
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
        self.state.progressed = true;
        match &mut self.state.order {
            Some(order) if live & !waited == 0 => order.block_barrier(),
            Some(order) => order.partial_barrier(arrived, waited),
            None => {}
        }
    }

    /// Reports where every group of threads waits. A thread that spins comes first, then one at a barrier.
    pub fn deadlock(&mut self, grid: &Grid, worker: &mut Worker) -> Box<Fault> {
        let mut places: Vec<(Status, &'static Op, usize, usize, u32)> = Vec::new();
        for (warp, strands) in self.warps.iter().map(|warp| &warp.strands).enumerate() {
            for (index, strand) in strands.iter().enumerate() {
                match places.iter_mut().find(|place| std::ptr::eq(place.1, strand.op())) {
                    Some(place) => place.4 += strand.lanes.count_ones(),
                    None => places.push((strand.status, strand.op(), warp, index, strand.lanes.count_ones())),
                }
            }
        }
        places.sort_by_key(|place| place.0);
        let (status, _, warp, index, _) = places[0];
        self.warps[warp].strands.swap(0, index);
        let mask = self.warps[warp].strands[0].lanes;
        let headline = match status {
            Status::Ready | Status::Yielded => "deadlock: a thread waits in a loop for a write that nothing will make",
            Status::AtBarrier(_) => "deadlock: threads wait at a barrier that others never reach",
            Status::AtCollective => "deadlock: lanes wait in a warp operation that others of its mask never reach",
        };
        let fault = self.context(warp, grid, worker).fault(FaultKind::Deadlock, mask, headline);
        places.iter().fold(fault, |fault, (status, op, .., count)| {
            let place = match status {
                Status::Ready | Status::Yielded => "in a loop",
                Status::AtBarrier(_) => "at the barrier",
                Status::AtCollective => "in the warp operation",
            };
            fault.note(format!("{count} of the block's threads wait {place} at {}", op.info.site))
        })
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
        let id = regs.word(barrier.id, lane) as usize;
        if id >= BARRIERS {
            return Err(self.fault(FaultKind::IllegalInstruction, mask, &format!("there is no barrier {id}")));
        }
        if barrier.aligned && barrier.count.is_none() && self.device().checks {
            let thread = self.thread_id(lane);
            let (first, other) = *self.block.barriers[id].first.get_or_insert((self.op, thread));
            if !std::ptr::eq(first, self.op) && first.info.site.positions() != self.op.info.site.positions() {
                return Err(self.barrier_mismatch(mask, first, other));
            }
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

    fn barrier_mismatch(&self, mask: Mask, first: &Op, [x, y, z]: [u32; 3]) -> Box<Fault> {
        self.fault(FaultKind::BarrierMismatch, mask, "barrier mismatch: threads of a block wait at different barriers")
            .note(format!("thread ({x},{y},{z}) waits at {}", first.info.site))
    }
}
