//! The CUDA runtime that a link gets for MinGW, FreeBSD and macOS.

use super::Planner;
use super::step::Step;
use crate::cli::{Input, Runtime};
use crate::run::stand_in;
use compiler::Failed;
use std::ffi::OsString;
use std::path::PathBuf;
use target::System;
use toolkit::{Toolkit, ToolkitSearch};

const FROM_MICROSOFTS_LIBRARY: &str = include_str!("mingw.s");

/// GNU ld loses functions of the static runtime, whose objects also ask for Microsoft's libraries.
const FOR_STATIC_RUNTIME: [&str; 2] = ["-fuse-ld=lld", "-Wl,--Xlink=-nodefaultlib"];

/// Says that a toolkit has no such file for Windows.
pub(super) fn lacks(toolkit: &Toolkit, name: &str) -> String {
    let (version, root) = (toolkit.version, toolkit.root.display());
    format!("the toolkit at {root} has no {name}; `warpcc toolkit install {version} --target windows` gets it")
}

impl Planner<'_> {
    /// Its words for the link. `steps` gets what has to be there first.
    pub(super) fn foreign_runtime(&self, has_modules: bool, steps: &mut Vec<Step>) -> Result<Vec<OsString>, Failed> {
        let Some(toolkit) = &self.toolkit else { return Ok(Vec::new()) };
        let words = match self.triple.system {
            System::Windows => self.mingw_runtime(has_modules, steps),
            _ if self.options.runtime == Some(Runtime::None) => Ok(Vec::new()),
            _ => self.stand_in(toolkit, steps),
        };
        words.or_else(|why| if self.options.dry_run { Ok(Vec::new()) } else { Err(self.report.error(why)) })
    }

    /// NVIDIA has no runtime for these systems, so their programs run on the CPU.
    fn stand_in(&self, toolkit: &Toolkit, steps: &mut Vec<Step>) -> Result<Vec<OsString>, String> {
        if self.triple.is_cross() {
            let target = &self.triple.spelling;
            return Err(format!(
                "NVIDIA has no CUDA runtime for {target}; stop at -c or -ptx, or bring one and pass -cudart none"
            ));
        }
        let file =
            stand_in::linked_path(toolkit.version.0).map_err(|why| format!("there is no cache folder: {why}"))?;
        let folder = file.parent().unwrap_or(&file).into();
        steps.push(Step::Library(file.clone(), stand_in::BYTES));
        Ok(vec![file.into(), "-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder])
    }

    /// A cross build compiles with this system's tools, and links the libraries of the same release for Windows.
    pub(super) fn toolkit_with_libraries(&self, own: &Toolkit) -> Toolkit {
        let search = ToolkitSearch { waives_ptxas: true, ..ToolkitSearch::default() };
        let folder = toolkit::places::toolkits_dir_for(self.triple.system).map(|it| it.join(own.version.to_string()));
        let is_for_another = self.triple.system == System::Windows && own.archive("cudart").is_none();
        let installed = folder.filter(|_| is_for_another).and_then(|it| Toolkit::at(&it, &search, &self.triple).ok());
        installed.unwrap_or_else(|| own.clone())
    }

    /// The default is the DLL itself, which needs nothing of Microsoft's.
    fn mingw_runtime(&self, has_modules: bool, steps: &mut Vec<Step>) -> Result<Vec<OsString>, String> {
        let Some(toolkit) = self.toolkit.as_ref().map(|own| self.toolkit_with_libraries(own)) else {
            return Ok(Vec::new());
        };
        let wanted = self.options.runtime;
        let found = |file: Option<PathBuf>, name: &str| file.map(OsString::from).ok_or_else(|| lacks(&toolkit, name));
        let archive = |name: &str| found(toolkit.library(name), name);
        let mut words = match wanted {
            Some(Runtime::None) => Vec::new(),
            Some(Runtime::Shared) | None => vec![found(toolkit.dll("cudart"), "cudart64 DLL")?],
            Some(Runtime::Hybrid) => vec![archive("cudart.lib")?],
            Some(Runtime::Static) => {
                [vec![archive("cudart_static.lib")?], FOR_STATIC_RUNTIME.map(Into::into).into()].concat()
            }
        };
        let device_runtime = self.device_runtime().filter(|_| has_modules);
        let is_nvidias = |input: &Input| matches!(input, Input::Library(name) if archive(&format!("{}.lib", name.display())).is_ok());
        if self.options.inputs.iter().any(is_nvidias)
            || device_runtime.is_some()
            || matches!(wanted, Some(Runtime::Hybrid | Runtime::Static))
        {
            let file = self.scratch.join("a_runtime.s");
            steps.push(Step::Write(file.clone(), FROM_MICROSOFTS_LIBRARY.into()));
            words.splice(..0, device_runtime.into_iter().chain([file]).map(OsString::from));
        }
        Ok(words)
    }
}
