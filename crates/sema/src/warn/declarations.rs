//! A function's result type, parameters, member initialisers, locals and pragmas.

use super::checker::{Checker, find};
use super::memory::own_variable;
use super::{copies, marks, shared};
use crate::prelude::*;
use crate::{function, special, types};
use base::Origin;
use cxx::Subobject;

pub(super) fn check(c: &mut Checker, function: FunctionId) {
    initializer_order(c, function);
    c.body.initializers.iter().for_each(|initializer| member_initializer(c, initializer));
    result(c, function);
    redeclared_sides(c, function);
    pragmas(c);
    if c.tu.functions[function].flags.contains(FunctionFlags::GLOBAL) {
        c.body.parameters.iter().for_each(|&id| kernel_parameter(c, id));
    }
}

pub(super) fn local(c: &mut Checker, id: VariableId) {
    marks::type_of_local(c, id);
    copies::dangling(c, id);
    shared::check(c, id);
}

fn redeclared_sides(c: &mut Checker, id: FunctionId) {
    let both = FunctionFlags::HOST | FunctionFlags::DEVICE;
    let [first, .., last] = c.tu.function_info[id].sites[..] else { return };
    let ([before, after], pos) = ([first, last].map(|site| function::flags_at(c.tu, site) & both), c.body.name);
    if after == both
        && before != both
        && !c.is_instance
        && !c.tu.is_system(first.declaration.span.start)
        && last.body().is_some()
    {
        let (warning, side) = match before.contains(FunctionFlags::DEVICE) {
            true => (Warning::DeviceRedeclaredForBoth, "device"),
            false => (Warning::HostRedeclaredForBoth, "host"),
        };
        flag!(c, (warning), pos, "{} was declared only for the {}, and is now for both sides", id, side);
    }
}

fn result(c: &mut Checker, id: FunctionId) {
    let (cxx::Function { pos, name, kind, parent, .. }, sites) =
        (c.tu.functions[id].clone(), &c.tu.function_info[id].sites);
    let result = c.tu.signature_of(id).result;
    let is_qualified = |(specs, declared): (&ast::DeclSpecs, &ast::InitDeclarator)| {
        let qualifiers = match *declared.declarator.derivations {
            [_] if !matches!(specs.ty, ast::TypeSpec::Auto { .. }) => specs.qualifiers,
            [.., ast::Derivation::Pointer(qualifiers), _] => qualifiers,
            _ => Qualifiers::empty(),
        };
        qualifiers.intersects(Qualifiers::CONST | Qualifiers::VOLATILE)
    };
    let is_plain = c.tu.is_arithmetic(result) || c.tu.is_pointer(result) || result.is_void();
    if c.is_instance {
    } else if is_plain && sites.first().and_then(|site| site.declarator()).is_some_and(is_qualified) {
        flag!(c, QualifiedResult, pos, "a qualifier means nothing on a result that is no object");
    } else if name == sym::CONVERSION && c.tu.class_of(c.tu.non_reference(result)).map(Parent::Class) == Some(parent) {
        flag!(c, ConversionToSelf, pos, "{} gives its own class, so no conversion calls it", id);
    } else if let Some(mark) =
        marks::of_function(c.tu, id, "nodiscard").filter(|_| result.is_void() && kind != FunctionKind::Constructor)
    {
        flag!(c, NothingToDiscard, mark.pos, "{} has no result, so 'nodiscard' means nothing on it", id);
    }
}

fn member_initializer<'a>(c: &mut Checker<'_, 'a>, &cxx::Initializer { target, value }: &cxx::Initializer<'a>) {
    let Subobject::Field(&[field]) = target else { return };
    let cxx::Field { name: Some(name), class, index, ty, .. } = c.tu.fields[field] else { return };
    let unset = |e: &Expr| match e.kind {
        ExprKind::Load(&Expr { kind: ExprKind::Field(&Expr { kind: ExprKind::Deref(this), .. }, read), .. }) => {
            let read = &c.tu.fields[read];
            read.name.filter(|_| matches!(this.kind, ExprKind::This) && read.class == class && read.index >= index)
        }
        _ => None,
    };
    let is_set_here = find(value, &|e| matches!(e.kind, ExprKind::Assign { .. })).is_some();
    let kept = match value.plain().kind {
        ExprKind::AddressOf(object) => Some(object),
        _ => Some(value).filter(|_| c.tu.is_reference(ty)),
    };
    if let Some((read, unset)) =
        find(value, &|e| unset(e).is_some()).and_then(|e| Some((e, unset(e)?))).filter(|_| !is_set_here)
    {
        flag!(c, SurelyUnset, read, "the member {} is used before it has a value", unset);
    } else if let Some(id) = kept.and_then(|object| own_variable(c, object)) {
        flag!(
            c,
            DanglingMember,
            value,
            "{} keeps the address of the parameter {}, which ends with the constructor",
            name,
            id
        );
    }
}

fn initializer_order(c: &mut Checker, function: FunctionId) {
    let range = c.tu.functions[function].pos..c.open;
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
    let Some(class) = c.tu.class_of(c.tu.non_reference(ty)) else { return };
    let cxx::Class { ty: own, pos: declared, .. } = c.tu.classes[class];
    let is_complete = c.tu.is_system(declared) && types::require_complete(c.tu, own, pos).is_ok();
    let Some(Ok(Some(destructor))) = is_complete.then(|| special::destructor(c.tu, own, pos)) else { return };
    let is_hosts = match c.tu.origin(declared) {
        Origin::StandardLibrary => true,
        Origin::Toolkit => {
            let flags = c.tu.functions[destructor].flags;
            !flags.intersects(
                FunctionFlags::DEVICE | FunctionFlags::IMPLICIT | FunctionFlags::DEFAULTED | FunctionFlags::CONSTEXPR,
            )
        }
        _ => false,
    };
    if is_hosts {
        flag!(
            c,
            ContainerAsParameter,
            pos,
            "{} is a container of the host, whose elements a kernel cannot reach; pass a pointer to device memory",
            ty
        );
    }
}

/// The first words of pragmas that warpcc obeys, or that nvcc takes in silence on some host.
fn is_known_pragma(word: &str) -> bool {
    "nounroll omp GCC clang STDC pack message ident warning region endregion".split(' ').any(|known| known == word)
        || ["nv_", "diag", "hd_"].iter().any(|start| word.starts_with(start))
}

fn pragmas(c: &mut Checker) {
    for pragma in c.pragmas().iter().filter(|pragma| !pragma.words.is_empty()) {
        let (pos, next) = (pragma.words.start, c.tu.token(pragma.before).text);
        let (warning, problem) = match c.tu.text(c.tu.token(pos).text) {
            "unroll" if matches!(next, sym::FOR | sym::WHILE | sym::DO | sym::L_BRACKET) => continue,
            "unroll" => {
                (Warning::UnrollWithoutLoop, problem!(c.tu, pos, "'#pragma unroll' does not stand before a loop"))
            }
            word if is_known_pragma(word) => continue,
            // nvcc does not look into templates for them.
            word if strsim::osa_distance(word, "unroll") <= 2 => (
                if c.is_instance { Warning::MisspeltPragma } else { Warning::UnrecognizedPragma },
                problem!(c.tu, pos, "the pragma '{}' is unknown; did you mean 'unroll'?", word),
            ),
            word => (
                if c.is_instance { Warning::UnknownPragma } else { Warning::UnrecognizedPragma },
                problem!(c.tu, pos, "the pragma '{}' is unknown", word),
            ),
        };
        c.tu.warn_as_at(pragma.before, warning, problem);
    }
}
