//! Shows each access to the race check, and passes order on through flags.

use std::time::Duration;

use smallvec::SmallVec;

use super::region::{Place, Region, Span};
use super::{Context, Shape};
use crate::check::races::{Access, Acquires, Conflict, Entry, Lanes, Manner, Order, Stamp};
use crate::code::Addresses;
use crate::fault::{FaultKind, Outcome};
use crate::registers::{LANES, Mask, Row, first_lane, lanes};
use crate::simd;

/// How long another core gets to finish a store that it has recorded.
const PATIENCE: [Duration; 5] = [Duration::from_millis(10); 5];

/// What an instruction does to the bytes.
#[derive(Clone, Copy)]
pub struct Deed {
    pub manner: Manner,
    pub writes: bool,
    /// Of each lane's access, if they differ by lane.
    pub size: Option<u32>,
    pub changed: Mask,
    pub entry: Entry,
    /// For [`Manner::Tracked`].
    pub agent: Option<u32>,
}

impl Deed {
    #[inline(always)]
    pub fn new(manner: Manner, writes: bool, size: Option<u32>) -> Deed {
        Deed { manner, writes, size, changed: !0, entry: Entry::Records, agent: None }
    }
}

/// Which bytes of a region.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    Lanes(Mask, &'a [u64; LANES]),
    SharedLanes(Mask, &'a Row),
    /// The first lane, the offset and the length.
    Run(usize, u64, u64),
}

