//! Reading and writing objects.

use super::machine::{Machine, Rules, Run, Stop, refuse};
use super::value::{Hop, Place, Root, Value};
use crate::class;
use cxx::*;
use std::rc::Rc;

/// How far into an array an element may be written: all before it are stored too.
const ELEMENT_LIMIT: u64 = 1 << 24;
/// Those that one evaluation may make or copy, over all its arrays.
const ELEMENTS_IN_ALL: usize = 1 << 25;

const OUTSIDE_LIFETIME: &str = "it uses an object outside its lifetime";

impl<'a> Machine<'_, 'a> {
    /// What a name refers to.
    pub fn variable(&mut self, id: VariableId) -> Run<Place> {
        if let Some(&(_, place)) = self.locals[self.frame.first_local..].iter().rfind(|local| local.0 == id) {
            return Ok(place);
        }
        let ty = self.tu.variables[id].ty;
        let Some(referent) = self.tu.referent(ty) else { return Ok(self.whole(Root::Variable(id), ty)) };
        match Stop::optional(self.outer_value(id))? {
            Some(Value::Pointer(place)) => Ok(place),
            _ => Ok(self.whole(Root::Unknown(Some(id)), referent)),
        }
    }

    /// The value of a variable whose lifetime did not begin in this evaluation.
    fn outer_value(&mut self, id: VariableId) -> Run<Value<'a>> {
        let Variable { ty, flags, .. } = self.tu.variables[id];
        let is_fixed = ty.is_const() && !ty.is_volatile() && !flags.contains(VariableFlags::PARAMETER);
        // As with nvcc, a namespace's `const float` counts too.
        let is_number = self.tu.is_floating(ty) && self.tu.variables[id].storage == Storage::Static;
        if !(super::is_potentially_constant(self.tu, id) || is_fixed && (is_number || self.rules == Rules::StaticData))
        {
            return Err(Stop::Variable(id));
        }
        if let Some(Some(known)) = self.tu.consteval.variables.get(&id) {
            return Ok(known.clone());
        }
        if let Some(site) = self.tu.variable_info.get(id).and_then(|info| info.site)
            && !crate::point::sees_definition(self.tu, self.pos, self.tu.variables[id].pos, site.declaration.span.start)
        {
            return Err(Stop::Variable(id));
        }
        let constant = super::variable_value(self.tu, id)?.ok_or(Stop::Variable(id))?;
        let value = self.thaw(constant, ty)?;
        if !matches!(value, Value::Int(_) | Value::Float(_)) {
            self.tu.consteval.variables.insert(id, Some(value.clone()));
        }
        Ok(value)
    }

    fn hops(&self, place: Place) -> Run<&'a [Hop]> {
        if place.is_past_end {
            return refuse("it uses what is past the end of an object");
        }
        match (place.root, self.path(place).hops) {
            (Root::Absolute, _) => refuse("it goes through a null pointer"),
            (_, None) => refuse("it uses an object as if it had another type"),
            (_, Some(hops)) => Ok(hops),
        }
    }

    /// The value of a complete object that this evaluation may change.
    fn own_value(&mut self, root: Root) -> Option<&mut Value<'a>> {
        match root {
            Root::Variable(id) => self.subject.as_mut().filter(|subject| subject.0 == id).map(|subject| &mut subject.1),
            _ => self.object(root).map(|object| &mut object.value),
        }
    }

    /// The value as it is stored.
    pub fn read(&mut self, place: Place) -> Run<Value<'a>> {
        let hops = self.hops(place)?;
        if let Some(whole) = self.own_value(place.root) {
            return part_of(whole, hops);
        }
        match (place.root, hops) {
            (Root::Variable(id), _) => {
                if self.path(place).is_mutable || self.has_mutable_part(self.type_at(place)) {
                    return Err(Stop::Variable(id));
                }
                part_of(&self.outer_value(id)?, hops)
            }
            (Root::String(id), &[Hop::Element(index)]) => Ok(self.code_unit(id, index as usize)),
            (Root::String(id), _) => {
                let units = (0..self.tu.strings[id].units.len()).map(|index| self.code_unit(id, index));
                Ok(Value::array(units.collect(), Value::Int(0)))
            }
            (Root::Unknown(Some(id)), _) => Err(Stop::Variable(id)),
            (Root::Unknown(None), _) => refuse("it reads an object that is not constant"),
            _ => refuse(OUTSIDE_LIFETIME),
        }
    }

    fn code_unit(&self, string: StringId, index: usize) -> Value<'a> {
        let StringLiteral { units, ty } = self.tu.strings[string];
        Value::Int(self.tu.wrap(units.get(index).copied().unwrap_or(0).into(), self.tu.innermost_element(ty)))
    }

    fn has_mutable_part(&self, ty: Type) -> bool {
        self.tu.class_of(self.tu.innermost_element(ty)).is_some_and(|class| {
            let Class { bases, fields, .. } = self.tu.classes[class];
            let mut fields = fields.iter().map(|&field| &self.tu.fields[field]);
            bases.iter().any(|base| self.has_mutable_part(self.tu.classes[base.class].ty))
                || fields.any(|field| field.is_mutable || self.has_mutable_part(field.ty))
        })
    }

    /// Whether there is any scalar in the type.
    fn holds_data(&mut self, ty: Type) -> Run<bool> {
        let class = match self.tu.kind(ty) {
            TypeKind::Class(class) => class,
            TypeKind::Array(element, _) => return self.holds_data(element),
            kind => return Ok(kind != TypeKind::Nullptr),
        };
        if let Some(&known) = self.tu.consteval.holds_data.get(&class) {
            return Ok(known);
        }
        let mut found = false;
        for &field in class::fields(self.tu, class, self.pos)? {
            found = found || !self.is_padding(field) && self.holds_data(self.tu.fields[field].ty)?;
        }
        for base in self.tu.classes[class].bases {
            found = found || self.holds_data(self.tu.classes[base.class].ty)?;
        }
        self.tu.consteval.holds_data.insert(class, found);
        Ok(found)
    }

    /// The lvalue-to-rvalue conversion, or a trivial copy.
    pub fn load(&mut self, place: Place, ty: Type) -> Run<Value<'a>> {
        if !self.holds_data(ty)? {
            return Ok(self.zero(ty));
        }
        if ty.is_volatile() {
            return refuse("it reads a volatile object");
        }
        match self.read(place)? {
            Value::Zero => Ok(self.zero(ty)),
            Value::Indeterminate if !self.is_object_type(ty) => refuse("it reads an uninitialised object"),
            value => Ok(value),
        }
    }

    /// Whether prvalues of the type initialise an object, as opposed to being computed.
    pub fn is_object_type(&self, ty: Type) -> bool {
        matches!(self.tu.kind(ty), TypeKind::Class(_) | TypeKind::Array(..))
    }

    pub fn zero(&self, ty: Type) -> Value<'a> {
        match self.tu.kind(ty) {
            TypeKind::Bool | TypeKind::Int(_) | TypeKind::Enum(_) => Value::Int(0),
            TypeKind::Float(_) => Value::Float(0),
            TypeKind::Nullptr | TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } => Value::Null,
            TypeKind::Complex(part) => Value::Parts(vec![self.zero(part); 2].into()),
            TypeKind::Vector(part, count) => Value::Parts(vec![self.zero(part); count as usize].into()),
            _ => Value::Zero,
        }
    }

    /// Where the value is kept. The union members on the way become the active ones.
    pub fn slot(&mut self, place: Place) -> Run<&mut Value<'a>> {
        let hops = self.hops(place)?;
        let made = self.own_value(place.root).map_or(0, |whole| elements_to_open(whole, hops));
        self.elements_made = self.elements_made.saturating_add(made);
        if self.elements_made > ELEMENTS_IN_ALL {
            return Err(Stop::Limit("the elements of arrays"));
        }
        let Some(whole) = self.own_value(place.root) else {
            let is_gone = matches!(place.root, Root::Object { .. });
            return refuse(if is_gone { OUTSIDE_LIFETIME } else { "it changes an object from outside the evaluation" });
        };
        hops.iter().try_fold(whole, |outer, &hop| open(outer, hop))
    }

    /// Also begins the object's lifetime.
    pub fn store(&mut self, place: Place, value: Value<'a>) -> Run<()> {
        let value = match (value, self.enclosing(place)) {
            (Value::Int(value), Some((_, Step::Field(field)))) => Value::Int(self.fit_bit_field(field, value)),
            (value, _) => value,
        };
        *self.slot(place)? = value;
        Ok(())
    }

    pub fn assign(&mut self, place: Place, value: Value<'a>) -> Run<()> {
        if self.type_at(place).is_volatile() {
            return refuse("it changes a volatile object");
        }
        let is_being_made = self.under_construction.iter().any(|made| made.root == place.root);
        if !is_being_made
            && !self.path(place).is_mutable
            && self.object(place.root).is_some_and(|object| object.ty.is_const())
        {
            return refuse("it changes a 'const' object");
        }
        self.store(place, value)
    }

    pub fn fit_bit_field(&self, field: FieldId, value: i128) -> i128 {
        let Field { ty, bit_width, .. } = self.tu.fields[field];
        match (bit_width, self.tu.int_format(ty)) {
            (Some(width @ 1..), Some((bits, true))) if width < bits => value << (128 - width) >> (128 - width),
            (Some(width), Some((bits, false))) if width < bits => (value as u128 & ((1 << width) - 1)) as i128,
            _ => value,
        }
    }
}

