//! What the objects and archives of a link say about their device code.

use super::gpu::Selection;
use object::read::archive::ArchiveFile;
use object::{FileFlags, Object, ObjectSection, ReadCache, ReadRef};
use ptx::fatbin::{self, Entry, Kind};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::{Path, PathBuf};
use target::Arch;
use toolkit::Version;

/// Holds a [`Stamp`] and a NUL, or several after `ld -r`. Linkers leave it out of programs.
pub const STAMP_SECTION: &str = ".warpcc.toolkit";
/// Holds the records of IR for link-time optimisation. Linkers leave it out too.
pub const IR_SECTION: &str = ".warpcc.ir";
const STAMP_FORMAT: u32 = 2;

/// As JSON. Format 1 is the version, a newline and the toolkit's folder.
#[derive(Serialize, Deserialize)]
struct Stamp {
    format: u32,
    #[serde(default)]
    cuda: String,
}

pub fn stamp(version: Version) -> Vec<u8> {
    let text = serde_json::to_string(&Stamp { format: STAMP_FORMAT, cuda: version.to_string() });
    (text.expect("a stamp is plain data") + "\0").into_bytes()
}

#[derive(Default)]
pub struct Contents {
    pub path: PathBuf,
    pub is_archive: bool,
    /// The files that a thin archive names.
    pub thin_members: Vec<PathBuf>,
    /// Of the toolkit that compiled it.
    pub version: Option<Version>,
    /// The format of a stamp that a later warpcc wrote.
    pub later_format: Option<u32>,
    /// The ids of modules that need a device link, and of those that have had one.
    pub modules: Vec<Vec<u8>>,
    pub linked_modules: Vec<Vec<u8>>,
    /// Whether a module has IR for link-time optimisation, ours or nvcc's.
    pub has_ir: bool,
    /// Of the first module.
    pub archs: Selection,
}

impl Contents {
    /// A file that cannot be read has none; the linker will say what is wrong with it.
    pub fn of(path: &Path) -> Contents {
        let mut contents = Contents { path: path.to_owned(), ..Contents::default() };
        let mut thin_members = Vec::new();
        let is_archive = for_each_object(path, &mut thin_members, &mut |section| contents.add_object(section));
        Contents { is_archive, thin_members, ..contents }
    }

    /// A cubin or a fatbin, which becomes a module only when it is compiled.
    pub fn of_device_code(path: &Path) -> Contents {
        let mut contents = Contents { path: path.to_owned(), ..Contents::default() };
        let bytes = std::fs::read(path).unwrap_or_default();
        let entries = match cubin_arch(&bytes) {
            Some(arch) => vec![Entry::new(Kind::Cubin, arch, (0, 0), bytes)],
            None => fatbin::read(&bytes).unwrap_or_default(),
        };
        entries.iter().for_each(|entry| contents.add_entry(entry));
        contents
    }

    pub fn has_modules(&self) -> bool {
        !self.modules.is_empty() || !self.linked_modules.is_empty()
    }

    /// Any that a device link takes.
    pub fn has_device_code(&self) -> bool {
        self.has_modules() || !self.archs.passes.is_empty()
    }

    fn add_object(&mut self, sections: Sections) {
        let section = |name| sections(name).unwrap_or_default();
        section(STAMP_SECTION).split(|&byte| byte == 0).for_each(|stamp| self.add_stamp(stamp));
        let device_code = sections("__nv_relfatbin");
        let (has_own_ir, lto_archs) =
            (sections(IR_SECTION).is_some(), device_code.map(fatbin::lto_archs).unwrap_or_default());
        self.has_ir |= has_own_ir || !lto_archs.is_empty();
        if let Some(bytes) = device_code.filter(|_| self.modules.is_empty()) {
            fatbin::read(bytes).iter().flatten().for_each(|entry| self.add_entry(entry));
            // The link makes the cubins that the compile has left out.
            let own_archs: Vec<_> = self.archs.passes.keys().copied().filter(|_| has_own_ir).collect();
            for arch in own_archs.into_iter().chain(lto_archs) {
                self.archs.passes.entry(arch).or_default().cubins.insert(arch);
            }
        }
        let is_relocatable = device_code.is_some();
        for id in section("__nv_module_id").split(|&byte| byte == 0).filter(|id| !id.is_empty()) {
            match id.strip_prefix(b"def ") {
                Some(linked) => self.linked_modules.push(linked.to_vec()),
                None => self.modules.extend(is_relocatable.then(|| id.to_vec())),
            }
        }
    }

    fn add_stamp(&mut self, text: &[u8]) {
        let first_format = || Stamp { format: 1, cuda: String::from_utf8_lossy(text).into_owned() };
        let Stamp { format, cuda } = serde_json::from_slice(text).unwrap_or_else(|_| first_format());
        self.later_format = self.later_format.or((format > STAMP_FORMAT).then_some(format));
        self.version = self.version.max(Version::parse(&cuda));
    }

    fn add_entry(&mut self, entry: &Entry) {
        let codes = self.archs.passes.entry(entry.arch).or_default();
        if entry.kind == Kind::Ptx {
            codes.ptx = true;
        } else {
            codes.cubins.insert(entry.arch);
            self.version = self.version.or_else(|| cubin_version(&entry.data));
        }
    }
}

/// Gives the contents of an object's section by its name.
type Sections<'a> = &'a dyn Fn(&str) -> Option<&'a [u8]>;

/// Visits the object at `path`, or those of the archive there. Says whether it is an archive.
pub fn for_each_object(path: &Path, thin_members: &mut Vec<PathBuf>, visit: &mut dyn FnMut(Sections)) -> bool {
    fn read<'a>(data: impl ReadRef<'a>, visit: &mut dyn FnMut(Sections)) {
        if let Some(object) = object::File::parse(data).ok().filter(|it| it.kind() == object::ObjectKind::Relocatable) {
            visit(&|name| object.section_by_name(name)?.data().ok());
        }
    }
    let Ok(file) = File::open(path) else { return false };
    let cache = ReadCache::new(file);
    let Ok(archive) = ArchiveFile::parse(&cache) else {
        read(&cache, visit);
        return false;
    };
    for member in archive.members().map_while(Result::ok) {
        if !member.is_thin() {
            let (offset, size) = member.file_range();
            read(cache.range(offset, size), visit);
        } else {
            let named = path.with_file_name(system::os_str(member.name()));
            File::open(&named).into_iter().for_each(|file| read(&ReadCache::new(file), visit));
            thin_members.push(named);
        }
    }
    true
}

/// The number is the first byte of the ELF flags up to version 7 of the format, and the second from 8 on.
pub fn cubin_arch(cubin: &[u8]) -> Option<Arch> {
    const EM_CUDA: [u8; 2] = 190u16.to_le_bytes();
    let elf = object::File::parse(cubin).ok().filter(|_| cubin.get(18..20) == Some(&EM_CUDA))?;
    let FileFlags::Elf { abi_version, .. } = elf.flags() else { return None };
    Some(Arch::plain((*cubin.get(48 + usize::from(abi_version >= 8))?).into()))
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
