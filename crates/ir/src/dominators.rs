//! The dominator tree, by iteration over the reverse postorder (Cooper, Harvey and Kennedy).

use crate::{Block, Body};
use base::IdVec;

const UNREACHED: u32 = u32::MAX;

pub struct Dominators {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    position: IdVec<Block, u32>,
    /// These three are indexed by position. A subtree is the range of preorder numbers `first..first + size`.
    parent: Vec<u32>,
    first: Vec<u32>,
    size: Vec<u32>,
}

impl Dominators {
    pub fn new(body: &Body) -> Dominators {
        let order = body.reverse_postorder();
        let mut position = body.block_table(UNREACHED);
        (0..).zip(&order).for_each(|(index, &block)| position[block] = index);
        let parent = find_parents(body, &order, &position);
        let mut size = vec![1; order.len()];
        (1..order.len()).rev().for_each(|index| size[parent[index] as usize] += size[index]);
        let (mut first, mut next_child) = (vec![0; order.len()], vec![1; order.len()]);
        for index in 1..order.len() {
            first[index] = next_child[parent[index] as usize];
            next_child[parent[index] as usize] += size[index];
            next_child[index] = first[index] + 1;
        }
        Dominators { order, position, parent, first, size }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position.get(block).is_some_and(|&position| position != UNREACHED)
    }

    /// The index in [`Dominators::order`].
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.position[block] as usize
    }

    /// The immediate dominator. The entry block is its own.
    pub fn parent(&self, block: Block) -> Block {
        self.order[self.parent[self.position(block)] as usize]
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self.position(above), self.position(below));
        self.first[below].wrapping_sub(self.first[above]) < self.size[above]
    }

    pub fn common(&self, a: Block, b: Block) -> Block {
        if let Some((above, _)) = [(a, b), (b, a)].into_iter().find(|&(above, below)| self.dominates(above, below)) {
            return above;
        }
        self.order[meet(&self.parent, self.position[a], self.position[b]) as usize]
    }

    /// The blocks in a preorder of the tree in which each also follows its predecessors, but for back edges.
    pub fn preorder(&self) -> Vec<Block> {
        let mut preorder = self.order.clone();
        self.order.iter().zip(&self.first).for_each(|(&block, &first)| preorder[first as usize] = block);
        preorder
    }

    /// For each block, the joins at which its dominance ends.
    pub fn frontiers(&self, body: &Body) -> IdVec<Block, Vec<Block>> {
        let mut frontiers = body.block_table(Vec::new());
        for &join in self.order.iter().filter(|&&block| body[block].preds.len() > 1) {
            for &pred in body[join].preds.iter().filter(|&&pred| self.is_reachable(pred)) {
                let mut block = pred;
                while block != self.parent(join) && frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                    block = self.parent(block);
                }
            }
        }
        frontiers
    }
}

fn find_parents(body: &Body, order: &[Block], position: &IdVec<Block, u32>) -> Vec<u32> {
    let mut parent = vec![UNREACHED; order.len()];
    parent[0] = 0;
    let (mut changed, mut has_cycles, mut preds) = (true, false, Vec::new());
    while std::mem::take(&mut changed) {
        for (index, &block) in order.iter().enumerate().skip(1) {
            preds.clear();
            let positions = body[block].preds.iter().map(|&pred| position[pred]);
            preds.extend(positions.filter(|&pred| pred != UNREACHED && parent[pred as usize] != UNREACHED));
            has_cycles |= preds.len() < body[block].preds.len();
            // From the last to the first, a long chain of exits to one block is climbed once.
            preds.sort_unstable();
            let found = preds.iter().rev().copied().reduce(|a, b| meet(&parent, a, b)).unwrap_or(0);
            changed |= std::mem::replace(&mut parent[index], found) != found;
        }
        changed &= has_cycles;
    }
    parent
}

fn meet(parent: &[u32], mut a: u32, mut b: u32) -> u32 {
    while a != b {
        if a > b { a = parent[a as usize] } else { b = parent[b as usize] }
    }
    a
}
