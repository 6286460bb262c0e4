//! Launches, and what a program can ask about a kernel.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use emu::{Kernel, Launch, MULTIPROCESSORS, demangled};

use crate::error::{Error, Status, require};
use crate::ffi::{Dim3, In, Out};
use crate::module::{self, FUNCTIONS, Function};
use crate::process::{self, stop};
use crate::properties::limits;
use crate::{backlog, stream};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Configuration {
    pub grid: Dim3,
    pub block: Dim3,
    pub shared_bytes: usize,
    pub stream: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct ExtendedConfiguration {
    basic: Configuration,
    attributes: In<Attribute>,
    count: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSIONS: u32 = 4;
const MAX_DYNAMIC_SHARED: i32 = 8;
const SHARED_CARVEOUT: i32 = 9;
/// PTX does not say how many registers a kernel needs. This many never limits occupancy.
const REGISTERS: i32 = 32;

thread_local! {
    /// A stack, because a launch's arguments may launch too. It is never dropped, since static destructors launch.
    static CONFIGURATIONS: RefCell<ManuallyDrop<Vec<Configuration>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

fn product(sizes: &[u32]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
}

fn max_threads(kernel: &Kernel) -> u64 {
    kernel.directive("maxntid").or(kernel.directive("reqntid")).map_or(u64::MAX, product).min(limits::THREADS_PER_BLOCK)
}

fn max_dynamic_shared(kernel: &Kernel, function: &Function) -> u64 {
    function.max_dynamic_shared.map_or(limits::SHARED_PER_BLOCK.saturating_sub(kernel.shared_bytes), u64::from)
}

fn blocks_per_multiprocessor(stub: u64, threads: u64, dynamic_shared: u64) -> Status<u64> {
    let (kernel, function) = module::kernel(stub)?;
    require(threads > 0, Error::InvalidValue)?;
    if threads > max_threads(&kernel) || dynamic_shared > max_dynamic_shared(&kernel, &function) {
        return Ok(0);
    }
    let shared = (kernel.shared_bytes + dynamic_shared).next_multiple_of(128) + limits::RESERVED_SHARED;
    let by_threads = limits::THREADS_PER_MULTIPROCESSOR / threads.next_multiple_of(32);
    Ok(by_threads.min(limits::SHARED_PER_MULTIPROCESSOR / shared).min(limits::BLOCKS_PER_MULTIPROCESSOR))
}

fn refuse_clusters(kernel: &Kernel, dimensions: &[u32]) {
    if product(dimensions) > 1 {
        stop(format!(
            "warpcc: error: the CPU run does not support thread block clusters, which {} uses",
            demangled(kernel.name())
        ));
    }
}

pub fn launch(stub: u64, configuration: Configuration, arguments: In<u64>, cooperative: bool) -> Status {
    let Configuration { grid: Dim3(grid), block: Dim3(block), shared_bytes, stream } = configuration;
    let ((kernel, function), threads, shared) = (module::kernel(stub)?, product(&block), shared_bytes as u64);
    let fits =
        |sizes: [u32; 3], most: [u64; 3]| sizes.iter().zip(most).all(|(&size, most)| (1..=most).contains(&size.into()));
    let is_possible = fits(grid, limits::GRID) && fits(block, limits::BLOCK) && threads <= limits::THREADS_PER_BLOCK;
    require(is_possible, module::since(13, Error::InvalidValue, Error::InvalidConfiguration))?;
    require(threads <= max_threads(&kernel) && shared <= max_dynamic_shared(&kernel, &function), Error::InvalidValue)?;
    refuse_clusters(&kernel, kernel.directive("reqnctapercluster").unwrap_or_default());
    if cooperative {
        let resident = blocks_per_multiprocessor(stub, threads, shared)? * u64::from(MULTIPROCESSORS);
        require(product(&grid) <= resident, Error::CooperativeLaunchTooLarge)?;
    }
    let mut parameters = Vec::new();
    for (index, (offset, size)) in kernel.parameters().into_iter().enumerate() {
        parameters.resize(offset, 0);
        let bytes = In::<u8>::at(arguments.nth(index)?);
        (0..size).try_for_each(|at| bytes.nth(at).map(|byte| parameters.push(byte)))?;
    }
    // Compilers widen their loads of the last parameter up to its alignment.
    parameters.resize(parameters.len().next_multiple_of(16), 0);
    crate::reference::refresh();
    let launch = Launch {
        dynamic_shared_bytes: shared as u32,
        cooperative,
        ..Launch::new(kernel.clone(), grid, block, parameters)
    };
    let lane = stream::lane(stream)?;
    let work = move || {
        let ran = launch.run(&emu::Operation::unordered(), &|| backlog::note_stall(lane));
        ran.map(drop).unwrap_or_else(|fault| process::report(&fault));
        Ok(())
    };
    stream::schedule(stream, kernel.may_wait, Arc::new(work))
}

api! {
    fn __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared_bytes: usize, stream: u64) {
        CONFIGURATIONS.with_borrow_mut(|stack| stack.push(Configuration { grid, block, shared_bytes, stream }));
        Ok(())
    }
    fn __cudaPopCallConfiguration(grid: Out<Dim3>, block: Out<Dim3>, shared_bytes: Out<usize>, stream: Out<u64>) {
        let top = CONFIGURATIONS.with_borrow_mut(|stack| stack.pop()).ok_or(Error::MissingConfiguration)?;
        grid.set(top.grid).and(block.set(top.block)).and(shared_bytes.set(top.shared_bytes)).and(stream.set(top.stream))
    }
    fn cudaLaunchKernel | cudaLaunchKernel_ptsz | __cudaLaunchKernel | __cudaLaunchKernel_ptsz(
        stub: u64, grid: Dim3, block: Dim3, arguments: In<u64>, shared_bytes: usize, stream: u64
    ) {
        launch(stub, Configuration { grid, block, shared_bytes, stream }, arguments, false)
    }
    fn cudaLaunchCooperativeKernel | cudaLaunchCooperativeKernel_ptsz(
        stub: u64, grid: Dim3, block: Dim3, arguments: In<u64>, shared_bytes: usize, stream: u64
    ) {
        launch(stub, Configuration { grid, block, shared_bytes, stream }, arguments, true)
    }
    fn cudaLaunchKernelExC | cudaLaunchKernelExC_ptsz(
        configuration: In<ExtendedConfiguration>, stub: u64, arguments: In<u64>
    ) {
        let (configuration, mut cooperative) = (configuration.get()?, false);
        for index in 0..configuration.count as usize {
            // The other attributes tune scheduling and caches.
            match configuration.attributes.nth(index)? {
                Attribute { id: COOPERATIVE, value, .. } => cooperative = value[0] != 0,
                Attribute { id: CLUSTER_DIMENSIONS, value, .. } => {
                    refuse_clusters(&module::kernel(stub)?.0, &value[..3]);
                }
                _ => {}
            }
        }
        launch(stub, configuration.basic, arguments, cooperative)
    }

    fn warpcc_function_attributes(attributes: Out<i32>, stub: u64, release: i32) {
        let (kernel, function) = module::kernel(stub)?;
        let sizes = [kernel.shared_bytes, 0, kernel.local_bytes].into_iter().flat_map(|size| [size as i32, 0]);
        let (threads, dynamic) = (max_threads(&kernel) as i32, max_dynamic_shared(&kernel, &function) as i32);
        let binary = module::architecture() as i32;
        let numbers = [threads, REGISTERS, kernel.sm as i32, binary, 0, dynamic, function.carveout];
        attributes.set_all(sizes.chain(numbers).chain(std::iter::repeat_n(0, if release > 11 { 22 } else { 0 })))
    }
    fn cudaFuncSetAttribute(stub: u64, attribute: i32, value: i32) {
        let room = limits::SHARED_PER_BLOCK_OPT_IN.saturating_sub(module::kernel(stub)?.0.shared_bytes);
        FUNCTIONS.with(stub, |function| match attribute {
            MAX_DYNAMIC_SHARED => require(value >= 0 && value as u64 <= room, Error::InvalidValue)
                .map(|()| function.max_dynamic_shared = Some(value as u32)),
            SHARED_CARVEOUT => require((-1..=100).contains(&value), Error::InvalidValue)
                .map(|()| function.carveout = value),
            _ => require((10..=15).contains(&attribute), Error::InvalidValue),
        })?
    }
    fn cudaFuncSetCacheConfig | cudaFuncSetSharedMemConfig(stub: u64) { module::kernel(stub).map(drop) }
    fn cudaFuncGetName(name: Out<*mut std::ffi::c_char>, stub: u64) {
        name.set(std::ffi::CString::new(module::kernel(stub)?.0.name()).unwrap_or_default().into_raw())
    }
    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor | cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<i32>, stub: u64, threads: i32, dynamic_shared: u64
    ) {
        blocks.set(blocks_per_multiprocessor(stub, threads.max(0) as u64, dynamic_shared)? as i32)
    }
    fn cudaOccupancyAvailableDynamicSMemPerBlock(bytes: Out<u64>, stub: u64, blocks: i32, threads: i32) {
        let most = blocks_per_multiprocessor(stub, threads.max(0) as u64, 0)?;
        require(blocks > 0 && most >= blocks as u64, Error::InvalidValue)?;
        let (kernel, function) = module::kernel(stub)?;
        let share = limits::SHARED_PER_MULTIPROCESSOR / blocks as u64 / 128 * 128 - limits::RESERVED_SHARED;
        bytes.set(share.saturating_sub(kernel.shared_bytes).min(max_dynamic_shared(&kernel, &function)))
    }
}
