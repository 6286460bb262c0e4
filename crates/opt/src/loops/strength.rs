//! Gives an address that moves steadily a pointer of its own, which each iteration advances. With a constant stride
//! that only pays in a small loop: ptxas unrolls those further, and can fold offsets into a pointer but not an index.

use super::{Nest, Shape};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::editor::{Editor, Hooks, Mode, sweep_with};
use base::HashMap;
use ir::{Binary, Block, Body, Inst, Op, Type, Unroll, Value};

/// Each pointer holds two registers.
const MOST_POINTERS: usize = 8;
const SMALL_LOOP: u32 = 40;
const DEEPEST: u32 = 8;

/// A value that changes by the same amount in each iteration, as a tree over values that the loop leaves alone.
enum Affine {
    Steady(Operand),
    Counter { start: Operand, step: Operand },
    Sum(Binary, Box<Affine>, Box<Affine>),
    Product(Box<Affine>, Operand),
    Scaled(Box<Affine>, i64),
}

/// A value, and whether it is signed.
type Operand = (Value, bool);

impl Affine {
    fn moves(&self) -> bool {
        match self {
            Affine::Steady(_) => false,
            Affine::Counter { .. } => true,
            Affine::Sum(_, a, b) => a.moves() || b.moves(),
            Affine::Product(inner, _) | Affine::Scaled(inner, _) => inner.moves(),
        }
    }

    fn has_variable_step(&self) -> bool {
        match self {
            Affine::Steady(_) | Affine::Counter { .. } => false,
            Affine::Sum(_, a, b) => a.has_variable_step() || b.has_variable_step(),
            Affine::Product(inner, _) => inner.moves(),
            Affine::Scaled(inner, _) => inner.has_variable_step(),
        }
    }

    fn has_constant_counters(&self, body: &Body) -> bool {
        match self {
            Affine::Steady(_) => true,
            Affine::Counter { step, .. } => body.as_const(step.0).is_some(),
            Affine::Sum(_, a, b) => a.has_constant_counters(body) && b.has_constant_counters(body),
            Affine::Product(inner, _) | Affine::Scaled(inner, _) => inner.has_constant_counters(body),
        }
    }

    /// The first value and the step, in 64 bits.
    fn emit(&self, editor: &mut Editor) -> [Value; 2] {
        let widen = |editor: &mut Editor, (value, signed): Operand| {
            editor.resize(editor.body.resolve(value), Type::I64, signed)
        };
        match self {
            Affine::Steady(value) => [widen(editor, *value), editor.int(Type::I64, 0)],
            Affine::Counter { start, step } => [widen(editor, *start), widen(editor, *step)],
            Affine::Sum(op, a, b) => {
                let (a, b) = (a.emit(editor), b.emit(editor));
                [0, 1].map(|part| editor.binary(*op, a[part], b[part]))
            }
            Affine::Product(inner, factor) => {
                let factor = widen(editor, *factor);
                inner.emit(editor).map(|part| editor.binary(Binary::Mul, part, factor))
            }
            Affine::Scaled(inner, factor) => {
                inner.emit(editor).map(|part| editor.binary_with(Binary::Mul, part, *factor))
            }
        }
    }
}

