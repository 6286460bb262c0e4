//! Text to preprocessing tokens ([lex.pptoken]). A file is lexed once, whole, and every pass reads the result.

pub(super) use super::interner::Interner;
use super::scan::Scanner;
use base::{FileId, Loc, Name, sym};
use target::Dialect;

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
/// Only expansion sets these two.
pub(super) const FROM_MACRO: u8 = 16;
pub(super) const FROM_SYSTEM_MACRO: u8 = 32;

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
