//! The disk, with versions by which a header that was read earlier is known to be unchanged.

use std::io;
use std::path::Path;
use syntax::preprocess::{Disk, FileContents, FileSystem};

pub struct VersionedDisk;

impl FileSystem for VersionedDisk {
    fn read(&self, path: &Path) -> io::Result<Option<FileContents>> {
        Disk.read(path)
    }

    fn lacks(&self, folder: &Path) -> bool {
        Disk.lacks(folder)
    }

    fn version(&self, path: &Path) -> Option<u128> {
        store::version_of(path)
    }
}
