//! The untyped tree. It lives in an arena and serves every instantiation of a template.
//!
//! Class, enumeration and function bodies and all substatements stay token positions, to be parsed when the names
//! before them are known.

mod declaration;
mod expression;
mod name;
mod statement;

pub use declaration::*;
pub use expression::*;
pub use name::*;
pub use statement::*;
pub use syntax::outline::Span;

use base::Name;

/// The names that a `...` may expand: each identifier in its pattern that is looked up unqualified and that no nested
/// expansion, fold or `sizeof...` takes, once. Analysis finds out which of them are packs.
pub type PackNames<'a> = &'a [Name];
