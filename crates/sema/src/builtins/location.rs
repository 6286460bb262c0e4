//! The builtins that tell where they stand, or in a default argument where the call does. [support.srcloc]

use super::Call;
use crate::expr::literal;
use crate::lookup::{self, Want, member};
use crate::prelude::*;
use crate::{class, consteval, function, init};
use cxx::builtins::LocationPart;

pub(super) fn part<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, part: LocationPart) -> &'a Expr<'a> {
    let (env, pos) = tu.caller(call.env.scope).map_or((call.env, call.pos), |(scope, pos)| (Env::at(scope), pos));
    let (path, position) = tu.session.sources.presumed(tu.loc(pos));
    let text = match (part, tu.current_function(env)) {
        (LocationPart::Line, _) => return tu.int(position.line.into(), Type::INT, call.pos),
        (LocationPart::Column, _) => return tu.int(position.column.into(), Type::INT, call.pos),
        (LocationPart::File, _) => tu.session.sources.names_in_macros.apply(path).to_string_lossy().into_owned(),
        (LocationPart::Function, Some(function)) => function::name::plain(tu, function),
        (LocationPart::Signature, Some(function)) => function::name::pretty(tu, function),
        (_, None) => String::new(),
    };
    let string = literal::plain_string(tu, &text, call.pos);
    tu.rvalue(string)
}

/// The address of a `std::source_location::__impl`, whose fields have the names that GCC and clang prescribe.
pub(super) fn whole<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let class_of = |tu: &Tu, entity| if let Some(Entity::Type(ty)) = entity { tu.class_of(ty) } else { None };
    let outer = lookup::in_std(tu, "source_location").map(|entity| class_of(tu, entity))?;
    let inner = outer.map(|outer| member::find(tu, outer, tu.intern("__impl"), call.pos, Want::Type)).transpose()?;
    let Some(class) = class_of(tu, inner.flatten().map(|member| member.entity)) else {
        return fatal!(tu, call.pos, "{} needs <source_location> to be included", call.name);
    };
    let mut parts = Vec::new();
    for &field in class::fields(tu, class, call.pos)? {
        let cxx::Field { name, ty, .. } = tu.fields[field];
        let meaning = match tu.text(name.unwrap_or(sym::EMPTY)) {
            "_M_line" => LocationPart::Line,
            "_M_column" => LocationPart::Column,
            "_M_file_name" => LocationPart::File,
            _ => LocationPart::Signature,
        };
        let part = part(tu, call, meaning);
        parts.push(init::copy(tu, call.env, ty, part.into())?);
    }
    let ty = tu.classes[class].ty;
    let value = consteval::evaluate(tu, tu.prvalue(ExprKind::Aggregate(tu.list(&parts)), ty, call.pos))?;
    let object = consteval::parameter_object(tu, ty, value);
    Ok(tu.address_of(tu.variable_expr(object, call.pos)))
}
