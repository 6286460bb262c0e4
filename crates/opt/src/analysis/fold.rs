//! Evaluates operations on constants as the GPU does. Where it might differ from this CPU (NaN payloads,
//! approximations, conversions out of range), the operation is left for run time.

use ir::{Binary, Cast, Compare, Flags, Op, Ternary, Type, Unary};
use std::cmp::Ordering;

/// `source` is the type of the first operand. The result still has to be masked to `ty`.
pub fn fold(op: Op, flags: Flags, source: Type, ty: Type, args: &[u64]) -> Option<u64> {
    if source == Type::I128 || ty == Type::I128 {
        return None;
    }
    match (op, args) {
        (Op::Cast(Cast::Bits), &[a]) => Some(a),
        _ if source.is_float() || ty.is_float() => floating(op, flags, source, ty, args),
        (Op::Unary(op), &[a]) => unary(op, source, a),
        (Op::Binary(op), &[a, b]) => binary(op, ty, a, b),
        (Op::Ternary(op), &[a, b, c]) => ternary(op, b << 32 | a, c),
        (Op::Compare(op), &[a, b]) => {
            let order = if op.is_signed() { source.signed(a).cmp(&source.signed(b)) } else { a.cmp(&b) };
            Some(holds(op, Some(order)).into())
        }
        (Op::Cast(Cast::SExt), &[a]) => Some(source.signed(a) as u64),
        (Op::Cast(_), &[a]) => Some(a),
        (Op::Concat, &[low, high]) => Some(high << source.bits() | low),
        _ => None,
    }
}

/// Whether a comparison is true of operands in that order. `None` is unordered.
pub fn holds(op: Compare, order: Option<Ordering>) -> bool {
    use Compare::*;
    let Some(order) = order else { return matches!(op, FUEq | FUNe | FULt | FULe | FUGt | FUGe | Unordered) };
    match op {
        Eq | FEq | FUEq => order.is_eq(),
        Ne | FNe | FUNe => order.is_ne(),
        SLt | ULt | FLt | FULt => order.is_lt(),
        SLe | ULe | FLe | FULe => order.is_le(),
        SGt | UGt | FGt | FUGt => order.is_gt(),
        SGe | UGe | FGe | FUGe => order.is_ge(),
        Ordered => true,
        Unordered => false,
    }
}

/// The answer of a comparison, if it is the same for each order that the operands may have.
pub fn unanimous(op: Compare, possible: [(bool, Ordering); 3]) -> Option<bool> {
    let mut answers = possible.into_iter().filter(|&(may, _)| may).map(|(_, order)| holds(op, Some(order)));
    let first = answers.next()?;
    answers.all(|answer| answer == first).then_some(first)
}

fn unary(op: Unary, ty: Type, a: u64) -> Option<u64> {
    let unused = 64 - ty.bits();
    Some(match op {
        Unary::Abs => ty.signed(a).unsigned_abs(),
        Unary::Clz => (a.leading_zeros() - unused).into(),
        Unary::Popcount => a.count_ones().into(),
        Unary::BitReverse => a.reverse_bits() >> unused,
        _ => return None,
    })
}

fn binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    Some(match op {
        Binary::Add | Binary::PtrAdd => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv => signed_a.checked_div(signed_b)? as u64,
        Binary::SRem => signed_a.checked_rem(signed_b)? as u64,
        Binary::UDiv => a.checked_div(b)?,
        Binary::URem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a.unbounded_shl(b as u32),
        Binary::LShr => a.unbounded_shr(b as u32),
        Binary::AShr => signed_a.unbounded_shr(b as u32) as u64,
        Binary::SMin => signed_a.min(signed_b) as u64,
        Binary::SMax => signed_a.max(signed_b) as u64,
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> ty.bits()) as u64,
        Binary::UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        _ => return None,
    })
}

fn ternary(op: Ternary, pair: u64, control: u64) -> Option<u64> {
    let byte = |index: u64| {
        let selector = control >> (4 * index);
        let byte = (pair >> (8 * (selector & 7))) as u8;
        u64::from(if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }) << (8 * index)
    };
    match op {
        Ternary::FunnelLeft => Some(pair << (control % 32) >> 32),
        Ternary::FunnelRight => Some(pair >> (control % 32)),
        Ternary::Permute => Some((0..4).map(byte).sum()),
        Ternary::Fma => None,
    }
}

pub fn float_value(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Rounds to nearest.
pub fn float_bits(ty: Type, value: f64) -> u64 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// Single precision is computed in double and rounded again, which is exact for `+ - * /` and the square root.
fn floating(op: Op, flags: Flags, source: Type, ty: Type, args: &[u64]) -> Option<u64> {
    let may_flush = |value: f64| flags.intersects(Flags::FTZ) && value != 0.0 && value.abs() < f32::MIN_POSITIVE.into();
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(0.0, |&bits| float_value(source, bits)));
    if flags.intersects(Flags::APPROX) || source.is_float() && [a, b, c].into_iter().any(may_flush) {
        return None;
    }
    let integer = |signed| if signed { i128::from(source.signed(args[0])) } else { args[0].into() };
    let result = match op {
        Op::Compare(op) => return Some(holds(op, a.partial_cmp(&b)).into()),
        Op::Cast(cast @ (Cast::FloatToSigned | Cast::FloatToUnsigned)) => {
            let limit = 1i128 << ty.bits();
            let range = if cast == Cast::FloatToSigned { -limit / 2..limit / 2 } else { 0..limit };
            return (a.is_finite() && range.contains(&(a as i128))).then_some(a as i128 as u64);
        }
        Op::Cast(cast @ (Cast::SignedToFloat | Cast::UnsignedToFloat)) => {
            let value = integer(cast == Cast::SignedToFloat);
            if ty == Type::F32 { (value as f32).into() } else { value as f64 }
        }
        Op::Cast(_) => a,
        Op::Unary(op) => floating_unary(op, a)?,
        Op::Binary(op) => floating_binary(op, a, b)?,
        // `mul_add` calls the C library, and MinGW's rounds wrongly.
        Op::Ternary(_) if ty == Type::F32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
        Op::Ternary(_) => libm::fma(a, b, c),
        _ => return None,
    };
    (!result.is_nan() && !may_flush(result)).then(|| float_bits(ty, result))
}

fn floating_unary(op: Unary, a: f64) -> Option<f64> {
    Some(match op {
        Unary::FNeg => -a,
        Unary::FAbs => a.abs(),
        Unary::Sqrt => a.sqrt(),
        Unary::Floor => a.floor(),
        Unary::Ceil => a.ceil(),
        Unary::FTrunc => a.trunc(),
        Unary::RoundEven => a.round_ties_even(),
        _ => return None,
    })
}

fn floating_binary(op: Binary, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        _ if a.is_nan() || b.is_nan() => return None,
        Binary::FAdd => a + b,
        Binary::FSub => a - b,
        Binary::FMul => a * b,
        Binary::FDiv => a / b,
        Binary::FMin => std::cmp::min_by(a, b, f64::total_cmp),
        Binary::FMax => std::cmp::max_by(a, b, f64::total_cmp),
        Binary::CopySign => a.copysign(b),
        _ => return None,
    })
}
