//! What a launch is given, and what it gives back.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::grid::Grid;
use super::nested::Work;
use crate::check::streams::{Stretch, Visit};
use crate::fault::Outcome;
use crate::memory::Allocation;
use crate::program::Kernel;
use crate::{Operation, lock};

/// The warps that a multiprocessor holds.
pub const WARP_SLOTS: u32 = 64;

#[derive(Clone)]
pub struct Launch {
    pub kernel: Kernel,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The blocks in a cluster, if not as the kernel says. They must divide the grid.
    pub cluster: Option<[u32; 3]>,
    pub dynamic_shared_bytes: u32,
    /// Laid out as [`Kernel::parameters`] says.
    pub parameters: Vec<u8>,
    pub cooperative: bool,
    /// The blocks that the device holds at once.
    pub resident_blocks: u32,
    /// The bytes that a thread has for recursive calls.
    pub stack_limit: u64,
    /// The ordinal of the device.
    pub device: u32,
}

impl Launch {
    pub fn new(kernel: Kernel, grid: [u32; 3], block: [u32; 3], parameters: Vec<u8>) -> Launch {
        let warps = block.iter().product::<u32>().div_ceil(32).max(2);
        Launch {
            kernel,
            grid,
            block,
            cluster: None,
            dynamic_shared_bytes: 0,
            parameters,
            cooperative: false,
            resident_blocks: WARP_SLOTS / warps * crate::MULTIPROCESSORS,
            stack_limit: 1024,
            device: 0,
        }
    }

    pub fn run(&self, operation: &Operation, host: &dyn Host) -> Outcome<Trace> {
        let mut trace = Trace::default();
        let queued = self.run_grid(operation, host, &mut trace)?;
        run_all(queued, operation, host, &mut trace).map(|()| trace)
    }

    /// Returns the work that the grid has queued.
    fn run_grid(&self, operation: &Operation, host: &dyn Host, trace: &mut Trace) -> Outcome<Vec<Work>> {
        let (mut grid, memory) = (Grid::new(self, operation, host), &self.kernel.program.device.memory);
        let ran = grid.run();
        let ([signals, signals_host], touched) = (grid.signals.map(|flag| flag.load(Relaxed)), grid.ledger.close());
        let recorded = ran.and_then(|()| self.record(touched, operation, trace));
        if signals {
            memory.note_signal(operation, false);
        }
        trace.add(Trace { spans: Vec::new(), signals_host });
        trace.add(std::mem::take(&mut lock(&grid.nest.trace)));
        let queues = std::mem::take(&mut *lock(&grid.nest.queues));
        recorded.map(|()| queues.into_iter().flatten().collect())
    }

    /// Holds what the launch touched against other streams' work.
    fn record(&self, touched: Vec<(Arc<Allocation>, [Vec<Stretch>; 2])>, by: &Operation, trace: &mut Trace) -> Outcome {
        let (program, name, mut visits) = (self.kernel.program, Arc::<str>::from(self.kernel.name()), Vec::new());
        for (allocation, [mut reads, mut writes]) in touched {
            let (mut numbers, mut sites) = (rustc_hash::FxHashMap::default(), Vec::new());
            for stretch in reads.iter_mut().chain(&mut writes) {
                stretch.site = *numbers.entry(stretch.site).or_insert_with(|| {
                    sites.push(program.site(stretch.site).clone());
                    sites.len() as u32 - 1
                });
            }
            if allocation.kind.is_host_visible() {
                let span = |list: &[Stretch]| list.first().zip(list.last()).map(|(a, b)| a.bytes.start..b.bytes.end);
                let [read, written] = [&reads, &writes].map(|list| span(list).unwrap_or_default());
                trace.spans.push(Touched { allocation: allocation.clone(), read, written });
            }
            let kernel = Some((name.clone(), sites));
            visits.push((allocation, Visit { operation: by.clone(), kernel, reads, writes, frees: false }));
        }
        if self.kernel.may_wait {
            program.device.memory.note_wait(by, &visits);
        }
        visits.into_iter().try_for_each(|(allocation, visit)| program.device.memory.record(&allocation, visit))
    }
}

/// Each launch is followed by all that it queues.
pub(super) fn run_all(mut queue: Vec<Work>, operation: &Operation, host: &dyn Host, trace: &mut Trace) -> Outcome {
    queue.reverse();
    while let Some(work) = queue.pop() {
        match work {
            Work::Launch(launch) => queue.extend(launch.run_grid(operation, host, trace)?.into_iter().rev()),
            Work::Other(run) => run()?,
        }
    }
    Ok(())
}

/// What lies outside a launch.
pub trait Host: Sync {
    /// Called while every thread waits for a write from outside. Says whether none can come, which after a while is a
    /// deadlock.
    fn is_stalled(&self) -> bool;

    /// Runs a device function that neither the program nor the emulator defines, for one thread.
    fn call(&self, _name: &str, _arguments: &[u64]) -> Option<u64> {
        None
    }
}

impl<F: Fn() -> bool + Sync> Host for F {
    fn is_stalled(&self) -> bool {
        self()
    }
}

/// What a launch did to memory that the host can see. It is empty without checks.
#[derive(Default)]
pub struct Trace {
    pub spans: Vec<Touched>,
    /// Whether it raised a flag there, through which the host may learn how far it has come.
    pub signals_host: bool,
}

impl Trace {
    pub(super) fn add(&mut self, other: Trace) {
        self.spans.extend(other.spans);
        self.signals_host |= other.signals_host;
    }
}

pub struct Touched {
    pub allocation: Arc<Allocation>,
    /// From the lowest address to the highest.
    pub read: Range<u64>,
    pub written: Range<u64>,
}
