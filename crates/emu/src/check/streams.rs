//! Races between launches, copies, frees and the host. The caller orders its operations by vector clocks, and each
//! allocation remembers which of its bytes the latest ones touched.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::code::Site;
use crate::fault::{Fault, FaultKind, Outcome, demangled, placement, verb};
use crate::memory::{Allocation, Memory};
use crate::{Kernel, lock};

/// An allocation forgets the operations before these.
const REMEMBERED_VISITS: usize = 64;

/// For each actor, such as a stream, the number of its operations that are known to be over.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clock(SmallVec<[(u64, u64); 4]>);

impl Clock {
    pub fn get(&self, actor: u64) -> u64 {
        self.0.binary_search_by_key(&actor, |entry| entry.0).map_or(0, |at| self.0[at].1)
    }

    fn raise(&mut self, actor: u64, tick: u64) {
        match self.0.binary_search_by_key(&actor, |entry| entry.0) {
            Ok(at) => self.0[at].1 = self.0[at].1.max(tick),
            Err(at) => self.0.insert(at, (actor, tick)),
        }
    }

    pub fn tick(&mut self, actor: u64) {
        self.raise(actor, self.get(actor) + 1);
    }

    pub fn join(&mut self, other: &Clock) {
        other.0.iter().for_each(|&(actor, tick)| self.raise(actor, tick));
    }

    fn follows(&self, operation: &Operation) -> bool {
        self.get(operation.actor) >= operation.clock.get(operation.actor)
    }
}

impl FromIterator<(u64, u64)> for Clock {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(ticks: I) -> Clock {
        let mut clock = Clock::default();
        ticks.into_iter().for_each(|(actor, tick)| clock.raise(actor, tick));
        clock
    }
}

/// A launch, copy, fill or free.
#[derive(Clone)]
pub struct Operation {
    pub actor: u64,
    /// It counts the operation itself.
    pub clock: Clock,
    /// As in "the write by ...". For a launch it follows the kernel's name and line.
    pub name: Arc<dyn Display + Send + Sync>,
}

impl Operation {
    /// One that takes no part in the check.
    pub fn unordered() -> Operation {
        Operation::named("")
    }

    pub(crate) fn named(name: &'static str) -> Operation {
        Operation { actor: 0, clock: Clock::default(), name: Arc::new(name) }
    }

    fn takes_part(&self) -> bool {
        self.clock.get(self.actor) > 0
    }

    fn is(&self, other: &Operation) -> bool {
        self.actor == other.actor && self.clock.get(self.actor) == other.clock.get(other.actor)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    Free,
}

/// Bytes that were touched in one way by one instruction.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Stretch {
    pub bytes: Range<u64>,
    /// Atomic or volatile.
    pub strong: bool,
    /// An index in the visit's sites.
    pub site: u32,
}

/// What one operation did to one allocation. Each list is in the order of its starts.
#[derive(Clone)]
pub(crate) struct Visit {
    pub operation: Operation,
    /// A kernel's symbol, and its instructions.
    pub kernel: Option<(Arc<str>, Vec<Site>)>,
    pub reads: Vec<Stretch>,
    pub writes: Vec<Stretch>,
    pub frees: bool,
    /// Whether the kernel raised a flag.
    pub signals: bool,
}

pub(crate) type Visits = Vec<Visit>;

/// Order that kernels made for themselves through flags.
#[derive(Default)]
pub(crate) struct Signals {
    /// The running kernels that have raised a flag. They have recorded no visit yet.
    raising: Vec<Operation>,
    /// Each kernel that waited for a flag, and what it may have learnt.
    learnt: Vec<(Operation, Clock)>,
}

/// One side of a conflict.
#[derive(Clone, Copy)]
struct Side<'a> {
    visit: &'a Visit,
    stretch: &'a Stretch,
    writes: bool,
}

impl Side<'_> {
    fn site(&self) -> Option<&Site> {
        self.visit.kernel.as_ref().map(|(_, sites)| &sites[self.stretch.site as usize])
    }

    fn describe(&self) -> String {
        let (what, name) = (if self.visit.frees { "free" } else { verb(self.writes) }, &self.visit.operation.name);
        match self.visit.kernel.as_ref().zip(self.site()) {
            Some(((kernel, _), site)) => format!("the {what} at {site} in kernel {}, from {name}", demangled(kernel)),
            None => format!("the {what} by {name}"),
        }
    }
}

