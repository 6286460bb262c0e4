//! Types and templates from the nodes of a mangled name.

use super::{Host, Known};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::arguments::Binder;
use crate::template::{self, Written};
use crate::{class, enumeration, parsing};
use base::IdVec;
use cxx::Instance;
use cxx::demangle::{self, Bound, Id, Node, NodeId, Symbol};

pub(super) struct Decoder<'d, 'a> {
    pub tu: &'d mut Tu<'a>,
    pub host: &'d Host<'d>,
    pub known: &'d mut Known,
    pub symbol: &'d Symbol<'d>,
    pub fingerprints: IdVec<NodeId, u64>,
    /// Where errors are reported.
    pub pos: Pos,
}

impl<'d, 'a> Decoder<'d, 'a> {
    pub fn new(tu: &'d mut Tu<'a>, host: &'d Host<'d>, known: &'d mut Known, symbol: &'d Symbol<'d>, pos: Pos) -> Self {
        Decoder { tu, host, known, symbol, fingerprints: symbol.fingerprints(), pos }
    }

    pub fn unsupported<T>(&mut self, what: &'static str) -> Sem<T> {
        unsupported!(self.tu, self.pos, "host code instantiates this with {}, which is not supported", what)
    }

    pub fn ty(&mut self, node: NodeId) -> Sem<Type> {
        if let Some(&known) = self.known.get(&self.fingerprints[node]) {
            return Ok(known);
        }
        let ty = self.new_type(node)?;
        self.known.insert(self.fingerprints[node], ty);
        Ok(ty)
    }

    fn new_type(&mut self, node: NodeId) -> Sem<Type> {
        let kind = match self.symbol[node] {
            Node::Fundamental(ty) => return Ok(ty),
            Node::Qualified(inner, qualifiers) => return self.ty(inner).map(|ty| self.tu.qualified(ty, qualifiers)),
            Node::Name { .. } | Node::Specialization(..) => return self.named_type(node),
            Node::FunctionType(ref signature) => return self.function_type(signature),
            Node::Array(element, Bound::Number(length)) => {
                return self.ty(element).map(|ty| self.tu.array_of(ty, Some(length)));
            }
            Node::Array(element, Bound::Unknown) => return self.ty(element).map(|ty| self.tu.array_of(ty, None)),
            Node::Pointer(inner) => TypeKind::Pointer(self.ty(inner)?),
            Node::LvalueReference(inner) => TypeKind::LvalueReference(self.ty(inner)?),
            Node::RvalueReference(inner) => TypeKind::RvalueReference(self.ty(inner)?),
            Node::Complex(part) => TypeKind::Complex(self.ty(part)?),
            Node::Vector(element, Bound::Number(length)) => TypeKind::Vector(self.ty(element)?, length as u32),
            Node::MemberPointer { class, member } => {
                TypeKind::MemberPointer { class: self.ty(class)?, member: self.ty(member)? }
            }
            _ => return self.unsupported("a type of the host compiler's own"),
        };
        Ok(self.tu.intern_type(kind))
    }

    fn function_type(&mut self, written: &demangle::Signature) -> Sem<Type> {
        let result = written.result.map_or(Ok(Type::VOID), |result| self.ty(result))?;
        let parameters = written.parameters.iter().map(|&parameter| self.ty(parameter)).collect::<Sem<Vec<_>>>()?;
        let &demangle::Signature { variadic, qualifiers, ref_qualifier, noexcept, is_vectorcall, .. } = written;
        Ok(self.tu.function_type(Signature {
            variadic,
            qualifiers,
            ref_qualifier,
            noexcept,
            is_vectorcall,
            ..Signature::new(result, &parameters)
        }))
    }

