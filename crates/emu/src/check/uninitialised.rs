//! Uses of uninitialised memory.
//!
//! Reading such memory is no fault: padding is copied, and libraries compute on lanes whose results they drop. So an
//! uninitialised byte has two values, zero and [`DEFINED`], and whatever reads it is computed with both. A value is in
//! doubt where the two differ, and that is a fault once it steers a branch to an effect or a loop, makes an address,
//! is printed, or is a computed result that goes to the host. While no register is in doubt, none of this runs.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::code::{Action, Flow, Op};
use crate::exec::Context;
use crate::fault::{Fault, FaultKind, Outcome};
use crate::lock;
use crate::memory::{Allocation, Memory, window};
use crate::registers::{Dst, Mask, Regs, Row, Src, spread, truth};
use crate::simd::true_lanes;

/// The second value of uninitialised bytes: large as an integer and as a float. A shadow byte is this, exclusive-or
/// the difference between the byte's two values, so untouched shadow pages mean "uninitialised".
pub const DEFINED: u32 = 0x7f7f_7f7f;

/// The operation that brought a doubtful value into a register.
#[derive(Clone, Copy)]
pub struct Origin {
    pub op: &'static Op,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    /// Of memory at this address.
    Read(u64),
    /// A shuffle from a lane that takes no part.
    AbsentLane,
    /// The result of a `wgmma`, begun at this time and not yet waited for. It may only be moved.
    InFlight(u32),
}

#[derive(Clone, Copy)]
pub struct Doubt {
    /// The bits in which the second value differs.
    pub bits: Row,
    /// The lanes that hold more than a copy of uninitialised bits.
    pub computed: Mask,
    pub origin: Origin,
}

impl Doubt {
    /// For bits that came from memory, where only their pattern tells a copy from a result.
    pub fn loaded(value: &Row, bits: Row, origin: Origin) -> Doubt {
        let computed = Row::from_fn(|lane| bits.0[lane] & (value.0[lane] | !DEFINED)).nonzero();
        Doubt { bits, computed, origin }
    }
}

/// The doubts about a warp's rows.
#[derive(Default)]
pub struct Doubts {
    rows: Vec<Option<Box<Doubt>>>,
    count: usize,
}

impl Doubts {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.count) > 0 {
            self.rows.clear();
        }
    }

    /// The matrix products that were begun before a time have ended.
    pub fn land(&mut self, time: u32) {
        let has_landed = |doubt: &mut Box<Doubt>| matches!(doubt.origin.cause, Cause::InFlight(begun) if begun < time);
        self.count -= self.rows.iter_mut().filter_map(|row| row.take_if(has_landed)).count();
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&Doubt> {
        self.rows.get(row)?.as_deref()
    }

    /// Replaces the doubt about some lanes of a row.
    pub fn assign(&mut self, row: usize, mask: Mask, new: Option<Doubt>) {
        let new = new.filter(|new| new.bits.nonzero() & mask != 0);
        let Some(mut doubt) = self.get(row).copied().or(new.map(|new| Doubt { bits: Row::ZERO, ..new })) else {
            return;
        };
        doubt.bits.assign(mask, new.as_ref().map_or(&Row::ZERO, |new| &new.bits));
        let doubtful = doubt.bits.nonzero();
        doubt.computed = (doubt.computed & !mask | new.map_or(0, |new| new.computed & mask)) & doubtful;
        doubt.origin = new.map_or(doubt.origin, |new| new.origin);
        self.rows.resize_with(self.rows.len().max(row + 1), || None);
        self.count = self.count + usize::from(doubtful != 0) - usize::from(self.rows[row].is_some());
        match &mut self.rows[row] {
            Some(kept) if doubtful != 0 => **kept = doubt,
            slot => *slot = (doubtful != 0).then(|| Box::new(doubt)),
        }
    }
}

/// Reports about results that went to device memory, and may be no more than padding.
#[derive(Default)]
pub struct Suspicions {
    any: AtomicBool,
    /// The first for each allocation.
    list: Mutex<Vec<Suspicion>>,
}

struct Suspicion {
    allocation: u64,
    report: Box<Fault>,
    was_read: bool,
    reached_host: bool,
}

impl Suspicions {
    pub fn add(&self, allocation: u64, report: impl FnOnce() -> Option<Box<Fault>>) {
        let mut list = lock(&self.list);
        if list.iter().all(|other| other.allocation != allocation) {
            list.extend(report().map(|report| Suspicion { allocation, report, was_read: false, reached_host: false }));
            self.any.store(true, Relaxed);
        }
    }

