//! Warnings about the user's device functions, from their typed trees. Nothing here changes what is compiled.
//!
//! A warning that has one of nvcc's numbers is given only where nvcc gives it. A like mistake that nvcc misses has a row
//! of its own in the table, so that it stops no build which nvcc lets pass.

#[macro_use]
mod checker;

mod both_sides;
mod braces;
mod calls;
mod classes;
mod conditions;
mod conversions;
mod copies;
mod declarations;
mod discarded;
mod file;
mod flow;
mod format;
mod host;
mod host_instances;
mod indentation;
mod literals;
mod marks;
mod memory;
mod operators;
mod precedence;
mod returns;
mod shared;
mod sizes;
mod spelling;
mod threads;
mod unused;

pub(crate) use both_sides::host_callee;
pub use host::check_host_code;
pub use host_instances::warnings_from_host_instances;
pub(crate) use marks::{Marked, note_alias, note_marks, note_type};

use crate::prelude::*;
use base::{HashMap, HashSet};
use checker::Checker;
use std::collections::BTreeMap;

/// What a function's tree does not keep of how it was written.
#[derive(Default)]
struct Record<'a> {
    /// Inner ones first.
    expressions: Vec<Written<'a>>,
    /// The elements of braced lists, and the types that they are converted to.
    braced: HashSet<(Pos, Type)>,
    /// The parameters and locals that have no attribute which lets them be unused.
    variables: Vec<Declared>,
    /// The names of each structured binding, likewise.
    bindings: Vec<&'a [(Name, Pos)]>,
    /// The names that typedefs and aliases in its blocks declare, likewise.
    aliases: Vec<Pos>,
}

#[derive(Clone, Copy)]
struct Declared {
    id: VariableId,
    name: Pos,
    specifiers: ast::Span,
    scope: ScopeId,
    /// It is that of a range-based `for`.
    is_element: bool,
}

#[derive(Clone, Copy)]
struct Written<'a> {
    syntax: &'a ast::Expr<'a>,
    typed: &'a Expr<'a>,
    is_evaluated: bool,
}

#[derive(Default)]
pub(crate) struct State<'a> {
    records: HashMap<FunctionId, Record<'a>>,
    /// The bodies that are complete and still to be checked, with their opening braces.
    defined: Vec<(FunctionId, Pos)>,
    /// Whether a call of a function always reaches a barrier.
    barriers: HashMap<FunctionId, bool>,
    /// Where the bodies and initialisers start that have been checked.
    checked: HashSet<Pos>,
    /// The classes that are complete and still to be checked.
    classes: Vec<ClassId>,
    /// By the attribute's name.
    marks: HashMap<(Marked, &'a str), &'a ast::Attribute>,
    /// The names of types in the user's files, since the last check.
    named_types: Vec<(Pos, Type)>,
    /// Those that are deprecated, until the function around one is checked.
    deprecated_types: BTreeMap<Pos, &'a ast::Attribute>,
    /// That of the initialiser outside functions that is being analysed.
    outside: Option<Record<'a>>,
    /// Such initialisers that are complete and still to be checked.
    initializers: Vec<(Record<'a>, &'a Expr<'a>)>,
    has_checked_file: bool,
    has_checked_host_instances: bool,
}

fn record<'t, 'a>(tu: &'t mut Tu<'a>, env: Env, pos: Pos) -> Option<&'t mut Record<'a>> {
    match tu.current_function(env) {
        _ if tu.is_system(pos) => None,
        Some(function) => Some(tu.warn.records.entry(function).or_default()),
        None => tu.warn.outside.as_mut(),
    }
}

/// Analyses a variable's initialiser, a member's default or a default argument, which starts at or just after `pos`.
pub(crate) fn initializer<'a>(
    tu: &mut Tu<'a>,
    (env, pos): (Env, Pos),
    analyse: impl FnOnce(&mut Tu<'a>) -> Sem<&'a Expr<'a>>,
) -> Sem<&'a Expr<'a>> {
    let is_wanted = !tu.scopes[env.scope].in_template && !tu.is_system(pos) && tu.warn.checked.insert(pos);
    let outer = std::mem::replace(&mut tu.warn.outside, is_wanted.then(Record::default));
    let value = analyse(tu);
    let record = std::mem::replace(&mut tu.warn.outside, outer);
    tu.warn.initializers.extend(record.zip(value.ok()));
    value
}

#[inline]
pub(crate) fn note_expression<'a>(tu: &mut Tu<'a>, env: Env, syntax: &'a ast::Expr<'a>, operand: Operand<'a>) {
    if let Operand::Expr(typed) = operand
        && let Some(record) = record(tu, env, syntax.span.start)
    {
        record.expressions.push(Written { syntax, typed, is_evaluated: !env.unevaluated });
    }
}

/// The list may be for a candidate that is not chosen.
pub(crate) fn note_braced(tu: &mut Tu, env: Env, element: Pos, to: Type) {
    record(tu, env, element).into_iter().for_each(|record| _ = record.braced.insert((element, to.unqualified())));
}

