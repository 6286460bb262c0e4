//! The expression of an `#if` ([cpp.cond]).

use super::lex::{Kind, PpToken};
use super::output::alternative_token;
use super::{Fallible, Preprocessor, error};
use base::{Loc, Name, sym};
use target::Charset;

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Value { bits: value.into(), is_unsigned: false }
    }
}

impl Value {
    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn widen(self, is_unsigned: bool) -> i128 {
        if is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

const COMMA: u8 = 1;
const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(operator: Name) -> Option<u8> {
    Some(match operator {
        sym::COMMA => COMMA,
        sym::QUESTION => CONDITIONAL,
        sym::PIPE_PIPE => 3,
        sym::AMP_AMP => 4,
        sym::PIPE => 5,
        sym::CARET => 6,
        sym::AMP => 7,
        sym::EQ | sym::NE => 8,
        sym::LT | sym::GT | sym::LE | sym::GE => 9,
        sym::SHL | sym::SHR => 10,
        sym::PLUS | sym::MINUS => 11,
        sym::STAR | sym::SLASH | sym::PERCENT => 12,
        _ => return None,
    })
}

/// `None` for a division by zero.
fn apply(operator: Name, left: Value, right: Value) -> Option<Value> {
    let is_shift = matches!(operator, sym::SHL | sym::SHR);
    let is_unsigned = left.is_unsigned || right.is_unsigned && !is_shift;
    let (a, b) = (left.widen(is_unsigned), right.widen(if is_shift { right.is_unsigned } else { is_unsigned }));
    let bits = match operator {
        sym::COMMA => return Some(right),
        sym::PIPE_PIPE => return Some((a != 0 || b != 0).into()),
        sym::AMP_AMP => return Some((a != 0 && b != 0).into()),
        sym::EQ => return Some((a == b).into()),
        sym::NE => return Some((a != b).into()),
        sym::LT => return Some((a < b).into()),
        sym::GT => return Some((a > b).into()),
        sym::LE => return Some((a <= b).into()),
        sym::GE => return Some((a >= b).into()),
        sym::PIPE => a | b,
        sym::CARET => a ^ b,
        sym::AMP => a & b,
        _ if is_shift && (operator == sym::SHL) == (b >= 0) => a << b.abs().min(64),
        _ if is_shift => a >> b.abs().min(64),
        sym::PLUS => a + b,
        sym::MINUS => a - b,
        sym::STAR => a.wrapping_mul(b),
        sym::SLASH => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Value { bits: bits as u64, is_unsigned })
}

fn integer(spelling: &str) -> Option<Value> {
    let text = spelling.replace('\'', "").to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l', 'z']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()?;
    Some(Value { bits, is_unsigned: text.contains('u') || bits > i64::MAX as u64 })
}

/// Takes one character or escape sequence from the front of `rest`.
fn take_character(rest: &mut &str) -> Option<u32> {
    let mut characters = rest.chars();
    let first = characters.next()?;
    let escape = if first == '\\' { characters.next() } else { None };
    let (digits, radix, most) = match escape {
        Some('0'..='7') => (&rest[1..], 8, 3),
        Some('x' | 'U') => (&rest[2..], 16, 8),
        Some('u') => (&rest[2..], 16, 4),
        _ => {
            *rest = characters.as_str();
            let control = escape.and_then(|letter| "abtnvfr".find(letter)).map(|index| 7 + index as u32);
            return Some(control.unwrap_or(escape.unwrap_or(first).into()));
        }
    };
    let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    *rest = &digits[length..];
    u32::from_str_radix(&digits[..length], radix).ok()
}

fn character(spelling: &str, charset: Option<Charset>, is_unsigned: impl Fn(&str) -> bool) -> Option<Value> {
    let (prefix, mut rest) = spelling.strip_suffix('\'')?.split_once('\'')?;
    let mut units = Vec::new();
    while !rest.is_empty() {
        let is_numeric =
            rest.strip_prefix('\\').is_some_and(|escape| escape.starts_with(|c: char| c == 'x' || c.is_digit(8)));
        let unit = take_character(&mut rest)?;
        match charset.filter(|_| prefix.is_empty() && !is_numeric) {
            Some(charset) => {
                units.extend(charset.encode(&char::from_u32(unit)?.to_string()).ok()?.into_iter().map(u32::from))
            }
            None => units.push(unit),
        }
    }
    let (&first, rest) = units.split_first()?;
    let mut value = match prefix {
        "" if rest.is_empty() && !is_unsigned("__CHAR_UNSIGNED__") => i64::from(first as i8),
        "L" if !is_unsigned("__WCHAR_UNSIGNED__") => i64::from(first as i32),
        _ => i64::from(first),
    };
    for &unit in rest {
        value = value << 8 | i64::from(unit as u8);
    }
    let is_unsigned = prefix.starts_with(['u', 'U']) || prefix == "L" && is_unsigned("__WCHAR_UNSIGNED__");
    Some(Value { bits: value as u64, is_unsigned })
}

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, tokens: &[PpToken], loc: Loc) -> Fallible<bool> {
        self.reading(tokens, loc, |this| {
            let mut next = this.next_in_condition()?;
            let value = this.expression(&mut next, COMMA, true)?;
            if next.kind != Kind::End {
                return this.unexpected(next, "an operator");
            }
            Ok(value.is_true())
        })
    }

