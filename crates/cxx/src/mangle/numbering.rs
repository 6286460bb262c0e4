//! The numbers that tell apart local and unnamed entities of one scope.

use super::Entity;
use crate::*;
use base::{HashMap, Name, sym};
use syntax::Pos;

/// Entities with the same parent and likeness are numbered in order of position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Named(Name),
    Unnamed,
    /// A generic lambda's parameters are unknown.
    Closure(Option<&'a [Type]>),
    /// Outside functions not every entity has been analysed, so that only those at one offset are counted.
    Offset(u32),
}

pub(super) struct Numbering<'a> {
    numbers: HashMap<Entity, usize>,
    closure_parameters: HashMap<ClassId, &'a [Type]>,
}

impl<'a> Numbering<'a> {
    pub fn of(program: &Program<'a>) -> Self {
        let calls = program.functions.iter().filter(|(_, function)| {
            function.name == sym::OP_CALL
                && function.flags.contains(FunctionFlags::LAMBDA)
                && function.instance.is_none()
        });
        let closure_parameters: HashMap<_, _> = calls
            .filter_map(|(id, _)| Some((program.class_of_method(id)?, program.signature_of(id).parameters)))
            .collect();
        let classes =
            program.classes.iter().map(|(id, class)| (Entity::Class(id), class.parent, class.name, class.pos));
        let enums = program.enums.iter().map(|(id, item)| (Entity::Enum(id), item.parent, item.name, item.pos));
        let statics = program.variables.iter().filter(|(_, variable)| variable.storage != Storage::Automatic);
        let statics =
            statics.map(|(id, variable)| (Entity::Variable(id), variable.parent, variable.name, variable.pos));
        let mut entities: Vec<(Pos, Entity, Parent, Likeness)> = Vec::new();
        for (entity, parent, name, pos) in classes.chain(enums).chain(statics) {
            let likeness = match (parent, name, entity) {
                (Parent::Function(_), _, Entity::Class(id)) if program.classes[id].is_closure => {
                    Likeness::Closure(closure_parameters.get(&id).copied())
                }
                (Parent::Function(_), ..) => name.map_or(Likeness::Unnamed, Likeness::Named),
                (_, None, _) => Likeness::Offset(program.loc(pos).offset),
                _ => continue,
            };
            entities.push((pos, entity, parent, likeness));
        }
        entities.sort_by_key(|&(pos, ..)| pos);
        let mut counts = HashMap::<_, usize>::default();
        let numbered = entities.into_iter().map(|(_, entity, parent, likeness)| {
            let count = counts.entry((parent, likeness)).or_default();
            *count += 1;
            (entity, *count - 1)
        });
        Numbering { numbers: numbered.collect(), closure_parameters }
    }

    pub fn number(&self, entity: Entity) -> usize {
        self.numbers.get(&entity).copied().unwrap_or(0)
    }

    pub fn closure_parameters(&self, closure: ClassId) -> Option<&'a [Type]> {
        self.closure_parameters.get(&closure).copied()
    }
}
