//! The compiler proper: one CUDA source file to PTX for each architecture and to host assembly.

mod request;

pub use request::{Compiled, Driver, FATBIN_LABEL, Failed, Goal, PreprocessorOption, Request, Task};

use base::{Diagnostic, Session};

pub fn compile(request: &Request, _session: &Session, driver: &dyn Driver) -> Result<Compiled, Failed> {
    driver.report(&Diagnostic::error(None, format!("cannot compile {} yet", request.source.display())));
    Err(Failed)
}
