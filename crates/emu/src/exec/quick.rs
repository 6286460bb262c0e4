//! The commonest accesses, each in one step. Each returns false if it needs the general path, as all faults do.

use super::region::{Place, Region};
use super::trace::Extent;
use super::{Context, Deed, Shape};
use crate::check::races::{Entry, Manner};
use crate::check::uninitialised::DEFINED;
use crate::code::Address;
use crate::memory::window;
use crate::registers::{ALL, Dst, LANES, Mask, Row, Src, first_lane, lanes, spread};
use crate::simd;

const ROW_BYTES: u64 = size_of::<Row>() as u64;

/// # Safety
/// There must be a row's bytes at the offset.
#[inline(always)]
unsafe fn row_at(base: *const u8, offset: u64) -> Row {
    // SAFETY: the caller's promise.
    Row(unsafe { base.add(offset as usize).cast::<[u32; LANES]>().read_unaligned() })
}

#[inline(always)]
fn is_certain(shadow: &Row) -> bool {
    shadow.0.iter().fold(0, |any, word| any | word ^ DEFINED) == 0
}

/// The words of a warp in one shared variable. Inactive lanes repeat the first active one.
struct SharedWords {
    region: Region,
    offsets: Row,
    /// The first lane's offset, if the others lie within a row of it.
    window: Option<u32>,
}

impl SharedWords {
    /// # Safety
    /// `base` must be the region's data or shadow.
    #[inline(always)]
    unsafe fn gather(&self, base: *const u8, piece: usize) -> Row {
        let base = base.wrapping_add(4 * piece);
        // SAFETY: the offsets lie in the region, which has a row to spare.
        unsafe {
            match self.window {
                Some(first) => {
                    simd::permute(&row_at(base, first.into()), &Row::from_fn(|lane| (self.offsets.0[lane] - first) / 4))
                }
                None => Row::from_fn(|lane| base.add(self.offsets.0[lane] as usize).cast::<u32>().read()),
            }
        }
    }

    #[inline(always)]
    fn are_certain(&self, pieces: usize) -> bool {
        let mut are_certain = true;
        for piece in 0..if self.region.shadow.is_null() { 0 } else { pieces } {
            // SAFETY: it is the region's shadow.
            are_certain &= is_certain(&unsafe { self.gather(self.region.shadow, piece) });
        }
        are_certain
    }
}

