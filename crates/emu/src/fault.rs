//! Why a kernel stopped, and the report that says so.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    IllegalAddress,
    MisalignedAddress,
    /// An atomic operation on memory that has none.
    InvalidAddressSpace,
    Uninitialised,
    Race,
    BarrierMismatch,
    /// A lane is missing from the mask that it gives a warp operation.
    WarpMask,
    Deadlock,
    StackOverflow,
    IllegalInstruction,
    Trap,
    Assertion,
    /// The program needs something that the emulator lacks.
    Unsupported,
    /// The text is not PTX.
    Unreadable,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// The first line of the report.
    pub headline: String,
    pub notes: Vec<String>,
}

pub type Outcome<T = ()> = Result<T, Box<Fault>>;

impl Fault {
    pub(crate) fn unsupported(message: impl fmt::Display) -> Box<Fault> {
        Fault::new(FaultKind::Unsupported, "warpcc", message)
    }

    pub(crate) fn unreadable(error: ptx::ParseError) -> Box<Fault> {
        Fault::new(FaultKind::Unreadable, "warpcc", error)
    }

    pub(crate) fn new(kind: FaultKind, place: impl fmt::Display, message: impl fmt::Display) -> Box<Fault> {
        Box::new(Fault { kind, headline: format!("{place}: error: {message}"), notes: Vec::new() })
    }

    pub(crate) fn note(mut self: Box<Self>, note: impl Into<String>) -> Box<Fault> {
        self.notes.push(note.into());
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.headline)?;
        self.notes.iter().try_for_each(|note| write!(out, "\n  {note}"))
    }
}

/// A symbol as the source spells it, if it is a mangled name.
pub fn demangled(symbol: &str) -> String {
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    // warpcc calls a function's static variables `_name$number`.
    let numbered =
        symbol.strip_prefix('_').and_then(|rest| rest.rsplit_once('$')).filter(|(_, n)| n.parse::<u32>().is_ok());
    parsed
        .and_then(|parsed| parsed.demangle().ok())
        .unwrap_or_else(|| numbered.map_or(symbol, |(name, _)| name).to_owned())
}

pub(crate) fn verb(writes: bool) -> &'static str {
    if writes { "write" } else { "read" }
}

pub(crate) fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}

/// Says where an address lies with respect to an object.
pub(crate) fn placement(address: u64, start: u64, size: u64, object: &str) -> String {
    let place = match address.checked_sub(start) {
        None => format!("{} before", bytes(start - address)),
        Some(offset) if offset == size => "just past the end of".to_owned(),
        Some(offset) if offset > size => format!("{} past the end of", bytes(offset - size)),
        Some(offset) => format!("at offset {offset} of"),
    };
    format!("{place} {object} ({})", bytes(size))
}
