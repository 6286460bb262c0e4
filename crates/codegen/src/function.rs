//! A function's frame, blocks, branches and operands.

use crate::debug::{Lines, Scopes};
use crate::registers::{CLASSES, Register, Registers};
use crate::switches::{Switch, Switches};
use crate::{Unit, calls, layout, occupancy, put, statement};
use base::{Diagnostic, HashMap, HashSet};
use ir::debug::Site;
use ir::{Block, Body, FuncId, Function, Op, Space, Symbol, Type, Unroll, Value};
use std::fmt;
use target::DebugInfo;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    Literal(Type, u64),
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Operand::Register(register) => register.fmt(f),
            Operand::Literal(Type::F32, bits) => write!(f, "0f{bits:08X}"),
            Operand::Literal(Type::F64, bits) => write!(f, "0d{bits:016X}"),
            Operand::Literal(Type::I1, bits) => bits.fmt(f),
            Operand::Literal(ty, bits) => ty.signed(bits).fmt(f),
        }
    }
}

/// One of several moves that happen at once.
#[derive(Clone, Copy, PartialEq)]
pub struct Move {
    pub ty: Type,
    pub to: Register,
    pub from: Operand,
}

/// The PTX type that moves a register of `ty`.
pub fn register_type(ty: Type) -> &'static str {
    match ty {
        Type::I1 => "pred",
        Type::I8 | Type::I16 => "b16",
        Type::I32 => "b32",
        Type::I64 => "b64",
        Type::I128 => "b128",
        ty => ty.name(),
    }
}

pub struct Emitter<'a, 'u> {
    pub unit: &'u mut Unit<'a>,
    pub function: &'a Function,
    pub body: &'a Body,
    pub registers: Registers,
    pub code: String,
    id: FuncId,
    lines: Lines,
    /// Only under `-G`.
    scopes: Option<Scopes>,
}

pub fn emit<'a>(out: &mut String, unit: &mut Unit<'a>, id: FuncId, body: &'a Body) -> Result<(), Diagnostic> {
    let function = &unit.module.functions[id];
    let order = layout::order(body);
    let registers = Registers::new(unit.module, body, &order);
    let (mut code, lines) = Default::default();
    let scopes = (unit.target.debug == DebugInfo::Full).then(|| Scopes::begin(&mut code, id, body));
    let mut emitter = Emitter { unit, function, body, registers, code, id, lines, scopes };
    emitter.prologue();
    let switches = if emitter.unit.target.opt_level > 1 { Switches::new(body, &order) } else { Switches::default() };
    let mut written =
        if emitter.unit.target.opt_level > 1 { layout::likely_first(body, &order) } else { order.clone() };
    written.retain(|block| !switches.replaced.contains(block));
    for (index, &block) in written.iter().enumerate() {
        emitter.block(block, switches.by_root.get(&block), written.get(index + 1).copied())?;
    }
    emitter.unit.debug.functions.extend(emitter.scopes.take().map(|scopes| scopes.end(&mut emitter.code)));
    out.push('\n');
    calls::head(out, emitter.unit, id, function);
    if let Some(kernel) = function.kernel {
        let min_blocks = kernel.min_blocks.or_else(|| occupancy::blocks_to_ask_for(emitter.unit, kernel, body, &order));
        calls::kernel_directives(out, ir::Kernel { min_blocks, ..kernel }, emitter.unit.target);
    }
    out.push_str("\n{\n");
    for (slot, data) in body.slots.iter() {
        let name = emitter.symbol_name(Symbol::Slot(slot));
        put!(out, "\t.local .align {} .b8 {name}[{}];\n", data.align.bytes(), data.size.max(1));
    }
    for ((ty, prefix), count) in CLASSES.into_iter().zip(emitter.registers.counts).filter(|&(_, count)| count > 0) {
        put!(out, "\t.reg .{ty} {prefix}<{}>;\n", count + 1);
    }
    put!(out, "\n{}}}\n", emitter.code);
    Ok(())
}

