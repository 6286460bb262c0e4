//! Instantiating a graph, and launching it. Its branches run beside each other, as streams do.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use emu::Clock;
use rustc_hash::FxHashMap;

use super::conditional::{self, Condition};
use super::object::Object;
use super::{Graphs, kind, memory};
use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::event::Latest;
use crate::machine::{Call, Machine, lock};
use crate::schedule::{self, Job, Point, Setting};
use crate::work::Action;
use crate::{capture, stream};

const FREES_ON_LAUNCH: u64 = 1;
pub const UPLOAD: u64 = 2;
pub const FOR_KERNELS: u64 = 4;
const TAIL_STREAM: u64 = 1 << 56;

#[derive(Clone)]
pub(crate) struct Step {
    pub node: u64,
    pub action: Action,
    pub context: Arc<Context>,
    /// Indices of other steps, in order.
    pub after: Vec<usize>,
    pub is_enabled: bool,
    pub bodies: Vec<Plan>,
}

/// A graph as it was when it was instantiated or last updated. Launches that are under way keep their own.
#[derive(Clone)]
pub(crate) struct Steps {
    /// In the order in which their nodes were made.
    pub all: Vec<Step>,
    /// An order in which they can run.
    order: Vec<usize>,
    conditions: Vec<Arc<Condition>>,
    _objects: Vec<Arc<Object>>,
}

pub(crate) type Plan = Arc<Steps>;

pub(crate) struct Executable {
    pub plan: Plan,
    graph: u64,
    flags: u64,
    /// Its launches follow each other.
    latest: Point,
}

/// One launch from the host, with the graphs that its kernels have launched.
pub(crate) struct Run {
    current: AtomicU64,
    /// Each with whether it has to wait for the end of the graph.
    launched: Mutex<Vec<(u64, Plan, bool)>>,
    /// User objects live until the launch is over.
    _plan: Plan,
}

impl Run {
    pub fn current(&self) -> u64 {
        self.current.load(SeqCst)
    }
}

impl Steps {
    /// With those of nested graphs, in an order in which they can run.
    pub fn every_step(&self) -> Vec<&Step> {
        let with_nested = |&index: &usize| {
            let step: &Step = &self.all[index];
            [step].into_iter().chain(step.bodies.iter().flat_map(|body| body.every_step()))
        };
        self.order.iter().flat_map(with_nested).collect()
    }
}

/// Fails if the dependencies form a cycle.
pub(super) fn plan(graphs: &Graphs, handle: u64) -> Status<Plan> {
    let graph = graphs.graph(handle)?;
    let step = |&node: &u64| {
        let (action, context) = graphs.node(node).map(|it| (it.action.clone(), it.context.clone()))?;
        let bodies = action.nested().iter().map(|&body| plan(graphs, body)).collect::<Status<_>>()?;
        Ok(Step { node, action, context, after: Vec::new(), is_enabled: true, bodies })
    };
    let mut all = graph.nodes.iter().map(step).collect::<Status<Vec<_>>>()?;
    let indices: FxHashMap<u64, usize> = graph.nodes.iter().copied().zip(0..).collect();
    let mut followers = vec![Vec::new(); all.len()];
    for edge in &graph.edges {
        all[indices[&edge.to]].after.push(indices[&edge.from]);
        followers[indices[&edge.from]].push(indices[&edge.to]);
    }
    all.iter_mut().for_each(|step| step.after.sort_unstable());
    let mut missing: Vec<usize> = all.iter().map(|step| step.after.len()).collect();
    let (mut order, mut done) = ((0..all.len()).filter(|&index| missing[index] == 0).collect::<Vec<_>>(), 0);
    while let Some(&index) = order.get(done) {
        for &follower in &followers[index] {
            missing[follower] -= 1;
            order.extend((missing[follower] == 0).then_some(follower));
        }
        done += 1;
    }
    require(order.len() == all.len(), Error::InvalidValue)?;
    let conditions = graphs.conditions.values().filter(|condition| condition.graph == handle).cloned().collect();
    Ok(Arc::new(Steps { all, order, conditions, _objects: graph.objects.clone() }))
}

/// Only the device does these, so only they may be in a conditional node or be launched by a kernel.
fn is_for_device(plan: &Steps) -> bool {
    use kind::*;
    plan.every_step()
        .iter()
        .all(|step| matches!(step.action.kind(), KERNEL | COPY | FILL | CHILD | EMPTY | CONDITIONAL))
}

pub fn instantiate(call: Call, graph: u64, flags: u64) -> Status<u64> {
    capture::forbid_unsafe_call(call)?;
    let graphs = &mut call.state().graphs;
    let (plan, both) = (plan(graphs, graph)?, FREES_ON_LAUNCH | FOR_KERNELS);
    require(flags < 16 && flags & UPLOAD == 0 && flags & both != both, Error::InvalidValue)?;
    let is_taken =
        graphs.actions(graph)?.any(Action::is_unique) && graphs.executables.values().any(|it| it.graph == graph);
    require(!is_taken && !conditional::is_body(graphs, graph), Error::NotSupported)?;
    let mut conditionals = plan.every_step().into_iter().filter(|step| step.action.kind() == kind::CONDITIONAL);
    let has_empty_node = plan.all.iter().any(|step| step.action.kind() == kind::EMPTY);
    let is_valid = conditionals.all(|step| step.bodies.iter().all(|body| is_for_device(body)))
        && plan.conditions.iter().all(|condition| condition.is_used())
        && (flags & FOR_KERNELS == 0 || (is_for_device(&plan) && !plan.all.is_empty() && !has_empty_node));
    require(is_valid, Error::InvalidValue)?;
    Ok(graphs.executables.add(call.machine, Executable { plan, graph, flags: flags & both, latest: Point::passed() }))
}

