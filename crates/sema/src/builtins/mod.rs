//! Calls to builtin functions that no header declares.

mod generic;
mod location;
mod members;
mod prototypes;
mod vector;

use crate::prelude::*;
use crate::{init, traits};

/// Whether device code has the builtin function, trait or operator, as `__has_builtin` asks.
pub fn has_builtin(name: &str) -> bool {
    is_function(name) || traits::form(name).is_some() || name == "__builtin_offsetof"
}

pub(crate) fn is_function(name: &str) -> bool {
    name.starts_with("__") && (generic::find(name).is_some() || prototypes::find(name).is_some())
}

/// A call that is being checked.
struct Call<'c, 'a> {
    env: Env,
    name: Name,
    operands: &'c [Operand<'a>],
    pos: Pos,
}

pub(crate) fn call<'a>(tu: &mut Tu<'a>, env: Env, name: Name, operands: &[Operand<'a>], pos: Pos) -> Sem<&'a Expr<'a>> {
    let call = Call { env, name, operands, pos };
    if let Some((check, least)) = generic::find(tu.text(name)) {
        call.expect_operands(tu, least, true)?;
        return check(tu, &call);
    }
    let Some((prototype, floating)) = prototypes::find(tu.text(name)) else {
        return fail!(tu, pos, "{} is not a builtin function", name);
    };
    let letters = prototype.trim_end_matches('.');
    let types: SmallVec<[Type; 4]> = letters.chars().map(|it| prototypes::letter_type(tu, it, floating)).collect();
    call.expect_operands(tu, types.len() - 1, letters != prototype)?;
    call.with_parameters(tu, &types[1..], types[0])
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
        let promotes = tu.text(self.name).ends_with("printf");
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
        tu.prvalue(ExprKind::Builtin { name: self.name, arguments: tu.list(arguments) }, result, self.pos)
    }

    fn mismatch<T>(&self, tu: &mut Tu<'a>, operand: &Expr, wanted: &'static str) -> Sem<T> {
        fail!(tu, operand.pos, "{} needs {} here, not {}", self.name, wanted, operand.ty)
    }
}
