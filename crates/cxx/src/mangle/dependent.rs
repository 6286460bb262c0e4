//! Dependent expressions and ABI tags. Types do not hold these, so analysis supplies them for the symbols that are needed.

use super::{Entity, Writer, codes};
use crate::*;
use base::{HashMap, Name};

/// A part of an expression's mangling, in prefix order.
#[derive(Clone, Copy, Debug)]
pub enum Piece {
    Code(&'static str),
    /// An operator function's name, with the number of operands.
    Operator(Name, usize),
    Name(Name),
    Type(Type),
    Value(Arg),
    Arguments(Args),
    /// A function parameter, and whether it is named inside the parameter list.
    Parameter {
        index: usize,
        is_nested: bool,
    },
    Entity(Entity),
}

#[derive(Default)]
pub struct Details {
    /// The expressions in a function template's signature, by their spelling. A `decltype` has its code first.
    pub expressions: HashMap<(TemplateId, Arg), Vec<Piece>>,

    pub tags: HashMap<Entity, Vec<Name>>,
}

impl Writer<'_, '_> {
    /// `false` if the ABI has no mangling for it.
    pub(super) fn dependent_expression(&mut self, opaque: Arg) -> bool {
        let Some(pieces) =
            self.template.and_then(|template| self.program.mangling.expressions.get(&(template, opaque)))
        else {
            return false;
        };
        for &piece in pieces {
            match piece {
                Piece::Code(code) => self.put(code),
                Piece::Operator(name, operands) => self.put(codes::operator_code(name, operands).unwrap_or_default()),
                Piece::Name(name) => self.source_name(self.program.text(name)),
                Piece::Type(ty) => self.ty(ty),
                Piece::Value(arg) => self.expression(arg),
                Piece::Arguments(args) => self.template_arguments(args),
                Piece::Parameter { index, is_nested } => {
                    self.put(if is_nested { "fL0p" } else { "fp" });
                    self.index(index);
                }
                Piece::Entity(entity) => self.entity(entity),
            }
        }
        true
    }

    /// The tags that `write` comes across.
    fn tags_in(&self, write: impl FnOnce(&mut Self)) -> Vec<Name> {
        let mut scratch =
            Writer { template: self.template, implies_tags: false, ..Writer::new(self.program, self.numbering) };
        write(&mut scratch);
        scratch.seen_tags
    }

    /// A namespace's tags are not written. Like the others, they pass to a function whose symbol hides its return type.
    pub(super) fn abi_tags(&mut self, entity: Entity) {
        let program = self.program;
        let instance = if let Entity::Class(class) = entity { program.classes[class].instance } else { None };
        let owner = instance.map_or(entity, |instance| Entity::Template(instance.template));
        let mut tags = program.mangling.tags.get(&owner).cloned().unwrap_or_default();
        if let (Entity::Function(id), true) = (entity, self.implies_tags && !program.mangling.tags.is_empty()) {
            let signature = program.signature_of(id);
            let shown = self.tags_in(|out| out.function_encoding(id, super::Variant::Complete));
            let is_hidden = program.functions[id].instance.is_none();
            tags.extend(
                self.tags_in(|out| out.ty(signature.result))
                    .into_iter()
                    .filter(|tag| is_hidden && !shown.contains(tag)),
            );
        }
        tags.sort_by_key(|&tag| program.text(tag));
        tags.dedup();
        for &tag in tags.iter().filter(|_| !matches!(entity, Entity::Namespace(_))) {
            self.put("B");
            self.source_name(program.text(tag));
        }
        self.seen_tags.extend(tags);
    }
}
