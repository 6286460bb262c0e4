//! Branches, calls and exits.

use ptx::{Opcode, Operand, Type};

use super::{library, nested};
use crate::code::{Action, Call, Callee, Decoded, Decoder, Home, Undecodable};
use crate::fault::FaultKind;
use crate::program::Symbol;
use crate::registers::{Dst, Src};

pub fn decode(d: &mut Decoder) -> Decoded {
    d.has("uni");
    let label =
        |operand: &Operand| if let Operand::Label(target) = *operand { Ok(target) } else { Err(Undecodable::Form) };
    let action = match d.instruction.opcode {
        Opcode::Bra => Action::Jump(label(d.operand(0)?)?),
        Opcode::Brx => {
            d.one_of(&["idx"])?;
            let targets = d.elements(1)?.iter().map(label).collect::<Decoded<_>>()?;
            Action::Switch(Box::new((d.src(0, Type::U32)?, targets)))
        }
        Opcode::Call => return call(d),
        Opcode::Ret => Action::Return,
        Opcode::Exit => Action::Exit,
        _ => Action::Effect(Box::new(|context, mask| Err(context.fault(FaultKind::Trap, mask, "the kernel trapped")))),
    };
    d.emit(action);
    Ok(())
}

/// The rows of a register or of a call's parameter.
fn rows(d: &Decoder, operand: &Operand<'static>) -> Decoded<Vec<Dst>> {
    let (first, count) = match d.register(operand) {
        Some(register) => register,
        None => match d.home(operand)? {
            Home::Rows { first, count, .. } => (first, count),
            _ => return Err(Undecodable::Form),
        },
    };
    Ok((0..count).map(|row| first.nth(row)).collect())
}

fn call(d: &mut Decoder) -> Decoded {
    let (results, callee, rest) = match &d.instruction.operands[..] {
        [Operand::List(results), callee, rest @ ..] => (&results[..], callee, rest),
        [callee, rest @ ..] => (&[][..], callee, rest),
        [] => return Err(Undecodable::Form),
    };
    let results = results.iter().map(|result| rows(d, result)).collect::<Decoded<Vec<_>>>()?;
    let mut arguments: Vec<Vec<Src>> = Vec::new();
    for argument in rest.first().map_or(&[][..], Operand::parts) {
        arguments.push(match argument {
            Operand::Literal(_) => d.value(argument, Type::B64).map(|src| vec![src, src.nth(1)])?,
            _ => rows(d, argument)?.into_iter().map(Src::from).collect(),
        });
    }
    let callee = match (callee, d.home(callee)) {
        (Operand::Register(_), _) => Callee::Indirect(d.source(callee, Type::U64)?),
        (Operand::Symbol(name), home) if home.is_err() || nested::function(name, arguments.len()).is_some() => {
            let missing = if let Err(Undecodable::Because(reason)) = home { reason } else { String::new() };
            library::call(d, name, &arguments, &results, missing);
            return Ok(());
        }
        (_, Ok(Home::Symbol(Symbol::Routine(routine)))) => {
            d.function.callees.push(routine);
            Callee::Direct(routine)
        }
        _ => return Err(Undecodable::Form),
    };
    d.emit(Action::Call(Box::new(Call { callee, arguments, results })));
    Ok(())
}
