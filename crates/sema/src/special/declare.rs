//! Which special members a class has [class.default.ctor], [class.copy.ctor], [class.copy.assign], [class.dtor].

use super::{Special, compare, entries, is_trivial, part_classes};
use crate::lookup::{home, member};
use crate::prelude::*;
use crate::template::constraints;
use crate::{class, function};

pub(super) const IMPLICIT: FunctionFlags = FunctionFlags::DEFAULTED
    .union(FunctionFlags::IMPLICIT)
    .union(FunctionFlags::INLINE)
    .union(FunctionFlags::CONSTEXPR);

pub(crate) fn kind_of(tu: &Tu, function: FunctionId) -> Option<Special> {
    let declared = &tu.functions[function];
    let class = tu.class_of_method(function).filter(|_| declared.instance.is_none())?;
    let parameters = tu.signature_of(function).parameters;
    let source = parameters.get(usize::from(declared.kind == FunctionKind::ExplicitObject));
    let source = source.filter(|&&ty| tu.class_of(tu.non_reference(ty)) == Some(class));
    let is_move = source.map(|&ty| matches!(tu.kind(ty), TypeKind::RvalueReference(_)));
    match (declared.name, is_move) {
        (sym::DESTRUCTOR, _) => Some(Special::Destructor),
        (sym::OP_ASSIGN, Some(is_move)) => {
            Some(if is_move { Special::MoveAssignment } else { Special::CopyAssignment })
        }
        (sym::CONSTRUCTOR, Some(is_move)) if function::takes(tu, function, 1) => {
            Some(if is_move { Special::MoveConstructor } else { Special::CopyConstructor })
        }
        (sym::CONSTRUCTOR, _) if function::takes(tu, function, 0) => Some(Special::DefaultConstructor),
        _ => None,
    }
}

pub(crate) fn is_move(tu: &Tu, function: FunctionId) -> bool {
    matches!(kind_of(tu, function), Some(Special::MoveConstructor | Special::MoveAssignment))
}

/// The copy and move operations that the class declares itself.
pub(crate) fn declared<'a>(tu: &mut Tu<'a>, class: ClassId) -> Sem<&'a [(Special, FunctionId)]> {
    if let Some(known) = tu.class_info[class].special.declared {
        return Ok(known);
    }
    let Some(definition) = tu.class_info[class].definition else { return Ok(&[]) };
    let mut found = Vec::new();
    for entry in [sym::CONSTRUCTOR, sym::OP_ASSIGN].into_iter().flat_map(|name| definition.outline.names.get(name)) {
        if entry.kind == EntryKind::Function
            && !entry.is_template
            && let Some(Entity::Functions(&[Overload { callable: Callable::Function(function), .. }])) =
                home::declare(tu, definition.scope, entry, entry.pos)?
        {
            found.extend(kind_of(tu, function).map(|kind| (kind, function)));
        }
    }
    let found = tu.list(&found);
    Ok(tu.class_info[class].special.declared.insert(found))
}

/// The members called `name` that the class gets without declaring them.
pub(crate) fn implicit_members<'a>(tu: &mut Tu<'a>, class: ClassId, name: Name) -> Sem<&'a [Overload]> {
    let slot: for<'t> fn(&'t mut super::State<'a>) -> &'t mut Option<&'a [Overload]> = match name {
        sym::CONSTRUCTOR => |state| &mut state.constructors,
        sym::OP_ASSIGN => |state| &mut state.assignments,
        sym::DESTRUCTOR => |state| &mut state.destructors,
        sym::OP_EQ => return compare::implied_equality(tu, class, false),
        _ => return Ok(&[]),
    };
    if let Some(known) = *slot(&mut tu.class_info[class].special) {
        return Ok(known);
    }
    let mut functions = Vec::new();
    let is_written = entries(tu, class, name).iter().any(|entry| entry.kind == EntryKind::Function);
    if name != sym::OP_ASSIGN && !is_written && (name == sym::DESTRUCTOR || !has_captures(tu, class)) {
        functions.push(synthesize(tu, class, name, &[], IMPLICIT)?);
    }
    if name != sym::DESTRUCTOR {
        add_copy_and_move(tu, class, name, &mut functions)?;
    }
    let member = |function| Overload { home: Some(class), ..Overload::free(Callable::Function(function)) };
    let overloads = &*tu.arena.alloc_slice_fill_iter(functions.into_iter().map(member));
    Ok(slot(&mut tu.class_info[class].special).get_or_insert(overloads))
}

/// Whether it is a closure that can be neither default-constructed nor assigned.
fn has_captures(tu: &Tu, class: ClassId) -> bool {
    let class = &tu.classes[class];
    class.is_closure && !(class.fields.is_empty() && tu.since(Dialect::Cxx20))
}

fn add_copy_and_move(tu: &mut Tu, class: ClassId, name: Name, functions: &mut Vec<FunctionId>) -> Sem<()> {
    let own = declared(tu, class)?;
    let has = |kind| own.iter().any(|&(declared, _)| declared == kind);
    let has_move = has(Special::MoveConstructor) || has(Special::MoveAssignment);
    let copy = if name == sym::CONSTRUCTOR { Special::CopyConstructor } else { Special::CopyAssignment };
    let is_fixed = name == sym::OP_ASSIGN && has_captures(tu, class);
    let ty = tu.classes[class].ty;
    if !has(copy) {
        let source = if copies_from_const(tu, class, copy)? { ty.with(Qualifiers::CONST) } else { ty };
        let flags = if has_move || is_fixed { IMPLICIT | FunctionFlags::DELETED } else { IMPLICIT };
        let parameter = tu.lvalue_reference_to(source);
        functions.push(synthesize(tu, class, name, &[parameter], flags)?);
    }
    let has_any = own.iter().any(|&(kind, _)| kind != Special::DefaultConstructor);
    if tu.since(Dialect::Cxx11) && !has_any && !is_fixed && entries(tu, class, sym::DESTRUCTOR).is_empty() {
        let parameter = tu.rvalue_reference_to(ty);
        functions.push(synthesize(tu, class, name, &[parameter], IMPLICIT)?);
    }
    Ok(())
}

