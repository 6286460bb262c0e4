//! Turns PTX into cubins and those into fatbins, or takes either from the cache.

use super::{Executor, Stack, pack};
use crate::cli::Language;
use crate::lock;
use crate::plan::{Call, Cubin, CudaJob, Pass};
use base::Sources;
use compiler::{Failed, Step, Task};
use ptx::fatbin::{Compression, Entry};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

/// Less than this is compressed faster than it is saved.
const LEAST_BYTES_TO_KEEP: usize = 16 << 10;

/// What one architecture's PTX has come to.
#[derive(Default)]
pub struct Assembled {
    /// For each part of the module. Empty if ptxas has failed.
    pub parts: Vec<Vec<Entry>>,
    /// Held back, so that the order is that of the architectures.
    pub messages: Vec<u8>,
}

/// The name that a file has for a part of the module.
pub fn of_part(file: &Path, part: usize) -> PathBuf {
    let extension = file.extension().unwrap_or_default();
    if part == 0 { file.to_owned() } else { file.with_extension(part.to_string()).with_added_extension(extension) }
}

pub struct DeviceCode<'a> {
    pub executor: &'a Executor<'a>,
    pub job: &'a CudaJob,
}

impl DeviceCode<'_> {
    fn step(&self, name: String, part: usize) -> Step<'_> {
        let name = if part == 0 { name } else { format!("{name}, part {}", part + 1) };
        Step::new(self.executor.cache.as_ref(), &self.executor.trace, &self.job.request.source, name)
    }

    pub fn assemble(&self, pass: &Pass, parts: &[String], assembled: &mut Assembled) -> Result<(), Failed> {
        let (executor, job) = (self.executor, self.job);
        let mut entries = vec![Vec::new(); parts.len()];
        if pass.embeds_ptx || job.stage == crate::cli::Stage::Ptx {
            let not_ptx =
                || executor.report.error(format!("{} does not start with .version", job.request.source.display()));
            for (entries, ptx) in entries.iter_mut().zip(parts) {
                entries.push(pack::ptx_entry(&job.packing, pass.arch, ptx).ok_or_else(not_ptx)?);
            }
        }
        let written: Vec<_> = parts.iter().map(|_| OnceLock::new()).collect();
        let write = |part: usize| match job.language {
            Language::Cuda => {
                *written[part].get_or_init(|| executor.write(&of_part(&pass.ptx_file, part), parts[part].as_bytes()))
            }
            _ => Ok(()),
        };
        if executor.options.keep {
            write(0)?;
        }
        let runs: Vec<_> =
            pass.cubins.iter().flat_map(|cubin| (0..parts.len()).map(move |part| (cubin, part))).collect();
        let results: Vec<Mutex<(Vec<u8>, Vec<u8>)>> = runs.iter().map(|_| Mutex::default()).collect();
        let tasks = runs.iter().zip(&results).map(|(&(cubin, part), result)| {
            let write = &write;
            Box::new(move || self.cubin(cubin, part, &parts[part], &|| write(part), &mut lock(result))) as Task
        });
        let outcome = executor.parallel(Stack::Tool, &Sources::default(), tasks.collect());
        for (&(cubin, part), result) in runs.iter().zip(&results) {
            let (bytes, messages) = std::mem::take(&mut *lock(result));
            assembled.messages.extend(messages);
            entries[part].push(pack::cubin_entry(&job.packing, cubin.arch, bytes));
        }
        outcome.map(|()| assembled.parts = entries)
    }

    /// `result` gets the cubin and the messages.
    fn cubin(
        &self,
        cubin: &Cubin,
        part: usize,
        ptx: &str,
        write_ptx: &dyn Fn() -> Result<(), Failed>,
        result: &mut (Vec<u8>, Vec<u8>),
    ) -> Result<(), Failed> {
        let (executor, file) = (self.executor, of_part(&cubin.file, part));
        let [flags @ .., input, _, _] = &cubin.call.args[..] else { unreachable!("the call ends in INPUT -o OUTPUT") };
        let step = self.step(format!("code for sm_{}", cubin.arch), part);
        let step = step.only_with("ptxas", || self.job.ptxas).with("the flags", || flags).with("the PTX", || ptx);
        if let Some(kept) = step.load() {
            step.note_reuse();
            *result = kept;
            return if executor.options.keep { executor.write(&file, &result.0) } else { Ok(()) };
        }
        step.note_run();
        write_ptx()?;
        let input = of_part(input.as_ref(), part);
        let call = Call { args: flags.to_vec(), arch: Some(cubin.arch), ..cubin.call.clone() };
        let ran = executor.timed_call(&call.arg(&input).arg("-o").arg(&file))?;
        result.1.clone_from(&ran.stderr);
        executor.publish("-".as_ref(), &ran.stdout)?;
        executor.check(&cubin.call, &ran)?;
        result.0 = executor.read(&file)?;
        if ran.stdout.is_empty() && memchr::memmem::find(&ran.stderr, input.as_os_str().as_encoded_bytes()).is_none() {
            step.save(&result.0, &result.1);
        }
        Ok(())
    }

    pub fn fatbin(&self, entries: &[Entry], part: usize) -> Vec<u8> {
        let pack = || pack::fatbin(&self.executor.trace, &self.job.packing, entries);
        let compressed = entries.iter().filter(|entry| entry.compression != Compression::None);
        if compressed.map(|entry| entry.data.len()).sum::<usize>() < LEAST_BYTES_TO_KEEP {
            return pack();
        }
        let describe = |entry: &Entry| {
            let Entry { kind, arch, version, data, compression, debug, source_name, options } = entry;
            (store::key(data), format!("{:?}", (kind, arch, version, compression, debug, source_name, options)))
        };
        let contents = || (entries.iter().map(describe).collect::<Vec<_>>(), self.job.packing.zstd_level);
        let step = self.step("fatbin".into(), part).with("its contents", contents);
        step.load().map(|(fatbin, ())| fatbin).unwrap_or_else(|| {
            let fatbin = pack();
            step.save(&fatbin, &());
            fatbin
        })
    }
}
