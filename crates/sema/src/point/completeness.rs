//! How much of a class is there at the current point: nothing, its bases and its first members, or all of it.

use super::{eager, order};
use crate::class::{self, Definition};
use crate::prelude::*;
use syntax::outline::{Item, ItemId, Span};

pub(super) fn braces(tu: &Tu, class: ClassId) -> Option<Span> {
    let start = tu.class_info[class].definition?.spec.body?;
    Some(Span { start, end: tu.tokens.partners[start as usize] })
}

/// Whether the definition at `defined` has begun.
pub(crate) fn has_begun(tu: &Tu, class: ClassId, defined: Pos, pos: Pos) -> bool {
    let horizon = super::horizon(tu, pos);
    let is_later_member = |outer: ClassId| {
        tu.point.current.reached(outer).is_some_and(|reached| reached < defined && pos < defined)
            && braces(tu, outer).is_some_and(|braces| braces.contains(defined))
    };
    (defined <= horizon || super::start_of_item(tu, defined) <= horizon)
        && !matches!(tu.classes[class].parent, Parent::Class(outer) if is_later_member(outer))
}

#[cold]
pub(crate) fn refuse(tu: &mut Tu, class: ClassId, pos: Pos) -> Fail {
    super::refuse(tu, pos, tu.class_info[class].newest);
    let problem = problem!(tu, pos, "the type {} is incomplete", class);
    tu.premature(problem)
}

#[cold]
pub(crate) fn refuse_early(tu: &mut Tu, class: ClassId, defined: Pos, pos: Pos) -> Fail {
    super::refuse(tu, pos, tu.class_info[class].newest);
    let problem = crate::verify::expr::used_early(tu, class.into(), defined, pos);
    tu.premature(problem)
}

