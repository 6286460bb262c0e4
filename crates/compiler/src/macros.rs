//! The macros by which CUDA code knows its compiler, its flags and its architecture.

use crate::PreprocessorOption;
use std::fmt::Write;
use target::{Arch, ArchSuffix};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A C or C++ file that the command compiles.
    HostOnly,
    Cuda,
    /// NVRTC's dialect.
    RunTime,
}

/// What the macros that all passes share depend on.
#[derive(Clone, Debug)]
pub struct Macros {
    pub mode: Mode,
    /// The toolkit's major, minor and build numbers.
    pub version: (u32, u32, u32),
    /// The value of `__CUDA_ARCH_LIST__`.
    pub arch_list: String,
    pub relocatable: bool,
    pub extensible: bool,
    pub debug: bool,
    pub extended_lambda: bool,
    pub relaxed_constexpr: bool,
    pub per_thread_stream: bool,
}

impl Macros {
    /// Each is `NAME=VALUE`.
    pub fn definitions(&self) -> Vec<String> {
        let (major, minor, build) = self.version;
        let (is_cuda, has_host) = (self.mode != Mode::HostOnly, self.mode != Mode::RunTime);
        let switches = [
            (true, "__WARPCC__"),
            (has_host, "__NVCC__"),
            (has_host, "__NV_NO_HOST_COMPILER_CHECK"),
            (has_host, "_ALLOW_UNSUPPORTED_LIBCPP"),
            (is_cuda, "__CUDACC__"),
            (!has_host, "__CUDACC_RTC__"),
            (true, "__NVCC_DIAG_PRAGMA_SUPPORT__"),
            ((major, minor) >= (12, 8), "__CUDACC_DEVICE_ATOMIC_BUILTINS__"),
            (is_cuda && self.relocatable, "__CUDACC_RDC__"),
            (is_cuda && self.extensible, "__CUDACC_EWP__"),
            (is_cuda && self.debug, "__CUDACC_DEBUG__"),
            (is_cuda && self.extended_lambda, "__CUDACC_EXTENDED_LAMBDA__"),
            (is_cuda && self.relaxed_constexpr, "__CUDACC_RELAXED_CONSTEXPR__"),
            (self.per_thread_stream, "CUDA_API_PER_THREAD_DEFAULT_STREAM"),
        ];
        let mut macros: Vec<_> =
            switches.iter().filter(|(is_on, _)| *is_on).map(|(_, name)| format!("{name}=1")).collect();
        macros.extend([
            format!("__CUDACC_VER_MAJOR__={major}"),
            format!("__CUDACC_VER_MINOR__={minor}"),
            format!("__CUDACC_VER_BUILD__={build}"),
            format!("__CUDA_API_VER_MAJOR__={major}"),
            format!("__CUDA_API_VER_MINOR__={minor}"),
            format!("__CUDA_ARCH_LIST__={}", self.arch_list),
        ]);
        macros
    }
}

/// Adds the line for `NAME`, `NAME=VALUE` or `NAME(ARGS)=VALUE`.
pub(crate) fn define(lines: &mut String, text: &str) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    // The empty line ends a value whose last character is a backslash.
    _ = writeln!(lines, "#define {name} {}\n", value.lines().next().unwrap_or(""));
}

/// Adds the line for a `-D` or a `-U`.
pub(crate) fn obey(lines: &mut String, option: &PreprocessorOption) {
    match option {
        PreprocessorOption::Define(text) => define(lines, text),
        PreprocessorOption::Undefine(name) => _ = writeln!(lines, "#undef {name}"),
        _ => {}
    }
}

/// The `#define` lines of one device pass.
pub(crate) fn of_architecture(Arch { sm, suffix }: Arch, toolkit_version: (u32, u32)) -> String {
    let mut text = format!("#define __CUDA_ARCH__ {sm}0\n#define CUDA_DOUBLE_MATH_FUNCTIONS 1\n");
    if suffix == ArchSuffix::Specific {
        _ = writeln!(text, "#define __CUDA_ARCH_FEAT_SM{sm}_ALL 1");
    }
    for (least, name) in [(ArchSuffix::Family, "FAMILY_SPECIFIC"), (ArchSuffix::Specific, "SPECIFIC")] {
        if suffix >= least && toolkit_version >= (12, 9) {
            _ = writeln!(text, "#define __CUDA_ARCH_{name}__ {sm}0");
        }
    }
    text
}
