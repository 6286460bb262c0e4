//! Keeping two empty subobjects of one class from having one address.

use base::HashSet;
use cxx::{ClassId, Program, Type, TypeKind};

/// What is placed as one.
#[derive(Clone, Copy)]
pub enum Component<'c> {
    /// A base, as those of its own base subobjects that go with it and their offsets in it.
    Base(&'c [(ClassId, u64)]),
    Field(Type),
}

#[derive(Default)]
pub struct EmptySubobjects {
    taken: HashSet<(Type, u64)>,
    /// No offset from here on is taken.
    end: u64,
    /// The size of the largest empty component: only those go before the end of the data, and then at offset zero.
    pub reach: u64,
}

impl EmptySubobjects {
    pub fn conflicts(&self, program: &Program, component: Component, offset: u64) -> bool {
        offset < self.end
            && Finder::find(program, component, offset, self.end).iter().any(|found| self.taken.contains(found))
    }

    pub fn take(&mut self, program: &Program, component: Component, offset: u64, is_empty: bool) {
        for found in Finder::find(program, component, offset, if is_empty { u64::MAX } else { self.reach }) {
            self.end = self.end.max(found.1 + 1);
            self.taken.insert(found);
        }
    }
}

/// Collects the empty subobjects before an offset.
struct Finder<'p, 'a> {
    program: &'p Program<'a>,
    end: u64,
    found: Vec<(Type, u64)>,
}

impl Finder<'_, '_> {
    fn find(program: &Program, component: Component, offset: u64, end: u64) -> Vec<(Type, u64)> {
        let mut finder = Finder { program, end, found: Vec::new() };
        match component {
            Component::Base(parts) => {
                parts.iter().for_each(|&(class, within)| finder.own_part(program.classes[class].ty, offset + within))
            }
            Component::Field(ty) => finder.object(ty, offset),
        }
        finder.found
    }

    fn object(&mut self, ty: Type, offset: u64) {
        let program = self.program;
        match program.kind(ty) {
            _ if offset >= self.end => {}
            TypeKind::Class(class) => {
                self.base(
                    if program.target.host.qualifiers_part_empty_objects() { ty } else { ty.unqualified() },
                    offset,
                );
                for base in &program.layout(class).virtual_bases {
                    self.base(program.classes[base.class].ty, offset + base.offset);
                }
            }
            TypeKind::Array(element, Some(length)) if program.is_class(program.innermost_element(element)) => {
                let stride = program.size_of(element).max(1);
                let reached = length.min((self.end - offset).div_ceil(stride));
                (0..reached).for_each(|index| self.object(element.with(ty.qualifiers()), offset + index * stride));
            }
            _ => {}
        }
    }

    fn base(&mut self, ty: Type, offset: u64) {
        let (program, Some(class)) = (self.program, self.program.class_of(ty)) else { return };
        self.own_part(ty, offset);
        let bases = program.classes[class].bases.iter().zip(&program.layout(class).base_offsets);
        bases
            .filter(|(base, _)| !base.is_virtual)
            .for_each(|(base, within)| self.base(program.classes[base.class].ty, offset + within));
    }

    /// The subobject itself and its fields.
    fn own_part(&mut self, ty: Type, offset: u64) {
        let program = self.program;
        let Some(class) = program.class_of(ty).filter(|_| offset < self.end) else { return };
        if program.layout(class).is_empty {
            self.found.push((ty, offset));
        }
        for &field in program.classes[class].fields {
            self.object(program.fields[field].ty, offset + program.field_offset(field));
        }
    }
}
