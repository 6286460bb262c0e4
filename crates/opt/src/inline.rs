//! Replaces instructions with copies of bodies, whose parameters are the instruction's operands.

use base::{IdVec, Loc, Sources};
use ir::{Access, Args, Block, Body, Inst, Op, Passing, Signature, Slot, SlotData, Space, Symbol, Type, Value};

/// A body to copy. The signature tells which operands are aggregates, of which the body needs its own copies.
pub type Expansion<'a> = (&'a Body, Option<&'a Signature>);

/// With `sources`, code from system headers takes the place of the user's call.
pub fn expand<'a>(
    body: &mut Body,
    sources: Option<&Sources>,
    choose: &mut dyn FnMut(&Body, Value) -> Option<Expansion<'a>>,
) -> bool {
    let (may_repeat, mut changed) = (body.blocks.len() > 1, false);
    for first in body.blocks.ids() {
        let mut block = first;
        for value in std::mem::take(&mut body[first].insts) {
            let Some((callee, signature)) = choose(body, value) else {
                body[block].insts.push(value);
                continue;
            };
            changed = true;
            let mut site = Site { body, block, sources, loc: None, callee, values: callee.value_table(None) };
            site.loc = site.body[value].loc;
            site.bind(value, signature, may_repeat);
            let result = site.copy_blocks(site.body[value].ty);
            block = site.block;
            match result {
                Some(result) => body.replace(value, result),
                None => body.remove(value),
            }
        }
    }
    if changed {
        body.remove_unreachable_blocks();
        body.sweep();
    }
    changed
}

struct Site<'a> {
    body: &'a mut Body,
    /// Where the caller's code goes on.
    block: Block,
    sources: Option<&'a Sources>,
    loc: Option<Loc>,
    callee: &'a Body,
    values: IdVec<Value, Option<Value>>,
}

impl Site<'_> {
    fn append(&mut self, op: Op, args: &[Value]) {
        self.body.append(self.block, Inst { loc: self.loc, ..Inst::new(op, Type::Void, args) });
    }

    /// Maps the callee's leaves.
    fn bind(&mut self, call: Value, signature: Option<&Signature>, may_repeat: bool) {
        let mut slots: IdVec<Slot, Option<Slot>> = vec![None; self.callee.slots.len()].into();
        for (leaf, inst) in self.callee.values.iter().filter(|(_, inst)| inst.op.is_leaf()) {
            let value = match inst.op {
                Op::Param(index) => {
                    let param = signature.and_then(|signature| signature.params.get(index as usize));
                    self.pass(self.body.arg(call, index as usize), param.map(|param| param.passing))
                }
                _ => self.body.import_leaf(self.callee, leaf, &mut slots),
            };
            if may_repeat && matches!(inst.op, Op::Address(Symbol::Slot(_), _)) {
                self.append(Op::Forget, &[value]);
            }
            self.values[leaf] = Some(value);
        }
    }

    fn pass(&mut self, arg: Value, passing: Option<Passing>) -> Value {
        let Some(Passing::Bytes { size, align }) = passing else { return arg };
        let slot = self.body.slots.push(SlotData { size, align });
        let copy = self.body.leaf(Op::Address(Symbol::Slot(slot), Space::Generic), Type::PTR);
        let (size, access) = (self.body.constant(Type::I64, size), Access::aligned(align));
        self.append(Op::Copy { to: access, from: access, may_overlap: false }, &[copy, arg, size]);
        copy
    }

    fn place_of(&self, own: Option<Loc>) -> Option<Loc> {
        let is_system = |loc: Option<Loc>| {
            loc.zip(self.sources).is_none_or(|(loc, sources)| sources.file(loc.file).origin.is_system())
        };
        if own.is_none() || is_system(own) && !is_system(self.loc) { self.loc } else { own }
    }

    /// Returns the result, if there is one.
    fn copy_blocks(&mut self, ty: Type) -> Option<Value> {
        let callee = self.callee;
        let first = self.body.values.len();
        for (index, value) in callee.all_values().enumerate() {
            self.values[value] = Some(Value::new(first + index));
        }
        for value in callee.all_values() {
            let args = callee[value].args.iter().map(|&arg| self.values[arg].expect("operands are mapped")).collect();
            self.body.values.push(Inst { args, loc: self.place_of(callee[value].loc), ..callee[value] });
        }
        let copies = |values: &[Value]| values.iter().filter_map(|&value| self.values[value]).collect::<Vec<_>>();
        if callee.blocks.len() == 1 && callee[callee.terminator(Block::ENTRY)].op == Op::Return {
            self.body[self.block].insts.extend(copies(&callee[Block::ENTRY].insts));
            let ret = self.body[self.block].insts.pop()?;
            return self.body[ret].args.first().copied();
        }
        let rest = self.body.new_block();
        self.body.move_succs(self.block, rest);
        let blocks: Vec<Block> =
            callee.blocks.ids().map(|id| if id == Block::ENTRY { self.block } else { self.body.new_block() }).collect();
        let mut results = Args::new();
        for (id, data) in callee.blocks.iter().filter(|(_, data)| !data.insts.is_empty()) {
            let block = blocks[id.index()];
            let copy = &mut self.body[block];
            copy.insts.extend(copies(&data.insts));
            copy.succs = data.succs.iter().map(|succ| blocks[succ.index()]).collect();
            if id != Block::ENTRY {
                copy.preds = data.preds.iter().map(|pred| blocks[pred.index()]).collect();
                (copy.phis, copy.unroll) = (copies(&data.phis), data.unroll);
            }
            let last = self.body.terminator(block);
            if self.body[last].op == Op::Return {
                self.body[last].op = Op::Jump;
                results.append(&mut self.body[last].args);
                self.body[block].succs.push(rest);
                self.body[rest].preds.push(block);
            }
        }
        self.block = rest;
        match results[..] {
            _ if ty == Type::Void => None,
            [] => Some(self.body.leaf(Op::Undef, ty)),
            [only] => Some(only),
            _ => Some(self.body.append(rest, Inst::new(Op::Phi, ty, &results))),
        }
    }
}
