//! The entries for namespaces, types and the declarations of functions.

use super::dwarf::{Writer, address_class};
use gimli::constants::*;
use gimli::write::{AttributeValue as Value, Expression, UnitEntryId};
use ir::Space;
use ir::debug::{Access, Encoding, EntityId, Kind};

fn tag(kind: Kind) -> DwTag {
    match kind {
        Kind::Namespace { .. } => DW_TAG_namespace,
        Kind::Number { .. } => DW_TAG_base_type,
        Kind::Pointer => DW_TAG_pointer_type,
        Kind::LvalueReference => DW_TAG_reference_type,
        Kind::RvalueReference => DW_TAG_rvalue_reference_type,
        Kind::MemberPointer { .. } => DW_TAG_ptr_to_member_type,
        Kind::Const => DW_TAG_const_type,
        Kind::Volatile => DW_TAG_volatile_type,
        Kind::Typedef => DW_TAG_typedef,
        Kind::Array { .. } => DW_TAG_array_type,
        Kind::Class { is_union: true, .. } => DW_TAG_union_type,
        Kind::Class { .. } => DW_TAG_structure_type,
        Kind::Base { .. } => DW_TAG_inheritance,
        Kind::Field { .. } | Kind::BitField { .. } | Kind::VtablePointer => DW_TAG_member,
        Kind::Enumeration { .. } => DW_TAG_enumeration_type,
        Kind::Enumerator(_) => DW_TAG_enumerator,
        Kind::FunctionType => DW_TAG_subroutine_type,
        Kind::Function { .. } => DW_TAG_subprogram,
        Kind::Parameter { .. } => DW_TAG_formal_parameter,
        Kind::Ellipsis => DW_TAG_unspecified_parameters,
        Kind::TypeArgument => DW_TAG_template_type_parameter,
        Kind::ValueArgument(_) => DW_TAG_template_value_parameter,
    }
}

fn encoding(encoding: Encoding) -> Value {
    Value::Encoding(match encoding {
        Encoding::Boolean => DW_ATE_boolean,
        Encoding::Signed => DW_ATE_signed,
        Encoding::Unsigned => DW_ATE_unsigned,
        Encoding::SignedCharacter => DW_ATE_signed_char,
        Encoding::UnsignedCharacter => DW_ATE_unsigned_char,
        Encoding::Unicode => DW_ATE_UTF,
        Encoding::Float => DW_ATE_float,
        Encoding::Complex => DW_ATE_complex_float,
    })
}

impl Writer<'_, '_> {
    pub fn entity(&mut self, id: EntityId) {
        let (entity, entry) = (&self.unit.module.debug.entities[id], self.entries[id]);
        let is_in_declaration = matches!(entity.kind, Kind::Parameter { .. } | Kind::Ellipsis);
        let parent = entity.parent.map_or(self.dwarf.unit.root(), |parent| {
            *self.definitions.get(&parent).filter(|_| !is_in_declaration).unwrap_or(&self.entries[parent])
        });
        self.dwarf.unit.add_reserved(entry, parent, tag(entity.kind));
        self.set_declaration(entry, entity.name.as_deref(), entity.loc, entity.ty);
        match entity.kind {
            Kind::Namespace { is_inline } => self.set_flag(entry, DW_AT_export_symbols, is_inline),
            Kind::Number { encoding: kind, size } => {
                self.set(entry, DW_AT_encoding, encoding(kind));
                self.set(entry, DW_AT_byte_size, Value::Udata(size));
            }
            Kind::Pointer | Kind::LvalueReference | Kind::RvalueReference => {
                self.set(entry, DW_AT_address_class, address_class(Space::Generic));
            }
            Kind::MemberPointer { class } => {
                self.set(entry, DW_AT_containing_type, Value::UnitRef(self.entries[class]))
            }
            Kind::Array { length, is_vector } => {
                let range = self.dwarf.unit.add(entry, DW_TAG_subrange_type);
                self.set(range, DW_AT_count, Value::Udata(length));
                self.set_flag(entry, DW_AT_GNU_vector, is_vector);
            }
            Kind::Class { size: Some(size), .. } => self.set(entry, DW_AT_byte_size, Value::Udata(size)),
            Kind::Class { size: None, .. } => self.set_flag(entry, DW_AT_declaration, true),
            Kind::Base { offset, access } | Kind::Field { offset, access } => self.member(entry, offset, access),
            Kind::BitField { first_bit, width, type_size, access } => {
                // The bits count from the top of a storage unit, which in a packed class may be larger than the type.
                let offset = first_bit / 8 / type_size * type_size;
                let end = first_bit + width - offset * 8;
                let size = end.div_ceil(8).max(type_size);
                self.set(entry, DW_AT_byte_size, Value::Udata(size));
                self.set(entry, DW_AT_bit_size, Value::Udata(width));
                self.set(entry, DW_AT_bit_offset, Value::Udata(size * 8 - end));
                self.member(entry, offset, access);
            }
            Kind::VtablePointer => {
                self.member(entry, 0, Access::Public);
                self.set_flag(entry, DW_AT_artificial, true);
            }
            Kind::Enumeration { size, is_scoped } => {
                self.set(entry, DW_AT_byte_size, Value::Udata(size));
                self.set_flag(entry, DW_AT_enum_class, is_scoped);
            }
            Kind::Enumerator(value) | Kind::ValueArgument(value) => self.set_constant(entry, value),
            Kind::Function { is_external } => {
                self.set_flag(entry, DW_AT_external, is_external);
                self.set_flag(entry, DW_AT_declaration, true);
            }
            Kind::Parameter { is_this } => self.set_flag(entry, DW_AT_artificial, is_this),
            Kind::Const | Kind::Volatile | Kind::Typedef | Kind::FunctionType | Kind::Ellipsis | Kind::TypeArgument => {
            }
        }
    }

    fn member(&mut self, entry: UnitEntryId, offset: u64, access: Access) {
        let access = match access {
            Access::Public => DW_ACCESS_public,
            Access::Protected => DW_ACCESS_protected,
            Access::Private => DW_ACCESS_private,
        };
        let mut location = Expression::new();
        location.op_plus_uconst(offset);
        self.set(entry, DW_AT_data_member_location, Value::Exprloc(location));
        self.set(entry, DW_AT_accessibility, Value::Accessibility(access));
    }
}
