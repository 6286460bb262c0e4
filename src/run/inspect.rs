//! Tells beforehand why a program cannot run on the CPU.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, ReadCache};

/// NVIDIA's libraries that hold only machine code, or use the driver's private interfaces.
const CLOSED_LIBRARIES: &[(&str, &str)] = &[
    ("libcublas", "cuBLAS"),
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
    if file.format() == BinaryFormat::Pe {
        return check_windows_program(program, &file);
    }
    let has_section = |wanted: &str| file.sections().any(|section| section.name() == Ok(wanted));
    let imports =
        |wanted: &str| file.dynamic_symbols().any(|symbol| symbol.is_undefined() && symbol.name() == Ok(wanted));
    let has_own_runtime =
        file.symbols().any(|symbol| symbol.is_definition() && symbol.name() == Ok("__cudaRegisterFatBinary"));
    // The stand-in takes over a static runtime by its symbols.
    let is_taken_over = has_own_runtime && cfg!(target_os = "linux") && has_section(".interp");
    if !is_taken_over && (has_own_runtime || (has_section(".nvFatBinSegment") && !imports("__cudaRegisterFatBinary"))) {
        return Err(has_own_runtime_message(program));
    }
    if !has_section(".interp") {
        return Ok(());
    }
    // With this variable the dynamic loader lists the libraries, and does not start the program.
    let listing = Command::new(program).env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null()).output();
    let listing = listing.map_err(|why| format!("cannot run {name}: {why}"))?.stdout;
    let listing = String::from_utf8_lossy(&listing);
    listing.lines().filter_map(|line| line.split_whitespace().next()).try_for_each(|it| check_library(program, it, it))
}

/// Of a Windows program, in lower case.
pub fn imported_libraries(program: &Path) -> BTreeSet<String> {
    let Ok(bytes) = File::open(program).map(ReadCache::new) else { return BTreeSet::new() };
    let Ok(file) = object::File::parse(&bytes) else { return BTreeSet::new() };
    let imports = file.imports().into_iter().flatten().flatten();
    imports.map(|import| String::from_utf8_lossy(import.library()).to_lowercase()).collect()
}

fn check_windows_program<'a>(program: &Path, file: &impl Object<'a>) -> Result<(), String> {
    let mut has_runtime = false;
    for library in imported_libraries(program) {
        check_library(program, &library, &format!("lib{library}"))?;
        has_runtime |= library.starts_with("cudart64_");
        let beside = program.with_file_name(&library);
        if library.starts_with("cudart64_") && std::fs::read(&beside).is_ok_and(|it| it != super::stand_in::BYTES) {
            return Err(format!(
                "Windows would load {} in place of the CPU run's runtime; move it away",
                beside.display()
            ));
        }
    }
    // The linker cuts the name short.
    let has_kernels = file.sections().any(|section| section.name().is_ok_and(|name| name.starts_with(".nvFatBi")));
    if has_kernels && !has_runtime { Err(has_own_runtime_message(program)) } else { Ok(()) }
}

fn has_own_runtime_message(program: &Path) -> String {
    format!(
        "{} has the static CUDA runtime linked in, which the CPU run can replace only on Linux and by its symbols; link it \
         with `-cudart shared` (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to Shared)",
        program.display()
    )
}

fn check_library(program: &Path, library: &str, name_on_linux: &str) -> Result<(), String> {
    let closed = CLOSED_LIBRARIES.iter().find(|(prefix, _)| name_on_linux.starts_with(prefix));
    let Some((_, product)) = closed else { return Ok(()) };
    Err(format!(
        "{} uses {product} ({library}), a closed library that works only with a GPU; run the program on one, or build it \
         without that library",
        program.display()
    ))
}
