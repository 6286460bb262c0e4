//! Text to preprocessing tokens ([lex.pptoken]). A file is lexed once, whole, and every pass reads the result.

pub(super) use super::interner::Interner;
use base::{Dialect, FileId, Loc, Name, sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Identifier,
    Punctuator,
    Number,
    Character,
    String,
    /// `<stdio.h>`, with its brackets.
    HeaderName,
    Stray,
    /// The `#` that starts a directive. Its index is into [`Lexed::directives`].
    Directive,
    /// Ends a file, or a list of tokens that is expanded on its own.
    End,
    /// Follows the expansion of the macro with its index.
    EndOfMacro,
    /// Stands for the pragma with its index, which was met among a macro's arguments.
    Pragma,
    /// In a macro's body, the parameter with its index.
    Parameter,
    /// In a macro's body, `__VA_OPT__`. Its index counts the tokens that it governs.
    Optional,
}

pub(super) const SPACE_BEFORE: u8 = 1;
/// The name of a macro met during its own expansion, which is never replaced again.
pub(super) const PAINTED: u8 = 2;
pub(super) const STRINGIFY: u8 = 4;
pub(super) const PASTE_NEXT: u8 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct PpToken {
    pub text: Name,
    pub loc: Loc,
    pub kind: Kind,
    pub flags: u8,
}

impl PpToken {
    /// A token of a kind that has an index and no spelling.
    pub fn indexed(kind: Kind, index: usize, loc: Loc) -> Self {
        PpToken { text: Name::new(index), loc, kind, flags: 0 }
    }

    /// Whether `text` is a spelling, and no index.
    #[inline]
    pub fn is_spelled(self) -> bool {
        (self.kind as u8) < Kind::Directive as u8
    }

    pub fn index(self) -> usize {
        self.text.index()
    }

    #[inline]
    pub fn is(self, punctuator: Name) -> bool {
        self.kind == Kind::Punctuator && self.text == punctuator
    }

    #[inline]
    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DirectiveKind {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Elifdef,
    Elifndef,
    Else,
    Endif,
    Define,
    Undef,
    Include,
    IncludeNext,
    /// GNU's `#import`, which reads a file at most once.
    Import,
    Line,
    /// `# 12 "file"`
    LineMarker,
    Error,
    Warning,
    Pragma,
    Ignored,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Directive {
    pub kind: DirectiveKind,
    /// The index of its `#` token.
    pub start: u32,
    /// The index of the first token after its line.
    pub end: u32,
    /// The offset of the newline that ends it.
    pub end_offset: u32,
    /// For a conditional, the index of the next `#elif`, `#else` or `#endif` of its group.
    pub next_branch: u32,
}

pub(super) struct Lexed {
    /// The last one is `End`.
    pub tokens: Vec<PpToken>,
    pub directives: Vec<Directive>,
    /// The macro whose definition makes the whole file empty.
    pub guard: Option<Name>,
}

impl Lexed {
    /// The tokens that follow a directive's name.
    pub fn operands(&self, directive: Directive) -> &[PpToken] {
        &self.tokens[(directive.start + 2).min(directive.end) as usize..directive.end as usize]
    }
}

pub(super) struct LexError {
    pub offset: u32,
    pub message: &'static str,
}

/// A byte that is not UTF-8 is kept in the text as this private-use character plus its value.
const RAW_BYTE_BASE: u32 = 0x10_fe00;

/// Drops a byte-order mark, and ends a line at a lone carriage return. Bytes of other encodings survive, because a string literal must keep them.
pub(super) fn decode(mut bytes: Vec<u8>) -> String {
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    let alone: Vec<usize> =
        memchr::memchr_iter(b'\r', &bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n')).collect();
    alone.into_iter().for_each(|at| bytes[at] = b'\n');
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::new();
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(RAW_BYTE_BASE + u32::from(byte))));
        }
        text
    })
}

