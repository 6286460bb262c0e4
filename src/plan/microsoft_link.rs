//! The host link under Microsoft's ABI, which goes through clang to link.exe or lld-link.

use super::Planner;
use super::step::{Call, Writing};
use crate::cli::{Input, Runtime, words};
use compiler::Failed;
use std::ffi::OsString;
use std::path::Path;
use toolkit::Version;

impl Planner<'_> {
    pub(super) fn microsoft_link(&self, inputs: &[Input], output: &Path) -> Result<Call, Failed> {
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
        let call = Call::new(&self.host.compiler)
            .args(self.host.link_flags())
            .arg("-Qunused-arguments")
            .args(options.shared.then_some("-shared"));
        let call = call.args(inputs.iter().map(word)).args(folders).args(self.device_runtime());
        // An import library and a debugger's database are named after the output.
        Ok(call.args(self.microsoft_runtime()).arg("-o").writes(output, Writing::InPlace))
    }

    /// From CUDA 13 on, `cudart.lib` is the default, and loads the runtime that comes with the driver.
    fn microsoft_runtime(&self) -> Option<&'static str> {
        let is_static_by_default = self.toolkit.as_ref()?.version < Version(13, 0);
        match self.options.runtime {
            Some(Runtime::None) => None,
            Some(Runtime::Static) => Some("-lcudart_static"),
            None if is_static_by_default => Some("-lcudart_static"),
            Some(Runtime::Shared | Runtime::Hybrid) | None => Some("-lcudart"),
        }
    }
}
