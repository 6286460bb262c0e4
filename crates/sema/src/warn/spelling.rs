//! Slips in a function's text that leave no trace in its tree.

use super::checker::Checker;
use crate::prelude::*;
use syntax::Provenance;

const STANDARD_ATTRIBUTES: &str = "assume carries_dependency deprecated fallthrough indeterminate likely maybe_unused no_unique_address nodiscard noreturn unlikely";

const VENDORS: &str = "gnu clang Clang msvc gsl omp";

/// Host compilers know hundreds, so only a name that is nearly one of these counts as unknown.
const GNU_ATTRIBUTES: &str =
    "aligned always_inline deprecated noinline noreturn nonnull packed unused vector_size warn_unused_result";

/// `start` is where the function's declaration does.
pub(super) fn check(c: &mut Checker, start: Pos) {
    for pos in start..c.close {
        let [own, next, third] = [pos, pos + 1, pos + 2].map(|pos| c.tu.token(pos).text);
        match (own, next) {
            (sym::CONST, sym::CONST) | (sym::VOLATILE, sym::VOLATILE) => {
                flag!(c, RepeatedQualifier, pos + 1, "{} is repeated", own)
            }
            (sym::IF | sym::SWITCH, sym::L_PAREN) if third == sym::SEMI && !c.tu.is_from_macro(pos + 1) => {
                flag!(c, EmptyInitStatement, pos + 2, "this ';' before the condition has no effect")
            }
            (sym::L_BRACKET, sym::L_BRACKET) => standard_attribute(c, pos + 2),
            (sym::ATTRIBUTE, _) => gnu_attribute(c, pos + 3),
            _ => {}
        }
        if pos >= c.open {
            comments_after(c, pos);
        }
    }
}

fn attribute_name<'a>(c: &Checker<'_, 'a>, pos: Pos) -> Option<&'a str> {
    let token = c.tu.token(pos);
    let is_own = token.kind == syntax::TokenKind::Identifier && token.provenance != Provenance::SystemMacro;
    is_own.then(|| c.tu.text(token.text).trim_matches('_'))
}

fn standard_attribute(c: &mut Checker, pos: Pos) {
    let known = if c.tu.token(pos + 1).text == sym::COLON_COLON { VENDORS } else { STANDARD_ATTRIBUTES };
    if let Some(name) = attribute_name(c, pos).filter(|&name| !known.split(' ').any(|it| it == name)) {
        flag!(c, UnknownAttribute, pos, "'{}' is unknown here, so the attribute is ignored", name);
    }
}

fn gnu_attribute(c: &mut Checker, pos: Pos) {
    if let Some(name) = attribute_name(c, pos)
        && let Some(meant) = GNU_ATTRIBUTES.split(' ').find(|known| strsim::osa_distance(known, name) == 1)
    {
        flag!(c, UnknownAttribute, pos, "the attribute '{}' is unknown; did you mean '{}'?", name, meant);
    }
}

/// Those between the token and the next, up to any directive.
fn comments_after(c: &mut Checker, pos: Pos) {
    let [own, next] = [pos, pos + 1].map(|pos| c.tu.token(pos));
    // The shortest such comment has six bytes.
    if next.loc.offset < own.loc.offset + 7 || own.provenance != Provenance::Written || own.loc.file != next.loc.file {
        return;
    }
    let end = own.loc.offset as usize + c.tu.text(own.text).len();
    let mut rest = c.tu.session.sources.file(own.loc.file).text.get(end..next.loc.offset as usize).unwrap_or_default();
    loop {
        rest = rest.trim_ascii_start();
        if let Some((comment, after)) = rest.strip_prefix("/*").and_then(|it| it.split_once("*/")) {
            if comment.contains("/*") {
                return flag!(c, OddComment, pos, "a comment after this holds '/*', but comments do not nest");
            }
            rest = after;
        } else if let Some((comment, after)) = rest.strip_prefix("//").and_then(|it| it.split_once('\n')) {
            let swallowed = after.lines().next().unwrap_or_default().trim_ascii();
            if comment.trim_ascii_end().ends_with('\\') && !swallowed.is_empty() && !swallowed.starts_with("//") {
                return flag!(c, OddComment, pos, "a comment after this ends in '\\', so it takes in the next line");
            }
            rest = after;
        } else {
            return;
        }
    }
}