pub(super) fn get(graphs: &mut Graphs, executable: u64) -> Status<&mut Executable> {
    graphs.executables.at_mut(executable).or(Err(Error::InvalidValue))
}

pub fn flags(call: Call, executable: u64) -> Status<u64> {
    Ok(get(&mut call.state().graphs, executable)?.flags)
}

pub fn destroy(call: Call, executable: u64) -> Status {
    call.state().graphs.executables.take(executable).map(drop).or(Err(Error::InvalidValue))
}

pub fn launch(call: Call, executable: u64, stream: u64) -> Status {
    capture::forbid_in_stream(call, stream)?;
    let (handle, machine, mut state) = (stream::resolve(call, stream)?, call.machine, call.state());
    let &mut Executable { ref plan, flags, ref latest, .. } = get(&mut state.graphs, executable)?;
    let (plan, previous) = (plan.clone(), latest.clone());
    memory::note_launch(&mut state, &plan, flags & FREES_ON_LAUNCH != 0)?;
    let action = if flags & FOR_KERNELS == 0 { Action::Empty } else { Action::TailLaunches };
    let mut last = stream::next_job(call, &mut state, handle, action)?;
    get(&mut state.graphs, executable)?.latest = last.end.clone();
    drop(state);
    let current = AtomicU64::new(if flags & FOR_KERNELS == 0 { 0 } else { executable });
    last.setting.run = Some(Arc::new(Run { current, launched: Mutex::default(), _plan: plan.clone() }));
    last.setting.place = format!("a graph in {}", last.setting.place).into();
    last.after.push(previous);
    last.after = submit(machine, &plan, &last.after, &last.setting, true);
    schedule::submit(machine, last);
    Ok(())
}

/// Gives the points at which all of the plan is over. Conditions get their defaults if it `is_launch`.
fn submit(machine: &'static Machine, plan: &Plan, start: &[Point], setting: &Setting, is_launch: bool) -> Vec<Point> {
    let mut start = start.to_vec();
    if is_launch && plan.every_step().iter().any(|step| step.action.kind() == kind::CONDITIONAL) {
        let reset = Job {
            bodies: vec![plan.clone()],
            ..Job::new(Action::ResetConditions, start, Point::default(), setting.clone())
        };
        start = vec![schedule::submit(machine, reset)];
    }
    let mut ends = vec![Point::default(); plan.all.len()];
    for &index in &plan.order {
        let step = &plan.all[index];
        let mut after: Vec<Point> = step.after.iter().map(|&other| ends[other].clone()).collect();
        after.extend(start.iter().filter(|_| step.after.is_empty()).cloned());
        let (end, mut bodies) = (Point::default(), Vec::new());
        match step.action {
            Action::Child(_) => after = submit(machine, &step.bodies[0], &after, setting, false),
            Action::Record(event) => {
                _ = machine.state().events.at_mut(event).map(|it| it.latest = Latest::At(end.clone()))
            }
            Action::Wait(event)
                if let Some(Latest::At(point)) = machine.state().events.get(&event).map(|it| &it.latest) =>
            {
                after.push(point.clone());
            }
            _ => bodies.clone_from(&step.bodies),
        }
        let action = if step.is_enabled { step.action.clone() } else { Action::Empty };
        let setting = Setting { context: step.context.clone(), ..setting.clone() };
        ends[index] = schedule::submit(machine, Job { bodies, ..Job::new(action, after, end, setting) });
    }
    ends.into_iter().chain(start).collect()
}

pub(crate) fn reset_conditions(plan: &Steps) {
    let nested = plan.every_step().into_iter().flat_map(|step| &step.bodies).flat_map(|body| &body.conditions);
    plan.conditions.iter().chain(nested).for_each(|condition| condition.reset());
}

/// From within a job: runs a plan to its end, and gives the clock of that.
pub(super) fn run(
    machine: &'static Machine,
    plan: &Plan,
    setting: &Setting,
    mut clock: Clock,
    is_launch: bool,
) -> Clock {
    let ends = submit(machine, plan, &[], &Setting { known: clock.clone(), ..setting.clone() }, is_launch);
    machine.schedule.block_until(&ends);
    clock.join(&Point::joined(&ends));
    clock
}

pub(crate) fn launch_from_kernel(machine: &Machine, run: Option<&Run>, executable: u64, stream: u64) -> Status {
    let (run, graphs) = (run.ok_or(Error::NotPermitted)?, &mut machine.state().graphs);
    let found = get(graphs, executable)?;
    require(found.flags & FOR_KERNELS != 0 && (1..=3).contains(&(stream / TAIL_STREAM)), Error::InvalidValue)?;
    lock(&run.launched).push((executable, found.plan.clone(), stream == TAIL_STREAM && run.current() != 0));
    Ok(())
}

fn run_launched(machine: &'static Machine, setting: &Setting, mut clock: Clock, is_tail: bool) -> Clock {
    let Some(state) = &setting.run else { return clock };
    let next = || lock(&state.launched).extract_if(.., |launched| launched.2 == is_tail).next();
    while let Some((executable, plan, _)) = next().filter(|_| setting.context.fault().is_ok()) {
        let outer = state.current.swap(executable, SeqCst);
        clock = run(machine, &plan, setting, clock, true);
        state.current.store(outer, SeqCst);
    }
    clock
}

pub(crate) fn run_launches_of_kernel(machine: &'static Machine, setting: &Setting, clock: Clock) -> Clock {
    run_launched(machine, setting, clock, false)
}

pub(crate) fn run_tail_launches(machine: &'static Machine, setting: &Setting, clock: Clock) -> Clock {
    run_launched(machine, setting, clock, true)
}
