//! A kernel's attributes, and how many of its blocks fit on a multiprocessor.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use emu::Kernel;
use emu::memory::Kind;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine, lock};
use crate::module::Module;
use crate::properties::limits;

/// Stands in where no cubin tells. This many never limit occupancy.
const USUAL_REGISTERS: u32 = 32;
/// The sizes in KiB at which a multiprocessor can part shared memory from its cache.
const CARVEOUTS: [u64; 10] = [0, 8, 16, 32, 64, 100, 132, 164, 196, 228];

/// The numbers of `CUfunction_attribute`, which the runtime shares.
pub mod attribute {
    pub const MAX_THREADS: i32 = 0;
    pub const SHARED_BYTES: i32 = 1;
    pub const CONSTANT_BYTES: i32 = 2;
    pub const LOCAL_BYTES: i32 = 3;
    pub const REGISTERS: i32 = 4;
    pub const PTX_VERSION: i32 = 5;
    pub const BINARY_VERSION: i32 = 6;
    pub const CACHES_ALL: i32 = 7;
    pub const MAX_DYNAMIC_SHARED: i32 = 8;
    pub const CARVEOUT: i32 = 9;
    pub const NEEDS_CLUSTER: i32 = 10;
    pub const CLUSTER_WIDTH: i32 = 11;
    pub const CLUSTER_DEPTH: i32 = 13;
    pub const LARGE_CLUSTERS: i32 = 14;
    pub const CLUSTER_POLICY: i32 = 15;
}

pub struct Function {
    pub handle: u64,
    pub module: Arc<Module>,
    pub name: CString,
    /// By context.
    loaded: Mutex<FxHashMap<u64, Loaded>>,
}

/// A kernel in one context.
#[derive(Clone)]
pub struct Loaded {
    pub kernel: Kernel,
    registers: u32,
    constant_bytes: u64,
    pub(crate) max_dynamic_shared: u64,
    carveout: i32,
    cache_configuration: i32,
    /// Zeros, if it asks for none.
    pub(crate) cluster: [u32; 3],
    allows_large_clusters: bool,
    cluster_policy: i32,
}

pub(crate) fn product(sizes: &[u32]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
}

