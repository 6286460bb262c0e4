//! Integer comparisons and selections.

use crate::analysis::facts::{Facts, fits};
use crate::analysis::fold::holds;
use crate::editor::Editor;
use ir::{Binary, Cast, Compare, Flags, Inst, Op, Type, Unary, Value};
use std::cmp::Ordering;

pub fn compare(editor: &mut Editor, op: Compare, a: Value, b: Value) -> Option<Value> {
    let is_equality = matches!(op, Compare::Eq | Compare::Ne);
    if let Some(order) = known_order(editor, op, a, b).or_else(|| super::pointers::order(editor, is_equality, a, b)) {
        return Some(editor.int(Type::I1, holds(op, Some(order)).into()));
    }
    if let Some(answer) =
        decided_by_branch(editor, op, Flags::NONE, a, b).or_else(|| super::pointers::compare_offsets(editor, op, a, b))
    {
        return Some(answer);
    }
    let Some(constant) = editor.body.as_signed(b) else {
        return compare_choice(editor, op, a, b)
            .or_else(|| compare_choice(editor, op.swapped(), b, a))
            .or_else(|| is_equality.then(|| compare_parts(editor, op, a, b))?)
            .or_else(|| narrow(editor, op, a, b));
    };
    if let Some((condition, arms)) = as_choice_of_constants(editor, a) {
        let [if_true, if_false] = arms.map(|arm| editor.compare(op, arm, b));
        return Some(editor.select(condition, if_true, if_false));
    }
    let is_sign = |&(_, mask): &(Value, i64)| is_equality && constant == 0 && mask == Facts::unknown(editor.ty(a)).min;
    if let Some((whole, _)) = editor.as_binary_with(Binary::And, a).filter(is_sign) {
        return Some(editor.compare_with(if op == Compare::Ne { Compare::SLt } else { Compare::SGe }, whole, 0));
    }
    // One instruction tests bits where they stand, and ptxas turns a row of such tests into one.
    if let Some((shifted, mask)) = editor.as_binary_with(Binary::And, a).filter(|_| is_equality && constant == 0)
        && let Some((whole, amount)) =
            editor.as_shift(Binary::LShr, shifted).or_else(|| editor.as_shift(Binary::AShr, shifted))
        && editor.ty(a) == Type::I32
        && (mask as u32).leading_zeros() >= amount as u32
    {
        let bits = editor.binary_with(Binary::And, whole, mask << amount);
        return Some(editor.compare(op, bits, b));
    }
    let is_mask =
        |&(_, divisor): &(Value, i64)| is_equality && constant == 0 && divisor > 0 && divisor.count_ones() == 1;
    if let Some((dividend, divisor)) = editor.as_binary_with(Binary::SRem, a).filter(is_mask) {
        let low_bits = editor.binary_with(Binary::And, dividend, divisor - 1);
        return Some(editor.compare(op, low_bits, b));
    }
    // A loop's test stays on the stepped counter, so that the old one need not be kept.
    if let Some((base, addend)) =
        editor.as_binary_with(Binary::Add, a).filter(|&(base, _)| editor.body[base].op != Op::Phi)
    {
        let moved = i128::from(constant) - i128::from(addend);
        if is_equality || op.is_signed() && editor.is_exact(a, true) && fits((moved, moved), editor.ty(a), true) {
            return Some(editor.compare_with(op, base, moved as i64));
        }
    }
    match editor.as_binary(Binary::Sub, a).or_else(|| editor.as_binary(Binary::Xor, a)) {
        Some((left, right)) if is_equality && constant == 0 => Some(editor.compare(op, left, right)),
        _ => narrow(editor, op, a, b),
    }
}

/// The order of two values that differ by a constant.
fn known_order(editor: &Editor, op: Compare, a: Value, b: Value) -> Option<Ordering> {
    let split = |value| {
        let is_usable = |&(_, addend): &(Value, i64)| match op {
            Compare::Eq | Compare::Ne => true,
            _ => editor.is_exact(value, op.is_signed()) && (op.is_signed() || addend >= 0),
        };
        editor.as_binary_with(Binary::Add, value).filter(is_usable).unwrap_or((value, 0))
    };
    let ((a, first), (b, second)) = (split(a), split(b));
    (a == b).then(|| first.cmp(&second))
}

/// A choice between two values at known distances from `other`.
fn compare_choice(editor: &mut Editor, op: Compare, choice: Value, other: Value) -> Option<Value> {
    (editor.body[choice].op == Op::Select).then_some(())?;
    let [first, second] = [1, 2].map(|index| known_order(editor, op, editor.body.arg(choice, index), other));
    let [if_true, if_false] = [first?, second?].map(|order| editor.int(Type::I1, holds(op, Some(order)).into()));
    Some(editor.select(editor.body.arg(choice, 0), if_true, if_false))
}

