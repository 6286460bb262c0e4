//! Arguments that come from files and from the environment, each by the rules of the compiler that brought them in.

use super::words::{NATIVE, Shell};
use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// `@FILE`: both kinds of quote group.
    Gcc,
    /// `--options-file`: a single quote is an ordinary character. It groups only at the start of a word, where nvcc
    /// would make nothing of it.
    Nvcc,
}

struct Word<'a> {
    written: &'a [u8],
    meant: Vec<u8>,
}

pub fn read(file: &Path, syntax: Syntax) -> Result<Vec<OsString>, String> {
    parse(&std::fs::read(file).map_err(|error| error.to_string())?, syntax, NATIVE)
}

/// MSBuild and PowerShell write UTF-16.
fn as_utf8(bytes: &[u8]) -> Option<Vec<u8>> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => u16::from_be_bytes,
        _ => return Some(bytes.into()),
    };
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok().map(String::into_bytes)
}

fn parse(bytes: &[u8], syntax: Syntax, shell: Shell) -> Result<Vec<OsString>, String> {
    let bytes = as_utf8(bytes).filter(|text| !text.contains(&0)).ok_or("it is not text in UTF-8 or UTF-16")?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let words = split(bytes, syntax, shell)?;
    Ok(with_definitions(words, |word| if syntax == Syntax::Nvcc { unquote(&word.meant) } else { word.meant }))
}

/// `NVCC_APPEND_FLAGS` and its twin, whose definitions keep their quotes if they have no blank.
pub fn from_variable(text: &[u8]) -> Result<Vec<OsString>, String> {
    let keep_quotes = |word: Word| {
        let is_bare = !word.written.iter().any(|&byte| byte.is_ascii_whitespace() || byte == b'\\');
        if is_bare && word.written[0] == word.meant[0] { word.written.to_vec() } else { word.meant }
    };
    Ok(with_definitions(split(text, Syntax::Nvcc, NATIVE)?, keep_quotes))
}

fn with_definitions(words: Vec<Word>, definition: impl Fn(Word) -> Vec<u8>) -> Vec<OsString> {
    let mut is_value = false;
    let finish = |word: Word| {
        let names = [&b"-D"[..], b"--define-macro"];
        let follows = std::mem::replace(&mut is_value, names.contains(&&word.meant[..]));
        let defines = !word.meant.is_empty() && (follows || names.iter().any(|name| word.meant.starts_with(name)));
        system::os_str(&if defines { definition(word) } else { word.meant }).into_owned()
    };
    words.into_iter().map(finish).collect()
}

/// nvcc takes a second layer of quotes off the definitions in its options files.
fn unquote(definition: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    for (at, &byte) in definition.iter().enumerate() {
        match byte {
            b'"' if at > 0 && definition[at - 1] == b'\\' => plain.last_mut().into_iter().for_each(|it| *it = byte),
            b'"' => {}
            _ => plain.push(byte),
        }
    }
    plain
}

pub fn split_for_windows(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    Some(split(text, Syntax::Nvcc, Shell::Windows).ok()?.into_iter().map(|word| word.meant).collect())
}

/// A word that starts with `#` starts a comment.
fn split(mut text: &[u8], syntax: Syntax, shell: Shell) -> Result<Vec<Word<'_>>, String> {
    let mut words = Vec::new();
    loop {
        text = match text.trim_ascii_start() {
            [] => return Ok(words),
            [b'\\', b'\r' | b'\n', rest @ ..] => rest,
            rest @ [b'#', ..] => &rest[rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count()..],
            rest => {
                let word = first_word(rest, syntax, shell).ok_or("a quote is left open")?;
                let length = word.written.len();
                words.push(word);
                &rest[length..]
            }
        };
    }
}

