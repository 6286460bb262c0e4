//! What a function returns, its parameters, its locals' declarations and its pragmas.

use super::calls::{attribute_of, deprecated};
use super::checker::{Checker, complete_object, container};
use crate::attribute;
use crate::prelude::*;
use base::Origin;
use cxx::{Storage, Subobject, VariableFlags};

pub(super) fn check(c: &mut Checker) {
    initializer_order(c);
    qualified_result(c);
    pragmas(c);
    if c.tu.functions[c.function].flags.contains(FunctionFlags::GLOBAL) {
        c.body.parameters.iter().for_each(|&id| kernel_parameter(c, id));
    }
}

pub(super) fn end_is_reached(c: &mut Checker) {
    let id = c.function;
    if attribute_of(c.tu, id, "noreturn").is_some() {
        flag!(c, NoreturnReturns, c.close, "{} is marked 'noreturn', and can return here", id);
    } else if !c.tu.signature_of(id).result.is_void() && c.tu.global_name(id) != Some("main") {
        flag!(c, MissingReturn, c.close, "{} can end here without a 'return' of its result", id);
    }
}

pub(super) fn returned<'a>(c: &mut Checker<'_, 'a>, value: &'a Expr<'a>) {
    let (mut inner, result) = (value, c.tu.signature_of(c.function).result);
    while let ExprKind::Convert(Conversion::Identity | Conversion::VoidPointer, operand)
    | ExprKind::PointerOffset { pointer: operand, .. } = inner.kind
    {
        inner = operand;
    }
    let object = match inner.kind {
        _ if c.tu.is_reference(result) => inner,
        ExprKind::AddressOf(object) | ExprKind::Decay(object) if c.tu.is_pointer(result) => object,
        _ => return,
    };
    let whole = complete_object(c.tu, object);
    // nvcc sees only the plain forms.
    let is_plain = std::ptr::eq(whole, object) && std::ptr::eq(inner, value);
    match whole.kind {
        ExprKind::Variable(id) => {
            let cxx::Variable { storage, parent, ty, .. } = c.tu.variables[id];
            let warning = match c.tu.is_reference(result) {
                _ if storage != Storage::Automatic
                    || parent != Parent::Function(c.function)
                    || c.tu.is_reference(ty) =>
                {
                    return;
                }
                _ if !is_plain => Warning::ReturnedPartOfLocal,
                true => Warning::ReturnedReferenceToLocal,
                false => Warning::ReturnedPointerToLocal,
            };
            flag!(
                c,
                (warning),
                value,
                "this returns the address of the local variable {}, which ends with the function",
                id
            );
        }
        ExprKind::Temporary(_) => {
            let warning = if container(c.tu, object.plain()).is_none() {
                Warning::ReturnedTemporary
            } else {
                Warning::ReturnedPartOfLocal
            };
            flag!(c, (warning), value, "this returns a reference to a temporary, which ends with the function");
        }
        _ => {}
    }
}

pub(super) fn local(c: &mut Checker, id: VariableId) {
    let cxx::Variable { ty, pos, storage, flags, .. } = c.tu.variables[id];
    let Some(class) = c.tu.class_of(c.tu.innermost_element(ty)) else { return };
    let is_named = |&at: &Pos| Some(c.tu.token(at).text) == c.tu.classes[class].name;
    if let Some(definition) = c.tu.class_info[class].definition
        && let Some(mark) = attribute::find(c.tu, definition.spec.attributes, "deprecated")
        && let Some(named) = c.tu.variable_info[id].type_span.and_then(|span| (span.start..span.end).find(is_named))
    {
        deprecated(c, Some(mark), class.into(), named);
    }
    if storage == Storage::Shared
        && !flags.contains(VariableFlags::UNDEFINED)
        && let Some(warning) = skipped_work(c.tu, ty)
    {
        flag!(c, (warning), pos, "no constructor runs for the __shared__ variable {}, so it starts with no value", id);
    }
}