    fn next_in_condition(&mut self) -> Fallible<PpToken> {
        let token = self.next_expanded()?;
        let alternative = if token.kind == Kind::Identifier { alternative_token(self.text(token.text)) } else { None };
        Ok(alternative.map_or(token, |text| PpToken { text, kind: Kind::Punctuator, ..token }))
    }

    fn unexpected<T>(&self, token: PpToken, expected: &str) -> Fallible<T> {
        let found = if token.kind == Kind::End { "its end".into() } else { format!("'{}'", self.text(token.text)) };
        error(token.loc, format!("expected {expected} in this condition, but found {found}"))
    }

    fn advance(&mut self, next: &mut PpToken) -> Fallible<PpToken> {
        Ok(std::mem::replace(next, self.next_in_condition()?))
    }

    fn expect(&mut self, next: &mut PpToken, punctuator: Name) -> Fallible<PpToken> {
        if !next.is(punctuator) {
            return self.unexpected(*next, &format!("'{}'", self.text(punctuator)));
        }
        self.advance(next)
    }

    fn expression(&mut self, next: &mut PpToken, lowest: u8, evaluated: bool) -> Fallible<Value> {
        self.nested(next.loc, |this| {
            let mut left = this.operand_value(next, evaluated)?;
            while let Some(level) = precedence(next.text).filter(|&level| level >= lowest && next.kind != Kind::End) {
                let operator = this.advance(next)?;
                if operator.text == sym::QUESTION {
                    let yes = this.expression(next, COMMA, evaluated && left.is_true())?;
                    this.expect(next, sym::COLON)?;
                    let no = this.expression(next, CONDITIONAL, evaluated && !left.is_true())?;
                    let bits = if left.is_true() { yes.bits } else { no.bits };
                    left = Value { bits, is_unsigned: yes.is_unsigned || no.is_unsigned };
                    continue;
                }
                let decided = operator.text == if left.is_true() { sym::PIPE_PIPE } else { sym::AMP_AMP };
                let right = this.expression(next, level + 1, evaluated && !decided)?;
                left = match apply(operator.text, left, right) {
                    None if evaluated => return error(operator.loc, "this condition divides by zero"),
                    value => value.unwrap_or(left),
                };
            }
            Ok(left)
        })
    }

    fn operand_value(&mut self, next: &mut PpToken, evaluated: bool) -> Fallible<Value> {
        let value = match (next.kind, next.text) {
            (Kind::Punctuator, sym::L_PAREN) => {
                self.advance(next)?;
                let value = self.expression(next, COMMA, evaluated)?;
                self.expect(next, sym::R_PAREN)?;
                return Ok(value);
            }
            (Kind::Punctuator, operator @ (sym::BANG | sym::TILDE | sym::MINUS | sym::PLUS)) => {
                self.advance(next)?;
                let value = self.expression(next, UNARY, evaluated)?;
                return Ok(match operator {
                    sym::BANG => (!value.is_true()).into(),
                    sym::TILDE => Value { bits: !value.bits, ..value },
                    sym::MINUS => Value { bits: value.bits.wrapping_neg(), ..value },
                    _ => value,
                });
            }
            (Kind::Identifier, name) if name == self.words.defined => Some(self.defined()?.into()),
            (Kind::Identifier, name) => Some((name == sym::TRUE).into()),
            (Kind::Number, name) => integer(self.text(name)),
            (Kind::Character, name) => character(self.text(name), self.files.charsets.narrow, |name| {
                self.macros.find(self.session.names.intern(name)).is_some()
            }),
            _ => None,
        };
        let Some(value) = value else { return self.unexpected(*next, "an integer") };
        self.advance(next)?;
        Ok(value)
    }

    fn defined(&mut self) -> Fallible<bool> {
        let first = self.next_raw()?;
        let name = if first.is(sym::L_PAREN) { self.next_raw()? } else { first };
        if name.kind != Kind::Identifier {
            return self.unexpected(name, "a macro's name");
        }
        if first.is(sym::L_PAREN) && !self.next_raw()?.is(sym::R_PAREN) {
            return error(first.loc, "expected ')' after the operand of 'defined'");
        }
        Ok(self.macros.find(name.text).is_some())
    }
}
