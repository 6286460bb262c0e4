//! Replaces a load with the value that was last stored to, or loaded from, the same place, and drops a store that
//! is overwritten unread.

use crate::Context;
use crate::analysis::origins::{Footprint, Origins, Place, Touch};
use crate::editor::{Editor, Hooks, Mode, sweep};
use base::{HashMap, IdVec};
use ir::{Block, Body, Effects, Inst, Op, Space, Type, Value};

/// How many writes, blocks or stores are looked through before giving up.
const REACH: usize = 96;
/// How many earlier accesses to a place, and how many blocks, are searched for its value.
const SEARCH: usize = 12;

/// The writes that may have happened so far, as the last node of a list in [`Forwarder::history`].
type State = usize;

struct Known {
    value: Value,
    block: Block,
    state: State,
}

/// Where a load's value can be had.
enum Source {
    Value(Value),
    /// From each predecessor of this block.
    Join(Block, Vec<Source>),
}

struct Forwarder<'a> {
    origins: Origins<'a>,
    writes_in: IdVec<Block, Vec<Touch>>,
    /// A write, or `None` for any, and the state before it.
    history: Vec<(Option<Touch>, State)>,
    state: State,
    state_before: IdVec<Block, State>,
    state_after: IdVec<Block, State>,
    /// The latest comes last.
    known: HashMap<(Value, i64, Space), Vec<Known>>,
    /// The current block's stores that nothing may have read.
    unread: Vec<(Value, Footprint)>,
    changed: bool,
}

pub fn run(context: Context, body: &mut Body) -> bool {
    let origins = Origins::new(context, body);
    let writes = |data: &ir::BlockData| {
        data.insts.iter().filter_map(|&value| origins.write_of(body, value)).take(REACH).collect()
    };
    let writes_in = body.blocks.values().map(writes).collect::<Vec<_>>().into();
    let mut forwarder = Forwarder {
        origins,
        writes_in,
        history: vec![(None, 0)],
        state: 0,
        state_before: body.block_table(0),
        state_after: body.block_table(0),
        known: HashMap::default(),
        unread: Vec::new(),
        changed: false,
    };
    sweep(context, body, Mode::Simplify, &mut forwarder);
    forwarder.changed
}

impl Forwarder<'_> {
    fn record(&mut self, write: Option<Touch>) {
        self.history.push((write, self.state));
        self.state = self.history.len() - 1;
    }

    fn is_unchanged(&self, from: State, to: State, footprint: &Footprint) -> bool {
        let mut nodes = std::iter::successors(Some(to), |&node| Some(self.history[node].1)).take(REACH);
        let may_change = |node: State| self.history[node].0.as_ref().is_none_or(|write| write.may_reach(footprint));
        self.origins.is_invariant(footprint) || nodes.find(|&node| node == from || may_change(node)) == Some(from)
    }

    fn remember(&mut self, editor: &Editor, place: Place, value: Value) {
        let known = Known { value, block: editor.block, state: self.state };
        self.known.entry((place.base, place.offset, place.space)).or_default().push(known);
    }

    fn recall(&self, editor: &mut Editor, place: Place, ty: Type) -> Option<Value> {
        let known = self.known.get(&(place.base, place.offset, place.space))?;
        let footprint = self.origins.footprint(editor.body, place);
        let search =
            Search { forwarder: self, editor, known: &known[known.len().saturating_sub(SEARCH)..], footprint, ty };
        let source = search.at(editor.block, self.state, &mut { SEARCH })?;
        Some(source.emit(editor, ty))
    }

    fn store(&mut self, editor: &mut Editor, store: Value, place: Place) {
        if let Some(index) = self.unread.iter().position(|(_, earlier)| earlier.place == place) {
            editor.body.remove(self.unread.remove(index).0);
        } else if self.unread.len() == REACH / 3 {
            self.unread.remove(0);
        }
        self.unread.push((store, self.origins.footprint(editor.body, place)));
        self.remember(editor, place, editor.body[store].args[1]);
    }
}

struct Search<'a, 'e> {
    forwarder: &'a Forwarder<'a>,
    editor: &'a Editor<'e>,
    known: &'a [Known],
    footprint: Footprint,
    ty: Type,
}

