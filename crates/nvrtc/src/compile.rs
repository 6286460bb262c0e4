//! `nvrtcCompileProgram`.

use crate::disk::VersionedDisk;
use crate::identity::{self, Installation};
use crate::log::Log;
use crate::options::Options;
use crate::pool::Lease;
use crate::ptxas;
use crate::status::Status;
use base::Severity;
use base::trace::{Event, Trace};
use compiler::fault;
use compiler::run_time::{Job, Output, Program};
use std::ffi::CString;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Once, OnceLock};

#[derive(Default)]
pub struct Results {
    pub log: Log,
    pub ptx: String,
    pub cubin: Vec<u8>,
    /// One for each name expression, once a compilation has succeeded.
    pub symbols: Option<Vec<CString>>,
}

/// `is_cancelled` is asked on the caller's thread, before each stage.
pub fn compile(
    program: &Program,
    words: &[&[u8]],
    is_cancelled: &dyn Fn() -> bool,
    results: &mut Results,
) -> Result<(), Status> {
    let log = &mut results.log;
    let mut refuse = |status, why: String| {
        log.error(why);
        status
    };
    let installation = identity::installation().map_err(|why| refuse(Status::BuiltinOperationFailure, why))?;
    let options = Options::parse(words, installation).map_err(|why| refuse(Status::InvalidOption, why))?;
    (log.is_brief, log.hides_numbers) = (options.is_brief, options.hides_numbers);
    options.complaints.iter().for_each(|complaint| log.warning(complaint));
    let goes_on = || if is_cancelled() { Err(Status::Cancelled) } else { Ok(()) };
    let trace =
        if options.time_table.is_some() || options.time_trace.is_some() { Trace::start() } else { Trace::default() };

    goes_on()?;
    let Output { ptx, symbols } = on_large_stack(|| to_ptx(installation, program, &options, &trace, log))?;
    results.ptx = identity::ptx_heading(installation) + &ptx;
    goes_on()?;
    if options.wants_cubin && !options.settings.syntax_only {
        results.cubin =
            trace.phase("ptxas", || ptxas::assemble(&installation.assembler, &options, &results.ptx, log))?;
    }
    results.symbols = Some(symbols.into_iter().map(|symbol| CString::new(symbol).unwrap_or_default()).collect());
    write_times(&options, &program.source.name, &trace.take_events(), log)
}

/// The caller's own stack may be of any size.
fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Status> + Send) -> Result<T, Status> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(compiler::STACK_BYTES).spawn_scoped(scope, work);
        thread.map_err(|_| Status::OutOfMemory)?.join().map_err(|_| Status::InternalError)?
    })
}

fn to_ptx(
    installation: &Installation,
    program: &Program,
    options: &Options,
    trace: &Trace,
    log: &mut Log,
) -> Result<Output, Status> {
    let (settings, mut diagnostics) = (&options.settings, Vec::new());
    let job = Job { toolchain: &installation.toolchain, program, settings, disk: &VersionedDisk };
    let mut lease = Lease::take(settings.target.dialect);
    lease.workspace.session.sources.trace = trace.clone();
    // The hook is this library's own, and would print on the caller's standard error.
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| lease.workspace.compile(&job, &mut diagnostics)));
    let sources = &lease.workspace.session.sources;
    let places = sources.take_places();
    let outcome = outcome.map_err(|payload| {
        log.diagnostic(sources, &fault::describe(sources, &places, &*payload, "").with_note(None, fault::BLAME));
        Status::InternalError
    })?;
    let mut errors = 0;
    for diagnostic in &diagnostics {
        errors += usize::from(diagnostic.severity == Severity::Error);
        if errors <= options.most_errors {
            log.diagnostic(sources, diagnostic);
        }
    }
    lease.give_back(program.source.bytes.len());
    outcome.ok().filter(|_| !log.has_errors()).ok_or_else(|| {
        log.count_errors(&program.source.name);
        // Some clients fail on purpose, once for each header.
        static DAMAGE: OnceLock<Option<String>> = OnceLock::new();
        DAMAGE.get_or_init(|| toolkit::damage(&installation.toolkit.root)).iter().for_each(|why| log.warning(why));
        Status::Compilation
    })
}

fn write_times(options: &Options, source: &Path, events: &[Event], log: &mut Log) -> Result<(), Status> {
    if let Some(file) = &options.time_table {
        let phases = events.iter().filter(|event| event.category == "phase");
        let row =
            |it: &Event| format!("{}, {}, {:.3}, ms\n", source.display(), it.name, it.duration.as_secs_f64() * 1e3);
        let (heading, rows) = ("File name, phase name, metric, unit\n", phases.map(row).collect::<String>());
        let append = || {
            let mut table = std::fs::File::options().append(true).create(true).open(file)?;
            let heading = if table.metadata()?.len() == 0 { heading } else { "" };
            table.write_all([heading, &rows].concat().as_bytes())
        };
        if file == "-" {
            log.text.extend([heading, &rows])
        } else {
            append().map_err(|_| Status::TimeFileWriteFailed)?
        }
    }
    let Some(file) = &options.time_trace else { return Ok(()) };
    let named =
        if file.extension().is_some_and(|it| it == "json") { file.clone() } else { file.with_added_extension("json") };
    std::fs::write(named, compiler::time_trace::json(events).to_string()).map_err(|_| Status::TimeTraceFileWriteFailed)
}
