//! Aggregates [dcl.init.aggr] and character arrays [dcl.init.string].

use super::list;
use crate::build::Designator;
use crate::class::{self, fields};
use crate::conv::{self, Allow};
use crate::lookup::{Want, member};
use crate::prelude::*;
use crate::special;

pub(super) fn is_string_for(tu: &Tu, array: Type, value: &Expr) -> bool {
    let width = |ty| {
        tu.element(ty).filter(|&unit| tu.is_integral(unit)).and_then(|unit| tu.int_format(unit)).map(|(bits, _)| bits)
    };
    matches!(value.kind, ExprKind::String(_)) && width(array).is_some() && width(array) == width(value.ty)
}

/// From a string literal, or from a prvalue array such as a compound literal.
pub(super) fn from_array<'a>(tu: &mut Tu<'a>, ty: Type, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    let (ExprKind::String(string), TypeKind::Array(unit, length), true) =
        (value.kind, tu.kind(ty), is_string_for(tu, ty, value))
    else {
        let is_same = !value.is_glvalue() && value.ty.unqualified() == ty.unqualified();
        return if is_same {
            Ok(value)
        } else {
            fail!(tu, value.pos, "the array {} cannot be initialised from {}", ty, value.ty)
        };
    };
    let units = tu.strings[string].units;
    let length = length.unwrap_or(units.len() as u64 + 1);
    if length <= units.len() as u64 {
        return fail!(tu, value.pos, "the string is too long for {}", ty);
    }
    let elements = tu.arena.alloc_slice_fill_iter(units.iter().map(|&each| Const::Int(tu.wrap(each.into(), unit))));
    let array = tu.array_of(unit.with(ty.qualifiers()), Some(length));
    Ok(tu.constant_expr(Const::Array { elements, filler: Some(tu.alloc(Const::Int(0))) }, array, value.pos))
}

/// The initialisers that are left. A subaggregate without braces of its own takes as many as it needs.
struct Cursor<'r, 'a> {
    env: Env,
    rest: &'r [Element<'a>],
    /// C++20's parenthesised form has no brace elision, and allows narrowing.
    is_braced: bool,
    pos: Pos,
}

pub(super) fn braced<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, elements: &[Element<'a>], pos: Pos) -> Sem<&'a Expr<'a>> {
    Cursor { env, rest: elements, is_braced: true, pos }.all(tu, ty)
}

pub(super) fn parenthesized<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let elements: Vec<_> = operands.iter().map(|&value| Element { designator: None, value }).collect();
    Cursor { env, rest: &elements, is_braced: false, pos }.all(tu, ty)
}

