//! The builtin functions as IR. Each module has one topic of the table in `cxx::builtins`.

mod atomic;
mod integer;
pub mod math;
mod matrix;
mod memory;
mod simd;
mod system;
mod text;
mod texture;
pub mod warp;

use crate::abi;
use crate::call::{self, Argument};
use crate::expression::refuse_wide_float;
use crate::frame::{Frame, one};
use crate::initialize::initialize;
use crate::place::{self, Place};
use cxx::builtins::{Builtin, Language};
use cxx::{BuiltinCall, Expr, FunctionId, Program, Type};
use ir::{Args, Asm, AsmInput, Effects, Value};

pub struct Invocation<'i> {
    /// For messages, and for a function of libdevice or LLVM.
    name: &'i str,
    arguments: &'i [Argument],
    result: Type,
    /// For a result of class type.
    destination: Option<Place>,
}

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

/// Gives the result, if it is a scalar. An integer of any width will do.
fn dispatch(f: &mut Frame, builtin: Builtin, call: &Invocation) -> Option<Value> {
    match builtin {
        Builtin::Math(function) => math::lower(f, call, function),
        Builtin::Integer(function) => integer::lower(f, call, function),
        Builtin::GenericAtomic(atomic) => atomic::generic(f, call, atomic),
        Builtin::TypedAtomic(atomic) => atomic::typed(f, call, atomic),
        Builtin::Memory(function) => memory::lower(f, call, function),
        Builtin::Text(function) => Some(text::lower(f, call, function)),
        Builtin::System(function) => system::lower(f, call, function),
        Builtin::Warp(function) => warp::lower(f, call, function),
        Builtin::Simd(simd) => Some(simd::lower(f, call, simd)),
        Builtin::Matrix(matrix) => matrix::lower(f, call, matrix),
        Builtin::Texture(texture) => texture::lower(f, call, texture).map_or_else(|| refuse(f, call), |()| None),
        Builtin::Libdevice => Some(math::same_name(f, call)),
        Builtin::LlvmIntrinsic => system::llvm_intrinsic(f, call),
        Builtin::Language(_) | Builtin::Missing => refuse(f, call),
    }
}

fn refuse(f: &mut Frame, call: &Invocation) -> Option<Value> {
    f.fail(format!("warpcc cannot compile this call to '{}' in device code", call.name));
    None
}

fn run(f: &mut Frame, builtin: Builtin, call: &Invocation) -> Option<Value> {
    if call.arguments.len() < builtin.least_arguments() {
        return refuse(f, call);
    }
    let types = call.arguments.iter().map(|argument| argument.ty).chain([call.result]);
    if let Some(wide) = types.into_iter().find(|&ty| f.p.is_wide_float(ty)) {
        refuse_wide_float(f, wide);
        return None;
    }
    let (value, wanted) = (dispatch(f, builtin, call)?, call.result_type(f.p));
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
    let (function, builtin) = (&f.p.functions[id], f.p.implementation(id).unwrap_or(Builtin::Missing));
    let name = f.p.text(function.symbol.filter(|_| builtin == Builtin::LlvmIntrinsic).unwrap_or(function.name));
    run(f, builtin, &Invocation { name, arguments, result: f.p.signature_of(id).result, destination })
}

/// A builtin that no header declares.
pub fn call(f: &mut Frame, call: &BuiltinCall, result: Type, destination: Option<Place>) -> Args {
    match (call.builtin, call.arguments) {
        (Builtin::Language(Language::BitCast), [operand]) => bit_cast(f, operand, result, destination),
        (Builtin::Language(Language::NextArgument), [list]) => variadic_argument(f, list, result, destination),
        (builtin, operands) => {
            let arguments = &call::arguments(f, &[], operands, false);
            match run(f, builtin, &Invocation { name: f.p.text(call.name), arguments, result, destination }) {
                Some(value) => one(f.value_form(value, result)),
                None => f.undefined(result),
            }
        }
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
