//! Memory that graphs allocate and free. It has the same addresses at each launch.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Graphs;
use super::executable::Steps;
use crate::error::{Error, Status, require};
use crate::machine::{Call, State};
use crate::memory::{self, Record, Source};
use crate::origin::Origin;
use crate::pool::{CHUNK, Properties};
use crate::work::{Action, Block};

pub(super) struct Planned {
    size: u64,
    /// Whether the graph that allocates it also frees it, so that no other may.
    is_freed_by_owner: bool,
}

/// Of one device.
#[derive(Default)]
pub(super) struct Usage {
    bytes: u64,
    /// Indexed by `cudaGraphMemAttributeType`: used and reserved, each with its highest value.
    attributes: [u64; 4],
}

impl Usage {
    fn set(&mut self, bytes: u64, reserved: u64) {
        let [used, used_high, _, reserved_high] = self.attributes;
        let reserved = reserved.max(bytes.next_multiple_of(CHUNK));
        self.bytes = bytes;
        self.attributes = [reserved, used_high.max(used).max(reserved), reserved, reserved_high.max(reserved)];
    }
}

pub(crate) fn reserve(call: Call, size: u64) -> Status<Arc<Block>> {
    let memory = call.machine.memory();
    let start = (size <= memory.usage().1).then(|| memory.reserve(size, 1)).flatten().ok_or(Error::MemoryAllocation)?;
    call.state().graphs.memory.insert(start, Planned { size, is_freed_by_owner: false });
    Ok(Arc::new(Block { start, size, origin: Origin::of(call) }))
}

/// Gives the address as well.
pub fn allocation(call: Call, properties: Properties, size: u64) -> Status<(Action, u64)> {
    require(properties.check(call.machine)?.1 >= 0 && size > 0, Error::InvalidValue)?;
    reserve(call, size).map(|block| (Action::Allocate(block.clone()), block.start))
}

pub fn release(call: Call, start: u64) -> Status<Action> {
    let size = call.state().graphs.memory.get(&start).ok_or(Error::InvalidValue)?.size;
    Ok(Action::Free(Arc::new(Block { start, size, origin: Origin::of(call) })))
}

/// The end of the graph's memory in which an address lies.
pub(crate) fn planned(call: Call, address: u64) -> Option<u64> {
    let end = call.state().graphs.memory.range(..=address).next_back().map(|(start, it)| start + it.size);
    end.filter(|&end| address < end)
}

pub(super) fn note_free_node(graphs: &mut Graphs, graph: u64, start: u64) -> Status {
    let is_owner = graphs.actions(graph)?.any(|action| matches!(action, Action::Allocate(it) if it.start == start));
    let is_repeated = graphs.actions(graph)?.any(|action| matches!(action, Action::Free(it) if it.start == start));
    let planned = graphs.memory.get_mut(&start).ok_or(Error::InvalidValue)?;
    require(!is_repeated && !planned.is_freed_by_owner, Error::InvalidValue)?;
    planned.is_freed_by_owner = is_owner;
    Ok(())
}

/// Keeps the accounts of a launch, or refuses one that would allocate what is allocated or free what is not.
pub(super) fn note_launch(state: &mut State, plan: &Steps, frees_first: bool) -> Status {
    let (steps, mut live) = (plan.every_step(), FxHashMap::default());
    for step in &steps {
        let (Action::Allocate(block) | Action::Free(block)) = &step.action else { continue };
        let allocates = matches!(step.action, Action::Allocate(_));
        let was_live = live.insert(block.start, allocates).unwrap_or(state.allocations.contains_key(&block.start));
        require(was_live != allocates || (allocates && frees_first), Error::InvalidValue)?;
    }
    for step in steps {
        let (Action::Allocate(block) | Action::Free(block)) = &step.action else { continue };
        memory::release(state, block.start).map(drop).unwrap_or(());
        if matches!(step.action, Action::Allocate(_)) {
            let usage = state.graphs.usage.entry(step.context.device).or_default();
            usage.set(usage.bytes + block.size, usage.attributes[2]);
            let record = Record::new(block.size, step.context.clone(), block.origin.clone(), Source::Graph);
            state.allocations.insert(block.start, record);
        }
    }
    Ok(())
}

pub(crate) fn give_back(state: &mut State, record: &Record) {
    state.graphs.usage.entry(record.context.device).or_default().bytes -= record.size;
}

pub fn trim(call: Call, device: usize) {
    call.state().graphs.usage.get_mut(&device).into_iter().for_each(|usage| usage.set(usage.bytes, 0));
}

pub fn attribute(call: Call, device: usize, which: usize) -> Status<u64> {
    call.state().graphs.usage.entry(device).or_default().attributes.get(which).copied().ok_or(Error::InvalidValue)
}

/// Only a highest value can be set, and only back.
pub fn set_attribute(call: Call, device: usize, which: usize, value: u64) -> Status {
    require(matches!(which, 1 | 3) && value == 0, Error::InvalidValue)?;
    let mut state = call.state();
    let attributes = &mut state.graphs.usage.entry(device).or_default().attributes;
    attributes[which] = attributes[which - 1];
    Ok(())
}
