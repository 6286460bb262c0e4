//! The flags under which the host compiler builds rewritten code.

use std::ffi::OsString;
use target::{HostAbi, HostCompilerFamily};

/// What the user wants said of the use of a deprecated declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deprecation {
    Ignored,
    Warning,
    Error,
}

/// Assembly and messages in the forms that warpcc reads.
const FOR_MICROSOFTS_ABI: [&str; 3] = ["-masm=att", "-fdiagnostics-format=clang", "-Wno-ignored-attributes"];

/// The user's flags for the host compiler, changed so that it reports every use of a deprecated declaration.
pub struct Flags {
    pub arguments: Vec<OsString>,
    pub is_silent: bool,
    pub deprecation: Deprecation,
}

impl Flags {
    pub fn new(user: &[OsString], host: &HostAbi) -> Self {
        let last = |flags: &[&'static str]| {
            user.iter().rev().find_map(|flag| flags.iter().copied().find(|known| flag == known))
        };
        let is_silent = last(&["-w"]).is_some();
        let shown =
            last(&["-Wno-deprecated-declarations", "-Wdeprecated-declarations", "-Werror=deprecated-declarations"]);
        let is_error = match last(&["-Werror=deprecated-declarations", "-Wno-error=deprecated-declarations"]) {
            Some(flag) => flag.starts_with("-Werror"),
            None => last(&["-Werror", "-Wno-error"]) == Some("-Werror"),
        };
        let deprecation = match () {
            _ if is_silent || shown == Some("-Wno-deprecated-declarations") => Deprecation::Ignored,
            _ if is_error => Deprecation::Error,
            _ => Deprecation::Warning,
        };
        let silences =
            |flag: &&OsString| is_silent && (*flag == "-w" || flag.as_encoded_bytes().starts_with(b"-Werror"));
        let mut arguments: Vec<OsString> = user.iter().filter(|flag| !silences(flag)).cloned().collect();
        let own: &[&str] = match host.family {
            HostCompilerFamily::Clang => &[
                "-Qunused-arguments",
                // Its comments name symbols in another spelling than its code.
                "-fno-verbose-asm",
                "-Wno-unknown-warning-option",
                "-Wno-gnu-line-marker",
                "-Wno-unused-private-field",
                "-Wno-unused-const-variable",
                "-Wno-unneeded-internal-declaration",
                "-Wno-unused-lambda-capture",
            ],
            HostCompilerFamily::Gcc if host.version >= 13 => &["-Wno-changes-meaning"],
            HostCompilerFamily::Gcc => &[],
        };
        // Link-time optimisation would hide the symbols that registration needs.
        let common = ["-Wdeprecated-declarations", "-Wno-error=deprecated-declarations", "-Wno-psabi", "-fno-lto"];
        arguments.extend(own.iter().chain(&common).map(OsString::from));
        if host.is_microsofts() {
            arguments.extend(FOR_MICROSOFTS_ABI.map(OsString::from));
            // Kernels are reported by `typeid`. Without its data, virtual tables stay as they were.
            if last(&["-frtti", "-fno-rtti"]) == Some("-fno-rtti") {
                arguments.extend(["-frtti", "-Xclang", "-fno-rtti-data"].map(OsString::from));
            }
        }
        // nvcc only warns of a constant that narrows in braces.
        if is_silent || last(&["-Werror", "-Wno-error"]) != Some("-Werror") {
            let is_clang = host.family == HostCompilerFamily::Clang;
            arguments.insert(0, if is_clang { "-Wno-error=c++11-narrowing" } else { "-Wno-error=narrowing" }.into());
        }
        Flags { arguments, is_silent, deprecation }
    }
}