impl Emitter<'_, '_> {
    fn prologue(&mut self) {
        if let Some(loc) = self.function.loc.filter(|_| self.unit.target.debug != DebugInfo::None) {
            self.lines.mark_prologue(&mut self.code, self.unit, self.body, loc);
        }
        let mut leaves: Vec<_> = self.body.values.iter().filter(|(_, inst)| inst.op.is_leaf()).collect();
        // Of two factors, ptxas keeps the earlier uniform. `blockDim` then costs no load through the memory pipeline.
        leaves.sort_by_key(|(_, inst)| !matches!(inst.op, Op::Special(ir::Special::BlockDim(_))));
        for (value, inst) in leaves {
            match inst.op {
                _ if !self.registers.is_read[value] => {}
                Op::Param(index) => self.read_param(value, index),
                Op::Special(register) => {
                    let to = self.register(value);
                    statement!(self, "mov.u32 {to}, %{register}");
                }
                // From sm_90 on this reads a special register, which ptxas would otherwise do inside loops.
                Op::Address(symbol, Space::Shared) => {
                    let (to, name) = (self.register(value), self.symbol_name(symbol));
                    statement!(self, "mov.u32 {to}, {name}");
                }
                // ptxas 13.0 merges repeated conversions into a uniform register, which diverged threads overwrite.
                Op::Address(symbol @ Symbol::Slot(_), Space::Generic) => {
                    let (to, name) = (self.register(value), self.symbol_name(symbol));
                    statement!(self, "cvta.local.u64 {to}, {name}");
                }
                _ => {}
            }
        }
    }

    fn mark_place(&mut self, site: Option<Site>) {
        let Some(site) = site.filter(|_| self.unit.target.debug != DebugInfo::None) else { return };
        self.scopes.iter_mut().for_each(|scopes| scopes.enter(&mut self.code, self.body, site.scope));
        self.lines.mark(&mut self.code, self.unit, self.body, site);
    }

    fn label(&self, block: Block) -> String {
        format!("$L__BB{}_{}", self.id.index(), block.index())
    }

    fn block(&mut self, block: Block, switch: Option<&Switch>, next: Option<Block>) -> Result<(), Diagnostic> {
        if block != Block::ENTRY {
            let label = self.label(block);
            put!(self.code, "{label}:\n");
            self.lines.start_block(self.unit.target.debug);
        }
        if self.body[block].unroll == Unroll::By(1) {
            statement!(self, ".pragma \"nounroll\"");
        }
        for &value in &self.body[block].insts {
            let inst = &self.body[value];
            if !self.registers.is_emitted(self.body, value) || matches!(inst.op, Op::Result(_) | Op::Describe(_)) {
                continue;
            }
            self.mark_place(inst.site);
            match inst.op {
                Op::Jump => {
                    let moves = self.edge_moves(block, self.body[block].succs[0]);
                    // A debugger needs an instruction to stop at.
                    let is_shown = inst.site.is_some() && self.scopes.is_some();
                    self.go_to(moves, self.body[block].succs[0], next.filter(|_| !is_shown));
                }
                Op::Branch if let Some(switch) = switch => self.switch(block, switch),
                Op::Branch => self.branch(block, inst.args[0], next),
                Op::Return => self.ret(&inst.args),
                // Without the `exit`, ptxas sees an edge to whatever comes next, which can break convergence.
                Op::Trap => statement!(self, "trap;\n\texit"),
                Op::Unreachable => statement!(self, "exit"),
                Op::Call(..) | Op::CallIndirect(_) => self.call(value),
                Op::Asm(asm, _) => self.asm(value, asm)?,
                Op::Load(access) => self.load(value, access, inst.ty, 1),
                Op::LoadVector(access, ty, lanes) => self.load(value, access, ty, lanes.into()),
                Op::Store(access) => self.store(value, access),
                Op::Atomic(atomic, space) => self.atomic(value, atomic, space),
                Op::Fence(order, scope) => self.fence(order, scope),
                Op::ToGeneric(_) | Op::ToSpace(_) | Op::IsSpace(_) => self.change_space(value),
                _ => self.compute(value),
            }
        }
        Ok(())
    }

