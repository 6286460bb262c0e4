//! Carries out the job of one CUDA source: the compiler proper, ptxas, the fatbin and the assembler.

use super::pack::{self, Contents};
use super::{Executor, Stack, fault, rule};
use crate::cli::Stage;
use crate::compile::{self, Compiled, Driver, Failed, Task};
use crate::lock;
use crate::plan::{CudaJob, STAMP_SECTION};
use base::{Arch, Diagnostic, Session};
use ptx::fatbin::{Entry, Kind};
use std::collections::BTreeMap;
use std::process::{Command, Output};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub fn run(executor: &Executor, job: &CudaJob) -> Result<(), Failed> {
    let _span = base::trace::span("source", || job.request.source.display().to_string());
    let session = Session::default();
    let services =
        Services { executor, job, session: &session, entries: Mutex::default(), has_errors: AtomicBool::new(false) };
    let outcome = fault::guard(&session.sources, executor.report, || services.build());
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
    entries: Mutex<BTreeMap<Arch, Vec<Entry>>>,
    has_errors: AtomicBool,
}

impl Services<'_> {
    fn build(&self) -> Result<(), Failed> {
        let (executor, job) = (self.executor, self.job);
        let compiled =
            if job.from_ptx { self.read_ptx()? } else { compile::compile(&job.request, self.session, self)? };
        if self.has_errors.load(Ordering::Relaxed) {
            return Err(Failed);
        }
        let mut entries: Vec<Entry> = std::mem::take(&mut *lock(&self.entries)).into_values().flatten().collect();
        entries.sort_by_key(|entry| (entry.arch, entry.kind == Kind::Ptx));
        match job.stage {
            Stage::Dependencies | Stage::Check => {}
            Stage::Preprocess => executor.publish(&job.output, &compiled.text)?,
            Stage::Ptx | Stage::Cubin => {
                let kind = if job.stage == Stage::Ptx { Kind::Ptx } else { Kind::Cubin };
                let entry = entries.iter().find(|entry| entry.kind == kind).expect("the plan has one pass");
                executor.publish(&job.output, &entry.data)?;
            }
            Stage::Fatbin => executor.publish(&job.output, &pack::fatbin(&entries))?,
            Stage::Assembly | Stage::Object | Stage::Archive | Stage::Link => {
                self.finish_host_code(compiled.text, &entries)?
            }
        }
        job.rule
            .as_ref()
            .map_or(Ok(()), |wanted| executor.publish(&wanted.file, &rule::text(wanted, &compiled.dependencies)))
    }

    fn read_ptx(&self) -> Result<Compiled, Failed> {
        let source = &self.job.request.source;
        let ptx = String::from_utf8_lossy(&self.executor.read(source)?).into_owned();
        self.job.passes.iter().try_for_each(|pass| self.deliver_ptx(pass.arch, ptx.clone()))?;
        Ok(Compiled { text: Vec::new(), dependencies: vec![(source.clone(), false)] })
    }

    fn finish_host_code(&self, mut assembly: Vec<u8>, entries: &[Entry]) -> Result<(), Failed> {
        let (executor, job) = (self.executor, self.job);
        if !job.passes.is_empty() {
            let fatbin = pack::fatbin(entries);
            executor.write(&job.packing.file, &fatbin)?;
            let contents =
                if job.stage == Stage::Assembly { Contents::Bytes(&fatbin) } else { Contents::File(&job.packing.file) };
            assembly.extend(pack::fatbin_section(job.request.relocatable, contents).bytes());
        }
        if let Some(stamp) = &job.stamp {
            assembly.extend(pack::section(STAMP_SECTION, "e", &pack::data(Contents::Bytes(stamp))).bytes());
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
        self.executor.capture(command)
    }

    fn parallel(&self, tasks: Vec<Task<'_>>) -> Result<(), Failed> {
        self.executor.parallel(Stack::Compiler, &self.session.sources, tasks)
    }

    fn deliver_ptx(&self, arch: Arch, ptx: String) -> Result<(), Failed> {
        let (executor, job) = (self.executor, self.job);
        let pass = job.passes.iter().find(|pass| pass.arch == arch).expect("only planned passes deliver PTX");
        let mut entries = Vec::new();
        if pass.embeds_ptx || job.stage == Stage::Ptx {
            entries.push(pack::ptx_entry(&job.packing, arch, &ptx));
        }
        if !job.from_ptx && (!pass.cubins.is_empty() || executor.options.keep) {
            executor.write(&pass.ptx_file, ptx.as_bytes())?;
        }
        entries.extend(executor.make_cubins(&pass.cubins, &job.packing)?);
        lock(&self.entries).insert(arch, entries);
        Ok(())
    }
}
