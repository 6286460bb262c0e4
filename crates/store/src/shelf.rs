//! The build cache's folder: bytes by key, up to a size. Whatever goes wrong with it costs only time.
//!
//! No build waits for another. An entry is one file that appears whole, and its time of modification is that of its
//! last use. Each save makes a tally file one byte longer for each block, and whoever finds it too long counts afresh.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Take, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use xxhash_rust::xxh3::Xxh3;

/// Follows an entry's bytes, and its checksum follows this. So another program can read the bytes where they lie.
const FORMAT: &[u8; 16] = b"warpcc cache 2\n\0";
const TALLY: &str = "tally";
const BLOCK: u64 = 4096;
/// What is left free on the disk, for the build's own files.
const RESERVE: u64 = 64 << 20;

pub struct Shelf {
    folder: PathBuf,
    limit: u64,
    /// What all keys include.
    writer: u128,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

fn hasher_for(name: u128) -> Xxh3 {
    let mut hasher = Xxh3::new();
    hasher.update(&name.to_le_bytes());
    hasher
}

fn seal(hasher: &Xxh3) -> [[u8; 16]; 2] {
    [*FORMAT, hasher.digest128().to_le_bytes()]
}

/// With the time of last use and the blocks of each. What a killed build has left counts too.
fn entries(folder: &Path) -> Vec<(SystemTime, u64, PathBuf)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().filter(|file| file.file_name() != TALLY);
    let describe = |file: fs::DirEntry| {
        let status = file.metadata().ok()?;
        Some((status.modified().ok()?, status.len().div_ceil(BLOCK), file.path()))
    };
    files.filter_map(describe).collect()
}

impl Shelf {
    /// This user's folder in warpcc's.
    pub fn folder_in(cache: &Path) -> PathBuf {
        cache.join(format!("builds-{}", system::private::user()))
    }

    /// Only a `writer` with the same number finds what is saved.
    pub fn open(folder: PathBuf, limit: u64, writer: u128) -> io::Result<Shelf> {
        system::private::folder(&folder).map(|()| Shelf { folder, limit, writer })
    }

    pub fn usage(folder: &Path) -> Usage {
        let entries = entries(folder);
        Usage { entries: entries.len(), bytes: entries.iter().map(|(_, blocks, _)| blocks * BLOCK).sum() }
    }

    /// Builds may be going on.
    pub fn clear(folder: &Path) -> io::Result<()> {
        let files = entries(folder).into_iter().map(|(.., path)| path).chain([folder.join(TALLY)]);
        let remove = |path: PathBuf| if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        let is_failure =
            |result: &io::Result<()>| result.as_ref().is_err_and(|it| it.kind() != io::ErrorKind::NotFound);
        files.map(remove).filter(is_failure).fold(Ok(()), Result::and)
    }

    fn place(&self, key: u128) -> (u128, PathBuf) {
        let name = crate::key((self.writer, key));
        (name, self.folder.join(format!("{name:032x}")))
    }

