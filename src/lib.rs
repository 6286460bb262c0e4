//! The warpcc command: a CUDA C++ compiler.

mod build;
mod cache;
mod carried;
mod clangd;
mod cli;
mod exec;
mod gpus;
mod host_compiler;
mod nvrtc;
mod plan;
mod report;
mod run;
mod sccache;
mod toolkits;

use compiler::{Failed, Request};
use report::Reporter;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs the `warpcc` command with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let show = |answer: Result<String, String>| print(&answer.map_err(|why| Reporter::new().error(why))?);
    let outcome = match arguments.split_first() {
        Some((command, rest)) if command == "run" => return run::command(rest).unwrap_or(ExitCode::FAILURE),
        Some((command, rest)) if command == "toolkit" => show(toolkits::command(rest)),
        Some((command, rest)) if command == "cache" => show(cache::command(rest)),
        Some((command, rest)) if command == "sccache" => sccache::command(rest),
        Some((command, rest)) if command == "clangd" => clangd::command(rest),
        Some((command, rest)) if command == "nvrtc" => show(nvrtc::command(rest)),
        Some((command, rest)) if command == "completions" => {
            let script = rest.first().and_then(|shell| cli::help::completions(shell.to_str()?));
            show(script.ok_or_else(|| "name a shell: bash, zsh or fish".to_owned()))
        }
        Some((first, _)) if sccache::is_step(first) => sccache::run_step(arguments),
        _ => build::build(arguments),
    };
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// What the command with these arguments asks of the compiler library, so that tests can compile in process.
#[doc(hidden)]
pub fn requests(arguments: &[OsString], scratch: &Path) -> Result<Vec<Request>, Failed> {
    let report = Reporter::new();
    let options = cli::read(arguments).map_err(|why| report.error(why))?;
    let steps = plan::Planner::new(&options, &report)?.plan(scratch)?.compiles.into_iter();
    Ok(steps.filter_map(|step| if let plan::Step::Cuda(job) = step { Some(job.request) } else { None }).collect())
}

fn print(text: &str) -> Result<(), Failed> {
    std::io::stdout().write_all(text.as_bytes()).map_err(|_| Failed)
}

/// A panic is reported where it happens, and the data behind the driver's locks stays whole through one.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
