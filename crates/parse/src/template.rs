//! Template heads, template arguments and constraints [temp].

use crate::NameClass;
use crate::ast::*;
use crate::classify::Start;
use crate::cursor::{Cursor, Parsed, Reading};
use crate::declarator::Certainty;
use crate::name::PathMode;
use base::{Name, sym};
use syntax::Pos;

/// Template arguments, or the operand of `decltype`, that have been parsed before.
#[derive(Clone, Copy)]
pub(crate) struct ParsedList<'a> {
    arguments: &'a [TemplateArgument<'a>],
    mentions: &'a [Pos],
    end: Pos,
    current: Name,
}

impl<'a> Cursor<'a, '_> {
    fn remembered(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<&'a [TemplateArgument<'a>]>,
    ) -> Parsed<&'a [TemplateArgument<'a>]> {
        let (start, first) = (self.pos, self.mentions.len());
        if let Some(list) = self.lists.get(&start) {
            (self.pos, self.current) = (list.end, list.current);
            self.mentions.extend_from_slice(list.mentions);
            return Ok(list.arguments);
        }
        let arguments = parse(self)?;
        let mentions = self.slice(&self.mentions[first..]);
        self.lists.insert(start, ParsedList { arguments, mentions, end: self.pos, current: self.current });
        Ok(arguments)
    }

    pub(crate) fn decltype_operand(&mut self) -> Parsed<&'a Expr<'a>> {
        self.expect(sym::DECLTYPE)?;
        if self.current != sym::L_PAREN {
            return Err(self.missing_token(sym::L_PAREN));
        }
        let operand = self.remembered(|cursor| {
            let kind = ArgumentKind::Expr(cursor.bracketed(sym::L_PAREN, Self::expression)?);
            Ok(cursor.slice(&[TemplateArgument { kind, expansion: None }]))
        })?;
        let ArgumentKind::Expr(expr) = operand[0].kind else { unreachable!("a parenthesis remembers an expression") };
        Ok(expr)
    }

    pub(crate) fn template_arguments(&mut self) -> Parsed<&'a [TemplateArgument<'a>]> {
        // nvcc forgives a last comma, which generated code leaves before an empty pack.
        let argument = |cursor: &mut Self| {
            let argument = cursor.argument()?;
            _ = matches!(cursor.ahead(1), sym::GT | sym::SHR) && cursor.eat(sym::COMMA);
            Ok(argument)
        };
        self.remembered(|cursor| cursor.angled(argument))
    }

    fn angled<T: Copy>(&mut self, element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<&'a [T]> {
        self.expect(sym::LT)?;
        let elements = match self.current {
            sym::GT | sym::SHR => &[],
            _ => self.with_angles(true, |cursor| cursor.separated(element))?,
        };
        self.close_angle()?;
        Ok(elements)
    }

    pub(crate) fn parenthesized_arguments(&mut self) -> Parsed<&'a [TemplateArgument<'a>]> {
        self.list(sym::L_PAREN, Self::argument)
    }

    fn argument(&mut self) -> Parsed<TemplateArgument<'a>> {
        let first = self.mentions.len();
        let kind =
            self.type_or(
                |cursor| if cursor.current == sym::L_BRACE { cursor.braced() } else { cursor.assignment_operand() },
            )?;
        Ok(TemplateArgument { kind, expansion: self.expansion(first) })
    }

    /// An `=` between angle brackets is not part of an argument.
    fn assignment_operand(&mut self) -> Parsed<&'a Expr<'a>> {
        if self.in_angles { self.conditional() } else { self.assignment() }
    }

    fn ends_argument(&self, text: Name) -> bool {
        matches!(text, sym::COMMA | sym::ELLIPSIS | sym::R_PAREN)
            || self.in_angles && matches!(text, sym::GT | sym::SHR)
    }

    /// A type if the tokens can be one, and an expression otherwise.
    pub(crate) fn type_or(&mut self, expression: fn(&mut Self) -> Parsed<&'a Expr<'a>>) -> Parsed<ArgumentKind<'a>> {
        let may_be_type = match self.peek_start()? {
            Start::Type => true,
            Start::Name(_, next, _) if self.ends_argument(next) => {
                return self.path(PathMode::Expression).map(ArgumentKind::Path);
            }
            Start::Name(path, next, pos) => self.starts_derived_type(path, next, pos),
            Start::Other => false,
        };
        let whole_type = |cursor: &mut Self| {
            let ty = cursor.type_id(Certainty::Doubtful)?;
            let is_whole = cursor.ends_argument(cursor.current) || cursor.current == sym::GE;
            if is_whole {
                Ok(ty)
            } else {
                Err(cursor.missing_token(if cursor.in_angles { sym::GT } else { sym::R_PAREN }))
            }
        };
        match if may_be_type { self.attempt(Reading::Type, whole_type)? } else { None } {
            Some(ty) => Ok(ArgumentKind::Type(ty)),
            None => expression(self).map(ArgumentKind::Expr),
        }
    }

    /// From the `<` on. The parameters stay declared.
    pub(crate) fn template_head(&mut self, start: Pos) -> Parsed<TemplateHead<'a>> {
        let parameters = self.angled(Self::template_parameter)?;
        let requires = self.requires_clause()?;
        Ok(TemplateHead { span: self.span_from(start), parameters, requires })
    }

    fn template_parameter(&mut self) -> Parsed<TemplateParameter<'a>> {
        let start = self.pos;
        let (kind, class) = if self.eat(sym::TEMPLATE) {
            let head = self.scoped(|cursor| cursor.template_head(start))?;
            if !self.eat(sym::TYPENAME) {
                self.expect(sym::CLASS)?;
            }
            (TemplateParameterKind::Template(self.alloc(head)), NameClass::TypeTemplate)
        } else if self.starts_type_parameter() {
            self.advance();
            (TemplateParameterKind::Type(None), NameClass::Type)
        } else if self.starts_type_constraint()? {
            (TemplateParameterKind::Type(Some(self.path(PathMode::Type)?)), NameClass::Type)
        } else {
            return self.value_parameter();
        };
        let is_pack = self.eat(sym::ELLIPSIS);
        let pos = if self.is_identifier(self.pos) { self.pos } else { start };
        let name = self.optional_identifier();
        let default = self.introduced_by(sym::ASSIGN, |cursor| match class {
            NameClass::Type => cursor.type_id(Certainty::Certain).map(ArgumentKind::Type),
            _ => cursor.path(PathMode::Type).map(ArgumentKind::Path),
        })?;
        if let Some(name) = name {
            self.declare(name, class);
        }
        Ok(TemplateParameter { pos, name, is_pack, kind, default })
    }

    fn value_parameter(&mut self) -> Parsed<TemplateParameter<'a>> {
        let parameter = self.parameter(Certainty::Certain)?;
        let name = parameter.declarator.name;
        Ok(TemplateParameter {
            pos: name.map_or(parameter.span.start, |name| name.last.pos),
            name: name.and_then(Path::identifier),
            is_pack: parameter.expansion.is_some(),
            kind: TemplateParameterKind::Value(self.alloc(Parameter { default: None, ..parameter })),
            default: parameter.default.map(ArgumentKind::Expr),
        })
    }

    fn starts_type_parameter(&self) -> bool {
        let after_name = self.ahead(1 + Pos::from(self.is_identifier(self.pos + 1)));
        matches!(self.current, sym::CLASS | sym::TYPENAME)
            && (self.ahead(1) == sym::ELLIPSIS || matches!(after_name, sym::COMMA | sym::GT | sym::SHR | sym::ASSIGN))
    }

    fn starts_type_constraint(&mut self) -> Parsed<bool> {
        if !self.starts_path() || self.parser.dialect < target::Dialect::Cxx20 {
            return Ok(false);
        }
        let (path, next, _) = self.peek_path(PathMode::Type)?;
        let is_namespace = |segment: &Segment| segment.arguments.is_none() && matches!(segment.id, Id::Identifier(_));
        Ok(!matches!(next, sym::AUTO | sym::DECLTYPE)
            && path.qualifier.iter().all(is_namespace)
            && self.classify(path) == NameClass::Concept)
    }

    pub(crate) fn requires_clause(&mut self) -> Parsed<Option<&'a Expr<'a>>> {
        self.introduced_by(sym::REQUIRES, |cursor| {
            cursor.with_angles(false, |cursor| {
                cursor.chain(sym::PIPE_PIPE, |cursor| cursor.chain(sym::AMP_AMP, Self::primary))
            })
        })
    }

    fn chain(&mut self, operator: Name, operand: fn(&mut Self) -> Parsed<&'a Expr<'a>>) -> Parsed<&'a Expr<'a>> {
        let mut left = operand(self)?;
        while self.eat(operator) {
            let right = operand(self)?;
            left = self.expr(left.span.start, ExprKind::Binary(operator, left, right));
        }
        Ok(left)
    }

    /// After `requires` [expr.prim.req].
    pub(crate) fn requires_expression(&mut self) -> Parsed<ExprKind<'a>> {
        self.scoped(|cursor| {
            let parameters =
                if cursor.current == sym::L_PAREN { cursor.parameters(Certainty::Certain)?.parameters } else { &[] };
            cursor.bracketed(sym::L_BRACE, |cursor| {
                let mut requirements = Vec::new();
                while cursor.current != sym::R_BRACE {
                    requirements.push(cursor.requirement()?);
                    cursor.expect(sym::SEMI)?;
                }
                Ok(ExprKind::Requires(parameters, cursor.slice(&requirements)))
            })
        })
    }

    fn requirement(&mut self) -> Parsed<Requirement<'a>> {
        if self.eat(sym::REQUIRES) {
            return self.conditional().map(Requirement::Nested);
        }
        if self.current == sym::L_BRACE {
            let expr = self.bracketed(sym::L_BRACE, Self::expression)?;
            let noexcept = self.eat(sym::NOEXCEPT);
            let result = self.introduced_by(sym::ARROW, |cursor| cursor.path(PathMode::Type))?;
            return Ok(Requirement::Expr { expr, noexcept, result });
        }
        let start = self.checkpoint();
        if self.eat(sym::TYPENAME) {
            let path = self.path(PathMode::Type)?;
            if self.current == sym::SEMI {
                return Ok(Requirement::Type(path));
            }
            self.rewind(start);
        }
        Ok(Requirement::Expr { expr: self.expression()?, noexcept: false, result: None })
    }
}
