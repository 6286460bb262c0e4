//! Lambdas and types that are written in host functions.
//!
//! The function itself is never analysed. A stand-in for it declares the names that the host compiler reported, and in
//! that scope only the lambda's or the type's own tokens are checked.

use super::decode::Decoder;
use crate::prelude::*;
use crate::{class, expr, function, init, layout, lookup, parsing, site, stmt, variable};
use cxx::demangle::{Id, Node, NodeId};
use cxx::{Linkage, Storage, VariableFlags};
use syntax::crossing::{Binding, Capture, Role, Site as HostSite};

impl<'d, 'a> Decoder<'d, 'a> {
    /// From the arguments of `__warpcc::lambda`.
    pub fn closure(&mut self, arguments: &[NodeId]) -> Sem<Type> {
        let [index, _traits, size, closure, lists @ ..] = arguments else {
            return self.unsupported("a lambda of an unknown form");
        };
        let (site, pos) = self.site(*index)?;
        let env = self.surroundings(site, pos, *closure, lists)?;
        let lambda = *parsing::lambda(self.tu, env.scope, pos)?;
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
            None => self.surroundings(site, key, arguments[1], &arguments[2..])?,
        };
        self.defined_at(env, key)
    }

    fn site(&mut self, index: NodeId) -> Sem<(&'d HostSite, Pos)> {
        let Some(site) = self.host.crossing.sites.get(self.number(index)? as usize) else {
            return self.unsupported("a lambda of another file");
        };
        match self.host.find(site.anchor).and_then(|anchor| anchor.checked_sub(site.distance)) {
            Some(pos) => Ok((site, pos)),
            None => fatal!(
                self.tu,
                self.host.place(self.tu, site.anchor),
                "a kernel uses the lambda or type that follows, which '__CUDA_ARCH__' hides from device code"
            ),
        }
    }

    fn capture(&self, binding: &Binding, pos: Pos) -> Option<ast::Capture<'a>> {
        let (Role::Variable(capture) | Role::InitCapture(capture) | Role::This(capture)) = binding.role else {
            return None;
        };
        let mode = match capture {
            Capture::None => return None,
            Capture::Copy => ast::CaptureMode::Copy,
            Capture::Reference => ast::CaptureMode::Reference,
        };
        Some(ast::Capture {
            pos,
            name: binding.name,
            mode,
            initializer: None,
            expansion: binding.is_pack.then(|| self.tu.list(&[binding.name])),
        })
    }

    /// The scope that stands in for the host function's. `entity` is the host's name for what is at `pos`.
    fn surroundings(&mut self, site: &HostSite, pos: Pos, entity: NodeId, lists: &[NodeId]) -> Sem<Env> {
        let lists: Option<Vec<_>> = lists.iter().map(|&list| self.symbol.prelude_arguments(list, "list")).collect();
        let Some(lists) = lists.filter(|lists| lists.len() == site.bindings.len()) else {
            return self.unsupported("a lambda of another file");
        };
        let bindings = || site.bindings.iter().zip(&lists);
        let scopes: Vec<_> =
            std::iter::successors(self.symbol.scope(entity), |&scope| self.symbol.scope(scope)).collect();
        let mut outer = match scopes.iter().find_map(|&scope| self.namespace(Some(scope))) {
            Some(namespace) => ScopeId::of_namespace(namespace),
            None => written_in(self.tu, pos)?,
        };
        let mut this = None;
        for (binding, list) in bindings() {
            match (binding.role, &list[..]) {
                (Role::This(_), &[object]) => this = Some(self.ty(object).map(|ty| self.tu.non_reference(ty))?),
                (Role::Class, &[class]) if let Some(class) = self.ty(class).map(|ty| self.tu.class_of(ty))? => {
                    let members = class::scope(self.tu, class, pos)?;
                    outer = self.tu.new_scope(members, ScopeKind::CompleteClass);
                }
                _ => {}
            }
        }
        let function = self.stand_in(outer, this.is_some(), pos);
        let env = Env::at(self.tu.this_scope(outer, ScopeKind::Block, this));
        self.tu.scopes[env.scope].owner = Parent::Function(function);
        self.tu.scopes[env.scope].in_template |= scopes.iter().any(|&scope| self.is_instance(scope));
        let names: Vec<_> = scopes.iter().filter_map(|&scope| self.function_name(scope)).collect();
        self.tu.names.host_functions.insert(function, self.tu.list(&names));
        // An unreported name must not fall through to one outside the function.
        for &name in &site.unreported {
            lookup::declare(self.tu, env.scope, name, 0, Entity::Parameter(Type::VOID));
        }
        let env = self.tu.new_block(env);
        for start in site.statements.iter().filter_map(|&anchor| self.host.find(anchor)) {
            // One that fails speaks of host code, which device code then cannot name.
            let declaration = parsing::declaration(self.tu, env.scope, start, parse::Context::Block);
            _ = declaration
                .and_then(|declaration| stmt::declaration::check(self.tu, env, declaration, &mut Vec::new()));
        }
        let env = self.tu.new_block(env);
        let mut constants = Vec::new();
        for (binding, list) in bindings().filter(|(binding, _)| !matches!(binding.role, Role::This(_) | Role::Class)) {
            let entity = self.bound_entity(env, binding, list, pos)?;
            lookup::declare(self.tu, env.scope, binding.name, 0, entity);
            if let (Entity::Variable(variable), Some(start)) =
                (entity, binding.declaration.and_then(|anchor| self.host.find(anchor)))
            {
                constants.push((start, variable));
            }
        }
        constants.sort_unstable();
        for (start, variable) in constants {
            // If it fails, the variable is no constant here, and any use that needs it to be is an error.
            _ = initialize_from_source(self.tu, env, variable, start);
        }
        Ok(env)
    }

    fn is_instance(&self, node: NodeId) -> bool {
        match self.symbol[node] {
            Node::Function { name, .. } => self.is_instance(name),
            ref other => matches!(other, Node::Specialization(..)),
        }
    }

    fn function_name(&self, node: NodeId) -> Option<Name> {
        match self.symbol[node] {
            Node::Function { name, .. } | Node::Specialization(name, _) => self.function_name(name),
            Node::Name { id: Id::Constructor, .. } => Some(sym::CONSTRUCTOR),
            Node::Name { id: Id::Destructor, .. } => Some(sym::DESTRUCTOR),
            Node::Name { ref id, .. } => self.plain_name(id),
            _ => None,
        }
    }

    fn stand_in(&mut self, scope: ScopeId, has_this: bool, pos: Pos) -> FunctionId {
        let tu = &mut *self.tu;
        let name = tu.intern(&format!("__host_function{}", tu.functions.len()));
        let (parent, ty) = (tu.scopes[scope].owner, tu.function_type(Signature::new(Type::VOID, &[])));
        let kind = if has_this { FunctionKind::Method } else { FunctionKind::Free };
        let flags = FunctionFlags::HOST | FunctionFlags::STAND_IN;
        let function = function::synthesize(tu, name, parent, ty, kind, flags, scope, pos);
        tu.functions[function].linkage = Linkage::Internal;
        function
    }

    fn bound_entity(&mut self, env: Env, binding: &Binding, list: &[NodeId], pos: Pos) -> Sem<Entity<'a>> {
        if matches!(binding.role, Role::Variable(_) | Role::InitCapture(_)) {
            if !binding.is_pack {
                return self.local_variable(env, binding, list, pos);
            }
            let elements = list
                .chunks(1)
                .map(|element| self.local_variable(env, binding, element, pos))
                .collect::<Sem<Vec<_>>>()?;
            return Ok(Entity::Pack(self.tu.list(&elements)));
        }
        let args = list.iter().map(|&node| self.bound_argument(node)).collect::<Sem<Vec<_>>>()?;
        Ok(match args[..] {
            [Arg::Type(ty)] if !binding.is_pack => Entity::Type(ty),
            [Arg::Template(template)] if !binding.is_pack => Entity::Template(template),
            [value] if !binding.is_pack => Entity::Value(value),
            _ => Entity::ArgumentPack(self.tu.intern_args(&args), binding.role == Role::Template),
        })
    }

    fn bound_argument(&mut self, node: NodeId) -> Sem<Arg> {
        if let Some(&[_, value]) = self.symbol.prelude_arguments(node, "argument").as_deref() {
            self.value(value)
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

    fn local_variable(&mut self, env: Env, binding: &Binding, list: &[NodeId], pos: Pos) -> Sem<Entity<'a>> {
        let Some(&declared) = list.first() else { return self.unsupported("a lambda of an unknown form") };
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
        let constant = list.get(1).and_then(|&node| self.symbol.prelude_arguments(node, "constant"));
        if let Some(&[is_known, bits]) = constant.as_deref()
            && matches!(self.symbol[is_known], Node::Literal { value: "1", .. })
        {
            let bits = self.number(bits)?;
            let value = match self.tu.float_format(ty) {
                Some(format) => Const::Float(format.from_f64(f64::from_bits(bits as u64))),
                None => Const::Int(self.tu.wrap(bits, ty)),
            };
            let value = self.tu.constant_expr(value, ty.unqualified(), pos);
            make_constant(self.tu, variable, value, binding.role);
        } else if binding.role == Role::Variable(Capture::None) && binding.declaration.is_some() {
            self.tu.variables[variable].storage = Storage::Static;
        }
        Ok(Entity::Variable(variable))
    }
}

