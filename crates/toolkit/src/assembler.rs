//! What a ptxas says about itself. Asking takes as long as a small compile, so the answer is cached.

use super::release::{Version, parse_arch};
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use store::{Entry, Watch};
use target::Arch;

#[derive(Clone, Debug)]
pub struct Assembler {
    pub path: PathBuf,
    pub version: Version,
    pub build: u32,
    pub ptx_version: (u32, u32),
    pub archs: Vec<Arch>,
    flags: String,
}

impl Assembler {
    /// What it needs for code that a debugger steps through.
    pub const DEBUGGING_FLAGS: &str = "-g --dont-merge-basicblocks --return-at-end";

    /// A variable for it, with its value. Page faults are a third of a short run's time, and huge pages spare most of them.
    pub fn allocator_setting() -> (&'static str, OsString) {
        const OWN: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304:glibc.malloc.mmap_threshold=33554432";
        // A recent glibc prints a warning for an empty entry.
        let users = std::env::var_os("GLIBC_TUNABLES").filter(|tunables| !tunables.is_empty());
        let tunables = [OWN.into()].into_iter().chain(users).collect::<Vec<OsString>>().join(":".as_ref());
        ("GLIBC_TUNABLES", tunables)
    }

    /// What ptxas leaves unsaid is taken from the facts known of `version`.
    pub fn ask(path: &Path, version: Version) -> Assembler {
        let answer = cached_answer(path).unwrap_or_default();
        let full_version = answer.split_once(", V").and_then(|(_, rest)| rest.lines().next()).unwrap_or_default();
        let version = Version::parse(full_version).unwrap_or(version);
        let mut archs: Vec<_> = answer.split('\'').filter_map(|word| parse_arch(word.strip_prefix("sm_")?)).collect();
        if archs.is_empty() {
            archs = version.archs();
        }
        archs.sort();
        archs.dedup();
        let listed_ptx = answer.lines().filter_map(Version::parse).max();
        Assembler {
            path: path.to_owned(),
            version,
            build: full_version.rsplit('.').next().and_then(|build| build.parse().ok()).unwrap_or(0),
            ptx_version: listed_ptx.map_or_else(|| version.ptx_version(), |Version(major, minor)| (major, minor)),
            archs,
            flags: answer,
        }
    }

    /// The same on any machine that has this ptxas.
    pub fn identity(&self) -> String {
        let size = self.path.metadata().map_or(0, |file| file.len());
        let script = is_script(&self.path).then(|| std::fs::read(&self.path).ok()).flatten();
        store::digest([self.flags.as_bytes(), &size.to_le_bytes(), &script.unwrap_or_default()])
    }

    /// Differs whenever the program does. The error says why that cannot be told.
    pub fn exact_identity(&self) -> Result<u128, &'static str> {
        match is_script(&self.path) {
            true => Err("ptxas is a script"),
            false => store::version_of(&self.path).ok_or("ptxas has only just been written"),
        }
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.lines().any(|line| line.split(' ').next() == Some(name))
    }
}

fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// A script may run any ptxas, so it is asked every time.
fn cached_answer(ptxas: &Path) -> Option<String> {
    let ptxas = std::path::absolute(ptxas).ok().filter(|path| path.is_file())?;
    let cache = crate::places::cache_in_use().filter(|_| !is_script(&ptxas));
    let entry = Entry::new(cache.as_deref(), "ptxas", [ptxas.as_os_str().as_encoded_bytes()]);
    if let Some(answer) = entry.load() {
        return Some(answer);
    }
    let ask = |flag| Command::new(&ptxas).arg(flag).output().ok();
    let outputs = [ask("--version")?, ask("--help")?, ask("--list-version")?];
    let answers = outputs.iter().filter(|output| output.status.success());
    let answer: String = answers.map(|output| String::from_utf8_lossy(&output.stdout)).collect();
    // Only the last question may be refused, and none may have been cut short.
    if outputs[..2].iter().all(|output| output.status.success()) && outputs[2].status.code().is_some() {
        entry.save(&answer, &[Watch::on(&ptxas)]);
    }
    Some(answer)
}
