//! Operators, from the comma down to postfix expressions [expr.compound].

use crate::ast::*;
use crate::attribute::Attributes;
use crate::classify::Start;
use crate::cursor::{Cursor, Parsed, Reading};
use crate::declarator::Certainty;
use crate::name::PathMode;
use crate::specifier::{Place, is_type_keyword};
use base::{Name, sym};
use syntax::Pos;

/// How tightly a binary operator binds. What is none has zero.
pub fn precedence(operator: Name) -> u8 {
    match operator {
        sym::PIPE_PIPE => 1,
        sym::AMP_AMP => 2,
        sym::PIPE => 3,
        sym::CARET => 4,
        sym::AMP => 5,
        sym::EQ | sym::NE => 6,
        sym::LT | sym::GT | sym::LE | sym::GE => 7,
        sym::SPACESHIP => 8,
        sym::SHL | sym::SHR => 9,
        sym::PLUS | sym::MINUS => 10,
        sym::STAR | sym::SLASH | sym::PERCENT => 11,
        sym::DOT_STAR | sym::ARROW_STAR => 12,
        _ => 0,
    }
}

fn is_assignment(operator: Name) -> bool {
    (sym::ASSIGN..=sym::PIPE_ASSIGN).contains(&operator) || matches!(operator, sym::SHL_ASSIGN | sym::SHR_ASSIGN)
}

pub(crate) fn is_fold_operator(operator: Name) -> bool {
    precedence(operator) > 0 || is_assignment(operator) || operator == sym::COMMA
}

