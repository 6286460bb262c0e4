//! Stream-ordered memory. No address is used twice, so that stale pointers are noticed: a pool only keeps accounts.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use emu::memory::Kind;
use rustc_hash::FxHashMap;

use crate::error::{Error, Status, require};
use crate::graph::memory as graph_memory;
use crate::machine::{Call, Machine, State, Table};
use crate::managed::Location;
use crate::memory::{self, Record, Source};
use crate::origin::Origin;
use crate::work::{Action, Block};
use crate::{capture, stream};

/// The step in which the real pools grow.
pub(crate) const CHUNK: u64 = 32 << 20;
const REMEMBERED_FREES: usize = 4096;
pub const PINNED: i32 = 1;
const MANAGED: i32 = 2;
const READ_AND_WRITE: i32 = 3;

/// The numbers of `cudaMemPoolAttr`. Those before the threshold are an `int`.
pub const THRESHOLD: usize = 4;
const RESERVED: usize = 5;
const RESERVED_HIGH: usize = 6;
const USED: usize = 7;
const USED_HIGH: usize = 8;

/// A `cudaMemPoolProps`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Properties {
    pub kind: i32,
    pub handle_types: i32,
    pub location: Location,
    security: u64,
    max_size: u64,
    rest: [u8; 56],
}

impl Properties {
    pub fn of_device(device: usize) -> Properties {
        let location = Location::of_ordinal(device as i32);
        Properties { kind: PINNED, handle_types: 0, location, security: 0, max_size: 0, rest: [0; 56] }
    }

    /// Gives the kind of memory, and the ordinal of its place.
    pub(crate) fn check(&self, machine: &Machine) -> Status<(Kind, i32)> {
        require(self.location.kind != 4, Error::InvalidValue)?;
        if self.handle_types != 0 {
            machine.lacks("memory that is shared between processes");
        }
        place(machine, self.kind, self.location).or(Err(Error::InvalidValue))
    }
}

fn place(machine: &Machine, kind: i32, location: Location) -> Status<(Kind, i32)> {
    match kind {
        PINNED => location.ordinal(machine).map(|it| (if it < 0 { Kind::Pinned } else { Kind::Device }, it)),
        MANAGED if location.kind == 0 => Ok((Kind::Managed, -2)),
        MANAGED => location.ordinal(machine).map(|ordinal| (Kind::Managed, ordinal)),
        _ => Err(Error::InvalidValue),
    }
}

struct Pool {
    kind: Kind,
    ordinal: i32,
    max_size: u64,
    accessible_from: u32,
    attributes: [u64; 9],
}

#[derive(Default)]
pub(crate) struct Pools {
    all: Table<Pool>,
    /// The default and the current pool of each place, and of whether it is managed.
    chosen: FxHashMap<(i32, bool), [u64; 2]>,
    freed: VecDeque<Range<u64>>,
}

impl Pools {
    /// A real pool keeps such memory mapped, so no call refuses it.
    pub fn has_freed(&self, address: u64) -> bool {
        self.freed.iter().any(|bytes| bytes.contains(&address))
    }

    fn add(&mut self, machine: &Machine, (kind, ordinal): (Kind, i32), max_size: u64) -> u64 {
        let accessible_from = u32::try_from(ordinal).map_or(0, |device| 1 << device);
        self.all
            .add(machine, Pool { kind, ordinal, max_size, accessible_from, attributes: [0, 1, 1, 1, 0, 0, 0, 0, 0] })
    }

    fn chosen(&mut self, machine: &Machine, place: (Kind, i32)) -> &mut [u64; 2] {
        let key = (place.1, place.0 == Kind::Managed);
        let standard = if self.chosen.contains_key(&key) { 0 } else { self.add(machine, place, 0) };
        self.chosen.entry(key).or_insert([standard; 2])
    }

    fn at(&mut self, pool: u64) -> Status<&mut Pool> {
        self.all.at_mut(pool).or(Err(Error::InvalidValue))
    }

    pub fn accessible_from(&self, pool: u64) -> u32 {
        self.all.get(&pool).map_or(!0, |pool| pool.accessible_from)
    }

    /// Comes when the host has waited.
    pub fn shrink(&mut self) {
        self.all.values_mut().for_each(|pool| pool.trim(pool.attributes[THRESHOLD]));
    }
}

impl Pool {
    fn trim(&mut self, kept: u64) {
        let reserved = self.attributes[RESERVED];
        self.attributes[RESERVED] = kept.min(reserved).max(self.attributes[USED]).next_multiple_of(CHUNK);
    }
}

/// The default and the current pool.
pub fn chosen(call: Call, location: Location, kind: i32) -> Status<[u64; 2]> {
    let place = place(call.machine, kind, location)?;
    Ok(*call.state().pools.chosen(call.machine, place))
}

pub fn of_device(call: Call, ordinal: i32) -> Status<[u64; 2]> {
    chosen(call, Location { kind: Location::DEVICE, id: ordinal }, PINNED)
}

pub fn choose(call: Call, location: Location, kind: i32, pool: u64) -> Status {
    let (place, pools) = (place(call.machine, kind, location)?, &mut call.state().pools);
    require(pools.at(pool).is_ok_and(|pool| (pool.kind, pool.ordinal) == place), Error::InvalidValue)?;
    pools.chosen(call.machine, place)[1] = pool;
    Ok(())
}

