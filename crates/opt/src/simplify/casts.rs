//! Conversions, and taking values apart and putting them together.

use crate::analysis::fold::float_bits;
use crate::editor::Editor;
use ir::{Binary, Cast, Compare, Flags, Inst, Op, Type, Value};

pub fn cast(editor: &mut Editor, cast: Cast, inst: &Inst, operand: Value) -> Option<Value> {
    let to = inst.ty;
    match cast {
        Cast::Bits => editor.as_cast(Cast::Bits, operand),
        Cast::Trunc => truncate(editor, operand, to),
        Cast::ZExt | Cast::SExt => extend(editor, cast == Cast::SExt, operand, to),
        Cast::FloatToFloat => super::floats::narrow(editor, inst, operand),
        Cast::SignedToFloat | Cast::UnsignedToFloat if let Some(truth) = as_truth(editor, operand, cast) => {
            let [one, zero] = [1.0, 0.0].map(|number| editor.body.constant(to, float_bits(to, number)));
            Some(editor.select(truth, one, zero))
        }
        Cast::SignedToFloat | Cast::UnsignedToFloat => {
            let (narrow, signed) =
                editor.as_extension(operand).filter(|&(narrow, _)| editor.ty(narrow) == Type::I32)?;
            let cast = if signed { Cast::SignedToFloat } else { Cast::UnsignedToFloat };
            (!signed || inst.op == Op::Cast(cast)).then(|| editor.cast(cast, narrow, to))
        }
        Cast::FloatToSigned | Cast::FloatToUnsigned => None,
    }
}

fn as_truth(editor: &Editor, operand: Value, cast: Cast) -> Option<Value> {
    let is_plain = editor.ty(operand) == Type::I1 && cast == Cast::UnsignedToFloat;
    if is_plain { Some(operand) } else { super::bits::as_truth(editor, operand) }
}

fn extend(editor: &mut Editor, signed: bool, operand: Value, to: Type) -> Option<Value> {
    if let Some((narrow, inner_signed)) =
        editor.as_extension(operand).filter(|&(_, inner_signed)| signed || !inner_signed)
    {
        return Some(editor.resize(narrow, to, inner_signed));
    }
    let (wide, narrow) = (editor.as_cast(Cast::Trunc, operand)?, editor.ty(operand));
    if editor.ty(wide) == Type::I128 {
        return None;
    }
    if editor.fits_in(wide, narrow, signed) {
        return Some(editor.resize(wide, to, signed));
    }
    (!signed && editor.ty(wide) == to && to != Type::I64)
        .then(|| editor.binary_with(Binary::And, wide, narrow.mask() as i64))
}

/// The value that `value` is a part of, and the part's first bit.
fn source_of_shift(editor: &Editor, value: Value) -> (Value, u32) {
    editor.as_shift(Binary::LShr, value).map_or((value, 0), |(whole, amount)| (whole, amount as u32))
}

fn part(editor: &mut Editor, whole: Value, first_bit: u32, ty: Type) -> Value {
    let shifted = editor.binary_with(Binary::LShr, whole, first_bit.into());
    editor.cast(Cast::Trunc, shifted, ty)
}

fn truncate(editor: &mut Editor, operand: Value, to: Type) -> Option<Value> {
    if let Some((narrow, signed)) = editor.as_extension(operand) {
        return Some(editor.resize(narrow, to, signed));
    }
    if to == Type::I1 {
        let bit = editor.binary_with(Binary::And, operand, 1);
        return Some(editor.compare_with(Compare::Ne, bit, 0));
    }
    let (whole, first) = source_of_shift(editor, operand);
    let end = first + to.bits();
    match editor.body[whole].op {
        Op::Concat => {
            let half = editor.ty(whole).bits() / 2;
            let index = first / half;
            (end <= half * (index + 1)).then(|| part(editor, editor.body.arg(whole, index as usize), first % half, to))
        }
        Op::Cast(Cast::SExt) if editor.ty(editor.body.arg(whole, 0)) == to && end <= editor.ty(whole).bits() => {
            Some(editor.binary_with(Binary::AShr, editor.body.arg(whole, 0), first.into()))
        }
        Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt) => {
            let source = editor.body.arg(whole, 0);
            let available = editor.ty(whole).bits().min(editor.ty(source).bits());
            (end <= available && editor.ty(source) != Type::I128).then(|| part(editor, source, first, to))
        }
        Op::Binary(Binary::Or) if end <= editor.ty(whole).bits() => {
            let is_silent =
                |index| (editor.facts(editor.body.arg(whole, index)).zeros >> first) & to.mask() == to.mask();
            let silent = (0..2).find(|&index| is_silent(index))?;
            Some(part(editor, editor.body.arg(whole, 1 - silent), first, to))
        }
        Op::Binary(Binary::And)
            if end <= editor.ty(whole).bits()
                && (editor.facts(editor.body.arg(whole, 1)).ones >> first) & to.mask() == to.mask() =>
        {
            Some(part(editor, editor.body.arg(whole, 0), first, to))
        }
        Op::Binary(Binary::Shl) if first > 0 && end <= editor.ty(whole).bits() => {
            let (source, amount) = editor.as_shift(Binary::Shl, whole)?;
            Some(part(editor, source, first.checked_sub(amount as u32)?, to))
        }
        _ if first == 0 && matches!(to, Type::I8 | Type::I32) && is_narrowable(editor, whole, to, 3) => {
            let Op::Binary(op) = editor.body[whole].op else { return None };
            let (left, right) = (editor.body.arg(whole, 0), editor.body.arg(whole, 1));
            let left = editor.cast(Cast::Trunc, left, to);
            let right = if op == Binary::Shl { right } else { editor.cast(Cast::Trunc, right, to) };
            Some(editor.binary(op, left, right))
        }
        _ => None,
    }
}

/// Whether the low part of a value comes from values of that width alone.
fn is_narrowable(editor: &Editor, value: Value, to: Type, depth: u32) -> bool {
    let operand = |index| depth > 0 && is_narrowable(editor, editor.body.arg(value, index), to, depth - 1);
    match editor.body[value].op {
        Op::Const(_) => true,
        Op::Cast(Cast::ZExt | Cast::SExt) => editor.ty(editor.body.arg(value, 0)).bits() <= to.bits(),
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Xor) => operand(0) && operand(1),
        Op::Binary(Binary::Shl) => operand(0),
        _ => false,
    }
}

pub fn concat(editor: &mut Editor, ty: Type, low: Value, high: Value) -> Option<Value> {
    if ty == Type::I128 {
        let is_split = (editor.body[low].op, editor.body[high].op) == (Op::Low, Op::High);
        return (is_split && editor.body.arg(low, 0) == editor.body.arg(high, 0)).then(|| editor.body.arg(low, 0));
    }
    if editor.body.as_const(high) == Some(0) {
        return Some(editor.emit(Op::Cast(Cast::ZExt), ty, Flags::NONE, &[low]));
    }
    let origin = |half| Some(source_of_shift(editor, editor.as_cast(Cast::Trunc, half)?));
    let ((whole, first), (other, second)) = (origin(low)?, origin(high)?);
    (whole == other && second == first + ty.bits() / 2).then(|| part(editor, whole, first, ty))
}
