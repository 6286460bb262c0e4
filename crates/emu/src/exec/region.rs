//! Finds the memory behind the addresses of a warp, and checks their bounds and alignment.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ptx::Space;

use super::Context;
use crate::check::uninitialised::DEFINED;
use crate::code::Addresses;
use crate::fault::Outcome;
use crate::memory::{Allocation, Kind, window};
use crate::registers::{ALL, LANES, Mask, Row, first_lane, spread};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Global,
    Constant,
    /// With the index of its piece.
    Shared(usize),
    Local,
}

/// One allocation or variable.
#[derive(Clone, Copy)]
pub struct Region {
    pub place: Place,
    start: u64,
    size: u64,
    pub data: *mut u8,
    /// Null if every byte counts as initialised.
    pub shadow: *mut u8,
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
    held: Vec<Arc<Allocation>>,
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
    /// Empty until a doubtful value is stored.
    shadow: Vec<Row>,
}

const LOCAL_UNIT: u64 = 16;

impl LocalMemory {
    pub fn reserve(&mut self, bytes: u32) {
        let rows = bytes.next_multiple_of(LOCAL_UNIT as u32) as usize / 4;
        if rows > self.data.len() {
            self.data.resize(rows, Row::ZERO);
            if !self.shadow.is_empty() {
                self.keep_doubts();
            }
        }
    }

    pub fn keep_doubts(&mut self) {
        self.shadow.resize(self.data.len(), Row::splat(DEFINED));
    }

    pub fn forget_doubts(&mut self) {
        self.shadow.clear();
    }

    pub fn bytes(&self) -> &[Row] {
        &self.data
    }
}

fn pointer(rows: &mut [Row]) -> *mut u8 {
    if rows.is_empty() { null_mut() } else { rows.as_mut_ptr().cast() }
}

impl Region {
    #[inline(always)]
    fn holds(&self, address: u64, size: u64) -> bool {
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

    /// The data and shadow of some words in global memory, if they are aligned and one allocation holds them.
    #[inline(always)]
    pub(super) fn global_words<const N: usize>(&mut self, address: u64, writes: bool) -> Option<[*mut [u32; N]; 2]> {
        let is_plausible = window::of(address) < window::SHARED && address.is_multiple_of(4);
        let region = is_plausible.then(|| self.global_region(address, 4 * N as u64))??;
        let offset = address.wrapping_sub(region.start) as usize;
        let at = |base: *mut u8| if base.is_null() { null_mut() } else { base.wrapping_add(offset).cast() };
        let is_allowed = region.holds(address, 4 * N as u64) && !(writes && region.place == Place::Constant);
        is_allowed.then(|| [at(region.data), at(region.shadow)])
    }

    /// The region that holds the whole access and allows it.
    #[inline(always)]
    pub(super) fn region(&mut self, address: u64, request: Request) -> Option<Region> {
        let (size, launch) = (u64::from(request.size), self.grid.launch);
        let region = match window::of(address) {
            0..window::SHARED => self.global_region(address, size)?,
            _ if matches!(request.space, Some(Space::Global | Space::Const)) => return None,
            window::SHARED => {
                let index = self.block.shared.find(launch, address as u32)?;
                let piece = &mut self.block.shared.pieces[index];
                let (data, shadow) = (pointer(&mut piece.data), pointer(&mut piece.shadow));
                let start = window::address(window::SHARED, piece.start);
                Region { place: Place::Shared(index), start, size: piece.size.into(), data, shadow }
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
                }
            }
            window::PARAMETERS => Region {
                place: Place::Constant,
                start: window::address(window::PARAMETERS, 0),
                size: launch.parameters.len() as u64,
                data: launch.parameters.as_ptr().cast_mut(),
                shadow: null_mut(),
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
    fn global_region(&mut self, address: u64, size: u64) -> Option<Region> {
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
        let allocation = match cache.held.iter().position(|held| held.holds(address, 1)) {
            Some(at) => &cache.held[at],
            None => cache.held.push_mut(device.memory.at_or_below(address)?),
        };
        let Allocation { start, size, kind, .. } = **allocation;
        let size = if device.checks { size } else { kind.padded(size) };
        let place = if kind == Kind::Constant { Place::Constant } else { Place::Global };
        let region =
            Region { place, start, size, data: allocation.host_pointer(start), shadow: allocation.shadow(start) };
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
