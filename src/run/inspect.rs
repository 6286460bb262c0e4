//! Tells beforehand why a program cannot run on the CPU.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use object::{Object, ObjectSection, ObjectSymbol, ReadCache};

/// NVIDIA's libraries that hold only machine code, or talk to the driver themselves.
const CLOSED_LIBRARIES: &[(&str, &str)] = &[
    ("libcublas", "cuBLAS"),
    ("libcuda.so", "the CUDA driver API"),
    ("libcudnn", "cuDNN"),
    ("libcufft", "cuFFT"),
    ("libcurand", "cuRAND's host API"),
    ("libcusolver", "cuSOLVER"),
    ("libcusparse", "cuSPARSE"),
    ("libcutensor", "cuTENSOR"),
    ("libnccl", "NCCL"),
    ("libnpp", "NPP"),
    ("libnvjpeg", "nvJPEG"),
];

/// A script, or a program that uses no CUDA itself, passes: what it starts gets the stand-in too.
pub fn check_runs_on_cpu(program: &Path) -> Result<(), String> {
    let name = program.display();
    let bytes = ReadCache::new(File::open(program).map_err(|why| format!("cannot read {name}: {why}"))?);
    let Ok(file) = object::File::parse(&bytes) else { return Ok(()) };
    let has_section = |wanted: &str| file.sections().any(|section| section.name() == Ok(wanted));
    let imports =
        |wanted: &str| file.dynamic_symbols().any(|symbol| symbol.is_undefined() && symbol.name() == Ok(wanted));
    let has_own_runtime =
        file.symbols().any(|symbol| symbol.is_definition() && symbol.name() == Ok("__cudaRegisterFatBinary"));
    if has_own_runtime || (has_section(".nvFatBinSegment") && !imports("__cudaRegisterFatBinary")) {
        return Err(format!(
            "{name} has the static CUDA runtime linked in, which the CPU run cannot replace; link it with \
             `-cudart shared` (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to Shared)"
        ));
    }
    if !has_section(".interp") {
        return Ok(());
    }
    // With this variable the dynamic loader lists the libraries, and does not start the program.
    let listing = Command::new(program).env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null()).output();
    let listing = listing.map_err(|why| format!("cannot run {name}: {why}"))?.stdout;
    for library in String::from_utf8_lossy(&listing).lines().filter_map(|line| line.split_whitespace().next()) {
        if let Some((_, product)) = CLOSED_LIBRARIES.iter().find(|(prefix, _)| library.starts_with(prefix)) {
            return Err(format!(
                "{name} uses {product} ({library}), a closed library that works only with a GPU; run the program on \
                 one, or build it without that library"
            ));
        }
    }
    Ok(())
}
