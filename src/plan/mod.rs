//! From options to a [`Plan`]. Planning reads files; only `exec` writes any.

mod assemble;
mod choice;
mod device_link;
mod gpu;
mod host;
mod link;
mod link_time;
mod microsoft_link;
pub mod objects;
mod runtime;
mod settings;
mod source;
mod step;
mod survey;

pub use objects::{Contents, IR_SECTION, STAMP_SECTION, cubin_arch};
pub use step::{
    Call, Cubin, CudaJob, DeviceLink, LinkTime, Markers, Packing, Pass, Plan, Preparation, Rule, Settings, Step,
    Writing,
};

use crate::cli::{Input, Language, Options, Sides, Stage, words};
use crate::report::Reporter;
use choice::Choice;
use compiler::Failed;
use device_link::Module;
use gpu::Selection;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use survey::Survey;
use target::{System, Triple};
use toolkit::{Assembler, Toolkit, ToolkitSearch, Version};

const LINK_SUFFIXES: [&str; 8] = ["o", "obj", "a", "lib", "so", "dll", "dylib", "res"];

/// Of the files that nobody has named.
struct Suffixes {
    object: &'static str,
    archive: &'static str,
    program: &'static str,
}

pub struct Planner<'a> {
    pub options: &'a Options,
    report: &'a Reporter,
    triple: Triple,
    pub toolkit: Option<Toolkit>,
    /// The toolkit for the device link, if the objects choose one.
    device_linker: Option<Toolkit>,
    pub assembler: Assembler,
    host: host::Host,
    gpus: Selection,
    archs_are_named: bool,
    /// The inputs of a link that exist already.
    objects: Vec<Contents>,
    scratch: PathBuf,
}

struct Source {
    path: PathBuf,
    language: Language,
    /// `path` is then a copy.
    is_stdin: bool,
    /// Without extension.
    scratch: PathBuf,
}

impl<'a> Planner<'a> {
    pub fn new(options: &'a Options, report: &'a Reporter) -> Result<Self, Failed> {
        let triple = crate::host_compiler::triple(options.target.as_deref(), options.host_compiler.as_deref());
        let host = host::Host::new(options, &triple).map_err(|why| report.error(why))?;
        let is_link = options.stage == Stage::Link || options.device_link;
        let mut survey = if is_link { Survey::of(options, triple.system) } else { Survey::default() };
        let choice = Choice { search: &options.toolkit, triple: &triple, objects: &survey.objects };
        let is_source = |language| !matches!(language, None | Some(Language::Cubin | Language::Fatbin));
        let of_objects = (!files(options).any(|(_, language)| is_source(language))).then(|| choice.for_runtime());
        let toolkit =
            of_objects.flatten().or_else(|| toolkit::find(&options.toolkit, &triple, |why| report.warning(why)));
        let toolkit = toolkit.or_else(|| without_ptxas(options, &triple));
        let is_fresh = |language| match language {
            Some(Language::Cuda) => options.relocatable || options.extensible,
            _ => language == Some(Language::Ptx),
        };
        let fresh = toolkit.as_ref().filter(|_| files(options).any(|(_, language)| is_fresh(language)));
        let device_linker = choice.for_device_link(fresh.map(|toolkit| toolkit.version));
        survey.search_default_dirs(device_linker.as_ref().or(toolkit.as_ref()), options, &host);
        let ptxas = toolkit.as_ref().and_then(|toolkit| toolkit.ptxas.as_ref()).or(options.toolkit.ptxas.as_ref());
        let version = toolkit.as_ref().map_or(Version::DEFAULT, |toolkit| toolkit.version);
        let assembler = Assembler::ask(ptxas.map_or("ptxas".as_ref(), PathBuf::as_path), version);
        // The passes that are preprocessed have to be those that an object would have.
        let is_packed = !matches!(options.stage, Stage::Ptx | Stage::Cubin) && options.sides != Sides::Device;
        let mut gpus =
            Selection::read(&options.gpus, &assembler, is_packed, report).map_err(|why| report.error(why))?;
        let archs_are_named = !gpus.passes.is_empty();
        if !archs_are_named {
            gpus = Selection::with_cubin_and_ptx(assembler.version.default_arch());
        }
        let lacks_ptxas = toolkit.as_ref().is_some_and(|toolkit| toolkit.ptxas.is_none());
        if lacks_ptxas && is_packed && is_for_emulator(options, &triple) {
            gpus.passes.values_mut().for_each(|codes| *codes = gpu::Codes { ptx: true, ..Default::default() });
        }
        let needs_ptxas = options.stage >= Stage::Cubin && !gpus.real_archs().is_empty();
        let toolkit = toolkit.filter(|_| !(lacks_ptxas && needs_ptxas));
        Ok(Planner {
            options,
            report,
            triple,
            toolkit,
            device_linker,
            assembler,
            host,
            gpus,
            archs_are_named,
            objects: survey.objects,
            scratch: PathBuf::new(),
        })
    }

