//! Where one preprocessing token ends, and how it is spelled.

use super::lex::{Interner, Kind, raw_byte};
use base::{Name, sym};
use target::Dialect;

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..);
        byte += 1;
    }
    table
};

#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[byte as usize]
}

/// Finds where tokens end. It knows nothing of lines or directives.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'t> {
    pub text: &'t str,
    pub dialect: Dialect,
}

struct Scanned {
    kind: Kind,
    end: usize,
    /// Set for a punctuator.
    name: Option<Name>,
}

impl Scanner<'_> {
    #[inline]
    pub fn byte(self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn line_end(self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    /// If a backslash at `at` joins two lines, the start of the second.
    #[inline]
    pub fn splice(self, at: usize) -> Option<usize> {
        if self.byte(at) != b'\\' {
            return None;
        }
        let mut end = at + 1;
        while matches!(self.byte(end), b' ' | b'\t' | b'\r') {
            end += 1;
        }
        (self.byte(end) == b'\n').then_some(end + 1)
    }

    pub fn line_comment_end(self, mut at: usize) -> usize {
        loop {
            let end = self.line_end(at);
            // In GBK and Shift JIS, the second byte of a character can be that of a backslash.
            let is_splice = |before: &str| before.chars().next_back().and_then(raw_byte).is_none();
            if end == self.text.len() || !self.text[at..end].trim_ascii_end().strip_suffix('\\').is_some_and(is_splice)
            {
                return end;
            }
            at = end + 1;
        }
    }

    pub fn block_comment_end(self, start: usize) -> Option<usize> {
        let bytes = self.text.as_bytes().get(start + 3..)?;
        memchr::memchr_iter(b'/', bytes).map(|at| start + 4 + at).find(|&end| self.byte(end - 2) == b'*')
    }

    #[inline]
    fn word_end(self, start: usize) -> usize {
        let rest = &self.text.as_bytes()[start..];
        start + rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())
    }

    #[inline(always)]
    fn token(self, start: usize) -> Scanned {
        let spelled = |kind, end| Scanned { kind, end, name: None };
        match self.byte(start) {
            b'0'..=b'9' => spelled(Kind::Number, self.number_end(start)),
            byte if is_word_byte(byte) => {
                let end = self.word_end(start);
                let literal = matches!(self.byte(end), b'"' | b'\'').then(|| self.prefixed_literal(start, end));
                literal.flatten().unwrap_or(spelled(Kind::Identifier, end))
            }
            b'.' if self.byte(start + 1).is_ascii_digit() => spelled(Kind::Number, self.number_end(start)),
            b'"' | b'\'' => self.quoted(start),
            _ => match self.punctuator(start) {
                Some((name, length)) => Scanned { kind: Kind::Punctuator, end: start + length, name: Some(name) },
                None => spelled(Kind::Stray, start + 1),
            },
        }
    }

    fn number_end(self, mut at: usize) -> usize {
        loop {
            at += match (self.byte(at), self.byte(at + 1)) {
                (b'e' | b'E' | b'p' | b'P', b'+' | b'-') => 2,
                (b'\'', next) if self.dialect >= Dialect::Cxx14 && next.is_ascii_alphanumeric() => 2,
                (byte, _) if byte == b'.' || is_word_byte(byte) => 1,
                _ => return at,
            };
        }
    }

    fn prefixed_literal(self, start: usize, quote: usize) -> Option<Scanned> {
        let modern = self.dialect >= Dialect::Cxx11;
        match &self.text[start..quote] {
            "L" => Some(self.quoted(quote)),
            "u" | "U" | "u8" if modern => Some(self.quoted(quote)),
            "R" | "LR" | "uR" | "UR" | "u8R" if modern && self.byte(quote) == b'"' => self.raw_string(quote),
            _ => None,
        }
    }

    fn raw_string(self, quote: usize) -> Option<Scanned> {
        let open = quote + self.text.as_bytes()[quote..].iter().take(18).position(|&byte| byte == b'(')?;
        let closer = format!("){}\"", &self.text[quote + 1..open]);
        let end = open + self.text[open..].find(&closer)? + closer.len();
        Some(Scanned { kind: Kind::String, end: self.suffix_end(end, false), name: None })
    }

    /// An unclosed quote makes a stray token of the rest of its line, which is no error in skipped text.
    fn quoted(self, open: usize) -> Scanned {
        let quote = self.byte(open);
        let mut at = open + 1;
        let mut escaped = false;
        while at < self.text.len() && self.byte(at) != b'\n' {
            if let Some(next_line) = self.splice(at) {
                at = next_line;
                continue;
            }
            let byte = self.byte(at);
            at += 1;
            if byte == quote && !escaped {
                let kind = if quote == b'"' { Kind::String } else { Kind::Character };
                return Scanned { kind, end: self.suffix_end(at, at == open + 2), name: None };
            }
            escaped = byte == b'\\' && !escaped;
        }
        Scanned { kind: Kind::Stray, end: at, name: None }
    }

    /// As in g++, a word that cannot be a literal's suffix is a token of its own: `"%"PRId64`.
    fn suffix_end(self, start: usize, after_empty_string: bool) -> usize {
        let end = self.word_end(start);
        let is_suffix = match self.text.as_bytes()[start..end] {
            [b'_', b'_', ..] | [] => false,
            [b'_', ..] | [b's'] | [b's', b'v'] => true,
            [first, ..] => after_empty_string && first.is_ascii_lowercase(),
        };
        if is_suffix && self.dialect >= Dialect::Cxx11 { end } else { start }
    }

    #[inline(always)]
    fn punctuator(self, at: usize) -> Option<(Name, usize)> {
        let third = || self.byte(at + 2);
        Some(match (self.byte(at), self.byte(at + 1)) {
            (b'(', _) => (sym::L_PAREN, 1),
            (b')', _) => (sym::R_PAREN, 1),
            (b'[', _) => (sym::L_BRACKET, 1),
            (b']', _) => (sym::R_BRACKET, 1),
            (b'{', _) => (sym::L_BRACE, 1),
            (b'}', _) => (sym::R_BRACE, 1),
            (b';', _) => (sym::SEMI, 1),
            (b',', _) => (sym::COMMA, 1),
            (b'?', _) => (sym::QUESTION, 1),
            (b'~', _) => (sym::TILDE, 1),
            (b':', b':') => (sym::COLON_COLON, 2),
            (b':', b'>') => (sym::R_BRACKET, 2),
            (b':', _) => (sym::COLON, 1),
            (b'.', b'.') if third() == b'.' => (sym::ELLIPSIS, 3),
            (b'.', b'*') => (sym::DOT_STAR, 2),
            (b'.', _) => (sym::DOT, 1),
            (b'-', b'>') if third() == b'*' => (sym::ARROW_STAR, 3),
            (b'-', b'>') => (sym::ARROW, 2),
            (b'-', b'-') => (sym::MINUS_MINUS, 2),
            (b'-', b'=') => (sym::MINUS_ASSIGN, 2),
            (b'-', _) => (sym::MINUS, 1),
            (b'+', b'+') => (sym::PLUS_PLUS, 2),
            (b'+', b'=') => (sym::PLUS_ASSIGN, 2),
            (b'+', _) => (sym::PLUS, 1),
            (b'*', b'=') => (sym::STAR_ASSIGN, 2),
            (b'*', _) => (sym::STAR, 1),
            (b'/', b'=') => (sym::SLASH_ASSIGN, 2),
            (b'/', _) => (sym::SLASH, 1),
            (b'%', b'=') => (sym::PERCENT_ASSIGN, 2),
            (b'%', b'>') => (sym::R_BRACE, 2),
            (b'%', b':') if third() == b'%' && self.byte(at + 3) == b':' => (sym::HASH_HASH, 4),
            (b'%', b':') => (sym::HASH, 2),
            (b'%', _) => (sym::PERCENT, 1),
            (b'^', b'=') => (sym::CARET_ASSIGN, 2),
            (b'^', _) => (sym::CARET, 1),
            (b'&', b'&') => (sym::AMP_AMP, 2),
            (b'&', b'=') => (sym::AMP_ASSIGN, 2),
            (b'&', _) => (sym::AMP, 1),
            (b'|', b'|') => (sym::PIPE_PIPE, 2),
            (b'|', b'=') => (sym::PIPE_ASSIGN, 2),
            (b'|', _) => (sym::PIPE, 1),
            (b'=', b'=') => (sym::EQ, 2),
            (b'=', _) => (sym::ASSIGN, 1),
            (b'!', b'=') => (sym::NE, 2),
            (b'!', _) => (sym::BANG, 1),
            (b'<', b'<') if third() == b'=' => (sym::SHL_ASSIGN, 3),
            (b'<', b'<') => (sym::SHL, 2),
            (b'<', b'=') if third() == b'>' && self.dialect >= Dialect::Cxx20 => (sym::SPACESHIP, 3),
            (b'<', b'=') => (sym::LE, 2),
            (b'<', b'%') => (sym::L_BRACE, 2),
            (b'<', b':') if third() != b':' || matches!(self.byte(at + 3), b':' | b'>') => (sym::L_BRACKET, 2),
            (b'<', _) => (sym::LT, 1),
            (b'>', b'>') if third() == b'=' => (sym::SHR_ASSIGN, 3),
            (b'>', b'>') => (sym::SHR, 2),
            (b'>', b'=') => (sym::GE, 2),
            (b'>', _) => (sym::GT, 1),
            (b'#', b'#') => (sym::HASH_HASH, 2),
            (b'#', _) => (sym::HASH, 1),
            _ => return None,
        })
    }

    /// Scans a token that touches a backslash: it may go on over a joined line, or hold a universal character name.
    #[cold]
    fn interrupted_token(self, start: usize) -> (Scanned, String) {
        let (mut joined, mut ends) = (String::new(), Vec::new());
        let mut at = start;
        loop {
            while let Some(next_line) = self.splice(at) {
                at = next_line;
            }
            let Some(written) = self.text[at..].chars().next() else { break };
            let (character, length) = self.universal_character(at).unwrap_or((written, written.len_utf8()));
            if character == '\n' || character.is_ascii_whitespace() && !joined.contains(['"', '\'']) {
                break;
            }
            at += length;
            joined.push(character);
            ends.resize(joined.len(), at);
        }
        let scanned = Scanner { text: &joined, ..self }.token(0);
        joined.truncate(scanned.end);
        (Scanned { end: ends[scanned.end - 1], ..scanned }, joined)
    }

    fn universal_character(self, at: usize) -> Option<(char, usize)> {
        let length = match (self.byte(at), self.byte(at + 1)) {
            (b'\\', b'u') => 6,
            (b'\\', b'U') => 10,
            _ => return None,
        };
        let value = u32::from_str_radix(self.text.get(at + 2..at + length)?, 16).ok()?;
        Some((char::from_u32(value).filter(|character| !character.is_ascii())?, length))
    }

    /// The spelling of a literal that has a line break or other than ASCII in it.
    #[cold]
    fn clean_literal(self, start: usize, end: usize) -> String {
        let written = &self.text[start..end];
        if written.split('"').next().is_some_and(|prefix| prefix.ends_with('R') && prefix.len() <= 3) {
            return written.replace("\r\n", "\n");
        }
        let mut clean = String::new();
        let mut resume = start;
        for (at, character) in written.char_indices().map(|(at, character)| (start + at, character)) {
            resume = self.splice(at).unwrap_or(resume);
            match raw_byte(character) {
                _ if at < resume => {}
                Some(byte) => clean.push_str(&format!("\\{byte:o}")),
                None => clean.push(character),
            }
        }
        clean
    }

    #[inline(always)]
    pub fn named_token(self, start: usize, interner: &mut Interner) -> (Kind, Name, usize) {
        let Scanned { kind, end, name } = self.token(start);
        if matches!(kind, Kind::String | Kind::Character | Kind::Stray) && self.byte(start) != b'\\' {
            let written = &self.text[start..end];
            if !written.is_ascii() || written.contains('\n') {
                return (kind, interner.intern(&self.clean_literal(start, end)), end);
            }
        } else if self.byte(end) == b'\\' || kind == Kind::Stray {
            let (scanned, spelling) = self.interrupted_token(start);
            return (scanned.kind, scanned.name.unwrap_or_else(|| interner.intern(&spelling)), scanned.end);
        }
        (kind, name.unwrap_or_else(|| interner.intern_part(self.text, start..end)), end)
    }
}

/// The one token that `text` spells, if it does.
pub(super) fn single_token(text: &str, dialect: Dialect, interner: &mut Interner) -> Option<(Kind, Name)> {
    let (kind, name, end) = Scanner { text, dialect }.named_token(0, interner);
    // Pasting makes any word a literal's suffix.
    let suffixed = matches!(kind, Kind::String | Kind::Character) && text.bytes().skip(end).all(is_word_byte);
    if end == text.len() { Some((kind, name)) } else { suffixed.then(|| (kind, interner.intern(text))) }
}
