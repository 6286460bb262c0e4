//! The lambdas and types of host code that may reach a kernel, and what they name.

use super::locals::{self, LocalId, Source};
use super::walk::{Walk, region_of};
use super::{HostSite, Meaning, Named, Place, Region, Subject};
use crate::lookup::{self, Want};
use crate::parsing;
use crate::prelude::*;
use crate::template::dependence;
use ast::{DeclarationKind, Specifiers, TypeSpec};
use base::HashSet;
use parse::NameClass;
use syntax::outline::ClassBody;

/// A lambda or a local class that is being walked.
pub(super) struct Frame<'a> {
    start: Pos,
    lambda: Option<&'a ast::Lambda<'a>>,
    pub is_on_device: bool,
    pub is_site: bool,
    /// The automatic variables from outside it that it evaluates.
    uses: HashSet<LocalId>,
    run_time_uses: HashSet<LocalId>,
    uses_this: bool,
    /// The variables that it names, whether or not it evaluates them.
    mentions: HashSet<LocalId>,
}

impl<'a> Frame<'a> {
    pub fn new(start: Pos, lambda: Option<&'a ast::Lambda<'a>>, is_on_device: bool, is_site: bool) -> Self {
        let (uses, run_time_uses, mentions) = Default::default();
        Frame { start, lambda, is_on_device, is_site, uses, run_time_uses, uses_this: false, mentions }
    }

    fn may_capture(&self, name: Name) -> bool {
        self.lambda.is_some_and(|it| it.default_capture.is_some() || it.captures.iter().any(|it| it.name == name))
    }
}

pub(super) fn may_need_object(found: Option<Entity>) -> bool {
    matches!(found, Some(Entity::Field(_) | Entity::Functions(_) | Entity::Dependent(_)))
}

