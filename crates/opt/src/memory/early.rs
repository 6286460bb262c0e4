//! Starts loads before what ptxas would not move them over: a branch that all threads come back from, a call, a
//! division or square root with its hidden branch, and a store that only `__restrict__` tells apart from them.

use crate::Context;
use crate::analysis::origins::{Origins, Place, Touch};
use crate::legalise::quotients::is_rounded_slowly;
use base::{HashMap, HashSet};
use ir::{Block, Body, Dominators, Effects, Loops, Op, Space, Type, Unroll, Value};

/// The registers that may wait for the loads that move to one place.
const MOST_WORDS: u64 = 8;
const MOST_OPERANDS: usize = 12;
const MOST_WRITES: usize = 32;
const LARGEST_REGION: usize = 24;

/// A place that loads move up to, and what has been passed since.
struct Landing {
    before: Value,
    passed: HashSet<Value>,
    writes: Vec<Touch>,
    has_branched: bool,
    words: u64,
}

struct Planner<'a> {
    body: &'a Body,
    origins: Origins<'a>,
    landing: Option<Landing>,
    arrivals: HashMap<Value, Vec<Value>>,
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let is_load = |value: Value| matches!(body[value].op, Op::Load(_) | Op::LoadVector(..));
    if body.all_values().filter(|&value| is_load(value)).nth(1).is_none() {
        return false;
    }
    let dominators = Dominators::new(body);
    let (loops, mut is_done) = (Loops::new(body, &dominators), body.block_table(false));
    let mut joins = body.block_table(None);
    for &block in dominators.order.iter().filter(|&&block| body[block].preds.len() > 1) {
        joins[dominators.parent(block)] = Some(block);
    }
    let mut planner =
        Planner { body, origins: Origins::new(context, body), landing: None, arrivals: HashMap::default() };
    for &first in &dominators.order {
        let mut next = Some(first).filter(|&first| !is_done[first]);
        while let Some(block) = next.take() {
            is_done[block] = true;
            let (&branch, work) = body[block].insts.split_last().expect("a block has a terminator");
            work.iter().for_each(|&value| planner.visit(value));
            let Some((join, region)) = joins[block].and_then(|join| Some((join, region(body, &loops, block, join)?)))
            else {
                planner.landing = None;
                continue;
            };
            planner.land(branch, true);
            let values =
                region.iter().flat_map(|&block| body.block_values(block)).chain(body[join].phis.iter().copied());
            values.filter(|&value| !body[value].op.is_terminator()).for_each(|value| planner.pass(value));
            next = Some(join);
        }
    }
    let arrivals = planner.arrivals;
    let moved: HashSet<Value> = arrivals.values().flatten().copied().collect();
    for block in body.blocks.values_mut().filter(|_| !moved.is_empty()) {
        let staying = std::mem::take(&mut block.insts).into_iter().filter(|value| !moved.contains(value));
        block
            .insts
            .extend(staying.flat_map(|value| arrivals.get(&value).into_iter().flatten().copied().chain([value])));
    }
    !moved.is_empty()
}

/// The blocks between `fork` and `join`, if the two always run together. Its only loops are rarely taken ones.
fn region(body: &Body, loops: &Loops, fork: Block, join: Block) -> Option<Vec<Block>> {
    let (mut blocks, mut next) = (vec![fork], 0);
    while let Some(&block) = blocks.get(next) {
        let is_slow = block != fork && loops.is_header(block) && body[block].unroll != Unroll::By(1);
        if body[block].succs.is_empty() || body[block].succs.contains(&fork) || is_slow || next > LARGEST_REGION {
            return None;
        }
        let new: Vec<Block> =
            body[block].succs.iter().copied().filter(|succ| *succ != join && !blocks.contains(succ)).collect();
        blocks.extend(new);
        next += 1;
    }
    let is_closed = body[join].preds.iter().all(|pred| blocks.contains(pred));
    (is_closed && loops.innermost(join) == loops.innermost(fork)).then(|| blocks.split_off(1))
}

impl Planner<'_> {
    fn land(&mut self, before: Value, has_branched: bool) {
        let new = || Landing { before, passed: HashSet::default(), writes: Vec::new(), has_branched, words: 0 };
        self.landing.get_or_insert_with(new).has_branched |= has_branched;
    }

    fn visit(&mut self, value: Value) {
        let inst = &self.body[value];
        match inst.op {
            Op::Load(access) | Op::LoadVector(access, ..) if !access.volatile => self.try_to_move(value, access),
            Op::Store(access) if matches!(access.space, Space::Global | Space::Generic) => self.land(value, false),
            op if matches!(op, Op::Call(..)) || is_rounded_slowly(inst) => self.land(value, true),
            _ => {}
        }
        self.pass(value);
    }

    fn pass(&mut self, value: Value) {
        let Some(landing) = &mut self.landing else { return };
        landing.passed.insert(value);
        landing.writes.extend(self.origins.write_of(self.body, value));
        if self.body[value].op.effects().intersects(Effects::VOLATILE) || landing.writes.len() > MOST_WRITES {
            self.landing = None;
        }
    }

    /// A load that cannot move makes the next obstacle the place for those after it.
    fn try_to_move(&mut self, load: Value, access: ir::Access) {
        let (body, Some(landing), Some(place)) = (self.body, &mut self.landing, Place::read_by(self.body, load)) else {
            return;
        };
        let gains = match access.space {
            Space::Global | Space::Generic => landing.has_branched || !access.invariant,
            space => landing.has_branched && space == Space::Shared,
        };
        if !gains {
            return;
        }
        let footprint = self.origins.footprint(body, place);
        landing.words += place.size.unwrap_or(0).div_ceil(4);
        let is_in_the_way = |write: &Touch| match write {
            // Old code lets a warp's threads read their neighbours' elements without a barrier.
            Touch::Only(written) if access.space == Space::Shared => written.may_share_object(&footprint),
            _ => write.may_reach(&footprint),
        };
        let is_free = landing.words <= MOST_WORDS && (access.invariant || !landing.writes.iter().any(is_in_the_way));
        let is_address =
            |&value: &Value| body[value].op.is_arithmetic() && body[value].ty.is_int() && body[value].ty != Type::I128;
        let operands =
            is_free.then(|| body.operands_among(load, MOST_OPERANDS, &|value| landing.passed.contains(&value)));
        match operands.flatten().filter(|operands| operands.iter().all(is_address)) {
            Some(operands) => {
                operands.iter().for_each(|operand| _ = landing.passed.remove(operand));
                self.arrivals.entry(landing.before).or_default().extend(operands.into_iter().chain([load]));
            }
            None => self.landing = None,
        }
    }
}