    /// What `-v` says of the toolkit. Build tools read the `#$` lines as they do nvcc's.
    pub fn describe_toolkit(&self) -> String {
        let Some(toolkit) = &self.toolkit else { return String::new() };
        let includes = words::quote_all(toolkit.include_dirs.iter().map(|dir| words::join("-I", dir)));
        let system = words::quote_all(toolkit.cccl_dir.iter().flat_map(|dir| ["-isystem".as_ref(), dir.as_os_str()]));
        let libdevice_dir = toolkit.libdevice.as_deref().and_then(Path::parent).unwrap_or(&toolkit.root).display();
        let (root, version, libraries) =
            (toolkit.root.display(), toolkit.version, words::quote_all(link::library_dir_flags(toolkit)));
        format!(
            "Found CUDA installation: {root}, version {version}\n#$ TOP={root}\n#$ NVVMIR_LIBRARY_DIR={libdevice_dir}\n\
             #$ INCLUDES={includes}\n#$ SYSTEM_INCLUDES={system}\n#$ LIBRARIES={libraries}\n"
        )
    }

    pub fn missing_toolkit(&self) -> Failed {
        if !toolkit::RUNS_NVIDIAS_TOOLS && without_ptxas(self.options, &self.triple).is_some() {
            return self.report.error("NVIDIA has no ptxas for this system; use -ptx, or name one with --ptxas-path");
        }
        self.report.error(toolkit::explain_absence(&self.options.toolkit, &self.triple))
    }

    /// Intermediate files go in `scratch`.
    pub fn plan(&mut self, scratch: &Path) -> Result<Plan, Failed> {
        self.scratch = scratch.to_owned();
        if let Some(flags) = self.host.query() {
            return Ok(Plan { program: Some(Call::new(&self.host.compiler).args(flags)), ..Plan::default() });
        }
        self.check_inputs()?;
        let mut plan = Plan::default();
        if let Some(program) = self.finished_program() {
            plan.program = Some(self.run_call(program));
            return Ok(plan);
        }
        self.check_toolkit()?;
        let (mut inputs, mut modules, mut stems) = (Vec::new(), Vec::new(), HashSet::new());
        for input in &self.options.inputs {
            let Some(source) = self.source(input, &mut stems, &mut plan) else {
                inputs.push(input.clone());
                continue;
            };
            let output = if self.links() {
                source.scratch_file(self.suffixes().object)
            } else {
                self.output(&self.default_name(&source, self.compile_stage()))?
            };
            plan.compiles.extend(self.compile(&source, &output)?);
            let has_device_code = source.language == Language::Cuda || source.language.is_device_code();
            if has_device_code && self.is_relocatable(source.language) && self.options.sides != Sides::Host {
                modules.push(Module { object: output.clone(), language: source.language });
            }
            inputs.push(Input::File(output, None));
        }
        if self.links() {
            let output = self.link_output()?;
            plan.links = self.link(&inputs, &modules, &output)?;
            let runs = self.options.run && self.options.stage == Stage::Link;
            plan.program = runs.then(|| self.run_call(&output));
        } else if plan.compiles.len() > 1 && self.options.stage <= Stage::Preprocess {
            // What goes to standard output has to stay in order.
            plan.links = std::mem::take(&mut plan.compiles);
        }
        Ok(plan)
    }

    /// Meson starts a program that it has built with `--run PROGRAM`.
    fn finished_program(&self) -> Option<&Path> {
        let [Input::File(path, language)] = &self.options.inputs[..] else { return None };
        let is_link_input = path.extension().is_some_and(|suffix| LINK_SUFFIXES.iter().any(|it| suffix == *it));
        (self.options.run && !is_link_input && language_of(self.options, path, *language).is_none()).then_some(path)
    }

    fn run_call(&self, program: &Path) -> Call {
        Call::new(Path::new(".").join(program)).args(&self.options.run_args)
    }

    fn links(&self) -> bool {
        let options = self.options;
        (options.stage > Stage::Object && options.sides != Sides::Device)
            || (options.device_link && options.stage >= Stage::Cubin)
    }

