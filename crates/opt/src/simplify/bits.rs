//! Logic and shifts.

use super::arithmetic::rescale;
use crate::editor::Editor;
use ir::{Binary, Cast, Flags, Op, Ternary, Type, Value};

pub fn logic(editor: &mut Editor, op: Binary, a: Value, b: Value) -> Option<Value> {
    let ty = editor.ty(a);
    if a == b {
        return Some(if op == Binary::Xor { editor.int(ty, 0) } else { a });
    }
    for (a, b) in [(a, b), (b, a)] {
        let (of_a, of_b) = (editor.facts(a), editor.facts(b));
        let unchanged_bits = match op {
            Binary::And => of_a.zeros | of_b.ones,
            Binary::Or => of_a.ones | of_b.zeros,
            _ => of_b.zeros,
        };
        if unchanged_bits == ty.mask() {
            return Some(a);
        }
        if editor.as_not(a) == Some(b) {
            return Some(editor.int(ty, if op == Binary::And { 0 } else { -1 }));
        }
        match editor.as_binary(op, a) {
            Some((x, y)) if x == b || y == b => {
                return Some(if op != Binary::Xor {
                    a
                } else if x == b {
                    y
                } else {
                    x
                });
            }
            _ => {}
        }
    }
    if let Some(constant) = editor.body.as_signed(b) {
        return with_constant(editor, op, a, constant);
    }
    if let (Some(a), Some(b)) = (as_truth(editor, a), as_truth(editor, b)) {
        let truth = editor.binary(op, a, b);
        return Some(editor.cast(Cast::ZExt, truth, ty));
    }
    (op != Binary::And).then(|| funnel(editor, op, a, b).or_else(|| funnel(editor, op, b, a))).flatten()
}

pub fn as_truth(editor: &Editor, value: Value) -> Option<Value> {
    editor.as_cast(Cast::ZExt, value).filter(|&narrow| editor.ty(narrow) == Type::I1)
}

fn with_constant(editor: &mut Editor, op: Binary, a: Value, constant: i64) -> Option<Value> {
    if let Some((base, inner)) = editor.as_binary(op, a).filter(|&(_, inner)| editor.body.as_const(inner).is_some()) {
        let merged = editor.binary_with(op, inner, constant);
        return Some(editor.binary(op, base, merged));
    }
    if let Some(truth) = as_truth(editor, a).filter(|_| op == Binary::Xor && constant == 1) {
        let opposite = editor.not(truth);
        return Some(editor.cast(Cast::ZExt, opposite, editor.ty(a)));
    }
    match (op, editor.body[a].op) {
        (Binary::Xor, Op::Compare(compare)) => {
            let (flags, args) = (editor.body[a].flags, editor.body[a].args.clone());
            Some(editor.emit(Op::Compare(compare.negated()), Type::I1, flags, &args))
        }
        (Binary::And, Op::Binary(Binary::Add)) if let Some((aligned, low)) = split_low_constant(editor, a) => {
            let masked = editor.binary_with(op, aligned, constant);
            Some(editor.binary_with(Binary::Add, masked, low & constant))
        }
        (Binary::And, Op::Binary(inner @ (Binary::Or | Binary::Xor | Binary::Add))) => {
            // An operand that cannot reach the bits that are kept plays no part.
            let mask = constant as u64 & editor.ty(a).mask();
            let relevant = if inner == Binary::Add { u64::MAX.unbounded_shr(mask.leading_zeros()) } else { mask };
            let ignored = (0..2).find(|&index| relevant & !editor.facts(editor.body.arg(a, index)).zeros == 0)?;
            Some(editor.binary_with(op, editor.body.arg(a, 1 - ignored), constant))
        }
        _ => None,
    }
}

/// Takes from a sum the part of its constant that only fills the other operand's trailing zeros. In an unrolled loop
/// that leaves one value for several iterations.
fn split_low_constant(editor: &mut Editor, sum: Value) -> Option<(Value, i64)> {
    let (base, constant) = editor.as_binary_with(Binary::Add, sum)?;
    let low = constant & !(-1i64).unbounded_shl(editor.facts(base).trailing_zeros().min(30));
    (low != 0).then(|| (editor.flagged_with(Binary::Add, editor.body[sum].flags, base, constant - low), low))
}

