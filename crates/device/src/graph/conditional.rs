//! Nodes that run a graph if, while or according to what a kernel says.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use emu::Clock;

use super::{Graphs, executable};
use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine};
use crate::schedule::Job;
use crate::work::Action;

const IF: i32 = 0;
const WHILE: i32 = 1;
const SWITCH: i32 = 2;

pub(crate) struct Condition {
    pub graph: u64,
    pub value: AtomicU32,
    default: Option<u32>,
    is_used: AtomicBool,
}

pub struct Conditional {
    condition: Arc<Condition>,
    pub kind: i32,
    /// The program is given a pointer to these.
    pub bodies: Vec<u64>,
}

impl Condition {
    pub fn is_used(&self) -> bool {
        self.is_used.load(SeqCst)
    }

    pub fn reset(&self) {
        self.default.inspect(|&default| self.value.store(default, SeqCst));
    }
}

pub fn create_condition(call: Call, graph: u64, default: u32, flags: u32) -> Status<u64> {
    let graphs = &mut call.state().graphs;
    graphs.graph(graph).and(require(flags <= 1, Error::InvalidValue))?;
    let (value, is_used) = Default::default();
    let condition = Condition { graph, value, default: (flags == 1).then_some(default), is_used };
    Ok(graphs.conditions.add(call.machine, Arc::new(condition)))
}

pub fn node(call: Call, condition: u64, kind: i32, size: u32) -> Status<Arc<Conditional>> {
    let graphs = &mut call.state().graphs;
    let condition = graphs.conditions.at(condition).or(Err(Error::InvalidValue))?.clone();
    require(matches!((kind, size), (IF, 1 | 2) | (WHILE, 1) | (SWITCH, 1..)), Error::InvalidValue)?;
    require(!condition.is_used.swap(true, SeqCst), Error::InvalidValue)?;
    let body = |_| graphs.graphs.add(call.machine, super::Graph { is_nested: true, ..Default::default() });
    Ok(Arc::new(Conditional { condition, kind, bodies: (0..size).map(body).collect() }))
}

pub(super) fn is_body(graphs: &Graphs, graph: u64) -> bool {
    let owns = |action: &Action| matches!(action, Action::Conditional(node) if node.bodies.contains(&graph));
    graphs.graph(graph).is_ok_and(|graph| graph.is_nested) && graphs.nodes.values().any(|node| owns(&node.action))
}

pub(crate) fn run(machine: &'static Machine, node: &Conditional, job: &Job, mut clock: Clock) -> Clock {
    loop {
        let value = node.condition.value.load(SeqCst);
        let chosen = if node.kind == SWITCH { value as usize } else { usize::from(value == 0) };
        let Some(body) = job.bodies.get(chosen).filter(|_| job.setting.context.fault().is_ok()) else { return clock };
        clock = executable::run(machine, body, &job.setting, clock, false);
        if node.kind != WHILE {
            return clock;
        }
    }
}
