//! What a launch is given, and what it gives back.

use std::ops::Range;
use std::sync::Arc;

use crate::memory::Allocation;
use crate::program::Kernel;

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
            resident_blocks: super::grid::WARP_SLOTS / warps * crate::MULTIPROCESSORS,
            stack_limit: 1024,
            device: 0,
        }
    }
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

pub struct Touched {
    pub allocation: Arc<Allocation>,
    /// From the lowest address to the highest.
    pub read: Range<u64>,
    pub written: Range<u64>,
}
