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
pub mod debug;
mod dominators;
pub mod libdevice;
mod link;
mod loops;
mod module;
mod op;
mod reach;
pub mod stored;
pub mod text;
mod verify;

pub use asm::{Asm, AsmId, AsmInput, AsmSummary, Effects};
pub use body::{Args, Block, BlockData, Body, Inst, Slot, SlotData, Unroll, Value};
pub use builder::Builder;
pub use dominators::Dominators;
pub use link::{Conflict, link};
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

/// The most values that lowering and inlining may give one function.
pub const LARGEST_BODY: usize = 1 << 21;
