//! The host compiler, and which of the user's flags each of its jobs gets.

use super::step::Writing;
use crate::cli::{Language, Options, words};
use crate::host_compiler::{self, ClangCl};
use base::PrefixMap;
use compiler::PreprocessorOption as Pre;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use target::Triple;

const LINK_ONLY: &[&str] = &["-Wl,", "-l", "-L", "-shared", "-static", "-rdynamic", "-pie", "-no-pie", "-fuse-ld="];
const FOR_ASSEMBLER: &[&str] =
    &["-Wa,", "-m", "--target=", "--gcc-", "-B", "-gz", "-gsplit-dwarf", "-fintegrated-as", "-fno-integrated-as"];
/// With no other flags, no tool records the path of its output or names a file after it.
#[rustfmt::skip]
const BLIND_TO_OUTPUT: &[&str] = &[
    "-std", "-O", "-W", "-w", "-m", "-p", "-ansi", "--sysroot", "--target", "-g0", "-g1", "-g2", "-g3", "-gdwarf", "-ggdb",
    "-fno-", "-fPI", "-fpi", "-fopenmp", "-fvisibility", "-fstack-protector", "-fexceptions", "-ffast-math", "-fdiagnostics-color",
    "-ffile-prefix-map", "-fdebug-prefix-map", "-fmacro-prefix-map", "-l", "-L", "-shared", "-static", "-rdynamic", "-no-pie",
];
const PREFIX_MAPS: [&str; 3] = ["-ffile-prefix-map=", "-fmacro-prefix-map=", "-fdebug-prefix-map="];

type FromValue = fn(&OsStr) -> Pre;

const PREPROCESSOR_FLAGS: &[(&str, FromValue)] = &[
    ("-D", |value| Pre::Define(value.to_string_lossy().into())),
    ("-U", |value| Pre::Undefine(value.to_string_lossy().into())),
    ("-I", |value| Pre::Dir(value.into())),
    ("-isystem", |value| Pre::SystemDir(value.into())),
    ("-iquote", |value| Pre::QuoteDir(value.into())),
    ("-idirafter", |value| Pre::LastDir(value.into())),
    ("-include", |value| Pre::Include(value.into())),
    ("--include=", |value| Pre::Include(value.into())),
    ("-imacros", |value| Pre::Macros(value.into())),
    ("--imacros=", |value| Pre::Macros(value.into())),
];

#[derive(Clone)]
pub struct Host {
    pub compiler: PathBuf,
    /// Those that came through `-Xcompiler`, which our own preprocessor has to obey too.
    pub preprocessor: Vec<Pre>,
    flags: Vec<OsString>,
    link_only: Vec<OsString>,
}

impl Host {
    pub fn new(options: &Options, triple: &Triple) -> Result<Host, String> {
        let compiler = host_compiler::choose(options.host_compiler.as_deref(), triple);
        let mut host = Host { compiler, preprocessor: Vec::new(), flags: Vec::new(), link_only: Vec::new() };
        if let Some(ClangCl { program, toolset }) = host_compiler::in_place_of_cl(&host.compiler)? {
            host.compiler = program;
            host.flags.extend(toolset.map(|folder| hostcc::marked(words::join("/vctoolsdir", folder))));
        }
        if let Some(target) = options.target.as_ref().filter(|_| host.name().contains("clang")) {
            host.flags.push(format!("--target={target}").into());
        }
        let mut rest = options.host_flags.iter().cloned();
        while let Some(word) = rest.next() {
            let known =
                PREPROCESSOR_FLAGS.iter().find_map(|(name, read)| Some((words::strip_prefix(&word, name)?, read)));
            match known.filter(|_| word != "-include-pch") {
                Some((value, read)) if value.is_empty() => {
                    host.preprocessor.extend(rest.next().map(|value| read(&value)))
                }
                Some((value, read)) => host.preprocessor.push(read(value)),
                None if word == "-Xlinker" => host.link_only.extend([word].into_iter().chain(rest.next())),
                None if words::starts_with_any(&word, &["-X"]) => {
                    host.flags.extend([word].into_iter().chain(rest.next()))
                }
                None if words::starts_with_any(&word, LINK_ONLY) => host.link_only.push(word),
                // Every compiler that has this dialect knows its draft name, but clang before 17 knows no other.
                None if word == "-std=c++23" => host.flags.push("-std=c++2b".into()),
                None if word == "-std=gnu++23" => host.flags.push("-std=gnu++2b".into()),
                None => host.flags.push(word),
            }
        }
        Ok(host)
    }

    /// The flags, if one of them only asks the compiler about itself. Builds learn the host compiler's version by
    /// passing those with a source that does not exist.
    pub fn query(&self) -> Option<&[OsString]> {
        const QUERIES: [&str; 4] = ["--version", "-dumpversion", "-dumpfullversion", "-dumpmachine"];
        self.flags.iter().any(|flag| QUERIES.iter().any(|query| flag == query)).then_some(&self.flags)
    }

