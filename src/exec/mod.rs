//! Carries out a plan: the only part of the driver that starts tools and writes files.

mod cuda;
mod device_code;
mod device_link;
pub mod fault;
mod jobs;
mod link_time;
mod output;
mod pack;
pub mod process;
#[cfg(unix)]
mod repack;
mod rule;
mod settings;
mod time_table;
mod time_trace;
mod windows_limits;

pub use jobs::Jobs;
pub use process::Temporary;
pub use settings::{fingerprint, probe};

use crate::cli::Options;
use crate::lock;
use crate::plan::{Call, Cubin, Packing, Plan, Step};
use crate::report::Reporter;
use base::Sources;
use base::trace::Trace;
use compiler::{Cache, Failed, Task};
use jobs::Stack;
use ptx::fatbin::Entry;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use time_table::Phase;

pub struct Executor<'a> {
    options: &'a Options,
    report: &'a Reporter,
    jobs: Jobs,
    cache: Option<Cache>,
    /// The tools put their temporary files here too, so that none can be left behind.
    temporary_dir: &'a Path,
    times: time_table::Table,
    trace: Trace,
}

impl<'a> Executor<'a> {
    pub fn new(
        options: &'a Options,
        report: &'a Reporter,
        jobs: Jobs,
        cache: Option<Cache>,
        temporary_dir: &'a Path,
    ) -> Self {
        let trace = if options.time_trace.is_some() { Trace::start() } else { Trace::default() };
        Executor { options, report, jobs, cache, temporary_dir, times: Default::default(), trace }
    }

    pub fn run(&self, plan: &Plan) -> Result<(), Failed> {
        let whole = Phase { source: "".as_ref(), name: "warpcc (driver)".as_ref(), output: "".as_ref(), arch: None };
        let outcome = self.times.measure(whole, || self.run_steps(plan));
        if let Some(file) = &self.options.time_trace {
            // To nvcc the name `-` means that of the output.
            let named = self.options.output.as_deref().unwrap_or("trace".as_ref()).with_added_extension("json");
            let file = if file == "-" { &named } else { file };
            self.publish(file, time_trace::json(&self.trace.take_events()).as_bytes())?;
        }
        if let Some(file) = &self.options.time_table {
            self.written(file, self.times.append_to(file))?;
        }
        outcome
    }

    fn run_steps(&self, plan: &Plan) -> Result<(), Failed> {
        if let Some(file) = &plan.stdin_file {
            self.written(file, File::create(file).and_then(|mut copy| io::copy(&mut io::stdin(), &mut copy)))?;
        }
        let tasks = plan.compiles.iter().map(|step| Box::new(|| self.step(step)) as Task);
        self.parallel(Stack::Tool, &Sources::default(), tasks.collect())?;
        plan.links.iter().try_for_each(|step| self.step(step))
    }

    fn step(&self, step: &Step) -> Result<(), Failed> {
        match step {
            Step::Tool(call) => self.call(call),
            Step::Preprocess(call, output, settings) => {
                let text = self.printed_by(call)?;
                self.publish(output, &settings::mark(text, settings))
            }
            Step::Write(file, bytes) => self.write(file, bytes),
            Step::Library(file, bytes) => self.written(file, crate::carried::place(file, bytes, &[])),
            Step::Cuda(job) => cuda::run(self, job),
            Step::DeviceLink(link) => device_link::run(self, link),
        }
    }

    fn parallel(&self, stack: Stack, sources: &Sources, tasks: Vec<Task<'_>>) -> Result<(), Failed> {
        let guarded = tasks.into_iter().map(|task| Box::new(|| fault::guard(sources, self.report, task)) as Task);
        self.jobs
            .parallel(stack, guarded.collect())
            .map_err(|error| self.report.error(format!("cannot start a thread: {error}")))?
    }

    fn make_cubins(&self, cubins: &[Cubin], packing: &Packing) -> Result<Vec<Entry>, Failed> {
        let entries = Mutex::new(Vec::new());
        let make = |cubin: &Cubin| {
            self.call(&Call { arch: Some(cubin.arch), ..cubin.call.clone() })?;
            let entry = pack::cubin_entry(packing, cubin.arch, self.read(&cubin.file)?);
            lock(&entries).push(entry);
            Ok(())
        };
        self.parallel(
            Stack::Tool,
            &Sources::default(),
            cubins.iter().map(|cubin| Box::new(|| make(cubin)) as Task).collect(),
        )?;
        let mut entries = std::mem::take(&mut *lock(&entries));
        entries.sort_by_key(|entry| entry.arch);
        Ok(entries)
    }

    /// Runs a tool and passes on what it prints.
    fn call(&self, call: &Call) -> Result<(), Failed> {
        let run = |call: &Call| self.publish("-".as_ref(), &self.printed_by(call)?);
        let Some((at, writing)) = call.output else { return run(call) };
        self.produce(call.args[at].as_ref(), writing, |file| {
            let mut call = call.clone();
            call.args[at] = file.into();
            run(&call)
        })
    }

    /// Runs a tool, passes on its messages and returns its standard output.
    fn printed_by(&self, call: &Call) -> Result<Vec<u8>, Failed> {
        let ran = self.timed_call(call)?;
        self.report.relay(&ran.stderr);
        if !ran.status.success() {
            self.publish("-".as_ref(), &ran.stdout)?;
        }
        self.check(call, &ran).map(|()| ran.stdout)
    }

    fn timed_call(&self, call: &Call) -> Result<Output, Failed> {
        let named = call.args.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| Path::new(&pair[1]));
        let name = call.program.file_name().unwrap_or_default();
        let output = named.and_then(Path::file_name).unwrap_or_default().as_ref();
        let phase = Phase { source: &call.source, name, output, arch: call.arch };
        let mut command = hostcc::command(&call.program, &call.args);
        command.envs(call.is_nvidias.then(toolkit::Assembler::allocator_setting));
        self.times.measure(phase, || self.capture_within_limits(call, &mut command))
    }

    fn check(&self, call: &Call, ran: &Output) -> Result<(), Failed> {
        if ran.status.success() {
            return Ok(());
        }
        if ran.stderr.is_empty() {
            self.report.error(format!("{} failed without a message ({})", call.program.display(), ran.status));
        }
        Err(Failed)
    }

    fn capture(&self, command: &mut Command) -> Result<Output, Failed> {
        let program = Path::new(command.get_program()).to_owned();
        let _span = self.trace.span("tool", || program.file_name().unwrap_or_default().to_string_lossy().into());
        for name in system::file::TEMPORARY_VARIABLES {
            if command.get_envs().all(|(own, _)| own != *name) {
                command.env(name, self.temporary_dir);
            }
        }
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = program.display();
        let output =
            process::run(command).map_err(|error| self.report.error(format!("cannot run {program}: {error}")))?;
        if process::was_killed(output.status) {
            self.report.relay(&output.stderr);
            return Err(self.report.error(format!("{program} was killed ({})", output.status)));
        }
        Ok(output)
    }

    fn write(&self, file: &Path, bytes: &[u8]) -> Result<(), Failed> {
        self.written(file, fs::write(file, bytes))
    }

    fn written<T>(&self, file: &Path, result: io::Result<T>) -> Result<T, Failed> {
        result.map_err(|error| self.report.error(format!("cannot write {}: {error}", file.display())))
    }

    fn read(&self, file: &Path) -> Result<Vec<u8>, Failed> {
        fs::read(file).map_err(|error| self.report.error(format!("cannot read {}: {error}", file.display())))
    }
}
