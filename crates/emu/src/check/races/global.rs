//! The history of global memory during one launch. At its end, that becomes a visit to each allocation.

use std::ops::Range;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use rustc_hash::FxHashMap;

use super::cells::{Access, Cell, Conflict, Manner, SECTOR, Sector, Sectors, Stamp};
use super::order::Heard;
use crate::check::streams::Stretch;
use crate::lock;
use crate::memory::{Allocation, Kind};
use crate::registers::Mask;

/// The bytes under one lock, and the pages in a chapter.
const PAGE: u64 = 4096;
const SECTORS: usize = (PAGE / SECTOR) as usize;
const PAGES: usize = 64;
/// The bytes that the cells of split sectors may take: so many, and so many more for each page.
const FREE_ALLOWANCE: isize = 64 << 20;
const PAGE_ALLOWANCE: isize = 5 * PAGE as isize / 2;
/// Beyond these, blocks from `malloc` go unchecked, and a visit leaves bytes out.
const MAX_BOOKS: usize = 1 << 14;
const MAX_STRETCHES: usize = 1 << 14;
const MAX_SPARE_PAGES: usize = 1 << 15;

/// Room for pages. Getting them from the system again would take longer than most launches.
static SPARE_PAGES: Mutex<Vec<Vec<Sector>>> = Mutex::new(Vec::new());

type Chapter = Box<[Mutex<Vec<Sector>>]>;

/// The history of one allocation.
pub struct Book {
    pub allocation: Arc<Allocation>,
    chapters: Box<[OnceLock<Chapter>]>,
}

pub struct Ledger {
    books: Mutex<FxHashMap<usize, Arc<Book>>>,
    allowance: AtomicIsize,
}

impl Default for Ledger {
    fn default() -> Ledger {
        Ledger { books: Mutex::default(), allowance: AtomicIsize::new(FREE_ALLOWANCE) }
    }
}

struct Cursor<'a> {
    ledger: &'a Ledger,
    book: &'a Book,
    open: Option<(usize, MutexGuard<'a, Vec<Sector>>)>,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn open(&mut self, page: usize) -> MutexGuard<'a, Vec<Sector>> {
        self.open = None;
        let blank = || (0..self.book.pages().min(PAGES)).map(|_| Mutex::default()).collect();
        let mut sectors = lock(&self.book.chapters[page / PAGES].get_or_init(blank)[page % PAGES]);
        if sectors.is_empty() {
            *sectors = self.blank_page(page);
        }
        sectors
    }

    #[cold]
    fn blank_page(&self, page: usize) -> Vec<Sector> {
        let count = ((self.book.length() - page as u64 * PAGE).div_ceil(SECTOR) as usize).min(SECTORS);
        self.ledger.allowance.fetch_add(PAGE_ALLOWANCE, Relaxed);
        let mut sectors = (count == SECTORS).then(|| lock(&SPARE_PAGES).pop()).flatten().unwrap_or_default();
        sectors.resize_with(count, Sector::default);
        sectors
    }
}

impl Sectors for Cursor<'_> {
    const IS_SHARED: bool = false;

    #[inline(always)]
    fn sector(&mut self, index: u64) -> &mut Sector {
        let page = index as usize / SECTORS;
        if self.open.as_ref().is_none_or(|open| open.0 != page) {
            self.open = Some((page, self.open(page)));
        }
        &mut self.open.as_mut().expect("it was just opened").1[index as usize % SECTORS]
    }

    fn allow(&mut self, cells: usize) -> bool {
        let (allowance, bytes) = (&self.ledger.allowance, (cells * size_of::<Cell>()) as isize);
        allowance.load(Relaxed) >= bytes && allowance.fetch_sub(bytes, Relaxed) >= bytes
    }
}

impl Ledger {
    /// The book lives as long as the ledger. `on_first` is called if it is new.
    pub fn book(&self, allocation: &Arc<Allocation>, on_first: impl FnOnce()) -> Option<&Book> {
        let (mut books, key) = (lock(&self.books), Arc::as_ptr(allocation).addr());
        if allocation.kind == Kind::Heap && books.len() >= MAX_BOOKS && !books.contains_key(&key) {
            return None;
        }
        let book = books.entry(key).or_insert_with(|| {
            on_first();
            let mut book = Book { allocation: allocation.clone(), chapters: Box::default() };
            book.chapters = (0..book.pages().div_ceil(PAGES)).map(|_| OnceLock::new()).collect();
            Arc::new(book)
        });
        // SAFETY: no book is ever removed.
        Some(unsafe { &*Arc::as_ptr(book) })
    }

    /// The offsets count from the start of the allocation.
    #[inline(always)]
    pub fn enter(&self, book: &Book, access: Access, mask: Mask, offsets: &[u64; 32]) -> Result<(), Conflict> {
        let skew = book.skew();
        access.enter(&mut Cursor { ledger: self, book, open: None }, mask, |lane| offsets[lane] + skew)
    }

    #[inline(always)]
    pub fn enter_run(&self, book: &Book, access: Access, lane: usize, start: u64, length: u64) -> Result<(), Conflict> {
        access.enter_run(&mut Cursor { ledger: self, book, open: None }, lane, start + book.skew(), length)
    }

