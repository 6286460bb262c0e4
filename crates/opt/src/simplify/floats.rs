//! Floating rewrites. Each gives the same number for every input.

use crate::analysis::fold::{float_bits, float_value};
use crate::editor::Editor;
use ir::{Binary, Cast, Compare, Flags, Inst, Op, Ternary, Type, Unary, Value};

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

pub fn compare(editor: &mut Editor, op: Compare, flags: Flags, a: Value, b: Value) -> Option<Value> {
    if let (Some(a), Some(b)) = (as_single(editor, a), as_single(editor, b)) {
        return Some(editor.compare(op, a, b));
    }
    super::conditions::decided_by_branch(editor, op, flags, a, b)
}