    fn go_to(&mut self, moves: Vec<Move>, target: Block, next: Option<Block>) {
        self.parallel_moves(moves);
        if Some(target) != next {
            let label = self.label(target);
            statement!(self, "bra.uni {label}");
        }
    }

    fn branch(&mut self, block: Block, condition: Value, next: Option<Block>) {
        let condition = self.in_register(condition);
        let succs = &self.body[block].succs;
        let mut moves = [0, 1].map(|side| self.edge_moves(block, succs[side]));
        self.parallel_moves(take_common(&mut moves, condition));
        // Moves that the other side cannot notice go before the branch.
        for side in [0, 1] {
            if !self.are_noticed(&moves[side], succs[side], condition, &moves[1 - side], succs[1 - side]) {
                self.parallel_moves(std::mem::take(&mut moves[side]));
            }
        }
        let taken = match (moves[0].is_empty(), moves[1].is_empty()) {
            (true, false) => 0,
            (false, true) => 1,
            _ => usize::from(Some(succs[0]) == next),
        };
        let (negation, target) = (if taken == 1 { "!" } else { "" }, self.label(succs[taken]));
        let (on_taken, on_other) = (std::mem::take(&mut moves[taken]), std::mem::take(&mut moves[1 - taken]));
        if on_taken.is_empty() {
            statement!(self, "@{negation}{condition} bra {target}");
            return self.go_to(on_other, succs[1 - taken], next);
        }
        statement!(self, "@{negation}{condition} bra {target}_{}", block.index());
        self.go_to(on_other, succs[1 - taken], None);
        put!(self.code, "{target}_{}:\n", block.index());
        self.go_to(on_taken, succs[taken], next);
    }

    fn switch(&mut self, root: Block, Switch { key, first, edges }: &Switch) {
        let (key, index, last) = (self.operand(*key), self.registers.fresh(Type::I32), first + edges.len() as i64 - 1);
        statement!(self, "max.s32 {index}, {key}, {first};\n\tmin.s32 {index}, {index}, {last}");
        statement!(self, "sub.s32 {index}, {index}, {first}");
        let way = |&(from, to): &(Block, Block)| format!("{}_{}", self.label(to), from.index());
        let (ways, table) = (edges.iter().map(way).collect::<Vec<_>>(), format!("{}_cases", self.label(root)));
        put!(self.code, "{table}: .branchtargets {};\n\tbrx.idx {index}, {table};\n", ways.join(", "));
        let mut written = HashSet::default();
        for (&(from, to), way) in edges.iter().zip(ways).filter(|&(edge, _)| written.insert(edge)) {
            put!(self.code, "{way}:\n");
            let moves = self.edge_moves(from, to);
            self.go_to(moves, to, None);
        }
    }

    /// Whether `moves`, for the phis of `target`, overwrite something that the branch or its other edge needs.
    fn are_noticed(
        &mut self,
        moves: &[Move],
        target: Block,
        condition: Register,
        others: &[Move],
        other: Block,
    ) -> bool {
        let is_read = |to| to == condition || others.iter().any(|each| each.from == Operand::Register(to));
        self.body[target].phis.iter().any(|&phi| {
            let to = self.registers.is_read[phi].then(|| self.register(phi));
            let moved = to.filter(|&to| moves.iter().any(|each| each.to == to));
            moved.is_some_and(|to| is_read(to) || self.registers.is_busy_at(phi, other))
        })
    }

    fn edge_moves(&mut self, from: Block, to: Block) -> Vec<Move> {
        let mut moves = Vec::new();
        for (&phi, arg) in self.body[to].phis.iter().zip(self.body.edge_args(from, to)) {
            if self.registers.is_read[phi] && self.body[arg].op != Op::Undef {
                moves.push(Move { ty: self.body[phi].ty, to: self.register(phi), from: self.operand(arg) });
            }
        }
        moves.retain(|each| each.from != Operand::Register(each.to));
        moves
    }

