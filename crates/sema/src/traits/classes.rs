//! The traits that a class's definition decides. [meta.unary.prop], [meta.rel]

use super::{Predicate, Question, representation};
use crate::class::{self, hierarchy};
use crate::lookup::member;
use crate::prelude::*;
use crate::special::{self, Special};
use crate::{expr, function, layout, noexcept, vtable};

impl Question<'_> {
    /// The test's answer for a complete class, and `false` for any other type.
    fn of_class(self, tu: &mut Tu, test: impl FnOnce(&mut Tu, ClassId) -> Sem<bool>) -> Sem<bool> {
        let Some(class) = tu.class_of(self.types[0]) else { return Ok(false) };
        class::complete(tu, class, self.pos)?;
        test(tu, class)
    }

    /// The same through arrays, and `true` for a scalar.
    fn of_object(self, tu: &mut Tu, test: impl FnOnce(&mut Tu, ClassId) -> Sem<bool>) -> Sem<bool> {
        let ty = tu.innermost_element(self.types[0]);
        Ok(tu.is_scalar(ty) || Question { types: &[ty], ..self }.of_class(tu, test)?)
    }

    fn is_reference(self, tu: &Tu) -> bool {
        tu.is_reference(self.types[0])
    }

    /// Whether there are such special members and all of them pass.
    fn of_members(self, tu: &mut Tu, kind: Special, test: fn(&mut Tu, FunctionId) -> Sem<bool>) -> Sem<bool> {
        self.of_object(tu, |tu, class| {
            let members = special::eligible(tu, class, &[kind])?;
            members.iter().try_fold(!members.is_empty(), |all, &function| Ok(all && test(tu, function)?))
        })
    }

    fn classes(self, tu: &Tu) -> Option<(ClassId, ClassId)> {
        let class = |index: usize| tu.class_of(self.types[index]).filter(|&class| !tu.classes[class].is_union);
        class(0).zip(class(1))
    }
}

