//! Gives each register and variable of a function its place. Registers that are never live together share rows, which
//! keeps a frame in the processor's cache.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ptx::{Body, Instruction, Opcode, Operand, Space};
use rustc_hash::FxHashMap;

use super::order::{block_starts, targets};
use crate::fault::{Fault, Outcome, demangled};
use crate::program::{Linked, Routine, Symbol, parameter_layout};
use crate::registers::{Dst, rows_of};

/// Four rows that take the values written to `_`.
pub const SINK: Dst = Dst(0);
pub const CARRY: Dst = Dst(4);
/// The local address of the frame's first byte.
pub const LOCAL_BASE: Dst = Dst(5);
/// What names the block's own shared memory in its cluster.
pub const RANK_TAG: Dst = Dst(6);
/// Rows for values that live within one instruction.
pub const TEMPORARIES: std::ops::Range<u32> = 7..23;

const MAX_LOCAL_BYTES: u64 = 512 << 10;
/// Unused bytes after each local variable, so that an overrun is noticed.
pub const LOCAL_GAP: u64 = 32;

#[derive(Clone, Copy)]
pub struct Local {
    pub name: &'static str,
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone)]
pub enum Home {
    /// A parameter of a call, kept in rows, with the offset of its copy in local memory if its address is taken.
    Rows {
        first: Dst,
        count: u32,
        copy: Option<u32>,
    },
    Local(u32),
    KernelParameter(u32),
    Symbol(Symbol),
}

#[derive(Default)]
pub struct Frame {
    pub registers: Vec<Dst>,
    /// For each register, whether more than one instruction names it.
    pub is_named_twice: Vec<bool>,
    /// For each register that is live from one basic block to another, the instructions over which it may be.
    pub lifetimes: Vec<Option<(usize, usize)>>,
    pub variables: Vec<Home>,
    pub formals: Vec<(Dst, u32)>,
    pub rows: u32,
    pub locals: Vec<Local>,
    pub local_bytes: u32,
    pub local_align: u32,
}

/// The instructions over which a value may be live.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
    starts_with_write: bool,
    crosses_blocks: bool,
}

impl Frame {
    pub fn lay_out(program: &'static Linked, routine: &Routine, body: &Body<'static>) -> Outcome<Frame> {
        if let Some(huge) = body.variables.iter().find(|v| v.space == Space::Param && v.size > MAX_LOCAL_BYTES) {
            return Err(Fault::unsupported(format!("the parameter `{}` is too large", huge.name)));
        }
        let variable_rows = |variable: &ptx::Variable| match variable.space {
            Space::Param => variable.size.div_ceil(4) as u32,
            _ => 0,
        };
        // Registers, then variables.
        let sizes: Vec<u32> =
            body.registers.iter().map(|&ty| rows_of(ty)).chain(body.variables.iter().map(variable_rows)).collect();
        let mut spans = spans(body, sizes.len());
        let is_named_twice = spans.iter().map(|span| span.is_some_and(|span| span.first != span.last)).collect();
        let lifetime =
            |span: &Option<Span>| span.filter(|span| span.crosses_blocks).map(|span| (span.first, span.last));
        let lifetimes = spans.iter().map(lifetime).collect();
        let mut frame = Frame { is_named_twice, lifetimes, rows: TEMPORARIES.end, local_align: 16, ..Frame::default() };
        let mut rows = vec![SINK; sizes.len()];
        for value in body.formals.iter().filter_map(|formal| value_index(body, formal)) {
            spans[value] = None;
            if !routine.source.is_kernel {
                rows[value] = frame.grow(sizes[value]);
                frame.formals.push((rows[value], sizes[value]));
            }
        }
        frame.share_rows(&spans, &sizes, &mut rows);

        let kernel_parameters = if routine.source.is_kernel { parameter_layout(routine.source) } else { Vec::new() };
        let addressed = addressed_variables(body);
        for (index, variable) in body.variables.iter().enumerate() {
            let value = body.registers.len() + index;
            let home = match variable.space {
                _ if index < kernel_parameters.len() => Home::KernelParameter(kernel_parameters[index].0 as u32),
                Space::Param => {
                    let is_input = (routine.source.results.len()..body.formals.len()).contains(&index);
                    let copy = if is_input && addressed[index] {
                        Some(frame.add_local(&ptx::Variable {
                            size: variable.size.next_multiple_of(4),
                            ..variable.clone()
                        })?)
                    } else {
                        None
                    };
                    Home::Rows { first: rows[value], count: sizes[value], copy }
                }
                Space::Local => Home::Local(frame.add_local(variable)?),
                _ => Home::Symbol(static_variable(program, routine, variable)?),
            };
            frame.variables.push(home);
        }
        rows.truncate(body.registers.len());
        Ok(Frame { registers: rows, ..frame })
    }

    fn grow(&mut self, rows: u32) -> Dst {
        self.rows += rows;
        Dst(self.rows - rows)
    }

