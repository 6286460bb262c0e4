//! Comparison and selection.

use std::num::FpCategory;

use ptx::{Opcode, Operand, Type};

use super::float::Finish;
use super::integer::widen;
use super::{with_integer, with_word};
use crate::code::{Decoded, Decoder, Flow, Undecodable};
use crate::float::{Format, Rounding, flushed};

/// The relations for which a comparison holds.
#[derive(Clone, Copy)]
pub struct Relations {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Relations {
    pub fn named(name: &str) -> Option<Relations> {
        let unordered = name.len() == 3 && name.ends_with('u') || name == "nan";
        let (less, equal, greater) = match name.strip_suffix('u').unwrap_or(name) {
            "eq" => (false, true, false),
            "ne" => (true, false, true),
            "lt" | "lo" => (true, false, false),
            "le" | "ls" => (true, true, false),
            "gt" | "hi" => (false, false, true),
            "ge" | "hs" => (false, true, true),
            "num" => (true, true, true),
            "nan" => (false, false, false),
            _ => return None,
        };
        Some(Relations { less, equal, greater, unordered })
    }

    #[inline(always)]
    pub fn hold<T: PartialOrd>(self, a: T, b: T) -> bool {
        // Asks whether one of the relations that differ from the unordered case is the true one.
        let differs = |wanted: bool, holds: bool| (wanted ^ self.unordered) & holds;
        (differs(self.less, a < b) | differs(self.equal, a == b) | differs(self.greater, a > b)) ^ self.unordered
    }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    match d.instruction.opcode {
        Opcode::Selp => {
            d.flow = Flow::Moves;
            match ty {
                Type::F32 => d.map3(|a: f32, b: f32, choose: bool| if choose { a } else { b }),
                Type::F64 => d.map3(|a: f64, b: f64, choose: bool| if choose { a } else { b }),
                _ => with_word!(ty, T => d.map3(|a: T, b: T, choose: bool| if choose { a } else { b })),
            }
        }
        Opcode::Slct => {
            let (by, finish) = (d.ty()?, Finish::take(d));
            let first = move |c: u64| if by == Type::F32 { finish.input(Format::F32, c) >= 0.0 } else { c as i64 >= 0 };
            d.scalar(ty, &[ty, ty, by], move |[a, b, c, _]| if first(c) { a } else { b })
        }
        Opcode::Testp => test(d, ty),
        _ => compare(d, ty),
    }
}

fn test(d: &mut Decoder, ty: Type) -> Decoded {
    use FpCategory::*;
    let accepted: &[FpCategory] = match d.take(Some).ok_or(Undecodable::Form)? {
        "finite" => &[Zero, Subnormal, Normal],
        "infinite" => &[Infinite],
        "number" => &[Zero, Subnormal, Normal, Infinite],
        "notanumber" => &[Nan],
        "normal" => &[Zero, Normal],
        "subnormal" => &[Subnormal],
        _ => return Err(Undecodable::Form),
    };
    d.scalar(Type::Pred, &[ty], move |[a, ..]| {
        let category = if ty == Type::F32 { f32::from_bits(a as u32).classify() } else { f64::from_bits(a).classify() };
        accepted.contains(&category).into()
    })
}

fn compare(d: &mut Decoder, first_type: Type) -> Decoded {
    let (relations, finish) = (d.take(Relations::named).ok_or(Undecodable::Form)?, Finish::take(d));
    let combiner = d.any_of(&["and", "or", "xor"]);
    let sets_predicates = d.instruction.opcode == Opcode::Setp;
    let ty = if sets_predicates { first_type } else { d.ty()? };
    if sets_predicates && combiner.is_none() && !matches!(d.operand(0)?, Operand::Pair(_)) {
        d.flow = Flow::Compares;
        match ty {
            Type::F32 if finish.flushes => return d.map2(move |a, b| relations.hold(flushed(a), flushed(b))),
            Type::F32 => return d.map2(move |a: f32, b| relations.hold(a, b)),
            Type::F64 => return d.map2(move |a: f64, b| relations.hold(a, b)),
            _ if ty.is_integer() => return with_integer!(ty, T => d.map2(move |a: T, b| relations.hold(a, b))),
            _ => {}
        }
    }
    let format = Format::of(ty);
    let holds = move |a: u64, b: u64, index: u32| match format {
        Some((format, _)) => {
            let value = |bits| finish.input(format, format.unpack(bits, index));
            relations.hold(value(a), value(b))
        }
        None => relations.hold(widen(a, ty), widen(b, ty)),
    };
    let combine: fn(bool, bool) -> bool = match combiner {
        Some("and") => |a, b| a & b,
        Some("xor") => |a, b| a ^ b,
        _ => |a, b| a | b,
    };
    let is_pair = format.is_some_and(|(_, count)| count == 2);
    let results = move |[a, b, c, _]: [u64; 4]| {
        let first = holds(a, b, 0);
        [first, if is_pair { holds(a, b, 1) } else { !first }].map(|result| u64::from(combine(result, c != 0)))
    };
    let inputs = &[ty, ty, Type::Pred][..2 + usize::from(combiner.is_some())];
    if sets_predicates {
        let (sources, [p, q]) = (d.sources(inputs)?, d.result_pair()?);
        let outputs = vec![d.output(p, Type::Pred)?, d.output(q, Type::Pred)?];
        d.lanewise(outputs, sources, Box::new(results));
        return Ok(());
    }
    let all_ones = if is_pair { 0xffff } else { !0 };
    let truth = Format::of(first_type).map_or(all_ones, |(format, _)| format.encode(1.0, Rounding::Nearest));
    d.scalar(first_type, inputs, move |inputs| {
        let [low, high] = results(inputs);
        (low * truth) | if is_pair { (high * truth) << 16 } else { 0 }
    })
}
