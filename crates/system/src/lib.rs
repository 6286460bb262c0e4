//! What Linux, Windows, FreeBSD and macOS do differently, and `std` does not cover.

pub mod c_library;
pub mod file;
mod float;
pub mod memory;
pub mod private;

pub use float::FloatEnvironment;

use std::borrow::Cow;
use std::ffi::OsStr;

/// The name that a file or a tool spells with these bytes. On Windows they are taken as UTF-8.
pub fn os_str(bytes: &[u8]) -> Cow<'_, OsStr> {
    cfg_select! {
        unix => Cow::Borrowed(std::os::unix::ffi::OsStrExt::from_bytes(bytes)),
        windows => match String::from_utf8_lossy(bytes) {
            Cow::Borrowed(text) => Cow::Borrowed(text.as_ref()),
            Cow::Owned(text) => Cow::Owned(text.into()),
        },
    }
}
