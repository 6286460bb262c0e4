//! Integer sums, products, quotients and extremes.

use crate::analysis::facts::{Facts, fits};
use crate::editor::Editor;
use ir::{Binary, Cast, Compare, Flags, Inst, Op, Type, Unary, Value};

pub fn binary(editor: &mut Editor, op: Binary, flags: Flags, a: Value, b: Value) -> Option<Value> {
    match op {
        Binary::Add => add(editor, flags, a, b),
        Binary::Sub => subtract(editor, flags, a, b),
        Binary::Mul if let Some(factor) = editor.body.as_signed(b) => multiply(editor, flags, a, factor),
        Binary::Mul => [(a, b), (b, a)].into_iter().find_map(|(truth, other)| {
            let (truth, zero) = (super::bits::as_truth(editor, truth)?, editor.int(editor.ty(a), 0));
            Some(editor.select(truth, other, zero))
        }),
        Binary::SDiv | Binary::SRem | Binary::UDiv | Binary::URem => divide(editor, op, a, b),
        Binary::SMin => extreme(editor, Compare::SLe, a, b),
        Binary::SMax => extreme(editor, Compare::SGe, a, b),
        Binary::UMin => extreme(editor, Compare::ULe, a, b),
        Binary::UMax => extreme(editor, Compare::UGe, a, b),
        _ => (editor.body.as_const(b)? == 0).then_some(b),
    }
}

fn add(editor: &mut Editor, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let Some(constant) = editor.body.as_signed(b) else {
        return [(a, b), (b, a)].into_iter().find_map(|(a, b)| {
            let cancelled = editor.as_binary(Binary::Sub, a).filter(|&(_, subtrahend)| subtrahend == b);
            cancelled.map(|(minuend, _)| minuend).or_else(|| near_known_sum(editor, flags, a, b))
        });
    };
    if constant == 0 {
        return Some(a);
    }
    if matches!(editor.body[a].op, Op::Address(..) | Op::Binary(Binary::PtrAdd)) {
        return Some(editor.binary(Binary::PtrAdd, a, b));
    }
    let (base, inner) = editor.as_binary_with(Binary::Add, a)?;
    let sum = i128::from(inner) + i128::from(constant);
    let is_exact = editor.would_be_exact(Binary::Add, flags, a, b, true)
        && editor.is_exact(a, true)
        && fits((sum, sum), editor.ty(a), true);
    // Without the promise, the constant could no longer be taken out of a widened index.
    let loses_promise = flags.intersects(Flags::NSW) && !is_exact && editor.ty(a) == Type::I32 && sum != 0;
    (!loses_promise).then(|| editor.flagged_with(Binary::Add, (flags & Flags::NSW).only_if(is_exact), base, sum as i64))
}

/// `(x + c) + b` is `(x + b) + c`, which saves work if `x + b` is at hand, as it is in an unrolled loop.
fn near_known_sum(editor: &mut Editor, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let (x, constant) = editor.as_binary_with(Binary::Add, a)?;
    let sum = |args: [Value; 2]| Inst { flags, ..Inst::new(Op::Binary(Binary::Add), editor.ty(a), &args) };
    let known = editor.find(&sum([x, b])).or_else(|| editor.find(&sum([b, x])))?;
    let keeps_promise = flags == Flags::NONE || flags == Flags::NSW && editor.is_exact(a, true);
    keeps_promise.then(|| editor.flagged_with(Binary::Add, flags, known, constant))
}

fn subtract(editor: &mut Editor, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let ty = editor.ty(a);
    if a == b {
        return Some(editor.int(ty, 0));
    }
    if let Some(constant) = editor.body.as_signed(b) {
        let flags = (flags & Flags::NSW).only_if(constant != Facts::unknown(ty).min);
        return Some(editor.flagged_with(Binary::Add, flags, a, constant.wrapping_neg()));
    }
    // The GPU has no subtraction of bytes.
    if ty.size() < 4 && editor.body.as_signed(a) == Some(-1) {
        return Some(editor.not(b));
    }
    let is_sign_of = |x| editor.as_shift(Binary::AShr, b) == Some((x, i64::from(ty.bits()) - 1));
    if let Some((x, y)) = editor.as_binary(Binary::Xor, a)
        && let Some((number, _)) = [(x, y), (y, x)].into_iter().find(|&(number, sign)| sign == b && is_sign_of(number))
    {
        return Some(editor.emit(Op::Unary(Unary::Abs), ty, Flags::NONE, &[number]));
    }
    let terms = |value| editor.as_binary(Binary::Add, value).or_else(|| editor.as_binary(Binary::PtrAdd, value));
    match (terms(a), terms(b)) {
        (Some((x, y)), _) if x == b => Some(y),
        (Some((x, y)), _) if y == b => Some(x),
        (_, Some((x, y))) if x == a => Some(editor.negate(y)),
        (Some((x, y)), Some((z, w))) if x == z => Some(editor.binary(Binary::Sub, y, w)),
        _ => editor.as_binary(Binary::Sub, b).filter(|&(minuend, _)| minuend == a).map(|(_, subtrahend)| subtrahend),
    }
}