impl<'a> Cursor<'_, 'a> {
    fn all(mut self, tu: &mut Tu<'a>, ty: Type) -> Sem<&'a Expr<'a>> {
        let made = self.aggregate(tu, ty, true)?;
        match self.rest.first() {
            None => Ok(made),
            Some(Element { designator: Some(Designator::Field(name)), value }) => {
                fail!(tu, value.pos(), "{} has no member {} at this point", ty, *name)
            }
            Some(extra) => fail!(tu, extra.value.pos(), "there are too many initialisers for {}", ty),
        }
    }

    /// `owns_designators` unless its braces are elided.
    fn aggregate(&mut self, tu: &mut Tu<'a>, ty: Type, owns_designators: bool) -> Sem<&'a Expr<'a>> {
        match tu.kind(ty) {
            TypeKind::Class(class) => self.class(tu, ty, class, owns_designators),
            TypeKind::Array(element, length) => self.array(tu, element.with(ty.qualifiers()), length, owns_designators),
            TypeKind::Vector(part, count) => self.parts(tu, ty, part, count),
            TypeKind::Complex(part) => self.parts(tu, ty, part, 2),
            _ => self.member(tu, ty),
        }
    }

    fn parts(&mut self, tu: &mut Tu<'a>, ty: Type, part: Type, count: u32) -> Sem<&'a Expr<'a>> {
        let parts = (0..count)
            .map(|_| if self.rest.is_empty() { self.missing(tu, part) } else { self.member(tu, part) })
            .collect::<Sem<Vec<_>>>()?;
        Ok(tu.prvalue(ExprKind::Aggregate(tu.list(&parts)), ty, self.pos))
    }

    fn missing(&self, tu: &mut Tu<'a>, ty: Type) -> Sem<&'a Expr<'a>> {
        crate::volume::check(tu, self.pos)?;
        if tu.is_reference(ty) || !self.is_braced {
            super::value(tu, self.env, ty, self.pos)
        } else {
            list::initialize(tu, self.env, ty, &[], false, self.pos)
        }
    }

    /// Initialises one subobject from the next initialiser, or from several.
    fn member(&mut self, tu: &mut Tu<'a>, ty: Type) -> Sem<&'a Expr<'a>> {
        let operand = self.rest[0].value;
        let is_elided = match (operand, tu.class_of(ty)) {
            (Operand::Braced(..), _) => false,
            _ if !self.is_braced => false,
            (_, Some(class)) => {
                special::is_aggregate(tu, class)? && conv::implicit(tu, self.env, operand, ty, Allow::USER)?.is_none()
            }
            (_, None) => tu.is_array(ty) && !operand.as_expr().is_some_and(|value| is_string_for(tu, ty, value)),
        };
        if is_elided {
            if self.rest[0].designator.is_some() {
                self.rest = tu.list(&[&[Element { designator: None, value: operand }], &self.rest[1..]].concat());
            }
            let (before, made) = (self.rest.len(), self.aggregate(tu, ty, false)?);
            return if self.rest.len() < before {
                Ok(made)
            } else {
                fail!(tu, operand.pos(), "the initialiser of {} needs braces", ty)
            };
        }
        self.rest = &self.rest[1..];
        if self.is_braced {
            list::check_narrowing(tu, self.env, operand, ty)?;
        }
        super::copy(tu, self.env, ty, operand)
    }

    fn array(
        &mut self,
        tu: &mut Tu<'a>,
        element: Type,
        length: Option<u64>,
        owns_designators: bool,
    ) -> Sem<&'a Expr<'a>> {
        let mut elements = Vec::new();
        while let Some(next) = self.rest.first() {
            let index = match next.designator {
                None => elements.len() as u64,
                Some(Designator::Index(index)) if owns_designators && index >= elements.len() as u64 => index,
                Some(_) => break,
            };
            if index >= length.unwrap_or(u32::MAX.into()) {
                break;
            }
            while (elements.len() as u64) < index {
                elements.push(self.missing(tu, element)?);
            }
            elements.push(self.member(tu, element)?);
        }
        let length = length.unwrap_or(elements.len() as u64);
        let filler = if length > elements.len() as u64 { Some(self.missing(tu, element)?) } else { None };
        let is_zero = elements.is_empty() && filler.is_none_or(|filler| matches!(filler.kind, ExprKind::Zero));
        let ty = tu.array_of(element, Some(length));
        Ok(tu.prvalue(
            if is_zero { ExprKind::Zero } else { ExprKind::Array { elements: tu.list(&elements), filler } },
            ty,
            self.pos,
        ))
    }

    /// The class's own field that the next designator leads into.
    fn designated(&self, tu: &mut Tu<'a>, class: ClassId) -> Sem<Option<FieldId>> {
        let Some(Designator::Field(name)) = self.rest.first().and_then(|next| next.designator) else { return Ok(None) };
        Ok(match member::find(tu, class, name, self.pos, Want::Any)?.map(|member| member.entity) {
            Some(Entity::Field(field)) => {
                fields::path_to(tu, field).into_iter().find(|&step| tu.fields[step].class == class)
            }
            _ => None,
        })
    }

    /// The field's initialiser, if the list has one for it.
    fn given(&mut self, tu: &mut Tu<'a>, field: FieldId, owns_designators: bool) -> Sem<Option<&'a Expr<'a>>> {
        let cxx::Field { ty, class, .. } = tu.fields[field];
        let value = match self.rest.first().map(|next| next.designator) {
            Some(None) => self.member(tu, ty)?,
            Some(Some(_)) if owns_designators && self.designated(tu, class)? == Some(field) => {
                match fields::anonymous_class(tu, field) {
                    Some(inner) => self.class(tu, ty, inner, true)?,
                    None => self.member(tu, ty)?,
                }
            }
            _ => return Ok(None),
        };
        if let (TypeKind::Array(_, None), TypeKind::Array(_, Some(1..))) = (tu.kind(ty), tu.kind(value.ty)) {
            return unsupported!(tu, value.pos, "initialising a flexible array member is not supported in device code");
        }
        Ok(Some(value))
    }

    fn omitted(&self, tu: &mut Tu<'a>, field: FieldId) -> Sem<&'a Expr<'a>> {
        match fields::default_initializer(tu, field, tu.fields[field].class)? {
            Some(default) => Ok(tu.expr(ExprKind::MemberDefault(default), default.ty, default.category, self.pos)),
            None => self.missing(tu, tu.fields[field].ty),
        }
    }

    fn class(&mut self, tu: &mut Tu<'a>, ty: Type, class: ClassId, owns_designators: bool) -> Sem<&'a Expr<'a>> {
        let all = class::fields(tu, class, self.pos)?;
        if tu.classes[class].is_union {
            return self.union(tu, ty, all, owns_designators);
        }
        let mut parts: SmallVec<[&'a Expr<'a>; 8]> = SmallVec::new();
        for base in tu.classes[class].bases {
            let (base, is_given) =
                (tu.classes[base.class].ty, self.rest.first().is_some_and(|next| next.designator.is_none()));
            parts.push(if is_given { self.member(tu, base)? } else { self.missing(tu, base)? });
        }
        for &field in all {
            parts.push(match fields::is_padding(tu, field) {
                true => tu.prvalue(ExprKind::Zero, tu.fields[field].ty, self.pos),
                false => self.given(tu, field, owns_designators)?.map_or_else(|| self.omitted(tu, field), Ok)?,
            });
        }
        let is_zero = parts.iter().all(|part| matches!(part.kind, ExprKind::Zero));
        Ok(tu.prvalue(if is_zero { ExprKind::Zero } else { ExprKind::Aggregate(tu.list(&parts)) }, ty, self.pos))
    }

    fn union(&mut self, tu: &mut Tu<'a>, ty: Type, all: &[FieldId], owns_designators: bool) -> Sem<&'a Expr<'a>> {
        let named: SmallVec<[FieldId; 8]> =
            all.iter().copied().filter(|&field| !fields::is_padding(tu, field)).collect();
        for &field in &named {
            if let Some(value) = self.given(tu, field, owns_designators)? {
                return Ok(tu.prvalue(ExprKind::Union(field, value), ty, self.pos));
            }
        }
        let kind = match named.iter().find(|&&field| tu.fields[field].has_initializer).or(named.first()) {
            Some(&field) => ExprKind::Union(field, self.omitted(tu, field)?),
            None => ExprKind::Zero,
        };
        Ok(tu.prvalue(kind, ty, self.pos))
    }
}
