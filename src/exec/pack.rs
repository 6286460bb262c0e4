//! Puts device code into a fatbin, and a fatbin into host assembly.

use crate::plan::Packing;
use base::trace::Trace;
use compiler::FATBIN_LABEL;
use object::{Object, ObjectSection};
use ptx::fatbin::{Entry, Kind};
use std::path::Path;
use target::{Arch, ObjectFormat};
use toolkit::Version;

/// From this architecture on, the container repeats the cubin's `.nv.compat` section.
const FIRST_WITH_COMPATIBILITY_RECORD: u32 = 100;

const MODULE: &str = include_str!("module.c");

pub fn fatbin(trace: &Trace, packing: &Packing, entries: &[Entry]) -> Vec<u8> {
    trace.phase("fatbin", || ptx::fatbin::write(entries, packing.zstd_level))
}

/// C text that defines `FATBIN` as the fatbin in `packing.file`, and the names of the sections that go with it.
pub fn fatbin_in_c(packing: &Packing, relocatable: bool) -> String {
    let for_format = |objects| {
        let assembly = string(fatbin_section(objects, relocatable, 0, Contents::File(&packing.file)).as_bytes());
        let syntax = host::Syntax::of(objects);
        let [wrapper, ids] = [syntax.wrapper, syntax.module_ids].map(|it| it.split(",\"").next().unwrap_or(it));
        format!("__asm__({assembly});\n#define WRAPPERS \"{wrapper}\"\n#define IDS \"{ids}\"\n")
    };
    let [elf, coff, mach_o] = [ObjectFormat::Elf, ObjectFormat::Coff, ObjectFormat::MachO].map(for_format);
    format!(
        "#if defined __ELF__\n{elf}#pragma GCC visibility push(hidden)\n#elif defined __MACH__\n{mach_o}#else\n{coff}#endif\n\
         extern const char FATBIN[] __asm__(\"{FATBIN_LABEL}\");\n#ifdef __ELF__\n#pragma GCC visibility pop\n#endif\n"
    )
}

/// C text for an object that offers that fatbin to a device link, and has no symbols to register.
pub fn module_in_c(packing: &Packing, id: &str) -> String {
    format!("{}{MODULE}MODULE(_warpcc_{id})\n", fatbin_in_c(packing, true))
}

/// From the directive that PTX starts with.
fn ptx_version(mut text: &str) -> Option<(u16, u16)> {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        text = match text.split_at_checked(2)? {
            ("//", rest) => rest.split_once(['\n', '\r'])?.1,
            ("/*", rest) => rest.split_once("*/")?.1,
            _ => break,
        };
    }
    let Version(major, minor) = Version::parse(text.strip_prefix(".version")?.trim_start())?;
    Some((major.try_into().ok()?, minor.try_into().ok()?))
}

/// `None` if the text does not start as PTX does.
pub fn ptx_entry(packing: &Packing, arch: Arch, ptx: &str) -> Option<Entry> {
    let entry = Entry::new(Kind::Ptx, arch, ptx_version(ptx)?, ptx.trim_start_matches('\u{feff}').into());
    Some(Entry { compression: packing.ptx, options: packing.jit_flags.clone(), ..described(packing, entry) })
}

pub fn cubin_entry(packing: &Packing, arch: Arch, cubin: Vec<u8>) -> Entry {
    let abi_version = cubin.get(8).copied().unwrap_or_default();
    let record = object::File::parse(&cubin[..]).ok().and_then(|elf| elf.section_by_name(".nv.compat")?.data().ok());
    let record = record.filter(|_| arch.sm >= FIRST_WITH_COMPATIBILITY_RECORD);
    let options = record.unwrap_or_default().to_vec();
    let entry = Entry::new(Kind::Cubin, arch, (1, abi_version.into()), cubin);
    Entry { compression: packing.cubins, options, ..described(packing, entry) }
}

fn described(packing: &Packing, entry: Entry) -> Entry {
    Entry { debug: packing.debug, source_name: packing.source_name.clone(), ..entry }
}

pub enum Contents<'a> {
    File(&'a Path),
    Bytes(&'a [u8]),
}

/// Assembly that defines the label of the fatbin of a part of the module.
pub fn fatbin_section(objects: ObjectFormat, relocatable: bool, part: usize, contents: Contents) -> String {
    let syntax = host::Syntax::of(objects);
    let name = if relocatable { syntax.relocatable_fatbin } else { syntax.fatbin };
    section(name, &format!(".balign 8\n{}:\n{}", host::fatbin_label(FATBIN_LABEL, part), data(contents)))
}

/// `name` is followed by the section's flags. A C compiler takes it that its assembly goes on in `.text`.
pub fn section(name: &str, body: &str) -> String {
    format!("\n.section {name}\n{body}.text\n")
}

pub fn data(contents: Contents) -> String {
    match contents {
        // An assembler for Windows may read the name in another code page.
        Contents::File(path)
            if cfg!(windows)
                && !path.as_os_str().is_ascii()
                && let Ok(bytes) = std::fs::read(path) =>
        {
            data(Contents::Bytes(&bytes))
        }
        Contents::File(path) => format!(".incbin {}\n", string(path.as_os_str().as_encoded_bytes())),
        Contents::Bytes(bytes) => bytes.chunks(64).map(|line| format!(".ascii {}\n", string(line))).collect(),
    }
}

/// A string literal that assemblers and C compilers read alike.
pub fn string(bytes: &[u8]) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" ./_-,:".contains(&byte);
    let spell = |&byte: &u8| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("\"{}\"", bytes.iter().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_ptx_version_may_stand_among_comments() {
        assert_eq!(super::ptx_version("/*\n.version 1.0\n*/ // note\r.version\t8.7 // note\r"), Some((8, 7)));
        assert_eq!(super::ptx_version(".target sm_80"), None);
    }
}
