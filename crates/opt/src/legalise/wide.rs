//! Does 128-bit arithmetic on pairs of 64-bit words. `I128` remains in sums and differences, for which there is a
//! carry flag, and as a carrier between `Concat` and its halves.

use crate::Context;
use crate::editor::{Editor, Mode, sweep};
use ir::{Binary, Body, Cast, Compare, Flags, Inst, Module, Op, Type, Unary, Value};

const HELPERS: &str = include_str!("wide.ir");

type Pair = [Value; 2];

/// The function in `wide.ir` that does the instruction's work.
fn helper(body: &Body, inst: &Inst) -> Option<String> {
    let source = body[*inst.args.first()?].ty;
    match inst.op {
        _ if inst.ty != Type::I128 && source != Type::I128 => None,
        Op::Binary(op @ (Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem)) => {
            Some(format!("__warpcc_{op}_i128"))
        }
        Op::Cast(cast) if inst.ty.is_float() => Some(format!("__warpcc_{cast}_{}", inst.ty)),
        Op::Cast(cast) if source.is_float() => Some(format!("__warpcc_{cast}_i128")),
        _ => None,
    }
}

pub fn link_helpers(module: &mut Module, body: &Body) {
    let is_missing = |inst: &Inst| helper(body, inst).is_some_and(|name| module.function_named(&name).is_none());
    if body.values.values().any(is_missing) {
        ir::text::parse_into(module, HELPERS).expect("the helpers are valid");
    }
}

pub fn split(context: Context, body: &mut Body) {
    if !body.values.values().any(|inst| inst.ty == Type::I128) {
        return;
    }
    sweep(context, body, Mode::Literal, &mut |editor: &mut Editor, value: Value| {
        let inst = editor.body[value].clone();
        if inst.ty != Type::I128 && inst.args.iter().all(|&arg| editor.ty(arg) != Type::I128) {
            return;
        }
        if let (Op::Store(access), &[address, stored]) = (inst.op, &inst.args[..]) {
            (0..)
                .zip(halves(editor, stored))
                .for_each(|(index, half)| editor.store_at(address, access, 8 * index, half));
            editor.body.remove(value);
        } else if let Some(new) = call_helper(editor, &inst).or_else(|| rewrite(editor, &inst)) {
            editor.body.replace(value, new);
        }
    });
}

fn call_helper(editor: &mut Editor, inst: &Inst) -> Option<Value> {
    let callee = editor.context.module.function_named(&helper(editor.body, inst)?)?;
    let mut args = inst.args.clone();
    if editor.ty(args[0]) == Type::F32 {
        args[0] = editor.cast(Cast::FloatToFloat, args[0], Type::F64);
    }
    Some(editor.emit(Op::Call(callee, ir::Effects::ALL), inst.ty, Flags::NONE, &args))
}

fn halves(editor: &mut Editor, value: Value) -> Pair {
    [Op::Low, Op::High].map(|half| editor.emit(half, Type::I64, Flags::NONE, &[value]))
}

fn rewrite(editor: &mut Editor, inst: &Inst) -> Option<Value> {
    let [low, high] = match (inst.op, &inst.args[..]) {
        (Op::Load(access), &[address]) => [0, 8].map(|offset| editor.load_at(address, access, offset, Type::I64)),
        (Op::Cast(Cast::Trunc), &[wide]) => {
            let [low, _] = halves(editor, wide);
            return Some(editor.cast(Cast::Trunc, low, inst.ty));
        }
        (Op::Cast(cast), &[narrow]) => {
            let low = editor.cast(cast, narrow, Type::I64);
            [low, if cast == Cast::SExt { editor.binary_with(Binary::AShr, low, 63) } else { editor.int(Type::I64, 0) }]
        }
        (Op::Compare(op), &[a, b]) => {
            let (a, b) = (halves(editor, a), halves(editor, b));
            return Some(compare(editor, op, a, b));
        }
        (Op::Select, &[condition, a, b]) => {
            let (a, b) = (halves(editor, a), halves(editor, b));
            choose(editor, condition, a, b)
        }
        (Op::Unary(op @ (Unary::Clz | Unary::Popcount)), &[a]) => return Some(count_bits(editor, op, a)),
        (Op::Unary(op), &[a]) => unary(editor, op, a),
        (Op::Binary(Binary::Add | Binary::Sub), _) => return None,
        (Op::Binary(op), &[a, amount]) if op.is_shift() => shift(editor, op, a, amount),
        (Op::Binary(op), &[a, b]) => {
            let (a, b) = (halves(editor, a), halves(editor, b));
            binary(editor, op, a, b)
        }
        _ => return None,
    };
    Some(editor.concat(low, high))
}

