//! The builtins behind `<type_traits>`, as GCC, clang and nvcc have them.

mod category;
mod classes;
mod operations;
pub(crate) mod representation;
mod transform;

use crate::prelude::*;
use parse::BuiltinForm;

/// What a trait is asked about.
#[derive(Clone, Copy)]
struct Question<'q> {
    /// At least as many as the trait needs.
    types: &'q [Type],
    pos: Pos,
}

type Predicate = fn(&mut Tu, Question) -> Sem<bool>;

/// The least and the greatest number of arguments.
type Arity = std::ops::RangeInclusive<usize>;

pub fn form(name: &str) -> Option<BuiltinForm> {
    if transform::find(name).is_some() {
        return Some(BuiltinForm::Type);
    }
    let is_known = category::find(name).is_some()
        || predicate(name).is_some()
        || matches!(name, "__array_rank" | "__array_extent");
    (is_known || crate::builtins::with_written_type(name).is_some()).then_some(BuiltinForm::Value)
}

fn predicate(name: &str) -> Option<(Arity, Predicate)> {
    let unary = classes::unary(name).or_else(|| operations::unary(name)).map(|test| (1..=1, test));
    let binary = || classes::binary(name).or_else(|| operations::binary(name)).map(|test| (2..=2, test));
    unary.or_else(binary).or_else(|| operations::variadic(name).map(|test| (1..=usize::MAX, test)))
}

pub fn value<'a>(tu: &mut Tu<'a>, _: Env, name: Name, arguments: &[Type], pos: Pos) -> Sem<&'a Expr<'a>> {
    let text = tu.text(name);
    let answer = match (category::find(text), predicate(text), arguments) {
        (Some(test), _, &[ty]) => test(tu, ty),
        (_, Some((arity, test)), _) if arity.contains(&arguments.len()) => {
            test(tu, Question { types: arguments, pos })?
        }
        (_, _, &[ty]) if text == "__array_rank" => {
            let rank = std::iter::successors(tu.element(ty), |&ty| tu.element(ty)).count();
            return Ok(tu.int(rank as i128, tu.size_type(), pos));
        }
        _ => return fail!(tu, pos, "{} has the wrong number of arguments", name),
    };
    Ok(tu.boolean(answer, pos))
}

pub fn transform(tu: &mut Tu, _: Env, name: Name, arguments: &[Type], pos: Pos) -> Sem<Type> {
    match (transform::find(tu.text(name)), arguments) {
        (Some(transform), &[ty]) => transform(tu, ty, pos),
        _ => fail!(tu, pos, "{} takes one type", name),
    }
}
