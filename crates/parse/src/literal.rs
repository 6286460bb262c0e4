//! The values of number, character and string tokens [lex.literal]. Errors are messages for the user.

use target::HostAbi;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Number {
    Integer {
        value: u128,
        decimal: bool,
        suffix: String,
    },
    /// `digits` has no separators, and may be hexadecimal.
    Float {
        digits: String,
        suffix: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Wide,
    Utf8,
    Utf16,
    Utf32,
}

/// A character or string literal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    pub encoding: Encoding,
    /// Without a string's terminator.
    pub units: Vec<u32>,
    pub suffix: String,
}

pub fn number(token: &str) -> Result<Number, String> {
    let text = token.replace('\'', "");
    let (radix, start) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', b'0'..=b'9', ..] => (2, 2),
        _ => (10, 0),
    };
    let run = |from: usize, radix: u32| from + text[from..].chars().take_while(|c| c.is_digit(radix)).count();
    let whole_end = run(start, radix.max(10));
    let mut end = whole_end;
    if text[end..].starts_with('.') {
        end = run(end + 1, radix.max(10));
    }
    if text[end..].starts_with(if radix == 16 { ['p', 'P'] } else { ['e', 'E'] }) {
        let digits = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        end = run(digits, 10);
        if end == digits {
            return Err(format!("the exponent of '{token}' has no digits"));
        }
    } else if radix == 16 && end != whole_end {
        return Err(format!("the hexadecimal floating literal '{token}' needs an exponent"));
    }
    let (digits, suffix) = (&text[..end], text[end..].to_owned());
    let has_digits = text[start..].trim_start_matches('.').starts_with(|c: char| c.is_digit(radix.max(10)));
    if !has_digits || suffix.contains(['.', '+', '-']) || radix == 2 && end != whole_end {
        return Err(format!("'{token}' is not a number"));
    }
    if end != whole_end {
        return Ok(Number::Float { digits: digits.to_owned(), suffix });
    }
    let radix = if radix == 10 && digits.starts_with('0') { 8 } else { radix };
    match u128::from_str_radix(&digits[start..], radix) {
        Ok(value) => Ok(Number::Integer { value, decimal: radix == 10, suffix }),
        // A literal operator may take the digits as they are.
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow && suffix.starts_with('_') => {
            Ok(Number::Integer { value: u128::MAX, decimal: false, suffix })
        }
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Err(format!("'{token}' is too large")),
        Err(_) => Err(format!("'{token}' has a digit that base {radix} lacks")),
    }
}

pub fn character(token: &str, host: &HostAbi) -> Result<Text, String> {
    let Quoted { encoding, body, suffix, .. } = split(token, '\'')?;
    let mut text = Text { encoding, units: Vec::new(), suffix: suffix.to_owned() };
    text.push_escaped(body, host)?;
    match text.units.len() {
        0 => Err("a character literal cannot be empty".to_owned()),
        2.. if !matches!(encoding, Encoding::Plain | Encoding::Wide) => {
            Err(format!("{token} needs more than one code unit"))
        }
        _ => Ok(text),
    }
}

/// Concatenates adjacent string tokens.
pub fn string<'t>(tokens: impl Iterator<Item = &'t str>, host: &HostAbi) -> Result<Text, String> {
    let pieces = tokens.map(|token| split(token, '"')).collect::<Result<Vec<_>, _>>()?;
    let encoding = agreed(pieces.iter().map(|piece| piece.encoding), Encoding::Plain, "encodings")?;
    let suffix = agreed(pieces.iter().map(|piece| piece.suffix), "", "suffixes")?;
    let mut text = Text { encoding, units: Vec::new(), suffix: suffix.to_owned() };
    for piece in pieces {
        if piece.is_raw {
            text.push(&piece.body.replace("\r\n", "\n"), host)?;
        } else {
            text.push_escaped(piece.body, host)?;
        }
    }
    Ok(text)
}

fn agreed<T: PartialEq>(values: impl Iterator<Item = T>, neutral: T, what: &str) -> Result<T, String> {
    let mut given = values.filter(|value| *value != neutral);
    match given.next() {
        Some(first) if given.all(|other| other == first) => Ok(first),
        Some(_) => Err(format!("adjacent string literals have different {what}")),
        None => Ok(neutral),
    }
}

struct Quoted<'t> {
    encoding: Encoding,
    is_raw: bool,
    body: &'t str,
    suffix: &'t str,
}

fn split(token: &str, quote: char) -> Result<Quoted<'_>, String> {
    let unclosed = || format!("this literal lacks its closing {quote}");
    let (prefix, rest) = token.split_once(quote).ok_or_else(unclosed)?;
    let (mut body, suffix) = rest.rsplit_once(quote).ok_or_else(unclosed)?;
    let is_raw = prefix.ends_with('R');
    if is_raw {
        body = body.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')')).ok_or_else(unclosed)?.0;
    }
    let encoding = match prefix.trim_end_matches('R') {
        "L" => Encoding::Wide,
        "u8" => Encoding::Utf8,
        "u" => Encoding::Utf16,
        "U" => Encoding::Utf32,
        _ => Encoding::Plain,
    };
    Ok(Quoted { encoding, is_raw, body, suffix })
}

