//! Bases, vtables, and what constructors and destructors do besides their statements.

use crate::cleanup::{self, Lifetime};
use crate::expression::scalar;
use crate::frame::Frame;
use crate::global::{self, Key};
use crate::initialize::{self, Destination, Role, initialize};
use crate::place::{self, Place};
use crate::unit::{Definition, Unit, Variant};
use crate::{abi, call};
use cxx::{ClassId, Expr, ExprKind, FunctionId, Program, Subobject, Type, VirtualTarget, VtableEntry, Vtables};
use ir::{Access, Align, Binary, GlobalId, Initializer, Relocation, Symbol, Value};

const WORD: Align = Align::new(8);

pub fn destructor(p: &Program, ty: Type) -> Option<FunctionId> {
    p.classes[p.class_of(p.innermost_element(ty))?].destructor
}

pub fn destroy(f: &mut Frame, object: Destination, ty: Type) {
    let Some(function) = destructor(f.p, ty) else { return };
    if !f.p.is_array(ty) {
        return call::construct(f, object, function, &[]);
    }
    let element = f.p.innermost_element(ty);
    let length = f.int64((f.p.size_of(ty) / f.p.size_of(element)) as i64);
    destroy_elements(f, object.place, element, length);
}

pub fn destroy_elements(f: &mut Frame, first: Place, element: Type, length: Value) {
    if destructor(f.p, element).is_none() {
        return;
    }
    let (zero, last) = (f.int64(0), f.with_constant(Binary::Sub, length, 1));
    f.for_each_index(zero, length, |f, done| {
        let index = f.b.binary(Binary::Sub, last, done);
        let place = place::element(f, first, index, false, element);
        destroy(f, place.into(), element);
    });
}

/// A word of a vtable or of a table of vtables.
pub fn table_entry(f: &mut Frame, table: Value, offset: i64) -> Value {
    let address = f.b.offset(table, offset);
    f.b.load(ir::Type::I64, address, Access { invariant: true, ..Access::aligned(WORD) })
}

fn vtable_of(f: &mut Frame, object: Value) -> Value {
    f.read(Place::new(object, WORD), ir::Type::PTR)
}

/// The function `further` slots on from this one's own, and the `this` to call it with.
pub fn virtual_function(f: &mut Frame, object: Value, function: FunctionId, further: usize) -> (Value, Value) {
    let Some(slot) = f.p.slot_of(function) else { return (place::function_address(f, function), object) };
    let this = f.b.offset(object, f.p.table_offset_for(function) as i64);
    let vtable = vtable_of(f, this);
    (table_entry(f, vtable, 8 * (slot + further) as i64), this)
}

fn virtual_base(f: &mut Frame, object: Value, class: ClassId, base: ClassId) -> Place {
    let object = f.b.offset(object, f.p.layout(class).table_offset as i64);
    let vtable = vtable_of(f, object);
    let offset = table_entry(f, vtable, f.p.layout(class).virtual_base(base).vtable_offset);
    Place::new(f.b.ptr_add(object, offset), Align::new(f.p.layout(base).base_align))
}

pub fn to_base(f: &mut Frame, object: Place, ty: Type, index: u32) -> Place {
    let Some(class) = f.p.class_of(ty) else { return object };
    match f.p.classes[class].bases[index as usize] {
        base if base.is_virtual => virtual_base(f, object.address, class, base.class),
        _ => f.offset(object, f.p.layout(class).base_offsets[index as usize]),
    }
}

pub fn to_derived(f: &mut Frame, base: Value, derived: Type, index: u32) -> Value {
    let Some(class) = f.p.class_of(derived) else { return base };
    f.b.offset(base, -(f.p.layout(class).base_offsets[index as usize] as i64))
}

fn is_never_null(pointer: &Expr) -> bool {
    match pointer.plain().kind {
        ExprKind::This | ExprKind::AddressOf(_) => true,
        ExprKind::ToBase(operand, _) | ExprKind::ToDerived(operand, _) => is_never_null(operand),
        _ => false,
    }
}

/// `e` converts the pointer `operand` to a base or to a derived class.
pub fn convert_pointer(f: &mut Frame, e: &Expr, operand: &Expr, index: u32) -> Value {
    let is_upward = matches!(e.kind, ExprKind::ToBase(..));
    let derived = f.p.pointee(if is_upward { operand.ty } else { e.ty }).unwrap_or(Type::VOID);
    let pointer = scalar(f, operand);
    adjust_pointer(f, pointer, (derived, index), is_upward, !is_never_null(operand))
}