    pub fn load(&self, key: u128) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read(key, |entry, hasher| {
            bytes.reserve_exact(entry.limit() as usize);
            entry.read_to_end(&mut bytes).map(|_| hasher.update(&bytes))
        })?;
        Some(bytes)
    }

    /// The file of an entry that is whole. It may be gone before it is opened.
    pub fn file(&self, key: u128) -> Option<PathBuf> {
        self.read(key, |entry, hasher| io::copy(&mut BufReader::with_capacity(1 << 17, entry), hasher).map(drop))
    }

    /// `take` gives all the entry's bytes to the hasher.
    fn read(&self, key: u128, take: impl FnOnce(&mut Take<&File>, &mut Xxh3) -> io::Result<()>) -> Option<PathBuf> {
        let (name, path) = self.place(key);
        let status = path.metadata().ok().filter(|status| status.is_file() && status.len() <= self.limit)?;
        // Windows sets the time only through a handle for writing.
        let mut file = File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path)).ok()?;
        let (mut hasher, mut end) = (hasher_for(name), [[0; 16]; 2]);
        take(&mut (&file).take(status.len().checked_sub(size_of_val(&end) as u64)?), &mut hasher).ok()?;
        file.read_exact(end.as_flattened_mut()).ok()?;
        let _ = file.set_modified(SystemTime::now());
        (end == seal(&hasher)).then_some(path)
    }

    /// The entry is the parts, end to end.
    pub fn save(&self, key: u128, parts: &[&[u8]]) {
        let _ = self.try_save(key, parts);
    }

    fn try_save(&self, key: u128, parts: &[&[u8]]) -> io::Result<()> {
        let bytes = (2 * FORMAT.len() + parts.iter().map(|part| part.len()).sum::<usize>()) as u64;
        if bytes > self.limit / 2 || system::private::room(&self.folder).is_some_and(|room| room < bytes + RESERVE) {
            return Ok(());
        }
        let (name, path) = self.place(key);
        let mut tally = File::options().append(true).create(true).open(self.folder.join(TALLY))?;
        let is_new = tally.metadata()?.len() == 0;
        if let Some(private) = system::file::permissions(0o600).filter(|_| is_new) {
            tally.set_permissions(private)?;
        }
        tally.write_all(&vec![0; bytes.div_ceil(BLOCK) as usize])?;
        let mut staged = tempfile::NamedTempFile::new_in(&self.folder)?;
        let mut hasher = hasher_for(name);
        parts.iter().try_for_each(|part| staged.write_all(part).map(|()| hasher.update(part)))?;
        staged.write_all(seal(&hasher).as_flattened())?;
        // The file system's own clock is too coarse to order entries.
        staged.as_file().set_modified(SystemTime::now())?;
        staged.persist(path)?;
        if is_new || tally.metadata()?.len() > self.limit / BLOCK { self.trim() } else { Ok(()) }
    }

    /// Leaves a fifth of the limit free, so that it is seldom needed.
    fn trim(&self) -> io::Result<()> {
        let tally = File::options().write(true).open(self.folder.join(TALLY))?;
        // Where there are no locks, two builds may remove more than they had to.
        if let Err(fs::TryLockError::WouldBlock) = tally.try_lock() {
            return Ok(());
        }
        let (before, mut entries) = (tally.metadata()?.len(), entries(&self.folder));
        let mut blocks: u64 = entries.iter().map(|(_, blocks, _)| blocks).sum();
        entries.sort_unstable();
        for (_, size, path) in entries {
            if blocks > self.limit / BLOCK * 4 / 5 && fs::remove_file(path).is_ok() {
                blocks -= size;
            }
        }
        tally.set_len(blocks + tally.metadata()?.len().saturating_sub(before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shelf(folder: &tempfile::TempDir, blocks: u64) -> Shelf {
        Shelf::open(folder.path().join("shelf"), blocks * BLOCK, 1).unwrap()
    }

    #[test]
    fn any_damage_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let shelf = shelf(&folder, 100);
        shelf.save(7, &[b"two ", b"parts"]);
        assert_eq!(shelf.load(7).unwrap(), b"two parts");
        assert_eq!(Shelf { writer: 2, ..self::shelf(&folder, 100) }.load(7), None);
        let (path, other) = (shelf.place(7).1, shelf.place(8).1);
        let whole = fs::read(&path).unwrap();
        assert!(whole.starts_with(b"two parts") && shelf.file(7).as_ref() == Some(&path));
        fs::write(other, &whole).unwrap();
        assert_eq!(shelf.load(8), None);
        for at in 0..whole.len() {
            for damaged in [whole[..at].to_vec(), [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat()] {
                fs::write(&path, damaged).unwrap();
                assert_eq!((shelf.load(7), shelf.file(7)), (None, None));
            }
        }
    }

    #[test]
    fn the_least_recently_used_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let shelf = shelf(&folder, 10);
        for key in 0..50 {
            shelf.save(key, &[b"entry"]);
            assert!(shelf.load(0).is_some() && shelf.load(key).is_some());
            assert!(Shelf::usage(&shelf.folder).bytes <= shelf.limit);
            if key == 25 {
                fs::remove_file(shelf.folder.join(TALLY)).unwrap();
            }
        }
        assert!(shelf.load(44).is_some() && (1..40).all(|key| shelf.load(key).is_none()));
        Shelf::clear(&shelf.folder).unwrap();
        assert_eq!(Shelf::usage(&shelf.folder), Usage::default());
    }

    #[test]
    fn fifty_writers_never_show_a_wrong_entry() {
        let folder = tempfile::tempdir().unwrap();
        let work = |writer: u128| {
            let shelf = shelf(&folder, 40);
            for key in (0..40).map(|round| (writer + round) % 30) {
                let bytes = vec![key as u8; 5000];
                shelf.save(key, &[&bytes]);
                assert!(shelf.load(key).is_none_or(|found| found == bytes));
            }
        };
        std::thread::scope(|scope| (0..50).for_each(|writer| drop(scope.spawn(move || work(writer)))));
        let shelf = shelf(&folder, 40);
        shelf.save(99, &[b"last"]);
        assert!(Shelf::usage(&shelf.folder).bytes <= 2 * shelf.limit);
    }
}
