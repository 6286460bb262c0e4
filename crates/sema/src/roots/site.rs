//! Lambdas and types that are written in host functions.
//!
//! The host compiler says which instance of the function they are in, and what types the captured objects have. All else
//! that they name has the meaning that this pass gives to its declaration.

use super::decode::Decoder;
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::survey::{self, Reported, locals};
use crate::{class, expr, layout, variable};
use cxx::demangle::{Node, NodeId};
use cxx::{Storage, VariableFlags};
use syntax::crossing::{Binding, Capture, Extent, Role, Site as HostSite};

/// A binding with the contents of its list.
struct Listed<'s> {
    binding: &'s Binding,
    nodes: Vec<NodeId>,
    identity: u64,
}

impl<'d, 'a> Decoder<'d, 'a> {
    /// From the arguments of `__warpcc::lambda`.
    pub fn closure(&mut self, arguments: &[NodeId]) -> Sem<Type> {
        let [index, _traits, size, closure, lists @ ..] = arguments else {
            return self.unsupported("a lambda of an unknown form");
        };
        let (site, anchor) = self.site(*index)?;
        let lists = self.lists(site, lists)?;
        let (env, Some(&lambda)) = self.surroundings(anchor, *closure, &lists)? else {
            return self.unsupported("a lambda of an unknown form");
        };
        let pos = lambda.span.start;
        let env = self.captured(env, &lists, pos)?;
        let captures: Vec<_> = site.bindings.iter().filter_map(|binding| self.capture(binding, pos)).collect();
        let lambda = self.tu.alloc(ast::Lambda { default_capture: None, captures: self.tu.list(&captures), ..lambda });
        let written = self.tu.alloc(ast::Expr { span: lambda.span, kind: ast::ExprKind::Lambda(lambda) });
        let ty = expr::value(self.tu, env, written)?.ty;
        let (host_size, device_size) = (self.number(*size)?, layout::size_and_align(self.tu, ty, pos)?.0);
        if host_size != i128::from(device_size) {
            return fatal!(
                self.tu,
                pos,
                "this lambda's captures take {} bytes on the host but {} on the device",
                host_size,
                device_size
            );
        }
        for capture in self.tu.class_of(ty).map_or(Vec::new(), |class| expr::capture::references(self.tu, class)) {
            self.tu.reach.host_references.insert(capture);
        }
        Ok(ty)
    }

    /// From the arguments of `__warpcc::local`.
    pub fn local_type(&mut self, arguments: &[NodeId]) -> Sem<Type> {
        let (site, key) = self.site(arguments[0])?;
        let env = match self.namespace(self.symbol.scope(arguments[1])) {
            Some(namespace) => Env::at(ScopeId::of_namespace(namespace)),
            None => self.lists(site, &arguments[2..]).and_then(|lists| self.surroundings(key, arguments[1], &lists))?.0,
        };
        self.defined_at(env, key)
    }

    /// A class of a host function that no report defines. It serves as a name, and any other use of it is an error.
    pub fn undefined_local_class(&mut self, name: &str) -> Type {
        let function = survey::stand_in(self.tu, ScopeId::GLOBAL, false, self.pos);
        let name = Some(self.tu.intern(name));
        let class = class::create(self.tu, name, Parent::Function(function), self.pos, class::Source::Instance);
        self.tu.classes[class].ty
    }

    fn site(&mut self, index: NodeId) -> Sem<(&'d HostSite, Pos)> {
        let Some(site) = self.host.crossing.sites.get(self.number(index)? as usize) else {
            return self.unsupported("a lambda of another file");
        };
        match self.host.find(site.anchor) {
            Some(pos) => Ok((site, pos)),
            None => fatal!(
                self.tu,
                self.host.place(self.tu, site.anchor),
                "a kernel uses the lambda or type that follows, which '__CUDA_ARCH__' hides from device code"
            ),
        }
    }

    fn lists(&mut self, site: &'d HostSite, lists: &[NodeId]) -> Sem<Vec<Listed<'d>>> {
        let listed = |(binding, &list): (&'d Binding, &NodeId)| {
            let nodes = self.symbol.prelude_arguments(list, "list").or(self.symbol.prelude_arguments(list, "spare"))?;
            Some(Listed { binding, identity: nodes.first().map_or(0, |&first| self.fingerprints[first]), nodes })
        };
        let all: Option<Vec<_>> = site.bindings.iter().zip(lists).map(listed).collect();
        all.filter(|_| lists.len() == site.bindings.len())
            .map_or_else(|| self.unsupported("a lambda of another file"), Ok)
    }

    fn capture(&self, binding: &Binding, pos: Pos) -> Option<ast::Capture<'a>> {
        let mode = match capture_of(binding) {
            Capture::None => return None,
            Capture::Copy => ast::CaptureMode::Copy,
            Capture::Reference => ast::CaptureMode::Reference,
        };
        let expansion = (binding.extent == Extent::Pack).then(|| self.tu.list(&[binding.name]));
        Some(ast::Capture { pos, name: binding.name, mode, initializer: None, expansion })
    }

