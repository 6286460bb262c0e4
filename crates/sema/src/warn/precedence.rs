//! Expressions that do not group or measure as they seem to. These checks read the text as it was parsed.

use super::checker::Checker;
use super::{Declared, Written};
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

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, Written { syntax, typed, is_evaluated }: Written<'a>) {
    match (syntax.kind, typed.kind) {
        _ if !is_evaluated => {}
        (Syntax::Binary(sym::SLASH, left, right), _)
            if matches!((left.kind, right.kind), (Syntax::Sizeof(_), Syntax::Sizeof(_))) =>
        {
            if let (Some(whole), Some(part)) = (measured(c, left), measured(c, right))
                && c.tu.pointee(whole.ty) == Some(part.ty)
                && !c.tu.is_pointer(part.ty)
            {
                flag!(c, SizeOfPointerAsCount, left.span, "this is the size of a pointer, not of an array");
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
        (Syntax::Sizeof(ast::ArgumentKind::Expr(_) | ast::ArgumentKind::Path(_)), _) => array_parameter(c, syntax),
        (Syntax::Character, _) if typed.ty == Type::INT => {
            flag!(
                c,
                SeveralCharacters,
                syntax.span,
                "this literal has several characters, so it is an 'int'; a string has \"\""
            )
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

/// The operand, if the expression is `sizeof` of one.
pub(super) fn measured<'a>(c: &Checker<'_, 'a>, size: &ast::Expr<'a>) -> Option<&'a Expr<'a>> {
    let Syntax::Sizeof(operand) = size.kind else { return None };
    match operand {
        ast::ArgumentKind::Expr(operand) => c.typed(operand).map(|typed| match typed.kind {
            ExprKind::Convert(Conversion::Identity, inner) => inner,
            _ => typed,
        }),
        ast::ArgumentKind::Path(path) => {
            let name = path.identifier()?;
            let earlier =
                c.record.variables.iter().filter(|it| it.name < path.last.pos && c.tu.token(it.name).text == name);
            let [&Declared { id, .. }] = earlier.collect::<SmallVec<[_; 1]>>()[..] else { return None };
            Some(c.tu.variable_expr(id, path.last.pos))
        }
        ast::ArgumentKind::Type(_) => None,
    }
}

fn array_parameter<'a>(c: &mut Checker<'_, 'a>, size: &'a ast::Expr<'a>) {
    let is_array = |&&id: &&VariableId| {
        let span = c.tu.variable_info[id].type_span.filter(|_| c.tu.is_pointer(c.tu.variables[id].ty));
        let follows_name = |pos: Pos| Some(c.tu.token(pos - 1).text) == c.tu.variables[id].name;
        span.is_some_and(|span| {
            (span.start..span.end).any(|pos| c.tu.token(pos).text == sym::L_BRACKET && follows_name(pos))
        })
    };
    let arrays: SmallVec<[VariableId; 2]> = c.body.parameters.iter().filter(is_array).copied().collect();
    if !arrays.is_empty()
        && let Some(&Expr { kind: ExprKind::Variable(id), .. }) = measured(c, size)
        && arrays.contains(&id)
    {
        flag!(
            c,
            SizeOfArrayParameter,
            size.span,
            "the parameter {} is a pointer, so this is not the size of an array",
            id
        );
    }
}
