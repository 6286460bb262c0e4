//! Advice about managed memory. That has only one place to be, so advice is only checked and remembered.

use emu::memory::Kind;

use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine};
use crate::work::Action;
use crate::{capture, memory, stream};

const HOST: i32 = -1;
const NOWHERE: i32 = -2;

/// A `cudaMemLocation`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Location {
    pub kind: i32,
    pub id: i32,
}

impl Location {
    pub const DEVICE: i32 = 1;
    const HOST: i32 = 2;

    /// As calls before CUDA 12.2 name it.
    pub fn of_ordinal(id: i32) -> Location {
        if id == HOST { Location { kind: Location::HOST, id: 0 } } else { Location { kind: Location::DEVICE, id } }
    }

    pub(crate) fn ordinal(self, machine: &Machine) -> Status<i32> {
        match self.kind {
            Location::DEVICE => machine.device(self.id).map(|_| self.id),
            2..=4 => Ok(HOST),
            _ => Err(Error::InvalidValue),
        }
    }
}

/// It holds for a whole allocation.
#[derive(Clone, Default)]
pub(crate) struct Advice {
    is_read_mostly: bool,
    preferred: Option<i32>,
    accessed_by: Vec<i32>,
    prefetched: Option<i32>,
}

fn with_advice<R>(call: Call, address: u64, size: u64, use_it: impl FnOnce(&mut Advice) -> Status<R>) -> Status<R> {
    call.context()?;
    let found = call.machine.memory().find(address).filter(|it| it.kind == Kind::Managed && it.holds(address, size));
    let start = found.filter(|_| size > 0).ok_or(Error::InvalidValue)?.start;
    // A managed variable has no record.
    use_it(call.state().allocations.get_mut(&start).map_or(&mut Advice::default(), |record| &mut record.advice))
}

pub fn advise(call: Call, address: u64, size: u64, what: i32, location: Location) -> Status {
    let place = location.ordinal(call.machine).or(Err(Error::InvalidValue));
    with_advice(call, address, size, |advice| {
        match what {
            1 | 2 => advice.is_read_mostly = what == 1,
            3 => advice.preferred = Some(place?),
            4 => advice.preferred = None,
            5 | 6 => {
                let place = place?;
                advice.accessed_by.retain(|&other| other != place);
                advice.accessed_by.extend((what == 5).then_some(place));
            }
            _ => return Err(Error::InvalidValue),
        }
        Ok(())
    })
}

pub fn prefetch(call: Call, address: u64, size: u64, location: Location, flags: u32, stream: u64) -> Status {
    capture::forbid_in_stream(call, stream).and(require(flags == 0, Error::InvalidValue))?;
    let place = location.ordinal(call.machine)?;
    with_advice(call, address, size, |advice| Ok(advice.prefetched.replace(place)))?;
    stream::submit(call, stream, Action::Empty).map(drop)
}

pub fn attach(call: Call, stream: u64, address: u64, size: u64, flags: u32) -> Status {
    capture::forbid_in_stream(call, stream)?;
    let found = memory::pointer(call, address).filter(|found| found.kind == Kind::Managed && found.start == address);
    let is_whole = found.is_some_and(|found| size == 0 || size == found.size);
    require(is_whole && matches!(flags, 1 | 2 | 4), Error::InvalidValue)?;
    stream::submit(call, stream, Action::Empty).map(drop)
}

/// The integers of a `cudaMemRangeAttribute` that fill `room` bytes.
pub fn attribute(call: Call, address: u64, size: u64, which: i32, room: usize) -> Status<Vec<i32>> {
    require(room == 4 || (which == 3 && room > 0 && room.is_multiple_of(4)), Error::InvalidValue)?;
    let kind = |place: Option<i32>| place.map_or(0, |place| Location::of_ordinal(place).kind);
    let mut values = with_advice(call, address, size, |advice| match which {
        1 => Ok(vec![advice.is_read_mostly.into()]),
        2 | 6 => Ok(advice.preferred.into_iter().collect()),
        3 => Ok(advice.accessed_by.clone()),
        4 | 8 => Ok(advice.prefetched.into_iter().collect()),
        5 => Ok(vec![kind(advice.preferred)]),
        7 => Ok(vec![kind(advice.prefetched)]),
        _ => Err(Error::InvalidValue),
    })?;
    values.resize(room / 4, NOWHERE);
    Ok(values)
}
