//! Allocation that ends within the evaluation.

use super::expression::referent;
use super::machine::{Lifetime, Machine, Run, Stop, refuse};
use super::value::{Place, Root, Value};
use cxx::*;

impl<'a> Machine<'_, 'a> {
    /// Whether an allocation or deallocation function is one of the standard's.
    pub fn is_standard_allocation(&self, function: FunctionId) -> bool {
        let Function { parent, instance, .. } = self.tu.functions[function];
        let is_standard = |&ty: &Type| match self.tu.kind(self.tu.non_reference(ty)) {
            TypeKind::Class(class) => self.tu.classes[class].name.is_some_and(|name| self.tu.text(name) == "nothrow_t"),
            TypeKind::Enum(id) => self.tu.enums[id].name.is_some_and(|name| self.tu.text(name) == "align_val_t"),
            _ => ty == self.tu.size_type() || self.tu.pointee(ty) == Some(Type::VOID),
        };
        parent == Parent::Namespace(NamespaceId::GLOBAL)
            && instance.is_none()
            && self.tu.signature_of(function).parameters.iter().all(is_standard)
    }

    pub fn new_expression(&mut self, new: &'a New<'a>) -> Run<Value<'a>> {
        if !self.is_standard_allocation(new.allocator) {
            return Err(Stop::Function(new.allocator, "is not a standard allocation function"));
        }
        let count = new.count.map(|count| self.int(count)).transpose()?;
        let ty = match count {
            Some(count @ ..=0xffff_ffff) => self.tu.array_of(new.allocated, Some(count as u64)),
            Some(_) => return refuse("it allocates an array of an invalid length"),
            None => new.allocated,
        };
        let place = match new.arguments {
            [address] if self.tu.is_pointer(address.ty) => {
                let storage = referent(self.value(address)?)?;
                let first = self.cast_from_void(storage, new.allocated)?;
                let array = self.enclosing(first).map(|(array, _)| array).filter(|&array| self.type_at(array) == ty);
                if count.is_none() {
                    first
                } else {
                    array.ok_or(Stop::Refused("it places an array in other storage"))?
                }
            }
            _ => {
                self.allocations += 1;
                self.allocate(ty, if count.is_some() { Lifetime::NewArray } else { Lifetime::New }, Value::Dead)
            }
        };
        self.store(place, Value::Indeterminate)?;
        self.initialize(place, new.initializer)?;
        Ok(Value::Pointer(if count.is_some() { self.element(place, 0)? } else { place }))
    }

    pub fn delete_expression(&mut self, delete: &'a Delete<'a>) -> Run<()> {
        let Value::Pointer(mut place) = self.value(delete.pointer)? else { return Ok(()) };
        if !self.is_standard_allocation(delete.deallocator) {
            return Err(Stop::Function(delete.deallocator, "is not a standard deallocation function"));
        }
        if delete.is_virtual {
            place = self.dynamic_chain(place)?.pop().unwrap_or(place);
        } else if let (true, Some((array, Step::Element(0)))) = (delete.is_array, self.enclosing(place)) {
            place = array;
        }
        let expected = if delete.is_array { Lifetime::NewArray } else { Lifetime::New };
        if self.enclosing(place).is_some() || self.object(place.root).is_none_or(|object| object.lifetime != expected) {
            return refuse("it deletes what the matching new-expression did not create");
        }
        self.run_destructors(place)?;
        self.release(place.root);
        self.allocations -= 1;
        Ok(())
    }

    /// Storage for `std::allocator`. It gets its type from the cast that follows.
    pub fn operator_new(&mut self, size: &'a Expr<'a>) -> Run<Value<'a>> {
        let size = self.int(size)? as u64;
        self.allocations += 1;
        let nothing = Value::array(Vec::new(), Value::Dead);
        Ok(Value::Pointer(self.allocate(Type::VOID, Lifetime::Allocated(size), nothing)))
    }

    pub fn operator_delete(&mut self, pointer: &'a Expr<'a>) -> Run<Value<'a>> {
        if let Value::Pointer(place) = self.value(pointer)? {
            if !self.object(place.root).is_some_and(|object| matches!(object.lifetime, Lifetime::Allocated(_))) {
                return refuse("it frees what was not allocated");
            }
            self.release(place.root);
            self.allocations -= 1;
        }
        Ok(Value::Indeterminate)
    }

    pub fn cast_from_void(&mut self, place: Place, ty: Type) -> Run<Place> {
        let actual = self.type_at(place);
        if actual.unqualified() == ty.unqualified() {
            return Ok(place);
        }
        match self.object(place.root).map(|object| object.lifetime) {
            Some(Lifetime::Allocated(size)) if actual.is_void() => {
                let length = size / self.size_of(ty)?.max(1) as u64;
                let array = self.tu.array_of(ty, Some(length));
                let array = self.whole(place.root, array);
                self.element(array, 0)
            }
            _ if matches!(place.root, Root::Unknown(_)) => Ok(self.whole(Root::Unknown(None), ty)),
            _ => self.reinterpret_place(place, ty),
        }
    }
}
