//! Variables that outlive a call, and constant data.

use crate::frame::Frame;
use crate::place::{self, Place};
use crate::unit::{self, Unit};
use crate::{abi, constant, debug};
use cxx::builtins::SpecialVariable;
use cxx::{ClassId, Const, Expr, ExprKind, Handle, Program, Storage, StringId, Type, VariableFlags, VariableId};
use ir::{Align, Axis, Global, GlobalId, Initializer, Linkage, Special, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Variable(VariableId),
    /// Tells whether a static local has been initialised.
    Guard(VariableId),
    String(StringId),
    Vtables(ClassId),
    TableOfTables(ClassId),
}

/// Kernels reinterpret dynamic shared memory as any type.
const DYNAMIC_SHARED_ALIGN: u64 = 16;
const WARP_SIZE: i64 = 32;

/// Registers the global before `contents` runs, since that may mention it.
pub fn define(
    unit: &mut Unit,
    key: Key,
    declare: impl FnOnce(&Unit) -> Global,
    contents: impl FnOnce(&mut Unit) -> Option<Initializer>,
) -> GlobalId {
    if let Some(&id) = unit.globals.get(&key) {
        return id;
    }
    let declared = declare(unit);
    let id = unit.module.globals.push(declared);
    unit.globals.insert(key, id);
    unit.module.globals[id].initializer = contents(unit);
    id
}

fn private(unit: &Unit, stem: &str, size: u64, align: Align) -> Global {
    let name = format!("{}${}", unit::identifier(stem), unit.module.globals.len());
    Global::new(name, ir::Storage::Global, size, align)
}

pub fn private_constant(unit: &Unit, stem: &str, size: u64, align: Align) -> Global {
    Global { immutable: true, ..private(unit, stem, size, align) }
}

pub fn constant_data(unit: &mut Unit, stem: &str, size: u64, align: Align, contents: Initializer) -> GlobalId {
    let global = Global { initializer: Some(contents), ..private_constant(unit, stem, size, align) };
    unit.module.globals.push(global)
}

pub fn anonymous(f: &mut Frame, ty: Type) -> Place {
    let align = abi::align(f.p, ty);
    let id = f.unit.module.globals.push(private(f.unit, "temporary", f.p.size_of(ty), align));
    Place::new(f.b.global(id), align)
}

pub fn guard(f: &mut Frame, variable: VariableId) -> Value {
    let declare = |unit: &Unit| match unit.p.variables[variable].linkage {
        cxx::Linkage::Internal => private(unit, "guard", 4, Align::new(4)),
        _ => {
            let name = unit.mangler().guard(variable);
            Global { linkage: Linkage::Weak, ..Global::new(name, ir::Storage::Global, 4, Align::new(4)) }
        }
    };
    let id = define(f.unit, Key::Guard(variable), declare, |_| Some(Initializer::default()));
    f.b.global(id)
}

pub fn string(unit: &mut Unit, id: StringId) -> GlobalId {
    let literal = unit.p.strings[id];
    let width = unit.p.size_of(unit.p.innermost_element(literal.ty));
    let size = (literal.units.len() as u64 + 1) * width;
    let bytes = literal.units.iter().flat_map(|code| code.to_le_bytes().into_iter().take(width as usize));
    let contents = |_: &mut Unit| Some(Initializer { bytes: bytes.collect(), relocations: Vec::new() });
    define(unit, Key::String(id), |unit| private_constant(unit, "string", size, Align::new(width)), contents)
}

pub fn variable(unit: &mut Unit, id: VariableId) -> GlobalId {
    let fresh = unit.module.globals.next_id();
    let global = define(unit, Key::Variable(id), |unit| declaration(unit, id), |unit| contents(unit, id));
    if global == fresh {
        unit.module.globals[global].variable = debug::global(unit, id);
    }
    global
}

