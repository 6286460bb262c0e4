//! Runs the lanes of a warp. Lanes at the same place form a strand, and the strand that is furthest behind runs first,
//! so that it catches up with the others and joins them.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::Context;
use super::call::Frame;
use super::region::LocalMemory;
use crate::check::uninitialised::Doubts;
use crate::code::{Action, LOCAL_BASE, Op, RANK_TAG};
use crate::fault::{FaultKind, Outcome};
use crate::program::Kernel;
use crate::registers::{Dst, Mask, Regs, Row, Src, lanes};

/// Trips round a loop that polls, after which other lanes get to run. It is enough for 32 lanes to win a
/// compare-and-swap in turn and stay together.
const POLLS_PER_TURN: u32 = 40;
/// Trips round any loop, after which other warps get to run.
const TRIPS_PER_TURN: u32 = 1 << 14;
/// Accesses to global memory, after which other warps get to run at the end of a trip. Neighbouring warps mostly use
/// neighbouring memory, so keeping them in step suits the processor's caches.
const ACCESSES_PER_TURN: u32 = 16;
/// Turns of that many trips, after which the warp's other lanes get to run too.
const LONG_TURNS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    Ready,
    /// Ready in the warp's next turn.
    Yielded,
    AtBarrier(u8),
    AtCollective,
    AtCluster,
}

pub struct Strand {
    pub frame: Rc<Frame>,
    pub pc: usize,
    pub lanes: Mask,
    pub status: Status,
}

impl Strand {
    pub fn op(&self) -> &'static Op {
        &self.frame.code.ops[self.pc]
    }
}

/// The last few fingerprints of a loop, which may have several ways round.
#[derive(Default)]
pub struct Recent([u64; 4]);

impl Recent {
    /// Returns whether it is new.
    pub fn add(&mut self, fingerprint: u64) -> bool {
        let is_new = !self.0.contains(&fingerprint);
        if is_new {
            self.0.rotate_right(1);
            self.0[0] = fingerprint;
        }
        is_new
    }
}

#[derive(Default)]
pub struct Warp {
    pub index: usize,
    /// The lanes that have not exited.
    pub live: Mask,
    pub strands: Vec<Strand>,
    pub local: LocalMemory,
    pub doubts: Doubts,
    pub global_accesses: u32,
    pub checks: bool,
    /// The lanes that have arrived at the cluster's barrier, until it completes.
    pub at_cluster: Mask,
    /// The latest bulk copy out of shared memory that no wait covers, with its lanes and its time.
    pub unawaited_bulk_read: Option<(&'static Op, Mask, u32)>,
    /// The latest read of memory that another thread may change, in its last turn.
    pub last_poll: Option<&'static Op>,
    rank: usize,
    rows: Vec<Row>,
    kernel_frame: Option<Rc<Frame>>,
    /// Whether the current trip round a loop has read something that another thread may change.
    polled: bool,
    polls: u32,
    trips: u32,
    long_turns: u32,
    /// Whether its last turn ended in a loop.
    has_looped: bool,
    /// Whether this turn ended only for the sake of the caches.
    gave_way: bool,
    /// Whether it has stored to memory since it was last found to repeat itself or not.
    pub has_stored: bool,
    recent: Recent,
}

impl Warp {
    pub fn start(&mut self, index: usize, rank: usize, live: Mask, kernel: &Kernel) {
        (self.index, self.rank, self.live, self.at_cluster) = (index, rank, live, 0);
        (self.checks, self.recent) = (kernel.program.device.checks, Recent::default());
        self.doubts.clear();
        let frame = self.kernel_frame.get_or_insert_with(|| Rc::new(Frame::of_kernel(kernel.code))).clone();
        frame.free_allocations();
        self.enter(&frame, live);
    }

    pub(super) fn enter(&mut self, frame: &Rc<Frame>, lanes: Mask) {
        self.rows.resize(self.rows.len().max(frame.base + frame.code.rows), Row::ZERO);
        if frame.code.local_bytes > 0 {
            self.local.open(frame.local_base..frame.local_base + frame.code.local_bytes, lanes, self.checks);
        }
        let wanted = [frame.code.local_bytes > 0, frame.code.uses_rank];
        let values = [(LOCAL_BASE, frame.local_base), (RANK_TAG, super::shared::tag(self.rank))];
        for (_, (row, value)) in wanted.into_iter().zip(values).filter(|(wanted, _)| *wanted) {
            self.registers(frame).write(row, lanes, &Row::splat(value));
            self.doubts.assign(frame.base + row.0 as usize, lanes, None);
        }
        self.park(frame, 0, lanes, Status::Ready);
    }

