//! What a device pass compiles for.

use crate::{Arch, HostAbi};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    Cxx98,
    Cxx11,
    Cxx14,
    Cxx17,
    Cxx20,
    Cxx23,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    pub flush_denormals: bool,
    pub precise_division: bool,
    pub precise_sqrt: bool,
    pub contract: bool,
    /// `sinf`, `expf` and their kin become the approximate intrinsics.
    pub approximate_functions: bool,
}

impl Default for FloatMode {
    fn default() -> Self {
        FloatMode {
            flush_denormals: false,
            precise_division: true,
            precise_sqrt: true,
            contract: true,
            approximate_functions: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DebugInfo {
    #[default]
    None,
    Lines,
    Full,
}

/// The parts of the standard library that a flag keeps from device code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HostOnly {
    pub initializer_list: bool,
    pub move_and_forward: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub arch: Arch,
    /// The PTX ISA version as (major, minor).
    pub ptx_version: (u32, u32),
    pub dialect: Dialect,
    pub host: HostAbi,
    pub float: FloatMode,
    /// Separate compilation: external device functions and variables may be defined or used elsewhere.
    pub relocatable: bool,
    /// `-ewp`: the code is relocatable, but no other file can call its device functions.
    pub extensible: bool,
    /// `-keep-device-functions`
    pub keeps_device_functions: bool,
    /// `-restrict`: every pointer parameter of a kernel is `__restrict__`.
    pub restricts_kernel_pointers: bool,
    pub host_only: HostOnly,
    /// What has no execution or memory space is for the device.
    pub default_device: bool,
    /// NVRTC's dialect: there is no host code, so device code alone says which kernels exist.
    pub hostless: bool,
    pub debug: DebugInfo,
    /// 0 to 3.
    pub opt_level: u8,
}

impl Target {
    /// Whether external device functions are emitted for other code to call, even if no kernel does.
    pub fn exports_functions(&self) -> bool {
        self.relocatable && !self.extensible || self.keeps_device_functions
    }
}

impl Default for Target {
    fn default() -> Self {
        Target {
            arch: Arch::plain(90),
            ptx_version: (9, 0),
            dialect: Dialect::Cxx17,
            host: HostAbi::X86_64_GCC,
            float: FloatMode::default(),
            relocatable: false,
            extensible: false,
            keeps_device_functions: false,
            restricts_kernel_pointers: false,
            host_only: HostOnly::default(),
            default_device: false,
            hostless: false,
            debug: DebugInfo::None,
            opt_level: 3,
        }
    }
}
