//! The latest accesses to each stretch of bytes, and the test for a conflict with them.
//!
//! Neighbouring lanes mostly access neighbouring bytes, so one stamp stands for a ramp of lanes, and one cell for a whole
//! sector until something accesses a part of it.

use super::known::DIGIT;
use super::order::{THREAD_BITS, View};
use crate::registers::{LANES, Mask, Row};

pub const SECTOR: u64 = 32;

/// Who makes an access, and with which others it may coincide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Manner {
    Plain,
    /// A plain read that an atomic follows, as in a compare-and-swap loop. It does not race with strong accesses.
    Peek,
    // Strong, by scope.
    Block,
    Cluster,
    Device,
    // Asynchronous, by what waits for it.
    Copy,
    BulkRead,
    BulkWrite,
    Matrix,
    /// By an `mbarrier`, each of which has an agent of its own.
    Tracked,
}

impl Manner {
    pub fn is_strong(self) -> bool {
        (Manner::Block..=Manner::Device).contains(&self)
    }

    /// 0 for the thread itself.
    #[inline(always)]
    pub fn engine(self) -> u64 {
        (self as u8).saturating_sub(Manner::Device as u8).into()
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The block's number, then the thread's in 10 bits. It is the thread of the first byte.
    pub thread: u32,
    /// 0 in an empty stamp.
    pub time: u32,
    /// From the lowest bit: the manner (4), the flags below (3), the logarithm of a lane's size (3), the operation.
    how: u32,
}

const WRITES: u32 = 1 << 4;
/// It wrote the value that was there, or another warp has written the same.
const IDLE: u32 = 1 << 5;
/// Other lanes of the warp have written the same value.
const ECHOED: u32 = 1 << 6;
/// The size of an access that is all one thread's, however long.
const ENDLESS: u32 = 7;

impl Stamp {
    /// Without a size, one thread accesses all the bytes.
    #[inline(always)]
    pub fn new(thread: u32, time: u32, operation: u32, manner: Manner, writes: bool, size: Option<u32>) -> Stamp {
        let size = size.map_or(ENDLESS, u32::trailing_zeros);
        Stamp { thread, time, how: operation << 10 | size << 7 | if writes { WRITES } else { 0 } | manner as u32 }
    }

    #[inline(always)]
    pub fn manner(self) -> Manner {
        // SAFETY: only `new` sets these bits, and 0 is a manner.
        unsafe { std::mem::transmute(self.how as u8 & 15) }
    }

    #[inline(always)]
    pub fn writes(self) -> bool {
        self.how & WRITES != 0
    }

    pub fn operation(self) -> u32 {
        self.how >> 10
    }

    pub(super) fn is_idle(self) -> bool {
        self.how & IDLE != 0
    }

    pub fn of_lane(self, lane: usize) -> Stamp {
        Stamp { thread: self.thread + lane as u32, ..self }
    }

    pub fn block(self) -> u32 {
        self.thread >> THREAD_BITS
    }

    pub fn thread_in_block(self) -> u32 {
        self.thread % (1 << THREAD_BITS)
    }

    #[inline(always)]
    pub(super) fn shift(self) -> u32 {
        match self.how >> 7 & 7 {
            ENDLESS => 63,
            shift => shift,
        }
    }

    #[inline(always)]
    pub(super) fn at(self, offset: u64) -> Stamp {
        Stamp { thread: self.thread + (offset >> self.shift()) as u32, ..self }
    }

    /// A write that nothing may coincide with.
    #[inline(always)]
    pub(super) fn is_exclusive(self) -> bool {
        self.writes() && !self.manner().is_strong()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The latest exclusive write.
    pub write: Stamp,
    /// The latest read or strong write since, and the one before that is likeliest to conflict.
    pub others: [Stamp; 2],
}

#[derive(Clone)]
pub enum Sector {
    Whole(Cell),
    Parts(Box<[Cell]>),
}

impl Default for Sector {
    fn default() -> Sector {
        Sector::Whole(Cell::default())
    }
}

impl Sector {
    #[inline(always)]
    pub fn cells(&mut self) -> &mut [Cell] {
        match self {
            Sector::Whole(cell) => std::slice::from_mut(cell),
            Sector::Parts(cells) => cells,
        }
    }

    fn split(&mut self, count: usize) {
        let cells = self.cells();
        let (parts, width) = (count / cells.len(), SECTOR / count as u64);
        let part = |index: usize| {
            let (cell, offset) = (cells[index / parts], (index % parts) as u64 * width);
            Cell { write: cell.write.at(offset), others: cell.others.map(|other| other.at(offset)) }
        };
        *self = Sector::Parts((0..count).map(part).collect());
    }
}

/// Where cells are kept.
pub trait Sectors {
    const IS_SHARED: bool;

    fn sector(&mut self, index: u64) -> &mut Sector;