    pub fn registers(&mut self, frame: &Frame) -> Regs {
        // SAFETY: the rows move only in `enter`, after which the running strand asks for its registers again.
        unsafe { Regs::new(&mut self.rows[frame.base..frame.base + frame.code.rows]) }
    }

    pub fn can_run(&self) -> bool {
        self.strands.iter().any(|strand| strand.status <= Status::Yielded)
    }

    /// Leaves lanes at a place, together with any that are there already.
    pub fn park(&mut self, frame: &Rc<Frame>, pc: usize, lanes: Mask, status: Status) {
        if lanes == 0 {
            return;
        }
        let is_there = |other: &&mut Strand| {
            other.pc == pc
                && (other.status == status || other.status.max(status) == Status::Yielded)
                && other.frame.is_same(frame)
        };
        match self.strands.iter_mut().find(is_there) {
            Some(other) => (other.lanes, other.status) = (other.lanes | lanes, other.status.max(status)),
            None => self.strands.push(Strand { frame: frame.clone(), pc, lanes, status }),
        }
    }

    #[inline(always)]
    fn take_hindmost(&mut self) -> Option<Strand> {
        if self.strands.len() < 2 {
            return self.strands.pop_if(|only| only.status == Status::Ready);
        }
        let ready = self.strands.iter().enumerate().filter(|(_, strand)| strand.status == Status::Ready);
        let (at, _) = ready.min_by_key(|(_, strand)| (std::cmp::Reverse(strand.frame.base), strand.pc))?;
        Some(self.strands.swap_remove(at))
    }

    pub(super) fn copy_row(&mut self, from: (&Frame, Src), to: (&Frame, Dst), mask: Mask) {
        let value = self.registers(from.0).row(from.1);
        self.registers(to.0).write(to.1, mask, &value);
        if !self.doubts.is_empty() {
            let doubt = from.1.register().and_then(|row| self.doubts.get(from.0.base + row.0 as usize)).copied();
            self.doubts.assign(to.0.base + to.1.0 as usize, mask, doubt);
        }
    }

    /// A hash of what steers the warp. If it stores, that may be by way of memory and any register.
    pub fn fingerprint(&self) -> u64 {
        let mut fingerprint = 0u64;
        for strand in &self.strands {
            let mut hasher = rustc_hash::FxHasher::default();
            (strand.pc, strand.lanes).hash(&mut hasher);
            let callers = strand.frame.chain().filter_map(|frame| frame.caller.as_ref());
            for (frame, pc) in callers.map(|(frame, pc)| (frame, *pc)).chain([(&strand.frame, strand.pc)]) {
                let rows = &self.rows[frame.base..frame.base + frame.code.rows];
                match frame.code.steering.as_ref().filter(|_| !self.has_stored) {
                    Some(steering) => steering.rows_at(pc).for_each(|row| rows[row].hash(&mut hasher)),
                    None => rows.hash(&mut hasher),
                }
            }
            fingerprint = fingerprint.wrapping_add(hasher.finish());
        }
        let mut hasher = rustc_hash::FxHasher::default();
        (fingerprint, self.local.bytes()).hash(&mut hasher);
        hasher.finish()
    }

    /// A loop that does not look at memory may be counting in registers that steer nothing else.
    pub fn only_delays(&self) -> bool {
        self.has_looped
            && self.last_poll.is_none()
            && self.strands.iter().any(|strand| strand.frame.code.steering.is_some())
    }

