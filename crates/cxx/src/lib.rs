//! C++ as data: types, declarations, constants and typed trees. It holds no rule that needs lookup.

mod argument;
mod constant;
mod declaration;
mod intern;
mod layout;
mod program;
mod tree;
mod types;

pub use argument::{Arg, Args, Param};
pub use constant::{Address, AddressBase, Const, ConstId, MemberPointer, Step};
pub use declaration::*;
pub use layout::Layout;
pub use parse::ast::{Qualifiers, RefQualifier};
pub use program::Program;
pub use tree::*;
pub use types::{FloatKind, IntKind, Signature, Type, TypeKind};
