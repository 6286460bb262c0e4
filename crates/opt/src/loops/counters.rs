//! Gives a loop that tests `base + i < n` or `4 * i < n` a counter for the left side. The passes that count iterations
//! then take it for what it is.

use super::groups::append;
use super::trips::{Test, extended, last_tests, step_of};
use super::{Nest, Shape};
use crate::Context;
use ir::{Binary, Body, Inst, Op, Type, Value};

const DEEPEST: u32 = 5;

pub fn run(_: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let mut changed = false;
    for shape in nest.shapes(body).into_iter().filter(|shape| shape.is_innermost()) {
        let tests = last_tests(body, shape);
        let narrow = |body: &Body, test: &Test| extended(body, test.tested).map_or(test.tested, |(narrow, _)| narrow);
        if shape.exits(body).len() > 1 || !tests.iter().all(|test| is_steady(body, shape, narrow(body, test), DEEPEST))
        {
            continue;
        }
        for test in tests {
            let value = narrow(body, &test);
            if body[shape.header].phis.iter().all(|&phi| phi != value && shape.incoming(body, phi).1 != value) {
                count(body, shape, test, value);
                changed = true;
            }
        }
    }
    changed
}

/// Whether each iteration adds the same to the value, which may wrap.
fn is_steady(body: &Body, shape: Shape, value: Value, depth: u32) -> bool {
    let operand = |value: Value| !shape.defines(value) || depth > 0 && is_steady(body, shape, value, depth - 1);
    let is_wide_enough = matches!(body[value].ty, Type::I32 | Type::I64);
    match (body[value].op, &body[value].args[..]) {
        _ if !shape.defines(value) || !is_wide_enough => false,
        (Op::Phi, _) if body[shape.header].phis.contains(&value) => {
            step_of(body, shape, value).is_some() && body[shape.incoming(body, value).1].op == Op::Binary(Binary::Add)
        }
        (Op::Binary(Binary::Add | Binary::Sub), &[a, b]) => operand(a) && operand(b),
        (Op::Binary(Binary::Mul), &[a, b]) => operand(a) && operand(b) && !(shape.defines(a) && shape.defines(b)),
        (Op::Binary(Binary::Shl), &[a, b]) => operand(a) && body.as_const(b).is_some(),
        _ => false,
    }
}

/// A steady value in the first iteration, and its step.
fn first_and_step(body: &mut Body, shape: Shape, value: Value) -> [Value; 2] {
    if !shape.defines(value) {
        return [value, body.constant(body[value].ty, 0)];
    }
    let Inst { op, ref args, .. } = body[value];
    let (Op::Binary(binary), &[a, b]) = (op, &args[..]) else {
        return [shape.incoming(body, value).0, step_of(body, shape, value).expect("a steady phi is a counter")];
    };
    let ([first_a, step_a], [first_b, step_b]) = (first_and_step(body, shape, a), first_and_step(body, shape, b));
    let steps = match binary {
        Binary::Add | Binary::Sub => [step_a, step_b],
        Binary::Mul if shape.defines(b) => [first_a, step_b],
        _ => [step_a, first_b],
    };
    [[first_a, first_b], steps].map(|args| append(body, shape.preheader, op, args))
}

/// Only the test takes the new counter. Other uses keep the promise that their value does not wrap.
fn count(body: &mut Body, shape: Shape, test: Test, value: Value) {
    let ([first, step], ty) = (first_and_step(body, shape, value), body[value].ty);
    let start = append(body, shape.preheader, Op::Binary(Binary::Sub), [first, step]);
    let phi = body.append(shape.header, Inst::new(Op::Phi, ty, &[start, start]));
    let (next, back) =
        (Inst::new(Op::Binary(Binary::Add), ty, &[phi, step]), body.pred_index(shape.header, shape.latch));
    let mut added = vec![body.values.push(next)];
    body[phi].args[back] = added[0];
    if test.tested != value {
        added.push(body.values.push(Inst::new(body[test.tested].op, Type::I64, &added)));
    }
    let side = usize::from(body.arg(test.comparison, 0) != test.tested);
    body[test.comparison].args[side] = added[added.len() - 1];
    let insts = &mut body[shape.nest.homes[test.comparison]].insts;
    let position = insts.iter().position(|&inst| inst == test.comparison).expect("a value is in its block");
    insts.splice(position..position, added);
}
