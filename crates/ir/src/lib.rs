//! The SSA intermediate representation. It knows no C++.
//!
//! - Start at [`Module`] and [`Builder`].
//! - A pointer is a generic address of type [`Type::PTR`], which is `I64`: no cast lies between pointers and
//!   integers. What tells them apart is [`Binary::PtrAdd`], whose result points into the same object as its left side.
//! - There are no aggregate values: aggregates live in memory. Half and bfloat16 values are `I16` bits.
//! - No operation has undefined behaviour of its own. [`Flags`] carry the source language's promises.

mod asm;
mod body;
mod builder;
mod cfg;
mod dominators;
pub mod libdevice;
mod loops;
mod module;
mod op;
mod reach;
pub mod text;
mod verify;

pub use asm::{Asm, AsmId, AsmInput, Effects};
pub use body::{Args, Block, BlockData, Body, Inst, Slot, SlotData, Unroll, Value};
pub use builder::Builder;
pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};
pub use module::{
    FuncId, Function, Global, GlobalId, Initializer, Inlining, Kernel, Linkage, Module, Param, Passing, Relocation,
    SigId, Signature, Storage,
};
pub use op::{
    Access, Align, Atomic, AtomicOp, Axis, Binary, Cast, Compare, Flags, Op, Order, Scope, Space, Special, Symbol,
    Ternary, Type, Unary,
};
pub use reach::Reachable;
pub use verify::{verify, verify_body};

/// Declares an enum together with each variant's spelling in the text form.
macro_rules! spelled_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some($name::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

/// Declares a byte of named flags.
macro_rules! flag_set {
    ($(#[$meta:meta])* $name:ident { $($(#[$flag_meta:meta])* $flag:ident $bit:literal $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(u8);

        impl $name {
            pub const NONE: $name = $name(0);
            $($(#[$flag_meta])* pub const $flag: $name = $name(1 << $bit);)*
            pub const NAMED: &[($name, &str)] = &[$(($name::$flag, $text)),*];

            /// Whether any of `flags` is set.
            pub const fn has(self, flags: $name) -> bool {
                self.0 & flags.0 != 0
            }

            #[must_use]
            pub const fn with(self, flags: $name) -> $name {
                $name(self.0 | flags.0)
            }

            #[must_use]
            pub const fn without(self, flags: $name) -> $name {
                $name(self.0 & !flags.0)
            }

            #[must_use]
            pub const fn only_if(self, condition: bool) -> $name {
                if condition { self } else { $name::NONE }
            }
        }

        impl std::ops::BitOr for $name {
            type Output = $name;

            fn bitor(self, other: $name) -> $name {
                self.with(other)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = $name;

            fn bitand(self, other: $name) -> $name {
                $name(self.0 & other.0)
            }
        }
    };
}

pub(crate) use {flag_set, spelled_enum};

/// The most values that lowering and inlining may give one function.
pub const LARGEST_BODY: usize = 1 << 21;
