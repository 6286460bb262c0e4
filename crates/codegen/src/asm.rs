//! Fills in the operands of assembly templates.

use crate::function::{Emitter, Move, Operand};
use crate::put;
use base::Diagnostic;
use ir::{AsmId, AsmInput, Op, Type, Value};

impl Emitter<'_, '_> {
    pub fn asm(&mut self, value: Value, id: AsmId) -> Result<(), Diagnostic> {
        let (asm, inst) = (&self.unit.module.asms[id], &self.body[value]);
        let (body, sources) = (self.body, self.unit.sources);
        let loc = || body.user_loc(inst.site, sources);
        let results: Vec<_> = (0..).zip(&asm.outputs).map(|(index, &ty)| self.output(value, index, ty)).collect();
        let mut outputs = results.clone();
        let wide = || (0..asm.outputs.len()).filter(|&index| asm.outputs[index] == Type::I128);
        wide().for_each(|index| outputs[index] = self.registers.fresh_wide());
        let (mut inputs, mut moves) = (Vec::new(), Vec::new());
        for (&input, &arg) in asm.inputs.iter().zip(&inst.args) {
            let ty = self.body[arg].ty;
            inputs.push(match input {
                AsmInput::Tied(index) if ty == Type::I128 => {
                    outputs[index as usize] = self.widen(arg);
                    Operand::Register(outputs[index as usize])
                }
                AsmInput::Tied(index) => {
                    let to = outputs[index as usize];
                    moves.extend((self.body[arg].op != Op::Undef).then(|| Move { ty, to, from: self.operand(arg) }));
                    Operand::Register(to)
                }
                AsmInput::Immediate if self.body.as_const(arg).is_none() => {
                    return Err(Diagnostic::error(loc(), "this operand of a PTX instruction must be a constant"));
                }
                _ if ty == Type::I128 => Operand::Register(self.widen(arg)),
                AsmInput::Immediate => self.operand(arg),
                AsmInput::Any if ty != Type::I1 => self.operand(arg),
                _ => Operand::Register(self.in_register(arg)),
            });
        }
        self.parallel_moves(moves);
        let operands: Vec<Operand> = outputs.iter().copied().map(Operand::Register).chain(inputs).collect();
        self.fill(&asm.template, &operands)
            .map_err(|number| Diagnostic::error(loc(), format!("this `asm` statement has no operand %{number}")))?;
        wide().for_each(|index| self.split_wide(results[index], outputs[index]));
        Ok(())
    }

    /// Fails with the number of a missing operand.
    fn fill<'t>(&mut self, template: &'t str, operands: &[Operand]) -> Result<(), &'t str> {
        self.unit.serial += 1;
        self.code.push('\t');
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('%') {
            self.code.push_str(before);
            let (number, tail) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
            rest = if !number.is_empty() {
                put!(self.code, "{}", number.parse().ok().and_then(|index: usize| operands.get(index)).ok_or(number)?);
                tail
            } else if let Some(tail) = after.strip_prefix('=') {
                put!(self.code, "{}", self.unit.serial);
                tail
            } else if let Some(tail) = after.strip_prefix("{space}") {
                tail
            } else {
                // Much code writes special registers with one `%`.
                self.code.push('%');
                after.strip_prefix('%').unwrap_or(after)
            };
        }
        put!(self.code, "{rest}\n");
        Ok(())
    }
}
