//! Global memory: allocations, their addresses, and the shadow that says which bytes are initialised.
//!
//! Device memory lies at addresses that the host has not mapped, so the host cannot read it by mistake. No address is
//! used twice, and allocations are far apart, so a stale or stray pointer never lands in another allocation.

use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, RwLock, RwLockReadGuard, RwLockWriteGuard};

use system::memory::{Pages, UNUSED_ADDRESSES as DEVICE_ADDRESSES};

use crate::check::silence::Silenced;
use crate::check::streams::{Signals, Visits};
use crate::check::uninitialised::{DEFINED, Suspicions};
use crate::fault::placement;

/// The hardware's granularity of allocation, within which an overrun goes unnoticed there.
pub(crate) const PADDING: u64 = 512;
const HEAP_PADDING: u64 = 32;
const GAP: u64 = 1 << 16;
const WATCHED_BUCKETS: usize = 4093;
const REMEMBERED_FREES: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    /// From `malloc` in a kernel.
    Heap,
    /// A `__device__` variable.
    Variable,
    Constant,
    /// The storage of a CUDA array, which only textures, surfaces and copies reach.
    Array,
    Managed,
    Pinned,
    /// The program's own memory, made known to the device.
    Registered,
}

impl Kind {
    /// The bytes that an allocation of some size really takes.
    pub(crate) fn padded(self, size: u64) -> u64 {
        match self {
            Kind::Registered => size,
            Kind::Heap => size.max(1).next_multiple_of(HEAP_PADDING),
            _ => size.next_multiple_of(PADDING),
        }
    }

    pub fn is_host_visible(self) -> bool {
        matches!(self, Kind::Managed | Kind::Pinned | Kind::Registered)
    }
}

/// Zeroed bytes, which cost nothing until they are touched.
pub(crate) struct Storage {
    pub bytes: *mut u8,
    source: Source,
}

enum Source {
    /// A block of the heap, in which the bytes start at a cache line.
    Heap(*mut u8, Layout),
    Pages(Pages),
    /// The bytes are another allocation's, which this keeps alive.
    Borrowed(#[allow(dead_code, reason = "it is only held")] Arc<Allocation>),
}

// SAFETY: the bytes are plain data, and the emulated program answers for its own races.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    pub fn zeroed(size: u64) -> Option<Storage> {
        const CACHE_LINE: usize = 64;
        // Asked for a greater alignment, the allocator would write the zeros itself.
        let layout = Layout::array::<u8>(size as usize + CACHE_LINE).ok()?;
        // SAFETY: the layout is not empty.
        let block = unsafe { alloc::alloc_zeroed(layout) };
        let bytes = block.map_addr(|address| address.next_multiple_of(CACHE_LINE));
        (!block.is_null()).then(|| Storage::new(bytes, size, Source::Heap(block, layout)))
    }

    /// Whole pages, whose addresses stay reserved after they are dropped.
    fn pages(size: u64, has_view: bool) -> Option<Storage> {
        let pages = (if has_view { Pages::with_view } else { Pages::new })((size + PADDING) as usize)?;
        Some(Storage::new(pages.start(), size, Source::Pages(pages)))
    }

    /// Where the program sees the bytes. Its view may be closed while the emulator's is open.
    fn view(&self) -> u64 {
        if let Source::Pages(pages) = &self.source { pages.view() as u64 } else { self.bytes as u64 }
    }

    fn new(bytes: *mut u8, size: u64, source: Source) -> Storage {
        // Kernels stride through memory, which small pages make slow.
        system::memory::prefer_huge_pages(bytes, size as usize);
        Storage { bytes, source }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Source::Heap(block, layout) = self.source {
            // SAFETY: the block is this value's own.
            unsafe { alloc::dealloc(block, layout) };
        }
    }
}

pub struct Allocation {
    pub start: u64,
    pub size: u64,
    pub kind: Kind,
    /// The ordinals of the devices whose kernels may use it, as a mask.
    pub accessible_from: AtomicU32,
    /// Those among them that may not write.
    pub(crate) read_only_from: AtomicU32,
    /// How a report names it.
    pub(crate) label: String,
    pub(crate) visits: Mutex<Visits>,
    storage: Option<Storage>,
    shadow: Option<Storage>,
    /// Set once a single copy has covered everything, after which the shadow is not kept.
    wholly_defined: AtomicBool,
}

