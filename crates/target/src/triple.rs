//! The machine that host code is built for.

use std::path::Path;
use target_lexicon::{Aarch64Architecture, Architecture, OperatingSystem, PointerWidth};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    X86_64,
    Aarch64,
    Ppc64le,
    Other64,
    Other32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    Windows,
    FreeBsd,
    MacOs,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple {
    pub spelling: String,
    pub cpu: Cpu,
    pub system: System,
}

/// Whether a compiler takes cl's flags and builds for Microsoft's ABI. clang itself tells that by its name.
pub fn is_like_cl(compiler: &Path) -> bool {
    let name = compiler.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    matches!(&*name, "cl" | "cl.exe") || name.contains("clang-cl")
}

impl Triple {
    /// What `--target` says, or else the prefix of a cross compiler's name, or else this machine.
    pub fn of(target: Option<&str>, host_compiler: Option<&Path>) -> Triple {
        let name = host_compiler.and_then(Path::file_name).and_then(|name| name.to_str());
        target
            .or(host_compiler.filter(|it| is_like_cl(it)).map(|_| "x86_64-pc-windows-msvc"))
            .or(name.filter(|name| Triple::parse(name).system != System::Other))
            .map_or_else(Triple::native, Triple::parse)
    }

    pub fn native() -> Triple {
        Triple::parse(&target_lexicon::HOST.to_string())
    }

    /// Read part by part, since a vendor may be any word and a compiler's name has more parts after the triple.
    fn parse(spelling: &str) -> Triple {
        let mut parts = spelling.split('-').map(|part| match part {
            "amd64" => "x86_64",
            "ppc64le" => "powerpc64le",
            "arm64" => "aarch64",
            "mingw32" | "win32" => "windows",
            _ if part.starts_with("freebsd") => "freebsd",
            _ if part.starts_with("macos") || part.starts_with("darwin") => "darwin",
            _ => part,
        });
        let cpu = match parts.next().and_then(|part| part.parse().ok()).unwrap_or(Architecture::Unknown) {
            Architecture::X86_64 => Cpu::X86_64,
            Architecture::Aarch64(Aarch64Architecture::Aarch64) => Cpu::Aarch64,
            Architecture::Powerpc64le => Cpu::Ppc64le,
            other if other.pointer_width() == Ok(PointerWidth::U32) => Cpu::Other32,
            _ => Cpu::Other64,
        };
        let system = parts.find_map(|part| match part.parse() {
            Ok(OperatingSystem::Linux) => Some(System::Linux),
            Ok(OperatingSystem::Windows) => Some(System::Windows),
            Ok(OperatingSystem::Freebsd) => Some(System::FreeBsd),
            Ok(OperatingSystem::Darwin(_)) => Some(System::MacOs),
            _ => None,
        });
        let system = system.unwrap_or(System::Other);
        Triple { spelling: spelling.to_owned(), cpu, system }
    }

    pub fn is_buildable(&self) -> bool {
        self.system != System::Other && !matches!(self.cpu, Cpu::Other64 | Cpu::Other32)
    }

    pub fn is_msvc(&self) -> bool {
        self.spelling.split('-').any(|part| part.starts_with("msvc"))
    }

    pub fn is_cross(&self) -> bool {
        let native = Triple::native();
        (self.cpu, self.system) != (native.cpu, native.system)
    }

    /// The prefix of Debian's cross compilers, and the name of its library folder.
    pub fn multiarch(&self) -> &str {
        match (self.system, self.cpu) {
            (System::Linux, Cpu::X86_64) => "x86_64-linux-gnu",
            (System::Linux, Cpu::Aarch64) => "aarch64-linux-gnu",
            (System::Linux, Cpu::Ppc64le) => "powerpc64le-linux-gnu",
            _ => &self.spelling,
        }
    }

    /// The folders under a toolkit's `targets` that serve this machine.
    pub fn toolkit_targets(&self) -> &'static [&'static str] {
        match self.cpu {
            Cpu::X86_64 => &["x86_64-linux"],
            Cpu::Aarch64 => &["sbsa-linux", "aarch64-linux"],
            Cpu::Ppc64le => &["ppc64le-linux"],
            Cpu::Other64 | Cpu::Other32 => &[],
        }
    }

    pub fn nvlink_name(&self) -> &'static str {
        match self.cpu {
            Cpu::X86_64 => "X86_64",
            Cpu::Aarch64 => "AARCH64",
            Cpu::Ppc64le => "PPC64LE",
            Cpu::Other64 | Cpu::Other32 => "unknown",
        }
    }
}
