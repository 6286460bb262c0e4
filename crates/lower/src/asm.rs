//! `asm` statements.

use crate::abi;
use crate::builtins::warp;
use crate::expression::scalar;
use crate::frame::Frame;
use crate::place::{self, Lvalue, lvalue};
use cxx::{AddressBase, AsmOperand, Const, ExprKind, Program, Type};
use ir::{Asm, AsmInput, Cast, Value};
use ptx::Opcode;

/// The type of the register that a constraint asks for.
fn register(constraint: &str) -> Option<ir::Type> {
    constraint.chars().find_map(|letter| match letter {
        'c' | 'h' => Some(ir::Type::I16),
        'r' => Some(ir::Type::I32),
        'l' => Some(ir::Type::I64),
        'q' => Some(ir::Type::I128),
        'f' => Some(ir::Type::F32),
        'd' => Some(ir::Type::F64),
        _ => None,
    })
}

/// Follows an `alloca`. ptxas 13.0 takes a plain copy of its result for the stack pointer, even after that has moved.
pub const PIN_ALLOCATION: &str = " cvta.local.u64 %0, %0; cvta.to.local.u64 %0, %0;";

#[derive(Default)]
struct Operands {
    targets: Vec<(Lvalue, Type)>,
    outputs: Vec<ir::Type>,
    inputs: Vec<AsmInput>,
    values: Vec<Value>,
    /// What stands in the template for each operand of the source.
    spellings: Vec<String>,
}

impl Operands {
    /// Gives its spelling.
    fn add_input(&mut self, kind: AsmInput, value: Value) -> String {
        self.inputs.push(kind);
        self.values.push(value);
        match kind {
            AsmInput::Tied(output) => format!("%{output}"),
            _ => format!("%{}", self.outputs.len() + self.inputs.len() - 1),
        }
    }
}

pub fn statement(f: &mut Frame, source: &cxx::Asm) {
    match prepare(f, source) {
        Ok((template, operands)) => {
            let clobbers_memory = source.clobbers.contains(&"memory");
            let is_volatile = source.is_volatile || !source.is_extended;
            let asm = Asm::inline(template, operands.outputs, operands.inputs, is_volatile, clobbers_memory);
            let results = f.b.asm(&mut f.unit.module, asm, &operands.values);
            for ((target, ty), result) in operands.targets.into_iter().zip(results) {
                let value = coerce(f, result, abi::stored_type(f.p, ty), false);
                place::store(f, target, &[value]);
            }
        }
        Err(message) => f.fail(message),
    }
}

fn prepare(f: &mut Frame, source: &cxx::Asm) -> Result<(String, Operands), String> {
    let mut operands = Operands::default();
    for (index, output) in source.outputs.iter().enumerate() {
        operands.outputs.push(checked_register(f.p, output)?);
        operands.targets.push((lvalue(f, output.value), output.value.ty));
        operands.spellings.push(format!("%{index}"));
    }
    let mut updated: Vec<_> =
        (0..source.outputs.len()).filter(|&at| source.outputs[at].constraint.contains('+')).collect();
    let mut as_outputs = Vec::new();
    for input in source.inputs {
        let variable = input.constraint.starts_with('+').then_some(input.value);
        as_outputs.push(variable.map(|_| format!("%{}", operands.outputs.len())));
        if let Some(variable) = variable {
            updated.push(operands.outputs.len());
            operands.outputs.push(checked_register(f.p, input)?);
            operands.targets.push((lvalue(f, variable), variable.ty));
        }
    }
    for (input, as_output) in source.inputs.iter().zip(as_outputs) {
        let spelling = as_output.map_or_else(|| add_input(f, &mut operands, input), Ok)?;
        operands.spellings.push(spelling);
    }
    for index in updated {
        let (target, ty) = operands.targets[index];
        let old = read(f, target, ty);
        let old = coerce(f, old, operands.outputs[index], abi::is_signed(f.p, ty));
        operands.add_input(AsmInput::Tied(index as u32), old);
    }
    let mut template = translate(f.p, source, &operands.spellings)?;
    let statements = ptx::Fragment::scan(&template).statements;
    let allocates = statements.first().is_some_and(|first| {
        first.opcode() == Some(Opcode::Alloca) && first.has("u64") && first.destination() == Some(0)
    });
    let is_legacy = |statement: &&ptx::Statement| {
        f.p.target.arch.sm >= warp::FIRST_WITHOUT_LOCKSTEP
            && matches!(statement.opcode(), Some(Opcode::Shfl | Opcode::Vote))
            && !statement.has("sync")
    };
    let legacy: Vec<_> = statements.iter().filter(is_legacy).map(|it| (it.opcode_end, it.end)).collect();
    if !legacy.is_empty() {
        let mask = warp::legacy_mask(f);
        let mask = operands.add_input(AsmInput::Register, mask);
        for &(opcode_end, end) in legacy.iter().rev() {
            template.insert_str(end, &format!(", {mask}"));
            template.insert_str(opcode_end, ".sync");
        }
    }
    if allocates {
        template.push_str(PIN_ALLOCATION);
    }
    Ok((template, operands))
}

