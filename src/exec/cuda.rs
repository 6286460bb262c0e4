//! Carries out the job of one CUDA source: the compiler proper, ptxas, the fatbin and the assembler.

use super::device_code::{Assembled, DeviceCode, of_part};
use super::pack::{self, Contents};
use super::time_table::Phase;
use super::{Executor, Stack, Temporary, fault, rule, settings};
use crate::cli::{Language, Stage};
use crate::lock;
use crate::plan::{CudaJob, IR_SECTION, STAMP_SECTION, cubin_arch};
use base::{Diagnostic, Session};
use compiler::{Compiled, Driver, Failed, Surroundings, Task};
use hostcc::HostCompiler;
use ptx::fatbin::{Entry, Kind};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt::Display;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use syntax::preprocess::Disk;
use target::{Arch, ObjectFormat};

pub fn run(executor: &Executor, job: &CudaJob) -> Result<(), Failed> {
    let _span = executor.trace.span("source", || job.request.source.display().to_string());
    let beside_output = job.request.beside_output.as_deref();
    let claim = |file| executor.written(&job.output, Temporary::in_place_of(file, executor.temporary_dir));
    let _claimed = beside_output.map(claim).transpose()?;
    let mut session = Session::default();
    (session.sources.names_in_macros, session.sources.names_in_debug_data) = job.prefix_maps.clone();
    session.sources.working_folder = job.working_folder.clone();
    session.sources.trace = executor.trace.clone();
    let services =
        Services { executor, job, session: &session, entries: Mutex::default(), has_errors: AtomicBool::new(false) };
    let build = || fault::guard(&session.sources, executor.report, || services.build());
    let outcome = executor.times.measure(services.phase("warpcc (source)".as_ref(), &job.output), build);
    if let Some(dir) = &executor.options.reproducer {
        executor.written(dir, fault::save_reproducer(dir, &session.sources))?;
    }
    outcome
}

struct Services<'a> {
    executor: &'a Executor<'a>,
    job: &'a CudaJob,
    session: &'a Session,
    /// What each pass has delivered.
    entries: Mutex<BTreeMap<Arch, Assembled>>,
    has_errors: AtomicBool,
}