/// Moves a constant out of a sum that is shifted right.
fn shift_sum(editor: &mut Editor, op: Binary, sum: Value, amount: i64) -> Option<Value> {
    let (base, constant) = editor.as_binary_with(Binary::Add, sum)?;
    let is_exact = editor.is_exact(sum, op == Binary::AShr) && (op == Binary::AShr || constant > 0);
    let (base, constant) = match constant.trailing_zeros() as i64 >= amount {
        true => is_exact.then_some((base, constant))?,
        false => split_low_constant(editor, sum)?,
    };
    let shifted = editor.binary_with(op, base, amount);
    Some(editor.flagged_with(Binary::Add, Flags::NSW.only_if(op == Binary::AShr), shifted, constant >> amount))
}

/// `high << n | low >> (32 - n)`
fn funnel(editor: &mut Editor, op: Binary, left: Value, right: Value) -> Option<Value> {
    let ((high, up), (low, down)) = (editor.as_binary(Binary::Shl, left)?, editor.as_binary(Binary::LShr, right)?);
    match (editor.ty(high), editor.body.as_const(up), editor.body.as_const(down)) {
        _ if high != low => return None,
        (Type::I64, Some(up), Some(down)) if up + down == 64 => return Some(rotate_long(editor, high, up as i64)),
        (Type::I32, ..) => {}
        _ => return None,
    }
    let unmasked = |amount| {
        editor.as_binary_with(Binary::And, amount).filter(|&(_, mask)| mask == 31).map_or(amount, |(amount, _)| amount)
    };
    // Whether the amounts add up to 0 or 32.
    let complements = |a, b| {
        let is_masked = unmasked(a) != a;
        editor.as_binary(Binary::Sub, unmasked(a)).is_some_and(|(from, taken)| match editor.body.as_const(from) {
            Some(0 | 32) if is_masked => unmasked(taken) == unmasked(b),
            from => from == Some(32) && taken == b,
        })
    };
    let in_range = |amount| op == Binary::Or && editor.facts(amount).min >= 0 && editor.facts(amount).max <= 32;
    let (op, amount) = match (editor.body.as_const(up), editor.body.as_const(down)) {
        (Some(a), Some(b)) if a + b == 32 => (Ternary::FunnelLeft, up),
        _ if complements(down, up) && in_range(up) => (Ternary::FunnelLeft, up),
        _ if complements(up, down) && in_range(down) => (Ternary::FunnelRight, down),
        _ => return None,
    };
    Some(editor.emit(Op::Ternary(op), Type::I32, Flags::NONE, &[low, high, amount]))
}

fn rotate_long(editor: &mut Editor, value: Value, amount: i64) -> Value {
    let offsets = if amount & 32 == 0 { [0, 4] } else { [4, 0] };
    let [low, high] = offsets.map(|offset| editor.extract(value, offset, Type::I32));
    if amount % 32 == 0 {
        return editor.concat(low, high);
    }
    let amount = editor.int(Type::I32, amount % 32);
    let [low, high] = [[high, low, amount], [low, high, amount]]
        .map(|args| editor.emit(Op::Ternary(Ternary::FunnelLeft), Type::I32, Flags::NONE, &args));
    editor.concat(low, high)
}

pub fn shift(editor: &mut Editor, op: Binary, flags: Flags, a: Value, amount: Value) -> Option<Value> {
    let ty = editor.ty(a);
    if op == Binary::AShr && editor.is_non_negative(a) {
        return Some(editor.binary(Binary::LShr, a, amount));
    }
    let amount = editor.body.as_const(amount)? as i64;
    let width = i64::from(ty.bits());
    if amount == 0 {
        return Some(a);
    }
    if amount >= width {
        return Some(if op == Binary::AShr { editor.binary_with(op, a, width - 1) } else { editor.int(ty, 0) });
    }
    if op == Binary::Shl {
        return shift_left(editor, flags, a, amount);
    }
    if let Some(moved) = shift_sum(editor, op, a, amount) {
        return Some(moved);
    }
    if let Some((base, inner)) = editor.as_shift(op, a) {
        return Some(editor.binary_with(op, base, inner + amount));
    }
    let (base, _) = editor.as_shift(Binary::Shl, a).filter(|&(_, inner)| inner == amount)?;
    match op {
        _ if editor.is_exact(a, op == Binary::AShr) => Some(base),
        Binary::LShr => Some(editor.binary_with(Binary::And, base, (ty.mask() >> amount) as i64)),
        _ => None,
    }
}

fn shift_left(editor: &mut Editor, flags: Flags, a: Value, amount: i64) -> Option<Value> {
    let shifted_right = editor.as_shift(Binary::LShr, a).or_else(|| editor.as_shift(Binary::AShr, a));
    if let Some((base, _)) = shifted_right.filter(|&(_, inner)| inner == amount) {
        return Some(editor.binary_with(Binary::And, base, -1 << amount));
    }
    (amount < 62).then(|| rescale(editor, flags, a, 1 << amount)).flatten()
}