impl Text {
    fn push(&mut self, text: &str, host: &HostAbi) -> Result<(), String> {
        let (charset, width) = match self.encoding {
            Encoding::Plain => (host.charsets.narrow, 1),
            Encoding::Wide => (host.charsets.wide, host.data.wchar_bits as usize / 8),
            Encoding::Utf8 => (None, 1),
            Encoding::Utf16 => (None, 2),
            Encoding::Utf32 => (None, 4),
        };
        match (charset, width) {
            (Some(charset), _) => {
                let bytes = charset.encode(text)?;
                if bytes.len() % width != 0 {
                    return Err("the characters of '-fwide-exec-charset' are narrower than 'wchar_t'".to_owned());
                }
                let unit = |bytes: &[u8]| bytes.iter().rev().fold(0, |unit, &byte| unit << 8 | u32::from(byte));
                self.units.extend(bytes.chunks(width).map(unit));
            }
            (None, 1) => self.units.extend(text.bytes().map(u32::from)),
            (None, 2) => self.units.extend(text.encode_utf16().map(u32::from)),
            (None, _) => self.units.extend(text.chars().map(u32::from)),
        }
        Ok(())
    }

    /// Like g++, this keeps the low bits of a value that is too large.
    fn push_unit(&mut self, value: u32) {
        self.units.push(match self.encoding {
            Encoding::Plain | Encoding::Utf8 => value & 0xff,
            Encoding::Utf16 => value & 0xffff,
            Encoding::Wide | Encoding::Utf32 => value,
        });
    }

    fn push_escaped(&mut self, mut rest: &str, host: &HostAbi) -> Result<(), String> {
        while let Some((plain, escape)) = rest.split_once('\\') {
            self.push(plain, host)?;
            rest = self.push_escape(escape, host)?;
        }
        self.push(rest, host)
    }

    /// Takes the text after a backslash, and gives what follows the escape sequence.
    fn push_escape<'t>(&mut self, text: &'t str, host: &HostAbi) -> Result<&'t str, String> {
        let letter = text.chars().next().ok_or("this literal ends in a backslash")?;
        let mut rest = &text[letter.len_utf8()..];
        let malformed = || format!("the escape sequence '\\{letter}' is malformed");
        let character = match letter {
            '0'..='7' | 'x' | 'o' if letter != 'o' || rest.starts_with('{') => {
                let (radix, most) = if letter == 'x' { (16, usize::MAX) } else { (8, 3) };
                rest = if letter.is_ascii_digit() { text } else { rest };
                self.push_unit(take_digits(&mut rest, radix, 1, most).ok_or_else(malformed)?);
                return Ok(rest);
            }
            'u' | 'U' => {
                let length = if letter == 'u' { 4 } else { 8 };
                take_digits(&mut rest, 16, length, length).and_then(char::from_u32).ok_or_else(malformed)?
            }
            'N' => {
                let name;
                (name, rest) =
                    rest.strip_prefix('{').and_then(|braced| braced.split_once('}')).ok_or_else(malformed)?;
                unicode_names2::character(name).ok_or_else(|| format!("no character is called '{name}'"))?
            }
            'a' => '\x07',
            'b' => '\x08',
            'e' | 'E' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            other => other,
        };
        self.push(character.encode_utf8(&mut [0; 4]), host).map(|()| rest)
    }
}

/// Takes between `least` and `most` digits, or any number of them in braces.
fn take_digits(text: &mut &str, radix: u32, least: usize, most: usize) -> Option<u32> {
    let digits;
    if let Some(braced) = text.strip_prefix('{') {
        (digits, *text) = braced.split_once('}').filter(|(digits, _)| !digits.is_empty())?;
    } else {
        let length = text.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        (digits, *text) = (length >= least).then(|| text.split_at(length))?;
    }
    digits.chars().try_fold(0u32, |value, c| Some(value.wrapping_mul(radix).wrapping_add(c.to_digit(radix)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn string<'t>(tokens: impl Iterator<Item = &'t str>) -> Result<Text, String> {
        super::string(tokens, &HostAbi::X86_64_GCC)
    }

    fn character(token: &str) -> Result<Text, String> {
        super::character(token, &HostAbi::X86_64_GCC)
    }

    fn units(tokens: &[&str]) -> Vec<u32> {
        string(tokens.iter().copied()).unwrap().units
    }

    #[test]
    fn numbers_have_their_radix_and_suffix() {
        let integer = |value, decimal, suffix: &str| Ok(Number::Integer { value, decimal, suffix: suffix.into() });
        assert_eq!(number("1'000ull"), integer(1000, true, "ull"));
        assert_eq!(number("0xFEu"), integer(254, false, "u"));
        assert_eq!(number("017"), integer(15, false, ""));
        assert_eq!(number("0b101_km"), integer(5, false, "_km"));
        for (token, digits, suffix) in
            [("09.5f", "09.5", "f"), (".5e-3L", ".5e-3", "L"), ("0x.8p1f16", "0x.8p1", "f16")]
        {
            assert_eq!(number(token), Ok(Number::Float { digits: digits.into(), suffix: suffix.into() }));
        }
        for malformed in ["09", "0x", "1e", "1.2.3", "0x1.8", "0b12", "0xe+1", "0b1.1"] {
            assert!(number(malformed).is_err(), "{malformed}");
        }
    }

    #[test]
    fn strings_are_encoded_after_they_are_joined() {
        assert_eq!(units(&[r#""\x41\101\n""#, r#""é""#]), [65, 65, 10, 0xc3, 0xa9]);
        assert_eq!(units(&[r#""é""#, r#"u"\U0001F600""#]), [0xe9, 0xd83d, 0xde00]);
        assert_eq!(units(&[r#"R"x(\)")x""#]), [92, 41, 34]);
        assert!(string([r#"u"a""#, r#"U"b""#].into_iter()).is_err());
    }

    #[test]
    fn characters_keep_all_their_units() {
        assert_eq!(character(r"'\''").unwrap().units, [39]);
        assert_eq!(character("'ab'").unwrap().units, [97, 98]);
        assert!(character("''").is_err() && character("u8'é'").is_err());
    }
}
