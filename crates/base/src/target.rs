//! What a device pass compiles for.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ArchSuffix {
    #[default]
    None,
    /// `sm_100f`
    Family,
    /// `sm_90a`
    Specific,
}

/// A GPU architecture. It prints as the part after `sm_` or `compute_`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch {
    pub sm: u32,
    pub suffix: ArchSuffix,
}

impl Arch {
    pub const fn plain(sm: u32) -> Self {
        Arch { sm, suffix: ArchSuffix::None }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let suffix = match self.suffix {
            ArchSuffix::None => "",
            ArchSuffix::Family => "f",
            ArchSuffix::Specific => "a",
        };
        write!(f, "{}{suffix}", self.sm)
    }
}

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
pub enum LongDouble {
    X87,
    Quad,
    DoubleDouble,
    /// `-mlong-double-64`
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostCompilerFamily {
    Gcc,
    Clang,
}

/// The host's rules that device code has to follow, since objects cross by their bytes. Hosts are LP64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostAbi {
    pub family: HostCompilerFamily,
    pub char_is_signed: bool,
    pub wchar_is_signed: bool,
    /// `-fshort-wchar`
    pub wchar_is_short: bool,
    /// `-fshort-enums`
    pub enums_are_short: bool,
    /// g++'s plain `-fpack-struct`, which is the `packed` attribute on every class.
    pub classes_are_packed: bool,
    /// `-fpack-struct=N`, which holds where no `#pragma pack` does.
    pub pack_limit: Option<u64>,
    /// `-mms-bitfields`
    pub bit_fields_are_microsofts: bool,
    /// `-funsigned-bitfields`
    pub bit_fields_are_unsigned: bool,
    pub long_double: LongDouble,
    pub charsets: crate::Charsets,
    /// AArch64: unnamed and zero-width bit-fields raise the alignment of their class.
    pub unnamed_bit_fields_align: bool,
    /// AArch64: a pointer to a virtual member function is marked in its adjustment, not in its first word.
    pub marks_virtual_in_adjustment: bool,
    /// The host compiler's major version.
    pub version: u32,
    /// g++'s `-fabi-version`, whose default is 16 for g++ 11, 19 for 14 and 21 for 16.
    pub gcc_abi: u32,
}

impl HostAbi {
    pub const X86_64_GCC: HostAbi = HostAbi {
        family: HostCompilerFamily::Gcc,
        char_is_signed: true,
        wchar_is_signed: true,
        wchar_is_short: false,
        enums_are_short: false,
        classes_are_packed: false,
        pack_limit: None,
        bit_fields_are_microsofts: false,
        bit_fields_are_unsigned: false,
        long_double: LongDouble::X87,
        charsets: crate::Charsets { input: None, narrow: None, wide: None },
        unnamed_bit_fields_align: false,
        marks_virtual_in_adjustment: false,
        version: 14,
        gcc_abi: 19,
    };

    pub fn is_gcc(&self) -> bool {
        self.family == HostCompilerFamily::Gcc
    }

    pub fn is_gcc_before_abi(&self, abi: u32) -> bool {
        self.is_gcc() && self.gcc_abi < abi
    }

    pub fn is_clang_before(&self, version: u32) -> bool {
        !self.is_gcc() && self.version < version
    }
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
            debug: DebugInfo::None,
            opt_level: 3,
        }
    }
}
