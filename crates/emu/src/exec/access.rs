//! Loads and stores by the lanes of a warp.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::fence;

use ptx::Space;

use super::region::{Place, Request, Span};
use super::trace::Extent;
use super::transfer::{Staging, copy_whole, gather, scatter};
use super::{Context, Deed};
use crate::check::races::{Acquires, Entry, Manner};
use crate::check::uninitialised::{Cause, DEFINED, Doubt, Origin};
use crate::code::Addresses;
use crate::fault::Outcome;
use crate::memory::window;
use crate::registers::{ALL, Dst, LANES, Mask, Row, Src, first_lane, lanes};
use crate::simd;

pub const MAX_PIECES: usize = 8;
static CERTAIN: [Row; MAX_PIECES] = [Row([DEFINED; LANES]); MAX_PIECES];

/// How a strong access orders others.
#[derive(Clone, Copy)]
pub struct Flag {
    pub acquires: Acquires,
    /// Whether it puts a given value in the old one's place, as a lock does. Other atomics count.
    pub swaps: bool,
    pub releases: bool,
    pub is_system: bool,
}

/// How one lane's access divides into rows.
#[derive(Clone, Copy)]
pub struct Shape {
    /// 1, 2 or 4 bytes.
    pub piece: u32,
    pub pieces: usize,
    pub space: Option<Space>,
    pub manner: Manner,
    pub flag: Option<Flag>,
}

impl Shape {
    /// `count` elements of `bytes` each, if that is a size that an instruction can access.
    pub fn new(bytes: u32, count: usize, space: Option<Space>) -> Option<Shape> {
        let (piece, pieces) = (bytes.min(4), count * bytes.div_ceil(4) as usize);
        let fits = bytes.is_power_of_two() && pieces.is_power_of_two() && pieces <= MAX_PIECES;
        fits.then_some(Shape { piece, pieces, space, manner: Manner::Plain, flag: None })
    }

    pub fn is_plain_word(self) -> bool {
        self.piece == 4 && self.pieces == 1 && self.manner == Manner::Plain
    }

    pub fn size(self) -> u32 {
        self.piece * self.pieces as u32
    }

    /// The bits of a row that a piece fills.
    pub fn bits(self) -> u32 {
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

    /// Notes the doubt about a piece that is about to be stored by some lanes.
    pub fn set_doubt(&mut self, piece: usize, doubt: &Doubt, mask: Mask) {
        if doubt.bits.nonzero() & mask != 0 {
            self.suspect(doubt.origin);
            self.doubtful[piece] = doubt.bits;
            // Bits that were shifted or flipped are no copy either.
            let changed = Doubt::loaded(&self.rows[piece], doubt.bits, doubt.origin).computed;
            self.computed |= doubt.bits.nonzero() & (doubt.computed | changed) & mask;
        }
    }

    /// A copy of what a thread never wrote is no padding if it fills an element of an array: the neighbouring lanes have
    /// the neighbouring elements. It then counts as a result.
    fn suspect_elements(&mut self, span: &Span, shape: Shape) {
        let follows = |lane: usize| span.offsets[lane + 1] == span.offsets[lane] + u64::from(shape.size());
        let firsts = lanes(span.lanes & span.lanes >> 1).filter(|&lane| follows(lane));
        for lane in lanes(firsts.fold(0, |mask, lane| mask | 3 << lane)) {
            if self.doubtful[..shape.pieces].iter().all(|bits| bits.0[lane] == DEFINED & shape.bits()) {
                self.doubtful[0].0[lane] ^= 1;
                self.computed |= 1 << lane;
            }
        }
    }

    pub fn clear_doubts(&mut self) {
        (self.origin, self.computed) = (None, 0);
    }
}

/// Checked bytes, and their shadow if they have one.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub data: *mut u8,
    pub shadow: *mut u8,
}

impl Bytes {
    pub fn at(self, offset: usize) -> Bytes {
        let shadow = if self.shadow.is_null() { self.shadow } else { self.shadow.wrapping_add(offset) };
        Bytes { data: self.data.wrapping_add(offset), shadow }
    }

    /// # Safety
    /// Both must be valid for the length.
    pub unsafe fn copy_from(self, source: Bytes, length: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match (self.shadow.is_null(), source.shadow.is_null()) {
                (true, _) => {}
                (false, true) => self.shadow.write_bytes(DEFINED as u8, length),
                (false, false) => self.shadow.copy_from(source.shadow, length),
            }
            self.data.copy_from(source.data, length);
        }
    }
}