/// Merges a multiplication by `factor` into one that made `a`.
pub fn rescale(editor: &mut Editor, flags: Flags, a: Value, factor: i64) -> Option<Value> {
    let (base, inner) = editor.as_scaled(a)?;
    let product = i128::from(inner) * i128::from(factor);
    let is_exact = editor.is_exact(a, true) && fits((product, product), editor.ty(a), true);
    Some(editor.flagged_with(Binary::Mul, (flags & Flags::NSW).only_if(is_exact), base, product as i64))
}

fn multiply(editor: &mut Editor, flags: Flags, a: Value, factor: i64) -> Option<Value> {
    match factor {
        0 => Some(editor.int(editor.ty(a), 0)),
        -1 => Some(editor.negate(a)),
        1.. if factor.count_ones() == 1 => Some(editor.flagged_with(Binary::Shl, flags, a, factor.ilog2().into())),
        _ => rescale(editor, flags, a, factor),
    }
}

fn divide(editor: &mut Editor, op: Binary, a: Value, b: Value) -> Option<Value> {
    let ty = editor.ty(a);
    let (signed, is_quotient) = (matches!(op, Binary::SDiv | Binary::SRem), matches!(op, Binary::SDiv | Binary::UDiv));
    let unsigned = if is_quotient { Binary::UDiv } else { Binary::URem };
    if editor.body.as_const(a) == Some(0) {
        return Some(a);
    }
    if let Some(simpler) = is_quotient.then(|| divide_multiple(editor, op, a, b)).flatten() {
        return Some(simpler);
    }
    if signed && editor.is_non_negative(a) && editor.is_non_negative(b) {
        return Some(editor.binary(unsigned, a, b));
    }
    if !signed && Facts::compare(Compare::ULt, ty, editor.facts(a), editor.facts(b)) == Some(true) {
        return Some(if is_quotient { editor.int(ty, 0) } else { a });
    }
    let overflows = signed && editor.facts(a).min <= i32::MIN.into() && editor.facts(b).min < 0;
    if ty == Type::I64 && !overflows && editor.fits_in(a, Type::I32, signed) && editor.fits_in(b, Type::I32, signed) {
        let [a, b] = [a, b].map(|operand| editor.cast(Cast::Trunc, operand, Type::I32));
        let narrow = editor.binary(op, a, b);
        return Some(editor.resize(narrow, ty, signed));
    }
    if let Some((one, amount)) =
        editor.as_binary(Binary::Shl, b).filter(|&(one, _)| !signed && editor.body.as_const(one) == Some(1))
    {
        let mask = editor.binary(Binary::Sub, b, one);
        return Some(if is_quotient {
            editor.binary(Binary::LShr, a, amount)
        } else {
            editor.binary(Binary::And, a, mask)
        });
    }
    let divisor = editor.body.as_signed(b).filter(|&divisor| divisor > 0)?;
    if let Some((base, factor)) =
        editor.as_scaled(a).filter(|&(_, factor)| factor > 0 && factor % divisor == 0 && editor.is_exact(a, signed))
    {
        return Some(editor.flagged_with(
            Binary::Mul,
            Flags::NSW.only_if(signed),
            base,
            if is_quotient { factor / divisor } else { 0 },
        ));
    }
    let shift = Some(divisor.ilog2()).filter(|_| divisor.count_ones() == 1)?;
    match (is_quotient, signed) {
        (_, true) if editor.facts(a).trailing_zeros() < shift => None,
        (true, _) => Some(editor.binary_with(if signed { Binary::AShr } else { Binary::LShr }, a, shift.into())),
        (false, _) => Some(editor.binary_with(Binary::And, a, divisor - 1)),
    }
}

/// `(x - x % n) / n` and `x * n / n`
fn divide_multiple(editor: &mut Editor, op: Binary, a: Value, divisor: Value) -> Option<Value> {
    let signed = op == Binary::SDiv;
    if let Some((x, y)) = editor.as_binary(Binary::Mul, a).filter(|_| editor.is_exact(a, signed)) {
        return [(x, y), (y, x)].into_iter().find(|&(_, factor)| factor == divisor).map(|(other, _)| other);
    }
    let (x, taken) = editor.as_binary(Binary::Sub, a)?;
    let is_remainder = |op| editor.as_binary(op, taken) == Some((x, divisor));
    let signs_agree = editor.is_non_negative(x) && editor.is_non_negative(divisor);
    (is_remainder(Binary::URem) && (!signed || signs_agree) || is_remainder(Binary::SRem) && signed)
        .then(|| editor.binary(op, x, divisor))
}

/// `first` says when the left operand is the answer.
fn extreme(editor: &mut Editor, first: Compare, a: Value, b: Value) -> Option<Value> {
    let always = |a, b| Facts::compare(first, editor.ty(a), editor.facts(a), editor.facts(b)) == Some(true);
    if a == b || always(a, b) { Some(a) } else { always(b, a).then_some(b) }
}
