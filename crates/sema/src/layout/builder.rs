//! Section 2.4 of the Itanium C++ ABI, with System V's or Microsoft's rules for bit-fields.

use super::empty::{Component, EmptySubobjects};
use super::pragmas;
use super::subobjects::Subobjects;
use crate::{Sem, Tu, class, special};

use cxx::*;
use target::POINTER_SIZE;

pub fn lay_out(tu: &mut Tu, class: ClassId) -> Sem<Layout> {
    let fields = tu.classes[class].fields;
    let rules = Rules::of(tu, class)?;
    if let Some(&field) = fields.iter().find(|&&field| !rules.can_place(tu, class, field)) {
        return unsupported!(
            tu,
            tu.fields[field].pos,
            "in MinGW's layout, a bit-field that is packed, aligned, too wide or in a union is not supported in device code"
        );
    }
    let is_dynamic = class::is_polymorphic(tu, class) || class::has_virtual_bases(tu, class);
    let alignment = class::alignment(tu, class)?.unwrap_or(1);
    let build = |heeds_virtual_bases| {
        Builder { heeds_virtual_bases, ..Builder::new(tu, class, &rules, is_dynamic, alignment) }.build()
    };
    let mut layout = build(true);
    // g++ heeds them only up to the size of the largest empty class that it has met, anywhere in the file.
    if tu.target.host.is_gcc() && fields.iter().any(|&field| has_overlappable_virtual_bases(tu, field)) {
        let places = |layout: &Layout| {
            let virtual_bases: Vec<_> = layout.virtual_bases.iter().map(|base| base.offset).collect();
            (layout.size, layout.field_bits.clone(), virtual_bases)
        };
        if places(&layout) != places(&build(false)) {
            return unsupported!(
                tu,
                tu.classes[class].pos,
                "g++'s layout of {} cannot be foreseen; remove [[no_unique_address]] from its member that has virtual bases",
                class
            );
        }
    }
    // Asking costs more than the layout, and matters only if there is tail padding.
    if layout.data_size.min(layout.member_size) < layout.size
        && !layout.is_empty
        && !is_dynamic
        && special::is_pod_for_layout(tu, class)?
    {
        (layout.data_size, layout.base_size, layout.member_size) = (layout.size, layout.size, layout.size);
    }
    if let Some(alignment) = tu.class_info[class].typedef_alignment {
        layout.align = alignment;
        // g++ has a second type for the class as a base, unless that would be the same.
        if layout.base_size == layout.size && !layout.is_empty {
            layout.base_align = alignment;
        }
    }
    Ok(layout)
}

fn has_overlappable_virtual_bases(program: &Program, field: FieldId) -> bool {
    let Field { ty, no_unique_address, .. } = program.fields[field];
    no_unique_address && program.class_of(ty).is_some_and(|class| !program.layout(class).virtual_bases.is_empty())
}

/// What moves the members of one class.
pub struct Rules {
    bit_fields_are_microsofts: bool,
    is_packed: bool,
    /// The members that the class's `packed` attribute leaves alone.
    unpacked: Vec<FieldId>,
    pragma_limit: Option<u64>,
}

impl Rules {
    pub fn of(tu: &mut Tu, class: ClassId) -> Sem<Rules> {
        let (host, mut unpacked) = (tu.target.host, Vec::new());
        let is_packed = host.classes_are_packed || class::has_attribute(tu, class, "packed");
        for &field in if is_packed && !host.packs_every_member() { tu.classes[class].fields } else { &[] } {
            let ty = tu.fields[field].ty;
            if tu.is_reference(ty) && host.is_gcc() {
                unpacked.push(field);
            } else if let Some(member) = tu.class_of(if host.is_gcc() { tu.innermost_element(ty) } else { ty })
                && !special::is_pod_for_layout(tu, member)?
                && !Rules::of(tu, member)?.stays_packed(host.is_gcc())
            {
                unpacked.push(field);
            }
        }
        let pragma = pragmas::packing(tu, class).filter(|_| !host.classes_are_packed);
        let bit_fields_are_microsofts = !class::has_attribute(tu, class, "gcc_struct")
            && (host.bit_fields_are_microsofts || class::has_attribute(tu, class, "ms_struct"));
        Ok(Rules { bit_fields_are_microsofts, is_packed, unpacked, pragma_limit: pragma.or(host.pack_limit) })
    }

