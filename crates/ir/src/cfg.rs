//! Edits to the control-flow graph that keep predecessors and phis in step.

use crate::{Args, Block, BlockData, Body, Inst, Op, Slot, Symbol, Type, Value};
use base::IdVec;

impl Body {
    /// A table with one entry for each block.
    pub fn block_table<T: Clone>(&self, initial: T) -> IdVec<Block, T> {
        vec![initial; self.blocks.len()].into()
    }

    /// A table with one entry for each value.
    pub fn value_table<T: Clone>(&self, initial: T) -> IdVec<Value, T> {
        vec![initial; self.values.len()].into()
    }

    /// The block that holds each value. Leaves are in the entry block.
    pub fn value_blocks(&self) -> IdVec<Value, Block> {
        let mut table = self.value_table(Block::ENTRY);
        for block in self.blocks.ids() {
            self.block_values(block).for_each(|value| table[value] = block);
        }
        table
    }

    pub fn use_counts(&self) -> IdVec<Value, u32> {
        let mut counts = self.value_table(0);
        for value in self.all_values() {
            self[value].args.iter().for_each(|&arg| counts[arg] += 1);
        }
        counts
    }

    /// The reachable blocks, each before its successors but for back edges, and true sides before false ones.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = self.block_table(false);
        let mut stack = vec![(Block::ENTRY, self[Block::ENTRY].succs.len())];
        while let Some((block, remaining)) = stack.last_mut() {
            if *remaining == 0 {
                order.push(*block);
                stack.pop();
                continue;
            }
            *remaining -= 1;
            let next = self[*block].succs[*remaining];
            if !std::mem::replace(&mut seen[next], true) {
                stack.push((next, self[next].succs.len()));
            }
        }
        order.reverse();
        order
    }

    /// The blocks that an edge leads back to, given the reverse postorder.
    pub fn cycle_headers(&self, order: &[Block]) -> IdVec<Block, bool> {
        let (mut seen, mut is_header) = (self.block_table(false), self.block_table(false));
        for &block in order {
            seen[block] = true;
            self[block].succs.iter().for_each(|&succ| is_header[succ] |= seen[succ]);
        }
        is_header
    }

    pub fn pred_index(&self, block: Block, pred: Block) -> usize {
        // The join after a large switch or an unrolled loop has thousands, so they are compared a chunk at a time.
        const CHUNK: usize = 64;
        let preds = &self[block].preds;
        let has_it = |chunk: &[Block]| chunk.iter().fold(false, |found, &known| found | (known == pred));
        let start = if preds[0] == pred { 0 } else { preds.chunks(CHUNK).rposition(has_it).unwrap_or(0) * CHUNK };
        start + preds[start..].iter().position(|&known| known == pred).expect("the edge exists")
    }

    /// What the phis of `to` take from `from`.
    pub fn edge_args(&self, from: Block, to: Block) -> Vec<Value> {
        let index = self.pred_index(to, from);
        self[to].phis.iter().map(|&phi| if self[phi].op == Op::Phi { self.arg(phi, index) } else { phi }).collect()
    }

    /// Adds `from` to the predecessors of `to`, with an operand for each phi.
    pub fn add_pred(&mut self, to: Block, from: Block, args: &[Value]) {
        self[to].preds.push(from);
        for (&phi, &arg) in self.blocks[to].phis.iter().zip(args) {
            if self.values[phi].op == Op::Phi {
                self.values[phi].args.push(arg);
            }
        }
    }

    pub fn remove_pred(&mut self, to: Block, from: Block) {
        let index = self.pred_index(to, from);
        self[to].preds.swap_remove(index);
        for &phi in &self.blocks[to].phis {
            if self.values[phi].op == Op::Phi {
                self.values[phi].args.swap_remove(index);
            }
        }
    }

    pub fn rename_pred(&mut self, block: Block, old: Block, new: Block) {
        let index = self.pred_index(block, old);
        self[block].preds[index] = new;
    }

    pub fn rename_succ(&mut self, block: Block, old: Block, new: Block) {
        self[block].succs.iter_mut().filter(|succ| **succ == old).for_each(|succ| *succ = new);
    }

    /// Makes the edge from `from` to `old` go to `new`, whose phis take `args`.
    pub fn redirect(&mut self, from: Block, old: Block, new: Block, args: &[Value]) {
        self.remove_pred(old, from);
        self.rename_succ(from, old, new);
        self.add_pred(new, from, args);
    }

    /// Turns the branch that ends `block` into a jump to one of its targets.
    pub fn fold_branch(&mut self, block: Block, kept: Block) {
        for succ in std::mem::take(&mut self[block].succs) {
            if succ != kept {
                self.remove_pred(succ, block);
            }
        }
        self[block].succs.push(kept);
        let terminator = self.terminator(block);
        self[terminator].op = Op::Jump;
        self[terminator].args.clear();
    }

    /// A new block on the edge.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.new_block();
        self.append(middle, Inst::new(Op::Jump, Type::Void, &[]));
        self[middle].preds.push(from);
        self[middle].succs.push(to);
        self.rename_succ(from, to, middle);
        self.rename_pred(to, from, middle);
        middle
    }

    /// A new block through which all of `preds` go on their way to `to`.
    pub fn merge_edges(&mut self, preds: &[Block], to: Block) -> Block {
        let middle = self.new_block();
        let incoming: Vec<Vec<Value>> = preds.iter().map(|&pred| self.edge_args(pred, to)).collect();
        preds.iter().for_each(|&pred| self.redirect(pred, to, middle, &[]));
        let merge = |index: usize| {
            let args: Args = incoming.iter().map(|args| args[index]).collect();
            if args.iter().all(|&arg| arg == args[0]) {
                return args[0];
            }
            self.append(middle, Inst::new(Op::Phi, self[args[0]].ty, &args))
        };
        let merged: Vec<Value> = (0..incoming[0].len()).map(merge).collect();
        self.append(middle, Inst::new(Op::Jump, Type::Void, &[]));
        self[middle].succs.push(to);
        self.add_pred(to, middle, &merged);
        middle
    }

    /// Gives the outgoing edges of `from` to `to`.
    pub fn move_succs(&mut self, from: Block, to: Block) {
        let succs = std::mem::take(&mut self[from].succs);
        succs.iter().for_each(|&succ| self.rename_pred(succ, from, to));
        self[to].succs = succs;
    }

    pub fn insert_before_terminator(&mut self, block: Block, value: Value) {
        let insts = &mut self[block].insts;
        insts.insert(insts.len() - 1, value);
    }

    /// Returns whether there were any.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let mut reachable = self.block_table(false);
        self.reverse_postorder().into_iter().for_each(|block| reachable[block] = true);
        let dead: Vec<Block> = self.live_blocks().filter(|&block| !reachable[block]).collect();
        for &block in &dead {
            let BlockData { succs, .. } = std::mem::take(&mut self[block]);
            succs.into_iter().filter(|&succ| reachable[succ]).for_each(|succ| self.remove_pred(succ, block));
        }
        !dead.is_empty()
    }

    /// Renumbers blocks in reverse postorder, and keeps only the values and slots in use.
    pub fn compact(&mut self) {
        self.remove_unreachable_blocks();
        self.sweep();
        let order = self.reverse_postorder();
        let mut new = Body::default();
        new.restricted = self.restricted;
        (new.passes_pieces, new.scopes) = (self.passes_pieces, std::mem::take(&mut self.scopes));
        let (mut blocks, mut values) = (self.block_table(Block::ENTRY), self.value_table(None));
        order.iter().enumerate().for_each(|(index, &block)| blocks[block] = Block::new(index));
        for block in order {
            let mut data = std::mem::take(&mut self[block]);
            data.preds.iter_mut().chain(&mut data.succs).for_each(|block| *block = blocks[*block]);
            for value in data.phis.iter_mut().chain(&mut data.insts) {
                let inst = std::mem::replace(&mut self[*value], Inst::new(Op::Removed, Type::Void, &[]));
                *value = *values[*value].insert(new.values.push(inst));
            }
            new.blocks.push(data);
        }
        let mut slots = IdVec::from(vec![None; self.slots.len()]);
        for value in new.values.ids() {
            for index in 0..new[value].args.len() {
                let old = new[value].args[index];
                new[value].args[index] = *values[old].get_or_insert_with(|| new.import_leaf(self, old, &mut slots));
            }
        }
        *self = new;
    }

    /// This body's value for a leaf of `other`. `slots` remembers the copies made of `other`'s slots.
    pub fn import_leaf(&mut self, other: &Body, leaf: Value, slots: &mut IdVec<Slot, Option<Slot>>) -> Value {
        let mut op = other[leaf].op;
        assert!(op.is_leaf(), "an operand is in no reachable block");
        if let Op::Address(Symbol::Slot(slot), _) = &mut op {
            *slot = *slots[*slot].get_or_insert_with(|| self.slots.push(other.slots[*slot]));
        }
        self.leaf(op, other[leaf].ty)
    }
}
