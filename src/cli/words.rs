//! Splitting and quoting the words of command lines.
//!
//! nvcc splits the values of list flags at commas and clang does not. Where nvcc's reading cannot have been meant,
//! the comma is kept.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use system::os_str;

/// The rules by which a line is split into words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    /// Those of Microsoft's C library: only double quotes group, and backslashes are special only before one.
    Windows,
}

pub const NATIVE: Shell = if cfg!(windows) { Shell::Windows } else { Shell::Posix };

impl Shell {
    /// Nothing is expanded. `None` if a quote is left open.
    pub fn split(self, text: &[u8]) -> Option<Vec<OsString>> {
        let words =
            if self == Shell::Posix { shlex::bytes::split(text)? } else { super::files::split_for_windows(text)? };
        Some(words.iter().map(|word| os_str(word).into_owned()).collect())
    }

    /// In the way that build tools expect to read from nvcc: in double quotes, if at all.
    pub fn quote(self, word: &OsStr) -> String {
        let (word, is_posix) = (word.to_string_lossy(), self == Shell::Posix);
        let is_plain = |c: char| c.is_alphanumeric() || "+,-./:=@_%".contains(c) || c == '\\' && !is_posix;
        if !word.is_empty() && word.chars().all(is_plain) {
            return word.into_owned();
        }
        let is_special = |at: usize, c: char| match self {
            Shell::Posix => "\"\\$`".contains(c),
            Shell::Windows => matches!(word[at..].trim_start_matches('\\').chars().next(), None | Some('"')),
        };
        let escaped = word.char_indices().flat_map(|(at, c)| is_special(at, c).then_some('\\').into_iter().chain([c]));
        format!("\"{}\"", escaped.collect::<String>())
    }
}

pub fn join(prefix: &str, rest: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(prefix);
    word.push(rest);
    word
}

pub fn strip_prefix<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    let rest = word.as_encoded_bytes().strip_prefix(prefix.as_bytes())?;
    // SAFETY: the bytes are split right after a string of UTF-8.
    Some(unsafe { OsStr::from_encoded_bytes_unchecked(rest) })
}

pub fn starts_with_any(word: &OsStr, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| strip_prefix(word, prefix).is_some())
}

pub fn quote(word: &OsStr) -> String {
    NATIVE.quote(word)
}