    /// The scope at `anchor`, in the instance that `entity`, the host's name for what stands there, belongs to.
    fn surroundings(
        &mut self,
        anchor: Pos,
        entity: NodeId,
        lists: &[Listed],
    ) -> Sem<(Env, Option<&'a ast::Lambda<'a>>)> {
        let scopes = std::iter::successors(self.symbol.scope(entity), |&scope| self.symbol.scope(scope));
        let is_instance = |&scope: &NodeId| matches!(self.symbol[scope], Node::Function { name, .. } if matches!(self.symbol[name], Node::Specialization(..)));
        let mut instances: Vec<_> = scopes.filter(is_instance).map(|scope| self.fingerprints[scope]).collect();
        instances.reverse();
        let mut reported = Reported { instances, site: self.fingerprints[entity], ..Reported::default() };
        // Such a variable belongs to no function: it only gives a declaration its type.
        let outside = Env::at(ScopeId::GLOBAL);
        for list in lists {
            let Binding { name, role, extent, is_invented } = *list.binding;
            match role {
                Role::Class if let [class] = list.nodes[..] => {
                    reported.class = self.ty(class).map(|ty| self.tu.class_of(ty))?
                }
                Role::Class | Role::This(_) | Role::InitCapture(_) => {}
                _ if extent == Extent::Element => {
                    reported.elements.insert(name, (self.bound_entity(outside, list, anchor), list.identity));
                }
                Role::Variable(_) if !is_invented => {}
                _ => _ = reported.parameters.insert(name, self.bound_entity(outside, list, anchor)),
            }
        }
        let (env, lambda) = survey::scope_in_instance(self.tu, anchor, &reported)?;
        for list in lists.iter().filter(|list| matches!(list.binding.role, Role::Variable(_))) {
            let local = locals::find(
                self.tu,
                env.scope,
                list.binding.name,
                anchor.min(lambda.map_or(anchor, |it| it.span.start)),
            );
            if let Some(local) = local.filter(|&id| !self.tu.survey.all[id].is_settled) {
                self.tu.survey.all[local].reported = Some(self.bound_entity(env, list, anchor));
            }
        }
        Ok((Env::at(env.scope), lambda))
    }

    /// The scope inside `env` that declares what a lambda captures.
    fn captured(&mut self, env: Env, lists: &[Listed], pos: Pos) -> Sem<Env> {
        let inner = self.tu.new_block(env);
        for list in lists.iter().filter(|list| capture_of(list.binding) != Capture::None) {
            if let (Role::This(_), &[object]) = (list.binding.role, &list.nodes[..]) {
                self.tu.scopes[inner.scope].this = Some(self.ty(object).map(|ty| self.tu.non_reference(ty))?);
                continue;
            }
            let entity = self.bound_entity(env, list, pos)?;
            if let (Entity::Variable(variable), Role::Variable(_), Extent::Single) =
                (entity, list.binding.role, list.binding.extent)
            {
                let is_constant = list.nodes.get(1).and_then(|&node| self.symbol.prelude_arguments(node, "constant"));
                let is_constant =
                    matches!(is_constant.as_deref(), Some(&[known]) if self.symbol.integer(known) == Some(1));
                take_device_meaning(self.tu, env, variable, list.binding.name, is_constant, pos)?;
            }
            lookup::declare(self.tu, inner.scope, list.binding.name, 0, entity);
        }
        Ok(inner)
    }

