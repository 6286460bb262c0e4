//! Finds the PTX to run in what a program hands over: a fatbin, a cubin or text.

use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;

use object::{Object, ObjectSection, ObjectSymbol, SymbolIndex};
use ptx::fatbin::{self, Entry, Kind};
use rustc_hash::FxHashMap;
use target::ArchSuffix;

use crate::error::{Error, Status, require};
use crate::machine::Machine;

pub(crate) const HOPPER: u32 = 90;
const ELF: &[u8] = b"\x7fELF";
const WRAPPER_MAGIC: u32 = 0x4662_43b1;
/// Parts the modules in the result of a link.
const NEXT_MODULE: &str = "\n// warpcc: the next module\n";

#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    container: *const u8,
    /// In version 2, the containers that were linked, up to a null.
    linked: *const *const u8,
}

#[derive(Default)]
pub struct Code {
    pub(crate) texts: Vec<String>,
    /// For each kernel that has machine code for Hopper.
    pub(crate) registers: FxHashMap<String, u32>,
}

/// The bytes of an image, which are not all counted anywhere but in it.
///
/// # Safety
/// `start` must point to a whole fatbin, cubin or C string, which outlives the result.
unsafe fn extent<'a>(start: *const u8) -> &'a [u8] {
    // SAFETY: each length is within what the bytes before it promise.
    unsafe {
        let bytes = |length| std::slice::from_raw_parts(start, length);
        let starts_with = |magic: &[u8]| magic.iter().enumerate().all(|(at, &byte)| *start.add(at) == byte);
        if starts_with(ELF) {
            let number = |at, width| bytes(64)[at..at + width].iter().rfold(0, |n, &byte| n << 8 | usize::from(byte));
            let table_end = |offset, sizes| number(offset, 8) + number(sizes, 2) * number(sizes + 2, 2);
            bytes(table_end(32, 54).max(table_end(40, 58)))
        } else if starts_with(&fatbin::MAGIC.to_le_bytes()) {
            bytes(fatbin::size(bytes(fatbin::HEADER_SIZE)).unwrap_or(fatbin::HEADER_SIZE))
        } else {
            CStr::from_ptr(start.cast()).to_bytes()
        }
    }
}

impl Code {
    /// # Safety
    /// `start` must point to a whole fatbin, cubin or C string, or to a fatbin's wrapper.
    pub unsafe fn at(machine: &Machine, start: *const u8) -> Status<Code> {
        require(!start.is_null(), Error::InvalidValue)?;
        let mut code = Code::default();
        // SAFETY: the caller's promise, and what a wrapper points to are containers.
        unsafe {
            if !(0..4).all(|at| *start.add(at) == WRAPPER_MAGIC.to_le_bytes()[at]) {
                return code.add(machine, extent(start)).map(|()| code);
            }
            let wrapper = start.cast::<Wrapper>().read_unaligned();
            code.add(machine, extent(wrapper.container))?;
            if wrapper.version == 2 && code.texts.is_empty() {
                // The result of the link has the final count of registers. Unless it is optimised as a whole, its parts
                // have the PTX.
                let linked = std::mem::take(&mut code).registers;
                let mut parts = (0..).map(|index| *wrapper.linked.add(index)).take_while(|part| !part.is_null());
                parts.try_for_each(|part| code.add(machine, extent(part)))?;
                code.registers.extend(linked);
            }
        }
        Ok(code)
    }

    pub fn add(&mut self, machine: &Machine, bytes: &[u8]) -> Status {
        if bytes.starts_with(ELF) {
            self.count_registers(bytes);
            self.texts.extend(ptx_in_cubin(bytes));
        } else if bytes.starts_with(&fatbin::MAGIC.to_le_bytes()) {
            self.choose(machine, bytes).or(Err(Error::InvalidImage))?;
        } else {
            let text = String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
            require(text.contains(".version"), Error::InvalidImage)?;
            self.texts.extend(text.split(NEXT_MODULE).map(str::to_owned));
        }
        Ok(())
    }

    /// A C string that loads as all the modules together.
    pub fn linked(&self) -> Vec<u8> {
        (self.texts.join(NEXT_MODULE) + "\0").into_bytes()
    }

    /// Takes the PTX of the code that Hopper would run: its own machine code before PTX, and specific before portable.
    fn choose(&mut self, machine: &Machine, container: &[u8]) -> Result<(), fatbin::Error> {
        let entries = fatbin::read_only(container, |kind, sm| kind == Kind::Ptx || sm == HOPPER)?;
        let (cubins, texts): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.kind == Kind::Cubin);
        let is_specific = |entry: &Entry| entry.arch.suffix != ArchSuffix::None;
        let cubin = cubins.into_iter().max_by_key(is_specific);
        let wants_specific = cubin.as_ref().is_none_or(is_specific);
        let best = texts.into_iter().min_by_key(|entry| {
            let sm = entry.arch.sm;
            (sm > HOPPER, sm.abs_diff(HOPPER), is_specific(entry) != (wants_specific && sm == HOPPER))
        });
        let text = best.as_ref().map(|best| String::from_utf8_lossy(&best.data).into_owned());
        match (&cubin, &best) {
            (Some(cubin), None) => self.texts.extend(ptx_in_cubin(&cubin.data)),
            (None, Some(best)) => _ = machine.architecture.fetch_max(best.arch.sm, Relaxed),
            (Some(cubin), Some(best)) => {
                // The emulator has its own device runtime, the only code that makes system calls.
                let differs =
                    best.arch != cubin.arch && text.as_ref().is_some_and(|it| !it.contains("__cuda_syscall_cnp"));
                if differs && !machine.has_warned_of_code.swap(true, Relaxed) {
                    machine.console.complain(&format_args!(
                        "warpcc: warning: a Hopper GPU would run machine code for sm_{}, which has no PTX beside it; the \
                         CPU runs the PTX for compute_{}",
                        cubin.arch, best.arch
                    ));
                }
            }
            (None, None) => {}
        }
        cubin.and_then(|cubin| self.count_registers(&cubin.data));
        self.texts.extend(text);
        Ok(())
    }

    /// `.nv.info` is a list of attributes: a format, a kind, and 16 bits that are a value or the length of one.
    fn count_registers(&mut self, cubin: &[u8]) -> Option<()> {
        const SIZED: u8 = 4;
        const REGISTER_COUNT: u8 = 0x2f;
        let file = object::File::parse(cubin).ok()?;
        let mut rest = file.section_by_name(".nv.info")?.data().ok()?;
        loop {
            let (&[format, kind, low, high], after) = rest.split_first_chunk()?;
            let length = if format == SIZED { u16::from_le_bytes([low, high]).into() } else { 0 };
            let (value, after) = after.split_at_checked(length)?;
            if let (REGISTER_COUNT, &[symbol, count]) = (kind, value.as_chunks().0) {
                let symbol = file.symbol_by_index(SymbolIndex(u32::from_le_bytes(symbol) as usize)).ok()?;
                self.registers.insert(symbol.name().ok()?.to_owned(), u32::from_le_bytes(count));
            }
            rest = after;
        }
    }
}

/// With line information, ptxas keeps its input for debuggers, a line to a string.
fn ptx_in_cubin(cubin: &[u8]) -> Option<String> {
    let file = object::File::parse(cubin).ok()?;
    let lines = file.section_by_name(".nv_debug_ptx_txt")?.data().ok()?;
    Some(String::from_utf8_lossy(lines).replace('\0', "\n"))
}
