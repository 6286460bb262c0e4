//! Loads and stores by the lanes of a warp.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::fence;

use ptx::Space;

use super::Context;
use super::region::{Place, Request, Span};
use super::transfer::{Staging, are_equal, copy_whole, gather, scatter};
use crate::check::races::{Access, Conflict, Order};
use crate::check::uninitialised::{DEFINED, Doubt, Origin};
use crate::code::Addresses;
use crate::fault::Outcome;
use crate::registers::{ALL, Dst, LANES, Mask, Row, Src, first_lane, lanes};

pub const MAX_PIECES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    Plain,
    /// Volatile or atomic: other threads may access the location at the same time, and it can serve as a flag.
    Strong,
}

/// How one lane's access divides into rows.
#[derive(Clone, Copy)]
pub struct Shape {
    /// 1, 2 or 4 bytes.
    pub(super) piece: u32,
    pub pieces: usize,
    pub space: Option<Space>,
    pub strength: Strength,
}

impl Shape {
    /// `count` elements of `bytes` each, if that is a size that an instruction can access.
    pub fn new(bytes: u32, count: usize, space: Option<Space>) -> Option<Shape> {
        let (piece, pieces) = (bytes.min(4), count * bytes.div_ceil(4) as usize);
        let fits = bytes.is_power_of_two() && pieces.is_power_of_two() && pieces <= MAX_PIECES;
        fits.then_some(Shape { piece, pieces, space, strength: Strength::Plain })
    }

    pub fn is_plain_word(self) -> bool {
        self.piece == 4 && self.pieces == 1 && self.strength == Strength::Plain
    }

    pub(super) fn size(self) -> u32 {
        self.piece * self.pieces as u32
    }

    /// The bits of a row that a piece fills.
    fn bits(self) -> u32 {
        u32::MAX >> (32 - 8 * self.piece)
    }

    pub(super) fn request(self, writes: bool) -> Request {
        Request { size: self.size(), writes, space: self.space }
    }
}

/// The pieces that were last loaded, or are about to be stored.
#[derive(Default)]
pub struct Data {
    pub rows: [Row; MAX_PIECES],
    /// The doubtful bits of `rows`, valid only if there is an `origin`.
    pub doubtful: [Row; MAX_PIECES],
    pub origin: Option<Origin>,
    /// The lanes about to store a result computed from uninitialised memory.
    computed: Mask,
}

impl Data {
    pub fn doubt(&self, piece: usize) -> Option<Doubt> {
        self.origin.map(|origin| Doubt::loaded(&self.rows[piece], self.doubtful[piece], origin))
    }

    fn suspect(&mut self, origin: Origin) {
        if self.origin.replace(origin).is_none() {
            self.doubtful = Default::default();
        }
    }

    /// Moves the first piece right, to store a narrow value from the middle of a register.
    pub fn shift_first_piece(&mut self, bits: u32) {
        for row in [&mut self.rows[0], &mut self.doubtful[0]] {
            row.0 = row.0.map(|word| word >> bits);
        }
    }

    pub fn clear_doubts(&mut self) {
        (self.origin, self.computed) = (None, 0);
    }
}

