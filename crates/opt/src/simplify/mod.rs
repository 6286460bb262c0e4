//! Local rewrites, each toward one form: constants go right and outward, a subtraction of a constant is an addition,
//! a multiplication by a power of two is a shift, and a part of a value is a truncated right shift.
//!
//! There are no use counts, so a rule must not add work even when the instructions that it looks through stay.

mod arithmetic;
mod bits;
mod casts;
mod conditions;
mod floats;
mod pointers;

use crate::analysis::facts::is_tracked;
use crate::analysis::fold::fold;
use crate::editor::Editor;
pub use conditions::select_truth;
use ir::{Binary, Cast, Effects, Inst, Op, Type, Value};
use smallvec::SmallVec;

/// Gives a value to use in place of `inst`, or puts `inst` in its usual form.
pub fn inst(editor: &mut Editor, inst: &mut Inst) -> Option<Value> {
    for arg in &mut inst.args {
        let ty = editor.ty(*arg);
        if editor.body.as_const(*arg).is_none() && is_tracked(ty) {
            *arg = editor.facts(*arg).as_const().map_or(*arg, |bits| editor.body.constant(ty, bits));
        }
    }
    if let Some(folded) = constant(editor, inst) {
        return Some(folded);
    }
    order_operands(editor, inst);
    match (inst.op, &inst.args[..]) {
        (Op::Select, &[condition, a, b]) => conditions::select(editor, condition, a, b),
        (Op::Concat, &[low, high]) => casts::concat(editor, inst.ty, low, high),
        (Op::Low | Op::High, &[whole]) if editor.body[whole].op == Op::Concat => {
            Some(editor.body.arg(whole, usize::from(inst.op == Op::High)))
        }
        (Op::Binary(op), &[a, b]) if inst.ty == Type::I128 => crate::legalise::wide::without_carry(editor, op, a, b),
        (_, &[first, ..]) if inst.ty == Type::I128 || editor.ty(first) == Type::I128 => None,
        (Op::Cast(cast), &[operand]) => casts::cast(editor, cast, inst, operand),
        (Op::Compare(op), &[a, b]) if op.is_float() => floats::compare(editor, op, inst.flags, a, b),
        (Op::Compare(op), &[a, b]) => conditions::compare(editor, op, a, b),
        (Op::Unary(_) | Op::Binary(_) | Op::Ternary(_), _) if inst.ty.is_float() => floats::arithmetic(editor, inst),
        (Op::Binary(Binary::PtrAdd), &[base, offset]) => pointers::offset(editor, base, offset),
        (Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)), &[a, b]) => bits::logic(editor, op, a, b),
        (Op::Binary(op), &[a, b]) if op.is_shift() => bits::shift(editor, op, inst.flags, a, b),
        (Op::Binary(op), &[a, b]) => arithmetic::binary(editor, op, inst.flags, a, b),
        (Op::Unary(ir::Unary::Abs), &[operand]) => editor.is_non_negative(operand).then_some(operand),
        (Op::Asm(asm, Effects::NONE), &[operand]) if editor.context.module.asm_summaries[asm].estimates_reciprocal => {
            floats::estimated_reciprocal(editor, operand)
        }
        _ => pointers::access(editor, inst),
    }
}

fn constant(editor: &mut Editor, inst: &Inst) -> Option<Value> {
    if !matches!(inst.op, Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Compare(_) | Op::Cast(_) | Op::Concat) {
        return None;
    }
    let only_moves_bits = matches!(inst.op, Op::Cast(Cast::Bits | Cast::Trunc) | Op::Concat);
    if only_moves_bits && inst.args.iter().all(|&arg| editor.body[arg].op == Op::Undef) {
        return Some(editor.undef(inst.ty));
    }
    if !inst.args.iter().all(|&arg| matches!(editor.body[arg].op, Op::Const(_) | Op::Undef)) {
        return None;
    }
    let args: SmallVec<[u64; 3]> = inst.args.iter().map(|&arg| editor.body.as_const(arg).unwrap_or(0)).collect();
    let folded = fold(inst.op, inst.flags, editor.ty(inst.args[0]), inst.ty, &args)?;
    Some(editor.body.constant(inst.ty, folded))
}

