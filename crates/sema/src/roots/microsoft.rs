//! Template arguments as Microsoft's names have them: packs are spread out, and values lack their types.

use super::decode::Decoder;
use crate::prelude::*;
use crate::template::arguments::Binder;
use crate::{class, layout};
use cxx::Member;
use cxx::demangle::{Node, NodeId};

impl<'a> Decoder<'_, 'a> {
    /// As [`Self::grouped`].
    pub fn gathered(&self, binder: &Binder, mut arguments: &[NodeId]) -> Option<Vec<Vec<NodeId>>> {
        let (symbol, mut groups) = (self.symbol, Vec::new());
        for (index, parameter) in binder.parameters.iter().enumerate() {
            let later = &binder.parameters[index + 1..];
            let is_value = matches!(parameter.kind, ast::TemplateParameterKind::Value(_));
            let is_element = |&&node: &&NodeId| match symbol[node] {
                Node::Pack(_) | Node::PackBoundary => false,
                _ => symbol.is_value(node) == is_value,
            };
            let length = match arguments.first().map(|&first| &symbol[first]) {
                Some(Node::Pack(_)) if parameter.is_pack => 1,
                // A boundary stands only between packs that follow each other. Each other parameter takes one at least.
                _ if parameter.is_pack => {
                    arguments.iter().take_while(is_element).count().min(arguments.len().checked_sub(later.len())?)
                }
                _ => 1,
            };
            let (own, rest) = arguments.split_at_checked(length)?;
            groups.push(own.iter().filter(is_element).copied().collect::<Vec<_>>());
            arguments =
                if rest.first().is_some_and(|&next| symbol[next] == Node::PackBoundary) { &rest[1..] } else { rest };
        }
        let fits = |(parameter, group): (&ast::TemplateParameter, &Vec<NodeId>)| parameter.is_pack || group.len() == 1;
        (arguments.is_empty() && binder.parameters.iter().zip(&groups).all(fits)).then_some(groups)
    }

    /// The type that a value says of itself, as it does for a parameter that is `auto` or a class.
    pub fn own_type(&mut self, node: NodeId) -> Sem<Option<Type>> {
        match &self.symbol[node] {
            Node::Expression("cv" | "tl", operands) => operands.first().map(|&ty| self.ty(ty)).transpose(),
            _ => Ok(None),
        }
    }

    pub fn value_of_type(&mut self, node: NodeId, ty: Type) -> Sem<Const<'a>> {
        Ok(match (&self.symbol[node], self.tu.kind(ty)) {
            (Node::Expression("cv", operands), _) => self.value_of_type(operands[1], ty)?,
            (Node::Expression("tl", _), _) => self.constant(node)?.1,
            (Node::Expression("vc", _), _) => return self.unsupported("a pointer to a virtual function"),
            (Node::Expression("mn", operands), _) => {
                let class = self.ty(operands[0])?;
                self.field_named(class, operands[1]).map(|field| self.pointer_to_field(field))?
            }
            (Node::Integer(_) | Node::Expression("mp", _), TypeKind::MemberPointer { class, member }) => {
                match self.tu.class_of(class).filter(|_| !self.tu.is_function(member)) {
                    Some(class) => self.data_member(node, ty, class, member)?,
                    None => Const::Null,
                }
            }
            (&Node::Integer(bits), TypeKind::Float(_)) => {
                Const::Float(bits as u128 & u128::MAX >> (128 - 8 * self.tu.size_of(ty)))
            }
            (Node::Integer(_), TypeKind::Nullptr | TypeKind::Pointer(_)) => Const::Null,
            (&Node::Integer(value), _) if self.tu.int_format(ty).is_some() => Const::Int(self.tu.wrap(value, ty)),
            (Node::Integer(_), _) => return fail!(self.tu, self.pos, "the host's argument is no {}", ty),
            (other, _) => {
                let is_pointer = !self.tu.is_reference(ty);
                let (own, address) = match *other {
                    Node::Entity(entity) => self.address(entity, is_pointer)?,
                    _ => self.subobject_address(node, is_pointer)?,
                };
                let is_array_wanted = self.tu.pointee(ty).is_some_and(|pointee| self.tu.is_array(pointee));
                self.first_element(own, address)?.filter(|_| !is_array_wanted).map_or(address, |(_, first)| first)
            }
        })
    }

    fn pointer_to_field(&mut self, field: FieldId) -> Const<'a> {
        self.member_pointer(self.tu.fields[field].class, self.tu.fields[field].ty, Member::Field(field)).1
    }

    /// From its offset.
    fn data_member(&mut self, node: NodeId, pointer: Type, class: ClassId, member: Type) -> Sem<Const<'a>> {
        layout::of_type(self.tu, pointer, self.pos)?;
        let form = self.tu.microsoft_member_pointer(pointer).filter(|form| form.words == 1);
        let offset = match &self.symbol[node] {
            Node::Expression(_, words) if self.symbol.integer(words[words.len() - 1]) == Some(0) => {
                self.number(words[0])?
            }
            &Node::Integer(offset) if form.is_some_and(|form| offset != form.null.into()) => offset,
            _ => return Ok(Const::Null),
        };
        layout::of_class(self.tu, class, self.pos)?;
        let origin = self.tu.microsoft_member_pointer(pointer).map_or(0, |form| form.origin);
        match field_at(self.tu, class, (offset + i128::from(origin)) as u64, member) {
            Some(field) => Ok(self.pointer_to_field(field)),
            None => self.unsupported("a pointer to a member that device code has at another place"),
        }
    }
}

fn field_at(tu: &Tu, class: ClassId, offset: u64, ty: Type) -> Option<FieldId> {
    tu.classes[class].fields.iter().find_map(|&field| {
        let within = offset.checked_sub(tu.field_offset(field))?;
        match class::fields::anonymous_class(tu, field) {
            Some(inner) => field_at(tu, inner, within, ty),
            None => (within == 0 && tu.fields[field].ty.unqualified() == ty.unqualified()).then_some(field),
        }
    })
}
