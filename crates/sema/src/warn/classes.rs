//! The definitions of the user's classes that have device code.

use super::conditions::enumerators;
use crate::class::{self, Definition};
use crate::lookup::home;
use crate::prelude::*;
use crate::site;
use syntax::outline::Item;

pub(super) fn check(tu: &mut Tu, class: ClassId) {
    let Some(definition) = tu.class_info[class].definition else { return };
    tu.classes[class].fields.iter().for_each(|&field| bit_field(tu, field));
    if definition.outline.items.iter().any(|(_, item)| item.flags.contains(ItemFlags::DEVICE)) {
        _ = overriders(tu, class, definition);
        unused_members(tu, definition);
        mismatched_tags(tu, class, definition);
    }
}

fn bit_field(tu: &mut Tu, id: FieldId) {
    let cxx::Field { name: Some(name), bit_width: Some(width), ty, pos, .. } = tu.fields[id] else { return };
    let is_lost = |&(_, value): &(Name, i128)| width < 64 && !(-1 << (width - 1)..1 << width).contains(&value);
    if let Some((lost, _)) = tu.enum_of(ty).and_then(|id| enumerators(tu, id).into_iter().find(is_lost)) {
        warning!(Warning::NarrowEnumField, tu, pos, "{} has too few bits for the enumerator {}", name, lost);
    }
    match tu.int_format(ty).filter(|_| tu.is_integral(ty)) {
        Some((_, true)) if width == 1 => {
            warning!(Warning::SignedBit, tu, pos, "{} is signed and has one bit, so it is 0 or -1", name)
        }
        Some(_) if u64::from(width) > 8 * tu.size_of(ty) => {
            warning!(Warning::WideBitField, tu, pos, "{} is wider than {}, so the other bits are padding", name, ty)
        }
        _ => {}
    }
}

fn mismatched_tags(tu: &mut Tu, class: ClassId, Definition { spec, .. }: Definition) {
    let cxx::Class { name: Some(name), parent: Parent::Namespace(namespace), .. } = tu.classes[class] else { return };
    let declarations = site::entries(tu, ScopeId::of_namespace(namespace), name).iter();
    let keys: Vec<_> =
        declarations.filter(|it| it.kind == EntryKind::Class && !it.is_definition).filter_map(|it| it.key).collect();
    for key in keys {
        let (own, defined) = (tu.token(key).text, tu.token(spec.pos).text);
        if own != defined && !tu.is_from_macro(key) && !tu.is_system(spec.pos) {
            warning!(
                Warning::MismatchedTags,
                tu,
                key,
                "{} is declared with {} here, and defined with {}",
                name,
                own,
                defined
            );
        }
    }
}

fn overriders<'a>(tu: &mut Tu<'a>, class: ClassId, Definition { outline, scope, .. }: Definition<'a>) -> Sem<()> {
    if tu.scopes[scope].is_dependent {
        return Ok(());
    }
    // Each overrider, and whether it says so.
    let mut overriders = Vec::new();
    for base in tu.classes[class].bases {
        let inherited = class::virtual_functions(tu, base.class)?;
        for &function in inherited {
            let name = tu.functions[function].name;
            let entries = outline.names.get(name);
            let is_plain = |entry: &Entry| entry.kind == EntryKind::Function && !entry.is_template;
            if tu.functions[function].kind != FunctionKind::Method
                || name == sym::CONVERSION
                || !entries.iter().all(is_plain)
            {
                continue;
            }
            let mut own = Vec::new();
            for entry in entries {
                let says_so =
                    site::of_entry(tu, scope, entry)?.declarator().is_some_and(|(_, it)| it.is_override || it.is_final);
                own.extend(
                    home::declare(tu, scope, entry, entry.pos)?
                        .into_iter()
                        .flat_map(Entity::functions)
                        .map(|id| (id, says_so)),
                );
            }
            let overrider = |tu: &Tu, other| own.iter().copied().find(|&(id, _)| class::overrides(tu, id, other));
            match (overrider(tu, function), entries.first()) {
                (Some(found), _) => overriders.push(found),
                (None, Some(first)) if inherited.iter().any(|&other| overrider(tu, other).is_some()) => {
                    warning!(
                        Warning::PartialOverride,
                        tu,
                        first.pos,
                        "{} is hidden here, where only another overload is overridden",
                        function
                    )
                }
                (None, Some(first)) => {
                    warning!(
                        Warning::HiddenVirtual,
                        tu,
                        first.pos,
                        "this hides the virtual function {}, and does not override it",
                        function
                    )
                }
                (None, None) => {}
            }
        }
    }
    if overriders.iter().any(|&(_, says_so)| says_so) {
        for &(id, _) in overriders.iter().filter(|(_, says_so)| !says_so) {
            warning!(
                Warning::MissingOverride,
                tu,
                tu.functions[id].pos,
                "{} overrides too, but is not marked 'override'",
                id
            );
        }
    }
    Ok(())
}

/// A private data member that nothing names, in a class that defines all who could.
fn unused_members<'a>(tu: &mut Tu<'a>, Definition { spec, outline, scope }: Definition<'a>) {
    let is_private = |entry: &&Entry| {
        entry.kind == EntryKind::Field && outline.items[entry.item].access == syntax::outline::Access::Private
    };
    let is_elsewhere = |entry: &Entry| {
        let Item { flags, body, .. } = outline.items[entry.item];
        let is_defined = body.is_some() || flags.intersects(ItemFlags::DEFAULTED | ItemFlags::DELETED);
        flags.contains(ItemFlags::FRIEND)
            || entry.kind == EntryKind::Function && !is_defined
            || entry.kind == EntryKind::Class
    };
    let entries = outline.items.entries();
    let Some(open) = spec.body.filter(|_| !tu.scopes[scope].in_template && !entries.iter().any(is_elsewhere)) else {
        return;
    };
    for entry in entries.iter().filter(is_private) {
        let is_named =
            (open..tu.tokens.partners[open as usize]).any(|pos| pos != entry.pos && tu.token(pos).text == entry.name);
        if !is_named
            && let Ok(site) = site::of_entry(tu, scope, entry)
            && site.specs().is_some_and(|specs| matches!(specs.ty, ast::TypeSpec::Fundamental(_)))
            && entry.name != sym::EMPTY
            && site.attributes().next().is_none()
        {
            warning!(Warning::UnusedMember, tu, entry.pos, "the private member {} is never used", entry.name);
        }
    }
}
