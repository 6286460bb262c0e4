//! Arguments that come from files and from the environment, each by the rules of the compiler that brought them in.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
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
    let bytes = std::fs::read(file).map_err(|error| error.to_string())?;
    if bytes.contains(&0) {
        return Err("it is UTF-16 or not text; save it as UTF-8".to_owned());
    }
    let words = split(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes), syntax)?;
    Ok(with_definitions(words, |word| if syntax == Syntax::Nvcc { unquote(&word.meant) } else { word.meant }))
}

/// `NVCC_APPEND_FLAGS` and its twin, whose definitions keep their quotes if they have no blank.
pub fn from_variable(text: &[u8]) -> Result<Vec<OsString>, String> {
    let keep_quotes = |word: Word| {
        let is_bare = !word.written.iter().any(|&byte| byte.is_ascii_whitespace() || byte == b'\\');
        if is_bare && word.written[0] == word.meant[0] { word.written.to_vec() } else { word.meant }
    };
    Ok(with_definitions(split(text, Syntax::Nvcc)?, keep_quotes))
}

fn with_definitions(words: Vec<Word>, definition: impl Fn(Word) -> Vec<u8>) -> Vec<OsString> {
    let mut is_value = false;
    let finish = |word: Word| {
        let names = [&b"-D"[..], b"--define-macro"];
        let follows = std::mem::replace(&mut is_value, names.contains(&&word.meant[..]));
        let defines = !word.meant.is_empty() && (follows || names.iter().any(|name| word.meant.starts_with(name)));
        OsString::from_vec(if defines { definition(word) } else { word.meant })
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

/// A backslash takes any character's meaning away, also in quotes. A word that starts with `#` starts a comment.
fn split(mut text: &[u8], syntax: Syntax) -> Result<Vec<Word<'_>>, String> {
    let mut words = Vec::new();
    loop {
        text = match text.trim_ascii_start() {
            [] => return Ok(words),
            [b'\\', b'\r' | b'\n', rest @ ..] => rest,
            rest @ [b'#', ..] => &rest[rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count()..],
            rest => {
                let word = first_word(rest, syntax).ok_or("a quote is left open")?;
                let length = word.written.len();
                words.push(word);
                &rest[length..]
            }
        };
    }
}

fn first_word(text: &[u8], syntax: Syntax) -> Option<Word<'_>> {
    let (mut rest, mut meant, mut quote) = (text, Vec::new(), None);
    let quotes: &[u8] = if syntax == Syntax::Gcc || text[0] == b'\'' { b"\"'" } else { b"\"" };
    loop {
        match *rest {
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
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read(file.path(), syntax).unwrap()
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
