//! The device link.

use super::gpu::Selection;
use super::link::library_dir_flags;
use super::objects::Contents;
use super::step::{Call, Cubin, DeviceLink, Preparation, Step, Writing};
use super::{Planner, with_suffix};
use crate::cli::{Language, Stage, words};
use compiler::Failed;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use target::{DebugInfo, System};
use toolkit::Toolkit;

/// An object with relocatable device code that this command compiles.
pub struct Module {
    pub object: PathBuf,
    pub language: Language,
}

impl Planner<'_> {
    pub(super) fn has_unlinked_modules(&self) -> bool {
        let linked: HashSet<_> = self.objects.iter().flat_map(|object| &object.linked_modules).collect();
        self.objects.iter().flat_map(|object| &object.modules).any(|module| !linked.contains(module))
    }

    pub(super) fn device_toolkit(&self) -> Option<&Toolkit> {
        self.device_linker.as_ref().or(self.toolkit.as_ref())
    }

    /// A link that names no architecture, and compiles no CUDA, takes those of its first relocatable object.
    pub(super) fn linked_gpus(&self) -> Selection {
        let first = self.objects.iter().find(|object| !object.archs.passes.is_empty());
        let has_cuda = super::files(self.options).any(|(_, language)| language == Some(Language::Cuda));
        first.filter(|_| !self.archs_are_named && !has_cuda).map_or(&self.gpus, |object| &object.archs).clone()
    }

    pub(super) fn device_link(&self, fresh: &[Module], output: &Path) -> Result<Step, Failed> {
        let (options, scratch) = (self.options, self.scratch.join("a_dlink"));
        let modules_file = with_suffix(&scratch, "modules");
        let mut preparations = Vec::new();
        let fresh_contents: Vec<_> =
            fresh.iter().map(|it| Contents { path: it.object.clone(), ..Contents::default() }).collect();
        let inputs = fresh_contents.iter().chain(self.objects.iter().filter(|object| object.has_modules()));
        let mut prepare = |(index, object): (usize, &Contents)| {
            let copy = self.readable_copy(object, &with_suffix(&scratch, &index.to_string()));
            copy.map_or_else(
                || object.path.clone(),
                |(preparation, copy)| {
                    preparations.push(preparation);
                    copy
                },
            )
        };
        let modules: Vec<_> = inputs.clone().enumerate().map(&mut prepare).collect();
        let mut link_time = None;
        let (gpus, mut cubins, mut list_modules) = (self.linked_gpus(), Vec::new(), None);
        let has_tools = self.device_toolkit().is_none_or(|toolkit| toolkit.ptxas.is_some());
        let is_listed_here = !has_tools && gpus.real_archs().is_empty();
        if !modules.is_empty() && !is_listed_here {
            let device_runtime =
                self.device_runtime().filter(|_| !options.partial_link).map(|path| match self.triple.system {
                    System::Linux => "-lcudadevrt".into(),
                    _ => prepare((modules.len(), &Contents { path, is_archive: true, ..Contents::default() })),
                });
            let toolkit = self.device_toolkit().ok_or_else(|| self.missing_toolkit())?;
            let linker = |modules| self.nvlink(toolkit, modules).map(|call| call.args(&device_runtime));
            let inputs = inputs.map(|input| input.path.clone()).zip(modules.clone()).collect();
            link_time = self.link_time(inputs, &gpus, linker(&[]))?;
            let nvlink = match link_time {
                Some(_) => Call::new("warpcc:lto").args(&modules),
                None => linker(&modules).map_err(|why| self.report.error(why))?,
            };
            let listing = words::join("--register-link-binaries=", &modules_file);
            for arch in gpus.real_archs() {
                let file = with_suffix(&scratch, &format!("sm_{arch}.cubin"));
                let lists = cubins.is_empty() && !options.partial_link;
                let call = nvlink.clone().arg(format!("--arch=sm_{arch}")).args(lists.then_some(&listing));
                cubins.push(Cubin { arch, call: call.arg("-o").arg(&file), file });
            }
            let newest = gpus.passes.keys().last().filter(|_| cubins.is_empty());
            list_modules = newest.map(|arch| nvlink.arg(format!("--arch=compute_{arch}")).arg(listing));
        }
        let stage = options.stage.min(Stage::Object);
        if stage == Stage::Cubin && cubins.len() != 1 {
            return Err(self.report.error("a cubin needs exactly one sm_NN and relocatable device code"));
        }
        if options.partial_link && cubins.is_empty() {
            return Err(self.report.error("-dlink -r needs an sm_NN and relocatable device code"));
        }
        let registration_file = with_suffix(&scratch, "c");
        let mut compile = self.compile_generated_c(&registration_file);
        // Device code without host code is in no other object of the user's.
        let is_whole = options.device_link && options.stage != Stage::Archive && !options.partial_link;
        let bare: Vec<_> = fresh.iter().filter(|module| module.language.is_device_code() && is_whole).collect();
        compile = match bare[..] {
            [] => compile.arg("-c"),
            _ => compile.args(["-r", "-nostdlib", "-x", "none"]).args(bare.iter().map(|module| &module.object)),
        };
        let names = super::files(options).map(|(path, _)| self.host.debug_name(path).into_os_string());
        let names = names.chain(["".into()]).collect::<Vec<_>>().join(" ".as_ref());
        Ok(Step::DeviceLink(Box::new(DeviceLink {
            preparations,
            cubins,
            link_time,
            list_modules,
            modules_file,
            unlisted: if is_listed_here { modules } else { Vec::new() },
            packing: self.packing(with_suffix(&scratch, "fatbin"), names, options.partial_link),
            is_incremental: options.partial_link,
            stage,
            output: output.to_owned(),
            compile: compile.arg("-o").writes(output, Writing::Staged),
            registration_file,
        })))
    }

    /// nvlink passes over a file whose suffix it does not know, and fails on a thin archive.
    fn readable_copy(&self, object: &Contents, stem: &Path) -> Option<(Preparation, PathBuf)> {
        let suffix = if object.is_archive { "a" } else { "o" };
        let copy = with_suffix(stem, suffix);
        let (from, to) = (object.path.clone(), copy.clone());
        let on_windows = if object.is_archive { "lib" } else { "obj" };
        let is_known = from.extension().is_some_and(|own| own == suffix || cfg!(windows) && own == on_windows);
        let preparation = if self.triple.system == System::Windows && !cfg!(windows) {
            Preparation::Repack { from, to }
        } else if !object.thin_members.is_empty() {
            Preparation::Tool(
                Call::new(self.archiver()).arg("qcSD").writes(&to, Writing::Staged).args(&object.thin_members),
            )
        } else if !is_known {
            Preparation::Copy { from, to }
        } else {
            return None;
        };
        Some((preparation, copy))
    }

    /// It still lacks the flags that say what to make.
    pub(super) fn compile_generated_c(&self, file: &Path) -> Call {
        let flags = self.host.compile_flags(Language::C).into_iter();
        let protection = flags.filter(|flag| words::starts_with_any(flag, &["-fcf-protection"]));
        let machine = self.host.assembler_flags().into_iter().filter(|flag| flag != "-gsplit-dwarf");
        let call = Call::new(&self.host.compiler).args(machine).args(protection).arg("-O1");
        call.args((self.triple.system != System::Windows).then_some("-fPIC")).args(["-x", "c"]).arg(file)
    }

    fn nvlink(&self, toolkit: &Toolkit, modules: &[PathBuf]) -> Result<Call, String> {
        let (options, version, root) = (self.options, toolkit.version, toolkit.root.display());
        let program = toolkit.nvlink.as_ref().ok_or_else(|| {
            format!(
                "separate compilation needs nvlink, and CUDA {version} at {root} has none (the wheels before 13.0 lack it); \
                 use a full toolkit, or run `warpcc toolkit install`"
            )
        })?;
        let switches = [(options.partial_link, "-r"), (self.device_debug() == DebugInfo::Full, "-g")];
        let call = Call::of_nvidias(program).arg("-m64").arg(format!("-cpu-arch={}", self.triple.nvlink_name()));
        let call = call.args(switches.iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag));
        let user_dirs = options.library_dirs.iter().map(|dir| words::join("-L", dir));
        Ok(call.args(&options.nvlink_flags).args(modules).args(user_dirs).args(library_dir_flags(toolkit)))
    }

    pub(super) fn device_runtime(&self) -> Option<PathBuf> {
        let toolkit = self.device_toolkit().filter(|_| !self.options.no_device_runtime)?;
        match self.triple.system {
            System::Linux => toolkit.library("libcudadevrt.a"),
            System::Windows => self.toolkit_with_libraries(toolkit).library("cudadevrt.lib"),
            _ => None,
        }
    }
}