    fn has_changed(&mut self) -> bool {
        let fingerprint = self.fingerprint();
        self.has_stored = false;
        self.recent.add(fingerprint)
    }
}

/// Runs the first operations for as long as they only compute, and returns their number.
#[inline(always)]
fn run_pure(ops: &[Op], regs: Regs, mask: Mask) -> usize {
    let run = |op: &Op| match (&op.action, op.guard) {
        (Action::Pure(run), None) => {
            run(regs, mask);
            true
        }
        _ => false,
    };
    ops.iter().position(|op| !run(op)).unwrap_or(ops.len())
}

/// Whether the warp goes on after a strand has stopped.
#[derive(PartialEq)]
enum Then {
    NextStrand,
    NextWarp,
}

impl Context<'_> {
    /// Notes that an instruction read memory which its thread may be waiting for.
    pub fn note_poll(&mut self) {
        (self.warp.polled, self.cluster.polled, self.warp.last_poll) = (true, true, Some(self.op));
    }

    /// Notes that an instruction slept or read a clock. Time that steers a thread gets it somewhere.
    pub fn note_time(&mut self) {
        (self.warp.polled, self.cluster.polled) = (true, true);
        if self.op.info.steers {
            self.cluster.note_change();
        }
    }

    /// Nothing will change until another thread runs, so the current trip round a loop is the last of this turn.
    pub fn give_way(&mut self) {
        self.warp.polls = POLLS_PER_TURN - 1;
    }

    pub(super) fn switch_to(&mut self, frame: &Rc<Frame>, pc: usize) {
        self.frame = frame.clone();
        (self.regs, self.op) = (self.warp.registers(frame), &frame.code.ops[pc]);
    }

    pub(super) fn run_warp(&mut self) -> Outcome {
        for strand in self.warp.strands.iter_mut().filter(|strand| strand.status == Status::Yielded) {
            strand.status = Status::Ready;
        }
        (self.warp.global_accesses, self.warp.gave_way, self.warp.last_poll) = (0, false, None);
        self.warp.has_looped = false;
        while let Some(strand) = self.warp.take_hindmost() {
            self.switch_to(&strand.frame, strand.pc);
            if self.run_strand(strand.pc, strand.lanes)? == Then::NextWarp {
                break;
            }
        }
        if !self.warp.gave_way {
            (self.warp.polls, self.warp.trips) = (0, 0);
        }
        if !self.cluster.progressed {
            let warp = &mut *self.warp;
            self.cluster.progressed = warp.gave_way || !warp.can_run() || warp.only_delays() || warp.has_changed();
        }
        Ok(())
    }

    pub(super) fn park(&mut self, pc: usize, lanes: Mask, status: Status) {
        self.warp.park(&self.frame, pc, lanes, status);
    }

    fn run_strand(&mut self, mut pc: usize, mut active: Mask) -> Outcome<Then> {
        let (ops, regs) = (&self.frame.code.ops[..], self.regs);
        let ahead =
            |other: &&Strand| other.status == Status::Ready && other.pc > pc && other.frame.is_same(&self.frame);
        // Where the nearest other strand waits to be joined.
        let mut limit = self.warp.strands.iter().filter(ahead).map(|other| other.pc).min().unwrap_or(usize::MAX);
        while pc < limit {
            if self.warp.doubts.is_empty() {
                pc += run_pure(&ops[pc..limit.min(ops.len())], regs, active);
                if pc == limit {
                    break;
                }
            } else if let Some(meeting) = self.select_between_ways(pc, active)? {
                pc = meeting;
                continue;
            }
            let op = &ops[pc];
            let mask = active & op.guarded_lanes(regs);
            if !self.warp.doubts.is_empty() && self.step_with_doubts(op, active, mask)? || mask == 0 {
                pc += 1;
                continue;
            }
            match op.action {
                Action::Pure(ref run) => run(regs, mask),
                Action::Effect(ref run) => {
                    self.op = op;
                    run(self, mask)?;
                }
                Action::Jump(target) if mask != active && target > pc => {
                    self.park(target, mask, Status::Ready);
                    (limit, active) = (limit.min(target), active & !mask);
                }
                Action::Jump(target) => {
                    if mask != active {
                        self.park(pc + 1, active & !mask, Status::Ready);
                        (limit, active) = (pc + 1, mask);
                    }
                    if target <= pc
                        && let Some(then) = self.loop_back(target, active)
                    {
                        return Ok(then);
                    }
                    pc = target;
                    continue;
                }
                _ => {
                    self.op = op;
                    if let Some(then) = self.control(pc, mask)? {
                        self.warp.park(&self.frame, pc + 1, active & !mask, Status::Ready);
                        self.settle_after(op)?;
                        return Ok(then);
                    }
                }
            }
            pc += 1;
        }
        self.park(pc, active, Status::Ready);
        Ok(Then::NextStrand)
    }

