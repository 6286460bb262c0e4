//! Derived classes, and conversions to and from their bases [class.derived].

use crate::prelude::*;

/// The derived class and the index of the base at each step.
pub(crate) type BasePath = SmallVec<[(ClassId, u32); 4]>;

/// For a complete class. A class is not its own base.
pub(crate) fn has_base(tu: &Tu, derived: ClassId, base: ClassId) -> bool {
    tu.classes[derived].bases.iter().any(|direct| direct.class == base || has_base(tu, direct.class, base))
}

/// An incomplete class derives from nothing.
pub(crate) fn is_derived(tu: &mut Tu, derived: ClassId, base: ClassId, pos: Pos) -> Sem<bool> {
    Ok(derived != base && super::has_bases(tu, derived, pos)? && has_base(tu, derived, base))
}

/// Whether both are classes, and `derived` is `base` or derives from it.
pub(crate) fn is_same_or_derived(tu: &mut Tu, derived: Type, base: Type, pos: Pos) -> Sem<bool> {
    match (tu.class_of(derived), tu.class_of(base)) {
        (Some(derived), Some(base)) => Ok(derived == base || is_derived(tu, derived, base, pos)?),
        _ => Ok(false),
    }
}

pub(crate) fn has_virtual_bases(tu: &Tu, class: ClassId) -> bool {
    tu.classes[class].bases.iter().any(|base| base.is_virtual || has_virtual_bases(tu, base.class))
}

/// In the order of their construction.
pub(crate) fn virtual_bases(tu: &Tu, class: ClassId) -> Vec<ClassId> {
    let mut all = Vec::new();
    for base in tu.classes[class].bases {
        for found in virtual_bases(tu, base.class).into_iter().chain(base.is_virtual.then_some(base.class)) {
            if !all.contains(&found) {
                all.push(found);
            }
        }
    }
    all
}

/// Whether `base` lies in a virtual base of `derived`.
pub(crate) fn shares_base(tu: &Tu, derived: ClassId, base: ClassId) -> bool {
    virtual_bases(tu, derived).into_iter().any(|shared| shared == base || has_base(tu, shared, base))
}

fn collect_paths(tu: &Tu, from: ClassId, to: ClassId, current: &mut BasePath, paths: &mut Vec<BasePath>) {
    if from == to {
        return paths.push(current.clone());
    }
    for (index, base) in tu.classes[from].bases.iter().enumerate() {
        current.push((from, index as u32));
        collect_paths(tu, base.class, to, current, paths);
        current.pop();
    }
}

pub(crate) fn base_at(tu: &Tu, (class, index): (ClassId, u32)) -> cxx::Base {
    tu.classes[class].bases[index as usize]
}

/// The way to the one `base` subobject. It must be accessible from `env`, if that is given.
pub(crate) fn path(tu: &mut Tu, env: Option<Env>, derived: ClassId, base: ClassId, pos: Pos) -> Sem<BasePath> {
    super::declared_so_far(tu, derived, pos)?;
    let mut paths = Vec::new();
    collect_paths(tu, derived, base, &mut BasePath::new(), &mut paths);
    let subobject = |path: &BasePath| match path.iter().rposition(|&step| base_at(tu, step).is_virtual) {
        Some(last) => (base_at(tu, path[last]).class, path[last + 1..].to_vec()),
        None => (derived, path.to_vec()),
    };
    if paths.is_empty() {
        return fail!(tu, pos, "{} is not a base of {}", base, derived);
    }
    if paths[1..].iter().any(|other| subobject(other) != subobject(&paths[0])) {
        return fail!(tu, pos, "{} is an ambiguous base of {}", base, derived);
    }
    let mut is_open = |&step: &(ClassId, u32)| {
        let access = base_at(tu, step).access;
        env.is_none_or(|env| super::access::allows(tu, env, step.0, access))
    };
    match paths.into_iter().find(|path| path.iter().all(&mut is_open)) {
        Some(path) => Ok(path),
        None => fail!(tu, pos, "{} is an inaccessible base of {}", base, derived),
    }
}

/// The class type that a glvalue has or that a pointer points to.
fn object_type(tu: &Tu, operand: &Expr) -> Type {
    tu.pointee(operand.ty).unwrap_or(operand.ty)
}

fn step<'a>(tu: &mut Tu<'a>, kind: ExprKind<'a>, operand: &'a Expr<'a>, class: ClassId) -> &'a Expr<'a> {
    let object = tu.classes[class].ty.with(object_type(tu, operand).qualifiers());
    let ty = if tu.is_pointer(operand.ty) { tu.pointer_to(object) } else { object };
    tu.expr(kind, ty, operand.category, operand.pos)
}

pub(crate) fn to_direct_base<'a>(tu: &mut Tu<'a>, operand: &'a Expr<'a>, at: (ClassId, u32)) -> &'a Expr<'a> {
    step(tu, ExprKind::ToBase(operand, at.1), operand, base_at(tu, at).class)
}

/// Converts a glvalue or a prvalue pointer.
pub(crate) fn to_base<'a>(
    tu: &mut Tu<'a>,
    env: Option<Env>,
    operand: &'a Expr<'a>,
    base: ClassId,
) -> Sem<&'a Expr<'a>> {
    let Some(derived) = tu.class_of(object_type(tu, operand)).filter(|&derived| derived != base) else {
        return Ok(operand);
    };
    Ok(path(tu, env, derived, base, operand.pos)?
        .into_iter()
        .fold(operand, |operand, at| to_direct_base(tu, operand, at)))
}

pub(crate) fn to_derived<'a>(
    tu: &mut Tu<'a>,
    env: Option<Env>,
    operand: &'a Expr<'a>,
    derived: ClassId,
) -> Sem<&'a Expr<'a>> {
    let Some(base) = tu.class_of(object_type(tu, operand)) else { return Ok(operand) };
    let path = non_virtual_path(tu, env, derived, base, operand.pos)?;
    Ok(path
        .into_iter()
        .rfold(operand, |operand, (class, index)| step(tu, ExprKind::ToDerived(operand, index), operand, class)))
}

pub(crate) fn non_virtual_path(
    tu: &mut Tu,
    env: Option<Env>,
    derived: ClassId,
    base: ClassId,
    pos: Pos,
) -> Sem<BasePath> {
    let path = path(tu, env, derived, base, pos)?;
    if path.iter().any(|&step| base_at(tu, step).is_virtual) {
        return fail!(tu, pos, "{} is a virtual base of {}", base, derived);
    }
    Ok(path)
}
