//! Moves a loop's test from its top to its bottom, behind a copy of the test. The body then runs at least once,
//! which lets loads be hoisted, and each iteration takes one branch.

use super::trips::step_of;
use super::{Nest, Shape};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::duplicate::{Duplicate, restore_ssa, route_through_slots};
use base::HashMap;
use ir::{Binary, Block, Body, Cast, Effects, Flags, Inst, Module, Op, Ternary, Unary, Value};

const LARGEST_TEST: u32 = 24;

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let chosen: Vec<(Shape, Block)> = nest
        .shapes(body)
        .into_iter()
        .filter_map(|shape| Some((shape, new_header(context.module, body, shape)?)))
        .collect();
    if chosen.is_empty() {
        return false;
    }
    for &(shape, first) in &chosen {
        fuse_carried_products(body, shape);
        recompute_indices(body, shape, first);
    }
    route_through_slots(body, chosen.iter().map(|(shape, _)| &shape.blocks[..1]));
    for (shape, first) in chosen {
        body[first].unroll = std::mem::take(&mut body[shape.header].unroll);
        Duplicate::for_edge(body, &[shape.header], shape.preheader);
    }
    restore_ssa(context, body);
    true
}

fn new_header(module: &Module, body: &Body, shape: Shape) -> Option<Block> {
    let [a, b] = body[shape.header].succs[..] else { return None };
    let inside = if shape.contains(a) { a } else { b };
    let is_convergent =
        body[shape.header].insts.iter().any(|&value| body[value].op.effects().intersects(Effects::CONVERGENT));
    let tests_at_top =
        shape.contains(a) != shape.contains(b) && body[shape.latch].succs.iter().all(|&succ| shape.contains(succ));
    (tests_at_top && !is_convergent && cost_of_blocks(module, body, &[shape.header]) <= LARGEST_TEST).then_some(inside)
}

/// An index that the test computes from a counter would come round as a phi, which hides that addresses move steadily.
fn recompute_indices(body: &mut Body, shape: Shape, first: Block) {
    let is_counter = |&&phi: &&Value| {
        step_of(body, shape, phi).is_some() && shape.nest.homes[shape.incoming(body, phi).1] != shape.header
    };
    let mut twins: HashMap<Value, Value> =
        body[shape.header].phis.iter().filter(is_counter).map(|&phi| (phi, phi)).collect();
    let mut added = Vec::new();
    for value in body[shape.header].insts.clone() {
        use Binary::{Add, Mul, Shl, Sub};
        let mut twin = body[value].clone();
        let is_index = matches!(twin.op, Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(Cast::SExt | Cast::ZExt));
        let mut varying = twin.args.iter_mut().filter(|arg| shape.defines(**arg));
        if let (true, Some(arg), None) = (is_index, varying.next(), varying.next())
            && let Some(&known) = twins.get(arg)
        {
            *arg = known;
            added.push(body.values.push(twin));
            twins.insert(value, added[added.len() - 1]);
        }
    }
    if added.is_empty() {
        return;
    }
    for user in shape.blocks[1..].iter().flat_map(|&block| &body[block].insts).copied().collect::<Vec<_>>() {
        body[user].args.iter_mut().for_each(|arg| *arg = *twins.get(arg).unwrap_or(arg));
    }
    body[first].insts.splice(..0, added);
}

/// A product in the test that the body also adds would come round as a phi, where it can no longer be fused.
fn fuse_carried_products(body: &mut Body, shape: Shape) {
    for product in body[shape.header].insts.clone().into_iter().rev() {
        let flags = body[product].flags;
        if body[product].op != Op::Binary(Binary::FMul) || !flags.intersects(Flags::CONTRACT) {
            continue;
        }
        let users: Vec<Value> = body.all_values().filter(|&value| body[value].args.contains(&product)).collect();
        let can_fuse = |&user: &Value| {
            let Inst { op, args, flags: own, .. } = &body[user];
            matches!(op, Op::Binary(Binary::FAdd | Binary::FSub))
                && *own == flags
                && args[0] != args[1]
                && shape.defines(user)
        };
        if users.iter().all(can_fuse) && users.iter().any(|&user| shape.nest.homes[user] != shape.header) {
            users.into_iter().for_each(|sum| fuse(body, shape.nest.homes[sum], sum, product));
        }
    }
}

fn fuse(body: &mut Body, block: Block, sum: Value, product: Value) {
    let Inst { op, ty, flags, site, .. } = body[sum];
    let is_first = body[sum].args[0] == product;
    let mut args = [body[product].args[0], body[product].args[1], body[sum].args[usize::from(is_first)]];
    if op == Op::Binary(Binary::FSub) {
        let negated = &mut args[if is_first { 2 } else { 0 }];
        *negated = body.values.push(Inst { site, ..Inst::new(Op::Unary(Unary::FNeg), ty, &[*negated]) });
        let at = body[block].insts.iter().position(|&value| value == sum).unwrap_or(0);
        body[block].insts.insert(at, *negated);
    }
    body[sum] = Inst { site, flags: flags & Flags::FTZ, ..Inst::new(Op::Ternary(Ternary::Fma), ty, &args) };
}
