//! Allocating and freeing, and who owns each allocation.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use emu::memory::{Allocation, Kind};

use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine, State};
use crate::managed::Advice;
use crate::origin::Origin;
use crate::{graph, pool, stream};

const PITCH_ALIGNMENT: usize = 512;
const MAPPED: u32 = 2;
const WRITE_COMBINED: u32 = 4;

/// What the emulator does not know of an allocation that the program made.
pub(crate) struct Record {
    pub size: u64,
    pub context: Arc<Context>,
    pub origin: Origin,
    pub source: Source,
    pub flags: u32,
    pub advice: Advice,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Context,
    Pool(u64),
    Graph,
    Mapping,
}

impl Record {
    pub fn new(size: u64, context: Arc<Context>, origin: Origin, source: Source) -> Record {
        Record { size, context, origin, source, flags: 0, advice: Advice::default() }
    }
}

/// What a program can ask about an address.
pub struct Pointer {
    pub start: u64,
    pub size: u64,
    pub kind: Kind,
    pub device: usize,
    pub context: u64,
    pub pool: u64,
    pub flags: u32,
    pub is_mapping: bool,
}

/// Also knows of a graph's memory that is allocated in the order of calls, but not yet in time.
pub fn pointer(call: Call, address: u64) -> Option<Pointer> {
    let (found, state) = (call.machine.memory().find(address), call.state());
    let record = state.allocations.range(..=address).next_back().filter(|(start, it)| address - *start < it.size);
    let (start, size) = found.as_ref().map(|it| (it.start, it.size)).or(record.map(|(&start, it)| (start, it.size)))?;
    let context = record.map_or(&call.machine.primaries[call.device()], |(_, it)| &it.context);
    Some(Pointer {
        start,
        size,
        kind: found.map_or(Kind::Device, |found| found.kind),
        device: context.device,
        context: context.handle,
        pool: if let Some((_, Record { source: Source::Pool(pool), .. })) = record { *pool } else { 0 },
        flags: record.map_or(0, |(_, it)| it.flags) | MAPPED,
        is_mapping: record.is_some_and(|(_, it)| it.source == Source::Mapping),
    })
}

pub(crate) fn keep(machine: &Machine, state: &mut State, allocation: &Allocation, record: Record) {
    if machine.settings.checks {
        machine.console.catch_traps();
    }
    set_access(machine, state, allocation, &record);
    state.allocations.insert(allocation.start, record);
}

fn set_access(machine: &Machine, state: &State, allocation: &Allocation, record: &Record) {
    if allocation.kind == Kind::Device && machine.devices() > 1 {
        let mask = match record.source {
            Source::Context => record.context.inner().accessible_from,
            Source::Pool(pool) => state.pools.accessible_from(pool),
            Source::Graph => !0,
            Source::Mapping => return,
        };
        allocation.accessible_from.store(mask, Relaxed);
    }
}

/// Comes after a change of peers.
pub(crate) fn update_access(machine: &Machine) {
    let state = machine.state();
    for (&start, record) in &state.allocations {
        machine.memory().find(start).inspect(|allocation| set_access(machine, &state, allocation, record));
    }
}

pub(crate) fn create(call: Call, size: u64, kind: Kind, flags: u32) -> Status<Arc<Allocation>> {
    let context = call.context_outside_captures()?;
    let allocation = call.machine.memory().allocate(size, kind, call.name).ok_or(Error::MemoryAllocation)?;
    let record = Record { flags, ..Record::new(size, context, Origin::of(call), Source::Context) };
    keep(call.machine, &mut call.state(), &allocation, record);
    Ok(allocation)
}

/// The flags are those of the call for the kind.
pub fn allocate(call: Call, size: u64, kind: Kind, flags: u32) -> Status<u64> {
    call.context_outside_captures()?;
    let (are_flags_valid, kept) = match kind {
        Kind::Managed => (matches!(flags, 1 | 2), 0),
        _ => (flags < 8, flags & WRITE_COMBINED),
    };
    require(are_flags_valid && (size > 0 || call.is_runtime || kind == Kind::Pinned), Error::InvalidValue)?;
    if size == 0 { Ok(0) } else { Ok(create(call, size, kind, kept)?.start) }
}

