//! Compiles damaged C++ sources. Whatever the answer, there must be no panic, hang or crash.

use crate::mutate;
use fastrand::Rng;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

const SECONDS_FOR_A_SOURCE: &str = "30";
const KILOBYTES_FOR_A_SOURCE: u32 = 8 << 20;
const TIMED_OUT: i32 = 124;

pub struct Fuzzer {
    compiler: PathBuf,
    flags: Vec<String>,
    sources: Vec<String>,
}

pub struct Crash {
    /// The same for crashes with the same cause, as far as can be told.
    pub kind: String,
    flags: String,
    source: String,
}

impl Fuzzer {
    /// Takes the folders with the sources, and flags for the compiler.
    pub fn new(compiler: &Path, arguments: &[String]) -> io::Result<Fuzzer> {
        let (flags, folders): (Vec<_>, Vec<_>) = arguments.iter().cloned().partition(|word| word.starts_with('-'));
        let mut sources = Vec::new();
        folders.iter().try_for_each(|folder| collect(folder.as_ref(), &mut sources))?;
        if sources.is_empty() {
            return Err(io::Error::other("name a folder with .cu or .C files"));
        }
        Ok(Fuzzer { compiler: compiler.to_owned(), flags, sources })
    }

    pub fn attempt(&self, seed: u64) -> io::Result<Option<Crash>> {
        let mut rng = Rng::with_seed(seed);
        let [original, donor] = [(); 2].map(|()| &self.sources[rng.usize(..self.sources.len())]);
        let goal = match rng.u32(..8) {
            // Without headers a source takes milliseconds. All its functions then count as device code.
            _ if !is_cuda(original) => "-ptx -nocudainc --default-device -rdc=true --check-all",
            0 => "-S --extended-lambda",
            _ => "-ptx --extended-lambda --check-all",
        };
        let flags = format!("{goal} -std=c++{} -arch=compute_90 -w", [17, 20, 20][rng.usize(..3)]);
        let source = mutate::cxx(&mut rng, original, donor);
        Ok(self.crash_kind(&flags, &source)?.map(|kind| Crash { kind, flags, source }))
    }

    /// A short source with the same crash, and a first line that gives the flags.
    pub fn reduce(&self, Crash { kind, flags, mut source }: Crash) -> io::Result<String> {
        let mut tries_left = if kind.contains("panicked") { 300 } else { 0 };
        let mut lines: Vec<_> = source.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
        let mut size = lines.len().div_ceil(2);
        while size > 0 {
            let mut at = 0;
            while at < lines.len() && tries_left > 0 {
                let shorter = [&lines[..at], &lines[lines.len().min(at + size)..]].concat();
                if self.crash_kind(&flags, &shorter.join("\n"))?.as_ref() == Some(&kind) {
                    (source, lines) = (shorter.join("\n"), shorter);
                } else {
                    at += size;
                }
                tries_left -= 1;
            }
            size /= 2;
        }
        Ok(format!("// flags: {flags}\n// {kind}\n{source}\n"))
    }

    fn crash_kind(&self, flags: &str, source: &str) -> io::Result<Option<String>> {
        let scratch = tempfile::tempdir()?;
        fs::write(scratch.path().join("k.cu"), source)?;
        let mut command = Command::new("sh");
        let script = format!("ulimit -v {KILOBYTES_FOR_A_SOURCE}; exec timeout {SECONDS_FOR_A_SOURCE} \"$0\" \"$@\"");
        command.args(["-c", &script]).arg(&self.compiler).arg("k.cu").args(flags.split(' ')).args(&self.flags);
        let output =
            command.env("WARPCC_OPT", "verify").env("TMPDIR", scratch.path()).current_dir(&scratch).output()?;
        let messages = String::from_utf8_lossy(&output.stderr);
        Ok(match (messages.rfind("panicked at"), output.status.code()) {
            (Some(at), _) => messages[at..].split([')', '\n']).next().map(str::to_owned),
            (None, Some(0 | 1)) => None,
            (None, Some(TIMED_OUT)) => Some(format!("hangs, with {} bytes of source", source.len())),
            _ => Some(format!("{}, with {} bytes of source", output.status, source.len())),
        })
    }
}

fn is_cuda(source: &str) -> bool {
    ["__global__", "__device__", "__constant__"].iter().any(|word| source.contains(word))
}

/// Leaves out comments, and what would be slow: long files, and libraries' headers.
fn collect(path: &Path, sources: &mut Vec<String>) -> io::Result<()> {
    const LONGEST: usize = 8000;
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_for_each(|path| collect(path, sources));
    }
    if path.extension().is_some_and(|suffix| suffix == "cu" || suffix == "C") {
        let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
        let code: String = text.lines().flat_map(|line| [line.split("//").next().unwrap_or_default(), "\n"]).collect();
        let has_libraries = code.lines().any(|line| line.starts_with("#include") && !line.contains("<cstdio>"));
        if code.len() <= LONGEST && !has_libraries {
            sources.push(code);
        }
    }
    Ok(())
}
