//! Logic, shifts and bit fields.

use ptx::Opcode;
use ptx::Type::{self, B32, U32};

use super::{with_integer, with_word};
use crate::code::{Decoded, Decoder, Flow, Undecodable};
use crate::registers::{extend, truth};

/// A mask of the lowest `count` bits.
fn ones(count: u64) -> u64 {
    1u64.checked_shl(count.min(64) as u32).unwrap_or(0).wrapping_sub(1)
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let (opcode, ty) = (d.instruction.opcode, d.ty()?);
    let width = u64::from(ty.bits());
    if !matches!(opcode, Opcode::Popc | Opcode::Clz | Opcode::Bfind | Opcode::Fns | Opcode::Cnot) {
        d.flow = Flow::Moves;
    }
    match opcode {
        Opcode::And if ty == Type::Pred => d.map2(|a: bool, b: bool| a & b),
        Opcode::Or if ty == Type::Pred => d.map2(|a: bool, b: bool| a | b),
        Opcode::Xor if ty == Type::Pred => d.map2(|a: bool, b: bool| a ^ b),
        Opcode::Not if ty == Type::Pred => d.map1(|a: bool| !a),
        Opcode::And => with_word!(ty, T => d.map2(|a: T, b: T| a & b)),
        Opcode::Or => with_word!(ty, T => d.map2(|a: T, b: T| a | b)),
        Opcode::Xor => with_word!(ty, T => d.map2(|a: T, b: T| a ^ b)),
        Opcode::Not => with_word!(ty, T => d.map1(|a: T| !a)),
        Opcode::Cnot => d.scalar(ty, &[ty], |[a, ..]| (a == 0).into()),
        Opcode::Shl => with_integer!(ty, T => d.map2(|a: T, by: u32| a.unbounded_shl(by))),
        Opcode::Shr => with_integer!(ty, T => d.map2(|a: T, by: u32| a.unbounded_shr(by))),
        Opcode::Shf => funnel_shift(d),
        Opcode::Lop3 => lookup(d),
        Opcode::Prmt => permute(d),
        Opcode::Popc => with_word!(ty, T => d.map1(T::count_ones)),
        Opcode::Clz => with_word!(ty, T => d.map1(T::leading_zeros)),
        Opcode::Brev => with_word!(ty, T => d.map1(T::reverse_bits)),
        Opcode::Bfe if ty == U32 => d.map3(|a: u32, start: u32, length: u32| {
            a.unbounded_shr(start & 0xff) & !u32::MAX.unbounded_shl(length & 0xff)
        }),
        Opcode::Bfe => d.scalar(ty, &[ty, U32, U32], move |[a, start, length, _]| {
            let (start, length) = field(start, length, width);
            let negative = ty.is_signed() && length != 0 && a >> (start + length - 1).min(width - 1) & 1 == 1;
            let kept = ones(length.min(width.saturating_sub(start)));
            a.unbounded_shr(start as u32) & kept | if negative { !kept } else { 0 }
        }),
        Opcode::Bfi => d.scalar(ty, &[ty, ty, U32, U32], move |[a, b, start, length]| {
            let (start, length) = field(start, length, width);
            b ^ ((b ^ a.unbounded_shl(start as u32)) & ones(length).unbounded_shl(start as u32))
        }),
        Opcode::Bfind => {
            let as_shift = d.has("shiftamt");
            d.scalar(U32, &[ty], move |[a, ..]| {
                let top = (if ty.is_signed() && (a as i64) < 0 { !a } else { a }).checked_ilog2();
                top.map_or(u32::MAX, |top| if as_shift { ty.bits() - 1 - top } else { top }).into()
            })
        }
        Opcode::Fns => d.map3(nth_set_bit),
        Opcode::Bmsk => {
            let amount = clamp_or_wrap(d)?;
            d.scalar(B32, &[U32; 2], move |[start, length, ..]| {
                ones(amount(length as u32).into()) << amount(start as u32)
            })
        }
        Opcode::Szext => {
            let amount = clamp_or_wrap(d)?;
            d.scalar(ty, &[ty, U32], move |[a, length, ..]| match 32 - amount(length as u32) {
                32 => 0,
                unused => (extend(a << unused, ty) as i64 >> unused) as u64,
            })
        }
        _ => Err(Undecodable::Form),
    }
}

/// The start and length of a bit field, of which only a 32-bit instruction ignores the upper bits.
fn field(start: u64, length: u64, width: u64) -> (u64, u64) {
    if width == 32 { (start & 0xff, length & 0xff) } else { (start, length) }
}

fn clamp_or_wrap(d: &mut Decoder) -> Decoded<impl Fn(u32) -> u32 + Copy + use<>> {
    let kept = if d.one_of(&["clamp", "wrap"])? == "wrap" { 31 } else { !0 };
    Ok(move |amount: u32| (amount & kept).min(32))
}

fn funnel_shift(d: &mut Decoder) -> Decoded {
    let amount = clamp_or_wrap(d)?;
    if d.one_of(&["l", "r"])? == "l" {
        d.map3(move |low: u32, high: u32, by: u32| high.unbounded_shl(amount(by)) | low.unbounded_shr(32 - amount(by)))
    } else {
        d.map3(move |low: u32, high: u32, by: u32| low.unbounded_shr(amount(by)) | high.unbounded_shl(32 - amount(by)))
    }
}

fn lookup(d: &mut Decoder) -> Decoded {
    let table = d.integer(4)?;
    let entry: [u32; 8] = std::array::from_fn(|index| truth(table >> index & 1 == 1));
    let (sources, dst) = ([d.src(1, B32)?, d.src(2, B32)?, d.src(3, B32)?], d.dst(0, B32)?);
    let choose = |by: u32, when_set: u32, when_clear: u32| by & when_set | !by & when_clear;
    d.pure(crate::simd::map(dst, sources, move |a: u32, b: u32, c: u32| {
        let pair = |at: usize| choose(c, entry[at + 1], entry[at]);
        choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)))
    }));
    Ok(())
}

fn permute(d: &mut Decoder) -> Decoded {
    const MODES: [(&str, [u32; 4]); 6] = [
        ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
        ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
        ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
        ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
        ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
        ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
    ];
    let select = |a: u32, b: u32, selectors: u32| {
        let byte = |selector: u32| {
            let chosen = (if selector & 4 == 0 { a } else { b }) >> (selector % 4 * 8);
            (if selector & 8 == 0 { chosen } else { truth(chosen & 0x80 != 0) }) & 0xff
        };
        (0..4).fold(0, |word, index| word | byte(selectors >> (4 * index)) << (8 * index))
    };
    match d.take(|name| MODES.iter().find(|(mode, _)| *mode == name)) {
        Some((_, table)) => {
            d.scalar(B32, &[B32; 3], move |[a, b, c, _]| select(a as u32, b as u32, table[c as usize % 4]).into())
        }
        None => d.map3(select),
    }
}

fn nth_set_bit(mask: u32, base: u32, offset: i32) -> u32 {
    let is_set = |bit: &u32| mask.unbounded_shr(*bit) & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base.min(32)).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(u32::MAX)
}