    /// How far each source is taken.
    fn compile_stage(&self) -> Stage {
        match (self.options.stage, self.options.sides) {
            _ if self.links() => Stage::Object,
            (Stage::Assembly, Sides::Device) => Stage::Ptx,
            (Stage::Object | Stage::Archive | Stage::Link, Sides::Device) if self.gpus.real_archs().len() == 1 => {
                Stage::Cubin
            }
            (Stage::Object | Stage::Archive | Stage::Link, Sides::Device) => Stage::Fatbin,
            (stage, _) => stage,
        }
    }

    fn source(&self, input: &Input, stems: &mut HashSet<String>, plan: &mut Plan) -> Option<Source> {
        let Input::File(path, language) = input else { return None };
        let language = language_of(self.options, path, *language)?;
        // Every pass reads the source.
        let is_stdin = path == "-" && language == Language::Cuda;
        let path = if is_stdin { plan.stdin_file.insert(self.scratch.join("stdin")).clone() } else { path.clone() };
        let mut scratch = self.scratch.join(path.file_stem().unwrap_or_default());
        // Windows and macOS ignore case.
        while !stems.insert(scratch.to_string_lossy().to_lowercase()) {
            scratch = with_suffix(&scratch, &stems.len().to_string());
        }
        Some(Source { path, language, is_stdin, scratch })
    }

    fn suffixes(&self) -> Suffixes {
        match self.triple.system {
            System::Windows => {
                Suffixes { object: "obj", archive: "lib", program: if self.options.shared { "dll" } else { "exe" } }
            }
            _ => Suffixes { object: "o", archive: "a", program: "out" },
        }
    }

    fn default_name(&self, source: &Source, stage: Stage) -> PathBuf {
        let suffix = match stage {
            Stage::Dependencies | Stage::Preprocess | Stage::Check => return "-".into(),
            Stage::Ptx => "ptx",
            Stage::Cubin => "cubin",
            Stage::Fatbin => "fatbin",
            Stage::Assembly => "s",
            Stage::Object | Stage::Archive | Stage::Link => self.suffixes().object,
        };
        with_suffix(source.path.file_stem().unwrap_or_default().as_ref(), suffix)
    }

    fn link_output(&self) -> Result<PathBuf, Failed> {
        let (options, Suffixes { object, archive, program }) = (self.options, self.suffixes());
        let (stem, suffix) = match (options.stage, options.device_link) {
            (Stage::Archive, _) => ("a", archive),
            (Stage::Cubin, true) => ("a_dlink", "cubin"),
            (Stage::Fatbin, true) => ("a_dlink", "fatbin"),
            (_, true) => ("a_dlink", object),
            (_, false) => ("a", program),
        };
        let output = self.output(&with_suffix(stem.as_ref(), suffix))?;
        // Windows starts no program that has no suffix.
        let is_bare = output.extension().is_none() && output != *"-" && !system::file::is_device(&output);
        let needs_suffix = self.triple.system == System::Windows && suffix == program && !options.partial_link;
        Ok(if is_bare && needs_suffix { with_suffix(&output, suffix) } else { output })
    }

    fn output(&self, default_name: &Path) -> Result<PathBuf, Failed> {
        let dir = self.options.output_dir.as_deref().filter(|_| default_name != "-").unwrap_or("".as_ref());
        let output = self.options.output.clone().unwrap_or_else(|| dir.join(default_name));
        let existing = output.canonicalize().ok().filter(|path| path.is_file());
        if existing.is_some() && files(self.options).any(|(path, _)| path.canonicalize().ok() == existing) {
            return Err(self.report.error(format!("the output {} is also an input", output.display())));
        }
        Ok(output)
    }

    fn check_inputs(&self) -> Result<(), Failed> {
        let (options, report) = (self.options, self.report);
        for (path, language) in files(options) {
            match (path.metadata(), language) {
                (_, None) if path == "-" => return Err(report.error("standard input needs -x to name its language")),
                (Err(error), _) if path != "-" && !options.dry_run => {
                    return Err(report.error(format!("{}: {error}", path.display())));
                }
                (Ok(metadata), _) if metadata.is_dir() => {
                    return Err(report.error(format!("{} is a folder", path.display())));
                }
                (_, None) if !self.links() => {
                    report.warning(format!("{} is unused, since nothing is linked", path.display()))
                }
                _ => {}
            }
        }
        let sources = files(options).filter(|(_, language)| language.is_some()).count();
        if options.inputs.is_empty() || (sources == 0 && !self.links()) {
            return Err(report.error("no input files; see --help"));
        }
        if sources > 1 && options.output.is_some() && !self.links() {
            return Err(report.error("-o names one file, but each source has an output of its own; use -odir"));
        }
        if let Some((object, format)) = self.objects.iter().find_map(|it| Some((it.path.display(), it.later_format?))) {
            return Err(report.error(format!("a later warpcc compiled {object} (format {format}); link with that one")));
        }
        if !self.triple.is_buildable() && !options.dry_run {
            let target = &self.triple.spelling;
            return Err(report.error(format!(
                "cannot build for {target}: hosts are Linux, Windows, FreeBSD and macOS, on x86-64, aarch64 or ppc64le"
            )));
        }
        Ok(())
    }

