//! Turns a tree of branches that only chooses constants, such as a `switch` of `return`s, into a look-up. Threads with
//! different keys then stay together. A short table is packed into a constant, and a longer one is in global memory.

use crate::analysis::facts::Facts;
use crate::analysis::fold::fold;
use ir::{
    Access, Align, Binary, Block, Body, Cast, Dominators, Effects, Global, Initializer, Inst, Module, Op, Space,
    Storage, Symbol, Type, Value,
};
use std::collections::{BTreeMap, BTreeSet};

const FEWEST_BRANCHES: usize = 3;
const MOST_PROBES: usize = 1024;
/// A table may have so many entries for each key that was looked at.
const SPARSEST: i128 = 4;

/// What a phi takes for some key.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Constant(u64),
    Other(Value),
}

/// Follows the branches from `root` for one key after another.
struct Walk<'a> {
    body: &'a Body,
    root: Block,
    key: Value,
    /// Keys to try: the neighbours of each constant that the key has been compared with. Those between behave alike.
    wanted: BTreeSet<i64>,
    passed: BTreeSet<Block>,
}

struct Table {
    join: Block,
    first: i64,
    /// For each phi, its entries from the key `first` on. The two ends also stand for the keys beyond them.
    columns: Vec<Vec<Entry>>,
}

pub fn run(module: &mut Module, body: &mut Body) -> bool {
    if body.blocks.values().all(|block| block.phis.is_empty() || block.preds.len() < FEWEST_BRANCHES) {
        return false;
    }
    let (dominators, homes) = (Dominators::new(body), body.value_blocks());
    let (mut is_tried, mut found) = (body.block_table(false), Vec::new());
    for &root in &dominators.order {
        let Some(key) = key_of(body, root).filter(|_| !is_tried[root]) else { continue };
        let mut walk = Walk { body, root, key, wanted: BTreeSet::new(), passed: BTreeSet::new() };
        // Nothing from the join on may depend on the blocks that go.
        let is_above = |block| dominators.dominates(block, root);
        let is_at_hand = |column: &Vec<Entry>| !matches!(column[0], Entry::Other(value) if !is_above(homes[value]));
        let is_closed = |table: &Table| is_above(dominators.parent(table.join)) && table.columns.iter().all(is_at_hand);
        let table = walk.table().filter(is_closed);
        if table.is_some() || walk.passed.len() > MOST_PROBES / 16 {
            walk.passed.iter().for_each(|&block| is_tried[block] = true);
        }
        found.extend(table.map(|table| (root, key, table)));
    }
    for (root, key, table) in &found {
        let results = LookUp { module, body, block: *root }.of(*key, table);
        std::mem::take(&mut body[*root].succs).into_iter().for_each(|succ| body.remove_pred(succ, *root));
        body[*root].insts.pop();
        body.append(*root, Inst::new(Op::Jump, Type::Void, &[]));
        body[*root].succs.push(table.join);
        body.add_pred(table.join, *root, &results);
    }
    body.remove_unreachable_blocks()
}

fn key_of(body: &Body, block: Block) -> Option<Value> {
    let test = &body[*body[body.terminator(block)].args.first().filter(|_| body[block].succs.len() == 2)?];
    let (Op::Compare(_), &[key, bound]) = (test.op, &test.args[..]) else { return None };
    (matches!(body[key].ty, Type::I32 | Type::I64) && body.as_const(bound).is_some()).then_some(key)
}

impl Walk<'_> {
    fn table(&mut self) -> Option<Table> {
        let Facts { min, max, .. } = Facts::unknown(self.body[self.key].ty);
        let (mut rows, mut joins) = (BTreeMap::new(), BTreeSet::new());
        self.wanted.extend([min, -1, 0, max]);
        while let Some(key) = self.wanted.pop_first() {
            if !rows.contains_key(&key) && (min..=max).contains(&key) {
                let (join, row) = self.follow(key)?;
                joins.insert(join);
                rows.insert(key, row);
                (joins.len() == 1 && rows.len() <= MOST_PROBES).then_some(())?;
            }
        }
        let first = rows.iter().find(|&(_, row)| *row != rows[&min])?.0 - 1;
        let last = rows.iter().rfind(|&(_, row)| *row != rows[&max])?.0 + 1;
        let branches = self.passed.iter().filter(|&&block| self.body[block].succs.len() == 2).count();
        if branches < FEWEST_BRANCHES || i128::from(last) - i128::from(first) > SPARSEST * rows.len() as i128 {
            return None;
        }
        let column = |at: usize| (first..=last).filter_map(|key| Some(rows.range(..=key).next_back()?.1[at])).collect();
        let columns: Vec<Vec<Entry>> = (0..rows[&min].len()).map(column).collect();
        let is_usable = |column: &Vec<Entry>| match column[0] {
            Entry::Constant(_) => column.iter().all(|entry| matches!(entry, Entry::Constant(_))),
            other => column.iter().all(|&entry| entry == other),
        };
        columns.iter().all(is_usable).then_some(Table { join: joins.pop_first()?, first, columns })
    }

    /// The first block with phis that `key` leads to, and what they take.
    fn follow(&mut self, key: i64) -> Option<(Block, Vec<Entry>)> {
        let (body, mut block) = (self.body, self.root);
        for _ in 0..MOST_PROBES {
            self.passed.insert(block);
            let next = match body[block].succs[..] {
                [next] => next,
                [if_true, if_false] => match self.evaluate(body[body.terminator(block)].args[0], key, 0)? {
                    0 => if_false,
                    _ => if_true,
                },
                _ => return None,
            };
            if !body[next].phis.is_empty() {
                let entry = |arg| self.evaluate(arg, key, 0).map_or(Entry::Other(arg), Entry::Constant);
                return Some((next, body.edge_args(block, next).into_iter().map(entry).collect()));
            }
            let (_, work) = body[next].insts.split_last()?;
            work.iter().all(|&value| body[value].op.effects() == Effects::NONE).then_some(())?;
            block = next;
        }
        None
    }

    /// `None` unless the value depends only on comparisons of the key with constants.
    fn evaluate(&mut self, value: Value, key: i64, depth: u32) -> Option<u64> {
        const DEEPEST: u32 = 6;
        let (body, inst) = (self.body, &self.body[value]);
        let args = match (inst.op, &inst.args[..]) {
            (Op::Const(bits), _) => return Some(bits),
            _ if depth == DEEPEST => return None,
            (Op::Select, &[condition, a, b]) => {
                let chosen = if self.evaluate(condition, key, depth + 1)? == 1 { a } else { b };
                return self.evaluate(chosen, key, depth + 1);
            }
            (Op::Compare(_), &[left, right]) if left == self.key => {
                let bound = body.as_signed(right)?;
                self.wanted.extend([bound.saturating_sub(1), bound, bound.saturating_add(1)]);
                vec![key as u64 & body[left].ty.mask(), body.as_const(right)?]
            }
            (Op::Binary(Binary::And | Binary::Or | Binary::Xor) | Op::Cast(Cast::ZExt), args) => {
                args.iter().map(|&arg| self.evaluate(arg, key, depth + 1)).collect::<Option<_>>()?
            }
            _ => return None,
        };
        fold(inst.op, inst.flags, body[inst.args[0]].ty, inst.ty, &args)
    }
}