/// The sizes of a directive, where one that is left out is 1.
pub(crate) fn shape(kernel: &Kernel, directive: &str) -> Option<[u32; 3]> {
    kernel.directive(directive).map(|sizes| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

pub fn named(call: Call, handle: u64) -> Status<Arc<Function>> {
    require(handle != 0 || !call.is_runtime, Error::InvalidDeviceFunction)?;
    call.state().functions.at(handle).cloned()
}

/// In the current context.
pub fn loaded(call: Call, handle: u64) -> Status<Loaded> {
    let context = call.context()?;
    named(call, handle)?.loaded(call.machine, &context)
}

impl Function {
    pub(crate) fn new(handle: u64, module: Arc<Module>, name: &str) -> Function {
        Function { handle, module, name: CString::new(name).unwrap_or_default(), loaded: Mutex::default() }
    }

    pub fn loaded(&self, machine: &Machine, context: &Context) -> Status<Loaded> {
        self.change(machine, context, |loaded| Ok(loaded.clone()))
    }

    pub fn change<R>(
        &self,
        machine: &Machine,
        context: &Context,
        change: impl FnOnce(&mut Loaded) -> Status<R>,
    ) -> Status<R> {
        let mut all = lock(&self.loaded);
        if let Some(loaded) = all.get_mut(&context.handle) {
            return change(loaded);
        }
        let name = self.name.to_string_lossy();
        let program = self.module.program(machine, context, &name);
        let kernel = program.kernel(&name).unwrap_or_else(|fault| machine.stop(&fault));
        let kernel = kernel.ok_or(Error::InvalidDeviceFunction)?;
        let variables = program.variables();
        change(all.entry(context.handle).or_insert(Loaded {
            registers: self.module.code(machine).registers.get(&*name).copied().unwrap_or(USUAL_REGISTERS),
            constant_bytes: variables.iter().filter(|it| it.kind == Kind::Constant).map(|it| it.size).sum(),
            max_dynamic_shared: limits::SHARED_PER_BLOCK.saturating_sub(kernel.shared_bytes),
            carveout: -1,
            cache_configuration: 0,
            cluster: shape(&kernel, "reqnctapercluster").unwrap_or_default(),
            allows_large_clusters: false,
            cluster_policy: 0,
            kernel,
        }))
    }
}

impl Loaded {
    /// Registers are given to whole warps, 256 at a time, from four equal banks.
    pub(crate) fn threads_by_registers(&self) -> u64 {
        let per_warp = u64::from(self.registers.max(1) * 32).next_multiple_of(256);
        limits::REGISTERS / 4 / per_warp * 4 * 32
    }

    pub(crate) fn threads_by_bounds(&self) -> u64 {
        let bound = self.kernel.directive("maxntid").or(self.kernel.directive("reqntid"));
        bound.map_or(u64::MAX, product).min(limits::THREADS_PER_BLOCK)
    }

    pub fn max_threads(&self) -> u64 {
        self.threads_by_bounds().min(self.threads_by_registers())
    }

    pub(crate) fn needs_cluster(&self) -> bool {
        ["explicitcluster", "reqnctapercluster"].iter().any(|name| self.kernel.directive(name).is_some())
    }

    pub fn max_cluster(&self) -> u64 {
        let most = if self.allows_large_clusters { 16 } else { 8 };
        self.kernel.directive("maxclusterrank").map_or(most, product).min(most)
    }

    pub fn attribute(&self, machine: &Machine, which: i32) -> Status<i32> {
        use attribute::*;
        Ok(match which {
            MAX_THREADS => self.max_threads() as i32,
            SHARED_BYTES => self.kernel.shared_bytes as i32,
            CONSTANT_BYTES => self.constant_bytes as i32,
            LOCAL_BYTES => self.kernel.local_bytes as i32,
            REGISTERS => self.registers as i32,
            PTX_VERSION => self.kernel.sm as i32,
            BINARY_VERSION => machine.architecture.load(std::sync::atomic::Ordering::Relaxed) as i32,
            CACHES_ALL => 0,
            MAX_DYNAMIC_SHARED => self.max_dynamic_shared as i32,
            CARVEOUT => self.carveout,
            NEEDS_CLUSTER => self.needs_cluster().into(),
            CLUSTER_WIDTH..=CLUSTER_DEPTH => self.cluster[(which - CLUSTER_WIDTH) as usize] as i32,
            LARGE_CLUSTERS => self.allows_large_clusters.into(),
            CLUSTER_POLICY => self.cluster_policy,
            _ => return Err(Error::InvalidValue),
        })
    }

    pub fn set_attribute(&mut self, which: i32, value: i32) -> Status {
        use attribute::*;
        let room = limits::SHARED_PER_BLOCK_OPT_IN.saturating_sub(self.kernel.shared_bytes) as i32;
        let is_fixed = self.kernel.directive("reqnctapercluster").is_some();
        match which {
            MAX_DYNAMIC_SHARED if (0..=room).contains(&value) => self.max_dynamic_shared = value as u64,
            CARVEOUT if (-1..=100).contains(&value) => self.carveout = value,
            CLUSTER_WIDTH..=CLUSTER_DEPTH if value >= 0 => {
                let size = &mut self.cluster[(which - CLUSTER_WIDTH) as usize];
                require(!is_fixed || *size == value as u32, Error::InvalidValue)?;
                *size = value as u32;
            }
            LARGE_CLUSTERS => self.allows_large_clusters = value != 0,
            CLUSTER_POLICY if (0..=2).contains(&value) => self.cluster_policy = value,
            _ => return Err(Error::InvalidValue),
        }
        Ok(())
    }

    pub fn set_cache_configuration(&mut self, configuration: i32) -> Status {
        require((0..=3).contains(&configuration), Error::InvalidValue)?;
        self.cache_configuration = configuration;
        Ok(())
    }

    /// The shared memory of a multiprocessor, as the kernel prefers it, but no less than one block needs.
    fn shared_capacity(&self, needed: u64) -> u64 {
        let percent = u64::try_from(self.carveout).unwrap_or([100, 100, 0, 50][self.cache_configuration as usize]);
        let wanted = (limits::SHARED_PER_MULTIPROCESSOR * percent / 100).max(needed);
        CARVEOUTS.iter().map(|size| size << 10).find(|&size| size >= wanted).unwrap_or(0)
    }

    pub fn blocks_per_multiprocessor(&self, threads: u64, dynamic_shared: u64) -> Status<u64> {
        require(threads > 0, Error::InvalidValue)?;
        if threads > limits::THREADS_PER_BLOCK || dynamic_shared > self.max_dynamic_shared {
            return Ok(0);
        }
        let shared = (self.kernel.shared_bytes + dynamic_shared).next_multiple_of(128) + limits::RESERVED_SHARED;
        let by_threads =
            limits::THREADS_PER_MULTIPROCESSOR.min(self.threads_by_registers()) / threads.next_multiple_of(32);
        Ok(by_threads.min(self.shared_capacity(shared) / shared).min(limits::BLOCKS_PER_MULTIPROCESSOR))
    }

    pub fn available_dynamic_shared(&self, blocks: i32, threads: u64) -> Status<u64> {
        require(blocks > 0 && self.blocks_per_multiprocessor(threads, 0)? >= blocks as u64, Error::InvalidValue)?;
        let share = self.shared_capacity(0) / blocks as u64 / 128 * 128;
        Ok(share.saturating_sub(self.kernel.shared_bytes).min(self.max_dynamic_shared))
    }

    /// The largest block that fills a multiprocessor best, and the grid that then fills the device.
    pub fn best_block(&self, limit: u64, dynamic_shared: impl Fn(u64) -> u64) -> Status<(u64, u64)> {
        let most = if limit == 0 { self.max_threads() } else { limit.min(self.max_threads()) };
        let mut best = (0, 0);
        for threads in (1..=most.div_ceil(32)).rev().map(|warps| most.min(32 * warps)) {
            let blocks = self.blocks_per_multiprocessor(threads, dynamic_shared(threads))?;
            if blocks * threads > best.0 * best.1 {
                best = (threads, blocks);
            }
        }
        Ok((best.0, best.1 * u64::from(emu::MULTIPROCESSORS)))
    }
}
