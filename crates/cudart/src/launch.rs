//! Launches, in all the forms that give their shape and arguments.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

use device::graph::updatable;
use device::launch::{self, Attribute, COOPERATIVE, Configuration};
use device::{Action, Call, Error, Status, function, lock, require};

use crate::ffi::{Dim3, In, Out};
use crate::function::unknown_kernel;
use crate::lookup::since;

const BUFFER: u64 = 1;
const BUFFER_SIZE: u64 = 2;

/// A `cudaLaunchConfig_t` or a `CUlaunchConfig`, which differ in the width of one member.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Given<Size> {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: Size,
    stream: u64,
    attributes: In<Attribute>,
    count: u32,
}

pub type RuntimeConfiguration = Given<u64>;
pub type DriverConfiguration = Given<u32>;

impl<Size: Into<u64>> Given<Size> {
    /// Gives the stream as well.
    pub fn read(self) -> Status<(Configuration, u64)> {
        let (attributes, shape) =
            (self.attributes.all(self.count as usize)?, shaped(self.grid, self.block, self.shared_bytes));
        Ok((Configuration { attributes, ..shape }, self.stream))
    }

    /// The program's attributes get the handle of a node that kernels may update.
    fn read_for_launch(self, call: Call) -> Status<(Configuration, u64)> {
        let given = self.attributes;
        let (mut configuration, stream) = self.read()?;
        if configuration.attributes.iter_mut().any(|attribute| updatable::assign_handle(call, attribute)) {
            given.as_out().set_all(configuration.attributes.iter().copied())?;
        }
        Ok((configuration, stream))
    }
}

/// The address of each argument, or else pairs of words that name a buffer with all of them.
#[derive(Clone, Copy)]
pub struct Arguments(pub In<u64>, pub In<u64>);

impl Arguments {
    fn listed(addresses: In<u64>) -> Arguments {
        Arguments(addresses, In::at(0))
    }

    fn lay_out(self, layout: &[(usize, usize)]) -> Status<Vec<u8>> {
        let (Arguments(addresses, extra), mut bytes) = (self, Vec::new());
        if extra.address() == 0 {
            for (index, &(offset, size)) in layout.iter().enumerate() {
                bytes.resize(offset, 0);
                bytes.extend(In::<u8>::at(addresses.nth(index)?).all(size)?);
            }
            return Ok(bytes);
        }
        let option = |name| {
            let pairs =
                (0..).step_by(2).map_while(|at| extra.nth(at).ok().filter(|&name| name != 0).map(|name| (name, at)));
            extra.nth({ pairs }.find(|pair| pair.0 == name).ok_or(Error::InvalidValue)?.1 + 1)
        };
        let (size, whole) =
            (In::<usize>::at(option(BUFFER_SIZE)?).get()?, layout.last().map_or(0, |last| last.0 + last.1));
        require(addresses.address() == 0 && (size > 0 || whole == 0), Error::InvalidValue)?;
        require(size <= whole, Error::LaunchOutOfResources)?;
        bytes = In::<u8>::at(option(BUFFER)?).all(size)?;
        bytes.resize(whole, 0);
        Ok(bytes)
    }
}

/// The grid, the block, the shared bytes and the stream.
type Pushed = (Dim3, Dim3, u64, u64);

