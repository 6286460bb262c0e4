//! Runs PTX on the CPU, and checks it for faults. Knows neither C++ nor the compiler's IR.
//!
//! A function is decoded once (`code`, `isa`) into closures that each work on the 32 lanes of a warp. `exec` schedules
//! lanes, warps and blocks; `check` finds races and uses of uninitialised memory.

mod check;
mod code;
mod exec;
mod fault;
mod float;
mod isa;
pub mod memory;
mod program;
mod registers;
mod simd;
mod tensor_map;
pub mod texture;

use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard};

pub use check::silence::Silenced;
pub use check::streams::{Clock, Operation, Use};
pub use exec::{Host, Launch, NodeUpdate, Question, Touched, Trace};
pub use fault::{Fault, FaultKind, demangled};
pub use program::{Kernel, Program};
pub use tensor_map::TensorMap;

/// The number of multiprocessors that the device claims, which programs size their grids by.
pub const MULTIPROCESSORS: u32 = 8;

/// What all the programs of a process share.
pub struct Device {
    pub memory: memory::Memory,
    pub textures: texture::Textures,
    /// What kernels have printed and the host has not yet shown.
    pub output: Mutex<Vec<u8>>,
    /// The bytes that `malloc` in kernels may hand out.
    pub heap_limit: AtomicU64,
    heap_used: AtomicU64,
    /// The addresses of the strings that the device runtime has handed out.
    texts: Mutex<rustc_hash::FxHashMap<&'static str, u64>>,
    checks: bool,
}

impl Device {
    pub fn new(checks: bool) -> &'static Device {
        let (textures, output, heap_used, texts) = Default::default();
        let (memory, heap_limit) = (memory::Memory::new(checks), AtomicU64::new(8 << 20));
        Box::leak(Box::new(Device { memory, textures, output, heap_limit, heap_used, texts, checks }))
    }

    /// Lets the program go on past the reports that some rules match. Only the first call counts.
    pub fn silence(&self, rules: &str) -> Result<(), String> {
        Silenced::parse(rules).map(|rules| _ = self.memory.silenced.set(rules))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic while it is locked")
}