    /// Does what uninitialised values call for, and returns whether that has run the operation.
    fn step_with_doubts(&mut self, op: &'static Op, active: Mask, mask: Mask) -> Outcome<bool> {
        self.op = op;
        if let Action::Pure(run) = &op.action {
            self.run_with_doubts(active, mask, None, &|regs, mask, _| run(regs, mask))?;
            return Ok(true);
        }
        if let Some(guard) = op.guard {
            self.require_certain(guard.predicate, active, "a branch depends on")?;
        }
        if !matches!(op.action, Action::Collective(_)) {
            self.require_certain_operands(mask)?;
        }
        Ok(false)
    }

    /// Counts a trip round a loop, and parks the lanes if others should run now.
    #[inline]
    fn loop_back(&mut self, target: usize, lanes: Mask) -> Option<Then> {
        let warp = &mut *self.warp;
        warp.polls += u32::from(std::mem::take(&mut warp.polled));
        warp.trips += 1;
        let (status, then) = if warp.polls == POLLS_PER_TURN {
            warp.polls = 0;
            (Status::Yielded, Then::NextStrand)
        } else if warp.trips >= TRIPS_PER_TURN {
            warp.trips = 0;
            warp.long_turns = (warp.long_turns + 1) % LONG_TURNS;
            if warp.long_turns == 0 { (Status::Yielded, Then::NextStrand) } else { (Status::Ready, Then::NextWarp) }
        } else if warp.global_accesses >= ACCESSES_PER_TURN && warp.polls == 0 {
            warp.gave_way = true;
            (Status::Ready, Then::NextWarp)
        } else {
            return None;
        };
        warp.has_looped = true;
        self.park(target, lanes, status);
        Some(then)
    }

    /// Runs an operation that may take lanes elsewhere. Returns nothing if they simply go on.
    fn control(&mut self, pc: usize, mask: Mask) -> Outcome<Option<Then>> {
        match &self.op.action {
            Action::Switch(switch) => self.switch(pc, switch.0, &switch.1, mask)?,
            Action::Call(call) => self.call(pc, call, mask)?,
            Action::Return if self.frame.caller.is_some() => self.return_to_caller(mask),
            Action::Return | Action::Exit => {
                self.warp.live &= !mask;
                self.cluster.note_change();
            }
            Action::Barrier(barrier) => {
                let id = self.arrive(barrier, mask)?;
                if !barrier.waits {
                    self.park(pc + 1, mask, Status::Ready);
                    return Ok(Some(Then::NextWarp));
                }
                self.park(pc, mask, Status::AtBarrier(id));
            }
            Action::Collective(collective) if self.meet_at_once(collective, mask)? => return Ok(None),
            Action::Collective(_) => self.park(pc, mask, Status::AtCollective),
            Action::ClusterWait if mask & self.warp.at_cluster != 0 => self.park(pc, mask, Status::AtCluster),
            Action::ClusterWait => {
                self.order(mask, |order, who| order.leave(who, super::cluster::MEETING));
                return Ok(None);
            }
            Action::Pure(_) | Action::Effect(_) | Action::Jump(_) => unreachable!("run by the strand's loop"),
        }
        Ok(Some(Then::NextStrand))
    }

    /// Lanes that arrive at a warp operation, or exit, may be the last that others wait for.
    fn settle_after(&mut self, op: &Op) -> Outcome {
        let may_release = matches!(op.action, Action::Collective(_) | Action::Return | Action::Exit);
        if may_release && self.warp.strands.iter().any(|strand| strand.status == Status::AtCollective) {
            self.meet_waiting_lanes()?;
        }
        Ok(())
    }

    fn switch(&mut self, pc: usize, index: Src, targets: &[usize], mask: Mask) -> Outcome {
        for lane in lanes(mask) {
            let Some(&target) = targets.get(self.regs.word(index, lane) as usize) else {
                return Err(self.fault(
                    FaultKind::IllegalInstruction,
                    1 << lane,
                    "a branch's index is outside its table",
                ));
            };
            self.park(target, 1 << lane, if target <= pc { Status::Yielded } else { Status::Ready });
        }
        Ok(())
    }
}
