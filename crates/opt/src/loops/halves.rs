//! Lets the halves of a value reach a join apart, if they would be packed only for that.

use super::Nest;
use crate::Context;
use ir::{Binary, Block, Body, Cast, Inst, Op, Type, Value};

/// The 16-bit halves of a word that goes round a loop.
pub fn run(_: Context, body: &mut Body) -> bool {
    let phis = body.blocks.values().flat_map(|block| &block.phis);
    let has_any = phis.flat_map(|&phi| &body[phi].args).any(|&arg| packed(body, arg, Type::I32).is_some());
    let Some(nest) = has_any.then(|| Nest::new(body)).flatten() else { return false };
    let mut changed = false;
    for shape in nest.shapes(body) {
        for phi in body[shape.header].phis.clone() {
            if packed(body, shape.incoming(body, phi).1, Type::I32).is_some() {
                split(body, shape.header, phi, [Type::I32, Type::I16]);
                changed = true;
            }
        }
    }
    changed
}

/// The words of a 64-bit value of which one path replaces only one. ptxas before 13.2 may take the other's register for free.
pub fn of_wide_values(_: Context, body: &mut Body) -> bool {
    let is_kept = |&word: &Value| body[without_cast(body, word)].op == Op::Cast(Cast::Trunc);
    let replaces_one = |&arg: &Value| packed(body, arg, Type::I64).is_some_and(|words| words.iter().any(is_kept));
    let phis = body.blocks.iter().flat_map(|(id, block)| block.phis.iter().map(move |&phi| (id, phi)));
    let found: Vec<_> = phis.filter(|&(_, phi)| body[phi].args.iter().any(replaces_one)).collect();
    for &(block, phi) in &found {
        split(body, block, phi, [Type::I64, Type::I32]);
    }
    !found.is_empty()
}

fn without_cast(body: &Body, value: Value) -> Value {
    if body[value].op == Op::Cast(Cast::Bits) { body[value].args[0] } else { value }
}

fn packed(body: &Body, value: Value, ty: Type) -> Option<&[Value]> {
    let whole = &body[without_cast(body, value)];
    (whole.op == Op::Concat && whole.ty == ty).then_some(&whole.args)
}

fn halves(body: &mut Body, block: Block, value: Value, [whole, half]: [Type; 2]) -> [Value; 2] {
    let (is_integer, distance) = (body[value].ty == whole, body.constant(Type::I32, half.bits().into()));
    let mut emit = |op, ty, args: &[Value]| {
        let new = body.values.push(Inst::new(op, ty, args));
        body.insert_before_terminator(block, new);
        new
    };
    let bits = if is_integer { value } else { emit(Op::Cast(Cast::Bits), whole, &[value]) };
    [bits, emit(Op::Binary(Binary::LShr), whole, &[bits, distance])]
        .map(|part| emit(Op::Cast(Cast::Trunc), half, &[part]))
}

fn split(body: &mut Body, block: Block, phi: Value, types @ [whole, half]: [Type; 2]) {
    let edges = 0..body[block].preds.len();
    let incoming: Vec<_> =
        edges.map(|edge| halves(body, body[block].preds[edge], body[phi].args[edge], types)).collect();
    let parts = [0, 1].map(|index| {
        let args: Vec<_> = incoming.iter().map(|halves| halves[index]).collect();
        body.append(block, Inst::new(Op::Phi, half, &args))
    });
    let mut packing = vec![phi];
    let mut packed = Inst::new(Op::Concat, whole, &parts);
    if body[phi].ty != whole {
        packing.insert(0, body.values.push(packed));
        packed = Inst::new(Op::Cast(Cast::Bits), body[phi].ty, &packing[..1]);
    }
    body[phi] = packed;
    body[block].phis.retain(|&other| other != phi);
    body[block].insts.splice(0..0, packing);
}
