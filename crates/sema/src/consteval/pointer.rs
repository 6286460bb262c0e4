//! Naming subobjects, and arithmetic on pointers and pointers to members.

use super::machine::{Machine, Rules, Run, refuse};
use super::value::{Hop, Link, Path, PathId, Place, Root, Value};
use crate::{class, layout};
use cxx::*;
use std::cmp::Ordering;

impl<'a> Machine<'_, 'a> {
    #[inline]
    pub fn path(&self, place: Place) -> &Path<'a> {
        &self.tu.consteval.paths.all[place.path]
    }

    pub fn type_at(&self, place: Place) -> Type {
        self.path(place).ty
    }

    fn add_path(&mut self, path: Path<'a>) -> PathId {
        let id = self.tu.consteval.paths.all.push(path);
        self.tu.consteval.paths.known.insert(path.link, id);
        id
    }

    fn starting_place(&mut self, root: Root, link: Link, ty: Type, hops: Option<&'a [Hop]>) -> Place {
        let known = self.tu.consteval.paths.known.get(&link).copied();
        let path = known.unwrap_or_else(|| self.add_path(Path { link, ty, hops, is_mutable: false }));
        Place { root, path, is_past_end: false }
    }

    pub fn whole(&mut self, root: Root, ty: Type) -> Place {
        self.starting_place(root, Link::Whole(ty), ty, Some(&[]))
    }

    pub fn at_bytes(&mut self, root: Root, ty: Type, offset: i64) -> Place {
        self.starting_place(root, Link::Bytes(ty, offset), ty, None)
    }

    pub fn subobject(&mut self, outer: Place, step: Step) -> Run<Place> {
        if outer.is_past_end {
            return refuse("it uses a part of what is past the end of an object");
        }
        let link = Link::Step(outer.path, step);
        if let Some(&path) = self.tu.consteval.paths.known.get(&link) {
            return Ok(Place { path, ..outer });
        }
        let Path { ty: outer_ty, hops, is_mutable, .. } = *self.path(outer);
        let (ty, hop) = self.describe_step(outer_ty, step)?;
        let hops = hops.map(|hops| &*self.tu.arena.alloc_slice_copy(&[hops, &[hop]].concat()));
        let is_mutable = is_mutable || matches!(step, Step::Field(field) if self.tu.fields[field].is_mutable);
        Ok(Place { path: self.add_path(Path { link, ty, hops, is_mutable }), ..outer })
    }

    fn describe_step(&mut self, outer: Type, step: Step) -> Run<(Type, Hop)> {
        match (self.tu.kind(outer), step) {
            (TypeKind::Array(element, _), Step::Element(index)) => Ok((element, Hop::Element(index))),
            (TypeKind::Complex(part), Step::Element(index @ ..2)) => {
                Ok((part, Hop::Part { index: index as u32, count: 2 }))
            }
            (TypeKind::Vector(part, count), Step::Element(index)) if index < count.into() => {
                Ok((part, Hop::Part { index: index as u32, count }))
            }
            (TypeKind::Class(id), Step::Base(_) | Step::Field(_)) => {
                let fields = class::fields(self.tu, id, self.pos)?;
                let Class { bases, is_union, .. } = self.tu.classes[id];
                let count = (bases.len() + fields.len()) as u32;
                match step {
                    Step::Base(index) if (index as usize) < bases.len() => {
                        Ok((self.tu.classes[bases[index as usize].class].ty, Hop::Part { index, count }))
                    }
                    Step::Field(field) if self.tu.fields[field].class == id => {
                        let Field { ty, index, .. } = self.tu.fields[field];
                        let member = Hop::Member { field, is_first: self.first_member(id) == Some(field) };
                        Ok((ty, if is_union { member } else { Hop::Part { index: bases.len() as u32 + index, count } }))
                    }
                    _ => refuse("it uses an object as if it had another type"),
                }
            }
            _ => refuse("it uses a part that the object does not have"),
        }
    }

    /// The member that zero-initialising a union activates.
    pub fn first_member(&self, union: ClassId) -> Option<FieldId> {
        self.tu.classes[union].fields.iter().copied().find(|&field| !self.is_padding(field))
    }

    pub fn is_padding(&self, field: FieldId) -> bool {
        self.tu.fields[field].name.is_none() && self.tu.fields[field].bit_width.is_some()
    }

    /// The object that directly holds this one, and how.
    pub fn enclosing(&self, place: Place) -> Option<(Place, Step)> {
        let Link::Step(path, step) = self.path(place).link else { return None };
        Some((Place { root: place.root, path, is_past_end: false }, step))
    }

    /// The object that this one is a direct base of.
    pub fn derived_object(&self, place: Place) -> Option<Place> {
        self.enclosing(place).filter(|(_, step)| matches!(step, Step::Base(_))).map(|(derived, _)| derived)
    }

    pub fn cast_to_base(&mut self, place: Place, index: u32) -> Run<Place> {
        let class = self.tu.class_of(self.type_at(place));
        let base = class.and_then(|class| self.tu.classes[class].bases.get(index as usize));
        if base.is_some_and(|base| base.is_virtual) && self.derived_object(place).is_some() {
            return refuse("it converts a base to its virtual base");
        }
        self.subobject(place, Step::Base(index))
    }

    pub fn cast_to_derived(&mut self, place: Place, derived: Type) -> Run<Place> {
        match self.derived_object(place) {
            Some(outer) if self.type_at(outer).unqualified() == derived.unqualified() => Ok(outer),
            None if matches!(place.root, Root::Unknown(_)) => Ok(self.whole(Root::Unknown(None), derived)),
            _ => refuse("it casts an object to a class that it is no base of"),
        }
    }

    pub fn byte_offset(&mut self, place: Place) -> Run<i64> {
        let Path { link, ty, .. } = *self.path(place);
        let start = match link {
            Link::Whole(_) => 0,
            Link::Bytes(_, offset) => offset,
            Link::Step(path, step) => {
                let outer = Place { path, is_past_end: false, ..place };
                let within = match step {
                    Step::Element(index) => return Ok(self.byte_offset(outer)? + self.size_of(ty)? * index as i64),
                    Step::Field(field) => layout::field_offset(self.tu, field, self.pos)?,
                    Step::Base(index) => {
                        let class = self.tu.class_of(self.type_at(outer)).expect("only a class has bases");
                        layout::of_class(self.tu, class, self.pos)?;
                        self.tu.layout(class).base_offsets[index as usize]
                    }
                };
                self.byte_offset(outer)? + within as i64
            }
        };
        Ok(if place.is_past_end { start + self.size_of(ty)? } else { start })
    }

    pub fn size_of(&mut self, ty: Type) -> Run<i64> {
        if ty.is_void() {
            return Ok(1);
        }
        Ok(layout::size_and_align(self.tu, ty, self.pos)?.0 as i64)
    }

    /// The array that a place is in, or the place itself as an array of one, and the index.
    fn array_position(&self, place: Place) -> (Place, u64) {
        match self.enclosing(place) {
            Some((array, Step::Element(index))) if self.tu.is_array(self.type_at(array)) => (array, index),
            _ => (Place { is_past_end: false, ..place }, place.is_past_end.into()),
        }
    }

    /// An element, or the end.
    pub fn element(&mut self, array: Place, index: i128) -> Run<Place> {
        let TypeKind::Array(_, length) = self.tu.kind(self.type_at(array)) else {
            return refuse("it uses an object as an array");
        };
        match u64::try_from(index) {
            Ok(index) if length.is_none_or(|length| index <= length) => {
                Ok(Place { is_past_end: Some(index) == length, ..self.subobject(array, Step::Element(index))? })
            }
            _ => refuse("a pointer leaves the bounds of its array"),
        }
    }

    pub fn advance(&mut self, place: Place, by: i128) -> Run<Place> {
        if let Link::Bytes(ty, offset) = self.path(place).link {
            let offset = offset.wrapping_add(self.size_of(ty)?.wrapping_mul(by as i64));
            return Ok(self.at_bytes(place.root, ty, offset));
        }
        let (array, index) = self.array_position(place);
        match by.saturating_add(index.into()) {
            index if array.path != place.path => self.element(array, index),
            index @ (0 | 1) => Ok(Place { is_past_end: index == 1, ..place }),
            _ => refuse("a pointer leaves the bounds of its object"),
        }
    }

    pub fn offset_pointer(&mut self, pointer: Value<'a>, by: i128) -> Run<Value<'a>> {
        match pointer {
            _ if by == 0 => Ok(pointer),
            Value::Pointer(place) => self.advance(place, by).map(Value::Pointer),
            _ => refuse("it does arithmetic on a null pointer"),
        }
    }

    pub fn pointer_difference(&mut self, left: Value, right: Value, pointee: Type) -> Run<i128> {
        match (left, right) {
            (Value::Null, Value::Null) => return Ok(0),
            (Value::Pointer(left), Value::Null) if left.root == Root::Absolute => {
                return Ok((self.byte_offset(left)? / self.size_of(pointee)?.max(1)).into());
            }
            (Value::Pointer(left), Value::Pointer(right)) if left.root == right.root => {
                let ((array, to), (other, from)) = (self.array_position(left), self.array_position(right));
                if self.path(left).hops.is_none() || self.path(right).hops.is_none() {
                    let bytes = self.byte_offset(left)? - self.byte_offset(right)?;
                    return Ok((bytes / self.size_of(pointee)?.max(1)).into());
                } else if array == other {
                    return Ok(i128::from(to) - i128::from(from));
                }
            }
            _ => {}
        }
        refuse("it subtracts pointers into different arrays")
    }

    /// `None` if they are unequal and have no order.
    pub fn compare_places(&mut self, left: Place, right: Place) -> Run<Option<Ordering>> {
        let is_unknown = |place: Place| matches!(place.root, Root::Unknown(_));
        if left.root != right.root || left.root == Root::Unknown(None) {
            let may_alias = is_unknown(left) || is_unknown(right);
            return if may_alias { refuse("it compares the address of an unknown object") } else { Ok(None) };
        }
        let ((array, left_index), (other, right_index)) = (self.array_position(left), self.array_position(right));
        if array == other && (array.path == left.path) == (other.path == right.path) {
            return Ok(Some(left_index.cmp(&right_index)));
        }
        Ok(Some(self.byte_offset(left)?.cmp(&self.byte_offset(right)?)))
    }

    /// The same address as that of an object of type `ty`.
    pub fn reinterpret_place(&mut self, place: Place, ty: Type) -> Run<Place> {
        if self.rules == Rules::Strict && place.root != Root::Absolute {
            return refuse("it reinterprets an address");
        }
        let offset = self.byte_offset(place)?;
        Ok(self.at_bytes(place.root, ty, offset))
    }

    pub fn reinterpret(&mut self, value: Value<'a>, from: Type, to: Type) -> Run<Value<'a>> {
        match (value, self.tu.pointee(to)) {
            (value, _) if from.unqualified() == to.unqualified() => Ok(value),
            (Value::Pointer(place), Some(pointee)) => self.reinterpret_place(place, pointee).map(Value::Pointer),
            // The classic `offsetof` macro.
            (Value::Pointer(place), None) if place.root == Root::Absolute => {
                let offset = self.byte_offset(place)?;
                Ok(Value::Int(self.tu.wrap(offset.into(), to)))
            }
            (value @ Value::Pointer(_), None) if self.rules == Rules::StaticData && self.tu.size_of(to) == 8 => {
                Ok(value)
            }
            (Value::Null, None) if self.tu.is_integral(to) => Ok(Value::Int(0)),
            (Value::Null | Value::Int(0), Some(_)) => Ok(Value::Null),
            (Value::Int(address), Some(pointee)) => {
                Ok(Value::Pointer(self.at_bytes(Root::Absolute, pointee, address as i64)))
            }
            (value @ (Value::Parts(_) | Value::Zero), _) => self.bit_cast(&value, from, to),
            _ => refuse("it uses a reinterpret_cast"),
        }
    }

    pub fn convert_member_pointer(&mut self, value: Value<'a>, conversion: (ClassId, u32, bool)) -> Value<'a> {
        let Value::Member(pointer) = value else { return value };
        let (derived, base, to_base) = conversion;
        let conversions = match pointer.conversions.split_last() {
            Some((&last, earlier)) if last == (derived, base, !to_base) => earlier,
            _ => self.tu.arena.alloc_slice_copy(&[pointer.conversions, &[conversion]].concat()),
        };
        Value::Member(self.tu.arena.alloc(MemberPointer { member: pointer.member, conversions }))
    }

    /// The member, and the object converted to the class that declares it.
    pub fn bind_member_pointer(&mut self, mut object: Place, pointer: Value<'a>) -> Run<(Place, Member)> {
        let Value::Member(pointer) = pointer else { return refuse("it uses a null pointer to member") };
        for &(derived, base, to_base) in pointer.conversions.iter().rev() {
            let derived = self.tu.classes[derived].ty;
            object = if to_base { self.cast_to_derived(object, derived)? } else { self.cast_to_base(object, base)? };
        }
        Ok((object, pointer.member))
    }
}
