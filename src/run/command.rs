//! The command line of `warpcc run`.

use crate::cli::{self, Runtime, Stage};
use crate::exec::Temporary;
use crate::report::Reporter;
use crate::run::{self, Device};
use compiler::Failed;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use target::DebugInfo;

const USAGE: &str = "\
Usage:
  warpcc run [OPTIONS] SOURCE... [COMPILER FLAGS] [-- ARGS]   build a program and run it
  warpcc run [OPTIONS] PROGRAM [ARGS]                         run a program that is built

It runs on the GPU if there is one, and otherwise on the CPU. There a PROGRAM has to carry PTX and be linked with
-cudart shared.

Options:
  --cpu         run on the CPU, with checks of memory, races and barriers
  --gpu         run on the GPU
  --no-checks   run faster on the CPU
  --nvrtc[=12|13]
                put warpcc in the place of NVRTC, in the program and in all that it starts
";

pub fn command(arguments: &[OsString]) -> Result<ExitCode, Failed> {
    let status = status_of(arguments)?;
    // Windows has 32 bits for it, and `ExitCode` eight.
    Ok(u8::try_from(status).unwrap_or_else(|_| std::process::exit(status)).into())
}

fn status_of(arguments: &[OsString]) -> Result<i32, Failed> {
    let report = Reporter::new();
    let mut options = run::Options { device: Device::Auto, checks: true, nvrtc: None };
    let first = arguments.iter().position(|word| !read_option(word, &mut options)).unwrap_or(arguments.len());
    let execute =
        |program: &Path, arguments, options| run::execute(program, arguments, options).map_err(|why| report.error(why));
    match &arguments[first..] {
        [] => Err(report.error(format!("name a source file or a program\n{USAGE}"))),
        [word, ..] if word == "--help" || word == "-h" => crate::print(USAGE).map(|()| 0),
        [program, rest @ ..] if is_program(program) => {
            execute(program.as_ref(), rest.strip_prefix(&["--".into()]).unwrap_or(rest), options)
        }
        rest => {
            let mut halves = rest.splitn(2, |word| word == "--");
            let (flags, program_arguments) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
            let flags: Vec<_> = flags.iter().filter(|word| !read_option(word, &mut options)).cloned().collect();
            let folder = Temporary::folder_in(&std::env::temp_dir());
            let folder = folder.map_err(|error| report.error(format!("cannot make a temporary folder: {error}")))?;
            options.device = options.device.resolve();
            let program = build(&flags, options.device, folder.path(), &report)?;
            execute(&program, program_arguments, options)
        }
    }
}

fn read_option(word: &OsString, options: &mut run::Options) -> bool {
    match word.to_str() {
        Some("--cpu") => options.device = Device::Cpu,
        Some("--gpu") => options.device = Device::Gpu,
        Some("--no-checks") => options.checks = false,
        Some("--nvrtc") => options.nvrtc = Some(None),
        Some(word) if let Some(release) = word.strip_prefix("--nvrtc=") => options.nvrtc = Some(Some(release.into())),
        _ => return false,
    }
    true
}

fn is_program(word: &OsString) -> bool {
    let is_input = Path::new(word).extension().is_some_and(|suffix| {
        ["cu", "cpp", "cc", "cxx", "c", "o", "a", "obj", "lib"].iter().any(|known| suffix == *known)
    });
    !is_input && !cli::words::starts_with_any(word, &["-", "@"])
}

fn build(flags: &[OsString], device: Device, folder: &Path, report: &Reporter) -> Result<PathBuf, Failed> {
    let mut options = cli::read(flags).map_err(|why| report.error(why))?;
    if options.stage != Stage::Link
        || options.device_link
        || options.shared
        || options.dry_run
        || options.query.is_some()
    {
        return Err(report.error("these flags make no program to run"));
    }
    let gpus = &mut options.gpus;
    if gpus.arch.is_none() && gpus.gencode.is_empty() && gpus.offload.is_empty() {
        gpus.arch = Some(if device == Device::Cpu { "sm_90" } else { "native" }.to_owned());
    }
    if device == Device::Cpu {
        options.runtime = Some(Runtime::Shared);
        options.is_for_cpu = true;
        options.device_debug = options.device_debug.max(DebugInfo::Lines);
    }
    let program = Path::new(".").join(options.output.get_or_insert_with(|| folder.join("program")));
    crate::build::build_options(flags, &options)?;
    Ok(program)
}
