//! Character sets other than UTF-8.

use system::convert_text as convert;

/// A name such as `ISO-8859-1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset([u8; 48]);

/// What `-finput-charset`, `-fexec-charset` and `-fwide-exec-charset` name. `None` is the default, a form of Unicode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Charsets {
    pub input: Option<Charset>,
    pub narrow: Option<Charset>,
    pub wide: Option<Charset>,
}

impl Charset {
    /// A name that is too long is cut, and then names nothing.
    pub fn new(name: &str) -> Charset {
        Charset(std::array::from_fn(|at| name.as_bytes().get(at).copied().unwrap_or(0)))
    }

    fn name(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').into()
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u8>, String> {
        convert("UTF-8", &self.name(), text.as_bytes())
    }

    /// Gives UTF-8.
    pub fn decode(&self, bytes: &[u8]) -> Result<Vec<u8>, String> {
        convert(&self.name(), "UTF-8", bytes)
    }
}
