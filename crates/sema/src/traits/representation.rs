//! The traits of how objects lie in memory. [class.prop], [basic.types.general]

use crate::layout::subobjects::Subobjects;
use crate::{Sem, Tu, class, layout};
use cxx::*;

fn fields<'a>(tu: &mut Tu<'a>, class: ClassId) -> Sem<&'a [FieldId]> {
    class::fields(tu, class, tu.classes[class].pos)
}

/// Like the layout's answer, but it needs no member's size.
pub fn is_empty(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    for &field in fields(tu, class)? {
        let Field { ty, bit_width, no_unique_address, .. } = tu.fields[field];
        let overlappable = tu.class_of(ty).filter(|_| no_unique_address);
        if !overlappable.map_or(Ok(bit_width == Some(0)), |member| is_empty(tu, member))? {
            return Ok(false);
        }
    }
    for base in tu.classes[class].bases {
        if base.is_virtual || !is_empty(tu, base.class)? {
            return Ok(false);
        }
    }
    Ok(!class::is_polymorphic(tu, class))
}

/// The fields of the class or of the one base that has any.
pub fn data_members<'a>(tu: &mut Tu<'a>, class: ClassId) -> Sem<&'a [FieldId]> {
    for node in Subobjects::of(tu, class).0 {
        if let found @ [_, ..] = fields(tu, node.class)? {
            return Ok(found);
        }
    }
    Ok(&[])
}

pub fn is_standard_layout(tu: &mut Tu, ty: Type) -> Sem<bool> {
    let ty = tu.innermost_element(ty);
    let Some(class) = tu.class_of(ty) else { return Ok(tu.is_scalar(ty)) };
    if class::is_polymorphic(tu, class) || class::has_virtual_bases(tu, class) {
        return Ok(false);
    }
    let members = data_members(tu, class)?;
    let mut classes = Vec::new();
    for node in Subobjects::of(tu, class).0 {
        let own = fields(tu, node.class)?;
        if classes.contains(&node.class) || !own.is_empty() && own != members {
            return Ok(false);
        }
        classes.push(node.class);
    }
    let named: Vec<Field> = members.iter().map(|&id| tu.fields[id]).filter(|field| field.name.is_some()).collect();
    for &member in members {
        if !is_standard_layout(tu, tu.fields[member].ty)? {
            return Ok(false);
        }
    }
    Ok(named.iter().all(|field| field.access == named[0].access) && !begins_with_any(tu, class, &classes[1..])?)
}

/// Whether a member at offset zero, at any depth, has one of these classes.
fn begins_with_any(tu: &mut Tu, class: ClassId, bases: &[ClassId]) -> Sem<bool> {
    let members = if bases.is_empty() { &[] } else { data_members(tu, class)? };
    for &member in members.iter().take(if tu.classes[class].is_union { usize::MAX } else { 1 }) {
        if let Some(inner) = tu.class_of(tu.innermost_element(tu.fields[member].ty))
            && (bases.contains(&inner) || begins_with_any(tu, inner, bases)?)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn are_layout_compatible(tu: &mut Tu, left: Type, right: Type) -> Sem<bool> {
    match (tu.kind(left), tu.kind(right)) {
        _ if left.unqualified() == right.unqualified() => Ok(true),

        (TypeKind::Enum(left), TypeKind::Enum(right)) => Ok(tu.enums[left].underlying == tu.enums[right].underlying),
        (TypeKind::Class(first), TypeKind::Class(second)) => {
            [first, second].into_iter().try_for_each(|class| fields(tu, class).map(drop))?;
            let is_union = tu.classes[first].is_union;
            if is_union != tu.classes[second].is_union
                || !is_standard_layout(tu, left)?
                || !is_standard_layout(tu, right)?
            {
                return Ok(false);
            }
            let mut unmatched = data_members(tu, second)?.to_vec();
            'members: for &member in data_members(tu, first)? {
                for index in 0..unmatched.len().min(if is_union { usize::MAX } else { 1 }) {
                    if correspond(tu, member, unmatched[index])? {
                        unmatched.remove(index);
                        continue 'members;
                    }
                }
                return Ok(false);
            }
            Ok(unmatched.is_empty())
        }
        _ => Ok(false),
    }
}

pub fn correspond(tu: &mut Tu, left: FieldId, right: FieldId) -> Sem<bool> {
    let (first, second) = (tu.fields[left], tu.fields[right]);
    Ok((first.bit_width, first.no_unique_address) == (second.bit_width, second.no_unique_address)
        && are_layout_compatible(tu, first.ty, second.ty)?
        && layout::field_alignment(tu, left, first.pos)? == layout::field_alignment(tu, right, second.pos)?)
}

/// Whether equal values have equal bytes. The type has been laid out.
pub fn has_unique_representations(program: &Program, ty: Type) -> bool {
    let ty = program.innermost_element(ty);
    value_bits(program, ty) == Some(program.size_of(ty) * 8)
}

/// The bits that take part in the value, unless different bits can be one value.
fn value_bits(program: &Program, ty: Type) -> Option<u64> {
    match program.kind(ty) {
        TypeKind::Bool | TypeKind::Int(_) | TypeKind::Enum(_) | TypeKind::MemberPointer { .. } => {
            Some(program.size_of(ty) * 8)
        }
        TypeKind::Pointer(_) | TypeKind::LvalueReference(_) | TypeKind::RvalueReference(_) => Some(64),
        TypeKind::Complex(part) | TypeKind::Vector(part, _) | TypeKind::Array(part, _) => {
            has_unique_representations(program, part).then(|| program.size_of(ty) * 8)
        }
        TypeKind::Class(class) => {
            let Class { bases, fields, is_union, .. } = program.classes[class];
            let bases = bases.iter().map(|base| value_bits(program, program.classes[base.class].ty));
            let fields = fields.iter().map(|&field| match program.fields[field] {
                Field { bit_width: Some(_), name: None, .. } => Some(0),
                Field { bit_width: Some(width), ty, .. } => Some(u64::from(width).min(program.size_of(ty) * 8)),
                Field { ty, .. } => value_bits(program, ty),
            });
            if is_union { fields.min().unwrap_or(Some(0)) } else { bases.chain(fields).sum() }
        }
        _ => None,
    }
}
