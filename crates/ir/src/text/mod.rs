//! The text form, for tests, dumps and the optimiser's own run-time functions. Source places are not part of it.
//!
//! ```text
//! global @table constant 8 4 immutable bytes=0100000002
//! function @twice ( i32 bytes:8:4 i64.restrict ) -> i32 internal {
//!   slot 16 4
//! entry:
//!   %sum = add.nsw i32 %p0, i32:1
//!   store.a4 $0, %sum
//!   jump next
//! next:
//!   %same = phi i32 entry, %sum
//!   return %same
//! }
//! ```
//!
//! `%pN` is a parameter, `$N` the address of a slot, `%tid.x` a special register, and `@name:shared` an address
//! in its own space. `;` starts a comment.

mod parse;
mod print;

pub use parse::{parse, parse_into};
pub use print::{print, print_function};

use crate::{AsmInput, Op};

/// The operations that have no parameters.
const PLAIN_OPS: &[(Op, &str)] = &[
    (Op::Phi, "phi"),
    (Op::Select, "select"),
    (Op::Concat, "concat"),
    (Op::Low, "low"),
    (Op::High, "high"),
    (Op::MulWide { signed: true }, "smulwide"),
    (Op::MulWide { signed: false }, "umulwide"),
    (Op::Restrict, "restrict"),
    (Op::Release, "release"),
    (Op::Forget, "forget"),
    (Op::Jump, "jump"),
    (Op::Branch, "branch"),
    (Op::Return, "return"),
    (Op::Unreachable, "unreachable"),
    (Op::Trap, "trap"),
];

/// A tied input is spelled as its output's number.
const ASM_INPUTS: &[(AsmInput, &str)] =
    &[(AsmInput::Register, "r"), (AsmInput::Immediate, "n"), (AsmInput::Any, "any"), (AsmInput::Address, "address")];

fn spelling<T: PartialEq>(table: &[(T, &'static str)], item: T) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == item).map(|&(_, text)| text)
}

fn meaning<T: Copy>(table: &[(T, &str)], text: &str) -> Option<T> {
    table.iter().find(|(_, known)| *known == text).map(|&(item, _)| item)
}