pub fn unary(name: &str) -> Option<Predicate> {
    use Special::{CopyAssignment, CopyConstructor, DefaultConstructor, MoveAssignment, MoveConstructor};
    Some(match name {
        "__is_abstract" => |tu, of| of.of_class(tu, vtable::is_abstract),
        "__is_polymorphic" => |tu, of| of.of_class(tu, |tu, class| Ok(class::is_polymorphic(tu, class))),
        "__is_final" => |tu, of| of.of_class(tu, |tu, class| Ok(tu.classes[class].is_final)),
        "__is_empty" => {
            |tu, of| of.of_class(tu, |tu, id| Ok(!tu.classes[id].is_union && representation::is_empty(tu, id)?))
        }
        "__is_aggregate" => |tu, of| Ok(is_array_or_vector(tu, of.types[0]) || of.of_class(tu, special::is_aggregate)?),
        "__is_standard_layout" => |tu, of| of.of_object(tu, is_standard_layout),
        "__is_trivially_copyable" | "__is_bitwise_cloneable" => {
            |tu, of| of.of_object(tu, special::is_trivially_copyable)
        }
        "__is_trivially_relocatable" | "__builtin_is_cpp_trivially_relocatable" => {
            |tu, of| of.of_object(tu, |tu, class| Ok(!special::is_passed_by_address(tu, class)?))
        }
        "__is_trivial" => |tu, of| of.of_object(tu, is_trivial),
        "__is_pod" => {
            |tu, of| of.of_object(tu, |tu, class| Ok(is_trivial(tu, class)? && is_standard_layout(tu, class)?))
        }
        "__is_literal_type" | "__is_literal" => |tu, of| is_literal(tu, of.types[0], of.pos),
        "__builtin_is_implicit_lifetime" => {
            |tu, of| Ok(tu.is_array(of.types[0]) || of.of_object(tu, has_implicit_lifetime)?)
        }
        "__has_unique_object_representations" => {
            |tu, of| Ok(of.of_object(tu, special::is_trivially_copyable)? && has_unique_representations(tu, of)?)
        }
        // Libraries use it only to choose `memcmp`, so classes may go without.
        "__is_trivially_equality_comparable" => |tu, of| Ok(tu.is_integral(of.types[0]) || tu.is_pointer(of.types[0])),
        "__has_virtual_destructor" => |tu, of| {
            of.of_class(tu, |tu, class| {
                let functions = class::virtual_functions(tu, class)?;
                Ok(functions.iter().any(|&function| tu.functions[function].kind == FunctionKind::Destructor))
            })
        },
        "__has_trivial_destructor" => |tu, of| Ok(of.is_reference(tu) || of.of_object(tu, has_trivial_destructor)?),
        "__has_trivial_constructor" => |tu, of| of.of_object(tu, special::has_trivial_default_constructor),
        "__has_nothrow_constructor" => |tu, of| of.of_members(tu, DefaultConstructor, noexcept::of_function),
        "__has_trivial_copy" => {
            |tu, of| Ok(of.is_reference(tu) || of.of_members(tu, CopyConstructor, special::is_trivial)?)
        }
        "__has_nothrow_copy" => {
            |tu, of| Ok(of.is_reference(tu) || of.of_members(tu, CopyConstructor, noexcept::of_function)?)
        }
        "__has_trivial_assign" => {
            |tu, of| Ok(!of.types[0].is_const() && of.of_members(tu, CopyAssignment, special::is_trivial)?)
        }
        "__has_nothrow_assign" => {
            |tu, of| Ok(!of.types[0].is_const() && of.of_members(tu, CopyAssignment, noexcept::of_function)?)
        }
        "__has_trivial_move_constructor" => |tu, of| of.of_members(tu, MoveConstructor, special::is_trivial),
        "__has_trivial_move_assign" => |tu, of| of.of_members(tu, MoveAssignment, special::is_trivial),
        "__has_nothrow_move_assign" => |tu, of| of.of_members(tu, MoveAssignment, noexcept::of_function),
        // The host keeps a device lambda's body, so its return type is always preserved.
        "__nv_is_extended_device_lambda_closure_type" | "__nv_is_extended_device_lambda_with_preserved_return_type" => {
            |tu, of| Ok(extended_lambda(tu, of)?.is_some_and(|kind| !kind.is_host))
        }
        "__nv_is_extended_host_device_lambda_closure_type" => {
            |tu, of| Ok(extended_lambda(tu, of)?.is_some_and(|kind| kind.is_host))
        }
        _ => return None,
    })
}

pub fn binary(name: &str) -> Option<Predicate> {
    Some(match name {
        "__is_same" | "__is_same_as" => |_, of| Ok(of.types[0] == of.types[1]),
        "__is_base_of" => is_base_of,
        "__builtin_is_virtual_base_of" => |tu, of| {
            let is_virtual = |tu: &Tu, (base, derived)| hierarchy::virtual_bases(tu, derived).contains(&base);
            Ok(is_base_of(tu, of)? && of.classes(tu).is_some_and(|classes| is_virtual(tu, classes)))
        },
        "__is_layout_compatible" => |tu, of| representation::are_layout_compatible(tu, of.types[0], of.types[1]),
        "__is_pointer_interconvertible_base_of" => |tu, of| {
            let is_same = of.types[0].unqualified() == of.types[1].unqualified();
            Ok(is_base_of(tu, of)? && (is_same || representation::is_standard_layout(tu, of.types[1])?))
        },
        _ => return None,
    })
}

fn is_base_of(tu: &mut Tu, of: Question) -> Sem<bool> {
    let Some((base, derived)) = of.classes(tu) else { return Ok(false) };
    Ok(base == derived || class::complete(tu, derived, of.pos).map(|()| hierarchy::has_base(tu, derived, base))?)
}

fn is_array_or_vector(tu: &Tu, ty: Type) -> bool {
    matches!(tu.kind(ty), TypeKind::Array(..) | TypeKind::Vector(..))
}

fn is_standard_layout(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    representation::is_standard_layout(tu, tu.classes[class].ty)
}

fn is_trivial(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    Ok(special::is_trivially_copyable(tu, class)? && special::has_trivial_default_constructor(tu, class)?)
}

