//! Functions that warpcc implements itself, found by name. Each module knows one family.

mod atomic;
mod integer;
pub mod math;
mod matrix;
mod memory;
mod simd;
mod system;
mod texture;
pub mod warp;

use crate::abi;
use crate::call::{self, Argument};
use crate::expression::refuse_wide_float;
use crate::frame::{Frame, one};
use crate::initialize::initialize;
use crate::place::{self, Place};
use cxx::{Expr, ExprKind, FunctionFlags, FunctionId, Program, Type};
use ir::{Args, Asm, AsmInput, Effects, Value};

pub struct Invocation<'i> {
    /// Without any `__builtin_`.
    name: &'i str,
    arguments: &'i [Argument],
    result: Type,
    /// For a result of class type.
    destination: Option<Place>,
}

/// Gives the result, if it is a scalar. An integer of any width will do.
type Handler = fn(&mut Frame, &Invocation) -> Option<Value>;

/// A handler, and the least number of arguments that it needs.
type Entry = (Handler, usize);

const FAMILIES: &[fn(&str) -> Option<Entry>] =
    &[warp::find, math::find, integer::find, atomic::find, memory::find, system::find, simd::find, matrix::find];

impl Invocation<'_> {
    fn value(&self, index: usize) -> Value {
        self.arguments[index].value
    }

    fn values(&self) -> Args {
        self.arguments.iter().map(|argument| argument.value).collect()
    }

    fn result_type(&self, p: &Program) -> ir::Type {
        if self.result.is_void() { ir::Type::Void } else { abi::stored_type(p, self.result) }
    }

    /// An argument of class type, or what a pointer argument points to.
    fn object(&self, f: &Frame, index: usize) -> Place {
        let Argument { value, ty } = self.arguments[index];
        place::object_at(f, value, f.p.pointee(ty).unwrap_or(ty))
    }

    fn constant(&self, f: &mut Frame, index: usize) -> u64 {
        f.b.body.as_const(self.value(index)).unwrap_or_else(|| {
            f.fail(format!("argument {} of '{}' must be a constant", index + 1, self.name));
            0
        })
    }

    /// PTX on the arguments as they are. The result, if there is one, is the first operand.
    fn ptx(&self, f: &mut Frame, template: impl Into<String>, effects: Effects) -> Option<Value> {
        self.ptx_taking(f, AsmInput::Register, template, effects)
    }

    /// The same, for an instruction that wants its constants as literals.
    fn ptx_taking(
        &self,
        f: &mut Frame,
        input: AsmInput,
        template: impl Into<String>,
        effects: Effects,
    ) -> Option<Value> {
        let outputs = Vec::from_iter(Some(self.result_type(f.p)).filter(|&result| result != ir::Type::Void));
        let asm = Asm { template: template.into(), outputs, inputs: vec![input; self.arguments.len()], effects };
        f.b.asm(&mut f.unit.module, asm, &self.values()).first().copied()
    }
}

/// `{%3, %4, %5}`
fn operand_list(first: usize, count: usize) -> String {
    let operands: Vec<_> = (first..first + count).map(|index| format!("%{index}")).collect();
    format!("{{{}}}", operands.join(", "))
}

fn read_all(f: &mut Frame, first: Place, ty: ir::Type, count: usize) -> Args {
    let read = |index| {
        let element = f.offset(first, index * ty.size());
        f.read(element, ty)
    };
    (0..count as u64).map(read).collect()
}

fn find(name: &str) -> Option<Entry> {
    FAMILIES.iter().find_map(|family| family(name))
}

fn declared_entry(p: &Program, id: FunctionId) -> Option<Entry> {
    let function = &p.functions[id];
    if function.body.is_some() && !p.is_library_function(id) {
        return None;
    }
    if function.symbol.is_some_and(|symbol| p.text(symbol).starts_with("llvm.")) {
        return Some((system::llvm_intrinsic, 0));
    }
    let name = p.global_name(id)?;
    let is_toolkit = function.flags.contains(FunctionFlags::TOOLKIT_BUILTIN);
    let is_reserved = is_toolkit || name.starts_with("__") || p.is_system(function.pos) || p.is_library_function(id);
    if !is_reserved && !base::sym::is_operator_function(function.name) {
        return None;
    }
    // What else the toolkit marks as built in is in the device runtime, or under much the same name in libdevice.
    let is_in_libdevice = is_toolkit && !name.trim_start_matches('_').starts_with("cuda");
    find(name).or(is_in_libdevice.then_some((math::same_name, 0)))
}

pub fn implements(p: &Program, function: FunctionId) -> bool {
    declared_entry(p, function).is_some()
}