/// Writes code at the end of `block`.
struct LookUp<'a> {
    module: &'a mut Module,
    body: &'a mut Body,
    block: Block,
}

impl LookUp<'_> {
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let site = self.body[self.body.terminator(self.block)].site;
        let value = self.body.values.push(Inst { site, ..Inst::new(op, ty, args) });
        self.body.insert_before_terminator(self.block, value);
        value
    }

    fn binary(&mut self, op: Binary, left: Value, right: u64) -> Value {
        let right = self.body.constant(self.body[left].ty, right);
        self.emit(Op::Binary(op), self.body[left].ty, &[left, right])
    }

    fn resize(&mut self, value: Value, to: Type) -> Value {
        match self.body[value].ty.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.emit(Op::Cast(Cast::ZExt), to, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Op::Cast(Cast::Trunc), to, &[value]),
        }
    }

    fn of(&mut self, key: Value, table: &Table) -> Vec<Value> {
        let raised = self.binary(Binary::SMax, key, table.first as u64);
        let clamped = self.binary(Binary::SMin, raised, (table.first + (table.columns[0].len() as i64 - 1)) as u64);
        let distance = self.binary(Binary::Sub, clamped, table.first as u64);
        let index = self.resize(distance, Type::I32);
        let phis = self.body[table.join].phis.clone();
        let result = |(column, phi): (&Vec<Entry>, Value)| {
            let bits = |entry: &Entry| if let Entry::Constant(bits) = *entry { Some(bits) } else { None };
            let (ty, entries) = (self.body[phi].ty, column.iter().filter_map(bits).collect::<Vec<_>>());
            match column[0] {
                Entry::Other(value) => value,
                Entry::Constant(_) => {
                    self.packed(index, ty, &entries).unwrap_or_else(|| self.stored(index, ty, &entries))
                }
            }
        };
        table.columns.iter().zip(phis).map(result).collect()
    }

    fn packed(&mut self, index: Value, ty: Type, entries: &[u64]) -> Option<Value> {
        let least = entries.iter().map(|&bits| ty.signed(bits)).min().filter(|_| ty.is_int())?;
        let fields = || entries.iter().map(|&bits| ty.signed(bits).abs_diff(least));
        let width = u64::from(fields().max()?.checked_ilog2().map_or(1, |top| top + 1));
        let word = (width * entries.len() as u64 <= 64)
            .then(|| fields().rev().fold(0, |word, field| word << width | field))?;
        let (word, amount) = (self.body.constant(Type::I64, word), self.binary(Binary::Mul, index, width));
        let shifted = self.emit(Op::Binary(Binary::LShr), Type::I64, &[word, amount]);
        let low = self.resize(shifted, Type::I32);
        let field = self.binary(Binary::And, low, (1 << width) - 1);
        let field = self.resize(field, ty);
        Some(self.binary(Binary::Add, field, least as u64))
    }

    fn stored(&mut self, index: Value, ty: Type, entries: &[u64]) -> Value {
        let bytes: Vec<u8> =
            entries.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.size() as usize)).collect();
        let (name, align) = (format!("__look_up${}", self.module.globals.len()), Align::new(ty.size()));
        let global = Global { immutable: true, ..Global::new(name, Storage::Global, bytes.len() as u64, align) };
        let initializer = Some(Initializer { bytes, relocations: Vec::new() });
        let table = Symbol::Global(self.module.globals.push(Global { initializer, ..global }));
        let (start, index) =
            (self.body.leaf(Op::Address(table, Space::Generic), Type::PTR), self.resize(index, Type::I64));
        let offset = self.binary(Binary::Mul, index, ty.size());
        let address = self.emit(Op::Binary(Binary::PtrAdd), Type::PTR, &[start, offset]);
        let loaded =
            self.emit(Op::Load(Access::aligned(align)), if ty == Type::I1 { Type::I8 } else { ty }, &[address]);
        self.resize(loaded, ty)
    }
}
