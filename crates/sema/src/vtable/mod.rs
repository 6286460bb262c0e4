//! Final overriders and the tables that lead to them. [class.virtual]

mod offsets;
mod tables;
mod thunks;

pub use offsets::place_virtual_bases;
pub use thunks::exported_thunks;

use crate::layout::subobjects::Subobjects;
use crate::{Sem, Tu, class, layout};
use base::HashMap;
use cxx::*;

#[derive(Default)]
pub struct State {
    is_abstract: HashMap<ClassId, bool>,
}

/// The class is complete.
pub fn is_abstract(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    if let Some(&known) = tu.vtable.is_abstract.get(&class) {
        return Ok(known);
    }
    let is_abstract = pure_overrider(tu, class)?.is_some();
    tu.vtable.is_abstract.insert(class, is_abstract);
    Ok(is_abstract)
}

/// A function that makes the class abstract.
pub fn pure_overrider(tu: &mut Tu, class: ClassId) -> Sem<Option<FunctionId>> {
    if !class::is_polymorphic(tu, class) {
        return Ok(None);
    }
    let hierarchy = Hierarchy::of(tu, class);
    for node in 0..hierarchy.graph.0.len() {
        for &function in class::virtual_functions(tu, hierarchy.class(node))? {
            let is_pure = tu.functions[function].flags.contains(FunctionFlags::PURE);
            if is_pure && hierarchy.final_overrider(tu, 0, node, function)?.0 == node {
                return Ok(Some(function));
            }
        }
    }
    Ok(None)
}

/// Fills in `Layout::slots`.
pub fn slots(tu: &mut Tu, class: ClassId) -> Sem<()> {
    layout::of_class(tu, class, tu.classes[class].pos)?;
    if tu.layout(class).slots.is_some() {
        return Ok(());
    }
    let mut all = Vec::new();
    if let Some(primary) = tu.layout(class).primary_base {
        slots(tu, primary.class)?;
        all.extend(tu.layout(primary.class).slots.iter().flatten());
    }
    for &function in class::virtual_functions(tu, class)? {
        let mut has_slot = false;
        for slot in &mut all {
            let Slot { introducer, .. } = *slot;
            if class::overrides(tu, function, introducer) {
                (slot.function, slot.is_superseded) =
                    (function, !result_adjustment(tu, function, introducer)?.is_empty());
                has_slot |= !slot.is_superseded;
            }
        }
        if !has_slot {
            let slot = Slot { introducer: function, function, is_deleting: false, is_superseded: false };
            all.push(slot);
            all.extend(
                (tu.functions[function].kind == FunctionKind::Destructor).then_some(Slot { is_deleting: true, ..slot }),
            );
        }
    }
    layout_mut(tu, class).slots = Some(all);
    Ok(())
}

/// Fills in `Layout::vtables`, and gives the functions that they refer to.
pub fn tables(tu: &mut Tu, class: ClassId) -> Sem<Vec<FunctionId>> {
    slots(tu, class)?;
    if tu.layout(class).vtables.is_none() {
        layout_mut(tu, class).vtables = Some(tables::build(tu, class)?);
    }
    let entries = tu.layout(class).vtables.iter().flat_map(|tables| &tables.entries);
    let targets =
        entries.filter_map(|entry| if let VtableEntry::Function(target) = entry { Some(target) } else { None });
    Ok(targets.flat_map(|target| [Some(target.function), target.deallocator]).flatten().collect())
}

fn layout_mut<'t>(tu: &'t mut Tu, class: ClassId) -> &'t mut Layout {
    tu.classes[class].layout.as_deref_mut().expect("the class has been laid out")
}

/// The bases that lead from the class of an overrider's covariant result to that of the overridden function's.
pub fn result_path(tu: &mut Tu, overrider: FunctionId, overridden: FunctionId) -> Sem<Vec<u32>> {
    fn search(program: &Program, from: ClassId, to: ClassId) -> Option<Vec<u32>> {
        let mut bases = (0..).zip(program.classes[from].bases);
        let onward = |(index, base): (u32, &Base)| Some([vec![index], search(program, base.class, to)?].concat());
        if from == to { Some(Vec::new()) } else { bases.find_map(onward) }
    }
    match (tu.result_class(overrider), tu.result_class(overridden)) {
        (Some(from), Some(to)) if from != to => {
            layout::of_class(tu, from, tu.functions[overrider].pos)?;
            Ok(search(tu, from, to).unwrap_or_default())
        }
        _ => Ok(Vec::new()),
    }
}

/// The same, but empty if the address does not change.
fn result_adjustment(tu: &mut Tu, overrider: FunctionId, overridden: FunctionId) -> Sem<Vec<u32>> {
    let path = result_path(tu, overrider, overridden)?;
    let stays = |class: ClassId, &index: &u32| {
        let base = tu.classes[class].bases[index as usize];
        (!base.is_virtual && tu.layout(class).base_offsets[index as usize] == 0).then_some(base.class)
    };
    let moves = tu.result_class(overrider).is_some_and(|from| path.iter().try_fold(from, stays).is_none());
    Ok(if moves { path } else { Vec::new() })
}

struct Hierarchy {
    graph: Subobjects,
    /// For each subobject, itself and its bases.
    within: Vec<Vec<usize>>,
}

impl Hierarchy {
    fn of(program: &Program, class: ClassId) -> Hierarchy {
        let graph = Subobjects::of(program, class);
        Hierarchy { within: (0..graph.0.len()).map(|node| graph.within(node)).collect(), graph }
    }

    fn class(&self, node: usize) -> ClassId {
        self.graph.0[node].class
    }

    /// The class that has the subobject as a direct base, within `root`.
    fn derived(&self, root: usize, node: usize) -> Option<usize> {
        self.within[root].iter().copied().find(|&outer| self.graph.0[outer].bases.contains(&node))
    }

    /// The virtual base of `root` that the subobject is, or is a fixed part of.
    fn anchor(&self, root: usize, node: usize) -> Option<usize> {
        let outwards = std::iter::successors(Some(node), |&node| self.derived(root, node));
        outwards.take_while(|&node| node != root).find(|&node| self.graph.0[node].is_virtual)
    }

    /// Of a function that the class of `declarer` declares, in the subobject `root`.
    fn final_overrider(
        &self,
        tu: &mut Tu,
        root: usize,
        declarer: usize,
        function: FunctionId,
    ) -> Sem<(usize, FunctionId)> {
        let mut best = (declarer, function);
        for &node in &self.within[root] {
            if node != best.0 && self.within[node].contains(&best.0) {
                let declared = class::virtual_functions(tu, self.class(node))?;
                best = declared
                    .iter()
                    .find(|&&other| class::overrides(tu, other, function))
                    .map_or(best, |&found| (node, found));
            }
        }
        Ok(best)
    }
}
