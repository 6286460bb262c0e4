//! Primary expressions [expr.prim], named and functional casts, and braced lists.

use crate::BuiltinForm;
use crate::ast::*;
use crate::cursor::{Cursor, Parsed};
use crate::declarator::Certainty;
use crate::expression::is_fold_operator;
use crate::name::PathMode;
use crate::specifier::{Place, is_type_keyword};
use base::sym;
use syntax::{Pos, TokenKind};

impl<'a> Cursor<'a, '_> {
    pub(crate) fn primary(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.pos;
        let kind = match (self.kind(start), self.current) {
            (TokenKind::Number, _) => self.single_token(ExprKind::Number),
            (TokenKind::Character, _) => self.single_token(ExprKind::Character),
            (TokenKind::String, _) => self.strings().map(|_| ExprKind::String)?,
            (_, sym::TRUE | sym::FALSE) => ExprKind::Bool(self.advance() == sym::TRUE),
            (_, sym::NULLPTR) => self.single_token(ExprKind::Nullptr),
            (_, sym::NULL) => self.single_token(ExprKind::Null),
            (_, sym::THIS) => self.single_token(ExprKind::This),
            (_, sym::L_PAREN) => self.bracketed(sym::L_PAREN, Self::parenthesized)?,
            (_, sym::L_BRACKET) => ExprKind::Lambda(self.scoped(|cursor| cursor.with_angles(false, Self::lambda))?),
            (_, sym::STATIC_CAST) => self.named_cast(CastKind::Static)?,
            (_, sym::CONST_CAST) => self.named_cast(CastKind::Const)?,
            (_, sym::REINTERPRET_CAST) => self.named_cast(CastKind::Reinterpret)?,
            (_, sym::DYNAMIC_CAST) => self.named_cast(CastKind::Dynamic)?,
            (_, sym::REQUIRES | sym::TYPEID) => match self.advance() {
                sym::REQUIRES => self.requires_expression()?,
                _ => ExprKind::Typeid(self.bracketed(sym::L_PAREN, |cursor| cursor.type_or(Self::expression))?),
            },
            (_, text) if self.starts_path() || text == sym::OPERATOR => self.name_expression()?,
            (_, text) if is_type_keyword(text) => self.functional_cast()?,
            _ => return Err(self.missing("an expression")),
        };
        Ok(self.expr(start, kind))
    }

    fn single_token(&mut self, kind: ExprKind<'a>) -> ExprKind<'a> {
        self.advance();
        kind
    }

    /// Adjacent string literals.
    pub(crate) fn strings(&mut self) -> Parsed<Span> {
        let start = self.pos;
        while self.kind(self.pos) == TokenKind::String {
            self.advance();
        }
        if self.pos == start { Err(self.missing("a string literal")) } else { Ok(self.span_from(start)) }
    }

    fn name_expression(&mut self) -> Parsed<ExprKind<'a>> {
        if self.ahead(1) == sym::L_PAREN && self.spelling(self.pos) == "__builtin_offsetof" {
            return self.offsetof();
        }
        match self.builtin_form() {
            Some(BuiltinForm::Value) => Ok(ExprKind::Builtin(self.advance(), self.parenthesized_arguments()?)),
            Some(BuiltinForm::Type) => self.functional_cast(),
            None => {
                let start = self.checkpoint();
                let path = self.path(PathMode::Expression)?;
                if !matches!(path.last.id, Id::Decltype(_)) {
                    return Ok(ExprKind::Path(path));
                }
                self.rewind(start);
                self.functional_cast()
            }
        }
    }

    fn functional_cast(&mut self) -> Parsed<ExprKind<'a>> {
        let start = self.pos;
        // nvcc and MSVC take several keywords, as in `unsigned int(x)`.
        let specs = if self.kind(start + 1) == TokenKind::Keyword {
            self.specifiers(Place::TypeId)?
        } else {
            let ty = self.type_specifier(Place::TypeId)?;
            self.bare_specifiers(start, ty)
        };
        Ok(ExprKind::Construct(self.finish_type_id(specs, &[]), self.required_initializer()?))
    }

    fn named_cast(&mut self, kind: CastKind) -> Parsed<ExprKind<'a>> {
        self.advance();
        self.expect(sym::LT)?;
        let ty = self.with_angles(true, |cursor| cursor.type_id(Certainty::Certain))?;
        self.close_angle()?;
        Ok(ExprKind::Cast(kind, ty, self.bracketed(sym::L_PAREN, Self::expression)?))
    }

    /// What is between parentheses: an expression, a fold or statements.
    fn parenthesized(&mut self) -> Parsed<ExprKind<'a>> {
        if self.current == sym::L_BRACE {
            return self.unparsed_body().map(ExprKind::Statements);
        }
        let first = self.mentions.len();
        let mut left = None;
        if self.current != sym::ELLIPSIS {
            let expr = self.expression()?;
            if self.ahead(1) != sym::ELLIPSIS || !is_fold_operator(self.current) {
                return Ok(ExprKind::Paren(expr));
            }
            left = Some(self.fold_operand(expr, first));
        }
        let operator = if left.is_some() { self.advance() } else { self.ahead(1) };
        self.advance();
        if !is_fold_operator(operator) {
            return Err(self.missing("an operator to fold with"));
        }
        let right = self.introduced_by(operator, Self::cast)?.map(|expr| self.fold_operand(expr, first));
        Ok(ExprKind::Fold { operator, left, right })
    }

    fn fold_operand(&mut self, expr: &'a Expr<'a>, first: usize) -> &'a FoldOperand<'a> {
        let packs = self.take_mentions(first);
        self.alloc(FoldOperand { expr: *expr, packs })
    }

    /// Statements inside an expression, which may mention packs.
    pub(crate) fn unparsed_body(&mut self) -> Parsed<Pos> {
        let open = self.skip_pair(sym::L_BRACE)?;
        self.mentions.push(open);
        Ok(open)
    }

    fn offsetof(&mut self) -> Parsed<ExprKind<'a>> {
        self.advance();
        self.bracketed(sym::L_PAREN, |cursor| {
            let ty = cursor.type_id(Certainty::Certain)?;
            cursor.expect(sym::COMMA)?;
            let mut designators = vec![Designator::Field(cursor.identifier()?)];
            while cursor.current != sym::R_PAREN {
                designators.push(cursor.designator()?);
            }
            Ok(ExprKind::Offsetof(ty, cursor.slice(&designators)))
        })
    }

    fn designator(&mut self) -> Parsed<Designator<'a>> {
        if self.current == sym::L_BRACKET {
            return self.bracketed(sym::L_BRACKET, |cursor| {
                let first = cursor.expression()?;
                let last = cursor.introduced_by(sym::ELLIPSIS, Self::expression)?;
                Ok(last.map_or(Designator::Index(first), |last| Designator::Range(first, last)))
            });
        }
        self.expect(sym::DOT)?;
        self.identifier().map(Designator::Field)
    }

    pub(crate) fn braced(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.pos;
        let elements = self.list(sym::L_BRACE, |cursor| {
            let is_index = cursor.current == sym::L_BRACKET
                && matches!(cursor.text(cursor.after(cursor.pos)), sym::ASSIGN | sym::DOT | sym::L_BRACKET)
                && !cursor.starts_attribute(cursor.after(cursor.pos));
            let is_gnu = cursor.is_identifier(cursor.pos) && cursor.ahead(1) == sym::COLON;
            if cursor.current == sym::DOT || is_index || is_gnu {
                cursor.designated().copied()
            } else {
                cursor.list_element()
            }
        })?;
        Ok(self.expr(start, ExprKind::Braced(elements)))
    }

    fn designated(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.pos;
        let designator = match self.optional_identifier() {
            Some(name) => Designator::Field(name),
            None => self.designator()?,
        };
        let value = match self.current {
            sym::DOT | sym::L_BRACKET => self.nested(Self::designated)?,
            sym::L_BRACE => self.braced()?,
            _ => {
                self.expect(if self.is_identifier(start) { sym::COLON } else { sym::ASSIGN })?;
                self.initializer_clause()?
            }
        };
        Ok(self.expr(start, ExprKind::Designated(designator, value)))
    }
}
