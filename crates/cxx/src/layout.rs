//! Sizes, and where a class keeps its subobjects, by the host's C++ ABI. Offsets are in bytes unless named bits.

use crate::{ClassId, FieldId, FloatKind, Program, Slot, Type, TypeKind, Vtables};
use target::{Inheritance, POINTER_SIZE};

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
    /// Without the tail padding that other objects may use: what assignment may write. Zero for an empty class.
    pub data_size: u64,
    /// As a base: also without the virtual bases.
    pub base_size: u64,
    pub base_align: u64,
    /// As a `[[no_unique_address]]` member.
    pub member_size: u64,
    pub is_empty: bool,
    /// It has a pointer to a vtable.
    pub is_dynamic: bool,
    /// Where that is. Virtual functions are called with its address, and virtual bases are found from there.
    pub table_offset: u64,
    /// The base that shares that pointer.
    pub primary_base: Option<PrimaryBase>,
    /// For each field.
    pub field_bits: Vec<u64>,
    /// For each direct base. A virtual one's holds only in a complete object.
    pub base_offsets: Vec<u64>,
    /// Direct and indirect, in the order of construction.
    pub virtual_bases: Vec<VirtualBase>,
    /// What its vtable holds from the address point on. Set by `sema`'s query for it.
    pub slots: Option<Vec<Slot>>,
    /// Set by `sema`'s query for them.
    pub vtables: Option<Vtables>,
    pub microsoft: Option<Box<MicrosoftLayout>>,
}

/// What Microsoft's layout of a class asks about its bases and members.
#[derive(Clone, Debug, Default)]
pub struct MicrosoftLayout {
    /// What attributes anywhere in it ask for, which no packing lowers.
    pub required_align: u64,
    /// The class itself has such an attribute.
    pub has_asked_alignment: bool,
    pub leads_with_empty: bool,
    pub ends_with_empty: bool,
    /// Outside its virtual bases, where a derived class can share it.
    pub has_function_pointer: bool,
    /// The offset of the base whose pointer to virtual bases it shares.
    pub base_pointer_holder: u64,
    /// The virtual bases that have a displacement before them.
    pub displaced: Vec<ClassId>,
}

/// How Microsoft's ABI holds a pointer to a member.
#[derive(Clone, Copy, Debug)]
pub struct MemberPointerForm {
    pub words: u32,
    pub is_to_function: bool,
    /// The last word of a null pointer to data.
    pub null: i64,
    /// Where in the class the offset of a data member counts from.
    pub origin: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrimaryBase {
    pub class: ClassId,
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct VirtualBase {
    pub class: ClassId,
    /// In a complete object.
    pub offset: u64,
    /// In any object, the base's offset is the `long` this many bytes (a negative number) from the address point.
    pub vtable_offset: i64,
}

impl Layout {
    pub fn virtual_base(&self, class: ClassId) -> &VirtualBase {
        self.virtual_bases.iter().find(|base| base.class == class).expect("a virtual base of this class")
    }
}

/// These need the layouts of the classes involved to be known.
impl Program<'_> {
    pub fn layout(&self, class: ClassId) -> &Layout {
        self.classes[class].layout.as_deref().expect("the class has been laid out")
    }

    /// A reference counts as a pointer, `void` and a function as one byte, and an array of unknown bound as none.
    pub fn size_of(&self, ty: Type) -> u64 {
        let host = &self.target.host;
        match self.kind(ty) {
            TypeKind::Int(kind) => u64::from(host.data.int_format(kind).0 / 8),
            TypeKind::Float(FloatKind::BFloat | FloatKind::Half) => 2,
            TypeKind::Float(FloatKind::Float) => 4,
            TypeKind::Float(FloatKind::Double) => 8,
            TypeKind::Float(FloatKind::LongDouble) => host.data.long_double.size(),
            TypeKind::Float(FloatKind::Quad) => 16,
            TypeKind::MemberPointer { .. } => {
                let (word, count) = self.member_pointer_words(ty);
                self.size_of(word) * u64::from(count)
            }
            TypeKind::Nullptr | TypeKind::Pointer(_) | TypeKind::LvalueReference(_) | TypeKind::RvalueReference(_) => {
                POINTER_SIZE
            }
            TypeKind::Array(element, length) => self.size_of(element).saturating_mul(length.unwrap_or(0)),
            TypeKind::Class(class) => self.layout(class).size,
            TypeKind::Enum(id) => self.size_of(self.enums[id].underlying),
            TypeKind::Complex(part) => 2 * self.size_of(part),
            TypeKind::Vector(element, length) => (self.size_of(element) * u64::from(length)).next_power_of_two(),
            _ => 1,
        }
    }

    pub fn align_of(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Array(part, _) | TypeKind::Complex(part) => self.align_of(part),
            TypeKind::Class(class) => self.layout(class).align,
            TypeKind::Enum(id) => self.size_of(ty).max(self.enums[id].alignment.unwrap_or(1)),
            TypeKind::MemberPointer { .. } => self.size_of(self.member_pointer_words(ty).0),
            _ => self.size_of(ty),
        }
    }

    /// `None` under any other ABI.
    pub fn microsoft_member_pointer(&self, ty: Type) -> Option<MemberPointerForm> {
        let TypeKind::MemberPointer { class, member } = self.kind(ty) else { return None };
        let class =
            self.class_of(class).map(|class| &self.classes[class]).filter(|_| self.target.host.is_microsofts())?;
        let (inheritance, is_polymorphic) = class.inheritance.unwrap_or((Inheritance::Unspecified, false));
        let parts = class.layout.as_ref().and_then(|layout| layout.microsoft.as_ref());
        let words = inheritance.words(self.is_function(member));
        Some(MemberPointerForm {
            words,
            is_to_function: self.is_function(member),
            null: if words == 1 && is_polymorphic { 0 } else { -1 },
            origin: parts.filter(|_| inheritance == Inheritance::Virtual).map_or(0, |it| it.base_pointer_holder as i64),
        })
    }

    /// The integers that a pointer to a member is made of, and how many.
    pub fn member_pointer_words(&self, ty: Type) -> (Type, u32) {
        match (self.microsoft_member_pointer(ty), self.kind(ty)) {
            (Some(form), _) => (if form.is_to_function { self.ptrdiff_type() } else { Type::INT }, form.words),
            (_, TypeKind::MemberPointer { member, .. }) if self.is_function(member) => (self.ptrdiff_type(), 2),
            _ => (self.ptrdiff_type(), 1),
        }
    }

    /// That of the field's type as it was written.
    pub fn natural_alignment(&self, field: FieldId) -> u64 {
        self.fields[field].type_alignment.unwrap_or_else(|| self.align_of(self.fields[field].ty))
    }

    pub fn field_bit_offset(&self, field: FieldId) -> u64 {
        let field = &self.fields[field];
        self.layout(field.class).field_bits[field.index as usize]
    }

    /// For a bit-field, the byte in which it begins.
    pub fn field_offset(&self, field: FieldId) -> u64 {
        self.field_bit_offset(field) / 8
    }
}
