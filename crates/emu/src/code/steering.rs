//! Finds the registers that decide what a thread does, as opposed to how long it backs off between its looks at memory.
//! A polling loop is stuck when those repeat, whatever its counters and clocks say.

use ptx::{Behaviour, Body, Instruction, Opcode, Operand};
use rustc_hash::FxHashSet;

use super::Op;
use super::frame::{Frame, has_result};
use super::order::{block_starts, falls_through, targets};
use crate::registers::rows_of;

/// The rows that steer, each with the operations over which it may be live.
pub struct Steering(Vec<(std::ops::RangeInclusive<usize>, usize)>);

struct Analysis<'a> {
    instructions: &'a [Instruction<'static>],
    definitions: Vec<Vec<usize>>,
    matters: Vec<bool>,
    steers: Vec<bool>,
}

fn registers(operand: &Operand, into: &mut Vec<usize>) {
    operand.walk(&mut |part| into.extend(if let Operand::Register(index) = *part { Some(index) } else { None }));
}

fn has_effect(instruction: &Instruction) -> bool {
    let only_computes =
        matches!(instruction.opcode.behaviour(), Behaviour::Computes) && !instruction.modifiers.contains(&"cc");
    !only_computes && !matches!(instruction.opcode, Opcode::Bra | Opcode::Nanosleep)
}

impl Analysis<'_> {
    /// Marks an instruction, and all that its first few operands come from.
    fn mark(&mut self, at: usize, operands: usize) {
        let mut queue = vec![(at, operands)];
        while let Some((at, operands)) = queue.pop() {
            if std::mem::replace(&mut self.matters[at], true) {
                continue;
            }
            let (instruction, mut used) = (&self.instructions[at], Vec::new());
            let inputs = instruction.operands.iter().take(operands).skip(has_result(instruction).into());
            inputs.chain(&instruction.guard).for_each(|operand| registers(operand, &mut used));
            for register in used.into_iter().filter(|&register| !std::mem::replace(&mut self.steers[register], true)) {
                queue.extend(self.definitions[register].iter().map(|&at| (at, usize::MAX)));
            }
        }
    }

    /// The first instructions that matter, on every way from some place.
    fn reached_from(&self, start: usize) -> FxHashSet<usize> {
        let (mut queue, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        while let Some(at) = queue.pop() {
            if !self.matters[at] {
                let instruction = &self.instructions[at];
                let next = targets(instruction).into_iter().chain(falls_through(instruction).then_some(at + 1));
                queue.extend(next.filter(|&at| seen.insert(at)));
            }
        }
        seen.retain(|&at| self.matters[at]);
        seen
    }

    fn decides(&self, branch: usize) -> bool {
        let onward = self.reached_from(branch + 1);
        targets(&self.instructions[branch]).into_iter().any(|target| self.reached_from(target) != onward)
    }
}

impl Steering {
    /// `starts` holds each instruction's first operation.
    pub fn of(body: &Body<'static>, frame: &Frame, starts: &[usize], ops: &mut [Op]) -> Option<Steering> {
        let instructions = &body.instructions[..];
        let polls = |found: &Instruction| {
            matches!(found.opcode, Opcode::Atom | Opcode::Mbarrier | Opcode::Nanosleep)
                || ptx::is_strong(&found.modifiers)
        };
        if !instructions.iter().any(polls) {
            return None;
        }
        let (mut definitions, mut last_loop_end) =
            (vec![Vec::new(); body.registers.len()], vec![0; instructions.len()]);
        for (at, instruction) in instructions.iter().enumerate() {
            let mut defined = Vec::new();
            instruction
                .operands
                .first()
                .filter(|_| has_result(instruction))
                .inspect(|first| registers(first, &mut defined));
            defined.into_iter().for_each(|register| definitions[register].push(at));
            targets(instruction)
                .into_iter()
                .for_each(|target| last_loop_end[target] = last_loop_end[target].max(at + 1));
        }
        let (matters, steers) = (vec![false; instructions.len()], vec![false; body.registers.len()]);
        let (mut analysis, mut loop_end) = (Analysis { instructions, definitions, matters, steers }, 0);
        for (at, instruction) in instructions.iter().enumerate() {
            loop_end = loop_end.max(last_loop_end[at]);
            // A count of trips that is stored after the loop does not end it.
            let is_final_store =
                instruction.opcode == Opcode::St && at >= loop_end && instruction.modifiers.contains(&"global");
            if has_effect(instruction) {
                analysis.mark(at, if is_final_store { 1 } else { usize::MAX });
            }
        }
        let is_branch = |&at: &usize| instructions[at].opcode == Opcode::Bra && instructions[at].guard.is_some();
        let ends = block_starts(instructions).into_iter().filter_map(|start| start.checked_sub(1));
        let mut open: Vec<usize> = ends.filter(is_branch).rev().collect();
        loop {
            let before = open.len();
            open.retain(|&at| {
                if analysis.decides(at) {
                    analysis.mark(at, 0);
                }
                !analysis.matters[at]
            });
            if open.len() == before {
                break;
            }
        }
        for (at, &start) in starts.iter().enumerate() {
            let end = starts.get(at + 1).copied().unwrap_or(ops.len());
            ops[start..end].iter_mut().for_each(|op| op.info.steers = analysis.matters[at]);
        }
        let mut rows = Vec::new();
        for (register, &ty) in body.registers.iter().enumerate().filter(|(register, _)| analysis.steers[*register]) {
            let Some((first, last)) = frame.lifetimes[register] else { continue };
            let own = (0..rows_of(ty)).map(|row| frame.registers[register].nth(row).0 as usize);
            rows.extend(own.map(|row| (starts[first]..=starts[last], row)));
        }
        Some(Steering(rows))
    }

    pub fn rows_at(&self, pc: usize) -> impl Iterator<Item = usize> {
        self.0.iter().filter(move |(live, _)| live.contains(&pc)).map(|(_, row)| *row)
    }
}
