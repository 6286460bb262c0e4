//! `printf` in kernels. As on a GPU, the host's C library formats each value.

use std::ffi::{CString, c_long};

use crate::exec::Context;
use crate::fault::Outcome;

const USAGE: &str = "printf shows";

/// Reads a C string, or its first `limit` bytes.
pub fn string(context: &mut Context, lane: usize, address: u64, limit: usize) -> Outcome<Vec<u8>> {
    if address == 0 {
        return Ok(b"(null)".to_vec());
    }
    let mut bytes = Vec::new();
    while bytes.len() < limit {
        match context.load_certain(lane, address.wrapping_add(bytes.len() as u64), 1, USAGE)? {
            0 => break,
            byte => bytes.push(byte as u8),
        }
    }
    Ok(bytes)
}

struct Arguments<'c, 'a> {
    context: &'c mut Context<'a>,
    lane: usize,
    next: u64,
    count: u64,
}

macro_rules! formatted {
    ($specification:expr, $value:expr) => {{
        let specification = CString::new($specification).unwrap_or_default();
        // SAFETY: the specification converts exactly one value, of the type that is passed.
        let print = |text: &mut Vec<u8>| unsafe {
            system::c_library::snprintf(text.as_mut_ptr().cast(), text.len(), specification.as_ptr(), $value)
        };
        let mut text = vec![0; 1];
        let length = print(&mut text).max(0) as usize;
        text.resize(length + 1, 0);
        print(&mut text);
        text.pop();
        text
    }};
}

impl Arguments<'_, '_> {
    fn take(&mut self, bytes: u32) -> Outcome<u64> {
        let address = self.next.next_multiple_of(bytes.into());
        (self.next, self.count) = (address + u64::from(bytes), self.count + 1);
        self.context.load_certain(self.lane, address, bytes, USAGE)
    }

    /// Formats one conversion, given what stands between `%` and its letter.
    fn convert(&mut self, options: &str, letter: u8) -> Outcome<Vec<u8>> {
        let (layout, length) = options.split_at(options.find(char::is_alphabetic).unwrap_or(options.len()));
        let mut layout = format!("%{layout}");
        while layout.contains('*') {
            layout = layout.replacen('*', &(self.take(4)? as i32).to_string(), 1);
        }
        // A negative precision counts as none.
        layout.truncate(layout.find(".-").unwrap_or(layout.len()));
        let with = |length: &str| format!("{layout}{length}{}", letter as char);
        let is_wide = if length == "l" { size_of::<c_long>() == 8 } else { length.contains(['l', 'z', 'j', 't']) };
        Ok(match letter {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' if is_wide => {
                let value = self.take(8)?;
                formatted!(with("ll"), value)
            }
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c' => {
                let value = self.take(4)? as u32;
                formatted!(with(if matches!(length, "h" | "hh") { length } else { "" }), value)
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                let value = f64::from_bits(self.take(8)?);
                formatted!(with(""), value)
            }
            b'p' => {
                let value = self.take(8)? as *const u8;
                formatted!(with(""), value)
            }
            b's' => {
                let limit = layout.split_once('.').map_or(usize::MAX, |(_, digits)| digits.parse().unwrap_or(0));
                let address = self.take(8)?;
                let text = CString::new(string(self.context, self.lane, address, limit)?).unwrap_or_default();
                formatted!(with(""), text.as_ptr())
            }
            b'%' => vec![b'%'],
            _ => [b"%", options.as_bytes(), &[letter]].concat(),
        })
    }
}

/// Returns the number of arguments used, or -1 for a null format.
pub fn print(context: &mut Context, lane: usize, format: u64, arguments: u64) -> Outcome<u64> {
    if format == 0 {
        return Ok(!0);
    }
    let (format, device) = (string(context, lane, format, usize::MAX)?, context.device());
    let mut arguments = Arguments { context, lane, next: arguments, count: 0 };
    let (mut text, mut rest) = (Vec::new(), &format[..]);
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%')
        && let Some(length) = rest[percent + 1..].iter().position(|byte| !b"#0123456789-+ .*hlzjtL".contains(byte))
    {
        let letter = percent + 1 + length;
        text.extend(&rest[..percent]);
        text.extend(arguments.convert(&String::from_utf8_lossy(&rest[percent + 1..letter]), rest[letter])?);
        rest = &rest[letter + 1..];
    }
    text.extend(rest);
    device.output.lock().expect("no panic while it is locked").extend(text);
    Ok(arguments.count)
}
