//! Device code from COFF objects, for an nvlink that reads only ELF.

use crate::plan::objects::for_each_object;
use object::{Architecture, BinaryFormat, Endianness, SectionKind};
use std::path::Path;

/// An ELF object with the sections that nvlink reads of the one at `path`, or an archive of such for an archive.
pub fn repacked(path: &Path) -> Vec<u8> {
    let mut objects = Vec::new();
    let is_archive = for_each_object(path, &mut Vec::new(), &mut |sections| {
        let mut object = object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        for name in ["__nv_relfatbin", "__nv_module_id", ".nvFatBinSegment"] {
            if let Some(bytes) = sections(name) {
                let section = object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
                object.append_section_data(section, bytes, 8);
            }
        }
        objects.extend(object.write());
    });
    if !is_archive {
        return objects.concat();
    }
    let members = objects.into_iter().enumerate().flat_map(|(index, mut object)| {
        object.resize(object.len().next_multiple_of(2), 0);
        let header = format!("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", format!("{index}.o/"), 0, 0, 0, 644, object.len());
        [header.into_bytes(), object].concat()
    });
    b"!<arch>\n".iter().copied().chain(members).collect()
}
