//! `mbarrier` objects.

use ptx::{Operand, Type};

use super::ordering;
use crate::check::races::Manner;
use crate::code::{Address, Addresses, Decoded, Decoder, Undecodable};
use crate::exec::{Context, Reads, Shape};
use crate::fault::{FaultKind, Outcome};
use crate::registers::{LANES, Mask, Row, first_lane, lanes};

/// The state of an `mbarrier`, which is packed in its 8 bytes. The ISA leaves the packing open.
#[derive(Clone, Copy)]
struct State {
    phase: bool,
    expected: i32,
    pending: i32,
    /// The bytes of asynchronous copies that are still to come.
    bytes: i32,
}

const FIELD_BITS: u32 = 21;

impl State {
    fn unpack(bits: u64) -> State {
        let field = |index: u32| ((bits << (64 - FIELD_BITS * (index + 1))) as i64 >> (64 - FIELD_BITS)) as i32;
        State { phase: bits >> 63 == 1, expected: field(2), pending: field(1), bytes: field(0) }
    }

    fn pack(self) -> u64 {
        let fields = [self.expected, self.pending, self.bytes];
        fields
            .iter()
            .fold(self.phase.into(), |bits, &field| bits << FIELD_BITS | field as u64 & ((1 << FIELD_BITS) - 1))
    }

    fn after(mut self, arrival: Arrival) -> State {
        self.expected = self.expected.wrapping_sub(if arrival.drops { arrival.count } else { 0 });
        self.pending = self.pending.wrapping_sub(arrival.count);
        self.bytes = self.bytes.wrapping_add(arrival.bytes);
        if self.pending == 0 && self.bytes == 0 {
            (self.phase, self.pending) = (!self.phase, self.expected);
        }
        self
    }
}

#[derive(Clone, Copy, Default)]
pub struct Arrival {
    pub count: i32,
    pub bytes: i32,
    pub drops: bool,
}

fn shape(manner: Manner) -> Shape {
    Shape { manner, ..Shape::new(8, 1, None).expect("a size that can be accessed") }
}

/// Each barrier that some lanes name, by its one generic address, and its lanes.
pub fn distinct(context: &Context, addresses: &Addresses, mut mask: Mask) -> smallvec::SmallVec<[(u64, Mask); 2]> {
    let next = || {
        let address = (mask != 0).then(|| addresses[first_lane(mask)])?;
        let same = mask & Row::from_fn(|lane| (addresses[lane] == address).into()).nonzero();
        mask &= !same;
        Some((context.with_rank(address), same))
    };
    std::iter::from_fn(next).collect()
}

/// Returns each lane's state of the barrier before its arrival.
pub fn change(
    context: &mut Context,
    addresses: &Addresses,
    mask: Mask,
    arrival: &dyn Fn(usize) -> Arrival,
) -> Outcome<[u64; LANES]> {
    let (mut before, mut completing) = ([0; LANES], 0);
    context.update(addresses, mask, shape(Manner::Cluster), (Reads::All, false), &mut |lane, old| {
        let (old, new) = (old as u64, State::unpack(old as u64).after(arrival(lane)));
        before[lane] = old;
        completing |= Mask::from(new.phase != State::unpack(old).phase) << lane;
        new.pack().into()
    })?;
    for (barrier, _) in distinct(context, addresses, completing) {
        context.order(mask, |order, _| order.complete(barrier));
    }
    Ok(before)
}

/// One lane's asynchronous operation has written some bytes.
pub fn complete_bytes(context: &mut Context, lane: usize, barrier: u64, bytes: u32) -> Outcome {
    let completed = Arrival { bytes: (bytes as i32).wrapping_neg(), ..Arrival::default() };
    change(context, &[barrier; LANES], 1 << lane, &|_| completed).map(drop)
}

