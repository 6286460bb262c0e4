//! Races between a grid and the work that it queues, and among that work.
//!
//! A launch counts as one operation together with all its descendants, so what each of them touches is entered in the
//! family of every ancestor.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::races::Heard;
use super::races::global::Ledger;
use super::streams::{Operation, Visit, Visits};
use crate::fault::Outcome;
use crate::memory::{Allocation, Memory};
use crate::{Kernel, lock};

/// Work is held against no more ancestors than these.
const GENERATIONS: usize = 8;

#[derive(Default)]
pub struct Family {
    /// What the grid touched, once it has ended.
    pub parent: OnceLock<(Kernel, Ledger)>,
    /// By the start of the allocation.
    visits: Mutex<FxHashMap<u64, Visits>>,
    is_excused: AtomicBool,
}

impl Family {
    /// Its members wait for each other in ways that streams and events do not show.
    pub fn excuse(&self) {
        self.is_excused.store(true, Relaxed);
    }
}

/// The place of some work in a family.
pub struct Descent {
    pub family: Arc<Family>,
    pub operation: Operation,
    /// What the thread that queued it knew of its grid.
    pub heard: Heard,
}

/// The nearest first.
#[derive(Clone, Default)]
pub struct Lineage(Vec<Arc<Descent>>);

impl Lineage {
    pub fn with(&self, descent: Descent) -> Lineage {
        Lineage([Arc::new(descent)].into_iter().chain(self.0.iter().cloned()).take(GENERATIONS).collect())
    }

    pub fn excuse(&self) {
        self.0.iter().for_each(|descent| descent.family.excuse());
    }

    pub fn record(&self, memory: &Memory, allocation: &Arc<Allocation>, visit: &Visit) -> Outcome {
        for descent in self.0.iter().filter(|descent| memory.checks && !descent.family.is_excused.load(Relaxed)) {
            let visit = Visit { operation: descent.operation.clone(), ..visit.clone() };
            if let Some((kernel, ledger)) = descent.family.parent.get() {
                let unheard = ledger.unheard(allocation, visit.reads.iter().chain(&visit.writes), &descent.heard);
                let parent = Visit::of_kernel(kernel, &Operation::named("the grid that queued the other"), unheard);
                memory.check_parent(allocation, &parent, &visit)?;
            }
            memory.record_among(
                lock(&descent.family.visits).entry(allocation.start).or_default(),
                allocation,
                visit,
            )?;
        }
        Ok(())
    }
}