impl Services<'_> {
    fn build(&self) -> Result<(), Failed> {
        let (executor, job) = (self.executor, self.job);
        let is_cuda = job.language == Language::Cuda;
        let compiled = if is_cuda { self.compile() } else { self.read_device_code() };
        let mut parts: Vec<Vec<Entry>> = vec![Vec::new()];
        for assembled in std::mem::take(&mut *lock(&self.entries)).into_values() {
            executor.report.relay(assembled.messages);
            parts.resize(parts.len().max(assembled.parts.len()), Vec::new());
            parts.iter_mut().zip(assembled.parts).for_each(|(all, entries)| all.extend(entries));
        }
        let compiled = compiled?;
        if self.has_errors.load(Ordering::Relaxed) {
            return Err(Failed);
        }
        parts.iter_mut().for_each(|entries| entries.sort_by_key(|entry| (entry.arch, entry.kind == Kind::Ptx)));
        let entries = &parts[0];
        match job.stage {
            Stage::Dependencies | Stage::Check => {}
            Stage::Preprocess => {
                let marked = job.settings.iter().fold(compiled.text, settings::mark);
                executor.publish(&job.output, &marked)?
            }
            Stage::Ptx | Stage::Cubin => {
                let kind = if job.stage == Stage::Ptx { Kind::Ptx } else { Kind::Cubin };
                let entry = entries.iter().find(|entry| entry.kind == kind).expect("the plan has one pass");
                executor.publish(&job.output, &entry.data)?;
            }
            Stage::Fatbin => executor.publish(&job.output, &self.device_code().fatbin(entries, 0))?,
            _ if !is_cuda => self.make_module(entries)?,
            Stage::Assembly | Stage::Object | Stage::Archive | Stage::Link => {
                self.finish_host_code(compiled.text, compiled.objects, &parts, &compiled.records)?
            }
        }
        let mut files = compiled.dependencies;
        // The copy of standard input is gone when make looks for it.
        files.retain(|(file, _)| !file.starts_with(executor.temporary_dir));
        job.rule.as_ref().map_or(Ok(()), |wanted| executor.publish(&wanted.file, &rule::text(wanted, &files)))
    }

    fn compile(&self) -> Result<Compiled, Failed> {
        let (request, cannot_run) = (&self.job.request, OnceLock::new());
        let run = |command: &mut Command| {
            self.run(command).map_err(|failed| format!("{:?}", cannot_run.get_or_init(|| failed)))
        };
        let probed = HostCompiler::probe(
            &request.host_compiler,
            &request.host_flags,
            toolkit::places::cache_in_use().as_deref(),
            &run,
        );
        let host =
            probed.map_err(|why| cannot_run.get().copied().unwrap_or_else(|| self.executor.report.error(why)))?;
        let (session, cache) = (self.session, self.executor.cache.as_ref());
        compiler::compile(request, Surroundings { session, files: &Disk, host: &host, driver: self, cache })
    }

    fn device_code(&self) -> DeviceCode<'_> {
        DeviceCode { executor: self.executor, job: self.job }
    }

    fn add(&self, entry: Entry) {
        let mut entries = lock(&self.entries);
        let parts = &mut entries.entry(entry.arch).or_default().parts;
        parts.resize(1, Vec::new());
        parts[0].push(entry);
    }

    fn phase<'p>(&'p self, name: &'p OsStr, output: &'p Path) -> Phase<'p> {
        Phase { source: &self.job.request.source, name, output, arch: None }
    }

    /// Takes the entries from a source that is PTX, a cubin or a fatbin.
    fn read_device_code(&self) -> Result<Compiled, Failed> {
        let (job, source) = (self.job, &self.job.request.source);
        let bytes = self.executor.read(source)?;
        let unreadable = |why: &dyn Display| self.executor.report.error(format!("{}: {why}", source.display()));
        match job.language {
            Language::Cubin => {
                let arch = cubin_arch(&bytes).ok_or_else(|| unreadable(&"not a cubin"))?;
                // Only the flags tell `sm_90a` from `sm_90`.
                let arch = job.request.archs.iter().copied().rfind(|named| named.sm == arch.sm).unwrap_or(arch);
                self.add(pack::cubin_entry(&job.packing, arch, bytes));
            }
            Language::Fatbin => {
                let entries = ptx::fatbin::read(&bytes).map_err(|why| unreadable(&why))?;
                entries.into_iter().for_each(|entry| self.add(entry));
            }
            _ => {
                let text = String::from_utf8_lossy(&bytes);
                job.passes.iter().try_for_each(|pass| self.deliver_ptx(pass.arch, vec![text.to_string()]))?;
            }
        }
        Ok(Compiled {
            text: Vec::new(),
            objects: ObjectFormat::Elf,
            records: Vec::new(),
            dependencies: vec![(source.clone(), false)],
        })
    }

    fn make_module(&self, entries: &[Entry]) -> Result<(), Failed> {
        let (executor, job) = (self.executor, self.job);
        let fatbin = pack::fatbin(&executor.trace, &job.packing, entries);
        let id = store::digest([job.request.module_seed.as_bytes(), &fatbin]);
        executor.write(&job.packing.file, &fatbin)?;
        executor.write(&job.assembly_file, pack::module_in_c(&job.packing, &id).as_bytes())?;
        executor.call(&job.assemble)
    }

    fn finish_host_code(
        &self,
        mut assembly: Vec<u8>,
        objects: ObjectFormat,
        parts: &[Vec<Entry>],
        records: &[u8],
    ) -> Result<(), Failed> {
        let (executor, job) = (self.executor, self.job);
        for (part, entries) in parts.iter().enumerate().filter(|_| !job.passes.is_empty()) {
            let (fatbin, file) = (self.device_code().fatbin(entries, part), of_part(&job.packing.file, part));
            executor.write(&file, &fatbin)?;
            let contents = if job.stage == Stage::Assembly { Contents::Bytes(&fatbin) } else { Contents::File(&file) };
            assembly.extend(pack::fatbin_section(objects, job.request.relocatable, part, contents).bytes());
        }
        // Only a device link reads it.
        if let Some(stamp) = job.stamp.as_ref()
            && let Some(flags) = host::Syntax::of(objects).unlinked
        {
            let section = format!("{STAMP_SECTION},{flags}");
            assembly.extend(pack::section(&section, &pack::data(Contents::Bytes(stamp))).bytes());
        }
        if let Some(flags) = host::Syntax::of(objects).unlinked.filter(|_| !records.is_empty()) {
            let file = job.packing.file.with_extension("ir");
            executor.write(&file, records)?;
            let contents = if job.stage == Stage::Assembly { Contents::Bytes(records) } else { Contents::File(&file) };
            assembly.extend(pack::section(&format!("{IR_SECTION},{flags}"), &pack::data(contents)).bytes());
        }
        if job.stage == Stage::Assembly {
            return executor.publish(&job.output, &assembly);
        }
        executor.write(&job.assembly_file, &assembly)?;
        executor.call(&job.assemble)
    }
}

impl Driver for Services<'_> {
    fn report(&self, diagnostic: &Diagnostic) {
        if self.executor.report.diagnostic(&self.session.sources, diagnostic).is_err() {
            self.has_errors.store(true, Ordering::Relaxed);
        }
    }

    fn relay(&self, text: &[u8]) {
        self.executor.report.relay(text);
    }

    fn run(&self, command: &mut Command) -> Result<Output, Failed> {
        let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_owned();
        self.executor.times.measure(self.phase(&name, "".as_ref()), || self.executor.capture(command))
    }

    fn parallel(&self, tasks: Vec<Task<'_>>) -> Result<(), Failed> {
        self.executor.parallel(Stack::Compiler, &self.session.sources, tasks)
    }

    fn deliver_ptx(&self, arch: Arch, parts: Vec<String>) -> Result<(), Failed> {
        let pass = self.job.passes.iter().find(|pass| pass.arch == arch).expect("only planned passes deliver PTX");
        let mut assembled = Assembled::default();
        let outcome = self.device_code().assemble(pass, &parts, &mut assembled);
        lock(&self.entries).insert(arch, assembled);
        outcome
    }
}
