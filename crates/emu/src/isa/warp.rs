//! Shuffles, votes, matches and reductions within a warp.

use ptx::{Opcode, Type};

use crate::code::{Action, Brought, Collective, Decoded, Decoder, Flow, Undecodable};
use crate::registers::{LANES, Mask, Regs, Row, Src, first_lane, lanes, truth};
use crate::simd::{self, true_lanes};

pub fn decode(d: &mut Decoder) -> Decoded {
    let opcode = d.instruction.opcode;
    let ty = if opcode == Opcode::Elect { Type::B32 } else { d.ty()? };
    if opcode == Opcode::Activemask {
        let dst = d.dst(0, ty)?;
        d.pure(Box::new(move |regs, mask| regs.write(dst, mask, &Row::splat(mask))));
        return Ok(());
    }
    let last = d.instruction.operands.len().saturating_sub(1);
    let members = if d.has("sync") { Some(d.src(last, Type::B32)?) } else { None };
    let first = d.value(d.operand(1)?, if opcode == Opcode::Vote { Type::Pred } else { ty })?;
    let value = [first, if ty.bits() == 64 { first.nth(1) } else { Src::zero() }];
    let compute = match opcode {
        Opcode::Shfl => shuffle(d)?,
        Opcode::Vote => vote(d)?,
        Opcode::Match => matching(d)?,
        Opcode::Redux => reduce(d, ty)?,
        _ => Box::new(|_, _, brought: &Brought| {
            let leader = Row(brought.members.0.map(|members| first_lane(members) as u32));
            [leader, Row::from_fn(|lane| truth(leader.0[lane] == lane as u32))]
        }),
    };
    let [result, predicate] = d.result_pair()?;
    let (result, predicate) = (d.destination(result, Type::B32)?, d.destination(predicate, Type::Pred)?);
    let exchange = Box::new(move |regs: Regs, mask, brought: &Brought| {
        let [first, second] = compute(regs, mask, brought);
        regs.write(result, mask, &first);
        regs.write(predicate, mask, &second);
    });
    let (name, picks_lanes) = (opcode.name(), opcode == Opcode::Shfl);
    let orders = !(opcode == Opcode::Vote && asks_whoever_is_there(d));
    d.emit(Action::Collective(Box::new(Collective {
        name,
        members,
        value,
        exchange: Some(exchange),
        picks_lanes,
        orders,
    })));
    Ok(())
}

/// An optimiser adds such votes to choose between versions of a loop. They wait for no lane.
fn asks_whoever_is_there(d: &Decoder) -> bool {
    let mut masks = d.function.body.instructions.iter().filter(|other| other.opcode == Opcode::Activemask);
    masks.any(|mask| mask.operands.first() == d.instruction.operands.last())
}

/// Gives the result and the predicate beside it.
type Compute = Box<dyn Fn(Regs, Mask, &Brought) -> [Row; 2] + Send + Sync>;

fn shuffle(d: &mut Decoder) -> Decoded<Compute> {
    fn by(
        amounts: Src,
        bounds: Src,
        source: impl Fn(i32, i32, i32) -> i32 + Send + Sync + 'static,
        up: bool,
    ) -> Compute {
        Box::new(move |regs, _, brought| {
            simd::widened(
                #[inline(always)]
                || {
                    let (mut from, mut valid) = (Row::ZERO, Row::ZERO);
                    for lane in 0..LANES {
                        let (own, amount, bounds) =
                            (lane as i32, regs.get::<i32>(amounts, lane), regs.get::<i32>(bounds, lane));
                        let segment = bounds >> 8 & 31;
                        let (other, limit) =
                            (source(own, amount & 31, segment), own & segment | bounds & 31 & !segment);
                        let inside = if up { other >= limit } else { other <= limit };
                        (from.0[lane], valid.0[lane]) = (if inside { other } else { own } as u32, truth(inside));
                    }
                    let flips = Row::from_fn(|lane| {
                        brought.absent & truth(brought.members.0[lane] >> (from.0[lane] % 32) & 1 == 0)
                    });
                    [simd::permute(&brought.value[0], &from).xor(&flips), valid]
                },
            )
        })
    }
    d.flow = Flow::Moves;
    let (amounts, bounds) = (d.src(2, Type::B32)?, d.src(3, Type::B32)?);
    Ok(match d.one_of(&["up", "down", "bfly", "idx"])? {
        "up" => by(amounts, bounds, |own, amount, _| own - amount, true),
        "down" => by(amounts, bounds, |own, amount, _| own + amount, false),
        "bfly" => by(amounts, bounds, |own, amount, _| own ^ amount, false),
        _ => by(amounts, bounds, |own, amount, segment| own & segment | amount & !segment, false),
    })
}

fn vote(d: &mut Decoder) -> Decoded<Compute> {
    let count: fn(Mask, Mask) -> u32 = match d.one_of(&["ballot", "all", "any", "uni"])? {
        "ballot" => |yes, _| yes,
        "all" => |yes, members| truth(yes == members),
        "any" => |yes, _| truth(yes != 0),
        _ => |yes, members| truth(yes == 0 || yes == members),
    };
    Ok(Box::new(move |_, _, brought| {
        let yes = true_lanes(&brought.value[0]);
        [Row(brought.members.0.map(|members| count(yes & members, members))), Row::ZERO]
    }))
}

fn matching(d: &mut Decoder) -> Decoded<Compute> {
    let needs_all = d.one_of(&["any", "all"])? == "all";
    Ok(Box::new(move |_, _, Brought { value: [low, high], members, .. }| {
        let peers = Row::from_fn(|lane| {
            let differing = Row::from_fn(|other| (low.0[other] ^ low.0[lane]) | (high.0[other] ^ high.0[lane]));
            members.0[lane] & !differing.nonzero()
        });
        let all = Row::from_fn(|lane| truth(peers.0[lane] == members.0[lane]));
        [if needs_all { Row::from_fn(|lane| peers.0[lane] & all.0[lane]) } else { peers }, all]
    }))
}

fn reduce(d: &mut Decoder, ty: Type) -> Decoded<Compute> {
    let combine: fn(u32, u32) -> u32 = match (d.take(Some).ok_or(Undecodable::Form)?, ty) {
        (_, Type::F32) => return Err(Undecodable::Form),
        ("add", _) => u32::wrapping_add,
        ("min", Type::S32) => |a, b| (a as i32).min(b as i32) as u32,
        ("max", Type::S32) => |a, b| (a as i32).max(b as i32) as u32,
        ("min", _) => u32::min,
        ("max", _) => u32::max,
        ("and", _) => |a, b| a & b,
        ("or", _) => |a, b| a | b,
        ("xor", _) => |a, b| a ^ b,
        _ => return Err(Undecodable::Form),
    };
    Ok(Box::new(move |_, mut mask, brought| {
        let mut result = Row::ZERO;
        while mask != 0 {
            let group = brought.members.0[first_lane(mask)];
            let total = lanes(group).map(|lane| brought.value[0].0[lane]).reduce(combine).unwrap_or(0);
            result.assign(group, &Row::splat(total));
            mask &= !group;
        }
        [result, Row::ZERO]
    }))
}
