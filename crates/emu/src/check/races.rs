//! Races on shared memory: two accesses by different threads of a block, one of them a write and one of them plain,
//! with no synchronisation between them.
//!
//! The block has one logical clock, which ticks at each synchronisation. Order between warps is tracked for whole
//! warps, and flags share a few buckets of clocks. Both can only add order, so a report is always a real race.

use crate::code::Site;
use crate::registers::{LANES, Mask, Row, lanes};

/// For each warp or lane, the time before which its accesses are known to have happened.
type Clock = [u32; LANES];

const FLAG_BUCKETS: usize = 61;
/// A warp that touches more buckets at once is sweeping an array, and is not worth telling apart from others that do.
const FEW_BUCKETS: u32 = 4;
const MAX_LOGGED_READS: usize = 2048;

#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub site: Option<&'static Site>,
    time: u32,
    pub thread: u16,
    /// Atomic or volatile.
    strong: bool,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Stamp,
    /// The latest read, and the latest by another thread.
    reads: [Stamp; 2],
}

pub struct Conflict {
    pub lane: usize,
    pub earlier: Stamp,
    pub earlier_wrote: bool,
}

/// One instruction's access, without its addresses.
#[derive(Clone, Copy)]
pub struct Access {
    pub site: &'static Site,
    pub warp: usize,
    pub size: usize,
    pub strong: bool,
}

struct LoggedRead {
    access: Access,
    time: u32,
    lanes: Mask,
    offsets: Row,
}

/// The latest accesses to one shared variable.
pub struct History {
    size: usize,
    cells: Vec<Cell>,
    /// A cell covers four bytes until something accesses fewer, then one.
    cell_shift: u32,
    last_write: u32,
    /// Reads matter only if a write follows before the next barrier, so they are entered in the cells only then.
    log: Vec<LoggedRead>,
}

#[derive(Default)]
pub struct Order {
    now: u32,
    last_barrier: u32,
    warps: Vec<Clock>,
    /// Indexed by thread, for the lanes of its own warp.
    lanes: Vec<Clock>,
    flags: Vec<Clock>,
    /// What sweeps have released, and what all releases have.
    swept: Clock,
    released: Clock,
}

fn join(clock: &mut Clock, other: &Clock) {
    clock.iter_mut().zip(other).for_each(|(time, &other)| *time = other.max(*time));
}

impl Order {
    /// Starts a block. Returns false if the clock has been restarted, which voids every history.
    pub fn start_block(&mut self, warps: usize) -> bool {
        let continues = self.now < 1 << 30;
        if !continues {
            *self = Order::default();
        }
        self.warps.resize(warps, [0; LANES]);
        self.lanes.resize(warps * LANES, [0; LANES]);
        self.flags.resize(FLAG_BUCKETS, [0; LANES]);
        self.block_barrier();
        continues
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn block_barrier(&mut self) {
        self.last_barrier = self.tick();
    }

    /// A barrier that some warps arrived at, and some of those waited for.
    pub fn partial_barrier(&mut self, arrived: Mask, waited: Mask) {
        let (now, mut clock) = (self.tick(), [0; LANES]);
        for warp in lanes(arrived) {
            join(&mut clock, &self.warps[warp]);
            clock[warp] = now;
        }
        lanes(waited).for_each(|warp| join(&mut self.warps[warp], &clock));
    }

    pub fn warp_barrier(&mut self, warp: usize, members: Mask, whole_warp: bool) {
        let now = self.tick();
        if whole_warp {
            self.warps[warp][warp] = now;
            return;
        }
        let (own, mut clock) = (&mut self.lanes[warp * LANES..], [0; LANES]);
        for lane in lanes(members) {
            join(&mut clock, &own[lane]);
            clock[lane] = now;
        }
        lanes(members).for_each(|lane| own[lane] = clock);
    }

    /// The set of buckets that holds the flag at an address.
    pub fn bucket(address: u64) -> u64 {
        1 << ((address >> 2) % FLAG_BUCKETS as u64)
    }

    pub fn acquire(&mut self, warp: usize, buckets: u64) {
        if buckets.count_ones() > FEW_BUCKETS {
            return join(&mut self.warps[warp], &self.released);
        }
        join(&mut self.warps[warp], &self.swept);
        members(buckets).for_each(|bucket| join(&mut self.warps[warp], &self.flags[bucket]));
    }

    pub fn release(&mut self, warp: usize, buckets: u64) {
        let mut clock = self.warps[warp];
        clock[warp] = self.tick();
        join(&mut self.released, &clock);
        if buckets.count_ones() > FEW_BUCKETS {
            return join(&mut self.swept, &clock);
        }
        members(buckets).for_each(|bucket| join(&mut self.flags[bucket], &clock));
    }

    #[inline(always)]
    fn conflicts(&self, earlier: &Stamp, later: &Stamp) -> bool {
        if earlier.time < self.last_barrier || earlier.thread == later.thread || (earlier.strong && later.strong) {
            return false;
        }
        let (other, thread) = (usize::from(earlier.thread), usize::from(later.thread));
        let within_warp = other / LANES == thread / LANES && earlier.time < self.lanes[thread][other % LANES];
        !within_warp && earlier.time >= self.warps[thread / LANES][other / LANES] && self.now != u32::MAX
    }
}

fn members(buckets: u64) -> impl Iterator<Item = usize> {
    lanes(buckets as Mask).chain(lanes((buckets >> LANES) as Mask).map(|bucket| bucket + LANES))
}

impl Access {
    fn stamp(&self, lane: usize, time: u32) -> Stamp {
        Stamp { site: Some(self.site), time, thread: (self.warp * LANES + lane) as u16, strong: self.strong }
    }
}

impl History {
    pub fn new(size: usize) -> History {
        History { size, cells: Vec::new(), cell_shift: 2, last_write: 0, log: Vec::new() }
    }

