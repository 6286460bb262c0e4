//! Inline assembly. Lowering holds the operands against their constraints.

use crate::expr::{self, literal};
use crate::prelude::*;
use cxx::AsmOperand;

pub(crate) fn check<'a>(tu: &mut Tu<'a>, env: Env, asm: &'a ast::Asm<'a>, _pos: Pos) -> Sem<StmtKind<'a>> {
    let (outputs, inputs) = (operands(tu, env, asm.outputs, output)?, operands(tu, env, asm.inputs, input)?);
    let clobbers = asm.clobbers.iter().map(|&span| literal::text(tu, span)).collect::<Sem<Vec<_>>>()?;
    let (text, clobbers) = (literal::text(tu, asm.text)?, tu.list(&clobbers));
    Ok(StmtKind::Asm(tu.alloc(cxx::Asm {
        text,
        is_volatile: asm.volatile,
        is_extended: asm.extended,
        outputs,
        inputs,
        clobbers,
    })))
}

fn operands<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    written: &[ast::AsmOperand<'a>],
    convert: fn(&mut Tu<'a>, &'a Expr<'a>) -> Sem<&'a Expr<'a>>,
) -> Sem<&'a [AsmOperand<'a>]> {
    let mut checked = Vec::new();
    for operand in written {
        let value = expr::value(tu, env, operand.value)?;
        checked.push(AsmOperand {
            name: operand.name,
            constraint: literal::text(tu, operand.constraint)?,
            value: convert(tu, value)?,
        });
    }
    Ok(tu.list(&checked))
}

fn output<'a>(tu: &mut Tu<'a>, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    if value.category != Category::Lvalue || value.ty.is_const() {
        return fail!(tu, value.pos, "an asm output must be a modifiable lvalue");
    }
    Ok(value)
}

fn input<'a>(tu: &mut Tu<'a>, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    if value.ty.is_void() {
        return fail!(tu, value.pos, "an asm input cannot have the type 'void'");
    }
    Ok(if tu.is_class(value.ty) { tu.glvalue(value) } else { tu.rvalue(value) })
}
