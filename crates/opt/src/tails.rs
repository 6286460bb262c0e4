//! Makes one store of those to the same place with which several branches end. Threads that took different branches
//! then store together, and branches that did nothing else become one condition.

use crate::Context;
use crate::analysis::origins::{is_write, strip_offsets};
use ir::{Args, Block, Body, Effects, Inst, Op, Symbol, Type, Value};

const MOST_ARMS: usize = 16;
/// How many instructions are computed again for an address, and for a value.
const ADDRESS_BUDGET: u32 = 48;
const VALUE_BUDGET: u32 = 6;

#[derive(Clone, Copy)]
struct Arm {
    block: Block,
    store: Value,
    /// The predecessor of the join by which it gets there.
    exit: Block,
}

pub fn run(_: Context, body: &mut Body) -> bool {
    if body.blocks.len() < 4 || body.live_blocks().filter_map(|block| last_store(body, block)).nth(1).is_none() {
        return false;
    }
    let (order, blocks) = (body.reverse_postorder(), body.blocks.len());
    let is_header = body.cycle_headers(&order);
    for &join in order.iter().rev().filter(|&&join| !is_header[join]) {
        let mut join = join;
        while let Some(arms) = alike(body, &arms_of(body, join, &|block| is_header.get(block) == Some(&true))) {
            join = merge(body, &arms, join);
        }
    }
    let changed = body.blocks.len() > blocks;
    if changed {
        body.remove_unreachable_blocks();
    }
    changed
}

fn last_store(body: &Body, block: Block) -> Option<Value> {
    let (_, work) = body[block].insts.split_last().filter(|_| body[block].succs.len() == 1)?;
    let &last = work.iter().rfind(|&&value| body[value].op.effects() != Effects::NONE)?;
    let (Op::Store(access), 2) = (body[last].op, body[last].args.len()) else { return None };
    let is_in_memory = |&access: &Value| {
        matches!(body[access].op, Op::Load(_) | Op::Store(_))
            && !matches!(body[strip_offsets(body, body[access].args[0])].op, Op::Address(Symbol::Slot(_), _))
    };
    // Where loads and stores take turns, only one store of many would move, away from the work that it overlaps.
    let takes_turns = || {
        let is_load = |&value: &Value| matches!(body[value].op, Op::Load(_));
        work.iter().copied().filter(is_in_memory).skip_while(is_load).any(|value| is_load(&value))
    };
    (!access.volatile && is_in_memory(&last) && !takes_turns()).then_some(last)
}

/// Looks through the empty blocks in which the inner branches of an `else if` meet.
fn arms_of(body: &Body, join: Block, is_header: &dyn Fn(Block) -> bool) -> Vec<Arm> {
    let (mut pending, mut arms): (Vec<_>, _) =
        (body[join].preds.iter().map(|&exit| (exit, exit)).collect(), Vec::new());
    while let Some((block, exit)) = pending.pop().filter(|_| arms.len() < MOST_ARMS) {
        let data = &body[block];
        if data.insts.len() == 1 && data.phis.is_empty() && data.succs.len() == 1 && !is_header(block) {
            pending.extend(data.preds.iter().map(|&pred| (pred, exit)));
        }
        arms.extend(last_store(body, block).map(|store| Arm { block, store, exit }));
    }
    arms
}

fn operands(body: &Body, values: impl Iterator<Item = Value>, index: usize) -> Args {
    values.map(|value| body[value].args[index]).collect()
}

fn alike(body: &Body, arms: &[Arm]) -> Option<Vec<Arm>> {
    let kind = |arm: Arm| (body[arm.store].op, body[body[arm.store].args[1]].ty);
    let has_one_place = |arms: &[Arm]| {
        are_same(body, arms, &operands(body, arms.iter().map(|arm| arm.store), 0), &mut { ADDRESS_BUDGET })
    };
    arms.iter().find_map(|&first| {
        let is_like = |&other: &Arm| kind(other) == kind(first) && has_one_place(&[first, other]);
        let group: Vec<Arm> = arms.iter().copied().filter(is_like).collect();
        (group.len() > 1 && kind(first).1 != Type::I128 && has_one_place(&group)).then_some(group)
    })
}

/// Whether one computation, just before the store, could give what each arm's value does.
fn are_same(body: &Body, arms: &[Arm], values: &[Value], budget: &mut u32) -> bool {
    if values.iter().all(|&value| value == values[0]) {
        return true;
    }
    let first = &body[values[0]];
    let is_repeatable = |(arm, &value): (&Arm, &Value)| {
        let inst = &body[value];
        let since_last_write = || {
            let before = body[arm.block].insts.iter().rev().skip_while(|&&other| other != arm.store).skip(1);
            before.take_while(|&&other| !is_write(body[other].op))
        };
        (inst.op, inst.ty, inst.flags, inst.args.len()) == (first.op, first.ty, first.flags, first.args.len())
            && match inst.op {
                Op::Load(access) => !access.volatile && since_last_write().any(|&other| other == value),
                op => matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Cast(_)),
            }
    };
    let Some(left) = budget.checked_sub(1) else { return false };
    *budget = left;
    arms.iter().zip(values).all(is_repeatable)
        && (0..first.args.len())
            .all(|index| are_same(body, arms, &operands(body, values.iter().copied(), index), budget))
}

fn repeat(body: &mut Body, block: Block, values: &[Value]) -> Value {
    if values.iter().all(|&value| value == values[0]) {
        return values[0];
    }
    let mut inst = body[values[0]].clone();
    for index in 0..inst.args.len() {
        inst.args[index] = repeat(body, block, &operands(body, values.iter().copied(), index));
    }
    let value = body.values.push(inst);
    body.insert_before_terminator(block, value);
    value
}

/// Returns the block that now holds the store.
fn merge(body: &mut Body, arms: &[Arm], join: Block) -> Block {
    for arm in arms.iter().filter(|arm| arm.block != arm.exit) {
        body.redirect(arm.block, body[arm.block].succs[0], join, &body.edge_args(arm.exit, join));
    }
    let block = body.merge_edges(&arms.iter().map(|arm| arm.block).collect::<Vec<_>>(), join);
    let [addresses, values] = [0, 1].map(|index| operands(body, arms.iter().map(|arm| arm.store), index));
    let value = if are_same(body, arms, &values, &mut { VALUE_BUDGET }) {
        repeat(body, block, &values)
    } else {
        body.append(block, Inst::new(Op::Phi, body[values[0]].ty, &values))
    };
    let args = Args::from_slice(&[repeat(body, block, &addresses), value]);
    let store = body.values.push(Inst { args, ..body[arms[0].store] });
    body.insert_before_terminator(block, store);
    arms.iter().for_each(|arm| body[arm.block].insts.retain(|&other| other != arm.store));
    block
}