fn run(f: &mut Frame, entry: Option<Entry>, invocation: &Invocation) -> Option<Value> {
    let Some((handler, _)) = entry.filter(|&(_, least)| invocation.arguments.len() >= least) else {
        f.fail(format!("warpcc cannot compile this call to '{}' in device code", invocation.name));
        return None;
    };
    let types = invocation.arguments.iter().map(|argument| argument.ty).chain([invocation.result]);
    if let Some(wide) = types.into_iter().find(|&ty| f.p.is_wide_float(ty)) {
        refuse_wide_float(f, wide);
        return None;
    }
    let (value, wanted) = (handler(f, invocation)?, invocation.result_type(f.p));
    match wanted {
        ir::Type::Void => None,
        _ if wanted.is_int() && f.b.ty(value).is_int() => Some(f.resize(value, wanted, false)),
        _ => Some(value),
    }
}

/// A builtin that a header declares. A scalar result is in its stored form.
pub fn call_declared(
    f: &mut Frame,
    id: FunctionId,
    arguments: &[Argument],
    destination: Option<Place>,
) -> Option<Value> {
    let function = &f.p.functions[id];
    let intrinsic = function.symbol.map(|symbol| f.p.text(symbol)).filter(|symbol| symbol.starts_with("llvm."));
    let name = intrinsic.unwrap_or(f.p.text(function.name));
    let invocation = Invocation { name, arguments, result: f.p.signature_of(id).result, destination };
    run(f, declared_entry(f.p, id), &invocation)
}

/// A builtin that no header declares.
pub fn call(f: &mut Frame, e: &Expr, name: &str, operands: &[&Expr], destination: Option<Place>) -> Args {
    let name = name.strip_prefix("__builtin_").unwrap_or(name);
    let (entry, name, operands) = match (name, operands) {
        ("bit_cast", [operand]) => return bit_cast(f, operand, e.ty, destination),
        ("va_arg", [list]) => return variadic_argument(f, list, e.ty, destination),
        ("__nv_tex_surf_handler", [operation, rest @ ..]) => {
            let operation = literal(f.p, operation).unwrap_or_default();
            let arguments = call::arguments(f, &[], rest, false);
            texture::operate(f, &Invocation { name: &operation, arguments: &arguments, result: e.ty, destination });
            return Args::new();
        }
        _ => (find(name), name, operands),
    };
    let arguments = call::arguments(f, &[], operands, false);
    match run(f, entry, &Invocation { name, arguments: &arguments, result: e.ty, destination }) {
        Some(value) => one(f.value_form(value, e.ty)),
        None => f.undefined(e.ty),
    }
}

fn literal(p: &Program, e: &Expr) -> Option<String> {
    match e.kind {
        ExprKind::Decay(inner) | ExprKind::Convert(_, inner) => literal(p, inner),
        ExprKind::String(string) => p.strings[string].units.iter().map(|&unit| char::from_u32(unit)).collect(),
        _ => None,
    }
}

/// The prvalue of the object in `source`.
fn deliver(f: &mut Frame, source: Place, ty: Type, destination: Option<Place>) -> Args {
    let Some(destination) = destination else { return place::load(f, source.into(), ty) };
    f.copy(destination, source, f.p.size_of(ty));
    Args::new()
}

fn bit_cast(f: &mut Frame, operand: &Expr, ty: Type, destination: Option<Place>) -> Args {
    let source = if operand.is_glvalue() {
        place::place(f, operand)
    } else {
        let copy = f.temporary(operand.ty);
        initialize(f, copy.into(), operand);
        copy
    };
    deliver(f, source, ty, destination)
}

/// A `va_list` begins with the address of the next argument.
fn variadic_argument(f: &mut Frame, list: &Expr, ty: Type, destination: Option<Place>) -> Args {
    let has_decayed = f.p.pointee(list.ty).is_some_and(|pointee| f.p.class_of(pointee).is_some());
    let list = place::place(f, list);
    let list = if has_decayed { f.read(list, ir::Type::PTR) } else { list.address };
    let (cursor, align) = (place::object_at(f, list, Type::NULLPTR), f.p.align_of(ty));
    let next = f.read(cursor, ir::Type::PTR);
    let zero = f.int64(0);
    let negated = f.b.binary(ir::Binary::Sub, zero, next);
    let padding = f.with_constant(ir::Binary::And, negated, (align - 1).into());
    let argument = f.b.ptr_add(next, padding);
    let end = f.b.offset(argument, f.p.size_of(ty) as i64);
    f.write(cursor, end);
    deliver(f, Place::new(argument, ir::Align::new(align)), ty, destination)
}