    fn name(&self) -> String {
        self.compiler.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// A `-std` of the other language is left out.
    pub fn compile_flags(&self, language: Language) -> Vec<OsString> {
        let is_c = matches!(language, Language::C | Language::PreprocessedC);
        let fits = |flag: &&OsString| match flag.to_str().and_then(|flag| flag.strip_prefix("-std=")) {
            Some(standard) => language != Language::Assembly && standard.contains("++") != is_c,
            // warpcc's own preprocessor obeys these.
            None => language != Language::Cuda || !["-P", "-dM", "-v"].iter().any(|own| flag == own),
        };
        self.flags.iter().filter(fits).cloned().collect()
    }

    pub fn assembler_flags(&self) -> Vec<OsString> {
        let mut chosen = Vec::new();
        let mut rest = self.flags.iter().cloned();
        while let Some(flag) = rest.next() {
            match flag.to_str() {
                Some("-Xassembler" | "-B" | "-target") => chosen.extend([flag].into_iter().chain(rest.next())),
                Some("-mllvm") => drop(rest.next()),
                _ if words::starts_with_any(&flag, FOR_ASSEMBLER) => chosen.push(flag),
                _ => {}
            }
        }
        chosen
    }

    pub fn link_only_flags(&self) -> &[OsString] {
        &self.link_only
    }

    pub fn link_flags(&self) -> Vec<OsString> {
        let shared = self.flags.iter().filter(|flag| !words::starts_with_any(flag, &["-std="]));
        shared.chain(&self.link_only).cloned().collect()
    }

    /// What `gcc` and `clang` leave out of a link, unlike `g++` and `clang++`.
    pub fn cxx_libraries(&self) -> &'static [&'static str] {
        if self.name().contains("++") { &[] } else { &["-lstdc++", "-lm"] }
    }

    /// How a call with the user's flags and `others` has to write its output.
    pub fn writing<'a>(&'a self, others: impl IntoIterator<Item = &'a OsString>) -> Writing {
        let is_blind = |flag: &OsString| {
            flag == "-g"
                || hostcc::unmarked(flag).is_some_and(|own| !words::starts_with_any(own, &["/Z", "-Z", "/F", "-F"]))
                || words::starts_with_any(flag, BLIND_TO_OUTPUT) && !words::starts_with_any(flag, &["-Wl,", "-Wa,"])
        };
        if self.flags.iter().chain(others).all(is_blind) { Writing::Staged } else { Writing::InPlace }
    }

    pub fn has_flag(&self, prefixes: &[&str]) -> bool {
        self.flags.iter().any(|flag| words::starts_with_any(flag, prefixes))
    }

    pub fn value_of(&self, prefix: &str) -> Option<&OsStr> {
        self.flags.iter().rev().find_map(|flag| words::strip_prefix(flag, prefix))
    }

    /// Has `file` go by `name` in macros and debug data.
    pub fn rename(&mut self, file: &Path, name: &str) {
        self.flags.push([PREFIX_MAPS[0].as_ref(), file.as_os_str(), "=".as_ref(), name.as_ref()].into_iter().collect());
    }

    /// For macros, and for debug data.
    pub fn prefix_maps(&self) -> (PrefixMap, PrefixMap) {
        let [both, macros, debug] = PREFIX_MAPS;
        (self.prefix_map(&[both, macros]), self.prefix_map(&[both, debug]))
    }

    fn prefix_map(&self, names: &[&str]) -> PrefixMap {
        PrefixMap(self.flags.iter().filter_map(|flag| prefix_pair(flag, names)).collect())
    }

    pub fn debug_name(&self, path: &Path) -> PathBuf {
        self.prefix_maps().1.apply(path)
    }

    /// What tells a file from all others of the build: its whole path, unless a prefix map hides the folder.
    pub fn file_name(&self, path: &Path) -> PathBuf {
        self.prefix_map(&PREFIX_MAPS).apply(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
    }

    /// The flags, less the folders that prefix maps hide.
    pub fn flags_without_folders(&self) -> Vec<OsString> {
        let hide = |flag: &OsString| prefix_pair(flag, &PREFIX_MAPS).map_or_else(|| flag.clone(), |(_, new)| new);
        self.flags.iter().map(hide).collect()
    }
}

/// As in GCC, the old prefix may have an `=` in it.
fn prefix_pair(flag: &OsStr, names: &[&str]) -> Option<(OsString, OsString)> {
    let pair = names.iter().find_map(|name| words::strip_prefix(flag, name))?.as_encoded_bytes();
    let at = pair.iter().rposition(|&byte| byte == b'=')?;
    Some((system::os_str(&pair[..at]).into(), system::os_str(&pair[at + 1..]).into()))
}

pub fn spell(options: &[Pre]) -> Vec<OsString> {
    let spell_one = |option: &Pre| match option {
        Pre::Define(text) => vec![words::join("-D", text)],
        Pre::Undefine(name) => vec![words::join("-U", name)],
        Pre::Dir(dir) | Pre::ToolkitDir(dir) => vec![words::join("-I", dir)],
        Pre::SystemDir(dir) | Pre::ToolkitSystemDir(dir) => vec!["-isystem".into(), dir.into()],
        Pre::QuoteDir(dir) => vec!["-iquote".into(), dir.into()],
        Pre::LastDir(dir) => vec!["-idirafter".into(), dir.into()],
        Pre::Include(file) => vec!["-include".into(), file.into()],
        Pre::Macros(file) => vec!["-imacros".into(), file.into()],
    };
    options.iter().flat_map(spell_one).collect()
}
