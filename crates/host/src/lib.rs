//! The host side of a CUDA file: the rewrite, and registration.

mod assembly;
mod calls;
mod deprecation;
mod edits;
mod layouts;
mod messages;
mod passes;
mod prune;
mod rewrite;
mod stand_ins;
pub mod standalone;
mod supplement;
mod view;

pub use assembly::HostObject;
pub use messages::Messages;
pub use passes::{Pass, Passes, PreprocessorOption};
pub use rewrite::{Amendments, Caution, Options, Rewritten, rewrite};