impl Context<'_> {
    #[inline(always)]
    pub fn lanes(&self, mask: Mask) -> Lanes {
        Lanes { rank: self.block.rank, warp: self.warp.index, mask, are_all: mask == self.warp.live }
    }

    /// Tells the race check, if there is one, what some lanes do.
    #[inline(always)]
    pub fn order(&mut self, mask: Mask, step: impl FnOnce(&mut Order, Lanes)) {
        let who = self.lanes(mask);
        if let Some(order) = &mut self.cluster.order {
            step(order, who);
        }
    }

    #[inline(always)]
    pub(super) fn is_traced(&self, region: &Region) -> bool {
        region.book.is_some() || (matches!(region.place, Place::Shared { .. }) && self.cluster.order.is_some())
    }

    /// A plain load that an atomic operation follows only peeks.
    #[inline(always)]
    pub(super) fn reading(&self, shape: Shape) -> Deed {
        let peeks = shape.manner == Manner::Plain && self.op.info.peeks;
        Deed::new(if peeks { Manner::Peek } else { shape.manner }, false, Some(shape.size()))
    }

    /// Notes an access to the block's shared memory, if it cannot conflict.
    #[inline(always)]
    pub(super) fn log(&mut self, region: &Region, mask: Mask, offsets: &Row, deed: Deed) -> bool {
        let (Some(order), Place::Shared { piece, .. }) = (&self.cluster.order, region.place) else { return false };
        let view = &order.view(self.block.rank, self.warp.index);
        let stamp = Stamp::new(view.thread, view.now, self.op.info.number, deed.manner, deed.writes, deed.size);
        let history = &mut self.cluster.shared[self.block.rank].pieces[piece as usize].history;
        history.log(Access { view, stamp, changed: deed.changed, entry: deed.entry }, mask, offsets)
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, region: &Region, extent: Extent, deed: Deed) -> Result<(), Conflict> {
        let Some(order) = &self.cluster.order else { return Ok(()) };
        let view = &order.view(self.block.rank, self.warp.index);
        let first = if let Extent::Run(lane, ..) = extent { lane as u32 } else { 0 };
        let thread = deed.agent.unwrap_or(view.thread + first);
        let stamp = Stamp::new(thread, view.now, self.op.info.number, deed.manner, deed.writes, deed.size);
        let access = Access { view, stamp, changed: deed.changed, entry: deed.entry };
        match (region.place, region.book, extent) {
            (Place::Shared { rank, piece }, ..) => {
                let memory = &mut self.cluster.shared[rank as usize];
                if let Extent::Lanes(mask, _) = extent
                    && rank as usize != self.block.rank
                    && (!deed.manner.is_strong() || self.op.info.is_atomic)
                {
                    memory.note_visitor(stamp.of_lane(first_lane(mask)));
                }
                if deed.manner == Manner::Tracked && deed.writes {
                    memory.note_visitor(stamp);
                }
                let history = &mut memory.pieces[piece as usize].history;
                match extent {
                    Extent::Lanes(mask, offsets) => {
                        history.enter(access, mask, &Row::from_fn(|lane| offsets[lane] as u32))
                    }
                    Extent::SharedLanes(mask, offsets) => history.enter(access, mask, offsets),
                    Extent::Run(lane, start, length) => history.enter_run(access, lane, start, length),
                }
            }
            (_, Some(book), Extent::Lanes(mask, offsets)) => self.grid.ledger.enter(book, access, mask, offsets),
            (_, Some(book), Extent::Run(lane, start, length)) => {
                self.grid.ledger.enter_run(book, access, lane, start, length)
            }
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn enter_span(&mut self, span: &Span, deed: Deed) -> Result<(), Conflict> {
        simd::widened(
            #[inline(always)]
            || self.enter(&span.region, Extent::Lanes(span.lanes, &span.offsets), deed),
        )
    }

    #[inline(always)]
    pub(super) fn trace(&mut self, addresses: &Addresses, span: &Span, deed: Deed) -> Outcome {
        if !self.is_traced(&span.region) {
            return Ok(());
        }
        self.enter_span(span, deed).or_else(|conflict| self.race(addresses[conflict.lane], &conflict, deed))
    }

    /// Comes before the store of the worker's data.
    #[inline(always)]
    pub(super) fn trace_store(&mut self, addresses: &Addresses, span: &Span, shape: Shape) -> Outcome {
        let deed =
            Deed { changed: self.changing_lanes(span, shape), ..Deed::new(shape.manner, true, Some(shape.size())) };
        self.enter_span(span, deed).or_else(|_| self.retry_store(addresses, span, shape, deed))
    }

    /// Writing the value that is there is no race, and it may be there by way of a lower lane or another core.
    #[cold]
    fn retry_store(&mut self, addresses: &Addresses, span: &Span, shape: Shape, mut deed: Deed) -> Outcome {
        let rows = &self.worker.data.rows[..shape.pieces];
        let repeats = |lane: usize, lower: usize| {
            span.offsets[lane] == span.offsets[lower]
                && rows.iter().all(|row| (row.0[lane] ^ row.0[lower]) & shape.bits() == 0)
        };
        let echoes =
            lanes(span.lanes).filter(|&lane| lanes(span.lanes & !(!0 << lane)).any(|lower| repeats(lane, lower)));
        let (echoes, mut pauses) = (echoes.fold(0, |mask, lane| mask | 1 << lane), PATIENCE.iter());
        loop {
            deed.changed = self.changing_lanes(span, shape) & !echoes;
            let Err(conflict) = self.enter_span(span, deed) else { return Ok(()) };
            let report = self.race(addresses[conflict.lane], &conflict, deed);
            let may_be_under_way = span.region.book.is_some() && conflict.earlier.writes() && self.grid.has_helpers();
            match pauses.next().filter(|_| report.is_err() && may_be_under_way) {
                Some(&pause) => std::thread::sleep(pause),
                None => return report,
            }
        }
    }

    /// The flags of a span, and whether they and the scope reach beyond the cluster.
    fn flags(&self, addresses: &Addresses, span: &Span, shape: Shape) -> (SmallVec<[u64; LANES]>, bool) {
        let is_shared = matches!(span.region.place, Place::Shared { .. });
        let name = |lane: usize| if is_shared { self.with_rank(addresses[lane]) } else { addresses[lane] };
        let mut flags: SmallVec<_> = lanes(span.lanes).map(name).collect();
        flags.dedup();
        (flags, !is_shared && shape.manner == Manner::Device)
    }

    /// Comes before a strong write, and after its record.
    #[inline(always)]
    pub(super) fn release(&mut self, addresses: &Addresses, span: &Span, shape: Shape, is_store: bool) {
        let (Some(order), Some(flag)) = (&self.cluster.order, shape.flag) else { return };
        let (is_fenced, is_fenced_widely) =
            (order.has_fenced(self.block.rank, false), order.has_fenced(self.block.rank, true));
        if let Some(book) = span.region.book.filter(|_| is_store || flag.releases || flag.is_system || is_fenced_widely)
        {
            self.grid.note_signal(book.allocation.kind.is_host_visible());
        }
        if is_store && shape.manner == Manner::Device && span.region.place == Place::Global {
            order.note_flag_store(self.block.rank, &self.grid.flags);
        }
        if flag.releases || is_fenced {
            let ((flags, is_wide), device) = (self.flags(addresses, span, shape), &self.grid.flags);
            self.order(span.lanes, |order, who| order.release(who, &flags, flag.releases, is_wide.then_some(device)));
        }
    }

    /// Comes after a strong read. An update that `draws` a ticket needs no fence after it.
    #[inline(always)]
    pub(super) fn observe(&mut self, addresses: &Addresses, span: &Span, shape: Shape, draws: bool) {
        if span.region.place == Place::Global {
            lanes(span.lanes).for_each(|lane| self.device().memory.watch(addresses[lane]));
        }
        // It has seen the strong writes before it, even those that another core recorded a moment later.
        if span.region.book.is_some() && self.grid.has_helpers() {
            _ = self.enter_span(span, Deed { entry: Entry::OnlyObserves, ..self.reading(shape) });
        }
        let (Some(order), Some(flag), device) = (&mut self.cluster.order, shape.flag, &self.grid.flags) else { return };
        if shape.manner == Manner::Device && span.region.place == Place::Global {
            order.note_flag_read(self.block.rank);
        }
        if order.has_releases(device) {
            let (flags, is_wide) = self.flags(addresses, span, shape);
            let acquires = if draws && flag.acquires == Acquires::Nearby { Acquires::All } else { flag.acquires };
            self.order(span.lanes, |order, who| order.acquire(who, &flags, acquires, is_wide.then_some(device)));
        }
    }

    /// Whether the user has silenced a report of the current operation, which may involve another.
    pub fn is_silenced(&mut self, kind: FaultKind, other: Option<u32>) -> bool {
        let (kernel, info) = (&self.grid.launch.kernel, &self.op.info);
        let memory = &kernel.program.device.memory;
        *self.worker.silenced.entry((kind, info.number, other)).or_insert_with(|| {
            let callers = self.frame.chain().filter_map(|frame| frame.caller.as_ref());
            let mut sites: Vec<_> = callers.map(|(caller, pc)| &caller.code.ops[*pc].info.site).collect();
            sites.extend([&info.site].into_iter().chain(other.map(|other| kernel.program.site(other))));
            memory.is_silenced(kind, &sites, &[kernel.name()])
        })
    }
}
