//! C++ as data: types, declarations, constants and typed trees. It holds no rule that needs lookup.

mod argument;
pub mod builtins;
mod constant;
mod debug;
mod declaration;
pub mod demangle;
mod device;
mod float;
mod intern;
mod layout;
pub mod mangle;
mod program;
mod rewrite;
mod show;
mod tree;
mod types;
mod vtable;

pub use argument::{Arg, Args, Param};
pub use constant::{Address, AddressBase, Const, ConstId, MemberPointer, Step};
pub use debug::{Alias, AliasId, DebugFacts, Declared};
pub use declaration::*;
pub use device::{DeviceCode, Handle, KernelAttributes, Root};
pub use float::{FloatCategory, FloatFormat, Rounding};
pub use layout::{Layout, MemberPointerForm, MicrosoftLayout, PrimaryBase, VirtualBase};
pub use parse::ast::{Qualifiers, RefQualifier};
pub use program::Program;
pub use rewrite::Rewriter;
pub use tree::*;
pub use types::{FloatKind, IntKind, Signature, Type, TypeKind};
pub use vtable::{Slot, VTABLE_HEADER, VirtualTarget, VtableEntry, VtablePointer, Vtables};
