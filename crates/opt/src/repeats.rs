//! Reuses the result of an earlier branch that had the same condition and computed the same on both sides. A library
//! function that is called twice on one operand leaves such branches for its special cases, and all that they read
//! would stay in registers until the last.

use crate::Context;
use crate::editor::{Editor, Hooks, Mode, sweep};
use base::{HashMap, HashSet};
use ir::{Block, Body, Effects, Op, Type, Value};

/// How many pairs of instructions, and how many earlier phis, are compared for one phi.
const BUDGET: u32 = 96;
const MOST_CANDIDATES: usize = 8;

/// The phis that choose by each condition.
#[derive(Default)]
struct Choices(HashMap<Value, Vec<Value>>);

pub fn run(context: Context, body: &mut Body) -> bool {
    let mut tested = HashSet::default();
    let branches = body.live_blocks().filter(|&block| body[block].succs.len() == 2);
    let has_repeats =
        !branches.map(|block| body[body.terminator(block)].args[0]).all(|condition| tested.insert(condition));
    if has_repeats {
        sweep(context, body, Mode::Simplify, &mut Choices::default());
    }
    has_repeats
}

/// A phi as a selection: its condition, and its values if that is true and if it is false.
fn as_selection(editor: &Editor, phi: Value) -> Option<[Value; 3]> {
    let (body, join) = (&*editor.body, editor.home(phi));
    let fork = editor.dominators.parent(join);
    let (&[first, second], &[if_true, if_false]) = (&body[join].preds[..], &body[fork].succs[..]) else { return None };
    let leads = |side: Block, pred: Block| match side == join {
        true => pred == fork,
        false => body[side].preds.len() == 1 && editor.dominators.dominates(side, pred),
    };
    let index = [(0, first, second), (1, second, first)]
        .into_iter()
        .find(|&(_, a, b)| leads(if_true, a) && leads(if_false, b))?
        .0;
    Some([body.arg(body.terminator(fork), 0), body.arg(phi, index), body.arg(phi, 1 - index)])
}

fn are_same(editor: &Editor, a: Value, b: Value, budget: &mut u32) -> bool {
    let (x, y) = (&editor.body[a], &editor.body[b]);
    if a == b || *budget == 0 || (x.op, x.ty, x.flags, x.args.len()) != (y.op, y.ty, y.flags, y.args.len()) {
        return a == b;
    }
    *budget -= 1;
    if x.op == Op::Phi {
        let selection = |phi| editor.is_passed(phi).then(|| as_selection(editor, phi))?;
        let (Some(x), Some(y)) = (selection(a), selection(b)) else { return false };
        return x.into_iter().zip(y).all(|(a, b)| are_same(editor, a, b, budget));
    }
    x.op.effects().difference(Effects::PARTIAL) == Effects::NONE
        && (0..x.args.len()).all(|index| are_same(editor, editor.body.arg(a, index), editor.body.arg(b, index), budget))
}

impl Hooks for Choices {
    fn enter(&mut self, editor: &mut Editor) {
        for phi in editor.body[editor.block].phis.clone() {
            let is_open = editor.body[phi].op == Op::Phi && editor.ty(phi) != Type::Tuple;
            let Some([condition, ..]) = is_open.then(|| as_selection(editor, phi)).flatten() else { continue };
            let earlier = self.0.entry(condition).or_default();
            let is_twin = |&other: &Value| {
                editor.dominators.dominates(editor.home(other), editor.block)
                    && are_same(editor, other, phi, &mut { BUDGET })
            };
            match earlier.iter().rev().copied().take(MOST_CANDIDATES).find(is_twin) {
                Some(twin) => editor.body.replace(phi, twin),
                None => earlier.push(phi),
            }
        }
    }

    fn visit(&mut self, _: &mut Editor, _: Value) {}
}
