//! Integer intrinsics, bit counts and checked arithmetic.

use super::Spelling::{Constant, Cuda, Gnu, Known, Library};
use super::{Builtin, Row};
use crate::{BinaryOp, IntKind};
use base::spelled_enum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// A second argument is the result for zero.
    LeadingZeros,
    TrailingZeros,
    Ones,
    Parity,
    /// The position of the lowest one, from 1.
    FirstOne,
    /// The copies of the sign bit that follow it.
    RedundantSigns,
}

/// An addition, subtraction or multiplication that tells whether it overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checked {
    pub op: BinaryOp,
    /// The type of the operands and the result, unless they keep their own.
    pub kind: Option<IntKind>,
    /// The third argument points to where the result goes. Otherwise only its type counts.
    pub stores: bool,
}

spelled_enum! {
    Half { Low "lo", High "hi", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    MultiplyHigh {
        signed: bool,
    },
    Absolute,
    /// Gives a class with the quotient and the remainder.
    Divide,
    Count(Count),
    ReverseBits,
    SwapBytes,
    Permute,
    /// The arguments are the high word, the low word and the shift.
    FunnelShift {
        left: bool,
        clamps: bool,
    },
    /// Of four bytes with four, or of two halves with one `half` of the bytes.
    DotProduct {
        half: Option<Half>,
        signed: [bool; 2],
    },
    Checked(Checked),
}

impl Integer {
    pub(super) fn least_arguments(self) -> usize {
        use Integer::*;
        match self {
            Absolute | Count(_) | ReverseBits | SwapBytes => 1,
            Min { .. } | Max { .. } | MultiplyHigh { .. } | Divide => 2,
            Permute | FunnelShift { .. } | DotProduct { .. } | Checked(_) => 3,
        }
    }
}

/// `clz`, `popcountll`, `ctzg`…
fn count(name: &str) -> Option<Row> {
    use Count::*;
    let stems = [
        ("clz", LeadingZeros),
        ("ctz", TrailingZeros),
        ("popcount", Ones),
        ("parity", Parity),
        ("ffs", FirstOne),
        ("clrsb", RedundantSigns),
    ];
    let (suffix, count) = stems.into_iter().find_map(|(stem, count)| Some((name.strip_prefix(stem)?, count)))?;
    let builtin = Builtin::Integer(Integer::Count(count));
    let prototypes = if matches!(count, FirstOne | RedundantSigns) { ["ii", "il", "iL"] } else { ["iu", "ik", "iU"] };
    let prototype = match (suffix, count) {
        ("" | "l" | "ll", _) => prototypes[suffix.len()],
        ("s", LeadingZeros | TrailingZeros) => "iS",
        ("g", LeadingZeros | TrailingZeros | Ones) => return Some(Row::generic(Gnu, builtin)),
        _ => return None,
    };
    Some(Row::fixed(if count == FirstOne { Known } else { Gnu }, builtin, prototype))
}

/// `add_overflow`, `umull_overflow`, `sub_overflow_p`…
fn checked(name: &str) -> Option<Checked> {
    let (stem, ending) = name.split_once("_overflow")?;
    let operations = [("add", BinaryOp::Add), ("sub", BinaryOp::Subtract), ("mul", BinaryOp::Multiply)];
    let (letters, op) = operations.into_iter().find_map(|(word, op)| Some((stem.rsplit_once(word)?, op)))?;
    let kind = match (letters, ending) {
        (("", ""), "" | "_p") => None,
        (("s", ""), "") => Some(IntKind::Int),
        (("s", "l"), "") => Some(IntKind::Long),
        (("s", "ll"), "") => Some(IntKind::LongLong),
        (("u", ""), "") => Some(IntKind::UnsignedInt),
        (("u", "l"), "") => Some(IntKind::UnsignedLong),
        (("u", "ll"), "") => Some(IntKind::UnsignedLongLong),
        _ => return None,
    };
    Some(Checked { op, kind, stores: ending.is_empty() })
}

/// `4a_s_s` or `2a_lo_u_u`
fn dot_product(name: &str) -> Option<Integer> {
    let (half, signs) = match name.strip_prefix("2a_") {
        Some(rest) => rest.split_once('_').and_then(|(half, signs)| Some((Some(Half::from_name(half)?), signs)))?,
        None => (None, name.strip_prefix("4a_")?),
    };
    let &[left @ (b's' | b'u'), b'_', right @ (b's' | b'u')] = signs.as_bytes() else { return None };
    Some(Integer::DotProduct { half, signed: [left == b's', right == b's'] })
}

fn intrinsic(name: &str) -> Option<Integer> {
    Some(match name {
        "min" | "llmin" => Integer::Min { signed: true },
        "max" | "llmax" => Integer::Max { signed: true },
        "umin" | "ullmin" => Integer::Min { signed: false },
        "umax" | "ullmax" => Integer::Max { signed: false },
        "__mulhi" | "__mul64hi" => Integer::MultiplyHigh { signed: true },
        "__umulhi" | "__umul64hi" => Integer::MultiplyHigh { signed: false },
        "div" | "ldiv" | "lldiv" => Integer::Divide,
        "__clz" | "__clzll" => Integer::Count(Count::LeadingZeros),
        "__popc" | "__popcll" => Integer::Count(Count::Ones),
        "__ffs" | "__ffsll" => Integer::Count(Count::FirstOne),
        "__brev" | "__brevll" => Integer::ReverseBits,
        "__nv_bswap16_impl" | "__nv_bswap32_impl" | "__nv_bswap64_impl" => Integer::SwapBytes,
        "__byte_perm" => Integer::Permute,
        "__nv_fshl_wrap_impl" => Integer::FunnelShift { left: true, clamps: false },
        "__nv_fshl_clamp_impl" => Integer::FunnelShift { left: true, clamps: true },
        "__nv_fshr_wrap_impl" => Integer::FunnelShift { left: false, clamps: false },
        "__nv_fshr_clamp_impl" => Integer::FunnelShift { left: false, clamps: true },
        _ => dot_product(name.strip_prefix("__nv_idp")?.strip_suffix("_impl")?)?,
    })
}

pub(super) fn find(name: &str) -> Option<Row> {
    let row = |spelling, integer, prototype| Row::fixed(spelling, Builtin::Integer(integer), prototype);
    Some(match name {
        "abs" => row(Library, Integer::Absolute, "ii"),
        "labs" => row(Library, Integer::Absolute, "ll"),
        "llabs" => row(Library, Integer::Absolute, "LL"),
        "imaxabs" => Row::declared(Constant, Builtin::Integer(Integer::Absolute)),
        "bitreverse8" => row(Gnu, Integer::ReverseBits, "hh"),
        "bitreverse16" => row(Gnu, Integer::ReverseBits, "SS"),
        "bitreverse32" => row(Gnu, Integer::ReverseBits, "uu"),
        "bitreverse64" => row(Gnu, Integer::ReverseBits, "zz"),
        "bswap16" => row(Gnu, Integer::SwapBytes, "SS"),
        "bswap32" => row(Gnu, Integer::SwapBytes, "uu"),
        "bswap64" => row(Gnu, Integer::SwapBytes, "zz"),
        "bswap128" => row(Gnu, Integer::SwapBytes, "WW"),
        _ if let Some(integer) = intrinsic(name) => Row::declared(Cuda, Builtin::Integer(integer)),
        _ if let Some(row) = count(name) => row,
        _ => Row::generic(Gnu, Builtin::Integer(Integer::Checked(checked(name)?))),
    })
}
