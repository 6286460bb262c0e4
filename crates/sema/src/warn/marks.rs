//! Uses of what is marked `deprecated` or `nodiscard`.

use super::checker::Checker;
use super::unused::is_excused;
use crate::prelude::*;
use crate::{attribute, expr};
use cxx::Callee;

/// An entity that keeps no attributes of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Marked {
    Field(FieldId),
    /// An enumeration, an enumerator or an alias, with its type.
    Named(Name, Type),
}

pub(crate) fn note_marks<'a>(
    tu: &mut Tu<'a>,
    marked: Marked,
    attributes: impl IntoIterator<Item = &'a ast::Attribute>,
) {
    for attribute in attributes {
        if let word @ ("deprecated" | "nodiscard") = tu.text(attribute.name) {
            tu.warn.marks.insert((marked, word), attribute);
        }
    }
}

pub(crate) fn note_alias<'a>(tu: &mut Tu<'a>, site: Site<'a>, ty: Type) {
    let (name, pos, own) = match (site.declaration.kind, site.path(EntryKind::Alias)) {
        (ast::DeclarationKind::Alias { name, pos, attributes, .. }, _) => (name, pos, attributes),
        (_, Some(path)) if let Some(name) = path.identifier() => (name, path.last.pos, &[][..]),
        _ => return,
    };
    note_marks(tu, Marked::Named(name, ty), site.attributes().chain(own));
    if matches!(tu.scopes[site.scope].kind, ScopeKind::Block) && !is_excused(tu, site.attributes().chain(own)) {
        super::record(tu, Env::at(site.scope), pos).into_iter().for_each(|record| record.aliases.push(pos));
    }
}

/// For the last name of a type's specifier.
#[inline]
pub(crate) fn note_type(tu: &mut Tu, pos: Pos, ty: Type) {
    if !tu.is_system(pos) {
        tu.warn.named_types.push((pos, ty.unqualified()));
    }
}

/// A class's attributes are known only once it has been completed.
pub(super) fn find_deprecated_types(tu: &mut Tu) {
    for (pos, ty) in std::mem::take(&mut tu.warn.named_types) {
        if let Some(mark) = of_type_name(tu, tu.token(pos).text, ty) {
            tu.warn.deprecated_types.insert(pos, mark);
        }
    }
}

fn of_type_name<'a>(tu: &Tu<'a>, name: Name, ty: Type) -> Option<&'a ast::Attribute> {
    match tu.class_of(ty) {
        Some(class) if tu.classes[class].name == Some(name) => of_type(tu, ty, "deprecated"),
        _ => deprecation(tu, Marked::Named(name, ty)),
    }
}

/// Those that the function names from `start` on. nvcc sees only the types of locals, which have had their warning.
pub(super) fn types(c: &mut Checker, start: Pos) {
    let named: Vec<_> = c.tu.warn.deprecated_types.extract_if(start..c.close, |_, _| true).collect();
    for (pos, mark) in named {
        let name = c.tu.token(pos).text;
        say(c, mark, (Warning::DeprecatedType, Warning::DeprecatedType), name.into(), pos);
    }
}

pub(super) fn of_function<'a>(tu: &Tu<'a>, function: FunctionId, word: &str) -> Option<&'a ast::Attribute> {
    tu.function_info[function].sites.iter().find_map(|site| attribute::find(tu, site.attributes(), word))
}

/// The attribute of a class or an enumeration.
pub(super) fn of_type<'a>(tu: &Tu<'a>, ty: Type, word: &'a str) -> Option<&'a ast::Attribute> {
    match tu.class_of(ty) {
        Some(class) => attribute::find(tu, tu.class_info[class].definition?.spec.attributes, word),
        None => tu.warn.marks.get(&(Marked::Named(tu.enums[tu.enum_of(ty)?].name?, ty.unqualified()), word)).copied(),
    }
}

fn deprecation<'a>(tu: &Tu<'a>, marked: Marked) -> Option<&'a ast::Attribute> {
    tu.warn.marks.get(&(marked, "deprecated")).copied()
}

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    match e.kind {
        ExprKind::Call(&cxx::Call { callee: Callee::Direct(id) | Callee::Virtual(id), .. })
        | ExprKind::Construct { constructor: id, .. }
        | ExprKind::Function(id) => deprecated(c, of_function(c.tu, id, "deprecated"), id.into(), e.pos),
        ExprKind::Variable(id) if let Some(site) = c.tu.variable_info[id].site => {
            deprecated(c, attribute::find(c.tu, site.attributes(), "deprecated"), id.into(), e.pos)
        }
        ExprKind::Field(_, id) if let Some(name) = c.tu.fields[id].name.filter(|&it| it == c.tu.token(e.pos).text) => {
            deprecated(c, deprecation(c.tu, Marked::Field(id)), name.into(), e.pos)
        }
        _ => {}
    }
}

pub(super) fn enumerator(c: &mut Checker, path: &ast::Path, ty: Type) {
    let name = c.tu.token(path.last.pos).text;
    deprecated(c, deprecation(c.tu, Marked::Named(name, ty)), name.into(), path.last.pos);
}

/// The name of the type in a local's declaration.
pub(super) fn type_of_local(c: &mut Checker, id: VariableId) {
    let Some(span) = c.tu.variable_info[id].type_span else { return };
    let named: Vec<_> = c.tu.warn.deprecated_types.extract_if(span.range(), |_, _| true).collect();
    named.into_iter().for_each(|(pos, mark)| deprecated(c, Some(mark), c.tu.token(pos).text.into(), pos));
}

fn deprecated<'a>(c: &mut Checker<'_, 'a>, mark: Option<&ast::Attribute>, what: Detail<'a>, pos: Pos) {
    if let Some(mark) = mark.filter(|_| (c.open..c.close).contains(&pos)) {
        say(c, mark, (Warning::Deprecated, Warning::DeprecatedWithReason), what, pos);
    }
}

fn say<'a>(
    c: &mut Checker<'_, 'a>,
    mark: &ast::Attribute,
    (bare, with_reason): (Warning, Warning),
    what: Detail<'a>,
    pos: Pos,
) {
    let is_deprecated = |outer| match outer {
        Parent::Function(id) => of_function(c.tu, id, "deprecated").is_some(),
        Parent::Class(id) => of_type(c.tu, c.tu.classes[id].ty, "deprecated").is_some(),
        Parent::Namespace(_) => false,
    };
    // Nothing tells whether an initialiser is of something that is deprecated itself.
    if mark.pos >= pos || c.function.is_none_or(|id| c.tu.ancestors(Parent::Function(id)).any(is_deprecated)) {
        return;
    }
    let reason = mark.arguments.map(|open| ast::Span { start: open + 1, end: c.tu.tokens.partners[open as usize] });
    match reason.filter(|it| it.start < it.end).and_then(|it| expr::literal::text(c.tu, it).ok()) {
        Some(reason) if !reason.is_empty() => flag!(c, (with_reason), pos, "{} is deprecated: {}", what, reason),
        _ => flag!(c, (bare), pos, "{} is deprecated", what),
    }
}
