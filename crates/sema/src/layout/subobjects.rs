//! The graph of a complete object's base subobjects.

use cxx::{ClassId, Program};
use smallvec::SmallVec;

pub struct Subobject {
    pub class: ClassId,
    pub is_virtual: bool,
    /// Of the direct bases, in the graph.
    pub bases: SmallVec<[usize; 2]>,
}

/// In inheritance graph order, so the complete object is first. Every class in it is complete.
pub struct Subobjects(pub Vec<Subobject>);

impl Subobjects {
    pub fn of(program: &Program, class: ClassId) -> Subobjects {
        let mut graph = Subobjects(Vec::new());
        graph.add(program, class, false);
        graph
    }

    fn add(&mut self, program: &Program, class: ClassId, is_virtual: bool) -> usize {
        if let Some(shared) = is_virtual.then(|| self.virtual_base(class)).flatten() {
            return shared;
        }
        let index = self.0.len();
        self.0.push(Subobject { class, is_virtual, bases: SmallVec::new() });
        let bases = program.classes[class].bases.iter().map(|base| self.add(program, base.class, base.is_virtual));
        self.0[index].bases = bases.collect();
        index
    }

    pub fn virtual_base(&self, class: ClassId) -> Option<usize> {
        self.0.iter().position(|node| node.is_virtual && node.class == class)
    }

    /// A subobject and all its bases, in the order that its own class's graph has.
    pub fn within(&self, root: usize) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if !(self.0[node].is_virtual && found.contains(&node)) {
                found.push(node);
                pending.extend(self.0[node].bases.iter().rev());
            }
        }
        found
    }

    /// The base whose vtable pointer a subobject's class shares.
    pub fn primary_base(&self, program: &Program, node: usize) -> Option<usize> {
        let primary = program.layout(self.0[node].class).primary_base?;
        if primary.is_virtual {
            return self.virtual_base(primary.class);
        }
        self.0[node].bases.iter().copied().find(|&base| self.0[base].class == primary.class && !self.0[base].is_virtual)
    }

    /// Each subobject's offset. The complete class has been laid out.
    pub fn offsets(&self, program: &Program) -> Vec<u64> {
        let mut offsets = vec![0; self.0.len()];
        for (index, node) in self.0.iter().enumerate() {
            for (&base, offset) in node.bases.iter().zip(&program.layout(node.class).base_offsets) {
                offsets[base] = match self.0[base] {
                    Subobject { class, is_virtual: true, .. } => {
                        program.layout(self.0[0].class).virtual_base(class).offset
                    }
                    _ => offsets[index] + offset,
                };
            }
        }
        offsets
    }
}
