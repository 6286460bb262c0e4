//! What the threads of a cluster have heard of. The cluster has one logical clock, which ticks at each synchronisation.
//!
//! Barriers of a block or warp only note a time. All else passes [`Known`] clocks about, and what one lane learns in that
//! way counts for its warp. Asynchronous operations are made by engines, whose accesses nobody knows until a wait.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::cells::{Manner, Stamp};
use super::known::{DIGIT, Known};
use crate::lock;
use crate::registers::{LANES, Mask, lanes};

/// Flags share this many clocks.
const BUCKETS: u64 = 4093;
const REMEMBERED_GROUPS: usize = 512;
pub(super) const THREAD_BITS: u32 = 2 * DIGIT;
const ENGINE_BITS: u32 = 3;

/// What has been released through flags to the whole device.
#[derive(Default)]
pub struct Flags {
    released: OnceLock<Box<[Mutex<Known>]>>,
    /// For each bucket of blocks, the time of the last barrier before a store to a flag, fenced or not.
    barriers: OnceLock<Box<[AtomicU32]>>,
}

/// Some lanes of one warp.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub rank: usize,
    pub warp: usize,
    pub mask: Mask,
    /// Whether the warp has no others.
    pub are_all: bool,
}

/// The asynchronous operations that are committed and waited for together.
#[derive(Clone, Copy)]
pub enum Group {
    Copies,
    Bulk,
    Matrices,
}

/// What a strong read makes of the releases that it sees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Acquires {
    AtNextFence,
    /// Those from beyond the cluster it only glimpses, until a fence. A GPU then keeps the order too, but for the reads
    /// that a multiprocessor's cache may serve.
    Nearby,
    All,
}

/// All that a thread has done or heard of.
#[derive(Default)]
pub struct Heard(Known, u32);

impl Heard {
    pub(super) fn covers(&self, stamp: Stamp) -> bool {
        self.0.covers(key(stamp.thread, stamp.manner()), self.1, stamp.time)
    }
}

#[derive(Default)]
struct WarpOrder {
    /// When all lanes last met.
    met: u32,
    /// For each lane, the same about each other lane. It is made when only some meet.
    pairs: Option<Box<[[u32; LANES]; LANES]>>,
    known: Known,
    glimpsed: Known,
    /// What relaxed reads have seen in the cluster and beyond it, and a fence will acquire.
    pending: [Known; 2],
    /// The operations that lanes have waited for, which the other lanes do not yet know.
    waited: Known,
    commits: [VecDeque<(Mask, u32)>; 3],
    /// The last flag's clock that was acquired and that was glimpsed, which a loop sees again and again.
    last_seen: [Known; 2],
}

#[derive(Default)]
struct BlockOrder {
    barrier: u32,
    known: Known,
    glimpsed: Known,
    /// What fences have readied for the cluster, and for the device. Any later strong write of the block releases it.
    fenced: [Known; 2],
    proxy_fence: u32,
    /// Whether it has read a flag of the whole device.
    has_polled: bool,
    warps: Vec<WarpOrder>,
    /// Whether any warp has more than its time of meeting.
    is_eventful: bool,
}

/// A barrier of any kind: what arrivals have brought, and what they had when it last completed.
#[derive(Default)]
struct Meeting {
    gathered: Known,
    completed: Known,
}

#[derive(Default)]
pub struct Order {
    now: u32,
    start: u32,
    first_block: u32,
    /// The length of a key.
    digits: u32,
    blocks: Vec<BlockOrder>,
    /// What has been released through each bucket of flags.
    flags: FxHashMap<u64, Known>,
    meetings: FxHashMap<u64, Meeting>,
}

/// The past as one warp sees it.
pub struct View<'a> {
    order: &'a Order,
    block: &'a BlockOrder,
    warp: &'a WarpOrder,
    /// Of lane 0.
    pub thread: u32,
    pub now: u32,
    /// The time of the block's last barrier.
    pub barrier: u32,
}

fn key(thread: u32, manner: Manner) -> u64 {
    let (block, within) = (u64::from(thread >> THREAD_BITS), u64::from(thread % (1 << THREAD_BITS)));
    (block << ENGINE_BITS | manner.engine()) << THREAD_BITS | within
}

fn bucket(address: u64) -> u64 {
    (address >> 2) % BUCKETS
}

