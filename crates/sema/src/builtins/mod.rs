//! Calls to builtin functions that no header declares.

mod generic;
mod location;
mod members;
mod vector;

use crate::prelude::*;
use crate::{init, traits};
use cxx::builtins::{self, Builtin, Language, Precision, Row, System, Typing};

/// Whether device code has the builtin function, trait or operator, as `__has_builtin` asks.
pub fn has_builtin(name: &str) -> bool {
    function(name).is_some() || traits::form(name).is_some() || name == "__builtin_offsetof"
}

/// The builtin that can be called by this name without a declaration.
pub(crate) fn function(name: &str) -> Option<Row> {
    builtins::find(name).filter(|row| matches!(row.typing, Typing::Fixed(..) | Typing::Generic))
}

/// The builtin of this name that takes a type and an expression.
pub(crate) fn with_written_type(name: &str) -> Option<Language> {
    match builtins::find(name)? {
        Row { builtin: Builtin::Language(language), typing: Typing::Written, .. } => Some(language),
        _ => None,
    }
}

/// A call that is being checked.
#[derive(Clone, Copy)]
struct Call<'c, 'a> {
    env: Env,
    builtin: Builtin,
    name: Name,
    operands: &'c [Operand<'a>],
    pos: Pos,
}

pub(crate) fn call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    name: Name,
    Row { builtin, typing, .. }: Row,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let call = Call { env, builtin, name, operands, pos };
    let Typing::Fixed(prototype, precision) = typing else {
        call.expect_operands(tu, builtin.least_arguments(), true)?;
        return generic::check(tu, &call);
    };
    let letters = prototype.trim_end_matches('.');
    let types: SmallVec<[Type; 4]> = letters.chars().map(|it| letter_type(tu, it, precision)).collect();
    call.expect_operands(tu, types.len() - 1, letters != prototype)?;
    call.with_parameters(tu, &types[1..], types[0])
}

/// See [`builtins::Prototype`].
fn letter_type(tu: &mut Tu, letter: char, precision: Precision) -> Type {
    let floating = match precision {
        Precision::Single => Type::FLOAT,
        Precision::Double => Type::DOUBLE,
        Precision::Long => Type::LONG_DOUBLE,
    };
    match letter {
        'b' => Type::BOOL,
        'i' => Type::INT,
        'l' => Type::LONG,
        'L' => Type::LONG_LONG,
        'h' => Type::UNSIGNED_CHAR,
        'S' => Type::UNSIGNED_SHORT,
        'u' => Type::UNSIGNED_INT,
        'k' => Type::UNSIGNED_LONG,
        'z' => tu.size_type(),
        'U' => Type::UNSIGNED_LONG_LONG,
        'W' => Type::UNSIGNED_INT128,
        'f' => floating,
        'e' => Type::LONG_DOUBLE,
        'x' => tu.intern_type(TypeKind::Complex(floating)),
        'F' => tu.pointer_to(floating),
        'I' => tu.pointer_to(Type::INT),
        'p' => tu.pointer_to(Type::VOID),
        'P' => tu.pointer_to(Type::VOID.with(Qualifiers::CONST)),
        'c' => tu.pointer_to(Type::CHAR),
        's' => tu.pointer_to(Type::CHAR.with(Qualifiers::CONST)),
        _ => Type::VOID,
    }
}

impl<'a> Call<'_, 'a> {
    fn expect_operands(&self, tu: &mut Tu, count: usize, allows_more: bool) -> Sem<()> {
        match self.operands.len() {
            given if given < count => fail!(tu, self.pos, "too few arguments to {}", self.name),
            given if given > count && !allows_more => fail!(tu, self.pos, "too many arguments to {}", self.name),
            _ => Ok(()),
        }
    }

    fn operand(&self, tu: &mut Tu<'a>, index: usize) -> Sem<&'a Expr<'a>> {
        crate::expr::resolved(tu, self.env, self.operands[index])
    }

    fn value(&self, tu: &mut Tu<'a>, index: usize) -> Sem<&'a Expr<'a>> {
        let operand = self.operand(tu, index)?;
        Ok(tu.rvalue(operand))
    }

    fn converted(&self, tu: &mut Tu<'a>, index: usize, ty: Type) -> Sem<&'a Expr<'a>> {
        init::copy(tu, self.env, ty, self.operands[index])
    }

    /// Operands beyond the parameters are passed as to `...`. Only `printf` needs `float` to become `double`.
    fn with_parameters(&self, tu: &mut Tu<'a>, parameters: &[Type], result: Type) -> Sem<&'a Expr<'a>> {
        let promotes = matches!(self.builtin, Builtin::System(System::Print(_)));
        let argument = |index: usize| match parameters.get(index) {
            Some(&ty) => self.converted(tu, index, ty),
            None if promotes => {
                self.operand(tu, index).and_then(|it| crate::expr::call::variadic_argument(tu, self.env, it.into()))
            }
            None => self.value(tu, index),
        };
        let arguments = (0..self.operands.len()).map(argument).collect::<Sem<SmallVec<[_; 8]>>>()?;
        Ok(self.finish(tu, &arguments, result))
    }

    fn finish(&self, tu: &Tu<'a>, arguments: &[&'a Expr<'a>], result: Type) -> &'a Expr<'a> {
        let call = cxx::BuiltinCall { builtin: self.builtin, name: self.name, arguments: tu.list(arguments) };
        tu.prvalue(ExprKind::Builtin(tu.alloc(call)), result, self.pos)
    }

    fn mismatch<T>(&self, tu: &mut Tu<'a>, operand: &Expr, wanted: &'static str) -> Sem<T> {
        fail!(tu, operand.pos, "{} needs {} here, not {}", self.name, wanted, operand.ty)
    }
}