    fn check_toolkit(&self) -> Result<(), Failed> {
        let (options, report) = (self.options, self.report);
        let has_device_source = has_device_source(options);
        let links_runtime = options.stage == Stage::Link && options.runtime != Some(crate::cli::Runtime::None);
        let Some(toolkit) = &self.toolkit else {
            let is_needed = has_device_source || links_runtime || options.toolkit.path.is_some();
            return if is_needed && !options.no_cuda_headers { Err(self.missing_toolkit()) } else { Ok(()) };
        };
        let (version, root) = (toolkit.version, toolkit.root.display());
        if version < Version::OLDEST {
            let advice = "run `warpcc toolkit install` and pass the --cuda-path that it prints";
            return Err(report.error(format!(
                "CUDA {version} at {root} is older than {}, which warpcc needs; {advice}",
                Version::OLDEST
            )));
        }
        let choice = Choice { search: &options.toolkit, triple: &self.triple, objects: &self.objects };
        choice.check(toolkit, self.device_linker.as_ref().unwrap_or(toolkit), report)?;
        if links_runtime && !options.device_link && !options.partial_link {
            choice.warn_of_old_objects(toolkit, report);
        }
        let uses_toolkit = !options.no_cuda_headers || self.compile_stage() >= Stage::Cubin;
        if !has_device_source || !uses_toolkit || options.no_version_check || options.sides == Sides::Host {
            return Ok(());
        }
        let mut lacking = self.gpus.real_archs();
        lacking.extend(self.gpus.passes.keys());
        lacking.retain(|arch| !self.assembler.archs.contains(arch));
        let mut verdict = Ok(());
        for arch in lacking {
            verdict = Err(report.error(format!(
                "GPU arch sm_{arch} is not in CUDA {version} at {root}; {}",
                toolkit::where_to_find(arch)
            )));
        }
        verdict
    }
}

impl Source {
    fn scratch_file(&self, suffix: &str) -> PathBuf {
        with_suffix(&self.scratch, suffix)
    }
}

/// Where no GPU can run the program, PTX stands in for each cubin that there is no ptxas to make.
fn is_for_emulator(options: &Options, triple: &Triple) -> bool {
    options.is_for_cpu || matches!(triple.system, System::FreeBsd | System::MacOs)
}

/// The last resort, which serves as long as nothing is assembled. A damaged toolkit is none.
fn without_ptxas(options: &Options, triple: &Triple) -> Option<Toolkit> {
    let search = ToolkitSearch { waives_ptxas: true, ..options.toolkit.clone() };
    toolkit::find(&search, triple, drop).filter(|toolkit| toolkit::damage(&toolkit.root).is_none())
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    path.with_added_extension(suffix)
}

fn files(options: &Options) -> impl Iterator<Item = (&Path, Option<Language>)> {
    options.inputs.iter().filter_map(|input| match input {
        Input::File(path, language) => Some((path.as_path(), language_of(options, path, *language))),
        _ => None,
    })
}

fn has_device_source(options: &Options) -> bool {
    files(options).any(|(_, language)| matches!(language, Some(Language::Cuda | Language::Ptx)))
}

/// `None` for an input of the linker.
fn language_of(options: &Options, path: &Path, named: Option<Language>) -> Option<Language> {
    let suffix = path.extension().and_then(|suffix| suffix.to_str()).unwrap_or_default();
    let by_suffix = match &*if cfg!(windows) { suffix.to_lowercase() } else { suffix.to_owned() } {
        suffix if LINK_SUFFIXES.contains(&suffix) => return None,
        "cubin" => return Some(Language::Cubin),
        "fatbin" => return Some(Language::Fatbin),
        _ if path.file_name().is_some_and(|name| name.to_string_lossy().contains(".so.")) => return None,
        "cu" => Some(Language::Cuda),
        "cpp" | "cc" | "cxx" | "c++" | "C" => Some(Language::Cxx),
        "c" => Some(Language::C),
        "ii" => Some(Language::PreprocessedCxx),
        "i" => Some(Language::PreprocessedC),
        "s" | "S" => Some(Language::Assembly),
        "ptx" => Some(Language::Ptx),
        _ => None,
    };
    named.or(options.default_language).or(by_suffix)
}
