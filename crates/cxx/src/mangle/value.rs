//! Template arguments that are values.

use super::{Entity, Variant, Writer, has_plain_name};
use crate::*;

impl Writer<'_, '_> {
    pub(super) fn expression(&mut self, arg: Arg) {
        match arg {
            Arg::Value(ty, value) => self.value(ty.unqualified(), self.program.constant(value)),
            Arg::ValueParam(param) | Arg::TemplateParam(param) => self.template_parameter(param),
            Arg::Expansion(pattern) => {
                self.put("sp");
                self.program.args(pattern).iter().for_each(|&pattern| self.expression(pattern));
            }
            Arg::Opaque(_) if self.dependent_expression(arg) => {}
            Arg::Opaque(spelling) | Arg::Pack(spelling) => self.hashed(spelling),
            Arg::Type(ty) => self.ty(ty),
            Arg::Template(id) => self.source_name(self.program.text(self.program.templates[id].name)),
            Arg::Token(name) => self.source_name(self.program.text(name)),
        }
    }

    fn literal(&mut self, ty: Type, value: impl std::fmt::Display) {
        self.put("L");
        self.ty(ty);
        self.display(value);
        self.put("E");
    }

    fn value(&mut self, ty: Type, value: Const) {
        let program = self.program;
        match value {
            Const::Int(value) if value < 0 && program.int_format(ty).is_some_and(|(_, is_signed)| is_signed) => {
                self.literal(ty, format_args!("n{}", value.unsigned_abs()));
            }
            Const::Int(value) => self.literal(ty, value.cast_unsigned()),
            Const::Float(bits) => {
                let width = 2 * program.size_of(ty) as usize;
                self.literal(ty, format_args!("{bits:0width$x}"));
            }
            Const::Null if ty == Type::NULLPTR => self.literal(ty, ""),
            Const::Null | Const::Indeterminate => self.literal(ty, 0),
            Const::Address(address) => self.address(ty, address),
            Const::Member(pointer) => {
                self.put("ad");
                self.entity(match pointer.member {
                    Member::Field(id) => Entity::Field(id),
                    Member::Function(id) => Entity::Function(id),
                });
            }
            Const::Aggregate(_) | Const::Array { .. } | Const::Union(..) => {
                self.put("tl");
                self.ty(ty);
                self.initializers(ty, value);
                self.put("E");
            }
        }
    }

    /// Zeros at the end are left out.
    fn initializers(&mut self, ty: Type, value: Const) {
        let program = self.program;
        let mut parts: Vec<(Type, Const)> = match (program.kind(ty), value) {
            (TypeKind::Class(id), Const::Aggregate(values)) => {
                let bases = program.classes[id].bases.iter().map(|base| program.classes[base.class].ty);
                let fields = program.classes[id].fields.iter().map(|&field| program.fields[field].ty);
                bases.chain(fields).zip(values.iter().copied()).collect()
            }
            (TypeKind::Complex(part) | TypeKind::Vector(part, _), Const::Aggregate(values)) => {
                values.iter().map(|&value| (part, value)).collect()
            }
            (TypeKind::Array(element, length), Const::Array { elements, filler }) => {
                let fillers = filler.filter(|filler| !is_zero(filler)).into_iter().cycle();
                elements
                    .iter()
                    .chain(fillers)
                    .take(length.unwrap_or(0) as usize)
                    .map(|&value| (element, value))
                    .collect()
            }
            (_, Const::Union(field, member)) => {
                self.put("di");
                self.unqualified_name(Entity::Field(field));
                return self.value(program.fields[field].ty.unqualified(), *member);
            }
            _ => Vec::new(),
        };
        while parts.pop_if(|(_, value)| is_zero(value)).is_some() {}
        parts.into_iter().for_each(|(ty, value)| self.value(ty.unqualified(), value));
    }

    fn address(&mut self, ty: Type, address: &Address) {
        let entity = match address.base {
            AddressBase::Variable(id) => Entity::Variable(id),
            AddressBase::Function(id) => Entity::Function(id),
            AddressBase::String(_) | AddressBase::Absolute => return self.literal(ty, address.offset),
        };
        self.put(if self.program.is_reference(ty) { "" } else { "ad" });
        for step in address.path.iter().rev() {
            self.put(match step {
                Step::Field(_) => "dt",
                Step::Element(_) => "ix",
                Step::Base(_) => "",
            });
        }
        self.entity(entity);
        for &step in address.path {
            match step {
                Step::Field(id) => self.unqualified_name(Entity::Field(id)),
                Step::Element(index) => self.literal(self.program.ptrdiff_type(), index),
                Step::Base(_) => {}
            }
        }
    }

    pub(super) fn entity(&mut self, entity: Entity) {
        self.put("L_Z");
        match entity {
            Entity::Function(id) => self.function_encoding(id, Variant::Complete),
            _ if has_plain_name(self.program, entity) => self.unqualified_name(entity),
            _ => self.name(entity),
        }
        self.put("E");
    }
}

fn is_zero(value: &Const) -> bool {
    match *value {
        Const::Int(0) | Const::Float(0) | Const::Null | Const::Indeterminate => true,
        Const::Aggregate(parts) => parts.iter().all(is_zero),
        Const::Array { elements, filler } => elements.iter().chain(filler).all(is_zero),
        _ => false,
    }
}
