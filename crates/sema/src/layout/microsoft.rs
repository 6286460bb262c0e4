//! Microsoft's layout of classes.
//!
//! Device code keeps its own virtual tables, which hold the offsets of virtual bases too. So of the two pointers that
//! Microsoft may give a class, one to functions and one to bases, it uses the first that is there.

use super::empty::{Component, EmptySubobjects};
use super::pragmas;
use crate::{Sem, Tu, class};
use base::sym;
use cxx::*;
use target::POINTER_SIZE;

/// The room for a displacement before a virtual base.
const DISPLACEMENT_SIZE: u64 = 4;

/// What has to be asked before the layout starts.
struct Facts {
    limit: Option<u64>,
    asked_alignment: Option<u64>,
    /// `__declspec(empty_bases)`
    folds_empty_bases: bool,
    has_own_function_pointer: bool,
    /// In the order of construction, each with whether a displacement precedes it.
    virtual_bases: Vec<(ClassId, bool)>,
}

pub fn lay_out(tu: &mut Tu, class: ClassId) -> Sem<Layout> {
    let facts = Facts {
        limit: limit(tu, class),
        asked_alignment: class::alignment(tu, class)?,
        folds_empty_bases: class::has_attribute(tu, class, "empty_bases"),
        has_own_function_pointer: needs_function_pointer(tu, class)?,
        virtual_bases: virtual_bases(tu, class)?,
    };
    let layout = Layout { align: 1, ..Layout::default() };
    let builder = Builder { program: tu, class: &tu.classes[class], facts, layout, own: Default::default() };
    let mut layout = builder.build();
    if let Some(alignment) = tu.class_info[class].typedef_alignment {
        layout.align = alignment;
    }
    Ok(layout)
}

pub fn field_alignment(tu: &mut Tu, field: FieldId) -> u64 {
    let limit = limit(tu, tu.fields[field].class);
    packed_alignment(tu, field, limit).max(required_alignment(tu, field))
}

/// A pragma that asks for more than a pointer's alignment is ignored.
fn limit(tu: &mut Tu, class: ClassId) -> Option<u64> {
    let pragma = pragmas::packing(tu, class).filter(|&limit| limit <= POINTER_SIZE);
    class::has_attribute(tu, class, "packed").then_some(1).or(pragma).or(tu.target.host.pack_limit)
}

fn parts<'p>(program: &'p Program, class: ClassId) -> &'p MicrosoftLayout {
    program.layout(class).microsoft.as_deref().expect("all classes have one ABI")
}

fn packed_alignment(program: &Program, field: FieldId, limit: Option<u64>) -> u64 {
    let Field { ty, is_packed, .. } = program.fields[field];
    // A typedef lowers the alignment only of an array's elements.
    let natural = if program.is_array(ty) { program.natural_alignment(field) } else { program.align_of(ty) };
    if is_packed { 1 } else { natural.min(limit.unwrap_or(u64::MAX)) }
}

/// What attributes ask for, which no packing lowers.
fn required_alignment(program: &Program, field: FieldId) -> u64 {
    let Field { ty, alignment, type_alignment, .. } = program.fields[field];
    let (own, inner) = match program.kind(program.innermost_element(ty)) {
        TypeKind::Class(class) => {
            let inner = parts(program, class);
            (inner.has_asked_alignment.then(|| program.layout(class).align), inner.required_align)
        }
        TypeKind::Enum(id) => (program.enums[id].alignment, 1),
        _ => (None, 1),
    };
    type_alignment.or(own).max(alignment).unwrap_or(1).max(inner)
}

/// The virtual functions that the class declares and that override none.
fn introduced(tu: &mut Tu, class: ClassId) -> Sem<Vec<FunctionId>> {
    let (own, inherited) = (class::virtual_functions(tu, class)?, class::inherited_virtuals(tu, class)?);
    Ok(own.iter().copied().filter(|&it| !inherited.iter().any(|&other| class::overrides(tu, it, other))).collect())
}

fn needs_function_pointer(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    let mut bases = tu.classes[class].bases.iter();
    let shares = bases.any(|base| !base.is_virtual && parts(tu, base.class).has_function_pointer);
    Ok(!shares && !introduced(tu, class)?.is_empty())
}

