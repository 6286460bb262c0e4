//! Dependent expressions, which the program knows only by their tokens.

use super::{Writer, codes};
use crate::*;
use base::{Name, sym};
use parse::literal::{self, Number};

/// Longer expressions are not read, which bounds the recursion.
const MOST_TOKENS: usize = 512;

/// A part of an expression's mangling, in prefix order.
#[derive(Clone, Copy)]
enum Piece {
    Code(&'static str),
    Name(Name),
    Type(Type),
    Value(Arg),
    Literal(Type, u128),
}

impl Writer<'_, '_> {
    /// An expression that needs lookup is named by a hash.
    pub(super) fn dependent_expression(&mut self, spelling: Args) {
        let mut reader = Reader { program: self.program, rest: self.program.args(spelling) };
        let pieces = (reader.rest.len() <= MOST_TOKENS).then(|| reader.conditional()).flatten();
        let Some(pieces) = pieces.filter(|_| reader.rest.is_empty()) else { return self.hashed(spelling) };
        for piece in pieces {
            match piece {
                Piece::Code(code) => self.put(code),
                Piece::Name(name) => self.source_name(self.program.text(name)),
                Piece::Type(ty) => self.ty(ty),
                Piece::Value(arg) => self.expression(arg),
                Piece::Literal(ty, value) => self.literal(ty, value),
            }
        }
    }
}

struct Reader<'p, 'a> {
    program: &'p Program<'a>,
    rest: &'a [Arg],
}

impl Reader<'_, '_> {
    fn eat(&mut self, token: Name) -> bool {
        let found = self.rest.first() == Some(&Arg::Token(token));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn conditional(&mut self) -> Option<Vec<Piece>> {
        let condition = self.binary(1)?;
        if !self.eat(sym::QUESTION) {
            return Some(condition);
        }
        let then = self.conditional()?;
        let otherwise = self.eat(sym::COLON).then(|| self.conditional())??;
        Some([vec![Piece::Code("qu")], condition, then, otherwise].concat())
    }

    fn binary(&mut self, loosest: u8) -> Option<Vec<Piece>> {
        let mut left = self.unary()?;
        while let [Arg::Token(operator), ref rest @ ..] = *self.rest
            && parse::precedence(operator) >= loosest
        {
            self.rest = rest;
            let right = self.binary(parse::precedence(operator) + 1)?;
            left = [vec![code(operator, 2)?], left, right].concat();
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Vec<Piece>> {
        use Arg::{Token, Type as Of};
        let (pieces, length) = match *self.rest {
            [Token(operator @ (sym::BANG | sym::TILDE | sym::MINUS | sym::PLUS)), ref rest @ ..] => {
                self.rest = rest;
                return Some([vec![code(operator, 1)?], self.unary()?].concat());
            }
            [Token(sym::L_PAREN), ref rest @ ..] => {
                self.rest = rest;
                return self.conditional().filter(|_| self.eat(sym::R_PAREN));
            }
            [Token(word @ (sym::SIZEOF | sym::ALIGNOF)), Token(sym::L_PAREN), Of(ty), Token(sym::R_PAREN), ..] => {
                (vec![Piece::Code(if word == sym::SIZEOF { "st" } else { "at" }), Piece::Type(ty)], 4)
            }
            [Of(scope), Token(sym::COLON_COLON), Token(name), ..] => (member(scope, name), 3),
            [Of(ty), ..] if let TypeKind::DependentMember(scope, name, None) = self.program.kind(ty) => {
                (member(scope, name), 1)
            }
            [value @ (Arg::Value(..) | Arg::ValueParam(_) | Arg::Opaque(_)), ..] => (vec![Piece::Value(value)], 1),
            [Token(_), Token(sym::COLON_COLON | sym::LT), ..] if let Some(found) = variable_template(self.rest) => {
                found
            }
            [Token(word), ..] => (vec![self.literal(word)?], 1),
            _ => return None,
        };
        self.rest = &self.rest[length..];
        Some(pieces)
    }

    fn literal(&self, word: Name) -> Option<Piece> {
        if matches!(word, sym::TRUE | sym::FALSE) {
            return Some(Piece::Literal(Type::BOOL, (word == sym::TRUE).into()));
        }
        let Number::Integer { value, suffix, .. } = literal::number(self.program.text(word)).ok()? else { return None };
        let ty = match suffix.to_ascii_lowercase().as_str() {
            "" => Type::INT,
            "u" => Type::UNSIGNED_INT,
            "l" => Type::LONG,
            "ul" => Type::UNSIGNED_LONG,
            _ => return None,
        };
        i32::try_from(value).is_ok().then_some(Piece::Literal(ty, value))
    }
}

fn code(operator: Name, operands: usize) -> Option<Piece> {
    codes::operator_code(sym::operator_function(operator)?, operands).map(Piece::Code)
}

fn member(scope: Type, name: Name) -> Vec<Piece> {
    vec![Piece::Code("sr"), Piece::Type(scope), Piece::Name(name)]
}

/// `a::b<T, U>` with parameters as its arguments, and how many tokens it has. g++ leaves out the namespaces.
fn variable_template(tokens: &[Arg]) -> Option<(Vec<Piece>, usize)> {
    let mut rest = tokens;
    while let [Arg::Token(_), Arg::Token(sym::COLON_COLON), ref after @ ..] = *rest {
        rest = after;
    }
    let [Arg::Token(name), Arg::Token(sym::LT), ref arguments @ ..] = *rest else { return None };
    let mut pieces = vec![Piece::Name(name), Piece::Code("I")];
    for (index, pair) in arguments.chunks(2).enumerate() {
        let &[Arg::Type(ty), Arg::Token(next @ (sym::COMMA | sym::GT))] = pair else { break };
        pieces.push(Piece::Type(ty));
        if next == sym::GT {
            pieces.push(Piece::Code("E"));
            return Some((pieces, tokens.len() - arguments.len() + 2 * (index + 1)));
        }
    }
    None
}
