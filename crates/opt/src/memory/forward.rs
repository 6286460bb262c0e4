//! Replaces a load with the value that was last stored to, or loaded from, the same place, and drops a store that
//! is overwritten unread.

use crate::Context;
use crate::analysis::origins::{Footprint, Origins, Place, Touch};
use crate::editor::{Editor, Hooks, Mode, sweep};
use base::{HashMap, IdVec};
use ir::{Block, Body, Effects, Op, Space, Value};

/// How many writes, blocks or stores are looked through before giving up.
const REACH: usize = 96;

/// The writes that may have happened so far, as the last node of a list in [`Forwarder::history`].
type State = usize;

struct Known {
    value: Value,
    block: Block,
    state: State,
}

struct Forwarder<'a> {
    origins: Origins<'a>,
    writes_in: IdVec<Block, Vec<Touch>>,
    /// A write, or `None` for any, and the state before it.
    history: Vec<(Option<Touch>, State)>,
    state: State,
    state_after: IdVec<Block, State>,
    known: HashMap<(Value, i64, Space), Known>,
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

    fn is_unchanged_since(&self, body: &Body, state: State, place: Place) -> bool {
        let mut nodes = std::iter::successors(Some(self.state), |&node| Some(self.history[node].1)).take(REACH);
        let footprint = self.origins.footprint(body, place);
        let may_change = |node: State| self.history[node].0.as_ref().is_none_or(|write| write.may_reach(&footprint));
        self.origins.is_invariant(&footprint) || nodes.find(|&node| node == state || may_change(node)) == Some(state)
    }

    fn remember(&mut self, editor: &Editor, place: Place, value: Value) {
        self.known
            .insert((place.base, place.offset, place.space), Known { value, block: editor.block, state: self.state });
    }

    fn recall(&self, editor: &Editor, place: Place) -> Option<Value> {
        let known = self.known.get(&(place.base, place.offset, place.space))?;
        let is_usable =
            editor.dominators.dominates(known.block, editor.block) && Some(editor.ty(known.value).size()) >= place.size;
        (is_usable && self.is_unchanged_since(editor.body, known.state, place))
            .then(|| editor.body.resolve(known.value))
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

impl Hooks for Forwarder<'_> {
    /// Starts from the immediate dominator's state, and adds the writes on all ways from there.
    fn enter(&mut self, editor: &mut Editor) {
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
            if let Some(known) = self.recall(editor, place) {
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
