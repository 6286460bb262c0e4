//! Literals that do not have the value that they seem to.

use super::checker::Checker;
use crate::prelude::*;

/// What may follow a backslash. The last two are GNU's.
const ESCAPES: &str = "abfnrtvxuUNo01234567'\"?\\eE";

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, syntax: &'a ast::Expr<'a>, typed: &'a Expr<'a>) {
    match (syntax.kind, typed.kind) {
        (ast::ExprKind::Number, ExprKind::Constant(&Const::Float(bits)))
            if typed.ty == Type::FLOAT || typed.ty == Type::DOUBLE =>
        {
            let value = c.tu.float_format(typed.ty).map_or(1.0, |format| format.to_f64(bits));
            let text = c.tu.text(c.tu.token(syntax.span.start).text);
            if value.is_infinite() {
                flag!(c, LiteralRange, syntax.span, "this number is too large for {}", typed.ty);
            } else if value == 0.0
                && text.trim_start_matches(['0', '.', 'x', 'X']).starts_with(|it: char| it.is_ascii_digit())
            {
                flag!(c, LiteralRange, syntax.span, "this number is too small for {}, and becomes zero", typed.ty);
            }
        }
        (ast::ExprKind::Number, ExprKind::Constant(&Const::Int(value))) if value > i64::MAX.into() => {
            let text = c.tu.text(c.tu.token(syntax.span.start).text);
            if !text.starts_with('0') && !text.contains(['u', 'U']) {
                flag!(c, LiteralRange, syntax.span, "this number is too large for a signed type; add the suffix 'u'");
            }
        }
        (ast::ExprKind::Character, _) if typed.ty == Type::INT => {
            flag!(
                c,
                SeveralCharacters,
                syntax.span,
                "this literal has several characters, so it is an 'int'; a string has \"\""
            )
        }
        (ast::ExprKind::Character | ast::ExprKind::String, _) => syntax.span.range().for_each(|pos| escapes(c, pos)),
        _ => {}
    }
}

fn escapes(c: &mut Checker, pos: Pos) {
    let mut rest = c.tu.text(c.tu.token(pos).text);
    if rest.split('"').next().is_some_and(|prefix| prefix.ends_with('R')) {
        return;
    }
    let is_narrow = rest.starts_with(['"', '\'']);
    while let Some((_, after)) = rest.split_once('\\') {
        let (letter, next) = after.split_at(after.chars().next().map_or(0, char::len_utf8));
        if !ESCAPES.contains(letter) {
            return flag!(c, UnknownEscape, pos, "'\\{}' is no escape sequence, and stands for '{}'", letter, letter);
        }
        let (digits, radix, most) = if letter == "x" { (next, 16, usize::MAX) } else { (after, 8, 3) };
        let values = digits.chars().take(most).map_while(|digit| digit.to_digit(radix));
        if is_narrow && values.fold(0u32, |sum, digit| sum.saturating_mul(radix).saturating_add(digit)) > 0xff {
            return flag!(c, CharacterOutOfRange, pos, "the value of an escape sequence here does not fit in a 'char'");
        }
        rest = next;
    }
}