/// Splits a sum or a difference whose carry is known.
pub fn without_carry(editor: &mut Editor, op: Binary, a: Value, b: Value) -> Option<Value> {
    let body = &*editor.body;
    let low = |wide: Value| (body[wide].op == Op::Concat).then(|| body.as_const(body.arg(wide, 0))).flatten();
    let is_known = match (op, low(a), low(b)) {
        (Binary::Add, Some(0), _) | (Binary::Add | Binary::Sub, _, Some(0)) => true,
        (op, a, b) => matches!(op, Binary::Add | Binary::Sub) && a.is_some() && b.is_some(),
    };
    is_known.then(|| {
        let (a, b) = (halves(editor, a), halves(editor, b));
        let [low, high] = binary(editor, op, a, b);
        editor.concat(low, high)
    })
}

fn choose(editor: &mut Editor, condition: Value, a: Pair, b: Pair) -> Pair {
    [0, 1].map(|half| editor.select(condition, a[half], b[half]))
}

fn compare(editor: &mut Editor, op: Compare, a: Pair, b: Pair) -> Value {
    let (high_equal, by_high) = (editor.compare(Compare::Eq, a[1], b[1]), editor.compare(op, a[1], b[1]));
    let by_low = editor.compare(op.with_sign(false), a[0], b[0]);
    editor.select(high_equal, by_low, by_high)
}

fn count_bits(editor: &mut Editor, op: Unary, value: Value) -> Value {
    let words = halves(editor, value);
    let [low, high] = words.map(|word| editor.emit(Op::Unary(op), Type::I32, Flags::NONE, &[word]));
    let both = editor.binary(Binary::Add, low, high);
    if op == Unary::Popcount {
        return both;
    }
    let high_is_zero = editor.compare_with(Compare::Eq, words[1], 0);
    editor.select(high_is_zero, both, high)
}

fn unary(editor: &mut Editor, op: Unary, value: Value) -> Pair {
    let [low, high] = halves(editor, value);
    if op == Unary::BitReverse {
        return [high, low].map(|word| editor.emit(Op::Unary(op), Type::I64, Flags::NONE, &[word]));
    }
    let sign = editor.binary_with(Binary::AShr, high, 63);
    let flipped = binary(editor, Binary::Xor, [low, high], [sign; 2]);
    binary(editor, Binary::Sub, flipped, [sign; 2])
}

fn binary(editor: &mut Editor, op: Binary, a: Pair, b: Pair) -> Pair {
    let mut extreme = |test| {
        let first = compare(editor, test, a, b);
        choose(editor, first, a, b)
    };
    match op {
        Binary::SMin => extreme(Compare::SLt),
        Binary::SMax => extreme(Compare::SGt),
        Binary::UMin => extreme(Compare::ULt),
        Binary::UMax => extreme(Compare::UGt),
        Binary::And | Binary::Or | Binary::Xor => [0, 1].map(|half| editor.binary(op, a[half], b[half])),
        Binary::Add | Binary::Sub => {
            let [low, high] = [0, 1].map(|half| editor.binary(op, a[half], b[half]));
            let carries = editor.compare(Compare::ULt, if op == Binary::Add { low } else { a[0] }, b[0]);
            let carry = editor.cast(Cast::ZExt, carries, Type::I64);
            [low, editor.binary(op, high, carry)]
        }
        Binary::Mul => {
            let mut high = editor.binary(Binary::UMulHigh, a[0], b[0]);
            for (x, y) in [(a[0], b[1]), (a[1], b[0])] {
                let cross = editor.binary(Binary::Mul, x, y);
                high = editor.binary(Binary::Add, high, cross);
            }
            [editor.binary(Binary::Mul, a[0], b[0]), high]
        }
        _ => unreachable!("there is no {op} of 128 bits"),
    }
}

/// Relies on a shift by 64 or more, which includes a negative one, shifting everything out.
fn shift(editor: &mut Editor, op: Binary, value: Value, amount: Value) -> Pair {
    let [low, high] = halves(editor, value);
    let (toward, away, logical, back) = match op {
        Binary::Shl => (high, low, Binary::Shl, Binary::LShr),
        _ => (low, high, Binary::LShr, Binary::Shl),
    };
    let excess = editor.binary_with(Binary::Add, amount, -64);
    let rest = editor.negate(excess);
    let (own, carried) = (editor.binary(logical, toward, amount), editor.binary(back, away, rest));
    let (near, far) = (editor.binary(Binary::Or, own, carried), editor.binary(op, away, excess));
    let is_far = editor.compare_with(Compare::UGe, amount, 64);
    let (toward, away) = (editor.select(is_far, far, near), editor.binary(op, away, amount));
    if op == Binary::Shl { [away, toward] } else { [toward, away] }
}
