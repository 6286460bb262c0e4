//! Turns copies and fills into loads and stores: a straight run for a short one, and otherwise a loop.

use crate::editor::{Editor, Mode, sweep};
use crate::{Context, inline};
use base::HashMap;
use ir::{Access, Align, Binary, Body, Builder, Compare, Flags, Op, Signature, Space, Type, Value};

/// The most accesses, after vectorising, in a straight run.
const LONGEST_RUN: u64 = 32;

pub fn expand(context: Context, body: &mut Body) {
    for block in body.blocks.values_mut() {
        block.insts.retain(|&value| body.values[value].op != Op::Forget);
    }
    if !body.all_values().any(|value| is_block(body[value].op)) {
        return;
    }
    let mut loops: HashMap<(Op, Align), Body> = HashMap::default();
    sweep(context, body, Mode::Literal, &mut |editor: &mut Editor, value: Value| {
        if is_block(editor.body[value].op) && !straight_run(editor, value) {
            loops.entry(loop_kind(editor.body, value)).or_insert_with_key(|&(op, unit)| build_loop(op, unit));
        }
    });
    inline::expand(body, None, &mut |body, value| {
        is_block(body[value].op).then(|| (&loops[&loop_kind(body, value)], None))
    });
}

fn is_block(op: Op) -> bool {
    matches!(op, Op::Copy { .. } | Op::Fill(_))
}

fn accesses(op: Op) -> (Access, Option<Access>) {
    match op {
        Op::Copy { to, from, .. } => (to, Some(from)),
        Op::Fill(to) => (to, None),
        _ => unreachable!("{op:?} is neither a copy nor a fill"),
    }
}

fn common_align(op: Op) -> Align {
    let (to, from) = accesses(op);
    from.map_or(to.align, |from| from.align.min(to.align)).min(Align::new(16))
}

/// The operation, and the bytes that each iteration moves.
fn loop_kind(body: &Body, value: Value) -> (Op, Align) {
    (body[value].op, common_align(body[value].op).at(body.as_const(body.arg(value, 2)).unwrap_or(1)))
}

/// The offsets and types of the accesses that cover `size` bytes.
fn chunks(size: u64, align: Align) -> impl Iterator<Item = (u64, Type)> {
    let at = move |offset: u64| {
        let bytes = align.bytes().min(8).min(1 << size.checked_sub(offset)?.checked_ilog2()?);
        Some((offset, Type::int_of_size(bytes)?))
    };
    std::iter::successors(at(0), move |&(offset, ty)| at(offset + ty.size()))
}

fn straight_run(editor: &mut Editor, value: Value) -> bool {
    let inst = editor.body[value].clone();
    let ((to, from), align) = (accesses(inst.op), common_align(inst.op));
    // A function's parameter can only be read at constant offsets.
    let is_param = from.is_some_and(|from| from.space == Space::Param);
    let Some(size) = editor.body.as_const(inst.args[2]).filter(|&size| is_param || size <= LONGEST_RUN * align.bytes())
    else {
        return false;
    };
    let fetch = |(offset, ty)| match from {
        Some(from) => (offset, editor.load_at(inst.args[1], from, offset, ty)),
        None => (offset, editor.splat(inst.args[1], ty)),
    };
    // Words suit what the values are usually used as, and the vectoriser joins them again.
    let unit = if is_param { align } else { align.min(Align::new(4)) };
    for (offset, data) in chunks(size, unit).map(fetch).collect::<Vec<_>>() {
        editor.store_at(inst.args[0], to, offset, data);
    }
    editor.body.remove(value);
    true
}

/// A body that takes the operands of `op`.
fn build_loop(op: Op, unit: Align) -> Body {
    let (to, from) = accesses(op);
    let signature =
        Signature::of(&[Type::PTR, if from.is_some() { Type::PTR } else { Type::I8 }, Type::I64], Type::Void);
    let mut builder = Builder::new(&signature, Default::default());
    let [destination, source, size] = [0, 1, 2].map(|index| builder.param(index));
    let [zero, step] = [0, unit.bytes()].map(|bytes| builder.int(Type::I64, bytes.into()));
    let (repeat, done) = (builder.new_block(), builder.new_block());
    let is_empty = builder.compare(Compare::Eq, size, zero);
    builder.branch(is_empty, done, repeat);
    builder.switch_to(repeat);
    let moved = builder.inst(Op::Phi, Type::I64, Flags::NONE, &[zero]);
    let next = builder.binary(Binary::Add, moved, step);
    builder.body[moved].args.push(next);
    let mut offset = moved;
    if let Op::Copy { may_overlap: true, .. } = op {
        let (is_forward, from_end) =
            (builder.compare(Compare::ULe, destination, source), builder.binary(Binary::Sub, size, next));
        offset = builder.select(is_forward, moved, from_end);
    }
    let at = |access: Access, within| Access { align: unit.at(within), ..access };
    let fetch = |(within, ty): (u64, Type)| {
        let Some(from) = from else {
            let (wide, ones) = (builder.resize(source, ty, false), builder.int(ty, (u64::MAX / 0xff).into()));
            return (within, builder.binary(Binary::Mul, wide, ones));
        };
        let address = builder.ptr_add(source, offset);
        let address = builder.offset(address, within as i64);
        (within, builder.load(ty, address, at(from, within)))
    };
    for (within, data) in chunks(unit.bytes(), unit).map(fetch).collect::<Vec<_>>() {
        let address = builder.ptr_add(destination, offset);
        let address = builder.offset(address, within as i64);
        builder.store(address, data, at(to, within));
    }
    let goes_on = builder.compare(Compare::ULt, next, size);
    builder.branch(goes_on, repeat, done);
    builder.switch_to(done);
    builder.ret(None);
    builder.finish()
}
