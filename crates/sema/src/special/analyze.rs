//! Whether a defaulted function is deleted, and whether it is trivial.

use super::declare::{destructor_of, kind_of};
use super::{Part, Special, at, compare, constructed_parts, direct_parts, entries, is_dynamic, select};
use crate::class::{self, fields};
use crate::memo::Boundary;
use crate::prelude::*;
use crate::{expr, function, init};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Defaulted {
    pub is_deleted: bool,
    pub is_trivial: bool,
}

const TRIVIAL: Defaulted = Defaulted { is_deleted: false, is_trivial: true };
const DELETED: Defaulted = Defaulted { is_deleted: true, is_trivial: false };

pub(crate) fn is_trivial(tu: &mut Tu, function: FunctionId) -> Sem<bool> {
    let flags = tu.functions[function].flags;
    Ok(flags.contains(FunctionFlags::DEFAULTED)
        && !flags.contains(FunctionFlags::DELETED)
        && analyze(tu, function)?.is_trivial)
}

/// Whether a call in `env` is replaced by what the function does. It stays a call where `noexcept` has to find it.
pub(crate) fn is_elided(tu: &mut Tu, env: Env, function: FunctionId) -> Sem<bool> {
    let is_defaulted = |caller: FunctionId| tu.functions[caller].flags.contains(FunctionFlags::DEFAULTED);
    let is_inspected = env.unevaluated || tu.current_function(env).is_some_and(is_defaulted);
    Ok(is_trivial(tu, function)? && !(is_inspected && may_throw_trivially(tu, function)?))
}

/// Whether a trivial member may owe a `noexcept(false)` to its class or a part.
pub(crate) fn may_throw_trivially(tu: &mut Tu, function: FunctionId) -> Sem<bool> {
    let is_heeded = tu.target.host.trivial_members_may_throw();
    tu.class_of_method(function).filter(|_| is_heeded).map_or(Ok(false), |class| has_conditional_default(tu, class))
}

fn has_conditional_default(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    if let Some(known) = tu.class_info[class].special.has_conditional_default {
        return Ok(known);
    }
    let is_conditional = |pos: Pos| tu.token(pos).text == sym::NOEXCEPT && tu.token(pos + 1).text == sym::L_PAREN;
    let is_own = class::outline(tu, class).is_some_and(|outline| {
        outline
            .items
            .iter()
            .any(|(_, item)| item.flags.contains(ItemFlags::DEFAULTED) && item.span.range().any(is_conditional))
    });
    let parts = super::part_classes(tu, class)?;
    let found = parts.into_iter().try_fold(is_own, |found, part| Ok(found || has_conditional_default(tu, part)?))?;
    Ok(*tu.class_info[class].special.has_conditional_default.insert(found))
}

pub(crate) fn analyze(tu: &mut Tu, function: FunctionId) -> Sem<Defaulted> {
    let pos = tu.functions[function].pos;
    tu.memoized(
        Boundary::Instantiation,
        function,
        pos,
        |tu| &mut tu.function_info[function].defaulted,
        |tu| match tu.class_of_method(function).zip(kind_of(tu, function)) {
            Some((class, kind)) => special_member(tu, function, class, kind),
            None => Ok(Defaulted { is_deleted: !compare::is_viable(tu, function)?, is_trivial: false }),
        },
    )
}

/// Whether the class is a C struct, so that all its special members are trivial.
pub(super) fn is_plain(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    if let Some(known) = tu.class_info[class].special.is_plain {
        return Ok(known);
    }
    let mut is_plain = !tu.classes[class].is_closure
        && !is_dynamic(tu, class)
        && [sym::CONSTRUCTOR, sym::OP_ASSIGN, sym::DESTRUCTOR].iter().all(|&name| entries(tu, class, name).is_empty());
    for (part, ty) in direct_parts(tu, class)? {
        is_plain = is_plain
            && !matches!(part, Part::Field(field) if tu.fields[field].has_initializer)
            && !(ty.is_const() || tu.is_reference(ty))
            && tu.class_of(tu.innermost_element(ty)).map_or(Ok(true), |inner| self::is_plain(tu, inner))?;
    }
    Ok(*tu.class_info[class].special.is_plain.insert(is_plain))
}

/// The object and, for a copy or a move, the source that a defaulted member works on.
#[derive(Clone, Copy)]
struct Trial<'a> {
    env: Env,
    class: ClassId,
    kind: Special,
    object: &'a Expr<'a>,
    source: &'a Expr<'a>,
}

fn special_member(tu: &mut Tu, function: FunctionId, class: ClassId, kind: Special) -> Sem<Defaulted> {
    if is_plain(tu, class)? {
        return Ok(TRIVIAL);
    }
    let pos = tu.functions[function].pos;
    let env = function::body_env(tu, function, tu.function_info[function].scope).unevaluated();
    let object = tu.this_object(tu.classes[class].ty, pos);
    let source = tu.signature_of(function).parameters.last().map_or(object, |&ty| tu.declval(ty, pos));
    let trial = Trial { env, class, kind, object, source };
    let is_assignment = matches!(kind, Special::CopyAssignment | Special::MoveAssignment);
    let parts = if is_assignment { direct_parts(tu, class)? } else { constructed_parts(tu, class)? };
    let is_initialized = |tu: &Tu, part| kind == Special::DefaultConstructor && has_initializer(tu, part);
    let has_default = parts.iter().any(|&(part, _)| is_initialized(tu, part));
    let is_union = tu.classes[class].is_union;
    let is_indirect =
        if kind == Special::Destructor { class::is_virtual(tu, function)? } else { is_dynamic(tu, class) };
    let mut is_trivial = !is_indirect && !has_default;
    for (part, ty) in parts {
        if is_initialized(tu, part) || is_union && has_default {
            continue;
        }
        match trial.part(tu, part, ty).probe()? {
            None => return Ok(DELETED),
            Some(false) if is_union => return Ok(DELETED),
            Some(part_is_trivial) => is_trivial &= part_is_trivial,
        }
    }
    Ok(Defaulted { is_deleted: false, is_trivial })
}

