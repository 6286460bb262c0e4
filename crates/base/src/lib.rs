//! Ids, names, source files and diagnostics: what every other crate shares.

mod diagnostic;
mod excerpt;
mod id;
mod name;
mod source;
mod spelled;
pub mod sym;
pub mod trace;
pub mod warning;

pub use diagnostic::{Diagnostic, Kind, Note, Severity};
pub use excerpt::excerpt;
pub use id::{Id, IdVec};
pub use name::{Name, Names, ascii_symbol};
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
pub use source::{FileId, Loc, Origin, Position, PrefixMap, SourceFile, Sources};
pub use warning::Warning;

/// What the passes over one source file share. Passes on several threads may use it at once.
#[derive(Default)]
pub struct Session {
    pub names: Names,
    pub sources: Sources,
}