/// A narrow value must be known not to wrap, since its steps are added up in 64 bits.
fn affine(editor: &Editor, shape: Shape, (value, signed): Operand, depth: u32) -> Option<Affine> {
    let body = &*editor.body;
    if !shape.defines(value) {
        return Some(Affine::Steady((value, signed)));
    }
    let signed = signed || editor.is_non_negative(value);
    let inner = |operand| affine(editor, shape, operand, depth.checked_sub(1)?).map(Box::new);
    let is_exact = |value| editor.ty(value) == Type::I64 || editor.is_exact(value, signed);
    if let Some((narrow, is_signed)) = editor.as_extension(value) {
        return inner((narrow, is_signed))
            .filter(|_| signed || !is_signed || editor.ty(value) == Type::I64)
            .map(|tree| *tree);
    }
    if body[shape.header].phis.contains(&value) {
        let (start, next) = shape.incoming(body, value);
        let (a, b) = editor
            .as_binary(Binary::Add, next)
            .filter(|_| editor.ty(value) == Type::I64 || signed && body[next].flags.intersects(ir::Flags::NSW))?;
        let step = if a == value { b } else { Some(a).filter(|_| b == value)? };
        return (!shape.defines(step)).then_some(Affine::Counter { start: (start, signed), step: (step, signed) });
    }
    let (Op::Binary(op), &[a, b]) = (body[value].op, &body[value].args[..]) else { return None };
    match (op, editor.as_scaled(value)) {
        _ if !is_exact(value) => None,
        (_, Some((_, factor))) if signed || factor > 0 => Some(Affine::Scaled(inner((a, signed))?, factor)),
        (Binary::Add | Binary::Sub, _) => Some(Affine::Sum(op, inner((a, signed))?, inner((b, signed))?)),
        (Binary::Mul, _) => match (*inner((a, signed))?, *inner((b, signed))?) {
            (varying, Affine::Steady(factor)) | (Affine::Steady(factor), varying) => {
                Some(Affine::Product(Box::new(varying), factor))
            }
            _ => None,
        },
        _ => None,
    }
}

/// An address that becomes a phi.
struct Pointer {
    address: Value,
    offset: Affine,
    header: Block,
    latch: Block,
}

/// Pointers by the preheader of their loop.
#[derive(Default)]
struct Pointers {
    planned: HashMap<Block, Vec<Pointer>>,
}

pub fn reduce(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let (shapes, mut pointers) = (nest.shapes(body), Pointers::default());
    let is_small = |shape: &Shape| {
        shape.is_innermost()
            && body[shape.header].unroll != Unroll::By(1)
            && cost_of_blocks(context.module, body, shape.blocks) <= SMALL_LOOP
    };
    let is_small: Vec<bool> = shapes.iter().map(is_small).collect();
    sweep_with(context, body, &nest.dominators, Mode::Literal, &mut |editor: &mut Editor, address: Value| {
        let Some(shape) = nest.loops.innermost(editor.block).map(|id| shapes[id.index()]) else { return };
        let is_candidate = |&(base, _): &(Value, Value)| editor.ty(address) == Type::I64 && !shape.defines(base);
        let Some((_, offset)) = editor.as_binary(Binary::PtrAdd, address).filter(is_candidate) else { return };
        let is_worthwhile = |tree: &Affine| {
            tree.has_variable_step()
                || is_small[shape.id.index()] && shape.defines(offset) && tree.has_constant_counters(editor.body)
        };
        let Some(offset) = affine(editor, shape, (offset, true), DEEPEST).filter(is_worthwhile) else {
            return;
        };
        let planned = pointers.planned.entry(shape.preheader).or_default();
        planned.extend((planned.len() < MOST_POINTERS).then_some(Pointer {
            address,
            offset,
            header: shape.header,
            latch: shape.latch,
        }));
    });
    if pointers.planned.is_empty() {
        return false;
    }
    sweep_with(context, body, &nest.dominators, Mode::Literal, &mut pointers);
    true
}

impl Hooks for Pointers {
    fn visit(&mut self, editor: &mut Editor, value: Value) {
        if !editor.body[value].op.is_terminator() {
            return;
        }
        for Pointer { address, offset, header, latch } in self.planned.remove(&editor.block).unwrap_or_default() {
            let [start, step] = offset.emit(editor);
            let first = editor.binary(Binary::PtrAdd, editor.body.arg(address, 0), start);
            let phi = editor.body.append(header, Inst::new(Op::Phi, Type::PTR, &[first, first]));
            let next = editor.body.values.push(Inst::new(Op::Binary(Binary::PtrAdd), Type::PTR, &[phi, step]));
            editor.body.insert_before_terminator(latch, next);
            let index = editor.body.pred_index(header, latch);
            editor.body[phi].args[index] = next;
            editor.body.replace(address, phi);
        }
    }
}