    fn share_rows(&mut self, spans: &[Option<Span>], sizes: &[u32], rows: &mut [Dst]) {
        let mut waiting: Vec<(usize, Span)> = spans.iter().enumerate().filter_map(|(i, s)| Some((i, (*s)?))).collect();
        waiting.sort_by_key(|(_, span)| span.first);
        let mut live: BinaryHeap<Reverse<(usize, usize)>> = BinaryHeap::new();
        let mut free: FxHashMap<u32, Vec<Dst>> = FxHashMap::default();
        for (value, span) in waiting {
            while let Some(&Reverse((_, ended))) = live.peek().filter(|Reverse((last, _))| *last < span.first) {
                free.entry(sizes[ended]).or_default().push(rows[ended]);
                live.pop();
            }
            rows[value] = free.get_mut(&sizes[value]).and_then(Vec::pop).unwrap_or_else(|| self.grow(sizes[value]));
            live.push(Reverse((span.last, value)));
        }
    }

    fn add_local(&mut self, variable: &ptx::Variable<'static>) -> Outcome<u32> {
        let offset = u64::from(self.local_bytes).next_multiple_of(variable.align.max(16).into());
        if offset.saturating_add(variable.size) > MAX_LOCAL_BYTES {
            let name = demangled(variable.name);
            return Err(Fault::unsupported(format!("`{name}` needs more than the 512 kB of local memory of a thread")));
        }
        self.local_bytes = (offset + variable.size + LOCAL_GAP) as u32;
        self.local_align = self.local_align.max(variable.align);
        self.locals.push(Local { name: variable.name, offset: offset as u32, size: variable.size as u32 });
        Ok(offset as u32)
    }
}

fn static_variable(program: &Linked, routine: &Routine, variable: &ptx::Variable<'static>) -> Outcome<Symbol> {
    let symbol = program.create(program.keep(variable.clone()))?;
    if let Symbol::Global(allocation) = &symbol {
        program.initialise(routine.module, variable, allocation)?;
    }
    Ok(symbol)
}

fn value_index(body: &Body, operand: &Operand) -> Option<usize> {
    match *operand {
        Operand::Register(index) => Some(index),
        Operand::Variable(index) => Some(body.registers.len() + index),
        _ => None,
    }
}

fn addressed_variables(body: &Body) -> Vec<bool> {
    let mut addressed = vec![false; body.variables.len()];
    for instruction in
        body.instructions.iter().filter(|instruction| matches!(instruction.opcode, Opcode::Mov | Opcode::Cvta))
    {
        let mut note = |operand: &Operand| {
            if let Operand::Variable(index) = *operand {
                addressed[index] = true;
            }
        };
        instruction.operands.iter().for_each(|operand| operand.walk(&mut note));
    }
    addressed
}

/// Whether the instruction surely replaces the registers of its first operand.
pub(super) fn overwrites_first_operand(instruction: &Instruction) -> bool {
    instruction.guard.is_none() && instruction.opcode != Opcode::Wgmma && has_result(instruction)
}

pub(super) fn has_result(instruction: &Instruction) -> bool {
    instruction.opcode.writes_first_operand() && !matches!(instruction.operands.first(), Some(Operand::Address(_)))
}

fn spans(body: &Body, count: usize) -> Vec<Option<Span>> {
    let mut spans: Vec<Option<Span>> = vec![None; count];
    for (at, instruction) in body.instructions.iter().enumerate() {
        let written = overwrites_first_operand(instruction);
        // Backwards, so that a read is seen before the same instruction's write.
        let operands = instruction.operands.iter().enumerate().rev().map(|(i, operand)| (i == 0 && written, operand));
        for (is_write, operand) in instruction.guard.iter().map(|guard| (false, guard)).chain(operands) {
            operand.walk(&mut |part| {
                if let Some(value) = value_index(body, part) {
                    // A call's parameters are written afresh for each call.
                    let starts_with_write = is_write || matches!(part, Operand::Variable(_));
                    spans[value]
                        .get_or_insert(Span { first: at, last: at, starts_with_write, crosses_blocks: false })
                        .last = at;
                }
            });
        }
    }
    let (starts, loops) = (block_starts(&body.instructions), outermost_loops(&body.instructions));
    let block_of = |at: usize| starts.partition_point(|&start| start <= at);
    let loop_around = |at: usize| {
        let next = loops.get(loops.partition_point(|&(_, last)| last < at));
        next.copied().filter(|&(first, _)| first <= at).unwrap_or((at, at))
    };
    for span in spans.iter_mut().flatten() {
        if !span.starts_with_write || block_of(span.first) != block_of(span.last) {
            span.crosses_blocks = true;
            (span.first, span.last) = (loop_around(span.first).0, loop_around(span.last).1);
        }
    }
    spans
}

/// The disjoint ranges of instructions that backward branches cover, in order.
fn outermost_loops(instructions: &[Instruction]) -> Vec<(usize, usize)> {
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (at, instruction) in instructions.iter().enumerate() {
        let Some(mut first) = targets(instruction).into_iter().min().filter(|&target| target <= at) else { continue };
        while let Some((earlier, _)) = loops.pop_if(|(_, last)| *last >= first) {
            first = first.min(earlier);
        }
        loops.push((first, at));
    }
    loops
}