fn adjust_pointer(f: &mut Frame, pointer: Value, (derived, index): (Type, u32), upward: bool, nullable: bool) -> Value {
    let adjust = |f: &mut Frame| match upward {
        true => to_base(f, Place::new(pointer, WORD), derived, index).address,
        false => to_derived(f, pointer, derived, index),
    };
    let is_virtual = f.p.class_of(derived).is_some_and(|class| f.p.classes[class].bases[index as usize].is_virtual);
    if is_virtual && nullable {
        let is_set = f.is_nonzero(pointer);
        return f.guarded(is_set, pointer, adjust);
    }
    let adjusted = adjust(f);
    if adjusted == pointer || !nullable {
        return adjusted;
    }
    let is_set = f.is_nonzero(pointer);
    f.b.select(is_set, adjusted, pointer)
}

/// Converts the object of a virtual call to the overrider's class.
pub fn adjust_this(f: &mut Frame, target: &VirtualTarget, this: Value) -> Value {
    let this = f.b.offset(this, target.this_adjustment);
    let Some(place) = target.vcall_offset else { return this };
    let vtable = vtable_of(f, this);
    let further = table_entry(f, vtable, place);
    f.b.ptr_add(this, further)
}

/// Converts the result of a covariant overrider.
pub fn adjust_result(f: &mut Frame, target: &VirtualTarget, mut pointer: Value) -> Value {
    let result = f.p.signature_of(target.function).result;
    let mut ty = f.p.pointee(result).unwrap_or(f.p.non_reference(result));
    for &index in &target.result_path {
        pointer = adjust_pointer(f, pointer, (ty, index), true, f.p.is_pointer(result));
        ty = f.p.class_of(ty).map_or(ty, |class| f.p.classes[f.p.classes[class].bases[index as usize].class].ty);
    }
    pointer
}

fn tables<'a>(p: &'a Program, class: ClassId) -> &'a Vtables {
    p.layout(class).vtables.as_ref().expect("a dynamic class that is constructed has its vtables")
}

fn vtables(unit: &mut Unit, class: ClassId) -> GlobalId {
    let entries = &tables(unit.p, class).entries;
    let declare = |unit: &Unit| global::private_constant(unit, "vtable", 8 * entries.len() as u64, WORD);
    global::define(unit, Key::Vtables(class), declare, |unit| {
        let mut contents = Initializer::default();
        for entry in entries {
            let (word, function) = match entry {
                VtableEntry::Integer(word) => (*word, None),
                VtableEntry::Missing => (0, Some(unit.request(Definition::Trap))),
                VtableEntry::Function(target) => (0, Some(virtual_target(unit, target))),
            };
            let offset = contents.bytes.len() as u64;
            contents.relocations.extend(function.map(|id| Relocation {
                offset,
                target: Symbol::Function(id),
                addend: 0,
            }));
            contents.bytes.extend(word.to_le_bytes());
        }
        Some(contents)
    })
}

fn virtual_target(unit: &mut Unit, target: &VirtualTarget) -> ir::FuncId {
    if unit.p.device.host_overriders.contains(&target.function) {
        unit.request(Definition::Trap)
    } else if *target == VirtualTarget::plain(target.function) {
        unit.function(target.function, Variant::Complete)
    } else {
        unit.request(Definition::Thunk(target.clone()))
    }
}

fn table_of_tables(unit: &mut Unit, class: ClassId) -> GlobalId {
    let points = &tables(unit.p, class).address_points;
    let size = 8 * points.len();
    let declare = |unit: &Unit| global::private_constant(unit, "vtables", size as u64, WORD);
    global::define(unit, Key::TableOfTables(class), declare, |unit| {
        let target = Symbol::Global(vtables(unit, class));
        let relocation =
            |(index, &point): (u64, &u32)| Relocation { offset: 8 * index, target, addend: 8 * i64::from(point) };
        Some(Initializer { bytes: vec![0; size], relocations: (0..).zip(points).map(relocation).collect() })
    })
}

/// For each vtable pointer of a complete object: its offset, and its value as a table and an offset into that.
pub fn vtable_pointers(unit: &mut Unit, class: ClassId) -> Vec<(u64, GlobalId, i64)> {
    let (layout, tables, table) = (unit.p.layout(class), tables(unit.p, class), vtables(unit, class));
    let located = |pointer: &cxx::VtablePointer| {
        let base = pointer.virtual_base.map_or(0, |base| layout.virtual_base(base).offset);
        (base + pointer.offset, table, 8 * i64::from(pointer.address_point))
    };
    tables.pointers.iter().map(located).collect()
}

/// The object that a constructor or destructor works on.
#[derive(Clone, Copy)]
pub struct Structor {
    pub class: ClassId,
    pub this: Place,
    /// The table of vtables, if the object is a base that has virtual bases.
    pub tables: Option<Value>,
}

