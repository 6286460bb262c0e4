//! The way from a namespace through classes, template heads and functions to the tokens that a question is about.

use super::locals::{self, Local, LocalId, Source};
use super::sites::Frame;
use super::{Findings, Question, Region, pattern};
use crate::prelude::*;
use crate::{class, function, parsing, site};
use base::HashMap;
use cxx::Linkage;
use parse::NameClass;
use syntax::crossing::Extent;
use syntax::outline::{Item, Items};

const DEEPEST_NESTING: usize = 4096;

/// What the host compiler has said of the instance that a site is in.
#[derive(Default)]
pub(crate) struct Reported<'a> {
    pub class: Option<ClassId>,
    /// What template parameters, and parameters that are declared with `auto`, stand for.
    pub parameters: HashMap<Name, Sem<Entity<'a>>>,
    /// The element that each pack has reached in an expansion around the site, and what identifies it.
    pub elements: HashMap<Name, (Sem<Entity<'a>>, u64)>,
    /// What identifies the instance of each function template around the site, outermost first.
    pub instances: Vec<u64>,
    /// What identifies the site's own instance.
    pub site: u64,
}

pub(super) struct Walk<'w, 'a> {
    pub tu: &'w mut Tu<'a>,
    pub question: Question<'w>,
    /// Without it, template parameters stand for themselves.
    pub reported: Option<&'w Reported<'a>>,
    pub findings: Findings<'a>,
    /// The lambdas and local classes around the current place, innermost last.
    pub frames: Vec<Frame<'a>>,
    /// The template parameters and the parameters declared with `auto` that are in scope.
    pub parameters: Vec<LocalId>,
    /// The packs that expansions around the current place expand.
    pub expanded: Vec<LocalId>,
    pub class: Option<Name>,
    /// The scope of the site or the item that starts at the only target, once it has been reached.
    pub arrival: Option<Env>,
    /// The walk ends at the item that starts at the only target.
    seeks_item: Option<Option<&'a ast::Declaration<'a>>>,
    instances_entered: usize,
    depth: usize,
    pub is_in_constant: bool,
    /// In a site's init-captures: whether they have held a lambda or statements.
    pub has_met_code: Option<bool>,
    /// The innermost function's result is `decltype(auto)`.
    pub returns_declared_type: bool,
    /// How many of the places around this one see all members of their class [class.mem.general].
    pub complete_class_contexts: u32,
}

/// The scope of the lambda or the type at `anchor`, in one instance of what is around it.
pub(crate) fn scope_in_instance<'a>(
    tu: &mut Tu<'a>,
    anchor: Pos,
    reported: &Reported<'a>,
) -> Sem<(Env, Option<&'a ast::Lambda<'a>>)> {
    let targets = [anchor];
    let mut walk = Walk::new(tu, Question { targets: &targets, ..Question::default() }, Some(reported));
    let members = reported.class.map(|class| class::scope(walk.tu, class, anchor)).transpose()?;
    match members.and_then(|scope| Some((scope, site::items(walk.tu, scope).at(anchor)?))) {
        Some((scope, id)) => walk.item(scope, site::items(walk.tu, scope), id)?,
        None => walk.namespace_item(anchor)?,
    }
    let lambda = walk.findings.sites.pop().and_then(|site| match site.subject {
        super::Subject::Lambda { lambda, .. } => Some(lambda),
        super::Subject::Type { .. } => None,
    });
    match walk.arrival {
        Some(env) => Ok((env, lambda)),
        None => unsupported!(tu, anchor, "a kernel uses this lambda or type, whose place device code cannot work out"),
    }
}

/// The scope and the tree of the item that starts at `start`.
pub(super) fn item_at<'a>(tu: &mut Tu<'a>, start: Pos) -> Sem<(ScopeId, &'a ast::Declaration<'a>)> {
    let targets = [start];
    let mut walk = Walk::new(tu, Question { targets: &targets, ..Question::default() }, None);
    walk.seeks_item = Some(None);
    walk.namespace_item(start)?;
    match walk.arrival.zip(walk.seeks_item.flatten()) {
        Some((env, declaration)) => Ok((env.scope, declaration)),
        None => unsupported!(tu, start, "the scope of this declaration cannot be worked out"),
    }
}