impl Search<'_, '_> {
    /// For a point after all that is known in `block`.
    fn at(&self, block: Block, state: State, blocks_left: &mut usize) -> Option<Source> {
        let (Editor { body, dominators, .. }, forwarder) = (self.editor, self.forwarder);
        if let Some(known) = self.known.iter().rfind(|known| dominators.dominates(known.block, block))
            && forwarder.is_unchanged(known.state, state, &self.footprint)
        {
            let (value, is_own) = (body.resolve(known.value), block == self.editor.block);
            // A phi needs the very type.
            let fits = body[value].ty == self.ty || is_own && body[value].ty.size() >= self.ty.size();
            return fits.then_some(Source::Value(value));
        }
        let mut join = block;
        loop {
            *blocks_left = blocks_left.checked_sub(1)?;
            let is_clear = forwarder.is_unchanged(forwarder.state_before[join], state, &self.footprint);
            (is_clear && join != Block::ENTRY).then_some(())?;
            let preds = &body[join].preds;
            // Unless an arm touches the place, the value comes from above the branch.
            let above = dominators.parent(join);
            let is_touched = |known: &Known| {
                known.block != above
                    && dominators.dominates(above, known.block)
                    && dominators.position(known.block) < dominators.position(join)
            };
            if preds.len() > 1 && self.known.iter().any(is_touched) {
                let from = |&pred: &Block| {
                    let leads_on = dominators.position(pred) < dominators.position(join);
                    leads_on.then(|| self.at(pred, forwarder.state_after[pred], blocks_left))?
                };
                return Some(Source::Join(join, preds.iter().map(from).collect::<Option<_>>()?));
            }
            join = above;
        }
    }
}

impl Source {
    fn emit(self, editor: &mut Editor, ty: Type) -> Value {
        match self {
            Source::Value(value) => value,
            Source::Join(block, ways) => {
                let args: ir::Args = ways.into_iter().map(|way| way.emit(editor, ty)).collect();
                editor.add_phi_to(block, Inst::new(Op::Phi, ty, &args))
            }
        }
    }
}

impl Forwarder<'_> {
    /// Starts from the immediate dominator's state, and adds the writes on all ways from there.
    fn arrive(&mut self, editor: &mut Editor) {
        let parent = editor.dominators.parent(editor.block);
        self.state = self.state_after[parent];
        self.unread.clear();
        let (mut between, mut next) = (Vec::new(), 0);
        let mut block = Some(editor.block);
        while let Some(current) = block {
            for &pred in editor.body[current].preds.iter().take(REACH + 2) {
                if pred != parent && !between.contains(&pred) {
                    between.push(pred);
                }
            }
            if between.len() > REACH {
                return self.record(None);
            }
            block = between.get(next).copied();
            next += 1;
        }
        let writes: Vec<Touch> =
            between.iter().flat_map(|&block| &self.writes_in[block]).copied().take(REACH).collect();
        if writes.len() == REACH {
            self.record(None)
        } else {
            writes.into_iter().for_each(|write| self.record(Some(write)))
        }
    }
}

impl Hooks for Forwarder<'_> {
    fn enter(&mut self, editor: &mut Editor) {
        self.arrive(editor);
        self.state_before[editor.block] = self.state;
    }

    fn visit(&mut self, editor: &mut Editor, value: Value) {
        let op = editor.body[value].op;
        if op.is_terminator() {
            self.state_after[editor.block] = self.state;
            return;
        }
        if op.effects() == Effects::NONE {
            return;
        }
        if let (Op::Load(_), Some(place)) = (op, Place::read_by(editor.body, value)) {
            if let Some(known) = self.recall(editor, place, editor.ty(value)) {
                if editor.body[known].op == Op::Phi {
                    self.remember(editor, place, known);
                }
                let known = editor.extract(known, 0, editor.ty(value));
                self.changed = true;
                return editor.body.replace(value, known);
            }
            self.remember(editor, place, value);
        }
        if let Some(read) = self.origins.read_of(editor.body, value) {
            self.unread.retain(|(_, stored)| !read.may_reach(stored));
        }
        if let Some(write) = self.origins.write_of(editor.body, value) {
            self.record(Some(write));
        }
        if let (Op::Store(_), 2, Some(place)) =
            (op, editor.body[value].args.len(), Place::written_by(editor.body, value))
        {
            self.store(editor, value, place);
        }
    }
}
