//! Ids, names, source files, diagnostics and targets: what every other crate shares.

mod charset;
mod diagnostic;
mod id;
mod name;
mod source;
pub mod sym;
mod target;
pub mod trace;

pub use charset::{Charset, Charsets};
pub use diagnostic::{Diagnostic, Kind, Note, Severity};
pub use id::{Id, IdVec};
pub use name::{Name, Names, ascii_symbol};
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
pub use source::{FileId, Loc, Origin, Position, PrefixMap, SourceFile, Sources};
pub use target::{
    Arch, ArchSuffix, DebugInfo, Dialect, FloatMode, HostAbi, HostCompilerFamily, HostOnly, LongDouble, Target,
};

/// What the passes over one source file share. Passes on several threads may use it at once.
#[derive(Default)]
pub struct Session {
    pub names: Names,
    pub sources: Sources,
}
