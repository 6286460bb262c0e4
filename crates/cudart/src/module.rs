//! Modules and libraries that a program loads while it runs, and the driver's linker.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::Mutex;

use device::image::Code;
use device::module::{self, named};
use device::{Call, Error, Status, lock, require};
use emu::memory::Kind;

use crate::ffi::{In, Out, text};

const ERROR_LOG: u32 = 5;
const ERROR_LOG_SIZE: u32 = 6;
const INFORMATION_LOG: u32 = 3;
const LAZY_LOADING: i32 = 2;

/// The modules of each link, and its result. That is the PTX of them all, which loading links.
static LINKS: Mutex<BTreeMap<u64, (Code, Vec<u8>)>> = Mutex::new(BTreeMap::new());

/// Of the options of NVIDIA's compiler, only those for its logs apply.
#[derive(Default)]
struct Options(Vec<(u32, u64)>);

impl Options {
    fn read(count: u32, names: In<u32>, values: In<u64>) -> Status<Options> {
        let options = Options(names.all(count as usize)?.into_iter().zip(values.all(count as usize)?).collect());
        [INFORMATION_LOG, ERROR_LOG].iter().for_each(|&log| Out::at(options.get(log)).set_if_wanted(0u8));
        Ok(options)
    }

    fn get(&self, name: u32) -> u64 {
        self.0.iter().find(|option| option.0 == name).map_or(0, |option| option.1)
    }
}

fn load(call: Call, handle: Out<u64>, code: Status<Code>, options: Options) -> Status {
    let refuse = |message: String| {
        Out::at(options.get(ERROR_LOG)).set_text(&message, options.get(ERROR_LOG_SIZE) as i32).unwrap_or(());
        Error::InvalidPtx
    };
    handle.fill(|| module::load(call, code?).map_err(refuse))
}

fn in_memory(call: Call, image: *const u8) -> Status<Code> {
    // SAFETY: the program vouches for its image.
    unsafe { Code::at(call.machine, image) }
}

fn read(path: *const c_char) -> Status<Vec<u8>> {
    std::fs::read(text(path)?).or(Err(Error::FileNotFound))
}

fn in_file(call: Call, path: *const c_char) -> Status<Code> {
    let mut code = Code::default();
    code.add(call.machine, &read(path)?).map(|()| code)
}

fn variable(
    call: Call,
    address: Out<u64>,
    size: Out<u64>,
    module: u64,
    name: *const c_char,
    is_managed: bool,
) -> Status {
    require(address.is_wanted() || size.is_wanted(), Error::InvalidValue)?;
    let variable = named(call.machine, module)?.variable(call, &text(name)?)?;
    require(!is_managed || variable.kind == Kind::Managed, Error::NotFound)?;
    address.set_if_wanted(variable.start);
    size.set_if_wanted(variable.size);
    Ok(())
}

/// The kinds are those of `CUjitInputType`.
fn add_to_link(call: Call, link: u64, kind: u32, bytes: &[u8]) -> Status {
    /// A member of the archive of the device runtime, whose functions the emulator has.
    const DEVICE_RUNTIME: &[u8] = b"cuda_device_runtime";
    match kind {
        0..=2 => lock(&LINKS).get_mut(&link).ok_or(Error::InvalidHandle)?.0.add(call.machine, bytes),
        4 if bytes.windows(DEVICE_RUNTIME.len()).any(|window| window == DEVICE_RUNTIME) => Ok(()),
        3..=5 => call.machine.lacks(format_args!("objects, archives or NVVM's IR in {}", call.name)),
        _ => Err(Error::InvalidValue),
    }
}

