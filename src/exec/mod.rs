//! Carries out a plan: the only part of the driver that starts tools and writes files.

mod cuda;
mod device_link;
pub mod fault;
mod jobs;
mod pack;
pub mod process;
mod rule;
mod time_trace;

pub use jobs::{Jobs, inherited_jobserver};
pub use process::Temporary;

use crate::cli::Options;
use crate::compile::{Failed, Task};
use crate::lock;
use crate::plan::{Call, Cubin, Packing, Plan, Step};
use crate::report::Reporter;
use base::Sources;
use jobs::Stack;
use ptx::fatbin::Entry;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;

pub struct Executor<'a> {
    pub options: &'a Options,
    pub report: &'a Reporter,
    pub jobs: Jobs,
    /// The tools put their temporary files here too, so that none can be left behind.
    pub temporary_dir: &'a Path,
}

impl Executor<'_> {
    pub fn run(&self, plan: &Plan) -> Result<(), Failed> {
        if self.options.time_trace.is_some() {
            base::trace::start();
        }
        let outcome = self.run_steps(plan);
        if let Some(file) = &self.options.time_trace {
            self.publish(file, time_trace::json(&base::trace::take_events()).as_bytes())?;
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
            self.call(&cubin.call)?;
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
        let mut args = call.args.clone();
        let run = |args: &[_]| {
            let output = self.capture(Command::new(&call.program).args(args))?;
            self.report.relay(&output.stderr);
            self.publish("-".as_ref(), &output.stdout)?;
            match output.status.code() {
                Some(0) => Ok(()),
                _ if !output.stderr.is_empty() => Err(Failed),
                _ => Err(self.report.error(format!(
                    "{} failed without a message ({})",
                    call.program.display(),
                    output.status
                ))),
            }
        };
        let Some(at) = call.output_at else { return run(&args) };
        let output = Path::new(&call.args[at]);
        if output == "-" {
            let file = self.written(output, Temporary::name_in(self.temporary_dir))?;
            args[at] = file.path().into();
            return run(&args).and_then(|()| self.publish(output, &self.read(file.path())?));
        }
        self.replace(output, |staged| {
            args[at] = staged.into();
            run(&args)
        })
    }

    fn capture(&self, command: &mut Command) -> Result<Output, Failed> {
        let program = Path::new(command.get_program()).to_owned();
        let _span = base::trace::span("tool", || program.file_name().unwrap_or_default().to_string_lossy().into());
        command.env("TMPDIR", self.temporary_dir).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = program.display();
        let output =
            process::run(command).map_err(|error| self.report.error(format!("cannot run {program}: {error}")))?;
        if output.status.signal().is_some() {
            self.report.relay(&output.stderr);
            return Err(self.report.error(format!("{program} was killed ({})", output.status)));
        }
        Ok(output)
    }

    /// Has `create` make a file beside `output`, and renames it if all went well. Devices and pipes are written directly.
    fn replace(&self, output: &Path, create: impl FnOnce(&Path) -> Result<(), Failed>) -> Result<(), Failed> {
        let dir = output.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(".".as_ref());
        match output.metadata() {
            Ok(metadata) if metadata.is_dir() => return self.written(output, Err(io::ErrorKind::IsADirectory.into())),
            Ok(metadata) if !metadata.is_file() || output.starts_with("/dev/fd") || dir == "/dev" => {
                return create(output);
            }
            _ => self.written(output, dir.metadata())?,
        };
        let staged = self.written(output, Temporary::name_in(dir))?;
        create(staged.path())?;
        self.written(output, fs::rename(staged.path(), output))
    }

    /// Writes one of the user's outputs, whole or not at all.
    fn publish(&self, output: &Path, bytes: &[u8]) -> Result<(), Failed> {
        if output == "-" {
            let mut stdout = io::stdout().lock();
            return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failed),
                result => self.written("standard output".as_ref(), result),
            };
        }
        self.replace(output, |staged| {
            let file = process::uninterrupted(|| File::create(staged));
            self.written(output, file.and_then(|mut file| file.write_all(bytes)))
        })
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
