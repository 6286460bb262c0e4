//! Turns a panic into a report that says whose fault it is, and saves reproducers.

use crate::cli::words;
use crate::report::Reporter;
use base::{Diagnostic, Sources};
use compiler::Failed;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Component, Path};

const BLAME: &str = "this is a bug in warpcc, not in your code";
const PURPOSE: &str = "to collect what a report needs";

thread_local! {
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Leaves the reporting of panics to [`guard`].
pub fn silence_panics() {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|place| format!(" (panicked at {place})")).unwrap_or_default();
        let backtrace = Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
        let backtrace = backtrace.map(|trace| format!("\n{trace}")).unwrap_or_default();
        let message = format!("{}{place}{backtrace}", info.payload_as_str().unwrap_or("no message"));
        LAST_PANIC.set(Some(message));
    }));
}

pub fn guard(sources: &Sources, report: &Reporter, work: impl FnOnce() -> Result<(), Failed>) -> Result<(), Failed> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let places = sources.take_places();
    outcome.unwrap_or_else(|_| {
        let message = format!("internal fault in warpcc: {}", LAST_PANIC.take().unwrap_or_default());
        let (last, own) =
            (places.last().copied(), places.iter().rfind(|loc| !sources.file(loc.file).origin.is_system()).copied());
        let mut fault = Diagnostic::error(own.or(last), message);
        if own.is_some() && own != last {
            fault = fault.with_note(last, "it had gone on to this library code");
        } else if let Some(source) = sources.files().find(|file| own.is_none() && !file.origin.is_system()) {
            fault = fault.with_note(None, format!("while compiling {}", source.path.display()));
        }
        report.diagnostic(sources, &fault.with_note(None, format!("{BLAME}; add `--save-reproducer DIR` {PURPOSE}")))
    })
}

/// For a process that is being aborted, and so cannot save a reproducer unless it stops before the fault.
pub fn report_abort() {
    let report = Reporter::new();
    report.error("internal fault in warpcc: it ran out of memory or of stack");
    report.note(format!("unless the machine is short of memory, {BLAME}; add `-E --save-reproducer DIR` {PURPOSE}"));
}

/// Copies each file that was read to its absolute path under `dir/files`, beside the command that read it.
pub fn save_reproducer(dir: &Path, sources: &Sources) -> std::io::Result<()> {
    std::fs::create_dir_all(dir)?;
    let folder = words::quote(std::env::current_dir()?.as_os_str());
    let command = words::quote_all(std::env::args_os());
    std::fs::write(
        dir.join("command.txt"),
        format!("# warpcc {}\ncd {folder}\n{command}\n", env!("CARGO_PKG_VERSION")),
    )?;
    for original in sources.files().filter_map(|file| file.path.canonicalize().ok()) {
        let relative = original.components().filter(|part| matches!(part, Component::Normal(_)));
        let copy = dir.join("files").join(relative.collect::<std::path::PathBuf>());
        std::fs::create_dir_all(copy.parent().unwrap_or(dir))?;
        std::fs::write(copy, std::fs::read(&original)?)?;
    }
    Ok(())
}
