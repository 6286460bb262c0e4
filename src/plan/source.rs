//! The step that compiles one source file.

use super::step::{Call, Cubin, CudaJob, Pass, Rule, Step, Writing};
use super::{Planner, Source, host, objects};
use crate::cli::{Floats, Language, Sides, Stage};
use compiler::{Debugging, Failed, Goal, Macros, Mode, PreprocessorOption as Pre, Request};
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::time::UNIX_EPOCH;
use target::{Arch, DebugInfo, FloatMode};
use toolkit::Version;

impl Planner<'_> {
    pub(super) fn compile(&self, source: &Source, output: &Path) -> Result<Vec<Step>, Failed> {
        let (language, stage, name) = (source.language, self.compile_stage(), source.path.display());
        let takes_device_code = match stage {
            Stage::Cubin => language == Language::Ptx,
            Stage::Object => self.is_relocatable(language),
            _ => stage == Stage::Fatbin,
        };
        match (language, stage) {
            _ if language == Language::Cuda || language.is_device_code() && takes_device_code => {
                let job = Step::Cuda(Box::new(self.cuda_job(source, output)?));
                Ok(self.show_include_search(source).into_iter().chain([job]).collect())
            }
            (Language::Ptx, _) => Err(self.report.error(format!("{name} needs -cubin, -fatbin, -dc or a link"))),
            (Language::Cubin | Language::Fatbin, _) => {
                Err(self.report.error(format!("{name} needs -fatbin, -dc or a link")))
            }
            (_, Stage::Ptx | Stage::Cubin | Stage::Fatbin) => {
                Err(self.report.error(format!("{name} has no device code; use -x cu if it is CUDA")))
            }
            _ => Ok(vec![self.host_compile(source, output)]),
        }
    }

    fn host_compile(&self, source: &Source, output: &Path) -> Step {
        let (stage, rule) = (self.compile_stage(), self.rule(source, output));
        let skip_system = self.options.dependencies.skip_system;
        let mut call = self.host_call(source.language).args(self.report.colour.then_some("-fdiagnostics-color=always"));
        if let Some(rule) = rule {
            let flags = if stage == Stage::Dependencies { ["-M", "-MM"] } else { ["-MD", "-MMD"] };
            call =
                call.arg(flags[usize::from(skip_system)]).arg("-MF").arg(rule.file).args(rule.phony.then_some("-MP"));
            for (target, needs_quoting) in rule.targets {
                call = call.arg(if needs_quoting { "-MQ" } else { "-MT" }).arg(target);
            }
        }
        call = match source.language {
            Language::Assembly if source.path.extension().is_some_and(|suffix| suffix == "S") => call,
            Language::Assembly => call.args(["-x", "assembler"]),
            Language::C => call.args(["-x", "c"]),
            Language::PreprocessedC => call.args(["-x", "cpp-output"]),
            Language::PreprocessedCxx => call.args(["-x", "c++-cpp-output"]),
            _ => call.args(["-x", "c++"]),
        };
        Step::Tool(match (stage, call.arg(&source.path).on_behalf_of(&source.path)) {
            (Stage::Dependencies, call) => call,
            (Stage::Check, call) => call.arg("-fsyntax-only"),
            (Stage::Preprocess, call) if !self.lists_macros() => {
                return Step::Preprocess(call.arg("-E"), output.to_owned(), self.settings(&source.path));
            }
            (Stage::Preprocess, call) => self.with_output(call.arg("-E"), output),
            (Stage::Assembly, call) => self.with_output(call.arg("-S"), output),
            (_, call) => self.with_output(call.arg("-c"), output),
        })
    }

    fn lists_macros(&self) -> bool {
        self.host.has_flag(&["-dM"])
    }

    fn host_call(&self, language: Language) -> Call {
        Call::new(&self.host.compiler)
            .args(self.host.compile_flags(language))
            .args(host::spell(&self.preprocessor(language)))
    }

    /// CMake learns the implicit include folders from `-Xcompiler -v`, which a preprocessed file would not show.
    fn show_include_search(&self, source: &Source) -> Option<Step> {
        let is_asked = self.options.host_flags.iter().any(|flag| flag == "-v") && source.language == Language::Cuda;
        is_asked.then(|| {
            Step::Tool(self.host_call(Language::Cxx).args([
                "-E",
                "-x",
                "c++",
                system::file::NULL,
                "-o",
                system::file::NULL,
            ]))
        })
    }

    fn with_output(&self, call: Call, output: &Path) -> Call {
        call.arg("-o").writes(output, self.host.writing([]))
    }

    fn rule(&self, source: &Source, output: &Path) -> Option<Rule> {
        let wanted = &self.options.dependencies;
        // As with nvcc, `-odir` also goes before a target that has no such file.
        let dir = self.options.output_dir.as_deref().unwrap_or("".as_ref());
        let object = dir.join(self.default_name(source, Stage::Object));
        let given = wanted.targets.iter().map(|(target, needs_quoting)| (dir.join(target).into(), *needs_quoting));
        let named = self.options.output.as_deref().filter(|path| *path != Path::new("-"));
        let (file, target) = match (self.options.stage, wanted.with_compile) {
            (Stage::Dependencies, _) => (output.to_owned(), &*object),
            (_, false) => return None,
            (Stage::Ptx | Stage::Cubin | Stage::Fatbin | Stage::Assembly | Stage::Object, true) if named.is_none() => {
                (output.with_extension("d"), output)
            }
            (_, true) => (named.unwrap_or(&object).with_extension("d"), named.unwrap_or(&object)),
        };
        Some(Rule {
            file: wanted.file.clone().unwrap_or(file),
            targets: if wanted.targets.is_empty() { vec![(target.into(), true)] } else { given.collect() },
            skip_system: wanted.skip_system,
            phony: wanted.phony,
        })
    }

    fn cuda_job(&self, source: &Source, output: &Path) -> Result<CudaJob, Failed> {
        let stage = self.compile_stage();
        let passes = self.passes(source);
        let cubins = passes.iter().map(|pass| pass.cubins.len()).sum::<usize>();
        if (stage == Stage::Ptx && passes.len() != 1) || (stage == Stage::Cubin && cubins != 1) {
            let wanted = if stage == Stage::Ptx {
                "PTX needs exactly one architecture"
            } else {
                "a cubin needs exactly one sm_NN"
            };
            return Err(self.report.error(format!("{wanted}; -fatbin takes several")));
        }
        let (language, mut host) = (source.language, self.host.clone());
        let is_cuda = language == Language::Cuda;
        let assembly_file = source.scratch_file(if is_cuda { "s" } else { "c" });
        let assemble = match is_cuda {
            true => {
                Call::new(&host.compiler).args(host.assembler_flags()).args(["-x", "assembler"]).arg(&assembly_file)
            }
            false => self.compile_generated_c(&assembly_file),
        };
        if source.is_stdin {
            host.rename(&source.path, "<stdin>");
        }
        let name = host.debug_name(&source.path);
        let (module_seed, place_seed) = self.module_seeds(&source.path, &name, output);
        let object = if self.links() { self.default_name(source, Stage::Object) } else { output.to_owned() };
        let beside = if object == *"-" || system::file::is_device(&object) { source.scratch_file("o") } else { object };
        let passing = format!("warpcc{}", store::digest([source.scratch.as_os_str().as_encoded_bytes()]));
        let beside_output = (host.writing([]) == Writing::InPlace).then(|| beside.with_extension(passing));
        let host_flags = host.compile_flags(Language::Cuda);
        let archs = passes.iter().map(|pass| pass.arch).collect();
        let mut packing = self.packing(source.scratch_file("fatbin"), name.into(), self.is_relocatable(language));
        let jit_flags = self.jit_flags(language);
        if !jit_flags.is_empty() {
            packing.jit_flags = jit_flags.join(" ".as_ref()).into_encoded_bytes();
        }
        let debugging = debugging(self.options.pass_limit).map_err(|why| self.report.error(why))?;
        let is_plain =
            stage == Stage::Object && is_cuda && self.options.sides == Sides::Both && self.has_plain_ptxas_flags();
        let is_looked_into =
            self.options.one_fatbin || self.options.keep || self.options.device_debug != DebugInfo::None;
        let may_split =
            is_plain && !is_looked_into && !self.is_relocatable(language) && passes.len() == 1 && cubins > 0;
        Ok(CudaJob {
            ptxas: match () {
                () if !is_cuda => Err("the source is PTX"),
                () if self.options.device_debug != DebugInfo::None => Err("ptxas records the times of the sources"),
                () if !self.has_plain_ptxas_flags() => Err("a flag of ptxas may read or write other files"),
                () => self.assembler.exact_identity(),
            },
            request: Request {
                may_split,
                module_seed,
                place_seed,
                beside_output,
                debugging,
                ..self.request(source, archs, host_flags)
            },
            language,
            prefix_maps: host.prefix_maps(),
            working_folder: super::settings::working_folder(),
            settings: (stage == Stage::Preprocess && !self.lists_macros()).then(|| self.settings(&source.path)),
            passes,
            packing,
            stage,
            output: output.to_owned(),
            assemble: self.with_output(assemble.arg("-c"), output).on_behalf_of(&source.path),
            assembly_file,
            rule: self.rule(source, output),
            stamp: self.toolkit.as_ref().map(|toolkit| objects::stamp(toolkit.version)),
        })
    }

    fn passes(&self, source: &Source) -> Vec<Pass> {
        let gpus = if source.language.is_device_code() { self.linked_gpus() } else { self.gpus.clone() };
        let is_assembled =
            matches!(source.language, Language::Cuda | Language::Ptx) && self.compile_stage() >= Stage::Cubin;
        let wanted = gpus.passes.iter().filter(|_| self.options.sides != Sides::Host);
        let passes = wanted.map(|(&arch, codes)| {
            let ptx_file = source.scratch_file(&format!("compute_{arch}.ptx"));
            // In the place of cubins, a link that cannot use the IR has the PTX.
            let waits_for_link = self.stores_ir(source.language) && (self.options.device_lto || !codes.names_cubin);
            let reals = codes.cubins.iter().filter(|_| is_assembled && !waits_for_link);
            let cubins = reals.map(|&real| {
                let file = source.scratch_file(&format!("compute_{arch}.sm_{real}.cubin"));
                let input = if source.language == Language::Ptx { &source.path } else { &ptx_file };
                let call = self.ptxas(arch, real, source.language).arg(input).arg("-o").arg(&file);
                Cubin { arch: real, call: call.on_behalf_of(&source.path), file }
            });
            Pass { arch, embeds_ptx: codes.ptx || waits_for_link, cubins: cubins.collect(), ptx_file }
        });
        passes.collect()
    }

    fn request(&self, source: &Source, archs: Vec<Arch>, host_flags: Vec<OsString>) -> Request {
        let (options, stage, version) = (self.options, self.compile_stage(), self.assembler.version);
        let is_device_output = matches!(stage, Stage::Ptx | Stage::Cubin | Stage::Fatbin);
        let libdevice = self.toolkit.as_ref().and_then(|toolkit| toolkit.libdevice.clone());
        let mut preprocessor = self.preprocessor(Language::Cuda);
        if source.is_stdin {
            preprocessor.insert(0, Pre::QuoteDir(".".into()));
        }
        Request {
            source: source.path.clone(),
            goal: if stage <= Stage::Preprocess { Goal::Preprocess } else { Goal::Compile },
            host_code: options.sides != Sides::Device && !is_device_output && source.language == Language::Cuda,
            archs,
            preprocessor,
            host_compiler: self.host.compiler.clone(),
            host_flags,
            toolkit_version: (version.0, version.1),
            ptx_version: self.assembler.ptx_version,
            libdevice: libdevice.filter(|_| !options.toolkit.no_libdevice),
            float: self.float_mode(),
            debug: self.device_debug(),
            device_opt_level: options.device_opt.unwrap_or(if self.device_debug() == DebugInfo::Full { 0 } else { 3 }),
            relocatable: self.is_relocatable(source.language),
            extensible: options.extensible,
            keeps_device_functions: options.keep_device_functions,
            restricts_kernel_pointers: options.restrict,
            host_only: if options.relaxed_constexpr { Default::default() } else { options.host_only },
            warnings: options.policy.clone(),
            lists_macros: self.lists_macros(),
            module_seed: String::new(),
            place_seed: String::new(),
            beside_output: None,
            per_thread_stream: options.per_thread_stream,
            static_template_stubs: options.static_template_stubs.unwrap_or(version >= Version(13, 0)),
            hidden_visibility: options.hidden_visibility.unwrap_or(version >= Version(13, 0)),
            check_all: options.check_all,
            default_device: options.default_device,
            may_split: false,
            link_time: self.stores_ir(source.language).then(|| self.assembling()),
            prune: !options.no_prune,
            debugging: Debugging::default(),
            shuffle: number_in("WARPCC_SHUFFLE"),
            now: number_in("SOURCE_DATE_EPOCH").or(UNIX_EPOCH.elapsed().ok().map(|time| time.as_secs())).unwrap_or(0),
            colour: self.report.colour,
            scratch: source.scratch.clone(),
        }
    }

    pub(super) fn float_mode(&self) -> FloatMode {
        let Floats { fast_math, clang_fast_math, clang_contract, .. } = self.options.floats;
        let (floats, as_clang) = (self.options.floats, !self.options.forward_unknown);
        let is_fast = fast_math || (clang_fast_math && as_clang);
        FloatMode {
            flush_denormals: floats.flush_denormals.unwrap_or(fast_math),
            precise_division: floats.precise_division.unwrap_or(!is_fast),
            precise_sqrt: floats.precise_sqrt.unwrap_or(!is_fast),
            contract: floats.contract.or(clang_contract.filter(|_| as_clang)).unwrap_or(true),
            approximate_functions: floats.approximate_functions.unwrap_or(is_fast),
        }
    }

    /// Folders are searched in nvcc's order: the user's `-I`, the toolkit, `CPATH`, the user's `-isystem`, then CCCL.
    pub(super) fn preprocessor(&self, language: Language) -> Vec<Pre> {
        let toolkit = self.toolkit.as_ref().filter(|_| !self.options.no_cuda_headers);
        let mut all: Vec<_> = self.macros(language).into_iter().map(Pre::Define).collect();
        all.extend((toolkit.is_some() && language == Language::Cuda).then(|| Pre::Include("cuda_runtime.h".into())));
        all.extend(self.host.preprocessor.iter().chain(&self.options.preprocessor).cloned());
        all.extend(toolkit.iter().flat_map(|toolkit| &toolkit.include_dirs).cloned().map(Pre::ToolkitDir));
        all.extend(toolkit.and_then(|toolkit| toolkit.cccl_dir.clone()).map(Pre::ToolkitSystemDir));
        all
    }

    fn macros(&self, language: Language) -> Vec<String> {
        let (options, version) = (self.options, self.assembler.version);
        let macros = Macros {
            mode: if language == Language::Cuda { Mode::Cuda } else { Mode::HostOnly },
            version: (version.0, version.1, self.assembler.build),
            arch_list: self.gpus.arch_list(),
            relocatable: options.relocatable,
            extensible: options.extensible,
            debug: self.device_debug() == DebugInfo::Full,
            extended_lambda: options.extended_lambda,
            relaxed_constexpr: options.relaxed_constexpr,
            per_thread_stream: options.per_thread_stream,
        };
        macros.definitions()
    }
}

pub(super) fn debugging(pass_limit: Option<u32>) -> Result<Debugging, String> {
    let asked = Debugging::parse(&env::var("WARPCC_OPT").unwrap_or_default());
    let asked = asked.map_err(|why| format!("in WARPCC_OPT, {why}"))?;
    Ok(Debugging { stop: pass_limit.or(asked.stop), ..asked })
}

fn number_in(variable: &str) -> Option<u64> {
    env::var(variable).ok()?.parse().ok()
}
