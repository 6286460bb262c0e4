//! How types are held in values, and how they cross calls.

use crate::unit::Variant;
use cxx::{
    ClassId, FloatKind, FunctionFlags, FunctionId, FunctionKind, Program, Qualifiers, Type, TypeKind, VariableFlags,
};
use ir::{Align, Param, Passing};

/// The values that hold a prvalue which is neither a class nor an array: so many of one scalar type.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    pub ty: Type,
    pub count: u32,
}

pub fn parts(p: &Program, ty: Type) -> Parts {
    match p.kind(ty) {
        TypeKind::Void => Parts { ty, count: 0 },
        TypeKind::Complex(part) => Parts { ty: part, count: 2 },
        TypeKind::Vector(element, count) => Parts { ty: element, count },
        TypeKind::MemberPointer { .. } => {
            let (ty, count) = p.member_pointer_words(ty);
            Parts { ty, count }
        }
        _ => Parts { ty, count: 1 },
    }
}

/// Whether a prvalue of the type can only initialise an object.
pub fn is_aggregate(p: &Program, ty: Type) -> bool {
    matches!(p.kind(ty), TypeKind::Class(_) | TypeKind::Array(..))
}

/// The type of the value that holds a scalar or one part.
pub fn value_type(p: &Program, ty: Type) -> ir::Type {
    match p.kind(ty) {
        TypeKind::Bool => ir::Type::I1,
        TypeKind::Float(FloatKind::Float) => ir::Type::F32,
        TypeKind::Float(FloatKind::Double | FloatKind::LongDouble) if !p.is_wide_float(ty) => ir::Type::F64,
        TypeKind::Enum(id) => value_type(p, p.enums[id].underlying),
        TypeKind::MemberPointer { .. } => value_type(p, p.member_pointer_words(ty).0),
        TypeKind::Int(_) | TypeKind::Float(_) => ir::Type::int_of_size(p.size_of(ty)).unwrap_or(ir::Type::I64),
        _ => ir::Type::PTR,
    }
}

/// The same in memory and in calls, where `bool` is a byte.
pub fn stored_type(p: &Program, ty: Type) -> ir::Type {
    match value_type(p, ty) {
        ir::Type::I1 => ir::Type::I8,
        other => other,
    }
}

pub fn is_signed(p: &Program, ty: Type) -> bool {
    p.int_format(ty).is_some_and(|(_, signed)| signed)
}

pub fn is_empty_class(p: &Program, ty: Type) -> bool {
    p.class_of(ty).is_some_and(|class| p.layout(class).is_empty)
}

pub fn align(p: &Program, ty: Type) -> Align {
    Align::new(p.align_of(ty))
}

/// What any object of the type is aligned to, even an incomplete one or a base.
pub fn least_align(p: &Program, ty: Type) -> Align {
    match p.kind(ty) {
        TypeKind::Class(class) => match p.classes[class].layout.as_deref() {
            Some(layout) if layout.virtual_bases.is_empty() => Align::new(layout.align),
            Some(layout) => Align::new(layout.base_align),
            None => Align::new(1),
        },
        TypeKind::Array(element, _) => least_align(p, element),
        _ => align(p, ty),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `void`, or an empty class where no other file has to agree.
    Ignored,
    Scalar,
    Bytes,
    /// The caller makes the object and destroys it. A result's address is the first argument.
    Address,
}

pub fn mode(p: &Program, ty: Type) -> Mode {
    match p.kind(ty) {
        TypeKind::Void => Mode::Ignored,
        TypeKind::Class(class) if p.classes[class].is_passed_by_address => Mode::Address,
        TypeKind::Class(class) if p.layout(class).is_empty && !p.target.exports_functions() => Mode::Ignored,
        _ => launch_mode(p, ty),
    }
}

/// A kernel gets the bytes of every parameter.
pub fn launch_mode(p: &Program, ty: Type) -> Mode {
    let is_one_value = if p.is_member_pointer(ty) { parts(p, ty).count == 1 } else { parts(p, ty).ty == ty };
    let is_scalar = !is_aggregate(p, ty) && is_one_value && !p.is_wide_float(ty);
    if is_scalar { Mode::Scalar } else { Mode::Bytes }
}

fn passing(p: &Program, ty: Type, mode: Mode) -> Option<Passing> {
    match mode {
        Mode::Ignored => None,
        Mode::Scalar => Some(Passing::Scalar { ty: stored_type(p, ty), signed: is_signed(p, ty) }),
        Mode::Bytes => Some(Passing::Bytes { size: p.size_of(ty), align: align(p, ty) }),
        Mode::Address => Some(Passing::scalar(ir::Type::PTR)),
    }
}

/// The arguments are the result's address, then `hidden` pointers, the parameters, and the address of variadic ones.
pub fn signature(p: &Program, source: &cxx::Signature, hidden: usize) -> ir::Signature {
    let result = mode(p, source.result);
    let pointers = |count| std::iter::repeat_n(Param::from(ir::Type::PTR), count);
    let declared = source.parameters.iter().filter_map(|&ty| passing(p, ty, mode(p, ty))).map(Param::from);
    let params = pointers(hidden + usize::from(result == Mode::Address)).chain(declared);
    ir::Signature {
        params: params.chain(pointers(source.variadic.into())).collect(),
        result: passing(p, source.result, result).filter(|_| result != Mode::Address),
    }
}

pub fn takes_this(p: &Program, function: FunctionId) -> bool {
    !matches!(p.functions[function].kind, FunctionKind::Free | FunctionKind::ExplicitObject)
}

pub fn takes_tables(p: &Program, function: FunctionId, variant: Variant) -> bool {
    variant == Variant::Base
        && matches!(p.functions[function].kind, FunctionKind::Constructor | FunctionKind::Destructor)
        && p.class_of_method(function).is_some_and(|class| !p.layout(class).virtual_bases.is_empty())
}

pub fn is_kernel(p: &Program, function: FunctionId) -> bool {
    p.functions[function].flags.contains(FunctionFlags::GLOBAL)
}

/// How a function that has a body receives the parameter with this index.
pub fn parameter_mode(p: &Program, function: FunctionId, index: usize) -> Mode {
    let ty = p.signature_of(function).parameters[index];
    match is_kernel(p, function) {
        true if is_grid_constant(p, function, index) => Mode::Bytes,
        true => launch_mode(p, ty),
        false => mode(p, ty),
    }
}

fn parameter<'p>(p: &'p Program, function: FunctionId, index: usize) -> Option<&'p cxx::Variable<'p>> {
    Some(&p.variables[*p.functions[function].body?.parameters.get(index)?])
}

