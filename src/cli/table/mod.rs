//! Every flag that warpcc knows. Parsing, `--help`, the reference page, completions and hints all come from here.

mod device;
pub mod fatbin;
mod general;
mod host;
mod inert;
pub mod warnings;

use super::flag::Flag;

pub const SECTIONS: &[(&str, &[Flag])] = &[
    ("What to make", general::OUTPUT),
    ("Preprocessor", general::PREPROCESSOR),
    ("Dependency files", general::DEPENDENCIES),
    ("Language", general::LANGUAGE),
    ("GPU architectures", device::ARCHITECTURES),
    ("Device code", device::CODE),
    ("The fatbin", fatbin::FATBIN),
    ("Floating point on the device", device::FLOATS),
    ("Separate compilation", device::SEPARATE),
    ("Host compiler", host::COMPILER),
    ("Linking", host::LINKING),
    ("Toolkit", device::TOOLKIT),
    ("Warnings", warnings::WARNINGS),
    ("Diagnostics", general::DIAGNOSTICS),
    ("The driver", general::DRIVER),
    ("Accepted with no effect", inert::IGNORED),
    ("Accepted with a warning", inert::WARNED),
    ("Refused", inert::REFUSED),
];

pub fn flags() -> impl Iterator<Item = &'static Flag> {
    SECTIONS.iter().flat_map(|(_, flags)| *flags)
}
