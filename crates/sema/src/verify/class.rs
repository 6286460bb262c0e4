//! Definitions of classes and enumerations.

use super::{clash, repeated};
use crate::class::{self, Definition};
use crate::lookup::home;
use crate::prelude::*;
use crate::{function, site};

pub(crate) fn definition(tu: &mut Tu, class: ClassId) -> Sem<()> {
    let Some(definition) = tu.class_info[class].definition else { return Ok(()) };
    if let Some(base) = tu.classes[class].bases.iter().find(|base| tu.classes[base.class].is_final) {
        return fail!(tu, definition.spec.pos, "the base {} is final", base.class);
    }
    member_names(tu, definition)?;
    overriders(tu, class, definition)?;
    if matches!(tu.classes[class].parent, Parent::Function(_)) { local(tu, definition) } else { Ok(()) }
}

/// For a class that is being defined by the entry at `pos`.
pub(crate) fn is_defined_once(tu: &mut Tu, home: ScopeId, name: Name, pos: Pos) -> Sem<()> {
    let defines = |entry: &&Entry| entry.kind == EntryKind::Class && entry.is_definition && entry.pos != pos;
    site::entries(tu, home, name)
        .iter()
        .find(defines)
        .map_or(Ok(()), |other| clash(tu, name, "is defined twice", [pos, other.pos]))
}

fn member_names(tu: &mut Tu, Definition { outline, .. }: Definition) -> Sem<()> {
    let is_data = |entry: &&Entry| {
        matches!(entry.kind, EntryKind::Field | EntryKind::AnonymousMember) && entry.name != sym::EMPTY
    };
    for field in outline.items.entries().iter().filter(is_data) {
        let conflicts = |other: &&Entry| {
            other.pos != field.pos && !matches!(other.kind, EntryKind::Class | EntryKind::ElaboratedClass | EntryKind::Enum)
                // A function that is declared through a typedef is filed as a field.
                && !(other.kind == EntryKind::Function && tu.token(outline.items[field.item].head).kind != syntax::TokenKind::Keyword)
        };
        if let Some(other) = outline.names.get(field.name).iter().find(conflicts) {
            return clash(tu, field.name, "is declared twice", [field.pos, other.pos]);
        }
    }
    Ok(())
}

fn overriders<'a>(tu: &mut Tu<'a>, class: ClassId, Definition { outline, scope, .. }: Definition<'a>) -> Sem<()> {
    if tu.scopes[scope].is_dependent || !class::is_polymorphic(tu, class) {
        return Ok(());
    }
    sides_of_overriders(tu, class)?;
    let inherited = class::inherited_virtuals(tu, class)?;
    for &own in class::virtual_functions(tu, class)? {
        let cxx::Function { name, pos, .. } = tu.functions[own];
        let overridden: Vec<_> = inherited.iter().copied().filter(|&other| class::overrides(tu, own, other)).collect();
        for other in overridden {
            let theirs = tu.functions[other].flags;
            if theirs.contains(FunctionFlags::FINAL) {
                return clash(tu, name, "overrides a final function", [pos, tu.functions[other].pos]);
            }
        }
    }
    for entry in outline.items.entries().iter().filter(|entry| entry.kind == EntryKind::Function && !entry.is_template)
    {
        if outline.items[entry.item].flags.contains(ItemFlags::VIRTUAL)
            && site::of_entry(tu, scope, entry)?.declarator().is_some_and(|(_, declarator)| declarator.is_override)
            && let Some(own) = declared_function(tu, scope, entry)?
            && !inherited.iter().any(|&other| class::overrides(tu, own, other))
        {
            return fail!(tu, entry.pos, "{} is marked 'override', but overrides nothing", own);
        }
    }
    Ok(())
}

/// A call through the base runs the overrider on whichever side the overridden function is for.
pub(crate) fn sides_of_overriders(tu: &mut Tu, class: ClassId) -> Sem<()> {
    let Some(Definition { outline, scope, .. }) = tu.class_info[class].definition else { return Ok(()) };
    for overridden in class::inherited_virtuals(tu, class)? {
        let namesakes = outline.names.get(tu.functions[overridden].name);
        for entry in namesakes.iter().filter(|entry| entry.kind == EntryKind::Function && !entry.is_template) {
            if let Some(own) = declared_function(tu, scope, entry)?.filter(|&own| class::overrides(tu, own, overridden))
            {
                same_sides(tu, own, overridden)?;
            }
        }
    }
    Ok(())
}

