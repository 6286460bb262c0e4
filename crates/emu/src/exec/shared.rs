//! Shared memory. Its addresses have 18 bits as on a GPU, which leaves room for gaps that an overrun falls into.
//!
//! The dynamic memory comes first. Each kernel places its static variables from the top down, as they are first named.

use std::sync::Mutex;

use ptx::{Linkage, Variable};

use super::{Context, Launch};
use crate::check::races::Stamp;
use crate::check::races::shared::History;
use crate::fault::{FaultKind, Outcome, demangled};
use crate::lock;
use crate::memory::{PADDING, window};
use crate::registers::{Mask, Row};

const ADDRESSES: u32 = 1 << 18;
/// An address that names a block of the cluster has the rank plus one above this bit. Generic addresses always do.
pub const RANK_SHIFT: u32 = 24;
pub const OFFSET_BITS: u32 = (1 << RANK_SHIFT) - 1;
/// The memory that the runtime keeps for cooperative groups.
pub const RESERVED_START: u32 = 1024;
pub const RESERVED_BYTES: u32 = 1024;
const DYNAMIC_START: u32 = 4096;
/// The most that a block can have in all, and in static variables without asking.
pub const CAPACITY: u32 = 227 << 10;
const STATIC_CAPACITY: u32 = 48 << 10;

/// Where a kernel's variables lie.
pub struct Layout {
    placed: Mutex<Vec<(u32, &'static Variable<'static>)>>,
    /// The addresses that gaps may take.
    spare: u32,
}

/// A variable, the dynamic memory or the reserved memory.
#[derive(Clone, Copy)]
pub struct Object {
    pub start: u32,
    pub size: u32,
    pub name: Option<&'static str>,
}

impl Layout {
    pub fn new(has_dynamic_memory: bool) -> Layout {
        let used = DYNAMIC_START + if has_dynamic_memory { CAPACITY } else { STATIC_CAPACITY };
        Layout { placed: Mutex::default(), spare: ADDRESSES - used }
    }

    pub fn address_of(&self, variable: &'static Variable<'static>) -> Result<u32, String> {
        if variable.linkage == Linkage::Extern {
            return Ok(DYNAMIC_START);
        }
        let mut placed = lock(&self.placed);
        if let Some(&(start, _)) = placed.iter().find(|(_, other)| std::ptr::eq(*other, variable)) {
            return Ok(start);
        }
        let top = placed.last().map_or(ADDRESSES, |&(start, _)| start);
        let in_gaps = ADDRESSES - top - placed.iter().map(|(_, other)| other.size as u32).sum::<u32>();
        let gap = if placed.is_empty() { 0 } else { (self.spare.saturating_sub(in_gaps) / 6).max(16) };
        let start = u64::from(top).checked_sub(variable.size.saturating_add(gap.into()));
        // A kernel's only variable is well aligned on a GPU, and programs rely on that.
        let align =
            variable.align.max(if placed.is_empty() { 1024 } else { (gap / 2).next_power_of_two().clamp(16, 1024) });
        let start = start.map(|start| start as u32 & !(align - 1));
        let no_room = || format!("there is no room for the shared variable `{}`", demangled(variable.name));
        let start = start.filter(|&start| start >= DYNAMIC_START).ok_or_else(no_room)?;
        placed.push((start, variable));
        Ok(start)
    }
}

/// The object that holds an address, or is nearest to it.
pub fn nearest(launch: &Launch, address: u32) -> Object {
    let placed = lock(&launch.kernel.layout.placed);
    let variables =
        placed.iter().map(|&(start, variable)| Object { start, size: variable.size as u32, name: Some(variable.name) });
    let others = [(DYNAMIC_START, launch.dynamic_shared_bytes), (RESERVED_START, RESERVED_BYTES)];
    let objects = variables.chain(others.map(|(start, size)| Object { start, size, name: None }));
    // Overruns are commoner than underruns.
    let distance = |object: &Object| match address.checked_sub(object.start) {
        Some(offset) => u64::from(offset.saturating_sub(object.size.saturating_sub(1))),
        None => 4 * u64::from(object.start - address),
    };
    objects.min_by_key(distance).expect("some objects always exist")
}

pub fn tag(rank: usize) -> u32 {
    (rank as u32 + 1) << RANK_SHIFT
}

impl Context<'_> {
    /// The rank of the block that a shared address belongs to.
    #[inline(always)]
    pub fn rank_of(&self, address: u64) -> usize {
        (address as u32 >> RANK_SHIFT).checked_sub(1).map_or(self.block.rank, |rank| rank as usize)
    }

    /// The one generic form of a shared address.
    pub fn with_rank(&self, address: u64) -> u64 {
        window::address(window::SHARED, tag(self.rank_of(address)) | address as u32 & OFFSET_BITS)
    }

    pub fn shared_address(&mut self, variable: &'static Variable<'static>, mask: Mask) -> Outcome<u32> {
        let key = std::ptr::from_ref(variable).addr();
        if let Some(&address) = self.worker.shared_addresses.get(&key) {
            return Ok(address);
        }
        let placed = self.grid.launch.kernel.layout.address_of(variable);
        let address = placed.map_err(|message| self.fault(FaultKind::Unsupported, mask, &message))?;
        self.worker.shared_addresses.insert(key, address);
        Ok(address)
    }
}

/// One variable of one block.
pub struct Piece {
    pub start: u32,
    pub size: u32,
    /// It has a row to spare, so that a whole row can be read from any offset in it.
    pub data: Vec<Row>,
    /// Empty without checks.
    pub shadow: Vec<Row>,
    pub history: History,
}

/// The variables that a block has touched.
#[derive(Default)]
pub struct SharedMemory {
    pub pieces: Vec<Piece>,
    /// The latest access of each warp of another block and each copy, since the cluster's last barrier.
    pub visitors: Vec<Stamp>,
    /// Whether the block has exited. It is noted only for the checks.
    pub has_ended: bool,
}

impl SharedMemory {
    pub fn start(&mut self, checks: bool, keeps_histories: bool) {
        self.pieces.retain(|_| keeps_histories);
        self.visitors.clear();
        self.has_ended = false;
        for piece in self.pieces.iter_mut().filter(|_| checks) {
            piece.data.fill(Row::ZERO);
            piece.shadow.fill(Row::ZERO);
        }
    }

    pub fn note_visitor(&mut self, stamp: Stamp) {
        self.visitors.retain(|other| other.thread / 32 != stamp.thread / 32);
        self.visitors.push(stamp);
    }

    /// The index of the piece that holds an address.
    #[inline(always)]
    pub fn find(&mut self, launch: &Launch, address: u32) -> Option<usize> {
        let found = self.pieces.iter().position(|piece| address.wrapping_sub(piece.start) < piece.size);
        found.or_else(|| self.add(launch, address))
    }

    #[cold]
    fn add(&mut self, launch: &Launch, address: u32) -> Option<usize> {
        let Object { start, size, .. } = nearest(launch, address);
        let checks = launch.kernel.program.device.checks;
        let padded = size.next_multiple_of(PADDING as u32);
        let size = if !checks && nearest(launch, start + padded.max(1) - 1).start == start { padded } else { size };
        (address.wrapping_sub(start) < size).then_some(())?;
        let data = vec![Row::ZERO; (size as usize).div_ceil(size_of::<Row>()) + 1];
        // The reserved memory counts as initialised.
        let shadow = if checks && start != RESERVED_START { data.clone() } else { Vec::new() };
        self.pieces.push(Piece { start, size, data, shadow, history: History::new(size) });
        Some(self.pieces.len() - 1)
    }
}
