//! The video instructions, which compute on bytes, half-words or words: `vadd`, `vabsdiff4`, `vset2` and their kin.

use ptx::{Opcode, Operand, Type};

use super::compare::Relations;
use crate::code::{Decoded, Decoder, Undecodable};
use crate::registers::Src;

type Operation = Box<dyn Fn(i64, i64) -> i64 + Send + Sync>;

/// The width of a lane and the digits, of a selector such as `b3210` or `h1`.
type Selector = (u32, Vec<u32>);

fn selected<'d>(operand: &'d Operand<'static>) -> Decoded<(&'d Operand<'static>, Option<Selector>)> {
    let Operand::Component(inner, selector) = operand else { return Ok((operand, None)) };
    let width = if selector.starts_with('b') { 8 } else { 16 };
    let digits = selector.chars().skip(1).map(|digit| digit.to_digit(8).ok_or(Undecodable::Form));
    Ok((inner, Some((width, digits.collect::<Decoded<_>>()?))))
}

fn field(bits: u64, width: u32, index: u32, ty: Type) -> i64 {
    let top = bits.unbounded_shr(width * index) << (64 - width);
    if ty.is_signed() { top as i64 >> (64 - width) } else { (top >> (64 - width)) as i64 }
}

fn saturated(value: i64, width: u32, ty: Type) -> i64 {
    if ty.is_signed() {
        value.clamp(-1 << (width - 1), (1 << (width - 1)) - 1)
    } else {
        value.clamp(0, (1 << width) - 1)
    }
}

fn merged(into: u64, value: i64, width: u32, index: u32) -> u64 {
    let bits = (u64::MAX >> (64 - width)).unbounded_shl(width * index);
    into & !bits | (value as u64).unbounded_shl(width * index) & bits
}

fn fields_in_word(opcode: Opcode) -> u32 {
    use Opcode::*;
    match opcode {
        Vadd2 | Vsub2 | Vabsdiff2 | Vmin2 | Vmax2 | Vset2 | Vavrg2 => 2,
        Vadd4 | Vsub4 | Vabsdiff4 | Vmin4 | Vmax4 | Vset4 | Vavrg4 => 4,
        _ => 1,
    }
}

fn operation(d: &mut Decoder) -> Decoded<Operation> {
    use Opcode::*;
    let opcode = d.instruction.opcode;
    Ok(match opcode {
        Vadd | Vadd2 | Vadd4 => Box::new(|a, b| a + b),
        Vsub | Vsub2 | Vsub4 => Box::new(|a, b| a - b),
        Vabsdiff | Vabsdiff2 | Vabsdiff4 => Box::new(|a, b| (a - b).abs()),
        Vavrg2 | Vavrg4 => Box::new(|a, b| (a + b + i64::from(a + b >= 0)) >> 1),
        Vmin | Vmin2 | Vmin4 => Box::new(i64::min),
        Vmax | Vmax2 | Vmax4 => Box::new(i64::max),
        Vset | Vset2 | Vset4 => {
            let relations = d.take(Relations::named).ok_or(Undecodable::Form)?;
            Box::new(move |a, b| relations.hold(a, b).into())
        }
        Vshl | Vshr => {
            let (kept, left) = (if d.one_of(&["clamp", "wrap"])? == "wrap" { 31 } else { !0 }, opcode == Vshl);
            Box::new(move |a, b| {
                let by = (b & kept).clamp(0, 32);
                // Only the low word, and whether it overflowed, matter.
                let shifted = i128::from(a) << by;
                if left { ((shifted >> 32).clamp(-2, 1) as i64) << 32 | i64::from(shifted as u32) } else { a >> by }
            })
        }
        _ => return Err(Undecodable::Form),
    })
}