impl Order {
    /// Starts a cluster. Returns false if the clock has been restarted, which voids every history.
    pub fn start(&mut self, first_block: u64, blocks: usize, warps: usize, blocks_in_grid: u64) -> bool {
        let continues = self.now < 1 << 30;
        if !continues {
            self.now = 0;
        }
        let block_bits = (u64::BITS - blocks_in_grid.leading_zeros()).min(u32::BITS - THREAD_BITS);
        (self.first_block, self.digits) = (first_block as u32, 2 + (block_bits + ENGINE_BITS).div_ceil(DIGIT));
        self.start = self.tick();
        self.blocks.resize_with(blocks, BlockOrder::default);
        for block in &mut self.blocks {
            if block.is_eventful || !continues {
                *block = BlockOrder::default();
            }
            block.warps.resize_with(warps, WarpOrder::default);
            (block.barrier, block.has_polled) = (self.start, false);
        }
        self.flags.clear();
        self.meetings.clear();
        continues
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn first_thread(&self, rank: usize, warp: usize) -> u32 {
        self.first_block.wrapping_add(rank as u32) << THREAD_BITS | (warp * LANES) as u32
    }

    #[inline(always)]
    pub fn view(&self, rank: usize, warp: usize) -> View<'_> {
        let block = &self.blocks[rank];
        let thread = self.first_thread(rank, warp);
        View { order: self, block, warp: &block.warps[warp], thread, now: self.now, barrier: block.barrier }
    }

    fn warp_mut(&mut self, who: Lanes) -> &mut WarpOrder {
        let block = &mut self.blocks[who.rank];
        block.is_eventful = true;
        &mut block.warps[who.warp]
    }

    pub fn block_barrier(&mut self, rank: usize) {
        let (now, block) = (self.tick(), &mut self.blocks[rank]);
        block.barrier = now;
        for warp in block.warps.iter_mut().filter(|_| block.is_eventful) {
            block.known.join(&std::mem::take(&mut warp.known));
            block.known.join(&std::mem::take(&mut warp.waited));
            block.glimpsed.join(&std::mem::take(&mut warp.glimpsed));
        }
    }

    #[inline]
    pub fn warp_barrier(&mut self, who: Lanes) {
        let (now, warp) = (self.tick(), &mut self.blocks[who.rank].warps[who.warp]);
        if !warp.waited.is_empty() {
            warp.known.join(&std::mem::take(&mut warp.waited));
        }
        if who.are_all {
            warp.met = now;
            return;
        }
        let (pairs, mut times) = (warp.pairs.get_or_insert_default(), [0; LANES]);
        for lane in lanes(who.mask) {
            times = std::array::from_fn(|other| times[other].max(pairs[lane][other]));
            times[lane] = now;
        }
        lanes(who.mask).for_each(|lane| pairs[lane] = times);
    }

    /// All that some lanes have done or heard of.
    fn snapshot(&mut self, who: Lanes) -> Known {
        let now = self.tick();
        let View { block, warp, thread, .. } = self.view(who.rank, who.warp);
        let heard =
            |other: usize| warp.pairs.iter().flat_map(|pairs| lanes(who.mask).map(move |own| pairs[own][other])).max();
        let time = |lane: usize| if who.mask >> lane & 1 == 1 { now } else { heard(lane).unwrap_or(0) };
        let of_warp = match who.are_all {
            true => Known::before(now),
            false => {
                Known::of_lanes(warp.met.max(block.barrier), if warp.pairs.is_some() { !0 } else { who.mask }, time)
            }
        };
        let key = key(thread, Manner::Plain);
        let mut of_block = of_warp.under(key >> DIGIT, 1);
        of_block.join(&Known::before(block.barrier));
        let mut known = of_block.under(key >> THREAD_BITS, self.digits - 2);
        for other in [&block.known, &warp.known, &warp.waited, &block.glimpsed, &warp.glimpsed] {
            known.join(other);
        }
        known
    }

    pub fn heard(&mut self, who: Lanes) -> Heard {
        Heard(self.snapshot(who), self.digits)
    }

    /// What an engine did for some lanes before a time.
    fn of_engine(&self, who: Lanes, manner: Manner, time: u32) -> Known {
        let of_warp = if who.are_all { Known::before(time) } else { Known::of_lanes(0, who.mask, |_| time) };
        of_warp.under(key(self.first_thread(who.rank, who.warp), manner) >> DIGIT, self.digits - 1)
    }

    pub fn fence(&mut self, who: Lanes, is_wide: bool) {
        let (glimpsed, warp) = (self.blocks[who.rank].glimpsed.clone(), self.warp_mut(who));
        let [near, wide] = std::mem::take(&mut warp.pending);
        warp.known.join(&near);
        warp.glimpsed.join(&wide);
        if is_wide {
            [glimpsed, std::mem::take(&mut warp.glimpsed)].iter().for_each(|glimpsed| warp.known.join(glimpsed));
        }
        let known = self.snapshot(who);
        self.blocks[who.rank].fenced[..=usize::from(is_wide)].iter_mut().for_each(|fenced| fenced.join(&known));
    }

