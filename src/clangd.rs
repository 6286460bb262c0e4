//! `warpcc clangd BUILD`: a build's compilation database, with clang's flags in place of nvcc's.

use crate::cli::{self, words};
use crate::plan::Planner;
use crate::report::Reporter;
use compiler::{Failed, PreprocessorOption as Pre};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const DATABASE: &str = "compile_commands.json";
const USAGE: &str = "\
Usage:
  warpcc clangd BUILD   write compile_commands.json here, from the one in the folder BUILD
";

/// What clang lacks to read the toolkit's headers as nvcc does. It searches their folder last.
const HEADERS: [(&str, &str); 2] = [
    (PRELUDE, "#undef __managed__\n#define __managed__ __device__\n"),
    // clang's own headers include it, and a toolkit need not have cuRAND.
    ("curand_mtgp32_kernel.h", ""),
];
const PRELUDE: &str = "warpcc_for_clangd.h";

#[derive(Deserialize, Serialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    #[serde(skip_serializing)]
    command: Option<String>,
    #[serde(default)]
    arguments: Vec<String>,
}

pub fn command(arguments: &[OsString]) -> Result<(), Failed> {
    let report = Reporter::new();
    match arguments {
        [flag] if flag == "--help" || flag == "-h" => crate::print(USAGE),
        [build] => convert(build.as_ref(), &report).map_err(|why| report.error(why)),
        _ => Err(report.error(format!("name the build folder\n{USAGE}"))),
    }
}

fn convert(build: &Path, report: &Reporter) -> Result<(), String> {
    let source = build.join(DATABASE);
    let unreadable = |why: &dyn std::fmt::Display| format!("cannot read {}: {why}", source.display());
    let advice = |error| unreadable(&format!("{error}; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"));
    let mut entries: Vec<Entry> =
        serde_json::from_slice(&std::fs::read(&source).map_err(advice)?).map_err(|it| unreadable(&it))?;
    let (here, build) = (system::file::canonical(".".as_ref()), system::file::canonical(build));
    let (here, build) = (here.map_err(|it| unreadable(&it))?, build.map_err(|it| unreadable(&it))?);
    if here == build {
        return Err(format!("this would replace the build's own {DATABASE}; run it in the project's top folder"));
    }
    let headers = build.join("clangd-include");
    for entry in &mut entries {
        if let Some(command) = entry.command.as_deref().filter(|_| entry.arguments.is_empty()) {
            let words = words::NATIVE.split(command.as_bytes());
            let words = words.ok_or_else(|| unreadable(&"a command has unbalanced quotes"))?;
            entry.arguments = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        }
        if entry.file.extension() == Some("cu".as_ref()) || entry.arguments.windows(2).any(|pair| pair == ["-x", "cu"])
        {
            entry.arguments =
                for_clang(entry, &headers, report).map_err(|why| format!("{}: {why}", entry.file.display()))?;
        }
    }
    let write = || {
        std::fs::create_dir_all(&headers)?;
        HEADERS.iter().try_for_each(|(name, text)| std::fs::write(headers.join(name), text))?;
        // It may be a link to the build's own.
        _ = std::fs::remove_file(here.join(DATABASE));
        std::fs::write(here.join(DATABASE), serde_json::to_vec_pretty(&entries)?)
    };
    write().map_err(|error: std::io::Error| format!("cannot write {DATABASE} and its headers: {error}"))
}

fn for_clang(entry: &Entry, headers: &Path, report: &Reporter) -> Result<Vec<String>, String> {
    // Options files are named from there.
    std::env::set_current_dir(&entry.directory).map_err(|error| error.to_string())?;
    let options = cli::read(&entry.arguments.iter().skip(1).map(OsString::from).collect::<Vec<_>>())?;
    let toolkit =
        Planner::new(&options, report).ok().and_then(|planner| planner.toolkit).ok_or("there is no toolkit for it")?;
    let fixed = "clang++ -xcuda --cuda-host-only -nocudalib --no-cuda-version-check -Wno-unknown-cuda-version";
    let mut flags: Vec<OsString> = fixed.split(' ').map(OsString::from).collect();
    flags.push(words::join("--cuda-path=", toolkit.root.as_os_str()));
    flags.extend(options.relocatable.then(|| "-fgpu-rdc".into()));
    let shapes_code =
        |flag: &&OsString| words::starts_with_any(flag, &["-std=", "-D", "-U", "-I", "-fopenmp", "-march="]);
    flags.extend(options.host_flags.iter().filter(shapes_code).cloned());
    let own = [Pre::LastDir(headers.into()), Pre::Include(headers.join(PRELUDE))];
    let libraries = toolkit.include_dirs.iter().chain(&toolkit.cccl_dir).cloned().map(Pre::SystemDir);
    for option in own.into_iter().chain(options.preprocessor.iter().cloned()).chain(libraries) {
        let (flag, value): (&str, OsString) = match option {
            Pre::Define(text) => ("-D", text.into()),
            Pre::Undefine(name) => ("-U", name.into()),
            Pre::QuoteDir(dir) => ("-iquote", dir.into()),
            Pre::Dir(dir) | Pre::ToolkitDir(dir) => ("-I", dir.into()),
            Pre::SystemDir(dir) | Pre::ToolkitSystemDir(dir) => ("-isystem", dir.into()),
            Pre::LastDir(dir) => ("-idirafter", dir.into()),
            Pre::Include(file) => ("-include", file.into()),
            Pre::Macros(file) => ("-imacros", file.into()),
        };
        flags.extend([flag.into(), value]);
    }
    flags.extend(["-c".into(), entry.file.clone().into()]);
    flags
        .into_iter()
        .map(|flag| flag.into_string().map_err(|flag| format!("{} is not UTF-8", flag.display())))
        .collect()
}