    fn bound_entity(&mut self, env: Env, list: &Listed, pos: Pos) -> Sem<Entity<'a>> {
        let Listed { binding, ref nodes, .. } = *list;
        let is_pack = binding.extent == Extent::Pack;
        if matches!(binding.role, Role::Variable(_) | Role::InitCapture(_)) {
            let types = if is_pack { &nodes[..] } else { &nodes[..nodes.len().min(1)] };
            let variables = types.iter().map(|&ty| self.local_variable(env, binding, ty, pos));
            return match variables.collect::<Sem<Vec<_>>>()?[..] {
                [variable] if !is_pack => Ok(variable),
                ref elements => Ok(Entity::Pack(self.tu.list(elements))),
            };
        }
        let args = nodes.iter().map(|&node| self.bound_argument(node)).collect::<Sem<Vec<_>>>()?;
        Ok(match args[..] {
            [Arg::Type(ty)] if !is_pack => Entity::Type(ty),
            [Arg::Template(template)] if !is_pack => Entity::Template(template),
            [value] if !is_pack => Entity::Value(value),
            _ => Entity::ArgumentPack(self.tu.intern_args(&args), binding.role == Role::Template),
        })
    }

    fn bound_argument(&mut self, node: NodeId) -> Sem<Arg> {
        if let Some(&[ty, value]) = self.symbol.prelude_arguments(node, "argument").as_deref() {
            self.value(value, |decoder| decoder.ty(ty))
        } else if let Some(name) = self.reported_template(node) {
            self.template(name)?.map_or_else(|| self.missing(name), |template| Ok(Arg::Template(template)))
        } else {
            self.ty(node).map(Arg::Type)
        }
    }

    fn reported_template(&self, node: NodeId) -> Option<NodeId> {
        match self.symbol.prelude_arguments(node, "held_template").as_deref() {
            Some(&[holder]) if let Node::Specialization(_, arguments) = &self.symbol[holder] => {
                arguments.first().copied()
            }
            _ => self.symbol.prelude_arguments(node, "template_name")?.first().copied(),
        }
    }

    fn local_variable(&mut self, env: Env, binding: &Binding, declared: NodeId, pos: Pos) -> Sem<Entity<'a>> {
        let (declared, alignment) = match self.symbol.prelude_arguments(declared, "realigned").as_deref() {
            Some(&[ty, alignment]) => (ty, Some(self.number(alignment)? as u64)),
            _ => (declared, None),
        };
        let mut ty = self.ty(declared)?;
        if binding.role == Role::InitCapture(Capture::Copy) {
            let value = self.tu.non_reference(ty);
            ty = self.tu.decayed(value).unqualified();
        }
        let variable = variable::automatic(self.tu, env, Some(binding.name), ty, pos);
        self.tu.variable_info[variable].type_alignment = alignment;
        Ok(Entity::Variable(variable))
    }
}

fn capture_of(binding: &Binding) -> Capture {
    match binding.role {
        Role::Variable(capture) | Role::InitCapture(capture) | Role::This(capture) => capture,
        _ => Capture::None,
    }
}

/// Gives a captured variable the type and the constant value that this pass finds in its declaration.
fn take_device_meaning(tu: &mut Tu, env: Env, copy: VariableId, name: Name, is_constant: bool, pos: Pos) -> Sem<()> {
    let Some(id) = locals::find(tu, env.scope, name, pos) else { return Ok(()) };
    let (local, host_type) = (tu.survey.all[id], tu.variables[copy].ty);
    let is_constant = is_constant || local.specifiers().contains(ast::Specifiers::CONSTEXPR);
    // The host compiler counts no floating-point variable as a constant unless it is `constexpr`, but nvcc does.
    let is_deduced = local.may_be_deduced() && !(local.is_const() && tu.float_format(host_type).is_some());
    // The object holds the host's bytes, so only an empty one can have a type that is deduced otherwise here.
    let is_empty = match tu.class_of(host_type).filter(|&class| !tu.classes[class].is_closure) {
        Some(class) => layout::of_class(tu, class, pos).is_ok() && tu.layout(class).is_empty,
        None => false,
    };
    if !is_constant && (local.is_const() && tu.int_format(host_type).is_some() || is_deduced && !is_empty) {
        return Ok(());
    }
    let declared = match lookup::unqualified(tu, env.scope, name, pos, Want::Any) {
        Ok(Some(Entity::Variable(declared))) => tu.variables[declared].clone(),
        Err(fail) if is_constant => return Err(fail),
        _ => return Ok(()),
    };
    if let Some(fail) = tu.survey.all[id].initializer_failure.filter(|_| is_constant) {
        return Err(Fail::Fatal(fail.problem()));
    }
    let (on_host, here) = (tu.non_reference(host_type), tu.non_reference(declared.ty));
    if on_host.unqualified() != here.unqualified() {
        // Each analysis of a lambda gives another type.
        if has_closure(tu, here) {
            return Ok(());
        } else if layout::size_and_align(tu, on_host, pos)? != layout::size_and_align(tu, here, pos)? {
            return fatal!(
                tu,
                pos,
                "this lambda captures {}, a {} on the host but a {} on the device",
                name,
                on_host,
                here
            );
        }
        tu.variables[copy].ty = declared.ty;
    }
    if let (Storage::Static, Some(value)) = (declared.storage, declared.initializer) {
        variable::set_initializer(tu, copy, value);
        tu.variables[copy].flags |= VariableFlags::CONSTEXPR;
    }
    Ok(())
}

fn has_closure(tu: &Tu, ty: Type) -> bool {
    fn is_in(tu: &Tu, args: Args) -> bool {
        tu.args(args).iter().any(|&arg| match arg {
            Arg::Type(ty) => has_closure(tu, ty),
            Arg::Pack(elements) => is_in(tu, elements),
            _ => false,
        })
    }
    let object = tu.innermost_element(tu.non_reference(ty));
    let class = tu.class_of(tu.pointee(object).unwrap_or(object)).map(|class| &tu.classes[class]);
    class.is_some_and(|class| class.is_closure || class.instance.is_some_and(|instance| is_in(tu, instance.args)))
}