/// Floating operands keep their order, which decides what is fused.
fn order_operands(editor: &Editor, inst: &mut Inst) {
    let &[a, b] = &inst.args[..] else { return };
    let is_const = |value| editor.body.as_const(value).is_some();
    let constant_is_left = is_const(a) && !is_const(b);
    match inst.op {
        Op::Compare(op) if constant_is_left => inst.op = Op::Compare(op.swapped()),
        Op::Binary(op) if op.is_commutative() && constant_is_left => {}
        Op::Binary(op)
            if op.is_commutative()
                && inst.ty.is_int()
                && !is_const(b)
                && !editor.is_latest(a)
                && !editor.is_latest(b) =>
        {
            let swapped = Inst { flags: inst.flags, ..Inst::new(inst.op, inst.ty, &[b, a]) };
            if editor.find(&swapped).is_none() {
                return;
            }
        }
        _ => return,
    }
    inst.args.swap(0, 1);
}

pub fn phi(editor: &mut Editor, phi: Value) -> Option<Value> {
    let body = &*editor.body;
    let mut defined = body[phi].args.iter().copied().filter(|&arg| arg != phi && body[arg].op != Op::Undef);
    let Some(first) = defined.next() else { return Some(editor.undef(body[phi].ty)) };
    if !defined.all(|arg| arg == first) {
        return narrow_phi(editor, phi);
    }
    let has_undef = body[phi].args.iter().any(|&arg| body[arg].op == Op::Undef);
    let is_above =
        || editor.home(first) != editor.block && editor.dominators.dominates(editor.home(first), editor.block);
    (editor.is_passed(first) && (!has_undef || is_above())).then_some(first)
}

/// A phi of widened truth values or of reinterpreted values becomes a phi of the values themselves.
fn narrow_phi(editor: &mut Editor, phi: Value) -> Option<Value> {
    let (ty, args) = (editor.ty(phi), editor.body[phi].args.clone());
    let is_bits = args.iter().any(|&arg| editor.as_cast(Cast::Bits, arg).is_some_and(|source| source != phi));
    let (cast, source) = match ty {
        Type::I8 => (Cast::ZExt, Type::I1),
        Type::I32 if is_bits => (Cast::Bits, Type::F32),
        Type::I64 if is_bits => (Cast::Bits, Type::F64),
        _ => return None,
    };
    let narrow = |&arg: &Value| match editor.body[arg].op {
        Op::Undef => Some(editor.undef(source)),
        Op::Const(bits) if bits <= source.mask() => Some(editor.body.constant(source, bits)),
        _ => editor.as_cast(cast, arg).filter(|&operand| editor.ty(operand) == source),
    };
    let args: ir::Args = args.iter().map(narrow).collect::<Option<_>>()?;
    let narrowed = editor.add_phi(source, &args);
    Some(editor.cast(cast, narrowed, ty))
}

/// Folds the current block's branch if its condition is known, and says whether it did.
pub fn branch(editor: &mut Editor) -> bool {
    let (block, terminator) = (editor.block, editor.body.terminator(editor.block));
    if editor.body[terminator].op != Op::Branch {
        return false;
    }
    let condition = editor.body[terminator].args[0];
    if let Some(opposite) = editor.as_not(condition) {
        editor.body[terminator].args[0] = opposite;
        editor.body[block].succs.swap(0, 1);
    }
    let known = if editor.body[condition].op == Op::Undef { Some(0) } else { editor.body.as_const(condition) };
    known.inspect(|&holds| editor.body.fold_branch(block, editor.body[block].succs[1 - holds as usize])).is_some()
}
