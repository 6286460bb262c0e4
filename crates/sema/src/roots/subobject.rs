//! Pointers and references to subobjects. g++ mangles the members and indices on the way, and clang an offset.

use super::decode::Decoder;
use crate::class::{self, hierarchy};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::{consteval, expr, layout};
use cxx::demangle::{Node, NodeId};

impl<'a> Decoder<'_, 'a> {
    /// A pointer to the subobject, or a reference.
    pub fn subobject_address(&mut self, node: NodeId, is_pointer: bool) -> Sem<(Type, Const<'a>)> {
        let object = self.object(node)?;
        let pointer = self.tu.address_of(object);
        let ty = if is_pointer { pointer.ty } else { self.tu.lvalue_reference_to(object.ty) };
        Ok((ty, consteval::evaluate(self.tu, pointer)?))
    }

    /// g++ mangles a pointer to an array's first element as one to the array. `None` for any other value.
    pub fn first_element(&mut self, ty: Type, pointer: Const<'a>) -> Sem<Option<(Type, Const<'a>)>> {
        if pointer == Const::Null || !self.tu.pointee(ty).is_some_and(|array| self.tu.is_array(array)) {
            return Ok(None);
        }
        let array = self.tu.dereference(self.tu.constant_expr(pointer, ty, self.pos), self.pos);
        let first = self.tu.rvalue(array);
        Ok(Some((first.ty, consteval::evaluate(self.tu, first)?)))
    }

    fn object(&mut self, node: NodeId) -> Sem<&'a Expr<'a>> {
        match self.symbol[node] {
            Node::Entity(entity) => match self.variable(entity)? {
                Some(variable) => Ok(self.tu.variable_expr(variable, self.pos)),
                None => self.missing(entity),
            },
            Node::Expression("dt", ref operands) if let &[outer, member] = &operands[..] => {
                let outer = self.object(outer)?;
                if let Some(base) = self.base_named(outer, member) {
                    return Ok(base);
                }
                let field = self.field_named(outer.ty, member)?;
                expr::member::field(self.tu, outer, field, self.pos)
            }
            Node::Expression("ix", ref operands) if let &[array, index] = &operands[..] => {
                let (array, index) = (self.object(array)?, self.number(index)?);
                Ok(self.element(array, index))
            }
            Node::Expression("so", ref operands) if let &[ty, whole, offset] = &operands[..] => {
                let (ty, whole, offset) = (self.ty(ty)?, self.object(whole)?, self.number(offset)?);
                let found = self.part_at(whole, ty.unqualified(), offset as u64)?;
                found.map_or_else(|| self.unsupported("an address past the end of an object"), Ok)
            }
            _ => self.unsupported("an address of an unknown form"),
        }
    }

    /// Microsoft's names have the bases on the way too.
    fn base_named(&mut self, outer: &'a Expr<'a>, name: NodeId) -> Option<&'a Expr<'a>> {
        let (class, name) = (self.tu.class_of(outer.ty)?, self.tu.intern(self.symbol.identifier(name)?));
        let index =
            self.tu.classes[class].bases.iter().position(|base| self.tu.classes[base.class].name == Some(name))?;
        self.tu.target.host.is_microsofts().then(|| hierarchy::to_direct_base(self.tu, outer, (class, index as u32)))
    }

    pub fn field_named(&mut self, ty: Type, name: NodeId) -> Sem<FieldId> {
        let (Some(class), Some(text)) = (self.tu.class_of(ty), self.symbol.identifier(name)) else {
            return self.missing(name);
        };
        let (spelled, end) = (self.tu.intern(text), self.tu.tokens.end);
        match lookup::member::find(self.tu, class, spelled, end, Want::Any)?.map(|member| member.entity) {
            Some(Entity::Field(field)) => Ok(field),
            _ => self.missing(name),
        }
    }

    fn element(&mut self, array: &'a Expr<'a>, index: i128) -> &'a Expr<'a> {
        let index = self.tu.int(index, self.tu.ptrdiff_type(), self.pos);
        self.tu.array_element(array, index)
    }

    /// The subobject of type `wanted` that starts `offset` bytes into `outer`.
    fn part_at(&mut self, outer: &'a Expr<'a>, wanted: Type, offset: u64) -> Sem<Option<&'a Expr<'a>>> {
        if offset == 0 && outer.ty.unqualified() == wanted {
            return Ok(Some(outer));
        }
        layout::of_type(self.tu, outer.ty, self.pos)?;
        let mut parts = Vec::new();
        if let Some(element) = self.tu.element(outer.ty) {
            let size = self.tu.size_of(element).max(1);
            parts.push((self.element(outer, (offset / size).into()), offset - offset % size));
        } else if let Some(class) = self.tu.class_of(outer.ty).filter(|_| offset < self.tu.size_of(outer.ty)) {
            for (index, start) in (0..).zip(self.tu.layout(class).base_offsets.clone()) {
                parts.push((hierarchy::to_direct_base(self.tu, outer, (class, index)), start));
            }
            for &field in class::fields(self.tu, class, self.pos)? {
                parts.push((expr::member::field(self.tu, outer, field, self.pos)?, self.tu.field_offset(field)));
            }
        }
        for (part, start) in parts.into_iter().rev().filter(|&(_, start)| start <= offset) {
            if let Some(found) = self.part_at(part, wanted, offset - start)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