impl<'a> Walk<'_, 'a> {
    pub fn is_on_device(&self) -> bool {
        self.question.is_for_device || self.frames.last().is_some_and(|frame| frame.is_on_device)
    }

    fn is_in_body(&self, env: Env) -> bool {
        let is_defined = |function| self.tu.names.host_functions.contains_key(&function);
        self.frames.last().is_some_and(|frame| frame.lambda.is_some())
            || self.tu.current_function(env).is_some_and(is_defined)
    }

    /// One without a name can be spelled only through `this`.
    fn reported_class(&self, env: Env) -> Option<Name> {
        self.class.filter(|&name| name != sym::EMPTY || self.tu.scopes[env.scope].this.is_some())
    }

    pub fn use_this(&mut self, env: Env) -> Sem<()> {
        if !env.unevaluated && self.tu.scopes[env.scope].this.is_some() {
            let lambdas = self.frames.iter_mut().rev().take_while(|frame| frame.lambda.is_some());
            lambdas.for_each(|frame| frame.uses_this = true);
        }
        Ok(())
    }

    /// Notes an unqualified name.
    pub fn use_name(&mut self, env: Env, name: Name, pos: Pos) -> Sem<()> {
        let Some(id) = locals::find(self.tu, env.scope, name, pos) else {
            return if name == sym::THIS || self.may_be_member(env, name, pos) { self.use_this(env) } else { Ok(()) };
        };
        let local = self.tu.survey.all[id];
        if let Source::Unreadable(fail) = local.source {
            let context = problem!(self.tu, pos, "that may declare the {} which this lambda uses", name);
            return Err(self.tu.with_context(fail, context));
        }
        // A typedef may have declared a function.
        if let (Source::Declarator(site, None), Some(NameClass::Value)) = (local.source, local.class)
            && !local.is_settled
            && crate::types::names_function_type(self.tu, site).unwrap_or(false)
        {
            self.tu.survey.all[id].class = Some(NameClass::Function);
            return Ok(());
        }
        self.frames.iter_mut().for_each(|frame| _ = frame.mentions.insert(id));
        if local.is_automatic() && !env.unevaluated {
            let inside = self.frames.iter_mut().rev().take_while(|it| it.lambda.is_some() && local.visible <= it.start);
            for frame in inside {
                frame.uses.insert(id);
                frame.run_time_uses.extend((!self.is_in_constant).then_some(id));
            }
        }
        Ok(())
    }

    fn may_be_member(&mut self, env: Env, name: Name, pos: Pos) -> bool {
        let class = self.tu.enclosing(env.scope).find_map(|(_, scope)| match scope.kind {
            ScopeKind::Class(class) => Some(class),
            _ => None,
        });
        let Some(class) = class.filter(|_| self.tu.scopes[env.scope].this.is_some()) else { return false };
        match lookup::member::find(self.tu, class, name, pos, Want::Any) {
            Ok(found) => may_need_object(found.map(|member| member.entity)),
            // A using-declaration of a dependent base's member fails.
            Err(_) => true,
        }
    }

    pub fn lambda(&mut self, env: Env, lambda: &'a ast::Lambda<'a>) -> Sem<()> {
        let (span, region) = (lambda.span, region_of(lambda.attributes.iter()).unwrap_or(Region::Host));
        let anchor = lambda.attributes.iter().find(|it| it.name == sym::DEVICE).map_or(span.start, |it| it.pos);
        let mut site = HostSite {
            anchor,
            subject: Subject::Lambda { lambda, region, needs_this: false, captures_code: false },
            names: Vec::new(),
            class: self.reported_class(env),
        };
        if self.reported.is_some() && self.question.targets == [anchor] {
            self.arrival = Some(env);
            self.findings.sites.push(site);
            return Ok(());
        }
        let is_exposed = self.question.exposed.is_some_and(|it| it.contains(span.start));
        let is_site = self.reported.is_none() && !self.is_on_device() && (region != Region::Host || is_exposed);
        if region != Region::Host {
            self.findings.regions.push((span, region));
        }
        let outer_parameters = self.parameters.len();
        let (captured, visible) = (self.block(env, span.start), self.tu.tokens.partners[span.start as usize]);
        let outer_code = std::mem::replace(&mut self.has_met_code, is_site.then_some(false));
        for capture in lambda.captures.iter().filter(|capture| capture.initializer.is_some()) {
            self.initializer(env, capture.initializer)?;
            self.init_capture(captured, capture, visible);
        }
        let captures_code = std::mem::replace(&mut self.has_met_code, outer_code) == Some(true) && self.is_in_body(env);
        self.frames.push(Frame::new(span.start, Some(lambda), self.is_on_device() || region != Region::Host, is_site));
        let walked = self.inside_lambda(env, captured, lambda, anchor);
        let frame = self.frames.pop().expect("it was pushed above");
        self.parameters.truncate(outer_parameters);
        if walked.is_ok() && is_site {
            let lambdas = self.frames.iter().rev().take_while(|outer| outer.lambda.is_some());
            let needs_this = frame.uses_this && lambdas.into_iter().all(|outer| outer.may_capture(sym::THIS));
            site.subject = Subject::Lambda { lambda, region, needs_this, captures_code };
            site.names = self.names(env, span, &frame);
            self.findings.sites.push(site);
        }
        walked
    }

    fn inside_lambda(&mut self, outside: Env, captured: Env, lambda: &'a ast::Lambda<'a>, anchor: Pos) -> Sem<()> {
        let written = lambda.captures.iter().filter(|capture| capture.initializer.is_none()).map(|it| it.name);
        let on_device = self.question.device_names.iter().filter(|(at, _)| *at == anchor).map(|&(_, name)| name);
        for name in written.chain(on_device) {
            self.use_name(Env::at(outside.scope), name, lambda.span.start)?;
        }
        let heads = lambda.head.map_or(&[][..], std::slice::from_ref);
        let env = self.heads(Env::at(captured.scope), heads, Some(lambda.function), false)?;
        self.findings.has_generic_lambda |= env.scope != captured.scope;
        let env = self.block(env, lambda.body);
        self.function_parameters(env, lambda.function)?;
        self.function_tail(env, lambda.function, lambda.requires)?;
        self.body(env, lambda.body, lambda.function.trailing_return.map(|ty| ty.specs))
    }

    /// The declarations that the words of `span` could refer to, and those that their words could.
    fn needed(&mut self, env: Env, span: ast::Span, uses: &HashSet<LocalId>) -> HashSet<LocalId> {
        let (mut needed, mut pending) = (uses.clone(), vec![(env.scope, span, span.start)]);
        // The host gives the type of a variable that is captured.
        let constants = uses.iter().map(|&id| &self.tu.survey.all[id]).filter(|local| local.is_const());
        pending.extend(constants.map(|local| (local.scope, local.span, local.span.start)));
        while let Some((scope, span, start)) = pending.pop() {
            for name in span.range().filter_map(|pos| dependence::free_name(self.tu, pos)).collect::<Vec<_>>() {
                if let Some(id) = locals::find(self.tu, scope, name, start).filter(|&id| needed.insert(id)) {
                    let local = &self.tu.survey.all[id];
                    pending.push((local.scope, local.span, local.span.start));
                }
            }
        }
        needed
    }

    /// What the host has to report for the site at `span`.
    fn names(&mut self, env: Env, span: ast::Span, Frame { uses, run_time_uses, mentions, .. }: &Frame) -> Vec<Named> {
        let needed = self.needed(env, span, uses);
        let mut all: Vec<_> = needed.iter().chain(&self.parameters).chain(&self.expanded).copied().collect();
        all.sort_by_key(|&id| (self.tu.survey.all[id].visible, id));
        all.dedup();
        all.retain(|&id| locals::find(self.tu, env.scope, self.tu.survey.all[id].name, span.start) == Some(id));
        let named = |id: LocalId| {
            let (local, extent) = (&self.tu.survey.all[id], self.extent(id, span.start));
            let is_needed = needed.contains(&id);
            let meaning = match local.source {
                Source::TemplateParameter(_, true) if extent != super::Extent::Element => return None,
                Source::TemplateParameter(parameter, _) => meaning_of(parameter),
                _ if local.is_variable() => {
                    let mut between = self.frames.iter().rev().take_while(|frame| local.visible <= frame.start);
                    Meaning::Variable {
                        is_used: uses.contains(&id) && between.all(|frame| frame.may_capture(local.name)),
                        is_used_at_run_time: run_time_uses.contains(&id),
                        is_const: local.is_const(),
                        is_constexpr: local.specifiers().contains(Specifiers::CONSTEXPR),
                        is_invented: local.is_invented(),
                        is_deduced: local.may_be_deduced() && local.span.end <= span.start,
                        is_named: mentions.contains(&id),
                    }
                }
                _ => return None,
            };
            Some(Named { name: local.name, meaning, extent, is_needed })
        };
        all.into_iter().filter_map(named).collect()
    }

    pub fn note_local_type(&mut self, env: Env, declaration: &'a ast::Declaration<'a>, place: Place) -> Sem<()> {
        if !self.question.wants_types || self.is_on_device() {
            return Ok(());
        }
        let (specs, declared) = match declaration.kind {
            DeclarationKind::Alias { name, ty, .. } => (ty.specs, Some((name, true))),
            DeclarationKind::Simple(specs, declarators) => {
                let first = declarators.first().and_then(|first| first.declarator.name?.identifier());
                (specs, first.map(|name| (name, specs.specifiers.contains(Specifiers::TYPEDEF))))
            }
            _ => return Ok(()),
        };
        let (anchor, name, first_enumerator) = match specs.ty {
            TypeSpec::Class(&ast::ClassSpec { pos, name, body: Some(_), .. }) => (pos, name, None),
            TypeSpec::Enum(&ast::EnumSpec { pos, name, body: Some(open), .. }) => {
                (pos, name, parsing::enumerators(self.tu, env.scope, open)?.first())
            }
            _ => return Ok(()),
        };
        let own = name.and_then(ast::Path::identifier).map(|name| (name, true));
        if let Some(named_by) = own.or(first_enumerator.map(|first| (first.name, false))).or(declared) {
            let open = if let TypeSpec::Class(spec) = specs.ty { spec.body } else { None };
            let class = open.map(|open| ClassBody { name: own.map_or(sym::EMPTY, |own| own.0), key: anchor, open });
            let subject = Subject::Type { named_by, end: declaration.span.end - 1, place, class };
            let mut names = self.names(env, specs.span, &Frame::new(anchor, None, false, true));
            // The report follows the declaration, which may hide a name.
            let is_kept = |tu: &mut Tu, name| {
                locals::find(tu, env.scope, name, declaration.span.end) == locals::find(tu, env.scope, name, anchor)
            };
            names.retain(|named| is_kept(self.tu, named.name));
            self.findings.sites.push(HostSite { anchor, subject, names, class: self.reported_class(env) });
        }
        Ok(())
    }

    /// A class or an enumeration without a name that a namespace's declaration defines.
    pub fn note_unnamed_type(&mut self, env: Env, declaration: &'a ast::Declaration<'a>) {
        let is_unnamed = matches!(
            Site::new(env.scope, declaration, 0).specs().map(|specs| specs.ty),
            Some(TypeSpec::Class(ast::ClassSpec { name: None, .. }) | TypeSpec::Enum(ast::EnumSpec { name: None, .. }))
        );
        if is_unnamed && self.question.exposed.is_some_and(|exposed| exposed.start == declaration.span.start) {
            let class = self.class.take();
            _ = self.note_local_type(env, declaration, Place::Namespace);
            self.class = class;
        }
    }
}

fn meaning_of(parameter: &ast::TemplateParameter) -> Meaning {
    let is_type = |parameter: &ast::TemplateParameter| matches!(parameter.kind, ast::TemplateParameterKind::Type(None));
    match parameter.kind {
        ast::TemplateParameterKind::Type(_) => Meaning::Type,
        ast::TemplateParameterKind::Value(_) => Meaning::Value,
        ast::TemplateParameterKind::Template(head) => {
            Meaning::Template { other_head: (!head.parameters.iter().all(is_type)).then_some(head.span) }
        }
    }
}