    /// A kernel or a copy reads an allocation, and perhaps hands a range of it to the host.
    pub fn note_read(&self, allocation: &Allocation, to_host: Option<Range<u64>>) {
        if !self.any.load(Relaxed) {
            return;
        }
        for suspicion in lock(&self.list).iter_mut().filter(|suspicion| suspicion.allocation == allocation.start) {
            suspicion.was_read = true;
            let Some(range) = to_host.clone().filter(|range| !allocation.shadow(range.start).is_null()) else { return };
            // SAFETY: the caller has checked the range, and the shadow is as long as the allocation.
            let [data, shadow] = [allocation.host_pointer(range.start), allocation.shadow(range.start)]
                .map(|first| unsafe { std::slice::from_raw_parts(first, (range.end - range.start) as usize) });
            let is_computed = |(&byte, &shadow): (&u8, &u8)| shadow != DEFINED as u8 && byte | shadow != 0;
            suspicion.reached_host |= data.iter().zip(shadow).any(is_computed);
        }
    }
}

impl Memory {
    /// A stored result of uninitialised memory that has reached the host, or at the end, that nothing has read.
    pub fn take_finding(&self, at_end: bool) -> Option<Box<Fault>> {
        self.suspicions.any.load(Relaxed).then_some(())?;
        let mut list = lock(&self.suspicions.list);
        let at = list.iter().position(|suspicion| suspicion.reached_host || (at_end && !suspicion.was_read))?;
        let Suspicion { report, reached_host, .. } = list.remove(at);
        Some(if reached_host { report.note("a later copy takes the result to the host") } else { report })
    }
}

/// Where the ways from a forward branch meet, if there are only pure operations and forward branches until then.
fn end_of_pure_ways(ops: &[Op], branch: usize) -> Option<usize> {
    let mut end = branch + 1;
    for (at, op) in ops.iter().enumerate().skip(branch) {
        match op.action {
            _ if at == end => return Some(end),
            Action::Pure(_) => {}
            Action::Jump(target) if target > at => end = end.max(target),
            _ => break,
        }
    }
    None
}

