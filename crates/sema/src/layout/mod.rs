//! Sizes, alignments and offsets, as the host's compiler chooses them.

mod builder;
mod empty;
mod inheritance;
mod microsoft;
mod pragmas;
pub mod subobjects;

use crate::{Sem, Tu, class, point};
use base::HashSet;
use cxx::*;
use syntax::Pos;

/// Offsets in bits have to fit in 64.
const SIZE_LIMIT: u64 = 1 << 60;

#[derive(Default)]
pub struct State {
    in_progress: HashSet<ClassId>,
    packing: Option<pragmas::Setting>,
}

/// As `sizeof` and `alignof` give them: for a reference, its referent's.
pub fn size_and_align(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<(u64, u64)> {
    let ty = tu.non_reference(ty);
    if matches!(tu.kind(ty), TypeKind::Void | TypeKind::Function(_) | TypeKind::Array(_, None) | TypeKind::Auto { .. })
    {
        return fail!(tu, pos, "the type {} has no size", ty);
    }
    of_type(tu, ty, pos)?;
    match tu.size_of(ty) {
        SIZE_LIMIT.. => fail!(tu, pos, "the type {} is too large", ty),
        size => Ok((size, tu.align_of(ty))),
    }
}

/// Lays out the class that an object of this type is or is an array of.
pub fn of_type(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<()> {
    match tu.kind(tu.innermost_element(ty)) {
        TypeKind::Class(class) => of_class(tu, class, pos),
        TypeKind::MemberPointer { class, .. } if tu.target.host.is_microsofts() => {
            tu.class_of(class).map_or(Ok(()), |class| inheritance::settle(tu, class, pos))
        }
        _ => Ok(()),
    }
}

pub fn of_class(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    if tu.classes[class].layout.is_some() {
        return point::completeness::require_whole(tu, class, pos);
    }
    class::fields(tu, class, pos)?;
    if !tu.layout.in_progress.insert(class) {
        return fail!(tu, pos, "the size of {} depends on itself", class);
    }
    let layout = lay_out(tu, class, pos);
    tu.layout.in_progress.remove(&class);
    tu.classes[class].layout = Some(Box::new(layout?));
    crate::vtable::place_virtual_bases(tu, class).inspect_err(|_| tu.classes[class].layout = None)
}

fn lay_out(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<Layout> {
    let Class { bases, fields, .. } = tu.classes[class];
    bases.iter().try_for_each(|base| of_class(tu, base.class, pos))?;
    let mut bytes = 0u64;
    for &field in fields {
        of_type(tu, tu.fields[field].ty, tu.fields[field].pos)?;
        bytes = bytes.saturating_add(tu.size_of(tu.fields[field].ty));
    }
    if bytes >= SIZE_LIMIT {
        return fail!(tu, pos, "the class {} is too large", class);
    }
    if tu.target.host.is_microsofts() { microsoft::lay_out(tu, class) } else { builder::lay_out(tu, class) }
}

pub fn field_offset(tu: &mut Tu, field: FieldId, pos: Pos) -> Sem<u64> {
    of_class(tu, tu.fields[field].class, pos)?;
    Ok(tu.field_offset(field))
}

/// What `alignof` gives for a member: its type's alignment as attributes and `#pragma pack` change it.
pub fn field_alignment(tu: &mut Tu, field: FieldId, pos: Pos) -> Sem<u64> {
    let class = tu.fields[field].class;
    of_class(tu, class, pos)?;
    if tu.target.host.is_microsofts() {
        return Ok(microsoft::field_alignment(tu, field));
    }
    Ok(builder::Rules::of(tu, class)?.field_alignment(tu, field))
}
