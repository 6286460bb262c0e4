//! Operators and conversions on values.

use crate::frame::{Frame, one};
use crate::{abi, complex, member_pointer, place};
use cxx::{BinaryOp, CompareOp, FloatKind, Program, Type, TypeKind, UnaryOp};
use ir::{Args, Binary, Cast, Compare, Effects, Unary, Value};

/// The PTX type of a 16-bit floating type, which computes as `float`.
fn narrow_format(p: &Program, ty: Type) -> Option<&'static str> {
    match p.kind(ty) {
        TypeKind::Float(FloatKind::Half) => Some("f16"),
        TypeKind::Float(FloatKind::BFloat) => Some("bf16"),
        _ => None,
    }
}

pub fn widened(f: &mut Frame, value: Value, ty: Type) -> Value {
    match narrow_format(f.p, ty) {
        None => value,
        Some("f16") => f.ptx("cvt.f32.f16 %0, %1;", &[ir::Type::F32], &[value], Effects::NONE)[0],
        Some(_) => {
            let bits = f.resize(value, ir::Type::I32, false);
            let bits = f.with_constant(Binary::Shl, bits, 16);
            f.b.cast(Cast::Bits, bits, ir::Type::F32)
        }
    }
}

fn narrowed(f: &mut Frame, value: Value, ty: Type) -> Value {
    let Some(format) = narrow_format(f.p, ty) else { return value };
    let value = if format == "f16" { value } else { f.b.cast(Cast::FloatToFloat, value, ir::Type::F32) };
    f.ptx(format!("cvt.rn.{format}.{} %0, %1;", f.b.ty(value)), &[ir::Type::I16], &[value], Effects::NONE)[0]
}

pub fn unary(f: &mut Frame, op: UnaryOp, ty: Type, operand: &[Value]) -> Args {
    let part = abi::parts(f.p, ty).ty;
    if let (UnaryOp::Complement, TypeKind::Complex(_)) = (op, f.p.kind(ty)) {
        return Args::from_slice(&[operand[0], negate(f, operand[1], part)]);
    }
    operand.iter().map(|&value| if op == UnaryOp::Negate { negate(f, value, part) } else { f.b.not(value) }).collect()
}

fn negate(f: &mut Frame, value: Value, ty: Type) -> Value {
    let held = f.b.ty(value);
    match f.b.body.as_const(value) {
        _ if narrow_format(f.p, ty).is_some() => f.with_constant(Binary::Xor, value, 0x8000),
        Some(bits) if held.is_float() => f.b.body.constant(held, bits ^ 1 << (held.bits() - 1)),
        Some(bits) => f.b.body.constant(held, bits.wrapping_neg()),
        None if held.is_float() => f.b.unary(Unary::FNeg, value),
        None => {
            let zero = f.like(value, 0);
            scalar_binary(f, BinaryOp::Subtract, ty, zero, value)
        }
    }
}

pub fn binary(f: &mut Frame, op: BinaryOp, ty: Type, left: &[Value], right: &[Value]) -> Args {
    let part = abi::parts(f.p, ty).ty;
    match (op, f.p.kind(ty), left, right) {
        (BinaryOp::Multiply, TypeKind::Complex(_), &[a, b], &[c, d]) => complex::multiply(f, part, [a, b, c, d]),
        (BinaryOp::Divide, TypeKind::Complex(_), &[a, b], &[c, d]) => complex::divide(f, part, [a, b, c, d]),
        (BinaryOp::Multiply, TypeKind::Complex(_), &[_], _) => binary(f, op, ty, right, left),
        (BinaryOp::Add | BinaryOp::Subtract, TypeKind::Complex(_), &[a, b], &[c]) => {
            Args::from_slice(&[scalar_binary(f, op, part, a, c), b])
        }
        (_, TypeKind::Complex(_), &[a], &[c, d]) => {
            let imaginary = if op == BinaryOp::Subtract { negate(f, d, part) } else { d };
            Args::from_slice(&[scalar_binary(f, op, part, a, c), imaginary])
        }
        _ => left.iter().zip(right.iter().cycle()).map(|(&a, &b)| scalar_binary(f, op, part, a, b)).collect(),
    }
}

pub fn scalar_binary(f: &mut Frame, op: BinaryOp, ty: Type, left: Value, right: Value) -> Value {
    if f.p.is_floating(ty) {
        let op = match op {
            BinaryOp::Add => Binary::FAdd,
            BinaryOp::Subtract => Binary::FSub,
            BinaryOp::Multiply => Binary::FMul,
            _ => Binary::FDiv,
        };
        let (left, right) = (widened(f, left, ty), widened(f, right, ty));
        let result = f.b.binary(op, left, right);
        return narrowed(f, result, ty);
    }
    let signed = abi::is_signed(f.p, ty);
    let by_sign = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
    let op = match op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Subtract => Binary::Sub,
        BinaryOp::Multiply => Binary::Mul,
        BinaryOp::Divide => by_sign(Binary::SDiv, Binary::UDiv),
        BinaryOp::Remainder => by_sign(Binary::SRem, Binary::URem),
        BinaryOp::And => Binary::And,
        BinaryOp::Or => Binary::Or,
        BinaryOp::Xor => Binary::Xor,
        BinaryOp::ShiftLeft => Binary::Shl,
        BinaryOp::ShiftRight => by_sign(Binary::AShr, Binary::LShr),
    };
    // Only a vector's elements compute in fewer bits than `int`, and they wrap.
    let cannot_wrap = signed && f.b.ty(left).bits() >= 32 && matches!(op, Binary::Add | Binary::Sub | Binary::Mul);
    if cannot_wrap { f.b.binary_nsw(op, left, right) } else { f.b.binary(op, left, right) }
}

