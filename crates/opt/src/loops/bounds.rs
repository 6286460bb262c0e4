//! Tidies the tests of bounds in loops. `0 <= i && i < n` becomes one unsigned comparison, and of a chain of `&&` or of
//! `||` the terms that the loop does not change come first, from where `hoist` can take them.

use super::{Nest, Shape};
use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::editor::{Editor, Mode, sweep_with};
use base::IdVec;
use ir::{Binary, Body, Compare, Op, Type, Value};

const MOST_TERMS: usize = 16;
/// In a larger one the gain is small, and predicates run out.
const LARGEST_LOOP: u32 = 128;

pub fn run(context: Context, body: &mut Body) -> bool {
    let is_link = |body: &Body, value: Value| {
        body[value].ty == Type::I1 && matches!(body[value].op, Op::Binary(Binary::And | Binary::Or))
    };
    if !body.all_values().any(|value| is_link(body, value)) {
        return false;
    }
    let Some(nest) = Nest::new(body) else { return false };
    let (shapes, uses, mut is_inner) = (nest.shapes(body), body.use_counts(), body.value_table(false));
    for link in body.all_values().filter(|&value| is_link(body, value)) {
        for &arg in &body[link].args {
            is_inner[arg] = body[arg].op == body[link].op && uses[arg] == 1;
        }
    }
    let is_small: Vec<bool> =
        shapes.iter().map(|shape| cost_of_blocks(context.module, body, shape.blocks) <= LARGEST_LOOP).collect();
    let is_root = |value: &Value| is_link(body, *value) && !is_inner[*value];
    let chain = |root: Value| {
        let shape = shapes[nest.loops.innermost(nest.homes[root])?.index()];
        Some((root, Chain::new(body, shape, root, &is_inner).filter(|_| is_small[shape.id.index()])?))
    };
    let mut chains: base::HashMap<Value, Chain> = body.all_values().filter(is_root).filter_map(chain).collect();
    if chains.is_empty() {
        return false;
    }
    sweep_with(context, body, &nest.dominators, Mode::Literal, &mut |editor: &mut Editor, value: Value| {
        if let Some(chain) = chains.remove(&value) {
            let result = chain.emit(editor);
            editor.body.replace(value, result);
        }
    });
    true
}

enum Term {
    Plain(Value),
    /// An index and its limit. The chain's operation tells whether this asks for inside or outside.
    Range(Value, Value),
}

struct Chain {
    op: Binary,
    /// With whether the loop changes each.
    terms: Vec<(bool, Term)>,
}

impl Chain {
    /// `None` unless that saves work.
    fn new(body: &Body, shape: Shape, root: Value, is_inner: &IdVec<Value, bool>) -> Option<Chain> {
        let Op::Binary(op) = body[root].op else { return None };
        let (mut pending, mut tests) = (body[root].args.to_vec(), Vec::new());
        while let Some(value) = pending.pop() {
            if is_inner[value] {
                pending.extend(&body[value].args)
            } else {
                tests.push(value)
            }
            (tests.len() <= MOST_TERMS).then_some(())?;
        }
        // The operands of a test that holds, in a chain of `&&`, when the first is below the second.
        let below = |test: Value| {
            let (Op::Compare(compare), &[a, b]) = (body[test].op, &body[test].args[..]) else { return None };
            match if op == Binary::And { compare } else { compare.negated() } {
                Compare::SLt => Some((Some(a), b)),
                Compare::SGt if body.as_signed(b) == Some(-1) => Some((None, a)),
                Compare::SGt => Some((Some(b), a)),
                Compare::SGe if body.as_const(b) == Some(0) => Some((None, a)),
                _ => None,
            }
        };
        let (count, mut terms) = (tests.len(), Vec::new());
        while let Some(test) = tests.pop() {
            let range = |other: Value| match (below(test)?, below(other)?) {
                ((None, low), (Some(index), limit)) | ((Some(index), limit), (None, low)) => {
                    (low == index && !shape.defines(limit)).then_some((index, limit))
                }
                _ => None,
            };
            let pair = tests.iter().enumerate().find_map(|(position, &other)| Some((position, range(other)?)));
            pair.inspect(|&(position, _)| _ = tests.remove(position));
            let term = pair.map_or(Term::Plain(test), |(_, (index, limit))| Term::Range(index, limit));
            terms.push((shape.defines(test) && body[test].args.iter().any(|&arg| shape.defines(arg)), term));
        }
        terms.sort_by_key(|&(varies, _)| varies);
        (terms.len() < count || !terms[1].0).then_some(Chain { op, terms })
    }

    fn emit(self, editor: &mut Editor) -> Value {
        let test = |editor: &mut Editor, term: Term| match term {
            Term::Plain(test) => editor.body.resolve(test),
            Term::Range(index, limit) => {
                let [index, limit] = [index, limit].map(|value| editor.body.resolve(value));
                let limit =
                    if editor.is_non_negative(limit) { limit } else { editor.binary_with(Binary::SMax, limit, 0) };
                editor.compare(if self.op == Binary::And { Compare::ULt } else { Compare::UGe }, index, limit)
            }
        };
        let tests: Vec<Value> = self.terms.into_iter().map(|(_, term)| test(editor, term)).collect();
        tests[1..].iter().fold(tests[0], |all, &test| editor.binary(self.op, all, test))
    }
}