fn part_of<'a>(whole: &Value<'a>, hops: &[Hop]) -> Run<Value<'a>> {
    let mut value = whole;
    for &hop in hops {
        value = match (hop, value) {
            (Hop::Part { index, .. }, _) => value.part(index as usize),
            (Hop::Element(index), _) => value.part(index as usize),
            (Hop::Member { field, .. }, Value::Union(active, member)) if field == *active => member,
            (Hop::Member { is_first: true, .. }, Value::Zero) | (_, Value::Dead) => value,
            (Hop::Member { .. }, _) => return refuse("it reads a union member that is not the active one"),
        };
    }
    if matches!(value, Value::Dead) { refuse(OUTSIDE_LIFETIME) } else { Ok(value.clone()) }
}

/// How many elements [`open`] has to add or copy on the way to a part.
fn elements_to_open(mut value: &Value, hops: &[Hop]) -> usize {
    let (mut count, mut is_shared) = (0_usize, false);
    for &hop in hops {
        let (length, owners) = match value {
            Value::Array(elements) => (elements.first.len(), Rc::strong_count(elements)),
            Value::Parts(parts) => (0, Rc::strong_count(parts)),
            _ => (0, 1),
        };
        is_shared |= owners > 1;
        value = match (hop, value) {
            (Hop::Element(index), _) => {
                let kept = if is_shared { 0 } else { length };
                count = count.saturating_add(length.max((index as usize).saturating_add(1)) - kept);
                value.part(index as usize)
            }
            (Hop::Part { index, .. }, _) => value.part(index as usize),
            (Hop::Member { .. }, Value::Union(_, member)) => member,
            (Hop::Member { .. }, _) => value,
        };
    }
    count
}