pub(crate) fn note_variable(
    tu: &mut Tu,
    env: Env,
    id: VariableId,
    specs: &ast::DeclSpecs,
    declarator: &ast::Declarator,
    is_element: bool,
) {
    let Some(pos) = declarator.name.map(|name| name.last.pos).filter(|&pos| !tu.is_system(pos)) else { return };
    if !unused::is_excused(tu, specs.attributes.iter().chain(declarator.attributes)) {
        let declared = Declared { id, name: pos, specifiers: specs.span, scope: env.scope, is_element };
        record(tu, env, pos).into_iter().for_each(|record| record.variables.push(declared));
    }
}

pub(crate) fn note_bindings<'a>(tu: &mut Tu<'a>, env: Env, specs: &ast::DeclSpecs, declared: &ast::InitDeclarator<'a>) {
    if !unused::is_excused(tu, specs.attributes.iter().chain(declared.declarator.attributes)) {
        record(tu, env, specs.span.start).into_iter().for_each(|record| record.bindings.push(declared.bindings));
    }
}

pub(crate) fn note_class(tu: &mut Tu, class: ClassId) {
    tu.warn.classes.push(class);
}

pub(crate) fn note_body(tu: &mut Tu, function: FunctionId, open: Pos) {
    if !tu.is_system(open) {
        tu.warn.defined.push((function, open));
    }
}

/// Checks the device code that has been analysed since the last call.
pub(crate) fn check(tu: &mut Tu) {
    check_bodies(tu);
    std::mem::take(&mut tu.warn.initializers)
        .into_iter()
        .for_each(|(record, value)| check_initializer(tu, record, value));
    for class in std::mem::take(&mut tu.warn.classes) {
        classes::check(tu, class);
    }
    if !std::mem::replace(&mut tu.warn.has_checked_file, true) {
        file::check(tu);
    }
}

fn check_bodies(tu: &mut Tu) {
    marks::find_deprecated_types(tu);
    for (function, open) in std::mem::take(&mut tu.warn.defined) {
        match tu.functions[function].body.filter(|_| crate::reach::is_device_code(tu, function)) {
            Some(body) => check_body(&mut Checker::of_function(tu, function, body, open), function),
            None => tu.warn.defined.push((function, open)),
        }
    }
}

fn check_initializer<'a>(tu: &mut Tu<'a>, record: Record<'a>, value: &'a Expr<'a>) {
    let spans = record.expressions.iter().map(|it| it.syntax.span);
    let Some((start, end)) = spans.clone().map(|it| it.start).min().zip(spans.map(|it| it.end).max()) else { return };
    let initializers = tu.list(&[cxx::Initializer { target: cxx::Subobject::Whole, value }]);
    let body = tu.alloc(cxx::Body { parameters: &[], initializers, statements: &[], name: start, end });
    let c = &mut Checker::new(tu, record, body, ast::Span { start, end });
    flow::check(c);
    check_text(c);
}

fn check_body(c: &mut Checker, function: FunctionId) {
    let usage = flow::check(c);
    unused::variables(c, &usage);
    threads::check(c, &usage);
    declarations::check(c, function);
    copies::elements(c);
    // All instances of a template share its text.
    if c.tu.warn.checked.insert(c.open) {
        let sites = c.tu.function_info[function].sites.iter().map(|site| site.declaration.span);
        let start = sites.filter(|span| span.contains(c.open)).map(|span| span.start).max().unwrap_or(c.open);
        check_text(c);
        unused::aliases(c);
        marks::types(c, start);
        spelling::check(c, start);
    }
}

fn check_text(c: &mut Checker) {
    for index in 0..c.record.expressions.len() {
        as_written(c, c.record.expressions[index]);
    }
}

fn as_written<'a>(c: &mut Checker<'_, 'a>, Written { syntax, typed, is_evaluated }: Written<'a>) {
    use ast::ExprKind as Syntax;
    match syntax.kind {
        _ if !is_evaluated => {}
        Syntax::Number | Syntax::Character | Syntax::String => literals::check(c, syntax, typed),
        Syntax::Path(path) if c.tu.enum_of(typed.ty).is_some() && !typed.is_glvalue() => {
            marks::enumerator(c, path, typed.ty)
        }
        Syntax::Sizeof(_) => sizes::operand(c, syntax),
        Syntax::Binary(sym::SLASH, left, right)
            if matches!((left.kind, right.kind), (Syntax::Sizeof(_), Syntax::Sizeof(_))) =>
        {
            sizes::quotient(c, left, right)
        }
        Syntax::Binary(..) | Syntax::Conditional { .. } => precedence::check(c, syntax, typed),
        Syntax::Cast(_, ty, _) => conversions::qualified_cast(c, ty, typed),
        Syntax::Lambda(lambda) => unused::captures(c, lambda, typed.ty),
        _ => {}
    }
}