    /// Lets the engines see what threads have written to shared memory.
    pub fn proxy_fence(&mut self, rank: usize) {
        self.blocks[rank].proxy_fence = self.tick();
    }

    pub fn has_fenced(&self, rank: usize, is_wide: bool) -> bool {
        !self.blocks[rank].fenced[usize::from(is_wide)].is_empty()
    }

    /// Comes before strong writes. `device` is given if the flags and their scope reach beyond the cluster.
    pub fn release(&mut self, who: Lanes, addresses: &[u64], releases: bool, device: Option<&Flags>) {
        let mut released = self.blocks[who.rank].fenced.clone();
        if releases {
            let known = self.snapshot(who);
            released.iter_mut().for_each(|released| released.join(&known));
        }
        let [near, wide] = &released;
        let device = device.filter(|_| !wide.is_empty());
        let device =
            device.map(|flags| flags.released.get_or_init(|| (0..BUCKETS).map(|_| Mutex::default()).collect()));
        for bucket in addresses.iter().map(|&address| bucket(address)) {
            self.flags.entry(bucket).or_default().join(near);
            device.inspect(|flags| lock(&flags[bucket as usize]).join(wide));
        }
    }

    /// Comes before a store to a flag of the whole device.
    pub fn note_flag_store(&self, rank: usize, device: &Flags) {
        let barriers = device.barriers.get_or_init(|| (0..BUCKETS).map(|_| AtomicU32::default()).collect());
        let block = self.first_thread(rank, 0) >> THREAD_BITS;
        barriers[block as usize % barriers.len()].fetch_max(self.blocks[rank].barrier, Relaxed);
    }

    pub fn note_flag_read(&mut self, rank: usize) {
        self.blocks[rank].has_polled = true;
    }

    /// Whether a block may overwrite what another has read. A read is over at its block's next barrier, so a flag
    /// after that needs no fence.
    pub fn may_overwrite(&self, rank: usize, read: Stamp, device: &Flags) -> bool {
        let is_over =
            |barriers: &[AtomicU32]| read.time < barriers[read.block() as usize % barriers.len()].load(Relaxed);
        self.blocks[rank].has_polled
            && read.block() != self.first_thread(rank, 0) >> THREAD_BITS
            && !read.writes()
            && read.manner().engine() == 0
            && device.barriers.get().is_some_and(|barriers| is_over(barriers))
    }

    pub fn now(&self) -> u32 {
        self.now
    }

    /// The agent that makes a block's asynchronous writes for some `mbarrier`.
    pub fn agent(&self, rank: usize, barrier: u64) -> u32 {
        self.first_thread(rank, 0) | ((barrier as u32 / 8) % 1021)
    }

    #[inline]
    pub fn has_near_releases(&self) -> bool {
        !self.flags.is_empty()
    }

    #[inline]
    pub fn has_releases(&self, device: &Flags) -> bool {
        self.has_near_releases() || device.released.get().is_some()
    }

    /// Comes after strong reads.
    pub fn acquire(&mut self, who: Lanes, addresses: &[u64], acquires: Acquires, device: Option<&Flags>) {
        for bucket in addresses.iter().map(|&address| bucket(address)) {
            let wide = device.and_then(|flags| flags.released.get()).map(|flags| lock(&flags[bucket as usize]).clone());
            for (is_wide, seen) in [(false, self.flags.get(&bucket).cloned()), (true, wide)] {
                let Some(seen) = seen.filter(|seen| !seen.is_empty()) else { continue };
                let (warp, glimpses) = (self.warp_mut(who), is_wide && acquires == Acquires::Nearby);
                if acquires == Acquires::AtNextFence {
                    warp.pending[usize::from(is_wide)].join(&seen);
                } else if !warp.last_seen[usize::from(glimpses)].is_same(&seen) {
                    if glimpses { &mut warp.glimpsed } else { &mut warp.known }.join(&seen);
                    warp.last_seen[usize::from(glimpses)] = seen;
                }
            }
        }
    }

    /// Lanes arrive at the barrier with some name, and bring all that they know, or else only what is fenced.
    pub fn arrive(&mut self, who: Lanes, meeting: u64, releases: bool) {
        let known = if releases { self.snapshot(who) } else { self.blocks[who.rank].fenced[0].clone() };
        self.meetings.entry(meeting).or_default().gathered.join(&known);
    }

    /// A barrier tracks the copies that lanes have begun.
    pub fn arrive_with_copies(&mut self, who: Lanes, meeting: u64) {
        let now = self.tick();
        let known = self.of_engine(who, Manner::Copy, now);
        self.meetings.entry(meeting).or_default().gathered.join(&known);
    }