impl Context<'_> {
    /// The region and offset of some aligned words in global memory.
    #[inline(always)]
    fn global_words(&mut self, address: u64, bytes: u64) -> Option<(Region, u64)> {
        let is_plausible = window::of(address) < window::SHARED && address.is_multiple_of(4);
        let region = is_plausible.then(|| self.global_region(address, bytes))??;
        region.holds(address, bytes).then_some((region, address.wrapping_sub(region.start)))
    }

    #[inline(never)]
    fn enter_quickly(&mut self, region: &Region, extent: Extent, deed: Deed) -> bool {
        simd::widened(
            #[inline(always)]
            || self.enter(region, extent, deed).is_ok(),
        )
    }

    /// Loads a word for each lane from global memory, if they are neighbours or all the same.
    #[inline(always)]
    pub fn load_global_words(&mut self, address: &Address, dst: Dst, mask: Mask, shape: Shape) -> bool {
        if let Some(first) = address.of_words(self.regs, mask, 4) {
            let Some((region, offset)) = self.global_words(first, ROW_BYTES) else { return false };
            self.prefetch_after(region.data.addr() + offset as usize);
            // SAFETY: the allocation holds the row, and its shadow is as long.
            let is_plain = region.shadow.is_null() || is_certain(&unsafe { row_at(region.shadow, offset) });
            let (lane, count) = (first_lane(mask), u64::from(mask.count_ones()));
            let run = Extent::Run(lane, offset + 4 * lane as u64, 4 * count);
            let is_run = (mask >> lane).trailing_ones() == mask.count_ones();
            if !is_plain
                || (region.book.is_some() && !(is_run && self.enter_quickly(&region, run, self.reading(shape))))
            {
                return false;
            }
            // SAFETY: as above.
            self.regs.write(dst, mask, &unsafe { row_at(region.data, offset) });
            return true;
        }
        let Some((region, offset)) = address.of_words(self.regs, mask, 0).and_then(|only| self.global_words(only, 4))
        else {
            return false;
        };
        // SAFETY: the allocation holds the word, and its shadow is as long.
        let word = |base: *mut u8| unsafe { base.add(offset as usize).cast::<u32>().read() };
        if (!region.shadow.is_null() && word(region.shadow) != DEFINED)
            || (region.book.is_some()
                && !self.enter_quickly(&region, Extent::Lanes(mask, &[offset; LANES]), self.reading(shape)))
        {
            return false;
        }
        self.regs.write(dst, mask, &Row::splat(word(region.data)));
        true
    }

    /// Stores a word of all lanes, if they are neighbours.
    #[inline(always)]
    pub fn store_words(&mut self, address: &Address, src: Src) -> bool {
        let found = if address.is_shared() {
            let words = self.shared_words(address, ALL, 4);
            let is_row = |words: &SharedWords| {
                (0..LANES).fold(0, |gaps, lane| gaps | words.offsets.0[lane] ^ (words.offsets.0[0] + 4 * lane as u32))
                    == 0
            };
            words.filter(is_row).map(|words| (words.region, words.offsets.0[0].into()))
        } else {
            address.of_words(self.regs, ALL, 4).and_then(|first| self.global_words(first, ROW_BYTES))
        };
        let Some((region, offset)) =
            found.filter(|found| found.0.place != Place::Constant && self.doubt(src).is_none())
        else {
            return false;
        };
        let value = self.regs.row(src);
        self.warp.has_stored = true;
        // SAFETY: the region holds the row, and its shadow is as long.
        unsafe {
            if self.is_traced(&region) {
                let shadow = if region.shadow.is_null() { Row::splat(DEFINED) } else { row_at(region.shadow, offset) };
                let old = row_at(region.data, offset);
                let changed = Row::from_fn(|lane| old.0[lane] ^ value.0[lane] | shadow.0[lane] ^ DEFINED).nonzero();
                let deed = Deed { changed, ..Deed::new(Manner::Plain, true, Some(4)) };
                if !self.enter_quickly(&region, Extent::Run(0, offset, ROW_BYTES), deed) {
                    return false;
                }
            }
            if !region.shadow.is_null() {
                region.shadow.add(offset as usize).cast::<[u32; LANES]>().write_unaligned([DEFINED; LANES]);
            }
            region.data.add(offset as usize).cast::<[u32; LANES]>().write_unaligned(value.0);
        }
        true
    }

    #[inline(always)]
    fn shared_words(&mut self, address: &Address, mask: Mask, size: u32) -> Option<SharedWords> {
        let (regs, shared) = (self.regs, &mut self.cluster.shared[self.block.rank]);
        let first = address.lower_word(self.regs, first_lane(mask));
        let index = shared.pieces.iter().position(|piece| first.wrapping_sub(piece.start) < piece.size)?;
        let piece = &mut shared.pieces[index];
        let steps = Row::from_fn(|lane| {
            address.lower_word(regs, lane).wrapping_sub(first) & if mask == ALL { !0 } else { spread(mask, lane) }
        });
        let (reach, first, last) =
            (steps.0.iter().fold(0, |all, step| all | step), first - piece.start, piece.size.checked_sub(size)?);
        let offsets = Row::from_fn(|lane| steps.0[lane].wrapping_add(first));
        let window = (reach < ROW_BYTES as u32).then_some(first);
        let is_inside = (window.is_some() && first + reach <= last)
            || offsets.0.iter().fold(0, |most, &offset| offset.max(most)) <= last;
        (is_inside && (reach | first) & (size - 1) == 0).then(|| SharedWords {
            region: piece.region(self.block.rank, index),
            offsets,
            window,
        })
    }

    #[inline(always)]
    pub fn load_shared_words(&mut self, address: &Address, rows: &[Dst], mask: Mask, shape: Shape) -> bool {
        let Some(words) = self.shared_words(address, mask, shape.size()) else { return false };
        // The general path transposes wide accesses that lie far apart.
        if (words.window.is_none() && rows.len() > 2)
            || (self.cluster.order.is_some()
                && !(words.are_certain(rows.len()) && self.enter_shared(&words, mask, self.reading(shape))))
        {
            return false;
        }
        for (piece, &dst) in rows.iter().enumerate() {
            // SAFETY: it is the region's data.
            self.regs.write(dst, mask, &unsafe { words.gather(words.region.data, piece) });
        }
        true
    }

    #[inline(always)]
    fn enter_shared(&mut self, words: &SharedWords, mask: Mask, deed: Deed) -> bool {
        self.log(&words.region, mask, &words.offsets, deed)
            || self.enter_quickly(&words.region, Extent::SharedLanes(mask, &words.offsets), deed)
    }

    /// Updates a shared word for each lane, and returns the old ones. No other core sees the cluster's memory.
    #[inline(always)]
    pub fn update_shared_words(
        &mut self,
        address: &Address,
        mask: Mask,
        (shape, observes): (Shape, bool),
        update: impl Fn(usize, u32) -> u32,
    ) -> Option<Row> {
        let words = self.shared_words(address, mask, 4)?;
        if let Some(order) = &self.cluster.order {
            let synchronises = order.has_fenced(self.block.rank, false)
                || shape.flag.is_some_and(|flag| flag.releases)
                || (observes && order.has_near_releases());
            let entry = if observes { Entry::Observes } else { Entry::Records };
            let deed = Deed { entry, ..Deed::new(shape.manner, true, Some(4)) };
            (!synchronises && words.are_certain(1) && self.enter_shared(&words, mask, deed)).then_some(())?;
        }
        let (mut olds, mut news) = (Row::ZERO, Row::ZERO);
        let mut step = |lane: usize| {
            // SAFETY: the offsets lie in the region and are aligned.
            let word = unsafe { &mut *words.region.data.add(words.offsets.0[lane] as usize).cast::<u32>() };
            (olds.0[lane], news.0[lane]) = (*word, update(lane, *word));
            *word = news.0[lane];
        };
        if mask == ALL {
            (0..LANES).for_each(&mut step)
        } else {
            lanes(mask).for_each(&mut step)
        }
        self.note_updates(mask, olds.xor(&news).nonzero());
        Some(olds)
    }
}
