//! A class's vtables, those for its bases under construction, and the table of them. Itanium C++ ABI, 2.5 and 2.6.

use super::offsets::{self, Offset};
use super::{Hierarchy, is_abstract, result_adjustment, slots};
use crate::{Sem, Tu, special};
use base::HashMap;
use cxx::*;

pub fn build(tu: &mut Tu, class: ClassId) -> Sem<Vtables> {
    let hierarchy = Hierarchy::of(tu, class);
    let offsets = hierarchy.graph.offsets(tu);
    let pointers =
        (0..offsets.len()).map(|node| offsets[node] + tu.layout(hierarchy.class(node)).table_offset).collect();
    TableBuilder { hierarchy, offsets, pointers, tables: Vtables::default(), made: HashMap::default() }.build(tu)
}

struct TableBuilder {
    hierarchy: Hierarchy,
    offsets: Vec<u64>,
    /// Where each subobject has its vtable pointer, if it has one.
    pointers: Vec<u64>,
    tables: Vtables,
    /// Address points, by the subobject under construction and the one that the table is for.
    made: HashMap<(usize, usize), u32>,
}

/// Where the pieces of one subobject's part of the table of tables are.
#[derive(Default)]
struct Part {
    /// By the index of the direct base.
    bases: Vec<(u32, u32)>,
    /// By the subobject whose vtable pointer it is.
    pointers: HashMap<usize, u32>,
}

impl TableBuilder {
    fn build(mut self, tu: &mut Tu) -> Sem<Vtables> {
        // The complete object's tables come first: the fixed bases', and then those of each virtual base.
        let mut in_order = self.sites(tu, 0);
        in_order.sort_by_key(|&site| self.hierarchy.anchor(0, site));
        for site in in_order {
            self.address_point(tu, 0, site)?;
        }
        let part = if self.has_virtual_bases(tu, 0) { self.add_part(tu, 0)? } else { Part::default() };
        for site in self.sites(tu, 0) {
            let anchor = self.hierarchy.anchor(0, site);
            let pointer = VtablePointer {
                virtual_base: anchor.map(|anchor| self.hierarchy.class(anchor)),
                offset: self.pointers[site] - anchor.map_or(0, |anchor| self.offsets[anchor]),
                address_point: self.address_point(tu, 0, site)?,
                listed_at: part.pointers.get(&site).copied(),
            };
            self.tables.pointers.push(pointer);
        }
        self.tables.base_parts = part.bases;
        for node in 1..self.offsets.len() {
            if self.hierarchy.graph.0[node].is_virtual && self.has_virtual_bases(tu, node) {
                self.tables.virtual_base_parts.push((self.hierarchy.class(node), self.next_place()));
                self.add_part(tu, node)?;
            }
        }
        Ok(self.tables)
    }

    fn has_virtual_bases(&self, program: &Program, node: usize) -> bool {
        !program.layout(self.hierarchy.class(node)).virtual_bases.is_empty()
    }

    fn next_place(&self) -> u32 {
        self.tables.address_points.len() as u32
    }

    /// The subobjects in `root` that have a vtable pointer of their own in some complete object, `root` first.
    fn sites(&self, program: &Program, root: usize) -> Vec<usize> {
        let graph = &self.hierarchy.graph;
        let is_primary = |node| {
            self.hierarchy.derived(root, node).is_some_and(|outer| graph.primary_base(program, outer) == Some(node))
        };
        let is_site = |&node: &usize| {
            program.layout(graph.0[node].class).is_dynamic && (graph.0[node].is_virtual || !is_primary(node))
        };
        self.hierarchy.within[root].iter().copied().filter(is_site).collect()
    }

    /// Adds the address points that constructing `root` needs: its own, its fixed bases' parts, and then the others.
    fn add_part(&mut self, tu: &mut Tu, root: usize) -> Sem<Part> {
        let mut part = Part::default();
        self.list(tu, root, root, &mut part)?;
        for (index, base) in (0..).zip(self.hierarchy.graph.0[root].bases.clone()) {
            if !self.hierarchy.graph.0[base].is_virtual && self.has_virtual_bases(tu, base) {
                part.bases.push((index, self.next_place()));
                self.add_part(tu, base)?;
            }
        }
        for site in self.sites(tu, root).into_iter().skip(1) {
            if self.has_virtual_bases(tu, site) || self.hierarchy.anchor(root, site).is_some() {
                self.list(tu, root, site, &mut part)?;
            }
        }
        Ok(part)
    }

    fn list(&mut self, tu: &mut Tu, root: usize, site: usize, part: &mut Part) -> Sem<()> {
        let address_point = self.address_point(tu, root, site)?;
        part.pointers.insert(site, self.next_place());
        self.tables.address_points.push(address_point);
        Ok(())
    }

    /// Subobjects at one address share the table of the most derived.
    fn address_point(&mut self, tu: &mut Tu, root: usize, site: usize) -> Sem<u32> {
        let shares =
            |&&node: &&usize| self.pointers[node] == self.pointers[site] && self.hierarchy.within[node].contains(&site);
        let sharers = self.hierarchy.within[root].iter().filter(shares);
        let owner = *sharers.max_by_key(|&&node| self.hierarchy.within[node].len()).unwrap_or(&site);
        match self.made.get(&(root, owner)) {
            Some(&known) => Ok(known),
            None => self.add_table(tu, root, owner),
        }
    }

    /// From the vtable pointer of one subobject to the start of another.
    fn distance(&self, from: usize, to: usize) -> i64 {
        self.offsets[to] as i64 - self.pointers[from] as i64
    }

    fn add_table(&mut self, tu: &mut Tu, root: usize, owner: usize) -> Sem<u32> {
        let class = self.hierarchy.class(owner);
        slots(tu, class)?;
        for offset in offsets::of(tu, &self.hierarchy, owner)?.into_iter().rev() {
            let node = match offset {
                Offset::VirtualBase(node) => node,
                Offset::Call(declarer, function) => self.hierarchy.final_overrider(tu, root, declarer, function)?.0,
            };
            self.tables.entries.push(VtableEntry::Integer(self.distance(owner, node)));
        }
        self.tables.entries.extend([self.distance(owner, root), 0].map(VtableEntry::Integer));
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
            vcall_offset: None,
            result_path: result_adjustment(tu, function, slot.introducer)?,
            deallocator: slot.is_deleting.then(|| special::deallocator(tu, ty, pos)).transpose()?,
        }))
    }
}
