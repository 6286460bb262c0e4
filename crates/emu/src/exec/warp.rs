//! Runs the lanes of a warp. Lanes at the same place form a strand, and the strand that is furthest behind runs first,
//! so that it catches up with the others and joins them.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::Context;
use super::call::Frame;
use super::region::LocalMemory;
use crate::check::uninitialised::Doubts;
use crate::code::{Action, LOCAL_BASE, Op};
use crate::fault::{FaultKind, Outcome};
use crate::registers::{Dst, Mask, Regs, Row, Src, lanes};
use crate::simd::true_lanes;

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

#[derive(Default)]
pub struct Warp {
    pub index: usize,
    /// The lanes that have not exited.
    pub live: Mask,
    pub strands: Vec<Strand>,
    pub local: LocalMemory,
    pub doubts: Doubts,
    pub global_accesses: u32,
    rows: Vec<Row>,
    /// Whether the current trip round a loop has read something that another thread may change.
    polled: bool,
    polls: u32,
    trips: u32,
    long_turns: u32,
    /// Whether this turn ended only for the sake of the caches.
    gave_way: bool,
    /// A hash of the warp's state when it last gave way in a loop.
    fingerprint: u64,
}

impl Warp {
    pub fn start(&mut self, index: usize, live: Mask, kernel: &'static crate::code::Code) {
        (self.index, self.live) = (index, live);
        self.doubts.clear();
        self.local.forget_doubts();
        self.enter(&Rc::new(Frame::of_kernel(kernel)), live);
    }

    pub(super) fn enter(&mut self, frame: &Rc<Frame>, lanes: Mask) {
        self.rows.resize(self.rows.len().max(frame.base + frame.code.rows), Row::ZERO);
        if frame.code.local_bytes > 0 {
            self.local.reserve(frame.local_base + frame.code.local_bytes);
            self.registers(frame).write(LOCAL_BASE, lanes, &Row::splat(frame.local_base));
            self.doubts.assign(frame.base + LOCAL_BASE.0 as usize, lanes, None);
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

    fn take_hindmost(&mut self) -> Option<Strand> {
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

    /// Whether the warp differs from the last time this was asked.
    fn has_changed(&mut self) -> bool {
        let mut hasher = rustc_hash::FxHasher::default();
        let used = self.strands.iter().map(|strand| strand.frame.base + strand.frame.code.rows).max().unwrap_or(0);
        self.rows[..used].hash(&mut hasher);
        self.local.bytes().hash(&mut hasher);
        let places =
            self.strands.iter().fold(0, |sum, strand| sum ^ ((strand.pc as u64 + 1) * u64::from(strand.lanes)));
        let fingerprint = hasher.finish() ^ places;
        std::mem::replace(&mut self.fingerprint, fingerprint) != fingerprint
    }
}

/// Whether the warp goes on after a strand has stopped.
#[derive(PartialEq)]
enum Then {
    NextStrand,
    NextWarp,
}

impl Context<'_> {
    /// Notes that an instruction read something which its thread may be waiting for.
    pub fn note_poll(&mut self) {
        (self.warp.polled, self.block.polled) = (true, true);
    }

    pub(super) fn switch_to(&mut self, frame: &Rc<Frame>, pc: usize) {
        self.frame = frame.clone();
        (self.regs, self.op) = (self.warp.registers(frame), &frame.code.ops[pc]);
    }

    pub(super) fn run_warp(&mut self) -> Outcome {
        for strand in self.warp.strands.iter_mut().filter(|strand| strand.status == Status::Yielded) {
            strand.status = Status::Ready;
        }
        (self.warp.global_accesses, self.warp.gave_way) = (0, false);
        while let Some(strand) = self.warp.take_hindmost() {
            self.switch_to(&strand.frame, strand.pc);
            if self.run_strand(strand.pc, strand.lanes)? == Then::NextWarp {
                break;
            }
        }
        if !self.warp.gave_way {
            (self.warp.polls, self.warp.trips) = (0, 0);
        }
        if !self.block.progressed {
            self.block.progressed = self.warp.gave_way || !self.warp.can_run() || self.warp.has_changed();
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
            let op = &ops[pc];
            if let (Action::Pure(run), None, true) = (&op.action, op.guard, self.warp.doubts.is_empty()) {
                run(regs, active);
                pc += 1;
                continue;
            }
            let guarded = |guard: crate::code::Guard| true_lanes(&regs.row(guard.predicate.into())) ^ guard.inverted;
            let mask = active & op.guard.map_or(!0, guarded);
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
                        self.settle_after(op);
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
            self.run_with_doubts(active, mask, None, &|regs, mask, _| run(regs, mask));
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
                self.block.progressed = true;
            }
            Action::Barrier(barrier) => {
                let id = self.arrive(barrier, mask)?;
                if !barrier.waits {
                    self.park(pc + 1, mask, Status::Ready);
                    return Ok(Some(Then::NextWarp));
                }
                self.park(pc, mask, Status::AtBarrier(id));
            }
            Action::Collective(collective) if self.meet_at_once(collective, mask) => return Ok(None),
            Action::Collective(_) => self.park(pc, mask, Status::AtCollective),
            Action::Pure(_) | Action::Effect(_) | Action::Jump(_) => unreachable!("run by the strand's loop"),
        }
        Ok(Some(Then::NextStrand))
    }

    /// Lanes that arrive at a warp operation, or exit, may be the last that others wait for.
    fn settle_after(&mut self, op: &Op) {
        let may_release = matches!(op.action, Action::Collective(_) | Action::Return | Action::Exit);
        if may_release && self.warp.strands.iter().any(|strand| strand.status == Status::AtCollective) {
            self.meet_waiting_lanes();
        }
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
