//! Where in a function's text each value is needed.

use base::IdVec;
use ir::{Block, Body, Value};
use std::collections::BTreeMap;

/// Disjoint ranges of positions, by their starts. An instruction reads at an even position and writes at the next.
pub type Life = BTreeMap<u32, u32>;

/// Exact lives cost values times blocks. Once a function has had so many steps for each value, a life that takes more
/// than that many is estimated.
const STEPS_FOR_EACH: usize = 32;
const FREE_STEPS: usize = 1 << 17;

pub struct Walk<'a> {
    body: &'a Body,
    spans: &'a IdVec<Block, (u32, u32)>,
    /// For each edge that leads back in the text, where it arrives and where it leaves, in order.
    back_edges: Vec<(u32, u32)>,
    visited: IdVec<Block, Option<Value>>,
    steps_left: usize,
}

impl<'a> Walk<'a> {
    pub fn new(body: &'a Body, order: &[Block], spans: &'a IdVec<Block, (u32, u32)>) -> Self {
        let edges = order.iter().flat_map(|&to| body[to].preds.iter().map(move |&from| (spans[to].0, spans[from].1)));
        let back_edges = edges.filter(|(arrives, leaves)| arrives < leaves).collect();
        Walk { body, spans, back_edges, visited: body.block_table(None), steps_left: FREE_STEPS }
    }

    /// Walks back from each use, given as a block and the position after it, to the definition.
    pub fn life(&mut self, value: Value, (home, defined): (Block, u32), mut pending: Vec<(Block, u32)>) -> Life {
        let last_use = pending.iter().map(|&(_, end)| end).fold(defined + 1, u32::max);
        let mut ranges = vec![(defined, defined + 1)];
        self.steps_left += STEPS_FOR_EACH + pending.len();
        while let Some((block, end)) = pending.pop() {
            let Some(left) = self.steps_left.checked_sub(1) else { return self.estimate(defined, last_use) };
            self.steps_left = left;
            ranges.push((if block == home { defined } else { self.spans[block].0 }, end));
            if block != home && self.visited[block].replace(value) != Some(value) {
                pending.extend(self.body[block].preds.iter().map(|&pred| (pred, self.spans[pred].1)));
            }
        }
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        ranges.into_iter().collect()
    }

    /// One range, to the end of the loops that begin in it.
    fn estimate(&self, defined: u32, mut end: u32) -> Life {
        let later = &self.back_edges[self.back_edges.partition_point(|&(arrives, _)| arrives <= defined)..];
        for &(arrives, leaves) in later {
            if arrives > end {
                break;
            }
            end = end.max(leaves);
        }
        Life::from([(defined, end)])
    }
}

pub fn overlaps(life: &Life, (start, end): (u32, u32)) -> bool {
    life.range(..end).next_back().is_some_and(|(_, &last_end)| last_end > start)
}