fn checked_register(p: &Program, operand: &AsmOperand) -> Result<ir::Type, String> {
    let constraint = operand.constraint;
    let wanted = register(constraint).ok_or_else(|| format!("device code has no asm constraint \"{constraint}\""))?;
    let given = abi::stored_type(p, operand.value.ty);
    if given.bits() == wanted.bits() || given.is_int() && wanted.is_int() && given.bits() < wanted.bits() {
        return Ok(wanted);
    }
    // Toolkits take addresses for 32 bits wide wherever `long` is, except under Microsoft's compiler.
    if p.target.host.data.long_bits == 32
        && p.is_pointer(operand.value.ty)
        && p.origin(operand.value.pos) == base::Origin::Toolkit
    {
        return Ok(given);
    }
    let ty = p.show_type(operand.value.ty);
    Err(format!("an asm operand of type '{ty}' does not fit the {} bits of constraint \"{constraint}\"", wanted.bits()))
}

fn read(f: &mut Frame, from: Lvalue, ty: Type) -> Value {
    if from.bits.is_some() { place::load(f, from, ty)[0] } else { f.read(from.place, abi::stored_type(f.p, ty)) }
}

fn coerce(f: &mut Frame, value: Value, to: ir::Type, signed: bool) -> Value {
    if f.b.ty(value).bits() == to.bits() { f.b.cast(Cast::Bits, value, to) } else { f.resize(value, to, signed) }
}

fn add_input(f: &mut Frame, operands: &mut Operands, input: &AsmOperand) -> Result<String, String> {
    let (e, constraint) = (input.value, input.constraint);
    let constant = if let ExprKind::Constant(&value) = e.kind { Some(value) } else { None };
    if constraint == "C" {
        let text = constant.and_then(|pointer| constant_text(f.p, pointer));
        return Ok(text
            .ok_or("an asm operand with constraint \"C\" must be a constant array of characters")?
            .replace('%', "%%"));
    }
    let is_immediate = register(constraint).is_none() && constraint.contains(['n', 'i']);
    if let (true, Some(Const::Int(value))) = (is_immediate, constant) {
        return Ok(value.to_string());
    }
    let value = scalar(f, e);
    let signed = abi::is_signed(f.p, e.ty);
    let (kind, ty) =
        match constraint.parse::<u32>().ok().and_then(|index| Some((index, *operands.outputs.get(index as usize)?))) {
            Some((index, ty)) => (AsmInput::Tied(index), ty),
            None if is_immediate && f.b.ty(value).bits() < 32 => (AsmInput::Immediate, ir::Type::I32),
            None if is_immediate => (AsmInput::Immediate, f.b.ty(value)),
            None => (AsmInput::Register, checked_register(f.p, input)?),
        };
    let value = coerce(f, value, ty, signed);
    Ok(operands.add_input(kind, value))
}

/// The characters that a constant pointer leads to, up to a zero.
pub fn constant_text(p: &Program, pointer: Const) -> Option<String> {
    let Const::Address(address) = pointer else { return None };
    let units: Vec<u32> = match address.base {
        AddressBase::String(string) => p.strings[string].units.to_vec(),
        AddressBase::Variable(variable) => {
            let Const::Array { elements, .. } = p.fixed_value(variable)? else { return None };
            elements.iter().map(|&unit| if let Const::Int(unit) = unit { unit as u32 } else { 0 }).collect()
        }
        _ => return None,
    };
    let text = units.into_iter().skip(address.offset as usize).take_while(|&unit| unit != 0);
    Some(text.map(|unit| char::from(unit as u8)).collect())
}

/// From GCC's template syntax, in which `%laneid` may stand for itself, to the IR's.
fn translate(p: &Program, source: &cxx::Asm, spellings: &[String]) -> Result<String, String> {
    let (mut template, mut rest) = (String::with_capacity(source.text.len()), source.text);
    while let Some((before, after)) = rest.split_once('%') {
        template.push_str(before);
        let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        let after = after.strip_prefix('n').filter(|&number| source.is_extended && is_number(number)).unwrap_or(after);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (text, length) = match after.as_bytes().first() {
            Some(b'%') => ("%%", 1),
            _ if !source.is_extended => ("%%", 0),
            Some(b'=') => ("%=", 1),
            Some(b'{' | b'}' | b'|') => ("", 0),
            Some(b'0'..=b'9') => {
                let spelling = after[..digits].parse().ok().and_then(|index: usize| spellings.get(index));
                (
                    spelling.ok_or_else(|| format!("the asm statement has no operand %{}", &after[..digits]))?.as_str(),
                    digits,
                )
            }
            Some(b'[') => {
                let name = after[1..].split(']').next().unwrap_or_default();
                let is_named = |operand: &AsmOperand| operand.name.is_some_and(|it| p.text(it) == name);
                let index = source.outputs.iter().chain(source.inputs).position(is_named);
                let index = index.ok_or_else(|| format!("the asm statement has no operand %[{name}]"))?;
                (spellings[index].as_str(), after.len().min(name.len() + 2))
            }
            _ => ("%%", 0),
        };
        template.push_str(text);
        rest = &after[length..];
    }
    Ok(template + rest)
}