fn has_initializer(tu: &Tu, part: Part) -> bool {
    let Part::Field(field) = part else { return false };
    let in_union = fields::anonymous_class(tu, field).filter(|_| tu.classes[tu.fields[field].class].is_union);
    tu.fields[field].has_initializer
        || in_union.is_some_and(|inner| {
            tu.classes[inner].fields.iter().any(|&member| has_initializer(tu, Part::Field(member)))
        })
}

impl<'a> Trial<'a> {
    /// Fails if the operation on this part is ill-formed, and otherwise says whether it is trivial.
    fn part(self, tu: &mut Tu<'a>, part: Part, ty: Type) -> Sem<bool> {
        let (Trial { env, kind, .. }, pos) = (self, self.object.pos);
        let element = tu.innermost_element(ty);
        let Some(class) = tu.class_of(element) else { return self.scalar(tu, element) };
        let is_assignment = matches!(kind, Special::CopyAssignment | Special::MoveAssignment);
        if is_plain(tu, class)? && !(is_assignment && element.is_const()) {
            return Ok(true);
        }
        let is_anonymous = matches!(part, Part::Field(field) if fields::anonymous_class(tu, field).is_some());
        if !is_assignment && (kind == Special::Destructor || !is_anonymous) {
            let destructor = usable_destructor(tu, env, class, pos)?;
            if kind == Special::Destructor {
                return is_trivial(tu, destructor);
            }
        }
        let element_of = |tu: &mut Tu<'a>, whole: &'a Expr<'a>| {
            let selected = select(tu, whole, self.class, part)?;
            Sem::Ok(tu.expr(selected.kind, tu.innermost_element(selected.ty), selected.category, pos))
        };
        let done = match kind {
            Special::DefaultConstructor => init::default(tu, env, element, pos)?,
            Special::CopyConstructor | Special::MoveConstructor => {
                let source = element_of(tu, self.source)?;
                init::memberwise(tu, env, element, source)?
            }
            _ => {
                let (target, source) = (element_of(tu, self.object)?, element_of(tu, self.source)?);
                expr::operator::binary(tu, env, sym::ASSIGN, target.into(), source.into(), at(pos))?
            }
        };
        match done.plain().kind {
            ExprKind::Construct { constructor: called, .. }
            | ExprKind::Call(&cxx::Call { callee: cxx::Callee::Direct(called), .. }) => is_trivial(tu, called),
            kind => Ok(matches!(kind, ExprKind::Uninitialized | ExprKind::Load(_) | ExprKind::Assign { .. })),
        }
    }

    fn scalar(self, tu: &mut Tu, ty: Type) -> Sem<bool> {
        let is_allowed = match self.kind {
            Special::DefaultConstructor if tu.classes[self.class].is_union => true,
            Special::DefaultConstructor | Special::CopyAssignment | Special::MoveAssignment => {
                !ty.is_const() && !tu.is_reference(ty)
            }
            Special::CopyConstructor => !matches!(tu.kind(ty), TypeKind::RvalueReference(_)),
            Special::MoveConstructor | Special::Destructor => true,
        };
        if is_allowed { Ok(true) } else { fail!(tu, self.object.pos, "a member has the type {}", ty) }
    }
}

/// The destructor, which must be neither deleted nor inaccessible.
pub(crate) fn usable_destructor(tu: &mut Tu, env: Env, class: ClassId, pos: Pos) -> Sem<FunctionId> {
    let destructor = destructor_of(tu, class, pos)?;
    if function::is_deleted(tu, destructor)? {
        return fail!(tu, pos, "{} is deleted", destructor);
    }
    class::access::check(tu, env, Some(class), tu.functions[destructor].access, sym::DESTRUCTOR, pos)?;
    Ok(destructor)
}

pub(crate) fn require_destructible(tu: &mut Tu, env: Env, ty: Type, pos: Pos) -> Sem<()> {
    match tu.class_of(tu.innermost_element(ty)) {
        Some(class) if mentions_destructor(tu, class).probe()? == Some(true) => {
            usable_destructor(tu, env, class, pos).map(drop)
        }
        _ => Ok(()),
    }
}

fn mentions_destructor(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    if let Some(known) = tu.class_info[class].special.mentions_destructor {
        return Ok(known);
    }
    let parts = super::part_classes(tu, class)?;
    let is_own = !entries(tu, class, sym::DESTRUCTOR).is_empty();
    let found = parts.into_iter().try_fold(is_own, |found, part| Ok(found || mentions_destructor(tu, part)?))?;
    Ok(*tu.class_info[class].special.mentions_destructor.insert(found))
}
