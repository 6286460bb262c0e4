//! Kernels: their declarations, their attributes, and launches in device code.

use super::clash;
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::{attribute, function, layout, special};
use ast::Specifiers;
use cxx::{KernelAttributes, VariableFlags};

const ONLY_FOR_KERNELS: [&str; 4] = ["launch_bounds", "maxnreg", "cluster_dims", "block_size"];

/// What needs no types, and so holds for a template too.
pub(crate) fn as_written(tu: &mut Tu, site: Site, entry: &Entry) -> Sem<()> {
    let (specifiers, flags) = (site.specifiers(), function::flags_at(tu, site));
    let is_member = matches!(tu.scopes[site.scope].kind, ScopeKind::Class(_));
    let refused = match () {
        () if !flags.contains(FunctionFlags::GLOBAL) => return Ok(()),
        () if is_member && !specifiers.intersects(Specifiers::STATIC | Specifiers::FRIEND) => {
            "a member that is not static"
        }
        () if flags.contains(FunctionFlags::CONSTEXPR) => "'constexpr' or 'consteval'",
        () if sym::is_operator_function(entry.name) => "an operator",
        () if site.function().is_some_and(|function| function.variadic) => "declared with '...'",
        () => return Ok(()),
    };
    fail!(tu, entry.pos, "a kernel cannot be {}", refused)
}

/// All the declarations of a function that is for the device, whether it is a kernel or not.
pub(crate) fn declarations<'a>(tu: &mut Tu<'a>, id: FunctionId) -> Sem<()> {
    let cxx::Function { name, flags, pos, .. } = tu.functions[id];
    if flags.intersects(FunctionFlags::DEVICE | FunctionFlags::GLOBAL)
        && tu.global_name(id) == Some("main")
        && !tu.target.default_device
    {
        return fail!(tu, pos, "'main' cannot be __device__ or __global__");
    }
    let sites = &tu.function_info[id].sites;
    // A typedef's parameters are not in the declaration, and have no attributes.
    let grid_constants =
        |site| parameters(site).iter().enumerate().filter(|(_, it)| is_grid_constant(tu, it)).map(|(index, _)| index);
    if flags.contains(FunctionFlags::GLOBAL) {
        let how = |&site: &Site<'a>| match () {
            () if site.is_explicit_specialization() => None,
            () if !function::flags_at(tu, site).contains(FunctionFlags::GLOBAL) => {
                Some("is declared both with and without __global__")
            }
            () if grid_constants(site).ne(grid_constants(sites[0])) => {
                Some("is declared again with other __grid_constant__ parameters")
            }
            () => None,
        };
        if let Some(how) = sites.iter().find_map(how) {
            let last = sites[sites.len() - 1].declaration.span.start;
            return clash(tu, name, how, [pos, last]);
        }
        return signature(tu, id);
    }
    let mut attributes = sites.iter().flat_map(|site| site.attributes());
    if let Some(attribute) = attributes.find(|attribute| ONLY_FOR_KERNELS.contains(&tu.text(attribute.name))) {
        return fail!(tu, attribute.pos, "only a __global__ function can have __{}__", tu.text(attribute.name));
    }
    let mut all = sites.iter().flat_map(|&site| parameters(site));
    match all.find(|parameter| is_grid_constant(tu, parameter)) {
        Some(parameter) => misplaced_grid_constant(tu, parameter.span.start),
        None => Ok(()),
    }
}

/// An explicit instantiation need not repeat a side, but it cannot give another.
pub(crate) fn instantiation(tu: &mut Tu, id: FunctionId, item: &syntax::outline::Item) -> Sem<()> {
    let cxx::Function { name, flags, pos, .. } = tu.functions[id];
    if flags.contains(FunctionFlags::GLOBAL) == item.flags.contains(ItemFlags::GLOBAL) {
        return Ok(());
    }
    clash(tu, name, "is declared both with and without __global__", [pos, item.head])
}

fn parameters<'a>(site: Site<'a>) -> &'a [ast::Parameter<'a>] {
    site.function().map_or(&[], |function| function.parameters)
}

pub(crate) fn is_grid_constant(tu: &Tu, parameter: &ast::Parameter) -> bool {
    let attributes = parameter.specs.attributes.iter().chain(parameter.declarator.attributes);
    attribute::find(tu, attributes, "grid_constant").is_some()
}

fn misplaced_grid_constant(tu: &mut Tu, pos: Pos) -> Sem<()> {
    fail!(tu, pos, "only a kernel's 'const' parameter that is no reference can be __grid_constant__")
}

