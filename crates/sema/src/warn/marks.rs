//! Uses of what is marked `deprecated` or `nodiscard`.

use super::checker::Checker;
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
    match (site.declaration.kind, site.path(EntryKind::Alias).and_then(ast::Path::identifier)) {
        (ast::DeclarationKind::Alias { name, attributes, .. }, _) => {
            note_marks(tu, Marked::Named(name, ty), attributes)
        }
        (_, Some(name)) => note_marks(tu, Marked::Named(name, ty), site.attributes()),
        _ => {}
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
    let declared = c.tu.non_reference(c.tu.variables[id].ty);
    let types = std::iter::successors(Some(declared), |&ty| c.tu.pointee(ty).or(c.tu.element(ty)));
    let types: SmallVec<[Type; 2]> = types.map(Type::unqualified).collect();
    for pos in
        span.range().filter(|&pos| c.tu.token(pos).kind == syntax::TokenKind::Identifier).collect::<SmallVec<[_; 4]>>()
    {
        let name = c.tu.token(pos).text;
        let mark = types.iter().find_map(|&ty| match c.tu.class_of(ty) {
            Some(class) if c.tu.classes[class].name == Some(name) => of_type(c.tu, ty, "deprecated"),
            _ => deprecation(c.tu, Marked::Named(name, ty)),
        });
        deprecated(c, mark, name.into(), pos);
    }
}

fn deprecated<'a>(c: &mut Checker<'_, 'a>, mark: Option<&ast::Attribute>, what: Detail<'a>, pos: Pos) {
    let Some(mark) = mark.filter(|mark| mark.pos < pos) else { return };
    let in_deprecated = |outer| match outer {
        Parent::Function(id) => of_function(c.tu, id, "deprecated").is_some(),
        Parent::Class(id) => of_type(c.tu, c.tu.classes[id].ty, "deprecated").is_some(),
        Parent::Namespace(_) => false,
    };
    if c.tu.ancestors(Parent::Function(c.function)).any(in_deprecated) || !(c.open..c.close).contains(&pos) {
        return;
    }
    let reason = mark.arguments.map(|open| ast::Span { start: open + 1, end: c.tu.tokens.partners[open as usize] });
    match reason.filter(|it| it.start < it.end).and_then(|it| expr::literal::text(c.tu, it).ok()) {
        Some(reason) if !reason.is_empty() => flag!(c, DeprecatedWithReason, pos, "{} is deprecated: {}", what, reason),
        _ => flag!(c, Deprecated, pos, "{} is deprecated", what),
    }
}
