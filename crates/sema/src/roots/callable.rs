//! Choosing the function that a mangled name means among the overloads of its name.

use super::decode::Decoder;
use crate::lookup::Want;
use crate::prelude::*;
use crate::{function, template};
use cxx::demangle::{Node, NodeId};

/// The kernel among `entity`'s functions that has C linkage.
pub(super) fn with_c_linkage(tu: &Tu, entity: Entity) -> Option<FunctionId> {
    let Entity::Functions(overloads) = entity else { return None };
    overloads.iter().find_map(|overload| match overload.callable {
        Callable::Function(function) if tu.functions[function].flags.contains(FunctionFlags::EXTERN_C) => {
            Some(function)
        }
        _ => None,
    })
}

impl Decoder<'_, '_> {
    /// `definition` is where the host's definition has its name, if this pass has the same one.
    pub fn function(&mut self, node: NodeId, definition: Option<Pos>, is_kernel: bool) -> Sem<Option<FunctionId>> {
        let viable = self.candidates(node, is_kernel)?;
        self.choose(viable, definition)
    }

    /// The functions that could have this mangled name.
    pub fn candidates(&mut self, node: NodeId, is_kernel: bool) -> Sem<Vec<FunctionId>> {
        let symbol = self.symbol;
        let Node::Function { name, ref signature } = symbol[node] else {
            return Ok(Vec::from_iter(
                self.entity(node, Want::Any)?.and_then(|entity| with_c_linkage(self.tu, entity)),
            ));
        };
        let (name, arguments) = match &symbol[name] {
            Node::Specialization(template, arguments) => (*template, Some(&arguments[..])),
            _ => (name, None),
        };
        let Some(Entity::Functions(overloads)) = self.entity(name, Want::Any)? else { return Ok(Vec::new()) };
        let (mut viable, mut rejection) = (Vec::new(), None);
        for overload in overloads {
            let function = match (overload.callable, arguments) {
                (Callable::Function(function), None) => function,
                (Callable::Template(template), Some(arguments))
                    if !is_kernel || self.is_kernel_template(template)? =>
                {
                    match self.specialization(template, arguments) {
                        Err(soft @ Fail::IllFormed(_)) => {
                            rejection = Some(soft);
                            continue;
                        }
                        result => result?,
                    }
                }
                _ => continue,
            };
            if self.tu.signature_of(function).qualifiers == signature.qualifiers
                && self.takes(function, &signature.parameters)?
            {
                viable.push(function);
            }
        }
        match rejection.filter(|_| viable.is_empty()) {
            Some(rejection) => Err(rejection),
            None => Ok(viable),
        }
    }

    fn is_kernel_template(&mut self, template: TemplateId) -> Sem<bool> {
        let site = template::site(self.tu, template)?;
        Ok(function::flags_at(self.tu, site).contains(FunctionFlags::GLOBAL))
    }

    fn specialization(&mut self, template: TemplateId, arguments: &[NodeId]) -> Sem<FunctionId> {
        let instance = self.instance(template, arguments)?;
        let site = template::site(self.tu, template)?;
        template::constraints::require(self.tu, instance, site, self.pos)?;
        template::function::specialize(self.tu, instance, self.pos)
    }

    fn choose(&mut self, mut viable: Vec<FunctionId>, definition: Option<Pos>) -> Sem<Option<FunctionId>> {
        if viable.len() > 1 {
            for &function in &viable {
                function::redeclaration::gather(self.tu, function)?;
            }
            let tu = &*self.tu;
            let is_defined_there = |function: FunctionId| {
                let mut sites = tu.function_info[function].sites.iter();
                sites.any(|site| definition.is_some_and(|pos| site.declaration.span.contains(pos)))
            };
            let is_for_device = |function: FunctionId| {
                tu.functions[function].flags.intersects(FunctionFlags::DEVICE | FunctionFlags::GLOBAL)
            };
            let rank = |function| (is_defined_there(function), is_for_device(function));
            let best = viable.iter().map(|&function| rank(function)).max();
            viable.retain(|&function| Some(rank(function)) == best);
        }
        match viable[..] {
            [] | [_] => Ok(viable.pop()),
            [first, ..] => {
                unsupported!(
                    self.tu,
                    self.pos,
                    "which overload of {} host code uses cannot be told on the device",
                    first
                )
            }
        }
    }

    /// Whether the mangled parameters may be those of `function`.
    fn takes(&mut self, function: FunctionId, written: &[NodeId]) -> Sem<bool> {
        let parameters = self.tu.signature_of(function).parameters;
        let args = self.tu.functions[function].instance.map_or(&[][..], |instance| self.tu.args(instance.args));
        let fixed = written.iter().take_while(|&&node| !matches!(self.symbol[node], Node::Expansion(_))).count();
        if parameters.len() < fixed || fixed == written.len() && parameters.len() != fixed {
            return Ok(false);
        }
        for (&node, &ty) in written[..fixed].iter().zip(parameters) {
            // A parameter whose type is an array or a function only after substitution has decayed since.
            let is_bare = matches!(self.symbol[node], Node::TemplateParameter(index) if args.get(index).and_then(|arg| arg.as_type()).is_some_and(|own| self.tu.decayed(own) == ty));
            if !is_bare && !self.may_be(node, ty, args)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Compares as far as that needs no substitution, and without regard to qualifiers that a parameter could add.
    fn may_be(&mut self, node: NodeId, ty: Type, args: &[Arg]) -> Sem<bool> {
        Ok(match (&self.symbol[node], self.tu.kind(ty)) {
            _ if args.is_empty() => self
                .ty(node)
                .is_ok_and(|own| own.unqualified() == ty.unqualified() && (own == ty || self.tu.is_array(own))),
            (&Node::TemplateParameter(index), _) => {
                let own = args.get(index).and_then(|arg| arg.as_type());
                own.is_none_or(|own| {
                    self.tu.is_array(own) || self.tu.non_reference(own).unqualified() == ty.unqualified()
                })
            }
            (&Node::Qualified(inner, qualifiers), _) => {
                (ty.with(qualifiers) == ty || self.tu.is_function(ty))
                    && self.may_be(inner, ty.without(qualifiers), args)?
            }
            (&Node::Pointer(inner), TypeKind::Pointer(pointee)) => self.may_be(inner, pointee, args)?,
            (Node::Pointer(_), _) => false,
            (&Node::Fundamental(own), _) => own == ty.unqualified(),
            _ => true,
        })
    }
}
