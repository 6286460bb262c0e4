//! Copies regions of a body: the one mechanism under unrolling, rotation and jump threading.
//!
//! A value that is used outside its region would have several definitions afterwards. So [`route_through_slots`]
//! first sends it through a stack slot, and [`restore_ssa`] at the end turns those slots into the phis they need.

use crate::Context;
use crate::branches::Stage;
use crate::memory::scalars;
use base::{HashMap, IdVec};
use ir::{Access, Align, Block, BlockData, Body, Inst, Op, SlotData, Space, Symbol, Type, Value};

/// The regions are disjoint. Returns the address of each routed value's slot.
pub fn route_through_slots<'a>(
    body: &mut Body,
    regions: impl Iterator<Item = &'a [Block]>,
) -> IdVec<Value, Option<Value>> {
    let mut region_of = body.block_table(None);
    for (index, blocks) in regions.enumerate() {
        blocks.iter().for_each(|&block| region_of[block] = Some(index));
    }
    let homes = body.value_blocks();
    let mut slots = body.value_table(None);
    let access = Access::aligned(Align::new(16));
    // Gives the load that stands for `value` at a use in `block`.
    let mut reload = |body: &mut Body, value: Value, block: Block| {
        let region = region_of[*homes.get(value)?].filter(|_| !body[value].op.is_leaf())?;
        let ty = body[value].ty;
        (region_of[block] != Some(region)).then(|| {
            let address = *slots[value].get_or_insert_with(|| new_slot(body, ty).0);
            body.values.push(Inst::new(Op::Load(access), ty, &[address]))
        })
    };
    for block in body.blocks.ids() {
        for phi in body[block].phis.clone() {
            for index in 0..body[phi].args.len() {
                let pred = body[block].preds[index];
                if let Some(load) = reload(body, body[phi].args[index], pred) {
                    body.insert_before_terminator(pred, load);
                    body[phi].args[index] = load;
                }
            }
        }
        for value in std::mem::take(&mut body[block].insts) {
            for index in 0..body[value].args.len() {
                if let Some(load) = reload(body, body[value].args[index], block) {
                    body[block].insts.push(load);
                    body[value].args[index] = load;
                }
            }
            body[block].insts.push(value);
        }
    }
    for block in body.blocks.ids().filter(|&block| region_of[block].is_some()) {
        let routed: Vec<_> =
            body.block_values(block).filter_map(|value| Some([(*slots.get(value)?)?, value])).collect();
        routed.into_iter().for_each(|[slot, value]| store_at_end(body, block, slot, value));
    }
    slots
}

/// The address of a slot for one value, and how to reach it.
pub fn new_slot(body: &mut Body, ty: Type) -> (Value, Access) {
    let access = Access::aligned(Align::new(16));
    let slot = body.slots.push(SlotData { size: ty.size(), align: access.align });
    (body.leaf(Op::Address(Symbol::Slot(slot), Space::Generic), Type::PTR), access)
}

pub fn store_at_end(body: &mut Body, block: Block, slot: Value, value: Value) {
    let store = body.values.push(Inst::new(Op::Store(Access::aligned(Align::new(16))), Type::Void, &[slot, value]));
    body.insert_before_terminator(block, store);
}

/// Replaces the block's terminator. Each target comes with the operands for its phis.
pub fn set_branch(body: &mut Body, block: Block, condition: Value, targets: [(Block, &[Value]); 2]) {
    set_terminator(body, block, Inst::new(Op::Branch, Type::Void, &[condition]), &targets);
}

pub fn set_jump(body: &mut Body, block: Block, target: Block, args: &[Value]) {
    set_terminator(body, block, Inst::new(Op::Jump, Type::Void, &[]), &[(target, args)]);
}

fn set_terminator(body: &mut Body, block: Block, inst: Inst, targets: &[(Block, &[Value])]) {
    let old = std::mem::replace(&mut body[block].succs, targets.iter().map(|&(target, _)| target).collect());
    old.into_iter().for_each(|succ| body.remove_pred(succ, block));
    targets.iter().for_each(|&(target, args)| body.add_pred(target, block, args));
    let terminator = body.terminator(block);
    body[terminator] = Inst { site: body[terminator].site, ..inst };
}

/// Phis of the types of `like`, still without operands.
pub fn new_phis(body: &mut Body, block: Block, like: &[Value]) -> Vec<Value> {
    like.iter().map(|&value| body.append(block, Inst::new(Op::Phi, body[value].ty, &[]))).collect()
}

pub fn restore_ssa(context: Context, body: &mut Body) {
    body.remove_unreachable_blocks();
    if !scalars::promote(context, body, Stage::Callee) {
        crate::editor::simplify_all(context, body);
    }
}

pub struct Duplicate {
    pub blocks: HashMap<Block, Block>,
    values: HashMap<Value, Value>,
}

impl Duplicate {
    /// Copies a region that is entered at its first block, whose phis take `entry_values`. No edge leads to the copy
    /// yet. Its edges out of the region, and back to the first block, go to the original blocks.
    pub fn new(body: &mut Body, region: &[Block], entry_values: &[Value]) -> Duplicate {
        let header = region[0];
        let blocks = region.iter().map(|&block| (block, body.new_block())).collect();
        let values = body[header].phis.iter().copied().zip(entry_values.iter().copied()).collect();
        let mut copy = Duplicate { blocks, values };
        let first_new = body.values.len();
        for &block in region {
            let BlockData { mut phis, mut insts, mut preds, succs, unroll, is_rare } = body[block].clone();
            if block == header {
                (phis, preds) = Default::default();
            }
            for value in phis.iter_mut().chain(&mut insts) {
                let new = body.values.push(body[*value].clone());
                copy.values.insert(std::mem::replace(value, new), new);
            }
            preds.iter_mut().for_each(|pred| *pred = copy.blocks[pred]);
            let unroll = if block == header { Default::default() } else { unroll };
            body[copy.blocks[&block]] = BlockData { phis, insts, preds, succs, unroll, is_rare };
        }
        for value in (first_new..body.values.len()).map(Value::new) {
            body[value].args.iter_mut().for_each(|arg| *arg = copy.value(*arg));
        }
        region.iter().for_each(|&block| copy.connect(body, block, header));
        copy
    }

    fn connect(&self, body: &mut Body, original: Block, header: Block) {
        let block = self.blocks[&original];
        for (index, succ) in body[original].succs.clone().into_iter().enumerate() {
            match self.blocks.get(&succ).filter(|_| succ != header) {
                Some(&inside) => body[block].succs[index] = inside,
                None => {
                    let args: Vec<Value> =
                        body.edge_args(original, succ).into_iter().map(|arg| self.value(arg)).collect();
                    body.add_pred(succ, block, &args);
                }
            }
        }
    }

    /// Copies the region for those who come from `pred`.
    pub fn for_edge(body: &mut Body, region: &[Block], pred: Block) -> Duplicate {
        let copy = Duplicate::new(body, region, &body.edge_args(pred, region[0]));
        body.redirect(pred, region[0], copy.blocks[&region[0]], &[]);
        copy
    }

    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}