fn has_trivial_destructor(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    Ok(special::destructor(tu, tu.classes[class].ty, tu.classes[class].pos)?.is_none())
}

fn has_unique_representations(tu: &mut Tu, of: Question) -> Sem<bool> {
    layout::of_type(tu, of.types[0], of.pos).map(|()| representation::has_unique_representations(tu, of.types[0]))
}

fn has_implicit_lifetime(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    let destructor = special::destructor_of(tu, class, tu.classes[class].pos)?;
    let is_provided = !tu.functions[destructor].flags.intersects(FunctionFlags::DEFAULTED | FunctionFlags::DELETED);
    let kinds = [Special::DefaultConstructor, Special::CopyConstructor, Special::MoveConstructor];
    let mut begins_trivially = false;
    for constructor in special::eligible(tu, class, &kinds)? {
        begins_trivially |= special::is_trivial(tu, constructor)?;
    }
    Ok(special::is_aggregate(tu, class)? && !is_provided || begins_trivially && special::is_trivial(tu, destructor)?)
}

fn is_literal(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<bool> {
    let Some(class) = tu.class_of(tu.innermost_element(ty)) else { return Ok(!tu.is_function(ty)) };
    let is_constexpr = |tu: &Tu, function: FunctionId| tu.functions[function].flags.contains(FunctionFlags::CONSTEXPR);
    let ends =
        special::destructor(tu, ty, pos)?.is_none_or(|function| tu.since(Dialect::Cxx20) && is_constexpr(tu, function));
    let mut begins = special::is_aggregate(tu, class)? || tu.classes[class].is_closure;
    for overload in member::functions(tu, class, sym::CONSTRUCTOR, pos)? {
        begins |= match overload.callable {
            Callable::Template(template) => {
                tu.template_info[template].flags.contains(FunctionFlags::CONSTEXPR)
                    || crate::template::site(tu, template)?.specifiers().contains(ast::Specifiers::CONSTEXPR)
            }
            Callable::Function(function) => {
                let copies = tu
                    .signature_of(function)
                    .parameters
                    .iter()
                    .any(|&ty| tu.class_of(tu.non_reference(ty)) == Some(class));
                is_constexpr(tu, function) && !copies && !function::is_deleted(tu, function)?
            }
        };
    }
    let fields = class::fields(tu, class, pos)?.iter().map(|&field| tu.fields[field].ty);
    let parts: Vec<Type> = fields.chain(tu.classes[class].bases.iter().map(|base| tu.classes[base.class].ty)).collect();
    let is_own_part_literal = begins && ends && !class::has_virtual_bases(tu, class);
    parts
        .into_iter()
        .try_fold(is_own_part_literal, |all, part| Ok(all && !part.is_volatile() && is_literal(tu, part, pos)?))
}

struct ExtendedLambda {
    is_host: bool,
}

/// A lambda marked `__device__` in a function that runs on the host.
fn extended_lambda(tu: &mut Tu, of: Question) -> Sem<Option<ExtendedLambda>> {
    let Some(class) = tu.class_of(of.types[0]).filter(|&class| tu.classes[class].is_closure) else { return Ok(None) };
    let site = match expr::lambda::members(tu, class, sym::OP_CALL)?.first().map(|overload| overload.callable) {
        Some(Callable::Function(function)) => tu.function_info[function].sites[0],
        Some(Callable::Template(template)) => crate::template::site(tu, template)?,
        None => return Ok(None),
    };
    let is_device_only = |parent| {
        let Parent::Function(function) = parent else { return false };
        let flags = tu.functions[function].flags;
        flags.intersects(FunctionFlags::DEVICE | FunctionFlags::GLOBAL) && !flags.contains(FunctionFlags::HOST)
    };
    let flags = function::flags_at(tu, site);
    let is_extended =
        flags.contains(FunctionFlags::DEVICE) && !tu.ancestors(tu.classes[class].parent).any(is_device_only);
    Ok(is_extended.then_some(ExtendedLambda { is_host: flags.contains(FunctionFlags::HOST) }))
}
