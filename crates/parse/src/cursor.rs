//! Reading tokens, going back, and reporting where parsing stopped.

use crate::ast::{Path, Span};
use crate::classify::Local;
use crate::template::ParsedList;
use crate::{Oracle, Parser};
use base::{Diagnostic, HashMap, HashSet, Name, sym};
use smallvec::SmallVec;
use syntax::{Pos, TokenKind};

const DEEPEST_NESTING: u32 = 1024;
/// Operators in a row make a tree as deep, although they are parsed in a loop.
pub const LONGEST_CHAIN: usize = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Problem {
    MissingToken(Name),
    Missing(&'static str),
    Other(&'static str),
    TooDeep,
    TooLong,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Failure {
    pos: Pos,
    problem: Problem,
}

pub(crate) type Parsed<T> = Result<T, Failure>;

/// What a tentative parse takes the tokens for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reading {
    Declaration,
    Type,
    Parameters,
    Arguments,
    Name,
}

#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    pos: Pos,
    current: Name,
    locals: usize,
    mentions: usize,
}

pub(crate) struct Cursor<'a, 'o> {
    pub parser: Parser<'a>,
    pub oracle: &'o mut dyn Oracle<'a>,
    pub pos: Pos,
    /// The token at `pos`, less any `>` that closed a list.
    pub current: Name,
    /// A `>` would close a template list.
    pub in_angles: bool,
    /// The names that the parsed tokens declare, innermost last.
    pub locals: Vec<Local>,
    /// The qualified name of the declarator being parsed.
    pub declarator_scope: Option<&'a Path<'a>>,
    /// Identifiers, and braces of unparsed bodies, that no `...` has expanded yet.
    pub mentions: SmallVec<[Pos; 32]>,
    /// Remembering these and `rejected` keeps backtracking polynomial.
    pub lists: HashMap<Pos, ParsedList<'a>>,
    rejected: HashSet<(Pos, Reading)>,
    furthest: Option<Failure>,
    depth: u32,
}

impl<'a, 'o> Cursor<'a, 'o> {
    pub fn new(parser: Parser<'a>, oracle: &'o mut dyn Oracle<'a>, pos: Pos) -> Self {
        let mut cursor = Cursor {
            parser,
            oracle,
            pos,
            current: sym::EMPTY,
            in_angles: false,
            locals: Vec::new(),
            declarator_scope: None,
            mentions: SmallVec::new(),
            lists: HashMap::default(),
            rejected: HashSet::default(),
            furthest: None,
            depth: 0,
        };
        cursor.go_to(pos);
        cursor
    }

    #[inline]
    pub fn text(&self, pos: Pos) -> Name {
        self.parser.tokens.tokens.get(pos as usize).map_or(sym::EMPTY, |token| token.text)
    }

    #[inline]
    pub fn kind(&self, pos: Pos) -> TokenKind {
        self.parser.tokens.tokens.get(pos as usize).map_or(TokenKind::End, |token| token.kind)
    }

    pub fn spelling(&self, pos: Pos) -> &'a str {
        self.parser.session.names.text(self.text(pos))
    }

    #[inline]
    pub fn ahead(&self, count: Pos) -> Name {
        self.text(self.pos + count)
    }

    #[inline]
    pub fn is_identifier(&self, pos: Pos) -> bool {
        self.kind(pos) == TokenKind::Identifier
    }

    #[inline]
    pub fn go_to(&mut self, pos: Pos) {
        self.pos = pos;
        self.current = self.text(pos);
    }

    /// Moves on, and gives the token that was current.
    #[inline]
    pub fn advance(&mut self) -> Name {
        let text = self.current;
        self.go_to(self.pos + 1);
        text
    }

    #[inline]
    pub fn eat(&mut self, text: Name) -> bool {
        let found = self.current == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: Name) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.missing_token(text)) }
    }

    pub fn identifier(&mut self) -> Parsed<Name> {
        self.optional_identifier().ok_or_else(|| self.missing("a name"))
    }

    pub fn optional_identifier(&mut self) -> Option<Name> {
        self.is_identifier(self.pos).then(|| self.advance())
    }

    /// Takes one `>` off the front of the current token.
    pub fn close_angle(&mut self) -> Parsed<()> {
        self.current = match self.current {
            sym::SHR => sym::GT,
            sym::GE => sym::ASSIGN,
            sym::SHR_ASSIGN => sym::GE,
            _ => return self.expect(sym::GT),
        };
        Ok(())
    }

    /// The position after the token or the bracket pair at `pos`.
    #[inline]
    pub fn after(&self, pos: Pos) -> Pos {
        match self.text(pos) {
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => self.parser.tokens.partners[pos as usize] + 1,
            _ => pos + 1,
        }
    }

    /// The positions from `start` to the closing bracket around it, without the insides of other brackets.
    pub fn same_level(&self, start: Pos) -> impl Iterator<Item = Pos> {
        std::iter::successors(Some(start), |&pos| Some(self.after(pos))).take_while(|&pos| {
            !matches!(self.text(pos), sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE) && self.kind(pos) != TokenKind::End
        })
    }

    /// Jumps over the bracket pair that must be here, and gives its position.
    pub fn skip_pair(&mut self, open: Name) -> Parsed<Pos> {
        let start = self.pos;
        self.expect(open)?;
        self.go_to(self.after(start));
        Ok(start)
    }

    pub fn span_from(&self, start: Pos) -> Span {
        Span { start, end: self.pos + Pos::from(self.current != self.text(self.pos)) }
    }

    pub fn alloc<T: Copy>(&self, value: T) -> &'a T {
        self.parser.arena.alloc(value)
    }

    pub fn slice<T: Copy>(&self, values: &[T]) -> &'a [T] {
        if values.is_empty() { &[] } else { self.parser.arena.alloc_slice_copy(values) }
    }

    /// Parses the inside of the bracket pair that must be here.
    pub fn bracketed<T>(&mut self, open: Name, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let start = self.pos;
        self.expect(open)?;
        let value = self.with_angles(false, inside)?;
        self.expect(self.text(self.after(start) - 1))?;
        Ok(value)
    }

    pub fn with_angles<T>(&mut self, in_angles: bool, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.in_angles, in_angles);
        let result = self.nested(parse);
        self.in_angles = outer;
        result
    }

    /// Every cycle of recursion passes through here.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST_NESTING {
            return Err(Failure { pos: self.pos, problem: Problem::TooDeep });
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Counts one more link of a chain that is parsed in a loop.
    pub fn link(&self, links: &mut usize) -> Parsed<()> {
        *links += 1;
        if *links > LONGEST_CHAIN { Err(Failure { pos: self.pos, problem: Problem::TooLong }) } else { Ok(()) }
    }

    /// Forgets the names that `parse` declares.
    pub fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let (locals, scope) = (self.locals.len(), self.declarator_scope);
        let result = parse(self);
        self.locals.truncate(locals);
        self.declarator_scope = scope;
        result
    }

    /// One or more elements with commas between them.
    pub fn separated<T: Copy>(&mut self, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<&'a [T]> {
        let mut elements = SmallVec::<[T; 4]>::new();
        loop {
            elements.push(element(self)?);
            if !self.eat(sym::COMMA) {
                return Ok(self.slice(&elements));
            }
        }
    }

    /// A bracketed list, which may be empty. Braces allow a comma at its end.
    pub fn list<T: Copy>(&mut self, open: Name, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<&'a [T]> {
        let close = self.after(self.pos) - 1;
        self.bracketed(open, |cursor| {
            let mut elements = SmallVec::<[T; 4]>::new();
            let mut needs_element = false;
            while cursor.pos != close || needs_element {
                elements.push(element(cursor)?);
                if !cursor.eat(sym::COMMA) {
                    break;
                }
                needs_element = open != sym::L_BRACE;
            }
            Ok(cursor.slice(&elements))
        })
    }

    /// Parses what follows `token`, if that is next.
    pub fn introduced_by<T>(&mut self, token: Name, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.eat(token) { parse(self).map(Some) } else { Ok(None) }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { pos: self.pos, current: self.current, locals: self.locals.len(), mentions: self.mentions.len() }
    }

    pub fn rewind(&mut self, checkpoint: Checkpoint) {
        self.pos = checkpoint.pos;
        self.current = checkpoint.current;
        self.locals.truncate(checkpoint.locals);
        self.mentions.truncate(checkpoint.mentions);
    }

    /// Parses tentatively: on failure nothing has moved.
    pub fn attempt<T>(&mut self, reading: Reading, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.checkpoint();
        if self.rejected.contains(&(start.pos, reading)) {
            return Ok(None);
        }
        match parse(self) {
            Ok(value) => Ok(Some(value)),
            Err(failure) if failure.problem.is_limit() => Err(failure),
            Err(failure) => {
                self.furthest = Some(self.further(failure));
                self.rejected.insert((start.pos, reading));
                self.rewind(start);
                Ok(None)
            }
        }
    }

    /// Ends a tentative parse whose tokens are well formed, but mean something else.
    pub fn reject<T>(&self) -> Parsed<T> {
        Err(Failure { pos: 0, problem: Problem::Other("this is not valid here") })
    }

    pub fn missing_token(&self, text: Name) -> Failure {
        Failure { pos: self.pos, problem: Problem::MissingToken(text) }
    }

    pub fn missing(&self, what: &'static str) -> Failure {
        Failure { pos: self.pos, problem: Problem::Missing(what) }
    }

    pub fn error(&self, pos: Pos, message: &'static str) -> Failure {
        Failure { pos, problem: Problem::Other(message) }
    }

    /// Of two readings that both fail, the one that got further is more likely the intended one.
    fn further(&self, failure: Failure) -> Failure {
        self.furthest.filter(|other| other.pos >= failure.pos && !failure.problem.is_limit()).unwrap_or(failure)
    }

    pub fn diagnose(&self, failure: Failure) -> Diagnostic {
        let Failure { pos, problem } = self.further(failure);
        let place = match self.kind(pos) {
            TokenKind::End => "at the end of the input".to_owned(),
            _ => format!("before '{}'", self.spelling(pos)),
        };
        let message = match problem {
            Problem::MissingToken(text) => format!("expected '{}' {place}", self.parser.session.names.text(text)),
            Problem::Missing(what) => format!("expected {what} {place}"),
            Problem::Other(message) => message.to_owned(),
            Problem::TooDeep => format!("this nests deeper than the limit of {DEEPEST_NESTING}"),
            Problem::TooLong => {
                format!("more operators, labels or 'else if's follow each other than the limit of {LONGEST_CHAIN}")
            }
        };
        let ends_line = problem == Problem::MissingToken(sym::SEMI) && self.starts_line(pos);
        let token = self.parser.tokens.tokens.get((pos - Pos::from(ends_line)) as usize);
        let kind = if problem.is_limit() { base::Kind::Limit } else { base::Kind::IllFormed };
        Diagnostic::error(token.map(|token| token.loc), message).with_kind(kind)
    }

    fn starts_line(&self, pos: Pos) -> bool {
        let line = |pos: Pos| {
            let loc = self.parser.tokens.tokens.get(pos as usize)?.loc;
            Some((loc.file, self.parser.session.sources.position(loc).line))
        };
        pos > 0 && line(pos - 1) != line(pos)
    }
}

impl Problem {
    /// No other reading is tried after one of these.
    fn is_limit(self) -> bool {
        matches!(self, Problem::TooDeep | Problem::TooLong)
    }
}
