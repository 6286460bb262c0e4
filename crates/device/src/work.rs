//! What a stream or a node of a graph can do, and doing it.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use emu::{Clock, Fault, FaultKind, Kernel, Operation, Question, Use};

use crate::error::{Error, Status};
use crate::function::{Function, Loaded};
use crate::graph::conditional::{self, Conditional};
use crate::graph::{executable, updatable};
use crate::launch::KernelWork;
use crate::machine::Machine;
use crate::origin::Origin;
use crate::schedule::Job;
use crate::transfer::{Copy, Fill, Rows, each_row};
use crate::values::{Batch, Step};
use crate::{memory, properties};

#[derive(Clone)]
pub enum Action {
    Empty,
    Kernel(Arc<KernelWork>),
    Copy(Arc<Copy>),
    Fill(Arc<Fill>),
    Host(HostCall),
    Allocate(Arc<Block>),
    Free(Arc<Block>),
    Values(Arc<Batch>),
    /// These four are only nodes. Each has the handle of its event or graph.
    Record(u64),
    Wait(u64),
    Child(u64),
    Conditional(Arc<Conditional>),
    /// Begins a graph that has conditional nodes.
    ResetConditions,
    /// Ends a graph whose kernels may have launched others to follow it.
    TailLaunches,
}

#[derive(Clone)]
pub struct HostCall {
    /// The function and its argument, for a program that asks.
    pub given: [u64; 2],
    /// It is told how the work before it ended.
    pub call: Arc<dyn Fn(Status) + Send + Sync>,
    pub runs_after_faults: bool,
}

pub struct Block {
    pub start: u64,
    pub size: u64,
    pub(crate) origin: Origin,
}

type Outcome<T = ()> = Result<T, Box<Fault>>;

impl Action {
    /// For work that may wait for what the program does next: how long the call that submits it stays.
    pub(crate) fn patience(&self) -> Option<Duration> {
        match self {
            Action::Host(_) => Some(Duration::from_millis(5)),
            Action::Conditional(_) | Action::TailLaunches => Some(Duration::from_millis(50)),
            _ => self.can_stall().then_some(Duration::from_millis(50)),
        }
    }

    pub(crate) fn can_stall(&self) -> bool {
        matches!(self, Action::Kernel(work) if work.launch.kernel.may_wait)
            || matches!(self, Action::Values(batch) if batch.steps.iter().any(Step::waits))
    }
}

/// How a report names a call in a stream.
struct Submitted(Origin, Arc<str>);

impl Display for Submitted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, from {}", self.0, self.1)
    }
}

struct Turn<'a> {
    machine: &'static Machine,
    job: &'a Job,
    operation: Operation,
}

/// Takes the clock of all that comes before the job, and gives that of its end. Nothing is done after a fault.
pub(crate) fn perform(machine: &'static Machine, job: &Job, mut clock: Clock) -> Clock {
    let (setting, before) = (&job.setting, job.setting.context.fault());
    let named = |origin: &Origin| Arc::new(Submitted(origin.clone(), setting.place.clone()));
    let name: Arc<dyn Display + Send + Sync> = match &job.action {
        Action::Host(host) if before.is_ok() || host.runs_after_faults => {
            // The function may tell any thread of the host how far its stream has come.
            machine.watch.learn(&clock);
            machine.show_output();
            (host.call)(before);
            // And it may have waited for them.
            return machine.watch.clock();
        }
        _ if before.is_err() => return clock,
        Action::Conditional(node) => return conditional::run(machine, node, job, clock),
        Action::ResetConditions => {
            job.bodies.iter().for_each(|plan| executable::reset_conditions(plan));
            return clock;
        }
        Action::TailLaunches => return executable::run_tail_launches(machine, setting, clock),
        Action::Kernel(_) => Arc::new(setting.place.clone()),
        Action::Values(batch) => named(&batch.origin),
        Action::Copy(copy) => named(&copy.origin),
        Action::Fill(fill) => named(&fill.origin),
        Action::Allocate(block) | Action::Free(block) => named(&block.origin),
        Action::Empty | Action::Host(_) | Action::Record(_) | Action::Wait(_) | Action::Child(_) => return clock,
    };
    let actor = machine.schedule.tick(&mut clock);
    let mut turn = Turn { machine, job, operation: Operation { actor, clock, name } };
    let outcome = match &job.action {
        Action::Kernel(work) => turn.launch(work),
        Action::Copy(copy) => turn.copy(copy),
        Action::Fill(fill) => turn.fill(fill),
        Action::Allocate(block) => turn.allocate(block),
        Action::Free(block) => turn.free(block),
        Action::Values(batch) => batch.steps.iter().try_for_each(|step| turn.step(step)),
        _ => Ok(()),
    };
    outcome.unwrap_or_else(|fault| machine.report(&setting.context, &fault));
    turn.operation.clock
}

