use base::Sources;
use emu::memory::Kind;
use emu::{Device, Launch, Operation, Program};
use ir::Module;
use target::{FloatMode, Target};
use warpcc_opt::{Debugging, Options};

/// The emulator fuses nothing by itself, so results can only be compared without contraction.
pub fn exact_floats() -> FloatMode {
    FloatMode { contract: false, ..FloatMode::default() }
}

/// Verifies the IR after every pass.
pub fn compile(mut module: Module, level: u8, float: FloatMode, switches: &str) -> String {
    let (target, sources) = (Target { opt_level: level, float, ..Target::default() }, Sources::default());
    let debug = Debugging { verify: true, ..Debugging::parse(switches).unwrap() };
    warpcc_opt::optimise(
        &mut module,
        &Options { target: &target, sources: &sources, libdevice: None, debug, run_jobs: None },
    )
    .unwrap();
    codegen::emit(&module, &target, &sources).unwrap()
}

/// Runs the kernel `test` on one block. Its parameters are the addresses of the buffers, which it may change.
pub fn run(ptx: &str, threads: u32, buffers: &mut [Vec<u8>]) -> Result<(), String> {
    let device = Device::new(false);
    let kernel = Program::load(device, vec![ptx.into()]).and_then(|program| program.kernel("test"));
    let kernel = kernel.map_err(|fault| fault.to_string())?.expect("there is a kernel named test");
    let allocate =
        |buffer: &Vec<u8>| device.memory.allocate(buffer.len() as u64, Kind::Device, "the test").unwrap().start;
    let addresses: Vec<u64> = buffers.iter().map(allocate).collect();
    for (buffer, &address) in buffers.iter().zip(&addresses) {
        // SAFETY: the buffer has that length.
        unsafe { device.memory.copy(address, buffer.as_ptr() as u64, buffer.len() as u64) }.unwrap();
    }
    let parameters = addresses.iter().flat_map(|address| address.to_le_bytes()).collect();
    let launch = Launch::new(kernel, [1; 3], [threads, 1, 1], parameters);
    launch.run(&Operation::unordered(), &|| true).map_err(|fault| fault.to_string())?;
    for (buffer, &address) in buffers.iter_mut().zip(&addresses) {
        // SAFETY: likewise.
        unsafe { device.memory.copy(buffer.as_mut_ptr() as u64, address, buffer.len() as u64) }.unwrap();
        device.memory.free(address, &[Kind::Device]);
    }
    Ok(())
}
