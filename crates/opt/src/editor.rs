//! One sweep over a body in dominator order, on which most passes are built. Each instruction, whether old or newly
//! emitted, is simplified, merged with an equal one that dominates it, and given its [`Facts`]. Branches whose
//! conditions are known fold on the way, so a chain of constants needs one sweep.

use crate::analysis::facts::{Facts, is_tracked};
use crate::{Context, simplify};
use base::{HashMap, IdVec};
use ir::debug::Site;
use ir::{Binary, Block, Body, Dominators, Effects, Flags, Inst, Op, Type, Value};
use std::hash::BuildHasher;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Instructions stay as they are given.
    Literal,
    Simplify,
    /// Simplifies, leaves branches alone, and merges equal new instructions in nearby blocks by moving them up.
    Share,
}

/// What a pass adds to the sweep.
pub trait Hooks {
    /// Called after the block's phis.
    fn enter(&mut self, _editor: &mut Editor) {}

    /// May emit instructions, and replace or remove `value`. Its operands are resolved.
    fn visit(&mut self, editor: &mut Editor, value: Value);
}

impl<F: FnMut(&mut Editor, Value)> Hooks for F {
    fn visit(&mut self, editor: &mut Editor, value: Value) {
        self(editor, value);
    }
}

#[derive(Clone, Copy)]
struct Known {
    facts: Facts,
    home: Block,
}

pub struct Editor<'a> {
    pub body: &'a mut Body,
    pub context: Context<'a>,
    pub dominators: &'a Dominators,
    pub block: Block,
    /// The place of the instruction being visited, which new ones take.
    site: Option<Site>,
    mode: Mode,
    /// For the values that the sweep has passed.
    known: Vec<Option<Known>>,
    by_hash: HashMap<u64, Value>,
    /// What branches have told about values: the block from which it holds, and the facts to put back.
    narrowed: Vec<(Block, Value, Facts)>,
    /// For each block, how many loop headers come no later in reverse postorder.
    headers_before: IdVec<Block, u32>,
    depth: u32,
    folded_branches: bool,
}

pub fn simplify_all(context: Context, body: &mut Body) -> bool {
    sweep(context, body, Mode::Simplify, &mut |_: &mut Editor, _| {})
}

/// Returns whether a branch was folded.
pub fn sweep(context: Context, body: &mut Body, mode: Mode, hooks: &mut dyn Hooks) -> bool {
    sweep_with(context, body, &Dominators::new(body), mode, hooks)
}

pub fn sweep_with(
    context: Context,
    body: &mut Body,
    dominators: &Dominators,
    mode: Mode,
    hooks: &mut dyn Hooks,
) -> bool {
    let mut editor = Editor {
        known: vec![None; body.values.len()],
        by_hash: HashMap::with_capacity_and_hasher(
            if mode == Mode::Literal { 0 } else { body.values.len() / 2 },
            Default::default(),
        ),
        headers_before: if mode == Mode::Share { count_headers(body, dominators) } else { IdVec::default() },
        body,
        context,
        dominators,
        block: Block::ENTRY,
        site: None,
        mode,
        narrowed: Vec::new(),
        depth: 0,
        folded_branches: false,
    };
    for leaf in editor.body.values.ids() {
        if editor.body[leaf].op.is_leaf() {
            editor.record(leaf, editor.facts(leaf));
        }
    }
    for block in dominators.preorder() {
        editor.visit_block(block, hooks);
    }
    let Editor { folded_branches, known, .. } = editor;
    if folded_branches {
        body.remove_unreachable_blocks();
    }
    if mode == Mode::Share {
        for block in body.blocks.ids() {
            body[block].insts.retain(|value| known[value.index()].is_some_and(|known| known.home == block));
        }
    }
    body.sweep();
    folded_branches
}

fn count_headers(body: &Body, dominators: &Dominators) -> IdVec<Block, u32> {
    let (mut table, mut count) = (body.block_table(0), 0);
    for &block in &dominators.order {
        count +=
            u32::from(body[block].preds.iter().any(|&pred| dominators.position(pred) >= dominators.position(block)));
        table[block] = count;
    }
    table
}

fn hash(inst: &Inst) -> u64 {
    let operands = inst.args.iter().fold(0u64, |mixed, arg| mixed.rotate_left(23).wrapping_mul(5) ^ arg.index() as u64);
    rustc_hash::FxBuildHasher.hash_one((inst.op, inst.ty, operands, inst.flags))
}

