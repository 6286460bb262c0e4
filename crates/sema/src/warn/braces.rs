//! Aggregates whose initialisers have too few braces or too many, or lack a member or a comma.

use super::checker::{Checker, Place};
use crate::prelude::*;

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, parts: &[&'a Expr<'a>]) {
    let text = |c: &Checker, pos: Pos| c.tu.token(pos).text;
    for &part in parts.iter().filter(|part| part.pos > e.pos || is_aggregate(part)) {
        let span = part.span(c);
        if c.tu.is_scalar(part.ty)
            && (text(c, span.start - 1), text(c, span.end)) == (sym::L_BRACE, sym::R_BRACE)
            && matches!(text(c, span.start - 2), sym::L_BRACE | sym::COMMA)
            && text(c, e.pos) == sym::L_BRACE
            && span.start - 1 > e.pos
            && c.syntax(c.as_written(part)).is_some()
        {
            flag!(c, BracedScalar, span.start - 1, "{} is no aggregate, so these braces are not needed", part.ty);
        } else if is_aggregate(part) && part.pos == e.pos && parts.len() > 1 && !c.is_instance {
            missing_braces(c, part);
        }
    }
    match e.kind {
        ExprKind::Array { .. } => missing_comma(c, parts),
        _ if c.is_instance => {}
        _ => missing_member(c, e, parts),
    }
}

fn is_aggregate(e: &Expr) -> bool {
    matches!(e.kind, ExprKind::Aggregate(_) | ExprKind::Array { .. })
}

/// For a part that has the place of the braces around it. `{0}` is the usual way to zero all parts.
fn missing_braces<'a>(c: &mut Checker<'_, 'a>, part: &'a Expr<'a>) {
    let mut first = part;
    while let ExprKind::Aggregate(&[inner, ..]) | ExprKind::Array { elements: &[inner, ..], .. } = first.kind {
        first = inner;
    }
    let is_alone = c.tu.token(first.span(c).end).text == sym::R_BRACE && first.span(c).start == part.pos + 1;
    if first.pos > part.pos && c.syntax(c.as_written(first)).is_some() && !is_alone {
        flag!(c, MissingBraces, first, "the initialisers of this {} have no braces of their own", part.ty);
    }
}

/// `{}` and `{0}` are the usual ways to zero all members.
fn missing_member<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, parts: &[&'a Expr<'a>]) {
    let Some(class) =
        c.tu.class_of(e.ty).map(|id| &c.tu.classes[id]).filter(|it| it.bases.is_empty() && !it.is_closure)
    else {
        return;
    };
    let Some(given @ 1..) =
        parts.iter().position(|part| matches!(part.kind, ExprKind::Zero) && part.pos <= parts[0].pos)
    else {
        return;
    };
    let (missing, before) = (c.tu.fields[class.fields[given]].name, c.tu.token(parts[0].pos(c) - 1).text);
    if let Some(name) =
        missing.filter(|_| matches!(before, sym::L_BRACE | sym::ASSIGN) && !(given == 1 && c.is_zero(parts[0])))
    {
        flag!(c, MissingMember, parts[given - 1], "the member {} gets no value here, and becomes zero", name);
    }
}

fn missing_comma<'a>(c: &mut Checker<'_, 'a>, elements: &[&'a Expr<'a>]) {
    let string =
        |&element: &&'a Expr<'a>| c.syntax(c.as_written(element)).filter(|it| matches!(it.kind, ast::ExprKind::String));
    let Some(strings) = elements.iter().map(string).collect::<Option<Vec<_>>>().filter(|all| all.len() > 2) else {
        return;
    };
    let joined: Vec<_> = strings.iter().map(|it| it.span).filter(|span| span.range().len() > 1).collect();
    if let [span] = joined[..]
        && !span.range().any(|pos| c.tu.is_from_macro(pos))
    {
        flag!(c, MissingComma, span, "these literals are joined into one element; is a comma missing?");
    }
}
