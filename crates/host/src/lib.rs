//! The host side of a CUDA file: the rewrite, and registration.

mod assembly;
mod calls;
mod deprecation;
mod edits;
mod layouts;
mod messages;
mod prune;
mod rewrite;
mod stand_ins;
mod view;

pub use assembly::HostObject;
pub use messages::Messages;
pub use rewrite::{Amendments, Options, Rewritten, rewrite};
