//! Integer arithmetic.

use ptx::{Behaviour, Opcode, Type};

use super::with_integer;
use crate::code::{CARRY, Decoded, Decoder, Output, Undecodable};
use crate::registers::extend;

pub fn decode(d: &mut Decoder) -> Decoded {
    let (opcode, ty) = (d.instruction.opcode, d.ty()?);
    let sets_carry = d.has("cc");
    if sets_carry || opcode.behaviour() == Behaviour::Carries {
        return with_carry(d, ty, sets_carry);
    } else if matches!(ty, Type::U16x2 | Type::S16x2) {
        return pairs(d, ty);
    }
    match opcode {
        Opcode::Add if d.has("sat") => d.map2(i32::saturating_add),
        Opcode::Sub if d.has("sat") => d.map2(i32::saturating_sub),
        Opcode::Add if ty.bits() == 64 => d.map2(|a: [u32; 2], b: [u32; 2]| {
            let low = a[0].wrapping_add(b[0]);
            [low, a[1].wrapping_add(b[1]).wrapping_add(u32::from(low < a[0]))]
        }),
        Opcode::Add => with_integer!(unsigned(ty), T => d.map2(T::wrapping_add)),
        Opcode::Sub => with_integer!(unsigned(ty), T => d.map2(T::wrapping_sub)),
        Opcode::Neg => with_integer!(unsigned(ty), T => d.map1(T::wrapping_neg)),
        Opcode::Abs => d.scalar(ty, &[ty], |[a, ..]| (a as i64).unsigned_abs()),
        Opcode::Min if d.has("relu") => d.map2(|a: i32, b: i32| a.min(b).max(0)),
        Opcode::Max if d.has("relu") => d.map2(|a: i32, b: i32| a.max(b).max(0)),
        Opcode::Min => with_integer!(ty, T => d.map2(T::min)),
        Opcode::Max => with_integer!(ty, T => d.map2(T::max)),
        // The ISA leaves division by zero to the machine, which gives all ones.
        Opcode::Div => with_integer!(ty, T => d.map2(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_div(b) })),
        Opcode::Rem => with_integer!(ty, T => d.map2(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_rem(b) })),
        Opcode::Mul | Opcode::Mad => multiply(d, ty, opcode == Opcode::Mad),
        Opcode::Mul24 | Opcode::Mad24 => multiply_24_bits(d, ty, opcode == Opcode::Mad24),
        Opcode::Sad => {
            d.scalar(ty, &[ty; 3], move |[a, b, c, _]| c.wrapping_add(widen(a, ty).abs_diff(widen(b, ty)) as u64))
        }
        _ => dot_product(d, ty),
    }
}

/// The type whose wrapping arithmetic is the same, so that fewer loops are compiled.
fn unsigned(ty: Type) -> Type {
    match ty {
        Type::S16 => Type::U16,
        Type::S32 => Type::U32,
        Type::S64 => Type::U64,
        _ => ty,
    }
}

pub fn widen(value: u64, ty: Type) -> i128 {
    if ty.is_signed() { (value as i64).into() } else { value.into() }
}

fn high_product(a: u64, b: u64, ty: Type) -> u64 {
    (widen(a, ty).wrapping_mul(widen(b, ty)) >> ty.bits()) as u64
}

fn saturating_sum(a: u64, b: u64) -> u64 {
    (a as i32).saturating_add(b as i32) as u64
}

