//! Tells ccache and sccache, which go by the preprocessed text, of all else that an object depends on.

use super::process;
use crate::plan::{Markers, Settings};
use hostcc::HostCompiler;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

fn capture(command: &mut Command) -> Result<std::process::Output, String> {
    process::run(command.stdout(Stdio::piped()).stderr(Stdio::piped())).map_err(|error| error.to_string())
}

pub fn probe<'a>(program: &'a Path, flags: &'a [OsString]) -> Result<HostCompiler<'a>, String> {
    HostCompiler::probe(program, flags, toolkit::places::cache_in_use().as_deref(), &capture)
}

pub fn fingerprint(settings: &Settings) -> String {
    let probed = probe(&settings.host_compiler, &settings.host_flags);
    // A compiler for C alone has nothing to say here.
    store::digest([&settings.digest, &probed.map(|compiler| compiler.fingerprint()).unwrap_or_default()])
}

/// The mark names a file that does not exist. That keeps ccache from its direct mode, in which it would not ask again
/// after a change of `CUDA_HOME` or `NVCC_APPEND_FLAGS`.
pub fn mark(text: Vec<u8>, settings: &Settings) -> Vec<u8> {
    let fingerprint = fingerprint(settings);
    let Markers::Without { has_line_tables } = settings.markers else {
        return [text, format!("# 1 \"warpcc-settings-{fingerprint}\"\n").into()].concat();
    };
    let places = if has_line_tables { &text[..] } else { &[] };
    let comment = format!("/* warpcc-settings-{} */\n", store::digest([fingerprint.as_bytes(), places]));
    let is_marker = |line: &&[u8]| matches!(line, [b'#', b' ', b'0'..=b'9', .., b'\n']) && line.contains(&b'"');
    let lines = text.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_marker(line));
    lines.chain([comment.as_bytes()]).flatten().copied().collect()
}
