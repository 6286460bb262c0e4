//! Addresses and memory that a program gets apart, and maps to each other.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use emu::memory::{Allocation, Kind};

use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine, Table};
use crate::managed::Location;
use crate::memory::{self, Record, Source};
use crate::origin::Origin;
use crate::{context, pool};

pub const GRANULARITY: u64 = 2 << 20;
const READ: u32 = 1;
const READ_AND_WRITE: u32 = 3;

/// A `CUmemAllocationProp`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Properties {
    kind: i32,
    handle_types: i32,
    location: Location,
    rest: [u64; 2],
}

struct Physical {
    memory: Arc<Allocation>,
    properties: Properties,
    /// Each mapping counts too.
    references: u32,
}

struct Mapping {
    view: Arc<Allocation>,
    handle: u64,
    /// The masks of the devices that may read, and of those that may write.
    access: [u32; 2],
}

#[derive(Default)]
pub(crate) struct Space {
    /// The size, by the start.
    reserved: BTreeMap<u64, u64>,
    physical: Table<Physical>,
    mappings: BTreeMap<u64, Mapping>,
}

impl Space {
    fn physical(&mut self, handle: u64) -> Status<&mut Physical> {
        self.physical.at_mut(handle).or(Err(Error::InvalidValue))
    }

    fn mapping(&self, address: u64) -> Status<&Mapping> {
        let below = self.mappings.range(..=address).next_back().map(|(_, mapping)| mapping);
        below.filter(|mapping| mapping.view.holds(address, 1)).ok_or(Error::InvalidValue)
    }

    /// The starts and the total size of the mappings in a range, none of which may reach out of it.
    fn within(&self, start: u64, size: u64) -> Status<(Vec<u64>, u64)> {
        let end = whole_pages(start, size)?;
        let is_cut = |at: u64| self.mapping(at).is_ok_and(|mapping| mapping.view.start != at);
        require(!is_cut(start) && !is_cut(end), Error::InvalidValue)?;
        let found = self.mappings.range(start..end);
        Ok((found.clone().map(|(&start, _)| start).collect(), found.map(|(_, mapping)| mapping.view.size).sum()))
    }

    fn release(&mut self, machine: &Machine, handle: u64) -> Status {
        let physical = self.physical(handle)?;
        physical.references -= 1;
        if physical.references == 0 {
            memory::discard(machine, self.physical.take(handle)?.memory.start);
        }
        Ok(())
    }
}

/// Gives the end.
fn whole_pages(start: u64, size: u64) -> Status<u64> {
    start
        .checked_add(size)
        .filter(|_| size > 0 && (start | size).is_multiple_of(GRANULARITY))
        .ok_or(Error::InvalidValue)
}

impl Properties {
    /// Gives the device.
    pub fn check(&self, machine: &Machine) -> Status<i32> {
        require(self.kind == pool::PINNED, Error::InvalidValue)?;
        // The device's attributes promise neither the host's memory nor handles for other processes.
        self.location
            .ordinal(machine)
            .and_then(|ordinal| require(ordinal >= 0 && self.handle_types == 0, Error::NotSupported).map(|()| ordinal))
    }
}

/// The address that the program hints at is never free, since there are gaps around all that is reserved.
pub fn reserve(call: Call, size: u64, align: u64, hint: u64) -> Status<u64> {
    whole_pages(hint, size).and(require(align.count_ones() <= 1, Error::InvalidValue))?;
    let start = call.machine.memory().reserve(size, align.max(GRANULARITY)).ok_or(Error::MemoryAllocation)?;
    call.state().space.reserved.insert(start, size);
    Ok(start)
}

pub fn free_addresses(call: Call, start: u64, size: u64) -> Status {
    let space = &mut call.state().space;
    require(space.reserved.get(&start) == Some(&size) && space.within(start, size)?.1 == 0, Error::InvalidValue)?;
    space.reserved.remove(&start);
    Ok(())
}

