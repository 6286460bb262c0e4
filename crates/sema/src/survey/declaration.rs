//! The declarations in a host function, and the types that they spell.

use super::locals::{self, Local, LocalId, Source};
use super::sites::Frame;
use super::walk::Walk;
use super::{Place, pattern};
use crate::prelude::*;
use crate::template::dependence;
use crate::types::function::parameter_name;
use crate::{class, lookup, parsing, stmt, verify};
use ast::{DeclarationKind, Specifiers, TypeSpec};
use parse::NameClass;

impl<'a> Walk<'_, 'a> {
    /// One that depends on a template's parameters is never analysed without their arguments.
    fn declare(&mut self, local: Local<'a>) -> LocalId {
        let mut local = local;
        let env = Env::at(local.scope);
        let is_dependent = |tu: &mut Tu| {
            let name = tu.intern_args(&[Arg::Token(local.name)]);
            if local.is_invented() { Some(name) } else { dependence::opaque(tu, env, local.span) }
        };
        if self.reported.is_none()
            && let Some(spelling) = is_dependent(self.tu)
        {
            let ty = self.tu.intern_type(TypeKind::Opaque(spelling));
            let entity = if local.class == Some(NameClass::Type) { Entity::Type(ty) } else { Entity::Parameter(ty) };
            lookup::declare(self.tu, local.scope, local.name, local.visible, entity);
            local.is_settled = true;
        }
        let id = locals::add(self.tu, local);
        // An expansion finds its packs without analysing anything.
        if local.is_pack && self.reported.is_some() && !local.is_invented() {
            _ = locals::settle(self.tu, id);
        }
        id
    }

    /// Whether no earlier walk has declared the names at `pos`.
    fn is_new(&mut self, env: Env, pos: Pos) -> bool {
        self.tu.survey.declared.insert((env.scope, pos))
    }

    pub fn init_capture(&mut self, env: Env, capture: &'a ast::Capture<'a>, visible: Pos) {
        if self.is_new(env, capture.pos) {
            let (span, source) = (ast::Span { start: capture.pos, end: visible }, Source::InitCapture(capture));
            let local = Local::new(capture.name, env.scope, span, source, Some(NameClass::Value));
            self.declare(Local { is_pack: capture.expansion.is_some(), ..local });
        }
    }

    pub fn function_parameters(&mut self, env: Env, function: &ast::FunctionDeclarator<'a>) -> Sem<()> {
        for parameter in function.parameters {
            self.specifiers(env, parameter.specs)?;
            self.declarator(env, &parameter.declarator)?;
            self.in_complete_class(true, |this| parameter.default.map_or(Ok(()), |value| this.expression(env, value)))?;
            let Some(name) = parameter_name(parameter) else { continue };
            if self.is_new(env, parameter.span.start) {
                let source = Source::Parameter(parameter);
                let local = Local::new(name, env.scope, parameter.span, source, Some(NameClass::Value));
                self.declare(Local { is_pack: parameter.expansion.is_some(), ..local });
            }
            let declared = locals::in_scope(self.tu, env.scope, name, parameter.span.end);
            declared.filter(|&id| self.tu.survey.all[id].is_invented()).inspect(|&id| self.bind(id));
        }
        Ok(())
    }

    pub fn function_tail(
        &mut self,
        env: Env,
        function: &ast::FunctionDeclarator<'a>,
        requires: Option<&'a ast::Expr<'a>>,
    ) -> Sem<()> {
        if let ast::Noexcept::If(condition) = function.noexcept {
            self.in_complete_class(true, |this| this.expression(env, condition))?;
        }
        function.trailing_return.map_or(Ok(()), |ty| self.type_id(env, ty))?;
        requires
            .map_or(Ok(()), |requires| self.unevaluated(env, requires.span, |this, env| this.expression(env, requires)))
    }

    /// `place` is where a statement could be added after it.
    pub fn local_declaration(
        &mut self,
        env: Env,
        declaration: &'a ast::Declaration<'a>,
        range: Option<&'a ast::Expr<'a>>,
        place: Option<Place>,
    ) -> Sem<()> {
        if self.is_new(env, declaration.span.start) {
            self.declare_names(env, declaration, range)?;
        }
        if self.wants(declaration.span) {
            self.declaration_parts(env, declaration)?;
        }
        place.map_or(Ok(()), |place| self.note_local_type(env, declaration, place))
    }

    fn declare_names(
        &mut self,
        env: Env,
        declaration: &'a ast::Declaration<'a>,
        range: Option<&'a ast::Expr<'a>>,
    ) -> Sem<()> {
        let whole = |name, class| Local::new(name, env.scope, declaration.span, Source::Whole(declaration), class);
        match declaration.kind {
            DeclarationKind::Alias { name, ty, .. } => {
                self.declare_specifier(env, ty.specs)?;
                self.declare(whole(name, Some(NameClass::Type)));
            }
            DeclarationKind::NamespaceAlias(name, _) => _ = self.declare(whole(name, Some(NameClass::Namespace))),
            DeclarationKind::Using(names) => {
                names.iter().for_each(|using| _ = self.declare(whole(lookup::key(&using.path.last), None)))
            }
            // These bring in names that only analysis can list.
            DeclarationKind::UsingNamespace(_) | DeclarationKind::UsingEnum(_) => {
                stmt::declaration::check(self.tu, env, declaration, &mut Vec::new())?
            }
            DeclarationKind::Simple(specs, []) if let TypeSpec::Class(spec) = specs.ty => {
                match (spec.name.and_then(ast::Path::identifier), spec.body) {
                    (Some(name), None) => _ = self.declare(whole(name, Some(NameClass::Type))),
                    (None, Some(open)) if spec.name.is_none() => {
                        let members = parsing::class_outline(self.tu, spec, open).items.entries().iter();
                        members.for_each(|member| _ = self.declare(whole(member.name, Some(NameClass::Value))));
                    }
                    _ => self.declare_specifier(env, specs)?,
                }
            }
            DeclarationKind::Simple(specs, declarators) => {
                self.declare_specifier(env, specs)?;
                for (ordinal, declared) in (0..).zip(declarators) {
                    let end = declarators.get(ordinal as usize + 1).map(|next| next.declarator.span.start);
                    let end = range.map(|range| range.span.end).or(end).unwrap_or(declaration.span.end);
                    self.declare_declarator(Site::new(env.scope, declaration, ordinal), declared, end, range);
                }
            }
            DeclarationKind::Empty | DeclarationKind::StaticAssert { .. } | DeclarationKind::Concept(..) => {}
        }
        Ok(())
    }

    fn declare_declarator(
        &mut self,
        site: Site<'a>,
        declared: &ast::InitDeclarator<'a>,
        end: Pos,
        range: Option<&'a ast::Expr<'a>>,
    ) {
        let class = match site.function() {
            _ if site.specifiers().contains(Specifiers::TYPEDEF) => NameClass::Type,
            Some(_) => NameClass::Function,
            None => NameClass::Value,
        };
        let span = ast::Span { start: site.declaration.span.start, end };
        let visible = if range.is_some() { end } else { declared.declarator.span.end };
        let own = declared.declarator.name.map(|name| lookup::key(&name.last));
        for name in own.into_iter().chain(declared.bindings.iter().map(|&(name, _)| name)) {
            let local = Local::new(name, site.scope, span, Source::Declarator(site, range), Some(class));
            self.declare(Local { visible, ..local });
        }
    }

    /// The class, or the enumeration and its enumerators, that the specifiers define.
    fn declare_specifier(&mut self, env: Env, specs: &'a ast::DeclSpecs<'a>) -> Sem<()> {
        let (name, enumerators) = match specs.ty {
            TypeSpec::Class(&ast::ClassSpec { name, body: Some(_), .. }) => (name, &[][..]),
            TypeSpec::Enum(&ast::EnumSpec { name, body: Some(open), scoped: false, .. }) => {
                (name, parsing::enumerators(self.tu, env.scope, open)?)
            }
            TypeSpec::Enum(spec) if spec.body.is_some() || spec.scoped || spec.underlying.is_some() => {
                (spec.name, &[][..])
            }
            _ => return Ok(()),
        };
        let own = name.and_then(|name| Some((name.identifier()?, name.last.pos, NameClass::Type)));
        for (name, pos, class) in
            own.into_iter().chain(enumerators.iter().map(|it| (it.name, it.pos, NameClass::Value)))
        {
            let local = Local::new(name, env.scope, specs.span, Source::Specifier(specs), Some(class));
            self.declare(Local { visible: pos + 1, ..local });
        }
        Ok(())
    }

    /// The types and expressions in a declaration that is no function's definition.
    pub fn declaration_parts(&mut self, env: Env, declaration: &'a ast::Declaration<'a>) -> Sem<()> {
        match declaration.kind {
            DeclarationKind::Simple(specs, declarators) => {
                self.specifiers(env, specs)?;
                for declared in declarators {
                    self.note_object(specs, &declared.declarator, declaration.span.end);
                    self.declarator(env, &declared.declarator)?;
                    self.note_deduction(env, specs, declared.initializer)?;
                    let is_constant = specs.specifiers.contains(Specifiers::CONSTEXPR);
                    self.in_constant(is_constant, |this| this.initializer(env, declared.initializer))?;
                }
                Ok(())
            }
            DeclarationKind::Alias { ty, .. } => self.type_id(env, ty),
            DeclarationKind::Using(names) => names.iter().try_for_each(|using| self.path_arguments(env, using.path)),
            DeclarationKind::StaticAssert { condition, .. } | DeclarationKind::Concept(_, condition) => {
                self.constant(env, condition)
            }
            _ => Ok(()),
        }
    }

    fn note_object(&mut self, specs: &ast::DeclSpecs, declarator: &ast::Declarator, end: Pos) {
        let is_direct = declarator.derivations.iter().all(|it| matches!(it, ast::Derivation::Array(_)));
        if is_direct && !specs.specifiers.intersects(Specifiers::TYPEDEF | Specifiers::EXTERN) {
            self.note_construction(specs, end);
        }
        if !matches!(declarator.derivations.last(), Some(ast::Derivation::Function(_))) {
            let is_space = |it: &&ast::Attribute| match it.name {
                sym::DEVICE | sym::CONSTANT => !specs.specifiers.contains(Specifiers::EXTERN),
                name => matches!(name, sym::SHARED | sym::MANAGED),
            };
            let spaces = specs.attributes.iter().chain(declarator.attributes).filter(is_space);
            self.findings.spaces.extend(spaces.map(|attribute| attribute.pos));
        }
    }

    pub fn note_construction(&mut self, specs: &ast::DeclSpecs, end: Pos) {
        if let TypeSpec::Named(path) = specs.ty {
            self.findings.constructions.push(ast::Span { start: path.last.pos, end });
        }
    }

    pub fn type_id(&mut self, env: Env, ty: &ast::TypeId<'a>) -> Sem<()> {
        self.specifiers(env, ty.specs)?;
        self.derivations(env, ty.derivations)
    }

    pub fn declarator(&mut self, env: Env, declarator: &ast::Declarator<'a>) -> Sem<()> {
        self.derivations(env, declarator.derivations)
    }

    fn derivations(&mut self, env: Env, derivations: &[ast::Derivation<'a>]) -> Sem<()> {
        derivations.iter().try_for_each(|derivation| match *derivation {
            ast::Derivation::Array(Some(bound)) => self.constant(Env::at(env.scope), bound),
            ast::Derivation::MemberPointer(class, _) => self.path_arguments(env, class),
            ast::Derivation::Function(function) => {
                let env = function.parameters.first().map_or(env, |first| self.block(env, first.span.start));
                self.function_parameters(env, function).and_then(|()| self.function_tail(env, function, None))
            }
            _ => Ok(()),
        })
    }

    pub fn specifiers(&mut self, env: Env, specs: &ast::DeclSpecs<'a>) -> Sem<()> {
        if !self.wants(specs.span) {
            return Ok(());
        }
        match specs.ty {
            TypeSpec::Named(path) => self.path_arguments(env, path),
            TypeSpec::Decltype(operand) => self.decltype(env, operand),
            TypeSpec::Typeof(operand) => self.unevaluated(env, specs.span, |this, env| this.argument(env, operand)),
            TypeSpec::Builtin(_, arguments) => self.arguments(env, arguments),
            TypeSpec::Class(&ast::ClassSpec { pos, .. }) | TypeSpec::Enum(&ast::EnumSpec { pos, .. })
                if self.reported.is_some() && self.question.targets == [pos] =>
            {
                self.arrival = Some(env);
                Ok(())
            }
            TypeSpec::Class(spec) if spec.body.is_some() => self.class_definition(env, spec),
            TypeSpec::Enum(&ast::EnumSpec { body: Some(open), .. }) => {
                let values = parsing::enumerators(self.tu, env.scope, open)?.iter().filter_map(|it| it.value);
                values.into_iter().try_for_each(|value| self.constant(env, value))
            }
            _ => Ok(()),
        }
    }

    fn class_definition(&mut self, env: Env, spec: &'a ast::ClassSpec<'a>) -> Sem<()> {
        let is_local = self.tu.current_function(env).is_some();
        let is_template = self.tu.scopes[env.scope].is_dependent;
        let members = if is_template || !is_local && spec.name.is_some_and(|name| name.identifier().is_none()) {
            pattern::class_scope(self.tu, env.scope, spec)?
        } else {
            let ty = class::of_specifier(self.tu, env, spec)?;
            let Some(class) = self.tu.class_of(ty) else { return Ok(()) };
            class::scope(self.tu, class, spec.pos)?
        };
        if !is_local {
            self.class = Some(spec.name.and_then(|name| lookup::identifier(&name.last)).unwrap_or(sym::EMPTY));
            return self.members(members);
        }
        if !self.is_on_device() {
            self.findings.classes.push(spec);
            if let (ScopeKind::Class(class), Some(_)) = (self.tu.scopes[members].kind, spec.bases) {
                let checked = verify::class::sides_of_overriders(self.tu, class);
                verify::only_sides(self.tu, checked)?;
            }
        }
        self.frames.push(Frame::new(spec.pos, None, self.is_on_device(), false));
        let walked = self.members(members);
        self.frames.pop();
        walked
    }
}
