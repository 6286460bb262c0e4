//! Turns a panic into a diagnostic that says whose fault it is.

use base::{Diagnostic, Loc, Sources};
use std::any::Any;

pub const BLAME: &str = "this is a bug in warpcc, not in your code";

/// `places` are those that the thread was working on, and `origin` is where warpcc's own code gave up.
pub fn describe(sources: &Sources, places: &[Loc], payload: &(dyn Any + Send), origin: &str) -> Diagnostic {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    let (last, own) =
        (places.last().copied(), places.iter().rfind(|loc| !sources.file(loc.file).origin.is_system()).copied());
    let fault =
        Diagnostic::error(own.or(last), format!("internal fault in warpcc: {}{origin}", text.unwrap_or("no message")));
    match sources.files().find(|file| !file.origin.is_system()) {
        _ if own.is_some() && own != last => fault.with_note(last, "it had gone on to this library code"),
        Some(source) if own.is_none() => fault.with_note(None, format!("while compiling {}", source.path.display())),
        _ => fault,
    }
}
