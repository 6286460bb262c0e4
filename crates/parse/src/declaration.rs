//! Declarations [dcl.pre], their initialisers and the heads of function bodies.

use crate::ast::*;
use crate::attribute::Attributes;
use crate::cursor::{Cursor, Parsed};
use crate::declarator::{Certainty, Naming, has_stray_arrow};
use crate::name::PathMode;
use crate::specifier::Place;
use crate::{Context, NameClass};
use base::{Name, sym};
use smallvec::SmallVec;
use syntax::{Pos, TokenKind};

impl<'a> Cursor<'a, '_> {
    pub(crate) fn declaration(&mut self, context: Context) -> Parsed<&'a Declaration<'a>> {
        let start = self.pos;
        let mut heads = SmallVec::<[TemplateHead; 2]>::new();
        let mut implied = Specifiers::empty();
        loop {
            let pos = self.pos;
            match (self.current, self.ahead(1)) {
                (sym::EXTENSION | sym::EXPORT, _) => {}
                (sym::EXTERN, sym::TEMPLATE) => implied |= Specifiers::EXTERN,
                (sym::EXTERN, _) if self.kind(pos + 1) == TokenKind::String => {
                    implied |= Specifiers::EXTERN;
                    self.advance();
                }
                (sym::TEMPLATE, sym::LT) => {
                    self.advance();
                    heads.push(self.template_head(pos)?);
                    continue;
                }
                (sym::TEMPLATE, _) => implied |= Specifiers::INSTANTIATION,
                _ => break,
            }
            self.advance();
        }
        let is_access = matches!(context, Context::Class(_))
            && syntax::outline::is_access_declaration(self.parser.tokens, self.pos);
        let kind = match if is_access { Some(self.using()?) } else { self.keyword_declaration()? } {
            Some(kind) => {
                self.expect(sym::SEMI)?;
                kind
            }
            None => self.simple_declaration(context, implied)?,
        };
        Ok(self.alloc(Declaration { span: self.span_from(start), heads: self.slice(&heads), kind }))
    }

    /// A declaration without specifiers and declarators, up to its `;`.
    fn keyword_declaration(&mut self) -> Parsed<Option<DeclarationKind<'a>>> {
        let keyword = self.after_attributes(self.pos);
        let text = self.text(keyword);
        if !matches!(text, sym::SEMI | sym::USING | sym::NAMESPACE | sym::CONCEPT | sym::STATIC_ASSERT | sym::ASM) {
            return Ok(None);
        }
        self.go_to(keyword + Pos::from(text != sym::SEMI));
        Ok(Some(match text {
            sym::USING => self.using()?,
            sym::NAMESPACE => DeclarationKind::NamespaceAlias(self.defined_name()?, self.path(PathMode::Type)?),
            sym::CONCEPT => DeclarationKind::Concept(self.defined_name()?, self.conditional()?),
            sym::STATIC_ASSERT => self.bracketed(sym::L_PAREN, |cursor| {
                let condition = cursor.assignment()?;
                let message = cursor.introduced_by(sym::COMMA, Self::assignment)?;
                Ok(DeclarationKind::StaticAssert { condition, message })
            })?,
            sym::ASM => self.asm().map(|_| DeclarationKind::Empty)?,
            _ => DeclarationKind::Empty,
        }))
    }

    /// `name =`
    fn defined_name(&mut self) -> Parsed<Name> {
        let name = self.identifier()?;
        self.skip_attributes();
        self.expect(sym::ASSIGN)?;
        Ok(name)
    }

    fn using(&mut self) -> Parsed<DeclarationKind<'a>> {
        if self.eat(sym::NAMESPACE) {
            let path = self.path(PathMode::Type)?;
            self.skip_attributes();
            return Ok(DeclarationKind::UsingNamespace(path));
        }
        if self.eat(sym::ENUM) {
            return self.path(PathMode::Type).map(DeclarationKind::UsingEnum);
        }
        if self.is_identifier(self.pos) && self.text(self.after_attributes(self.pos + 1)) == sym::ASSIGN {
            return self.alias();
        }
        let declarators = self.separated(|cursor| {
            let first = cursor.mentions.len();
            cursor.eat(sym::TYPENAME);
            let path = cursor.path(PathMode::Type)?;
            cursor.skip_attributes();
            Ok(UsingDeclarator { path, expansion: cursor.expansion(first) })
        })?;
        Ok(DeclarationKind::Using(declarators))
    }

    fn alias(&mut self) -> Parsed<DeclarationKind<'a>> {
        let pos = self.pos;
        let name = self.advance();
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        self.expect(sym::ASSIGN)?;
        let ty = self.type_id_in(Place::Alias, Certainty::Certain)?;
        self.declare(name, NameClass::Type);
        Ok(DeclarationKind::Alias { name, pos, attributes: self.slice(&attributes), ty })
    }

    fn simple_declaration(&mut self, context: Context, implied: Specifiers) -> Parsed<DeclarationKind<'a>> {
        let is_template = context != Context::Block && !self.locals.is_empty();
        let mut specs = self.specifiers(Place::Declaration(context))?;
        specs.specifiers |= implied;
        let mut declarators: &[InitDeclarator] = &[];
        if self.current != sym::SEMI {
            declarators = self.separated(|cursor| cursor.init_declarator(&specs, context, is_template))?;
        }
        if !matches!(declarators, [InitDeclarator { body: Some(FunctionBody::Block { .. }), .. }]) {
            self.expect(sym::SEMI)?;
        }
        Ok(DeclarationKind::Simple(self.alloc(specs), declarators))
    }

    /// The declaration of a condition or of a range-based loop's variable.
    pub(crate) fn single_declaration(&mut self) -> Parsed<(&'a Declaration<'a>, bool)> {
        let start = self.pos;
        let specs = self.specifiers(Place::Parameter)?;
        let declarator = self.init_declarator(&specs, Context::Block, false)?;
        let kind = DeclarationKind::Simple(self.alloc(specs), self.slice(&[declarator]));
        Ok((
            self.alloc(Declaration { span: self.span_from(start), heads: &[], kind }),
            declarator.initializer.is_some(),
        ))
    }

    fn init_declarator(
        &mut self,
        specs: &DeclSpecs<'a>,
        context: Context,
        is_template: bool,
    ) -> Parsed<InitDeclarator<'a>> {
        let is_typedef = specs.specifiers.contains(Specifiers::TYPEDEF);
        let certainty = match context {
            _ if is_typedef || matches!(specs.ty, TypeSpec::None) => Certainty::Certain,
            Context::Class(_) => Certainty::Certain,
            Context::Namespace => Certainty::Likely,
            Context::Block => Certainty::Doubtful,
        };
        let mut declared = self.scoped(|cursor| cursor.declarator_with_suffixes(context, certainty))?;
        if certainty == Certainty::Doubtful && has_stray_arrow(specs, &declared.declarator) {
            return self.reject();
        }
        let name = declared.declarator.name;
        if matches!(declared.declarator.derivations.last(), Some(Derivation::Function(_))) && !is_typedef {
            declared.body = self.function_body()?;
        } else if let Some(name) = name.and_then(Path::identifier).filter(|_| !is_template) {
            self.declare(name, if is_typedef { NameClass::Type } else { NameClass::Value });
        }
        if declared.body.is_none() {
            declared.initializer = self.scoped(|cursor| {
                cursor.declarator_scope = name.filter(|name| name.is_qualified());
                cursor.initializer()
            })?;
        }
        declared.bindings.iter().for_each(|&(name, _)| self.declare(name, NameClass::Value));
        Ok(declared)
    }

    fn declarator_with_suffixes(&mut self, context: Context, certainty: Certainty) -> Parsed<InitDeclarator<'a>> {
        let is_member = matches!(context, Context::Class(_));
        let bracket = self.pos + Pos::from(matches!(self.current, sym::AMP | sym::AMP_AMP));
        let (declarator, bindings) = if self.text(bracket) == sym::L_BRACKET && !self.starts_attribute(bracket) {
            self.structured_binding()?
        } else {
            let naming = if is_member && self.current == sym::COLON { Naming::Abstract } else { Naming::Named };
            (self.declarator(naming, certainty)?.0, &[][..])
        };
        let mut declared = InitDeclarator {
            declarator,
            bindings,
            requires: None,
            asm_label: None,
            bit_width: None,
            is_final: false,
            is_override: false,
            initializer: None,
            body: None,
        };
        let is_function = matches!(declarator.derivations.last(), Some(Derivation::Function(_)));
        let mut attributes = Attributes::new();
        loop {
            self.attributes(&mut attributes)?;
            match self.current {
                sym::REQUIRES => declared.requires = self.requires_clause()?,
                sym::FINAL if is_member => declared.is_final = self.eat(sym::FINAL),
                sym::OVERRIDE if is_member => declared.is_override = self.eat(sym::OVERRIDE),
                sym::ASM => {
                    self.advance();
                    declared.asm_label = Some(self.bracketed(sym::L_PAREN, Self::strings)?);
                }
                sym::COLON if is_member && !is_function => {
                    declared.bit_width = self.introduced_by(sym::COLON, Self::bit_width)?
                }
                _ => break,
            }
        }
        if !attributes.is_empty() {
            declared.declarator.attributes = self.slice(&[declarator.attributes, &attributes].concat());
        }
        Ok(declared)
    }

    /// In `int a : width {0}` the braces are the member's.
    fn bit_width(&mut self) -> Parsed<&'a Expr<'a>> {
        if self.ahead(1) == sym::L_BRACE && self.is_identifier(self.pos) { self.primary() } else { self.conditional() }
    }

    fn structured_binding(&mut self) -> Parsed<(Declarator<'a>, &'a [(Name, Pos)])> {
        let start = self.pos;
        let derivations = self.pointer_operators(&mut Attributes::new())?;
        let bindings = self.bracketed(sym::L_BRACKET, |cursor| {
            cursor.separated(|cursor| {
                let binding = (cursor.identifier()?, cursor.pos - 1);
                cursor.skip_attributes();
                Ok(binding)
            })
        })?;
        let derivations = self.slice(&derivations);
        Ok((
            Declarator { span: self.span_from(start), name: None, name_place: start, derivations, attributes: &[] },
            bindings,
        ))
    }

    pub(crate) fn initializer(&mut self) -> Parsed<Option<Initializer<'a>>> {
        if self.eat(sym::ASSIGN) {
            Ok(Some(Initializer::Equals(self.initializer_clause()?)))
        } else {
            self.direct_initializer()
        }
    }

    pub(crate) fn direct_initializer(&mut self) -> Parsed<Option<Initializer<'a>>> {
        Ok(match self.current {
            sym::L_PAREN => Some(Initializer::Parens(self.expression_list(sym::L_PAREN)?)),
            sym::L_BRACE => Some(Initializer::Braces(self.braced()?)),
            _ => None,
        })
    }

    pub(crate) fn required_initializer(&mut self) -> Parsed<Initializer<'a>> {
        self.direct_initializer()?.ok_or(self.missing("'(' or '{'"))
    }

    fn function_body(&mut self) -> Parsed<Option<FunctionBody>> {
        if self.current == sym::ASSIGN && matches!(self.ahead(1), sym::DEFAULT | sym::DELETE) {
            self.advance();
            let body = if self.advance() == sym::DEFAULT { FunctionBody::Default } else { FunctionBody::Delete };
            if self.current == sym::L_PAREN {
                self.skip_pair(sym::L_PAREN)?;
            }
            return Ok(Some(body));
        }
        if !matches!(self.current, sym::TRY | sym::COLON | sym::L_BRACE) {
            return Ok(None);
        }
        let is_try = self.eat(sym::TRY);
        let initializers = self.eat(sym::COLON).then(|| self.skip_member_initializers());
        let open = self.skip_pair(sym::L_BRACE)?;
        if is_try {
            self.go_to(self.after_handlers(self.pos));
        }
        Ok(Some(FunctionBody::Block { initializers, open, is_try }))
    }

    /// Moves to the body, whose brace is the first that follows a whole initialiser. Gives where the cursor was.
    fn skip_member_initializers(&mut self) -> Pos {
        let start = self.pos;
        let follows_initializer = |pos: Pos| match self.text(pos - 1) {
            sym::R_PAREN => self.text(self.parser.tokens.partners[pos as usize - 1] - 1) != sym::DECLTYPE,
            last => matches!(last, sym::R_BRACE | sym::ELLIPSIS),
        };
        let end = self.same_level(start).find(|&pos| match self.text(pos) {
            sym::L_BRACE => follows_initializer(pos),
            text => text == sym::SEMI,
        });
        self.go_to(end.unwrap_or(start));
        start
    }

    pub(crate) fn member_initializers(&mut self) -> Parsed<&'a [MemberInitializer<'a>]> {
        let initializers = self.separated(|cursor| {
            let first = cursor.mentions.len();
            let path = cursor.path(PathMode::Type)?;
            let initializer = cursor.required_initializer()?;
            Ok(MemberInitializer { path, initializer, expansion: cursor.expansion(first) })
        })?;
        self.expect(sym::L_BRACE)?;
        Ok(initializers)
    }
}
