//! Natural loops and how they nest. A cycle with several entries is no loop.

use crate::{Block, Body, Dominators};
use base::IdVec;

base::define_id! {
    pub struct LoopId;
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// In reverse postorder, inner loops' blocks included.
    pub blocks: Vec<Block>,
    pub is_innermost: bool,
}

pub struct Loops {
    /// Each loop comes before those around it.
    pub all: IdVec<LoopId, Loop>,
    innermost: IdVec<Block, Option<LoopId>>,
}

impl Loops {
    pub fn new(body: &Body, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: IdVec::default(), innermost: body.block_table(None) };
        for &header in dominators.order.iter().rev() {
            let is_latch = |&pred: &Block| dominators.is_reachable(pred) && dominators.dominates(header, pred);
            let latches: Vec<Block> = body[header].preds.iter().copied().filter(is_latch).collect();
            if !latches.is_empty() {
                loops.discover(body, dominators, header, latches);
            }
        }
        for &block in &dominators.order {
            let mut around = loops.innermost[block];
            while let Some(id) = around {
                loops.all[id].blocks.push(block);
                around = loops.all[id].parent;
            }
        }
        loops
    }

    /// Walks back from the latches, stepping over the inner loops that are already known.
    fn discover(&mut self, body: &Body, dominators: &Dominators, header: Block, mut pending: Vec<Block>) {
        let id = self.all.push(Loop { header, parent: None, blocks: Vec::new(), is_innermost: true });
        self.innermost[header] = Some(id);
        while let Some(mut block) = pending.pop() {
            match self.around(block).last() {
                Some(outermost) if outermost == id => continue,
                Some(inner) => {
                    self.all[inner].parent = Some(id);
                    self.all[id].is_innermost = false;
                    block = self.all[inner].header;
                }
                None => self.innermost[block] = Some(id),
            }
            pending.extend(body[block].preds.iter().filter(|&&pred| dominators.is_reachable(pred)));
        }
    }

    /// A block that is newer than the analysis is in no loop.
    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost.get(block).copied().flatten()
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|id| self.all[id].header == block)
    }

    /// The edges that leave the loop.
    pub fn exits(&self, body: &Body, id: LoopId) -> Vec<(Block, Block)> {
        let edges = self.all[id].blocks.iter().flat_map(|&from| body[from].succs.iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(id, to)).collect()
    }
}
