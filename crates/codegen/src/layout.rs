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
