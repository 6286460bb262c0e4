//! The files of a program that is compiled at run time: its own in memory, and the caller's on disk.

use super::Program;
use base::HashMap;
use std::io;
use std::path::Path;
use syntax::preprocess::{FileContents, FileSystem};

pub(super) struct ProgramFiles<'a> {
    given: HashMap<&'a std::ffi::OsStr, &'a [u8]>,
    disk: &'a dyn FileSystem,
}

impl<'a> ProgramFiles<'a> {
    /// The first of two headers with one name counts.
    pub fn new(program: &'a Program, disk: &'a dyn FileSystem) -> Self {
        let texts = program.headers.iter().rev().chain([&program.source]);
        ProgramFiles { given: texts.map(|text| (text.name.as_os_str(), &text.bytes[..])).collect(), disk }
    }
}

impl FileSystem for ProgramFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<Option<FileContents>> {
        self.disk.read(path)
    }

    fn lacks(&self, folder: &Path) -> bool {
        self.disk.lacks(folder)
    }

    fn given(&self, name: &Path) -> Option<&[u8]> {
        self.given.get(name.as_os_str()).copied()
    }

    fn version(&self, path: &Path) -> Option<u128> {
        self.disk.version(path)
    }
}
