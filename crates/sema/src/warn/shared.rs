//! `__shared__` variables whose constructors and destructors have work to do, and never run.
//!
//! This goes by the outline, since analysing a constructor could instantiate what the program does not need.

use super::checker::Checker;
use crate::prelude::*;
use cxx::{Storage, VariableFlags};
use syntax::outline::Item;

pub(super) fn check(c: &mut Checker, id: VariableId) {
    let cxx::Variable { ty, pos, storage, flags, .. } = c.tu.variables[id];
    if storage != Storage::Shared || flags.contains(VariableFlags::UNDEFINED) {
    } else if let Some(warning) = skipped_work(c.tu, ty, sym::CONSTRUCTOR) {
        flag!(c, (warning), pos, "no constructor runs for the __shared__ variable {}, so it starts with no value", id);
    } else if let Some(warning) = skipped_work(c.tu, ty, sym::DESTRUCTOR) {
        flag!(c, (warning), pos, "no destructor runs for the __shared__ variable {}", id);
    }
}

/// The warning, if the default constructor or the destructor would do anything. nvcc sees only what is not constant.
fn skipped_work(tu: &Tu, ty: Type, member: Name) -> Option<Warning> {
    let id = tu.class_of(tu.innermost_element(ty))?;
    let (class, outline) = (&tu.classes[id], tu.class_info[id].definition?.outline);
    let own = outline.names.get(member).iter().find(|entry| !entry.is_template && needs_no_argument(tu, entry));
    let definition = own.and_then(|entry| match &outline.items[entry.item] {
        item if item.body.is_some() => Some((entry, item)),
        _ => {
            let is_its = |other: &&Entry| {
                other.qualifier == class.name && has_no_parameter(tu, other) && has_no_parameter(tu, entry)
            };
            let mut outside = tu.outline.qualified.get(member).iter().filter(is_its);
            let found = outside.next().filter(|_| outside.next().is_none())?;
            Some((found, &tu.outline.items[found.item]))
        }
    });
    let fields = class.fields.iter().map(|&field| &tu.fields[field]);
    let parts = fields.clone().map(|field| field.ty).filter(|_| !class.is_union);
    let mut parts = parts.chain(class.bases.iter().map(|base| tu.classes[base.class].ty));
    let has_defaults = member == sym::CONSTRUCTOR && fields.into_iter().any(|field| field.has_initializer);
    match definition.filter(|&(entry, item)| acts(tu, entry, item)) {
        Some((_, item)) if !item.flags.contains(ItemFlags::CONSTEXPR) => Some(Warning::SkippedSharedConstructor),
        None if !has_defaults => parts.find_map(|part| skipped_work(tu, part, member)),
        _ => Some(Warning::SkippedSharedInitializer),
    }
}

fn has_no_parameter(tu: &Tu, entry: &Entry) -> bool {
    entry.open.is_some_and(|open| tu.tokens.partners[open as usize] == open + 1)
}

/// Only the first parameter has to be looked at for a default.
fn needs_no_argument(tu: &Tu, entry: &Entry) -> bool {
    let words =
        entry.open.into_iter().flat_map(|open| open..tu.tokens.partners[open as usize]).map(|pos| tu.token(pos).text);
    has_no_parameter(tu, entry) || words.take_while(|&word| word != sym::COMMA).any(|word| word == sym::ASSIGN)
}

/// Whether a definition has member initialisers or statements.
fn acts(tu: &Tu, entry: &Entry, item: &Item) -> bool {
    item.body.is_some_and(|body| {
        body.range().len() > 2 || (entry.pos..body.start).any(|pos| tu.token(pos).text == sym::COLON)
    })
}