impl<'a> Cursor<'a, '_> {
    /// An expression that ends at the cursor.
    pub(crate) fn expr(&self, start: Pos, kind: ExprKind<'a>) -> &'a Expr<'a> {
        self.alloc(Expr { span: self.span_from(start), kind })
    }

    pub(crate) fn expression(&mut self) -> Parsed<&'a Expr<'a>> {
        let (mut left, mut links) = (self.assignment()?, 0);
        while self.current == sym::COMMA && self.ahead(1) != sym::ELLIPSIS {
            self.link(&mut links)?;
            let kind = ExprKind::Binary(self.advance(), left, self.assignment()?);
            left = self.expr(left.span.start, kind);
        }
        Ok(left)
    }

    pub(crate) fn expression_or_braced(&mut self) -> Parsed<&'a Expr<'a>> {
        if self.current == sym::L_BRACE { self.braced() } else { self.expression() }
    }

    pub(crate) fn initializer_clause(&mut self) -> Parsed<&'a Expr<'a>> {
        if self.current == sym::L_BRACE { self.braced() } else { self.assignment() }
    }

    pub(crate) fn assignment(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.pos;
        if matches!(self.current, sym::THROW | sym::CO_YIELD) {
            let is_throw = self.advance() == sym::THROW;
            let has_operand = self.starts_operand(self.pos) || self.current == sym::L_BRACE;
            let operand = if has_operand { Some(self.nested(Self::initializer_clause)?) } else { None };
            return Ok(self.expr(start, if is_throw { ExprKind::Throw(operand) } else { ExprKind::Coroutine(operand) }));
        }
        let left = self.conditional()?;
        if !is_assignment(self.current) || self.ahead(1) == sym::ELLIPSIS {
            return Ok(left);
        }
        let kind = ExprKind::Binary(self.advance(), left, self.nested(Self::initializer_clause)?);
        Ok(self.expr(start, kind))
    }

    pub(crate) fn conditional(&mut self) -> Parsed<&'a Expr<'a>> {
        let condition = self.binary(1)?;
        if !self.eat(sym::QUESTION) {
            return Ok(condition);
        }
        let then = if self.current == sym::COLON { None } else { Some(self.with_angles(false, Self::expression)?) };
        self.expect(sym::COLON)?;
        let otherwise = self.nested(Self::assignment)?;
        Ok(self.expr(condition.span.start, ExprKind::Conditional { condition, then, otherwise }))
    }

    fn binary(&mut self, loosest: u8) -> Parsed<&'a Expr<'a>> {
        let (mut left, mut links) = (self.cast()?, 0);
        loop {
            self.link(&mut links)?;
            let operator = self.current;
            let level = precedence(operator);
            // Two closing angles in a row end a launch's configuration.
            let closes = matches!(operator, sym::GT | sym::SHR)
                && (self.in_angles || matches!(self.ahead(1), sym::GT | sym::SHR));
            if level < loosest || closes || self.ahead(1) == sym::ELLIPSIS {
                return Ok(left);
            }
            self.advance();
            let right = self.binary(level + 1)?;
            left = self.expr(left.span.start, ExprKind::Binary(operator, left, right));
        }
    }

    pub(crate) fn cast(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.pos;
        let next = self.after(start);
        let may_be_cast = self.current == sym::L_PAREN
            && (self.starts_operand(next) || self.text(next) == sym::L_BRACE)
            && !(self.text(next) == sym::L_PAREN && self.text(next + 1) == sym::R_PAREN);
        let is_certain = self.starts_operand_only(next) || self.text(next) == sym::L_BRACE;
        let Some(ty) = (if may_be_cast { self.parenthesized_type(is_certain)? } else { None }) else {
            return self.unary();
        };
        if self.current == sym::L_BRACE {
            let kind = ExprKind::Cast(CastKind::CStyle, ty, self.braced()?);
            return self.postfix(self.expr(start, kind));
        }
        let operand = self.nested(Self::cast)?;
        Ok(self.expr(start, ExprKind::Cast(CastKind::CStyle, ty, operand)))
    }

    /// `(type)`, if that is what is here. `is_certain` says that a lone name must be one.
    fn parenthesized_type(&mut self, is_certain: bool) -> Parsed<Option<&'a TypeId<'a>>> {
        self.attempt(Reading::Type, |cursor| {
            cursor.bracketed(sym::L_PAREN, |cursor| {
                let starts_type = match cursor.peek_start()? {
                    Start::Type => true,
                    Start::Name(path, sym::R_PAREN, _) => is_certain || cursor.names_type(path),
                    Start::Name(path, next, pos) => cursor.starts_derived_type(path, next, pos),
                    Start::Other => false,
                };
                if !starts_type {
                    return cursor.reject();
                }
                // A compound literal may define its type.
                let ty = cursor.type_id_in(Place::Alias, Certainty::Doubtful)?;
                if matches!(ty.derivations.last(), Some(Derivation::Function(_))) { cursor.reject() } else { Ok(ty) }
            })
        })
    }

    fn unary(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.pos;
        let keyword = if self.current == sym::COLON_COLON { self.ahead(1) } else { self.current };
        let kind = match self.current {
            sym::PLUS
            | sym::MINUS
            | sym::BANG
            | sym::TILDE
            | sym::STAR
            | sym::AMP
            | sym::PLUS_PLUS
            | sym::MINUS_MINUS
            | sym::REAL
            | sym::IMAG => ExprKind::Prefix(self.advance(), self.nested(Self::cast)?),
            sym::EXTENSION | sym::CO_AWAIT => {
                let is_extension = self.advance() == sym::EXTENSION;
                let operand = self.nested(Self::cast)?;
                if is_extension { return Ok(operand) } else { ExprKind::Coroutine(Some(operand)) }
            }
            sym::AMP_AMP | sym::SIZEOF | sym::ALIGNOF | sym::NOEXCEPT => match self.advance() {
                sym::AMP_AMP => ExprKind::LabelAddress(self.identifier()?),
                sym::SIZEOF if self.eat(sym::ELLIPSIS) => {
                    ExprKind::SizeofPack(self.bracketed(sym::L_PAREN, Self::identifier)?)
                }
                sym::SIZEOF => ExprKind::Sizeof(self.type_or_unary()?),
                sym::ALIGNOF => ExprKind::Alignof(self.type_or_unary()?),
                _ => ExprKind::Noexcept(self.bracketed(sym::L_PAREN, Self::expression)?),
            },
            _ if keyword == sym::NEW => self.new_expression()?,
            _ if keyword == sym::DELETE => self.delete_expression()?,
            _ => {
                let primary = self.primary()?;
                return self.postfix(primary);
            }
        };
        Ok(self.expr(start, kind))
    }

    /// The operand of `sizeof`, `alignof` or `typeof`.
    pub(crate) fn type_or_unary(&mut self) -> Parsed<ArgumentKind<'a>> {
        let is_typeof = self.text(self.pos - 1) == sym::TYPEOF;
        let next = self.text(self.after(self.pos));
        if self.current == sym::L_PAREN && next == sym::L_BRACE && !is_typeof {
            return self.nested(Self::cast).map(ArgumentKind::Expr);
        }
        let continues =
            matches!(next, sym::L_BRACKET | sym::L_PAREN | sym::DOT | sym::ARROW | sym::PLUS_PLUS | sym::MINUS_MINUS);
        if self.current == sym::L_PAREN && (is_typeof || !continues) && self.ahead(1) != sym::L_BRACE {
            let operand = |cursor: &mut Self| cursor.bracketed(sym::L_PAREN, |cursor| cursor.type_or(Self::expression));
            if let Some(operand) = self.attempt(Reading::Arguments, operand)? {
                return Ok(operand);
            }
        }
        self.nested(if is_typeof { Self::primary } else { Self::unary }).map(ArgumentKind::Expr)
    }

    fn delete_expression(&mut self) -> Parsed<ExprKind<'a>> {
        let global = self.eat(sym::COLON_COLON);
        self.advance();
        let array = self.current == sym::L_BRACKET && self.ahead(1) == sym::R_BRACKET;
        if array {
            self.skip_pair(sym::L_BRACKET)?;
        }
        Ok(ExprKind::Delete { global, array, operand: self.nested(Self::cast)? })
    }

    fn new_expression(&mut self) -> Parsed<ExprKind<'a>> {
        let global = self.eat(sym::COLON_COLON);
        self.advance();
        let mut placement: &[Expr] = &[];
        let mut ty = None;
        if self.current == sym::L_PAREN {
            let next = self.after(self.pos);
            if !self.starts_operand_only(next) && !is_type_keyword(self.text(next)) {
                ty = self.parenthesized_type(self.text(next) != sym::L_PAREN)?;
            }
            if ty.is_none() {
                placement = self.expression_list(sym::L_PAREN)?;
            }
        }
        let ty = match ty {
            Some(ty) => ty,
            None if self.current == sym::L_PAREN => {
                self.bracketed(sym::L_PAREN, |cursor| cursor.type_id(Certainty::Certain))?
            }
            None => self.new_type_id()?,
        };
        let (ty, array) = match ty.derivations {
            [derivations @ .., Derivation::Array(bound)] => (self.alloc(TypeId { derivations, ..*ty }), Some(*bound)),
            _ => (ty, None),
        };
        let initializer = self.direct_initializer()?;
        Ok(ExprKind::New(self.alloc(New { global, placement, ty, array, initializer })))
    }

    fn new_type_id(&mut self) -> Parsed<&'a TypeId<'a>> {
        let specs = self.specifiers(Place::TypeId)?;
        let mut derivations = self.pointer_operators(&mut Attributes::new())?;
        let first_bound = derivations.len();
        while self.current == sym::L_BRACKET {
            derivations.insert(first_bound, Derivation::Array(self.array_bound()?));
            self.skip_attributes();
        }
        Ok(self.finish_type_id(specs, self.slice(&derivations)))
    }

    fn postfix(&mut self, mut left: &'a Expr<'a>) -> Parsed<&'a Expr<'a>> {
        let mut links = 0;
        loop {
            self.link(&mut links)?;
            let kind = match (self.current, left.kind) {
                (sym::L_PAREN, _) => ExprKind::Call(left, self.expression_list(sym::L_PAREN)?),
                (sym::L_BRACKET, _) if self.ahead(1) != sym::L_BRACKET => ExprKind::Index(left, self.subscripts()?),
                (sym::L_BRACE, ExprKind::Path(path)) => {
                    let ty = self.finish_type_id(self.bare_specifiers(path.span.start, TypeSpec::Named(path)), &[]);
                    ExprKind::Construct(ty, Initializer::Braces(self.braced()?))
                }
                (sym::DOT | sym::ARROW, _) => {
                    let arrow = self.advance() == sym::ARROW;
                    let member = self.path(PathMode::Member { object: left, arrow })?;
                    ExprKind::Member { object: left, arrow, member }
                }
                (sym::PLUS_PLUS | sym::MINUS_MINUS, _) => ExprKind::Postfix(self.advance(), left),
                (sym::SHL, _) if self.ahead(1) == sym::LT => self.launch(left)?,
                _ => return Ok(left),
            };
            left = self.expr(left.span.start, kind);
        }
    }

    /// Before C++23 a comma between the brackets is the operator.
    fn subscripts(&mut self) -> Parsed<&'a [Expr<'a>]> {
        if self.parser.dialect >= target::Dialect::Cxx23 {
            return self.expression_list(sym::L_BRACKET);
        }
        self.bracketed(sym::L_BRACKET, Self::expression_or_braced).map(std::slice::from_ref)
    }

    fn launch(&mut self, kernel: &'a Expr<'a>) -> Parsed<ExprKind<'a>> {
        self.go_to(self.pos + 2);
        let configuration = self.with_angles(false, |cursor| cursor.separated(Self::list_element))?;
        for _ in 0..3 {
            self.close_angle()?;
        }
        Ok(ExprKind::Launch { kernel, configuration, arguments: self.expression_list(sym::L_PAREN)? })
    }

    pub(crate) fn expression_list(&mut self, open: Name) -> Parsed<&'a [Expr<'a>]> {
        self.list(open, Self::list_element)
    }

    pub(crate) fn list_element(&mut self) -> Parsed<Expr<'a>> {
        let first = self.mentions.len();
        let element = self.initializer_clause()?;
        Ok(match self.expansion(first) {
            Some(packs) => Expr { span: self.span_from(element.span.start), kind: ExprKind::Expansion(element, packs) },
            None => *element,
        })
    }
}
