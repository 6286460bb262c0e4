//! The table that `--time` adds to, with nvcc's columns.

use crate::lock;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;
use target::Arch;

const HEADINGS: &str =
    "source file name , phase name , phase input files , phase output file , arch , tool, metric , unit\n";

pub struct Phase<'a> {
    pub source: &'a Path,
    pub name: &'a OsStr,
    pub output: &'a Path,
    pub arch: Option<Arch>,
}

#[derive(Default)]
pub struct Table(Mutex<String>);

impl Table {
    pub fn measure<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        let [source, name, output] = [phase.source.as_os_str(), phase.name, phase.output.as_os_str()].map(cell);
        let arch = phase.arch.map(|arch| format!("sm_{arch}")).unwrap_or_default();
        let row = format!("{source},{name},{source},{output}, {arch} , warpcc , {milliseconds:.4} , ms\n");
        lock(&self.0).push_str(row.trim_start());
        result
    }

    /// The compiles of a whole build may share one file.
    pub fn append_to(&self, path: &Path) -> io::Result<()> {
        let rows = lock(&self.0);
        if path == "-" {
            return io::stdout().write_all([HEADINGS, &rows].concat().as_bytes());
        }
        let mut file = File::options().append(true).create(true).open(path)?;
        // Some file systems have no locks, and lose at most the place of the headings.
        let _ = file.lock();
        let headings = if file.metadata()?.len() == 0 { HEADINGS } else { "" };
        file.write_all([headings, &rows].concat().as_bytes())
    }
}

fn cell(text: &OsStr) -> String {
    let text = text.to_string_lossy();
    if text.contains([',', '"', '\n']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { format!(" {text} ") }
}
