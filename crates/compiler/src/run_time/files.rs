//! The files of a program that is compiled at run time: its own in memory, and the caller's on disk.

use super::Program;
use base::HashMap;
use std::io;
use std::path::Path;
use syntax::preprocess::{FileContents, FileSystem};

/// The toolkit includes two headers that only NVRTC has. They are served from this folder.
pub(super) const OWN_FOLDER: &str = "<warpcc>";
const OWN_HEADERS: [(&str, &str); 2] = [("nvrtc_device_runtime.h", ""), ("target", "#include <nv/target>\n")];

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
        let Ok(name) = path.strip_prefix(OWN_FOLDER) else { return self.disk.read(path) };
        let own = OWN_HEADERS.iter().find(|(known, _)| name == *known);
        Ok(own.map(|(_, text)| FileContents { bytes: text.as_bytes().into(), modified: 0 }))
    }

    fn lacks(&self, folder: &Path) -> bool {
        folder != OWN_FOLDER && self.disk.lacks(folder)
    }

    fn given(&self, name: &Path) -> Option<&[u8]> {
        self.given.get(name.as_os_str()).copied()
    }

    fn version(&self, path: &Path) -> Option<u128> {
        self.disk.version(path)
    }
}