/// The answer, if a branch above has tested the same operands in other words.
pub fn decided_by_branch(editor: &mut Editor, op: Compare, flags: Flags, a: Value, b: Value) -> Option<Value> {
    if editor.block == ir::Block::ENTRY {
        return None;
    }
    let forms = [(op.negated(), [a, b], 1), (op.swapped(), [b, a], 0), (op.swapped().negated(), [b, a], 1)];
    let answer = forms.into_iter().find_map(|(op, args, flip)| {
        let earlier = editor.find(&Inst { flags, ..Inst::new(Op::Compare(op), Type::I1, &args) })?;
        Some(editor.facts(earlier).as_const()? ^ flip)
    })?;
    Some(editor.body.constant(Type::I1, answer))
}

fn as_choice_of_constants(editor: &mut Editor, value: Value) -> Option<(Value, [Value; 2])> {
    let ty = editor.ty(value);
    if editor.body[value].op == Op::Select {
        let arms = [1, 2].map(|index| editor.body.arg(value, index));
        return arms.iter().all(|&arm| editor.body.as_const(arm).is_some()).then(|| (editor.body.arg(value, 0), arms));
    }
    let (truth, signed) = editor.as_extension(value).unwrap_or((value, false));
    (editor.ty(truth) == Type::I1).then(|| (truth, [if signed { -1 } else { 1 }, 0].map(|arm| editor.int(ty, arm))))
}

/// The word that a value is cut from, and the bits that it has there.
fn as_field(editor: &Editor, value: Value) -> Option<(Value, i64, i64)> {
    let masked = editor.as_binary_with(Binary::And, value).filter(|&(_, mask)| mask > 0);
    let (shifted, mask) = masked.unwrap_or((value, -1));
    let shift = editor.as_shift(Binary::LShr, shifted);
    let (word, amount) = shift.unwrap_or((shifted, 0));
    (editor.ty(word) == Type::I32 && (masked.is_some() || shift.is_some())).then_some((word, mask, amount))
}

/// Equality needs no sign, and no shift of two parts that lie alike in their words.
fn compare_parts(editor: &mut Editor, op: Compare, a: Value, b: Value) -> Option<Value> {
    if let (Some(x), Some(y)) = (editor.as_cast(Cast::SExt, a), editor.as_cast(Cast::SExt, b)) {
        return (editor.ty(x) == editor.ty(y) && matches!(editor.ty(x), Type::I8 | Type::I16)).then(|| {
            let [a, b] = [x, y].map(|narrow| editor.cast(Cast::ZExt, narrow, Type::I32));
            editor.compare(op, a, b)
        });
    }
    let ((first, mask, amount), second) = (as_field(editor, a)?, as_field(editor, b)?);
    ((mask, amount) == (second.1, second.2)).then(|| {
        let differences = editor.binary(Binary::Xor, first, second.0);
        let own = editor.binary_with(Binary::And, differences, mask << amount);
        editor.compare_with(op, own, 0)
    })
}

/// Compares widened values in their own type.
fn narrow(editor: &mut Editor, op: Compare, a: Value, b: Value) -> Option<Value> {
    let (source, signed) = editor.as_extension(a)?;
    let ty = editor.ty(source);
    if ty == Type::I1
        && matches!(op, Compare::Eq | Compare::Ne)
        && editor.as_extension(b).is_some_and(|(other, same)| editor.ty(other) == ty && same == signed)
    {
        let differ = editor.binary(Binary::Xor, source, editor.body.arg(b, 0));
        return Some(if op == Compare::Ne { differ } else { editor.not(differ) });
    }
    let is_cheap = editor.body.as_const(b).is_some() || editor.as_extension(b).is_some();
    if ty != Type::I32 || !is_cheap || !editor.fits_in(b, ty, signed) {
        return None;
    }
    let op = if signed { op } else { op.with_sign(false) };
    let b = editor.cast(Cast::Trunc, b, ty);
    Some(editor.compare(op, source, b))
}