    /// g++ and clang imitate Microsoft's bit-fields alike only in the plain cases.
    fn can_place(&self, program: &Program, class: ClassId, field: FieldId) -> bool {
        let Field { ty, bit_width, alignment, .. } = program.fields[field];
        bit_width.filter(|_| self.bit_fields_are_microsofts).is_none_or(|width| {
            let size = program.size_of(ty);
            !program.classes[class].is_union
                && alignment.is_none()
                && self.field_alignment(program, field) == size
                && u64::from(width) <= size * 8
        })
    }

    /// g++ no longer takes a class for packed once it has left a member alone.
    fn stays_packed(&self, is_gcc: bool) -> bool {
        self.is_packed && (self.unpacked.is_empty() || !is_gcc)
    }

    fn limited(&self, alignment: u64) -> u64 {
        self.pragma_limit.map_or(alignment, |limit| alignment.min(limit))
    }

    fn packs(&self, program: &Program, field: FieldId) -> bool {
        program.fields[field].is_packed || self.is_packed && !self.unpacked.contains(&field)
    }

    pub fn field_alignment(&self, program: &Program, field: FieldId) -> u64 {
        let natural = if self.packs(program, field) { 1 } else { program.natural_alignment(field) };
        self.limited(natural.max(program.fields[field].alignment.unwrap_or(1)))
    }
}

struct Builder<'p, 'a> {
    program: &'p Program<'a>,
    class: &'p Class<'a>,
    rules: &'p Rules,
    graph: Subobjects,
    /// For each virtual base that is some subobject's primary base, the subobject that it goes with.
    hosts: Vec<Option<usize>>,
    offsets: Vec<u64>,
    empty: EmptySubobjects,
    layout: Layout,
    /// Where the next bit-field may begin.
    data_bits: u64,
    /// In Microsoft's layout, the size of the unit that ends the data and still takes bit-fields.
    open_unit: Option<u64>,
    /// Where the fields end with their tail padding, all of which clang keeps inside the class.
    fields_end: u64,
    /// A member's empty virtual bases may lie in the padding that later members use.
    heeds_virtual_bases: bool,
}

impl<'p, 'a> Builder<'p, 'a> {
    fn new(program: &'p Program<'a>, class: ClassId, rules: &'p Rules, is_dynamic: bool, align: u64) -> Self {
        let graph = Subobjects::of(program, class);
        let mut hosts = vec![None; graph.0.len()];
        for node in 1..graph.0.len() {
            if let Some(primary) = graph.primary_base(program, node).filter(|&primary| graph.0[primary].is_virtual) {
                hosts[primary].get_or_insert(node);
            }
        }
        let (offsets, empty) = (vec![0; graph.0.len()], EmptySubobjects::default());
        let layout = Layout { align, is_dynamic, ..Layout::default() };
        Builder {
            program,
            class: &program.classes[class],
            rules,
            graph,
            hosts,
            offsets,
            empty,
            layout,
            data_bits: 0,
            open_unit: None,
            fields_end: 0,
            heeds_virtual_bases: true,
        }
    }

    fn is_gcc(&self) -> bool {
        self.program.target.host.is_gcc()
    }

