//! Character sets other than UTF-8. They are converted by the C library's `iconv`, as g++ converts them.

use std::ffi::CString;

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

fn convert(from: &str, to: &str, bytes: &[u8]) -> Result<Vec<u8>, String> {
    /// For each byte of the input, a character may need a shift sequence and four bytes of its own.
    const MOST_GROWTH: usize = 8;
    let unknown = || format!("there is no conversion from {from} to {to}");
    let (source, target) = (CString::new(from).map_err(|_| unknown())?, CString::new(to).map_err(|_| unknown())?);
    let mut converted = vec![0; (bytes.len() + 2) * MOST_GROWTH];
    let (mut input, mut unread) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
    let (mut output, mut room) = (converted.as_mut_ptr().cast(), converted.len());
    // SAFETY: each pointer comes with the length of its buffer, and `iconv` does not write to its input.
    let has_failed = unsafe {
        let converter = libc::iconv_open(target.as_ptr(), source.as_ptr());
        if converter as isize == -1 {
            return Err(unknown());
        }
        let has_failed = libc::iconv(converter, &mut input, &mut unread, &mut output, &mut room) == usize::MAX
            || libc::iconv(converter, std::ptr::null_mut(), &mut 0, &mut output, &mut room) == usize::MAX;
        libc::iconv_close(converter);
        has_failed
    };
    if has_failed {
        return Err(format!("a character cannot be converted from {from} to {to}"));
    }
    converted.truncate(converted.len() - room);
    Ok(converted)
}
