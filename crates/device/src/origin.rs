//! Where in the host's code something happened. Lines are looked up only when a report needs them.

use std::ffi::c_void;
use std::fmt;

use crate::machine::Call;

/// Enough for the stand-in's own frames, and a library's between them and the program.
const FRAMES: usize = 16;

/// Return addresses, from the innermost.
#[derive(Clone, Default)]
pub struct Callers(Vec<usize>);

impl Callers {
    pub fn here() -> Callers {
        let mut addresses = Vec::with_capacity(FRAMES);
        backtrace::trace(|frame| {
            addresses.push(frame.ip() as usize);
            addresses.len() < FRAMES
        });
        Callers(addresses)
    }

    /// From within a signal handler: the instruction that was interrupted, and its callers.
    pub fn from_instruction(instruction: usize) -> Callers {
        let outer = Callers::here().0.into_iter().skip_while(|&address| address != instruction).skip(1);
        Callers([instruction + 1].into_iter().chain(outer).collect())
    }

    /// The innermost line that is not in a header with reserved or CUDA's names, or else a function.
    pub fn place(&self) -> Option<String> {
        let (mut line, mut function) = (None, None);
        for &address in self.0.iter().filter(|&&address| is_program(address)) {
            backtrace::resolve(address as *mut c_void, |symbol| {
                let name = symbol.name().and_then(|name| name.as_str()).map(emu::demangled).unwrap_or_default();
                let unqualified = name.split(['(', '<']).next().and_then(|head| head.rsplit(' ').next());
                let is_wrapper = |name: &str| ["cuda", "__", "std::", "mem"].iter().any(|it| name.starts_with(it));
                let is_header = symbol.filename().is_none_or(|file| {
                    file.extension().is_none_or(|suffix| suffix == "h" || suffix == "hpp" || suffix == "tcc")
                });
                if is_header && unqualified.is_some_and(is_wrapper) {
                    return;
                }
                match symbol.filename().zip(symbol.lineno()) {
                    Some((file, number)) => _ = line.get_or_insert_with(|| format!("{}:{number}", file.display())),
                    None if !name.is_empty() => _ = function.get_or_insert(name),
                    None => {}
                }
            });
            if line.is_some() {
                break;
            }
        }
        line.or(function.map(|name| format!("{name} (build with -g to see its line)")))
    }
}

/// Neither the stand-in nor the C library, which may have line information too.
fn is_program(address: usize) -> bool {
    let is_c_library = |file: std::path::PathBuf| file.file_prefix().is_some_and(|name| name == "libc");
    system::code::is_program(address) && !system::code::file_of(address).is_some_and(is_c_library)
}

/// A call of the program's.
#[derive(Clone)]
pub struct Origin {
    name: &'static str,
    callers: Callers,
}

impl Origin {
    pub fn of(call: Call) -> Origin {
        let callers = if call.machine.settings.checks { Callers::here() } else { Callers::default() };
        Origin { name: call.name, callers }
    }

    pub fn place(&self) -> String {
        self.callers.place().unwrap_or_else(|| "warpcc".to_owned())
    }

    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.name)?;
        self.callers.place().map_or(Ok(()), |place| write!(out, " at {place}"))
    }
}

/// The file of the library or program that called into this one.
pub fn calling_library() -> Option<std::path::PathBuf> {
    Callers::here().0.into_iter().filter(|&address| is_program(address)).find_map(system::code::file_of)
}