/// The namespace of the function around `pos`, which its symbol lacks if it has C linkage.
fn written_in(tu: &mut Tu, pos: Pos) -> Sem<ScopeId> {
    let items = &tu.outline.items;
    let Some(item) = items.at(pos) else { return Ok(ScopeId::GLOBAL) };
    let scope = ScopeId::of_namespace(NamespaceId::new(items[item].namespace.index()));
    let Some(entry) = items.entries_of(item).first().filter(|entry| entry.qualifier.is_some()) else {
        return Ok(scope);
    };
    let path = site::of_entry(tu, scope, entry).probe()?.and_then(|site| site.path(entry.kind));
    Ok(match path.map(|path| lookup::qualifier(tu, Env::at(scope), path, None).probe()).transpose()?.flatten() {
        Some(Some(lookup::Context::Namespace(namespace))) => ScopeId::of_namespace(namespace),
        _ => scope,
    })
}

/// A constant that is not captured may still be bound to a reference if it is `static`.
fn make_constant<'a>(tu: &mut Tu<'a>, variable: VariableId, value: &'a Expr<'a>, role: Role) {
    variable::set_initializer(tu, variable, value);
    tu.variables[variable].flags |= VariableFlags::CONSTEXPR;
    if role == Role::Variable(Capture::None) {
        tu.variables[variable].storage = Storage::Static;
    }
}

/// The host can report only the values of scalars, so any other constant is worked out from its declaration.
fn initialize_from_source(tu: &mut Tu, env: Env, variable: VariableId, start: Pos) -> Sem<()> {
    let cxx::Variable { name, ty, initializer: None, .. } = tu.variables[variable] else { return Ok(()) };
    let ast::DeclarationKind::Simple(_, declarators) =
        parsing::declaration(tu, env.scope, start, parse::Context::Block)?.kind
    else {
        return Ok(());
    };
    if let Some(declarator) =
        declarators.iter().find(|declarator| declarator.declarator.name.and_then(ast::Path::identifier) == name)
    {
        let value = init::from_syntax(tu, env, ty, declarator.initializer, start)?;
        make_constant(tu, variable, value, Role::Variable(Capture::Copy));
    }
    Ok(())
}
