//! Batches of waits for values in memory, and writes of values, in the order of a stream.

use std::sync::Arc;

use crate::error::{Error, Status, require};
use crate::machine::Call;
use crate::memory;
use crate::origin::Origin;
use crate::work::Action;

/// The numbers of `CUstreamBatchMemOpType`.
pub const WAIT_32: u32 = 1;
pub const WRITE_32: u32 = 2;
const FLUSH: u32 = 3;
pub const WAIT_64: u32 = 4;
pub const WRITE_64: u32 = 5;
const BARRIER: u32 = 6;

/// A `CUstreamBatchMemOpParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Step {
    kind: u32,
    pub(crate) address: u64,
    pub(crate) value: u64,
    flags: u32,
    rest: [u64; 2],
}

pub struct Batch {
    pub steps: Vec<Step>,
    pub(crate) origin: Origin,
}

impl Step {
    pub fn new(kind: u32, address: u64, value: u64, flags: u32) -> Step {
        Step { kind, address, value, flags, rest: [0; 2] }
    }

    pub(crate) fn waits(&self) -> bool {
        matches!(self.kind, WAIT_32 | WAIT_64)
    }

    /// Nothing for a barrier.
    pub(crate) fn bytes(&self) -> Option<u64> {
        (self.kind != BARRIER).then_some(if self.kind < FLUSH { 4 } else { 8 })
    }

    /// Whether a wait is over, by its `CUstreamWaitValue_flags`.
    pub(crate) fn is_met_by(&self, seen: u64) -> bool {
        let spare = 64 - 8 * self.bytes().unwrap_or(8);
        let (seen, value) = (seen << spare, self.value << spare);
        let tests =
            [seen.wrapping_sub(value) as i64 >= 0, seen == value, seen & value != 0, !(seen | value) >> spare != 0];
        tests[self.flags as usize & 3]
    }
}

pub fn batch(call: Call, steps: Vec<Step>, flags: u32) -> Status<Action> {
    for step in &steps {
        require(step.kind != FLUSH, Error::NotSupported)?;
        let is_usable = |bytes| step.address.is_multiple_of(bytes) && memory::pointer(call, step.address).is_some();
        require((WAIT_32..=BARRIER).contains(&step.kind) && step.bytes().is_none_or(is_usable), Error::InvalidValue)?;
    }
    require(flags == 0, Error::InvalidValue)?;
    Ok(Action::Values(Arc::new(Batch { steps, origin: Origin::of(call) })))
}