impl Editor<'_> {
    fn visit_block(&mut self, block: Block, hooks: &mut dyn Hooks) {
        self.block = block;
        if block != Block::ENTRY && self.body[block].preds.iter().all(|&pred| self.dominators.dominates(block, pred)) {
            return self.drop_block();
        }
        let insts = std::mem::take(&mut self.body[block].insts);
        self.body[block].insts.reserve(insts.len());
        if self.mode == Mode::Simplify {
            self.learn_from_branch();
        }
        self.visit_phis();
        hooks.enter(self);
        for value in insts {
            if self.body[value].op.is_gone() {
                continue;
            }
            self.site = self.body[value].site;
            self.body.resolve_args(value);
            hooks.visit(self, value);
            if !self.body[value].op.is_gone() {
                let inst = Inst { args: std::mem::take(&mut self.body[value].args), ..self.body[value] };
                let placed = self.place(inst, Some(value));
                if placed != value {
                    self.body.replace(value, placed);
                }
            }
        }
        if self.mode == Mode::Simplify {
            self.folded_branches |= simplify::branch(self);
        }
    }

    /// No edge leads here any more. Its successors may be in the same state, once this edge is gone.
    fn drop_block(&mut self) {
        for succ in std::mem::take(&mut self.body[self.block].succs) {
            self.body.remove_pred(succ, self.block);
        }
        self.folded_branches = true;
    }

    fn visit_phis(&mut self) {
        let mut by_args: HashMap<u64, Value> = HashMap::default();
        // The list grows if a phi is rewritten in another type.
        let mut index = 0;
        while let Some(&phi) = self.body[self.block].phis.get(index) {
            index += 1;
            if self.body[phi].op != Op::Phi {
                continue;
            }
            self.site = self.body[phi].site;
            self.body.resolve_args(phi);
            if self.mode != Mode::Literal {
                let is_complete = self.body[phi].args.iter().all(|&arg| !self.body[arg].op.is_gone());
                let twin = Some(*by_args.entry(hash(&self.body[phi])).or_insert(phi))
                    .filter(|&twin| twin != phi && is_complete && self.body[twin].args == self.body[phi].args);
                if let Some(simpler) = twin.or_else(|| simplify::phi(self, phi)) {
                    self.body.replace(phi, simpler);
                    continue;
                }
            }
            let facts = Facts::of_phi(self.body, phi, &|arg| self.is_passed(arg).then(|| self.facts(arg)));
            self.record(phi, facts);
        }
    }

    fn learn_from_branch(&mut self) {
        while let Some((_, value, facts)) =
            self.narrowed.pop_if(|(from, ..)| !self.dominators.dominates(*from, self.block))
        {
            self.set_facts(value, facts);
        }
        if let [pred] = self.body[self.block].preds[..]
            && let [if_true, _] = self.body[pred].succs[..]
            && self.dominators.parent(self.block) == pred
        {
            self.assume(self.body.arg(self.body.terminator(pred), 0), if_true == self.block, 3);
        }
    }

    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        self.narrow(condition, Facts::constant(Type::I1, holds.into()));
        let args = self.body[condition].args.clone();
        match self.body[condition].op {
            Op::Binary(op) if depth > 0 && op == if holds { Binary::And } else { Binary::Or } => {
                args.iter().for_each(|&arg| self.assume(arg, holds, depth - 1));
            }
            Op::Compare(op) if is_tracked(self.ty(args[0])) => {
                let op = if holds { op } else { op.negated() };
                for (op, value, other) in [(op, args[0], args[1]), (op.swapped(), args[1], args[0])] {
                    self.narrow(value, self.facts(value).given(op, self.ty(value), self.facts(other)));
                }
            }
            _ => {}
        }
    }

    fn narrow(&mut self, value: Value, facts: Facts) {
        let old = self.facts(value);
        if old != facts && !matches!(self.body[value].op, Op::Const(_) | Op::Undef) {
            self.narrowed.push((self.block, value, old));
            self.set_facts(value, facts);
        }
    }

    fn entry(&mut self, value: Value) -> &mut Option<Known> {
        if self.known.len() <= value.index() {
            self.known.resize(self.body.values.len() + 16, None);
        }
        &mut self.known[value.index()]
    }

    fn known(&self, value: Value) -> Option<Known> {
        self.known.get(value.index()).copied().flatten()
    }

    fn record(&mut self, value: Value, facts: Facts) {
        *self.entry(value) = Some(Known { facts, home: self.block });
    }

    fn set_facts(&mut self, value: Value, facts: Facts) {
        *self.entry(value) = Some(Known { facts, home: self.home(value) });
    }

    #[inline]
    pub fn facts(&self, value: Value) -> Facts {
        match self.known.get(value.index()) {
            Some(Some(known)) => known.facts,
            _ => Facts::of_leaf(self.context, self.body, &self.body[value]),
        }
    }

    /// Whether the sweep has come to the value's definition.
    pub fn is_passed(&self, value: Value) -> bool {
        self.body[value].op.is_leaf() || self.known(value).is_some()
    }

    /// The block of a value that has been passed.
    pub fn home(&self, value: Value) -> Block {
        self.known(value).map_or(Block::ENTRY, |known| known.home)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    pub fn emit(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        self.place(Inst { flags, site: self.site, ..Inst::new(op, ty, args) }, None)
    }

    /// Whether the value is the last that was placed, and so has no uses yet.
    pub fn is_latest(&self, value: Value) -> bool {
        self.body[self.block].insts.last() == Some(&value)
    }

    /// An equal instruction that dominates this point.
    pub fn find(&self, inst: &Inst) -> Option<Value> {
        self.find_anywhere(inst, hash(inst)).filter(|&twin| self.dominators.dominates(self.home(twin), self.block))
    }

    fn find_anywhere(&self, inst: &Inst, hash: u64) -> Option<Value> {
        // Flags are part of the key: a promise that was made under some condition must not spread to other code.
        self.by_hash.get(&hash).copied().filter(|&twin| {
            let twin = &self.body[twin];
            (twin.op, twin.ty, twin.flags) == (inst.op, inst.ty, inst.flags) && twin.args == inst.args
        })
    }

    /// Gives the value of `inst`, which takes the number `reuse` if it has to be computed.
    fn place(&mut self, mut inst: Inst, reuse: Option<Value>) -> Value {
        /// Rules call each other, and operands can be as deep as the function is long.
        const DEPTH_LIMIT: u32 = 24;
        if self.mode != Mode::Literal && self.depth < DEPTH_LIMIT {
            self.depth += 1;
            let simpler = simplify::inst(self, &mut inst);
            self.depth -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        let facts = Facts::of_inst(self.body, &inst, &|arg| self.facts(arg));
        let is_mergeable = self.mode != Mode::Literal && inst.op.effects() == Effects::NONE;
        if let Some(bits) = facts.as_const().filter(|_| is_mergeable && is_tracked(inst.ty)) {
            return self.body.constant(inst.ty, bits);
        }
        let hash = is_mergeable.then(|| hash(&inst));
        if let Some(twin) = hash.and_then(|hash| self.find_anywhere(&inst, hash))
            && self.make_available(twin, reuse.is_none())
        {
            return twin;
        }
        let value = match reuse {
            Some(value) => {
                self.body[value] = inst;
                value
            }
            None => self.body.values.push(inst),
        };
        self.body[self.block].insts.push(value);
        self.record(value, facts);
        self.by_hash.extend(hash.map(|hash| (hash, value)));
        value
    }

    /// Moving a value over a loop would hold a register for all of it.
    fn make_available(&mut self, value: Value, may_move: bool) -> bool {
        let home = self.home(value);
        if self.dominators.dominates(home, self.block) {
            return true;
        }
        if self.mode != Mode::Share || !may_move {
            return false;
        }
        let common = self.dominators.common(home, self.block);
        // No thread would compute it in both arms of one branch.
        let is_in_arm = |block| {
            let mut arms = self.body[common].succs.iter();
            arms.any(|&arm| self.body[arm].preds.len() == 1 && self.dominators.dominates(arm, block))
        };
        let is_near = [home, self.block].iter().all(|&block| self.headers_before[block] == self.headers_before[common])
            && !(is_in_arm(home) && is_in_arm(self.block));
        if is_near {
            self.body.insert_before_terminator(common, value);
            *self.entry(value) = Some(Known { facts: self.facts(value), home: common });
        }
        is_near
    }

    /// Adds a phi to a block that the sweep has come to.
    pub fn add_phi_to(&mut self, block: Block, phi: Inst) -> Value {
        let (facts, phi) = (Facts::unknown(phi.ty), self.body.append(block, phi));
        *self.entry(phi) = Some(Known { facts, home: block });
        phi
    }

    /// Adds a phi to the current block, which must not have reached its other instructions yet.
    pub fn add_phi(&mut self, ty: Type, args: &[Value]) -> Value {
        self.body.append(self.block, Inst::new(Op::Phi, ty, args))
    }
}
