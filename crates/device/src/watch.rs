//! Checks the host's own loads and stores.
//!
//! Managed and pinned memory is mapped twice. When work has used some of it, the host's view of those pages is closed
//! until the host has waited for that work. An access then traps, and the emulator says whether it races.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use emu::{Clock, Operation};
use system::traps::{self, Access, Resume, Trap};

use crate::machine::{Machine, lock};
use crate::origin::Callers;
use crate::schedule::Point;

/// Each harmless access to a closed page costs two signals. After this many, pages stay open until the next work.
const STEPS: u32 = 2048;

#[derive(Default)]
pub(crate) struct Watch {
    inner: Mutex<Inner>,
    has_holds: AtomicBool,
}

#[derive(Default)]
struct Inner {
    /// All that any thread of the host has waited for. How those threads order themselves cannot be seen.
    clock: Clock,
    holds: Vec<Hold>,
    /// Pages that are open for one instruction.
    stepping: Vec<Range<usize>>,
    steps_left: u32,
}

struct Hold {
    allocation: u64,
    pages: Range<usize>,
    wrote: bool,
    actor: u64,
    tick: u64,
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Inner {
    /// Closes what the holds ask for within some pages that are open.
    fn close(&self, pages: &Range<usize>) {
        for (wrote, access) in [(false, Access::Read), (true, Access::None)] {
            let parts = self.holds.iter().filter(|hold| hold.wrote == wrote).map(|hold| overlap(&hold.pages, pages));
            parts.filter(|part| !part.is_empty()).for_each(|part| traps::protect(part, access));
        }
    }
}

impl Watch {
    pub fn clock(&self) -> Clock {
        lock(&self.inner).clock.clone()
    }

    pub fn knows(&self, point: &Point) -> bool {
        let known = self.clock();
        let mut all = known.clone();
        point.clock().is_some_and(|clock| {
            all.join(clock);
            all == known
        })
    }

    pub fn learn(&self, clock: &Clock) {
        let inner = &mut *lock(&self.inner);
        inner.clock.join(clock);
        let over: Vec<_> = inner.holds.extract_if(.., |hold| inner.clock.get(hold.actor) >= hold.tick).collect();
        over.iter().for_each(|hold| traps::protect(hold.pages.clone(), Access::All));
        over.iter().for_each(|hold| inner.close(&hold.pages));
        self.has_holds.store(!inner.holds.is_empty(), Relaxed);
    }

    pub fn hold(&self, machine: &Machine, operation: &Operation, bytes: Range<u64>, wrote: bool) {
        let is_mapped_twice = |it: &_| emu::memory::Allocation::host_pointer(it, bytes.start) as u64 != bytes.start;
        let Some(allocation) = machine.memory().find(bytes.start).filter(|it| is_mapped_twice(it)) else { return };
        let (pages, actor) = (traps::pages_of(bytes.start as usize..bytes.end as usize), operation.actor);
        let (mut inner, tick) = (lock(&self.inner), operation.clock.get(actor));
        if inner.clock.get(actor) >= tick {
            return;
        }
        machine.console.catch_traps();
        inner.holds.retain(|old| (old.actor, old.wrote, &old.pages) != (actor, wrote, &pages));
        inner.holds.push(Hold { allocation: allocation.start, pages: pages.clone(), wrote, actor, tick });
        inner.steps_left = STEPS;
        self.has_holds.store(true, Relaxed);
        if wrote { traps::protect(pages, Access::None) } else { inner.close(&pages) }
    }

    /// Comes before an allocation is freed.
    pub fn forget(&self, allocation: u64) {
        lock(&self.inner).holds.retain(|hold| hold.allocation != allocation);
    }
}

fn verb(writes: bool) -> &'static str {
    if writes { "write" } else { "read" }
}

fn stop(machine: &Machine, callers: Callers, address: u64, message: String, note: Option<String>) -> ! {
    let place = callers.place().unwrap_or_else(|| "warpcc".to_owned());
    let (note, memory) = (note.map(|it| format!("\n  {it}")).unwrap_or_default(), machine.memory().describe(address));
    machine.stop(&format_args!("{place}: error: {message}{note}\n  the address {address:#x} is {memory}"))
}

fn check(machine: &Machine, bytes: Range<u64>, writes: bool, callers: impl FnOnce() -> Callers) {
    let clock = machine.watch.clock();
    if let Some(other) = machine.memory().unordered_access(&clock, bytes.start, bytes.end - bytes.start, writes) {
        let (callers, verb) = (callers(), verb(writes));
        if !machine.memory().silences_race_at(&callers.place().unwrap_or_default()) {
            let message = format!("race with the device: the host has not waited before this {verb}");
            stop(machine, callers, bytes.start, message, Some(format!("the other is {other}")));
        }
    }
}

/// Handles a fault of the host's code, unless it has nothing to do with the device's memory.
pub fn on_trap(machine: &Machine, trap: &Trap) -> Option<Resume> {
    let (address, memory) = (trap.address as u64, machine.memory());
    let (callers, verb) = (|| Callers::from_instruction(trap.instruction), verb(trap.writes));
    let page = traps::pages_of(trap.address..trap.address + 1);
    // The rest of an allocation's last page is closed with it.
    match memory.find(address).or_else(|| memory.find(page.start as u64)) {
        Some(found) if found.kind == emu::memory::Kind::Registered => None,
        Some(found) if found.kind.is_host_visible() => {
            check(machine, address..address + 1, trap.writes, callers);
            let mut inner = lock(&machine.watch.inner);
            traps::protect(page.clone(), Access::All);
            inner.steps_left = inner.steps_left.saturating_sub(1);
            let steps = inner.steps_left > 0 && traps::CAN_STEP;
            inner.stepping.extend(steps.then_some(page));
            Some(if steps { Resume::Step } else { Resume::Run })
        }
        _ if memory.is_freed(address) => {
            stop(machine, callers(), address, format!("use after free: {verb} by the host"), None)
        }
        _ if system::memory::UNUSED_ADDRESSES.contains(&address) => {
            stop(machine, callers(), address, format!("illegal {verb} of device memory by the host"), None)
        }
        _ => None,
    }
}

/// Comes after the one instruction that [`Resume::Step`] lets run.
pub fn on_step(machine: &Machine) {
    let mut inner = lock(&machine.watch.inner);
    std::mem::take(&mut inner.stepping).iter().for_each(|page| inner.close(page));
}

/// A system call does not trap on a closed page, but fails. So its buffer is checked and opened first.
pub fn before_system_call(machine: &Machine, start: u64, length: u64, writes: bool) {
    if machine.watch.has_holds.load(Relaxed)
        && let Some(found) = machine.memory().find(start).filter(|it| it.host_pointer(start) as u64 != start)
        && found.kind.is_host_visible()
        && length > 0
    {
        let end = start.saturating_add(length).min(found.start + found.size);
        check(machine, start..end, writes, Callers::here);
        let (pages, mut inner) = (traps::pages_of(start as usize..end as usize), lock(&machine.watch.inner));
        let opened = inner.holds.extract_if(.., |hold| !overlap(&hold.pages, &pages).is_empty());
        opened.for_each(|hold| traps::protect(hold.pages, Access::All));
    }
}