fn virtual_bases(tu: &mut Tu, class: ClassId) -> Sem<Vec<(ClassId, bool)>> {
    let (mut all, bases) = (Vec::new(), tu.classes[class].bases);
    for base in bases {
        let inherited = tu.layout(base.class).virtual_bases.iter().map(|it| it.class);
        for other in inherited.chain(base.is_virtual.then_some(base.class)).collect::<Vec<_>>() {
            if !all.contains(&other) {
                all.push(other);
            }
        }
    }
    let mode = if all.is_empty() { 0 } else { pragmas::displacements(tu, class) };
    // Only a constructor or a destructor can call an overrider while the base is not where the tables say.
    let declares = |name| class::outline(tu, class).is_some_and(|outline| !outline.names.get(name).is_empty());
    let may_call_early = mode == 1 && (declares(sym::CONSTRUCTOR) || declares(sym::DESTRUCTOR));
    let mut overriders = if may_call_early { class::virtual_functions(tu, class)?.to_vec() } else { Vec::new() };
    overriders.retain(|&it| {
        tu.functions[it].name != sym::DESTRUCTOR && !tu.functions[it].flags.contains(FunctionFlags::PURE)
    });
    let is_displaced = |other: ClassId| {
        let has_displacement = match mode {
            2 => parts(tu, other).has_function_pointer,
            _ => {
                bases.iter().any(|base| parts(tu, base.class).displaced.contains(&other))
                    || introduces_any(tu, other, &overriders)?
            }
        };
        Ok((other, has_displacement))
    };
    all.into_iter().map(is_displaced).collect()
}

/// Whether the class or a fixed base of it first declares a function that one of these overrides.
fn introduces_any(tu: &mut Tu, class: ClassId, overriders: &[FunctionId]) -> Sem<bool> {
    if overriders.is_empty() {
        return Ok(false);
    }
    let mut found =
        introduced(tu, class)?.into_iter().any(|own| overriders.iter().any(|&it| class::overrides(tu, it, own)));
    for base in tu.classes[class].bases.iter().filter(|base| !base.is_virtual) {
        found = found || introduces_any(tu, base.class, overriders)?;
    }
    Ok(found)
}

struct Builder<'p, 'a> {
    program: &'p Program<'a>,
    class: &'p Class<'a>,
    facts: Facts,
    layout: Layout,
    own: MicrosoftLayout,
}

/// The object of a bit-field's type that the bit-fields after it may share.
#[derive(Clone, Copy)]
struct Unit {
    size: u64,
    free_bits: u64,
}

impl Builder<'_, '_> {
    fn build(mut self) -> Layout {
        self.layout.is_empty = self.is_empty();
        self.own.required_align = 1;
        self.place_bases();
        self.place_fields();
        self.place_pointers();
        self.layout.size = self.layout.size.next_multiple_of(self.limited(self.layout.align));
        self.layout.base_size = self.layout.size;
        self.own.required_align = self.own.required_align.max(self.facts.asked_alignment.unwrap_or(1));
        self.place_virtual_bases();
        self.finish()
    }

    fn limited(&self, alignment: u64) -> u64 {
        self.facts.limit.map_or(alignment, |limit| alignment.min(limit))
    }

