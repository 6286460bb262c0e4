//! Converts text between character sets: by the C library's `iconv` as g++ does, or by Windows' code pages.

fn unknown(from: &str, to: &str) -> String {
    format!("there is no conversion from {from} to {to}")
}

fn unconvertible(from: &str, to: &str) -> String {
    format!("a character cannot be converted from {from} to {to}")
}

#[cfg(unix)]
#[cfg_attr(target_os = "macos", expect(deprecated, reason = "`libc` means to leave `libiconv` to its users"))]
pub fn convert_text(from: &str, to: &str, bytes: &[u8]) -> Result<Vec<u8>, String> {
    use std::ffi::CString;
    /// For each byte of the input, a character may need a shift sequence and four bytes of its own.
    const MOST_GROWTH: usize = 8;
    let unnamed = |_| unknown(from, to);
    let (source, target) = (CString::new(from).map_err(unnamed)?, CString::new(to).map_err(unnamed)?);
    let mut converted = vec![0; (bytes.len() + 2) * MOST_GROWTH];
    let (mut input, mut unread) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
    let (mut output, mut room) = (converted.as_mut_ptr().cast(), converted.len());
    // SAFETY: each pointer comes with the length of its buffer, and `iconv` does not write to its input.
    let has_failed = unsafe {
        let converter = libc::iconv_open(target.as_ptr(), source.as_ptr());
        if converter as isize == -1 {
            return Err(unknown(from, to));
        }
        let has_failed = libc::iconv(converter, &mut input, &mut unread, &mut output, &mut room) == usize::MAX
            || libc::iconv(converter, std::ptr::null_mut(), &mut 0, &mut output, &mut room) == usize::MAX;
        libc::iconv_close(converter);
        has_failed
    };
    if has_failed {
        return Err(unconvertible(from, to));
    }
    converted.truncate(converted.len() - room);
    Ok(converted)
}

#[cfg(windows)]
pub fn convert_text(from: &str, to: &str, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let (source, target) = code_page(from).zip(code_page(to)).ok_or_else(|| unknown(from, to))?;
    let text = decode(source, bytes);
    // Windows puts a likeness in the place of a character that a code page lacks.
    let converted = text.as_ref().map(|text| encode(target, text)).filter(|it| decode(target, it) == text);
    converted.ok_or_else(|| unconvertible(from, to))
}

#[cfg(windows)]
fn code_page(name: &str) -> Option<u32> {
    let name = name.to_ascii_uppercase().replace(['-', '_'], "");
    let numbered = |prefix: &str| name.strip_prefix(prefix)?.parse::<u32>().ok();
    let page = match &*name {
        "UTF8" => 65001,
        "ASCII" | "USASCII" => 20127,
        "LATIN1" => 28591,
        "SJIS" | "SHIFTJIS" => 932,
        "GBK" | "GB2312" => 936,
        "GB18030" => 54936,
        "EUCKR" => 949,
        "BIG5" => 950,
        "EUCJP" => 20932,
        "KOI8R" => 20866,
        _ => {
            numbered("ISO8859").map(|part| 28590 + part).or(["CP", "WINDOWS", "IBM"].into_iter().find_map(numbered))?
        }
    };
    // SAFETY: no preconditions.
    (unsafe { windows_sys::Win32::Globalization::IsValidCodePage(page) } != 0).then_some(page)
}

#[cfg(windows)]
fn decode(page: u32, bytes: &[u8]) -> Option<Vec<u16>> {
    use windows_sys::Win32::Globalization::{MB_ERR_INVALID_CHARS, MultiByteToWideChar};
    let (mut text, length) = (vec![0; bytes.len()], bytes.len() as i32);
    // SAFETY: each pointer comes with the length of its buffer.
    let written =
        unsafe { MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes.as_ptr(), length, text.as_mut_ptr(), length) };
    text.truncate(written as usize);
    (written > 0 || bytes.is_empty()).then_some(text)
}

#[cfg(windows)]
fn encode(page: u32, text: &[u16]) -> Vec<u8> {
    use std::ptr::{null, null_mut};
    use windows_sys::Win32::Globalization::WideCharToMultiByte;
    let (mut bytes, length) = (vec![0; 4 * text.len()], text.len() as i32);
    // SAFETY: each pointer comes with the length of its buffer.
    let written = unsafe {
        WideCharToMultiByte(page, 0, text.as_ptr(), length, bytes.as_mut_ptr(), 4 * length, null(), null_mut())
    };
    bytes.truncate(written as usize);
    bytes
}
