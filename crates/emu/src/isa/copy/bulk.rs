//! Bulk copies and reductions, and the stores and reductions that signal an `mbarrier`.

use ptx::{Opcode, Space, Type};

use super::tensor;
use crate::check::races::Manner;
use crate::code::{Address, Decoded, Decoder, Undecodable};
use crate::exec::{Bytes, Context, Deed, fetch_update, shared};
use crate::fault::{FaultKind, Outcome};
use crate::isa::atomic::{self, Update};
use crate::isa::{mbarrier, ordering};
use crate::memory::window;
use crate::registers::{Mask, Row, Src, first_lane, lanes, rows_of};

pub const OPERATIONS: [&str; 8] = ["add", "min", "max", "inc", "dec", "and", "or", "xor"];

/// How bytes are combined with those that are there.
pub struct Reduction {
    update: Update,
    size: usize,
}

impl Reduction {
    pub fn new(name: &str, ty: Type) -> Option<Reduction> {
        atomic::update(name, ty)
            .filter(|_| ty.bytes() >= 2)
            .map(|update| Reduction { update, size: ty.bytes() as usize })
    }
}

/// Where one lane's bytes go.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub lane: usize,
    pub reduction: Option<&'a Reduction>,
    /// The `mbarrier` that counts them, if they go to shared memory.
    pub barrier: Option<u64>,
    /// The blocks of a multicast.
    pub ranks: Option<Mask>,
}

impl Delivery<'_> {
    /// The access of the agent that the barrier tracks.
    fn tracked(self, context: &Context, writes: bool) -> Deed {
        let found = context.cluster.order.as_ref().zip(self.barrier);
        let agent = found.map(|(order, barrier)| order.agent(context.block.rank, context.with_rank(barrier)));
        Deed { agent, ..Deed::new(Manner::Tracked, writes, None) }
    }

    /// # Safety
    /// `source` must be valid for the length.
    pub unsafe fn write(self, context: &mut Context, address: u64, align: u64, source: Bytes, length: u32) -> Outcome {
        let (rank, barrier) = (context.block.rank, self.barrier.map(|barrier| context.with_rank(barrier)));
        let deed = match (self.reduction, barrier) {
            (Some(_), _) => Deed::new(Manner::Device, true, None),
            (None, Some(_)) => self.tracked(context, true),
            (None, None) => Deed::new(Manner::BulkWrite, true, None),
        };
        let space = if barrier.is_some() { Space::Shared } else { Space::Global };
        let target = context.bytes(self.lane, address, length, align, Some(space), deed)?;
        // SAFETY: the target has been checked, and is aligned to an element.
        unsafe {
            match self.reduction {
                None => target.copy_from(source, length as usize),
                Some(Reduction { update, size }) => {
                    for offset in (0..length as usize).step_by(*size) {
                        let mut operand = [0; 16];
                        source.data.add(offset).copy_to(operand.as_mut_ptr(), *size);
                        let operands = [u128::from_le_bytes(operand); 2];
                        fetch_update(target.data.add(offset), *size as u32, &mut |old| update(old, operands, false));
                    }
                }
            }
        }
        let Some(barrier) = barrier else { return Ok(()) };
        context.order(1 << self.lane, |order, who| match self.reduction {
            Some(_) => order.arrive(who, barrier, true),
            None => order.arrive_for_agent(order.agent(rank, barrier), barrier),
        });
        mbarrier::complete_bytes(context, self.lane, barrier, length)
    }

    /// Writes to each block of a multicast, or else to the address as it is.
    ///
    /// # Safety
    /// As for [`Self::write`].
    pub unsafe fn spread(self, context: &mut Context, address: u64, align: u64, source: Bytes, length: u32) -> Outcome {
        let Some(ranks) = self.ranks else {
            // SAFETY: the caller's promise.
            return unsafe { self.write(context, address, align, source, length) };
        };
        lanes(ranks).try_for_each(|rank| {
            let there =
                |own: u64| window::address(window::SHARED, own as u32 & shared::OFFSET_BITS | shared::tag(rank));
            // SAFETY: the caller's promise.
            unsafe {
                Delivery { barrier: self.barrier.map(there), ..self }.write(
                    context,
                    there(address),
                    align,
                    source,
                    length,
                )
            }
        })
    }
}

/// Checks the source of a bulk copy. It must stay until a wait for the copy's group, or for its one barrier.
pub fn source(context: &mut Context, delivery: Delivery, address: u64, align: u64, length: u32) -> Outcome<Bytes> {
    let is_grouped = delivery.barrier.is_none();
    if let Some(order) = context.cluster.order.as_ref().filter(|_| is_grouped) {
        context.warp.unawaited_bulk_read = Some((context.op, 1 << delivery.lane, order.now()));
    }
    let deed = match delivery {
        _ if is_grouped => Deed::new(Manner::BulkRead, false, None),
        Delivery { reduction: None, ranks: None, .. } if window::of(address) != window::SHARED => {
            delivery.tracked(context, false)
        }
        _ => Deed::new(Manner::Plain, false, None),
    };
    context.bytes(delivery.lane, address, length, align, None, deed)
}