pub fn decode(d: &mut Decoder) -> Decoded {
    ordering(d);
    let (space, _) = (d.space(), d.ty()?);
    let name = d.take(Some).ok_or(Undecodable::Form)?;
    if name == "pending_count" {
        return d.map1(|state: u64| State::unpack(state).pending);
    }
    let at = usize::from(!matches!(d.operand(0)?, Operand::Address(_)));
    let address = d.address(at, space)?;
    let has_argument = d.instruction.operands.len() > at + 1;
    match name {
        "inval" => d.effect(|_, _| Ok(())),
        "init" => {
            let count = d.src(1, Type::U32)?;
            d.effect(move |context, mask| {
                let (regs, data) = (context.regs, &mut context.worker.data);
                if lanes(mask).any(|lane| !(1..1 << 20).contains(&regs.word(count, lane))) {
                    return Err(context.fault(
                        FaultKind::IllegalInstruction,
                        mask,
                        "an mbarrier's count is out of range",
                    ));
                }
                let state = |expected| State { phase: false, expected, pending: expected, bytes: 0 }.pack();
                data.clear_doubts();
                for piece in 0..2 {
                    data.rows[piece] = Row::from_fn(|lane| (state(regs.get(count, lane)) >> (32 * piece)) as u32);
                }
                context.store_slowly(&address.of_lanes(regs), mask, shape(Manner::Plain))
            });
        }
        "test_wait" | "try_wait" => test_phase(d, address)?,
        "arrive" | "arrive_drop" | "expect_tx" | "complete_tx" => {
            d.has("noComplete");
            let argument = if has_argument { d.src(at + 1, Type::U32)? } else { d.constant(1) };
            let (expects, drops) = (d.has("expect_tx"), name == "arrive_drop");
            let token = d.destination(if at == 1 { d.operand(0)? } else { &Operand::Sink }, Type::B64)?;
            let arrival = move |argument: i32| match name {
                "expect_tx" => Arrival { count: 0, bytes: argument, drops },
                "complete_tx" => Arrival { count: 0, bytes: argument.wrapping_neg(), drops },
                _ if expects => Arrival { count: 1, bytes: argument, drops },
                _ => Arrival { count: argument, bytes: 0, drops },
            };
            d.effect(move |context, mask| {
                let (regs, addresses) = (context.regs, address.of_lanes(context.regs));
                for (barrier, same) in distinct(context, &addresses, mask) {
                    context.order(same, |order, who| order.arrive(who, barrier, name != "expect_tx"));
                }
                let before = change(context, &addresses, mask, &|lane| arrival(regs.get(argument, lane)))?;
                lanes(mask).for_each(|lane| regs.set(token, lane, before[lane]));
                Ok(())
            });
        }
        _ => return Err(Undecodable::Form),
    }
    Ok(())
}

fn test_phase(d: &mut Decoder, address: Address) -> Decoded {
    let by_parity = d.has("parity");
    let (awaited, dst) = (d.src(2, if by_parity { Type::U32 } else { Type::B64 })?, d.dst(0, Type::Pred)?);
    d.effect(move |context, mask| {
        let (regs, addresses, mut passed) = (context.regs, address.of_lanes(context.regs), 0);
        context.load_slowly(&addresses, mask, shape(Manner::Cluster))?;
        if let Some(origin) = context.worker.data.origin {
            context.uninitialised(mask, "a wait on an mbarrier depends on", origin)?;
        }
        for lane in lanes(mask) {
            let awaited = if by_parity { regs.word(awaited, lane) & 1 } else { regs.word(awaited.nth(1), lane) >> 31 };
            passed |= Mask::from(context.worker.data.rows[1].0[lane] >> 31 != awaited) << lane;
            regs.set(dst, lane, passed >> lane & 1 == 1);
        }
        for (barrier, same) in distinct(context, &addresses, passed) {
            context.order(same, |order, who| order.leave(who, barrier));
        }
        if passed == 0 {
            context.give_way();
        }
        Ok(())
    });
    Ok(())
}
