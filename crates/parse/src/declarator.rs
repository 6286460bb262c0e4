//! Declarators, parameters and type-ids [dcl.decl].

use crate::NameClass;
use crate::ast::*;
use crate::attribute::Attributes;
use crate::classify::Start;
use crate::cursor::{Cursor, Parsed, Reading};
use crate::name::PathMode;
use crate::specifier::{Place, qualifier, specifier};
use base::sym;
use smallvec::SmallVec;

/// How sure it is that parentheses hold parameters, and not expressions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    Certain,
    /// They do unless a parameter starts with the name of a value.
    Likely,
    /// They do only if each parameter starts with a type.
    Doubtful,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Named,
    /// A plain identifier or none, perhaps after `...`.
    Parameter,
    Abstract,
}

type Derivations<'a> = SmallVec<[Derivation<'a>; 4]>;

/// A declarator being parsed.
struct Parts<'a> {
    naming: Naming,
    certainty: Certainty,
    name: Option<&'a Path<'a>>,
    name_place: syntax::Pos,
    is_pack: bool,
    attributes: Attributes,
}

/// Only `auto` can have a trailing return type, so `int(f()->x)` is an expression.
pub(crate) fn has_stray_arrow(specs: &DeclSpecs, declarator: &Declarator) -> bool {
    let has_arrow = |derivation: &Derivation| matches!(derivation, Derivation::Function(function) if function.trailing_return.is_some());
    !matches!(specs.ty, TypeSpec::Auto { .. }) && declarator.derivations.iter().any(has_arrow)
}

