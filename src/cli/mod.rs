//! From the words of a command line to [`Options`].

mod cl;
mod files;
mod flag;
pub mod help;
mod options;
mod parse;
mod table;
#[cfg(test)]
mod tests;
pub mod words;

pub use options::{CompressMode, Fatbin, Floats, Gpus, Input, Language, Options, Query, Runtime, Sides, Stage};

use std::env;
use std::ffi::OsString;

/// Reads the arguments together with those that nvcc's environment variables add.
pub fn read(arguments: &[OsString]) -> Result<Options, String> {
    let from_environment = |name: &str| {
        let text = env::var_os(name).unwrap_or_default();
        files::from_variable(text.as_encoded_bytes()).map_err(|why| format!("{why} in {name}"))
    };
    let (before, after) = (from_environment("NVCC_PREPEND_FLAGS")?, from_environment("NVCC_APPEND_FLAGS")?);
    let host_compiler = env::var_os("NVCC_CCBIN").filter(|path| !path.is_empty());
    let host_compiler = host_compiler.map_or(Vec::new(), |path| vec!["-ccbin".into(), path]);
    parse::parse([&host_compiler, &before, arguments, &after].concat())
}
