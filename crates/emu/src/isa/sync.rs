//! Barriers, `mbarrier` objects and fences.

use std::sync::atomic::{Ordering, fence};

use ptx::{Opcode, Operand, Type};

use super::{hint, ordering};
use crate::check::races::Order;
use crate::code::{Action, Address, Addresses, Barrier, Collective, Decoded, Decoder, Reduction, Undecodable};
use crate::exec::{Context, Shape, Strength};
use crate::fault::Outcome;
use crate::registers::{LANES, Mask, Src, lanes};

pub fn decode(d: &mut Decoder) -> Decoded {
    let within_warp = d.has("warp") && d.has("sync");
    match d.instruction.opcode {
        Opcode::Mbarrier => return barrier_object(d),
        Opcode::Nanosleep => d.effect(|context, _| {
            context.note_poll();
            Ok(())
        }),
        Opcode::Membar | Opcode::Fence => d.effect(|_, _| {
            fence(Ordering::SeqCst);
            Ok(())
        }),
        _ if within_warp => {
            let members = d.src(0, Type::B32)?;
            meet(d, "bar.warp", members);
            return Ok(());
        }
        _ => return block_barrier(d),
    }
    hint(d)
}

/// Makes lanes wait for each other.
pub fn meet(d: &mut Decoder, name: &'static str, members: Src) {
    let collective = Collective { name, members: Some(members), value: [Src::zero(); 2], exchange: None };
    d.emit(Action::Collective(Box::new(collective)));
}

fn block_barrier(d: &mut Decoder) -> Decoded {
    d.has("cta");
    let aligned = d.has("aligned") || d.instruction.opcode == Opcode::Bar;
    let (kind, mut operands) = (d.one_of(&["sync", "arrive", "red"])?, &d.instruction.operands[..]);
    let mut reduction = None;
    if let ("red", [result, middle @ .., predicate]) = (kind, operands) {
        let operation = match d.one_of(&["popc", "and", "or"])? {
            "popc" => Reduction::Count,
            "and" => Reduction::All,
            _ => Reduction::Any,
        };
        let (ty, predicate) = (d.ty()?, d.source(predicate, Type::Pred)?);
        (reduction, operands) = (Some((operation, d.destination(result, ty)?, predicate)), middle);
    }
    let id = d.source(operands.first().ok_or(Undecodable::Form)?, Type::U32)?;
    let count = operands.get(1).map(|count| d.source(count, Type::U32)).transpose()?;
    d.emit(Action::Barrier(Box::new(Barrier { id, count, waits: kind != "arrive", aligned, reduction })));
    Ok(())
}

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

fn object_shape(strength: Strength) -> Shape {
    let mut shape = Shape::new(8, 1, None).expect("a size that can be accessed");
    shape.strength = strength;
    shape
}

/// Returns each lane's state of the barrier before its arrival.
pub fn change_barrier(
    context: &mut Context,
    addresses: &Addresses,
    mask: Mask,
    arrival: &dyn Fn(usize) -> Arrival,
) -> Outcome<[u64; LANES]> {
    let mut before = [0; LANES];
    context.synchronise(addresses, mask, Order::acquire);
    context.update(addresses, mask, object_shape(Strength::Strong), true, &mut |lane, old| {
        before[lane] = old as u64;
        State::unpack(old as u64).after(arrival(lane)).pack().into()
    })?;
    Ok(before)
}

fn barrier_object(d: &mut Decoder) -> Decoded {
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
                let regs = context.regs;
                context.update(&address.of_lanes(regs), mask, object_shape(Strength::Strong), false, &mut |lane, _| {
                    let expected = regs.get(count, lane);
                    State { phase: false, expected, pending: expected, bytes: 0 }.pack().into()
                })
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
                let regs = context.regs;
                let before =
                    change_barrier(context, &address.of_lanes(regs), mask, &|lane| arrival(regs.get(argument, lane)))?;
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
        let regs = context.regs;
        context.load_slowly(&address.of_lanes(regs), mask, object_shape(Strength::Strong))?;
        if let Some(origin) = context.worker.data.origin {
            return Err(context.uninitialised(mask, "a wait on an mbarrier depends on", origin));
        }
        for lane in lanes(mask) {
            let awaited = if by_parity { regs.word(awaited, lane) & 1 } else { regs.word(awaited.nth(1), lane) >> 31 };
            regs.set(dst, lane, context.worker.data.rows[1].0[lane] >> 31 != awaited);
        }
        Ok(())
    });
    Ok(())
}
