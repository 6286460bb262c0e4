//! A device link with link-time optimisation. The inputs that hold warpcc's IR become one cubin. nvlink runs only if there
//! is other device code.

use super::{Executor, Stack, pack};
use crate::lock;
use crate::plan::objects::for_each_object;
use crate::plan::{Call, Cubin, DeviceLink, IR_SECTION, LinkTime};
use base::Sources;
use compiler::link_time::{self, Linked, Linking, Record};
use compiler::{Failed, Task};
use ptx::fatbin::Entry;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use target::Arch;

/// nvlink lists a bare cubin as a module with the name of its file, and nothing registers this one.
const OWN_CUBIN: (&str, &str) = ("lto.cubin", "_lto_cubin");

/// An object or an archive with relocatable device code.
struct Input<'a> {
    path: &'a Path,
    /// As nvlink is given it.
    argument: &'a Path,
    name: String,
    modules: Vec<Module>,
    has_nvidias_ir: bool,
}

#[derive(Default)]
struct Module {
    /// There are more after `ld -r` or a device link.
    ids: Vec<String>,
    records: Vec<u8>,
}

impl<'a> Input<'a> {
    fn read((path, argument): &'a (PathBuf, PathBuf)) -> Self {
        let mut input =
            Input { path, argument, name: path.display().to_string(), modules: Vec::new(), has_nvidias_ir: false };
        for_each_object(path, &mut Vec::new(), &mut |section| {
            let ids =
                section("__nv_module_id").unwrap_or_default().split(|&byte| byte == 0).filter(|id| !id.is_empty());
            let ids: Vec<String> = ids.map(|id| String::from_utf8_lossy(id).into_owned()).collect();
            let device_code = section("__nv_relfatbin");
            input.has_nvidias_ir |= device_code.is_some_and(|it| !ptx::fatbin::lto_archs(it).is_empty());
            if device_code.is_some() || ids.iter().any(|id| id.starts_with("def ")) {
                input.modules.push(Module { ids, records: section(IR_SECTION).unwrap_or_default().to_vec() });
            }
        });
        input
    }

    /// It uses nothing of the program's, and is linked only if it is called.
    fn is_device_runtime(&self) -> bool {
        self.path.file_name().is_some_and(|name| name == "libcudadevrt.a" || name == "cudadevrt.lib")
    }

    /// The best record of each module, unless one has none that the GPU can run.
    fn records(&self, gpu: Arch) -> Option<Vec<Record<'_>>> {
        let modules = self.modules.iter().map(|module| Some(module).filter(|it| it.ids.len() == 1));
        modules
            .map(|module| Record::all_in(&module?.records).filter(|it| it.arch().runs_on(gpu)).max_by_key(Record::arch))
            .collect()
    }
}

/// What one architecture's link gives.
#[derive(Default)]
pub struct Outcome {
    pub entries: Vec<Entry>,
    /// The modules to register.
    pub ids: Vec<String>,
}

struct Link<'a> {
    executor: &'a Executor<'a>,
    link: &'a DeviceLink,
    plan: &'a LinkTime,
    inputs: Vec<Input<'a>>,
}

pub fn run(executor: &Executor, link: &DeviceLink, plan: &LinkTime) -> Result<Outcome, Failed> {
    let mut inputs: Vec<Input> = Vec::new();
    for input in plan.inputs.iter().map(Input::read) {
        // A library is often named twice.
        let is_archive = input.argument.extension().is_some_and(|suffix| suffix == "a" || suffix == "lib");
        let is_same = |other: &Input| other.path.canonicalize().ok() == input.path.canonicalize().ok();
        if !is_archive || !inputs.iter().any(is_same) {
            inputs.push(input);
        }
    }
    let this = Link { executor, link, plan, inputs };
    let outcomes: Vec<Mutex<Outcome>> = link.cubins.iter().map(|_| Mutex::default()).collect();
    let tasks = link.cubins.iter().zip(&outcomes).map(|(cubin, outcome)| {
        let this = &this;
        Box::new(move || this.for_gpu(cubin).map(|made| *lock(outcome) = made)) as Task
    });
    executor.parallel(Stack::Compiler, &Sources::default(), tasks.collect())?;
    let mut all = Outcome::default();
    for Outcome { entries, ids } in outcomes.iter().map(|outcome| std::mem::take(&mut *lock(outcome))) {
        all.entries.extend(entries);
        for id in ids {
            if !all.ids.contains(&id) {
                all.ids.push(id);
            }
        }
    }
    Ok(all)
}