/// The byte that `decode` kept as `character`.
pub(super) fn raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(RAW_BYTE_BASE)?).ok()
}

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
struct Scanner<'t> {
    text: &'t str,
    dialect: Dialect,
}

struct Scanned {
    kind: Kind,
    end: usize,
    /// Set for a punctuator.
    name: Option<Name>,
}

impl Scanner<'_> {
    #[inline]
    fn byte(self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn line_end(self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    /// If a backslash at `at` joins two lines, the start of the second.
    #[inline]
    fn splice(self, at: usize) -> Option<usize> {
        if self.byte(at) != b'\\' {
            return None;
        }
        let mut end = at + 1;
        while matches!(self.byte(end), b' ' | b'\t' | b'\r') {
            end += 1;
        }
        (self.byte(end) == b'\n').then_some(end + 1)
    }

    fn line_comment_end(self, mut at: usize) -> usize {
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

    fn block_comment_end(self, start: usize) -> Option<usize> {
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
    fn named_token(self, start: usize, interner: &mut Interner) -> (Kind, Name, usize) {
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

struct Lexer<'t, 'i, 'a> {
    scanner: Scanner<'t>,
    interner: &'i mut Interner<'a>,
    lexed: Lexed,
    /// The index of the `#` of the directive being read.
    directive_start: Option<usize>,
    /// The latest branch of each open conditional.
    open_branches: Vec<usize>,
}

pub(super) fn lex(text: &str, file: FileId, dialect: Dialect, interner: &mut Interner) -> Result<Lexed, LexError> {
    let lexed = Lexed { tokens: Vec::with_capacity(text.len() / 8), directives: Vec::new(), guard: None };
    let scanner = Scanner { text, dialect };
    let mut lexer = Lexer { scanner, interner, lexed, directive_start: None, open_branches: Vec::new() };
    lexer.read_tokens(file)?;
    lexer.end_line(text.len())?;
    if let Some(&open) = lexer.open_branches.last() {
        let offset = lexer.lexed.tokens[lexer.lexed.directives[open].start as usize].loc.offset;
        return Err(LexError { offset, message: "this conditional has no #endif" });
    }
    lexer.lexed.guard = lexer.guard();
    lexer.lexed.tokens.push(PpToken::indexed(Kind::End, 0, Loc { file, offset: text.len() as u32 }));
    lexer.lexed.tokens.shrink_to_fit();
    Ok(lexer.lexed)
}

impl Lexer<'_, '_, '_> {
    fn read_tokens(&mut self, file: FileId) -> Result<(), LexError> {
        let scanner = self.scanner;
        let (mut at, mut flags, mut at_line_start) = (0, SPACE_BEFORE, true);
        while let Some(&byte) = scanner.text.as_bytes().get(at) {
            match byte {
                b' ' => at += scanner.text.as_bytes()[at..].iter().take_while(|&&byte| byte == b' ').count(),
                b'\t' | b'\r' | 0 | 0x0b | 0x0c => at += 1,
                b'\n' => {
                    self.end_line(at)?;
                    at_line_start = true;
                    at += 1;
                }
                b'/' if scanner.byte(at + 1) == b'/' => at = scanner.line_comment_end(at),
                b'/' if scanner.byte(at + 1) == b'*' => {
                    let unclosed = LexError { offset: at as u32, message: "this comment is never closed" };
                    at = scanner.block_comment_end(at).ok_or(unclosed)?;
                }
                b'\\' if let Some(next_line) = scanner.splice(at) => {
                    at = next_line;
                    continue;
                }
                _ => {
                    let header_name = if byte == b'<' { self.header_name(at) } else { None };
                    let (kind, text, end) = header_name.unwrap_or_else(|| scanner.named_token(at, self.interner));
                    if at_line_start && text == sym::HASH {
                        self.directive_start = Some(self.lexed.tokens.len());
                    }
                    self.lexed.tokens.push(PpToken { text, loc: Loc { file, offset: at as u32 }, kind, flags });
                    (at, flags, at_line_start) = (end, 0, false);
                    continue;
                }
            }
            flags = SPACE_BEFORE;
        }
        Ok(())
    }

    fn spelling(&self, token: &PpToken) -> &str {
        self.interner.names.text(token.text)
    }

    fn header_name(&mut self, start: usize) -> Option<(Kind, Name, usize)> {
        let expected = match &self.lexed.tokens[self.directive_start?..] {
            [_, name] => self.spelling(name).starts_with("include"),
            [.., name, open] => open.is(sym::L_PAREN) && self.spelling(name).starts_with("__has_include"),
            _ => false,
        };
        if !expected {
            return None;
        }
        let end = start + self.scanner.text[start..self.scanner.line_end(start)].find('>')? + 1;
        Some((Kind::HeaderName, self.interner.intern(&self.scanner.text[start..end]), end))
    }

    #[inline]
    fn end_line(&mut self, offset: usize) -> Result<(), LexError> {
        match self.directive_start.take() {
            Some(start) => self.end_directive(start, offset),
            None => Ok(()),
        }
    }

    fn end_directive(&mut self, start: usize, end_offset: usize) -> Result<(), LexError> {
        use DirectiveKind::*;
        let kind = self.directive_kind(self.lexed.tokens.get(start + 1));
        let index = self.lexed.directives.len();
        let loc = self.lexed.tokens[start].loc;
        self.lexed.tokens[start] = PpToken::indexed(Kind::Directive, index, loc);
        let (start, end, end_offset) = (start as u32, self.lexed.tokens.len() as u32, end_offset as u32);
        self.lexed.directives.push(Directive { kind, start, end, end_offset, next_branch: 0 });
        if matches!(kind, Elif | Elifdef | Elifndef | Else | Endif) {
            let error = |message| LexError { offset: loc.offset, message };
            let previous = self.open_branches.pop().ok_or(error("this directive has no #if before it"))?;
            if self.lexed.directives[previous].kind == Else && kind != Endif {
                return Err(error("only #endif can follow #else"));
            }
            self.lexed.directives[previous].next_branch = index as u32;
        }
        if matches!(kind, If | Ifdef | Ifndef | Elif | Elifdef | Elifndef | Else) {
            self.open_branches.push(index);
        }
        Ok(())
    }

    fn directive_kind(&self, name: Option<&PpToken>) -> DirectiveKind {
        use DirectiveKind::*;
        let Some(name) = name else { return Ignored };
        match self.spelling(name) {
            "if" => If,
            "ifdef" => Ifdef,
            "ifndef" => Ifndef,
            "elif" => Elif,
            "elifdef" => Elifdef,
            "elifndef" => Elifndef,
            "else" => Else,
            "endif" => Endif,
            "define" => Define,
            "undef" => Undef,
            "include" => Include,
            "include_next" => IncludeNext,
            "import" => Import,
            "line" => Line,
            "error" => Error,
            "warning" => Warning,
            "pragma" => Pragma,
            "ident" | "sccs" => Ignored,
            _ if name.kind == Kind::Number => LineMarker,
            _ => Unknown,
        }
    }

    fn guard(&self) -> Option<Name> {
        let first = *self.lexed.directives.first().filter(|first| first.start == 0)?;
        let name = match (first.kind, self.lexed.operands(first)) {
            (DirectiveKind::Ifndef, [name]) => name,
            (DirectiveKind::If, [not, defined, name] | [not, defined, _, name, _])
                if not.is(sym::BANG) && self.spelling(defined) == "defined" && name.kind == Kind::Identifier =>
            {
                name
            }
            _ => return None,
        };
        let last = self.lexed.directives[first.next_branch as usize];
        (last.kind == DirectiveKind::Endif && last.end as usize == self.lexed.tokens.len()).then_some(name.text)
    }
}
