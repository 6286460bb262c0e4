//! State spaces, the heap, and the functions of `<string.h>`.

use super::Spelling::{Constant, Cuda, Gnu, Library};
use super::{Builtin, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Constant,
    Local,
    Param,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Malloc,
    Free,
    /// Any form of the global `operator new`.
    New,
    Delete,
    AllocateAligned,
    AllocateOnStack,
    AssumeAligned,
    /// Gives its first argument, without the hint for the caches.
    WithAccessProperty,
    IsSpace(Space),
    IsClusterShared,
    ToSpace(Space),
    ToGeneric(Space),
    /// Gives a scalar, or fills in the vector that its second argument points to.
    LoadReadOnly {
        lanes: u8,
    },
    CopyAsynchronously {
        bytes: u8,
    },
}

/// A function on a row of characters. One that is for strings stops at a zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    Length,
    Compare { is_string: bool },
    Search { is_string: bool, is_wide: bool },
    Copy { may_overlap: bool, is_wide: bool },
    Fill,
}

impl Memory {
    pub(super) fn least_arguments(self) -> usize {
        match self {
            Memory::CopyAsynchronously { .. } => 3,
            Memory::AllocateAligned | Memory::AssumeAligned | Memory::LoadReadOnly { lanes: 2.. } => 2,
            _ => 1,
        }
    }
}

impl Text {
    pub(super) fn least_arguments(self) -> usize {
        match self {
            Text::Length => 1,
            Text::Compare { is_string: true } | Text::Search { is_string: true, .. } => 2,
            _ => 3,
        }
    }
}

fn text(name: &str) -> Option<Row> {
    let library = |text, prototype| Row::fixed(Library, Builtin::Text(text), prototype);
    let declared = |spelling, text| Row::declared(spelling, Builtin::Text(text));
    Some(match name {
        "strlen" => library(Text::Length, "zs"),
        "strcmp" => library(Text::Compare { is_string: true }, "iss"),
        "strncmp" => library(Text::Compare { is_string: true }, "issz"),
        "memcmp" => library(Text::Compare { is_string: false }, "iPPz"),
        "strchr" => library(Text::Search { is_string: true, is_wide: false }, "csi"),
        "memchr" => library(Text::Search { is_string: false, is_wide: false }, "pPiz"),
        "memcpy" => library(Text::Copy { may_overlap: false, is_wide: false }, "ppPz"),
        "memmove" => library(Text::Copy { may_overlap: true, is_wide: false }, "ppPz"),
        "memset" => library(Text::Fill, "ppiz"),
        "char_memchr" => Row::fixed(Gnu, Builtin::Text(Text::Search { is_string: false, is_wide: false }), "csiz"),
        "__memcpy_chk" => declared(Cuda, Text::Copy { may_overlap: false, is_wide: false }),
        "__memmove_chk" => declared(Cuda, Text::Copy { may_overlap: true, is_wide: false }),
        "__memset_chk" => declared(Cuda, Text::Fill),
        "wcslen" => declared(Constant, Text::Length),
        "wcscmp" | "wcsncmp" => declared(Constant, Text::Compare { is_string: true }),
        "bcmp" | "wmemcmp" => declared(Constant, Text::Compare { is_string: false }),
        "wcschr" => declared(Constant, Text::Search { is_string: true, is_wide: true }),
        "wmemchr" => declared(Constant, Text::Search { is_string: false, is_wide: true }),
        "wmemcpy" | "wmemmove" => declared(Constant, Text::Copy { may_overlap: true, is_wide: true }),
        _ => return None,
    })
}

fn space(name: &str) -> Option<Space> {
    Some(match name {
        "global" | "Global" => Space::Global,
        "shared" | "Shared" => Space::Shared,
        "constant" | "Constant" => Space::Constant,
        "local" | "Local" => Space::Local,
        "grid_constant" | "GridConstant" | "param" => Space::Param,
        _ => return None,
    })
}

/// What stands between `__nv_` and `_impl`.
fn intrinsic(name: &str) -> Option<Memory> {
    Some(match name {
        "aligned_device_malloc" => Memory::AllocateAligned,
        "associate_access_property" => Memory::WithAccessProperty,
        "isClusterShared" => Memory::IsClusterShared,
        _ if let Some(rest) = name.strip_prefix("is") => Memory::IsSpace(space(rest)?),
        _ if let Some(rest) = name.strip_prefix("cvta_generic_to_") => Memory::ToSpace(space(rest)?),
        _ if let Some(rest) = name.strip_prefix("cvta_") => {
            Memory::ToGeneric(space(rest.strip_suffix("_to_generic")?)?)
        }
        _ if let Some(ty) = name.strip_prefix("ldg_") => {
            Memory::LoadReadOnly { lanes: ty.trim_start_matches(char::is_alphabetic).parse().unwrap_or(1) }
        }
        _ => Memory::CopyAsynchronously { bytes: name.strip_prefix("memcpy_async_shared_global_")?.parse().ok()? },
    })
}

pub(super) fn find(name: &str) -> Option<Row> {
    let row = |spelling, memory, prototype| Row::fixed(spelling, Builtin::Memory(memory), prototype);
    let declared = |memory| Row::declared(Cuda, Builtin::Memory(memory));
    Some(match name {
        "malloc" => row(Library, Memory::Malloc, "pz"),
        "free" => row(Library, Memory::Free, "vp"),
        "alloca" | "_alloca" => row(Library, Memory::AllocateOnStack, "pz"),
        "operator_new" => row(Gnu, Memory::New, "pz."),
        "operator_delete" => row(Gnu, Memory::Delete, "vp."),
        "assume_aligned" => row(Gnu, Memory::AssumeAligned, "pPz."),
        "operator new" | "operator new[]" => declared(Memory::New),
        "operator delete" | "operator delete[]" => declared(Memory::Delete),
        "__nvvm_get_smem_pointer" => declared(Memory::ToSpace(Space::Shared)),
        _ if let Some(name) = name.strip_prefix("__nv_") => declared(intrinsic(name.strip_suffix("_impl")?)?),
        _ => text(name)?,
    })
}
