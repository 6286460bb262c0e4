//! What the driver asks of the compiler proper, and what it lends it.

use crate::PreprocessorOption;
use base::Diagnostic;
use base::warning::Policy;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Output};
use target::{Arch, DebugInfo, FloatMode, HostOnly, ObjectFormat};

/// A failure that the user has already been told about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The text of the host pass, if it is wanted, and then of each device pass, with line markers.
    Preprocess,
    /// PTX for each architecture, and host assembly if it is wanted.
    Compile,
}

/// One CUDA source file to compile.
#[derive(Clone, Debug)]
pub struct Request {
    /// As the user spelled it.
    pub source: PathBuf,
    pub goal: Goal,
    /// Whether host output is wanted. Without it the host compiler runs only if roots need it.
    pub host_code: bool,
    /// One device pass each; empty under `--cuda-host-only`.
    pub archs: Vec<Arch>,
    /// Holds every macro that all passes share: `__CUDACC__`, `__NVCC__`, `__CUDA_ARCH_LIST__` and those that flags
    /// imply. The host compiler's own macros and those of one architecture are not here.
    pub preprocessor: Vec<PreprocessorOption>,
    pub host_compiler: PathBuf,
    /// `-std`, `-O`, `-g`, `-W…`, `-f…`, `-m…`, `--target` and so on, with no option of the preprocessor left in them.
    pub host_flags: Vec<OsString>,
    /// The toolkit's version as (major, minor).
    pub toolkit_version: (u32, u32),
    pub ptx_version: (u32, u32),
    /// `None` under `-nocudalib`.
    pub libdevice: Option<PathBuf>,
    pub float: FloatMode,
    pub debug: DebugInfo,
    pub device_opt_level: u8,
    pub relocatable: bool,
    pub extensible: bool,
    pub keeps_device_functions: bool,
    pub restricts_kernel_pointers: bool,
    pub host_only: HostOnly,
    pub warnings: Policy,
    /// `-dM`: preprocessing gives the macros in place of the text.
    pub lists_macros: bool,
    /// What besides its tokens tells this module from others: its name and its flags.
    pub module_seed: String,
    /// Where it is built, for a module that nothing else tells from others.
    pub place_seed: String,
    pub per_thread_stream: bool,
    pub static_template_stubs: bool,
    pub hidden_visibility: bool,
    /// `--check-all`
    pub check_all: bool,
    pub default_device: bool,
    /// `--no-prune` clears it.
    pub prune: bool,
    /// Whether the device code may come in several fatbins. Only for one architecture, with host code.
    pub may_split: bool,
    /// Asks for [`Compiled::records`].
    pub link_time: Option<crate::link_time::Assembling>,
    pub debugging: opt::Debugging,
    /// A seed by which declarations are analysed in another order, which must change nothing.
    pub shuffle: Option<u64>,
    /// Seconds since 1970, for `__DATE__` and `__TIME__`.
    pub now: u64,
    /// Ask the host compiler for coloured diagnostics.
    pub colour: bool,
    /// A path without extension for this source's intermediate files. The driver removes or keeps them.
    pub scratch: PathBuf,
    /// The output's path with another extension, if the flags may have the host compiler name files after its output.
    /// The driver removes any file of this name.
    pub beside_output: Option<PathBuf>,
}

/// The label that host assembly uses for the first fatbin. The driver appends its definition.
pub const FATBIN_LABEL: &str = "__warpcc_fatbin";

pub struct Compiled {
    /// Preprocessed text, or the host's assembly with its registration code, wrapper and module id.
    pub text: Vec<u8>,
    /// That of the host compiler.
    pub objects: ObjectFormat,
    /// The IR of each architecture, for link-time optimisation.
    pub records: Vec<u8>,
    /// Every file that any pass read, the source first, and whether it is a system header.
    pub dependencies: Vec<(PathBuf, bool)>,
}

pub type Task<'a> = Box<dyn FnOnce() -> Result<(), Failed> + Send + 'a>;

/// The driver's services. Any thread may call them.
pub trait Driver: Sync {
    /// Shows a diagnostic unless another pass gave the same one. One that is an error fails the build, even if
    /// compilation goes on.
    fn report(&self, diagnostic: &Diagnostic);
    /// Passes on text from the host compiler.
    fn relay(&self, text: &[u8]);
    /// Runs a tool to its end with its output captured. Failing to start, or death by a signal, is reported.
    fn run(&self, command: &mut Command) -> Result<Output, Failed>;
    /// Runs the tasks on threads with large stacks, as many at once as there are free job slots, and waits for all.
    /// They start in order, so a task may wait for an earlier one, never for a later one. Panics are reported.
    fn parallel(&self, tasks: Vec<Task<'_>>) -> Result<(), Failed>;
    /// Takes the finished PTX of one architecture, in one part unless [`Request::may_split`], and assembles it. Call
    /// it from that pass's task. A second delivery replaces the first.
    fn deliver_ptx(&self, arch: Arch, parts: Vec<String>) -> Result<(), Failed>;
}