    fn named_type(&mut self, node: NodeId) -> Sem<Type> {
        if let Some(arguments) = self.symbol.prelude_arguments(node, "lambda") {
            return self.closure(&arguments);
        }
        match self.host.local_types.get(&self.fingerprints[node]).map(Vec::as_slice) {
            Some([(marker, arguments)]) => {
                return Decoder::new(self.tu, self.host, self.known, marker, self.pos).local_type(arguments);
            }
            Some(_) => return self.unsupported("one of several local types that have one name in one function"),
            None => {}
        }
        match &self.symbol[node] {
            Node::Specialization(name, arguments) => {
                let Some(template) = self.template(*name)? else { return self.missing(*name) };
                let instance = self.instance(template, arguments)?;
                template::class_instance(self.tu, instance, self.pos)
            }
            &Node::Name { scope: Some(scope), id: Id::UnnamedType(number), .. } => self.unnamed_member(scope, number),
            Node::Name { id: Id::TypeOf(_), .. } => {
                let declared = match self.entity(node, Want::Any)? {
                    Some(Entity::Type(ty)) => ty,
                    Some(Entity::Field(field)) => self.tu.fields[field].ty,
                    Some(Entity::Variable(variable)) => self.tu.variables[variable].ty,
                    _ => return self.missing(node),
                };
                let inner = |&ty: &Type| self.tu.pointee(ty).or(self.tu.referent(ty)).or(self.tu.element(ty));
                Ok(std::iter::successors(Some(declared), inner).last().unwrap_or(declared).unqualified())
            }
            Node::Name { id: Id::Enumeration(_), .. } => match self.entity(node, Want::Any)? {
                Some(Entity::Value(Arg::Value(ty, _))) => Ok(ty),
                _ => self.missing(node),
            },
            Node::Name { id: Id::Closure(..), .. } => {
                self.unsupported("a lambda that stands in a declaration's type or template head")
            }
            _ if self.symbol.has_no_stable_name(node) => self.unsupported("a type that has no name"),
            &Node::Name { scope: Some(scope), id: Id::Identifier(name), .. } if self.is_function(scope) => {
                Ok(self.undefined_local_class(name))
            }
            _ => match self.entity(node, Want::Type)? {
                Some(Entity::Type(ty) | Entity::AlignedType(ty, _)) => Ok(ty),
                Some(Entity::Injected(class)) => Ok(self.tu.classes[class].ty),
                _ => self.missing(node),
            },
        }
    }

    /// `main` and a function with C linkage are spelled without parameters.
    pub fn is_function(&self, node: NodeId) -> bool {
        match self.symbol[node] {
            Node::Name { scope: None, id: Id::Identifier(text), .. } if self.namespace(Some(node)).is_none() => {
                let name = self.tu.intern(text);
                let is_type = |entry: &Entry| entry.kind.is_type();
                !crate::site::entries(self.tu, ScopeId::GLOBAL, name).iter().any(is_type)
                    && self.tu.outline.has_unmangled_function(name, &self.tu.session.names)
            }
            ref other => matches!(other, Node::Function { .. }),
        }
    }

    pub fn missing<T>(&mut self, node: NodeId) -> Sem<T> {
        let name = self.tu.intern(self.symbol.identifier(node).unwrap_or_default());
        fatal!(self.tu, self.pos, "host code instantiates this with {}, which device code does not declare", name)
    }

    fn unnamed_member(&mut self, scope: NodeId, number: usize) -> Sem<Type> {
        let outer = self.ty(scope)?;
        let Some(class) = self.tu.class_of(outer) else { return self.missing(scope) };
        let home = class::scope(self.tu, class, self.pos)?;
        let items = class::outline(self.tu, class).into_iter().flat_map(|outline| outline.items.iter());
        let mut unnamed = Vec::new();
        for (_, item) in items.filter(|(_, item)| !item.flags.intersects(ItemFlags::TYPEDEF | ItemFlags::TEMPLATE)) {
            let is_key =
                |&pos: &Pos| matches!(self.tu.token(pos).text, sym::STRUCT | sym::CLASS | sym::UNION | sym::ENUM);
            let mut head =
                (item.head..item.span.end).take_while(|&pos| self.tu.token(pos).kind == syntax::TokenKind::Keyword);
            unnamed.extend(
                head.find(is_key).filter(|&key| matches!(self.tu.token(key + 1).text, sym::L_BRACE | sym::COLON)),
            );
        }
        match unnamed.get(number) {
            Some(&key) => self.defined_at(Env::at(home), key),
            None => self.unsupported("a type that has no name"),
        }
    }