    /// Asks for room for more cells. Without it, the access goes unchecked.
    fn allow(&mut self, _cells: usize) -> bool {
        true
    }
}

pub struct Conflict {
    pub lane: usize,
    pub earlier: Stamp,
    /// From where the lane's access starts.
    pub offset: u64,
    pub lacks: Lack,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lack {
    Order,
    /// They are ordered, but an engine needs this as well.
    ProxyFence,
    /// The reader has seen the writer's flag, but has not acquired it.
    ReadersFence,
}

/// A strong read is ordered after the strong accesses that it observes, fences or not. It takes their place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Records,
    Observes,
    OnlyObserves,
}

/// One instruction's access.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub view: &'a View<'a>,
    /// As lane 0 would leave it.
    pub stamp: Stamp,
    /// The lanes whose write changes memory.
    pub changed: Mask,
    pub entry: Entry,
}

impl Access<'_> {
    /// Checks and records the accesses of some lanes. `offset` must be valid for all lanes.
    #[inline(always)]
    pub fn enter(self, sectors: &mut impl Sectors, mask: Mask, offset: impl Fn(usize) -> u64) -> Result<(), Conflict> {
        let size = 1 << self.stamp.shift();
        let mut offsets = [0; 1 + LANES];
        for lane in 0..LANES {
            offsets[1 + lane] = offset(lane);
        }
        let steps = |step: u64| {
            let stray = Row::from_fn(|lane| (offsets[lane + 1] != offsets[lane] + step).into());
            !stray.nonzero() & mask & mask << 1
        };
        let (continues, mut rest) = (steps(size), mask);
        if continues == 0 && !self.stamp.is_exclusive() {
            // Of the lanes that share an address, the first and the last stand for all.
            let repeats = steps(0);
            rest &= !(repeats & repeats >> 1);
        }
        while rest != 0 {
            let lane = rest.trailing_zeros() as usize;
            let count = 1 + (continues >> lane >> 1).trailing_ones();
            Access { stamp: self.stamp.of_lane(lane), ..self }.enter_run(
                sectors,
                lane,
                offset(lane),
                u64::from(count) * size,
            )?;
            rest &= (!0u32).unbounded_shl(lane as u32 + count);
        }
        Ok(())
    }

    /// Checks and records neighbouring bytes. The stamp is that of the first, which `lane` accesses.
    #[inline(always)]
    pub fn enter_run<S: Sectors>(self, sectors: &mut S, lane: usize, start: u64, length: u64) -> Result<(), Conflict> {
        let (mut at, end, shift) = (start, start + length, self.stamp.shift());
        while at < end {
            let stop = end.min((at | (SECTOR - 1)) + 1);
            let (stamp, lane) = (self.stamp.at(at - start), lane + ((at - start) >> shift) as usize);
            let (part, offset) = (Access { stamp, ..self }, (at - start) & ((1 << shift) - 1));
            let done = match sectors.sector(at / SECTOR) {
                Sector::Whole(cell) if stop - at == SECTOR => part.enter_cell::<S>(cell, lane, SECTOR).is_ok(),
                _ => false,
            };
            if !done {
                let entered = part.enter_parts(sectors, lane, at, stop - at);
                entered.map_err(|conflict| Conflict { offset: offset + conflict.offset, ..conflict })?;
            }
            at = stop;
        }
        Ok(())
    }

    #[inline(never)]
    fn enter_parts<S: Sectors>(self, sectors: &mut S, lane: usize, start: u64, length: u64) -> Result<(), Conflict> {
        let (index, first, shift) = (start / SECTOR, start % SECTOR, self.stamp.shift());
        let mut widest = (first | length | SECTOR).trailing_zeros();
        loop {
            let wanted = (SECTOR >> widest) as usize;
            if sectors.sector(index).cells().len() < wanted {
                if !sectors.allow(wanted) {
                    return Ok(());
                }
                sectors.sector(index).split(wanted);
            }
            let cells = sectors.sector(index).cells();
            let width = SECTOR.ilog2() - cells.len().trailing_zeros();
            let mut covered = cells[(first >> width) as usize..][..(length >> width) as usize].iter_mut().zip(0u64..);
            let entered = covered.try_for_each(|(cell, nth)| {
                let part = Access { stamp: self.stamp.at(nth << width), ..self };
                part.enter_cell::<S>(cell, lane + (nth << width >> shift) as usize, 1 << width)
            });
            // Lanes that change nothing may be excused one by one.
            if entered.is_ok() || width <= shift {
                return entered;
            }
            widest = shift;
        }
    }

