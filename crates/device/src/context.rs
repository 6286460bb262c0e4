//! Contexts: which one is current, their limits and peers, and the sticky error that a faulting kernel leaves.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine, lock};
use crate::{capture, memory, stream};

pub(crate) const STACK_LIMIT: usize = 0;
const PRINTF_LIMIT: usize = 1;
const HEAP_LIMIT: usize = 2;
const DEPTH_LIMIT: usize = 3;
const PENDING_LIMIT: usize = 4;
const FETCH_LIMIT: usize = 5;
const PERSISTING_LIMIT: usize = 6;
const MAP_HOST: u32 = 8;

pub struct Context {
    pub handle: u64,
    pub device: usize,
    is_primary: bool,
    inner: Mutex<Inner>,
}

pub(crate) struct Inner {
    is_active: bool,
    users: u32,
    /// Whether the runtime is one of the users.
    serves_runtime: bool,
    flags: u32,
    /// Indexed by `cudaLimit`.
    pub limits: [u64; 8],
    pub cache_configuration: i32,
    pub has_used_heap: bool,
    pub has_printed: bool,
    /// The devices that may use this context's memory, as a mask.
    pub accessible_from: u32,
    /// The first fault, and whether the program has waited for it yet.
    fault: Option<(Error, bool)>,
}

impl Inner {
    fn new(device: usize) -> Inner {
        Inner {
            is_active: false,
            users: 0,
            serves_runtime: false,
            flags: 0,
            limits: [1024, 1 << 20, 8 << 20, 0, 2048, 64, 1 << 20, 228 << 10],
            cache_configuration: 0,
            has_used_heap: false,
            has_printed: false,
            accessible_from: 1 << device,
            fault: None,
        }
    }
}

impl Context {
    pub(crate) fn new(handle: u64, device: usize, is_primary: bool) -> Arc<Context> {
        Arc::new(Context { handle, device, is_primary, inner: Mutex::new(Inner::new(device)) })
    }

    pub(crate) fn inner(&self) -> MutexGuard<'_, Inner> {
        lock(&self.inner)
    }

    pub(crate) fn raise(&self, error: Error) {
        self.inner().fault.get_or_insert((error, false));
    }

    pub(crate) fn fault(&self) -> Status {
        self.inner().fault.map_or(Ok(()), |(error, _)| Err(error))
    }

    /// Fails once the program has seen a fault.
    pub(crate) fn usable(&self) -> Status {
        self.inner().fault.filter(|(_, is_seen)| *is_seen).map_or(Ok(()), |(error, _)| Err(error))
    }

    pub(crate) fn notice_fault(&self) -> Status {
        self.inner().fault.iter_mut().for_each(|(_, is_seen)| *is_seen = true);
        self.usable()
    }

    pub fn flags(&self) -> u32 {
        self.inner().flags | MAP_HOST
    }

    pub fn set_flags(&self, flags: u32) -> Status {
        require(flags < 256 && (flags & 7).count_ones() <= 1, Error::InvalidValue)?;
        self.inner().flags = flags & !0x60;
        Ok(())
    }

    pub fn is_active(&self) -> bool {
        self.inner().is_active
    }

    pub fn cache_configuration(&self) -> i32 {
        self.inner().cache_configuration
    }

    pub fn set_cache_configuration(&self, configuration: i32) -> Status {
        require((0..=3).contains(&configuration), Error::InvalidValue)?;
        self.inner().cache_configuration = configuration;
        Ok(())
    }

    pub fn limit(&self, which: u32) -> Status<u64> {
        require(which as usize != DEPTH_LIMIT, Error::UnsupportedLimit)?;
        self.inner().limits.get(which as usize).copied().ok_or(Error::InvalidValue)
    }

    pub fn retain(&self) {
        let mut inner = self.inner();
        (inner.is_active, inner.users) = (true, inner.users + 1);
    }

    fn serve_runtime(&self) {
        let mut inner = self.inner();
        if !std::mem::replace(&mut inner.serves_runtime, true) {
            inner.users += 1;
        }
        inner.is_active = true;
    }
}

impl Call<'_> {
    pub fn current(&self) -> Option<Arc<Context>> {
        self.thread.contexts.borrow().last().cloned()
    }

    /// The context that a call works in, even if it has faulted.
    pub fn any_context(&self) -> Status<Arc<Context>> {
        match self.current() {
            Some(context) if context.is_active() => Ok(context),
            Some(context) if !self.is_runtime || !context.is_primary => Err(Error::ContextIsDestroyed),
            None if !self.is_runtime => Err(Error::InvalidContext),
            _ => Ok(set_device(*self, self.device())),
        }
    }

    pub fn context(&self) -> Status<Arc<Context>> {
        self.any_context().and_then(|context| context.usable().map(|()| context))
    }

    /// For a call that a capture cannot record, and may therefore forbid.
    pub(crate) fn context_outside_captures(&self) -> Status<Arc<Context>> {
        self.context().and_then(|context| capture::forbid_unsafe_call(*self).map(|()| context))
    }

    pub fn device(&self) -> usize {
        self.current().map_or(self.thread.device.get(), |context| context.device)
    }
}

