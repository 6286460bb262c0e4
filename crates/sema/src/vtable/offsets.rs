//! The virtual base offsets and vcall offsets that come before a vtable's header. Itanium C++ ABI, 2.5.2 and 2.5.3.

use super::{Hierarchy, layout_mut};
use crate::{Sem, Tu, class};
use cxx::{ClassId, FunctionId, VTABLE_HEADER};

/// Each is the distance from the table's own subobject to another.
#[derive(Clone, Copy, PartialEq)]
pub enum Offset {
    VirtualBase(usize),
    /// To the final overrider of a function that this subobject's class declares.
    Call(usize, FunctionId),
}

/// In bytes from the address point.
pub fn place(index: usize) -> i64 {
    -VTABLE_HEADER - 8 * (index as i64 + 1)
}

/// Fills in `VirtualBase::vtable_offset`.
pub fn place_virtual_bases(tu: &mut Tu, class: ClassId) -> Sem<()> {
    if tu.layout(class).virtual_bases.is_empty() {
        return Ok(());
    }
    let hierarchy = Hierarchy::of(tu, class);
    let offsets = of(tu, &hierarchy, 0)?;
    for base in &mut layout_mut(tu, class).virtual_bases {
        let is_its =
            |&offset: &Offset| matches!(offset, Offset::VirtualBase(node) if hierarchy.class(node) == base.class);
        base.vtable_offset = place(offsets.iter().position(is_its).expect("each virtual base has an offset"));
    }
    Ok(())
}

/// Those of a subobject's table, the nearest to the header first. Its primary base's keep their places.
pub(super) fn of(tu: &mut Tu, hierarchy: &Hierarchy, node: usize) -> Sem<Vec<Offset>> {
    let mut offsets = match hierarchy.graph.primary_base(tu, node) {
        Some(primary) => of(tu, hierarchy, primary)?,
        None => Vec::new(),
    };
    for &base in &hierarchy.within[node][1..] {
        if hierarchy.graph.0[base].is_virtual && !offsets.contains(&Offset::VirtualBase(base)) {
            offsets.push(Offset::VirtualBase(base));
        }
    }
    if hierarchy.graph.0[node].is_virtual {
        add_calls(tu, hierarchy, node, &mut offsets)?;
    }
    Ok(offsets)
}

/// For the functions of a subobject and of its fixed bases.
fn add_calls(tu: &mut Tu, hierarchy: &Hierarchy, node: usize, offsets: &mut Vec<Offset>) -> Sem<()> {
    let is_fixed = |&base: &usize| !hierarchy.graph.0[base].is_virtual;
    let primary = hierarchy.graph.primary_base(tu, node).filter(is_fixed);
    primary.map_or(Ok(()), |primary| add_calls(tu, hierarchy, primary, offsets))?;
    for &function in class::virtual_functions(tu, hierarchy.class(node))? {
        if call_index(tu, offsets, function).is_none() {
            offsets.push(Offset::Call(node, function));
        }
    }
    let mut others =
        hierarchy.graph.0[node].bases.iter().copied().filter(|base| is_fixed(base) && Some(*base) != primary);
    others.try_for_each(|base| add_calls(tu, hierarchy, base, offsets))
}

/// Functions of one signature share a vcall offset.
pub fn call_index(tu: &mut Tu, offsets: &[Offset], function: FunctionId) -> Option<usize> {
    offsets.iter().position(|&offset| matches!(offset, Offset::Call(_, other) if class::overrides(tu, function, other)))
}