    /// The class or enumeration whose key is at `key`.
    pub fn defined_at(&mut self, env: Env, key: Pos) -> Sem<Type> {
        match parsing::type_specifier(self.tu, env.scope, key)? {
            ast::TypeSpec::Class(spec) => class::of_specifier(self.tu, env, spec),
            ast::TypeSpec::Enum(spec) => enumeration::of_specifier(self.tu, env, spec),
            _ => fatal!(self.tu, key, "expected a class or an enumeration"),
        }
    }

    /// `None` if `node` is no namespace of this pass.
    pub fn namespace(&self, node: Option<NodeId>) -> Option<NamespaceId> {
        let Some(node) = node else { return Some(NamespaceId::GLOBAL) };
        let Node::Name { scope, id: Id::Identifier(text), .. } = self.symbol[node] else { return None };
        let name = if text.starts_with("_GLOBAL__N") { sym::EMPTY } else { self.tu.intern(text) };
        let child = lookup::namespace::outline(self.tu, self.namespace(scope)?).children.get(&name)?;
        Some(NamespaceId::new(child.index()))
    }

    /// `None` for what has no name.
    pub fn plain_name(&self, id: &Id) -> Option<Name> {
        match id {
            Id::Identifier(text) | Id::Enumeration(text) | Id::TypeOf(text) => Some(self.tu.intern(text)),
            Id::Constructor => Some(sym::CONSTRUCTOR),
            Id::Destructor => Some(sym::DESTRUCTOR),
            Id::Conversion(_) => Some(sym::CONVERSION),
            Id::Operator(code) => Some(cxx::mangle::operator_named(code)?.0),
            _ => None,
        }
    }

