//! Between the values of an evaluation and the constants that outlast it.

use super::machine::{Lifetime, Machine, Rules, Run, refuse};
use super::value::{Place, Root, Value};
use crate::class;
use cxx::*;
use std::rc::Rc;

impl<'a> Machine<'_, 'a> {
    pub fn constant_of(&mut self, expr: &'a Expr<'a>) -> Run<Const<'a>> {
        let value = self.block(|machine| {
            machine.full_expression(|machine| {
                if expr.is_glvalue() {
                    machine.place(expr).map(Value::Pointer)
                } else if machine.is_object_type(expr.ty) {
                    let object = machine.allocate(expr.ty, Lifetime::Block, Value::Indeterminate);
                    machine.initialize(object, expr)?;
                    machine.read(object)
                } else {
                    machine.value(expr)
                }
            })
        })?;
        self.finish(&value, expr.ty)
    }

    pub fn constant_initializer(&mut self, id: VariableId, initializer: &'a Expr<'a>) -> Run<Const<'a>> {
        let Variable { ty, storage, .. } = self.tu.variables[id];
        let is_static = storage != Storage::Automatic;
        self.subject = Some((id, if is_static { Value::Zero } else { Value::Indeterminate }));
        self.frame.extension = if is_static { Lifetime::Static } else { Lifetime::Block };
        let place = self.whole(Root::Variable(id), ty);
        self.full_expression(|machine| machine.initialize(place, initializer))?;
        let value = self.read(place)?;
        self.finish(&value, ty)
    }

    fn finish(&mut self, value: &Value<'a>, ty: Type) -> Run<Const<'a>> {
        if self.allocations > 0 {
            return refuse("it allocates memory that it does not free");
        }
        self.freeze(value, ty)
    }

    fn freeze(&mut self, value: &Value<'a>, ty: Type) -> Run<Const<'a>> {
        match (value, self.tu.kind(ty)) {
            (&Value::Int(value), _) => Ok(Const::Int(value)),
            (&Value::Float(bits), _) => Ok(Const::Float(bits)),
            (Value::Null, _) => Ok(Const::Null),
            (&Value::Pointer(place), _) => self.freeze_place(place),
            (Value::Member(pointer), _) => Ok(Const::Member(pointer)),
            (_, TypeKind::Void) => Ok(Const::Indeterminate),
            (Value::Dead, _) => refuse("part of its result is outside its lifetime"),
            (_, TypeKind::Array(element, length)) => self.freeze_array(value, element, length.unwrap_or(0) as usize),
            (_, TypeKind::Class(class)) => self.freeze_class(value, class),
            (Value::Parts(parts), TypeKind::Complex(part) | TypeKind::Vector(part, _)) => {
                let parts = parts.iter().map(|value| self.freeze(value, part)).collect::<Run<Vec<_>>>()?;
                Ok(Const::Aggregate(self.tu.arena.alloc_slice_copy(&parts)))
            }
            (Value::Zero, _) if self.tu.is_scalar(ty) => self.freeze(&self.zero(ty), ty),
            _ if self.rules == Rules::StaticData => Ok(Const::Indeterminate),
            _ => refuse("part of its result is uninitialised"),
        }
    }

    /// The filler is the last element, and stands for as many as it can.
    fn freeze_array(&mut self, value: &Value<'a>, element: Type, length: usize) -> Run<Const<'a>> {
        let stored = if let Value::Array(elements) = value { elements.first.len() } else { 0 };
        let distinct = length.min(stored + 1);
        let mut elements =
            (0..distinct).map(|index| self.freeze(value.part(index), element)).collect::<Run<Vec<_>>>()?;
        let filler = elements.pop();
        while filler.is_some() && elements.last() == filler.as_ref() {
            elements.pop();
        }
        let arena = self.tu.arena;
        Ok(Const::Array {
            elements: arena.alloc_slice_copy(&elements),
            filler: filler.map(|filler| &*arena.alloc(filler)),
        })
    }

    /// A union with no active member is an aggregate of nothing.
    fn freeze_class(&mut self, value: &Value<'a>, class: ClassId) -> Run<Const<'a>> {
        let fields = class::fields(self.tu, class, self.pos)?;
        let Class { bases, is_union, .. } = self.tu.classes[class];
        if is_union {
            let (field, member) = match (value, self.first_member(class)) {
                (Value::Union(field, member), _) => (*field, &**member),
                (Value::Zero, Some(first)) => (first, value),
                _ => return Ok(Const::Aggregate(&[])),
            };
            let member = self.freeze(member, self.tu.fields[field].ty)?;
            return Ok(Const::Union(field, self.tu.arena.alloc(member)));
        }
        if bases.iter().any(|base| base.is_virtual) {
            return refuse("its result has a virtual base");
        }
        let mut parts = Vec::with_capacity(bases.len() + fields.len());
        for base in bases {
            parts.push(self.freeze(value.part(parts.len()), self.tu.classes[base.class].ty)?);
        }
        for &field in fields {
            let part = if self.is_padding(field) { &Value::Zero } else { value.part(parts.len()) };
            parts.push(self.freeze(part, self.tu.fields[field].ty)?);
        }
        Ok(Const::Aggregate(self.tu.arena.alloc_slice_copy(&parts)))
    }

    /// The end of an object that is in no array has a last step `Element(1)`.
    fn freeze_place(&mut self, place: Place) -> Run<Const<'a>> {
        let base = match place.root {
            Root::Variable(id) if !matches!(self.tu.variables[id].storage, Storage::Automatic | Storage::Thread) => {
                AddressBase::Variable(id)
            }
            Root::Function(id) => AddressBase::Function(id),
            Root::String(id) => AddressBase::String(id),
            Root::Absolute if self.rules == Rules::StaticData => AddressBase::Absolute,
            Root::Object { .. } => AddressBase::Variable(self.static_temporary(place.root)?),
            _ => return refuse("its result refers to an object with no fixed address"),
        };
        let links = std::iter::successors(self.enclosing(place), |&(outer, _)| self.enclosing(outer));
        let mut path: Vec<Step> = links.map(|(_, step)| step).collect();
        path.reverse();
        if self.path(place).hops.is_none() {
            path.clear();
        } else if place.is_past_end && !matches!(path.last(), Some(Step::Element(_))) {
            path.push(Step::Element(1));
        }
        let offset = self.byte_offset(place)?;
        Ok(Const::Address(self.tu.arena.alloc(Address { base, path: self.tu.arena.alloc_slice_copy(&path), offset })))
    }

    fn static_temporary(&mut self, root: Root) -> Run<VariableId> {
        let owner = self.subject.as_ref().map(|subject| subject.0);
        let (Some(owner), Some(object)) =
            (owner, self.object(root).filter(|object| object.lifetime == Lifetime::Static))
        else {
            return refuse("its result refers to a temporary or a local variable");
        };
        if let Some(known) = object.variable {
            return Ok(known);
        }
        let (ty, value) = (object.ty, object.value.clone());
        let Variable { storage, pos, .. } = self.tu.variables[owner];
        let id = super::unnamed_object(self.tu, ty, storage, pos);
        self.object(root).expect("it was there").variable = Some(id);
        self.tu.variables[id].value = Some(self.freeze(&value, ty)?);
        Ok(id)
    }

    pub fn thaw(&mut self, constant: Const<'a>, ty: Type) -> Run<Value<'a>> {
        Ok(match constant {
            Const::Indeterminate => Value::Indeterminate,
            Const::Int(value) => Value::Int(value),
            Const::Float(bits) => Value::Float(bits),
            Const::Null => Value::Null,
            Const::Address(address) => {
                Value::Pointer(self.thaw_address(address, self.tu.pointee(ty).unwrap_or(self.tu.non_reference(ty)))?)
            }
            Const::Member(pointer) => Value::Member(pointer),
            Const::Aggregate([]) => Value::Indeterminate,
            Const::Aggregate(parts) => {
                let parts = parts.iter().enumerate().map(|(index, &part)| self.thaw(part, self.part_type(ty, index)));
                Value::Parts(parts.collect::<Run<_>>()?)
            }
            Const::Array { elements, filler } => {
                let element = self.part_type(ty, 0);
                let first = elements.iter().map(|&value| self.thaw(value, element)).collect::<Run<_>>()?;
                Value::array(first, filler.map_or(Ok(Value::Zero), |&filler| self.thaw(filler, element))?)
            }
            Const::Union(field, &member) => Value::Union(field, Rc::new(self.thaw(member, self.tu.fields[field].ty)?)),
        })
    }

    fn part_type(&self, whole: Type, index: usize) -> Type {
        match self.tu.kind(whole) {
            TypeKind::Array(part, _) | TypeKind::Complex(part) | TypeKind::Vector(part, _) => part,
            TypeKind::Class(class) => {
                let Class { bases, fields, .. } = self.tu.classes[class];
                let field = || self.tu.fields[fields[index - bases.len()]].ty;
                bases.get(index).map_or_else(field, |base| self.tu.classes[base.class].ty)
            }
            _ => whole,
        }
    }

    pub fn thaw_address(&mut self, address: &Address, ty: Type) -> Run<Place> {
        let (root, whole) = match address.base {
            AddressBase::Variable(id) => (Root::Variable(id), self.tu.variables[id].ty),
            AddressBase::Function(id) => (Root::Function(id), Type::VOID),
            AddressBase::String(id) => (Root::String(id), self.tu.strings[id].ty),
            AddressBase::Absolute => return Ok(self.at_bytes(Root::Absolute, ty, address.offset)),
        };
        if address.path.is_empty() && address.offset != 0 {
            return Ok(self.at_bytes(root, ty, address.offset));
        }
        let whole = self.whole(root, whole);
        address.path.iter().try_fold(whole, |place, &step| match (step, self.tu.kind(self.type_at(place))) {
            (Step::Element(index), TypeKind::Array(..)) => self.element(place, index.into()),
            (Step::Element(_), TypeKind::Complex(_) | TypeKind::Vector(..)) => self.subobject(place, step),
            (Step::Element(_), _) => Ok(Place { is_past_end: true, ..place }),
            _ => self.subobject(place, step),
        })
    }
}
