//! New-expressions [expr.new] and delete-expressions [expr.delete].

use crate::init::{self, Form};
use crate::lookup::{self, Want, member, namespace};
use crate::prelude::*;
use crate::{class, expr, function, layout, noexcept, over, special, types, variable, vtable};

/// What the plain allocation functions guarantee.
const DEFAULT_ALIGNMENT: u64 = 16;

pub(crate) fn new<'a>(tu: &mut Tu<'a>, env: Env, new: &'a ast::New<'a>, pos: Pos) -> Sem<&'a Expr<'a>> {
    let (operands, form) = init::operands(tu, env, new.initializer)?;
    let declarator = ast::Declarator {
        span: new.ty.span,
        name: None,
        name_place: new.ty.span.end,
        derivations: new.ty.derivations,
        attributes: &[],
    };
    let written = variable::deduced_type(tu, env, new.ty.specs, &declarator, &operands, form, pos)?;
    let (allocated, bound) = match (new.array, tu.kind(written)) {
        (Some(bound), _) => (written, Some(bound.map(|bound| length(tu, env, bound)).transpose()?)),
        (None, TypeKind::Array(element, length)) => {
            (element.with(written.qualifiers()), Some(length.map(|length| tu.int(length.into(), tu.size_type(), pos))))
        }
        (None, _) => (written, None),
    };
    check_allocated(tu, allocated, pos)?;
    if form == Form::Default {
        crate::verify::variable::default_initialized(tu, env, allocated, pos)?;
    }
    let (count, initializer) = match bound {
        Some(bound) => {
            elements(tu, env, allocated, bound, (&operands, form), pos).map(|(count, array)| (Some(count), array))?
        }
        None => (None, init::by_form(tu, env, allocated, &operands, form, pos)?),
    };
    let name = if count.is_some() { sym::OP_NEW_ARRAY } else { sym::OP_NEW };
    let (allocator, arguments) = allocator(tu, env, new, name, allocated, pos)?;
    let is_in_place = tu.class_of_method(allocator).is_none()
        && matches!(tu.signature_of(allocator).parameters, &[_, place] if tu.pointee(place) == Some(Type::VOID));
    let may_be_null = !is_in_place && noexcept::of_function(tu, allocator)?;
    let has_cookie = count.is_some() && !is_in_place && needs_cookie(tu, allocated, pos)?;
    let new = tu.alloc(cxx::New { allocator, arguments, allocated, count, initializer, may_be_null, has_cookie });
    let pointer = tu.pointer_to(allocated);
    Ok(tu.prvalue(ExprKind::New(new), pointer, pos))
}

fn check_allocated(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<()> {
    types::require_complete(tu, ty, pos)?;
    let is_abstract =
        tu.class_of(tu.innermost_element(ty)).map_or(Ok(false), |class| vtable::is_abstract(tu, class))?;
    if is_abstract || tu.is_reference(ty) || tu.is_function(ty) {
        return fail!(tu, pos, "an object of the type {} cannot be made", ty);
    }
    Ok(())
}

fn length<'a>(tu: &mut Tu<'a>, env: Env, bound: &'a ast::Expr<'a>) -> Sem<&'a Expr<'a>> {
    let value = expr::value(tu, env, bound)?;
    if tu.int_format(value.ty).is_none() && !tu.is_class(value.ty) {
        return fail!(tu, value.pos, "an array's length cannot have the type {}", value.ty);
    }
    if matches!(value.kind, ExprKind::Unary(cxx::UnaryOp::Negate, _))
        && crate::consteval::known_integer(tu, value)?.is_some_and(|length| length < 0)
    {
        return fail!(tu, value.pos, "an array's length cannot be negative");
    }
    init::copy(tu, env, tu.size_type(), value.into())
}

