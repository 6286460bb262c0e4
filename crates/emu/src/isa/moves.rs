//! `mov`, and conversions between the addresses of a state space and generic ones.

use ptx::{Opcode, Operand, Space, Type};

use crate::code::{Decoded, Decoder, Flow, RANK_TAG, Undecodable};
use crate::exec::shared::{OFFSET_BITS, RANK_SHIFT, tag};
use crate::memory::{Kind, window};
use crate::registers::{Dst, Row, Src, lanes, rows_of};
use crate::simd;

pub fn decode(d: &mut Decoder) -> Decoded {
    d.flow = Flow::Moves;
    match d.instruction.opcode {
        Opcode::Mov => copy(d),
        Opcode::Cvta => convert_address(d),
        Opcode::Mapa => {
            d.space();
            let in_block = |address: u32, rank: u32| address & OFFSET_BITS | tag(rank as usize % 128);
            match d.ty()? {
                Type::U32 => d.map2(in_block),
                _ => d.map2(move |[low, high]: [u32; 2], rank| [in_block(low, rank), high]),
            }
        }
        Opcode::Getctarank => {
            let (_, _, own) = (d.space(), d.ty()?, own_tag(d));
            let (address, dst) = (d.src(1, Type::U32)?, d.dst(0, Type::U32)?);
            let rank = |address: u32, own: u32, ()| {
                (if address > OFFSET_BITS { address } else { own } >> RANK_SHIFT).wrapping_sub(1)
            };
            d.pure(simd::map(dst, [address, own, own], rank));
            Ok(())
        }
        _ => test_space(d),
    }
}

fn own_tag(d: &mut Decoder) -> Src {
    d.function.uses_rank = true;
    d.reading(RANK_TAG.into(), 1)
}

pub fn set_zero(d: &mut Decoder) -> Decoded {
    let dst = d.dst(0, Type::B64)?;
    copy_rows(d, dst, Src::zero(), 2);
    Ok(())
}

pub fn copy_rows(d: &mut Decoder, dst: Dst, src: Src, rows: u32) {
    d.writing(dst, rows);
    d.reading(src, rows);
    d.pure(match rows {
        1 => simd::map(dst, [src; 3], |word: u32, (), ()| word),
        2 => simd::map(dst, [src; 3], |words: u64, (), ()| words),
        _ => Box::new(move |regs, mask| {
            (0..rows).for_each(|row| regs.write(dst.nth(row), mask, &regs.row(src.nth(row))))
        }),
    });
}

/// Some bits of a row.
#[derive(Clone, Copy)]
pub struct Field {
    pub row: u32,
    shift: u32,
    bits: u32,
}

impl Field {
    /// The field of up to 32 bits that starts at a bit of a value.
    pub fn at(start: u32, width: u32) -> Field {
        Field { row: start / 32, shift: start % 32, bits: u32::MAX >> (32 - width) }
    }

    pub fn extract(self, d: &mut Decoder, dst: Dst, from: Src) {
        let (src, dst) = (d.reading(from.nth(self.row), 1), d.writing(dst, 1));
        d.pure(simd::map(dst, [src; 3], move |word: u32, (), ()| word >> self.shift & self.bits));
    }

    /// If `keeps_rest`, the other bits of the row stay; otherwise they are cleared.
    pub fn insert(self, d: &mut Decoder, into: Dst, value: Src, keeps_rest: bool) {
        let (dst, value) = (d.writing(into.nth(self.row), 1), d.reading(value, 1));
        let old = if keeps_rest { d.reading(dst.into(), 1) } else { Src::zero() };
        let insert = move |old: u32, new: u32, ()| old & !(self.bits << self.shift) | (new & self.bits) << self.shift;
        d.pure(simd::map(dst, [old, value, value], insert));
    }
}

