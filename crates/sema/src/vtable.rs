//! Final overriders and the tables that lead to them. [class.virtual]

use crate::layout::subobjects::Subobjects;
use crate::{Sem, Tu, class, layout, special};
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
        let hierarchy = Hierarchy::of(tu, class);
        let offsets = hierarchy.graph.offsets(tu);
        let builder = TableBuilder { hierarchy, offsets, tables: Vtables::default(), made: HashMap::default() };
        layout_mut(tu, class).vtables = Some(builder.build(tu)?);
    }
    let entries = tu.layout(class).vtables.iter().flat_map(|tables| &tables.entries);
    let targets =
        entries.filter_map(|entry| if let VtableEntry::Function(target) = entry { Some(target) } else { None });
    Ok(targets.flat_map(|target| [Some(target.function), target.deallocator]).flatten().collect())
}

fn layout_mut<'t>(tu: &'t mut Tu, class: ClassId) -> &'t mut Layout {
    tu.classes[class].layout.as_deref_mut().expect("the class has been laid out")
}

fn result_class(program: &Program, function: FunctionId) -> Option<ClassId> {
    let result = program.signature_of(function).result;
    program.class_of(program.pointee(result).or(program.referent(result))?)
}

/// The bases that lead from the class of an overrider's covariant result to that of the overridden function's.
pub fn result_path(tu: &mut Tu, overrider: FunctionId, overridden: FunctionId) -> Sem<Vec<u32>> {
    fn search(program: &Program, from: ClassId, to: ClassId) -> Option<Vec<u32>> {
        let mut bases = (0..).zip(program.classes[from].bases);
        let onward = |(index, base): (u32, &Base)| Some([vec![index], search(program, base.class, to)?].concat());
        if from == to { Some(Vec::new()) } else { bases.find_map(onward) }
    }
    match (result_class(tu, overrider), result_class(tu, overridden)) {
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
    let moves = result_class(tu, overrider).is_some_and(|from| path.iter().try_fold(from, stays).is_none());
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

struct TableBuilder {
    hierarchy: Hierarchy,
    offsets: Vec<u64>,
    tables: Vtables,
    /// Address points, by the subobject under construction and the one that the table is for.
    made: HashMap<(usize, usize), u32>,
}

impl TableBuilder {
    fn build(mut self, tu: &mut Tu) -> Sem<Vtables> {
        for (site, anchor) in self.sites(tu, 0) {
            let virtual_base = anchor.map(|anchor| self.hierarchy.class(anchor));
            let offset = self.offsets[site] - anchor.map_or(0, |anchor| self.offsets[anchor]);
            self.tables.pointers.push(VtablePointer { virtual_base, offset });
        }
        self.tables.base_parts = self.add_part(tu, 0)?;
        for node in 1..self.offsets.len() {
            let class = self.hierarchy.class(node);
            if self.hierarchy.graph.0[node].is_virtual && !tu.layout(class).virtual_bases.is_empty() {
                self.tables.virtual_base_parts.push((class, self.tables.address_points.len() as u32));
                self.add_part(tu, node)?;
            }
        }
        Ok(self.tables)
    }

    /// The subobjects in `root` that have a vtable pointer of their own in some complete object, each with the virtual
    /// base that it lies in.
    fn sites(&self, program: &Program, root: usize) -> Vec<(usize, Option<usize>)> {
        let (graph, nodes) = (&self.hierarchy.graph, &self.hierarchy.within[root]);
        let is_anchor = |node: usize| node == root || graph.0[node].is_virtual;
        let derived = |node: usize| nodes.iter().copied().find(|&outer| graph.0[outer].bases.contains(&node));
        let shares = |node: usize| derived(node).is_some_and(|outer| graph.primary_base(program, outer) == Some(node));
        let anchor = |node| std::iter::successors(Some(node), |&node| derived(node)).find(|&node| is_anchor(node));
        let sites = nodes
            .iter()
            .filter(|&&node| program.layout(graph.0[node].class).is_dynamic && (is_anchor(node) || !shares(node)));
        let mut sites: Vec<_> = sites.map(|&node| (node, anchor(node).filter(|&anchor| anchor != root))).collect();
        sites.sort_by_key(|(_, anchor)| anchor.is_some());
        sites
    }

    /// Adds the address points that constructing `root` needs. Gives where those of its bases begin.
    fn add_part(&mut self, tu: &mut Tu, root: usize) -> Sem<Vec<(u32, u32)>> {
        for (site, _) in self.sites(tu, root) {
            let shares = |&&node: &&usize| {
                self.offsets[node] == self.offsets[site] && self.hierarchy.within[node].contains(&site)
            };
            let sharers = self.hierarchy.within[root].iter().filter(shares);
            let owner = *sharers.max_by_key(|&&node| self.hierarchy.within[node].len()).unwrap_or(&site);
            let address_point = match self.made.get(&(root, owner)) {
                Some(&known) => known,
                None => self.add_table(tu, root, owner)?,
            };
            self.tables.address_points.push(address_point);
        }
        let mut base_parts = Vec::new();
        for (index, base) in (0..).zip(self.hierarchy.graph.0[root].bases.clone()) {
            if !self.hierarchy.graph.0[base].is_virtual
                && !tu.layout(self.hierarchy.class(base)).virtual_bases.is_empty()
            {
                base_parts.push((index, self.tables.address_points.len() as u32));
                self.add_part(tu, base)?;
            }
        }
        Ok(base_parts)
    }

    fn distance(&self, from: usize, to: usize) -> i64 {
        self.offsets[to] as i64 - self.offsets[from] as i64
    }

    fn add_table(&mut self, tu: &mut Tu, root: usize, owner: usize) -> Sem<u32> {
        let class = self.hierarchy.class(owner);
        slots(tu, class)?;
        let mut virtual_bases = tu.layout(class).virtual_bases.clone();
        virtual_bases.sort_by_key(|base| base.vtable_offset);
        let nodes = virtual_bases.iter().filter_map(|base| self.hierarchy.graph.virtual_base(base.class));
        let header: Vec<i64> = nodes.chain([root, owner]).map(|node| self.distance(owner, node)).collect();
        self.tables.entries.extend(header.into_iter().map(VtableEntry::Integer));
        let address_point = self.tables.entries.len() as u32;
        self.made.insert((root, owner), address_point);
        for slot in tu.layout(class).slots.clone().unwrap_or_default() {
            let entry = self.entry(tu, root, owner, slot)?;
            self.tables.entries.push(entry);
        }
        Ok(address_point)
    }

    fn entry(&self, tu: &mut Tu, root: usize, owner: usize, slot: Slot) -> Sem<VtableEntry> {
        let mut chain = std::iter::successors(Some(owner), |&node| self.hierarchy.graph.primary_base(tu, node));
        let declarer = chain.find(|&node| Some(self.hierarchy.class(node)) == tu.class_of_method(slot.function));
        let (node, function) = self.hierarchy.final_overrider(tu, root, declarer.unwrap_or(owner), slot.function)?;
        let Function { flags, kind, pos, .. } = tu.functions[function];
        // An object that is not complete is not destroyed through its vtable.
        let is_unreachable =
            kind == FunctionKind::Destructor && (root != 0 || is_abstract(tu, self.hierarchy.class(0))?);
        if is_unreachable || flags.intersects(FunctionFlags::PURE | FunctionFlags::DELETED) {
            return Ok(VtableEntry::Missing);
        }
        let ty = tu.classes[self.hierarchy.class(node)].ty;
        Ok(VtableEntry::Function(VirtualTarget {
            function,
            this_adjustment: self.distance(owner, node),
            result_path: result_adjustment(tu, function, slot.introducer)?,
            deallocator: slot.is_deleting.then(|| special::deallocator(tu, ty, pos)).transpose()?,
        }))
    }
}
