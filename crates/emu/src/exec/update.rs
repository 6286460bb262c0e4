//! Atomic updates by the lanes of a warp.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use super::region::{Place, Span};
use super::transfer::copy_whole;
use super::{Context, Shape, Strength};
use crate::check::races::Order;
use crate::check::uninitialised::DEFINED;
use crate::code::Addresses;
use crate::fault::Outcome;
use crate::registers::{Mask, lanes};

/// Replaces a value atomically, and returns the old one.
///
/// # Safety
/// `at` must be valid for `size` bytes, and aligned to that.
unsafe fn fetch_update(at: *mut u8, size: u32, update: &mut dyn FnMut(u128) -> u128) -> u128 {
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
    /// once. If it `reads`, the memory must be initialised. It releases, and leaves acquiring to the caller.
    pub fn update(
        &mut self,
        addresses: &Addresses,
        mask: Mask,
        shape: Shape,
        reads: bool,
        update: &mut dyn FnMut(usize, u128) -> u128,
    ) -> Outcome {
        let (size, mut rest) = (shape.size(), mask);
        while rest != 0 {
            let span = self.locate(addresses, rest, shape.request(true))?;
            let mut changed = 0;
            for lane in lanes(span.lanes) {
                let (offset, mut new) = (span.offsets[lane] as usize, 0);
                // SAFETY: a span's offsets lie in its region and are aligned, and the shadow is as long.
                let old = unsafe {
                    if !span.region.shadow.is_null() {
                        let shadow = span.region.shadow.add(offset);
                        if reads {
                            self.require_initialised_target(1 << lane, shadow, size as usize, addresses[lane])?;
                        }
                        shadow.write_bytes(DEFINED as u8, size as usize);
                    }
                    fetch_update(span.region.data.add(offset), size, &mut |old| {
                        new = update(lane, old) & (u128::MAX >> (128 - 8 * size));
                        new
                    })
                };
                changed |= Mask::from(old != new) << lane;
            }
            self.check_updates(addresses, &span, size, changed)?;
            rest &= !span.lanes;
        }
        self.synchronise(addresses, mask, Order::release);
        Ok(())
    }

    fn check_updates(&mut self, addresses: &Addresses, span: &Span, size: u32, changed: Mask) -> Outcome {
        self.block.progressed |= changed != 0;
        if changed != span.lanes {
            self.note_poll();
        }
        let (Place::Shared(piece), Some(order)) = (span.region.place, &self.block.order) else { return Ok(()) };
        let access = self.race_access(size, Strength::Strong);
        let history = &mut self.block.shared.pieces[piece].history;
        history.begin_writes(order, size as usize);
        let written =
            lanes(changed).try_for_each(|lane| history.write(order, access, lane, span.offsets[lane] as usize));
        written.map_err(|conflict| self.race(addresses, &conflict, true))
    }
}
