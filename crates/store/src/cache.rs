//! Answers that are kept for as long as the files they came from stay as they are.

use crate::record;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

/// Raise it with any change to what a kind of entry holds or depends on.
const FORMAT: u32 = 5;

/// File systems keep times as coarsely as this.
const TICK_SECONDS: i64 = 2;

/// A file or folder as it was when an answer was given, or its absence.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch {
    path: PathBuf,
    state: Option<State>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct State {
    inode: u64,
    size: u64,
    /// Unlike the time of modification, no tool can set this one back.
    changed: (i64, i64),
}

impl Watch {
    pub fn on(path: &Path) -> Watch {
        let state = |system::file::Status { inode, size, changed, .. }| State { inode, size, changed };
        Watch { path: path.to_owned(), state: system::file::status(path).ok().map(state) }
    }

    /// Whether it may have changed while the answer was given, or could change again without a new time.
    fn is_unsettled(&self) -> bool {
        let now = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64);
        self.state.as_ref().is_some_and(|state| (now - state.changed.0).abs() <= TICK_SECONDS)
    }
}

/// A number that differs whenever the file does. There is none while it could still change unnoticed.
pub fn version_of(path: &Path) -> Option<u128> {
    let watch = Some(Watch::on(path)).filter(|watch| !watch.is_unsettled())?;
    let State { inode, size, changed } = watch.state?;
    Some(xxhash_rust::xxh3::xxh3_128(
        [inode, size, changed.0 as u64, changed.1 as u64].map(u64::to_le_bytes).as_flattened(),
    ))
}

/// One answer's place in the cache. An entry that cannot be read or written costs only time.
pub struct Entry(Option<PathBuf>);

impl Entry {
    /// `key` is all that the answer depends on, apart from the files that are watched.
    pub fn new(folder: Option<&Path>, kind: &str, key: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Entry {
        let name = crate::digest([FORMAT.to_string(), crate::digest(key)]);
        Entry(folder.map(|folder| folder.join(format!("{kind}-{name}.json"))))
    }

    /// Removes all entries of any format from `folder`.
    pub fn clear(folder: &Path) -> std::io::Result<()> {
        let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
        files.filter(|file| file.extension().is_some_and(|it| it == "json")).try_for_each(std::fs::remove_file)
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let (watched, answer): (Vec<Watch>, T) = record::read(self.0.as_ref()?, FORMAT).ok()?;
        watched.iter().all(|watch| Watch::on(&watch.path) == *watch).then_some(answer)
    }

    pub fn save(&self, answer: &impl Serialize, watched: &[Watch]) {
        if let Some(file) = self.0.as_ref().filter(|_| !watched.iter().any(Watch::is_unsettled)) {
            let _ = record::write_with_mode(file, FORMAT, &(watched, answer), 0o600);
        }
    }
}