fn overlapping<'a>(a: &'a [Stretch], b: &'a [Stretch]) -> impl Iterator<Item = (&'a Stretch, &'a Stretch)> {
    let (mut i, mut j) = (0, 0);
    let steps = std::iter::from_fn(move || {
        let pair = (a.get(i)?, b.get(j)?);
        *(if pair.0.bytes.end <= pair.1.bytes.end { &mut i } else { &mut j }) += 1;
        Some(pair)
    });
    steps.filter(|(a, b)| a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end)
}

impl Visit {
    pub fn of_range(operation: Operation, bytes: Range<u64>, usage: Use) -> Visit {
        let all = vec![Stretch { bytes, strong: false, site: 0 }];
        let (reads, writes) = if usage == Use::Read { (all, Vec::new()) } else { (Vec::new(), all) };
        Visit { operation, kernel: None, reads, writes, frees: usage == Use::Free, signals: false }
    }

    /// The stretches' sites are the numbers of the kernel's operations.
    pub fn of_kernel(kernel: &Kernel, operation: &Operation, [mut reads, mut writes]: [Vec<Stretch>; 2]) -> Visit {
        let (mut numbers, mut sites) = (FxHashMap::default(), Vec::new());
        for stretch in reads.iter_mut().chain(&mut writes) {
            stretch.site = *numbers.entry(stretch.site).or_insert_with(|| {
                sites.push(kernel.program.site(stretch.site).clone());
                sites.len() as u32 - 1
            });
        }
        let kernel = Some((kernel.name().into(), sites));
        Visit { operation: operation.clone(), kernel, reads, writes, frees: false, signals: false }
    }

    fn list(&self, writes: bool) -> &[Stretch] {
        if writes { &self.writes } else { &self.reads }
    }

    /// A strong read is a look at a flag or counter, which anything but a free may change.
    fn conflicts<'a>(&'a self, other: &'a Visit) -> impl Iterator<Item = [Side<'a>; 2]> {
        let pairs = [(true, true), (true, false), (false, true)].into_iter().flat_map(move |(own, others)| {
            overlapping(self.list(own), other.list(others)).map(move |(a, b)| {
                [Side { visit: self, stretch: a, writes: own }, Side { visit: other, stretch: b, writes: others }]
            })
        });
        pairs.filter(|sides| {
            let peeks = sides.iter().any(|side| side.stretch.strong && !side.writes);
            self.frees || other.frees || !(peeks || sides.iter().all(|side| side.stretch.strong))
        })
    }

    /// Takes in a later row of the same copy.
    fn absorbs(&mut self, later: &Visit) -> bool {
        let fits = |own: &[Stretch], new: &[Stretch]| {
            own.last().zip(new.first()).is_none_or(|(last, first)| last.bytes.end <= first.bytes.start)
        };
        let absorbs = self.kernel.is_none() && later.kernel.is_none() && self.operation.is(&later.operation);
        let absorbs = absorbs && fits(&self.reads, &later.reads) && fits(&self.writes, &later.writes);
        if absorbs {
            self.reads.extend_from_slice(&later.reads);
            self.writes.extend_from_slice(&later.writes);
        }
        absorbs
    }
}

impl Memory {
    /// Records a range that a copy, fill or free is about to use, and reports a race on it.
    pub fn touch(&self, address: u64, length: u64, usage: Use, operation: &Operation) -> Outcome {
        self.pieces([address], length).filter(|_| self.checks).try_for_each(|([start], length)| {
            let visit = Visit::of_range(operation.clone(), start..start.saturating_add(length), usage);
            self.find(start).map_or(Ok(()), |allocation| self.record(&allocation, visit))
        })
    }

    /// Describes a recorded access that the host's would race with. The host may well be using flags and atomics.
    pub fn unordered_access(&self, clock: &Clock, address: u64, length: u64, writes: bool) -> Option<String> {
        let (allocation, clock) = (self.find(address)?, self.with_learnt(clock));
        let usage = if writes { Use::Write } else { Use::Read };
        let own = Visit::of_range(Operation::unordered(), address..address + length, usage);
        let visits = lock(&allocation.visits);
        let unordered = visits.iter().rev().filter(|visit| !clock.follows(&visit.operation));
        let mut conflicts = unordered.flat_map(|visit| own.conflicts(visit));
        conflicts.find(|sides| !self.silences(sides)).map(|[_, other]| other.describe())
    }

    fn with_learnt(&self, clock: &Clock) -> Clock {
        let mut clock = clock.clone();
        for (waiter, learnt) in &lock(&self.signals).learnt {
            if clock.follows(waiter) {
                clock.join(learnt);
            }
        }
        clock
    }

