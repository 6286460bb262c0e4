//! Implicit conversions [conv], [over.best.ics]. A sequence is found first, and applied only if its overload wins.

pub(crate) mod arithmetic;
pub(crate) mod rank;
pub(crate) mod reference;
pub(crate) mod standard;
pub(crate) mod user;

use crate::class::hierarchy;
use crate::prelude::*;
use crate::{expr, init, over};

/// Which user-defined conversions a sequence may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allow {
    pub user: bool,
    /// Explicit conversion functions too.
    pub explicit: bool,
}

impl Allow {
    pub const STANDARD: Allow = Allow { user: false, explicit: false };
    pub const USER: Allow = Allow { user: true, explicit: false };
    pub const EXPLICIT: Allow = Allow { user: true, explicit: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Identity,
    /// Qualifiers are added, or `noexcept` is dropped.
    Adjustment,
    /// Of an enumeration to its fixed underlying type.
    Underlying,
    Promotion,
    Conversion,
    PointerToBool,
    RealToComplex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// A static member function's object, which is neither better nor worse than any.
    Any,
    Standard,
    User(FunctionId),
    Aggregate,
    Ambiguous,
    Ellipsis,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding {
    pub referent: Type,
    pub is_rvalue_reference: bool,
    /// The object of a member function without a ref-qualifier.
    pub is_plain_object: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListTarget {
    Other,
    Class,
    InitializerList,
    Array(u32),
}

/// `rank`, `from` and `to` are those of the standard conversion, which for a user-defined one is the second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sequence {
    pub route: Route,
    pub rank: Rank,
    pub from: Type,
    pub to: Type,
    pub reference: Option<Binding>,
    pub list: ListTarget,
}

impl Sequence {
    pub const ANY: Sequence = Sequence::of(Route::Any, Type::VOID);
    pub const ELLIPSIS: Sequence = Sequence::of(Route::Ellipsis, Type::VOID);

    pub const fn of(route: Route, ty: Type) -> Sequence {
        Sequence { route, rank: Rank::Identity, from: ty, to: ty, reference: None, list: ListTarget::Other }
    }

    pub fn standard(rank: Rank, from: Type, to: Type) -> Sequence {
        Sequence { rank, from: from.unqualified(), ..Sequence::of(Route::Standard, to.unqualified()) }
    }
}

/// How copy-initialisation of `to` would convert the operand.
pub(crate) fn implicit<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operand: Operand<'a>,
    to: Type,
    allow: Allow,
) -> Sem<Option<Sequence>> {
    let value = match operand {
        Operand::Expr(value) => value,
        Operand::Braced(elements, pos) => return init::list::sequence(tu, env, elements, to, allow, pos),
        Operand::Overloads(set) => match over::address::for_target(tu, env, set, to).probe()? {
            Some(value) => value,
            None if tu.is_class(tu.non_reference(to)) && allow.user => return user::from_overloads(tu, env, set, to),
            None => return Ok(None),
        },
    };
    if tu.is_reference(to) {
        reference::sequence(tu, env, value, to, allow)
    } else {
        to_object(tu, env, value, to, allow)
    }
}

fn to_object<'a>(tu: &mut Tu<'a>, env: Env, value: &'a Expr<'a>, to: Type, allow: Allow) -> Sem<Option<Sequence>> {
    if !tu.is_class(value.ty) && !tu.is_class(to) {
        return standard::classify(tu, value, to);
    }
    if hierarchy::is_same_or_derived(tu, value.ty, to, value.pos)? {
        let rank = if value.ty.unqualified() == to.unqualified() { Rank::Identity } else { Rank::Conversion };
        return Ok(Some(Sequence::standard(rank, value.ty, to)));
    }
    if allow.user { user::sequence(tu, env, value, user::Goal::Object(to), allow) } else { Ok(None) }
}

/// Converts the operand by a sequence that [`implicit`] found for it.
pub(crate) fn apply<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operand: Operand<'a>,
    to: Type,
    sequence: Sequence,
) -> Sem<&'a Expr<'a>> {
    let (pos, object) = (operand.pos(), tu.non_reference(to));
    let value = match (operand, sequence.route) {
        (Operand::Braced(elements, pos), _) => return init::list::initialize(tu, env, to, elements, false, pos),
        (_, Route::Ambiguous) => return fail!(tu, pos, "the conversion to {} is ambiguous", to),
        (_, Route::User(function)) if tu.functions[function].kind == FunctionKind::Constructor => {
            init::constructor::call(tu, env, object.unqualified(), function, &[operand], pos)?
        }
        (_, Route::User(function)) => {
            let source = expr::resolved(tu, env, operand)?;
            user::call(tu, env, function, source)?
        }
        (Operand::Overloads(set), _) => over::address::for_target(tu, env, set, to)?,
        (Operand::Expr(value), _) => value,
    };
    if tu.is_reference(to) {
        reference::bind(tu, env, value, to)
    } else if tu.is_class(to) {
        init::constructor::copy(tu, env, to, value, sequence.route != Route::Standard)
    } else {
        standard::apply(tu, Some(env), value, to)
    }
}

pub(crate) fn convert<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operand: Operand<'a>,
    to: Type,
    allow: Allow,
) -> Sem<&'a Expr<'a>> {
    match (implicit(tu, env, operand, to, allow)?, operand) {
        (Some(sequence), _) => apply(tu, env, operand, to, sequence),
        (None, Operand::Expr(value))
            if tu.referent(to).is_some_and(|referent| referent.unqualified() == value.ty.unqualified()) =>
        {
            let category = if value.category == Category::Lvalue { "an lvalue" } else { "an rvalue" };
            fail!(tu, value.pos, "{} cannot be bound to {} of type {}", to, category, value.ty)
        }
        (None, Operand::Expr(value)) => fail!(tu, value.pos, "{} cannot be converted to {}", value.ty, to),
        (None, Operand::Overloads(set)) => fail!(tu, set.pos, "no function {} can be converted to {}", set.name, to),
        (None, Operand::Braced(_, pos)) => fail!(tu, pos, "the list cannot be converted to {}", to),
    }
}
