//! Gives an address that moves steadily a pointer of its own, which each iteration advances. With a constant stride
//! that only pays in a small loop: ptxas unrolls those further, and can fold offsets into a pointer but not an index.

use super::affine::Affine;
use super::{Nest, Shape};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::editor::{Editor, Hooks, Mode, sweep_with};
use base::HashMap;
use ir::{Binary, Block, Body, Inst, Op, Type, Unroll, Value};

/// Each pointer holds two registers.
const MOST_POINTERS: usize = 8;
const SMALL_LOOP: u32 = 40;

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
        let Some(offset) = Affine::of(editor, shape, offset, false).filter(is_worthwhile) else {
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
            let [start, step] = offset.emit(editor, &mut Vec::new());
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
