//! Finds the memory behind the addresses of a warp, and checks their bounds and alignment.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ptx::Space;

use super::Context;
use super::shared::OFFSET_BITS;
use crate::check::races::global::Book;
use crate::code::Addresses;
use crate::fault::Outcome;
use crate::memory::{Allocation, Kind, window};
use crate::registers::{ALL, LANES, Mask, Row, first_lane, spread};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Global,
    Constant,
    Shared { rank: u32, piece: u32 },
    Local,
}

/// One allocation or variable.
#[derive(Clone, Copy)]
pub struct Region {
    pub place: Place,
    pub start: u64,
    pub size: u64,
    pub data: *mut u8,
    /// Null if every byte counts as initialised.
    pub shadow: *mut u8,
    /// Of global memory whose races are checked. It lives as long as the launch.
    pub book: Option<&'static Book>,
}

/// Lanes whose accesses lie wholly in one region.
pub struct Span {
    pub region: Region,
    pub lanes: Mask,
    /// From the region's `data` and `shadow`. The other lanes' offsets are valid too, so all lanes can be read.
    pub offsets: [u64; LANES],
}

#[derive(Clone, Copy)]
pub struct Request {
    pub size: u32,
    pub writes: bool,
    pub space: Option<Space>,
}

const CACHE_ENTRIES: usize = 256;
const MAX_HELD: usize = 32;

/// The allocation that each instruction used last.
pub struct Cache {
    entries: [Option<Region>; CACHE_ENTRIES],
    /// Keeps the entries' memory alive, and spares most misses the lock that all workers share.
    held: Vec<(Arc<Allocation>, Option<&'static Book>)>,
    /// The row that each instruction accessed last.
    rows: [usize; CACHE_ENTRIES],
    generation: u64,
}

impl Default for Cache {
    fn default() -> Cache {
        Cache { entries: [None; CACHE_ENTRIES], held: Vec::new(), rows: [0; CACHE_ENTRIES], generation: 0 }
    }
}

/// The lanes' local memories, interleaved in units that no access straddles.
#[derive(Default)]
pub struct LocalMemory {
    data: Vec<Row>,
    /// Empty without checks.
    shadow: Vec<Row>,
}

const LOCAL_UNIT: u64 = 16;

impl LocalMemory {
    /// Makes room for some lanes' new variables, which are uninitialised. The range starts at a unit.
    pub fn open(&mut self, bytes: std::ops::Range<u32>, mask: Mask, checks: bool) {
        let [first, end] = [bytes.start, bytes.end].map(|at| at.next_multiple_of(LOCAL_UNIT as u32) as usize / 4);
        self.data.resize(self.data.len().max(end), Row::ZERO);
        if !checks {
            return;
        }
        self.shadow.resize(self.data.len(), Row::ZERO);
        // A unit of each lane takes four rows in all.
        let kept: [Row; 4] = std::array::from_fn(|row| Row::from_fn(|word| !spread(mask, 8 * row + word / 4)));
        for rows in [&mut self.data, &mut self.shadow] {
            if mask == ALL {
                rows[first..end].fill(Row::ZERO);
                continue;
            }
            for (row, kept) in rows[first..end].iter_mut().zip(kept.iter().cycle()) {
                *row = Row::from_fn(|word| row.0[word] & kept.0[word]);
            }
        }
    }

