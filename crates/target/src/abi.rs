//! The host's rules for classes, calls and object files.

use crate::{Charsets, Cpu, DataModel, POINTER_SIZE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostCompilerFamily {
    Gcc,
    Clang,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CxxAbi {
    /// With the changes that the processor's own ABI makes.
    Itanium,
    Microsoft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    Elf,
    Coff,
    MachO,
}

/// What Microsoft's ABI assumes of a class for the pointers to its members. Each needs more words than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inheritance {
    Single,
    Multiple,
    Virtual,
    /// The class was not complete when the size of such a pointer was needed.
    Unspecified,
}

impl Inheritance {
    /// The words of a pointer to a member. Those of one to data have 4 bytes, and those of one to a function 8.
    pub fn words(self, to_function: bool) -> u32 {
        match (self, to_function) {
            (Inheritance::Single, _) | (Inheritance::Multiple, false) => 1,
            (Inheritance::Multiple | Inheritance::Virtual, _) => 2,
            (Inheritance::Unspecified, _) => 3,
        }
    }
}

/// What a `va_list` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaList {
    /// `char *`
    Pointer,
    /// An array of one `__va_list_tag`.
    SystemV,
    /// `std::__va_list`
    Aapcs,
}

/// The host's rules that device code has to follow, since objects cross by their bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostAbi {
    pub cpu: Cpu,
    pub data: DataModel,
    pub cxx: CxxAbi,
    pub objects: ObjectFormat,
    pub charsets: Charsets,
    pub family: HostCompilerFamily,
    /// The host compiler's major version.
    pub version: u32,
    /// g++'s `-fabi-version`, whose default is 16 for g++ 11, 19 for 14 and 21 for 16.
    pub gcc_abi: u32,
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
    /// What `/vmg` assumes of every class.
    pub member_pointers: Option<Inheritance>,
    /// `/vdN`: which virtual bases have a displacement before them.
    pub vtordisp: u8,
    /// `-fdelayed-template-parsing`, which is clang-cl's default before C++20.
    pub delays_templates: bool,
}

impl HostAbi {
    pub const X86_64_GCC: HostAbi = HostAbi {
        cpu: Cpu::X86_64,
        data: DataModel::X86_64_LINUX,
        cxx: CxxAbi::Itanium,
        objects: ObjectFormat::Elf,
        charsets: Charsets { input: None, narrow: None, wide: None },
        family: HostCompilerFamily::Gcc,
        version: 14,
        gcc_abi: 19,
        enums_are_short: false,
        classes_are_packed: false,
        pack_limit: None,
        bit_fields_are_microsofts: false,
        bit_fields_are_unsigned: false,
        member_pointers: None,
        vtordisp: 1,
        delays_templates: false,
    };

    /// That of g++ on the machine that runs warpcc, for code that has no host compiler.
    pub fn native() -> HostAbi {
        let data = DataModel {
            char_is_signed: std::ffi::c_char::MIN != 0,
            wchar_is_signed: !cfg!(target_arch = "aarch64"),
            ..DataModel::X86_64_LINUX
        };
        let own = HostAbi { cpu: crate::Triple::native().cpu, data, ..HostAbi::X86_64_GCC };
        let data = DataModel { long_bits: 32, wchar_bits: 16, wchar_is_signed: false, ..data };
        if cfg!(windows) { HostAbi { data, bit_fields_are_microsofts: true, ..own } } else { own }
    }

    /// The first of its traits for which warpcc cannot build.
    pub fn unsupported(&self) -> Option<&'static str> {
        match (self.cpu, self.cxx, self.objects) {
            (Cpu::Other32, ..) => Some("32-bit pointers"),
            (Cpu::Aarch64, _, ObjectFormat::Coff) => Some("Windows on Arm"),
            (Cpu::Other64, ..) => Some("a processor other than x86-64, aarch64 and ppc64le"),
            _ => None,
        }
    }

    pub fn is_gcc(&self) -> bool {
        self.family == HostCompilerFamily::Gcc
    }

    pub fn is_microsofts(&self) -> bool {
        self.cxx == CxxAbi::Microsoft
    }

    /// The attribute that lets a member share its address.
    pub fn overlap_attribute(&self) -> Option<&'static str> {
        match self.cxx {
            CxxAbi::Itanium => Some("no_unique_address"),
            CxxAbi::Microsoft => (self.version >= 18).then_some("msvc::no_unique_address"),
        }
    }

    /// Arm's procedure call standard, which Apple and Microsoft depart from.
    fn follows_aapcs(&self) -> bool {
        self.cpu == Cpu::Aarch64 && self.objects == ObjectFormat::Elf
    }

    pub fn va_list(&self) -> VaList {
        match self.cpu {
            Cpu::X86_64 if self.objects != ObjectFormat::Coff => VaList::SystemV,
            _ if self.follows_aapcs() => VaList::Aapcs,
            _ => VaList::Pointer,
        }
    }

    /// Whether unnamed and zero-width bit-fields raise the alignment of their class.
    pub fn unnamed_bit_fields_align(&self) -> bool {
        self.follows_aapcs()
    }

    /// Whether a pointer to a virtual member function is marked in its adjustment, and not in its first word.
    pub fn marks_virtual_in_adjustment(&self) -> bool {
        self.cpu == Cpu::Aarch64
    }

    /// The room before an array from `new` that ends in the number of its elements.
    pub fn array_cookie_size(&self, element_alignment: u64) -> u64 {
        element_alignment.max(POINTER_SIZE)
    }
}