/// The length and the initialiser of an array.
fn elements<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    element: Type,
    bound: Option<&'a Expr<'a>>,
    (operands, form): (&[Operand<'a>], Form),
    pos: Pos,
) -> Sem<(&'a Expr<'a>, &'a Expr<'a>)> {
    let ty = tu.array_of(element, None);
    let elements = match operands {
        [] | [Operand::Braced([], _)] => &[],
        _ => written_elements(tu, env, ty, (operands, form), pos)?,
    };
    let count = bound.unwrap_or(tu.int(elements.len() as i128, tu.size_type(), pos));
    let filler = match (form, crate::consteval::known_integer(tu, count)?) {
        (_, Some(count)) if count < elements.len() as i128 => {
            return fail!(tu, pos, "the array has too many initialisers");
        }
        (_, Some(count)) if count == elements.len() as i128 => None,
        (Form::Default, _) => Some(init::default(tu, env, element, pos)?),
        (Form::Direct, _) => Some(init::value(tu, env, element, pos)?),
        _ => Some(init::copy(tu, env, element, Operand::Braced(&[], pos))?),
    };
    Ok((count, tu.prvalue(ExprKind::Array { elements, filler }, ty, pos)))
}

fn written_elements<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    (operands, form): (&[Operand<'a>], Form),
    pos: Pos,
) -> Sem<&'a [&'a Expr<'a>]> {
    match init::by_form(tu, env, ty, operands, form, pos)?.kind {
        ExprKind::Array { elements, .. } => Ok(elements),
        ExprKind::Constant(&Const::Array { elements: units, filler: Some(end) }) => {
            let unit = tu.innermost_element(ty);
            Ok(tu.arena.alloc_slice_fill_iter(
                [units, &[*end]].concat().into_iter().map(|each| tu.constant_expr(each, unit, pos)),
            ))
        }
        _ => unsupported!(tu, pos, "this initialiser is not supported in an array's new-expression"),
    }
}

/// The allocation or deallocation functions for `ty`, whose class's own hide the global ones.
pub(super) fn candidates<'a>(tu: &mut Tu<'a>, name: Name, ty: Type, global: bool, pos: Pos) -> Sem<&'a [Overload]> {
    if let Some(class) = tu.class_of(tu.innermost_element(ty)).filter(|_| !global)
        && class::complete(tu, class, pos).probe()?.is_some()
        && let own @ [_, ..] = member::functions(tu, class, name, pos)?
    {
        return Ok(own);
    }
    let declared =
        namespace::qualified(tu, NamespaceId::GLOBAL, name, Pos::MAX, Want::Any)?.map_or(&[][..], Entity::overloads);
    let is_basic = |overload: &Overload| matches!(overload.callable, Callable::Function(function) if tu.signature_of(function).parameters.len() == 1);
    if declared.iter().any(is_basic) {
        return Ok(declared);
    }
    let implicit = Overload::free(Callable::Function(implicit_function(tu, name, pos)));
    Ok(lookup::merge_overloads(tu, declared, tu.list(&[implicit])))
}

/// The global function that needs no header [basic.stc.dynamic].
fn implicit_function(tu: &mut Tu, name: Name, pos: Pos) -> FunctionId {
    let flags = FunctionFlags::HOST | FunctionFlags::DEVICE | FunctionFlags::TOOLKIT_BUILTIN;
    if let Some((known, _)) = tu.functions.iter().find(|(_, function)| function.name == name && function.flags == flags)
    {
        return known;
    }
    let pointer = tu.pointer_to(Type::VOID);
    let (result, parameter) =
        if matches!(name, sym::OP_NEW | sym::OP_NEW_ARRAY) { (pointer, tu.size_type()) } else { (Type::VOID, pointer) };
    let ty = tu.function_type(Signature::new(result, &[parameter]));
    let function = function::synthesize(
        tu,
        name,
        Parent::Namespace(NamespaceId::GLOBAL),
        ty,
        FunctionKind::Free,
        flags,
        ScopeId::GLOBAL,
        pos,
    );
    tu.functions[function].linkage = cxx::Linkage::External;
    function
}

/// The `std::align_val_t` to pass, if the type needs more than the default alignment.
fn alignment<'a>(tu: &mut Tu<'a>, ty: Type, pos: Pos) -> Sem<Option<&'a Expr<'a>>> {
    let bytes = layout::size_and_align(tu, ty, pos).probe()?.map_or(0, |(_, bytes)| bytes);
    Ok(match if bytes > DEFAULT_ALIGNMENT { lookup::in_std(tu, "align_val_t")? } else { None } {
        Some(Entity::Type(ty)) => Some(tu.int(bytes.into(), ty, pos)),
        _ => None,
    })
}

/// The allocation function, and its arguments after the size.
fn allocator<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    new: &'a ast::New<'a>,
    name: Name,
    ty: Type,
    pos: Pos,
) -> Sem<(FunctionId, &'a [&'a Expr<'a>])> {
    let mut operands = vec![tu.prvalue(ExprKind::Zero, tu.size_type(), pos).into()];
    operands.extend(expr::operands(tu, env, new.placement)?);
    // The usual functions are declared from the start, wherever they are replaced.
    let mut overloads = candidates(tu, name, ty, new.global, pos)?.to_vec();
    let subject = crate::point::newest_among(tu, &operands);
    overloads
        .retain(|it| new.placement.is_empty() || it.home.is_some() || crate::point::sees(tu, pos, subject, it.pos));
    let set = OverloadSet { is_qualified: true, ..OverloadSet::new(name, tu.list(&overloads), pos) };
    let mut chosen = None;
    if let Some(alignment) = alignment(tu, ty, pos)? {
        operands.insert(1, alignment.into());
        chosen = over::resolve(tu, env, &set, &operands).probe()?;
        if chosen.is_none() {
            operands.remove(1);
        }
    }
    let allocator = chosen.map_or_else(|| over::resolve(tu, env, &set, &operands), Ok)?;
    Ok((allocator, &expr::call::arguments(tu, env, allocator, &operands, pos)?[1..]))
}

