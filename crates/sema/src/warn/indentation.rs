//! Statements that do not nest as their layout suggests, or that follow a jump.

use super::checker::Checker;
use crate::prelude::*;

fn is_semicolon(c: &Checker, body: &Stmt) -> bool {
    let line = |pos| c.position(pos).map(|it| it.line);
    c.tu.token(body.pos).text == sym::SEMI
        && follows_directly(c, body.pos)
        && line(body.pos).is_some_and(|it| line(body.pos - 1) == Some(it))
}

pub(super) fn arms(c: &mut Checker, pos: Pos, then: &Stmt, otherwise: Option<&Stmt>) {
    match then.kind {
        _ if otherwise.is_some() => {}
        _ if is_semicolon(c, then) => flag!(c, EmptyIf, then.pos, "this ';' is the whole body of the 'if'"),
        StmtKind::If(_, _, Some(last)) if c.tu.token(then.pos - 1).text == sym::R_PAREN && !c.tu.is_from_macro(pos) => {
            flag!(c, DanglingElse, last.pos - 1, "this 'else' belongs to the inner 'if'; add braces")
        }
        _ => {}
    }
}

/// The body that ends an `if` or a loop.
fn last_body<'a>(s: &Stmt<'a>) -> Option<&'a Stmt<'a>> {
    match s.kind {
        StmtKind::If(_, then, otherwise) => otherwise
            .map_or(Some(then), |arm| if matches!(arm.kind, StmtKind::If(..)) { last_body(arm) } else { Some(arm) }),
        StmtKind::Loop(repeated) if !repeated.body_first => Some(repeated.body),
        StmtKind::Block([.., last]) if last.pos == s.pos => last_body(last),
        _ => None,
    }
}

fn is_loop(s: &Stmt) -> bool {
    match s.kind {
        StmtKind::Block([.., last]) => last.pos == s.pos && is_loop(last),
        kind => matches!(kind, StmtKind::Loop(_)),
    }
}

pub(super) fn neighbours(c: &mut Checker, first: &Stmt, second: &Stmt) {
    let is_jump = matches!(c.tu.token(first.pos).text, sym::RETURN | sym::BREAK | sym::CONTINUE | sym::GOTO);
    if is_jump && !second.has_label() && !matches!(second.kind, StmtKind::Break) && !c.tu.is_from_macro(second.pos) {
        let is_nvccs = (c.tu.token(second.pos).text != sym::FOR || c.tu.token(second.pos + 2).text == sym::SEMI)
            && is_loop(second);
        let warning = if is_nvccs { Warning::UnreachableLoop } else { Warning::UnreachableStatement };
        flag!(c, (warning), second.pos, "this statement is never reached");
    }
    let Some(body) = last_body(first).filter(|body| c.tu.token(body.pos).text != sym::L_BRACE) else { return };
    // A declaration's place is that of its name.
    let starts = (body.pos..second.pos).rev().find(|&pos| matches!(c.tu.token(pos).text, sym::SEMI | sym::R_BRACE));
    let next = starts.map_or(second.pos, |end| end + 1);
    let [Some(head), Some(inner), Some(after)] = [first.pos, body.pos, next].map(|pos| c.position(pos)) else { return };
    let is_indented = after.line > inner.line && after.column > head.column && is_indented_alike(c, first.pos, next);
    if is_loop(first) && is_semicolon(c, body) && (is_indented || c.tu.token(next).text == sym::L_BRACE) {
        flag!(c, EmptyLoop, body.pos, "this ';' is the whole body of the loop");
    } else if is_indented && inner.line > head.line && inner.column == after.column && !second.has_label() {
        flag!(
            c,
            MisleadingIndentation,
            next,
            "this is indented as part of the {} before it, but is not",
            c.tu.token(first.pos).text
        );
    }
}

fn text_before<'a>(c: &Checker<'_, 'a>, pos: Pos) -> &'a str {
    let loc = c.tu.loc(pos);
    c.tu.session.sources.file(loc.file).text.get(..loc.offset as usize).unwrap_or_default()
}

/// No macro that expands to nothing, and no comment, stands between the token and the `)` before it.
fn follows_directly(c: &Checker, pos: Pos) -> bool {
    text_before(c, pos).trim_end().len() == c.tu.loc(pos - 1).offset as usize + 1
}

/// Both start their lines, and the second's indentation continues the first's, so tabs and spaces are not mixed.
fn is_indented_alike(c: &Checker, first: Pos, second: Pos) -> bool {
    let [first, second] = [first, second].map(|pos| text_before(c, pos).rsplit('\n').next().unwrap_or_default());
    second.trim().is_empty() && second.starts_with(first)
}