    fn prepare(&mut self, size: usize) {
        if self.cells.is_empty() {
            self.cells.resize(self.size.div_ceil(4), Cell::default());
        }
        if size < 1 << self.cell_shift {
            self.cells = self.cells.iter().flat_map(|&cell| [cell; 4]).collect();
            self.cell_shift = 0;
        }
    }

    #[inline(always)]
    fn cells(&mut self, offset: usize, size: usize) -> &mut [Cell] {
        &mut self.cells[offset >> self.cell_shift..(offset + size) >> self.cell_shift]
    }

    fn enter_log(&mut self, order: &Order) {
        let mut log = std::mem::take(&mut self.log);
        for read in log.drain(..).filter(|read| read.time >= order.last_barrier) {
            self.prepare(read.access.size);
            for lane in lanes(read.lanes) {
                let stamp = read.access.stamp(lane, read.time);
                for cell in self.cells(read.offsets.0[lane] as usize, read.access.size) {
                    if cell.reads[0].thread != stamp.thread {
                        cell.reads[1] = cell.reads[0];
                    }
                    cell.reads[0] = stamp;
                }
            }
        }
        self.log = log;
    }

    pub fn read(&mut self, order: &Order, access: Access, mask: Mask, offsets: Row) -> Result<(), Conflict> {
        if self.last_write >= order.last_barrier {
            self.prepare(access.size);
            for lane in lanes(mask) {
                let stamp = access.stamp(lane, order.now);
                let cells = self.cells(offsets.0[lane] as usize, access.size);
                if let Some(cell) = cells.iter().find(|cell| order.conflicts(&cell.write, &stamp)) {
                    return Err(Conflict { lane, earlier: cell.write, earlier_wrote: true });
                }
            }
        }
        if self.log.len() == MAX_LOGGED_READS || self.log.last().is_some_and(|read| read.time < order.last_barrier) {
            self.enter_log(order);
        }
        self.log.push(LoggedRead { access, time: order.now, lanes: mask, offsets });
        Ok(())
    }

    /// Comes before the writes of one instruction.
    pub fn begin_writes(&mut self, order: &Order, size: usize) {
        self.enter_log(order);
        self.prepare(size);
        self.last_write = order.now;
    }

    #[inline]
    pub fn write(&mut self, order: &Order, access: Access, lane: usize, offset: usize) -> Result<(), Conflict> {
        let stamp = access.stamp(lane, order.now);
        for cell in self.cells(offset, access.size) {
            for (earlier, earlier_wrote) in [(&cell.write, true), (&cell.reads[0], false), (&cell.reads[1], false)] {
                if order.conflicts(earlier, &stamp) {
                    return Err(Conflict { lane, earlier: *earlier, earlier_wrote });
                }
            }
            cell.write = stamp;
        }
        Ok(())
    }

    /// A write of the value that is there already harms no one. Its thread may also read the value back, whoever wrote
    /// it first.
    pub fn rewrite(&mut self, order: &Order, access: Access, lane: usize, offset: usize) {
        let stamp = access.stamp(lane, order.now);
        for cell in self.cells(offset, access.size).iter_mut().filter(|cell| order.conflicts(&cell.write, &stamp)) {
            cell.write = Stamp::default();
        }
    }
}