/// For a class with a definition, and a use at `pos` that needs its bases. The members before the result are declared.
#[inline]
pub(crate) fn require_bases(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<Pos> {
    let reached = tu.point.current.reached(class);
    match reached {
        Some(reached) if braces(tu, class).is_some_and(|braces| reached < braces.start) => {
            return Err(refuse(tu, class, pos));
        }
        None if !has_begun(tu, class, tu.classes[class].pos, pos) => {
            return Err(refuse_early(tu, class, tu.classes[class].pos, pos));
        }
        _ => {}
    }
    let class::Info { newest, doubtful_until, .. } = tu.class_info[class];
    if pos < doubtful_until && tu.point.is_tentative {
        order::note_reliance(tu, pos, newest, doubtful_until);
    }
    Ok(reached.map_or(Pos::MAX, |reached| reached.max(if is_inside(tu, class, pos) { pos } else { 0 })))
}

fn is_inside(tu: &Tu, class: ClassId, pos: Pos) -> bool {
    braces(tu, class).is_some_and(|braces| braces.contains(pos))
}

/// For a use at `pos` that needs all of the class.
#[inline]
pub(crate) fn require_whole(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    if require_bases(tu, class, pos)? == Pos::MAX { Ok(()) } else { Err(refuse(tu, class, pos)) }
}

/// What follows from a class's definition, once it has its bases.
pub(crate) fn note_defined(tu: &mut Tu, class: ClassId) {
    let Some(definition @ Definition { spec, scope, .. }) = tu.class_info[class].definition else { return };
    let referring = self_references(tu, class, definition);
    let is_announced = tu.class_info[class].newest < spec.pos && !specializes_a_definition(tu, class, spec);
    let item = tu.outline.items.at(spec.pos).map(|item| tu.outline.items[item].span).unwrap_or_default();
    if !tu.scopes[scope].in_template
        && !tu.is_system(spec.pos)
        && (is_announced || !referring.is_empty() || names_itself_as_base(tu, spec))
    {
        tu.class_info[class].doubtful_until = item.end;
    } else if is_announced && tu.class_info[class].newest < item.start {
        tu.class_info[class].doubtful_until = item.start;
    }
    // No search could name an instance, so what may see one incomplete is declared at once, before anything sees it whole.
    let is_local = matches!(tu.classes[class].parent, Parent::Function(_));
    if order::is_searched(tu, class) && is_local {
        _ = eager::of_class(tu, class);
    } else if order::is_searched(tu, class) || has_open_argument(tu, class) {
        eager::members(tu, class, definition.outline.items.iter().map(|(id, _)| id));
    } else if tu.scopes[scope].in_template {
        eager::members(tu, class, referring.iter().copied());
    }
}

/// No valid program uses such an instance before its specialisation.
fn specializes_a_definition(tu: &mut Tu, class: ClassId, spec: &ast::ClassSpec) -> bool {
    let primary =
        tu.classes[class].instance.and_then(|it| crate::template::specialization::primary(tu, it.template).ok()?);
    primary.and_then(Site::class_spec).is_some_and(|primary| primary.pos < spec.pos)
}

fn has_open_argument(tu: &Tu, class: ClassId) -> bool {
    let point = tu.class_info[class].point;
    point.open.is_some() && tu.classes[class].instance.is_some_and(|it| open_argument(tu, point, it.args).is_some())
}

/// An argument that is an instance of a user's template, and is being defined.
fn open_argument(tu: &Tu, point: super::Point, args: Args) -> Option<ClassId> {
    tu.args(args).iter().find_map(|&arg| match arg {
        Arg::Type(ty) => tu.class_of(tu.pointee(ty).unwrap_or(tu.non_reference(ty))).filter(|&class| {
            point.reached(class).is_some()
                && tu.class_info[class].definition.is_some_and(|it| tu.scopes[it.scope].in_template)
                && !tu.is_system(tu.classes[class].pos)
        }),
        Arg::Pack(elements) => open_argument(tu, point, elements),
        _ => None,
    })
}

/// If a question about a class instantiates that class, which asks the same question, the class had to come first.
pub(crate) fn note_cycle(tu: &mut Tu, question: Detail) {
    let instance = match question {
        Detail::Instance(instance) => Some(instance),
        Detail::Parent(Parent::Class(class)) if tu.class_info[class].definition.is_none() => tu.classes[class].instance,
        _ => None,
    };
    if let Some(class) = instance.and_then(|instance| open_argument(tu, tu.point.current, instance.args)) {
        order::require_order(tu, tu.class_info[class].newest);
    }
}

fn names_itself_as_base(tu: &Tu, spec: &ast::ClassSpec) -> bool {
    let (Some(first), Some(open), Some(name)) = (spec.bases, spec.body, spec.name) else { return false };
    (first..open).any(|pos| tu.token(pos).text == crate::lookup::key(&name.last))
}

/// The members of a user's class whose declarations may hand the class itself to a template.
fn self_references<'a>(
    tu: &mut Tu<'a>,
    class: ClassId,
    Definition { spec, outline, .. }: Definition<'a>,
) -> &'a [ItemId] {
    let Some(own) = class::written_name(tu, class).filter(|_| !tu.is_system(spec.pos)) else { return &[] };
    if let Some(&known) = tu.point.self_references.get(&spec.pos) {
        return known;
    }
    let (mut names, mut found) = (vec![own], Vec::new());
    for (id, item) in outline.items.iter().filter(|(_, item)| !item.flags.contains(ItemFlags::TEMPLATE)) {
        let entries = outline.items.entries_of(id);
        let is_function = entries.iter().any(|entry| entry.kind == EntryKind::Function);
        if hands_on(tu, item, is_function, &names) {
            found.push(id);
            names.extend(entries.iter().filter(|entry| entry.kind.is_type()).map(|entry| entry.name));
        }
    }
    let found = tu.list(&found);
    tu.point.self_references.insert(spec.pos, found);
    found
}

/// A function's declaration does not count where it only takes or returns the class, nor a pointer member's.
fn hands_on(tu: &Tu, item: &Item, is_function: bool, names: &[Name]) -> bool {
    let end = item.body.map_or(item.span.end, |body| body.start);
    let is_alias = item.flags.contains(ItemFlags::TYPEDEF) || tu.token(item.head).text == sym::USING;
    let mut is_operand = is_alias;
    (item.head..end).any(|pos| {
        let text = tu.token(pos).text;
        is_operand |= matches!(text, sym::LT | sym::DECLTYPE);
        is_operand &= !(is_function && text == sym::GT);
        is_operand && names.contains(&text)
    })
}