fn multiply_and_add(d: &mut Decoder) -> Decoded {
    let (_, types, plus_one, saturates) = (d.ty()?, [d.ty()?, d.ty()?], d.has("po"), d.has("sat"));
    let shift = d.any_of(&["shr7", "shr15"]).map_or(0, |name| if name == "shr7" { 7 } else { 15 });
    let (mut sources, mut fields, mut negated) = (Vec::new(), [(32, 0); 3], [false; 3]);
    for index in 0..3 {
        let operand;
        (operand, negated[index]) = match d.operand(index + 1)? {
            Operand::Negated(inner) => (&**inner, true),
            plain => (plain, false),
        };
        let (operand, selector) = selected(operand)?;
        fields[index] = selector.map_or((32, 0), |(width, digits)| (width, digits.iter().sum()));
        sources.push((d.source(operand, Type::B32)?, Type::B32));
    }
    let (negates_product, negates_addend) = (negated[0] != negated[1], negated[2]);
    let is_signed = types.iter().any(|ty| ty.is_signed()) || negates_product || negates_addend;
    let result = if is_signed { Type::S32 } else { Type::U32 };
    // ptxas takes every whole word as signed, whatever the ISA says.
    let function = move |words: [u64; 4]| {
        let part = |index: usize| {
            let (width, at) = fields[index];
            field(words[index], width, at, if width == 32 { Type::S32 } else { types[index % 2] })
        };
        let signed = |value: i64, negates| if negates { -value } else { value };
        let sum = signed(part(0) * part(1), negates_product) + signed(part(2), negates_addend) + i64::from(plus_one);
        let scaled = if is_signed { sum >> shift } else { (sum as u64 >> shift) as i64 };
        [if saturates { saturated(scaled, 32, result) } else { scaled } as u64, 0]
    };
    let output = d.output(d.operand(0)?, Type::B32)?;
    d.lanewise(vec![output], sources, Box::new(function));
    Ok(())
}

pub fn decode(d: &mut Decoder) -> Decoded {
    if d.instruction.opcode == Opcode::Vmad {
        return multiply_and_add(d);
    }
    let count = fields_in_word(d.instruction.opcode);
    let operation = operation(d)?;
    let result =
        if matches!(d.instruction.opcode, Opcode::Vset | Opcode::Vset2 | Opcode::Vset4) { Type::U32 } else { d.ty()? };
    let (types, saturates) = ([d.ty()?, d.ty()?], d.has("sat"));
    let second = d.any_of(&["add", "min", "max"]);
    let [(target, written), (a, a_fields), (b, b_fields)] =
        [selected(d.operand(0)?)?, selected(d.operand(1)?)?, selected(d.operand(2)?)?];
    let c = if d.instruction.operands.len() > 3 { d.src(3, Type::B32)? } else { Src::zero() };
    let sources = [d.source(a, Type::B32)?, d.source(b, Type::B32)?, c].map(|src| (src, Type::B32));
    // Selectors list fields from the most significant. Those of a packed form count through both operands.
    let or_in_order =
        |fields: Option<_>, first: u32| fields.unwrap_or((32 / count, (first..first + count).rev().collect()));
    let fields = [or_in_order(a_fields, 0), or_in_order(b_fields, if count > 1 { count } else { 0 })];
    let (width, written) = or_in_order(written, 0);
    if fields.iter().any(|(_, digits)| digits.len() != count as usize)
        || (count > 1 && written.iter().any(|&w| w >= count))
    {
        return Err(Undecodable::Form);
    }
    let function = move |[a, b, c, _]: [u64; 4]| {
        let words = if count > 1 { [b << 32 | a; 2] } else { [a, b] };
        let combine = |total: u64, &index: &u32| {
            let position = if count > 1 { count - 1 - index } else { 0 } as usize;
            let [x, y] = [0, 1].map(|side| field(words[side], fields[side].0, fields[side].1[position], types[side]));
            let value = if saturates { saturated(operation(x, y), width, result) } else { operation(x, y) };
            match second {
                Some("add") => total.wrapping_add_signed(value),
                Some("min") => value.min(field(c, 32, 0, result)) as u64,
                Some(_) => value.max(field(c, 32, 0, result)) as u64,
                None => merged(total, value, width, index),
            }
        };
        [written.iter().fold(c, combine), 0]
    };
    let output = d.output(target, Type::B32)?;
    d.lanewise(vec![output], sources.to_vec(), Box::new(function));
    Ok(())
}
