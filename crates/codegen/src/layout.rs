//! The order of blocks in the text.

use ir::{Block, Body, Dominators, Loops};

/// Reverse postorder, except that each loop's blocks stay together.
pub fn order(body: &Body) -> Vec<Block> {
    let dominators = Dominators::new(body);
    let loops = Loops::new(body, &dominators);
    let mut order = Vec::with_capacity(dominators.order.len());
    let mut placed = body.block_table(false);
    let mut stack = vec![dominators.order.iter()];
    while let Some(blocks) = stack.last_mut() {
        match blocks.next() {
            Some(&block) if !std::mem::replace(&mut placed[block], true) => {
                order.push(block);
                if let Some(id) = loops.innermost(block).filter(|_| loops.is_header(block)) {
                    stack.push(loops.all[id].blocks.iter());
                }
            }
            Some(_) => {}
            None => _ = stack.pop(),
        }
    }
    order
}

/// A launch fetches the first tens of kilobytes of its kernel ahead, and a short one may spend half its time waiting for
/// the rest. So what is likely to run comes first. Of two long alternatives that is the second, since a test mostly
/// picks out the special case.
pub fn likely_first(body: &Body, order: &[Block]) -> Vec<Block> {
    const LONG: usize = 1000;
    let mut order = order.to_vec();
    if body.values.len() >= 2 * LONG {
        let dominators = Dominators::new(body);
        let (loops, mut sizes) = (Loops::new(body, &dominators), body.block_table(0));
        for &block in dominators.order[1..].iter().rev() {
            sizes[block] += body[block].insts.len();
            sizes[dominators.parent(block)] += sizes[block];
        }
        for &block in &dominators.order {
            let is_long = |&side: &Block| {
                body[side].preds.len() == 1 && sizes[side] >= LONG && loops.innermost(side) == loops.innermost(block)
            };
            let [first, second] = body[block].succs[..] else { continue };
            if [first, second].iter().all(is_long) {
                let end = order.iter().rposition(|&other| dominators.dominates(second, other)).unwrap_or(0);
                order[..=end].sort_by_key(|&other| dominators.dominates(first, other));
            }
        }
    }
    order.sort_by_key(|&block| body[block].is_rare);
    order
}
