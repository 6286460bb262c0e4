//! Orders basic blocks so that every block comes after those that lead to it, and every loop is contiguous. Running
//! the lanes with the lowest position first then makes them meet again where their paths join.

use ptx::{Instruction, Opcode, Operand};

struct Graph {
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

fn ends_block(instruction: &Instruction) -> bool {
    instruction.opcode.behaviour() == ptx::Behaviour::Leaves
}

pub fn falls_through(instruction: &Instruction) -> bool {
    instruction.guard.is_some() || !ends_block(instruction)
}

pub fn targets(instruction: &Instruction) -> Vec<usize> {
    let mut found = Vec::new();
    let mut visit = |operand: &Operand| found.extend(if let Operand::Label(at) = operand { Some(*at) } else { None });
    instruction.operands.last().filter(|_| ends_block(instruction)).inspect(|last| last.walk(&mut visit));
    found
}

/// The first instruction of each basic block.
pub fn block_starts(instructions: &[Instruction]) -> Vec<usize> {
    let mut starts = vec![0];
    for (at, instruction) in instructions.iter().enumerate().filter(|(_, instruction)| ends_block(instruction)) {
        starts.push(at + 1);
        starts.extend(targets(instruction));
    }
    starts.retain(|&start| start < instructions.len());
    starts.sort_unstable();
    starts.dedup();
    starts
}

fn unguarded<'a>(opcode: Opcode, operands: Vec<Operand<'a>>, near: Option<&Instruction>) -> Instruction<'a> {
    let (line, location) = near.map_or((0, None), |near| (near.line, near.location));
    Instruction { guard: None, opcode, mnemonic: opcode.name(), modifiers: Vec::new(), operands, line, location }
}

pub fn for_reconvergence(instructions: &mut Vec<Instruction<'static>>) {
    instructions.push(unguarded(Opcode::Ret, Vec::new(), instructions.last()));
    let starts = block_starts(instructions);
    let ends: Vec<usize> = starts[1..].iter().copied().chain([instructions.len()]).collect();
    let block_at = |at: usize| starts.partition_point(|&start| start < at);
    let graph = Graph::new(ends.iter().map(|&end| {
        let last = &instructions[end - 1];
        targets(last).into_iter().chain(falls_through(last).then_some(end)).map(block_at).collect()
    }));
    let order = graph.nested_order();

    let mut old: Vec<Option<Instruction>> = instructions.drain(..).map(Some).collect();
    let mut moved_to = vec![0; starts.len()];
    for (position, &block) in order.iter().enumerate() {
        moved_to[block] = instructions.len();
        instructions.extend(old[starts[block]..ends[block]].iter_mut().filter_map(Option::take));
        if instructions.last().is_some_and(falls_through) && order.get(position + 1) != Some(&(block + 1)) {
            instructions.push(unguarded(Opcode::Bra, vec![Operand::Label(ends[block])], instructions.last()));
        }
    }
    retarget(instructions, |at| moved_to[block_at(at)]);
}

pub fn retarget(instructions: &mut [Instruction], moved_to: impl Fn(usize) -> usize) {
    let retarget = |operand: &mut Operand| {
        if let Operand::Label(at) = operand {
            *at = moved_to(*at);
        }
    };
    for operand in instructions.iter_mut().filter_map(|instruction| instruction.operands.last_mut()) {
        match operand {
            Operand::List(labels) => labels.iter_mut().for_each(retarget),
            label => retarget(label),
        }
    }
}

impl Graph {
    fn new(successors: impl Iterator<Item = Vec<usize>>) -> Graph {
        let successors: Vec<Vec<usize>> = successors.collect();
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (from, list) in successors.iter().enumerate() {
            list.iter().for_each(|&to| predecessors[to].push(from));
        }
        Graph { successors, predecessors }
    }

    fn reverse_postorder(&self) -> Vec<usize> {
        let mut seen = vec![false; self.successors.len()];
        let (mut order, mut path) = (Vec::new(), vec![(0, self.successors[0].iter())]);
        seen[0] = true;
        while let Some((block, rest)) = path.last_mut() {
            match rest.next() {
                Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                    path.push((next, self.successors[next].iter()));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Strongly connected components in topological order, each with its header first and the rest ordered likewise.
    fn nested_order(&self) -> Vec<usize> {
        let reachable = self.reverse_postorder();
        // Each block that is not yet placed belongs to the innermost component found for it so far.
        let (mut component, mut rank) = (vec![usize::MAX; self.successors.len()], vec![0; self.successors.len()]);
        for (position, &block) in reachable.iter().enumerate() {
            (component[block], rank[block]) = (0, position);
        }
        let (mut order, mut open) = (Vec::new(), vec![(0, reachable.into_iter())]);
        while let Some((outer, blocks)) = open.last_mut() {
            let outer = *outer;
            let Some(header) = blocks.find(|&block| component[block] == outer) else {
                open.pop();
                continue;
            };
            order.push(header);
            component[header] = usize::MAX;
            let (inner, mut members, mut queue) = (order.len(), Vec::new(), vec![header]);
            while let Some(block) = queue.pop() {
                for &before in &self.predecessors[block] {
                    if component[before] == outer {
                        component[before] = inner;
                        members.push(before);
                        queue.push(before);
                    }
                }
            }
            members.sort_unstable_by_key(|&block| rank[block]);
            open.push((inner, members.into_iter()));
        }
        order
    }
}