/// Whether `delete[]` has to know the length (Itanium ABI, section 2.7).
fn needs_cookie(tu: &mut Tu, element: Type, pos: Pos) -> Sem<bool> {
    if !tu.is_class(tu.innermost_element(element)) || types::require_complete(tu, element, pos).probe()?.is_none() {
        return Ok(false);
    }
    let deallocator = usual_deallocator(tu, sym::OP_DELETE_ARRAY, element, false, pos).probe()?;
    let is_sized =
        deallocator.is_some_and(|function| tu.signature_of(function).parameters.get(1) == Some(&tu.size_type()));
    // A deleted destructor is not trivial either if that of some part is not.
    let mut has_destructor = special::destructor(tu, element, pos)?.is_some();
    for part in
        tu.class_of(tu.innermost_element(element)).map_or(Ok(Vec::new()), |class| special::part_classes(tu, class))?
    {
        has_destructor |= special::destructor(tu, tu.classes[part].ty, pos)?.is_some();
    }
    Ok(is_sized || has_destructor)
}

/// What a deleting destructor calls.
pub(crate) fn deallocator(tu: &mut Tu, class: Type, pos: Pos) -> Sem<FunctionId> {
    usual_deallocator(tu, sym::OP_DELETE, class, false, pos)
}

/// Prefers one that takes an alignment exactly if the type needs that, and then one that takes no size.
fn usual_deallocator(tu: &mut Tu, name: Name, ty: Type, global: bool, pos: Pos) -> Sem<FunctionId> {
    let (overloads, is_overaligned) = (candidates(tu, name, ty, global, pos)?, alignment(tu, ty, pos)?.is_some());
    let is_alignment =
        |ty| tu.enum_of(ty).and_then(|id| tu.enums[id].name).is_some_and(|name| tu.text(name) == "align_val_t");
    let ranked = overloads.iter().filter_map(|overload| {
        let Callable::Function(function) = overload.callable else { return None };
        let destroys = tu.is_destroying(function);
        let (is_sized, is_aligned) = match *tu.signature_of(function).parameters.get(1 + usize::from(destroys)..)? {
            [] => (false, false),
            [size] if size == tu.size_type() => (true, false),
            [last] if is_alignment(last) => (false, true),
            [size, last] if size == tu.size_type() && is_alignment(last) => (true, true),
            _ => return None,
        };
        let is_host_only = !tu.functions[function].flags.contains(FunctionFlags::DEVICE);
        let is_library = tu.function_info[function].sites.iter().all(|site| tu.is_system(site.declaration.span.start));
        Some(((!destroys, is_aligned != is_overaligned, is_host_only, is_library, is_sized), function))
    });
    match ranked.min() {
        Some((_, function)) if tu.is_destroying(function) && tu.class_of_method(function) != tu.class_of(ty) => {
            unsupported!(tu, pos, "inheriting the destroying {} is not supported", function)
        }
        Some((_, function)) => Ok(function),
        None => fail!(tu, pos, "there is no usual {} for {}", name, ty),
    }
}

pub(crate) fn delete<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    global: bool,
    is_array: bool,
    operand: &'a ast::Expr<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let value = expr::value(tu, env, operand)?;
    let pointer = as_pointer(tu, env, value)?;
    let Some(object) = tu.pointee(pointer.ty).filter(|&object| !tu.is_function(object)) else {
        return fail!(tu, pos, "an expression of the type {} cannot be deleted", pointer.ty);
    };
    // Only `new[]` gives a pointer to an array, so compilers read `delete` as `delete[]` there.
    let (is_array, mut is_virtual) = (is_array || tu.is_array(object), false);
    if let Some(class) = tu.class_of(tu.innermost_element(object))
        && (env.unevaluated || class::complete(tu, class, pos).probe()?.is_some())
    {
        let destructor = special::usable_destructor(tu, env, class, pos)?;
        is_virtual = !is_array && class::is_virtual(tu, destructor)?;
    }
    let deallocator =
        usual_deallocator(tu, if is_array { sym::OP_DELETE_ARRAY } else { sym::OP_DELETE }, object, global, pos)?;
    if function::is_deleted(tu, deallocator)? {
        return fail!(tu, pos, "{} is deleted", deallocator);
    }
    if is_virtual
        && global
        && candidates(tu, sym::OP_DELETE, object, false, pos)?.iter().any(|overload| overload.home.is_some())
    {
        return unsupported!(
            tu,
            pos,
            "'::delete' is not supported on a class with a virtual destructor and its own 'operator delete'"
        );
    }
    let has_cookie = is_array && needs_cookie(tu, object, pos)?;
    let delete = tu.alloc(cxx::Delete { pointer, deallocator, is_array, has_cookie, is_virtual });
    Ok(tu.prvalue(ExprKind::Delete(delete), Type::VOID, pos))
}

/// A class converts to the one pointer type that it has a conversion function for.
fn as_pointer<'a>(tu: &mut Tu<'a>, env: Env, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    let Some(class) = tu.class_of(value.ty) else { return Ok(tu.rvalue(value)) };
    let target = member::conversions(tu, class, value.pos)?.iter().find_map(|overload| match overload.callable {
        Callable::Function(function) => {
            Some(tu.non_reference(tu.signature_of(function).result)).filter(|&ty| tu.is_pointer(ty))
        }
        Callable::Template(_) => None,
    });
    target.map_or(Ok(value), |target| init::copy(tu, env, target, value.into()))
}
