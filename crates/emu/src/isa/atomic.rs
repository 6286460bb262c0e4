//! `atom` and `red`.

use ptx::{Opcode, Space, Type};

use super::float::extreme;
use super::integer::widen;
use super::{cache_hints, ordering};
use crate::code::{Action, Address, Decoded, Decoder, Effect, Undecodable};
use crate::exec::{Reads, Shape};
use crate::float::{Format, Rounding, canonical, flushed, sum_rounded_to_odd};
use crate::memory::window;
use crate::registers::{Dst, LANES, Regs, Row, Src, extend, rows_of};
use crate::simd;

/// Gives the new value from the old one, the operands, and whether the memory is global.
pub type Update = Box<dyn Fn(u128, [u128; 2], bool) -> u128 + Send + Sync>;

pub fn update(name: &str, ty: Type) -> Option<Update> {
    let integer = |function: fn(i128, i128) -> i128| -> Update {
        let value = move |bits: u128| widen(extend(bits as u64, ty), ty);
        Box::new(move |old, [b, _], _| function(value(old), value(b)) as u128)
    };
    let packed = |function: fn(f64, f64) -> f64| -> Option<Update> {
        let (format, count) = Format::of(ty)?;
        Some(Box::new(move |old, [b, _], _| {
            let element = |index| {
                let value = |bits: u128| format.decode(format.unpack(bits as u64, index));
                format.encode(function(value(old), value(b)), Rounding::Nearest) << (index * format.bits())
            };
            (0..count).fold(0, |all, index| all | element(index)).into()
        }))
    };
    Some(match name {
        "exch" => Box::new(|_, [b, _], _| b),
        "cas" => Box::new(move |old, [b, c], _| if (old ^ b) << (128 - ty.bits()) == 0 { c } else { old }),
        // In global memory, single-precision addition flushes subnormals.
        "add" if ty == Type::F32 => Box::new(|old, [b, _], is_global| {
            let flush = |value| if is_global { flushed(value) } else { value };
            canonical(flush(flush(f32::from_bits(old as u32)) + flush(f32::from_bits(b as u32)))).to_bits().into()
        }),
        "add" if ty == Type::F64 => packed(|a, b| a + b)?,
        "add" if !ty.is_integer() => packed(|a, b| sum_rounded_to_odd(a, b, Rounding::Nearest))?,
        "min" if !ty.is_integer() => packed(|a, b| extreme!(f64, a, b, false))?,
        "max" if !ty.is_integer() => packed(|a, b| extreme!(f64, a, b, true))?,
        "add" => integer(|old, b| old + b),
        "min" => integer(i128::min),
        "max" => integer(i128::max),
        "and" => integer(|old, b| old & b),
        "or" => integer(|old, b| old | b),
        "xor" => integer(|old, b| old ^ b),
        "inc" => integer(|old, b| if old >= b { 0 } else { old + 1 }),
        "dec" => integer(|old, b| if old == 0 || old > b { b } else { old - 1 }),
        _ => return None,
    })
}

fn wide_value(regs: Regs, src: Src, rows: u32, lane: usize) -> u128 {
    (0..rows).rfold(0, |value, row| value << 32 | u128::from(regs.word(src.nth(row), lane)))
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let (manner, flag) = ordering(d);
    cache_hints(d);
    d.has("noftz");
    let (space, count, ty) = (d.space(), d.vector(), d.ty()?);
    let name = d.take(Some).ok_or(Undecodable::Form)?;
    let shape = Shape::new(ty.bytes(), 1, space).filter(|_| ty.bytes() >= 2 && space != Some(Space::Const));
    let (shape, rows) = (Shape { manner, flag, ..shape.ok_or(Undecodable::Form)? }, rows_of(ty));
    let at = usize::from(d.instruction.opcode == Opcode::Atom);
    let (address, update) = (d.address(at, space)?, update(name, ty).ok_or(Undecodable::Form)?);
    // A thread learns nothing from an atomic whose result it ignores.
    let observes = at == 1 && d.elements(0)?.iter().any(|result| d.is_used_elsewhere(result));
    let mut elements = Vec::new();
    for index in 0..count {
        let element = |operand| d.elements(operand)?.get(index).ok_or(Undecodable::Form);
        let (value, result) = (element(at + 1)?, if at == 1 { element(0)? } else { &ptx::Operand::Sink });
        let first = d.source(value, ty)?;
        let second = if name == "cas" { d.src(at + 2, ty)? } else { first };
        elements.push(([first, second], d.destination(result, ty)?));
    }
    let reads = match name {
        "exch" => Reads::Nothing,
        "and" | "or" => Reads::Bits,
        _ => Reads::All,
    };
    let first = elements[0];
    let general: Effect = Box::new(move |context, mask| {
        let (regs, mut addresses) = (context.regs, address.of_lanes(context.regs));
        for &(sources, dst) in &elements {
            let mut olds = [0; LANES];
            context.update(&addresses, mask, shape, (reads, observes), &mut |lane, old| {
                olds[lane] = old;
                let operands = sources.map(|src| wide_value(regs, src, rows, lane));
                update(old, operands, window::of(addresses[lane]) != window::SHARED)
            })?;
            (0..rows).for_each(|row| {
                regs.write(dst.nth(row), mask, &Row::from_fn(|lane| (olds[lane] >> (32 * row)) as u32))
            });
            addresses = addresses.map(|address| address.wrapping_add(ty.bytes().into()));
        }
        Ok(())
    });
    let quick = (address, (shape, observes), first);
    d.emit(Action::Effect(match (name, ty) {
        _ if !address.is_shared() || count > 1 => general,
        ("add", Type::U32 | Type::S32) => on_shared_words(quick, general, |old, b, _| old.wrapping_add(b)),
        _ => match word_update(name, ty) {
            Some(update) => on_shared_words(quick, general, update),
            None => general,
        },
    }));
    Ok(())
}

fn word_update(name: &str, ty: Type) -> Option<fn(u32, u32, u32) -> u32> {
    Some(match (name, ty) {
        ("add", Type::F32) => |old, b, _| canonical(f32::from_bits(old) + f32::from_bits(b)).to_bits(),
        ("min", Type::U32) => |old, b, _| old.min(b),
        ("max", Type::U32) => |old, b, _| old.max(b),
        ("min", Type::S32) => |old, b, _| (old as i32).min(b as i32) as u32,
        ("max", Type::S32) => |old, b, _| (old as i32).max(b as i32) as u32,
        ("or", Type::B32) => |old, b, _| old | b,
        ("cas", Type::B32) => |old, b, c| if old == b { c } else { old },
        _ => return None,
    })
}

fn on_shared_words(
    (address, manner, ([b, c], dst)): (Address, (Shape, bool), ([Src; 2], Dst)),
    general: Effect,
    update: impl Fn(u32, u32, u32) -> u32 + Send + Sync + 'static,
) -> Effect {
    simd::effect(
        #[inline(always)]
        move |context, mask| {
            let regs = context.regs;
            let step = |lane: usize, old| update(old, regs.word(b, lane), regs.word(c, lane));
            match context.update_shared_words(&address, mask, manner, step) {
                Some(olds) => regs.write(dst, mask, &olds),
                None => general(context, mask)?,
            }
            Ok(())
        },
    )
}
