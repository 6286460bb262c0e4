//! Expressions that do not group as they seem to. These checks read the text as it was parsed.

use super::checker::Checker;
use crate::prelude::*;
use ast::ExprKind as Syntax;

fn operator(e: &ast::Expr) -> Option<Name> {
    if let Syntax::Binary(operator, ..) = e.kind { Some(operator) } else { None }
}

fn is_comparison(operator: Name) -> bool {
    matches!(operator, sym::EQ | sym::NE | sym::LT | sym::LE | sym::GT | sym::GE)
}

fn is_ordering(operator: Name) -> bool {
    matches!(operator, sym::LT | sym::LE | sym::GT | sym::GE)
}

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, syntax: &'a ast::Expr<'a>, typed: &'a Expr<'a>) {
    match (syntax.kind, typed.kind) {
        (
            Syntax::Binary(
                sym::ASSIGN,
                _,
                &ast::Expr { kind: Syntax::Prefix(sign @ (sym::PLUS | sym::MINUS), operand), span },
            ),
            _,
        ) => {
            let is_spaced = |pos| c.tu.token(pos).space_before;
            if is_spaced(span.start - 1) && !is_spaced(span.start) && is_spaced(operand.span.start) {
                flag!(c, ReversedAssignment, span.start - 1, "this assigns; did you mean '{}='?", c.tu.text(sign));
            }
        }
        (Syntax::Binary(outer, left, right), ExprKind::Binary(..) | ExprKind::Compare(..) | ExprKind::Or(..)) => {
            operands(c, outer, [left, right], typed)
        }
        (Syntax::Conditional { condition, .. }, ExprKind::Conditional(test, ..))
            if let Syntax::Binary(operator @ (sym::PLUS | sym::MINUS | sym::STAR | sym::SHL | sym::SHR), ..) =
                condition.kind
                && let ExprKind::Binary(_, _, last) = c.as_written(test).kind
                && c.as_written(last).ty.unqualified() == Type::BOOL =>
        {
            flag!(c, Precedence, condition.span, "{} binds more tightly than '?:'; add parentheses", operator)
        }
        (Syntax::Conditional { condition, .. }, ExprKind::Conditional(test, ..))
            if let Syntax::Binary(operator @ (sym::AMP | sym::PIPE), ..) = condition.kind
                && let ExprKind::Binary(_, first, last) = c.as_written(test).kind
                && [first, last].map(|it| c.as_written(it).ty.unqualified() == Type::BOOL) == [false, true] =>
        {
            flag!(c, Precedence, condition.span, "{} binds more tightly than '?:'; add parentheses", operator)
        }
        _ => {}
    }
}

fn operands<'a>(c: &mut Checker<'_, 'a>, outer: Name, [left, right]: [&'a ast::Expr<'a>; 2], typed: &'a Expr<'a>) {
    let is_bitwise = matches!(outer, sym::AMP | sym::PIPE | sym::CARET);
    let has_truths =
        |c: &Checker<'_, 'a>| typed.kind.operands().iter().all(|it| c.as_written(it).ty.unqualified() == Type::BOOL);
    if let Syntax::Prefix(sym::BANG, _) = left.kind
        && (is_comparison(outer) || outer == sym::AMP)
        && !has_truths(c)
        && !c.tu.is_from_macro(left.span.start)
    {
        flag!(c, Precedence, left.span, "'!' applies only to the left operand of {}; add parentheses", outer);
    }
    for (inner, span) in [left, right].into_iter().filter_map(|it| Some((operator(it)?, it.span))) {
        let warning = match (outer, inner) {
            _ if is_ordering(outer) && is_ordering(inner) => {
                return flag!(
                    c,
                    Precedence,
                    span,
                    "this comparison gives 0 or 1, which is then compared; join two with '&&'"
                );
            }
            _ if is_bitwise && is_comparison(inner) && !has_truths(c) => Warning::Precedence,
            (sym::SHL | sym::SHR, sym::PLUS | sym::MINUS) => Warning::Precedence,
            (sym::PIPE_PIPE, sym::AMP_AMP) | (sym::PIPE | sym::CARET, sym::AMP) | (sym::PIPE, sym::CARET) => {
                Warning::MixedOperators
            }
            _ => continue,
        };
        flag!(c, (warning), span, "{} binds more tightly than {}; add parentheses", inner, outer);
    }
}