    pub fn bytes(&self) -> &[Row] {
        &self.data
    }
}

fn pointer(rows: &mut [Row]) -> *mut u8 {
    if rows.is_empty() { null_mut() } else { rows.as_mut_ptr().cast() }
}

impl super::shared::Piece {
    #[inline(always)]
    pub fn region(&mut self, rank: usize, index: usize) -> Region {
        let (place, start) = (Place::Shared { rank: rank as u32, piece: index as u32 }, self.start);
        let (data, shadow) = (self.data.as_mut_ptr().cast(), pointer(&mut self.shadow));
        Region {
            place,
            start: window::address(window::SHARED, start),
            size: self.size.into(),
            data,
            shadow,
            book: None,
        }
    }
}

impl Region {
    #[inline(always)]
    pub fn holds(&self, address: u64, size: u64) -> bool {
        size <= self.size && address.wrapping_sub(self.start) <= self.size - size
    }
}

impl Context<'_> {
    /// The span of the first lane in `mask`, which holds as many of the others as possible.
    #[inline(always)]
    pub(super) fn locate(&mut self, addresses: &Addresses, mask: Mask, request: Request) -> Outcome<Span> {
        let (first, size) = (addresses[first_lane(mask)], u64::from(request.size));
        let Some(region) = self.region(first, request).filter(|_| first & (size - 1) == 0) else {
            return Err(self.bad_access(first, mask, request));
        };
        let mut offsets = *addresses;
        offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_sub(region.start));
        let first = first - region.start;
        if mask != ALL {
            keep_lanes(&mut offsets, mask, first);
        }
        // Negative if an offset is out of bounds or misaligned.
        let flaw = |offset: u64| {
            let misaligned = (offset.wrapping_add(region.start) & (size - 1)).wrapping_neg();
            (offset | (region.size - size).wrapping_sub(offset) | misaligned) as i64
        };
        let mut lanes = mask;
        if offsets.iter().fold(0, |flaws, &offset| flaws | flaw(offset)) < 0 {
            lanes &= Row::from_fn(|lane| (flaw(offsets[lane]) >= 0).into()).nonzero();
            keep_lanes(&mut offsets, lanes, first);
        }
        if region.place == Place::Local {
            for (lane, offset) in offsets.iter_mut().enumerate() {
                let address = (*offset + region.start) & u64::from(u32::MAX);
                *offset = (address / LOCAL_UNIT * LANES as u64 + lane as u64) * LOCAL_UNIT + address % LOCAL_UNIT;
            }
        }
        Ok(Span { region, lanes, offsets })
    }

    /// The region that holds the whole access and allows it.
    #[inline(always)]
    pub(super) fn region(&mut self, address: u64, request: Request) -> Option<Region> {
        let (size, launch) = (u64::from(request.size), self.grid.launch);
        let region = match window::of(address) {
            0..window::SHARED => self.global_region(address, size)?,
            _ if matches!(request.space, Some(Space::Global | Space::Const)) => return None,
            window::SHARED => {
                let (rank, offset) = (self.rank_of(address), address as u32 & OFFSET_BITS);
                let shared = self.cluster.shared.get_mut(rank).filter(|shared| !shared.has_ended)?;
                let index = shared.find(launch, offset)?;
                let region = shared.pieces[index].region(rank, index);
                Region { start: region.start | address & u64::from(!OFFSET_BITS), ..region }
            }
            window::LOCAL if size <= LOCAL_UNIT => {
                let (start, local) = self.frame.local_at_or_below(address as u32)?;
                let (data, shadow) = (pointer(&mut self.warp.local.data), pointer(&mut self.warp.local.shadow));
                let size = if self.device().checks { local.size } else { local.size.next_multiple_of(16) + 16 };
                Region {
                    place: Place::Local,
                    start: window::address(window::LOCAL, start),
                    size: size.into(),
                    data,
                    shadow,
                    book: None,
                }
            }
            window::PARAMETERS => Region {
                place: Place::Constant,
                start: window::address(window::PARAMETERS, 0),
                size: launch.parameters.len() as u64,
                data: launch.parameters.as_ptr().cast_mut(),
                shadow: null_mut(),
                book: None,
            },
            _ => return None,
        };
        (region.holds(address, size) && !(request.writes && region.place == Place::Constant)).then_some(region)
    }

    #[inline(always)]
    fn cache_index(&self) -> usize {
        std::ptr::from_ref(self.op).addr() / size_of_val(self.op) % CACHE_ENTRIES
    }

    /// Expects the instruction to step as far again, in the next warp or trip. The processor cannot tell, since all
    /// loads share the same machine code.
    #[inline(always)]
    pub(super) fn prefetch_after(&mut self, row: usize) {
        let index = self.cache_index();
        let previous = std::mem::replace(&mut self.worker.regions.rows[index], row);
        crate::simd::prefetch_row(row.wrapping_add(row.wrapping_sub(previous)));
    }

    #[inline(always)]
    pub(super) fn global_region(&mut self, address: u64, size: u64) -> Option<Region> {
        self.warp.global_accesses = self.warp.global_accesses.wrapping_add(1);
        let index = self.cache_index();
        let generation = self.device().memory.generation.load(Ordering::Acquire);
        match &self.worker.regions.entries[index] {
            Some(region) if generation == self.worker.regions.generation && region.holds(address, size) => {
                Some(*region)
            }
            _ => self.look_up(address, index, generation),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, address: u64, index: usize, generation: u64) -> Option<Region> {
        let (device, cache) = (self.device(), &mut self.worker.regions);
        if generation != cache.generation || cache.held.len() == MAX_HELD {
            cache.held.clear();
            cache.entries.fill(None);
            cache.generation = generation;
        }
        let &(ref allocation, book) = match cache.held.iter().position(|held| held.0.holds(address, 1)) {
            Some(at) => &cache.held[at],
            None => {
                let allocation = device.memory.at_or_below(address)?;
                let devices = allocation.accessible_from.load(Ordering::Relaxed);
                (devices.unbounded_shr(self.grid.launch.device) & 1 == 1).then_some(())?;
                let on_first = || device.memory.suspicions.note_read(&allocation, None);
                let book = device.checks.then(|| self.grid.ledger.book(&allocation, on_first)).flatten();
                // SAFETY: the worker, and every region, ends before the launch's ledger does.
                cache.held.push_mut((allocation, book.map(|book| unsafe { &*std::ptr::from_ref(book) })))
            }
        };
        let Allocation { start, size, kind, .. } = **allocation;
        let size = if device.checks { size } else { kind.padded(size) };
        let is_read_only = allocation.read_only_from.load(Ordering::Relaxed) >> self.grid.launch.device & 1 == 1;
        let place = if kind == Kind::Constant || is_read_only { Place::Constant } else { Place::Global };
        let region =
            Region { place, start, size, data: allocation.host_pointer(start), shadow: allocation.shadow(start), book };
        cache.entries[index] = Some(region);
        Some(region)
    }
}

#[inline(always)]
fn keep_lanes(offsets: &mut [u64; LANES], mask: Mask, otherwise: u64) {
    for (lane, offset) in offsets.iter_mut().enumerate() {
        *offset = otherwise ^ ((*offset ^ otherwise) & spread(mask, lane) as i32 as u64);
    }
}
