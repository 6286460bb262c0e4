//! Local `__restrict__` variables. One whose block holds all that a kernel does hands its promise on to the kernel's
//! own pointer. Otherwise two variables that live at one time, and of which neither comes from the other, stay clear of
//! each other: the later one's mark gets the earlier one as an operand, and [`Origins`] reads that.

use crate::Context;
use crate::analysis::origins::{MOST_MARKS, Origins, Place};
use base::{HashMap, IdVec};
use ir::{Binary, Block, Body, Effects, Op, Space, Value};

/// Sets of marks have a bit for each.
struct Marks {
    all: Vec<Value>,
    bits: HashMap<Value, u32>,
    /// For each value, the marks that it may be computed from.
    based_on: IdVec<Value, u32>,
    order: Vec<Block>,
}

/// What becomes of the marks on the way through the body.
#[derive(Default)]
struct Findings {
    /// For each mark, those whose blocks it is in.
    around: HashMap<Value, u32>,
    /// Their pointers go where they cannot be followed, or outlive the block.
    lost: u32,
    written: u32,
    released: u32,
    /// Global memory may be touched outside their blocks, or the blocks run again.
    partial: u32,
}

/// Takes out each [`Op::Release`], and each [`Op::Restrict`] that has no more to tell. Returns whether there was any.
pub fn resolve(context: Context, body: &mut Body) -> bool {
    if !body.all_values().any(|value| super::is_mark(body[value].op)) {
        return false;
    }
    let marks = Marks::new(body);
    let findings = marks.follow(body, &Origins::new(context, body));
    if context.function.kernel.is_some() {
        absorb(context, body, &|value| marks.bit(value) & !(findings.released & findings.partial) != 0);
    }
    let (origins, mut kept, mut pairs) = (Origins::new(context, body), 0, Vec::new());
    // The other spaces get pointers of their own, and a slot may yet become registers.
    let is_usable = |&&mark: &&Value| {
        marks.bit(mark) & findings.lost == 0 && matches!(origins.of(mark).space, Space::Global | Space::Generic)
    };
    let whole = |base| origins.footprint(body, Place { base, offset: 0, size: None, space: Space::Generic });
    for &inner in marks.all.iter().filter(is_usable) {
        for &outer in marks.all.iter().filter(is_usable) {
            let both = marks.bit(inner) | marks.bit(outer);
            if findings.around[&inner] & !marks.based_on[inner] & marks.bit(outer) != 0
                && both & findings.written != 0
                && whole(inner).may_share_object(&whole(outer))
            {
                pairs.push((inner, outer));
                kept |= both;
            }
        }
    }
    pairs.into_iter().for_each(|(inner, outer)| body[inner].args.push(outer));
    remove(body, |mark| marks.bit(mark) & kept == 0);
    true
}

/// For when no pass is left to use them.
pub fn remove_all(_: Context, body: &mut Body) {
    if body.all_values().any(|value| body[value].op == Op::Restrict) {
        remove(body, |_| true);
    }
}

fn remove(body: &mut Body, is_unwanted: impl Fn(Value) -> bool) {
    for value in body.all_values().collect::<Vec<_>>() {
        match body[value].op {
            Op::Restrict if is_unwanted(value) => body.replace(value, body[value].args[0]),
            Op::Release => body.remove(value),
            _ => {}
        }
    }
    body.sweep();
}

/// The operands that the instruction's result may point into.
fn sources(body: &Body, value: Value) -> &[Value] {
    let args = &body[value].args;
    match body[value].op {
        Op::Binary(Binary::PtrAdd) | Op::Restrict => &args[..1],
        Op::Select => &args[1..],
        Op::Phi => args,
        _ => &[],
    }
}

/// A pointer of the kernel's is restrict if all its uses go through marks that cover the kernel. Variables that come
/// from the same pointer may still overlap.
fn absorb(context: Context, body: &mut Body, covers_kernel: &dyn Fn(Value) -> bool) {
    let origins = Origins::new(context, body);
    let (mut is_unmarked, mut used_unmarked) = (body.value_table(false), 0);
    let is_use =
        |&user: &Value| sources(body, user).is_empty() && !matches!(body[user].op, Op::Compare(_) | Op::Release);
    let mut pending: Vec<Value> = body.all_values().filter(is_use).flat_map(|user| &body[user].args).copied().collect();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_unmarked[value], true) && !covers_kernel(value) {
            match sources(body, value) {
                [] => used_unmarked |= origins.of(value).params(),
                _ => pending.extend(&body[value].args),
            }
        }
    }
    let marks = body.all_values().filter(|&value| covers_kernel(value));
    body.restricted = marks.fold(0, |bits, mark| bits | origins.of(mark).params()) & !used_unmarked;
}