fn is_dynamic_shared(p: &Program, id: VariableId) -> bool {
    let variable = &p.variables[id];
    variable.storage == Storage::Shared && matches!(p.kind(variable.ty), cxx::TypeKind::Array(_, None))
}

/// A host variable that device code may use, such as `std::nothrow`, gets a copy in each file.
fn is_host_copy(p: &Program, id: VariableId) -> bool {
    let variable = &p.variables[id];
    variable.storage == Storage::Static
        && !matches!(variable.parent, cxx::Parent::Function(_))
        && !p.device.handles.contains_key(&id)
        && (!p.target.default_device || p.is_system(variable.pos))
}

fn contents(unit: &mut Unit, id: VariableId) -> Option<Initializer> {
    let (p, variable) = (unit.p, &unit.p.variables[id]);
    let is_undefined = variable.flags.contains(VariableFlags::UNDEFINED) && variable.value.is_none();
    if is_undefined && !is_dynamic_shared(p, id) && !is_host_copy(p, id) {
        if p.target.relocatable || p.size_of(variable.ty) == 0 {
            return None;
        }
        // As under nvcc. Programs whose loader fills in such a variable rely on it.
        let name = p.show_variable(id);
        let message = format!("'{name}' is only declared, so without -rdc=true this file gets a copy of its own");
        unit.warnings.push(base::Diagnostic::warning(
            base::Warning::UndefinedDeviceVariable,
            p.loc(variable.pos),
            message,
        ));
    }
    let is_blank = variable.storage == Storage::Shared || p.device.handles.contains_key(&id);
    Some(if is_blank { Initializer::default() } else { constant::initializer(unit, variable.ty, variable.value) })
}

fn has_mutable_part(p: &Program, ty: Type) -> bool {
    p.class_of(p.innermost_element(ty)).is_some_and(|class| {
        let class = &p.classes[class];
        class.bases.iter().any(|base| has_mutable_part(p, p.classes[base.class].ty))
            || class.fields.iter().any(|&field| p.fields[field].is_mutable || has_mutable_part(p, p.fields[field].ty))
    })
}

pub fn is_immutable(p: &Program, id: VariableId) -> bool {
    p.fixed_value(id).is_some() && !has_mutable_part(p, p.variables[id].ty)
}

fn declaration(unit: &Unit, id: VariableId) -> Global {
    let (p, variable) = (unit.p, &unit.p.variables[id]);
    let (mut size, mut align) = (p.size_of(variable.ty), p.align_of(variable.ty).max(variable.alignment.unwrap_or(1)));
    let is_undefined = variable.flags.contains(VariableFlags::UNDEFINED);
    let storage = match (p.device.handles.get(&id), variable.storage) {
        (Some(handle), _) => {
            (size, align) = (8, 8);
            match handle {
                Handle::TextureReference => ir::Storage::TextureRef,
                Handle::SurfaceReference => ir::Storage::SurfaceRef,
                Handle::Object => ir::Storage::Constant,
            }
        }
        _ if is_dynamic_shared(p, id) => {
            (size, align) = (0, align.max(DYNAMIC_SHARED_ALIGN));
            ir::Storage::DynamicShared
        }
        (_, Storage::Shared) => ir::Storage::Shared,
        (_, Storage::Constant) => ir::Storage::Constant,
        (_, Storage::Managed) => ir::Storage::Managed,
        _ => ir::Storage::Global,
    };
    let (align, immutable) = (Align::new(align), is_immutable(p, id) && variable.storage != Storage::Shared);
    let is_copy = immutable && matches!(variable.storage, Storage::Automatic | Storage::Static) || is_host_copy(p, id);
    // Two blocks' `extern` declarations of one name are two variables here.
    let is_local =
        matches!(variable.parent, cxx::Parent::Function(_)) || is_undefined && variable.storage == Storage::Shared;
    let is_shared_with_other_files = p.target.relocatable && variable.linkage != cxx::Linkage::Internal;
    let global = match p.device.variable_symbols.get(&id) {
        // Each function may declare the same name with a type of its own.
        _ if storage == ir::Storage::DynamicShared => {
            Global { storage, linkage: Linkage::External, ..private(unit, "shared", size, align) }
        }
        None if is_copy || variable.name.is_none() || is_local && !is_shared_with_other_files => {
            Global { storage, ..private(unit, variable.name.map_or("", |name| p.text(name)), size, align) }
        }
        symbol => {
            let name = symbol.map_or_else(|| unit.mangler().variable(id), |&symbol| p.text(symbol).to_owned());
            let linkage = if is_undefined { Linkage::External } else { unit::linkage(variable.linkage) };
            Global { linkage, ..Global::new(name, storage, size, align) }
        }
    };
    let is_scalar = !abi::is_aggregate(p, variable.ty) && abi::parts(p, variable.ty).count == 1 && size <= 8;
    let scalar = is_scalar.then(|| abi::stored_type(p, variable.ty));
    Global { immutable, scalar, loc: Some(p.loc(variable.pos)), ..global }
}

