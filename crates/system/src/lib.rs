//! What Linux, Windows, FreeBSD and macOS do differently, and `std` does not cover.

pub mod c_library;
mod charset;
pub mod code;
pub mod file;
mod float;
pub mod memory;
pub mod private;
pub mod threads;
pub mod traps;

pub use charset::convert_text;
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

/// What a tool has written as text, without the `\r` that Windows puts before each `\n`.
pub fn from_text_stream(mut bytes: Vec<u8>) -> Vec<u8> {
    if cfg!(windows) && bytes.contains(&b'\r') {
        bytes.dedup_by(|next, kept| {
            let ends_line = (*kept, *next) == (b'\r', b'\n');
            if ends_line {
                *kept = b'\n';
            }
            ends_line
        });
    }
    bytes
}
