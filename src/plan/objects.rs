//! What the objects and archives of a link say about their device code.

use crate::toolkit::{Toolkit, Version};
use base::Arch;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache, ReadRef};
use ptx::fatbin::{self, Entry, Kind};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Holds the toolkit's version, a newline, its root and a NUL. Linkers leave it out of programs.
pub const STAMP_SECTION: &str = ".warpcc.toolkit";

pub fn stamp(toolkit: &Toolkit) -> Vec<u8> {
    [format!("{}\n", toolkit.version).as_bytes(), toolkit.root.as_os_str().as_bytes(), b"\0"].concat()
}

#[derive(Default)]
pub struct Contents {
    pub path: PathBuf,
    /// The toolkit that compiled it, and where that was.
    pub version: Option<Version>,
    pub toolkit_root: Option<PathBuf>,
    /// The ids of modules that need a device link, and of those that have had one.
    pub modules: Vec<Vec<u8>>,
    pub linked_modules: Vec<Vec<u8>>,
    /// Of the first module.
    pub real_archs: BTreeSet<Arch>,
    pub virtual_archs: BTreeSet<Arch>,
}

impl Contents {
    /// A file that cannot be read has none; the linker will say what is wrong with it.
    pub fn of(path: &Path) -> Contents {
        let mut contents = Contents { path: path.to_owned(), ..Contents::default() };
        let Ok(file) = File::open(path) else { return contents };
        let cache = ReadCache::new(file);
        let Ok(archive) = ArchiveFile::parse(&cache) else {
            contents.add_object(&cache);
            return contents;
        };
        for member in archive.members().map_while(Result::ok) {
            if !member.is_thin() {
                let (offset, size) = member.file_range();
                contents.add_object(cache.range(offset, size));
            } else if let Ok(file) = File::open(path.with_file_name(OsStr::from_bytes(member.name()))) {
                contents.add_object(&ReadCache::new(file));
            }
        }
        contents
    }

    pub fn has_device_code(&self) -> bool {
        !self.modules.is_empty() || !self.linked_modules.is_empty()
    }

    fn add_object<'a>(&mut self, data: impl ReadRef<'a>) {
        let Ok(object) = object::File::parse(data) else { return };
        if object.kind() != object::ObjectKind::Relocatable {
            return;
        }
        let section = |name| object.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default();
        if let Some((version, root)) = read_stamp(section(STAMP_SECTION)).filter(|stamp| Some(stamp.0) > self.version) {
            (self.version, self.toolkit_root) = (Some(version), Some(root));
        }
        if self.modules.is_empty() {
            fatbin::read(section("__nv_relfatbin")).iter().flatten().for_each(|entry| self.add_entry(entry));
        }
        let is_relocatable = object.section_by_name("__nv_relfatbin").is_some();
        for id in section("__nv_module_id").split(|&byte| byte == 0).filter(|id| !id.is_empty()) {
            match id.strip_prefix(b"def ") {
                Some(linked) => self.linked_modules.push(linked.to_vec()),
                None => self.modules.extend(is_relocatable.then(|| id.to_vec())),
            }
        }
    }

    fn add_entry(&mut self, entry: &Entry) {
        if entry.kind == Kind::Ptx {
            self.virtual_archs.insert(entry.arch);
        } else {
            self.real_archs.insert(entry.arch);
            self.version = self.version.or_else(|| cubin_version(&entry.data));
        }
    }
}

fn read_stamp(section: &[u8]) -> Option<(Version, PathBuf)> {
    let first = section.split(|&byte| byte == 0).next()?;
    let (version, root) = first.split_at(first.iter().position(|&byte| byte == b'\n')?);
    Some((Version::parse(str::from_utf8(version).ok()?)?, OsStr::from_bytes(&root[1..]).into()))
}

/// Newer cubins name their ptxas in a note. Older ones put its version, as 118 or 129, in `e_version`.
fn cubin_version(cubin: &[u8]) -> Option<Version> {
    let noted = || {
        let note = object::File::parse(cubin).ok()?.section_by_name(".note.nv.tkinfo")?.data().ok()?;
        Version::parse(String::from_utf8_lossy(note).split_once("release ")?.1)
    };
    let number = u32::from(*cubin.get(20)?);
    noted().or((number >= 100).then_some(Version(number / 10, number % 10)))
}