    /// A kernel raises a flag, which another may be waiting for, or has ended after raising one.
    pub(crate) fn note_signal(&self, operation: &Operation, is_running: bool) {
        let raising = &mut lock(&self.signals).raising;
        raising.retain(|other| !other.is(operation));
        raising.extend(is_running.then(|| operation.clone()));
    }

    /// Orders a kernel that looks at flags, and all that follows it, after whatever may have raised them. One that
    /// `loops` may wait for any write.
    pub(crate) fn note_wait(&self, waiter: &Operation, loops: bool, watched: &[(Arc<Allocation>, Visit)]) {
        let mut learnt = Clock::default();
        let is_other = |other: &&Operation| !other.is(waiter);
        lock(&self.signals).raising.iter().filter(is_other).for_each(|other| learnt.join(&other.clock));
        for (allocation, visit) in watched {
            for other in lock(&allocation.visits).iter().filter(|other| !waiter.clock.follows(&other.operation)) {
                let mut pairs = [false, true].into_iter().flat_map(|list| overlapping(visit.list(list), &other.writes));
                if (loops || other.signals) && pairs.any(|(own, _)| own.strong) {
                    learnt.join(&other.operation.clock);
                }
            }
        }
        let mut signals = lock(&self.signals);
        if learnt == Clock::default() {
            return;
        }
        if signals.learnt.len() == REMEMBERED_VISITS {
            // Crediting a later lesson to an earlier kernel only adds order.
            let earlier = signals.learnt.iter_mut().rev().find(|(other, _)| waiter.clock.follows(other));
            if let Some((_, earlier)) = earlier {
                return earlier.join(&learnt);
            }
        }
        signals.learnt.push((waiter.clone(), learnt));
    }

    fn silences(&self, sides: &[Side; 2]) -> bool {
        let sites: Vec<&Site> = sides.iter().filter_map(Side::site).collect();
        let kernels: Vec<&str> = sides.iter().filter_map(|side| Some(&*side.visit.kernel.as_ref()?.0)).collect();
        self.is_silenced(FaultKind::Race, &sites, &kernels)
    }

    pub(crate) fn record(&self, allocation: &Allocation, mut visit: Visit) -> Outcome {
        if !visit.operation.takes_part() {
            return Ok(());
        }
        visit.operation.clock = self.with_learnt(&visit.operation.clock);
        self.record_among(&mut lock(&allocation.visits), allocation, visit)
    }

    /// `parent` holds the accesses that the thread which queued some work had not heard of.
    pub(crate) fn check_parent(&self, allocation: &Allocation, parent: &Visit, child: &Visit) -> Outcome {
        let message = "race with a child: nothing orders this access before the launch or copy that uses its memory";
        let sides = parent.conflicts(child).find(|sides| !self.silences(sides));
        sides.map_or(Ok(()), |sides| Err(report(allocation, sides, message)))
    }

    pub(crate) fn record_among(&self, visits: &mut Visits, allocation: &Allocation, visit: Visit) -> Outcome {
        let own = &visit.operation;
        let is_unordered = |other: &&Visit| !own.clock.follows(&other.operation) && !other.operation.clock.follows(own);
        let conflicts = visits.iter().rev().filter(is_unordered).flat_map(|other| visit.conflicts(other));
        if let Some(sides) = { conflicts }.find(|sides| !self.silences(sides)) {
            let message = "race between streams: no event or wait orders two uses of the same memory";
            return Err(report(allocation, sides, message));
        }
        if !visits.last_mut().is_some_and(|last| last.absorbs(&visit)) {
            let repeats = |old: &Visit| old.reads == visit.reads && old.writes == visit.writes;
            visits.retain(|old| !(own.clock.follows(&old.operation) && repeats(old)));
            if visits.len() == REMEMBERED_VISITS {
                visits.remove(0);
            }
            visits.push(visit);
        }
        Ok(())
    }
}

fn report(allocation: &Allocation, sides: [Side; 2], race: &str) -> Box<Fault> {
    let place = sides.iter().find_map(Side::site).map_or("warpcc".to_owned(), Site::own_position);
    let (kind, message) = match sides.iter().any(|side| side.visit.frees) {
        true => (FaultKind::IllegalAddress, "use after free: nothing orders a use of memory before its free"),
        false => (FaultKind::Race, race),
    };
    let address = sides[0].stretch.bytes.start.max(sides[1].stretch.bytes.start);
    Fault::new(kind, place, message)
        .note(format!("one is {}", sides[0].describe()))
        .note(format!("the other is {}", sides[1].describe()))
        .note(format!("the memory is {}", placement(address, allocation.start, allocation.size, &allocation.label)))
}
