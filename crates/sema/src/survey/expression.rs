//! The expressions of a host function.

use super::walk::{Walk, is_decltype_auto};
use super::{Call, Callee, Launch, Region, locals, meaning};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::dependence;
use ast::{ArgumentKind, ExprKind as Syntax};

/// The name that an expression calls or launches.
fn callee_name<'a>(callee: &'a ast::Expr<'a>) -> Option<&'a ast::Path<'a>> {
    match callee.kind {
        Syntax::Path(path) | Syntax::Member { member: path, .. } => Some(path),
        Syntax::Paren(inner) | Syntax::Prefix(sym::AMP | sym::STAR, inner) => callee_name(inner),
        _ => None,
    }
}

fn is_member_access(callee: &ast::Expr) -> bool {
    match callee.kind {
        Syntax::Paren(inner) | Syntax::Prefix(_, inner) => is_member_access(inner),
        kind => matches!(kind, Syntax::Member { .. }),
    }
}

impl<'a> Walk<'_, 'a> {
    pub fn unevaluated(&mut self, env: Env, span: ast::Span, walk: impl FnOnce(&mut Self, Env) -> Sem<()>) -> Sem<()> {
        self.findings.regions.push((span, Region::Unevaluated));
        walk(self, env.unevaluated())
    }

    pub fn decltype(&mut self, env: Env, operand: &'a ast::Expr<'a>) -> Sem<()> {
        if let Syntax::Path(path) = operand.kind
            && self.reported.is_none()
            && self.question.targets.binary_search(&path.last.pos).is_ok()
        {
            let local = path.identifier().and_then(|name| locals::find(self.tu, env.scope, name, path.last.pos));
            self.findings
                .bindings
                .extend(local.filter(|&id| self.tu.survey.all[id].is_binding()).map(|_| path.last.pos));
            let is_managed = self.is_managed(env, path)?;
            self.findings.managed.extend(is_managed.then_some(path.last.pos));
        }
        // g++ gives `decltype((x))` in a lambda only if that can capture `x`.
        if let Syntax::Paren(&ast::Expr { kind: Syntax::Path(path), .. }) = operand.kind {
            self.name(Env::at(env.scope), path)?;
        }
        self.unevaluated(env, operand.span, |this, env| this.expression(env, operand))
    }

    fn is_managed(&mut self, env: Env, path: &'a ast::Path<'a>) -> Sem<bool> {
        let found =
            if self.is_local_variable(env, path) { Ok(None) } else { lookup::path(self.tu, env, path, Want::Any) };
        Ok(match found {
            Ok(Some(Entity::Variable(variable))) => self.tu.variables[variable].storage == cxx::Storage::Managed,
            Ok(Some(Entity::Template(template))) => {
                crate::template::site(self.tu, template)?.attributes().any(|it| it.name == sym::MANAGED)
            }
            _ => false,
        })
    }

    pub fn note_deduction(
        &mut self,
        env: Env,
        specs: &ast::DeclSpecs,
        initializer: Option<ast::Initializer<'a>>,
    ) -> Sem<()> {
        let value = initializer.filter(|_| is_decltype_auto(specs)).and_then(ast::Initializer::single);
        value.map_or(Ok(()), |value| self.deduce_from(env, value))
    }

    /// For what gives `decltype(auto)` its type.
    pub fn deduce_from(&mut self, env: Env, value: &'a ast::Expr<'a>) -> Sem<()> {
        if let Syntax::Path(path) = value.kind
            && self.question.targets.binary_search(&path.last.pos).is_ok()
            && self.is_managed(env, path)?
        {
            self.findings.deduced_from_managed.push(path.last.pos);
        }
        Ok(())
    }

    pub fn constant(&mut self, env: Env, value: &'a ast::Expr<'a>) -> Sem<()> {
        self.in_constant(true, |this| this.expression(env, value))
    }

    pub fn initializer(&mut self, env: Env, initializer: Option<ast::Initializer<'a>>) -> Sem<()> {
        match initializer {
            Some(ast::Initializer::Equals(value) | ast::Initializer::Braces(value)) => self.expression(env, value),
            Some(ast::Initializer::Parens(values)) => self.expressions(env, values),
            None => Ok(()),
        }
    }

    fn expressions(&mut self, env: Env, values: impl IntoIterator<Item = &'a ast::Expr<'a>>) -> Sem<()> {
        values.into_iter().try_for_each(|value| self.expression(env, value))
    }

    pub fn expression(&mut self, env: Env, expr: &'a ast::Expr<'a>) -> Sem<()> {
        // Operators in a row nest to the left, deeper than anything else may.
        let (mut left, mut rights) = (expr, Vec::new());
        while let Syntax::Binary(_, first, second) = left.kind {
            self.note_expression(env, left);
            left = first;
            rights.push(second);
        }
        for operand in std::iter::once(left).chain(rights.into_iter().rev()) {
            if self.wants(operand.span) {
                self.note_expression(env, operand);
                self.operand(env, operand)?;
            }
        }
        Ok(())
    }

    fn note_expression(&mut self, env: Env, expr: &'a ast::Expr<'a>) {
        if self.question.wants_expressions && self.wants(expr.span) {
            self.findings.expressions.push((env, expr));
        }
    }

    fn operand(&mut self, env: Env, expr: &'a ast::Expr<'a>) -> Sem<()> {
        let span = expr.span;
        match expr.kind {
            Syntax::Binary(..) => self.expression(env, expr),
            Syntax::This => self.use_this(env),
            Syntax::Path(path) => self.name(env, path),
            Syntax::Paren(inner)
            | Syntax::Prefix(_, inner)
            | Syntax::Postfix(_, inner)
            | Syntax::Delete { operand: inner, .. }
            | Syntax::Coroutine(Some(inner))
            | Syntax::Throw(Some(inner)) => self.expression(env, inner),
            Syntax::Conditional { condition, then, otherwise } => {
                self.expressions(env, [Some(condition), then, Some(otherwise)].into_iter().flatten())
            }
            Syntax::Call(callee, arguments) => {
                if let Some(name) = callee_name(callee) {
                    let is_dependent = self.reported.is_none() && dependence::opaque(self.tu, env, span).is_some();
                    if !self.constructs(env, callee, name) {
                        self.findings.calls.push(Call { name: name.last.pos, end: span.end, is_dependent });
                    }
                    self.findings.constructions.push(ast::Span { start: name.last.pos, ..span });
                }
                self.expression(env, callee).and_then(|()| self.expressions(env, arguments))
            }
            Syntax::Launch { kernel, configuration, arguments } => {
                self.launch(env, kernel, configuration, span);
                self.expressions(env, std::iter::once(kernel).chain(configuration).chain(arguments))
            }
            Syntax::Index(array, indices) => self.expressions(env, std::iter::once(array).chain(indices)),
            Syntax::Member { object, member, .. } => {
                self.expression(env, object).and_then(|()| self.path_arguments(env, member))
            }
            Syntax::Cast(_, ty, operand) => self.type_id(env, ty).and_then(|()| self.expression(env, operand)),
            Syntax::Construct(ty, initializer) => {
                self.note_construction(ty.specs, span.end);
                self.type_id(env, ty).and_then(|()| self.initializer(env, Some(initializer)))
            }
            Syntax::Braced(elements) => self.expressions(env, elements),
            Syntax::Designated(designator, value) => {
                self.designator(env, designator).and_then(|()| self.expression(env, value))
            }
            Syntax::Expansion(pattern, packs) => {
                self.expansion(env, packs, span.start, |this, env| this.expression(env, pattern))
            }
            Syntax::Fold { left, right, .. } => [left, right].into_iter().flatten().try_for_each(|operand| {
                self.expansion(env, operand.packs, span.start, |this, env| this.expression(env, &operand.expr))
            }),
            Syntax::Sizeof(operand) | Syntax::Alignof(operand) => {
                self.unevaluated(env, span, |this, env| this.argument(env, operand))
            }
            Syntax::Noexcept(operand) => self.unevaluated(env, span, |this, env| this.expression(env, operand)),
            // Its operand is evaluated if it is of a polymorphic class.
            Syntax::Typeid(operand) => {
                self.findings.regions.push((span, Region::Unevaluated));
                self.argument(env, operand)
            }
            Syntax::New(new) => {
                if new.ty.derivations.is_empty() {
                    self.note_construction(new.ty.specs, span.end);
                }
                self.expressions(env, new.placement.iter().chain(new.array.flatten()))?;
                self.type_id(env, new.ty).and_then(|()| self.initializer(env, new.initializer))
            }
            Syntax::Lambda(lambda) => self.nested(span.start, |this| this.lambda(env, lambda)),
            Syntax::Statements(open) => {
                let env = self.block(env, open);
                self.nested(open, |this| this.statements(env, open))
            }
            Syntax::Builtin(_, arguments) => self.arguments(env, arguments),
            Syntax::Offsetof(ty, designators) => {
                self.type_id(env, ty)?;
                designators.iter().try_for_each(|&designator| self.designator(env, designator))
            }
            Syntax::Requires(..) => self.unevaluated(env, span, |_, _| Ok(())),
            Syntax::Number
            | Syntax::Character
            | Syntax::String
            | Syntax::Bool(_)
            | Syntax::Nullptr
            | Syntax::Null
            | Syntax::SizeofPack(_)
            | Syntax::Coroutine(None)
            | Syntax::Throw(None)
            | Syntax::LabelAddress(_) => Ok(()),
        }
    }

    fn designator(&mut self, env: Env, designator: ast::Designator<'a>) -> Sem<()> {
        match designator {
            ast::Designator::Field(_) => Ok(()),
            ast::Designator::Index(index) => self.expression(env, index),
            ast::Designator::Range(first, last) => self.expressions(env, [first, last]),
        }
    }

    fn launch(&mut self, env: Env, kernel: &'a ast::Expr<'a>, configuration: &[ast::Expr], span: ast::Span) {
        let name = callee_name(kernel);
        let callee = match name {
            Some(path) if self.reported.is_none() && !is_member_access(kernel) => {
                match (!self.is_local_variable(env, path)).then(|| lookup::path(self.tu, env, path, Want::Any)) {
                    Some(Ok(Some(Entity::Functions(_)))) => Callee::Functions,
                    None | Some(Ok(Some(Entity::Variable(_) | Entity::Field(_) | Entity::Value(_)))) => Callee::Value,
                    _ => Callee::Unknown,
                }
            }
            Some(_) => Callee::Unknown,
            None => Callee::Value,
        };
        let arguments = self.tu.tokens.partners[span.end as usize - 1];
        let name = name.map(|name| name.last.pos);
        let lacks_stream =
            configuration.len() < 4 && !configuration.iter().any(|it| matches!(it.kind, Syntax::Expansion(..)));
        self.findings.launches.push(Launch { kernel: kernel.span, name, callee, lacks_stream, arguments });
    }

    /// Whether the callee is a type.
    fn constructs(&mut self, env: Env, callee: &ast::Expr, name: &'a ast::Path<'a>) -> bool {
        self.question.wants_calls
            && !is_member_access(callee)
            && !self.is_local_variable(env, name)
            && matches!(
                lookup::path(self.tu, env, name, Want::Any),
                Ok(Some(Entity::Type(_) | Entity::AlignedType(..) | Entity::Injected(_) | Entity::Template(_)))
            )
    }

    /// Tells without analysing its declaration.
    fn is_local_variable(&mut self, env: Env, path: &ast::Path) -> bool {
        let local = path.identifier().and_then(|name| locals::find(self.tu, env.scope, name, path.last.pos));
        local.is_some_and(|id| self.tu.survey.all[id].is_variable())
    }

    fn name(&mut self, env: Env, path: &'a ast::Path<'a>) -> Sem<()> {
        self.path_arguments(env, path)?;
        if !self.frames.iter().any(|frame| frame.is_site) {
            return Ok(());
        }
        match path.is_qualified() {
            true if self.may_name_member(env, path) => self.use_this(env),
            true => Ok(()),
            false => self.use_name(env, lookup::key(&path.last), path.last.pos),
        }
    }

    /// Whether a qualified name may be that of a non-static member.
    fn may_name_member(&mut self, env: Env, path: &'a ast::Path<'a>) -> bool {
        self.tu.scopes[env.scope].this.is_some()
            && !matches!(lookup::qualifier(self.tu, env, path, None), Ok(Some(lookup::Context::Namespace(_))))
            && lookup::path(self.tu, env, path, Want::Any).map_or(true, super::sites::may_need_object)
    }

    pub fn path_arguments(&mut self, env: Env, path: &ast::Path<'a>) -> Sem<()> {
        let start = path.span.start;
        if self.question.wants_qualifiers
            && self.complete_class_contexts == 0
            && self.question.targets.contains(&start)
            && let Some(name) = dependence::free_name(self.tu, start)
        {
            self.findings
                .qualifiers
                .extend(meaning::qualifier(self.tu, env.scope, name, start).map(|text| (start, text)));
        }
        path.qualifier.iter().chain([&path.last]).try_for_each(|segment| {
            if let ast::Id::Decltype(operand) = segment.id {
                self.decltype(env, operand)?;
            }
            // A template argument is evaluated wherever it stands.
            self.in_constant(true, |this| this.arguments(Env::at(env.scope), segment.arguments.unwrap_or_default()))
        })
    }

    pub fn arguments(&mut self, env: Env, arguments: &[ast::TemplateArgument<'a>]) -> Sem<()> {
        for argument in arguments {
            let span = match argument.kind {
                ArgumentKind::Type(ty) => ty.span,
                ArgumentKind::Expr(value) => value.span,
                ArgumentKind::Path(path) => path.span,
            };
            if self.wants(span) {
                let packs = argument.expansion.unwrap_or_default();
                self.expansion(env, packs, span.start, |this, env| this.argument(env, argument.kind))?;
            }
        }
        Ok(())
    }

    pub fn argument(&mut self, env: Env, argument: ArgumentKind<'a>) -> Sem<()> {
        match argument {
            ArgumentKind::Type(ty) => self.type_id(env, ty),
            ArgumentKind::Expr(value) => self.expression(env, value),
            ArgumentKind::Path(path) => self.name(env, path),
        }
    }
}
