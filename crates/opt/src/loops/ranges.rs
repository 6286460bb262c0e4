//! Bounds for values that go round a loop. A sweep meets a phi before what comes back to it, so it knows little; here
//! each phi is supposed to be small until the loop shows otherwise. That pays in divisions and 64-bit products.

use super::{Nest, Shape};
use crate::Context;
use crate::analysis::cost::is_division;
use crate::analysis::facts::Facts;
use base::IdVec;
use ir::{Binary, Block, Body, Cast, Flags, Inst, Op, Type, Value};

/// The greatest values that a phi, which is not negative, is supposed to have, in turn.
const GUESSES: [i64; 3] = [i32::MAX as i64, u32::MAX as i64, i64::MAX];
const ROUNDS: usize = 8;
/// How many blocks above an edge are searched for a test of its value.
const FARTHEST_TEST: usize = 6;

struct Guess<'a> {
    shape: Shape<'a>,
    phi: Value,
    max: i64,
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let gains = |body: &Body, value: Value| match (body[value].op, body[value].ty) {
        (Op::Binary(Binary::SDiv | Binary::SRem), _) => true,
        (op, ty) => ty == Type::I64 && (is_division(op) || op == Op::Binary(Binary::Mul)),
    };
    let may_gain = body.all_values().any(|value| gains(body, value));
    let Some(nest) = may_gain.then(|| Nest::new(body)).flatten() else { return false };
    let mut guesses = Vec::new();
    for shape in nest.shapes(body).into_iter().filter(|shape| shape.insts(body).any(|value| gains(body, value))) {
        let phis = body[shape.header].phis.iter().filter(|&&phi| is_open(body, shape, phi));
        guesses.extend(phis.map(|&phi| Guess { shape, phi, max: GUESSES[0] }));
    }
    if !(0..ROUNDS).any(|_| guesses.is_empty() || confirm(context, body, &nest, &mut guesses)) {
        return false;
    }
    for &Guess { shape, phi, max } in &guesses {
        if body[phi].ty == Type::I64 && max < i64::MAX {
            narrow(body, shape.header, phi);
        } else {
            body[phi].flags = Flags::NUW;
        }
    }
    !guesses.is_empty()
}

/// Counters are left in the form that other passes look for.
fn is_open(body: &Body, shape: Shape, phi: Value) -> bool {
    let next = &body[shape.incoming(body, phi).1];
    let is_counter = matches!(next.op, Op::Binary(Binary::Add | Binary::PtrAdd)) && next.args.contains(&phi);
    matches!(body[phi].ty, Type::I32 | Type::I64) && !is_counter
}

/// Returns whether all guesses hold. If not, it weakens or drops those that fail.
fn confirm(context: Context, body: &Body, nest: &Nest, guesses: &mut Vec<Guess>) -> bool {
    let mut table: IdVec<Value, Option<Facts>> = body.value_table(None);
    for &Guess { phi, max, .. } in &*guesses {
        table[phi] = Some(Facts::unknown(body[phi].ty).within(body[phi].ty, (0, max.into())));
    }
    let known = |table: &IdVec<Value, Option<Facts>>, value: Value| {
        table[value].or_else(|| body[value].op.is_leaf().then(|| Facts::of_leaf(context, body, &body[value])))
    };
    let facts = |table: &_, value: Value| known(table, value).unwrap_or(Facts::unknown(body[value].ty));
    for value in nest.dominators.order.iter().flat_map(|&block| body.block_values(block)) {
        table[value] = Some(match (table[value], body[value].op) {
            (Some(guessed), _) => guessed,
            (_, Op::Phi) => Facts::of_phi(body, value, &|arg| known(&table, arg)),
            _ => Facts::of_inst(body, &body[value], &|arg| facts(&table, arg)),
        });
    }
    let mut all_hold = true;
    guesses.retain_mut(|Guess { shape, phi, max }| {
        let (start, next) = shape.incoming(body, *phi);
        let on_edge = |value, from| given_tests(body, *shape, value, from, &|value| facts(&table, value));
        let found = on_edge(start, shape.preheader).union(on_edge(next, shape.latch));
        all_hold &= found.min >= 0 && found.max <= *max;
        *max = GUESSES.into_iter().find(|&guess| guess >= found.max.max(*max)).unwrap_or(i64::MAX);
        found.min >= 0
    });
    all_hold
}

/// What holds of `value` on the edge from `from` to the header.
fn given_tests(body: &Body, shape: Shape, value: Value, from: Block, facts_of: &dyn Fn(Value) -> Facts) -> Facts {
    let only_way_in = |&(block, _): &(Block, Block)| match body[block].preds[..] {
        [pred] => Some((pred, block)),
        _ => None,
    };
    let edges = std::iter::successors(Some((from, shape.header)), only_way_in).take(FARTHEST_TEST);
    edges.filter(|&(from, _)| body[from].succs.len() == 2).fold(facts_of(value), |facts, (from, to)| {
        let test = &body[body[body.terminator(from)].args[0]];
        let Op::Compare(op) = test.op else { return facts };
        let op = if body[from].succs[0] == to { op } else { op.negated() };
        match test.args.iter().position(|&arg| arg == value) {
            Some(0) => facts.given(op, body[value].ty, facts_of(test.args[1])),
            Some(_) => facts.given(op.swapped(), body[value].ty, facts_of(test.args[0])),
            None => facts,
        }
    })
}

/// Turns the phi into the extension of a 32-bit one.
fn narrow(body: &mut Body, header: Block, phi: Value) {
    let mut args = body[phi].args.clone();
    for (arg, pred) in args.iter_mut().zip(body[header].preds.clone()) {
        *arg = body.values.push(Inst::new(Op::Cast(Cast::Trunc), Type::I32, &[*arg]));
        body.insert_before_terminator(pred, *arg);
    }
    let short = body.append(header, Inst::new(Op::Phi, Type::I32, &args));
    body[phi] = Inst::new(Op::Cast(Cast::ZExt), Type::I64, &[short]);
    body[header].phis.retain(|&other| other != phi);
    body[header].insts.insert(0, phi);
}
