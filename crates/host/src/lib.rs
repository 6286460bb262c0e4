//! The host side of a CUDA file: what the host compiler says about itself, the rewrite, and registration.

mod compiler;
mod passes;
pub mod standalone;

pub use compiler::{HostCompiler, RunTool};
pub use passes::{Pass, Passes, PreprocessorOption};