    /// What the name stands for in its own scope, if this pass declares it.
    pub fn entity(&mut self, node: NodeId, want: Want) -> Sem<Option<Entity<'a>>> {
        let Node::Name { scope, ref id, .. } = self.symbol[node] else {
            return self.unsupported("a name of an unknown form");
        };
        let Some(name) = self.plain_name(id) else { return self.unsupported("a name of an unknown form") };
        let end = self.tu.tokens.end;
        if let Some(namespace) = self.namespace(scope) {
            let home = ScopeId::of_namespace(namespace);
            let entries = crate::site::entries(self.tu, home, name);
            // An inline namespace may have another entity of the name.
            let found =
                if entries.is_empty() { None } else { lookup::home::find(self.tu, home, entries, end, end, want)? };
            return Ok(found.map(|member| member.entity));
        }
        let Some(scope) = scope else { return Ok(None) };
        if matches!(self.symbol[scope], Node::Function { .. }) {
            return self.unsupported("something that is local to a host function");
        } else if self.is_absent(scope) {
            return Ok(None);
        }
        let outer = self.ty(scope)?;
        let Some(class) = self.tu.class_of(outer) else { return Ok(None) };
        Ok(lookup::member::find(self.tu, class, name, end, want)?.map(|member| member.entity))
    }

    /// Whether `node` is in a namespace, or is one, that only the host pass has.
    fn is_absent(&self, node: NodeId) -> bool {
        let Node::Name { scope, id: Id::Identifier(text), .. } = self.symbol[node] else { return false };
        match self.namespace(scope) {
            _ if self.host.local_types.contains_key(&self.fingerprints[node]) => false,
            Some(outer) => crate::site::entries(self.tu, ScopeId::of_namespace(outer), self.tu.intern(text)).is_empty(),
            None => scope.is_some_and(|scope| self.is_absent(scope)),
        }
    }

    pub fn template(&mut self, node: NodeId) -> Sem<Option<TemplateId>> {
        Ok(match self.entity(node, Want::Type)? {
            Some(Entity::Template(template)) => Some(template),
            Some(Entity::Injected(class)) => self.tu.classes[class].instance.map(|instance| instance.template),
            _ => None,
        })
    }

    /// The arguments of each parameter. `None` if they do not suit the parameters.
    fn grouped(&self, binder: &Binder, arguments: &[NodeId]) -> Option<Vec<Vec<NodeId>>> {
        if self.tu.target.host.is_microsofts() {
            return self.gathered(binder, arguments);
        }
        let group = |(parameter, &argument): (&ast::TemplateParameter, &NodeId)| match &self.symbol[argument] {
            Node::Pack(elements) => parameter.is_pack.then(|| elements.clone()),
            _ => (!parameter.is_pack).then(|| vec![argument]),
        };
        let groups = binder.parameters.iter().zip(arguments).map(group).collect::<Option<_>>();
        groups.filter(|_| binder.parameters.len() == arguments.len())
    }

    /// Arguments that do not suit `template` are a soft failure.
    pub fn instance(&mut self, template: TemplateId, arguments: &[NodeId]) -> Sem<Instance> {
        let mut binder = Binder::new(self.tu, template)?;
        let Some(groups) = self.grouped(&binder, arguments) else {
            return fail!(self.tu, self.pos, "{} has other parameters on the host", template);
        };
        for (parameter, group) in binder.parameters.iter().zip(groups) {
            let converted = group.iter().enumerate().map(|(index, &element)| self.argument(&binder, element, index));
            let elements = converted.collect::<Sem<SmallVec<[Arg; 4]>>>()?;
            binder.args.push(if parameter.is_pack { self.tu.pack(&elements) } else { elements[0] });
        }
        Ok(Instance { template, args: self.tu.intern_args(&binder.args) })
    }

    fn argument(&mut self, binder: &Binder<'a>, node: NodeId, element: usize) -> Sem<Arg> {
        let is_template = matches!(self.symbol[node], Node::Name { id: Id::Identifier(_), scope, .. } if !scope.is_some_and(|scope| self.is_function(scope)))
            && !self.known.contains_key(&self.fingerprints[node])
            && !self.host.local_types.contains_key(&self.fingerprints[node]);
        let arg = match () {
            _ if self.symbol.is_value(node) => self.value(node, |it| binder.declared_type(it.tu, element, it.pos))?,
            _ if is_template && let Some(template) = self.template(node)? => Arg::Template(template),
            _ => Arg::Type(self.ty(node)?),
        };
        let env = Env::at(binder.site.scope);
        let converted = binder.convert(self.tu, env, Written::Arg(arg), element, self.pos);
        if let (Err(Fail::IllFormed(_)), Arg::Value(ty, value)) = (converted, arg)
            && let Some((ty, first)) = self.first_element(ty, self.tu.constant(value))?
        {
            let first = Arg::Value(ty, self.tu.intern_const(first));
            return binder.convert(self.tu, env, Written::Arg(first), element, self.pos);
        }
        converted
    }

    pub fn variable(&mut self, node: NodeId) -> Sem<Option<VariableId>> {
        let Node::Specialization(name, arguments) = &self.symbol[node] else {
            return Ok(if let Some(Entity::Variable(variable)) = self.entity(node, Want::Any)? {
                Some(variable)
            } else {
                None
            });
        };
        let Some(Entity::Template(template)) = self.entity(*name, Want::Any)? else { return Ok(None) };
        let instance = self.instance(template, arguments)?;
        template::variable_instance(self.tu, instance, self.pos).map(Some)
    }
}
