//! Takes over the copies of the runtime that are linked into programs and libraries, by their symbols. Each function of
//! the documented interface is made to jump to the stand-in's, before the object's constructors register anything.
//!
//! A copy of NVRTC is likewise made to give PTX where it is asked for machine code, which modules load just as well.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use memchr::memmem;
use object::{Object, ObjectSymbol, ReadCache, SymbolKind};
use rustc_hash::FxHashMap;
use system::code;

use crate::lookup::runtime_function;

type Elf<'a> = object::read::elf::ElfFile64<'a, object::Endianness, &'a ReadCache<File>>;

static SEEN: Mutex<Vec<(PathBuf, usize)>> = Mutex::new(Vec::new());

/// The start-up code of every program and library calls this hook of gprof's if it exists, before any constructor.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    let (loaded, mut seen) = (code::loaded(), device::lock(&SEEN));
    loaded.iter().filter(|object| !seen.contains(object)).for_each(|(path, base)| _ = take_over(path, *base));
    *seen = loaded;
}

/// For a program that defines the hook itself.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = {
    extern "C" fn start() {
        __gmon_start__();
    }
    start
};

fn take_over(path: &Path, base: usize) -> Option<()> {
    let bytes = ReadCache::new(File::open(path).ok()?);
    let file = Elf::parse(&bytes).ok()?;
    let mut functions = FxHashMap::default();
    for (symbols, table) in [(file.symbols(), ".strtab"), (file.dynamic_symbols(), ".dynstr")] {
        let names =
            file.section_by_name(table).and_then(|table| object::ObjectSection::data(&table).ok()).unwrap_or_default();
        if ["__cudaRegisterFatBinary", "nvrtcGetCUBIN"]
            .iter()
            .all(|name| memmem::find(names, name.as_bytes()).is_none())
        {
            continue;
        }
        for symbol in symbols.filter(|symbol| symbol.is_definition() && symbol.kind() == SymbolKind::Text) {
            let rest = names.get(symbol.elf_symbol().st_name.get(file.endian()) as usize..)?;
            if [&b"cuda"[..], b"__cuda", b"nvrtcGet"].iter().any(|prefix| rest.starts_with(prefix)) {
                let name = std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_str().ok()?;
                functions.insert(name, base + symbol.address() as usize);
            }
        }
    }
    // SAFETY: NVIDIA aligns its functions to 16 bytes, none has run yet, and each pair has one type.
    let redirect = |from: usize, to| unsafe { code::redirect(from, to) };
    for (from, to) in [("nvrtcGetCUBIN", "nvrtcGetPTX"), ("nvrtcGetCUBINSize", "nvrtcGetPTXSize")] {
        functions.get(from).zip(functions.get(to)).map(|(&from, &to)| redirect(from, to));
    }
    functions.get("__cudaRegisterFatBinary").filter(|&&address| code::is_program(address))?;
    let has = |name| functions.contains_key(name);
    let release = if has("cudaBindTexture") {
        11
    } else if has("cudaThreadExit") {
        12
    } else {
        13
    };
    for (name, &address) in &functions {
        runtime_function(name, release).map(|own| redirect(address, own));
    }
    Some(())
}

/// Whether a library has the interface of NVRTC, libNVVM or nvJitLink.
pub fn is_compiler(path: &Path) -> bool {
    let Ok(bytes) = File::open(path).map(ReadCache::new) else { return false };
    let Ok(file) = Elf::parse(&bytes) else { return false };
    let mut defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition());
    defined.any(|symbol| matches!(symbol.name(), Ok("nvrtcVersion" | "nvvmVersion" | "nvJitLinkVersion")))
}
