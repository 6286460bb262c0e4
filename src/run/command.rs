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

It runs on the GPU if there is one, and otherwise on the CPU. There a PROGRAM has to carry PTX, and
keep its symbols unless it is linked with -cudart shared. It may be a script, or Python.

Options:
  --cpu         run on the CPU, with checks of memory, races and barriers
  --gpu         run on the GPU
  --no-checks   run faster on the CPU
  --leaks       also report memory that is never freed
  --silence CHECK[:PLACE]
                leave out the reports of a check, everywhere or in a file, file:line or kernel; may be repeated
  --devices N   give the CPU run N devices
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
    let mut options = run::Options { checks: true, ..Default::default() };
    let mut words = arguments;
    while read_option(&mut words, &mut options) {}
    let execute =
        |program: &Path, arguments, options| run::execute(program, arguments, options).map_err(|why| report.error(why));
    match words {
        [] => Err(report.error(format!("name a source file or a program\n{USAGE}"))),
        [word, ..] if word == "--help" || word == "-h" => crate::print(USAGE).map(|()| 0),
        [program, rest @ ..] if is_program(program) => {
            execute(program.as_ref(), rest.strip_prefix(&["--".into()]).unwrap_or(rest), options)
        }
        rest => {
            let mut halves = rest.splitn(2, |word| word == "--");
            let (mut words, program_arguments) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
            let mut flags = Vec::new();
            while !words.is_empty() {
                if !read_option(&mut words, &mut options) {
                    flags.extend(words.split_off_first().cloned());
                }
            }
            let folder = Temporary::folder_in(&std::env::temp_dir());
            let folder = folder.map_err(|error| report.error(format!("cannot make a temporary folder: {error}")))?;
            options.device = options.device.resolve();
            let program = build(&flags, options.device, folder.path(), &report)?;
            execute(&program, program_arguments, options)
        }
    }
}

/// Takes one of this command's own options from the start of some words.
fn read_option(words: &mut &[OsString], options: &mut run::Options) -> bool {
    let Some(word) = words.first().and_then(|word| word.to_str()) else { return false };
    let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value.to_owned())));
    let takes_next = attached.is_none() && matches!(name, "--silence" | "--devices");
    let value = if takes_next { words.get(1).map(|next| next.to_string_lossy().into_owned()) } else { attached };
    match (name, value) {
        ("--cpu", None) => options.device = Device::Cpu,
        ("--gpu", None) => options.device = Device::Gpu,
        ("--no-checks", None) => options.checks = false,
        ("--leaks", None) => options.reports_leaks = true,
        ("--silence", Some(rule)) => options.silenced.push(rule),
        ("--devices", Some(count)) => options.devices = Some(count),
        ("--nvrtc", release) => options.nvrtc = Some(release),
        _ => return false,
    }
    *words = &words[1 + usize::from(takes_next)..];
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
    let mut stand_in = super::Preloaded::default();
    if device == Device::Cpu {
        if options.inputs.contains(&cli::Input::Library("cuda".into())) {
            stand_in.add_stand_in().map_err(|why| report.error(format!("cannot set up the CPU run: {why}")))?;
            options.library_dirs.extend(stand_in.driver_folder().map(Path::to_owned));
        }
        // Reports name lines of the host's code too.
        options.host("-g");
        options.runtime = Some(Runtime::Shared);
        options.is_for_cpu = true;
        options.device_debug = options.device_debug.max(DebugInfo::Lines);
    }
    let program = Path::new(".").join(options.output.get_or_insert_with(|| folder.join("program")));
    crate::build::build_options(flags, &options)?;
    Ok(program)
}
