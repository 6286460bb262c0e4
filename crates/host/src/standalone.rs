//! Preprocessing a CUDA file without the driver, for tests and development tools.

use crate::{Pass, Passes, PreprocessorOption};
use base::{Diagnostic, Session};
use hostcc::HostCompiler;
use sema::survey::Question;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use syntax::preprocess::{Disk, Files, Preprocessed};
use target::{Arch, ArchSuffix, Target};

pub struct Unit {
    pub session: Session,
    pub preprocessed: Preprocessed,
    pub target: Target,
}

/// Preprocesses a file for the device. The arguments are the file and any of `--cuda-path=DIR`, `-IDIR`, `-DNAME`,
/// `-std=…`, `-arch=sm_90`, `-ccbin=PROGRAM`, `-rdc`, `--host` for the host pass, and `--text` for tokens to print.
/// Without `--cuda-path` no header is included first, and only CUDA's execution spaces are defined.
pub fn preprocess(arguments: &[String], has_builtin: &(dyn Fn(&str) -> bool + Sync)) -> Result<Unit, String> {
    let value = |flag: &str| arguments.iter().rev().find_map(|argument| argument.strip_prefix(flag));
    let source = arguments.iter().find(|argument| !argument.starts_with('-')).ok_or("no source file is given")?;
    let arch = value("-arch=sm_").map_or(Some(Arch::plain(90)), parse_arch).ok_or("the architecture is unknown")?;
    let mut options: Vec<_> = arguments.iter().filter_map(|argument| user_option(argument)).collect();
    let version = match value("--cuda-path=") {
        Some(root) => add_toolkit(&mut options, root.as_ref(), arch)?,
        None => {
            let spaces = ["host", "device", "global", "shared", "constant", "managed"];
            options.extend(
                spaces.map(|space| PreprocessorOption::Define(format!("__{space}__=__attribute__(({space}))"))),
            );
            (13, 0)
        }
    };
    let relocatable = value("-rdc").is_some();
    options.extend(relocatable.then(|| PreprocessorOption::Define("__CUDACC_RDC__".into())));
    let flags: Vec<OsString> =
        arguments.iter().filter(|argument| argument.starts_with("-std")).map(Into::into).collect();
    let run = |command: &mut Command| command.output().map_err(|error| error.to_string());
    let cache = std::env::home_dir().map(|home| home.join(".cache/warpcc"));
    let compiler = HostCompiler::probe(value("-ccbin=").unwrap_or("g++").as_ref(), &flags, cache.as_deref(), &run)?;
    let target = Target { arch, dialect: compiler.dialect(), host: compiler.abi(), relocatable, ..Target::default() };
    let session = Session::default();
    let pass = if value("--host").is_some() { Pass::Host } else { Pass::Device { arch, has_builtin } };
    let preprocessed = Passes::new(&compiler, source.as_ref(), &options, version)
        .preprocess(&Files::new(&session, &Disk, target.dialect), pass, value("--text").is_some())
        .map_err(|problems| problems.iter().map(|problem| describe(&session, problem)).collect::<String>())?;
    Ok(Unit { session, preprocessed, target })
}

/// The errors from walking each declaration as if it held a device lambda. The arguments have to ask for the host pass.
pub fn unreadable(arguments: &[String]) -> Result<String, String> {
    let Unit { session, preprocessed, target } = preprocess(arguments, &sema::has_builtin)?;
    let describe_all = |problems: Vec<Diagnostic>| problems.iter().map(|problem| describe(&session, problem)).collect();
    let outline = sema::settled_outline(&session, &preprocessed.tokens, target).map_err(describe_all)?;
    let arena = bumpalo::Bump::new();
    let mut tu = sema::Tu::new(&arena, &session, &preprocessed.tokens, &outline, target);
    let problems = outline.items.iter().filter_map(|(_, item)| {
        let exposed = Some(parse::ast::Span { start: item.span.start, end: item.span.end });
        sema::survey::explore(&mut tu, Question { exposed, wants_types: true, ..Question::default() }).err()
    });
    Ok(describe_all(problems.collect()))
}

/// A diagnostic and its notes, as lines of `file:line:column: message`.
pub fn describe(session: &Session, diagnostic: &Diagnostic) -> String {
    let notes = diagnostic.notes.iter().map(|note| (note.loc, &note.message));
    let lines = std::iter::once((diagnostic.loc, &diagnostic.message)).chain(notes).map(|(loc, message)| match loc {
        Some(loc) => {
            let (path, position) = session.sources.presumed(loc);
            format!("{}:{}:{}: {message}\n", path.display(), position.line, position.column)
        }
        None => format!("{message}\n"),
    });
    lines.collect()
}

fn parse_arch(text: &str) -> Option<Arch> {
    let (digits, suffix) = match text.split_at_checked(text.len().checked_sub(1)?)? {
        (digits, "a") => (digits, ArchSuffix::Specific),
        (digits, "f") => (digits, ArchSuffix::Family),
        _ => (text, ArchSuffix::None),
    };
    Some(Arch { sm: digits.parse().ok()?, suffix })
}

fn user_option(argument: &str) -> Option<PreprocessorOption> {
    match argument.split_at_checked(2)? {
        ("-I", folder) => Some(PreprocessorOption::Dir(folder.into())),
        ("-D", text) => Some(PreprocessorOption::Define(text.into())),
        ("-U", name) => Some(PreprocessorOption::Undefine(name.into())),
        _ => None,
    }
}

fn add_toolkit(options: &mut Vec<PreprocessorOption>, root: &Path, arch: Arch) -> Result<(u32, u32), String> {
    let folders = ["include", "include/cccl", "cuda_runtime/include", "cuda_nvcc/include", "cuda_cccl/include"];
    let folders: [PathBuf; 5] = folders.map(|folder| root.join(folder));
    let header = folders.iter().find_map(|folder| std::fs::read_to_string(folder.join("cuda_runtime_api.h")).ok());
    let number =
        header.and_then(|text| text.split_once("#define CUDART_VERSION")?.1.split_whitespace().next()?.parse().ok());
    let number: u32 = number.ok_or_else(|| format!("there is no CUDA toolkit in {}", root.display()))?;
    let (major, minor) = (number / 1000, number % 1000 / 10);
    let macros = format!(
        "__NVCC__ __CUDACC__ __WARPCC__ __NV_NO_HOST_COMPILER_CHECK _ALLOW_UNSUPPORTED_LIBCPP __CUDA_ARCH_LIST__={}0 \
         __CUDACC_VER_MAJOR__={major} __CUDACC_VER_MINOR__={minor} __CUDACC_VER_BUILD__=88 \
         __CUDA_API_VER_MAJOR__={major} __CUDA_API_VER_MINOR__={minor} __NVCC_DIAG_PRAGMA_SUPPORT__ \
         __CUDACC_DEVICE_ATOMIC_BUILTINS__ __CUDACC_EXTENDED_LAMBDA__ __CUDACC_RELAXED_CONSTEXPR__",
        arch.sm
    );
    options.splice(..0, macros.split(' ').map(|text| PreprocessorOption::Define(text.into())));
    options.extend(folders.map(PreprocessorOption::ToolkitDir));
    options.push(PreprocessorOption::Include("cuda_runtime.h".into()));
    Ok((major, minor))
}
