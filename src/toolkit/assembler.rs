//! What a ptxas says about itself. Asking takes as long as a small compile, so the answer is cached.

use super::release::{Version, parse_arch};
use base::Arch;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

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

    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.lines().any(|line| line.split(' ').next() == Some(name))
    }
}

fn cached_answer(ptxas: &Path) -> Option<String> {
    let metadata = ptxas.metadata().ok()?;
    let identity = crate::digest((ptxas, metadata.len(), metadata.modified().ok()));
    let file = crate::cache_dir().map(|dir| dir.join(format!("ptxas-{identity}")));
    if let Some(answer) = file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()) {
        return Some(answer);
    }
    let outputs = ["--version", "--help", "--list-version"].map(|flag| Command::new(ptxas).arg(flag).output());
    let answers = outputs.iter().flatten().filter(|output| output.status.success());
    let answer: String = answers.map(|output| String::from_utf8_lossy(&output.stdout)).collect();
    if let Some(file) = file.filter(|_| answer.contains("'sm_")) {
        // A cache that cannot be written costs only time.
        let _ = store(&file, &answer);
    }
    Some(answer)
}

fn store(file: &Path, text: &str) -> std::io::Result<()> {
    let dir = file.parent().unwrap_or(file);
    std::fs::create_dir_all(dir)?;
    let mut staged = tempfile::NamedTempFile::new_in(dir)?;
    staged.write_all(text.as_bytes())?;
    Ok(staged.persist(file).map(drop)?)
}