api! { ALL, call;
    fn cuModuleLoadData | cuModuleLoadFatBinary(handle: Out<u64>, image: *const u8) {
        call.context().and_then(|_| load(call, handle, in_memory(call, image), Options::default()))
    }
    fn cuModuleLoadDataEx(handle: Out<u64>, image: *const u8, count: u32, names: In<u32>, values: In<u64>) {
        call.context().and_then(|_| load(call, handle, in_memory(call, image), Options::read(count, names, values)?))
    }
    fn cuModuleLoad(handle: Out<u64>, path: *const c_char) {
        call.context().and_then(|_| load(call, handle, in_file(call, path), Options::default()))
    }
    fn cudaLibraryLoadData | cuLibraryLoadData(
        handle: Out<u64>, image: *const u8, names: In<u32>, values: In<u64>, count: u32
    ) {
        load(call, handle, in_memory(call, image), Options::read(count, names, values)?)
    }
    fn cudaLibraryLoadFromFile | cuLibraryLoadFromFile(
        handle: Out<u64>, path: *const c_char, names: In<u32>, values: In<u64>, count: u32
    ) {
        load(call, handle, in_file(call, path), Options::read(count, names, values)?)
    }
    fn cudaLibraryUnload | cuLibraryUnload | cuModuleUnload(handle: u64) { module::unload(call.machine, handle) }
    fn cuLibraryGetModule(module: Out<u64>, library: u64) { module.set(named(call.machine, library)?.handle) }
    fn cuModuleGetLoadingMode(mode: Out<i32>) { mode.set(LAZY_LOADING) }

    fn cudaLibraryGetKernel | cuLibraryGetKernel | cuModuleGetFunction(
        function: Out<u64>, module: u64, name: *const c_char
    ) {
        function.set(named(call.machine, module)?.function(call, &text(name)?)?)
    }
    fn cudaLibraryGetKernelCount | cuLibraryGetKernelCount | cuModuleGetFunctionCount(count: Out<u32>, module: u64) {
        count.set(named(call.machine, module)?.kernel_names(call).len() as u32)
    }
    fn cudaLibraryEnumerateKernels | cuLibraryEnumerateKernels | cuModuleEnumerateFunctions(
        functions: Out<u64>, room: u32, module: u64
    ) {
        let module = named(call.machine, module)?;
        let names = module.kernel_names(call).into_iter().take(room as usize);
        functions.set_all(names.map(|name| module.function(call, &name)).collect::<Status<Vec<_>>>()?)
    }
    fn cudaLibraryGetGlobal | cuLibraryGetGlobal | cuModuleGetGlobal_v2(
        address: Out<u64>, size: Out<u64>, module: u64, name: *const c_char
    ) {
        variable(call, address, size, module, name, false)
    }
    fn cudaLibraryGetManaged | cuLibraryGetManaged(
        address: Out<u64>, size: Out<u64>, module: u64, name: *const c_char
    ) {
        variable(call, address, size, module, name, true)
    }

    fn cuLinkCreate | cuLinkCreate_v2(count: u32, names: In<u32>, values: In<u64>, link: Out<u64>) {
        let handle = Options::read(count, names, values).map(|_| call.machine.fresh_handle())?;
        link.set(handle).map(|()| drop(lock(&LINKS).insert(handle, Default::default())))
    }
    fn cuLinkAddData | cuLinkAddData_v2(link: u64, kind: u32, bytes: In<u8>, size: usize) {
        add_to_link(call, link, kind, &bytes.all(size)?)
    }
    fn cuLinkAddFile | cuLinkAddFile_v2(link: u64, kind: u32, path: *const c_char) {
        add_to_link(call, link, kind, &read(path)?)
    }
    fn cuLinkComplete(link: u64, image: Out<*const u8>, size: Out<usize>) {
        let mut links = lock(&LINKS);
        let (code, linked) = links.get_mut(&link).ok_or(Error::InvalidHandle)?;
        *linked = code.linked();
        size.set_if_wanted(linked.len());
        image.set(linked.as_ptr())
    }
    fn cuLinkDestroy(link: u64) { lock(&LINKS).remove(&link).map(drop).ok_or(Error::InvalidHandle) }
}
