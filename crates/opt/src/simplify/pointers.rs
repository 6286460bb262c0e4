//! Addresses, and accesses through addresses that are known.

use crate::analysis::origins::{split_offset, strip_offsets};
use crate::editor::Editor;
use ir::{Access, Align, Binary, Compare, Inst, Op, Space, Storage, Symbol, Type, Value};
use std::cmp::Ordering;

pub fn offset(editor: &mut Editor, base: Value, offset: Value) -> Option<Value> {
    match (editor.as_binary_with(Binary::PtrAdd, base), editor.body.as_signed(offset)) {
        (_, Some(0)) => Some(base),
        (Some((root, inner)), Some(outer)) => Some(editor.binary_with(Binary::PtrAdd, root, inner.wrapping_add(outer))),
        (Some((root, constant)), None) => {
            let moved = editor.binary(Binary::PtrAdd, root, offset);
            Some(editor.binary_with(Binary::PtrAdd, moved, constant))
        }
        _ => editor.as_binary(Binary::Sub, offset).filter(|&(_, start)| start == base).map(|(end, _)| end),
    }
}

fn symbol_of(editor: &Editor, address: Value) -> Option<Symbol> {
    if let Op::Address(symbol, Space::Generic) = editor.body[address].op { Some(symbol) } else { None }
}

/// For a test of equality, any order but `Equal` means that the pointers differ.
pub fn order(editor: &Editor, is_equality: bool, a: Value, b: Value) -> Option<Ordering> {
    let ((first, x), (second, y)) = (split_offset(editor.body, a), split_offset(editor.body, b));
    let is_near = |offset: i64| i32::try_from(offset).is_ok();
    if first == second && (is_equality || is_near(x) && is_near(y) && editor.ty(a) == Type::PTR) {
        return Some(x.cmp(&y));
    }
    let is_null_test = editor.body.as_const(b) == Some(0) && is_near(x) && symbol_of(editor, first).is_some();
    let is_inside = |base, offset: i64| match symbol_of(editor, base) {
        Some(Symbol::Slot(slot)) => (offset as u64) < editor.body.slots[slot].size,
        Some(Symbol::Global(id)) => {
            let global = &editor.context.module.globals[id];
            global.storage != Storage::DynamicShared && (offset as u64) < global.size
        }
        symbol => symbol.is_some() && offset == 0,
    };
    (is_equality && (is_null_test || is_inside(first, x) && is_inside(second, y))).then_some(Ordering::Greater)
}

/// Two pointers from one base compare as their offsets do, which are often the same in every thread.
pub fn compare_offsets(editor: &mut Editor, op: Compare, a: Value, b: Value) -> Option<Value> {
    let ((first, x), (second, y)) = (split_offset(editor.body, a), split_offset(editor.body, b));
    let (op, offset, constant) =
        match (editor.as_binary(Binary::PtrAdd, first), editor.as_binary(Binary::PtrAdd, second)) {
            (Some((base, offset)), _) if base == second => (op, offset, y.checked_sub(x)?),
            (_, Some((base, offset))) if base == first => (op.swapped(), offset, x.checked_sub(y)?),
            _ => return None,
        };
    Some(editor.compare_with(op.with_sign(true), offset, constant))
}

pub fn access(editor: &mut Editor, inst: &mut Inst) -> Option<Value> {
    let (&first, &last) = (inst.args.first()?, inst.args.last()?);
    let raise = |access: &mut Access, address| {
        access.align = access.align.max(Align::new(1 << editor.facts(address).trailing_zeros().min(4)));
    };
    match &mut inst.op {
        Op::Load(access) if !access.volatile => {
            raise(access, first);
            return immutable_data(editor, first, inst.ty);
        }
        Op::Store(access) | Op::Fill(access) => raise(access, first),
        Op::Copy { to, from, .. } => {
            raise(to, first);
            raise(from, inst.args[1]);
        }
        // The variable has an object of its own, which must be seen to be kept in registers.
        Op::Restrict if symbol_of(editor, strip_offsets(editor.body, first)).is_some() => return Some(first),
        Op::ToSpace(space) if editor.body[first].op == Op::ToGeneric(*space) => return Some(editor.body.arg(first, 0)),
        Op::IsSpace(space) if *space != Space::Param && *space != Space::Global => {
            let home = editor.context.module.space_of(symbol_of(editor, strip_offsets(editor.body, first))?);
            return (home != Space::Param).then(|| editor.int(Type::I1, (home == *space).into()));
        }
        Op::CallIndirect(signature) => {
            let module = editor.context.module;
            let Symbol::Function(callee) = symbol_of(editor, last)? else { return None };
            let (wanted, actual) = (&module.signatures[*signature], &module.functions[callee].signature);
            let passings =
                |signature: &ir::Signature| signature.params.iter().map(|param| param.passing).collect::<Vec<_>>();
            if wanted.result == actual.result && passings(wanted) == passings(actual) {
                inst.op = Op::Call(callee, ir::Effects::ALL);
                inst.args.pop();
            }
        }
        _ => {}
    }
    None
}

fn immutable_data(editor: &mut Editor, address: Value, ty: Type) -> Option<Value> {
    let (base, offset) = split_offset(editor.body, address);
    let Op::Address(Symbol::Global(id), _) = editor.body[base].op else { return None };
    let global = &editor.context.module.globals[id];
    let data = global.initializer.as_ref().filter(|_| global.immutable)?;
    let bytes =
        u64::try_from(offset).ok().map(|start| start..start + ty.size()).filter(|bytes| bytes.end <= global.size)?;
    if let Some(at) = data.relocations.iter().find(|at| at.offset < bytes.end && bytes.start < at.offset + 8) {
        let target = (at.offset == bytes.start && ty == Type::PTR)
            .then(|| editor.body.leaf(Op::Address(at.target, Space::Generic), ty))?;
        return Some(editor.binary_with(Binary::PtrAdd, target, at.addend));
    }
    let bits = bytes.rev().fold(0, |bits, at| bits << 8 | u64::from(data.bytes.get(at as usize).copied().unwrap_or(0)));
    Some(editor.body.constant(ty, bits))
}
