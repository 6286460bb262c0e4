//! The builtins that tell where they stand, or in a default argument where the call does. [support.srcloc]

use super::Call;
use crate::expr::literal;
use crate::lookup::{self, Want, member};
use crate::prelude::*;
use crate::{class, consteval, function, init};

pub(super) fn part<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    Ok(describe(tu, call, tu.text(call.name)))
}

/// `what` ends with the name of the part.
fn describe<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, what: &str) -> &'a Expr<'a> {
    let (env, pos) = tu.caller(call.env.scope).map_or((call.env, call.pos), |(scope, pos)| (Env::at(scope), pos));
    let (path, position) = tu.session.sources.presumed(tu.loc(pos));
    let text = match (what.rsplit('_').next().unwrap_or(what), tu.current_function(env)) {
        ("LINE" | "line", _) => return tu.int(position.line.into(), Type::INT, call.pos),
        ("COLUMN" | "column", _) => return tu.int(position.column.into(), Type::INT, call.pos),
        _ if what.ends_with("FILE") || what.ends_with("file_name") => {
            tu.session.sources.names_in_macros.apply(path).to_string_lossy().into_owned()
        }
        ("FUNCTION", Some(function)) => function::name::plain(tu, function),
        (_, Some(function)) => function::name::pretty(tu, function),
        (_, None) => String::new(),
    };
    let string = literal::plain_string(tu, &text, call.pos);
    tu.rvalue(string)
}

/// The address of a `std::source_location::__impl`, whose fields are named after the parts.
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
        let part = describe(tu, call, tu.text(name.unwrap_or(sym::EMPTY)));
        parts.push(init::copy(tu, call.env, ty, part.into())?);
    }
    let ty = tu.classes[class].ty;
    let value = consteval::evaluate(tu, tu.prvalue(ExprKind::Aggregate(tu.list(&parts)), ty, call.pos))?;
    let object = consteval::parameter_object(tu, ty, value);
    Ok(tu.address_of(tu.variable_expr(object, call.pos)))
}
