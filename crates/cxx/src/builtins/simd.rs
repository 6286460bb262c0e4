//! SIMD in a word: `__vadd4`, `__vcmpges2` and their kin.

use super::{Builtin, Row, Spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOp {
    Add,
    Subtract,
    Negate,
    Absolute,
    AddSigned,
    SubtractSigned,
    NegateSigned,
    AbsoluteSigned,
    AddUnsigned,
    SubtractUnsigned,
    HalveSum,
    Average,
    SignedAverage,
    /// Each lane becomes a mask, or else 0 or 1.
    Test {
        op: crate::CompareOp,
        gives_masks: bool,
    },
    Max,
    Min,
    Distance,
    SumOfDistances,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd {
    /// Sums and differences that name a sign saturate.
    pub op: LaneOp,
    /// The bits of a lane.
    pub width: u8,
    /// For the operations that order their operands.
    pub signed: bool,
}

fn test(stem: &str, is_order: bool) -> Option<LaneOp> {
    use crate::CompareOp::*;
    let masks = stem.strip_prefix("cmp");
    let op = match (masks.or(stem.strip_prefix("set"))?, is_order) {
        ("eq", false) => Equal,
        ("ne", false) => NotEqual,
        ("gt", true) => Greater,
        ("ge", true) => GreaterEqual,
        ("lt", true) => Less,
        ("le", true) => LessEqual,
        _ => return None,
    };
    Some(LaneOp::Test { op, gives_masks: masks.is_some() })
}

fn without_order(stem: &str) -> Option<LaneOp> {
    Some(match stem {
        "add" => LaneOp::Add,
        "sub" => LaneOp::Subtract,
        "neg" => LaneOp::Negate,
        "abs" => LaneOp::Absolute,
        "addss" => LaneOp::AddSigned,
        "subss" => LaneOp::SubtractSigned,
        "negss" => LaneOp::NegateSigned,
        "absss" => LaneOp::AbsoluteSigned,
        "addus" => LaneOp::AddUnsigned,
        "subus" => LaneOp::SubtractUnsigned,
        "haddu" => LaneOp::HalveSum,
        "avgu" => LaneOp::Average,
        "avgs" => LaneOp::SignedAverage,
        _ => test(stem, false)?,
    })
}

/// The stem ends in `s` or `u`.
fn with_order(stem: &str) -> Option<LaneOp> {
    Some(match stem.strip_suffix(['s', 'u'])? {
        "max" => LaneOp::Max,
        "min" => LaneOp::Min,
        "absdiff" => LaneOp::Distance,
        "sad" => LaneOp::SumOfDistances,
        other => test(other, true)?,
    })
}

pub(super) fn find(name: &str) -> Option<Row> {
    let stem = name.strip_prefix("__v")?.strip_suffix(['2', '4'])?;
    let ordering = with_order(stem);
    let (width, signed) = (if name.ends_with('2') { 16 } else { 8 }, ordering.is_some() && stem.ends_with('s'));
    Some(Row::declared(Spelling::Cuda, Builtin::Simd(Simd { op: ordering.or(without_order(stem))?, width, signed })))
}