pub fn select(editor: &mut Editor, condition: Value, a: Value, b: Value) -> Option<Value> {
    let is_undef = |value: Value| editor.body[value].op == Op::Undef;
    match editor.body.as_const(condition) {
        Some(0) => return Some(b),
        Some(_) => return Some(a),
        None if is_undef(condition) || is_undef(a) => return Some(b),
        None if a == b || is_undef(b) => return Some(a),
        None => {}
    }
    if let Some(opposite) = editor.as_not(condition) {
        return Some(editor.select(opposite, b, a));
    }
    let chosen = |arm: Value, index| {
        let repeats = editor.body[arm].op == Op::Select && editor.body.arg(arm, 0) == condition;
        if repeats { editor.body.arg(arm, index) } else { arm }
    };
    if (chosen(a, 1), chosen(b, 2)) != (a, b) {
        return Some(editor.select(condition, chosen(a, 1), chosen(b, 2)));
    }
    if editor.body[b].op == Op::Select && editor.body.arg(b, 1) == a {
        let either = editor.binary(Binary::Or, condition, editor.body.arg(b, 0));
        return Some(editor.select(either, a, editor.body.arg(b, 2)));
    }
    if editor.body[a].op == Op::Select && editor.body.arg(a, 2) == b {
        let both = editor.binary(Binary::And, condition, editor.body.arg(a, 0));
        return Some(editor.select(both, editor.body.arg(a, 1), b));
    }
    let ty = editor.ty(a);
    match (editor.body.as_const(a), editor.body.as_const(b)) {
        _ if !ty.is_int() || ty == Type::I128 => None,
        (Some(1), Some(0)) => Some(editor.cast(Cast::ZExt, condition, ty)),
        (Some(0), Some(1)) => {
            let opposite = editor.not(condition);
            Some(editor.cast(Cast::ZExt, opposite, ty))
        }
        (Some(_), _) | (_, Some(_)) if ty == Type::I1 => Some(select_truth(editor, condition, a, b)),
        (_, Some(0)) if let Some(truth) = super::bits::as_truth(editor, a) => {
            let both = editor.binary(Binary::And, condition, truth);
            Some(editor.cast(Cast::ZExt, both, ty))
        }
        (Some(1), _) if let Some(truth) = super::bits::as_truth(editor, b) => {
            let either = editor.binary(Binary::Or, condition, truth);
            Some(editor.cast(Cast::ZExt, either, ty))
        }
        _ => extreme(editor, condition, a, b),
    }
}

/// PTX has no selection between predicates.
pub fn select_truth(editor: &mut Editor, condition: Value, a: Value, b: Value) -> Value {
    match (editor.body.as_const(a), editor.body.as_const(b)) {
        (Some(1), _) => editor.binary(Binary::Or, condition, b),
        (_, Some(0)) => editor.binary(Binary::And, condition, a),
        (_, Some(_)) => {
            let opposite = editor.not(condition);
            editor.binary(Binary::Or, opposite, a)
        }
        _ => {
            let opposite = editor.not(condition);
            let (first, second) = (editor.binary(Binary::And, condition, a), editor.binary(Binary::And, opposite, b));
            editor.binary(Binary::Or, first, second)
        }
    }
}

/// A minimum, maximum or absolute value that is written as a selection.
fn extreme(editor: &mut Editor, condition: Value, a: Value, b: Value) -> Option<Value> {
    let Op::Compare(op) = editor.body[condition].op else { return None };
    let (left, right) = (editor.body.arg(condition, 0), editor.body.arg(condition, 1));
    let is_zero = |value| editor.body.as_const(value) == Some(0);
    let negates =
        |value| editor.as_binary(Binary::Sub, value).is_some_and(|(zero, operand)| is_zero(zero) && operand == left);
    let (negative, positive) = if matches!(op, Compare::SLt | Compare::SLe) { (a, b) } else { (b, a) };
    if op.is_signed() && is_zero(right) && positive == left && negates(negative) {
        return Some(editor.emit(Op::Unary(Unary::Abs), editor.ty(a), Flags::NONE, &[left]));
    }
    // In `x < low ? low : min(x, high)` the minimum can stand for `x`, and so on the other side.
    let (inner, order) = match op {
        Compare::SLt | Compare::SLe => (Binary::SMin, Ordering::Greater),
        _ => (Binary::SMax, Ordering::Less),
    };
    let is_clamp = |(x, far): (Value, i64)| {
        op.is_signed()
            && x == left
            && a == right
            && editor.body.as_signed(a).is_some_and(|near| far.cmp(&near) == order)
    };
    let left = if editor.as_binary_with(inner, b).is_some_and(is_clamp) { b } else { left };
    // The minimum of two pointers stays a selection, through which their origin can be followed.
    let op = [(op, left, right), (op.swapped(), right, left)].into_iter().find(|&(_, x, y)| (x, y) == (a, b))?.0;
    let op = match op {
        Compare::SLt | Compare::SLe => Binary::SMin,
        Compare::SGt | Compare::SGe => Binary::SMax,
        Compare::ULt | Compare::ULe if editor.ty(a) != Type::PTR => Binary::UMin,
        Compare::UGt | Compare::UGe if editor.ty(a) != Type::PTR => Binary::UMax,
        _ => return None,
    };
    Some(editor.binary(op, a, b))
}
