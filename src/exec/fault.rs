//! Turns a panic into a report that says whose fault it is, and saves reproducers.

use crate::cli::words;
use crate::report::Reporter;
use base::Sources;
use compiler::Failed;
use compiler::fault::BLAME;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Component, Path};

const PURPOSE: &str = "to collect what a report needs";

thread_local! {
    /// Where in warpcc's code it came from.
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Leaves the reporting of panics to [`guard`].
pub fn silence_panics() {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|place| format!(" (panicked at {place})")).unwrap_or_default();
        let backtrace = Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
        let backtrace = backtrace.map(|trace| format!("\n{trace}")).unwrap_or_default();
        LAST_PANIC.set(Some(place + &backtrace));
    }));
}

pub fn guard(sources: &Sources, report: &Reporter, work: impl FnOnce() -> Result<(), Failed>) -> Result<(), Failed> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let places = sources.take_places();
    outcome.unwrap_or_else(|payload| {
        let fault = compiler::fault::describe(sources, &places, &*payload, &LAST_PANIC.take().unwrap_or_default());
        report.diagnostic(sources, &fault.with_note(None, format!("{BLAME}; add `--save-reproducer DIR` {PURPOSE}")))
    })
}

/// For a process that is being aborted, and so cannot save a reproducer unless it stops before the fault.
#[cfg(unix)]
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
