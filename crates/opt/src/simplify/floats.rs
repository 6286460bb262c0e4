//! Floating rewrites. Each gives the same number for every input, unless the operations are only estimates.

use crate::analysis::facts::is_tracked;
use crate::analysis::fold::{float_bits, float_value, unanimous};
use crate::editor::Editor;
use ir::{Binary, Cast, Compare, Flags, Inst, Op, Ternary, Type, Unary, Value};
use std::cmp::Ordering;

fn as_number(editor: &Editor, value: Value) -> Option<f64> {
    editor.body.as_const(value).map(|bits| float_value(editor.ty(value), bits))
}

fn as_unary(editor: &Editor, op: Unary, value: Value) -> Option<Value> {
    (editor.body[value].op == Op::Unary(op) && !editor.body[value].flags.intersects(Flags::FTZ))
        .then(|| editor.body.arg(value, 0))
}

pub fn arithmetic(editor: &mut Editor, inst: &Inst) -> Option<Value> {
    let (ty, flags, a) = (inst.ty, inst.flags, inst.args[0]);
    let unchanged = Some(a).filter(|_| !flags.intersects(Flags::FTZ));
    let number = inst.args.get(1).and_then(|&b| as_number(editor, b));
    let is = |wanted: f64| number.is_some_and(|number| number.to_bits() == wanted.to_bits());
    match inst.op {
        Op::Unary(Unary::FNeg) => unchanged.and(as_unary(editor, Unary::FNeg, a)),
        Op::Unary(Unary::FAbs) => {
            let inner = as_unary(editor, Unary::FNeg, a).or_else(|| as_unary(editor, Unary::FAbs, a))?;
            Some(editor.emit(inst.op, ty, flags, &[inner]))
        }
        Op::Binary(Binary::FAdd) if is(-0.0) => unchanged,
        Op::Binary(Binary::FSub) if is(0.0) => unchanged,
        Op::Binary(Binary::FMul | Binary::FDiv) if is(1.0) => unchanged,
        Op::Binary(Binary::FMul) if is(-1.0) => Some(editor.emit(Op::Unary(Unary::FNeg), ty, flags & Flags::FTZ, &[a])),
        Op::Unary(Unary::Floor | Unary::Ceil | Unary::FTrunc | Unary::RoundEven) => {
            matches!(editor.body[a].op, Op::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat)).then_some(a)
        }
        Op::Binary(Binary::FDiv) if let Some(square) = as_estimated_inverse_root(editor, inst) => {
            Some(editor.emit(Op::Unary(Unary::Rsqrt), ty, editor.body[inst.args[1]].flags, &[square]))
        }
        Op::Binary(Binary::FDiv) => {
            let reciprocal = exact_reciprocal(ty, number?)?;
            let factor = editor.body.constant(ty, reciprocal);
            let flags = (flags & Flags::FTZ) | Flags::CONTRACT.only_if(editor.context.target.float.contract);
            Some(editor.emit(Op::Binary(Binary::FMul), ty, flags, &[a, factor]))
        }
        Op::Ternary(Ternary::Fma) if is(1.0) => {
            Some(editor.emit(Op::Binary(Binary::FAdd), ty, flags, &[a, inst.args[2]]))
        }
        _ => None,
    }
}

fn as_estimated_inverse_root(editor: &Editor, quotient: &Inst) -> Option<Value> {
    let root = &editor.body[quotient.args[1]];
    let are_estimates = (quotient.flags & root.flags).intersects(Flags::APPROX);
    (are_estimates && root.op == Op::Unary(Unary::Sqrt) && as_number(editor, quotient.args[0]) == Some(1.0))
        .then(|| root.args[0])
}

/// The GPU's estimate is exact for a power of two, as it must be for `powf(2, x)` to lose its logarithm.
pub fn estimated_reciprocal(editor: &mut Editor, operand: Value) -> Option<Value> {
    let number = as_number(editor, operand).filter(|_| editor.ty(operand) == Type::F32)?;
    Some(editor.body.constant(Type::F32, exact_reciprocal(Type::F32, number)?))
}

fn exact_reciprocal(ty: Type, number: f64) -> Option<u64> {
    let is_power_of_two = number.to_bits() << 12 == 0;
    let is_normal = |number: f64| if ty == Type::F32 { (number as f32).is_normal() } else { number.is_normal() };
    (is_power_of_two && is_normal(number) && is_normal(number.recip())).then(|| float_bits(ty, number.recip()))
}

/// The `F32` that a double holds exactly.
fn as_single(editor: &mut Editor, value: Value) -> Option<Value> {
    if editor.ty(value) != Type::F64 || editor.context.target.float.flush_denormals {
        return None;
    }
    let exact = as_number(editor, value).filter(|&number| f64::from(number as f32) == number);
    exact
        .map(|number| editor.body.constant(Type::F32, float_bits(Type::F32, number)))
        .or_else(|| editor.as_cast(Cast::FloatToFloat, value))
}