impl Context<'_> {
    /// Checks one lane's access to a stretch of global or shared memory, which the caller then makes.
    pub fn bytes(
        &mut self,
        lane: usize,
        address: u64,
        length: u32,
        align: u64,
        space: Option<Space>,
        deed: Deed,
    ) -> Outcome<Bytes> {
        let request = Request { size: length, writes: deed.writes, space };
        let region = self.region(address, request).filter(|region| region.place != Place::Local);
        let Some(region) = region.filter(|_| address.is_multiple_of(align)) else {
            return Err(self.bad_access(address, 1 << lane, request));
        };
        let offset = address - region.start;
        let entered = self.enter(&region, Extent::Run(lane, offset, length.into()), deed);
        entered.or_else(|conflict| self.race(address, &conflict, deed))?;
        Ok(Bytes { data: region.data, shadow: region.shadow }.at(offset as usize))
    }

    /// Loads into the worker's data.
    #[inline(always)]
    pub fn load(&mut self, addresses: &Addresses, mask: Mask, shape: Shape) -> Outcome {
        self.worker.data.clear_doubts();
        let mut rest = mask;
        while rest != 0 {
            let span = self.locate(addresses, rest, shape.request(false))?;
            if shape.manner.is_strong() {
                self.load_strong(addresses, &span, shape)?;
            } else {
                self.trace(addresses, &span, self.reading(shape))?;
                // Inactive lanes of the data mean nothing, and whole rows are faster to write.
                let written = if rest == mask { ALL } else { span.lanes };
                // SAFETY: a span's offsets lie in its region.
                unsafe { gather(span.region.data, &span.offsets, written, shape, &mut self.worker.data.rows) };
            }
            if !span.region.shadow.is_null() {
                self.load_doubts(addresses, &span, shape);
            }
            rest &= !span.lanes;
        }
        Ok(())
    }

    /// [`Self::load`], compiled once for the instructions that are not worth a copy of it.
    #[inline(never)]
    pub fn load_slowly(&mut self, addresses: &Addresses, mask: Mask, shape: Shape) -> Outcome {
        simd::widened(
            #[inline(always)]
            || self.load(addresses, mask, shape),
        )
    }

    #[inline(never)]
    fn load_strong(&mut self, addresses: &Addresses, span: &Span, shape: Shape) -> Outcome {
        self.trace(addresses, span, Deed { entry: Entry::Observes, ..self.reading(shape) })?;
        let mut staging = Staging::new();
        // SAFETY: a span's offsets lie in its region and are aligned; the staging area has room for any access.
        unsafe {
            for lane in lanes(span.lanes) {
                let from = span.region.data.add(span.offsets[lane] as usize);
                copy_whole(staging.0[lane].as_mut_ptr(), from, shape.size());
            }
            gather(staging.0.as_ptr().cast(), &Staging::OFFSETS, span.lanes, shape, &mut self.worker.data.rows);
        }
        fence(Acquire);
        self.note_poll();
        self.observe(addresses, span, shape, false);
        Ok(())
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
        if doubtful != 0 && !self.op.info.sets_bits {
            self.worker.data.suspect(Origin { op: self.op, cause: Cause::Read(addresses[first_lane(doubtful)]) });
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
                let bits = Row(doubt.bits.0.map(|bits| bits & shape.bits()));
                self.worker.data.set_doubt(piece, &Doubt { bits, ..doubt }, mask);
            }
        }
    }

    /// The lanes whose store of the worker's data would change memory.
    #[inline(always)]
    pub(super) fn changing_lanes(&mut self, span: &Span, shape: Shape) -> Mask {
        let (old, mut differences) = (&mut self.worker.shadows, Row::ZERO);
        for (base, new) in [(span.region.data, &self.worker.data.rows), (span.region.shadow, &CERTAIN)] {
            if !base.is_null() {
                // SAFETY: a span's offsets lie in its region, and the shadow is as long.
                unsafe { gather(base, &span.offsets, ALL, shape, old) };
                for (old, new) in old.iter().zip(new).take(shape.pieces) {
                    differences = Row::from_fn(|lane| differences.0[lane] | (old.0[lane] ^ new.0[lane]) & shape.bits());
                }
            }
        }
        differences.nonzero()
    }

    /// Stores the worker's data.
    #[inline(always)]
    pub fn store(&mut self, addresses: &Addresses, mut mask: Mask, shape: Shape) -> Outcome {
        self.warp.has_stored = true;
        while mask != 0 {
            let span = self.locate(addresses, mask, shape.request(true))?;
            if self.is_traced(&span.region) {
                self.trace_store(addresses, &span, shape)?;
            }
            // The shadow comes first, so that whoever sees a flag's value also sees that it is initialised.
            if let Some(origin) = self.worker.data.origin {
                self.store_doubts(&span, shape, origin)?;
            } else if !span.region.shadow.is_null() {
                // SAFETY: a span's offsets lie in its region, and the shadow is as long.
                unsafe { scatter(span.region.shadow, &span.offsets, span.lanes, shape, &CERTAIN) };
            }
            if shape.manner.is_strong() {
                self.store_strong(addresses, &span, shape);
            } else {
                // SAFETY: as above.
                unsafe { scatter(span.region.data, &span.offsets, span.lanes, shape, &self.worker.data.rows) };
            }
            mask &= !span.lanes;
        }
        Ok(())
    }

    /// [`Self::store`], compiled once.
    #[inline(never)]
    pub fn store_slowly(&mut self, addresses: &Addresses, mask: Mask, shape: Shape) -> Outcome {
        simd::widened(
            #[inline(always)]
            || self.store(addresses, mask, shape),
        )
    }

    #[cold]
    fn store_doubts(&mut self, span: &Span, shape: Shape, origin: Origin) -> Outcome {
        const USAGE: &str = "a stored result is computed from";
        let (region, is_global) = (span.region, span.region.place == Place::Global);
        if is_global && matches!(origin.cause, Cause::Read(address) if window::of(address) == window::LOCAL) {
            self.worker.data.suspect_elements(span, shape);
        }
        let computed = self.worker.data.computed & span.lanes;
        // Only the middle of device memory can be padding.
        let may_be_padding = !region.shadow.is_null() && lanes(computed).all(|lane| span.offsets[lane] != 0);
        match (origin.cause, region.book) {
            _ if computed == 0 => {}
            (Cause::Read(_), Some(_)) if may_be_padding => {
                let suspicions = &self.device().memory.suspicions;
                suspicions.add(region.start, || self.uninitialised(computed, USAGE, origin).err());
            }
            (Cause::Read(_) | Cause::AbsentLane, _) if !is_global => {
                self.block.first_stored_doubt = self.block.first_stored_doubt.or(Some(origin));
            }
            _ => self.uninitialised(computed, USAGE, origin)?,
        }
        if !region.shadow.is_null() {
            let shadows = self.worker.data.doubtful.map(|bits| bits.xor(&Row::splat(DEFINED)));
            // SAFETY: a span's offsets lie in its region, and the shadow is as long.
            unsafe { scatter(region.shadow, &span.offsets, span.lanes, shape, &shadows) };
        }
        Ok(())
    }

    #[inline(never)]
    fn store_strong(&mut self, addresses: &Addresses, span: &Span, shape: Shape) {
        if self.changing_lanes(span, shape) & span.lanes != 0 {
            self.cluster.note_change();
        }
        self.release(addresses, span, shape, true);
        let values = Staging::of(&self.worker.data.rows, shape);
        fence(Release);
        for lane in lanes(span.lanes) {
            // SAFETY: a span's offsets lie in its region and are aligned.
            unsafe {
                copy_whole(span.region.data.add(span.offsets[lane] as usize), values.0[lane].as_ptr(), shape.size())
            };
        }
    }

    /// Loads one lane's value of up to 8 bytes, which must be initialised.
    pub fn load_certain(&mut self, lane: usize, address: u64, bytes: u32, usage: &str) -> Outcome<u64> {
        let shape = Shape::new(bytes, 1, None).expect("a scalar's size");
        self.load_slowly(&[address; LANES], 1 << lane, shape)?;
        self.worker.data.origin.map_or(Ok(()), |origin| self.uninitialised(1 << lane, usage, origin))?;
        let rows = &self.worker.data.rows[..shape.pieces];
        Ok(rows.iter().rfold(0, |value, row| value << 32 | u64::from(row.0[lane])))
    }

    pub fn store_certain(&mut self, lane: usize, address: u64, bytes: u32, value: u64) -> Outcome {
        self.worker.data.clear_doubts();
        self.worker.data.rows[..2].copy_from_slice(&[value, value >> 32].map(|word| Row::splat(word as u32)));
        self.store_slowly(&[address; LANES], 1 << lane, Shape::new(bytes, 1, None).expect("a scalar's size"))
    }
}