/// The warning, if default initialisation would set anything. nvcc sees only what is not constant. This goes by the
/// outline, since analysing the constructor could instantiate what the program does not need.
fn skipped_work(tu: &Tu, ty: Type) -> Option<Warning> {
    let id = tu.class_of(tu.innermost_element(ty))?;
    let (class, items) = (&tu.classes[id], &tu.class_info[id].definition?.outline.items);
    let acts = |entry: &&Entry| {
        let item = &items[entry.item];
        let has_initializers = (entry.pos..item.span.end).any(|pos| tu.token(pos).text == sym::COLON);
        (entry.name, tu.token(entry.pos + 2).text, entry.is_template) == (sym::CONSTRUCTOR, sym::R_PAREN, false)
            && item.body.is_some()
            && (has_initializers || tu.token(item.span.end - 2).text != sym::L_BRACE)
    };
    let fields = class.fields.iter().map(|&field| &tu.fields[field]);
    let parts = fields.clone().map(|field| field.ty).filter(|_| !class.is_union);
    let mut parts = parts.chain(class.bases.iter().map(|base| tu.classes[base.class].ty));
    match items.entries().iter().find(acts) {
        Some(entry) if !items[entry.item].flags.contains(ItemFlags::CONSTEXPR) => {
            Some(Warning::SkippedSharedConstructor)
        }
        None if !fields.into_iter().any(|field| field.has_initializer) => parts.find_map(|part| skipped_work(tu, part)),
        _ => Some(Warning::SkippedSharedInitializer),
    }
}

fn qualified_result(c: &mut Checker) {
    let (cxx::Function { pos, ty, .. }, sites) =
        (c.tu.functions[c.function].clone(), &c.tu.function_info[c.function].sites);
    let is_const = |(specs, declared): (&ast::DeclSpecs, &ast::InitDeclarator)| {
        specs.qualifiers.contains(Qualifiers::CONST)
            && declared.declarator.derivations.len() == 1
            && !matches!(specs.ty, ast::TypeSpec::Auto { .. })
    };
    let is_number = c.tu.signature(ty).is_some_and(|signature| c.tu.is_arithmetic(signature.result));
    if is_number && !c.is_instance && sites.first().and_then(|site| site.declarator()).is_some_and(is_const) {
        flag!(c, QualifiedResult, pos, "'const' means nothing on a result that is a number");
    }
}

fn initializer_order(c: &mut Checker) {
    let range = c.tu.functions[c.function].pos..c.open;
    let is_written = |pos: Pos| range.contains(&pos) && pos > range.start;
    let fields = c.body.initializers.iter().filter_map(|initializer| match initializer.target {
        Subobject::Field(&[field]) if is_written(initializer.value.pos) => Some((field, initializer.value)),
        _ => None,
    });
    let written: Vec<_> = fields.filter(|(_, value)| !matches!(value.kind, ExprKind::MemberDefault(_))).collect();
    let has_default = |field: FieldId| c.tu.fields[field].has_initializer;
    if let Some(&[(first, value), (second, _)]) =
        written.windows(2).find(|pair| pair[0].1.pos > pair[1].1.pos && !pair.iter().any(|it| has_default(it.0)))
        && let (Some(first), Some(second)) = (c.tu.fields[first].name, c.tu.fields[second].name)
    {
        flag!(c, Reordered, value, "{} is initialised before {}, since it is declared before it", first, second);
    }
}

/// A launch copies an argument's bytes, and not what it owns.
fn kernel_parameter(c: &mut Checker, id: VariableId) {
    let cxx::Variable { ty, pos, .. } = c.tu.variables[id];
    let Some(class) = c.tu.class_of(c.tu.non_reference(ty)).map(|class| &c.tu.classes[class]) else { return };
    let is_hosts = |destructor: FunctionId| match c.tu.origin(class.pos) {
        Origin::StandardLibrary => true,
        Origin::Toolkit => {
            let flags = c.tu.functions[destructor].flags;
            !flags.intersects(
                FunctionFlags::DEVICE | FunctionFlags::IMPLICIT | FunctionFlags::DEFAULTED | FunctionFlags::CONSTEXPR,
            )
        }
        _ => false,
    };
    if class.destructor.is_some_and(is_hosts) {
        flag!(
            c,
            ContainerAsParameter,
            pos,
            "{} is a container of the host, whose elements a kernel cannot reach; pass a pointer to device memory",
            ty
        );
    }
}

fn pragmas(c: &mut Checker) {
    for pragma in c.pragmas() {
        let (word, next) = (c.tu.text(c.tu.token(pragma.words.start).text), c.tu.token(pragma.before).text);
        let warning = match word {
            "unroll" if !matches!(next, sym::FOR | sym::WHILE | sym::DO | sym::L_BRACKET) => Warning::UnrollWithoutLoop,
            "unroll" | "nounroll" => continue,
            _ if strsim::osa_distance(word, "unroll") <= 2 => Warning::MisspeltPragma,
            _ => continue,
        };
        let problem = match warning {
            Warning::MisspeltPragma => {
                problem!(c.tu, pragma.words.start, "the pragma '{}' is unknown; did you mean 'unroll'?", word)
            }
            _ => problem!(c.tu, pragma.words.start, "'#pragma unroll' does not stand before a loop"),
        };
        c.tu.warn_as_at(pragma.before, warning, problem);
    }
}