    fn layout_of(&self, node: usize) -> &'p Layout {
        self.program.layout(self.graph.0[node].class)
    }

    /// The layout of a member that other subobjects may overlap.
    fn overlappable(&self, field: FieldId) -> Option<&'p Layout> {
        let Field { ty, no_unique_address, .. } = self.program.fields[field];
        self.program.class_of(ty).filter(|_| no_unique_address).map(|class| self.program.layout(class))
    }

    fn build(mut self) -> Layout {
        let (nodes, fields) = (1..self.graph.0.len(), self.class.fields);
        let members = fields.iter().filter_map(|&field| self.overlappable(field));
        let empty = nodes.clone().map(|node| self.layout_of(node)).chain(members).filter(|layout| layout.is_empty);
        self.empty.reach = empty.map(|layout| layout.size).max().unwrap_or(0);
        self.layout.is_empty = self.is_empty();

        let primary = self.place_vtable_pointer();
        let direct = self.graph.0[0].bases.clone();
        for &base in &direct {
            if !self.graph.0[base].is_virtual && Some(base) != primary {
                self.place_base(base);
            }
        }
        self.data_bits = self.layout.data_size * 8;
        self.layout.field_bits = fields.iter().map(|&field| self.place_field(field)).collect();
        (self.layout.base_size, self.layout.base_align) = (self.layout.size, self.layout.align);
        for node in nodes {
            if self.graph.0[node].is_virtual && self.hosts[node].is_none() {
                self.place_base(node);
            }
        }
        self.layout.member_size = self.member_size();
        self.layout.base_offsets = direct.iter().map(|&base| self.offsets[base]).collect();
        self.layout.virtual_bases = self.virtual_bases();
        self.layout.size =
            self.layout.size.max(self.fields_end).max(self.layout.is_empty.into()).next_multiple_of(self.layout.align);
        self.layout
    }

    fn member_size(&self) -> u64 {
        // For g++, a member's data reach over its virtual bases.
        let host = &self.program.target.host;
        let extent = |base: &Layout| {
            if host.members_cover_empty_virtual_bases() && base.is_empty { base.size } else { base.base_size }
        };
        let virtual_bases = (1..self.graph.0.len()).filter(|&node| self.is_gcc() && self.graph.0[node].is_virtual);
        let ends = virtual_bases.map(|node| self.offsets[node] + extent(self.layout_of(node)));
        let size = ends.fold(self.layout.base_size.max(self.layout.data_size), u64::max);
        if !host.members_share_their_last_bits() || self.data_bits.div_ceil(8) != size || self.class.is_union {
            return size;
        }
        let widths = self.class.fields.iter().map(|&field| self.program.fields[field].bit_width);
        let ends = widths
            .zip(&self.layout.field_bits)
            .filter_map(|(width, start)| Some(start / 8 + u64::from(width?).div_ceil(8)));
        ends.fold(self.data_bits / 8, u64::max)
    }

    fn has_no_data(&self, class: &Class) -> bool {
        class.fields.iter().all(|&field| {
            self.program.fields[field].bit_width == Some(0) || self.overlappable(field).is_some_and(|of| of.is_empty)
        })
    }

    fn is_empty(&self) -> bool {
        !self.layout.is_dynamic
            && self.graph.0[0].bases.iter().all(|&base| self.layout_of(base).is_empty)
            && self.has_no_data(self.class)
    }

    /// Gives the primary base.
    fn place_vtable_pointer(&mut self) -> Option<usize> {
        if !self.layout.is_dynamic {
            return None;
        }
        let is_virtual = |node: usize| self.graph.0[node].is_virtual;
        let mut direct = self.graph.0[0].bases.iter().copied();
        let nearly_empty = (1..self.graph.0.len()).filter(|&node| is_virtual(node) && self.is_nearly_empty(node));
        let primary = (direct.find(|&base| !is_virtual(base) && self.layout_of(base).is_dynamic))
            .or_else(|| nearly_empty.min_by_key(|&node| self.hosts[node].is_some()));
        match primary {
            Some(node) => {
                self.layout.primary_base =
                    Some(PrimaryBase { class: self.graph.0[node].class, is_virtual: is_virtual(node) });
                self.hosts[node] = Some(0);
                self.place_base(node);
            }
            None => {
                let is_packed = self.rules.stays_packed(self.is_gcc());
                self.occupy(POINTER_SIZE, POINTER_SIZE, self.rules.limited(if is_packed { 1 } else { POINTER_SIZE }));
            }
        }
        primary
    }

    fn is_nearly_empty(&self, node: usize) -> bool {
        let mut parts = Vec::new();
        self.parts(node, 0, &mut parts);
        let is_bare = |&(part, within): &(usize, u64)| {
            within == 0 && self.has_no_data(&self.program.classes[self.graph.0[part].class])
        };
        // clang looks only at the size, which an over-aligned empty base raises.
        let is_compact =
            if self.is_gcc() { parts.iter().all(is_bare) } else { self.layout_of(node).base_size == POINTER_SIZE };
        self.layout_of(node).is_dynamic && is_compact
    }

    fn occupy(&mut self, data_end: u64, end: u64, align: u64) {
        self.layout.data_size = self.layout.data_size.max(data_end);
        self.layout.size = self.layout.size.max(end).max(data_end);
        self.layout.align = self.layout.align.max(align);
    }

    /// A base with the subobjects that go with it, and their offsets in it.
    fn parts(&self, node: usize, offset: u64, parts: &mut Vec<(usize, u64)>) {
        parts.push((node, offset));
        for (&base, within) in self.graph.0[node].bases.iter().zip(&self.layout_of(node).base_offsets) {
            if !self.graph.0[base].is_virtual {
                self.parts(base, offset + within, parts);
            }
        }
        if let Some(guest) = self.graph.primary_base(self.program, node).filter(|&base| self.hosts[base] == Some(node))
        {
            self.parts(guest, offset, parts);
        }
    }

    fn place_base(&mut self, node: usize) {
        let mut parts = Vec::new();
        self.parts(node, 0, &mut parts);
        let classes: Vec<_> = parts.iter().map(|&(part, within)| (self.graph.0[part].class, within)).collect();
        let base = self.layout_of(node);
        let align = if base.is_empty && self.is_gcc() { base.base_align } else { self.rules.limited(base.base_align) };
        let spacing = (align, self.step(align, base.base_align));
        let offset = self.find_room(Component::Base(&classes), base.is_empty, spacing, self.layout.data_size);
        parts.iter().for_each(|&(part, within)| self.offsets[part] = offset + within);
        if base.is_empty {
            self.occupy(0, offset + base.size, if offset == 0 { base.base_align } else { align });
        } else {
            self.occupy(offset + base.base_size, 0, align);
        }
    }

    /// After a conflict, g++ moves on by the type's own alignment even if packing has lowered it.
    fn step(&self, align: u64, own_align: u64) -> u64 {
        if self.is_gcc() { align.max(own_align) } else { align }
    }

    fn find_room(&mut self, component: Component, is_empty: bool, (align, step): (u64, u64), data_end: u64) -> u64 {
        let after_data = (data_end.next_multiple_of(align)..).step_by(step as usize);
        let mut offsets = is_empty.then_some(0).into_iter().chain(after_data);
        let offset = offsets.find(|&offset| !self.empty.conflicts(self.program, component, offset)).unwrap_or(0);
        self.empty.take(self.program, component, offset, is_empty);
        offset
    }

    /// Gives its offset in bits.
    fn place_field(&mut self, id: FieldId) -> u64 {
        let field = &self.program.fields[id];
        match field.bit_width.map(u64::from) {
            Some(width) if self.rules.bit_fields_are_microsofts => return self.place_in_unit(id, width),
            Some(width) => return self.place_bit_field(id, width),
            None => self.open_unit = None,
        }
        let (size, align) = (self.program.size_of(field.ty), self.rules.field_alignment(self.program, id));
        let overlappable = self.overlappable(id).filter(|_| !self.class.is_union || self.is_gcc());
        let is_empty = overlappable.is_some_and(|layout| layout.is_empty);
        // For g++, an empty member does not end a run of bit-fields, and its attributes move it only after a conflict.
        let keeps_bits = is_empty && self.is_gcc();
        let own_align = self.program.natural_alignment(id);
        // Packing does not apply to it either.
        let align = if keeps_bits { field.alignment.unwrap_or(own_align) } else { align };
        let (data_end, placed_at) =
            if keeps_bits { (self.data_bits / 8, own_align) } else { (self.layout.data_size, align) };
        let step = if keeps_bits { align } else { self.step(align, own_align) };
        let offset = if self.class.is_union {
            0
        } else {
            self.find_room(Component::Field(field.ty), is_empty, (placed_at, step), data_end)
        };
        if self.heeds_virtual_bases && overlappable.is_some_and(|layout| !layout.virtual_bases.is_empty()) {
            self.empty.take(self.program, Component::Field(field.ty), offset, true);
        }
        if !self.is_gcc() {
            self.fields_end = self.fields_end.max(offset + size);
        }
        let data_size = overlappable.map_or(size, |layout| layout.member_size);
        if is_empty {
            self.occupy(0, offset + size, align);
        } else {
            self.occupy(offset + data_size, 0, align);
        }
        if !keeps_bits {
            self.data_bits = self.layout.data_size * 8;
        }
        offset * 8
    }

    /// A unit is one whole object of a bit-field's type, and only types of that size share it.
    fn place_in_unit(&mut self, id: FieldId, width: u64) -> u64 {
        let size = self.program.size_of(self.program.fields[id].ty);
        let fits = self.open_unit == Some(size) && self.data_bits + width <= self.layout.data_size * 8;
        let starts_anew = if width == 0 { self.open_unit.is_some() } else { !fits };
        if starts_anew {
            let start = self.layout.data_size.next_multiple_of(size);
            self.open_unit = (width > 0).then_some(size);
            self.data_bits = start * 8;
            self.occupy(start + self.open_unit.unwrap_or(0), 0, size);
        }
        self.data_bits += width;
        self.data_bits - width
    }

    fn place_bit_field(&mut self, id: FieldId, width: u64) -> u64 {
        let field = &self.program.fields[id];
        let (unit_bits, is_packed) = (self.program.size_of(field.ty) * 8, self.rules.packs(self.program, id));
        // One that is wider than its type is aligned like the widest integer that it holds.
        let natural =
            if width > unit_bits { (1 << (width / 8).ilog2()).min(16) } else { self.program.natural_alignment(id) };
        // Unlike the pragma, g++'s flag also limits one of no width.
        let flag_limit = self.program.target.host.pack_limit.filter(|_| width == 0 && self.is_gcc());
        let natural = flag_limit.map_or(natural, |limit| natural.min(limit));
        let requested = field.alignment.map(|alignment| self.rules.limited(alignment));
        let mut start = if self.class.is_union { 0 } else { self.data_bits };
        start = requested.map_or(start, |alignment| start.next_multiple_of(alignment * 8));
        let may_straddle = is_packed || self.rules.pragma_limit.is_some();
        if width == 0 || !may_straddle && start % (natural * 8) + width > unit_bits {
            start = start.next_multiple_of(natural * 8);
        }
        let align = match self.rules.pragma_limit {
            _ if field.name.is_none() && !self.program.target.host.unnamed_bit_fields_align() => 1,
            _ if width == 0 => natural,
            Some(limit) => natural.min(limit).max(requested.unwrap_or(1)),
            None => if is_packed { 1 } else { natural }.max(requested.unwrap_or(1)),
        };
        self.data_bits = start + width;
        self.occupy(self.data_bits.div_ceil(8), 0, align);
        start
    }

    /// Their places in the vtable are still to be found.
    fn virtual_bases(&self) -> Vec<VirtualBase> {
        let mut order = Vec::new();
        self.construction_order(0, &mut order);
        let base =
            |node: usize| VirtualBase { class: self.graph.0[node].class, offset: self.offsets[node], vtable_offset: 0 };
        order.into_iter().map(base).collect()
    }

    fn construction_order(&self, node: usize, order: &mut Vec<usize>) {
        for &base in &self.graph.0[node].bases {
            if !order.contains(&base) {
                self.construction_order(base, order);
                order.extend(self.graph.0[base].is_virtual.then_some(base));
            }
        }
    }
}