/// Leaves out the lanes that repeat the first one's store, which would write what is there.
pub fn distinct_stores(context: &Context, mask: Mask) -> Mask {
    let (regs, first) = (context.regs, mask & mask.wrapping_neg());
    let differing = |row: Src| regs.row(row).xor(&Row::splat(regs.word(row, first_lane(mask)))).nonzero();
    mask & context.op.info.reads.iter().fold(first, |all, &row| all | differing(row.into()))
}

/// The operands that follow the places and the size.
#[derive(Clone, Copy)]
pub struct Completion {
    barrier: Option<Address>,
    multicast: Option<Src>,
}

impl Completion {
    /// Takes the places of the two operands.
    pub fn decode(d: &mut Decoder, barrier: usize, ranks: usize) -> Decoded<Completion> {
        let signals = d.one_of(&["bulk_group", "mbarrier::complete_tx::bytes"])? != "bulk_group";
        let barrier = signals.then(|| d.address(barrier, Some(Space::Shared))).transpose()?;
        let multicast = d.has("multicast::cluster").then(|| d.src(ranks, Type::B16)).transpose()?;
        Ok(Completion { barrier, multicast })
    }

    pub fn of_lane<'a>(self, context: &Context, lane: usize, reduction: Option<&'a Reduction>) -> Delivery<'a> {
        let barrier = self.barrier.map(|barrier| barrier.of_lanes(context.regs)[lane]);
        Delivery {
            lane,
            reduction,
            barrier,
            ranks: self.multicast.map(|ranks| context.regs.word(ranks, lane) & 0xffff),
        }
    }
}

fn reduction(d: &mut Decoder, name: Option<&str>) -> Decoded<Option<Reduction>> {
    d.has("noftz");
    name.map(|name| Reduction::new(name, d.ty()?).ok_or(Undecodable::Form)).transpose()
}

pub fn decode(d: &mut Decoder, to: Space, from: Space) -> Decoded {
    let operation = d.has("reduce").then(|| d.one_of(&OPERATIONS)).transpose()?;
    if d.has("tensor") {
        return tensor::decode(d, to == Space::Shared, operation);
    }
    let (target, from, size) = (d.address(0, Some(to))?, d.address(1, Some(from))?, d.src(2, Type::U32)?);
    let (reduction, completion) = (reduction(d, operation)?, Completion::decode(d, 3, 4)?);
    d.effect(move |context, mask| {
        let (regs, targets, sources) = (context.regs, target.of_lanes(context.regs), from.of_lanes(context.regs));
        let mask = if to == Space::Global && reduction.is_none() { distinct_stores(context, mask) } else { mask };
        for lane in lanes(mask & regs.row(size).nonzero()) {
            let (length, delivery) = (regs.word(size, lane), completion.of_lane(context, lane, reduction.as_ref()));
            if !length.is_multiple_of(16) {
                let message = format!("the size of a bulk copy is {length} bytes, which is no multiple of 16");
                return Err(context.fault(FaultKind::IllegalInstruction, 1 << lane, &message));
            }
            let bytes = source(context, delivery, sources[lane], 16, length)?;
            // SAFETY: the source has been checked.
            unsafe { delivery.spread(context, targets[lane], 16, bytes, length) }?;
        }
        Ok(())
    });
    Ok(())
}

/// `st.async` and `red.async`.
pub fn send(d: &mut Decoder) -> Decoded {
    ordering(d);
    let (space, count) = (d.space(), d.vector());
    let operation = (d.instruction.opcode == Opcode::Red).then(|| d.one_of(&OPERATIONS)).transpose()?;
    let ty = d.ty()?;
    let reduction = operation.map(|name| Reduction::new(name, ty).ok_or(Undecodable::Form)).transpose()?;
    let (target, mut rows) = (d.address(0, space)?, Vec::new());
    d.one_of(&["mbarrier::complete_tx::bytes"])?;
    let barrier = d.address(2, space)?;
    for element in d.elements(1)? {
        let first = d.source(element, ty)?;
        rows.extend((0..rows_of(ty)).map(|row| first.nth(row)));
    }
    let length = ty.bytes() * count as u32;
    if length != 4 * rows.len() as u32 {
        return Err(Undecodable::Form);
    }
    d.effect(move |context, mask| {
        let (regs, targets, barriers) = (context.regs, target.of_lanes(context.regs), barrier.of_lanes(context.regs));
        lanes(mask).try_for_each(|lane| {
            let mut words: Vec<u32> = rows.iter().map(|&row| regs.word(row, lane)).collect();
            let source = Bytes { data: words.as_mut_ptr().cast(), shadow: std::ptr::null_mut() };
            let delivery = Delivery { lane, reduction: reduction.as_ref(), barrier: Some(barriers[lane]), ranks: None };
            // SAFETY: the words have that length.
            unsafe { delivery.write(context, targets[lane], length.into(), source, length) }
        })
    });
    Ok(())
}