    /// A barrier tracks what an agent has done so far.
    pub fn arrive_for_agent(&mut self, agent: u32, meeting: u64) {
        let known = Known::before(self.tick()).under(key(agent, Manner::Tracked), self.digits);
        self.meetings.entry(meeting).or_default().gathered.join(&known);
    }

    pub fn complete(&mut self, meeting: u64) {
        let meeting = self.meetings.entry(meeting).or_default();
        meeting.completed = meeting.gathered.clone();
    }

    pub fn leave(&mut self, who: Lanes, meeting: u64) {
        let known = self.meetings.get(&meeting).map(|meeting| meeting.completed.clone()).unwrap_or_default();
        self.warp_mut(who).known.join(&known);
    }

    pub fn commit(&mut self, who: Lanes, group: Group) {
        let (now, commits) = (self.tick(), &mut self.warp_mut(who).commits[group as usize]);
        commits.truncate(REMEMBERED_GROUPS);
        commits.push_front((who.mask, now));
    }

    /// Lanes wait for all but their latest groups, and learn of some engines' work. Returns the latest time so learnt.
    pub fn wait(&mut self, who: Lanes, group: Group, unfinished: u32, engines: &[Manner]) -> u32 {
        let (mut skipped, mut rest, mut known, mut latest) = ([0; LANES], who.mask, Known::default(), 0);
        for &(committed, time) in &self.blocks[who.rank].warps[who.warp].commits[group as usize] {
            let mut mask = 0;
            for lane in lanes(committed & rest) {
                mask |= Mask::from(skipped[lane] == unfinished) << lane;
                skipped[lane] += 1;
            }
            if mask != 0 {
                let finished = Lanes { mask, are_all: who.are_all && mask == who.mask, ..who };
                engines.iter().for_each(|&engine| known.join(&self.of_engine(finished, engine, time)));
                (rest, latest) = (rest & !mask, latest.max(time));
            }
            if rest == 0 {
                break;
            }
        }
        self.warp_mut(who).waited.join(&known);
        latest
    }

    /// Whether any thread of a block has heard of an access.
    pub fn block_has_heard(&self, rank: usize, earlier: Stamp) -> bool {
        (0..self.blocks[rank].warps.len()).any(|warp| self.view(rank, warp).has_heard(earlier, 0))
    }
}

impl View<'_> {
    /// Stamps in shared memory from before this are another cluster's.
    pub fn start(&self) -> u32 {
        self.order.start
    }

    pub fn is_clustered(&self) -> bool {
        self.order.blocks.len() > 1
    }

    pub(super) fn is_in_cluster(&self, thread: u32) -> bool {
        (thread.wrapping_sub(self.order.first_thread(0, 0)) >> THREAD_BITS) < self.order.blocks.len() as u32
    }

    /// Whether a fence has shown one of the block's writes to the engines.
    pub(super) fn is_behind_proxy_fence(&self, earlier: Stamp) -> bool {
        (earlier.thread ^ self.thread) >> THREAD_BITS != 0 || earlier.time < self.block.proxy_fence
    }

    /// Whether a barrier or the warp's last meeting lies between an access and now.
    #[inline(always)]
    pub(super) fn is_long_past(&self, earlier: Stamp) -> bool {
        let apart = earlier.thread ^ self.thread;
        earlier.manner().engine() == 0
            && apart >> THREAD_BITS == 0
            && (earlier.time < self.barrier || (apart >> DIGIT == 0 && earlier.time < self.warp.met))
    }

    pub(super) fn has_glimpsed(&self, earlier: Stamp) -> bool {
        let key = key(earlier.thread, earlier.manner());
        [&self.block.glimpsed, &self.warp.glimpsed]
            .iter()
            .any(|known| known.covers(key, self.order.digits, earlier.time))
    }

    /// Whether an access by one thread is ordered before what a lane does now.
    pub(super) fn has_heard(&self, earlier: Stamp, lane: usize) -> bool {
        let (is_own, time) = (earlier.thread == self.thread + lane as u32, earlier.time);
        let is_neighbours = earlier.manner().engine() == 0 && (earlier.thread ^ self.thread) >> DIGIT == 0;
        let has_met =
            || self.warp.pairs.as_ref().is_some_and(|pairs| time < pairs[lane][earlier.thread as usize % LANES]);
        let covers = |known: &Known| known.covers(key(earlier.thread, earlier.manner()), self.order.digits, time);
        self.is_long_past(earlier)
            || (is_neighbours && (is_own || has_met()))
            || covers(&self.block.known)
            || covers(&self.warp.known)
            || (is_own && covers(&self.warp.waited))
            // The clock has run out.
            || self.now.max(time) == u32::MAX
    }
}
