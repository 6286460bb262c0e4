//! Lets the two 16-bit halves of a word go round a loop apart, if each iteration would end by packing them.

use super::{Nest, Shape};
use crate::Context;
use ir::{Binary, Block, Body, Cast, Inst, Op, Type, Value};

pub fn run(_: Context, body: &mut Body) -> bool {
    let is_packed = |body: &Body, value: Value| {
        let word = if body[value].op == Op::Cast(Cast::Bits) { body[value].args[0] } else { value };
        body[word].op == Op::Concat && body[word].ty == Type::I32
    };
    let phis = body.blocks.values().flat_map(|block| &block.phis);
    let has_any = phis.flat_map(|&phi| &body[phi].args).any(|&arg| is_packed(body, arg));
    let Some(nest) = has_any.then(|| Nest::new(body)).flatten() else { return false };
    let mut changed = false;
    for shape in nest.shapes(body) {
        for phi in body[shape.header].phis.clone() {
            if is_packed(body, shape.incoming(body, phi).1) {
                split(body, shape, phi);
                changed = true;
            }
        }
    }
    changed
}

fn halves(body: &mut Body, block: Block, value: Value) -> [Value; 2] {
    let (is_float, sixteen) = (body[value].ty.is_float(), body.constant(Type::I32, 16));
    let mut emit = |op, ty, args: &[Value]| {
        let new = body.values.push(Inst::new(op, ty, args));
        body.insert_before_terminator(block, new);
        new
    };
    let word = if is_float { emit(Op::Cast(Cast::Bits), Type::I32, &[value]) } else { value };
    [word, emit(Op::Binary(Binary::LShr), Type::I32, &[word, sixteen])]
        .map(|part| emit(Op::Cast(Cast::Trunc), Type::I16, &[part]))
}

fn split(body: &mut Body, shape: Shape, phi: Value) {
    let [first, second] = [0, 1].map(|edge| halves(body, body[shape.header].preds[edge], body[phi].args[edge]));
    let parts =
        [0, 1].map(|half| body.append(shape.header, Inst::new(Op::Phi, Type::I16, &[first[half], second[half]])));
    let mut packing = vec![phi];
    let mut whole = Inst::new(Op::Concat, Type::I32, &parts);
    if body[phi].ty.is_float() {
        packing.insert(0, body.values.push(whole));
        whole = Inst::new(Op::Cast(Cast::Bits), Type::F32, &packing[..1]);
    }
    body[phi] = whole;
    body[shape.header].phis.retain(|&other| other != phi);
    body[shape.header].insts.splice(0..0, packing);
}