impl emu::Host for Turn<'_> {
    fn is_stalled(&self) -> bool {
        self.machine.schedule.note_stall(&self.job.end)
    }

    fn call(&self, name: &str, arguments: &[u64]) -> Option<u64> {
        let run = self.job.setting.run.as_deref();
        match (name, arguments) {
            ("cudaGraphSetConditional", &[handle, value]) => {
                self.machine.state().graphs.conditions.get(&handle).inspect(|it| it.value.store(value as u32, SeqCst));
                Some(0)
            }
            ("cudaGetCurrentGraphExec", _) => Some(run.map_or(0, |run| run.current())),
            ("cudaGraphLaunch", &[graph, stream]) => Some(
                executable::launch_from_kernel(self.machine, run, graph, stream).map_or_else(|it| it as u64, |()| 0),
            ),
            _ => None,
        }
    }

    fn answer(&self, question: Question) -> Option<Result<u64, u32>> {
        Some(self.reply(question).map_err(|error| error as u32))
    }
}

fn fault(kind: FaultKind, place: String, message: impl Display) -> Box<Fault> {
    Box::new(Fault { kind, headline: format!("{place}: error: {message}"), notes: Vec::new() })
}

impl Turn<'_> {
    fn reply(&self, question: Question) -> Status<u64> {
        let (machine, context) = (self.machine, &self.job.setting.context);
        match question {
            Question::Devices => Ok(machine.devices() as u64),
            Question::Attribute(which, ordinal) => properties::attribute(machine, machine.device(ordinal)?, which),
            Question::Limit(which) => context.limit(which),
            Question::CacheConfiguration => Ok(context.inner().cache_configuration as u64),
            Question::KernelAttribute(kernel, which) => {
                self.loaded(kernel)?.attribute(machine, which).map(|it| it as u64)
            }
            Question::BlocksPerMultiprocessor(kernel, threads, shared) => {
                self.loaded(kernel)?.blocks_per_multiprocessor(threads, shared)
            }
            Question::Update(node, update) => updatable::update(machine, node, update).map(|()| 0),
        }
    }

    /// Another kernel of the running one's module, with the attributes that the host has set.
    fn loaded(&self, kernel: &Kernel) -> Status<Loaded> {
        let (Action::Kernel(work), state) = (&self.job.action, self.machine.state()) else {
            return Err(Error::InvalidValue);
        };
        let module = state.functions.at(work.function)?.module.clone();
        let is_it =
            |it: &&Arc<Function>| Arc::ptr_eq(&it.module, &module) && it.name.to_bytes() == kernel.name().as_bytes();
        let known = state.functions.values().find(is_it).cloned();
        drop(state);
        let function = known.unwrap_or_else(|| Arc::new(Function::new(0, module, kernel.name())));
        function.loaded(self.machine, &self.job.setting.context)
    }

    fn launch(&mut self, work: &KernelWork) -> Outcome {
        let changed = |handle| Some(self.machine.state().graphs.changes.get(&handle)?.applied_to(&work.launch));
        let trace = match updatable::handle(&work.configuration).and_then(changed) {
            Some(Some(launch)) => launch.run(&self.operation, self)?,
            Some(None) => return Ok(()),
            None => work.launch.run(&self.operation, self)?,
        };
        if trace.signals_host {
            self.machine.watch.learn(&self.operation.clock);
        }
        for span in trace.spans {
            self.hold(span.read, false);
            self.hold(span.written, true);
        }
        let clock = std::mem::take(&mut self.operation.clock);
        self.operation.clock = executable::run_launches_of_kernel(self.machine, &self.job.setting, clock);
        Ok(())
    }

    /// Keeps the host from bytes that it can see, until it has waited.
    fn hold(&self, bytes: Range<u64>, writes: bool) {
        if !self.job.is_awaited && !bytes.is_empty() {
            self.machine.watch.hold(self.machine, &self.operation, bytes, writes);
        }
    }

    /// Checks the rows of one side of a transfer, whose memory may have been freed since the call.
    fn touch(&self, rows: Rows, size: [usize; 3], usage: Use, origin: &Origin) -> Outcome {
        let (Some(kind), memory) = (rows.kind, self.machine.memory()) else { return Ok(()) };
        if memory.find(rows.start).is_none() {
            let message = format!("use after free: {} runs when its memory is not allocated", origin.name());
            let mut fault = fault(FaultKind::IllegalAddress, origin.place(), message);
            fault.notes.push(format!("the address {:#x} is {}", rows.start, memory.describe(rows.start)));
            return Err(fault);
        }
        each_row([rows], size).try_for_each(|([start], length)| memory.touch(start, length, usage, &self.operation))?;
        if kind.is_host_visible() {
            self.hold(rows.start..rows.start + rows.extent(size), usage != Use::Read);
        }
        Ok(())
    }

    fn copy(&self, copy: &Copy) -> Outcome {
        let memory = self.machine.memory();
        self.touch(copy.rows[1], copy.size, Use::Read, &copy.origin)?;
        self.touch(copy.rows[0], copy.size, Use::Write, &copy.origin)?;
        for ([to, from], length) in each_row(copy.rows, copy.size) {
            // SAFETY: the program vouches for its pageable memory.
            unsafe { memory.copy(to, from, length) }.unwrap_or(());
        }
        memory.take_finding(false).map_or(Ok(()), Err)
    }

    fn fill(&self, fill: &Fill) -> Outcome {
        let (memory, pattern) = (self.machine.memory(), &fill.value.to_le_bytes()[..fill.element]);
        self.touch(fill.rows, fill.size, Use::Write, &fill.origin)?;
        let mut row = Vec::new();
        for ([start], length) in each_row([fill.rows], fill.size) {
            if pattern.iter().all(|&byte| byte == pattern[0]) {
                memory.fill(start, pattern[0], length).unwrap_or(());
                continue;
            } else if row.is_empty() {
                row = pattern.repeat(length as usize / pattern.len());
            }
            // SAFETY: the source is the vector, and `copy` checks the target.
            unsafe { memory.copy(start, row.as_ptr() as u64, length) }.unwrap_or(());
        }
        Ok(())
    }

    /// A pool's memory is there already. Whatever uses it must still come after this.
    fn allocate(&self, block: &Block) -> Outcome {
        let memory = self.machine.memory();
        if self.job.setting.run.is_some() {
            memory::discard(self.machine, block.start);
            let made = memory.allocate_at(block.start, block.size, block.origin.name());
            made.ok_or_else(|| fault(FaultKind::Trap, block.origin.place(), "no memory is left for a graph"))?;
        }
        memory.touch(block.start, block.size, Use::Write, &self.operation)
    }

    fn free(&self, block: &Block) -> Outcome {
        let outcome = self.machine.memory().touch(block.start, block.size, Use::Free, &self.operation);
        memory::discard(self.machine, block.start);
        self.machine.memory().blame_free(block.start, self.operation.name.clone());
        outcome
    }

    fn step(&mut self, step: &Step) -> Outcome {
        let (Some(bytes), memory) = (step.bytes(), self.machine.memory()) else { return Ok(()) };
        if step.waits() {
            return self.wait(step, bytes);
        }
        memory.touch(step.address, bytes, Use::Write, &self.operation)?;
        // A thread of the host may be watching the value, as it might the effect of a host function.
        if memory.find(step.address).is_some_and(|found| found.kind.is_host_visible()) {
            self.machine.watch.learn(&self.operation.clock);
        }
        // SAFETY: the source is the step's value, and `copy` checks the target.
        unsafe { memory.copy(step.address, &raw const step.value as u64, bytes) }.unwrap_or(());
        Ok(())
    }

    fn wait(&mut self, step: &Step, bytes: u64) -> Outcome {
        let (mut seen, mut stalls) = (0u64, 0);
        self.machine.memory().watch(step.address);
        loop {
            // SAFETY: the target is the variable, and `copy` checks the source.
            unsafe { self.machine.memory().copy(&raw mut seen as u64, step.address, bytes) }.unwrap_or(());
            if step.is_met_by(seen) {
                // Anything may have written the value.
                self.operation.clock.join(&self.machine.schedule.everything());
                return Ok(());
            }
            stalls = if emu::Host::is_stalled(self) { stalls + 1 } else { 0 };
            if stalls == 3000 {
                let message = format!("deadlock: {}, waits for a value that nothing can write", self.operation.name);
                return Err(fault(FaultKind::Deadlock, "warpcc".into(), message));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