impl Context<'_> {
    pub(super) fn race_access(&self, size: u32, strength: Strength) -> Access {
        let strong = strength == Strength::Strong;
        Access { site: &self.op.info.site, warp: self.warp.index, size: size as usize, strong }
    }

    /// Orders the warp's accesses through the flags at some addresses.
    pub fn synchronise(&mut self, addresses: &Addresses, mask: Mask, step: fn(&mut Order, usize, u64)) {
        if let Some(order) = self.block.order.as_mut().filter(|_| !self.block.shared.is_unused()) {
            step(order, self.warp.index, lanes(mask).fold(0, |buckets, lane| buckets | Order::bucket(addresses[lane])));
        }
    }

    /// The commonest load, in one step. Returns false if it needs the general path.
    #[inline(always)]
    pub fn load_row(&mut self, address: u64, dst: Dst, mask: Mask) -> bool {
        let Some([data, shadow]) = self.global_words::<LANES>(address, false) else { return false };
        self.prefetch_after(data.addr());
        // SAFETY: the allocation holds the row, and its shadow is as long.
        unsafe {
            if !shadow.is_null() && shadow.read_unaligned().iter().fold(0, |any, word| any | word ^ DEFINED) != 0 {
                return false;
            }
            self.regs.write(dst, mask, &Row(data.read_unaligned()));
        }
        true
    }

    /// Like [`Self::load_row`], for one word that all lanes read.
    #[inline(always)]
    pub fn load_for_all(&mut self, address: u64, dst: Dst, mask: Mask) -> bool {
        let Some([data, shadow]) = self.global_words::<1>(address, false) else { return false };
        // SAFETY: the allocation holds the word, and its shadow is as long.
        let (word, is_certain) = unsafe { (data.read()[0], shadow.is_null() || shadow.read() == [DEFINED]) };
        if is_certain {
            self.regs.write(dst, mask, &Row::splat(word));
        }
        is_certain
    }

    /// The commonest store, by all lanes, in one step. Returns false if it needs the general path.
    #[inline(always)]
    pub fn store_row(&mut self, address: u64, src: Src) -> bool {
        let Some([data, shadow]) = self.global_words::<LANES>(address, true).filter(|_| self.doubt(src).is_none())
        else {
            return false;
        };
        // SAFETY: the allocation holds the row, and its shadow is as long.
        unsafe {
            if !shadow.is_null() {
                shadow.write_unaligned([DEFINED; LANES]);
            }
            data.write_unaligned(self.regs.row(src).0);
        }
        true
    }

    /// Loads into the worker's data.
    #[inline(always)]
    pub fn load(&mut self, addresses: &Addresses, mask: Mask, shape: Shape) -> Outcome {
        self.worker.data.clear_doubts();
        let mut rest = mask;
        while rest != 0 {
            let span = self.locate(addresses, rest, shape.request(false))?;
            // Inactive lanes of the data mean nothing, and whole rows are faster to write.
            let written = if rest == mask { ALL } else { span.lanes };
            match shape.strength {
                // SAFETY: a span's offsets lie in its region.
                Strength::Plain => unsafe {
                    gather(span.region.data, &span.offsets, written, shape, &mut self.worker.data.rows);
                },
                Strength::Strong => self.load_strong(addresses, &span, shape),
            }
            if !span.region.shadow.is_null() {
                self.load_doubts(addresses, &span, shape);
            }
            if let (Place::Shared(piece), Some(order)) = (span.region.place, &self.block.order) {
                let strength = if self.op.info.precedes_atomic { Strength::Strong } else { shape.strength };
                let (access, offsets) =
                    (self.race_access(shape.size(), strength), Row::from_fn(|lane| span.offsets[lane] as u32));
                let read = self.block.shared.pieces[piece].history.read(order, access, span.lanes, offsets);
                read.map_err(|conflict| self.race(addresses, &conflict, false))?;
            }
            rest &= !span.lanes;
        }
        Ok(())
    }

    /// [`Self::load`], compiled once for the instructions that are not worth a copy of it.
    #[inline(never)]
    pub fn load_slowly(&mut self, addresses: &Addresses, mask: Mask, shape: Shape) -> Outcome {
        self.load(addresses, mask, shape)
    }

    #[inline(never)]
    fn load_strong(&mut self, addresses: &Addresses, span: &Span, shape: Shape) {
        let mut staging = Staging::new();
        // SAFETY: a span's offsets lie in its region and are aligned; the staging area has room for any access.
        unsafe {
            for lane in lanes(span.lanes) {
                copy_whole(
                    staging.0[lane].as_mut_ptr(),
                    span.region.data.add(span.offsets[lane] as usize),
                    shape.size(),
                );
            }
            gather(staging.0.as_ptr().cast(), &Staging::OFFSETS, span.lanes, shape, &mut self.worker.data.rows);
        }
        fence(Acquire);
        self.note_poll();
        self.synchronise(addresses, span.lanes, Order::acquire);
    }

    #[inline(always)]
    fn load_doubts(&mut self, addresses: &Addresses, span: &Span, shape: Shape) {
        let shadows = &mut self.worker.shadows;
        // SAFETY: the shadow is as long as the region.
        unsafe { gather(span.region.shadow, &span.offsets, ALL, shape, shadows) };
        let certain = DEFINED & shape.bits();
        if shadows[..shape.pieces].iter().fold(0, |any, row| row.0.iter().fold(any, |any, word| any | word ^ certain))
            != 0
        {
            for piece in 0..shape.pieces {
                self.note_doubt(addresses, span.lanes, piece, &self.worker.shadows[piece].xor(&Row::splat(certain)));
            }
        }
    }

    #[cold]
    fn note_doubt(&mut self, addresses: &Addresses, mask: Mask, piece: usize, bits: &Row) {
        let doubtful = bits.nonzero() & mask;
        if doubtful != 0 {
            self.worker.data.suspect(Origin { site: &self.op.info.site, address: addresses[first_lane(doubtful)] });
            self.worker.data.doubtful[piece].assign(mask, bits);
        }
    }

    /// Moves a loaded piece to a register.
    #[inline(always)]
    pub fn deliver(&mut self, piece: usize, dst: Dst, mask: Mask) {
        self.regs.write(dst, mask, &self.worker.data.rows[piece]);
        if self.worker.data.origin.is_some() {
            self.set_doubt(dst, mask, self.worker.data.doubt(piece));
        }
    }

    /// Puts registers in the worker's data, one for each piece.
    #[inline(always)]
    pub fn stage(&mut self, sources: &[Src], mask: Mask, shape: Shape) {
        self.worker.data.clear_doubts();
        for (piece, &src) in sources.iter().enumerate() {
            self.worker.data.rows[piece] = self.regs.row(src);
            if let Some(doubt) = self.doubt(src).copied() {
                self.stage_doubt(piece, &doubt, mask, shape);
            }
        }
    }

    /// Notes a doubt about a piece that is about to be stored.
    #[cold]
    fn stage_doubt(&mut self, piece: usize, doubt: &Doubt, mask: Mask, shape: Shape) {
        let (bits, data) = (Row(doubt.bits.0.map(|bits| bits & shape.bits())), &mut self.worker.data);
        if bits.nonzero() & mask != 0 {
            data.suspect(doubt.origin);
            data.doubtful[piece] = bits;
            // Bits that were shifted or flipped are no copy either.
            let changed = Doubt::loaded(&data.rows[piece], bits, doubt.origin).computed;
            data.computed |= bits.nonzero() & (doubt.computed | changed) & mask;
        }
    }

    /// Stores the worker's data.
    #[inline(always)]
    pub fn store(&mut self, addresses: &Addresses, mut mask: Mask, shape: Shape) -> Outcome {
        if self.worker.data.origin.is_some() {
            self.warp.local.keep_doubts();
        }
        while mask != 0 {
            let span = self.locate(addresses, mask, shape.request(true))?;
            let is_raced = matches!(span.region.place, Place::Shared(_)) && self.block.order.is_some();
            if is_raced || shape.strength == Strength::Strong || self.worker.data.origin.is_some() {
                self.store_by_lane(addresses, &span, shape)?;
            } else {
                static CERTAIN: [Row; MAX_PIECES] = [Row([DEFINED; LANES]); MAX_PIECES];
                for (base, rows) in [(span.region.shadow, &CERTAIN), (span.region.data, &self.worker.data.rows)] {
                    if !base.is_null() {
                        // SAFETY: a span's offsets lie in its region, and the shadow is as long.
                        unsafe { scatter(base, &span.offsets, span.lanes, shape, rows) };
                    }
                }
            }
            mask &= !span.lanes;
        }
        Ok(())
    }

    /// [`Self::store`], compiled once.
    #[inline(never)]
    pub fn store_slowly(&mut self, addresses: &Addresses, mask: Mask, shape: Shape) -> Outcome {
        self.store(addresses, mask, shape)
    }

    #[inline(never)]
    fn store_by_lane(&mut self, addresses: &Addresses, span: &Span, shape: Shape) -> Outcome {
        let (data, region, size) = (&self.worker.data, span.region, shape.size());
        let shadows = match data.origin {
            Some(origin) if region.place == Place::Global && data.computed & span.lanes != 0 => {
                return Err(self.uninitialised(data.computed & span.lanes, "a stored result is computed from", origin));
            }
            Some(_) => &Staging::of(&data.doubtful.map(|bits| bits.xor(&Row::splat(DEFINED))), shape),
            None => const { &Staging([[DEFINED as u8; 32]; LANES]) },
        };
        if region.place != Place::Global && data.computed & span.lanes != 0 {
            self.block.first_stored_doubt = self.block.first_stored_doubt.or(data.origin);
        }
        let (values, access) = (Staging::of(&data.rows, shape), self.race_access(size, shape.strength));
        let mut raced = match (region.place, &self.block.order) {
            (Place::Shared(piece), Some(order)) => Some((&mut self.block.shared.pieces[piece].history, order)),
            _ => None,
        };
        raced.iter_mut().for_each(|(history, order)| history.begin_writes(order, size as usize));
        fence(Release);
        let written: Result<(), Conflict> = lanes(span.lanes).try_for_each(|lane| {
            let (offset, mut changed) = (span.offsets[lane] as usize, false);
            // The shadow comes first, so that whoever sees a flag's value also sees that it is initialised.
            for (base, from) in [(region.shadow, shadows.0[lane].as_ptr()), (region.data, values.0[lane].as_ptr())] {
                // SAFETY: a span's offsets lie in its region and are aligned, and the shadow is as long.
                unsafe {
                    if !base.is_null() {
                        changed |= !are_equal(base.add(offset), from, size);
                        copy_whole(base.add(offset), from, size);
                    }
                }
            }
            match &mut raced {
                Some((history, order)) if changed => history.write(order, access, lane, offset)?,
                Some((history, order)) => history.rewrite(order, access, lane, offset),
                None => {}
            }
            Ok(())
        });
        written.map_err(|conflict| self.race(addresses, &conflict, true))?;
        if shape.strength == Strength::Strong {
            self.synchronise(addresses, span.lanes, Order::release);
        }
        Ok(())
    }

    /// Loads one lane's value of up to 8 bytes, which must be initialised.
    pub fn load_certain(&mut self, lane: usize, address: u64, bytes: u32, usage: &str) -> Outcome<u64> {
        let shape = Shape::new(bytes, 1, None).expect("a scalar's size");
        self.load_slowly(&[address; LANES], 1 << lane, shape)?;
        let data = &self.worker.data;
        match data.origin {
            Some(origin) => Err(self.uninitialised(1 << lane, usage, origin)),
            None => Ok(data.rows[..shape.pieces].iter().rfold(0, |value, row| value << 32 | u64::from(row.0[lane]))),
        }
    }
}