    /// The class of a member that `[[msvc::no_unique_address]]` may let take no room.
    fn overlappable(&self, field: FieldId) -> Option<&Class<'_>> {
        let Field { ty, no_unique_address, .. } = self.program.fields[field];
        let class = self.program.class_of(ty).filter(|&class| no_unique_address && self.program.layout(class).is_empty);
        class.map(|class| &self.program.classes[class])
    }

    fn is_empty(&self) -> bool {
        let program = self.program;
        let has_no_classes =
            |class: &Class| !class.fields.iter().any(|&field| program.is_class(program.fields[field].ty));
        !self.facts.has_own_function_pointer
            && self.class.bases.iter().all(|base| !base.is_virtual && program.layout(base.class).is_empty)
            && self.class.fields.iter().all(|&field| {
                program.fields[field].bit_width == Some(0) || self.overlappable(field).is_some_and(has_no_classes)
            })
    }

    /// Two bases may not meet with parts of no size, which would have one address.
    fn needs_gap(&self, previous: Option<ClassId>, next: ClassId) -> bool {
        !self.facts.folds_empty_bases
            && previous.is_some_and(|previous| parts(self.program, previous).ends_with_empty)
            && parts(self.program, next).leads_with_empty
    }

    /// Gives its offset.
    fn append_base(&mut self, base: ClassId, may_fold: bool) -> u64 {
        let (layout, inner) = (self.program.layout(base), parts(self.program, base));
        let packed = self.limited(layout.align);
        self.layout.align = self.layout.align.max(packed);
        self.own.required_align = self.own.required_align.max(inner.required_align);
        self.own.ends_with_empty = inner.ends_with_empty;
        if may_fold && layout.is_empty && layout.base_size == 0 {
            return 0;
        }
        let offset = self.layout.size.next_multiple_of(packed.max(inner.required_align));
        self.layout.size = offset + layout.base_size;
        offset
    }

    /// Those with a pointer to functions come first.
    fn place_bases(&mut self) {
        let (program, bases) = (self.program, self.class.bases);
        let mut order: Vec<usize> = (0..bases.len()).filter(|&index| !bases[index].is_virtual).collect();
        order.sort_by_key(|&index| !parts(program, bases[index].class).has_function_pointer);
        self.own.leads_with_empty =
            order.first().is_some_and(|&first| parts(program, bases[first].class).leads_with_empty);
        self.layout.base_offsets = vec![0; bases.len()];
        let mut previous = None;
        for index in order {
            if self.needs_gap(previous, bases[index].class) {
                self.layout.size += 1;
            }
            self.layout.base_offsets[index] = self.append_base(bases[index].class, self.facts.folds_empty_bases);
            previous = Some(bases[index].class);
        }
    }

    fn place_fields(&mut self) {
        let (program, mut unit) = (self.program, None);
        let mut empty = EmptySubobjects::default();
        let members = self.class.fields.iter().filter(|&&field| self.overlappable(field).is_some());
        empty.reach = members.map(|&field| program.size_of(program.fields[field].ty)).max().unwrap_or(0);
        self.layout.data_size = self.layout.size;
        for &field in self.class.fields {
            let required = required_alignment(program, field);
            let align = packed_alignment(program, field, self.facts.limit).max(required);
            let bits = match program.fields[field].bit_width {
                Some(width) => self.place_bit_field(field, width.into(), align, &mut unit),
                None => {
                    unit = None;
                    self.own.required_align = self.own.required_align.max(required);
                    8 * self.place_field(field, align, &mut empty)
                }
            };
            self.layout.field_bits.push(bits);
        }
    }

    fn place_field(&mut self, field: FieldId, align: u64, empty: &mut EmptySubobjects) -> u64 {
        let (program, Field { ty, no_unique_address, .. }) = (self.program, self.program.fields[field]);
        if let Some(class) = program.class_of(program.innermost_element(ty)) {
            self.own.ends_with_empty = parts(program, class).ends_with_empty;
        }
        self.layout.align = self.layout.align.max(align);
        let takes_no_room = self.overlappable(field).is_some_and(|class| class.fields.is_empty());
        let after_data = self.layout.data_size.next_multiple_of(align);
        let mut offset = if takes_no_room || self.class.is_union { 0 } else { after_data };
        while !self.class.is_union && empty.conflicts(program, Component::Field(ty), offset) {
            let skips_data = offset == 0 && after_data > 0 && !self.class.bases.is_empty();
            offset = if skips_data { after_data } else { offset + align };
        }
        empty.take(program, Component::Field(ty), offset, no_unique_address);
        let end = offset + program.size_of(ty);
        self.layout.size = self.layout.size.max(end);
        if !takes_no_room {
            self.layout.data_size = self.layout.data_size.max(end);
        }
        offset
    }

    /// Gives its offset in bits. One of no width only ends a run of others.
    fn place_bit_field(&mut self, field: FieldId, width: u64, align: u64, unit: &mut Option<Unit>) -> u64 {
        let size = self.program.size_of(self.program.fields[field].ty);
        let width = width.min(8 * size);
        match unit {
            None if width == 0 => return if self.class.is_union { 0 } else { 8 * self.layout.size },
            Some(open) if width > 0 && open.size == size && width <= open.free_bits && !self.class.is_union => {
                open.free_bits -= width;
                return 8 * self.layout.size - open.free_bits - width;
            }
            _ => *unit = (width > 0).then_some(Unit { size, free_bits: 8 * size - width }),
        }
        let offset = if self.class.is_union { 0 } else { self.layout.size.next_multiple_of(align) };
        if self.class.is_union {
            self.layout.size = self.layout.size.max(size);
        } else {
            self.layout.size = offset + unit.map_or(0, |unit| unit.size);
            self.layout.align = self.layout.align.max(align);
        }
        self.layout.data_size = self.layout.size;
        8 * offset
    }

    /// Moves the fields, and the bases from `site` on, to make room for a pointer there. Gives the pointer's offset.
    fn insert_pointer(&mut self, site: u64) -> u64 {
        let offset = site.next_multiple_of(self.limited(POINTER_SIZE));
        let shift = (offset + POINTER_SIZE - site).next_multiple_of(self.own.required_align.max(self.layout.align));
        self.layout.size += shift;
        self.layout.field_bits.iter_mut().for_each(|bits| *bits += 8 * shift);
        self.layout.base_offsets.iter_mut().filter(|base| **base >= site).for_each(|base| *base += shift);
        offset
    }

    fn place_pointers(&mut self) {
        let (program, bases) = (self.program, self.class.bases);
        let mut fixed = (0..bases.len()).filter(|&index| !bases[index].is_virtual);
        let for_functions = fixed.clone().find(|&index| parts(program, bases[index].class).has_function_pointer);
        let for_bases = fixed.clone().find(|&index| !program.layout(bases[index].class).virtual_bases.is_empty());
        let has_own_base_pointer = for_bases.is_none() && !self.facts.virtual_bases.is_empty();
        if has_own_base_pointer {
            let end = |index: usize| self.layout.base_offsets[index] + program.layout(bases[index].class).base_size;
            self.layout.table_offset = self.insert_pointer(fixed.next_back().map_or(0, end));
        }
        if self.facts.has_own_function_pointer {
            self.layout.table_offset = self.insert_pointer(0);
        } else if let Some(index) = for_functions.or(for_bases) {
            let class = bases[index].class;
            self.layout.primary_base = Some(PrimaryBase { class, is_virtual: false });
            self.layout.table_offset = self.layout.base_offsets[index] + program.layout(class).table_offset;
        }
        if self.facts.has_own_function_pointer || has_own_base_pointer {
            self.layout.align = self.layout.align.max(self.limited(POINTER_SIZE));
        }
        let holder =
            |index: usize| self.layout.base_offsets[index] + parts(program, bases[index].class).base_pointer_holder;
        self.own.base_pointer_holder = for_bases.map_or(0, holder);
        self.own.has_function_pointer = self.facts.has_own_function_pointer || for_functions.is_some();
        self.layout.is_dynamic = self.own.has_function_pointer || !self.facts.virtual_bases.is_empty();
    }

    fn place_virtual_bases(&mut self) {
        let bases = std::mem::take(&mut self.facts.virtual_bases);
        let required = bases.iter().map(|&(base, _)| parts(self.program, base).required_align);
        self.own.required_align = required.fold(self.own.required_align, u64::max);
        let gap_align = self.limited(DISPLACEMENT_SIZE).max(self.own.required_align);
        let mut previous = None;
        for (class, is_displaced) in bases {
            if is_displaced || self.needs_gap(previous, class) {
                self.layout.size = self.layout.size.next_multiple_of(gap_align) + DISPLACEMENT_SIZE;
                self.layout.align = self.layout.align.max(gap_align);
            }
            let offset = self.append_base(class, false);
            self.layout.virtual_bases.push(VirtualBase { class, offset, vtable_offset: 0 });
            self.own.displaced.extend(is_displaced.then_some(class));
            previous = Some(class);
        }
        for (index, base) in self.class.bases.iter().enumerate().filter(|(_, base)| base.is_virtual) {
            self.layout.base_offsets[index] = self.layout.virtual_base(base.class).offset;
        }
    }

    fn finish(mut self) -> Layout {
        let (data_size, required) = (if self.layout.is_empty { 0 } else { self.layout.size }, self.own.required_align);
        let align = self.layout.align.max(required);
        let mut size = self.layout.size.next_multiple_of(self.limited(align).max(required));
        if size == 0 {
            size = align;
            if !(self.facts.folds_empty_bases && self.layout.is_empty) {
                (self.own.leads_with_empty, self.own.ends_with_empty) = (true, true);
            }
        }
        self.own.has_asked_alignment = self.facts.asked_alignment.is_some();
        let microsoft = Some(Box::new(self.own));
        Layout { size, align, base_align: align, data_size, member_size: size, microsoft, ..self.layout }
    }
}
