//! The fatbins, kernels and variables that a program registers as it starts. PTX is read at its first use.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use emu::memory::{Allocation, Kind};
use emu::{Kernel, Program, demangled};
use ptx::fatbin;
use target::ArchSuffix;

use crate::error::{Error, Status};
use crate::ffi::{Handles, In, Out, lock};
use crate::process::{device, stop};

const HOPPER: u32 = 90;

#[repr(C)]
#[derive(Clone, Copy)]
struct Wrapper {
    magic: u32,
    version: u32,
    container: u64,
    /// In version 2, the containers that were linked, up to a null.
    linked: u64,
}

pub struct Module {
    containers: Vec<u64>,
    program: OnceLock<Option<Program>>,
    /// The host's pointer to each managed variable.
    managed: Mutex<Vec<(u64, &'static str)>>,
}

/// A kernel, variable or reference, by its name in a module.
#[derive(Clone, Copy)]
struct Named(&'static Module, &'static str);

#[derive(Clone)]
pub struct Function {
    named: Named,
    kernel: Option<Kernel>,
    pub max_dynamic_shared: Option<u32>,
    pub carveout: i32,
}

/// What the type of a texture reference says.
#[derive(Clone, Copy, Default)]
pub struct Declared {
    pub is_line: bool,
    pub normalises: bool,
}

/// Each is keyed by the address that stands for it on the host.
pub static FUNCTIONS: Handles<Function> = Handles::new();
static VARIABLES: Handles<Named> = Handles::new();
static REFERENCES: Handles<(Named, Declared)> = Handles::new();
static MODULES: Mutex<Vec<&'static Module>> = Mutex::new(Vec::new());
static ARCHITECTURE: AtomicU32 = AtomicU32::new(HOPPER);

static RELEASE: AtomicU32 = AtomicU32::new(13);

/// Chooses between the code that a mistake gives from some release on, and the one that it gave before.
pub fn since(release: u32, later: Error, earlier: Error) -> Error {
    if RELEASE.load(Relaxed) >= release { later } else { earlier }
}

/// The architecture that the device claims: a later one than Hopper only if some PTX needs it.
pub fn architecture() -> u32 {
    ARCHITECTURE.load(Relaxed)
}

/// The PTX that suits the device best.
fn best_ptx(container: u64) -> Option<String> {
    // SAFETY: the program registered a container here, whose header gives its size.
    let bytes = |length| unsafe { std::slice::from_raw_parts(container as *const u8, length) };
    let entries = fatbin::size(bytes(fatbin::HEADER_SIZE)).and_then(|size| fatbin::read(bytes(size)));
    let entries =
        entries.unwrap_or_else(|why| stop(format!("warpcc: error: the program's device code is unreadable: {why}")));
    // Hopper takes code that is specific to it before portable code, unless only the portable one is machine code.
    let has_cubin = |suffix| {
        entries.iter().any(|it| it.kind == fatbin::Kind::Cubin && it.arch.sm == HOPPER && it.arch.suffix == suffix)
    };
    let wants_specific = has_cubin(ArchSuffix::Specific) || !has_cubin(ArchSuffix::None);
    let rank = |entry: &fatbin::Entry| {
        let (sm, is_specific) = (entry.arch.sm, entry.arch.suffix != ArchSuffix::None);
        (sm > HOPPER, sm.abs_diff(HOPPER), is_specific != (wants_specific && sm == HOPPER))
    };
    let best = entries.into_iter().filter(|entry| entry.kind == fatbin::Kind::Ptx).min_by_key(rank)?;
    ARCHITECTURE.fetch_max(best.arch.sm, Relaxed);
    Some(String::from_utf8(best.data).unwrap_or_else(|text| String::from_utf8_lossy(text.as_bytes()).into_owned()))
}

impl Module {
    fn program(&self) -> Option<&Program> {
        self.program
            .get_or_init(|| {
                let texts: Vec<String> = self.containers.iter().filter_map(|&container| best_ptx(container)).collect();
                (!texts.is_empty()).then(|| Program::load(device(), texts).unwrap_or_else(|fault| stop(fault)))
            })
            .as_ref()
    }
}

impl Named {
    fn new(module: &'static Module, name: *const c_char) -> Named {
        // SAFETY: registration passes C strings.
        Named(module, unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned().leak())
    }

    fn program(self) -> &'static Program {
        self.0.program().unwrap_or_else(|| {
            stop(format!(
                "warpcc: error: the program carries no PTX for {}, only machine code, which runs on a GPU alone\n  \
                 build it with -arch=sm_90, or add -gencode arch=compute_90,code=compute_90",
                demangled(self.1)
            ))
        })
    }
}