/// One operation on singles, done in double and rounded again, equals the same in single precision.
pub fn narrow(editor: &mut Editor, inst: &Inst, operand: Value) -> Option<Value> {
    use Binary::{FAdd, FDiv, FMax, FMin, FMul, FSub};
    use Unary::{Ceil, FAbs, FNeg, FTrunc, Floor, RoundEven, Sqrt};
    let op = editor.body[operand].op;
    match op {
        _ if inst.ty != Type::F32 => None,
        Op::Binary(FAdd | FSub | FMul | FDiv | FMin | FMax)
        | Op::Unary(FNeg | FAbs | Sqrt | Floor | Ceil | FTrunc | RoundEven) => {
            let args = editor.body[operand].args.clone();
            let args: ir::Args = args.into_iter().map(|arg| as_single(editor, arg)).collect::<Option<_>>()?;
            Some(editor.emit(op, Type::F32, editor.body[operand].flags, &args))
        }
        _ => as_single(editor, operand),
    }
}

/// The least and the greatest that a constant or a converted integer can be. Rounding keeps numbers in their order.
fn bounds(editor: &Editor, value: Value) -> Option<[f64; 2]> {
    let (ty, operand) = (editor.ty(value), || editor.body.arg(value, 0));
    match editor.body[value].op {
        Op::Const(bits) => Some([float_value(ty, bits); 2]).filter(|[number, _]| !number.is_nan()),
        Op::Cast(cast @ (Cast::SignedToFloat | Cast::UnsignedToFloat)) if is_tracked(editor.ty(operand())) => {
            let (min, max) = editor.facts(operand()).bounds(editor.ty(operand()), cast == Cast::SignedToFloat);
            Some([min, max].map(|end| if ty == Type::F32 { (end as f32).into() } else { end as f64 }))
        }
        Op::Unary(Unary::FAbs) if matches!(editor.body[operand()].op, Op::Cast(_)) => {
            bounds(editor, operand()).map(|[min, max]| [min.max(-max).max(0.0), max.max(-min)])
        }
        _ => None,
    }
}

fn decided_by_bounds(editor: &Editor, op: Compare, flags: Flags, a: Value, b: Value) -> Option<bool> {
    let (x, y) = (bounds(editor, a)?, bounds(editor, b)?);
    let may_flush = flags.intersects(Flags::FTZ) && x.iter().chain(&y).any(|&end| (end as f32).is_subnormal());
    let possible = [
        (x[0] < y[1], Ordering::Less),
        (x[0] <= y[1] && y[0] <= x[1], Ordering::Equal),
        (x[1] > y[0], Ordering::Greater),
    ];
    unanimous(op, possible).filter(|_| !may_flush)
}

/// Compares a converted integer with a small constant before its conversion, where more is known of it.
fn compare_unconverted(editor: &mut Editor, op: Compare, a: Value, b: Value) -> Option<Value> {
    use Compare::*;
    let Op::Cast(cast @ (Cast::SignedToFloat | Cast::UnsignedToFloat)) = editor.body[a].op else { return None };
    let (integer, signed) = (editor.body.arg(a, 0), cast == Cast::SignedToFloat);
    let is_plain = |number: &f64| (0.0..f64::from(1 << 23)).contains(number) && !(*number as f32).is_subnormal();
    let number =
        as_number(editor, b).filter(is_plain).filter(|_| matches!(editor.ty(integer), Type::I32 | Type::I64))?;
    let (op, bound) = match op {
        FLt | FULt => (SLt, number.ceil()),
        FGe | FUGe => (SGe, number.ceil()),
        FLe | FULe => (SLt, number.floor() + 1.0),
        FGt | FUGt => (SGe, number.floor() + 1.0),
        FEq | FUEq if number.fract() == 0.0 => (Eq, number),
        FNe | FUNe if number.fract() == 0.0 => (Ne, number),
        _ => return None,
    };
    Some(match (op, bound as i64) {
        (SLt | SGe, 1) if !signed => editor.compare_with(if op == SLt { Eq } else { Ne }, integer, 0),
        (op, bound) => editor.compare_with(op.with_sign(signed), integer, bound),
    })
}

pub fn compare(editor: &mut Editor, op: Compare, flags: Flags, a: Value, b: Value) -> Option<Value> {
    if let Some(holds) = decided_by_bounds(editor, op, flags, a, b) {
        return Some(editor.int(Type::I1, holds.into()));
    }
    if let Some(answer) = compare_unconverted(editor, op, a, b) {
        return Some(answer);
    }
    if let (Some(a), Some(b)) = (as_single(editor, a), as_single(editor, b)) {
        return Some(editor.compare(op, a, b));
    }
    super::conditions::decided_by_branch(editor, op, flags, a, b)
}