fn copies_from_const(tu: &mut Tu, class: ClassId, copy: Special) -> Sem<bool> {
    let mut own = declared(tu, class)?.iter().filter(|&&(kind, _)| kind == copy).peekable();
    if own.peek().is_some() {
        let takes_const = |&ty: &Type| tu.referent(ty).is_none_or(Type::is_const);
        return Ok(own.any(|&(_, function)| tu.signature_of(function).parameters.first().is_some_and(takes_const)));
    }
    for part in part_classes(tu, class)? {
        if !super::analyze::is_plain(tu, part)? && !copies_from_const(tu, part, copy)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn synthesize(tu: &mut Tu, class: ClassId, name: Name, parameters: &[Type], flags: FunctionFlags) -> Sem<FunctionId> {
    let cxx::Class { ty, pos, .. } = tu.classes[class];
    let (kind, result) = match name {
        sym::CONSTRUCTOR => (FunctionKind::Constructor, Type::VOID),
        sym::DESTRUCTOR => (FunctionKind::Destructor, Type::VOID),
        _ => (FunctionKind::Method, tu.lvalue_reference_to(ty)),
    };
    let (ty, scope) = (tu.function_type(Signature::new(result, parameters)), class::scope(tu, class, pos)?);
    Ok(function::synthesize(tu, name, Parent::Class(class), ty, kind, flags, scope, pos))
}

/// The constructor of `derived` that forwards to a base's [class.inhctor.init].
pub(crate) fn inheriting(tu: &mut Tu, derived: ClassId, inherited: FunctionId) -> Sem<FunctionId> {
    if let Some(&(_, known)) = tu.class_info[derived].special.inheriting.iter().find(|(base, _)| *base == inherited) {
        return Ok(known);
    }
    function::redeclaration::gather(tu, inherited)?;
    if tu.functions[inherited].flags.contains(FunctionFlags::DEFAULTED)
        && tu.signature_of(inherited).parameters.is_empty()
    {
        let implicit = synthesize(tu, derived, sym::CONSTRUCTOR, &[], IMPLICIT)?;
        tu.class_info[derived].special.inheriting.push((inherited, implicit));
        return Ok(implicit);
    }
    let cxx::Function { ty, flags, instance, .. } = tu.functions[inherited];
    let flags =
        (flags - FunctionFlags::DEFAULTED - FunctionFlags::NOINLINE) | FunctionFlags::IMPLICIT | FunctionFlags::INLINE;
    let pos = tu.classes[derived].pos;
    let scope = class::scope(tu, derived, pos)?;
    let function = function::synthesize(
        tu,
        sym::CONSTRUCTOR,
        Parent::Class(derived),
        ty,
        FunctionKind::Constructor,
        flags,
        scope,
        pos,
    );
    // Its symbol needs the template arguments.
    tu.functions[function].instance = instance;
    tu.function_info[function].inherited = Some(inherited);
    tu.class_info[derived].special.inheriting.push((inherited, function));
    Ok(function)
}

/// The destructor, even if it is trivial or deleted. Of several, it is the most constrained that is satisfied.
pub(crate) fn destructor_of(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<FunctionId> {
    let mut best = None;
    for overload in member::functions(tu, class, sym::DESTRUCTOR, pos)? {
        let Callable::Function(candidate) = overload.callable else { continue };
        let is_better = function::is_satisfied(tu, candidate)?
            && match best {
                None => true,
                Some(best) => match constraints::compare_functions(tu, candidate, best)? {
                    std::cmp::Ordering::Equal => tu.functions[candidate].flags.contains(FunctionFlags::DEVICE),
                    order => order.is_gt(),
                },
            };
        if is_better {
            best = Some(candidate);
        }
    }
    best.map_or_else(|| fail!(tu, pos, "no destructor of {} has its constraints satisfied", class), Ok)
}

/// The function that destroys an object of the type or its elements, unless that is trivial or deleted.
pub(crate) fn destructor(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<Option<FunctionId>> {
    let Some(class) = tu.class_of(tu.innermost_element(ty)) else { return Ok(None) };
    if tu.class_info[class].special.has_destructor.is_none() {
        class::complete(tu, class, pos)?;
        let mut may_act = !entries(tu, class, sym::DESTRUCTOR).is_empty();
        for part in part_classes(tu, class)? {
            may_act |= destructor(tu, tu.classes[part].ty, pos)?.is_some();
        }
        if may_act {
            let function = destructor_of(tu, class, pos)?;
            let acts = !function::is_deleted(tu, function)? && !is_trivial(tu, function)?;
            tu.classes[class].destructor = acts.then_some(function);
        }
        tu.class_info[class].special.has_destructor = Some(tu.classes[class].destructor.is_some());
    }
    Ok(tu.classes[class].destructor)
}
