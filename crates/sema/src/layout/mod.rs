//! Sizes, alignments and offsets, as the host's compiler chooses them.

mod builder;
mod empty;
mod pack;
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
    packing: Option<pack::Packing>,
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
    tu.class_of(tu.innermost_element(ty)).map_or(Ok(()), |class| of_class(tu, class, pos))
}

pub fn of_class(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    if tu.classes[class].layout.is_some() {
        return point::completeness::require_whole(tu, class, pos);
    }
    class::fields(tu, class, pos)?;
    if !tu.layout.in_progress.insert(class) {
        return fail!(tu, pos, "the size of {} depends on itself", class);
    }
    let layout = builder::lay_out(tu, class, pos);
    tu.layout.in_progress.remove(&class);
    tu.classes[class].layout = Some(Box::new(layout?));
    crate::vtable::place_virtual_bases(tu, class).inspect_err(|_| tu.classes[class].layout = None)
}

pub fn field_offset(tu: &mut Tu, field: FieldId, pos: Pos) -> Sem<u64> {
    of_class(tu, tu.fields[field].class, pos)?;
    Ok(tu.field_offset(field))
}

/// What `alignof` gives for a member: its type's alignment as attributes and `#pragma pack` change it.
pub fn field_alignment(tu: &mut Tu, field: FieldId, pos: Pos) -> Sem<u64> {
    let class = tu.fields[field].class;
    of_class(tu, class, pos)?;
    Ok(builder::Rules::of(tu, class)?.field_alignment(tu, field))
}