impl Allocation {
    /// Where the host finds the byte at a device address of this allocation.
    pub fn host_pointer(&self, address: u64) -> *mut u8 {
        let first = self.storage.as_ref().map_or(self.start as *mut u8, |storage| storage.bytes);
        first.wrapping_add((address - self.start) as usize)
    }

    /// The shadow of the byte at an address, or null if all bytes count as initialised.
    pub(crate) fn shadow(&self, address: u64) -> *mut u8 {
        match &self.shadow {
            Some(shadow) if !self.wholly_defined.load(Ordering::Relaxed) => {
                shadow.bytes.wrapping_add((address - self.start) as usize)
            }
            _ => null_mut(),
        }
    }

    pub fn holds(&self, address: u64, length: u64) -> bool {
        address >= self.start && length <= self.size && address - self.start <= self.size - length
    }

    /// Whether it comes from [`Memory::map`].
    pub fn is_mapping(&self) -> bool {
        matches!(self.storage, Some(Storage { source: Source::Borrowed(_), .. }))
    }

    /// The bytes that it adds to the device's use.
    fn cost(&self) -> u64 {
        if self.is_mapping() { 0 } else { self.size }
    }

    /// Records that the host wrote a range, with the shadow of its source if that has one.
    fn mark_written(&self, address: u64, length: u64, source: *const u8) {
        if source.is_null() && length == self.size && !self.is_mapping() {
            self.wholly_defined.store(true, Ordering::Relaxed);
        }
        let shadow = self.shadow(address);
        // SAFETY: callers have checked both ranges against their allocations, whose shadows are as long.
        unsafe {
            match (shadow.is_null(), source.is_null()) {
                (true, _) => {}
                (false, true) => shadow.write_bytes(DEFINED as u8, length as usize),
                (false, false) => shadow.copy_from(source, length as usize),
            }
        }
    }
}

type Culprit = Arc<dyn std::fmt::Display + Send + Sync>;

#[derive(Default)]
struct Table {
    live: BTreeMap<u64, Arc<Allocation>>,
    /// The start, size and label of the latest freed allocations, and what freed them.
    freed: VecDeque<(u64, u64, String, Option<Culprit>)>,
    addresses_used: u64,
    bytes_used: u64,
    count: u64,
}

pub struct Memory {
    table: RwLock<Table>,
    /// Counts frees, so that kernels know when to look their allocations up again.
    pub(crate) generation: AtomicU64,
    pub(crate) silenced: OnceLock<Silenced>,
    pub(crate) signals: Mutex<Signals>,
    pub(crate) suspicions: Suspicions,
    pub(crate) checks: bool,
    /// For each bucket of words, whether anything has polled one.
    watched: [AtomicBool; WATCHED_BUCKETS],
    has_mappings: AtomicBool,
    capacity: u64,
}

/// A range that runs over the end of an allocation, or lies in device memory that is not allocated.
#[derive(Debug)]
pub struct BadRange;

impl Memory {
    pub(crate) fn new(checks: bool) -> Memory {
        let capacity = system::memory::physical_bytes();
        let (table, generation, silenced, signals, suspicions) = Default::default();
        let (watched, has_mappings) = ([const { AtomicBool::new(false) }; WATCHED_BUCKETS], AtomicBool::new(false));
        Memory { table, generation, silenced, signals, suspicions, checks, watched, has_mappings, capacity }
    }

    fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().expect("no panic while the table is locked")
    }

    fn table_mut(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().expect("no panic while the table is locked")
    }

    /// The free and the total bytes.
    pub fn usage(&self) -> (u64, u64) {
        (self.capacity.saturating_sub(self.table().bytes_used), self.capacity)
    }

    /// Allocates for a call such as `cudaMalloc`, which reports will name.
    pub fn allocate(&self, size: u64, kind: Kind, call: &str) -> Option<Arc<Allocation>> {
        self.place(None, size, kind, numbered(call))
    }

    /// Sets device addresses aside for [`Self::allocate_at`] or [`Self::map`].
    pub fn reserve(&self, size: u64, align: u64) -> Option<u64> {
        self.table_mut().fresh_addresses(size.checked_next_multiple_of(PADDING)?, align.max(GAP))
    }

    /// Shows all of some device memory at reserved addresses too. No device has access yet.
    pub fn map(&self, start: u64, memory: &Arc<Allocation>, call: &str) -> Arc<Allocation> {
        let borrow = |own: &Storage| Storage { bytes: own.bytes, source: Source::Borrowed(memory.clone()) };
        let ([storage, shadow], mut table) =
            ([&memory.storage, &memory.shadow].map(|own| own.as_ref().map(borrow)), self.table_mut());
        let label = numbered(call)(&mut table.count);
        self.has_mappings.store(true, Ordering::Relaxed);
        let mapping = table.insert(start, memory.size, memory.kind, label, storage, shadow);
        mapping.accessible_from.store(0, Ordering::Relaxed);
        mapping
    }

    /// The masks are of the devices that may read, and of those that may also write.
    pub fn set_access(&self, allocation: &Allocation, [readers, writers]: [u32; 2]) {
        allocation.accessible_from.store(readers, Ordering::Relaxed);
        allocation.read_only_from.store(readers & !writers, Ordering::Relaxed);
        self.generation.fetch_add(1, Ordering::Release);
    }

    /// Notes that something may wait for a word to change.
    #[inline]
    pub fn watch(&self, address: u64) {
        if !self.is_watched(address) {
            self.watched[(address >> 2) as usize % WATCHED_BUCKETS].store(true, Ordering::Relaxed);
        }
    }

    #[inline]
    pub(crate) fn is_watched(&self, address: u64) -> bool {
        self.watched[(address >> 2) as usize % WATCHED_BUCKETS].load(Ordering::Relaxed)
    }

    /// Allocates device memory at reserved addresses, unless they are in use.
    pub fn allocate_at(&self, start: u64, size: u64, call: &str) -> Option<Arc<Allocation>> {
        self.place(Some(start), size, Kind::Device, numbered(call))
    }

    pub(crate) fn allocate_on_heap(&self, size: u64, align: u64) -> Option<Arc<Allocation>> {
        let start = self.table_mut().fresh_addresses(Kind::Heap.padded(size), align.max(PADDING))?;
        self.place(Some(start), size, Kind::Heap, numbered("malloc in a kernel"))
    }

    pub(crate) fn allocate_labelled(&self, size: u64, kind: Kind, label: &str) -> Option<Arc<Allocation>> {
        self.place(None, size, kind, |_| label.to_owned())
    }

    /// `label` is given the count of numbered allocations.
    fn place(
        &self,
        start: Option<u64>,
        size: u64,
        kind: Kind,
        label: impl FnOnce(&mut u64) -> String,
    ) -> Option<Arc<Allocation>> {
        if size > self.usage().0 {
            return None;
        }
        let padded = kind.padded(size);
        let storage =
            if kind.is_host_visible() { Storage::pages(size, self.checks)? } else { Storage::zeroed(padded)? };
        let tracked = self.checks && matches!(kind, Kind::Device | Kind::Heap);
        let shadow = if tracked { Some(Storage::zeroed(size)?) } else { None };
        let mut table = self.table_mut();
        let start = match start {
            Some(start) => (!table.live.contains_key(&start)).then_some(start)?,
            None if kind.is_host_visible() => storage.view(),
            None => table.fresh_addresses(padded, GAP)?,
        };
        let label = label(&mut table.count);
        Some(table.insert(start, size, kind, label, Some(storage), shadow))
    }

    /// Lets kernels use a range of the program's own memory, unless they already can use part of it.
    pub fn register(&self, start: u64, size: u64) -> Option<Arc<Allocation>> {
        let mut table = self.table_mut();
        let below = table.live.range(..start.checked_add(size)?).next_back();
        if below.is_some_and(|(_, other)| other.start + other.size > start) {
            return None;
        }
        Some(table.insert(start, size, Kind::Registered, "registered host memory".to_owned(), None, None))
    }

    /// Frees the allocation that starts at an address, if it is of an accepted kind, and returns its size.
    pub fn free(&self, start: u64, accepted: &[Kind]) -> Option<u64> {
        let mut table = self.table_mut();
        accepted.contains(&table.live.get(&start)?.kind).then_some(())?;
        let allocation = table.live.remove(&start)?;
        table.bytes_used -= allocation.cost();
        if table.freed.len() == REMEMBERED_FREES {
            table.freed.pop_front();
        }
        table.freed.push_back((start, allocation.size, allocation.label.clone(), None));
        self.generation.fetch_add(1, Ordering::Release);
        Some(allocation.size)
    }

    /// Says for reports what has just freed an allocation.
    pub fn blame_free(&self, start: u64, by: Culprit) {
        if let Some(freed) = self.table_mut().freed.iter_mut().rfind(|freed| freed.0 == start) {
            freed.3 = Some(by);
        }
    }

    pub fn allocations(&self) -> Vec<Arc<Allocation>> {
        self.table().live.values().cloned().collect()
    }

    /// The allocation that starts at an address or closest below it.
    pub(crate) fn at_or_below(&self, address: u64) -> Option<Arc<Allocation>> {
        self.table().live.range(..=address).next_back().map(|(_, allocation)| allocation.clone())
    }

    pub fn find(&self, address: u64) -> Option<Arc<Allocation>> {
        self.at_or_below(address).filter(|allocation| allocation.holds(address, 1))
    }

    /// Where an allocation ends, or else the last of the mappings that follow it without a gap.
    pub fn end_of(&self, allocation: &Allocation) -> u64 {
        let next = |&end: &u64| self.find(end).filter(|next| next.is_mapping()).map(|next| end + next.size);
        let end = allocation.start + allocation.size;
        std::iter::successors(allocation.is_mapping().then_some(end), next).last().unwrap_or(end)
    }

    /// Cuts ranges of one length wherever one of them goes from a mapping to the next.
    pub(crate) fn pieces<const N: usize>(
        &self,
        starts: [u64; N],
        length: u64,
    ) -> impl Iterator<Item = ([u64; N], u64)> {
        let (mut done, has_mappings) = (0, self.has_mappings.load(Ordering::Relaxed));
        std::iter::from_fn(move || {
            let starts = (done < length).then(|| starts.map(|start| start + done))?;
            let room = |&at: &u64| self.find(at).filter(|it| it.is_mapping()).map(|it| it.start + it.size - at);
            let piece = starts.iter().filter(|_| has_mappings).filter_map(room).fold(length - done, u64::min);
            done += piece;
            Some((starts, piece))
        })
    }

    /// The allocation that holds a range, or nothing if the range is ordinary host memory. Mappings may hold it together.
    pub fn resolve(&self, address: u64, length: u64) -> Result<Option<Arc<Allocation>>, BadRange> {
        match self.find(address) {
            Some(allocation) if length <= self.end_of(&allocation) - address => Ok(Some(allocation)),
            Some(allocation) if allocation.kind == Kind::Registered => Ok(None),
            None if address != 0 && !DEVICE_ADDRESSES.contains(&address) => Ok(None),
            _ => Err(BadRange),
        }
    }

    /// Copies between any two kinds of memory.
    ///
    /// # Safety
    /// A range outside every allocation must be valid host memory.
    pub unsafe fn copy(&self, to: u64, from: u64, length: u64) -> Result<(), BadRange> {
        // SAFETY: the caller's promise.
        self.pieces([to, from], length)
            .try_for_each(|([to, from], length)| unsafe { self.copy_piece(to, from, length) })
    }

    unsafe fn copy_piece(&self, to: u64, from: u64, length: u64) -> Result<(), BadRange> {
        let (target, source) = (self.resolve(to, length)?, self.resolve(from, length)?);
        let pointer = |allocation: &Option<Arc<Allocation>>, address| {
            allocation.as_ref().map_or(address as *mut u8, |allocation| allocation.host_pointer(address))
        };
        // SAFETY: `resolve` or the caller vouches for each range.
        unsafe { pointer(&target, to).copy_from(pointer(&source, from), length as usize) };
        if let Some(source) = &source {
            let leaves_device = target.as_ref().is_none_or(|target| target.kind.is_host_visible());
            self.suspicions.note_read(source, leaves_device.then_some(from..from + length));
        }
        if let Some(target) = target {
            target.mark_written(to, length, source.map_or(null_mut(), |source| source.shadow(from)));
        }
        Ok(())
    }

    pub fn fill(&self, to: u64, byte: u8, length: u64) -> Result<(), BadRange> {
        for ([to], length) in self.pieces([to], length) {
            let target = self.resolve(to, length)?.ok_or(BadRange)?;
            // SAFETY: the allocation holds the range.
            unsafe { target.host_pointer(to).write_bytes(byte, length as usize) };
            target.mark_written(to, length, null_mut());
        }
        Ok(())
    }

    pub fn is_freed(&self, address: u64) -> bool {
        self.table().freed.iter().any(|&(start, size, ..)| (start..start + size).contains(&address))
    }

    /// Says where an address lies with respect to the nearest allocation, live or freed.
    pub fn describe(&self, address: u64) -> String {
        let table = self.table();
        let live = table.live.values().map(|found| (found.start, found.size, &found.label, None));
        let freed = table.freed.iter().map(|(start, size, label, by)| (*start, *size, label, Some(by)));
        let distance = |start: u64, size: u64| start.saturating_sub(address).max(address.saturating_sub(start + size));
        match live.chain(freed.rev()).min_by_key(|&(start, size, ..)| distance(start, size)) {
            Some((start, size, label, state)) if distance(start, size) <= size.max(GAP) => {
                let by = state.and_then(Option::as_ref).map(|by| format!(" by {by}")).unwrap_or_default();
                placement(address, start, size, label) + state.map_or("", |_| ", which has been freed") + &by
            }
            _ if address < GAP => "a null pointer, or close to one".to_owned(),
            _ if DEVICE_ADDRESSES.contains(&address) => "far from every allocation".to_owned(),
            _ => "not device memory: it may be an ordinary host pointer".to_owned(),
        }
    }
}

