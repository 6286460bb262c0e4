//! Moves slots into registers: each scalar of the [`Partition`] becomes an SSA variable, with phis at the iterated
//! dominance frontier of its definitions.

use super::partition::{Cells, Partition};
use crate::Context;
use crate::branches::Stage;
use crate::editor::{Editor, Hooks, Mode, sweep_with};
use base::{HashMap, IdVec};
use ir::{Args, Block, Body, Dominators, Inst, Op, Symbol, Type, Value};
use smallvec::SmallVec;

pub fn has_slots(body: &Body) -> bool {
    let is_slot = |&arg: &Value| matches!(body[arg].op, Op::Address(Symbol::Slot(_), _));
    !body.slots.is_empty() && body.all_values().any(|value| body[value].args.iter().any(is_slot))
}

pub fn promote(context: Context, body: &mut Body, stage: Stage) -> bool {
    let Some(partition) = (!body.slots.is_empty()).then(|| Partition::new(body, stage)).flatten() else { return false };
    let dominators = Dominators::new(body);
    let phis = place_phis(body, &dominators, &partition);
    let mut renamer =
        Renamer { current: vec![None; partition.cell_count()], partition: &partition, phis, undo: Vec::new() };
    sweep_with(context, body, &dominators, Mode::Simplify, &mut renamer);
    true
}

#[derive(Default)]
struct Variable {
    defined_in: SmallVec<[Block; 2]>,
    /// The blocks that read it before they define it.
    needed_in: SmallVec<[Block; 2]>,
}

/// A variable is known by its first cell.
fn find_variables(body: &Body, order: &[Block], partition: &Partition) -> Vec<(usize, Variable)> {
    let mut variables: HashMap<usize, Variable> = HashMap::default();
    for &block in order {
        for &value in &body[block].insts {
            let (read, written) = partition.touched(body, value);
            for (cells, is_write) in [(read, false), (written, true)] {
                for (cell, piece) in partition.pieces(cells.unwrap_or_default()) {
                    let Some((first, ty)) = partition.scalar_at(cell) else { continue };
                    let variable = variables.entry(first).or_default();
                    if variable.defined_in.last() != Some(&block) {
                        let needs_old = (!is_write || piece != ty) && variable.needed_in.last() != Some(&block);
                        variable.needed_in.extend(needs_old.then_some(block));
                        variable.defined_in.extend(is_write.then_some(block));
                    }
                }
            }
        }
    }
    let mut variables: Vec<_> = variables.into_iter().filter(|(_, variable)| !variable.needed_in.is_empty()).collect();
    variables.sort_unstable_by_key(|&(cell, _)| cell);
    variables
}

fn place_phis(body: &mut Body, dominators: &Dominators, partition: &Partition) -> IdVec<Block, Vec<(usize, Value)>> {
    let mut phis: IdVec<Block, Vec<(usize, Value)>> = body.block_table(Vec::new());
    if dominators.order.iter().all(|&block| body[block].preds.len() < 2) {
        return phis;
    }
    let frontiers = dominators.frontiers(body);
    let unfilled = body.values.push(Inst::new(Op::Removed, Type::Void, &[]));
    for (cell, Variable { defined_in: mut pending, needed_in }) in find_variables(body, &dominators.order, partition) {
        if matches!(pending[..], [only] if needed_in.iter().all(|&block| block != only && dominators.dominates(only, block)))
        {
            continue;
        }
        let Some((_, ty)) = partition.scalar_at(cell) else { continue };
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if phis[join].last().is_none_or(|&(last, _)| last != cell) {
                    let args = Args::from_elem(unfilled, body[join].preds.len());
                    phis[join].push((cell, body.append(join, Inst::new(Op::Phi, ty, &args))));
                    pending.push(join);
                }
            }
        }
    }
    phis
}

struct Renamer<'a> {
    partition: &'a Partition,
    phis: IdVec<Block, Vec<(usize, Value)>>,
    /// By first cell. `None` is uninitialised.
    current: Vec<Option<Value>>,
    /// Each definition's block and variable, and the value that it hides.
    undo: Vec<(Block, usize, Option<Value>)>,
}

