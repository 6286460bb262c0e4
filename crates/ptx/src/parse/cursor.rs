//! Tokens of PTX text, read one ahead.

use super::{ParseError, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// A directive or modifier, without its dot.
    Dotted(&'a str),
    Number(&'a str),
    /// A string, without its quotes.
    Text(&'a str),
    Punct(&'a str),
    End,
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Where the current token starts and ends.
    start: usize,
    end: usize,
    depth: u32,
    pub token: Token<'a>,
    pub line: u32,
}

const MAX_NESTING: u32 = 200;

fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, line: u32) -> Self {
        let mut cursor = Cursor { text, start: 0, end: 0, depth: 0, token: Token::End, line };
        cursor.advance();
        cursor
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn scan(&self, mut at: usize, accept: impl Fn(u8) -> bool) -> usize {
        while at < self.text.len() && accept(self.byte(at)) {
            at += 1;
        }
        at
    }

    fn skip_blanks(&mut self) {
        loop {
            let at = self.end;
            self.end = match (self.byte(at), self.byte(at + 1)) {
                (b'/', b'/') => self.scan(at, |byte| byte != b'\n'),
                (b'/', b'*') => self.text[at + 2..].find("*/").map_or(self.text.len(), |length| at + length + 4),
                (byte, _) if byte.is_ascii_whitespace() => at + 1,
                _ => return,
            };
            self.line += self.text.as_bytes()[at..self.end].iter().filter(|&&byte| byte == b'\n').count() as u32;
        }
    }

    fn number_end(&self, start: usize) -> usize {
        let end = self.scan(start, |byte| byte.is_ascii_alphanumeric() || byte == b'.');
        let decimal = !self.byte(start + 1).is_ascii_alphabetic() || self.byte(start + 1) | 0x20 == b'e';
        if decimal && self.byte(end - 1) | 0x20 == b'e' && matches!(self.byte(end), b'+' | b'-') {
            return self.scan(end + 1, |byte| byte.is_ascii_digit());
        }
        end
    }

    /// Moves on, and returns the token that was current.
    pub fn advance(&mut self) -> Token<'a> {
        self.skip_blanks();
        let (text, start) = (self.text, self.end);
        let (token, end) = match self.byte(start) {
            0 => (Token::End, start),
            b'.' => {
                let mut end = self.scan(start + 1, continues_name);
                while text[end..].starts_with("::") {
                    end = self.scan(end + 2, continues_name);
                }
                (Token::Dotted(&text[start + 1..end]), end)
            }
            b'0'..=b'9' => {
                let end = self.number_end(start);
                (Token::Number(&text[start..end]), end)
            }
            b'"' => {
                let mut end = start + 1;
                while end < text.len() && self.byte(end) != b'"' {
                    end += if self.byte(end) == b'\\' { 2 } else { 1 };
                }
                (Token::Text(&text[start + 1..end.min(text.len())]), (end + 1).min(text.len()))
            }
            byte if byte == b'%' || continues_name(byte) => {
                let end = self.scan(start + 1, continues_name);
                let name = &text[start..end];
                (if name == "%" { Token::Punct(name) } else { Token::Name(name) }, end)
            }
            _ => {
                let pairs = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];
                let end = start + 1 + usize::from(pairs.iter().any(|pair| text[start..].starts_with(pair)));
                (Token::Punct(&text[start..end]), end)
            }
        };
        (self.start, self.end) = (start, end);
        std::mem::replace(&mut self.token, token)
    }

    /// Of the current token.
    pub fn span(&self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    /// What follows the current token on its line.
    pub fn rest_of_line(&self) -> &'a str {
        self.text[self.end..].lines().next().unwrap_or_default()
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(ParseError { line: self.line, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        match self.token {
            Token::End => self.error(format!("expected {what} before the end of the text")),
            _ => self.error(format!("expected {what} before `{}`", &self.text[self.start..self.end])),
        }
    }

    /// Runs a parser that may call itself, within a limit on nesting.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return self.error(format!("nesting deeper than {MAX_NESTING}"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn at(&self, punct: &str) -> bool {
        self.token == Token::Punct(punct)
    }

    pub fn eat(&mut self, punct: &str) -> bool {
        let found = self.at(punct);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, punct: &str) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("`{punct}`")) }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let Token::Name(name) = self.token else { return self.expected("a name") };
        self.advance();
        Ok(name)
    }

    pub fn dotted(&mut self) -> Option<&'a str> {
        let Token::Dotted(name) = self.token else { return None };
        self.advance();
        Some(name)
    }

    /// Reads items with commas between them, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.nested(&mut item)?);
        }
        Ok(items)
    }

    pub fn skip_past(&mut self, punct: &str) -> Result<()> {
        while !self.at(punct) && self.token != Token::End {
            self.advance();
        }
        self.expect(punct)
    }

    /// Skips a pair of braces, and returns its text.
    pub fn skip_braces(&mut self) -> Result<&'a str> {
        let start = self.start;
        self.expect("{")?;
        let mut depth = 1usize;
        loop {
            let end = self.end;
            match self.advance() {
                Token::Punct("{") => depth += 1,
                Token::Punct("}") if depth == 1 => return Ok(&self.text[start..end]),
                Token::Punct("}") => depth -= 1,
                Token::End => return self.expected("`}`"),
                _ => {}
            }
        }
    }
}
