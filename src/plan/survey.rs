//! Finds and reads the inputs of a link that exist already.

use super::host::Host;
use super::objects::Contents;
use super::with_suffix;
use crate::cli::{Input, Language, Options, words};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use target::System;
use toolkit::Toolkit;

/// GNU ld searches it, though the compiler does not say so.
const LOCAL_LIBRARIES: &str = "usr/local/lib";

#[derive(Default)]
pub struct Survey {
    pub objects: Vec<Contents>,
    /// The `-l` names that have not been found so far.
    missing: Vec<OsString>,
    is_for_windows: bool,
}

impl Survey {
    /// The files that the command line names, directly or with `-l` and `-L`.
    pub fn of(options: &Options, system: System) -> Survey {
        let mut survey = Survey { is_for_windows: system == System::Windows, ..Survey::default() };
        let dirs = named_dirs(options);
        for input in &options.inputs {
            match input {
                Input::File(path, language) => match super::language_of(options, path, *language) {
                    None => survey.objects.push(Contents::of(path)),
                    Some(Language::Cubin | Language::Fatbin) => survey.objects.push(Contents::of_device_code(path)),
                    Some(_) => {}
                },
                Input::Library(name) if name == "cudadevrt" => {}
                Input::Library(name) => survey.look_for(name, &dirs),
                Input::LinkWord(_) => {}
            }
        }
        survey
    }

    /// Adds the archives that the host link will find without being told where. They choose no toolkit.
    pub fn search_default_dirs(&mut self, toolkit: Option<&Toolkit>, options: &Options, host: &Host) {
        if self.missing.is_empty() {
            return;
        }
        let mut dirs = toolkit.map(|toolkit| toolkit.library_dirs.clone()).unwrap_or_default();
        dirs.extend(std::env::var_os("LIBRARY_PATH").iter().flat_map(std::env::split_paths));
        dirs.extend(compiler_dirs(host));
        dirs.push(options.toolkit.sysroot.as_deref().unwrap_or("/".as_ref()).join(LOCAL_LIBRARIES));
        let is_static = options.inputs.iter().any(|it| matches!(it, Input::LinkWord(word) if word == "-static"));
        let known = self.objects.len();
        for name in std::mem::take(&mut self.missing) {
            let is_shared = |dir: &PathBuf| !is_static && dir.join(file_name(&name, "so")).is_file();
            let is_file_name = words::starts_with_any(&name, &[":"]);
            self.look_for(
                &name,
                &dirs[..dirs.iter().position(is_shared).filter(|_| !is_file_name).unwrap_or(dirs.len())],
            );
        }
        self.objects[known..].iter_mut().for_each(|object| object.version = None);
    }

    fn look_for(&mut self, name: &OsStr, dirs: &[PathBuf]) {
        let mut names = vec![file_name(name, "a")];
        if self.is_for_windows {
            names.extend([with_suffix(name.as_ref(), "lib"), file_name(name, "lib")]);
        }
        match dirs.iter().flat_map(|dir| names.iter().map(|name| dir.join(name))).find(|path| path.is_file()) {
            Some(archive) => self.objects.push(Contents::of(&archive)),
            None => self.missing.push(name.to_owned()),
        }
    }
}

fn file_name(library: &OsStr, suffix: &str) -> PathBuf {
    let usual = || with_suffix(words::join("lib", library).as_ref(), suffix);
    words::strip_prefix(library, ":").map_or_else(usual, PathBuf::from)
}

/// `-L` may also have gone to the linker through `-Xcompiler`, `-Xlinker` or `-Wl,`.
fn named_dirs(options: &Options) -> Vec<PathBuf> {
    let link_words =
        options.inputs.iter().filter_map(|input| if let Input::LinkWord(word) = input { Some(word) } else { None });
    let split = |word: &OsString| match word.to_str().and_then(|word| word.strip_prefix("-Wl,")) {
        Some(list) => list.split(',').map(OsString::from).collect(),
        None => vec![word.clone()],
    };
    let mut rest = options.host_flags.iter().chain(link_words).flat_map(split).filter(|word| word != "-Xlinker");
    let mut dirs = options.library_dirs.clone();
    while let Some(word) = rest.next() {
        match words::strip_prefix(&word, "-L") {
            Some(dir) if dir.is_empty() => dirs.extend(rest.next().map(PathBuf::from)),
            dir => dirs.extend(dir.map(PathBuf::from)),
        }
    }
    dirs
}

fn compiler_dirs(host: &Host) -> Vec<PathBuf> {
    let mut command = Command::new(&host.compiler);
    command.args(host.compile_flags(Language::Assembly)).arg("-print-search-dirs").env("LC_ALL", "C");
    let answer = crate::exec::process::run(command.stdout(Stdio::piped()).stderr(Stdio::null()));
    let answer = answer.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    let list = answer.lines().find_map(|line| line.strip_prefix("libraries: ="));
    list.into_iter().flat_map(std::env::split_paths).filter(|dir| Path::is_dir(dir)).collect()
}