fn is_grid_constant(p: &Program, function: FunctionId, index: usize) -> bool {
    parameter(p, function, index).is_some_and(|variable| variable.flags.contains(VariableFlags::GRID_CONSTANT))
}

/// A bit for each of the first 64 words of the class that is a `__restrict__` pointer.
fn restrict_members(p: &Program, id: ClassId) -> u64 {
    let class = &p.classes[id];
    let at = |offset: u64, words: u64| match u32::try_from(offset / 8) {
        Ok(word) if offset.is_multiple_of(8) => words.unbounded_shl(word),
        _ => 0,
    };
    let bases = class.bases.iter().enumerate().filter(|(_, base)| !base.is_virtual);
    let of_bases = bases.map(|(index, base)| at(p.layout(id).base_offsets[index], restrict_members(p, base.class)));
    let of_fields = class.fields.iter().filter(|_| !class.is_union).map(|&field| {
        let ty = p.fields[field].ty;
        let words = p.class_of(ty).map_or(is_restrict_pointer(p, ty).into(), |inner| restrict_members(p, inner));
        at(p.field_bit_offset(field) / 8, words)
    });
    of_bases.chain(of_fields).fold(0, |all, words| all | words)
}

pub fn is_restrict_pointer(p: &Program, ty: Type) -> bool {
    ty.qualifiers().contains(Qualifiers::RESTRICT) && p.pointee(ty).is_some()
}

pub fn signature_of(p: &Program, function: FunctionId, variant: Variant) -> ir::Signature {
    let source = p.signature_of(function);
    let hidden = usize::from(takes_this(p, function)) + usize::from(takes_tables(p, function, variant));
    let mut signature = signature(p, &cxx::Signature { parameters: &[], ..*source }, hidden);
    let declared = source.parameters.iter().enumerate().filter_map(|(index, &ty)| {
        let written = parameter(p, function, index).map_or(ty, |variable| variable.ty);
        Some(Param {
            passing: passing(p, ty, parameter_mode(p, function, index))?,
            restrict: written.qualifiers().contains(Qualifiers::RESTRICT)
                || p.target.restricts_kernel_pointers && is_kernel(p, function) && p.pointee(ty).is_some(),
            restrict_members: p.class_of(ty).filter(|_| is_kernel(p, function)).map_or(0, |id| restrict_members(p, id)),
            points_to_const: p.pointee(ty).or(p.referent(ty)).is_some_and(Type::is_const),
            grid_constant: is_grid_constant(p, function, index),
        })
    });
    let end = signature.params.len() - usize::from(source.variadic);
    signature.params.splice(end..end, declared);
    signature
}

pub fn kernel(p: &Program, function: FunctionId) -> ir::Kernel {
    let Some(attributes) = p.device.kernels.get(&function) else { return ir::Kernel::default() };
    let positive = |values: &Option<Vec<i128>>, index: usize| {
        values.as_ref()?.get(index).and_then(|&value| u32::try_from(value).ok()).filter(|&value| value > 0)
    };
    let dimensions = |values: &Option<Vec<i128>>, first: usize| {
        let size = |axis: usize| positive(values, first + axis).unwrap_or(1);
        positive(values, first).map(|_| [size(0), size(1), size(2)])
    };
    ir::Kernel {
        max_threads: positive(&attributes.launch_bounds, 0),
        min_blocks: positive(&attributes.launch_bounds, 1),
        max_cluster_blocks: positive(&attributes.launch_bounds, 2),
        max_registers: positive(&attributes.max_registers, 0),
        block_dims: dimensions(&attributes.block_size, 0),
        cluster_dims: dimensions(&attributes.cluster_dims, 0).or(dimensions(&attributes.block_size, 3)),
        explicit_cluster: attributes.cluster_dims.is_some(),
    }
}
