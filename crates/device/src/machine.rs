//! All the devices of a process, the objects that the program knows by handles, and who is calling.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::error::{Error, Status};
use crate::report::Console;
use crate::schedule::Schedule;
use crate::watch::Watch;
use crate::{array, capture, event, function, graph, image, memory, module, pool, stream, texture, virtual_memory};

pub struct Settings {
    pub checks: bool,
    pub reports_leaks: bool,
    pub devices: usize,
}

pub struct Machine {
    pub emulator: &'static emu::Device,
    pub(crate) settings: Settings,
    pub(crate) console: Box<dyn Console>,
    pub(crate) primaries: Vec<Arc<Context>>,
    pub(crate) schedule: Schedule,
    pub(crate) watch: Watch,
    /// A later one than Hopper only if some program has no code for that.
    pub(crate) architecture: AtomicU32,
    pub(crate) has_reported: AtomicBool,
    pub(crate) has_warned_of_code: AtomicBool,
    state: Mutex<State>,
    handles: AtomicU64,
}

/// Nothing runs or waits while this is locked.
#[derive(Default)]
pub(crate) struct State {
    pub contexts: Table<Arc<Context>>,
    pub modules: Table<Arc<module::Module>>,
    /// A kernel that a program registered has its stub's address for a handle.
    pub functions: Table<Arc<function::Function>>,
    pub allocations: BTreeMap<u64, memory::Record>,
    pub pools: pool::Pools,
    pub space: virtual_memory::Space,
    pub arrays: Table<array::Array>,
    /// The arrays that are the levels of each.
    pub mipmaps: Table<Vec<u64>>,
    pub textures: Table<(texture::Resource, texture::Description)>,
    pub streams: Table<stream::Stream>,
    pub created_streams: u64,
    pub events: Table<event::Event>,
    pub captures: Table<capture::Capture>,
    pub graphs: graph::Graphs,
}

/// No handle is used twice, so a stale one is noticed. None is the address of anything.
const FIRST_HANDLE: u64 = 0x6000_0000_0000;

impl Machine {
    pub fn new(settings: Settings, console: Box<dyn Console>) -> &'static Machine {
        let handles = AtomicU64::new(FIRST_HANDLE);
        let primary = |device| Context::new(handles.fetch_add(16, Relaxed), device, true);
        let primaries: Vec<_> = (0..settings.devices).map(primary).collect();
        let mut state = State::default();
        state.contexts.extend(primaries.iter().map(|context| (context.handle, context.clone())));
        Box::leak(Box::new(Machine {
            emulator: emu::Device::new(settings.checks),
            settings,
            console,
            primaries,
            schedule: Schedule::default(),
            watch: Watch::default(),
            architecture: AtomicU32::new(image::HOPPER),
            has_reported: AtomicBool::new(false),
            has_warned_of_code: AtomicBool::new(false),
            state: Mutex::new(state),
            handles,
        }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn memory(&self) -> &'static emu::memory::Memory {
        &self.emulator.memory
    }

    pub fn fresh_handle(&self) -> u64 {
        self.handles.fetch_add(16, Relaxed)
    }

    pub fn devices(&self) -> usize {
        self.settings.devices
    }

    pub fn device(&self, ordinal: i32) -> Status<usize> {
        usize::try_from(ordinal).ok().filter(|&device| device < self.devices()).ok_or(Error::InvalidDevice)
    }
}

/// What the device keeps for each thread of the host.
pub struct Thread {
    pub(crate) contexts: RefCell<Vec<Arc<Context>>>,
    /// The device that the runtime uses while no context is current.
    pub(crate) device: Cell<usize>,
    pub(crate) capture_mode: Cell<u32>,
    id: Cell<u64>,
}

impl Thread {
    pub const fn fresh() -> Thread {
        Thread {
            contexts: RefCell::new(Vec::new()),
            device: Cell::new(0),
            capture_mode: Cell::new(0),
            id: Cell::new(0),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub machine: &'static Machine,
    pub thread: &'a Thread,
    /// Reports name it.
    pub name: &'static str,
    /// Unlike the driver, the runtime makes a context current when it needs one.
    pub is_runtime: bool,
    /// Whether the null stream is the thread's own, and not the legacy stream.
    pub per_thread: bool,
}

impl Call<'_> {
    pub(crate) fn state(&self) -> MutexGuard<'static, State> {
        self.machine.state()
    }

    pub(crate) fn thread_id(&self) -> u64 {
        if self.thread.id.get() == 0 {
            self.thread.id.set(self.machine.fresh_handle());
        }
        self.thread.id.get()
    }
}

pub(crate) struct Table<T>(FxHashMap<u64, T>);

impl<T> Table<T> {
    pub fn at(&self, handle: u64) -> Status<&T> {
        self.0.get(&handle).ok_or(Error::InvalidHandle)
    }

    pub fn at_mut(&mut self, handle: u64) -> Status<&mut T> {
        self.0.get_mut(&handle).ok_or(Error::InvalidHandle)
    }

    pub fn take(&mut self, handle: u64) -> Status<T> {
        self.0.remove(&handle).ok_or(Error::InvalidHandle)
    }

    pub fn add(&mut self, machine: &Machine, value: T) -> u64 {
        let handle = machine.fresh_handle();
        self.0.insert(handle, value);
        handle
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(FxHashMap::default())
    }
}

impl<T> Deref for Table<T> {
    type Target = FxHashMap<u64, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Table<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