impl<'a> Cursor<'a, '_> {
    /// Also says whether it has a `...`. Its parameters stay declared.
    pub(crate) fn declarator(&mut self, naming: Naming, certainty: Certainty) -> Parsed<(Declarator<'a>, bool)> {
        let start = self.pos;
        let mut parts =
            Parts { naming, certainty, name: None, name_place: start, is_pack: false, attributes: Attributes::new() };
        // The specifiers have taken a calling convention that stands right before it.
        if start > 3 && self.text(start - 3) == sym::VECTORCALL && self.text(start - 1) == sym::R_PAREN {
            parts.attributes.push(Attribute { name: sym::VECTORCALL, pos: start - 3, arguments: None });
        }
        let derivations = self.derivations(&mut parts, true)?;
        let declarator = Declarator {
            span: self.span_from(start),
            name: parts.name,
            name_place: parts.name_place,
            derivations: self.slice(&derivations),
            attributes: self.slice(&parts.attributes),
        };
        Ok((declarator, parts.is_pack))
    }

    fn derivations(&mut self, parts: &mut Parts<'a>, is_outermost: bool) -> Parsed<Derivations<'a>> {
        let mut derivations = self.pointer_operators(&mut parts.attributes)?;
        let mut inner = Derivations::new();
        parts.is_pack |= parts.naming == Naming::Parameter && self.eat(sym::ELLIPSIS);
        parts.name_place = self.pos;
        if self.current == sym::L_PAREN && self.encloses_declarator(parts.naming)? {
            inner = self.bracketed(sym::L_PAREN, |cursor| cursor.derivations(parts, false))?;
        } else if parts.naming == Naming::Named {
            let name = self.path(PathMode::Type)?;
            self.declarator_scope = name.is_qualified().then_some(name).or(self.declarator_scope);
            parts.name = Some(name);
        } else if parts.naming == Naming::Parameter && self.is_identifier(self.pos) {
            parts.name = Some(self.declared_identifier()?);
        }
        let first_suffix = derivations.len();
        loop {
            self.attributes(&mut parts.attributes)?;
            let suffix = match self.current {
                sym::L_BRACKET => self.array_bound().map(Derivation::Array)?,
                sym::L_PAREN => match self.function_suffix(parts, is_outermost)? {
                    Some(function) => Derivation::Function(self.alloc(function)),
                    None => break,
                },
                _ => break,
            };
            derivations.push(suffix);
        }
        derivations[first_suffix..].reverse();
        derivations.extend(inner);
        Ok(derivations)
    }

    pub(crate) fn array_bound(&mut self) -> Parsed<Option<&'a Expr<'a>>> {
        self.bracketed(sym::L_BRACKET, |cursor| {
            // `int a[__restrict__]`
            cursor.qualifiers(&mut Attributes::new())?;
            if cursor.current == sym::R_BRACKET { Ok(None) } else { cursor.expression().map(Some) }
        })
    }

    pub(crate) fn pointer_operators(&mut self, attributes: &mut Attributes) -> Parsed<Derivations<'a>> {
        let mut derivations = Derivations::new();
        loop {
            self.attributes(attributes)?;
            let current = self.current;
            let derive = match current {
                sym::STAR => Derivation::Pointer,
                sym::AMP => Derivation::LvalueReference,
                sym::AMP_AMP => Derivation::RvalueReference,
                _ if self.starts_member_pointer()? => {
                    let class = self.path(PathMode::Type)?;
                    self.go_to(self.pos + 2);
                    derivations.push(Derivation::MemberPointer(class, self.qualifiers(attributes)?));
                    continue;
                }
                _ => return Ok(derivations),
            };
            self.advance();
            derivations.push(derive(self.qualifiers(attributes)?));
        }
    }

    fn qualifiers(&mut self, attributes: &mut Attributes) -> Parsed<Qualifiers> {
        let mut qualifiers = Qualifiers::empty();
        loop {
            self.attributes(attributes)?;
            match qualifier(self.current) {
                Some(qualifier) => qualifiers |= qualifier,
                None if matches!(self.spelling(self.pos), "_Nonnull" | "_Nullable" | "_Null_unspecified") => {}
                None => return Ok(qualifiers),
            }
            self.advance();
        }
    }

    /// Whether the parenthesis at the cursor holds a declarator, and not the parameters of an unnamed function.
    fn encloses_declarator(&mut self, naming: Naming) -> Parsed<bool> {
        if naming == Naming::Named {
            return Ok(true);
        }
        let start = self.checkpoint();
        self.go_to(self.after_attributes(self.pos + 1));
        let current = self.current;
        let encloses = match current {
            sym::STAR | sym::AMP | sym::AMP_AMP | sym::L_PAREN | sym::L_BRACKET => true,
            sym::ELLIPSIS => naming == Naming::Parameter && self.is_identifier(self.pos + 1),
            _ if self.starts_member_pointer()? => true,
            _ if naming == Naming::Parameter && self.is_identifier(self.pos) => {
                matches!(self.ahead(1), sym::R_PAREN | sym::L_PAREN | sym::L_BRACKET) && {
                    let name = self.declared_identifier()?;
                    !self.names_type(name)
                }
            }
            _ => false,
        };
        self.rewind(start);
        Ok(encloses)
    }

    /// `None` if the parentheses are an initialiser.
    fn function_suffix(&mut self, parts: &mut Parts<'a>, is_outermost: bool) -> Parsed<Option<FunctionDeclarator<'a>>> {
        let certainty = parts.certainty;
        let may_initialize = parts.naming == Naming::Named && is_outermost && certainty != Certainty::Certain;
        let mut function = if !may_initialize {
            self.parameters(certainty)?
        } else if matches!(self.text(self.after(self.pos)), sym::SEMI | sym::COMMA) {
            match self.attempt(Reading::Parameters, |cursor| cursor.parameters(certainty))? {
                Some(function) => function,
                None => return Ok(None),
            }
        } else {
            self.parameters(if certainty == Certainty::Likely { Certainty::Certain } else { certainty })?
        };
        let convention = parts.attributes.iter().position(|attribute| attribute.name == sym::VECTORCALL);
        function.is_vectorcall = convention.map(|index| parts.attributes.remove(index)).is_some();
        function.qualifiers = self.qualifiers(&mut parts.attributes)?;
        if self.eat(sym::AMP) {
            function.ref_qualifier = RefQualifier::Lvalue;
        } else if self.eat(sym::AMP_AMP) {
            function.ref_qualifier = RefQualifier::Rvalue;
        }
        function.qualifiers |= self.qualifiers(&mut parts.attributes)?;
        self.function_tail(&mut function, &mut parts.attributes)?;
        Ok(Some(function))
    }

    /// The exception specification and the trailing return type.
    pub(crate) fn function_tail(
        &mut self,
        function: &mut FunctionDeclarator<'a>,
        attributes: &mut Attributes,
    ) -> Parsed<()> {
        if self.eat(sym::NOEXCEPT) {
            function.noexcept = match self.current {
                sym::L_PAREN => Noexcept::If(self.bracketed(sym::L_PAREN, Self::conditional)?),
                _ => Noexcept::Always,
            };
        } else if self.eat(sym::THROW) && self.skip_pair(sym::L_PAREN)? + 2 == self.pos {
            function.noexcept = Noexcept::Always;
        }
        self.attributes(attributes)?;
        function.trailing_return = self.introduced_by(sym::ARROW, |cursor| cursor.type_id(Certainty::Certain))?;
        // GNU attributes after the type are the function's.
        if let Some(ty) = function.trailing_return {
            attributes.extend_from_slice(ty.specs.attributes);
        }
        Ok(())
    }

    /// The parameters stay declared.
    pub(crate) fn parameters(&mut self, certainty: Certainty) -> Parsed<FunctionDeclarator<'a>> {
        self.bracketed(sym::L_PAREN, |cursor| {
            if cursor.current == sym::VOID && cursor.ahead(1) == sym::R_PAREN {
                cursor.advance();
            }
            let mut parameters = SmallVec::<[Parameter; 4]>::new();
            let mut continues = cursor.current != sym::R_PAREN;
            while continues && cursor.current != sym::ELLIPSIS {
                parameters.push(cursor.parameter(certainty)?);
                continues = cursor.eat(sym::COMMA);
            }
            let variadic = cursor.eat(sym::ELLIPSIS);
            Ok(FunctionDeclarator { parameters: cursor.slice(&parameters), variadic, ..Default::default() })
        })
    }

    pub(crate) fn parameter(&mut self, certainty: Certainty) -> Parsed<Parameter<'a>> {
        let (start, first) = (self.pos, self.mentions.len());
        if certainty != Certainty::Certain && !self.starts_parameter(certainty)? {
            return self.reject();
        }
        let specs = self.specifiers(Place::Parameter)?;
        let (declarator, is_pack) = self.scoped(|cursor| cursor.declarator(Naming::Parameter, certainty))?;
        if certainty != Certainty::Certain && has_stray_arrow(&specs, &declarator) {
            return self.reject();
        }
        let expansion = is_pack.then(|| self.take_mentions(first));
        let span = self.span_from(start);
        let default = self.introduced_by(sym::ASSIGN, Self::initializer_clause)?;
        if let Some(name) = declarator.name.and_then(Path::identifier) {
            self.declare(name, NameClass::Value);
        }
        Ok(Parameter { span, specs: self.alloc(specs), declarator, expansion, default })
    }

    fn starts_parameter(&mut self, certainty: Certainty) -> Parsed<bool> {
        Ok(match self.peek_start()? {
            Start::Type => true,
            Start::Name(path, ..) => match self.classify(path) {
                NameClass::Type | NameClass::TypeTemplate => true,
                NameClass::Unknown if certainty == Certainty::Likely => {
                    // Without `typename`, a dependent name is a type only after a qualified name [temp.res.general].
                    self.declarator_scope.is_some() || !self.mentions_local(path.span.start, path.last.pos)
                }
                _ => false,
            },
            Start::Other => specifier(self.current).is_some() || self.starts_attribute(self.pos),
        })
    }

    pub(crate) fn type_id(&mut self, certainty: Certainty) -> Parsed<&'a TypeId<'a>> {
        self.type_id_in(Place::TypeId, certainty)
    }

    pub(crate) fn type_id_in(&mut self, place: Place, certainty: Certainty) -> Parsed<&'a TypeId<'a>> {
        self.nested(|cursor| {
            let mut specs = cursor.specifiers(place)?;
            let (declarator, _) = cursor.scoped(|cursor| cursor.declarator(Naming::Abstract, certainty))?;
            if !declarator.attributes.is_empty() {
                specs.attributes = cursor.slice(&[specs.attributes, declarator.attributes].concat());
            }
            Ok(cursor.finish_type_id(specs, declarator.derivations))
        })
    }

    /// A type whose declarator has only pointer operators.
    pub(crate) fn pointer_type_id(&mut self) -> Parsed<&'a TypeId<'a>> {
        let specs = self.specifiers(Place::TypeId)?;
        let derivations = self.pointer_operators(&mut Attributes::new())?;
        Ok(self.finish_type_id(specs, self.slice(&derivations)))
    }

    pub(crate) fn finish_type_id(&self, specs: DeclSpecs<'a>, derivations: &'a [Derivation<'a>]) -> &'a TypeId<'a> {
        self.alloc(TypeId { span: self.span_from(specs.span.start), specs: self.alloc(specs), derivations })
    }
}
