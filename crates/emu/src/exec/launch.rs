//! What a launch is given, and what it gives back.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::grid::Grid;
use super::nested::Work;
use crate::check::family::Lineage;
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
        let queued = self.run_grid(operation, &Lineage::default(), host, &mut trace)?;
        self.run_all(queued, operation, host, &mut trace).map(|()| trace)
    }

    /// Returns the work that the grid has queued.
    pub(super) fn run_grid(
        &self,
        operation: &Operation,
        lineage: &Lineage,
        host: &dyn Host,
        trace: &mut Trace,
    ) -> Outcome<Vec<(Work, Lineage)>> {
        let (mut grid, memory) = (Grid::new(self, operation, host), &self.kernel.program.device.memory);
        let ran = grid.run();
        let ([signals, signals_host], nest) = (grid.signals.map(|flag| flag.load(Relaxed)), grid.nest);
        let mut visits = Vec::new();
        for (allocation, stretches) in grid.ledger.summary(!nest.has_work()) {
            let mut visit = Visit::of_kernel(&self.kernel, operation, stretches);
            visit.signals = signals;
            visits.push((allocation, visit));
        }
        let recorded = ran.and_then(|()| self.record(visits, operation, lineage, trace));
        if signals {
            memory.note_signal(operation, false);
        }
        trace.add(Trace { spans: Vec::new(), signals_host });
        trace.add(std::mem::take(&mut lock(&nest.trace)));
        nest.family.parent.get_or_init(|| (self.kernel.clone(), grid.ledger));
        recorded.map(|()| nest.take_work(lineage, true))
    }

    /// Holds what the launch touched against other streams' work.
    fn record(
        &self,
        visits: Vec<(Arc<Allocation>, Visit)>,
        by: &Operation,
        lineage: &Lineage,
        trace: &mut Trace,
    ) -> Outcome {
        let memory = &self.kernel.program.device.memory;
        if self.kernel.polls {
            memory.note_wait(by, self.kernel.may_wait, &visits);
        }
        if visits.iter().any(|(_, visit)| visit.signals) {
            lineage.excuse();
        }
        for (allocation, visit) in visits {
            if allocation.kind.is_host_visible() {
                let span = |list: &[Stretch]| list.first().zip(list.last()).map(|(a, b)| a.bytes.start..b.bytes.end);
                let [read, written] = [&visit.reads, &visit.writes].map(|list| span(list).unwrap_or_default());
                trace.spans.push(Touched { allocation: allocation.clone(), read, written });
            }
            lineage.record(memory, &allocation, &visit)?;
            memory.record(&allocation, visit)?;
        }
        Ok(())
    }
}

/// What a kernel may ask the device runtime. The numbers are those of the driver's enumerations.
pub enum Question<'a> {
    Devices,
    /// The attribute, and the device.
    Attribute(u32, i32),
    Limit(u32),
    CacheConfiguration,
    KernelAttribute(&'a Kernel, i32),
    /// Given the threads and the dynamic shared memory of a block.
    BlocksPerMultiprocessor(&'a Kernel, u64, u64),
    /// With the node's handle. The answer has no value.
    Update(u64, NodeUpdate),
}

/// A change that a kernel makes to a kernel node of a graph.
pub enum NodeUpdate {
    Enabled(bool),
    Grid([u32; 3]),
    /// With the offset.
    Parameters(usize, Vec<u8>),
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

    /// Gives the value, or else the runtime's code for the failure.
    fn answer(&self, _question: Question) -> Option<Result<u64, u32>> {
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