fn same_sides(tu: &mut Tu, own: FunctionId, overridden: FunctionId) -> Sem<()> {
    // An implicit destructor and the members of a local class are for whichever side uses them.
    let written = |function: FunctionId| {
        let is_local = tu.ancestors(tu.functions[function].parent).any(|outer| matches!(outer, Parent::Function(_)));
        let flags = function::flags_at(tu, *tu.function_info[function].sites.first()?);
        match (flags.contains(FunctionFlags::HOST), flags.contains(FunctionFlags::DEVICE)) {
            (true, true) => Some("__host__ __device__"),
            (false, true) => Some("__device__"),
            (false, false) if is_local || tu.target.default_device => None,
            (_, false) => Some("host"),
        }
    };
    let Some((sides, expected)) = written(own).zip(written(overridden)).filter(|(a, b)| a != b) else { return Ok(()) };
    let problem =
        problem!(tu, tu.functions[own].pos, "{} is a {} function, but overrides a {} one", own, sides, expected);
    let note = problem!(tu, tu.functions[overridden].pos, "the overridden function is here");
    tu.problems[problem].notes = tu.list(&[note]);
    Err(tu.fatal(base::Kind::WrongSide, problem))
}

fn declared_function<'a>(tu: &mut Tu<'a>, scope: ScopeId, entry: &'a Entry) -> Sem<Option<FunctionId>> {
    Ok(home::declare(tu, scope, entry, entry.pos)?.and_then(|entity| entity.functions().next()))
}

/// [class.local]. The host compiler sees none of it, so its functions are checked whether they are used or not.
fn local<'a>(tu: &mut Tu<'a>, Definition { outline, scope, .. }: Definition<'a>) -> Sem<()> {
    for entry in outline.items.entries() {
        let flags = outline.items[entry.item].flags;
        let refused = match entry.kind {
            _ if flags.contains(ItemFlags::TEMPLATE) => "a template",
            EntryKind::Variable if flags.contains(ItemFlags::STATIC) => "a static data member",
            EntryKind::Function if flags.contains(ItemFlags::FRIEND) && entry.is_definition => {
                "the definition of a friend"
            }
            EntryKind::Function if !tu.scopes[scope].in_template && outline.items[entry.item].body.is_some() => {
                declared_function(tu, scope, entry)?.map(|id| function::body(tu, id)).transpose()?;
                continue;
            }
            _ => continue,
        };
        return fail!(tu, entry.pos, "a local class cannot have {}", refused);
    }
    Ok(())
}

pub(crate) fn field(tu: &mut Tu, id: FieldId) -> Sem<()> {
    let cxx::Field { name, class, ty, bit_width, pos, .. } = tu.fields[id];
    match name {
        Some(name) if bit_width == Some(0) => {
            fail!(tu, pos, "the bit-field {} has a name, so its width cannot be zero", name)
        }
        Some(name) if tu.classes[class].is_union && tu.is_reference(ty) => {
            fail!(tu, pos, "the union's member {} cannot be a reference", name)
        }
        _ => Ok(()),
    }
}

/// The enumerators, each with its value before that is converted to a fixed underlying type.
pub(crate) fn enumerators(tu: &mut Tu, ty: Type, all: &[(&ast::Enumerator, i128)]) -> Sem<()> {
    if let Some((twice, _)) = repeated(all, |(enumerator, _)| enumerator.name) {
        return fail!(tu, twice.pos, "{} is declared twice", twice.name);
    }
    let bits = tu.int_format(ty).map_or(128, |(bits, _)| bits);
    // A change of sign alone is only a warning for nvcc.
    match all.iter().find(|(_, value)| bits < 127 && !(-(1 << bits)..1 << bits).contains(value)) {
        Some(&(enumerator, value)) => fail!(tu, enumerator.pos, "{} does not fit the underlying type of {}", value, ty),
        None => Ok(()),
    }
}
