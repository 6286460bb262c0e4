//! Hands what an iteration stores to the next one, which would load it. Unlike `promote` this leaves the store in the
//! loop, so it also serves `*sum += a[i]` where `a` may overlap `sum`.

use super::{Nest, Shape};
use crate::Context;
use crate::analysis::origins::{Origins, Place, is_write};
use ir::{Block, Body, Inst, Op, Value};

/// Each holds a register for the whole loop.
const MOST_VALUES: usize = 16;
const MOST_WRITES: usize = 64;

struct Carried {
    load: Value,
    stored: Value,
    block: Block,
    preheader: Block,
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let mut shapes = nest.shapes(body);
    shapes.retain(|shape| shape.blocks.len() == 1 && shape.stores_to_fixed_place(body));
    if shapes.is_empty() {
        return false;
    }
    let origins = Origins::new(context, body);
    let found: Vec<Carried> = shapes.into_iter().flat_map(|shape| find(body, shape, &origins)).collect();
    for &Carried { load, stored, block, preheader } in &found {
        let first = body.values.push(body[load].clone());
        body.insert_before_terminator(preheader, first);
        let mut operands = [stored; 2];
        operands[body.pred_index(block, preheader)] = first;
        let phi = body.append(block, Inst::new(Op::Phi, body[load].ty, &operands));
        body.replace(load, phi);
    }
    if !found.is_empty() {
        body.sweep();
    }
    !found.is_empty()
}

fn find(body: &Body, shape: Shape, origins: &Origins) -> Vec<Carried> {
    let insts = &body[shape.header].insts;
    let writes: Vec<usize> = (0..insts.len()).filter(|&index| is_write(body[insts[index]].op)).collect();
    let carried = |(position, &load): (usize, &Value)| {
        let is_fixed = matches!(body[load].op, Op::Load(_)) && !shape.defines(body[load].args[0]);
        let place = Place::read_by(body, load).filter(|_| is_fixed && writes.len() <= MOST_WRITES)?;
        let footprint = origins.footprint(body, place);
        let reaching = || writes.iter().copied().filter(|&index| origins.may_write(body, insts[index], &footprint));
        let last = insts[reaching().next_back()?];
        let (Op::Store(_), &[_, stored]) = (body[last].op, &body[last].args[..]) else { return None };
        let is_exact = Place::written_by(body, last) == Some(place) && body[stored].ty == body[load].ty;
        (is_exact && reaching().next()? > position).then_some(Carried {
            load,
            stored,
            block: shape.header,
            preheader: shape.preheader,
        })
    };
    insts.iter().enumerate().filter_map(carried).take(MOST_VALUES).collect()
}