impl Context<'_> {
    #[inline]
    pub fn doubt(&self, src: Src) -> Option<&Doubt> {
        self.warp.doubts.get(self.frame.base + src.register()?.0 as usize)
    }

    #[inline]
    pub fn set_doubt(&mut self, dst: Dst, mask: Mask, doubt: Option<Doubt>) {
        if doubt.is_some() || self.doubt(dst.into()).is_some() {
            self.warp.doubts.assign(self.frame.base + dst.0 as usize, mask, doubt);
        }
    }

    /// Reports the use of a doubtful value, unless that is silenced.
    #[cold]
    pub fn uninitialised(&mut self, mask: Mask, usage: &str, origin: Origin) -> Outcome {
        let (kind, what) = match origin.cause {
            Cause::Read(_) => (FaultKind::Uninitialised, "uninitialised memory"),
            Cause::AbsentLane => (FaultKind::WarpMask, "a shuffle from a lane that has exited or is not in the mask"),
            Cause::InFlight(_) => (FaultKind::Race, "a `wgmma` that nothing has waited for"),
        };
        let is_kept = matches!(origin.cause, Cause::Read(address) if window::of(address) >= window::SHARED);
        let earlier = self.block.first_stored_doubt.filter(|_| is_kept);
        let mut origins = [origin].into_iter().chain(earlier);
        if origins.any(|origin| self.is_silenced(kind, Some(origin.op.info.number))) {
            return Ok(());
        }
        let explain = |origin: Origin| match origin.cause {
            Cause::Read(address) => format!("read at {}, {}", origin.op.info.site, self.describe(address)),
            _ => format!("made at {}", origin.op.info.site),
        };
        let fault =
            self.fault(kind, mask, &format!("{usage} {what}")).note(format!("the value was {}", explain(origin)));
        let earlier = earlier.map(|earlier| format!("it may have been computed from a value {}", explain(earlier)));
        Err(earlier.into_iter().fold(fault, Fault::note))
    }

    /// Faults if a row is in doubt in an active lane.
    pub fn require_certain(&mut self, row: Dst, mask: Mask, usage: &str) -> Outcome {
        match self.doubt(row.into()).map(|doubt| (doubt.bits.nonzero() & mask, doubt.origin)) {
            Some((doubtful, origin)) if doubtful != 0 => self.uninitialised(doubtful, usage, origin),
            _ => Ok(()),
        }
    }

    /// Comes before an operation that acts on its operands, and whose results are certain unless it says otherwise.
    pub fn require_certain_operands(&mut self, mask: Mask) -> Outcome {
        let info = &self.op.info;
        info.reads.iter().try_for_each(|&row| self.require_certain(row, mask, "an address or operand depends on"))?;
        info.writes.iter().for_each(|&row| self.set_doubt(row, mask, None));
        Ok(())
    }

    /// Runs a pure operation on the first values and, if an input is in doubt, on the second ones.
    /// `run` is told which; `brought` is a doubt that comes from other lanes.
    pub fn run_with_doubts(
        &mut self,
        active: Mask,
        mask: Mask,
        brought: Option<Doubt>,
        run: &dyn Fn(Regs, Mask, bool),
    ) -> Outcome {
        self.run_twice(active, [mask, mask ^ self.doubtful_guard() & active], brought, run)
    }

    /// The lanes in which the current operation's guard has another second value.
    fn doubtful_guard(&self) -> Mask {
        self.op.guard.and_then(|guard| self.doubt(guard.predicate.into())).map_or(0, |doubt| true_lanes(&doubt.bits))
    }

    /// Follows a doubtful branch with both values if its ways only compute until they meet, which makes it a selection.
    /// Returns where they meet.
    pub fn select_between_ways(&mut self, pc: usize, active: Mask) -> Outcome<Option<usize>> {
        let ops: &'static [Op] = &self.frame.code.ops;
        let (Action::Jump(_), Some(guard)) = (&ops[pc].action, ops[pc].guard) else { return Ok(None) };
        let doubt = self.doubt(guard.predicate.into()).filter(|doubt| doubt.bits.nonzero() & active != 0).copied();
        let Some((doubt, end)) = doubt.and_then(|doubt| Some((doubt, end_of_pure_ways(ops, pc)?))) else {
            return Ok(None);
        };
        // The lanes that reach each operation, by their first and by their second values.
        let mut reaching = vec![[0; 2]; end - pc + 1];
        reaching[0] = [active; 2];
        for (at, op) in ops[pc..end].iter().enumerate() {
            self.op = op;
            let [first, second] = reaching[at];
            let guarded = op.guarded_lanes(self.regs);
            let masks = [first & guarded, second & (guarded ^ self.doubtful_guard())];
            if let Action::Pure(run) = &op.action {
                self.run_twice(first | second, masks, Some(Doubt { computed: 0, ..doubt }), &|regs, mask, _| {
                    run(regs, mask)
                })?;
            }
            let next = if let Action::Jump(target) = op.action { target - pc } else { at + 1 };
            for (value, lanes) in [first, second].into_iter().enumerate() {
                reaching[next][value] |= masks[value];
                reaching[at + 1][value] |= lanes & !masks[value];
            }
        }
        Ok(Some(end))
    }

    fn run_twice(
        &mut self,
        active: Mask,
        [mask, second_mask]: [Mask; 2],
        brought: Option<Doubt>,
        run: &dyn Fn(Regs, Mask, bool),
    ) -> Outcome {
        let (op, regs) = (self.op, self.regs);
        let guard = op.guard.and_then(|guard| self.doubt(guard.predicate.into())).copied();
        let inputs = op.info.reads.iter().filter_map(|&row| self.doubt(row.into())).chain(&guard);
        let (mut origin, mut computed, mut unknown) = (brought.map(|doubt| doubt.origin), mask ^ second_mask, 0);
        for doubt in inputs.filter(|doubt| doubt.bits.nonzero() & active != 0) {
            origin = Some(doubt.origin);
            computed |= doubt.computed;
            unknown |= doubt.computed | Row::from_fn(|lane| truth(doubt.bits.0[lane] == DEFINED)).nonzero();
        }
        let Some(origin) = origin else {
            run(regs, mask, false);
            op.info.writes.iter().for_each(|&row| self.set_doubt(row, mask, None));
            return Ok(());
        };
        if op.info.flow != Flow::Moves && matches!(origin.cause, Cause::InFlight(_)) {
            self.uninitialised(active, "missing wait: a result is computed from", origin)?;
        }
        if op.info.flow != Flow::Moves || brought.is_some_and(|doubt| doubt.computed != 0) {
            computed = !0;
        }
        let second = self.second_values();
        run(regs, mask, false);
        run(second, second_mask, true);
        let forced = match op.info.flow {
            Flow::Compares => unknown & mask,
            Flow::Multiplies => unknown & mask & if matches!(origin.cause, Cause::Read(_)) { !0 } else { 0 },
            _ => 0,
        };
        for &row in &op.info.writes {
            let differing = regs.row(row.into()).xor(&second.row(row.into()));
            let bits = Row::from_fn(|lane| match op.info.flow {
                Flow::Multiplies if forced >> lane & 1 == 1 && differing.0[lane] == 0 => DEFINED,
                _ => differing.0[lane] | spread(forced, lane) & truth(op.info.flow == Flow::Compares),
            });
            self.set_doubt(row, mask | second_mask, Some(Doubt { bits, computed, origin }));
        }
        Ok(())
    }

    /// A frame that holds the second values of the rows that the current operation touches.
    fn second_values(&mut self) -> Regs {
        let rows = self.worker.second_frame.len().max(self.frame.code.rows);
        self.worker.second_frame.resize(rows, Row::ZERO);
        for &row in self.op.info.reads.iter().chain(&self.op.info.writes) {
            let value = self.regs.row(row.into()).xor(self.doubt(row.into()).map_or(&Row::ZERO, |doubt| &doubt.bits));
            self.worker.second_frame[row.0 as usize] = value;
        }
        // SAFETY: it is as large as the frame, and is resized only here.
        unsafe { Regs::new(&mut self.worker.second_frame) }
    }
}
