//! Atomic updates by the lanes of a warp.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use super::region::{Place, Span};
use super::transfer::copy_whole;
use super::{Context, Deed, Shape};
use crate::check::races::Entry;
use crate::check::uninitialised::DEFINED;
use crate::code::Addresses;
use crate::fault::{FaultKind, Outcome};
use crate::registers::{Mask, lanes};

/// What an update makes of the old value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    Nothing,
    /// Each bit by itself, so it may set or clear uninitialised ones.
    Bits,
    All,
}

/// Replaces a value atomically, and returns the old one.
///
/// # Safety
/// `at` must be valid for `size` bytes, and aligned to that.
pub unsafe fn fetch_update(at: *mut u8, size: u32, update: &mut dyn FnMut(u128) -> u128) -> u128 {
    static WIDE: Mutex<()> = Mutex::new(());
    macro_rules! with {
        ($atomic:ty) => {{
            // SAFETY: the caller's promise.
            let cell = unsafe { <$atomic>::from_ptr(at.cast()) };
            cell.fetch_update(SeqCst, SeqCst, |old| Some(update(old.into()) as _)).unwrap_or_else(|old| old).into()
        }};
    }
    match size {
        2 => with!(AtomicU16),
        4 => with!(AtomicU32),
        8 => with!(AtomicU64),
        _ => {
            let (_locked, mut old) = (WIDE.lock(), 0u128);
            // SAFETY: the caller's promise.
            unsafe {
                copy_whole((&raw mut old).cast(), at, size);
                copy_whole(at, std::ptr::from_ref(&update(old)).cast(), size);
            }
            old
        }
    }
}

impl Context<'_> {
    /// Updates memory atomically for each lane in turn. `update` is given a lane and the old value, perhaps more than
    /// once. The thread `observes` if it looks at the old value.
    pub fn update(
        &mut self,
        addresses: &Addresses,
        mask: Mask,
        shape: Shape,
        (reads, observes): (Reads, bool),
        update: &mut dyn FnMut(usize, u128) -> u128,
    ) -> Outcome {
        let (size, mut rest) = (shape.size(), mask);
        let entry = if observes { Entry::Observes } else { Entry::Records };
        while rest != 0 {
            let span = self.locate(addresses, rest, shape.request(true))?;
            if span.region.place == Place::Local {
                return Err(self.fault(
                    FaultKind::InvalidAddressSpace,
                    span.lanes,
                    "an atomic operation on local memory",
                ));
            }
            self.trace(addresses, &span, Deed { entry, ..Deed::new(shape.manner, true, Some(size)) })?;
            self.release(addresses, &span, shape, false);
            let (mut changed, mut draws) = (0, false);
            for lane in lanes(span.lanes) {
                if !span.region.shadow.is_null() {
                    self.update_shadow(addresses, &span, lane, size, reads, update)?;
                }
                let mut new = 0;
                // SAFETY: a span's offsets lie in its region and are aligned.
                let old = unsafe {
                    fetch_update(span.region.data.add(span.offsets[lane] as usize), size, &mut |old| {
                        new = update(lane, old) & (u128::MAX >> (128 - 8 * size));
                        new
                    })
                };
                changed |= Mask::from(old != new) << lane;
                // A swap of a full count for zero draws the last ticket, as in CUTLASS's stream-K.
                draws |= old != new && (new == 0 || !shape.flag.is_some_and(|flag| flag.swaps));
            }
            // A loop gets nowhere by counting its trips where nothing looks.
            let is_private = span.region.book.is_some_and(|book| !book.allocation.kind.is_host_visible());
            let is_seen = |lane: usize| self.device().memory.is_watched(addresses[lane]);
            if observes || !is_private || lanes(span.lanes).any(is_seen) {
                self.note_updates(span.lanes, changed);
            }
            if observes {
                self.observe(addresses, &span, shape, draws);
            }
            rest &= !span.lanes;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn note_updates(&mut self, mask: Mask, changed: Mask) {
        if changed != 0 {
            self.cluster.note_change();
        }
        if changed != mask {
            self.note_poll();
        }
    }

    fn update_shadow(
        &mut self,
        addresses: &Addresses,
        span: &Span,
        lane: usize,
        size: u32,
        reads: Reads,
        update: &mut dyn FnMut(usize, u128) -> u128,
    ) -> Outcome {
        let defined = u128::from_ne_bytes([DEFINED as u8; 16]) >> (128 - 8 * size);
        let (at, mut shadow) = (span.region.shadow.wrapping_add(span.offsets[lane] as usize), 0u128);
        // SAFETY: a span's offsets lie in its region and are aligned, and the shadow is as long.
        unsafe { copy_whole((&raw mut shadow).cast(), at, size) };
        let reads = if reads == Reads::All && self.op.info.sets_bits { Reads::Nothing } else { reads };
        if shadow == defined {
            return Ok(());
        } else if reads == Reads::All && shadow == 0 && !self.is_silenced(FaultKind::Uninitialised, None) {
            let fault =
                self.fault(FaultKind::Uninitialised, 1 << lane, "an atomic operation updates uninitialised memory");
            return Err(fault.note(format!("it is {}", self.describe(addresses[lane]))));
        }
        let kept = if reads == Reads::Bits { update(lane, 0) ^ update(lane, !0) } else { 0 };
        // SAFETY: as above.
        unsafe { fetch_update(at, size, &mut |shadow| defined ^ (shadow ^ defined) & kept) };
        Ok(())
    }
}
