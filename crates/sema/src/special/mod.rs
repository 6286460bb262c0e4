//! Special member functions [special], and the properties of a class that follow from them.

mod analyze;
pub(crate) mod compare;
mod declare;
mod define;
mod property;

pub(crate) use crate::expr::new::deallocator;
pub(crate) use analyze::{
    Defaulted, analyze, is_elided, is_trivial, may_throw_trivially, require_destructible, usable_destructor,
};
pub(crate) use declare::{declared, destructor, destructor_of, implicit_members, inheriting, is_move, kind_of};
pub(crate) use define::define;
pub(crate) use property::*;

use crate::class::{self, fields, hierarchy};
use crate::expr;
use crate::prelude::*;

#[derive(Default)]
pub(crate) struct State<'a> {
    declared: Option<&'a [(Special, FunctionId)]>,
    constructors: Option<&'a [Overload]>,
    assignments: Option<&'a [Overload]>,
    destructors: Option<&'a [Overload]>,
    /// As members, and as friends.
    equalities: [Option<&'a [Overload]>; 2],
    /// Each base's constructor, and the one that inherits it.
    inheriting: Vec<(FunctionId, FunctionId)>,
    is_plain: Option<bool>,
    has_destructor: Option<bool>,
    /// It or one of its parts declares one.
    mentions_destructor: Option<bool>,
    /// It or one of its parts defaults a member with `noexcept(...)`.
    has_conditional_default: Option<bool>,
    is_passed_by_address: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    DefaultConstructor,
    CopyConstructor,
    MoveConstructor,
    CopyAssignment,
    MoveAssignment,
    Destructor,
}

#[derive(Clone, Copy)]
enum Part {
    VirtualBase(ClassId),
    /// By its index.
    Base(u32),
    Field(FieldId),
}

/// The direct bases and the fields, with their types.
fn direct_parts(tu: &mut Tu, class: ClassId) -> Sem<Vec<(Part, Type)>> {
    let fields = class::fields(tu, class, tu.classes[class].pos)?;
    let bases = (0..).zip(tu.classes[class].bases).map(|(index, base)| (Part::Base(index), tu.classes[base.class].ty));
    let fields = fields.iter().filter(|&&field| !fields::is_padding(tu, field));
    Ok(bases.chain(fields.map(|&field| (Part::Field(field), tu.fields[field].ty))).collect())
}

/// What a constructor initialises, in order.
fn constructed_parts(tu: &mut Tu, class: ClassId) -> Sem<Vec<(Part, Type)>> {
    let mut parts = direct_parts(tu, class)?;
    if hierarchy::has_virtual_bases(tu, class) {
        parts.retain(
            |&(part, _)| !matches!(part, Part::Base(index) if hierarchy::base_at(tu, (class, index)).is_virtual),
        );
        if !crate::vtable::is_abstract(tu, class)? {
            let bases = hierarchy::virtual_bases(tu, class).into_iter();
            parts.splice(..0, bases.map(|base| (Part::VirtualBase(base), tu.classes[base].ty)));
        }
    }
    Ok(parts)
}

/// The classes of the direct bases and of the fields or their elements.
pub(crate) fn part_classes(tu: &mut Tu, class: ClassId) -> Sem<Vec<ClassId>> {
    let parts = direct_parts(tu, class)?;
    Ok(parts.into_iter().filter_map(|(_, ty)| tu.class_of(tu.innermost_element(ty))).collect())
}

/// A part of `object`, which is a glvalue of `class`.
fn select<'a>(tu: &mut Tu<'a>, object: &'a Expr<'a>, class: ClassId, part: Part) -> Sem<&'a Expr<'a>> {
    match part {
        Part::VirtualBase(base) => hierarchy::to_base(tu, None, object, base),
        Part::Base(index) => Ok(hierarchy::to_direct_base(tu, object, (class, index))),
        Part::Field(field) => expr::member::field(tu, object, field, object.pos),
    }
}

fn is_dynamic(tu: &mut Tu, class: ClassId) -> bool {
    class::is_polymorphic(tu, class) || hierarchy::has_virtual_bases(tu, class)
}

fn entries<'a>(tu: &Tu<'a>, class: ClassId, name: Name) -> &'a [Entry] {
    class::outline(tu, class).map_or(&[], |outline| outline.names.get(name))
}

fn at(pos: Pos) -> ast::Span {
    ast::Span { start: pos, end: pos + 1 }
}
