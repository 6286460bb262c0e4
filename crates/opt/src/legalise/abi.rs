//! Makes calls and returns pass aggregates as scalars, and gives the function's own aggregates their storage.

use crate::Context;
use crate::editor::{Editor, Mode, sweep};
use ir::{Access, Align, Args, Block, Body, Flags, Inst, Op, Passing, Signature, SlotData, Space, Symbol, Type, Value};

pub fn pass_in_pieces(context: Context, body: &mut Body) {
    let signature = &context.function.signature;
    for (index, param) in (0..).zip(&signature.params) {
        if let (Passing::Bytes { size, align }, Some(old)) =
            (param.passing, body.find_leaf(Op::Param(index), Type::PTR))
        {
            let is_in_place = param.grid_constant && context.function.kernel.is_some() && context.target.arch.sm >= 70;
            let new = if is_in_place {
                address(body, Symbol::Param(index), Space::Generic)
            } else {
                own_copy(body, index, size, align)
            };
            body.replace(old, new);
        }
    }
    let mut result = None;
    if let Some(Passing::Bytes { size, align }) = signature.result {
        let storage = new_slot(body, size, align);
        body.find_leaf(Op::Param(signature.params.len() as u32), Type::PTR)
            .into_iter()
            .for_each(|old| body.replace(old, storage));
        result = signature.result.map(|passing| (passing, storage));
    }
    body.passes_pieces = true;
    if result.is_none() && !body.all_values().any(|value| matches!(body[value].op, Op::Call(..) | Op::CallIndirect(_)))
    {
        return body.sweep();
    }
    sweep(
        context,
        body,
        Mode::Literal,
        &mut |editor: &mut Editor, value: Value| match (editor.body[value].op, result) {
            (Op::Return, Some((passing, storage))) => editor.body[value].args = pieces(editor, passing, storage),
            (Op::Call(callee, _), _) => {
                editor.body[value].op = Op::Call(callee, context.module.functions[callee].effects);
                call(editor, value, &context.module.functions[callee].signature);
            }
            (Op::CallIndirect(signature), _) => call(editor, value, &context.module.signatures[signature]),
            _ => {}
        },
    );
}

fn address(body: &mut Body, symbol: Symbol, space: Space) -> Value {
    body.leaf(Op::Address(symbol, space), Type::PTR)
}

fn new_slot(body: &mut Body, size: u64, align: Align) -> Value {
    let slot = body.slots.push(SlotData { size, align });
    address(body, Symbol::Slot(slot), Space::Generic)
}

fn own_copy(body: &mut Body, index: u32, size: u64, align: Align) -> Value {
    let args = [
        new_slot(body, size, align),
        address(body, Symbol::Param(index), Space::Param),
        body.constant(Type::I64, size),
    ];
    let to = Access::aligned(align);
    let op = Op::Copy { to, from: Access { space: Space::Param, ..to }, may_overlap: false };
    let copy = body.values.push(Inst::new(op, Type::Void, &args));
    body[Block::ENTRY].insts.insert(0, copy);
    args[0]
}

fn pieces(editor: &mut Editor, passing: Passing, value: Value) -> Args {
    let Passing::Bytes { align, .. } = passing else { return [value].into_iter().collect() };
    passing.pieces().map(|(offset, ty)| editor.load_at(value, Access::aligned(align), offset, ty)).collect()
}

fn call(editor: &mut Editor, call: Value, signature: &Signature) {
    let Inst { op, args: old, .. } = editor.body[call].clone();
    let mut args: Args =
        signature.params.iter().zip(&old).flat_map(|(param, &arg)| pieces(editor, param.passing, arg)).collect();
    args.extend(old.last().copied().filter(|_| matches!(op, Op::CallIndirect(_))));
    let Some(passing @ Passing::Bytes { align, .. }) = signature.result else {
        editor.body[call].args = args;
        return;
    };
    let tuple = editor.emit(op, Type::Tuple, Flags::NONE, &args);
    for (index, (offset, ty)) in (0..).zip(passing.pieces()) {
        let piece = editor.emit(Op::Result(index), ty, Flags::NONE, &[tuple]);
        editor.store_at(old[signature.params.len()], Access::aligned(align), offset, piece);
    }
    editor.body.remove(call);
}
