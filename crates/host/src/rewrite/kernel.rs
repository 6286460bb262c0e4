//! A kernel's body becomes a launch stub.
//!
//! The stub holds a static marker. Its symbol gives the kernel's mangled name, its size that of the parameters, and
//! registration stores the stub's address in it, which the stub could not take without spelling its template arguments.

use super::declarations::Place;
use super::{Kernel, Rewritten};
use crate::view::span;
use base::sym;
use parse::ast;
use sema::survey;
use std::fmt::Write;
use syntax::outline::{Entry, ItemFlags};

pub(crate) const MARKER_PREFIX: &str = "__warpcc_kernel";
/// The bytes of a marker that hold the address.
pub(crate) const MARKER_SLOT: u64 = 8;

pub(super) fn rewrite(rewritten: &mut Rewritten, place: Place, function: &Entry) {
    let (view, item) = (rewritten.view, place.item);
    let is_markable = !item.flags.intersects(ItemFlags::FRIEND | ItemFlags::INSTANTIATION);
    rewritten.kernel_heads.push((function.name, is_markable.then_some(item.head)));
    check(rewritten, place, function);
    let Some(body) = item.body else { return };
    let declaration = match survey::declaration(&mut rewritten.tu, item.span.start) {
        Ok(declaration) => declaration,
        Err(problem) => return rewritten.errors.push(problem),
    };
    if let ast::DeclarationKind::Simple(specs, _) = declaration.kind
        && matches!(specs.ty, ast::TypeSpec::Fundamental(result) if result != ast::Fundamental::Void)
    {
        rewritten.error(function.pos, format!("the kernel '{}' must return void", view.spell(function.name)));
    }
    let (mut listed, mut size) = (String::new(), MARKER_SLOT.to_string());
    let parameters = super::function_of(declaration, function).map_or(&[][..], |declared| declared.parameters);
    let parameters = match parameters {
        [only] if survey::is_void(&mut rewritten.tu, item.span.start, only) => &[],
        all => all,
    };
    let mut types = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let (declarator, is_pack) = (parameter.declarator, parameter.expansion.is_some());
        let name = declarator
            .name
            .map_or_else(|| format!("__warpcc_parameter{index}"), |name| view.spelling(name.last.pos).into());
        if declarator.name.is_none() {
            rewritten.edits.insert_before(declarator.name_place, name.as_str());
        }
        let dots = if is_pack { "..." } else { "" };
        if !matches!(parameter.specs.ty, ast::TypeSpec::Fundamental(_)) {
            types.push(format!("decltype({name}){dots}"));
        }
        // A typedef or a template's argument may make it a reference.
        let passed = match super::is_reference(&declarator) && !is_pack {
            true => "::__warpcc::passed<char&>".into(),
            false => format!("::__warpcc::passed<__decltype({name})>"),
        };
        // Through an integer, since g++ fails on a direct cast of a restricted pointer's address under `-Wcast-qual`.
        let address = format!("reinterpret_cast< ::__warpcc::size>(__builtin_addressof({name}))");
        _ = write!(listed, "{{{address}, {passed}::is_reference}}{dots}, ");
        _ = match is_pack {
            true => write!(size, " + ::__warpcc::sum< {passed}::bytes...>::value"),
            false => write!(size, " + {passed}::bytes"),
        };
    }
    let (marker, exact) = (format!("{MARKER_PREFIX}{}", rewritten.kernels.len()), rewritten.exact_size_attribute());
    let request = rewritten.request_layouts(&types);
    let record = match rewritten.tu.target.host.is_microsofts() {
        true => format!(
            "struct __warpcc_stub{0}; static const void* const __warpcc_record[] __attribute__((used, nodebug{exact})) = \
             {{&typeid(__warpcc_stub{0}*), &&__warpcc_here, {marker}}}; __warpcc_here:;",
            rewritten.kernels.len()
        ),
        false => String::new(),
    };
    let end = rewritten.options.after_unoptimised(&marker);
    let stub = format!(
        "{request} static char {marker}[{size}] __attribute__((used{exact})); {record} \
         ::__warpcc::parameter __warpcc_all[] = {{{listed}{{0, false}}}}; \
         const ::__warpcc::size __warpcc_count = sizeof __warpcc_all / sizeof *__warpcc_all; \
         void* __warpcc_arguments[__warpcc_count]; \
         ::__warpcc::launch({marker}, __warpcc_all, __warpcc_arguments, __warpcc_count); {end}"
    );
    rewritten.edits.replace_body(body, &stub);
    // The device pass refuses this in better words than the host compiler would.
    view.find(place.head(), sym::CONSTEXPR).inspect(|&pos| rewritten.edits.delete(span(pos, pos + 1)));
    rewritten.edits.quieten(item.span);
    let is_inline = item.flags.contains(ItemFlags::INLINE);
    // Optimising a stub gains nothing, and takes up to a third of g++'s time.
    let attributes = match (is_inline, rewritten.options.family) {
        (true, _) => "__attribute__((used))",
        (false, target::HostCompilerFamily::Gcc) => "__attribute__((used, noinline, optimize(\"O0\")))",
        (false, _) => "__attribute__((used, noinline))",
    };
    rewritten.edits.insert_before(view.after_standard_attributes(item.head), attributes);
    let kernel = Kernel {
        name: function.name,
        anchor: rewritten.anchor(function.pos),
        is_template: item.flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SPECIALIZATION) || place.class.is_some(),
        sets_visibility: view.has_attribute(place.head(), &["visibility", "dllexport"]),
    };
    rewritten.kernels.push(kernel);
}

fn check(rewritten: &mut Rewritten, place: Place, function: &Entry) {
    let (name, flags) = (rewritten.view.spell(function.name), place.item.flags);
    if flags.intersects(ItemFlags::HOST | ItemFlags::DEVICE) {
        rewritten.error(function.pos, format!("the kernel '{name}' cannot also be __host__ or __device__"));
    } else if place.class.is_some() && !flags.intersects(ItemFlags::STATIC | ItemFlags::FRIEND) {
        rewritten.error(function.pos, format!("the kernel '{name}' cannot be a non-static member function"));
    }
}
