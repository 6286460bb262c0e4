//! The host link and archives.

use super::Planner;
use super::device_link::Module;
use super::objects::Contents;
use super::step::{Call, Step, Writing};
use crate::cli::{Input, Runtime, Stage, words};
use compiler::Failed;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use target::System;
use toolkit::Toolkit;

const SYSTEM_LIBRARIES: [&str; 3] = ["-lrt", "-lpthread", "-ldl"];

pub fn library_dir_flags(toolkit: &Toolkit) -> Vec<OsString> {
    toolkit.library_dirs.iter().map(|dir| words::join("-L", dir)).collect()
}

impl Planner<'_> {
    /// In `inputs` each source has been replaced by its object; `fresh_modules` are those of them with device code.
    pub(super) fn link(&self, inputs: &[Input], fresh_modules: &[Module], output: &Path) -> Result<Vec<Step>, Failed> {
        let options = self.options;
        if options.device_link && options.stage != Stage::Archive {
            return Ok(vec![self.device_link(fresh_modules, output)?]);
        }
        let links_device_code = match options.stage {
            Stage::Archive => options.device_link,
            _ if options.no_device_link => false,
            _ if options.partial_link && self.linked_gpus().real_archs().is_empty() => false,
            _ => !fresh_modules.is_empty() || self.has_unlinked_modules(),
        };
        // nvlink reads only the first fatbin of an object, so under `-r` this one, which has all the code, comes first.
        let linked_object =
            links_device_code.then(|| self.scratch.join("a_dlink").with_extension(self.suffixes().object));
        let mut steps = Vec::new();
        if let Some(object) = &linked_object {
            steps.push(self.device_link(fresh_modules, object)?);
        }
        let inputs: Vec<_> =
            linked_object.into_iter().map(|path| Input::File(path, None)).chain(inputs.iter().cloned()).collect();
        let has_modules = !fresh_modules.is_empty() || self.objects.iter().any(Contents::has_modules);
        let call = match options.stage {
            Stage::Archive => self.archive(&inputs, output),
            _ => self.host_link(&inputs, has_modules, output, &mut steps)?,
        };
        steps.push(Step::Tool(call));
        Ok(steps)
    }

    /// Linux's `ar` makes no index of other systems' objects, so theirs is looked for beside their compiler.
    pub(super) fn archiver(&self) -> PathBuf {
        let compiler = &self.host.compiler;
        let name = compiler.file_name().unwrap_or_default().to_string_lossy();
        let prefix =
            ["clang", "g++", "gcc", "c++"].iter().find_map(|it| Some(name.split_once(it)?.0)).unwrap_or_default();
        let beside = [format!("{prefix}ar"), "llvm-ar".into(), "ar".into()].map(|name| compiler.with_file_name(name));
        let exists = |path: &PathBuf| match path.components().count() {
            1 => system::file::on_path(path).is_some(),
            _ => system::file::program_at(path).is_some(),
        };
        let own = || beside.into_iter().filter(|_| self.triple.system == System::Windows).find(exists);
        self.options.archiver.clone().or_else(own).unwrap_or_else(|| "ar".into())
    }

    fn archive(&self, inputs: &[Input], output: &Path) -> Call {
        let members =
            inputs.iter().filter_map(|input| if let Input::File(path, _) = input { Some(path) } else { None });
        // A thin archive holds the paths from its own folder to its members.
        let writing = if self.options.archiver_flags.is_empty() { Writing::Staged } else { Writing::InPlace };
        Call::new(self.archiver())
            .args(&self.options.archiver_flags)
            .arg(if cfg!(target_os = "macos") { "qcs" } else { "qcsD" })
            .writes(output, writing)
            .args(members)
    }

    fn host_link(
        &self,
        inputs: &[Input],
        has_modules: bool,
        output: &Path,
        steps: &mut Vec<Step>,
    ) -> Result<Call, Failed> {
        let options = self.options;
        if self.links_for_microsofts_abi() {
            return self.microsoft_link(inputs, output, steps);
        }
        let call =
            Call::new(&self.host.compiler).args(self.host.link_flags()).args(options.shared.then_some("-shared"));
        let link_words = inputs.iter().filter_map(|it| if let Input::LinkWord(word) = it { Some(word) } else { None });
        let writing = self.host.writing(link_words.chain(self.host.link_only_flags()));
        let mut versioned = Vec::new();
        let spelled: Vec<OsString> = inputs.iter().map(|input| self.link_word(input, &mut versioned)).collect();
        let user_dirs = options.library_dirs.iter().map(|dir| words::join("-L", dir));
        if options.partial_link {
            return Ok(call.args(["-r", "-nostdlib"]).args(spelled).args(user_dirs).arg("-o").writes(output, writing));
        }
        let toolkit = self.toolkit.as_ref().map(|own| self.toolkit_with_libraries(own));
        let dirs = user_dirs.chain(toolkit.iter().flat_map(library_dir_flags));
        if self.triple.system != System::Linux {
            let call = call.args(spelled).args(dirs).args(self.foreign_runtime(has_modules, steps)?);
            return Ok(call.args(self.host.cxx_libraries()).arg("-o").writes(output, writing));
        }
        let runtimes: Vec<_> =
            self.runtimes()?.iter().map(|name| self.library_word(name.as_ref(), &mut versioned)).collect();
        let mut call = call.arg("-Wl,--start-group").args(spelled).args(dirs).args(runtimes).args(SYSTEM_LIBRARIES);
        call = call.args(self.host.cxx_libraries()).arg("-Wl,--end-group");
        for dir in versioned.into_iter().collect::<BTreeSet<_>>() {
            call = call.args(["-Wl,--enable-new-dtags", "-Xlinker", "-rpath", "-Xlinker"]).arg(dir);
        }
        Ok(call.arg("-o").writes(output, writing))
    }

    fn link_word(&self, input: &Input, run_dirs: &mut Vec<PathBuf>) -> OsString {
        match input {
            Input::File(path, _) => path.into(),
            Input::Library(name) => self.library_word(name, run_dirs),
            Input::LinkWord(word) => word.clone(),
        }
    }

    /// The loader knows nothing of a wheel's folders, so those that a shared library comes from go in `run_dirs`.
    fn library_word(&self, name: &OsStr, run_dirs: &mut Vec<PathBuf>) -> OsString {
        let is_elsewhere = self.device_toolkit().map(|it| &it.root) != self.toolkit.as_ref().map(|it| &it.root);
        if let Some(archive) = self.device_runtime().filter(|_| name == "cudadevrt" && is_elsewhere) {
            return archive.into();
        }
        // `cudart.lib` is no import library.
        let is_runtime = name == "cudart" && self.triple.system == System::Windows;
        let toolkit = self.toolkit.as_ref().filter(|_| is_runtime);
        if let Some(library) = toolkit.and_then(|own| self.toolkit_with_libraries(own).dll("cudart")) {
            return library.into();
        }
        let wheel = self.toolkit.as_ref().filter(|it| it.is_from_wheels() && self.triple.system == System::Linux);
        let Some(file) = wheel.and_then(|toolkit| toolkit.versioned_library(name.to_str()?)) else {
            return words::join("-l", name);
        };
        run_dirs.extend(file.parent().map(Path::to_owned));
        let is_linked = wheel.is_some_and(|toolkit| toolkit.library(&format!("lib{}.so", name.display())).is_some());
        if is_linked { words::join("-l", name) } else { words::join("-l:", file.file_name().unwrap_or_default()) }
    }

    fn runtimes(&self) -> Result<Vec<&'static str>, Failed> {
        let Some(toolkit) = &self.toolkit else { return Ok(Vec::new()) };
        let has_static = toolkit.library("libcudart_static.a").is_some();
        let runtime = match self.options.runtime {
            Some(Runtime::Static) if !has_static && !self.options.dry_run => {
                let root = toolkit.root.display();
                return Err(self
                    .report
                    .error(format!("the toolkit at {root} has no static runtime; use -cudart shared")));
            }
            Some(Runtime::None) => None,
            Some(Runtime::Shared) => Some("cudart"),
            Some(Runtime::Hybrid) | None if !has_static => Some("cudart"),
            Some(Runtime::Static | Runtime::Hybrid) | None => Some("cudart_static"),
        };
        Ok(self.device_runtime().map(|_| "cudadevrt").into_iter().chain(runtime).collect())
    }
}
