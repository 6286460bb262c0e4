//! Names, and whether a `<` after one opens template arguments [temp.names].

use crate::NameClass;
use crate::ast::{ArgumentKind, Expr, ExprKind, Id, Path, Segment, Span, TemplateArgument};
use crate::cursor::{Cursor, Parsed, Reading};
use base::sym;
use smallvec::SmallVec;
use syntax::Pos;

#[derive(Clone, Copy)]
pub(crate) enum PathMode<'a> {
    /// A type or a declarator, where no `<` is an operator.
    Type,
    Expression,
    /// After `.` or `->`.
    Member {
        object: &'a Expr<'a>,
        arrow: bool,
    },
}

type Arguments<'a> = Option<&'a [TemplateArgument<'a>]>;

impl<'a> Cursor<'a, '_> {
    /// Stops before the `::*` of a pointer to member.
    pub(crate) fn path(&mut self, mode: PathMode<'a>) -> Parsed<&'a Path<'a>> {
        let start = self.pos;
        let global = self.eat(sym::COLON_COLON);
        let is_member = matches!(mode, PathMode::Member { .. });
        let mut qualifier = SmallVec::<[Segment; 4]>::new();
        loop {
            let is_template = (self.pos != start || is_member) && self.eat(sym::TEMPLATE);
            let mut last = Segment { pos: self.pos, id: self.unqualified_id()?, arguments: None };
            if self.current == sym::LT {
                last.arguments = match (last.id, mode) {
                    (Id::Decltype(_) | Id::Destructor(_) | Id::Conversion(_), _) => None,
                    (Id::Operator(_), _) | (_, PathMode::Type) => Some(self.template_arguments()?),
                    _ if is_template => Some(self.template_arguments()?),
                    _ if !self.angle_may_close() => None,
                    (Id::Identifier(name), PathMode::Member { object, arrow }) => {
                        self.member_arguments(object, arrow, qualifier.is_empty().then_some(name))?
                    }
                    _ => {
                        let path =
                            Path { span: self.span_from(start), global, qualifier: self.slice(&qualifier), last };
                        self.arguments_of(&path)?
                    }
                };
            }
            let continues = self.current == sym::COLON_COLON
                && self.ahead(1) != sym::STAR
                && matches!(last.id, Id::Identifier(_) | Id::Decltype(_));
            if last.pos == start && matches!(last.id, Id::Identifier(_)) && (continues || !is_member) {
                self.mentions.push(start);
            }
            if !continues {
                return Ok(self.alloc(Path {
                    span: self.span_from(start),
                    global,
                    qualifier: self.slice(&qualifier),
                    last,
                }));
            }
            self.advance();
            qualifier.push(last);
        }
    }

    /// The identifier at the cursor, which is not looked up.
    pub(crate) fn declared_identifier(&mut self) -> Parsed<&'a Path<'a>> {
        let pos = self.pos;
        let last = Segment { pos, id: Id::Identifier(self.identifier()?), arguments: None };
        Ok(self.alloc(Path { span: Span { start: pos, end: pos + 1 }, global: false, qualifier: &[], last }))
    }

    fn unqualified_id(&mut self) -> Parsed<Id<'a>> {
        Ok(match self.current {
            sym::DECLTYPE => Id::Decltype(self.decltype_operand()?),
            sym::TILDE => {
                self.advance();
                Id::Destructor(self.nested(|cursor| cursor.path(PathMode::Type))?)
            }
            sym::OPERATOR => {
                match syntax::outline::operator_name(self.parser.tokens, &self.parser.session.names, self.pos) {
                    Some((name, end)) => {
                        self.go_to(end);
                        Id::Operator(name)
                    }
                    None => {
                        self.advance();
                        Id::Conversion(self.nested(Self::pointer_type_id)?)
                    }
                }
            }
            _ => Id::Identifier(self.identifier()?),
        })
    }

    /// Whether a `>` follows the `<` at the cursor within its statement and brackets.
    fn angle_may_close(&self) -> bool {
        let end = self
            .same_level(self.pos + 1)
            .map(|pos| self.text(pos))
            .find(|&text| matches!(text, sym::SEMI | sym::GT | sym::SHR));
        end.is_some_and(|text| text != sym::SEMI)
    }

    fn arguments_of(&mut self, path: &Path<'a>) -> Parsed<Arguments<'a>> {
        match self.classify(path) {
            NameClass::Type | NameClass::TypeTemplate | NameClass::ValueTemplate | NameClass::Concept => {
                self.template_arguments().map(Some)
            }
            NameClass::Value | NameClass::Namespace => Ok(None),
            // A dependent name needs `template`, but compilers forgive its lack where no comparison would make sense.
            NameClass::Unknown if path.is_qualified() => {
                self.arguments_if(|cursor, arguments| cursor.cannot_be_comparison(arguments))
            }
            // Argument-dependent lookup may find a template.
            NameClass::Unknown | NameClass::Function => self.arguments_if(|_, _| true),
        }
    }

    fn member_arguments(
        &mut self,
        object: &'a Expr<'a>,
        arrow: bool,
        name: Option<base::Name>,
    ) -> Parsed<Arguments<'a>> {
        let open = self.pos;
        self.arguments_if(|cursor, arguments| {
            if cursor.cannot_be_comparison(arguments) {
                return true;
            }
            if !cursor.in_angles && cursor.current != sym::L_PAREN {
                return false;
            }
            let known = name.filter(|_| !cursor.mentions_local(object.span.start, object.span.end));
            known.and_then(|name| cursor.oracle.member_is_template(object, arrow, name)).unwrap_or_else(|| {
                cursor.current == sym::L_PAREN && !cursor.is_spaced(open) && !arguments.iter().any(is_logical)
            })
        })
    }

    fn is_spaced(&self, pos: Pos) -> bool {
        self.parser.tokens.tokens[pos as usize].space_before
    }

    fn arguments_if(
        &mut self,
        accept: impl FnOnce(&mut Self, &'a [TemplateArgument<'a>]) -> bool,
    ) -> Parsed<Arguments<'a>> {
        self.attempt(Reading::Arguments, |cursor| {
            let arguments = cursor.template_arguments()?;
            if accept(cursor, arguments) { Ok(arguments) } else { cursor.reject() }
        })
    }

    /// Whether the `arguments` that end at the cursor make no sense between two comparison operators.
    fn cannot_be_comparison(&self, arguments: &[TemplateArgument]) -> bool {
        match arguments {
            [] | [TemplateArgument { kind: ArgumentKind::Type(_), .. }, ..]
                if !self.in_angles || self.current == sym::L_PAREN =>
            {
                true
            }
            _ if self.current == sym::L_PAREN && self.ahead(1) == sym::R_PAREN && !self.in_angles => true,
            _ if self.in_angles => false,
            [only] if self.current == sym::L_PAREN => !is_logical(only),
            _ if self.current == sym::COLON_COLON => !arguments.iter().any(is_logical),
            _ => matches!(self.current, sym::SEMI | sym::COMMA | sym::R_PAREN | sym::R_BRACE | sym::L_BRACE | sym::DOT),
        }
    }
}

/// Whether the argument has an operator that binds less tightly than a comparison.
fn is_logical(argument: &TemplateArgument) -> bool {
    let ArgumentKind::Expr(expr) = argument.kind else { return false };
    match expr.kind {
        ExprKind::Binary(operator, ..) => {
            matches!(operator, sym::AMP_AMP | sym::PIPE_PIPE | sym::AMP | sym::PIPE | sym::CARET | sym::EQ | sym::NE)
        }
        kind => matches!(kind, ExprKind::Conditional { .. }),
    }
}
