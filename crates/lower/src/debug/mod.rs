//! Scopes and variables for a debugger. Without `-G` each function here does nothing.
//!
//! Under `-G` every named variable lives in memory, where the debugger can read and change it.

mod entities;

pub use entities::Entities;

use crate::frame::Frame;
use crate::place::Place;
use crate::unit::Unit;
use crate::{abi, constant, global};
use cxx::{Const, Declared, FunctionId, Parent, Program, Stmt, StmtKind, Storage, Type, VariableFlags, VariableId};
use entities::Describer;
use ir::debug::{Kind, Role, ScopeData, Variable};
use ir::{FuncId, Value};
use target::DebugInfo;

/// Where a debugger finds a variable.
#[derive(Clone, Copy)]
pub enum Home {
    /// In a slot of its own, or in the bytes of a parameter.
    Own(Place),
    /// In an object whose address is known only at run time. The variable shows as a reference.
    Elsewhere(Place),
    Static,
    Constant(Const<'static>),
    Nowhere,
}

/// warpcc's own text is no file that a debugger could show.
fn is_wanted(p: &Program, pos: u32) -> bool {
    p.target.debug == DebugInfo::Full && p.origin(pos) != base::Origin::BuiltIn
}

pub fn is_shown(p: &Program, id: VariableId) -> bool {
    let variable = &p.variables[id];
    is_wanted(p, variable.pos) && (variable.name.is_some() || p.is_class(variable.ty))
}

pub fn function(unit: &mut Unit, id: FuncId, function: FunctionId) {
    if is_wanted(unit.p, unit.p.functions[function].pos) {
        unit.module.functions[id].entity = Some(Describer::new(unit).function(function));
    }
}

pub fn finish(unit: &mut Unit) {
    unit.module.debug.source = Some(unit.p.loc(unit.p.tokens.end));
    Describer::new(unit).finish_classes();
}

/// Runs `emit` in a scope of its own, if the statements declare something.
pub fn block<T>(f: &mut Frame, statements: &[Stmt], emit: impl FnOnce(&mut Frame) -> T) -> T {
    let declares = |s: &Stmt| matches!(s.kind, StmtKind::Declare(id) if is_shown(f.p, id));
    let is_needed = f.p.target.debug == DebugInfo::Full && statements.iter().any(declares);
    scope(f, is_needed, emit)
}

pub fn scope<T>(f: &mut Frame, is_needed: bool, emit: impl FnOnce(&mut Frame) -> T) -> T {
    let parent = f.b.scope;
    if is_needed {
        f.b.scope = Some(f.b.body.scopes.push(ScopeData::Block { parent }));
    }
    let result = emit(f);
    f.b.scope = parent;
    result
}

pub fn this(f: &mut Frame, function: FunctionId) {
    let pos = f.p.functions[function].pos;
    let Some(this) = f.this.filter(|_| is_wanted(f.p, pos)) else { return };
    let (ty, home) = (Describer::new(f.unit).this(function), slot_with(f, this));
    describe(f, Variable { name: "this".into(), loc: f.p.loc(pos), ty, role: Role::This }, home);
}

pub fn variable(f: &mut Frame, id: VariableId, home: Home) {
    let (p, declared) = (f.p, &f.p.variables[id]);
    if !is_shown(p, id) {
        return;
    }
    let is_indirect = matches!(home, Home::Elsewhere(_)) && !p.is_reference(declared.ty);
    let home = match home {
        Home::Own(place) => place.address,
        Home::Elsewhere(place) => slot_with(f, place.address),
        Home::Static => {
            let global = global::variable(f.unit, id);
            f.b.global(global)
        }
        Home::Constant(value) => constant::values(f, declared.ty, value)[0],
        Home::Nowhere => f.b.undef(ir::Type::PTR),
    };
    let role = if declared.flags.contains(VariableFlags::PARAMETER) { Role::Parameter } else { Role::Local };
    let mut shown: Vec<_> = declared.name.map(|name| (name, declared.ty, Declared::Variable(id))).into_iter().collect();
    if declared.name.is_none() && role == Role::Local {
        shown.extend(members_of_anonymous_union(p, declared.ty));
    }
    for (name, ty, written) in shown {
        let mut describer = Describer::new(f.unit);
        let ty = describer.declared(ty, written);
        let ty = if is_indirect { Some(describer.derived(Kind::LvalueReference, ty)) } else { ty };
        let name = format!("{}{}", p.text(name), pack_index(p, id).map_or(String::new(), |index| format!("#{index}")));
        describe(f, Variable { name, loc: p.loc(declared.pos), ty, role: role.clone() }, home);
    }
}

/// A constant that needs no storage.
pub fn fixed_variable(f: &mut Frame, id: VariableId, value: Const) {
    let ty = f.p.variables[id].ty;
    let is_number = abi::launch_mode(f.p, ty) == abi::Mode::Scalar && f.p.size_of(ty) <= 8;
    let home = match value {
        _ if f.p.device.addressed.contains(&id) => Home::Static,
        Const::Int(value) if is_number => Home::Constant(Const::Int(value)),
        Const::Float(bits) if is_number => Home::Constant(Const::Float(bits)),
        _ => Home::Nowhere,
    };
    variable(f, id, home);
}

/// An `extern __shared__` array in a body has no statement that declares it, so its first use does.
pub fn used_global(f: &mut Frame, id: VariableId) {
    let variable = &f.p.variables[id];
    let is_in_body = variable.storage == Storage::Shared
        && variable.flags.contains(VariableFlags::UNDEFINED)
        && f.extent.contains(&variable.pos);
    if is_in_body && is_shown(f.p, id) && f.described_globals.insert(id) {
        let scope = f.b.scope.take();
        self::variable(f, id, Home::Static);
        f.b.scope = scope;
    }
}

/// `None` for a local, which its function describes.
pub fn global(unit: &mut Unit, id: VariableId) -> Option<ir::debug::VariableId> {
    let (p, variable) = (unit.p, &unit.p.variables[id]);
    if !is_wanted(p, variable.pos) || variable.name.is_none() || matches!(variable.parent, Parent::Function(_)) {
        return None;
    }
    let (mut describer, namespace) = (Describer::new(unit), p.enclosing_namespace(variable.parent));
    let ty = describer.declared(variable.ty, Declared::Variable(id));
    let role =
        Role::Global { namespace: describer.parent(Parent::Namespace(namespace)), symbol: unit.mangler().variable(id) };
    let name = p.show_variable_in_namespace(id);
    Some(unit.module.debug.variables.push(Variable { name, loc: p.loc(variable.pos), ty, role }))
}

fn describe(f: &mut Frame, variable: Variable, home: Value) {
    let loc = variable.loc;
    f.b.describe(f.unit.module.debug.variables.push(variable), loc, home);
}

fn slot_with(f: &mut Frame, pointer: Value) -> Value {
    let slot = f.temporary(Type::NULLPTR);
    f.write(slot, pointer);
    slot.address
}

fn members_of_anonymous_union(p: &Program, ty: Type) -> impl Iterator<Item = (base::Name, Type, Declared)> {
    let class = p.class_of(ty).map(|class| &p.classes[class]).filter(|class| class.is_union && class.name.is_none());
    let members = class.into_iter().flat_map(|class| class.fields).filter(|&&id| p.fields[id].bit_width.is_none());
    members.filter_map(|&id| Some((p.fields[id].name?, p.fields[id].ty, Declared::Field(id))))
}

/// The elements of a parameter pack share a name, so they are numbered as g++ does.
fn pack_index(p: &Program, id: VariableId) -> Option<usize> {
    let Parent::Function(function) = p.variables[id].parent else { return None };
    let parameters = p.functions[function].body?.parameters.iter();
    let pack: Vec<_> = parameters.filter(|&&other| p.variables[other].pos == p.variables[id].pos).collect();
    pack.iter().position(|&&other| other == id).filter(|_| pack.len() > 1)
}
