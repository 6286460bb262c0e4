//! Inline assembly. Lowering holds the operands against their constraints.

use crate::expr::{self, literal};
use crate::prelude::*;
use crate::{conv, leniency};
use cxx::AsmOperand;

pub(crate) fn check<'a>(tu: &mut Tu<'a>, env: Env, asm: &'a ast::Asm<'a>) -> Sem<StmtKind<'a>> {
    let (outputs, inputs) = (operands(tu, env, asm.outputs, output)?, operands(tu, env, asm.inputs, input)?);
    let clobbers = asm.clobbers.iter().map(|&span| literal::text(tu, span)).collect::<Sem<Vec<_>>>()?;
    let (text, clobbers) = (literal::text(tu, asm.text)?, tu.list(&clobbers));
    let fragment = ptx::Fragment::scan(text);
    let inputs: Vec<_> = (outputs.len()..)
        .zip(inputs)
        .map(|(number, &input)| leniency::allow_writing(tu, &fragment, number, input))
        .collect();
    let inputs = tu.list(&inputs);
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
    convert: fn(&mut Tu<'a>, Env, &str, &'a Expr<'a>) -> Sem<&'a Expr<'a>>,
) -> Sem<&'a [AsmOperand<'a>]> {
    let mut checked = Vec::new();
    for operand in written {
        let (constraint, value) = (literal::text(tu, operand.constraint)?, expr::value(tu, env, operand.value)?);
        checked.push(AsmOperand { name: operand.name, constraint, value: convert(tu, env, constraint, value)? });
    }
    Ok(tu.list(&checked))
}

fn fits_a_register(tu: &Tu, ty: Type) -> bool {
    tu.int_format(ty).is_some() || tu.is_floating(ty) || tu.is_pointer(ty) || ty.unqualified() == Type::NULLPTR
}

fn output<'a>(tu: &mut Tu<'a>, _: Env, constraint: &str, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    match () {
        () if !constraint.contains(['=', '+']) => fail!(tu, value.pos, "an asm output's constraint needs '=' or '+'"),
        () if value.category != Category::Lvalue || value.ty.is_const() => {
            fail!(tu, value.pos, "an asm output must be a modifiable lvalue")
        }
        () if !fits_a_register(tu, value.ty) => {
            fail!(tu, value.pos, "an asm output must be a number or a pointer, not {}", value.ty)
        }
        () => Ok(value),
    }
}

/// As under nvcc, an object stands for the result of its one conversion function.
fn input<'a>(tu: &mut Tu<'a>, env: Env, constraint: &str, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    if constraint.contains(['=', '+']) {
        return fail!(tu, value.pos, "an asm input's constraint cannot have '=' or '+'");
    }
    match conv::user::contextually(tu, env, value, fits_a_register).probe()? {
        Some(converted) if fits_a_register(tu, converted.ty) => Ok(converted),
        _ => fail!(tu, value.pos, "an asm input must be a number or a pointer, not {}", value.ty),
    }
}