    /// What was read and written of each allocation, in the order of their addresses. A stretch's site is an operation.
    pub fn summary(&self, empties: bool) -> Vec<(Arc<Allocation>, [Vec<Stretch>; 2])> {
        let mut all: Vec<_> =
            lock(&self.books).values().map(|it| (it.allocation.clone(), it.summary(empties))).collect();
        all.sort_by_key(|(allocation, _)| allocation.start);
        all
    }

    /// The reads and writes within some stretches that a thread had not heard of.
    pub fn unheard<'a>(
        &self,
        allocation: &Arc<Allocation>,
        within: impl Iterator<Item = &'a Stretch>,
        heard: &Heard,
    ) -> [Vec<Stretch>; 2] {
        let mut lists: [Vec<Stretch>; 2] = Default::default();
        if let Some(book) = lock(&self.books).get(&Arc::as_ptr(allocation).addr()) {
            for stretch in within {
                book.each_stamp(stretch.bytes.clone(), |address, length, stamp| {
                    if !heard.covers(stamp) {
                        extend(&mut lists[usize::from(stamp.writes() && !stamp.is_idle())], address, length, stamp);
                    }
                });
            }
        }
        lists.iter_mut().for_each(|list| list.sort_by_key(|stretch| stretch.bytes.start));
        lists
    }
}

#[inline(always)]
fn extend(list: &mut Vec<Stretch>, start: u64, length: u64, stamp: Stamp) {
    let (site, strong) =
        (stamp.operation(), stamp.is_idle() || (Manner::Peek..=Manner::Device).contains(&stamp.manner()));
    let has_room = list.len() < MAX_STRETCHES;
    match list.last_mut() {
        Some(last) if (last.bytes.end, last.site, last.strong) == (start, site, strong) => last.bytes.end += length,
        _ if has_room => list.push(Stretch { bytes: start..start + length, strong, site }),
        _ => {}
    }
}

impl Book {
    /// Sectors are aligned as addresses are.
    fn skew(&self) -> u64 {
        self.allocation.start % SECTOR
    }

    fn length(&self) -> u64 {
        self.skew() + self.allocation.size
    }

    fn pages(&self) -> usize {
        self.length().div_ceil(PAGE) as usize
    }

    /// Gives each thread's stamps within some addresses, with the start and length of its bytes.
    fn each_stamp(&self, bytes: Range<u64>, mut visit: impl FnMut(u64, u64, Stamp)) {
        let (origin, mut address) = (self.allocation.start - self.skew(), bytes.start);
        while address < bytes.end {
            let (offset, page) = (address - origin, ((address - origin) / PAGE) as usize);
            let mut sectors = self.chapters[page / PAGES].get().map(|chapter| lock(&chapter[page % PAGES]));
            let Some(sector) = sectors.as_mut().and_then(|it| it.get_mut((offset % PAGE / SECTOR) as usize)) else {
                address += PAGE - offset % PAGE;
                continue;
            };
            let cells = sector.cells();
            let width = SECTOR / cells.len() as u64;
            let Cell { write, others: [latest, kept] } = cells[(offset % SECTOR / width) as usize];
            let stamps = [write, latest, kept].into_iter().filter(|stamp| stamp.time != 0);
            let step = stamps.clone().fold(width, |step, stamp| step.min(1 << stamp.shift()));
            let length = (step - offset % step).min(bytes.end - address);
            stamps.for_each(|stamp| visit(address, length, stamp.at(offset % width)));
            address += length;
        }
    }

    /// A write that changed nothing counts as a strong read.
    fn summary(&self, empties: bool) -> [Vec<Stretch>; 2] {
        let [mut reads, mut writes]: [Vec<Stretch>; 2] = Default::default();
        let chapters = self.chapters.iter().enumerate().filter_map(|(index, chapter)| Some((index, chapter.get()?)));
        for (page, sectors) in chapters.flat_map(|(index, chapter)| (index * PAGES..).zip(chapter)) {
            let mut sectors = lock(sectors);
            // The page has long left the caches, and is too short for the processor to see the pattern.
            sectors.iter().step_by(3).for_each(|sector| crate::simd::prefetch_row(std::ptr::from_ref(sector).addr()));
            let mut address = self.allocation.start - self.skew() + page as u64 * PAGE;
            for sector in sectors.iter_mut() {
                let cells = sector.cells();
                let width = SECTOR >> cells.len().trailing_zeros();
                for &mut Cell { write, others: [latest, kept] } in cells {
                    let changes = |stamp: Stamp| stamp.writes() && !stamp.is_idle();
                    let written = if changes(write) {
                        write
                    } else if changes(latest) {
                        latest
                    } else {
                        kept
                    };
                    let plainest = if kept.time != 0 && kept.manner() < latest.manner() { kept } else { latest };
                    let read = if plainest.time != 0 { plainest } else { write };
                    if changes(written) {
                        extend(&mut writes, address, width, written);
                    } else if read.time != 0 {
                        extend(&mut reads, address, width, read);
                    }
                    address += width;
                }
            }
            if empties && sectors.len() == SECTORS {
                let mut sectors = std::mem::take(&mut *sectors);
                sectors.clear();
                let mut spare = lock(&SPARE_PAGES);
                let has_room = spare.len() < MAX_SPARE_PAGES;
                spare.extend(has_room.then_some(sectors));
            }
        }
        [reads, writes]
    }
}
