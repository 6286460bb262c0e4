//! Work that a kernel queues: launches, copies and fills. It runs when the grid has ended, or when all its threads wait,
//! in the order of the calls. Tail launches come last. That satisfies every stream and event.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::{Launch, Trace};
use crate::fault::Outcome;
use crate::lock;
use crate::memory::Allocation;

pub enum Work {
    Launch(Box<Launch>),
    Other(Box<dyn FnOnce() -> Outcome + Send>),
}

/// The buffer for a launch's parameters, and the launch if it is known.
pub type Prepared = (Arc<Allocation>, Option<Launch>);

/// The coordinates of a block, and of a thread in it.
pub type Thread = ([u32; 3], [u32; 3]);

#[derive(Default)]
pub struct Nest {
    /// Ordinary work, and that of the tail.
    pub queues: Mutex<[Vec<Work>; 2]>,
    pub prepared: Mutex<FxHashMap<u64, Prepared>>,
    /// The last error of each thread that has had one.
    pub errors: Mutex<FxHashMap<Thread, u64>>,
    /// Of the work that has run while the grid was running.
    pub trace: Mutex<Trace>,
}

impl Nest {
    pub fn has_work(&self) -> bool {
        !lock(&self.queues)[0].is_empty()
    }
}

impl Grid<'_> {
    pub fn run_children(&self) -> Outcome {
        let (queue, mut trace) = (std::mem::take(&mut lock(&self.nest.queues)[0]), Trace::default());
        super::launch::run_all(queue, self.operation, self.host, &mut trace)?;
        lock(&self.nest.trace).add(trace);
        Ok(())
    }
}