    /// A source that an earlier move overwrites is saved first.
    pub fn parallel_moves(&mut self, mut moves: Vec<Move>) {
        moves.retain(|each| each.from != Operand::Register(each.to));
        let written: HashMap<Register, usize> =
            moves.iter().enumerate().map(|(index, each)| (each.to, index)).collect();
        for (index, each) in moves.iter_mut().enumerate() {
            if matches!(each.from, Operand::Register(from) if written.get(&from).is_some_and(|&at| at < index)) {
                let saved = self.registers.fresh(each.ty);
                self.mov(each.ty, saved, each.from);
                each.from = Operand::Register(saved);
            }
        }
        moves.into_iter().for_each(|each| self.mov(each.ty, each.to, each.from));
    }

    pub fn mov(&mut self, ty: Type, to: Register, from: Operand) {
        if ty != Type::I128 {
            return statement!(self, "mov.{} {to}, {from}", register_type(ty));
        }
        let [low, high] = halves(from);
        self.mov(Type::I64, to, low);
        self.mov(Type::I64, to.high(), high);
    }

    pub fn register(&mut self, value: Value) -> Register {
        self.registers.of(value, self.body[value].ty)
    }

    /// The register for an output of `value`, which nothing may read.
    pub fn output(&mut self, value: Value, index: u32, ty: Type) -> Register {
        match self.registers.output(self.body, value, index) {
            Some(result) => self.register(result),
            None => self.registers.fresh(ty),
        }
    }

    pub fn operand(&mut self, value: Value) -> Operand {
        let ty = self.body[value].ty;
        match self.body[value].op {
            Op::Const(bits) => Operand::Literal(ty, bits),
            Op::Undef => Operand::Literal(ty, 0),
            Op::Address(_, Space::Shared) | Op::Address(Symbol::Slot(_), Space::Generic) => {
                Operand::Register(self.register(value))
            }
            Op::Address(symbol, space) => Operand::Register(self.address_of(symbol, space)),
            _ => Operand::Register(self.register(value)),
        }
    }

    pub fn in_register(&mut self, value: Value) -> Register {
        match self.operand(value) {
            Operand::Register(register) => register,
            literal => {
                let register = self.registers.fresh(self.body[value].ty);
                self.mov(self.body[value].ty, register, literal);
                register
            }
        }
    }

    pub fn symbol_name(&self, symbol: Symbol) -> String {
        self.unit.symbol_name(Some(self.id), symbol)
    }

    fn address_of(&mut self, symbol: Symbol, space: Space) -> Register {
        let (ty, name, home) = (space.address_type(), self.symbol_name(symbol), self.unit.module.space_of(symbol));
        let own = self.registers.fresh(ty);
        statement!(self, "mov.u{} {own}, {name}", ty.bits());
        if space == home {
            return own;
        }
        let generic = self.registers.fresh(ty);
        statement!(self, "cvta.{home}.u64 {generic}, {own}");
        generic
    }
}

/// Takes out the moves that both sides of a branch make, if they overwrite nothing that the branch or a move reads.
fn take_common(moves: &mut [Vec<Move>; 2], condition: Register) -> Vec<Move> {
    let sources = moves.iter().flatten().filter_map(|each| match each.from {
        Operand::Register(from) => Some(from),
        Operand::Literal(..) => None,
    });
    let read: HashSet<Register> = sources.chain([condition]).collect();
    let mut others: HashMap<Register, Move> = moves[1].iter().map(|&each| (each.to, each)).collect();
    let is_common = |each: &mut Move| others.get(&each.to) == Some(each) && !read.contains(&each.to);
    let common: Vec<Move> = moves[0].extract_if(.., is_common).collect();
    common.iter().for_each(|each| _ = others.remove(&each.to));
    moves[1].retain(|each| others.contains_key(&each.to));
    common
}

/// The low and high words of an `I128`.
pub fn halves(operand: Operand) -> [Operand; 2] {
    match operand {
        Operand::Register(low) => [low, low.high()].map(Operand::Register),
        Operand::Literal(_, bits) => [bits, 0].map(|half| Operand::Literal(Type::I64, half)),
    }
}
