//! The preprocessor's settings for the host pass and for each device pass.

use crate::{macros, supplement};
use base::{Diagnostic, Origin};
use hostcc::HostCompiler;
use std::path::{Path, PathBuf};
use syntax::preprocess::{self, Config, Features, Files, IncludeFolder, Input, Preprocessed, Search};
use target::Arch;

const LAMBDA_TRAITS: &str = "\
#define __nv_is_extended_device_lambda_closure_type(...) (::__warpcc::space_of<__VA_ARGS__ >::value == 1)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) (::__warpcc::space_of<__VA_ARGS__ >::value == 1)
#define __nv_is_extended_host_device_lambda_closure_type(...) (::__warpcc::space_of<__VA_ARGS__ >::value == 2)
";

/// Device code has no `std::float32_t` and its kin, so the standard library must not overload on them.
const NO_EXTENDED_FLOATS: &str = "\
#undef __STDCPP_BFLOAT16_T__
#undef __STDCPP_FLOAT16_T__
#undef __STDCPP_FLOAT32_T__
#undef __STDCPP_FLOAT64_T__
#undef __STDCPP_FLOAT128_T__
";

/// These qualifiers of clang's, which Apple's headers use, only steer its warnings.
const NO_NULLABILITY: &str =
    "#define _Nullable\n#define _Nonnull\n#define _Null_unspecified\n#define _Nullable_result\n";

/// Without the toolkit's headers these words would be plain names, and a kernel would pass for a host function.
const SPACES: &str = "\
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
";

/// The toolkit's host definitions of `rsqrtf`, `sinpi` and their kin, which its header gives only outside CUDA.
const HOST_MATH: &str = "\
#ifdef __MATH_FUNCTIONS_HPP__
#undef __MATH_FUNCTIONS_HPP__
#undef __CUDACC__
#define __CUDA_INTERNAL_COMPILATION__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/math_functions.hpp>
#endif
";

/// In command-line order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PreprocessorOption {
    /// `NAME`, `NAME=VALUE` or `NAME(ARGS)=VALUE`.
    Define(String),
    Undefine(String),
    /// `-iquote`
    QuoteDir(PathBuf),
    /// `-I`
    Dir(PathBuf),
    /// `-isystem`
    SystemDir(PathBuf),
    /// One of the toolkit's own folders, which is searched as by a last `-I`.
    ToolkitDir(PathBuf),
    /// The toolkit's folder for CCCL, which is searched as by `-isystem`.
    ToolkitSystemDir(PathBuf),
    /// `-idirafter`
    LastDir(PathBuf),
    /// `-include`; `cuda_runtime.h` comes as one of these.
    Include(PathBuf),
    /// `-imacros`
    Macros(PathBuf),
}

#[derive(Clone, Copy)]
pub enum Pass<'a> {
    Host,
    Device { arch: Arch, has_builtin: &'a (dyn Fn(&str) -> bool + Sync) },
}

/// What the passes over one source file share.
pub struct Passes<'a> {
    compiler: &'a HostCompiler<'a>,
    source: &'a Path,
    command_line: String,
    macro_files: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    folders: Vec<IncludeFolder>,
    quote_only_folders: usize,
    toolkit_version: (u32, u32),
    now: u64,
}

impl<'a> Passes<'a> {
    pub fn new(
        compiler: &'a HostCompiler,
        source: &'a Path,
        options: &[PreprocessorOption],
        toolkit_version: (u32, u32),
        now: u64,
    ) -> Self {
        let (mut command_line, mut macro_files, mut includes) = (String::new(), Vec::new(), Vec::new());
        for option in options {
            match option {
                PreprocessorOption::Include(path) => includes.push(path.clone()),
                PreprocessorOption::Macros(path) => macro_files.push(path.clone()),
                _ => macros::obey(&mut command_line, option),
            }
        }
        let (mut folders, quote_only_folders) = search_order(options, compiler);
        folders.extend(compiler.macro_value("__linux__").is_none().then(supplement::own_folder));
        Passes {
            compiler,
            source,
            command_line,
            macro_files,
            includes,
            folders,
            quote_only_folders,
            toolkit_version,
            now,
        }
    }