pub fn primary(machine: &Machine, ordinal: i32) -> Status<&Arc<Context>> {
    machine.device(ordinal).map(|device| &machine.primaries[device])
}

pub fn named(machine: &Machine, handle: u64) -> Status<Arc<Context>> {
    machine.state().contexts.at(handle).cloned().or(Err(Error::InvalidContext))
}

/// Null stands for the current one.
pub fn named_or_current(call: Call, handle: u64) -> Status<Arc<Context>> {
    if handle == 0 { call.any_context() } else { named(call.machine, handle) }
}

pub fn set_device(call: Call, device: usize) -> Arc<Context> {
    let context = call.machine.primaries[device].clone();
    context.serve_runtime();
    call.thread.device.set(device);
    set_current(call, Some(context.clone()));
    context
}

pub fn set_current(call: Call, context: Option<Arc<Context>>) {
    let mut stack = call.thread.contexts.borrow_mut();
    stack.pop();
    stack.extend(context);
}

pub fn push(call: Call, context: Arc<Context>) {
    call.thread.contexts.borrow_mut().push(context);
}

pub fn pop(call: Call) -> Status<u64> {
    call.thread.contexts.borrow_mut().pop().map(|context| context.handle).ok_or(Error::InvalidContext)
}

pub fn create(call: Call, flags: u32, ordinal: i32) -> Status<u64> {
    let context = Context::new(call.machine.fresh_handle(), call.machine.device(ordinal)?, false);
    context.set_flags(flags)?;
    context.retain();
    call.state().contexts.insert(context.handle, context.clone());
    push(call, context.clone());
    Ok(context.handle)
}

pub fn destroy(call: Call, context: &Context) -> Status {
    require(!context.is_primary, Error::InvalidContext)?;
    reset(call, context);
    call.thread.contexts.borrow_mut().pop_if(|top| top.handle == context.handle);
    call.state().contexts.take(context.handle).map(drop)
}

/// The last user to let go ends the context.
pub fn release(call: Call, context: &Context) -> Status {
    let mut inner = context.inner();
    inner.users = inner.users.checked_sub(1).ok_or(Error::InvalidContext)?;
    let is_unused = inner.users == 0;
    drop(inner);
    match (is_unused, context.is_primary) {
        (true, true) => reset(call, context),
        (true, false) => destroy(call, context)?,
        (false, _) => {}
    }
    Ok(())
}

/// Frees all that a context holds. Memory from pools is not its own.
pub fn reset(call: Call, context: &Context) {
    let machine = call.machine;
    stream::wait_for_context(machine, context).unwrap_or(());
    if context.fault().is_ok() {
        machine.memory().take_finding(true).inspect(|fault| machine.accuse(fault));
    }
    memory::free_all(machine, context);
    let mut state = call.state();
    stream::destroy_all(&mut state, context);
    state.events.retain(|_, event| event.context.handle != context.handle);
    state.arrays.retain(|_, array| machine.memory().find(array.image.start).is_some());
    let modules: Vec<_> = state.modules.values().cloned().collect();
    drop(state);
    modules.iter().for_each(|module| module.reset(machine, context));
    let mut inner = context.inner();
    let users = inner.users - u32::from(inner.serves_runtime).min(inner.users);
    *inner = Inner { users, ..Inner::new(context.device) };
    machine.emulator.heap_limit.store(inner.limits[HEAP_LIMIT], Relaxed);
}

pub fn set_limit(call: Call, which: u32, value: u64) -> Status {
    let (context, which) = (call.context_outside_captures()?, which as usize);
    let mut inner = context.inner();
    let granted = match which {
        STACK_LIMIT => (value < 512 << 10).then(|| value.next_multiple_of(16)),
        PRINTF_LIMIT => (!inner.has_printed).then_some(value),
        HEAP_LIMIT => value.max(4 << 20).checked_next_multiple_of(1 << 16).filter(|_| !inner.has_used_heap),
        DEPTH_LIMIT => return Err(Error::UnsupportedLimit),
        PENDING_LIMIT => Some(value.max(32)),
        FETCH_LIMIT => (value <= 128).then_some(value),
        PERSISTING_LIMIT => (value <= 32 << 20).then_some(value),
        _ => (which < inner.limits.len()).then_some(value),
    };
    let granted = granted.ok_or(Error::InvalidValue)?;
    inner.limits[which] = granted;
    if which == HEAP_LIMIT {
        call.machine.emulator.heap_limit.store(granted, Relaxed);
    }
    Ok(())
}

/// Lets the current context's kernels use the memory of a peer, or stops them.
pub fn set_peer_access(call: Call, peer: &Context, enables: bool) -> Status {
    let own = call.context()?.device;
    let is_enabled = own != peer.device && peer.inner().accessible_from & 1 << own != 0;
    require(!enables || own != peer.device, Error::PeerAccessUnsupported)?;
    let repeated = if enables { Error::PeerAccessAlreadyEnabled } else { Error::PeerAccessNotEnabled };
    require(is_enabled != enables, repeated)?;
    peer.inner().accessible_from ^= 1 << own;
    memory::update_access(call.machine);
    Ok(())
}
