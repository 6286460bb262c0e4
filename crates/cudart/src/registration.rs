//! The fatbins, kernels and variables that a program registers as it starts.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int};
use std::sync::{Arc, Mutex};

use device::module::{self, Module};
use device::{Call, Error, Status, lock};
use emu::memory::{Allocation, Kind};

use crate::ffi::{Out, text};
use crate::process::{self, machine};

/// The program holds a pointer to this.
pub struct Registered {
    module: Arc<Module>,
    /// The host's pointer to each managed variable.
    managed: Mutex<Vec<(u64, String)>>,
}

/// What the type of a texture reference says.
#[derive(Clone, Copy, Default)]
pub struct Declared {
    pub is_line: bool,
    pub normalises: bool,
}

#[derive(Clone)]
struct Symbol {
    module: Arc<Module>,
    name: String,
    /// Of a texture or surface reference.
    reference: Option<Declared>,
}

/// By the address that stands for each on the host.
static SYMBOLS: Mutex<BTreeMap<u64, Symbol>> = Mutex::new(BTreeMap::new());

fn add(registered: &Registered, host: u64, name: *const c_char, reference: Option<Declared>) {
    let symbol = Symbol { module: registered.module.clone(), name: text(name).unwrap_or_default(), reference };
    lock(&SYMBOLS).insert(host, symbol);
}

pub fn variable(call: Call, host: u64) -> Status<Arc<Allocation>> {
    call.context()?;
    let symbol = lock(&SYMBOLS).get(&host).cloned();
    let managed = || call.machine.emulator.memory.find(host).filter(|it| it.kind == Kind::Managed && it.start == host);
    symbol.map_or_else(managed, |symbol| symbol.module.variable(call, &symbol.name).ok()).ok_or(Error::InvalidSymbol)
}

/// The handle of a texture or surface reference, if a kernel uses it.
pub fn reference(call: Call, host: u64) -> Status<(Option<u64>, Declared)> {
    let symbol = lock(&SYMBOLS).get(&host).cloned().ok_or(Error::InvalidTexture)?;
    Ok((symbol.module.reference(call, &symbol.name), symbol.reference.ok_or(Error::InvalidTexture)?))
}

plain! { PLAIN;
    fn __cudaRegisterFatBinary(wrapper: *const u8) -> &'static Registered {
        // SAFETY: the program registers a wrapper in its own image.
        let module = unsafe { module::register(machine(), wrapper) };
        Box::leak(Box::new(Registered { module, managed: Mutex::default() }))
    }
    /// A later destructor may still launch.
    fn __cudaUnregisterFatBinary() {}
    fn __cudaRegisterFunction(registered: &Registered, stub: u64, _: u64, name: *const c_char) {
        registered.module.register_function(machine(), stub, &text(name).unwrap_or_default());
    }
    fn __cudaRegisterVar(registered: &Registered, host: u64, _: u64, name: *const c_char) {
        add(registered, host, name, None)
    }
    fn __cudaRegisterManagedVar(registered: &Registered, pointer: u64, _: u64, name: *const c_char) {
        lock(&registered.managed).push((pointer, text(name).unwrap_or_default()));
        add(registered, pointer, name, None);
    }
    fn __cudaRegisterTexture(
        registered: &Registered, host: u64, _: u64, name: *const c_char, dimensions: c_int, normalises: c_int
    ) {
        add(registered, host, name, Some(Declared { is_line: dimensions == 1, normalises: normalises != 0 }));
    }
    fn __cudaRegisterSurface(registered: &Registered, host: u64, _: u64, name: *const c_char) {
        add(registered, host, name, Some(Declared::default()));
    }
    /// Comes before the host's first use of a managed variable.
    fn __cudaInitModule(registered: &Registered) -> c_char {
        for (pointer, name) in lock(&registered.managed).iter() {
            let variable = registered.module.variable(process::call("__cudaInitModule", false), name);
            variable.and_then(|variable| Out::at(*pointer).set(variable.start)).unwrap_or(());
        }
        1
    }
}

api! { ALL, call;
    /// A kernel's handle is the address of its stub.
    fn [any_time] __cudaGetKernel(handle: Out<u64>, stub: u64) { handle.set(stub) }
    fn cudaGetKernel | cudaGetFuncBySymbol(handle: Out<u64>, stub: u64) {
        call.context().and(device::function::named(call, stub).or(Err(Error::InvalidDeviceFunction)))?;
        handle.set(stub)
    }
    fn cudaGetSymbolAddress(address: Out<u64>, symbol: u64) { address.set(variable(call, symbol)?.start) }
    fn cudaGetSymbolSize(size: Out<u64>, symbol: u64) { size.set(variable(call, symbol)?.size) }
}
