//! Replaces instructions with copies of bodies, whose parameters are the instruction's operands.

use base::{HashMap, IdVec, Origin, Sources};
use ir::debug::{Scope, ScopeData, Site};
use ir::{Access, Align, Args, Block, Body, Inst, Op, Passing, Signature, Slot, SlotData, Space, Symbol, Type, Value};
use target::DebugInfo;

/// A body to copy. The signature tells which operands are aggregates, of which the body needs its own copies.
pub type Expansion<'a> = (&'a Body, Option<&'a Signature>);

/// What becomes of the places of a function's instructions.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub sources: &'a Sources,
    /// With none, code from system headers takes the place of the user's call. Otherwise the call becomes a scope.
    pub debug: DebugInfo,
}

/// Under `-G` every variable has a slot and no pass merges them, so the calls of one body take turns with the same ones.
#[derive(Default)]
struct SharedSlots(HashMap<(u64, Align), (Vec<Slot>, usize)>);

impl SharedSlots {
    fn take(&mut self, body: &mut Body, data: SlotData) -> Slot {
        let (slots, taken) = self.0.entry((data.size, data.align)).or_default();
        if *taken == slots.len() {
            slots.push(body.slots.push(data));
        }
        *taken += 1;
        slots[*taken - 1]
    }

    fn release(&mut self) {
        self.0.values_mut().for_each(|(_, taken)| *taken = 0);
    }
}

pub fn expand<'a>(
    body: &mut Body,
    places: Option<Places>,
    choose: &mut dyn FnMut(&Body, Value) -> Option<Expansion<'a>>,
) -> bool {
    let (may_repeat, mut changed) = (body.blocks.len() > 1, false);
    let mut shared = places.filter(|places| places.debug == DebugInfo::Full).map(|_| SharedSlots::default());
    for first in body.blocks.ids() {
        let mut block = first;
        for value in std::mem::take(&mut body[first].insts) {
            let Some((callee, signature)) = choose(body, value) else {
                body[block].insts.push(value);
                continue;
            };
            changed = true;
            let (Inst { op, ty, site, .. }, values) = (&body[value], callee.value_table(None));
            let (op, ty, site, scopes) = (*op, *ty, *site, HashMap::default());
            shared.iter_mut().for_each(SharedSlots::release);
            let mut call = Call { body, block, places, shared: shared.as_mut(), op, site, callee, values, scopes };
            call.bind(value, signature, may_repeat);
            let result = call.copy_blocks(ty);
            block = call.block;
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

struct Call<'a> {
    body: &'a mut Body,
    /// Where the caller's code goes on.
    block: Block,
    places: Option<Places<'a>>,
    shared: Option<&'a mut SharedSlots>,
    op: Op,
    site: Option<Site>,
    callee: &'a Body,
    values: IdVec<Value, Option<Value>>,
    /// The copies of the callee's scopes. Only those that hold some instruction get one.
    scopes: HashMap<Option<Scope>, Scope>,
}

impl Call<'_> {
    fn append(&mut self, op: Op, args: &[Value]) {
        self.body.append(self.block, Inst { site: self.site, ..Inst::new(op, Type::Void, args) });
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
                Op::Address(Symbol::Slot(slot), _) if self.shared.is_some() && slots[slot].is_none() => {
                    slots[slot] = Some(self.new_slot(self.callee.slots[slot]));
                    self.body.import_leaf(self.callee, leaf, &mut slots)
                }
                _ => self.body.import_leaf(self.callee, leaf, &mut slots),
            };
            if may_repeat && matches!(inst.op, Op::Address(Symbol::Slot(_), _)) {
                self.append(Op::Forget, &[value]);
            }
            self.values[leaf] = Some(value);
        }
    }

    fn new_slot(&mut self, data: SlotData) -> Slot {
        match &mut self.shared {
            Some(shared) => shared.take(self.body, data),
            None => self.body.slots.push(data),
        }
    }

    fn pass(&mut self, arg: Value, passing: Option<Passing>) -> Value {
        let Some(Passing::Bytes { size, align }) = passing else { return arg };
        let slot = self.new_slot(SlotData { size, align });
        let copy = self.body.leaf(Op::Address(Symbol::Slot(slot), Space::Generic), Type::PTR);
        let (size, access) = (self.body.constant(Type::I64, size), Access::aligned(align));
        self.append(Op::Copy { to: access, from: access, may_overlap: false }, &[copy, arg, size]);
        copy
    }

    fn site_of(&mut self, inst: &Inst) -> Option<Site> {
        let (Some(own), Some(places)) = (inst.site, self.places) else {
            return self.site.filter(|_| inst.op != Op::Jump);
        };
        let origin = |site: Site| places.sources.file(site.loc.file).origin;
        match self.site {
            Some(call) if places.debug == DebugInfo::None => {
                Some(if origin(own).is_system() && !origin(call).is_system() { call } else { own })
            }
            // Nobody could open its text.
            Some(call) if origin(own) == Origin::BuiltIn => Some(call),
            _ => Some(Site { scope: self.scope_of(own.scope), ..own }),
        }
    }

    fn scope_of(&mut self, own: Option<Scope>) -> Option<Scope> {
        if let Some(&known) = self.scopes.get(&own) {
            return Some(known);
        }
        let data = match (own.map(|own| self.callee.scopes[own]), self.op) {
            (Some(ScopeData::Block { parent }), _) => ScopeData::Block { parent: self.scope_of(parent) },
            (Some(ScopeData::Call { callee, at }), _) => {
                ScopeData::Call { callee, at: Site { scope: self.scope_of(at.scope), ..at } }
            }
            (None, Op::Call(callee, _)) => ScopeData::Call { callee, at: self.site? },
            (None, _) => return None,
        };
        let copy = self.body.scopes.push(data);
        self.scopes.insert(own, copy);
        Some(copy)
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
            let site = self.site_of(&callee[value]);
            self.body.values.push(Inst { args, site, ..callee[value] });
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