pub fn quote_all(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// Splits at commas outside double quotes and parentheses, where `splits(piece so far, rest)` agrees. `\,` is a comma,
/// unless `ends_folder(piece so far)` takes the backslash for the end of a path.
fn split_commas(
    text: &[u8],
    ends_folder: impl Fn(&[u8]) -> bool,
    splits: impl Fn(&[u8], &[u8]) -> bool,
) -> Vec<Vec<u8>> {
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    let (mut quoted, mut depth, mut at) = (false, 0, 0);
    while let Some(&byte) = text.get(at) {
        at += 1;
        match (byte, text.get(at)) {
            (b'\\', Some(b',')) if !ends_folder(&piece) => {
                piece.push(b',');
                at += 1;
                continue;
            }
            (b',', _) if !quoted && depth <= 0 && splits(&piece, &text[at..]) => {
                pieces.push(std::mem::take(&mut piece));
                continue;
            }
            (b'"', _) => quoted = !quoted,
            (b'(', _) if !quoted => depth += 1,
            (b')', _) if !quoted => depth -= 1,
            _ => {}
        }
        piece.push(byte);
    }
    pieces.push(piece);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// `A=1,B=2` is two definitions. `A=1,2` and `A=pair<int,int>` are one, since no definition follows the comma.
pub fn split_definitions(text: &str) -> Vec<String> {
    let starts_definition = |piece: &[u8], rest: &[u8]| {
        let count = |wanted| piece.iter().filter(|&&byte| byte == wanted).count();
        let name = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let is_name = name > 0 && !rest[0].is_ascii_digit() && matches!(rest.get(name), None | Some(b'=' | b','));
        is_name && count(b'<') <= count(b'>') && count(b'{') <= count(b'}')
    };
    let pieces = split_commas(text.as_bytes(), |_| false, starts_definition);
    pieces.iter().map(|piece| String::from_utf8_lossy(piece).into_owned()).collect()
}

/// A comma list of paths, unless the whole of it names something that exists.
pub fn split_paths(list: &OsStr) -> Vec<PathBuf> {
    let bytes = list.as_encoded_bytes();
    if bytes.iter().any(|byte| b",\"".contains(byte)) && Path::new(list).exists() {
        return vec![list.into()];
    }
    split_commas(bytes, |_| NATIVE == Shell::Windows, |_, _| true)
        .iter()
        .map(|piece| unquote_path(&os_str(piece)))
        .collect()
}

/// nvcc pastes paths into shell lines, so some callers wrap them in a further pair of quotes.
pub fn unquote_path(path: &OsStr) -> PathBuf {
    let inner = path.as_encoded_bytes().strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
    inner.filter(|_| !Path::new(path).exists()).map_or(path.into(), os_str).into_owned().into()
}

/// The value of `-Xcompiler` and its kin: split at commas, then as a shell would.
pub fn split_tool_arguments(list: &OsStr, shell: Shell) -> Option<Vec<OsString>> {
    let splits = |piece: &[u8], rest: &[u8]| {
        let word = piece.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
        let is_pass_through =
            matches!(word, [b'-', b'W', b'l' | b'a' | b'p'] | [b'-', b'W', b'l' | b'a' | b'p', b',', ..]);
        let continues_value =
            word.starts_with(b"-f") && word.contains(&b'=') && rest.first().is_some_and(u8::is_ascii_alphabetic);
        !is_pass_through && !continues_value
    };
    // CMake passes `-FdFOLDER\,-FS`.
    let ends_folder = |piece: &[u8]| shell == Shell::Windows && matches!(piece, [b'-' | b'/', b'F' | b'I', ..]);
    let mut words = Vec::new();
    for piece in split_commas(list.as_encoded_bytes(), ends_folder, splits) {
        words.extend(shell.split(&piece)?);
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_split_only_where_another_begins() {
        assert_eq!(split_definitions("A=1,B=2,C"), ["A=1", "B=2", "C"]);
        assert_eq!(split_definitions(r"A=x\,y"), ["A=x,y"]);
        for whole in ["A=1,2,3", "X=f(a,b,c)", "F(a,b)=a", "S=\"a,b,c\"", "T=tuple<int,int,int>", "L={a,b,c}"] {
            assert_eq!(split_definitions(whole), [whole]);
        }
    }

    #[test]
    fn tool_arguments_follow_nvcc() {
        let split = |list: &str| split_tool_arguments(list.as_ref(), Shell::Posix).unwrap();
        assert_eq!(split("-fPIC,-Wall -Wextra"), ["-fPIC", "-Wall", "-Wextra"]);
        assert_eq!(split("'-fPIC'"), ["-fPIC"]);
        assert_eq!(split(r#","-O3","-I/a b""#), ["-O3", "-I/a b"]);
        assert_eq!(split(r"-Wl\,-z\,now"), ["-Wl,-z,now"]);
        assert_eq!(split("-Wl,-z,now"), ["-Wl,-z,now"]);
        assert_eq!(split("-fsanitize=address,undefined,-g"), ["-fsanitize=address,undefined", "-g"]);
        assert!(split("").is_empty());
    }

    #[test]
    fn tool_arguments_keep_backslashes_on_windows() {
        let split = |list: &str| split_tool_arguments(list.as_ref(), Shell::Windows).unwrap();
        assert_eq!(split("/EHsc /MD /FS"), ["/EHsc", "/MD", "/FS"]);
        assert_eq!(split(r"-FdCMakeFiles\a.dir\,-FS"), [r"-FdCMakeFiles\a.dir\", "-FS"]);
        assert_eq!(split(r#"/Fd"C:\it's (x86)\a,b.pdb",/W3"#), [r"/FdC:\it's (x86)\a,b.pdb", "/W3"]);
        assert_eq!(split(r"-Wl\,--stack\,9"), ["-Wl,--stack,9"]);
    }

    #[test]
    fn quoting_survives_a_shell() {
        let words =
            ["plain", "", "a b", "$HOME", "q\"uote", "back\\slash", "`x`", "it's", "日本", r"C:\a b\", r#"\\"\"#];
        for shell in [Shell::Posix, Shell::Windows] {
            let line = words.map(|word| shell.quote(word.as_ref())).join(" ");
            assert_eq!(shell.split(line.as_bytes()).unwrap(), words);
        }
        assert_eq!(Shell::Windows.quote(r"-IC:\a b\c".as_ref()), r#""-IC:\a b\c""#);
    }
}