/// Gives a part storage of its own.
fn open<'v, 'a>(outer: &'v mut Value<'a>, hop: Hop) -> Run<&'v mut Value<'a>> {
    match (hop, &*outer) {
        (_, Value::Dead) => {}
        (Hop::Part { count, .. }, _) if outer.is_uniform() => {
            *outer = Value::Parts(std::iter::repeat_n(outer.clone(), count as usize).collect());
        }
        (Hop::Element(_), _) if outer.is_uniform() => *outer = Value::array(Vec::new(), outer.clone()),
        (Hop::Member { field, .. }, Value::Union(active, _)) if field == *active => {}
        (Hop::Member { field, is_first: true }, Value::Zero) => *outer = Value::Union(field, Rc::new(Value::Zero)),
        (Hop::Member { field, .. }, _) => *outer = Value::Union(field, Rc::new(Value::Indeterminate)),
        _ => {}
    }
    match (hop, outer) {
        (Hop::Part { index, .. }, Value::Parts(parts)) => {
            Rc::make_mut(parts).get_mut(index as usize).ok_or(Stop::Refused(OUTSIDE_LIFETIME))
        }
        (Hop::Element(ELEMENT_LIMIT..), _) => Err(Stop::Limit("the length of an array")),
        (Hop::Element(index), Value::Array(elements)) => {
            let (elements, index) = (Rc::make_mut(elements), index as usize);
            if index >= elements.first.len() {
                elements.first.resize(index + 1, elements.rest.clone());
            }
            Ok(&mut elements.first[index])
        }
        (Hop::Member { .. }, Value::Union(_, member)) => Ok(Rc::make_mut(member)),
        _ => refuse(OUTSIDE_LIFETIME),
    }
}