impl Marks {
    fn new(body: &Body) -> Marks {
        let order = body.reverse_postorder();
        let values: Vec<Value> = order.iter().flat_map(|&block| body.block_values(block)).collect();
        let all: Vec<Value> =
            values.iter().copied().filter(|&value| body[value].op == Op::Restrict).take(MOST_MARKS).collect();
        let bits = all.iter().enumerate().map(|(index, &mark)| (mark, 1 << index)).collect();
        let mut marks = Marks { all, bits, based_on: body.value_table(0), order };
        let mut update = |&&value: &&Value| {
            let own = if body[value].op == Op::Restrict { marks.bit(value) } else { 0 };
            let bits = sources(body, value).iter().fold(own, |bits, &source| bits | marks.based_on[source]);
            std::mem::replace(&mut marks.based_on[value], bits) != bits
        };
        while values.iter().filter(&mut update).count() > 0 {}
        marks
    }

    fn bit(&self, value: Value) -> u32 {
        self.bits.get(&value).copied().unwrap_or(0)
    }

    fn after(&self, body: &Body, value: Value, closed: u32) -> u32 {
        match body[value].op {
            Op::Restrict => closed & !self.bit(value),
            Op::Release => closed | self.bit(body[value].args[0]),
            _ => closed,
        }
    }

    /// For the start of each block, the marks that some way there releases last. Those `at_entry` start out so.
    fn closed(&self, body: &Body, at_entry: u32) -> IdVec<Block, u32> {
        let mut closed = body.block_table(0);
        closed[Block::ENTRY] = at_entry;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order {
                let at_end = body[block].insts.iter().fold(closed[block], |set, &value| self.after(body, value, set));
                for &succ in &body[block].succs {
                    changed |= at_end & !closed[succ] != 0;
                    closed[succ] |= at_end;
                }
            }
        }
        closed
    }

    fn follow(&self, body: &Body, origins: &Origins) -> Findings {
        let (mut found, outside, ended) = (Findings::default(), self.closed(body, !0), self.closed(body, 0));
        for &block in &self.order {
            let (mut closed, mut has_ended) = (outside[block], ended[block]);
            for &value in &body[block].insts {
                match body[value].op {
                    Op::Restrict => {
                        found.around.insert(value, !closed);
                        found.partial |= has_ended & self.bit(value);
                    }
                    Op::Release => found.released |= self.bit(body[value].args[0]),
                    _ if is_noticeable(body, origins, value) => found.partial |= closed,
                    _ => {}
                }
                self.note_operands(body, value, closed, &mut found);
                (closed, has_ended) = (self.after(body, value, closed), self.after(body, value, has_ended));
            }
            for &succ in &body[block].succs {
                body.edge_args(block, succ).into_iter().for_each(|arg| found.lost |= self.based_on[arg] & closed);
            }
        }
        found
    }

    fn note_operands(&self, body: &Body, user: Value, closed: u32, found: &mut Findings) {
        let inst = &body[user];
        for (index, &arg) in inst.args.iter().enumerate() {
            let marks = self.based_on[arg];
            found.lost |= marks & closed;
            match (inst.op, index) {
                (Op::Store(_) | Op::Copy { .. } | Op::Fill(_) | Op::Atomic(..), 0) => found.written |= marks,
                (Op::Load(_) | Op::Compare(_) | Op::IsSpace(_) | Op::Select | Op::Restrict | Op::Release, _)
                | (Op::Binary(Binary::PtrAdd), 0)
                | (Op::Copy { .. }, 1) => {}
                _ => found.lost |= marks,
            }
        }
    }
}

/// Whether the instruction may touch memory that a kernel's pointer leads to.
fn is_noticeable(body: &Body, origins: &Origins, value: Value) -> bool {
    let is_global = |place: Place| matches!(origins.of(place.base).space, Space::Global | Space::Generic);
    let touches =
        |effect, place: Option<Place>| body[value].op.effects().contains(effect) && place.is_none_or(is_global);
    touches(Effects::READS, Place::read_by(body, value)) || touches(Effects::WRITES, Place::written_by(body, value))
}
