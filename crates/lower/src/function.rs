//! Whole functions: their parameters, their ends, and thunks.

use crate::abi::{self, Mode};
use crate::call::Argument;
use crate::class::{self, Structor};
use crate::debug::{self, Home};
use crate::frame::{Frame, Local, Returned};
use crate::place::{self, Place};
use crate::unit::{Definition, Unit, Variant};
use crate::{allocation, builtins, cleanup, restrict, statement};
use cxx::{Body, FunctionId, FunctionKind, VariableId, VirtualTarget};
use ir::{FuncId, Value};

pub fn define(unit: &mut Unit, id: FuncId, definition: &Definition) {
    if unit.module.functions[id].body.is_some() {
        return;
    }
    let signature = unit.module.functions[id].signature.clone();
    let mut f = Frame::new(unit, &signature);
    let parameters: Vec<_> = (0..signature.argument_types().count()).map(|index| f.b.param(index)).collect();
    match *definition {
        Definition::Trap => f.b.trap(),
        Definition::Thunk(ref target) | Definition::Export(ref target) => thunk(&mut f, target, parameters),
        Definition::Function(function, variant) => {
            let declared = &f.p.functions[function];
            let loc = f.p.loc(declared.body.map_or(declared.pos, |body| body.name));
            f.p.session.sources.working_on(loc);
            f.b.loc = Some(loc);
            let mut parameters = parameters.into_iter();
            let result = take_result(&mut f, function, &mut parameters);
            match f.p.functions[function].run_time_body {
                Some(body) if f.p.implementation(function).is_none() => {
                    debug::function(f.unit, id, function);
                    user_body(&mut f, function, variant, body, parameters)
                }
                _ => builtin_body(&mut f, function, result, parameters),
            }
        }
    }
    let mut body = f.b.finish();
    restrict::unmark_reassigned(&mut body, &f.stepped_pointers);
    unit.module.functions[id].body = Some(body);
}

type Parameters = std::vec::IntoIter<Value>;

fn take_result(f: &mut Frame, function: FunctionId, parameters: &mut Parameters) -> Option<Place> {
    let ty = f.p.signature_of(function).result;
    let address = match abi::mode(f.p, ty) {
        Mode::Ignored if ty.is_void() => None,
        Mode::Ignored => Some(f.temporary(ty).address),
        Mode::Scalar => {
            f.returned = Returned::Scalar(ty);
            None
        }
        Mode::Bytes => parameters.next_back(),
        Mode::Address => parameters.next(),
    };
    let result = Place::new(address?, abi::align(f.p, ty));
    f.returned = Returned::Object(result);
    f.named_result = f.p.device.named_results.get(&function).copied();
    Some(result)
}

fn user_body(f: &mut Frame, function: FunctionId, variant: Variant, body: &Body, mut parameters: Parameters) {
    let p = f.p;
    f.this = abi::takes_this(p, function).then(|| parameters.next()).flatten();
    f.extent = body.name..body.end;
    // Without a place this is part of an inlined call, so that a debugger enters the callee with its arguments in place.
    let start = f.b.loc.take();
    debug::this(f, function);
    let tables = abi::takes_tables(p, function, variant).then(|| parameters.next()).flatten();
    for (index, &variable) in body.parameters.iter().enumerate() {
        let mode = abi::parameter_mode(p, function, index);
        let value = (mode != Mode::Ignored).then(|| parameters.next()).flatten();
        let local = receive(f, variable, mode, value);
        if let Local::Place(place) = local {
            let is_own = mode != Mode::Address && !p.is_reference(p.variables[variable].ty);
            debug::variable(f, variable, if is_own { Home::Own(place) } else { Home::Elsewhere(place) });
        }
        f.locals.insert(variable, local);
    }
    (f.b.loc, f.variadic_arguments) = (start, parameters.next());
    cleanup::scope(f, |f| {
        if let (Some(class), Some(this)) = (p.class_of_method(function), f.this) {
            let structor = Structor { class, this: place::object_at(f, this, p.classes[class].ty), tables };
            match p.functions[function].kind {
                FunctionKind::Constructor => structor.begin_constructor(f, body.initializers),
                FunctionKind::Destructor => structor.begin_destructor(f),
                _ => {}
            }
        }
        statement::block_statements(f, body.statements, abi::is_kernel(p, function));
        f.b.loc = Some(p.loc(body.end));
    });
    statement::finish(f, None);
}

fn receive(f: &mut Frame, id: VariableId, mode: Mode, value: Option<Value>) -> Local {
    let ty = f.p.variables[id].ty;
    let Some(value) = value else { return Local::Place(f.temporary(ty)) };
    if mode != Mode::Scalar || f.p.is_reference(ty) {
        return Local::Place(place::object_at(f, value, f.p.non_reference(ty)));
    }
    if !f.p.device.addressed.contains(&id) && !ty.is_volatile() && !debug::is_shown(f.p, id) {
        return Local::Value(f.value_form(value, ty));
    }
    let copy = f.temporary(ty);
    f.write(copy, value);
    Local::Place(copy)
}

/// A builtin whose address is taken.
fn builtin_body(f: &mut Frame, function: FunctionId, result: Option<Place>, mut parameters: Parameters) {
    let signature = f.p.signature_of(function);
    if signature.variadic {
        return f.fail(format!("device code cannot take the address of '{}'", f.p.show_function(function)));
    }
    let argument = |&ty: &cxx::Type| {
        let passed = (abi::mode(f.p, ty) != Mode::Ignored).then(|| parameters.next()).flatten();
        Argument { value: passed.unwrap_or_else(|| f.b.undef(ir::Type::PTR)), ty }
    };
    let arguments: Vec<_> = signature.parameters.iter().map(argument).collect();
    let value = builtins::call_declared(f, function, &arguments, result);
    statement::finish(f, value);
}

fn thunk(f: &mut Frame, target: &VirtualTarget, mut parameters: Vec<Value>) {
    // A debugger steps over a function that has no lines.
    let declared = &f.p.functions[target.function];
    f.b.loc = Some(f.p.loc(declared.body.map_or(declared.pos, |body| body.name)));
    let result = abi::mode(f.p, f.p.signature_of(target.function).result);
    let this = &mut parameters[usize::from(result == Mode::Address)];
    *this = class::adjust_this(f, target, *this);
    let (this, callee) = (*this, f.unit.function(target.function, Variant::Complete));
    if let (Some(deallocator), Some(class)) = (target.deallocator, f.p.class_of_method(target.function)) {
        if !f.p.is_destroying(deallocator) {
            f.b.call(&f.unit.module, callee, &parameters);
        }
        allocation::deallocate(f, deallocator, this, f.p.classes[class].ty, None);
        return f.b.ret(None);
    }
    let value = f.b.call(&f.unit.module, callee, &parameters);
    let value = (result == Mode::Scalar).then(|| class::adjust_result(f, target, value));
    f.b.ret(value);
}