    #[inline(always)]
    fn enter_cell<S: Sectors>(self, cell: &mut Cell, lane: usize, width: u64) -> Result<(), Conflict> {
        let (mut new, since) = (self.stamp, if S::IS_SHARED { self.view.start() } else { 1 });
        let forget_strong = |cell: &mut Cell| {
            let is_observed = |other: &&mut Stamp| other.manner().is_strong() && other.thread != self.stamp.thread;
            cell.others.iter_mut().filter(is_observed).for_each(|other| *other = Stamp::default());
        };
        if self.entry == Entry::OnlyObserves {
            forget_strong(cell);
            return Ok(());
        }
        let is_blank = cell.write.time.max(cell.others[0].time).max(cell.others[1].time) < since;
        if is_blank && !new.writes() {
            cell.others[0] = new;
            return Ok(());
        }
        let covered = (width >> new.shift()).max(1) as u32;
        let changes = self.changed >> lane << (LANES as u32 - covered) != 0;
        // An engine's write is in flight whatever its value.
        if new.writes() && !changes && new.manner().engine() == 0 {
            new.how |= IDLE;
        }
        let is_suspect = |earlier: Stamp| {
            let is_own =
                (earlier.thread, earlier.shift()) == (new.thread, new.shift()) && earlier.manner().engine() == 0;
            earlier.time >= since && !is_own && !self.view.is_long_past(earlier)
        };
        if is_suspect(cell.write)
            && let Some(conflict) = self.conflict(cell.write, new, lane, width, S::IS_SHARED)
        {
            if !new.writes() || changes {
                return Err(conflict);
            }
            // Its thread may read the value back, whoever wrote it first.
            cell.write.how |= if (cell.write.thread ^ new.thread) >> DIGIT == 0 { ECHOED } else { IDLE };
            return Ok(());
        }
        if S::IS_SHARED && matches!(new.manner(), Manner::BulkRead | Manner::Matrix) {
            let earlier = cell.write;
            if earlier.time >= since && earlier.manner() == Manner::Plain && !self.view.is_behind_proxy_fence(earlier) {
                return Err(Conflict { lane, earlier, offset: 0, lacks: Lack::ProxyFence });
            }
        }
        for earlier in cell.others {
            if (earlier.how | new.how) & WRITES != 0 && is_suspect(earlier) {
                self.conflict(earlier, new, lane, width, S::IS_SHARED).map_or(Ok(()), Err)?;
            }
        }
        if self.entry == Entry::Observes {
            forget_strong(cell);
        }
        if !new.is_exclusive() {
            let [latest, kept] = cell.others;
            let keeps_latest = latest.time >= since && (kept.time < since || self.worth(latest) >= self.worth(kept));
            cell.others = [new, if keeps_latest { latest } else { kept }];
        } else if !new.is_idle() {
            *cell = Cell { write: new, others: Default::default() };
        } else if cell.write.time < since || cell.write.thread != new.thread || self.view.is_long_past(cell.write) {
            cell.write = new;
        }
        Ok(())
    }

    /// How likely an earlier access is to conflict with one that this does not conflict with.
    #[inline(always)]
    fn worth(self, earlier: Stamp) -> u32 {
        let apart = earlier.thread ^ self.stamp.thread;
        let distance = [0, DIGIT, THREAD_BITS].iter().map(|bits| u32::from(apart >> bits != 0)).sum::<u32>();
        let differs = (earlier.how ^ self.stamp.how) & (WRITES | 15) != 0;
        if self.view.is_long_past(earlier) { 0 } else { 1 + 2 * distance + if differs { 3 } else { 0 } }
    }

    #[inline(always)]
    fn conflict(self, earlier: Stamp, new: Stamp, lane: usize, width: u64, is_shared: bool) -> Option<Conflict> {
        let changes = |stamp: Stamp| stamp.writes() && !stamp.is_idle();
        let apart = earlier.thread ^ new.thread;
        let scope = |stamp: Stamp| match stamp.manner() {
            Manner::Peek => Some(Manner::Device),
            manner => manner.is_strong().then_some(manner),
        };
        let are_in_scope = scope(earlier).zip(scope(new)).is_some_and(|(a, b)| match a.min(b) {
            _ if is_shared || apart >> THREAD_BITS == 0 => true,
            Manner::Cluster => self.view.is_in_cluster(earlier.thread),
            narrower => narrower == Manner::Device,
        });
        let is_echo = earlier.how & ECHOED != 0 && apart >> DIGIT == 0 && !changes(new);
        if are_in_scope || is_echo || earlier == new || !(changes(earlier) || changes(new)) {
            return None;
        }
        self.first_unheard(earlier, lane, width)
    }

    #[inline(never)]
    fn first_unheard(self, earlier: Stamp, lane: usize, width: u64) -> Option<Conflict> {
        let shift = self.stamp.shift();
        (0..width).step_by(1 << earlier.shift().min(shift).min(DIGIT)).find_map(|offset| {
            let (earlier, lane) = (earlier.at(offset), lane + (offset >> shift) as usize);
            if self.view.has_heard(earlier, lane) {
                return None;
            }
            let lacks = if self.view.has_glimpsed(earlier) { Lack::ReadersFence } else { Lack::Order };
            let is_plain_read = !self.stamp.writes() && self.stamp.manner() <= Manner::Peek;
            let conflict = Conflict { lane, earlier, offset: offset & ((1 << shift) - 1), lacks };
            (lacks == Lack::Order || is_plain_read).then_some(conflict)
        })
    }
}
