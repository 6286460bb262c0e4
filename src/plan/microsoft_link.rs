//! The host link under Microsoft's ABI, which goes through clang to link.exe or lld-link.

use super::Planner;
use super::runtime::lacks;
use super::step::{Call, Step, Writing};
use crate::cli::{Input, Runtime, words};
use compiler::Failed;
use object::Object;
use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Output;
use target::{System, Triple};
use toolkit::{Toolkit, Version};

impl Planner<'_> {
    /// A clang++ may be set up for either of Windows' ABIs, so the compiler is asked.
    pub(super) fn links_for_microsofts_abi(&self) -> bool {
        let ask = || {
            hostcc::command(&self.host.compiler, self.host.link_flags().into_iter().chain(["-dumpmachine".into()]))
                .output()
        };
        let is_msvc = |said: Output| Triple::of(Some(String::from_utf8_lossy(&said.stdout).trim()), None).is_msvc();
        self.triple.system == System::Windows
            && (target::is_like_cl(&self.host.compiler) || ask().map_or(self.triple.is_msvc(), is_msvc))
    }

    pub(super) fn microsoft_link(
        &self,
        inputs: &[Input],
        output: &Path,
        steps: &mut Vec<Step>,
    ) -> Result<Call, Failed> {
        let options = self.options;
        if options.partial_link {
            return Err(self.report.error("Microsoft's linker cannot make one object of several; use -lib"));
        }
        let word = |input: &Input| match input {
            Input::File(path, _) => path.into(),
            Input::Library(name) => words::join("-l", name),
            Input::LinkWord(word) => word.clone(),
        };
        let toolkit = self.toolkit.as_ref().map(|own| self.toolkit_with_libraries(own));
        let folders = options.library_dirs.iter().chain(toolkit.iter().flat_map(|toolkit| &toolkit.library_dirs));
        let folders = folders.flat_map(|folder| [OsString::from("-Xlinker"), words::join("-libpath:", folder)]);
        let runtime = toolkit.as_ref().map(|toolkit| self.microsoft_runtime(toolkit, steps)).transpose()?;
        let call = Call::new(&self.host.compiler)
            .args(self.host.link_flags())
            .arg("-Qunused-arguments")
            .args(options.shared.then_some("-shared"));
        let call = call.args(inputs.iter().map(word)).args(folders).args(self.device_runtime());
        // An import library and a debugger's database are named after the output.
        Ok(call.args(runtime.flatten()).arg("-o").writes(output, Writing::InPlace))
    }

    /// From CUDA 13 on, `cudart.lib` is the default, and loads the runtime that comes with the driver.
    fn microsoft_runtime(&self, toolkit: &Toolkit, steps: &mut Vec<Step>) -> Result<Option<OsString>, Failed> {
        Ok(match (self.options.runtime, toolkit.version >= Version(13, 0)) {
            (Some(Runtime::None), _) => None,
            (Some(Runtime::Static), _) | (None, false) => Some("-lcudart_static".into()),
            (Some(Runtime::Shared), true) => Some(self.import_library(toolkit, steps)?.into()),
            (Some(Runtime::Shared | Runtime::Hybrid) | None, _) => Some("-lcudart".into()),
        })
    }

    /// These toolkits have none for the runtime's DLL. Any linker makes one beside an empty DLL with its name and exports.
    fn import_library(&self, toolkit: &Toolkit, steps: &mut Vec<Step>) -> Result<PathBuf, Failed> {
        let dll = toolkit.dll("cudart").ok_or_else(|| self.report.error(lacks(toolkit, "cudart64 DLL")))?;
        let text =
            empty_exports(&dll).map_err(|why| self.report.error(format!("cannot read {}: {why}", dll.display())))?;
        let empty = self.scratch.join(dll.file_name().unwrap_or_default());
        let source = empty.with_extension("c");
        steps.push(Step::Write(source.clone(), text.into()));
        let linker = self.host.link_flags().into_iter().filter(|flag| names_linker(flag));
        let call = Call::new(&self.host.compiler).args(linker).args(["-shared", "-fno-stack-protector"]).arg(source);
        steps.push(Step::Tool(call.args(["-Wl,-noentry,-nodefaultlib", "-o"]).arg(&empty)));
        Ok(empty.with_extension("lib"))
    }
}

fn names_linker(flag: &OsStr) -> bool {
    let value = |name| words::strip_prefix(hostcc::unmarked(flag).unwrap_or(flag), name);
    ["-fuse-ld=", "--ld-path=", "-B", "/vctoolsdir"].into_iter().filter_map(value).any(|value| !value.is_empty())
}

/// C source that defines the functions of a DLL.
fn empty_exports(dll: &Path) -> Result<String, Box<dyn Error>> {
    let bytes = std::fs::read(dll)?;
    let mut source = String::new();
    for export in object::File::parse(&*bytes)?.exports()? {
        if let Some(name) = export?.name().into_name() {
            writeln!(source, "__declspec(dllexport) void {}(void) {{}}", str::from_utf8(name)?)?;
        }
    }
    Ok(source)
}
