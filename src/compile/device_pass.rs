//! One device pass: analysis, lowering, optimisation, PTX.

use super::{Compilation, Failed};
use base::Diagnostic;

pub(super) fn has_builtin(_name: &str) -> bool {
    true
}

pub(super) fn run(compilation: &Compilation, index: usize) -> Result<(), Failed> {
    let request = compilation.request;
    compilation.preprocess(index)?;
    let crossing = &compilation.host_object()?.crossing;
    let count = crossing.kernels.len();
    Err(compilation.fail(&[Diagnostic::error(
        None,
        format!("cannot compile the {count} kernels of {} yet", request.source.display()),
    )]))
}