impl Renamer<'_> {
    fn get(&self, editor: &mut Editor, first: usize, ty: Type) -> Value {
        self.current[first].unwrap_or_else(|| editor.undef(ty))
    }

    fn set(&mut self, block: Block, first: usize, value: Option<Value>) {
        self.undo.push((block, first, std::mem::replace(&mut self.current[first], value)));
    }

    /// The scalar that holds all of an aligned `ty` at `cell`.
    fn holder(&self, cell: usize, ty: Type) -> Option<(usize, Type)> {
        self.partition
            .scalar_at(cell)
            .filter(|&(_, whole)| whole.size() >= ty.size() && cell.is_multiple_of(ty.size() as usize))
    }

    fn read(&self, editor: &mut Editor, cell: usize, ty: Type) -> Value {
        editor.assemble(cell as u64, ty, &mut |editor, cell, ty| {
            let Some((first, whole)) = self.holder(cell as usize, ty) else {
                return (ty.size() == 1).then(|| editor.undef(ty));
            };
            let value = self.get(editor, first, whole);
            Some(editor.extract(value, cell - first as u64, ty))
        })
    }

    fn write(&mut self, editor: &mut Editor, cell: usize, value: Value) {
        let ty = editor.ty(value);
        let Some((first, whole)) = self.holder(cell, ty) else {
            let Some(half) = Type::int_of_size(ty.size() / 2) else { return };
            for offset in [0, half.size()] {
                let part = editor.extract(value, offset, half);
                self.write(editor, cell + offset as usize, part);
            }
            return;
        };
        let (old, at) = (self.get(editor, first, whole), (cell - first) as u64);
        let new =
            editor.assemble(0, whole, &mut |editor, offset, part| match (offset..offset + part.size()).contains(&at) {
                true => (part.size() == ty.size()).then(|| editor.extract(value, 0, part)),
                false => Some(editor.extract(old, offset, part)),
            });
        self.set(editor.block, first, Some(new));
    }

    /// All is read before anything is written, since the two may overlap.
    fn copy(&mut self, editor: &mut Editor, inst: &Inst, from: Option<Cells>, to: Option<Cells>) {
        let (Op::Copy { to: store, from: load, .. }, Some(shape)) = (inst.op, to.clone().or(from.clone())) else {
            return;
        };
        let fetch = |(cell, ty): (usize, Type)| {
            let offset = cell - shape.start;
            match &from {
                Some(from) => (offset, self.read(editor, from.start + offset, ty)),
                None => (offset, editor.load_at(inst.args[1], load, offset as u64, ty)),
            }
        };
        for (offset, value) in self.partition.pieces(shape.clone()).map(fetch).collect::<Vec<_>>() {
            match &to {
                Some(to) => self.write(editor, to.start + offset, value),
                None => editor.store_at(inst.args[0], store, offset as u64, value),
            }
        }
    }

    fn fill_phis(&self, editor: &mut Editor) {
        for succ in editor.body[editor.block].succs.clone().into_iter().filter(|&succ| !self.phis[succ].is_empty()) {
            let index = editor.body.pred_index(succ, editor.block);
            for &(first, phi) in &self.phis[succ] {
                if editor.body[phi].op == Op::Phi {
                    editor.body[phi].args[index] = self.get(editor, first, editor.ty(phi));
                }
            }
        }
    }
}

impl Hooks for Renamer<'_> {
    fn enter(&mut self, editor: &mut Editor) {
        while let Some((_, first, old)) =
            self.undo.pop_if(|(block, ..)| !editor.dominators.dominates(*block, editor.block))
        {
            self.current[first] = old;
        }
        for index in 0..self.phis[editor.block].len() {
            let (first, phi) = self.phis[editor.block][index];
            self.set(editor.block, first, Some(editor.body.resolve(phi)));
        }
    }

    fn visit(&mut self, editor: &mut Editor, value: Value) {
        if editor.body[value].op.is_terminator() {
            return self.fill_phis(editor);
        }
        let (read, written) = self.partition.touched(editor.body, value);
        let (Some(cells), partition) = (written.clone().or(read.clone()), self.partition) else { return };
        let inst = editor.body[value].clone();
        match inst.op {
            Op::Load(_) => {
                let loaded =
                    if cells.is_empty() { editor.undef(inst.ty) } else { self.read(editor, cells.start, inst.ty) };
                return editor.body.replace(value, loaded);
            }
            _ if cells.is_empty() => {}
            Op::Store(_) => self.write(editor, cells.start, inst.args[1]),
            Op::Fill(_) => partition.pieces(cells).for_each(|(cell, ty)| {
                let bytes = editor.splat(inst.args[1], ty);
                self.write(editor, cell, bytes);
            }),
            Op::Forget => partition.pieces(cells).for_each(|(first, _)| self.set(editor.block, first, None)),
            _ => self.copy(editor, &inst, read, written),
        }
        editor.body.remove(value);
    }
}