thread_local! {
    /// A stack, because a launch's arguments may launch too. It is never dropped, since static destructors launch.
    static PUSHED: RefCell<ManuallyDrop<Vec<Pushed>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// What the driver's oldest calls have set for each kernel's next launch, with its arguments.
static PREPARED: Mutex<BTreeMap<u64, (Configuration, Vec<u8>)>> = Mutex::new(BTreeMap::new());

pub fn shaped(grid: [u32; 3], block: [u32; 3], shared_bytes: impl Into<u64>) -> Configuration {
    // The runtime hands the driver only the lower word.
    Configuration { grid, block, shared_bytes: shared_bytes.into() & u64::from(u32::MAX), attributes: Vec::new() }
}

fn cooperative(configuration: Configuration) -> Configuration {
    Configuration { attributes: vec![Attribute::new(COOPERATIVE, [1; 16])], ..configuration }
}

pub fn prepare(call: Call, handle: u64, configuration: Configuration, arguments: Arguments) -> Status<Action> {
    require(configuration.is_possible(), since(13, Error::InvalidValue, Error::InvalidConfiguration))?;
    launch::prepare(call, handle, configuration, |layout| arguments.lay_out(layout)).map_err(unknown_kernel)
}

fn start(call: Call, handle: u64, (configuration, stream): (Configuration, u64), arguments: Arguments) -> Status {
    crate::reference::refresh(call);
    launch::submit(call, stream, prepare(call, handle, configuration, arguments))
}

fn set_up<R>(call: Call, handle: u64, change: impl FnOnce(&mut Configuration, &mut Vec<u8>) -> R) -> Status<R> {
    function::named(call, handle)?;
    let mut all = lock(&PREPARED);
    let (configuration, bytes) = all.entry(handle).or_default();
    Ok(change(configuration, bytes))
}

fn set_argument(call: Call, handle: u64, offset: u32, value: &[u8]) -> Status {
    set_up(call, handle, |_, bytes| {
        bytes.resize(bytes.len().max(offset as usize + value.len()), 0);
        bytes[offset as usize..][..value.len()].copy_from_slice(value);
    })
}

fn start_prepared(call: Call, handle: u64, grid: [u32; 3], stream: u64) -> Status {
    let (configuration, mut bytes) =
        set_up(call, handle, |it, bytes| (Configuration { grid, ..it.clone() }, bytes.clone()))?;
    let lay_out = |layout: &[(usize, usize)]| {
        bytes.resize(layout.last().map_or(0, |last| last.0 + last.1), 0);
        Ok(bytes)
    };
    launch::submit(call, stream, launch::prepare(call, handle, configuration, lay_out))
}

api! { ALL, call;
    fn [any_time] __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared_bytes: u64, stream: u64) {
        PUSHED.with_borrow_mut(|stack| stack.push((grid, block, shared_bytes, stream)));
        Ok(())
    }
    fn [any_time] __cudaPopCallConfiguration(
        grid: Out<Dim3>, block: Out<Dim3>, shared_bytes: Out<u64>, stream: Out<u64>
    ) {
        let top = PUSHED.with_borrow_mut(|stack| stack.pop()).ok_or(Error::MissingConfiguration)?;
        grid.set(top.0).and(block.set(top.1)).and(shared_bytes.set(top.2)).and(stream.set(top.3))
    }
    fn [_ptsz] cudaLaunchKernel | __cudaLaunchKernel(
        handle: u64, grid: Dim3, block: Dim3, arguments: In<u64>, shared_bytes: u64, stream: u64
    ) {
        start(call, handle, (shaped(grid.0, block.0, shared_bytes), stream), Arguments::listed(arguments))
    }
    fn [_ptsz] cudaLaunchCooperativeKernel(
        handle: u64, grid: Dim3, block: Dim3, arguments: In<u64>, shared_bytes: u64, stream: u64
    ) {
        start(call, handle, (cooperative(shaped(grid.0, block.0, shared_bytes)), stream), Arguments::listed(arguments))
    }
    fn [_ptsz] cudaLaunchKernelExC(given: In<RuntimeConfiguration>, handle: u64, arguments: In<u64>) {
        start(call, handle, given.get()?.read_for_launch(call)?, Arguments::listed(arguments))
    }
    fn [_ptsz] cuLaunchKernel(
        handle: u64, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared_bytes: u32, stream: u64,
        arguments: In<u64>, extra: In<u64>
    ) {
        let configuration = shaped([x, y, z], [width, height, depth], shared_bytes);
        start(call, handle, (configuration, stream), Arguments(arguments, extra))
    }
    fn [_ptsz] cuLaunchCooperativeKernel(
        handle: u64, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared_bytes: u32, stream: u64,
        arguments: In<u64>
    ) {
        let configuration = cooperative(shaped([x, y, z], [width, height, depth], shared_bytes));
        start(call, handle, (configuration, stream), Arguments::listed(arguments))
    }
    fn [_ptsz] cuLaunchKernelEx(given: In<DriverConfiguration>, handle: u64, arguments: In<u64>, extra: In<u64>) {
        start(call, handle, given.get()?.read_for_launch(call)?, Arguments(arguments, extra))
    }

    fn cuFuncSetBlockShape(handle: u64, x: u32, y: u32, z: u32) { set_up(call, handle, |it, _| it.block = [x, y, z]) }
    fn cuFuncSetSharedSize(handle: u64, bytes: u32) { set_up(call, handle, |it, _| it.shared_bytes = bytes.into()) }
    fn cuParamSetSize(handle: u64, size: u32) { set_up(call, handle, |_, bytes| bytes.resize(size as usize, 0)) }
    fn cuParamSeti(handle: u64, offset: u32, value: u32) { set_argument(call, handle, offset, &value.to_le_bytes()) }
    fn cuParamSetf(handle: u64, offset: u32, value: f32) { set_argument(call, handle, offset, &value.to_le_bytes()) }
    fn cuParamSetv(handle: u64, offset: u32, value: In<u8>, size: u32) {
        set_argument(call, handle, offset, &value.all(size as usize)?)
    }
    fn cuLaunch(handle: u64) { start_prepared(call, handle, [1; 3], 0) }
    fn cuLaunchGrid(handle: u64, x: u32, y: u32) { start_prepared(call, handle, [x, y, 1], 0) }
    fn cuLaunchGridAsync(handle: u64, x: u32, y: u32, stream: u64) { start_prepared(call, handle, [x, y, 1], stream) }
}
