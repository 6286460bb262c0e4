//! The code of a function, and the edits that keep it well formed.
//!
//! There are no use lists. A pass marks a value as replaced or removed, reads operands through [`Body::resolve`],
//! and ends with [`Body::sweep`].

use crate::debug::{Scope, ScopeData, Site};
use crate::{Align, Flags, Op, Type};
use base::{HashMap, IdVec};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

base::define_id! {
    /// An instruction and its result.
    #[derive(Serialize, Deserialize)]
    pub struct Value;
}

base::define_id! {
    #[derive(Serialize, Deserialize)]
    pub struct Block;
}

base::define_id! {
    /// A piece of the stack frame.
    #[derive(Serialize, Deserialize)]
    pub struct Slot;
}

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub args: Args,
    pub site: Option<Site>,
}

impl Inst {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Inst {
        Inst { op, ty, flags: Flags::NONE, args: Args::from_slice(args), site: None }
    }
}

/// `#pragma unroll`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    #[default]
    Auto,
    Full,
    /// `By(1)` keeps the loop as it is.
    By(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlockData {
    pub phis: Vec<Value>,
    /// The last is the terminator. A removed block has none.
    pub insts: Vec<Value>,
    /// No block is here twice.
    pub preds: SmallVec<[Block; 4]>,
    /// For a branch: where it goes if true, and if false. The two differ.
    pub succs: SmallVec<[Block; 2]>,
    /// For the loop that this block heads.
    pub unroll: Unroll,
    /// It seldom runs, so it goes to the end of the text.
    #[serde(skip)]
    pub is_rare: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotData {
    pub size: u64,
    pub align: Align,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Body {
    pub values: IdVec<Value, Inst>,
    pub blocks: IdVec<Block, BlockData>,
    pub slots: IdVec<Slot, SlotData>,
    pub scopes: IdVec<Scope, ScopeData>,
    /// Calls and returns pass aggregates as scalars, one for each of [`crate::Passing::pieces`], and an aggregate
    /// parameter is read through [`crate::Symbol::Param`].
    pub passes_pieces: bool,
    /// The optimiser's set of the kernel's pointers that are only used through `__restrict__` variables.
    pub restricted: u64,
    #[serde(skip)]
    leaves: HashMap<(Op, Type), Value>,
}

impl Block {
    /// It has no predecessors.
    pub const ENTRY: Block = Block::new(0);
}

macro_rules! index_body {
    ($id:ty, $field:ident, $output:ty) => {
        impl Index<$id> for Body {
            type Output = $output;

            #[inline]
            fn index(&self, id: $id) -> &$output {
                &self.$field[id]
            }
        }

        impl IndexMut<$id> for Body {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $output {
                &mut self.$field[id]
            }
        }
    };
}

index_body!(Value, values, Inst);
index_body!(Block, blocks, BlockData);

impl Body {
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// The one value for a leaf operation.
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        *self.leaves.entry((op, ty)).or_insert_with(|| self.values.push(Inst::new(op, ty, &[])))
    }

    pub(crate) fn rebuild_leaves(&mut self) {
        let leaves = self.values.iter().filter(|(_, inst)| inst.op.is_leaf());
        self.leaves = leaves.map(|(value, inst)| ((inst.op, inst.ty), value)).collect();
    }

    pub fn find_leaf(&self, op: Op, ty: Type) -> Option<Value> {
        self.leaves.get(&(op, ty)).copied()
    }

    /// A constant from the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.leaf(Op::Const(bits & ty.mask()), ty)
    }

    #[inline]
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_const(value).map(|bits| self[value].ty.signed(bits))
    }

    pub fn append(&mut self, block: Block, inst: Inst) -> Value {
        let is_phi = inst.op == Op::Phi;
        let value = self.values.push(inst);
        let block = &mut self.blocks[block];
        if is_phi { &mut block.phis } else { &mut block.insts }.push(value);
        value
    }

    /// Ends `block` with `inst`. Phis in the targets still need their operands for the new edges.
    pub fn terminate(&mut self, block: Block, inst: Inst, targets: &[Block]) {
        self.append(block, inst);
        self[block].succs = SmallVec::from_slice(targets);
        for &target in targets {
            self[target].preds.push(block);
        }
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        let insts = &self[block].insts;
        insts[insts.len() - 1]
    }

    /// The blocks that have not been removed.
    pub fn live_blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter().filter(|(_, data)| !data.insts.is_empty()).map(|(block, _)| block)
    }

    /// The phis and then the other instructions of `block`.
    pub fn block_values(&self, block: Block) -> impl Iterator<Item = Value> {
        self[block].phis.iter().chain(&self[block].insts).copied()
    }

    pub fn all_values(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(|data| data.phis.iter().chain(&data.insts).copied())
    }

    /// What `value` is computed from among the values that `is_wanted`, each after its own operands. `None` if they
    /// are more than `most`.
    pub fn operands_among(&self, value: Value, most: usize, is_wanted: &dyn Fn(Value) -> bool) -> Option<Vec<Value>> {
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        // A value comes up a second time once its operands are done.
        let mut pending: Vec<(Value, bool)> = self[value].args.iter().map(|&arg| (arg, false)).collect();
        while let Some((value, is_ready)) = pending.pop() {
            if is_ready {
                found.push(value);
            } else if is_wanted(value) && !seen.contains(&value) {
                seen.push(value);
                (seen.len() <= most).then_some(())?;
                pending.push((value, true));
                pending.extend(self[value].args.iter().map(|&arg| (arg, false)));
            }
        }
        Some(found)
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while matches!(self[value].op, Op::Replaced) {
            value = self[value].args[0];
        }
        value
    }

    /// An operand, seen through replacements.
    #[inline]
    pub fn arg(&self, value: Value, index: usize) -> Value {
        self.resolve(self[value].args[index])
    }

    #[inline]
    pub fn resolve_args(&mut self, value: Value) {
        if !self[value].args.iter().any(|&arg| matches!(self[arg].op, Op::Replaced)) {
            return;
        }
        for index in 0..self[value].args.len() {
            self[value].args[index] = self.arg(value, index);
        }
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new);
        let inst = &mut self[old];
        if inst.op.is_leaf() {
            let key = (inst.op, inst.ty);
            self.leaves.remove(&key);
        }
        self[old].op = Op::Replaced;
        self[old].args = Args::from_slice(&[new]);
    }

    pub fn remove(&mut self, value: Value) {
        self[value].op = Op::Removed;
        self[value].args.clear();
    }

    /// Takes replaced and removed values out of blocks and operands.
    pub fn sweep(&mut self) {
        for block in self.blocks.ids() {
            let data = &mut self.blocks[block];
            data.phis.retain(|&value| !self.values[value].op.is_gone());
            data.insts.retain(|&value| !self.values[value].op.is_gone());
            for index in 0..self[block].phis.len() {
                self.resolve_args(self[block].phis[index]);
            }
            for index in 0..self[block].insts.len() {
                self.resolve_args(self[block].insts[index]);
            }
        }
    }
}