pub(crate) fn signature(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    let (cxx::Function { name, flags, pos, kind, body, .. }, signature) =
        (tu.functions[id].clone(), tu.signature_of(id));
    if flags.intersects(FunctionFlags::HOST | FunctionFlags::DEVICE) {
        return fail!(tu, pos, "the kernel {} cannot also be __host__ or __device__", name);
    }
    if signature.variadic || kind != FunctionKind::Free {
        return fail!(tu, pos, "the kernel {} can take neither '...' nor 'this'", id);
    }
    if !signature.result.is_void() {
        return fail!(tu, pos, "the kernel {} must return void", id);
    }
    let va_list = match lookup::unqualified(tu, ScopeId::GLOBAL, tu.intern("__builtin_va_list"), pos, Want::Type)? {
        Some(Entity::Type(ty)) => Some(tu.decayed(ty)).filter(|&ty| tu.pointee(ty) != Some(Type::CHAR)),
        _ => None,
    };
    // Each would refer to the memory of the thread that launches.
    let is_borrowed = |&&ty: &&Type| {
        matches!(tu.kind(ty), TypeKind::RvalueReference(_))
            || crate::init::list::element_of(tu, ty).is_some()
            || Some(ty) == va_list
    };
    if let Some(&ty) = signature.parameters.iter().find(is_borrowed) {
        return fail!(tu, pos, "the kernel {} cannot have a parameter of type {}", name, ty);
    }
    let mut variables = body.iter().flat_map(|body| body.parameters).map(|&parameter| &tu.variables[parameter]);
    match variables.find(|it| it.flags.contains(VariableFlags::GRID_CONSTANT) && !it.ty.is_const()) {
        Some(&cxx::Variable { pos, .. }) => misplaced_grid_constant(tu, pos),
        None => Ok(()),
    }
}

pub(crate) fn parameter_space(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    let (pos, mut end) = (tu.functions[id].pos, 0_u64);
    for &ty in tu.signature_of(id).parameters {
        layout::of_type(tu, ty, pos)?;
        end = end.next_multiple_of(tu.align_of(ty)) + tu.size_of(ty);
    }
    let limit: u64 = if tu.target.ptx_version >= (8, 1) && tu.target.arch.sm >= 70 { 32764 } else { 4352 };
    if end > limit && tu.functions[id].body.is_some() {
        return fail!(
            tu,
            pos,
            "the parameters of the kernel {} take {} bytes, and a launch can pass {}",
            id,
            end,
            limit
        );
    }
    Ok(())
}

pub(crate) fn attributes(tu: &mut Tu, id: FunctionId, given: &KernelAttributes) -> Sem<()> {
    let KernelAttributes { launch_bounds, cluster_dims, block_size, max_registers } = given;
    let are_positive = |values: &Option<Vec<i128>>| values.iter().flatten().all(|&value| value > 0);
    let cluster = cluster_dims.iter().flatten().fold(1, |product: i128, &size| product.saturating_mul(size));
    let most_blocks = launch_bounds.as_ref().and_then(|bounds| bounds.get(2)).filter(|&&blocks| blocks > 0);
    let refused = match () {
        () if launch_bounds.as_ref().is_some_and(|bounds| !(1..=3).contains(&bounds.len())) => {
            "__launch_bounds__ takes one to three arguments"
        }
        () if cluster_dims.as_ref().is_some_and(|sizes| sizes.len() > 3) || !are_positive(cluster_dims) => {
            "__cluster_dims__ takes up to three positive sizes"
        }
        () if !are_positive(block_size) => "__block_size__ takes positive sizes",
        () if !are_positive(max_registers) => "__maxnreg__ takes a positive number",
        () if launch_bounds.is_some() && max_registers.is_some() => {
            "a kernel cannot have both __launch_bounds__ and __maxnreg__"
        }
        () if most_blocks.is_some_and(|&blocks| cluster > blocks) => {
            "__cluster_dims__ asks for more blocks than __launch_bounds__ allows in a cluster"
        }
        () => return Ok(()),
    };
    fail!(tu, tu.functions[id].pos, "{}", refused)
}

/// The arguments are made in a buffer that the runtime copies, and nothing destroys them.
pub(crate) fn device_launch(tu: &mut Tu, kernel: &Expr, arguments: &[&Expr]) -> Sem<()> {
    if !tu.target.relocatable {
        return fail!(tu, kernel.pos, "a kernel launch in device code needs separate compilation (-rdc=true)");
    }
    for argument in arguments.iter().filter(|argument| !argument.is_glvalue()) {
        if let Some(class) = tu.class_of(argument.ty).filter(|_| super::applies(tu, kernel.pos))
            && special::is_passed_by_address(tu, class)?
        {
            return fail!(
                tu,
                argument.pos,
                "a launch in device code cannot pass {}, whose copying or destruction runs code",
                class
            );
        }
    }
    Ok(())
}