pub fn kernel(stub: u64) -> Status<(Kernel, Function)> {
    let function = FUNCTIONS.get(stub).map_err(|error| since(12, error, Error::InvalidDeviceFunction))?;
    let load = || function.named.program().kernel(function.named.1).unwrap_or_else(|fault| stop(fault));
    let kernel = function.kernel.clone().or_else(load).ok_or(Error::InvalidDeviceFunction)?;
    FUNCTIONS.with(stub, |function| function.kernel = Some(kernel.clone()))?;
    Ok((kernel, function))
}

pub fn variable(shadow: u64) -> Status<Arc<Allocation>> {
    let found = match VARIABLES.get(shadow) {
        Ok(named) => named.program().variable(named.1),
        Err(_) => device().memory.find(shadow).filter(|found| found.kind == Kind::Managed && found.start == shadow),
    };
    found.ok_or(Error::InvalidSymbol)
}

/// The handle of a texture or surface reference, if a kernel uses it.
pub fn reference(host: u64) -> Status<(Option<u64>, Declared)> {
    let (named, declared) = REFERENCES.get(host).or(Err(Error::InvalidTexture))?;
    Ok((named.program().handle(named.1), declared))
}

/// The addresses of all managed variables, which outlive a reset of the device.
pub fn reset_variables() -> Vec<u64> {
    let mut managed = Vec::new();
    for module in lock(&MODULES).iter() {
        let Some(Some(program)) = module.program.get() else { continue };
        program.initialise_variables().unwrap_or_else(|fault| stop(fault));
        managed.extend(lock(&module.managed).iter().filter_map(|(_, name)| Some(program.variable(name)?.start)));
    }
    managed
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinary(wrapper: In<Wrapper>) -> &'static Module {
    device();
    let containers = match wrapper.get() {
        Ok(Wrapper { version: 2, linked, .. }) => {
            (0..).map_while(|index| In::<u64>::at(linked).nth(index).ok().filter(|&container| container != 0)).collect()
        }
        wrapper => wrapper.iter().map(|wrapper| wrapper.container).collect(),
    };
    let module = Box::leak(Box::new(Module { containers, program: OnceLock::new(), managed: Mutex::default() }));
    lock(&MODULES).push(module);
    module
}

#[unsafe(no_mangle)]
extern "C" fn warpcc_note_release(release: u32) {
    RELEASE.store(release, Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn __cudaUnregisterFatBinary(_: &Module) {}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFunction(module: &'static Module, stub: u64, _: u64, name: *const c_char) {
    FUNCTIONS.insert(
        stub,
        Function { named: Named::new(module, name), kernel: None, max_dynamic_shared: None, carveout: -1 },
    );
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterVar(module: &'static Module, shadow: u64, _: u64, name: *const c_char) {
    VARIABLES.insert(shadow, Named::new(module, name));
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterManagedVar(module: &'static Module, pointer: u64, _: u64, name: *const c_char) {
    let named = Named::new(module, name);
    lock(&module.managed).push((pointer, named.1));
    VARIABLES.insert(pointer, named);
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterTexture(
    module: &'static Module,
    host: u64,
    _: u64,
    name: *const c_char,
    dimensions: c_int,
    normalises: c_int,
) {
    let declared = Declared { is_line: dimensions == 1, normalises: normalises != 0 };
    REFERENCES.insert(host, (Named::new(module, name), declared));
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterSurface(module: &'static Module, host: u64, _: u64, name: *const c_char) {
    REFERENCES.insert(host, (Named::new(module, name), Declared::default()));
}

/// Comes before the host's first use of a managed variable.
#[unsafe(no_mangle)]
extern "C" fn __cudaInitModule(module: &'static Module) -> c_char {
    for &(pointer, name) in lock(&module.managed).iter() {
        if let Some(variable) = Named(module, name).program().variable(name) {
            // SAFETY: the program registered this pointer for the purpose.
            unsafe { (pointer as *mut u64).write(variable.start) };
        }
    }
    1
}

api! {
    /// A kernel's handle is the address of its stub.
    fn __cudaGetKernel | cudaGetKernel | cudaGetFuncBySymbol(handle: Out<u64>, stub: u64) { handle.set(stub) }
    fn cudaGetSymbolAddress(address: Out<u64>, symbol: u64) { address.set(variable(symbol)?.start) }
    fn cudaGetSymbolSize(size: Out<u64>, symbol: u64) { size.set(variable(symbol)?.size) }
}
