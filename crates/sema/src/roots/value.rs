//! Non-type template arguments from the nodes of a mangled name.

use super::decode::Decoder;
use crate::lookup::Want;
use crate::prelude::*;
use crate::{class, consteval, init};
use cxx::demangle::{Node, NodeId};
use cxx::{Address, AddressBase, Member, MemberPointer};

impl<'a> Decoder<'_, 'a> {
    /// `declared` gives the type of the parameter, which Microsoft's names leave to it.
    pub fn value(&mut self, node: NodeId, declared: impl FnOnce(&mut Self) -> Sem<Type>) -> Sem<Arg> {
        let (ty, value) = if self.tu.target.host.is_microsofts() {
            let ty = self.own_type(node)?.map_or_else(|| declared(self), Ok)?.unqualified();
            (ty, self.value_of_type(node, ty)?)
        } else {
            self.constant(node)?
        };
        Ok(Arg::Value(ty, self.tu.intern_const(value)))
    }

    /// The number in a literal node.
    pub fn number(&mut self, node: NodeId) -> Sem<i128> {
        self.symbol.integer(node).map_or_else(|| self.unsupported("a number of an unknown form"), Ok)
    }

    pub fn constant(&mut self, node: NodeId) -> Sem<(Type, Const<'a>)> {
        match self.symbol[node] {
            Node::Literal { ty, value } => {
                let ty = self.ty(ty)?;
                match self.tu.kind(ty) {
                    _ if self.tu.int_format(ty).is_some() => {
                        Ok((ty, Const::Int(self.number(node).map(|value| self.tu.wrap(value, ty))?)))
                    }
                    TypeKind::Float(_) if let Ok(bits) = u128::from_str_radix(value, 16) => {
                        Ok((ty, Const::Float(bits)))
                    }
                    TypeKind::Nullptr | TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } => Ok((ty, Const::Null)),
                    _ => self.unsupported("a literal of this type"),
                }
            }
            Node::Entity(entity) => self.address(entity, false),
            Node::Expression("ad", ref operands) if let &[object] = &operands[..] => match self.symbol[object] {
                Node::Entity(entity) => self.address(entity, true),
                _ => self.subobject_address(object, true),
            },
            Node::Expression("tl", ref operands) if let Some((&ty, parts)) = operands.split_first() => {
                let ty = self.ty(ty)?;
                let value = self.aggregate(ty, parts)?;
                // Evaluation gives the value its canonical form.
                Ok((ty, consteval::evaluate(self.tu, self.tu.constant_expr(value, ty, self.pos))?))
            }
            _ => self.subobject_address(node, false),
        }
    }

    /// A pointer to the entity, or a reference.
    pub fn address(&mut self, node: NodeId, is_pointer: bool) -> Sem<(Type, Const<'a>)> {
        let (base, ty) = if let Some(function) = self.function_named(node)? {
            let ty = crate::function::full_type(self.tu, function, self.pos)?;
            match self.tu.class_of_method(function).filter(|_| self.tu.functions[function].kind == FunctionKind::Method)
            {
                Some(class) => return Ok(self.member_pointer(class, ty, Member::Function(function))),
                None => (AddressBase::Function(function), ty),
            }
        } else if let Some(variable) = self.variable(node)? {
            (AddressBase::Variable(variable), self.tu.variables[variable].ty)
        } else if let Some(Entity::Field(field)) = self.entity(node, Want::Any)? {
            return Ok(self.member_pointer(
                self.tu.fields[field].class,
                self.tu.fields[field].ty,
                Member::Field(field),
            ));
        } else {
            return self.missing(node);
        };
        let ty = if is_pointer { self.tu.pointer_to(ty) } else { self.tu.lvalue_reference_to(ty) };
        Ok((ty, Const::Address(self.tu.alloc(Address { base, path: &[], offset: 0 }))))
    }

    fn function_named(&mut self, node: NodeId) -> Sem<Option<FunctionId>> {
        match self.symbol[node] {
            Node::Specialization(..) => Ok(None),
            Node::Function { .. } => {
                self.function(node, None, false)?.map_or_else(|| self.missing(node), |function| Ok(Some(function)))
            }
            _ => self.function(node, None, false),
        }
    }

    pub fn member_pointer(&mut self, class: ClassId, member_type: Type, member: Member) -> (Type, Const<'a>) {
        let kind = TypeKind::MemberPointer { class: self.tu.classes[class].ty, member: member_type };
        (self.tu.intern_type(kind), Const::Member(self.tu.alloc(MemberPointer { member, conversions: &[] })))
    }

    fn part(&mut self, ty: Type, node: Option<NodeId>) -> Sem<Const<'a>> {
        match node.map(|node| (node, &self.symbol[node])) {
            Some((_, Node::Expression("tl", operands))) => self.aggregate(ty, operands.get(1..).unwrap_or_default()),
            Some((node, _)) if self.tu.target.host.is_microsofts() => self.value_of_type(node, ty),
            Some((node, _)) => {
                let (mangled, value) = self.constant(node)?;
                let is_array_wanted = self.tu.pointee(ty).is_some_and(|pointee| self.tu.is_array(pointee));
                Ok(self.first_element(mangled, value)?.filter(|_| !is_array_wanted).map_or(value, |(_, first)| first))
            }
            None if self.tu.is_class(ty) || self.tu.is_array(ty) => self.aggregate(ty, &[]),
            None => {
                let zero = init::value(self.tu, Env::at(ScopeId::GLOBAL), ty, self.pos)?;
                consteval::evaluate(self.tu, zero)
            }
        }
    }

    /// A union's value names its active member, unless that is the first and is zero.
    fn union(&mut self, class: ClassId, active: Option<NodeId>) -> Sem<Const<'a>> {
        let (field, value) = match active.map(|node| &self.symbol[node]) {
            Some(Node::Expression("di", operands)) if let &[name, value] = &operands[..] => {
                // An anonymous member goes by the name of its own first member.
                let named = self.field_named(self.tu.classes[class].ty, name)?;
                let mut path = class::fields::path_to(self.tu, named).into_iter();
                (path.find(|&field| self.tu.fields[field].class == class), Some(value))
            }
            _ => (class::fields(self.tu, class, self.pos)?.first().copied(), active),
        };
        let Some(field) = field else { return Ok(Const::Aggregate(&[])) };
        let value = self.part(self.tu.fields[field].ty, value)?;
        Ok(Const::Union(field, self.tu.alloc(value)))
    }

    /// A class's value is mangled member by member, whatever its constructors, and without trailing zeros.
    fn aggregate(&mut self, ty: Type, parts: &[NodeId]) -> Sem<Const<'a>> {
        let types: Vec<Type> = match self.tu.kind(ty) {
            TypeKind::Array(element, Some(length)) => vec![element; length as usize],
            TypeKind::Class(class) if self.tu.classes[class].is_union => {
                return self.union(class, parts.first().copied());
            }
            TypeKind::Class(class) => {
                let fields = class::fields(self.tu, class, self.pos)?.iter().map(|&field| self.tu.fields[field].ty);
                self.tu.classes[class].bases.iter().map(|base| self.tu.classes[base.class].ty).chain(fields).collect()
            }
            _ => return self.unsupported("a value of this type"),
        };
        let values = types.into_iter().enumerate().map(|(index, ty)| self.part(ty, parts.get(index).copied()));
        let values = values.collect::<Sem<Vec<_>>>()?;
        let values = self.tu.list(&values);
        Ok(if self.tu.is_array(ty) {
            Const::Array { elements: values, filler: None }
        } else {
            Const::Aggregate(values)
        })
    }
}