impl Link<'_> {
    fn for_gpu(&self, cubin: &Cubin) -> Result<Outcome, Failed> {
        let (mut records, mut others, mut outcome) = (Vec::<(&str, Record)>::new(), Vec::new(), Outcome::default());
        // Only nvlink knows what to leave to an earlier device link.
        let mut ids = self.inputs.iter().flat_map(|input| &input.modules).flat_map(|module| &module.ids);
        let is_first_link = !ids.any(|id| id.starts_with("def "));
        for input in &self.inputs {
            // All of the one module gets the same flags for ptxas.
            let agree = |own: &Vec<Record>| {
                let first = records.first().map(|(_, first)| first).or(own.first());
                own.iter().all(|record| Some(record.ptxas_flags()) == first.map(Record::ptxas_flags))
            };
            match input.records(cubin.arch).filter(|own| is_first_link && agree(own)) {
                Some(own) => {
                    records.extend(own.into_iter().map(|record| (input.name.as_str(), record)));
                    outcome.ids.extend(input.modules.iter().flat_map(|module| module.ids.clone()));
                }
                None => others.push(input),
            }
        }
        let own_cubin = cubin.file.with_extension(OWN_CUBIN.0);
        let mut is_whole = false;
        if let Some((_, first)) = records.first() {
            let linked = self.optimise(&records, !others.iter().all(|input| input.is_device_runtime()))?;
            is_whole = linked.is_whole;
            self.assemble(&linked, first.ptxas_flags(), cubin.arch, if is_whole { &cubin.file } else { &own_cubin })?;
            if is_whole && self.plan.with_ptx.contains(&cubin.arch) {
                outcome.entries.extend(pack::ptx_entry(&self.link.packing, linked.arch, &linked.ptx));
            }
        }
        if !is_whole {
            let own = Some(own_cubin.as_path()).filter(|_| !records.is_empty());
            outcome.ids.extend(self.nvlink(cubin, own, &others)?);
        }
        outcome.entries.insert(0, pack::cubin_entry(&self.link.packing, cubin.arch, self.executor.read(&cubin.file)?));
        Ok(outcome)
    }

    fn optimise(&self, records: &[(&str, Record)], has_other_code: bool) -> Result<Linked, Failed> {
        let (executor, mut sources) = (self.executor, Sources::default());
        sources.trace = executor.trace.clone();
        let run_jobs = |jobs: Vec<compiler::Job<'_>>| {
            executor.parallel(Stack::Compiler, &sources, jobs.into_iter().map(compiler::as_task).collect()).is_ok()
        };
        let linking = Linking {
            ptx_version: self.plan.ptx_version,
            libdevice: self.plan.libdevice.as_deref(),
            has_other_code,
            debugging: self.plan.debugging.clone(),
            sources: &sources,
            run_jobs: &run_jobs,
        };
        link_time::link(records, &linking).map_err(|problem| {
            _ = executor.report.diagnostic(&sources, &problem);
            Failed
        })
    }

    /// The link's own flags for ptxas replace those of the objects.
    fn assemble(&self, linked: &Linked, flags: &[String], gpu: Arch, output: &Path) -> Result<(), Failed> {
        let input = output.with_extension("ptx");
        self.executor.write(&input, linked.ptx.as_bytes())?;
        let switches = [
            (!linked.is_whole, "--compile-only"),
            (linked.has_lines, "--generate-line-info"),
            (!linked.contracts, "--fmad=false"),
        ];
        let call = Call { arch: Some(gpu), ..self.plan.ptxas.clone() }.arg(format!("-arch=sm_{gpu}"));
        let call = call.args(flags.iter().filter(|_| !self.plan.has_ptxas_flags));
        let call = call.args(switches.iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag));
        self.executor.call(&call.arg(input).arg("-o").arg(output))
    }

    /// Gives the modules that it has linked.
    fn nvlink(&self, cubin: &Cubin, own: Option<&Path>, others: &[&Input]) -> Result<Vec<String>, Failed> {
        let (executor, listing) = (self.executor, cubin.file.with_extension("modules"));
        let mut call = self.plan.nvlink.clone().map_err(|why| executor.report.error(why))?;
        if others.iter().any(|input| input.has_nvidias_ir) {
            call = call.arg("-dlto").arg(crate::cli::words::join("-nvvmpath=", self.nvvm_folder(cubin)?));
        }
        call = call.args(own).args(others.iter().map(|input| input.argument)).arg(format!("--arch=sm_{}", cubin.arch));
        call = call.arg(crate::cli::words::join("--register-link-binaries=", &listing));
        executor.call(&Call { arch: Some(cubin.arch), ..call.arg("-o").arg(&cubin.file) })?;
        let mut ids = super::device_link::listed_modules(executor, &listing)?;
        ids.retain(|id| !id.ends_with(OWN_CUBIN.1));
        Ok(ids)
    }

    /// nvlink wants libnvvm in `lib64`, where the wheels of 13.0 and later do not have it.
    fn nvvm_folder(&self, cubin: &Cubin) -> Result<PathBuf, Failed> {
        let Some(library) = &self.plan.stray_nvvm else { return Ok(self.plan.nvvm_folder.clone()) };
        let folder = self.executor.temporary_dir.join(format!("nvvm{}", cubin.arch));
        let made = std::fs::create_dir_all(folder.join("lib64"));
        self.executor
            .written(&folder, made.and_then(|()| system::file::link(library, &folder.join("lib64/libnvvm.so"))))?;
        Ok(folder)
    }
}