/// A backslash takes any character's meaning away, also in quotes. On Windows, where paths are full of them, nvcc gives
/// that power only to those before a quote, and `@FILE` also has it before a blank and another backslash.
fn first_word(text: &[u8], syntax: Syntax, shell: Shell) -> Option<Word<'_>> {
    let (mut rest, mut meant, mut quote) = (text, Vec::new(), None);
    let quotes: &[u8] = if syntax == Syntax::Gcc || text[0] == b'\'' { b"\"'" } else { b"\"" };
    let escapes = |after: &[u8]| match (shell, syntax) {
        (Shell::Posix, _) => true,
        (Shell::Windows, Syntax::Gcc) => after.first().is_some_and(|byte| b"\"' \\".contains(byte)),
        (Shell::Windows, Syntax::Nvcc) => after.iter().find(|&&byte| byte != b'\\') == Some(&b'"'),
    };
    loop {
        match *rest {
            [b'\\', ref after @ ..] if !escapes(after) => meant.push(b'\\'),
            [b'\\', b'\r', b'\n', ..] => rest = &rest[2..],
            [b'\\', b'\r' | b'\n', ..] => rest = &rest[1..],
            [b'\\', escaped, ..] => {
                meant.push(escaped);
                rest = &rest[1..];
            }
            [byte, ..] if quote == Some(byte) => quote = None,
            [byte, ..] if quote.is_none() && quotes.contains(&byte) => quote = Some(byte),
            [byte, ..] if quote.is_some() || !byte.is_ascii_whitespace() => meant.push(byte),
            _ => return quote.is_none().then(|| Word { written: &text[..text.len() - rest.len()], meant }),
        }
        rest = &rest[1..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str, syntax: Syntax) -> Vec<OsString> {
        parse(text.as_bytes(), syntax, Shell::Posix).unwrap()
    }

    /// The expected words of the first line are those of nvcc.exe 13.0.
    #[test]
    fn paths_keep_their_backslashes_on_windows() {
        let words = |text: &str, syntax| parse(text.as_bytes(), syntax, Shell::Windows).unwrap();
        let paths = [r"C:\a\b", r"C:\a b\c", r"\\server\x", r"C:\end\", r"a\\b"];
        assert_eq!(words(r#"C:\a\b "C:\a b\c" \\server\x C:\end\ a\\b"#, Syntax::Nvcc), paths);
        assert_eq!(words("-IC:\\end\\\r\n\"C:\\a b\\\\\"", Syntax::Nvcc), [r"-IC:\end\", r"C:\a b\"]);
        assert_eq!(words(r#"C:\a\b "C:\\a b\\c""#, Syntax::Gcc), paths[..2]);
    }

    #[test]
    fn utf_16_is_read_in_both_orders() {
        for (text, unit) in [("\u{feff}-I日本\r\n-c", u16::to_be_bytes as fn(_) -> _), ("-I日本 -c", u16::to_le_bytes)]
        {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(unit).collect();
            assert_eq!(parse(&bytes, Syntax::Nvcc, Shell::Posix).unwrap(), ["-I日本", "-c"]);
            assert!(parse(&bytes[1..], Syntax::Nvcc, Shell::Posix).is_err());
        }
    }

    /// The expected words are those that nvcc 13.0 hands to the host compiler.
    #[test]
    fn options_files_are_read_as_by_nvcc() {
        assert_eq!(words(r"-DL='x' -I/o'b/i -Ia\ b -Ia\\b", Syntax::Nvcc), ["-DL='x'", "-I/o'b/i", "-Ia b", r"-Ia\b"]);
        let quoted = r#"-DA="a b" -D A=\"q\" -DB=\\\"q\\\" -I"a\b" -Xcompiler """#;
        assert_eq!(words(quoted, Syntax::Nvcc), ["-DA=a b", "-D", "A=q", "-DB=\"q\"", "-Iab", "-Xcompiler", ""]);
        assert_eq!(from_variable(br#"-DA='x' -DC="q" -I"x""#).unwrap(), ["-DA='x'", "-DC=\"q\"", "-Ix"]);
    }

    /// The expected words are those of g++ 12.
    #[test]
    fn argument_files_are_read_as_by_gcc() {
        assert_eq!(words(r#"-DA='a b' -DB='\'x\'' -DC="\"q\"""#, Syntax::Gcc), ["-DA=a b", "-DB='x'", "-DC=\"q\""]);
    }

    #[test]
    fn lines_end_in_any_way() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["\u{feff}# it's a note", r"-DA \", "-Xcompiler '-O2 -g'", ""].join(end);
            assert_eq!(words(&text, Syntax::Nvcc), ["-DA", "-Xcompiler", "-O2 -g"]);
        }
    }
}
