//! What link-time optimisation asks of a compile and of a device link.

use super::Planner;
use super::gpu::Selection;
use super::step::{Call, LinkTime};
use crate::cli::{Language, Sides, Stage};
use compiler::Failed;
use compiler::link_time::Assembling;
use std::path::PathBuf;
use target::DebugInfo;
use toolkit::Assembler;

impl Planner<'_> {
    fn asks_for_lto(&self) -> bool {
        self.options.device_lto || self.gpus.wants_lto
    }

    /// Whether the object of such a source holds IR. Code that is not to be optimised has no use for it.
    pub(super) fn stores_ir(&self, language: Language) -> bool {
        let options = self.options;
        self.asks_for_lto()
            && language == Language::Cuda
            && options.relocatable
            && options.sides == Sides::Both
            && matches!(self.compile_stage(), Stage::Assembly | Stage::Object)
            && self.device_debug() != DebugInfo::Full
            && options.device_opt != Some(0)
            && self.triple.system != target::System::MacOs
    }

    pub(super) fn assembling(&self) -> Assembling {
        let options = self.options;
        let flags = options.ptxas_flags.iter().chain(&options.ptxas_only_flags);
        let protector = options.stack_protector.then(|| self.newer_flag("--device-stack-protector", true)).flatten();
        let flags = flags.map(|flag| flag.to_string_lossy().into_owned()).chain(protector).collect();
        Assembling { max_registers: options.max_registers, flags }
    }

    /// `None` for an ordinary device link. Each input is a file, and the copy of it that nvlink can read.
    pub(super) fn link_time(
        &self,
        inputs: Vec<(PathBuf, PathBuf)>,
        gpus: &Selection,
        nvlink: Result<Call, String>,
    ) -> Result<Option<LinkTime>, Failed> {
        let is_wanted = self.asks_for_lto() || self.objects.iter().any(|object| object.has_ir);
        let is_possible = !self.options.partial_link && !gpus.real_archs().is_empty();
        let toolkit = self.device_toolkit().filter(|_| is_wanted && is_possible);
        let Some((toolkit, ptxas)) = toolkit.and_then(|it| Some((it, it.ptxas.as_ref()?))) else { return Ok(None) };
        let Assembling { max_registers, flags } = self.assembling();
        let call = Call::of_nvidias(ptxas).arg("-m64").args(&flags);
        let libdevice_folder = toolkit.libdevice.as_deref().and_then(|file| file.parent()?.parent());
        let nvvm_folder = libdevice_folder.map_or_else(|| toolkit.root.join("nvvm"), Into::into);
        let is_stray = !cfg!(windows) && !nvvm_folder.join("lib64/libnvvm.so").exists();
        Ok(Some(LinkTime {
            inputs,
            nvlink,
            ptxas: call.args(max_registers.map(|count| format!("-maxrregcount={count}"))),
            has_ptxas_flags: !flags.is_empty(),
            with_ptx: gpus.passes.values().filter(|codes| codes.ptx).flat_map(|codes| &codes.cubins).copied().collect(),
            ptx_version: Assembler::ask(ptxas, toolkit.version).ptx_version,
            libdevice: toolkit.libdevice.clone().filter(|_| !self.options.toolkit.no_libdevice),
            debugging: super::source::debugging(self.options.pass_limit).map_err(|why| self.report.error(why))?,
            stray_nvvm: toolkit.library("libnvvm.so.4").filter(|_| is_stray),
            nvvm_folder,
        }))
    }
}
