//! The list of what `warpcc toolkit install` put into a folder, by which damage is found.

use super::layout::children;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use store::record::{self, Unread};

const FILE: &str = "warpcc.json";
const FORMAT: u32 = 2;

/// Format 1 has only this list of the libraries, beside the lists of files that pip writes.
const FIRST_FORMAT_FILE: &str = "libraries.txt";

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    /// What `--with` added.
    pub libraries: BTreeSet<String>,
    files: BTreeMap<PathBuf, Contents>,
    #[serde(skip)]
    is_lost: bool,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    size: u64,
    digest: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Sizes,
    Contents,
}

impl Manifest {
    /// `None` for a folder that warpcc did not fill.
    pub fn read(folder: &Path) -> Result<Option<Manifest>, String> {
        let from_pip = |libraries, is_lost| Some(Manifest { libraries, files: listed_by_pip(folder), is_lost });
        match record::read(&folder.join(FILE), FORMAT) {
            Ok(manifest) => Ok(Some(manifest)),
            Err(Unread::OtherFormat(format)) if format > FORMAT => {
                Err(format!("a later warpcc installed {} (format {format}); upgrade, or delete it", folder.display()))
            }
            Err(Unread::Absent) => {
                let list = fs::read_to_string(folder.join(FIRST_FORMAT_FILE)).ok();
                Ok(list.and_then(|list| from_pip(list.lines().map(String::from).collect(), false)))
            }
            Err(_) => Ok(from_pip(BTreeSet::new(), true)),
        }
    }

    pub fn write(folder: &Path, libraries: BTreeSet<String>) -> io::Result<()> {
        let describe = |file: PathBuf| {
            let bytes = fs::read(folder.join(&file))?;
            Ok((file, Contents { size: bytes.len() as u64, digest: Some(store::digest([bytes])) }))
        };
        let files = files_under(folder)?.into_iter().map(describe).collect::<io::Result<_>>()?;
        record::write(&folder.join(FILE), FORMAT, &Manifest { libraries, files, is_lost: false })
    }

    /// The first file that is not as it was installed.
    pub fn damaged_file(&self, folder: &Path, check: Check) -> Option<PathBuf> {
        let is_whole = |file: &Path, Contents { size, digest }: &Contents| {
            let has_digest = |digest: &String| fs::read(file).is_ok_and(|bytes| store::digest([bytes]) == *digest);
            file.metadata().is_ok_and(|found| found.len() == *size)
                && digest.iter().all(|digest| check == Check::Sizes || has_digest(digest))
        };
        let damaged = self.files.iter().find(|(file, contents)| !is_whole(&folder.join(file), contents));
        self.is_lost.then(|| FILE.as_ref()).or(damaged.map(|(file, _)| file.as_path())).map(|file| folder.join(file))
    }

    /// Whether a new install replaces this file. A lost list does not say which libraries to get again, so they stay.
    pub fn owns(&self, file: &Path) -> bool {
        [FILE, FIRST_FORMAT_FILE].iter().any(|own| file == *own) || self.files.contains_key(file) && !self.is_lost
    }
}

/// Each line of a wheel's `RECORD` is a path, a hash and a size.
fn listed_by_pip(folder: &Path) -> BTreeMap<PathBuf, Contents> {
    let mut files = BTreeMap::new();
    for text in children(folder, "").iter().filter_map(|package| fs::read_to_string(package.join("RECORD")).ok()) {
        let row = |line: &str| {
            let [size, _, path] = line.rsplitn(3, ',').collect::<Vec<_>>()[..] else { return None };
            Some((PathBuf::from(path), Contents { size: size.parse().ok()?, digest: None }))
        };
        // pip moves the scripts that it lists above the folder.
        files.extend(text.lines().filter_map(row).filter(|(path, _)| !path.starts_with("..")));
    }
    files
}

/// Files and symlinks, by their paths from `folder`.
pub fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().collect::<Result<Vec<_>, _>>()?;
    let files = entries.iter().filter(|entry| !entry.file_type().is_dir());
    Ok(files.filter_map(|entry| entry.path().strip_prefix(folder).ok().map(Path::to_owned)).collect())
}

/// Says so if warpcc installed the toolkit at `root`, and a file of it is missing or has another size.
pub fn damage(root: &Path) -> Option<String> {
    let (folder, manifest) = root.ancestors().take(3).find_map(|it| Some((it, Manifest::read(it).ok()??)))?;
    let (file, version) = (manifest.damaged_file(folder, Check::Sizes)?, folder.file_name()?.display());
    Some(format!("{} is missing or damaged; `warpcc toolkit install {version}` repairs the toolkit", file.display()))
}
