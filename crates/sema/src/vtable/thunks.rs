//! The entries to a virtual function that are defined with it, for the vtables of other files. Itanium C++ ABI, 3.2.3.

use super::{Hierarchy, offsets, result_adjustment};
use crate::{Sem, Tu, class, layout, special};
use cxx::{FunctionId, FunctionKind, VirtualTarget};

/// One for each base whose function it overrides, and a deleting destructor beside each destructor.
pub fn exported_thunks(tu: &mut Tu, function: FunctionId) -> Sem<Vec<VirtualTarget>> {
    let Some(class) = tu.class_of_method(function) else { return Ok(Vec::new()) };
    if !class::virtual_functions(tu, class)?.contains(&function) {
        return Ok(Vec::new());
    }
    let pos = tu.functions[function].pos;
    layout::of_class(tu, class, pos)?;
    let hierarchy = Hierarchy::of(tu, class);
    let places = hierarchy.graph.offsets(tu);
    let is_destructor = tu.functions[function].kind == FunctionKind::Destructor;
    let deallocator = is_destructor.then(|| special::deallocator(tu, tu.classes[class].ty, pos)).transpose()?;
    let mut thunks = Vec::new();
    for node in 0..places.len() {
        let anchor = hierarchy.anchor(0, node);
        for &overridden in class::virtual_functions(tu, hierarchy.class(node))? {
            if !class::overrides(tu, function, overridden) {
                continue;
            }
            let calls = anchor.map(|anchor| offsets::of(tu, &hierarchy, anchor)).transpose()?;
            let thunk = VirtualTarget {
                this_adjustment: places[anchor.unwrap_or(0)] as i64 - places[node] as i64,
                vcall_offset: calls.and_then(|calls| offsets::call_index(tu, &calls, overridden)).map(offsets::place),
                result_path: result_adjustment(tu, function, overridden)?,
                ..VirtualTarget::plain(function)
            };
            // A base's table may also hold a covariant function's entry that adjusts only one of the two.
            let only_this = VirtualTarget { result_path: Vec::new(), ..thunk.clone() };
            let only_result = VirtualTarget { this_adjustment: 0, vcall_offset: None, ..thunk.clone() };
            for thunk in [VirtualTarget { deallocator, ..thunk.clone() }, thunk, only_this, only_result] {
                if thunk != VirtualTarget::plain(function) && !thunks.contains(&thunk) {
                    thunks.push(thunk);
                }
            }
        }
    }
    Ok(thunks)
}