fn numbered(call: &str) -> impl FnOnce(&mut u64) -> String {
    move |count| {
        *count += 1;
        format!("allocation {count}, from {call}")
    }
}

impl Table {
    fn fresh_addresses(&mut self, size: u64, align: u64) -> Option<u64> {
        (size.max(align) < DEVICE_ADDRESSES.end - DEVICE_ADDRESSES.start).then_some(())?;
        let start = (DEVICE_ADDRESSES.start + self.addresses_used + align + size).next_multiple_of(align);
        DEVICE_ADDRESSES.contains(&(start + size)).then_some(())?;
        self.addresses_used = start + 2 * size - DEVICE_ADDRESSES.start;
        Some(start)
    }

    fn insert(
        &mut self,
        start: u64,
        size: u64,
        kind: Kind,
        label: String,
        storage: Option<Storage>,
        shadow: Option<Storage>,
    ) -> Arc<Allocation> {
        let ((wholly_defined, read_only_from, visits), accessible_from) = (Default::default(), AtomicU32::new(!0));
        let allocation = Arc::new(Allocation {
            start,
            size,
            kind,
            accessible_from,
            read_only_from,
            label,
            visits,
            storage,
            shadow,
            wholly_defined,
        });
        self.bytes_used += allocation.cost();
        self.live.insert(start, allocation.clone());
        allocation
    }
}

/// The upper halves of the generic addresses of the spaces that are not global memory.
pub(crate) mod window {
    pub const SHARED: u32 = 0x00f1_0000;
    pub const LOCAL: u32 = 0x00f2_0000;
    pub const PARAMETERS: u32 = 0x00f3_0000;
    pub const FUNCTIONS: u32 = 0x00f4_0000;

    pub fn of(address: u64) -> u32 {
        (address >> 32) as u32
    }

    pub fn address(window: u32, offset: u32) -> u64 {
        u64::from(window) << 32 | u64::from(offset)
    }
}
