//! The step that compiles one source file.

use super::step::{Call, Cubin, CudaJob, Packing, Pass, Rule, Step};
use super::{Planner, Source, host, objects};
use crate::cli::{CompressMode, Floats, Language, Sides, Stage};
use crate::compile::{Failed, Goal, PreprocessorOption as Pre, Request};
use crate::toolkit::Version;
use base::{Arch, DebugInfo, FloatMode};
use ptx::fatbin::Compression;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

impl Planner<'_> {
    pub(super) fn compile(&self, source: &Source, output: &Path) -> Result<Vec<Step>, Failed> {
        match (source.language, self.compile_stage()) {
            (Language::Cuda, _) | (Language::Ptx, Stage::Cubin | Stage::Fatbin) => {
                let job = Step::Cuda(Box::new(self.cuda_job(source, output)?));
                Ok(self.show_include_search(source).into_iter().chain([job]).collect())
            }
            (Language::Ptx, _) => Err(self.report.error(format!("{} needs -cubin or -fatbin", source.path.display()))),
            (_, Stage::Ptx | Stage::Cubin | Stage::Fatbin) => {
                Err(self.report.error(format!("{} has no device code; use -x cu if it is CUDA", source.path.display())))
            }
            _ => Ok(vec![Step::Tool(self.host_compile(source, output))]),
        }
    }

    fn host_compile(&self, source: &Source, output: &Path) -> Call {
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
            _ => call.args(["-x", "c++"]),
        };
        match (stage, call.arg(&source.path)) {
            (Stage::Dependencies, call) => call,
            (Stage::Check, call) => call.arg("-fsyntax-only"),
            (Stage::Preprocess, call) => self.with_output(call.arg("-E"), output),
            (Stage::Assembly, call) => self.with_output(call.arg("-S"), output),
            (_, call) => self.with_output(call.arg("-c"), output),
        }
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
            Step::Tool(self.host_call(Language::Cxx).args(["-E", "-x", "c++", "/dev/null", "-o", "/dev/null"]))
        })
    }

    fn with_output(&self, call: Call, output: &Path) -> Call {
        if self.host.writes_side_files() { call.arg("-o").arg(output) } else { call.arg("-o").staged(output) }
    }

    fn rule(&self, source: &Source, output: &Path) -> Option<Rule> {
        let wanted = &self.options.dependencies;
        let object = source.default_name(Stage::Object);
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
            targets: if wanted.targets.is_empty() { vec![(target.into(), true)] } else { wanted.targets.clone() },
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
        let assembly_file = source.scratch_file("s");
        let assemble = Call::new(&self.host.compiler).args(self.host.assembler_flags()).args(["-c", "-x", "assembler"]);
        let mut request = self.request(source, passes.iter().map(|pass| pass.arch).collect());
        let object = if self.links() { source.default_name(Stage::Object) } else { output.to_owned() };
        request.host_flags.extend(self.host.side_file_flags(&object));
        Ok(CudaJob {
            request,
            from_ptx: source.language == Language::Ptx,
            passes,
            packing: self.packing(source.scratch_file("fatbin"), &source.path, self.options.relocatable),
            stage,
            output: output.to_owned(),
            assemble: self.with_output(assemble.arg(&assembly_file), output),
            assembly_file,
            rule: self.rule(source, output),
            stamp: self.toolkit.as_ref().map(objects::stamp),
        })
    }

    fn passes(&self, source: &Source) -> Vec<Pass> {
        let wanted = self.gpus.passes.iter().filter(|_| self.options.sides != Sides::Host);
        let passes = wanted.map(|(&arch, codes)| {
            let ptx_file = source.scratch_file(&format!("compute_{arch}.ptx"));
            let reals = codes.cubins.iter().filter(|_| self.compile_stage() >= Stage::Cubin);
            let cubins = reals.map(|&real| {
                let file = source.scratch_file(&format!("compute_{arch}.sm_{real}.cubin"));
                let input = if source.language == Language::Ptx { &source.path } else { &ptx_file };
                Cubin { arch: real, call: self.ptxas(real).arg(input).arg("-o").arg(&file), file }
            });
            Pass { arch, embeds_ptx: codes.ptx, cubins: cubins.collect(), ptx_file }
        });
        passes.collect()
    }

    fn ptxas(&self, arch: Arch) -> Call {
        let speed_flags = [
            ("--split-compile", self.options.split_compile.map(|threads| threads.to_string())),
            ("--Ofast-compile", self.options.fast_compile.clone()),
        ];
        let mut call =
            Call::new(&self.assembler.path).arg(format!("-arch=sm_{arch}")).arg("-m64").args(self.ptxas_flags());
        for (flag, value) in speed_flags {
            match value {
                Some(value) if self.assembler.has_flag(flag) => call = call.arg(format!("{flag}={value}")),
                Some(_) => self.report.warning(format!("the ptxas of CUDA {} has no {flag}", self.assembler.version)),
                None => {}
            }
        }
        call
    }

    fn ptxas_flags(&self) -> Vec<OsString> {
        let options = self.options;
        let is_level =
            |flag: &OsString| crate::cli::words::starts_with_any(flag, &["-O", "--O", "--opt-level", "-opt-level"]);
        let has_level = options.ptxas_flags.iter().any(is_level);
        let flags = [
            (options.relocatable, "--compile-only"),
            (!self.float_mode().contract, "--fmad=false"),
            (options.device_debug != DebugInfo::None, "--generate-line-info"),
            // At a higher level ptxas 13.0 makes wild accesses out of about one unoptimised kernel in a hundred.
            (self.is_unoptimised_debug() || options.device_opt == Some(0) && !has_level, "--opt-level=0"),
        ];
        let implied = flags.into_iter().filter(|&(is_on, _)| is_on).map(|(_, flag)| flag.into());
        implied.chain(options.ptxas_flags.iter().cloned()).collect()
    }

    fn is_unoptimised_debug(&self) -> bool {
        self.options.device_debug == DebugInfo::Full && !self.options.optimise_debug
    }

    /// As with nvcc, PTX is compressed, and cubins are if they are relocatable, hold debug data or the user asks.
    pub(super) fn packing(&self, file: PathBuf, source: &Path, relocatable: bool) -> Packing {
        let (options, version) = (self.options, self.assembler.version);
        let method = match options.compress_mode {
            CompressMode::None => Compression::None,
            CompressMode::Default if version >= Version(13, 0) => Compression::Zstd,
            CompressMode::Size if version >= Version(12, 8) => Compression::Zstd,
            _ => Compression::Lz4,
        };
        let debug = options.device_debug == DebugInfo::Full;
        let packs_cubins =
            options.compress_all || options.compress_mode != CompressMode::Default || relocatable || debug;
        let named = (options.device_debug != DebugInfo::None).then(|| source.as_os_str().as_encoded_bytes().to_vec());
        Packing {
            file,
            ptx: method,
            cubins: if packs_cubins { method } else { Compression::None },
            debug,
            source_name: named.unwrap_or_default(),
            jit_flags: self.ptxas_flags().join(" ".as_ref()).into_encoded_bytes(),
        }
    }

    fn request(&self, source: &Source, archs: Vec<Arch>) -> Request {
        let (options, stage, version) = (self.options, self.compile_stage(), self.assembler.version);
        let is_device_output = matches!(stage, Stage::Ptx | Stage::Cubin | Stage::Fatbin);
        let libdevice = self.toolkit.as_ref().and_then(|toolkit| toolkit.libdevice.clone());
        Request {
            source: source.path.clone(),
            goal: if stage <= Stage::Preprocess { Goal::Preprocess } else { Goal::Compile },
            host_code: options.sides != Sides::Device && !is_device_output,
            archs,
            preprocessor: self.preprocessor(Language::Cuda),
            host_compiler: self.host.compiler.clone(),
            host_flags: self.host.compile_flags(Language::Cuda).into_iter().filter(|flag| flag != "-v").collect(),
            toolkit_version: (version.0, version.1),
            ptx_version: self.assembler.ptx_version,
            libdevice: libdevice.filter(|_| !options.toolkit.no_libdevice),
            float: self.float_mode(),
            debug: options.device_debug,
            device_opt_level: options.device_opt.unwrap_or(if self.is_unoptimised_debug() { 0 } else { 3 }),
            relocatable: options.relocatable,
            per_thread_stream: options.per_thread_stream,
            static_template_stubs: options.static_template_stubs.unwrap_or(version >= Version(13, 0)),
            hidden_visibility: options.hidden_visibility.unwrap_or(version >= Version(13, 0)),
            check_all: options.check_all,
            default_device: options.default_device,
            prune: !options.no_prune,
            pass_limit: options.pass_limit,
            colour: self.report.colour,
            scratch: source.scratch.clone(),
            cache_dir: crate::cache_dir(),
        }
    }

    fn float_mode(&self) -> FloatMode {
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

    /// Folders are searched in nvcc's order: the user's `-I`, the toolkit, then the user's `-isystem`.
    fn preprocessor(&self, language: Language) -> Vec<Pre> {
        let toolkit = self.toolkit.as_ref().filter(|_| !self.options.no_cuda_headers);
        let mut all: Vec<_> = self.macros(language).into_iter().map(Pre::Define).collect();
        all.extend(toolkit.iter().flat_map(|toolkit| &toolkit.include_dirs).cloned().map(Pre::ToolkitDir));
        all.extend((toolkit.is_some() && language == Language::Cuda).then(|| Pre::Include("cuda_runtime.h".into())));
        all.extend(self.host.preprocessor.iter().chain(&self.options.preprocessor).cloned());
        all.extend(toolkit.and_then(|toolkit| toolkit.cccl_dir.clone()).map(Pre::ToolkitDir));
        all
    }

    fn macros(&self, language: Language) -> Vec<String> {
        let (options, version) = (self.options, self.assembler.version);
        let Version(major, minor) = version;
        let is_cuda = language == Language::Cuda;
        let switches = [
            (true, "__WARPCC__"),
            (true, "__NVCC__"),
            (true, "__NV_NO_HOST_COMPILER_CHECK"),
            (true, "_ALLOW_UNSUPPORTED_LIBCPP"),
            (is_cuda, "__CUDACC__"),
            (is_cuda, "__NVCC_DIAG_PRAGMA_SUPPORT__"),
            (is_cuda && version >= Version(12, 8), "__CUDACC_DEVICE_ATOMIC_BUILTINS__"),
            (is_cuda && options.relocatable, "__CUDACC_RDC__"),
            (is_cuda && options.device_debug == DebugInfo::Full, "__CUDACC_DEBUG__"),
            (is_cuda && options.extended_lambda, "__CUDACC_EXTENDED_LAMBDA__"),
            (is_cuda && options.relaxed_constexpr, "__CUDACC_RELAXED_CONSTEXPR__"),
            (options.per_thread_stream, "CUDA_API_PER_THREAD_DEFAULT_STREAM"),
        ];
        let mut macros: Vec<_> =
            switches.iter().filter(|(is_on, _)| *is_on).map(|(_, name)| format!("{name}=1")).collect();
        macros.extend([
            format!("__CUDACC_VER_MAJOR__={major}"),
            format!("__CUDACC_VER_MINOR__={minor}"),
            format!("__CUDACC_VER_BUILD__={}", self.assembler.build),
            format!("__CUDA_API_VER_MAJOR__={major}"),
            format!("__CUDA_API_VER_MINOR__={minor}"),
        ]);
        macros.extend(is_cuda.then(|| format!("__CUDA_ARCH_LIST__={}", self.gpus.arch_list())));
        macros
    }
}
