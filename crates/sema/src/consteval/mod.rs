//! Constant evaluation: an interpreter of typed trees. [expr.const]

mod arithmetic;
mod bit_cast;
mod builtin;
mod call;
mod constant;
mod expression;
mod heap;
mod initialize;
mod machine;
mod memory;
mod pointer;
mod statement;
mod strings;
mod value;

use crate::problem::Probe;
use crate::{Fail, Sem, Tu, point, variable};
use base::HashMap;
use cxx::*;
use machine::{Machine, Rules, Stop};
use smallvec::SmallVec;
use syntax::Pos;
use value::{Paths, Value};

/// Within this distance, a second position would tell the reader nothing.
const NEARBY_TOKENS: Pos = 16;

#[derive(Default)]
pub struct State<'a> {
    paths: Paths<'a>,
    /// `None` if the variable is not constant, or while that is being found out.
    variables: HashMap<VariableId, Option<Value<'a>>>,
    /// Calls from integers to an integer.
    calls: HashMap<(FunctionId, SmallVec<[i128; 2]>), i128>,
    holds_data: HashMap<ClassId, bool>,
    parameter_objects: HashMap<(Type, ConstId), VariableId>,
}

/// A prvalue's value or a glvalue's address, as a manifestly constant-evaluated expression.
pub fn evaluate<'a>(tu: &mut Tu<'a>, expr: &'a Expr<'a>) -> Sem<Const<'a>> {
    if let ExprKind::Constant(&value) = expr.kind {
        return Ok(value);
    }
    let mut machine = Machine::new(tu, Rules::Strict, expr.pos);
    let result = machine.constant_of(expr);
    let at = machine.pos;
    result.or_else(|stop| report(tu, stop, expr.pos, at))
}

/// Like [`evaluate`], for an expression that need not be constant.
pub fn try_evaluate<'a>(tu: &mut Tu<'a>, expr: &'a Expr<'a>) -> Sem<Option<Const<'a>>> {
    Stop::optional(Machine::new(tu, Rules::Strict, expr.pos).constant_of(expr))
}

/// The value that the expression would have at run time, if a little work finds it.
pub fn speculate<'a>(tu: &mut Tu<'a>, expr: &'a Expr<'a>) -> Sem<Option<Const<'a>>> {
    let mut machine = Machine::new(tu, Rules::Strict, expr.pos);
    machine.is_speculative = true;
    Stop::optional(machine.constant_of(expr))
}

/// Like [`speculate`], for a prvalue of integral type.
pub fn known_integer<'a>(tu: &mut Tu<'a>, expr: &'a Expr<'a>) -> Sem<Option<i128>> {
    Ok(if let Some(Const::Int(value)) = speculate(tu, expr)? { Some(value) } else { None })
}

/// The value that a variable is initialised to, or a reference's address, if that is known before the program runs.
pub fn variable_value<'a>(tu: &mut Tu<'a>, id: VariableId) -> Sem<Option<Const<'a>>> {
    if tu.variables[id].value.is_some() || tu.consteval.variables.contains_key(&id) {
        return Ok(tu.variables[id].value);
    }
    // The initialiser itself may be asking.
    let Some(initializer) = variable::initializer(tu, id).probe()?.flatten() else { return Ok(None) };
    tu.consteval.variables.insert(id, None);
    let rules = rules_for(tu, id);
    let compute = |tu: &mut Tu<'a>| {
        Stop::optional(Machine::new(tu, rules, initializer.pos).constant_initializer(id, initializer))
    };
    let value = match tu.variable_info[id].site {
        Some(site) => point::declaring(tu, point::of_site(tu, site), compute),
        None => compute(tu),
    };
    tu.consteval.variables.remove(&id);
    match value? {
        None => drop(tu.consteval.variables.insert(id, None)),
        value => tu.variables[id].value = value,
    }
    Ok(tu.variables[id].value)
}

/// The value of a `constexpr` or `constinit` variable, or why it has none.
pub fn required_value<'a>(tu: &mut Tu<'a>, id: VariableId) -> Sem<Const<'a>> {
    if let Some(value) = variable_value(tu, id)? {
        return Ok(value);
    }
    let Some(initializer) = variable::initializer(tu, id)? else {
        return fail!(tu, tu.variables[id].pos, "{} needs an initialiser", id);
    };
    let rules = rules_for(tu, id);
    let mut machine = Machine::new(tu, rules, initializer.pos);
    let result = machine.constant_initializer(id, initializer);
    let at = machine.pos;
    result.or_else(|stop| report(tu, stop, initializer.pos, at))
}

/// Whether a variable is usable in constant expressions.
pub fn is_usable(tu: &mut Tu, id: VariableId) -> Sem<bool> {
    Ok(is_potentially_constant(tu, id) && variable_value(tu, id)?.is_some())
}

/// The object that a template parameter of class type names.
pub fn parameter_object<'a>(tu: &mut Tu<'a>, ty: Type, value: Const<'a>) -> VariableId {
    let ty = ty.with(Qualifiers::CONST);
    let key = (ty, tu.intern_const(value));
    if let Some(&known) = tu.consteval.parameter_objects.get(&key) {
        return known;
    }
    let pos = tu.class_of(ty).map_or(0, |class| tu.classes[class].pos);
    let id = unnamed_object(tu, ty, Storage::Static, pos);
    tu.variables[id].value = Some(value);
    tu.consteval.parameter_objects.insert(key, id);
    id
}

fn unnamed_object(tu: &mut Tu, ty: Type, storage: Storage, pos: Pos) -> VariableId {
    let name = tu.session.names.intern(&format!("__object_{}", tu.variables.len()));
    let id = variable::create(tu, Some(name), Parent::Namespace(NamespaceId::GLOBAL), ty, storage, pos);
    tu.variables[id].flags.set(VariableFlags::CONSTEXPR, ty.is_const());
    id
}

fn is_potentially_constant(program: &Program, id: VariableId) -> bool {
    let Variable { ty, flags, .. } = program.variables[id];
    let is_constant_integer = ty.is_const() && program.int_format(ty).is_some();
    !ty.is_volatile()
        && !flags.contains(VariableFlags::PARAMETER)
        && (flags.contains(VariableFlags::CONSTEXPR) || is_constant_integer || program.is_reference(ty))
}

fn rules_for(program: &Program, id: VariableId) -> Rules {
    let variable = &program.variables[id];
    let is_run_time_data = variable.storage != Storage::Automatic
        && !variable.flags.contains(VariableFlags::CONSTEXPR)
        && (variable.storage != Storage::Static || !is_potentially_constant(program, id));
    if is_run_time_data { Rules::StaticData } else { Rules::Strict }
}

/// `pos` is the whole expression's, and `at` is where evaluation stopped.
fn report<T>(tu: &mut Tu, stop: Stop, pos: Pos, at: Pos) -> Sem<T> {
    let problem = match stop {
        Stop::Failed(failure) => return Err(failure),
        Stop::Limit(what) => return over_limit!(tu, pos, "constant evaluation exceeds the limit on {}", what),
        Stop::Refused(reason) => problem!(tu, pos, "not a constant expression: {}", reason),
        Stop::Variable(id) => problem!(tu, pos, "not a constant expression: the value of {} is not constant", id),
        Stop::Function(id, reason) => problem!(tu, pos, "not a constant expression: {} {}", id, reason),
    };
    if at.abs_diff(pos) > NEARBY_TOKENS {
        let note = problem!(tu, at, "evaluation stops here");
        tu.problems[problem].notes = tu.list(&[note]);
    }
    Err(Fail::IllFormed(problem))
}