    /// With `text_only` the tokens are only good for printing.
    pub fn preprocess(&self, files: &Files, pass: Pass, text_only: bool) -> Result<Preprocessed, Vec<Diagnostic>> {
        let first = self.preprocess_with(files, pass, text_only, Vec::new())?;
        if text_only || !self.has_toolkit() {
            return Ok(first);
        }
        let removed = supplement::removed(&first.tokens.tokens, files.session, self.toolkit_version);
        if removed.is_empty() { Ok(first) } else { self.preprocess_with(files, pass, text_only, removed) }
    }

    pub(crate) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(|folder| &*folder.path)
    }

    fn has_toolkit(&self) -> bool {
        self.includes.first().is_some_and(|first| first.ends_with("cuda_runtime.h"))
    }

    fn preprocess_with(
        &self,
        files: &Files,
        pass: Pass,
        text_only: bool,
        supplements: Vec<Input>,
    ) -> Result<Preprocessed, Vec<Diagnostic>> {
        let mut built_in = self.compiler.description.macros.clone();
        let device_features;
        let features: &dyn Features = match pass {
            Pass::Host => {
                built_in.push_str(if text_only { "" } else { LAMBDA_TRAITS });
                self.compiler
            }
            Pass::Device { arch, has_builtin } => {
                built_in.push_str(&macros::of_architecture(arch, self.toolkit_version));
                built_in.push_str(NO_EXTENDED_FLOATS);
                device_features = DeviceFeatures { compiler: self.compiler, has_builtin };
                &device_features
            }
        };
        built_in.push_str(if self.compiler.abi().is_gcc() || text_only { "" } else { NO_NULLABILITY });
        built_in.push_str(if self.has_toolkit() || text_only { "" } else { SPACES });
        let mut inputs = vec![
            Input::Text { name: "<built-in>", text: built_in },
            Input::Text { name: "<command-line>", text: self.command_line.clone() },
        ];
        inputs.extend((self.compiler.has_microsofts_keywords() && !text_only).then(supplement::microsofts_built_ins));
        inputs.extend(self.macro_files.iter().cloned().map(Input::Macros));
        let is_analysed = matches!(pass, Pass::Device { .. }) && !text_only;
        inputs.extend(is_analysed.then(|| supplement::va_list(self.compiler.abi().va_list())));
        inputs.extend(is_analysed.then(supplement::builtin_templates));
        // The toolkit's header is the first, and the user's may need what it lacks.
        let mut includes = self.includes.iter().cloned().map(Input::Include);
        if self.has_toolkit() {
            inputs.push(supplement::before_toolkit());
            inputs.extend(includes.next());
            inputs.extend((!text_only).then(supplement::float_math));
        }
        inputs.extend(is_analysed.then(supplement::device));
        inputs.extend(supplements.into_iter().chain(includes));
        if matches!(pass, Pass::Host) && !text_only {
            inputs.push(Input::Isolated { name: "<built-in>", text: HOST_MATH.into() });
        }
        inputs.push(Input::Main(self.source.into()));
        let microsoft_extensions = self.compiler.has_microsofts_keywords();
        let config = Config {
            inputs,
            search: Search { quote_only_folders: self.quote_only_folders, ..Search::among(&self.folders) },
            features,
            gnu_extensions: !microsoft_extensions && self.compiler.macro_value("__STRICT_ANSI__").is_none(),
            microsoft_extensions,
            text_only,
            now: self.now,
        };
        preprocess::preprocess(files, &config)
    }
}

/// The kinds of include folder, in nvcc's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Quote,
    User,
    Toolkit,
    /// `CPATH`, and a wrapper's `-I`.
    Inherited,
    System,
    Standard,
    Last,
}