impl Structor {
    fn set_vtable_pointers(self, f: &mut Frame) {
        if !f.p.layout(self.class).is_dynamic {
            return;
        }
        let Some(given) = self.tables else {
            for (offset, table, addend) in vtable_pointers(f.unit, self.class) {
                let (slot, table) = (f.offset(self.this, offset), f.b.global(table));
                let point = f.b.offset(table, addend);
                f.write(slot, point);
            }
            return;
        };
        for pointer in &tables(f.p, self.class).pointers {
            let holder =
                pointer.virtual_base.map_or(self.this, |base| virtual_base(f, self.this.address, self.class, base));
            let point = match pointer.listed_at {
                Some(index) => table_entry(f, given, 8 * i64::from(index)),
                None => {
                    let own = vtables(f.unit, self.class);
                    let own = f.b.global(own);
                    f.b.offset(own, 8 * i64::from(pointer.address_point))
                }
            };
            let slot = f.offset(holder, pointer.offset);
            f.write(slot, point);
        }
    }

    fn subobject(self, f: &mut Frame, offset: u64, part: Option<u32>) -> Destination {
        let tables = part.map(|part| {
            let whole = self.tables.unwrap_or_else(|| {
                let id = table_of_tables(f.unit, self.class);
                f.b.global(id)
            });
            f.b.offset(whole, 8 * i64::from(part))
        });
        Destination { place: f.offset(self.this, offset), role: Role::Base(tables) }
    }

    fn base(self, f: &mut Frame, index: u32) -> Destination {
        let layout = f.p.layout(self.class);
        let part = layout.vtables.iter().flat_map(|it| &it.base_parts).find(|part| part.0 == index);
        self.subobject(f, layout.base_offsets[index as usize], part.map(|part| part.1))
    }

    fn virtual_base(self, f: &mut Frame, base: ClassId) -> Destination {
        let layout = f.p.layout(self.class);
        let part = layout.vtables.iter().flat_map(|it| &it.virtual_base_parts).find(|part| part.0 == base);
        self.subobject(f, layout.virtual_base(base).offset, part.map(|part| part.1))
    }

    pub fn begin_constructor(self, f: &mut Frame, initializers: &[cxx::Initializer]) {
        let bases = initializers.iter().take_while(|it| !matches!(it.target, Subobject::Field(_))).count();
        let (bases, fields) = initializers.split_at(bases);
        for base in bases {
            // The arguments may convert `this` to a virtual base, which the base before may have hidden.
            if !f.p.layout(self.class).virtual_bases.is_empty() {
                self.set_vtable_pointers(f);
            }
            self.run_initializer(f, base);
        }
        if !matches!(bases, [cxx::Initializer { target: Subobject::Whole, .. }]) {
            self.set_vtable_pointers(f);
        }
        fields.iter().for_each(|field| self.run_initializer(f, field));
    }

    fn run_initializer(self, f: &mut Frame, initializer: &cxx::Initializer) {
        cleanup::full_expression(f, |f| {
            let object = match initializer.target {
                // The object may be a base, so its tail padding is not its own.
                Subobject::Whole if self.tables.is_none() => Destination { place: self.this, role: Role::Overlapping },
                Subobject::Whole => Destination { place: self.this, role: Role::Base(self.tables) },
                Subobject::VirtualBase(_) if self.tables.is_some() => return,
                Subobject::VirtualBase(base) => self.virtual_base(f, base),
                Subobject::Base(index) => self.base(f, index),
                Subobject::Field([]) => return,
                Subobject::Field([path @ .., last]) => {
                    let holder = path.iter().fold(self.this, |holder, &field| place::field(f, holder, field).place);
                    return initialize::field(f, holder, *last, initializer.value);
                }
            };
            initialize(f, object, initializer.value);
        });
    }

    /// Arranges for the members and bases to be destroyed when the destructor's statements end.
    pub fn begin_destructor(self, f: &mut Frame) {
        let (p, class) = (f.p, &f.p.classes[self.class]);
        self.set_vtable_pointers(f);
        for base in p.layout(self.class).virtual_bases.iter().filter(|_| self.tables.is_none()) {
            let object = self.virtual_base(f, base.class);
            cleanup::push(f, object, p.classes[base.class].ty, Lifetime::Scope);
        }
        for (index, base) in (0..).zip(class.bases).filter(|(_, base)| !base.is_virtual) {
            let object = self.base(f, index);
            cleanup::push(f, object, p.classes[base.class].ty, Lifetime::Scope);
        }
        for &id in class.fields.iter().filter(|_| !class.is_union) {
            let field = &p.fields[id];
            if !p.is_anonymous_union(id) && abi::is_aggregate(p, field.ty) {
                let object = place::field(f, self.this, id).place.into();
                cleanup::push(f, object, field.ty, Lifetime::Scope);
            }
        }
    }
}