pub fn create(call: Call, size: u64, properties: Properties) -> Status<u64> {
    whole_pages(0, size).and(properties.check(call.machine))?;
    let memory = call.machine.memory().allocate(size, Kind::Device, call.name).ok_or(Error::MemoryAllocation)?;
    Ok(call.state().space.physical.add(call.machine, Physical { memory, properties, references: 1 }))
}

pub fn release(call: Call, handle: u64) -> Status {
    call.state().space.release(call.machine, handle)
}

pub fn retain(call: Call, address: u64) -> Status<u64> {
    let space = &mut call.state().space;
    let handle = space.mapping(address)?.handle;
    space.physical(handle).map(|physical| physical.references += 1).map(|()| handle)
}

pub fn properties(call: Call, handle: u64) -> Status<Properties> {
    Ok(call.state().space.physical(handle)?.properties)
}

pub fn map(call: Call, start: u64, size: u64, offset: u64, handle: u64) -> Status {
    let (machine, mut state) = (call.machine, call.state());
    let Physical { memory, properties, .. } = state.space.physical(handle)?;
    let (memory, owner) = (memory.clone(), context::primary(machine, properties.location.id)?.clone());
    require(size > 0, Error::InvalidValue).and(require((offset, size) == (0, memory.size), Error::NotSupported))?;
    let (taken, reservation) = (state.space.within(start, size)?.1, state.space.reserved.range(..=start).next_back());
    require(taken == 0 && reservation.is_some_and(|(first, room)| start + size <= first + room), Error::InvalidValue)?;
    state.space.physical(handle)?.references += 1;
    let view = machine.memory().map(start, &memory, call.name);
    memory::keep(machine, &mut state, &view, Record::new(size, owner, Origin::of(call), Source::Mapping));
    state.space.mappings.insert(start, Mapping { view, handle, access: [0; 2] });
    Ok(())
}

pub fn unmap(call: Call, start: u64, size: u64) -> Status {
    let mut state = call.state();
    for start in state.space.within(start, size)?.0 {
        memory::release(&mut state, start)?;
        memory::discard(call.machine, start);
        call.machine.memory().blame_free(start, Arc::new(Origin::of(call)));
        let handle = state.space.mappings.remove(&start).map_or(0, |mapping| mapping.handle);
        state.space.release(call.machine, handle)?;
    }
    Ok(())
}

fn device_bit(call: Call, location: Location) -> Status<u32> {
    let ordinal = location.ordinal(call.machine).or(Err(Error::InvalidValue))?;
    u32::try_from(ordinal).map(|device| 1 << device).or(Err(Error::NotSupported))
}

pub fn set_access(call: Call, start: u64, size: u64, location: Location, flags: u32) -> Status {
    let (bit, space) = (device_bit(call, location)?, &mut call.state().space);
    require(space.within(start, size)?.1 == size && matches!(flags, 0 | READ | READ_AND_WRITE), Error::InvalidValue)?;
    for (_, Mapping { view, access, .. }) in space.mappings.range_mut(start..start + size) {
        *access = [0, 1].map(|right| access[right] & !bit | if flags >> right & 1 == 1 { bit } else { 0 });
        call.machine.memory().set_access(view, *access);
    }
    Ok(())
}

pub fn access(call: Call, address: u64, location: Location) -> Status<u64> {
    let (bit, [reads, writes]) = (device_bit(call, location)?, call.state().space.mapping(address)?.access);
    Ok(u64::from(reads & bit != 0) | u64::from(writes & bit != 0) << 1)
}

/// Where the bytes that a copy may use from a mapping on end.
pub(crate) fn usable_end(machine: &Machine, start: u64) -> u64 {
    let found = machine.memory().find(start).filter(|view| view.accessible_from.load(Relaxed) != 0);
    found.map_or(start, |view| machine.memory().end_of(&view))
}