/// Gives the start and the pitch.
pub fn allocate_rows(call: Call, width: usize, rows: usize) -> Status<(u64, usize)> {
    let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Error::MemoryAllocation)?;
    let start = allocate(call, pitch.saturating_mul(rows) as u64, Kind::Device, 0)?;
    Ok((start, if start == 0 { 0 } else { pitch }))
}

/// Forgets an allocation, which may live on until work that is under way has ended.
pub(crate) fn release(state: &mut State, start: u64) -> Status<Record> {
    let record = state.allocations.remove(&start).ok_or(Error::InvalidValue)?;
    match record.source {
        Source::Pool(pool) => pool::give_back(state, pool, start..start + record.size),
        Source::Graph => graph::memory::give_back(state, &record),
        Source::Context | Source::Mapping => {}
    }
    Ok(record)
}

pub(crate) fn discard(machine: &Machine, start: u64) {
    machine.watch.forget(start);
    let kinds = [Kind::Device, Kind::Heap, Kind::Array, Kind::Managed, Kind::Pinned, Kind::Registered];
    machine.memory().free(start, &kinds);
}

/// Waits for the device first, as the real call does.
pub fn free(call: Call, start: u64, kinds: &[Kind]) -> Status {
    let context = call.context_outside_captures()?;
    if start == 0 {
        return Ok(());
    }
    let is_own = |found: Pointer| kinds.contains(&found.kind) && !found.is_mapping;
    require(pointer(call, start).is_some_and(is_own), Error::InvalidValue)?;
    let owner = call.state().allocations.get(&start).ok_or(Error::InvalidValue)?.context.clone();
    for user in [&owner, &context] {
        stream::wait_for_context(call.machine, user)?;
    }
    release(&mut call.state(), start)?;
    discard(call.machine, start);
    call.machine.memory().blame_free(start, Arc::new(Origin::of(call)));
    Ok(())
}

pub(crate) fn free_all(machine: &Machine, context: &Context) {
    let is_own = |record: &Record| record.context.handle == context.handle && record.source == Source::Context;
    if context.fault().is_ok() {
        report_leaks(machine, is_own);
    }
    let own: Vec<_> = machine.state().allocations.extract_if(.., |_, record| is_own(record)).collect();
    own.iter().for_each(|&(start, _)| discard(machine, start));
    // The contexts share one heap.
    if machine.state().contexts.values().all(|other| other.handle == context.handle || !other.is_active()) {
        let heap = machine.memory().allocations().into_iter().filter(|allocation| allocation.kind == Kind::Heap);
        heap.for_each(|allocation| discard(machine, allocation.start));
    }
}

pub(crate) fn report_leaks(machine: &Machine, is_meant: impl Fn(&Record) -> bool) {
    if !machine.settings.reports_leaks {
        return;
    }
    let leak = |record: &Record| {
        let (place, call) = (record.origin.place(), record.origin.name());
        format!("{place}: error: leak: {} bytes from {call} are never released", record.size)
    };
    let mut leaks: Vec<_> = machine.state().allocations.values().filter(|it| is_meant(it)).map(leak).collect();
    let heap = machine.memory().allocations().into_iter().filter(|allocation| allocation.kind == Kind::Heap);
    let bytes: u64 = heap.map(|allocation| allocation.size).sum();
    leaks.extend(
        (bytes > 0).then(|| format!("warpcc: error: leak: {bytes} bytes from malloc in kernels are never released")),
    );
    leaks.iter().for_each(|leak| machine.accuse(leak));
}

pub fn register(call: Call, start: u64, size: u64, flags: u32) -> Status {
    let context = call.context_outside_captures()?;
    let is_own = pointer(call, start).is_none_or(|found| found.kind == Kind::Registered);
    require(start != 0 && size != 0 && flags < 16 && is_own, Error::InvalidValue)?;
    let allocation = call.machine.memory().register(start, size).ok_or(Error::HostMemoryAlreadyRegistered)?;
    keep(call.machine, &mut call.state(), &allocation, Record::new(size, context, Origin::of(call), Source::Context));
    Ok(())
}

pub fn unregister(call: Call, start: u64) -> Status {
    call.context_outside_captures()?;
    require(start != 0, Error::InvalidValue)?;
    pointer(call, start).ok_or(Error::HostMemoryNotRegistered)?;
    free(call, start, &[Kind::Registered])
}
