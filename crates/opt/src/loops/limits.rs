//! Gives a loop one limit of its counter's width, where it tests `i < n && j < m`, or an `int` against a `size_t`. The
//! passes that count iterations then take it for what it is.

use super::trips::{Test, exit_test, extended, last_tests, step_of};
use super::{Nest, Shape};
use crate::Context;
use crate::editor::{Editor, Mode, sweep_with};
use base::HashMap;
use ir::{Binary, Block, Body, Cast, Compare, Op, Type, Value};

/// A test of a rising counter's next value.
#[derive(Clone, Copy)]
struct Limit {
    op: Compare,
    counter: Value,
    start: Value,
    bound: Value,
}

enum Plan {
    /// The counter is extended, perhaps by its sign.
    Narrow(Limit, bool),
    /// Both test one counter.
    Lower(Limit, Limit),
    /// Each has a counter that rises by one.
    Nearer(Limit, Limit),
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let of_loop = |shape: Shape| Some((shape.preheader, (Plan::of(body, shape)?, exit_test(body, shape, shape.latch))));
    let by_preheader: HashMap<Block, _> = nest.shapes(body).into_iter().filter_map(of_loop).collect();
    if by_preheader.is_empty() {
        return false;
    }
    let mut limits = HashMap::default();
    sweep_with(context, body, &nest.dominators, Mode::Simplify, &mut |editor: &mut Editor, value: Value| {
        if let Some((plan, (condition, stays))) = by_preheader.get(&editor.block)
            && editor.body[value].op.is_terminator()
        {
            limits.extend(plan.emit(editor).map(|limit| (*condition, (limit, *stays))));
        } else if let Some((Limit { op, counter, bound, .. }, stays)) = limits.remove(&value) {
            let test = editor.compare(if stays { op } else { op.negated() }, editor.body.resolve(counter), bound);
            editor.body.replace(value, test);
        }
    });
    true
}

impl Plan {
    fn of(body: &Body, shape: Shape) -> Option<Plan> {
        let limit = |Test { op, bound, .. }: Test, counter: Value| {
            let mut incoming = body[shape.header].phis.iter().map(|&phi| shape.incoming(body, phi));
            let rises = matches!(op, Compare::SLt | Compare::SLe | Compare::ULt | Compare::ULe);
            incoming.find(|&(_, next)| rises && next == counter).map(|(start, _)| Limit { op, counter, start, bound })
        };
        let is_unit = |limit: Limit| {
            let steps_by_one = |phi| step_of(body, shape, phi).and_then(|step| body.as_const(step)) == Some(1);
            let is_own = |&phi: &Value| shape.incoming(body, phi) == (limit.start, limit.counter) && steps_by_one(phi);
            limit.is_strict() && body[shape.header].phis.iter().any(is_own)
        };
        match last_tests(body, shape)[..] {
            [test] => extended(body, test.tested)
                .and_then(|(narrow, is_signed)| Some(Plan::Narrow(limit(test, narrow)?, is_signed))),
            [first, second] => {
                let (a, b) = (limit(first, first.tested)?, limit(second, second.tested)?);
                [a, b].iter().all(|limit| body[limit.counter].op == Op::Binary(Binary::Add)).then_some(())?;
                if (a.counter, a.op) == (b.counter, b.op) {
                    return Some(Plan::Lower(a, b));
                }
                (is_unit(a) && is_unit(b) && body[a.counter].ty == body[b.counter].ty).then_some(Plan::Nearer(a, b))
            }
            _ => None,
        }
    }

    fn emit(&self, editor: &mut Editor) -> Option<Limit> {
        let resolved = |editor: &Editor, limit: Limit| {
            let [start, bound] = [limit.start, limit.bound].map(|value| editor.body.resolve(value));
            Limit { start, bound, ..limit }
        };
        match *self {
            Plan::Narrow(limit, is_signed) => resolved(editor, limit).narrowed(editor, is_signed),
            Plan::Lower(a, b) => {
                let lower = if a.op.is_signed() { Binary::SMin } else { Binary::UMin };
                Some(Limit { bound: editor.binary(lower, resolved(editor, a).bound, resolved(editor, b).bound), ..a })
            }
            Plan::Nearer(a, b) => {
                let [a, b] = [a, b].map(|limit| resolved(editor, limit));
                (a.admits_start(editor) && b.admits_start(editor)).then_some(())?;
                let [first, second] = [a, b].map(|limit| editor.binary(Binary::Sub, limit.bound, limit.start));
                let trips = editor.binary(Binary::UMin, first, second);
                Some(Limit { bound: editor.binary(Binary::Add, a.start, trips), ..a })
            }
        }
    }
}

impl Limit {
    fn is_strict(self) -> bool {
        matches!(self.op, Compare::SLt | Compare::ULt)
    }

    /// Whether the start is known to pass the test, as it does behind the copy that rotation makes.
    fn admits_start(self, editor: &mut Editor) -> bool {
        let passes = editor.compare(self.op, self.start, self.bound);
        editor.facts(passes).as_const() == Some(1)
    }

    /// The bound becomes the greatest counter that passes, so there has to be one.
    fn narrowed(self, editor: &mut Editor, is_signed: bool) -> Option<Limit> {
        Limit { start: editor.resize(self.start, Type::I64, is_signed), ..self }.admits_start(editor).then_some(())?;
        let last = editor.binary_with(Binary::Add, self.bound, -i64::from(self.is_strict()));
        let low = editor.cast(Cast::Trunc, last, Type::I32);
        let whole = editor.resize(low, Type::I64, is_signed);
        let fits = editor.compare(Compare::Eq, whole, last);
        // Read as unsigned, the extensions of negative counters lie above all bounds that do not fit.
        let greatest = editor.int(Type::I32, if is_signed { i32::MAX.into() } else { -1 });
        let op = if is_signed && self.op.is_signed() { Compare::SLe } else { Compare::ULe };
        Some(Limit { op, bound: editor.select(fits, low, greatest), ..self })
    }
}
