//! Literals and constant expressions.

use super::Result;
use super::cursor::{Cursor, Token};
use crate::Literal;

/// Binary operators, from the loosest binding to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

fn literal(text: &str) -> Option<Literal> {
    let integer = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    let value = match text.get(..2) {
        Some("0f" | "0F") => return u32::from_str_radix(&text[2..], 16).ok().map(Literal::F32),
        Some("0d" | "0D") => return u64::from_str_radix(&text[2..], 16).ok().map(Literal::F64),
        Some("0x" | "0X") => integer(&text[2..], 16),
        Some("0b" | "0B") => integer(&text[2..], 2),
        _ if text.contains(['.', 'e', 'E']) => return text.parse().ok().map(|real: f64| Literal::F64(real.to_bits())),
        _ if text.starts_with('0') => integer(text, 8),
        _ => integer(text, 10),
    };
    value.map(|value| Literal::Integer(value as i64))
}

fn apply(operator: &str, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        _ => (a as u64).checked_rem(b as u64)? as i64,
    })
}

impl Cursor<'_> {
    pub fn constant(&mut self) -> Result<Literal> {
        let value = self.binary(0)?;
        if !self.eat("?") {
            return Ok(value);
        }
        let when_true = self.nested(Self::constant)?;
        self.expect(":")?;
        let when_false = self.nested(Self::constant)?;
        Ok(if value == Literal::Integer(0) { when_false } else { when_true })
    }

    pub fn integer(&mut self) -> Result<i64> {
        let Literal::Integer(value) = self.constant()? else { return self.expected("an integer") };
        Ok(value)
    }

    /// One number, with no operator after it.
    pub fn count(&mut self) -> Result<u32> {
        match self.unary()? {
            Literal::Integer(value) if u32::try_from(value).is_ok() => Ok(value as u32),
            _ => self.expected("a count"),
        }
    }

    /// The `+4` or `-4` after a name, or 0.
    pub fn offset(&mut self) -> Result<i64> {
        if self.at("+") || self.at("-") { self.integer() } else { Ok(0) }
    }

    fn binary(&mut self, loosest: usize) -> Result<Literal> {
        let mut left = self.unary()?;
        while let Token::Punct(operator) = self.token
            && let Some(level) = (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&operator))
        {
            self.advance();
            let (Literal::Integer(a), Literal::Integer(b)) = (left, self.binary(level + 1)?) else {
                return self.error(format!("`{operator}` needs integer constants"));
            };
            let Some(value) = apply(operator, a, b) else { return self.error("division by zero in a constant") };
            left = Literal::Integer(value);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Literal> {
        let value = match self.token {
            Token::Name("WARP_SZ") => Some(Literal::Integer(32)),
            Token::Number(text) => literal(text),
            Token::Punct("(") => {
                self.advance();
                let value = self.nested(Self::constant)?;
                return self.expect(")").map(|()| value);
            }
            Token::Punct(operator @ ("+" | "-" | "~" | "!")) => {
                self.advance();
                return Ok(match (operator, self.nested(Self::unary)?) {
                    ("+", value) => value,
                    ("-", Literal::Integer(value)) => Literal::Integer(value.wrapping_neg()),
                    ("-", Literal::F32(bits)) => Literal::F32(bits ^ 1 << 31),
                    ("-", Literal::F64(bits)) => Literal::F64(bits ^ 1 << 63),
                    ("~", Literal::Integer(value)) => Literal::Integer(!value),
                    (_, Literal::Integer(value)) => Literal::Integer((value == 0).into()),
                    _ => return self.error(format!("`{operator}` needs an integer constant")),
                });
            }
            _ => None,
        };
        let Some(value) = value else { return self.expected("a number") };
        self.advance();
        Ok(value)
    }
}