/// As in g++, a folder that is also a system folder keeps only its place among those.
fn search_order(options: &[PreprocessorOption], compiler: &HostCompiler) -> (Vec<IncludeFolder>, usize) {
    let given = options.iter().filter_map(|option| match option {
        PreprocessorOption::QuoteDir(path) => Some((Rank::Quote, path, Origin::User)),
        PreprocessorOption::Dir(path) => Some((Rank::User, path, Origin::User)),
        PreprocessorOption::ToolkitDir(path) => Some((Rank::Toolkit, path, Origin::Toolkit)),
        PreprocessorOption::SystemDir(path) => Some((Rank::System, path, Origin::System)),
        PreprocessorOption::ToolkitSystemDir(path) => Some((Rank::System, path, Origin::Toolkit)),
        PreprocessorOption::LastDir(path) => Some((Rank::Last, path, Origin::System)),
        _ => None,
    });
    let own = &compiler.description;
    let standard = own.system_folders.iter().map(|path| {
        let origin = if compiler.library_folders.contains(path) { Origin::StandardLibrary } else { Origin::System };
        (Rank::Standard, path, origin)
    });
    let inherited = [(Rank::Quote, &own.quote_folders), (Rank::Inherited, &own.user_folders)];
    let inherited =
        inherited.into_iter().flat_map(|(rank, paths)| paths.iter().map(move |it| (rank, it, Origin::User)));
    let with_identity = |(rank, path, origin): (Rank, &PathBuf, Origin)| {
        let path = under_sysroot(path, compiler).unwrap_or_else(|| path.clone());
        let identity = system::file::identity(&path).ok()?;
        Some((rank, IncludeFolder { path, origin }, identity))
    };
    let mut existing: Vec<_> = given.chain(inherited).chain(standard).filter_map(with_identity).collect();
    existing.sort_by_key(|&(rank, ..)| rank);
    let (mut folders, mut quote_only) = (Vec::new(), 0);
    for (index, &(rank, ref folder, identity)) in existing.iter().enumerate() {
        let strength = |rank, folder: &IncludeFolder| (rank == Rank::Standard, folder.origin.is_system());
        let gives_way = |(other_index, &(other_rank, ref other, same)): (usize, &(Rank, IncludeFolder, _))| {
            let is_repeated = other_index < index && (other_rank == Rank::Quote) == (rank == Rank::Quote);
            same == identity && (strength(other_rank, other), is_repeated) > (strength(rank, folder), false)
        };
        if !existing.iter().enumerate().any(gives_way) {
            // A folder that the host compiler searches anyway holds more than the toolkit.
            let is_toolkits = rank == Rank::System
                && existing.iter().any(|(_, other, same)| *same == identity && other.origin == Origin::Toolkit);
            let origin = if is_toolkits { Origin::Toolkit } else { folder.origin };
            folders.push(IncludeFolder { origin, ..folder.clone() });
            quote_only += usize::from(rank == Rank::Quote);
        }
    }
    // Under `-nostdinc++` the library is the system folder in which its headers will be found.
    let has_library =
        |folder: &&mut IncludeFolder| folder.origin == Origin::System && folder.path.join("new").is_file();
    if compiler.library_folders.is_empty()
        && let Some(library) = folders.iter_mut().find(has_library)
    {
        library.origin = Origin::StandardLibrary;
    }
    (folders, quote_only)
}

fn under_sysroot(folder: &Path, compiler: &HostCompiler) -> Option<PathBuf> {
    let rest = ["=", "$SYSROOT"].iter().find_map(|mark| folder.to_str()?.strip_prefix(mark))?;
    Some([compiler.sysroot()?, rest].concat().into())
}

/// The host compiler's answers, less the builtins that device code cannot use.
struct DeviceFeatures<'a> {
    compiler: &'a HostCompiler<'a>,
    has_builtin: &'a (dyn Fn(&str) -> bool + Sync),
}

impl Features for DeviceFeatures<'_> {
    fn operators(&self) -> &[String] {
        self.compiler.operators()
    }

    fn answer(&self, operator: &str, operand: &str, likely_next: &dyn Fn() -> Vec<String>) -> Result<u64, String> {
        if operator.ends_with("_builtin") && !(self.has_builtin)(operand) {
            return Ok(0);
        }
        self.compiler.answer(operator, operand, likely_next)
    }
}