fn overlap(first: ast::Span, second: ast::Span) -> bool {
    first.start < second.end && second.start < first.end
}

pub(super) fn is_decltype_auto(specs: &ast::DeclSpecs) -> bool {
    matches!(specs.ty, ast::TypeSpec::Auto { decltype: true, .. })
}

pub(super) fn region_of<'t>(attributes: impl Iterator<Item = &'t ast::Attribute> + Clone) -> Option<Region> {
    let has = |name| attributes.clone().any(|attribute| attribute.name == name);
    match (has(sym::HOST), has(sym::DEVICE) || has(sym::GLOBAL)) {
        (true, true) => Some(Region::HostAndDevice),
        (false, true) => Some(Region::Device),
        (is_host, false) => is_host.then_some(Region::Host),
    }
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(tu: &'w mut Tu<'a>, question: Question<'w>, reported: Option<&'w Reported<'a>>) -> Self {
        Walk {
            tu,
            question,
            reported,
            findings: Findings::default(),
            frames: Vec::new(),
            parameters: Vec::new(),
            expanded: Vec::new(),
            class: None,
            arrival: None,
            seeks_item: None,
            instances_entered: 0,
            depth: 0,
            is_in_constant: false,
            has_met_code: None,
            returns_declared_type: false,
            complete_class_contexts: 0,
        }
    }

    /// Whether these tokens have to be walked.
    pub fn wants(&self, span: ast::Span) -> bool {
        let Question { targets, exposed, .. } = self.question;
        let next = targets.get(targets.partition_point(|&target| target < span.start));
        self.arrival.is_none()
            && (next.is_some_and(|&target| target < span.end)
                || exposed.is_some_and(|exposed| overlap(exposed, span))
                || self.has_met_code == Some(false)
                || self.frames.iter().any(|frame| frame.is_site))
    }

    pub fn nested(&mut self, pos: Pos, work: impl FnOnce(&mut Self) -> Sem<()>) -> Sem<()> {
        if self.depth == DEEPEST_NESTING {
            return over_limit!(self.tu, pos, "statements nest deeper than the limit of {}", DEEPEST_NESTING);
        }
        self.has_met_code = self.has_met_code.map(|_| true);
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn in_constant(&mut self, is_constant: bool, work: impl FnOnce(&mut Self) -> Sem<()>) -> Sem<()> {
        let outer = self.is_in_constant;
        self.is_in_constant |= is_constant;
        let result = work(self);
        self.is_in_constant = outer;
        result
    }

    /// The statements of a function whose result has these specifiers.
    pub fn body(&mut self, env: Env, open: Pos, result: Option<&ast::DeclSpecs>) -> Sem<()> {
        let outer = std::mem::replace(&mut self.returns_declared_type, result.is_some_and(is_decltype_auto));
        let walked = self.statements(env, open);
        self.returns_declared_type = outer;
        walked
    }

    pub fn in_complete_class(&mut self, is_complete: bool, work: impl FnOnce(&mut Self) -> Sem<()>) -> Sem<()> {
        self.complete_class_contexts += u32::from(is_complete);
        let result = work(self);
        self.complete_class_contexts -= u32::from(is_complete);
        result
    }

    /// The scope inside `parent` that starts at `pos`. Every walk to one instance gets the same, and so the same types.
    pub fn scope(
        &mut self,
        parent: ScopeId,
        pos: Pos,
        instance: u64,
        make: impl FnOnce(&mut Self) -> ScopeId,
    ) -> ScopeId {
        if let Some(&known) = self.tu.survey.scopes.get(&(parent, pos, instance)) {
            return known;
        }
        let scope = make(self);
        self.tu.survey.scopes.insert((parent, pos, instance), scope);
        scope
    }

    pub fn block(&mut self, env: Env, pos: Pos) -> Env {
        env.within(self.scope(env.scope, pos, 0, |this| this.tu.new_block(env).scope))
    }

    pub fn namespace_item(&mut self, pos: Pos) -> Sem<()> {
        let items = &self.tu.outline.items;
        let Some(id) = items.at(pos) else { return Ok(()) };
        self.item(ScopeId::of_namespace(NamespaceId::new(items[id].namespace.index())), items, id)
    }

    pub fn members(&mut self, scope: ScopeId) -> Sem<()> {
        let items = site::items(self.tu, scope);
        for (id, item) in items.iter() {
            if self.wants(item.span) {
                self.nested(item.head, |this| this.item(scope, items, id))?;
            }
        }
        Ok(())
    }

    fn item(&mut self, home: ScopeId, items: &'a Items, id: syntax::outline::ItemId) -> Sem<()> {
        let item = &items[id];
        let declaration = site::parse_item(self.tu, home, item)?;
        if self.seeks_item.is_some() && self.question.targets == [item.span.start] {
            (self.arrival, self.seeks_item) = (Some(Env::at(home)), Some(Some(declaration)));
            return Ok(());
        }
        let outer = (self.class, self.parameters.len());
        let walked = self.item_parts(home, item, items.entries_of(id), declaration);
        self.class = outer.0;
        self.parameters.truncate(outer.1);
        walked
    }

    fn item_parts(
        &mut self,
        home: ScopeId,
        item: &'a Item,
        entries: &'a [Entry],
        declaration: &'a ast::Declaration<'a>,
    ) -> Sem<()> {
        let written = Site::new(home, declaration, 0);
        let defined = written.class_spec().filter(|spec| spec.body.is_some());
        let name = written.path(if defined.is_some() { EntryKind::Class } else { EntryKind::Function });
        let is_member = name.is_some_and(ast::Path::is_qualified) && !item.flags.contains(ItemFlags::FRIEND);
        let (mut scope, mut heads) = (home, declaration.heads);
        if let Some(name) = name.filter(|_| is_member) {
            (scope, heads) = self.qualifier(home, declaration, name)?;
        }
        let Some(specs) = written.specs() else {
            let env = self.heads(Env::at(scope), heads, None, false)?;
            return self.declaration_parts(env, declaration);
        };
        let env = self.heads(Env::at(scope), heads, written.function(), defined.is_some())?;
        self.specifiers(env, specs)?;
        if matches!(self.tu.scopes[home].kind, ScopeKind::Namespace(_)) {
            self.note_unnamed_type(env, declaration);
        }
        let ast::DeclarationKind::Simple(_, declarators) = declaration.kind else { return Ok(()) };
        for (ordinal, declared) in (0..).zip(declarators) {
            let site = Site { scope: env.scope, ..Site::new(home, declaration, ordinal) };
            let entry = entries.iter().rfind(|entry| entry.ordinal == ordinal && entry.key.is_none());
            match (site.function(), entry) {
                (Some(_), Some(entry)) if entry.kind != EntryKind::Alias => self.function(home, site, item, entry)?,
                _ => {
                    let is_field = entry.is_some_and(|entry| entry.kind == EntryKind::Field);
                    let this = self.enclosing_class(env).filter(|_| is_field);
                    let env = self.host_function(env, declared.declarator.span.start, None, this);
                    self.declarator(env, &declared.declarator)?;
                    self.note_deduction(env, specs, declared.initializer)?;
                    self.in_complete_class(is_field, |this| this.initializer(env, declared.initializer))?;
                }
            }
        }
        Ok(())
    }

    /// The scope that a declaration with a qualified name belongs to, and the template heads that are its own.
    fn qualifier(
        &mut self,
        home: ScopeId,
        declaration: &'a ast::Declaration<'a>,
        name: &'a ast::Path<'a>,
    ) -> Sem<(ScopeId, &'a [ast::TemplateHead<'a>])> {
        let (owner, outer_heads) = match self.reported.and_then(|reported| reported.class) {
            Some(class) => (class::scope(self.tu, class, name.last.pos)?, pattern::template_depth(self.tu, class)),
            None => pattern::qualifier(self.tu, home, declaration, name).map(|owner| (owner.scope, owner.heads))?,
        };
        if let ScopeKind::Class(class) = self.tu.scopes[owner].kind {
            self.class = Some(class::written_name(self.tu, class).unwrap_or(sym::EMPTY));
        }
        let (outer, own) = declaration.heads.split_at(outer_heads.min(declaration.heads.len()));
        let mut env = Env::at(owner);
        for (depth, head) in outer.iter().filter(|head| !head.parameters.is_empty()).enumerate() {
            env = self.template_scope(env, head.span.start, head.parameters, 0, (depth as u16, false));
        }
        Ok((env.scope, own))
    }

    /// Enters a declaration's own template head. A function's parameters may add to it.
    pub fn heads(
        &mut self,
        env: Env,
        heads: &'a [ast::TemplateHead<'a>],
        function: Option<&'a ast::FunctionDeclarator<'a>>,
        is_of_class: bool,
    ) -> Sem<Env> {
        let abbreviated = function.filter(|function| crate::types::placeholder::is_abbreviated(function));
        let pos = heads.last().map(|head| head.span.start).or(abbreviated.map(|it| it.parameters[0].span.start));
        let Some(pos) = pos else { return Ok(env) };
        let instance = self.reported.map_or(0, |reported| {
            let own = reported.instances.get(self.instances_entered).filter(|_| function.is_some());
            own.copied().unwrap_or(reported.site)
        });
        self.instances_entered += usize::from(function.is_some());
        let parameters = heads.last().map_or(&[][..], |head| head.parameters);
        if parameters.is_empty() && abbreviated.is_none() {
            return Ok(env);
        }
        let env = self.template_scope(env, pos, parameters, instance, (self.tu.scopes[env.scope].depth, is_of_class));
        for default in parameters.iter().filter_map(|parameter| parameter.default) {
            self.argument(env, default)?;
        }
        Ok(env)
    }

    fn template_scope(
        &mut self,
        env: Env,
        pos: Pos,
        parameters: &'a [ast::TemplateParameter<'a>],
        instance: u64,
        (depth, is_of_class): (u16, bool),
    ) -> Env {
        let scope = self.scope(env.scope, pos, instance.wrapping_add(1), |this| {
            let outer = match this.reported {
                Some(_) => env.scope,
                None => pattern::parameter_scope(this.tu, env.scope, parameters, depth),
            };
            let scope = this.tu.new_block(Env::at(outer)).scope;
            this.tu.scopes[scope].in_template = true;
            for parameter in parameters {
                let Some(name) = parameter.name else { continue };
                let class = match parameter.kind {
                    ast::TemplateParameterKind::Type(_) => NameClass::Type,
                    ast::TemplateParameterKind::Value(_) => NameClass::Value,
                    ast::TemplateParameterKind::Template(_) => NameClass::TypeTemplate,
                };
                let span = ast::Span { start: parameter.pos, end: parameter.pos + 1 };
                let local =
                    Local::new(name, scope, span, Source::TemplateParameter(parameter, is_of_class), Some(class));
                locals::add(
                    this.tu,
                    Local { is_pack: parameter.is_pack, is_settled: this.reported.is_none(), ..local },
                );
            }
            scope
        });
        for name in parameters.iter().filter_map(|parameter| parameter.name) {
            locals::in_scope(self.tu, scope, name, Pos::MAX).inspect(|&id| self.bind(id));
        }
        env.within(scope)
    }

    /// Gives a parameter of a template the argument that the host has reported.
    pub fn bind(&mut self, id: LocalId) {
        self.parameters.push(id);
        let local = &mut self.tu.survey.all[id];
        if let Some(&entity) = self.reported.and_then(|reported| reported.parameters.get(&local.name))
            && !local.is_settled
        {
            local.reported = Some(entity);
            // One that cannot be rebuilt is an error only where it is used.
            _ = locals::settle(self.tu, id);
        }
    }

    /// Walks the pattern of an expansion, in which a pack stands for one element.
    pub fn expansion(
        &mut self,
        env: Env,
        names: ast::PackNames,
        pos: Pos,
        pattern: impl FnOnce(&mut Self, Env) -> Sem<()>,
    ) -> Sem<()> {
        let (outer, mut env) = (self.expanded.len(), env);
        for &name in names {
            let Some(reported) = self.reported else {
                let found = locals::find(self.tu, env.scope, name, pos);
                self.expanded.extend(found.filter(|&id| self.tu.survey.all[id].is_pack));
                continue;
            };
            let Some(&(element, identity)) = reported.elements.get(&name) else { continue };
            let element = element?;
            env.scope = self.scope(env.scope, pos, identity, |this| {
                let scope = this.tu.new_block(env).scope;
                crate::lookup::declare(this.tu, scope, name, 0, element);
                scope
            });
        }
        let walked = pattern(self, env);
        self.expanded.truncate(outer);
        walked
    }

    pub fn extent(&self, id: LocalId, site: Pos) -> Extent {
        let local = &self.tu.survey.all[id];
        match local.is_pack {
            true if self.expanded.contains(&id) && local.visible <= site => Extent::Element,
            true => Extent::Pack,
            false => Extent::Single,
        }
    }

    fn enclosing_class(&self, env: Env) -> Option<Type> {
        let Parent::Class(class) = self.tu.owner(env) else { return None };
        Some(self.tu.classes[class].ty)
    }

    /// The scope of a function that is never compiled, and that owns what the host function's own scopes declare.
    fn host_function(&mut self, env: Env, pos: Pos, defined: Option<(Name, Site<'a>)>, this: Option<Type>) -> Env {
        let outer = self.scope(env.scope, pos, 0, |walk| {
            let function = stand_in(walk.tu, env.scope, this.is_some(), pos);
            let scope = walk.tu.this_scope(env.scope, ScopeKind::CompleteClass, this);
            walk.tu.scopes[scope].owner = Parent::Function(function);
            walk.tu.names.host_functions.extend(defined.map(|defined| (function, defined)));
            scope
        });
        self.block(Env::at(outer), pos)
    }

    fn function(&mut self, home: ScopeId, site: Site<'a>, item: &'a Item, entry: &'a Entry) -> Sem<()> {
        let (Some(function), Some((_, declared))) = (site.function(), site.declarator()) else { return Ok(()) };
        let env = Env::at(site.scope);
        let has_object =
            function.parameters.first().is_some_and(|it| it.specs.specifiers.contains(ast::Specifiers::THIS));
        let class = self.enclosing_class(env).filter(|_| !has_object && !item.flags.contains(ItemFlags::FRIEND));
        let this = class.filter(|_| !super::sides::is_static(self.tu, home, item, entry));
        let this = this.map(|this| this.with(function.qualifiers));
        let env = self.host_function(env, entry.pos, Some((entry.name, site)), this);
        let region = region_of(site.attributes());
        self.findings.regions.extend(region.map(|region| (item.span, region)));
        let was_on_device = self.frames.last().is_some_and(|frame| frame.is_on_device);
        self.frames.last_mut().into_iter().for_each(|frame| frame.is_on_device |= region == Some(Region::Device));
        self.function_parameters(env, function)?;
        self.function_tail(env, function, declared.requires)?;
        if let Some(ast::FunctionBody::Block { initializers, open, is_try }) = declared.body {
            if let Some(start) = initializers.filter(|&start| self.wants(ast::Span { start, end: open })) {
                for member in parsing::member_initializers(self.tu, env.scope, start)? {
                    let (packs, initializer) = (member.expansion.unwrap_or_default(), Some(member.initializer));
                    self.expansion(env, packs, member.path.span.start, |this, env| this.initializer(env, initializer))?;
                }
            }
            self.body(env, open, function.trailing_return.map(|ty| ty.specs).or(site.specs()))?;
            if is_try {
                self.handlers(env, open)?;
            }
        }
        self.frames.last_mut().into_iter().for_each(|frame| frame.is_on_device = was_on_device);
        Ok(())
    }
}

pub(crate) fn stand_in(tu: &mut Tu, scope: ScopeId, has_this: bool, pos: Pos) -> FunctionId {
    let name = tu.intern(&format!("__host_function{}", tu.functions.len()));
    let (parent, ty) = (tu.scopes[scope].owner, tu.function_type(Signature::new(Type::VOID, &[])));
    let kind = if has_this { FunctionKind::Method } else { FunctionKind::Free };
    let flags = FunctionFlags::HOST | FunctionFlags::STAND_IN;
    let function = function::synthesize(tu, name, parent, ty, kind, flags, scope, pos);
    tu.functions[function].linkage = Linkage::Internal;
    function
}
