//! The device link, the host link and archives.

use super::objects::Contents;
use super::step::{Call, Cubin, DeviceLink, Step};
use super::{Planner, with_suffix};
use crate::cli::{Input, Language, Options, Runtime, Stage, words};
use crate::compile::Failed;
use crate::toolkit::Toolkit;
use base::Arch;
use std::collections::{BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const SYSTEM_LIBRARIES: [&str; 3] = ["-lrt", "-lpthread", "-ldl"];

/// Reads the objects and archives that the command line names, directly or with `-l`.
pub fn survey(options: &Options) -> Vec<Contents> {
    let files = options.inputs.iter().filter_map(|input| match input {
        Input::File(path, language) => super::language_of(options, path, *language).is_none().then(|| path.clone()),
        Input::Library(name) if name == "cudadevrt" => None,
        Input::Library(name) => {
            let archive = words::strip_prefix(name, ":")
                .map_or_else(|| with_suffix(words::join("lib", name).as_ref(), "a"), PathBuf::from);
            options.library_dirs.iter().map(|dir| dir.join(&archive)).find(|path| path.exists())
        }
        Input::LinkWord(_) => None,
    });
    files.map(|path| Contents::of(&path)).collect()
}

pub fn library_dir_flags(toolkit: &Toolkit) -> Vec<OsString> {
    toolkit.library_dirs.iter().map(|dir| words::join("-L", dir)).collect()
}

impl Planner<'_> {
    /// In `inputs` each source has been replaced by its object; `fresh_modules` are those of them with device code.
    pub(super) fn link(&self, inputs: &[Input], fresh_modules: &[PathBuf], output: &Path) -> Result<Vec<Step>, Failed> {
        let options = self.options;
        if options.device_link && options.stage != Stage::Archive {
            return Ok(vec![self.device_link(fresh_modules, output)?]);
        }
        let links_device_code = match options.stage {
            Stage::Archive => options.device_link,
            _ => !options.no_device_link && (!fresh_modules.is_empty() || self.has_unlinked_modules()),
        };
        let linked_object = links_device_code.then(|| self.scratch.join("a_dlink.o"));
        let mut steps = Vec::new();
        if let Some(object) = &linked_object {
            steps.push(self.device_link(fresh_modules, object)?);
        }
        let inputs: Vec<_> =
            linked_object.into_iter().map(|path| Input::File(path, None)).chain(inputs.iter().cloned()).collect();
        steps.push(Step::Tool(if options.stage == Stage::Archive {
            self.archive(&inputs, output)
        } else {
            self.host_link(&inputs, output)?
        }));
        Ok(steps)
    }

    fn has_unlinked_modules(&self) -> bool {
        let linked: HashSet<_> = self.objects.iter().flat_map(|object| &object.linked_modules).collect();
        self.objects.iter().flat_map(|object| &object.modules).any(|module| !linked.contains(module))
    }

    fn archive(&self, inputs: &[Input], output: &Path) -> Call {
        let members =
            inputs.iter().filter_map(|input| if let Input::File(path, _) = input { Some(path) } else { None });
        let archiver = self.options.archiver.clone().unwrap_or_else(|| "ar".into());
        Call::new(archiver).args(&self.options.archiver_flags).arg("qcsD").staged(output).args(members)
    }

    fn host_link(&self, inputs: &[Input], output: &Path) -> Result<Call, Failed> {
        let options = self.options;
        let call =
            Call::new(&self.host.compiler).args(self.host.link_flags()).args(options.shared.then_some("-shared"));
        let mut versioned = Vec::new();
        let spelled: Vec<OsString> = inputs.iter().map(|input| self.link_word(input, &mut versioned)).collect();
        let user_dirs = options.library_dirs.iter().map(|dir| words::join("-L", dir));
        if options.partial_link {
            return Ok(call.args(["-r", "-nostdlib"]).args(spelled).args(user_dirs).arg("-o").staged(output));
        }
        let runtimes: Vec<_> =
            self.runtimes()?.iter().map(|name| self.library_word(name.as_ref(), &mut versioned)).collect();
        let mut call = call.arg("-Wl,--start-group").args(spelled).args(user_dirs);
        call = call.args(self.toolkit.iter().flat_map(library_dir_flags)).args(runtimes).args(SYSTEM_LIBRARIES);
        call = call.args(self.host.cxx_libraries()).arg("-Wl,--end-group");
        for dir in versioned.into_iter().collect::<BTreeSet<_>>() {
            call = call.args(["-Wl,--enable-new-dtags", "-Xlinker", "-rpath", "-Xlinker"]).arg(dir);
        }
        Ok(call.arg("-o").staged(output))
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
        let wheel = self.toolkit.as_ref().filter(|toolkit| toolkit.is_from_wheels());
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
            None if !has_static => Some("cudart"),
            Some(Runtime::Static) | None => Some("cudart_static"),
        };
        Ok(self.device_runtime().into_iter().chain(runtime).collect())
    }

    fn device_runtime(&self) -> Option<&'static str> {
        let is_there = self.toolkit.as_ref().is_some_and(|toolkit| toolkit.library("libcudadevrt.a").is_some());
        (is_there && !self.options.no_device_runtime).then_some("cudadevrt")
    }

    fn device_link(&self, fresh_modules: &[PathBuf], output: &Path) -> Result<Step, Failed> {
        let scratch = self.scratch.join("a_dlink");
        let modules_file = with_suffix(&scratch, "modules");
        let old_modules = self.objects.iter().filter(|object| object.has_device_code()).map(|object| &object.path);
        let modules: Vec<_> = fresh_modules.iter().chain(old_modules).collect();
        let (real_archs, virtual_arch) = self.linked_archs(!fresh_modules.is_empty());
        let (mut cubins, mut list_modules) = (Vec::new(), None);
        if !modules.is_empty() {
            let nvlink = self.nvlink(&modules)?;
            let listing = words::join("--register-link-binaries=", &modules_file);
            for arch in real_archs {
                let file = with_suffix(&scratch, &format!("sm_{arch}.cubin"));
                let call = nvlink.clone().arg(format!("--arch=sm_{arch}")).args(cubins.is_empty().then_some(&listing));
                cubins.push(Cubin { arch, call: call.arg("-o").arg(&file), file });
            }
            list_modules = cubins.is_empty().then(|| nvlink.arg(format!("--arch=compute_{virtual_arch}")).arg(listing));
        }
        let stage = self.options.stage.min(Stage::Object);
        if stage == Stage::Cubin && cubins.len() != 1 {
            return Err(self.report.error("a cubin needs exactly one sm_NN and relocatable device code"));
        }
        let registration_file = with_suffix(&scratch, "c");
        let machine_flags = self.host.assembler_flags();
        let protection = self
            .host
            .compile_flags(Language::C)
            .into_iter()
            .filter(|flag| words::starts_with_any(flag, &["-fcf-protection"]));
        let compile =
            Call::new(&self.host.compiler).args(machine_flags).args(protection).args(["-O1", "-fPIC", "-c", "-x", "c"]);
        Ok(Step::DeviceLink(Box::new(DeviceLink {
            cubins,
            list_modules,
            modules_file,
            packing: self.packing(with_suffix(&scratch, "fatbin"), "".as_ref(), false),
            stage,
            output: output.to_owned(),
            compile: compile.arg(&registration_file).arg("-o").staged(output),
            registration_file,
        })))
    }

    /// A link that names no architecture takes those that its objects were compiled for.
    fn linked_archs(&self, has_sources: bool) -> (BTreeSet<Arch>, Arch) {
        let default = self.assembler.version.default_arch();
        let first = self.objects.iter().find(|object| !object.modules.is_empty());
        match first.filter(|_| !self.archs_are_named && !has_sources) {
            Some(object) => (object.real_archs.clone(), object.virtual_archs.last().copied().unwrap_or(default)),
            None => (self.gpus.real_archs(), self.gpus.passes.keys().last().copied().unwrap_or(default)),
        }
    }

    fn nvlink(&self, modules: &[&PathBuf]) -> Result<Call, Failed> {
        let toolkit = self.toolkit.as_ref().ok_or_else(|| self.missing_toolkit())?;
        let (version, root) = (toolkit.version, toolkit.root.display());
        let program = toolkit.nvlink.as_ref().ok_or_else(|| {
            self.report.error(format!(
                "separate compilation needs nvlink, and CUDA {version} at {root} has none (the wheels before 13.0 lack it); \
                 use a full toolkit, or run `warpcc toolkit install`"
            ))
        })?;
        let call = Call::new(program).arg("-m64").arg(format!("-cpu-arch={}", self.triple.nvlink_name()));
        let libraries = self.device_runtime().map(|name| format!("-l{name}"));
        Ok(call.args(&self.options.nvlink_flags).args(modules).args(library_dir_flags(toolkit)).args(libraries))
    }
}