pub fn compare(f: &mut Frame, op: CompareOp, ty: Type, result: Type, left: &[Value], right: &[Value]) -> Args {
    let part = abi::parts(f.p, ty).ty;
    if let TypeKind::Vector(mask, _) = f.p.kind(result) {
        let lane = |(&left, &right)| {
            let holds = scalar_compare(f, op, part, left, right);
            f.b.resize(holds, abi::value_type(f.p, mask), true)
        };
        return left.iter().zip(right).map(lane).collect();
    }
    let is_equal = match (left, right) {
        _ if f.p.is_member_pointer(ty) => member_pointer::are_equal(f, ty, left, right),
        (&[a, b], &[c, d]) => {
            let parts = [(a, c), (b, d)].map(|(left, right)| scalar_compare(f, CompareOp::Equal, part, left, right));
            f.b.binary(Binary::And, parts[0], parts[1])
        }
        _ => return one(scalar_compare(f, op, part, left[0], right[0])),
    };
    one(if op == CompareOp::Equal { is_equal } else { f.b.not(is_equal) })
}

fn scalar_compare(f: &mut Frame, op: CompareOp, ty: Type, left: Value, right: Value) -> Value {
    use Compare::*;
    let [floating, signed, unsigned] = match op {
        CompareOp::Equal => [FEq, Eq, Eq],
        CompareOp::NotEqual => [FUNe, Ne, Ne],
        CompareOp::Less => [FLt, SLt, ULt],
        CompareOp::LessEqual => [FLe, SLe, ULe],
        CompareOp::Greater => [FGt, SGt, UGt],
        CompareOp::GreaterEqual => [FGe, SGe, UGe],
    };
    if f.p.is_floating(ty) {
        let (left, right) = (widened(f, left, ty), widened(f, right, ty));
        return f.b.compare(floating, left, right);
    }
    let (left, right) = (f.stored_form(left), f.stored_form(right));
    f.b.compare(if abi::is_signed(f.p, ty) { signed } else { unsigned }, left, right)
}

pub fn convert(f: &mut Frame, values: &[Value], from: Type, to: Type) -> Args {
    if from.unqualified() == to.unqualified() {
        return Args::from_slice(values);
    }
    let (source, target) = (abi::parts(f.p, from), abi::parts(f.p, to));
    if abi::value_type(f.p, to) == ir::Type::I1 {
        return one(truth(f, values, from));
    }
    let convert_part = |index: u32| match values.get(index as usize) {
        Some(&value) => convert_scalar(f, value, source.ty, target.ty),
        None if matches!(f.p.kind(to), TypeKind::Vector(..)) => convert_scalar(f, values[0], source.ty, target.ty),
        None => f.b.body.constant(abi::value_type(f.p, target.ty), 0),
    };
    (0..target.count).map(convert_part).collect()
}

fn truth(f: &mut Frame, values: &[Value], ty: Type) -> Value {
    if f.p.is_member_pointer(ty) {
        return member_pointer::is_set(f, ty, values);
    }
    let part = abi::parts(f.p, ty).ty;
    let mut any = None;
    for &value in values {
        let value = widened(f, value, part);
        let is_set = f.is_nonzero(value);
        any = Some(any.map_or(is_set, |other| f.b.binary(Binary::Or, other, is_set)));
    }
    any.unwrap_or_else(|| f.b.bool(false))
}

pub fn convert_scalar(f: &mut Frame, value: Value, from: Type, to: Type) -> Value {
    let value = widened(f, value, from);
    let is_narrow = narrow_format(f.p, to).is_some();
    let (source, signed) = (f.b.ty(value), abi::is_signed(f.p, from));
    let target = match abi::value_type(f.p, to) {
        _ if is_narrow && source.is_float() => source,
        _ if is_narrow => ir::Type::F32,
        target => target,
    };
    let converted = match (source.is_float(), target.is_float()) {
        (false, false) => f.resize(value, target, signed),
        (true, true) => f.b.cast(Cast::FloatToFloat, value, target),
        (false, true) => {
            let value = if source == ir::Type::I1 { f.resize(value, ir::Type::I32, false) } else { value };
            f.b.cast(if signed { Cast::SignedToFloat } else { Cast::UnsignedToFloat }, value, target)
        }
        (true, false) => {
            f.b.cast(if abi::is_signed(f.p, to) { Cast::FloatToSigned } else { Cast::FloatToUnsigned }, value, target)
        }
    };
    narrowed(f, converted, to)
}

pub fn reinterpret(f: &mut Frame, values: &[Value], from: Type, to: Type) -> Args {
    let is_vector = |ty| matches!(f.p.kind(ty), TypeKind::Vector(..));
    if is_vector(from) || is_vector(to) {
        let bytes = f.temporary(if is_vector(from) { from } else { to });
        place::store(f, bytes.into(), values);
        return place::load(f, bytes.into(), to);
    }
    match *values {
        [value] => one(f.resize(value, abi::value_type(f.p, to), abi::is_signed(f.p, from))),
        _ => Args::from_slice(values),
    }
}

pub fn select_part(f: &mut Frame, parts: &[Value], index: Value) -> Value {
    if let Some(&part) = f.b.body.as_const(index).and_then(|index| parts.get(index as usize)) {
        return part;
    }
    (1..).zip(&parts[1..]).fold(parts[0], |others, (position, &part)| {
        let is_chosen = f.compare_with(Compare::Eq, index, position);
        f.b.select(is_chosen, part, others)
    })
}
