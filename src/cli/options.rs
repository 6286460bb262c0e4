//! What a command line says, before any toolkit or file has been looked at.

use compiler::PreprocessorOption;
use std::ffi::OsString;
use std::path::PathBuf;
use target::{DebugInfo, HostOnly};
use toolkit::ToolkitSearch;

/// Where a build stops. When flags name several, the earliest stage wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Dependencies,
    Preprocess,
    Check,
    Ptx,
    Cubin,
    Fatbin,
    Assembly,
    Object,
    Archive,
    #[default]
    Link,
}

/// A question that is answered in place of a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Help,
    Version,
    RealArchs,
    VirtualArchs,
    ArchPairs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Cuda,
    Cxx,
    C,
    Assembly,
    PreprocessedCxx,
    PreprocessedC,
    Ptx,
    Cubin,
    Fatbin,
}

impl Language {
    /// Device code that is compiled already, in part or in full.
    pub fn is_device_code(self) -> bool {
        matches!(self, Language::Ptx | Language::Cubin | Language::Fatbin)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// With the language of the `-x` before it.
    File(PathBuf, Option<Language>),
    Library(OsString),
    /// A word for the link command, whose place among the inputs matters.
    LinkWord(OsString),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sides {
    #[default]
    Both,
    Host,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Static,
    Shared,
    /// On Windows, a loader for the runtime that comes with the driver.
    Hybrid,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CompressMode {
    #[default]
    Default,
    Size,
    Balance,
    Speed,
    None,
}

#[derive(Clone, Debug, Default)]
pub struct Fatbin {
    pub mode: CompressMode,
    pub level: Option<i32>,
    pub compresses_all: bool,
    pub is_uncompressed: bool,
    pub is_relocatable: bool,
    pub debug: bool,
    pub name: Option<OsString>,
    pub jit_flags: Option<OsString>,
    /// From `-Xfatbin`, until the whole command line is read.
    pub words: Vec<OsString>,
}

/// The architecture flags as spelled: their meaning depends on the toolkit.
#[derive(Clone, Debug, Default)]
pub struct Gpus {
    pub arch: Option<String>,
    pub code: Vec<String>,
    pub gencode: Vec<String>,
    /// clang's `--offload-arch` (true) and `--no-offload-arch` (false), in order.
    pub offload: Vec<(bool, String)>,
    /// clang's `--cuda-include-ptx` (true) and its `--no-` form, in order.
    pub include_ptx: Vec<(bool, String)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Floats {
    pub fast_math: bool,
    pub flush_denormals: Option<bool>,
    pub precise_division: Option<bool>,
    pub precise_sqrt: Option<bool>,
    pub contract: Option<bool>,
    pub approximate_functions: Option<bool>,
    /// `-ffast-math` and `-ffp-contract`, which clang applies to both sides and nvcc forwards to the host alone.
    pub clang_fast_math: bool,
    pub clang_contract: Option<bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Dependencies {
    pub with_compile: bool,
    pub skip_system: bool,
    pub phony: bool,
    pub file: Option<PathBuf>,
    /// Each with whether it still needs make's quoting.
    pub targets: Vec<(OsString, bool)>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub query: Option<Query>,
    pub stage: Stage,
    pub sides: Sides,
    pub inputs: Vec<Input>,
    /// The `-x` in force, and the one for sources that no `-x` precedes.
    pub language: Option<Language>,
    pub default_language: Option<Language>,
    pub output: Option<PathBuf>,
    pub output_dir: Option<PathBuf>,
    pub run: bool,
    pub run_args: Vec<OsString>,

    pub preprocessor: Vec<PreprocessorOption>,
    pub dependencies: Dependencies,
    pub no_cuda_headers: bool,
    pub relaxed_constexpr: bool,
    pub host_only: HostOnly,
    pub extended_lambda: bool,
    pub per_thread_stream: bool,
    pub static_template_stubs: Option<bool>,
    pub hidden_visibility: Option<bool>,

    pub toolkit: ToolkitSearch,
    pub no_version_check: bool,
    pub target: Option<String>,
    pub host_compiler: Option<PathBuf>,
    pub host_flags: Vec<OsString>,
    pub forward_unknown: bool,
    pub forward_unknown_to_linker: bool,

    pub gpus: Gpus,
    pub floats: Floats,
    pub device_debug: DebugInfo,
    /// `-lineinfo`, which nvcc passes on even beside `-G`.
    pub line_info: bool,
    pub optimise_debug: bool,
    pub device_opt: Option<u8>,
    pub pass_limit: Option<u32>,
    pub keep_device_functions: bool,
    pub restrict: bool,
    /// These also go into the fatbin, for the driver's JIT compiler.
    pub ptxas_flags: Vec<OsString>,
    /// These do not.
    pub ptxas_only_flags: Vec<OsString>,
    pub max_registers: Option<u32>,
    pub stack_protector: bool,
    pub split_compile: Option<u32>,
    pub fast_compile: Option<String>,
    pub fatbin: Fatbin,

    pub relocatable: bool,
    pub extensible: bool,
    pub device_link: bool,
    pub no_device_link: bool,
    pub device_lto: bool,
    pub nvlink_flags: Vec<OsString>,
    pub library_dirs: Vec<PathBuf>,
    pub runtime: Option<Runtime>,
    /// The program will run on the emulator, which needs only PTX.
    pub is_for_cpu: bool,
    /// Whether a word that starts with `/` and names no file is a flag.
    pub has_slash_flags: bool,
    pub no_device_runtime: bool,
    pub shared: bool,
    pub partial_link: bool,
    pub archiver: Option<PathBuf>,
    pub archiver_flags: Vec<OsString>,

    pub policy: base::warning::Policy,
    /// What `-Xcudafe` and its kin have given, until the end of the command line.
    pub front_end_words: Vec<String>,
    pub sarif: bool,
    pub colour: Option<bool>,
    pub check_all: bool,
    pub default_device: bool,
    /// Those that have been read.
    pub argument_files: Vec<PathBuf>,
    pub no_prune: bool,
    pub one_fatbin: bool,
    pub verbose: bool,
    pub dry_run: bool,
    pub keep: bool,
    pub keep_dir: Option<PathBuf>,
    pub keeps_beside_output: bool,
    pub threads: Option<usize>,
    pub time_trace: Option<PathBuf>,
    pub time_table: Option<PathBuf>,
    pub reproducer: Option<PathBuf>,
    /// What reading the command line has to warn of.
    pub warnings: Vec<String>,
}

impl Options {
    pub fn stop_at(&mut self, stage: Stage) {
        self.stage = self.stage.min(stage);
    }

    pub fn host(&mut self, flag: impl Into<OsString>) {
        self.host_flags.push(flag.into());
    }

    /// For a flag that ptxas and nvlink spell alike.
    pub fn device_tools(&mut self, flag: &str) {
        self.ptxas_only_flags.push(flag.into());
        self.nvlink_flags.push(flag.into());
    }

    pub fn link_word(&mut self, word: impl Into<OsString>) {
        self.inputs.push(Input::LinkWord(word.into()));
    }
}