/// A variable that is not among the function's locals.
pub fn place(f: &mut Frame, id: VariableId) -> Place {
    let declared = &f.p.variables[id];
    let referent = f.p.referent(declared.ty);
    if let (Some(referent), Some(value @ Const::Address(_))) = (referent, declared.value) {
        let address = constant::values(f, Type::NULLPTR, value)[0];
        return place::object_at(f, address, referent);
    }
    if declared.flags.contains(VariableFlags::TOOLKIT_BUILTIN) {
        return special_variable(f, id);
    }
    if declared.storage == Storage::Automatic && declared.value.is_none() {
        f.fail(format!("'{}' is not available here", f.p.show_variable(id)));
    }
    f.unit.use_loc = f.b.loc;
    let global = variable(f.unit, id);
    debug::used_global(f, id);
    let storage = Place::new(f.b.global(global), f.unit.module.globals[global].align);
    if let Some(&handle) = f.p.device.handles.get(&id) {
        // In device code an object of a texture type is its handle.
        let value = if handle == Handle::Object { f.read(storage, ir::Type::I64) } else { storage.address };
        let object = f.temporary(declared.ty);
        f.write(object, value);
        return object;
    }
    let Some(referent) = referent else { return storage };
    let address = f.read(storage, ir::Type::PTR);
    place::object_at(f, address, referent)
}

fn special_value(f: &mut Frame, id: VariableId, axis: usize) -> Option<Value> {
    let register = match f.p.special_variable(id)? {
        SpecialVariable::ThreadIdx => Special::ThreadIdx,
        SpecialVariable::BlockIdx => Special::BlockIdx,
        SpecialVariable::BlockDim => Special::BlockDim,
        SpecialVariable::GridDim => Special::GridDim,
        SpecialVariable::WarpSize => return Some(f.int32(WARP_SIZE)),
    };
    Some(f.b.special(register(*Axis::ALL.get(axis)?)))
}

/// The value of `threadIdx.x` and its kin.
pub fn special_register(f: &mut Frame, object: &Expr) -> Option<Value> {
    match object.kind {
        ExprKind::Variable(id) => special_value(f, id, 0),
        ExprKind::Field(&Expr { kind: ExprKind::Variable(id), .. }, field) => {
            special_value(f, id, f.p.fields[field].index as usize)
        }
        _ => None,
    }
}

fn special_variable(f: &mut Frame, id: VariableId) -> Place {
    let ty = f.p.variables[id].ty;
    let copy = f.temporary(ty);
    for axis in 0..f.p.size_of(ty) / 4 {
        let Some(value) = special_value(f, id, axis as usize) else {
            f.fail(format!("warpcc does not know the builtin variable '{}'", f.p.show_variable(id)));
            break;
        };
        let part = f.offset(copy, axis * 4);
        f.write(part, value);
    }
    copy
}