fn copy(d: &mut Decoder) -> Decoded {
    let (count, ty) = (d.vector(), d.ty()?);
    let (targets, sources) = (d.elements(0)?, d.elements(1)?);
    let parts = targets.len().max(sources.len()) as u32;
    let part = [Type::B8, Type::B16, Type::B32, Type::B64].into_iter().find(|part| part.bits() * parts == ty.bits());
    match (targets, sources, part) {
        ([target], [Operand::Component(register, axis)], _)
            if ty.bits() == 32
                && let Operand::Symbol(name) = **register =>
        {
            super::read_special(d, (d.target(target, ty)?.0, 1), name, axis)
        }
        _ if targets.len() == count && sources.len() == count => {
            targets.iter().zip(sources).try_for_each(|(to, from)| {
                let (src, (dst, _)) = (d.value(from, ty)?, d.target(to, ty)?);
                copy_rows(d, dst, src, rows_of(ty));
                Ok(())
            })
        }
        ([whole], _, Some(part)) => pack(d, whole, ty, sources, part),
        (_, [whole], Some(part)) => {
            let src = d.value(whole, ty)?;
            for (index, target) in (0..).zip(targets).filter(|(_, target)| **target != Operand::Sink) {
                let (dst, _) = d.target(target, part)?;
                match part.bits() {
                    ..32 => Field::at(index * part.bits(), part.bits()).extract(d, dst, src),
                    _ => copy_rows(d, dst, src.nth(index * rows_of(part)), rows_of(part)),
                }
            }
            Ok(())
        }
        _ => Err(Undecodable::Form),
    }
}

fn pack(d: &mut Decoder, whole: &Operand<'static>, ty: Type, sources: &[Operand<'static>], part: Type) -> Decoded {
    let (dst, _) = d.target(whole, ty)?;
    for (index, source) in (0..).zip(sources) {
        let (src, start) = (d.value(source, part)?, index * part.bits());
        match part.bits() {
            ..32 => Field::at(start, part.bits()).insert(d, dst, src, start % 32 != 0),
            _ => copy_rows(d, dst.nth(start / 32), src, rows_of(part)),
        }
    }
    Ok(())
}

fn convert_address(d: &mut Decoder) -> Decoded {
    let (from_generic, space, ty) = (d.has("to"), d.space().ok_or(Undecodable::Form)?, d.ty()?);
    let (src, (dst, _)) = (d.value(d.operand(1)?, ty)?, d.target(d.operand(0)?, ty)?);
    let Some(window) = d.window_of(space).filter(|_| ty.bits() == 64) else {
        copy_rows(d, dst, src, rows_of(ty));
        return Ok(());
    };
    let (src, dst) = (d.reading(src, 1), d.writing(dst, 2));
    let own = if space == Space::Shared { own_tag(d) } else { Src::zero() };
    d.pure(match from_generic {
        true => simd::map(dst, [src, own, own], |low: u32, own: u32, ()| {
            [if low ^ own <= OFFSET_BITS { low ^ own } else { low }, 0]
        }),
        false => simd::map(dst, [src, own, own], move |low: u32, own: u32, ()| {
            [if low <= OFFSET_BITS { low | own } else { low }, window]
        }),
    });
    Ok(())
}

fn test_space(d: &mut Decoder) -> Decoded {
    let space = d.space().ok_or(Undecodable::Form)?;
    if space == Space::Shared && !d.instruction.modifiers.contains(&"shared::cluster") {
        let (address, own, dst) = (d.src(1, Type::U64)?, own_tag(d), d.dst(0, Type::Pred)?);
        let is_own = |[low, high]: [u32; 2], own: u32, ()| high == window::SHARED && low.min(low ^ own) <= OFFSET_BITS;
        d.pure(simd::map(dst, [address, own, own], is_own));
        return Ok(());
    } else if let Some(window) = if space == Space::Param { Some(window::PARAMETERS) } else { d.window_of(space) } {
        return d.map1(move |address: u64| window::of(address) == window);
    }
    let (src, dst) = (d.src(1, Type::U64)?, d.dst(0, Type::Pred)?);
    let memory = &d.function.program.device.memory;
    d.pure(Box::new(move |regs, mask| {
        let mut result = Row::ZERO;
        for lane in lanes(mask) {
            let address = regs.get(src, lane);
            let is_constant = memory.find(address).is_some_and(|allocation| allocation.kind == Kind::Constant);
            let is_windowed = matches!(window::of(address), window::SHARED | window::LOCAL);
            let inside = if space == Space::Const { is_constant } else { !is_constant && !is_windowed };
            result.0[lane] = crate::registers::truth(inside);
        }
        regs.write(dst, mask, &result);
    }));
    Ok(())
}
