//! Work that a kernel queues: launches, copies and fills. It runs when the grid has ended, or when all its threads wait,
//! in the order of the calls. Tail launches come last. That satisfies every stream and event.

use std::fmt::Display;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::{Host, Launch, Trace};
use crate::check::family::{Descent, Family, Lineage};
use crate::check::races::Heard;
use crate::check::streams::Visit;
use crate::fault::{Fault, Outcome};
use crate::memory::{Allocation, Memory};
use crate::{Clock, Operation, Use, lock};

pub enum Work {
    Launch(Box<Launch>),
    Transfer(Box<Transfer>),
}

/// The first byte, and the bytes from one row and from one slice to the next.
pub type Rows = [u64; 3];

pub struct Transfer {
    pub to: Rows,
    /// Or else the byte to fill with.
    pub from: Result<Rows, u8>,
    /// The width is in bytes.
    pub size: [u64; 3],
    /// The report if it is out of bounds.
    pub fault: Box<Fault>,
}

/// The buffer for a launch's parameters, and the launch if it is known.
pub type Prepared = (Arc<Allocation>, Option<Launch>);

/// The coordinates of a block, and of a thread in it.
pub type Thread = ([u32; 3], [u32; 3]);

/// A stream or an event of one grid.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Created(u64),
    OfBlock([u32; 3]),
    OfThread(Thread),
}

#[derive(Default)]
pub struct Queues {
    ordinary: Vec<(Work, Descent)>,
    tail: Vec<Work>,
    /// The actor that each stream is, and what the next work in it or after an event follows.
    clocks: FxHashMap<Object, (u64, Clock)>,
    created: u64,
}

impl Queues {
    /// A handle that is no special stream's.
    pub fn create(&mut self) -> u64 {
        self.created += 1;
        self.created << 8
    }

    fn clock(&mut self, object: Object) -> &mut (u64, Clock) {
        let actor = self.clocks.len() as u64;
        self.clocks.entry(object).or_insert((actor, Clock::default()))
    }

    /// Makes a stream wait for an event, or an event for a stream.
    pub fn follow(&mut self, later: Object, earlier: Object) {
        let earlier = self.clock(earlier).1.clone();
        self.clock(later).1.join(&earlier);
    }
}

#[derive(Default)]
pub struct Nest {
    pub queues: Mutex<Queues>,
    pub family: Arc<Family>,
    pub prepared: Mutex<FxHashMap<u64, Prepared>>,
    /// The last error of each thread that has had one.
    pub errors: Mutex<FxHashMap<Thread, u64>>,
    /// Of the work that has run while the grid was running.
    pub trace: Mutex<Trace>,
}

impl Nest {
    pub fn has_work(&self) -> bool {
        !lock(&self.queues).ordinary.is_empty()
    }

    /// Without a stream, the work goes to the tail.
    pub fn queue(&self, work: Work, stream: Option<Object>, name: Arc<dyn Display + Send + Sync>, heard: Heard) {
        let mut queues = lock(&self.queues);
        let Some(stream) = stream else { return queues.tail.push(work) };
        let (actor, clock) = queues.clock(stream);
        clock.tick(*actor);
        let operation = Operation { actor: *actor, clock: clock.clone(), name };
        queues.ordinary.push((work, Descent { family: self.family.clone(), operation, heard }));
    }

    /// The lineage is the grid's own.
    pub fn take_work(&self, lineage: &Lineage, with_tail: bool) -> Vec<(Work, Lineage)> {
        let queues = &mut *lock(&self.queues);
        let ordinary = queues.ordinary.drain(..).map(|(work, descent)| (work, lineage.with(descent)));
        ordinary.chain(queues.tail.extract_if(.., |_| with_tail).map(|work| (work, lineage.clone()))).collect()
    }
}

impl Grid<'_> {
    pub fn run_children(&self) -> Outcome {
        self.nest.family.excuse();
        let mut trace = Trace::default();
        self.launch.run_all(self.nest.take_work(&Lineage::default(), false), self.operation, self.host, &mut trace)?;
        lock(&self.nest.trace).add(trace);
        Ok(())
    }
}

impl Launch {
    /// Runs what this launch has queued. Each launch is followed by all that it queues in turn.
    pub(super) fn run_all(
        &self,
        mut queue: Vec<(Work, Lineage)>,
        operation: &Operation,
        host: &dyn Host,
        trace: &mut Trace,
    ) -> Outcome {
        queue.reverse();
        while let Some((work, lineage)) = queue.pop() {
            match work {
                Work::Launch(child) => {
                    queue.extend(child.run_grid(operation, &lineage, host, trace)?.into_iter().rev())
                }
                Work::Transfer(transfer) => transfer.run(&self.kernel.program.device.memory, operation, &lineage)?,
            }
        }
        Ok(())
    }
}

impl Transfer {
    fn run(&self, memory: &Memory, operation: &Operation, lineage: &Lineage) -> Outcome {
        let [width, height, depth] = self.size;
        for (y, z) in (0..depth).flat_map(|z| (0..height).map(move |y| (y, z))).filter(|_| width > 0) {
            let row = |[start, pitch, slice]: Rows, usage: Use| -> Outcome<u64> {
                let start = start.saturating_add(y.saturating_mul(pitch)).saturating_add(z.saturating_mul(slice));
                let allocation = memory.resolve(start, width).ok().flatten().ok_or_else(|| self.fault.clone())?;
                lineage.record(
                    memory,
                    &allocation,
                    &Visit::of_range(operation.clone(), start..start + width, usage),
                )?;
                memory.touch(start, width, usage, operation).map(|()| start)
            };
            let done = match self.from {
                // SAFETY: both rows lie in allocations.
                Ok(from) => unsafe { memory.copy(row(self.to, Use::Write)?, row(from, Use::Read)?, width) },
                Err(byte) => memory.fill(row(self.to, Use::Write)?, byte, width),
            };
            done.map_err(|_| self.fault.clone())?;
        }
        Ok(())
    }
}