fn multiply(d: &mut Decoder, ty: Type, adds: bool) -> Decoded {
    match (d.one_of(&["lo", "hi", "wide"])?, ty, adds) {
        ("lo", _, false) => with_integer!(unsigned(ty), T => d.map2(T::wrapping_mul)),
        ("lo", _, true) => {
            with_integer!(unsigned(ty), T => d.map3(|a: T, b: T, c: T| a.wrapping_mul(b).wrapping_add(c)))
        }
        ("wide", Type::U32, false) => d.map2(|a: u32, b: u32| u64::from(a) * u64::from(b)),
        ("wide", Type::S32, false) => d.map2(|a: i32, b: i32| i64::from(a) * i64::from(b)),
        ("wide", Type::U32, true) => d.map3(|a: u32, b: u32, c: u64| c.wrapping_add(u64::from(a) * u64::from(b))),
        ("wide", Type::S32, true) => d.map3(|a: i32, b: i32, c: i64| c.wrapping_add(i64::from(a) * i64::from(b))),
        ("wide", Type::U16 | Type::S16, _) => {
            let inputs = &[ty, ty, Type::B32][..2 + usize::from(adds)];
            d.scalar(Type::B32, inputs, |[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c))
        }
        ("hi", Type::U32, false) => d.map2(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        ("hi", Type::S32, false) => d.map2(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        ("hi", ..) => {
            let add = if d.has("sat") { saturating_sum } else { u64::wrapping_add };
            d.scalar(ty, &[ty; 3][..2 + usize::from(adds)], move |[a, b, c, _]| add(high_product(a, b, ty), c))
        }
        _ => Err(Undecodable::Form),
    }
}

fn multiply_24_bits(d: &mut Decoder, ty: Type, adds: bool) -> Decoded {
    let shift = if d.one_of(&["lo", "hi"])? == "hi" { 16 } else { 0 };
    let add = if d.has("sat") { saturating_sum } else { u64::wrapping_add };
    let low_24 = move |value: u64| extend(value << 8, ty) as i64 >> 8;
    d.scalar(ty, &[ty; 3][..2 + usize::from(adds)], move |[a, b, c, _]| {
        add(((low_24(a) * low_24(b)) >> shift) as u64, c)
    })
}

fn with_carry(d: &mut Decoder, ty: Type, sets_carry: bool) -> Decoded {
    let opcode = d.instruction.opcode;
    let multiplies = matches!(opcode, Opcode::Mad | Opcode::Madc);
    let high = multiplies && d.one_of(&["lo", "hi"])? == "hi";
    let subtracts = matches!(opcode, Opcode::Sub | Opcode::Subc);
    let mut sources = d.sources(&[ty; 3][..2 + usize::from(multiplies)])?;
    if !multiplies {
        sources.insert(1, (d.constant(1), ty));
    }
    let carry = if opcode.behaviour() == Behaviour::Carries {
        d.reading(CARRY.into(), 1)
    } else {
        d.constant(subtracts.into())
    };
    sources.push((carry, Type::U32));
    let mut outputs = vec![d.output(d.operand(0)?, ty)?];
    outputs.extend(sets_carry.then(|| Output { dst: d.writing(CARRY, 1), ty: Type::U32, wide: false }));
    let bits = move |value: u64| i128::from(extend(value, unsigned(ty)));
    let function = move |[a, b, c, carry]: [u64; 4]| {
        let product = bits(if high { high_product(a, b, ty) } else { a.wrapping_mul(b) });
        // The machine subtracts by adding the complement, and nvcc relies on that meaning of the flag.
        let total = product + bits(if subtracts { !c } else { c }) + i128::from(carry & 1);
        [total as u64, (total >> ty.bits()) as u64 & 1]
    };
    d.lanewise(outputs, sources, Box::new(function));
    Ok(())
}

fn pairs(d: &mut Decoder, ty: Type) -> Decoded {
    let element = if ty == Type::S16x2 { Type::S16 } else { Type::U16 };
    let floor = if d.has("relu") { 0 } else { i64::MIN };
    let operation: fn(i64, i64) -> i64 = match d.instruction.opcode {
        Opcode::Add => |a, b| a + b,
        Opcode::Min => i64::min,
        Opcode::Max => i64::max,
        _ => return Err(Undecodable::Form),
    };
    let half = move |a, b| operation(extend(a, element) as i64, extend(b, element) as i64).max(floor) as u64 & 0xffff;
    d.scalar(ty, &[ty; 2], move |[a, b, ..]| half(a >> 16, b >> 16) << 16 | half(a, b))
}

fn dot_product(d: &mut Decoder, left: Type) -> Decoded {
    let right = d.ty()?;
    let (count, first) = match d.instruction.opcode {
        Opcode::Dp4a => (4, 0),
        _ => (2, if d.one_of(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let field = |word: u32, ty: Type, width: u32, index: u32| {
        let top = word << (32 - width * (index + 1));
        if ty.is_signed() { top as i32 >> (32 - width) } else { (top >> (32 - width)) as i32 }
    };
    d.map3(move |a: u32, b: u32, c: i32| {
        (0..count).fold(c, |sum, i| sum.wrapping_add(field(a, left, 32 / count, i) * field(b, right, 8, first + i)))
    })
}