pub fn create(call: Call, properties: Properties) -> Status<u64> {
    let place = properties.check(call.machine)?;
    Ok(call.state().pools.add(call.machine, place, properties.max_size))
}

pub fn destroy(call: Call, pool: u64) -> Status {
    let pools = &mut call.state().pools;
    require(pools.chosen.values().all(|[standard, _]| *standard != pool), Error::InvalidValue)?;
    pools.chosen.values_mut().filter(|[_, current]| *current == pool).for_each(|pair| pair[1] = pair[0]);
    pools.all.take(pool).map(drop).or(Err(Error::InvalidValue))
}

pub fn attribute(call: Call, pool: u64, which: usize) -> Status<u64> {
    call.state().pools.at(pool)?.attributes.get(which).copied().filter(|_| which > 0).ok_or(Error::InvalidValue)
}

pub fn set_attribute(call: Call, pool: u64, which: usize, value: u64) -> Status {
    let mut state = call.state();
    let attributes = &mut state.pools.at(pool)?.attributes;
    attributes[which.min(USED_HIGH)] = match which {
        1..=THRESHOLD => value,
        RESERVED_HIGH | USED_HIGH if value == 0 => attributes[which - 1],
        _ => return Err(Error::InvalidValue),
    };
    Ok(())
}

pub fn trim(call: Call, pool: u64, kept: u64) -> Status {
    call.state().pools.at(pool).map(|pool| pool.trim(kept))
}

pub fn access(call: Call, pool: u64, location: Location) -> Status<i32> {
    let (ordinal, mut state) = (location.ordinal(call.machine)?, call.state());
    let pool = state.pools.at(pool)?;
    let has_access = if ordinal < 0 { pool.kind != Kind::Device } else { pool.accessible_from >> ordinal & 1 == 1 };
    Ok(if has_access { READ_AND_WRITE } else { 0 })
}

pub fn set_access(call: Call, pool: u64, location: Location, flags: i32) -> Status {
    let (ordinal, mut state) = (location.ordinal(call.machine)?, call.state());
    let (pool, bit) = (state.pools.at(pool)?, u32::try_from(ordinal).map_or(0, |device| 1 << device));
    match flags {
        0 if ordinal == pool.ordinal => return Err(Error::InvalidDevice),
        0 => pool.accessible_from &= !bit,
        1 => return Err(Error::NotSupported),
        READ_AND_WRITE => pool.accessible_from |= bit,
        _ => return Err(Error::InvalidValue),
    }
    drop(state);
    memory::update_access(call.machine);
    Ok(())
}

pub(crate) fn give_back(state: &mut State, pool: u64, bytes: Range<u64>) {
    state.pools.all.get_mut(&pool).into_iter().for_each(|pool| pool.attributes[USED] -= bytes.end - bytes.start);
    state.pools.freed.truncate(REMEMBERED_FREES - 1);
    state.pools.freed.push_front(bytes);
}

/// Without a pool, from the current one of the stream's device.
pub fn allocate(call: Call, size: u64, pool: Option<u64>, stream: u64) -> Status<u64> {
    let (context, machine) = (stream::context(call, stream)?, call.machine);
    let handle = pool.map_or_else(|| of_device(call, context.device as i32).map(|[_, current]| current), Ok)?;
    let (kind, used, most) = call.state().pools.at(handle).map(|it| (it.kind, it.attributes[USED], it.max_size))?;
    if size == 0 {
        return Ok(0);
    } else if capture::is_capturing(call, stream)? {
        let block = graph_memory::reserve(call, size)?;
        return stream::submit(call, stream, Action::Allocate(block.clone())).map(|_| block.start);
    }
    capture::forbid_unsafe_call(call)?;
    require(most == 0 || used.saturating_add(size) <= most.next_multiple_of(CHUNK), Error::MemoryAllocation)?;
    let allocation = machine.memory().allocate(size, kind, call.name).ok_or(Error::MemoryAllocation)?;
    let (origin, mut state) = (Origin::of(call), call.state());
    let attributes = &mut state.pools.at(handle)?.attributes;
    attributes[USED] += size;
    attributes[RESERVED] = attributes[RESERVED].max(attributes[USED].next_multiple_of(CHUNK));
    [RESERVED_HIGH, USED_HIGH].iter().for_each(|&high| attributes[high] = attributes[high].max(attributes[high - 1]));
    memory::keep(machine, &mut state, &allocation, Record::new(size, context, origin.clone(), Source::Pool(handle)));
    drop(state);
    let start = allocation.start;
    stream::submit(call, stream, Action::Allocate(Arc::new(Block { start, size, origin }))).map(|_| start)
}

pub fn free(call: Call, start: u64, stream: u64) -> Status {
    if capture::is_capturing(call, stream)? && start != 0 {
        return stream::submit(call, stream, graph_memory::release(call, start)?).map(drop);
    } else if start == 0 {
        return Ok(());
    }
    capture::forbid_unsafe_call(call)?;
    let found = memory::pointer(call, start).ok_or(Error::InvalidValue)?;
    if found.pool == 0 && found.start == start {
        require(found.kind != Kind::Managed, Error::NotSupported)?;
        require(found.kind == Kind::Device && !found.is_mapping, Error::InvalidValue)?;
    }
    let size = memory::release(&mut call.state(), start)?.size;
    stream::submit(call, stream, Action::Free(Arc::new(Block { start, size, origin: Origin::of(call) }))).map(drop)
}
