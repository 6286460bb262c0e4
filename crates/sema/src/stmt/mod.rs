//! Statements [stmt]. Each is parsed only when its turn comes, so a template's discarded branch never is.

mod asm;
pub(crate) mod bindings;
pub(crate) mod declaration;
mod entry;
mod jump;
mod loops;
pub(crate) mod range_for;

pub(crate) use loops::loop_body;

use crate::conv::{self, arithmetic};
use crate::errors::{self, parts, recovery};
use crate::prelude::*;
use crate::{attribute, expr, init, parsing, point, verify};
use ast::StmtKind as Syntax;

struct Switch {
    ty: Type,
    /// Otherwise its value has a mistake, and a case may have any type.
    is_typed: bool,
    cases: Vec<(i128, i128)>,
    values: base::HashSet<i128>,
    has_default: bool,
}

/// What jumps may refer to in the function being checked.
#[derive(Default)]
pub(crate) struct Flow {
    loops: u32,
    switches: Vec<Switch>,
    labels: base::HashSet<Name>,
    gotos: Vec<(Name, Pos)>,
    mistakes: recovery::Mistakes,
}

fn function_of(tu: &Tu, env: Env) -> FunctionId {
    tu.current_function(env).expect("statements are checked only in a function")
}

fn flow<'t>(tu: &'t mut Tu, env: Env) -> &'t mut Flow {
    let function = function_of(tu, env);
    tu.function_info[function].flow.get_or_insert_default()
}

pub(crate) fn mistakes<'t>(tu: &'t mut Tu, env: Env) -> &'t mut recovery::Mistakes {
    &mut flow(tu, env).mistakes
}

pub(crate) fn function_body<'a>(tu: &mut Tu<'a>, env: Env, function: FunctionId, open: Pos) -> Sem<&'a [Stmt<'a>]> {
    let statements = with_own_jumps(tu, function, |tu| {
        let statements = block(tu, env, open)?;
        if !mistakes(tu, env).failures.is_empty() {
            tu.errors.remains.insert(function, statements);
        }
        Ok(statements)
    })?;
    if verify::applies(tu, open) { entry::check(tu, statements).map(|()| statements) } else { Ok(statements) }
}

/// Adds the other mistakes of a constructor to one in its member initialisers.
pub(crate) fn after_initializers<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    written: &'a [ast::MemberInitializer<'a>],
    fail: Fail,
    open: Pos,
) -> Fail {
    let span = ast::Span { start: written.first().map_or(open, |first| first.path.span.start), end: open };
    let rest = |tu: &mut Tu<'a>| {
        let parts = || written.iter().flat_map(|it| parts::of_initializer(it.initializer)).collect();
        recovery::from::<()>(tu, env, span, Err(fail), parts).and_then(|_| block(tu, env, open))
    };
    with_own_jumps(tu, function_of(tu, env), rest).err().unwrap_or(fail)
}

/// Checks statements that no jump may enter or leave.
pub(crate) fn with_own_jumps<'a, T>(
    tu: &mut Tu<'a>,
    function: FunctionId,
    check: impl FnOnce(&mut Tu<'a>) -> Sem<T>,
) -> Sem<T> {
    tu.function_info[function].flow = Some(Box::default());
    let checked = check(tu);
    let Flow { gotos, labels, mut mistakes, .. } = *tu.function_info[function].flow.take().unwrap_or_default();
    mistakes.failures.extend(checked.as_ref().err());
    errors::together(tu, &mistakes.failures)?;
    let missing = gotos.into_iter().find(|(label, _)| !labels.contains(label));
    match (checked?, missing) {
        (_, Some((label, pos))) => fail!(tu, pos, "the label {} is not defined", label),
        (checked, None) => Ok(checked),
    }
}

/// The statements between the brace at `open` and its partner, in `env` itself.
fn block<'a>(tu: &mut Tu<'a>, env: Env, open: Pos) -> Sem<&'a [Stmt<'a>]> {
    let (mut pos, close, mut out) = (open + 1, tu.tokens.partners[open as usize], Vec::new());
    let mut result = Ok(());
    // What host code instantiates after a statement that warpcc cannot analyse counts too.
    while pos < close && (result.is_ok() || point::eager::reads_on(tu, env)) {
        match parsing::statement(tu, env.scope, pos) {
            Ok(statement) => {
                result = result.and(check_or_skip(tu, env, statement, &mut out));
                pos = statement.span.end;
            }
            Err(fail) => pos = result.and_then(|()| skip_unreadable(tu, env, pos, fail))?,
        }
    }
    result.map(|()| tu.list(&out))
}

/// The end of a statement that cannot be parsed, if analysis goes on after it.
fn skip_unreadable(tu: &mut Tu, env: Env, start: Pos, fail: Fail) -> Sem<Pos> {
    let (end, _) = parsing::statement_end(tu, env.scope, start).map_err(|_| fail)?;
    recovery::from::<()>(tu, env, ast::Span { start, end }, Err(fail), Vec::new).map(|_| end)
}

fn check_or_skip<'a>(tu: &mut Tu<'a>, env: Env, statement: &'a ast::Stmt<'a>, out: &mut Vec<Stmt<'a>>) -> Sem<()> {
    let before = out.len();
    let checked = check(tu, env, statement, out);
    if recovery::from(tu, env, statement.span, checked, || parts::of_statement(statement))?.is_none() {
        out.truncate(before);
    }
    Ok(())
}

/// The condition of an `if` or a loop. One with a mistake gives way to a constant, so that the body is checked.
fn condition<'a>(tu: &mut Tu<'a>, env: Env, written: ast::Condition<'a>, out: &mut Vec<Stmt<'a>>) -> Sem<&'a Expr<'a>> {
    let test = tested(tu, env, written, out).and_then(|tested| expr::condition(tu, env, tested));
    let test = recover(tu, env, written, test)?;
    Ok(test.unwrap_or_else(|| tu.boolean(true, span_of(written).start)))
}

fn span_of(condition: ast::Condition) -> ast::Span {
    match condition {
        ast::Condition::Expr(value) => value.span,
        ast::Condition::Declaration(declared) => declared.span,
    }
}

fn recover<'a, T>(tu: &mut Tu<'a>, env: Env, condition: ast::Condition<'a>, result: Sem<T>) -> Sem<Option<T>> {
    recovery::from(tu, env, span_of(condition), result, || match condition {
        ast::Condition::Expr(value) => vec![value],
        ast::Condition::Declaration(declared) => parts::of_declaration(declared),
    })
}

/// Those after the block that opens at `tried`. They never run here, but may instantiate something or deduce the result.
pub(crate) fn handlers(tu: &mut Tu, env: Env, tried: Pos) -> Sem<()> {
    let mut start = tu.tokens.partners[tried as usize] + 1;
    while tu.token(start).text == sym::CATCH {
        let open = tu.tokens.partners[start as usize + 1] + 1;
        let handler = |tu: &mut Tu| {
            let env = tu.new_block(env);
            for parameter in parsing::parameters(tu, env.scope, start + 1)?.parameters {
                let (types, _) = crate::types::function::parameter(tu, env, parameter)?;
                if let (Some(name), &[ty]) = (crate::types::function::parameter_name(parameter), &types[..]) {
                    let caught = crate::variable::automatic(tu, env, Some(name), ty, parameter.span.start);
                    crate::lookup::declare(tu, env.scope, name, open, Entity::Variable(caught));
                }
            }
            block(tu, env, open).map(drop)
        };
        if crate::types::placeholder::is_in(tu, tu.signature_of(function_of(tu, env)).result) {
            handler(tu)?;
        } else if point::eager::reads_on(tu, env) {
            _ = crate::reach::quietly(tu, handler);
        }
        start = tu.tokens.partners[open as usize] + 1;
    }
    Ok(())
}

/// GNU's `({ … })`, whose value is that of its last statement.
pub(crate) fn as_expression<'a>(tu: &mut Tu<'a>, env: Env, open: Pos) -> Sem<&'a Expr<'a>> {
    let Some(function) = tu.current_function(env) else {
        return fail!(tu, open, "a statement expression is allowed only in a function");
    };
    // A mem-initializer comes before the body.
    if tu.function_info[function].flow.is_none() {
        return with_own_jumps(tu, function, |tu| as_expression(tu, env, open));
    }
    let env = tu.new_block(env);
    let (mut pos, close, mut out, mut result) = (open + 1, tu.tokens.partners[open as usize], Vec::new(), None);
    while pos < close {
        let statement = parsing::statement(tu, env.scope, pos)?;
        pos = statement.span.end;
        match statement.kind {
            Syntax::Labeled(label, Some(next)) => {
                out.push(Stmt { kind: jump::label(tu, env, label, statement.span.start)?, pos: statement.span.start });
                pos = next;
            }
            Syntax::Expr(last) if pos == close => {
                let value = expr::value(tu, env, last)?;
                let ty = tu.decayed(value.ty);
                result = Some(if ty.is_void() { value } else { init::copy(tu, env, ty, value.into())? });
            }
            _ => check(tu, env, statement, &mut out)?,
        }
    }
    Ok(tu.prvalue(ExprKind::Statements(tu.list(&out), result), result.map_or(Type::VOID, |value| value.ty), open))
}

fn as_one<'a>(tu: &Tu<'a>, statements: &[Stmt<'a>], pos: Pos) -> Stmt<'a> {
    match statements {
        [only] if !matches!(only.kind, StmtKind::Declare(_)) => *only,
        _ => Stmt { kind: StmtKind::Block(tu.list(statements)), pos },
    }
}

/// The statement at `pos`, in a block of its own.
fn substatement<'a>(tu: &mut Tu<'a>, env: Env, pos: Pos) -> Sem<&'a Stmt<'a>> {
    let (statement, mut out) = (parsing::statement(tu, env.scope, pos)?, Vec::new());
    let env =
        if matches!(statement.kind, Syntax::Declaration(_) | Syntax::Labeled(..)) { tu.new_block(env) } else { env };
    tu.nested(pos, |tu| check_or_skip(tu, env, statement, &mut out))?;
    Ok(tu.alloc(as_one(tu, &out, pos)))
}

fn discarded<'a>(tu: &mut Tu<'a>, env: Env, syntax: &'a ast::Expr<'a>) -> Sem<&'a Expr<'a>> {
    expr::value(tu, env, syntax).map(|value| tu.discarded(value))
}

fn check<'a>(tu: &mut Tu<'a>, env: Env, statement: &'a ast::Stmt<'a>, out: &mut Vec<Stmt<'a>>) -> Sem<()> {
    let pos = statement.span.start;
    let kind = match statement.kind {
        Syntax::Empty
            if flow(tu, env).switches.is_empty()
                && attribute::find(tu, statement.attributes, "fallthrough").is_some() =>
        {
            return fail!(tu, pos, "'fallthrough' is allowed only in a switch");
        }
        Syntax::Empty => return Ok(()),
        Syntax::LocalLabels => {
            jump::declare_local_labels(tu, env, statement.span);
            return Ok(());
        }
        Syntax::Declaration(declared) => return declaration::check(tu, env, declared, out),
        Syntax::Labeled(label, next) => return labeled(tu, env, label, next, pos, out),
        Syntax::Expr(value) => StmtKind::Expr(discarded(tu, env, value)?),
        Syntax::Block(open) | Syntax::Try(open) => {
            let (outer, env) = (env, tu.new_block(env));
            let statements = tu.nested(pos, |tu| block(tu, env, open))?;
            if matches!(statement.kind, Syntax::Try(_)) {
                handlers(tu, outer, open)?;
                tried(tu, statements, pos).kind
            } else {
                StmtKind::Block(statements)
            }
        }
        Syntax::IfConsteval { negated, then, otherwise } => {
            let empty = tu.alloc(Stmt { kind: StmtKind::Block(&[]), pos });
            let (then, otherwise) =
                (substatement(tu, env, then)?, otherwise.map_or(Ok(empty), |pos| substatement(tu, env, pos))?);
            if negated { StmtKind::IfConsteval(otherwise, then) } else { StmtKind::IfConsteval(then, otherwise) }
        }
        Syntax::If { .. }
        | Syntax::Switch { .. }
        | Syntax::While { .. }
        | Syntax::Do { .. }
        | Syntax::For { .. }
        | Syntax::RangeFor { .. } => scoped(tu, env, statement)?.kind,
        Syntax::Break if flow(tu, env).loops > 0 || !flow(tu, env).switches.is_empty() => StmtKind::Break,
        Syntax::Continue if flow(tu, env).loops > 0 => StmtKind::Continue,
        Syntax::Break | Syntax::Continue => return fail!(tu, pos, "there is no loop to leave here"),
        Syntax::Return(value) => jump::return_statement(tu, env, value, pos)?,
        Syntax::Goto(label) => {
            let label = jump::label_name(tu, env, label, pos);
            flow(tu, env).gotos.push((label, pos));
            StmtKind::Goto(label)
        }
        Syntax::Asm(syntax) => asm::check(tu, env, syntax)?,
        Syntax::ComputedGoto(_) => return unsupported!(tu, pos, "a computed goto is not supported in device code"),
        Syntax::CoReturn(_) => return unsupported!(tu, pos, "coroutines are not supported in device code"),
    };
    out.push(Stmt { kind, pos });
    Ok(())
}

/// A try-block. Nothing is thrown in constant evaluation or on a device, so its handlers never run, but only a library
/// may have one in device code.
pub(crate) fn tried<'a>(tu: &Tu<'a>, statements: &'a [Stmt<'a>], pos: Pos) -> Stmt<'a> {
    let block = Stmt { kind: StmtKind::Block(statements), pos };
    let refusal = Stmt { kind: StmtKind::Expr(tu.prvalue(ExprKind::HostOnly("exceptions"), Type::VOID, pos)), pos };
    if tu.is_system(pos) {
        block
    } else {
        Stmt { kind: StmtKind::IfConsteval(tu.alloc(block), tu.alloc(refusal)), pos }
    }
}

/// Outside templates a discarded statement has to be valid too, but it deduces no return type [stmt.if].
fn check_discarded(tu: &mut Tu, env: Env, pos: Pos) -> Sem<()> {
    let function = function_of(tu, env);
    if crate::function::placeholder_result(tu, function).is_some()
        || tu.scopes[env.scope].in_template
        || !verify::applies(tu, pos)
    {
        Ok(())
    } else {
        substatement(tu, env, pos).map(drop)
    }
}

/// A selection or iteration statement, with what its init-statement and condition declare.
fn scoped<'a>(tu: &mut Tu<'a>, env: Env, statement: &'a ast::Stmt<'a>) -> Sem<Stmt<'a>> {
    let (pos, mut out) = (statement.span.start, Vec::new());
    let (init, declares) = match statement.kind {
        Syntax::If { init, condition, .. } | Syntax::Switch { init, condition, .. } => {
            (init, matches!(condition, ast::Condition::Declaration(_)))
        }
        Syntax::For { init, .. } | Syntax::RangeFor { init, .. } => (init, true),
        _ => (None, true),
    };
    let env = if declares || init.is_some() { tu.new_block(env) } else { env };
    init.map_or(Ok(()), |init| check_or_skip(tu, env, init, &mut out))?;
    let kind = match statement.kind {
        Syntax::If { constexpr: true, condition, then, otherwise, .. } => {
            let tested = tested(tu, env.unevaluated(), condition, &mut out)?;
            let tested = expr::condition(tu, env, tested)?;
            let (taken, discarded) = if expr::integer_value(tu, env, tested.into())? != 0 {
                (Some(then), otherwise)
            } else {
                (otherwise, Some(then))
            };
            discarded.map_or(Ok(()), |discarded| check_discarded(tu, env, discarded))?;
            taken.map_or(Ok(StmtKind::Block(&[])), |taken| substatement(tu, env, taken).map(|taken| taken.kind))?
        }
        Syntax::If { condition: written, then, otherwise, .. } => StmtKind::If(
            condition(tu, env, written, &mut out)?,
            substatement(tu, env, then)?,
            otherwise.map(|pos| substatement(tu, env, pos)).transpose()?,
        ),
        Syntax::Switch { condition, body, .. } => {
            let value = tested(tu, env, condition, &mut out).and_then(|tested| switched_value(tu, env, tested));
            let value = recover(tu, env, condition, value)?;
            switch(tu, env, value, body)?
        }
        Syntax::RangeFor { variable, range, body, .. } => {
            let unroll = loops::unroll(tu, env, pos)?;
            range_for::check(tu, env, variable, range, body, unroll, pos, &mut out)?;
            return Ok(as_one(tu, &out, pos));
        }
        _ => loops::check(tu, env, statement)?,
    };
    let bodies = match kind {
        _ if !declares && init.is_none() || matches!(statement.kind, Syntax::If { constexpr: true, .. }) => {
            [None, None]
        }
        StmtKind::If(_, then, otherwise) => [Some(then), otherwise],
        StmtKind::Loop(&cxx::Loop { body, .. }) | StmtKind::Switch { body, .. } => [Some(body), None],
        _ => [None, None],
    };
    bodies.into_iter().flatten().try_for_each(|body| verify::block::body_names(tu, env.scope, body))?;
    out.push(Stmt { kind, pos });
    Ok(as_one(tu, &out, pos))
}

/// A condition's value, after the declaration that it may be.
fn tested<'a>(tu: &mut Tu<'a>, env: Env, condition: ast::Condition<'a>, out: &mut Vec<Stmt<'a>>) -> Sem<&'a Expr<'a>> {
    let declared = match condition {
        ast::Condition::Expr(value) => return expr::value(tu, env, value),
        ast::Condition::Declaration(declared) => declared,
    };
    let first = out.len();
    declaration::check(tu, Env::at(env.scope), declared, out)?;
    match out.get(first) {
        Some(&Stmt { kind: StmtKind::Declare(variable), pos }) => Ok(tu.variable_expr(variable, pos)),
        _ => fail!(tu, declared.span.start, "a condition has to declare a variable"),
    }
}

fn switched_value<'a>(tu: &mut Tu<'a>, env: Env, tested: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    let value = conv::user::contextually(tu, env, tested, |tu, ty| tu.int_format(ty).is_some())?;
    let value = arithmetic::promote(tu, value);
    if tu.int_format(value.ty).is_none() {
        return fail!(tu, value.pos, "a switch needs an integer, not {}", value.ty);
    }
    Ok(value)
}

/// There is no value if that has a mistake.
fn switch<'a>(tu: &mut Tu<'a>, env: Env, value: Option<&'a Expr<'a>>, body: Pos) -> Sem<StmtKind<'a>> {
    let (is_typed, value) = (value.is_some(), value.unwrap_or_else(|| tu.int(0, Type::LONG_LONG, body)));
    flow(tu, env).switches.push(Switch {
        ty: value.ty,
        is_typed,
        cases: Vec::new(),
        values: Default::default(),
        has_default: false,
    });
    let body = substatement(tu, env, body)?;
    let (cases, has_default) =
        flow(tu, env).switches.pop().map_or((Vec::new(), false), |switch| (switch.cases, switch.has_default));
    verify::block::case_ranges(tu, &cases, value.pos)?;
    Ok(StmtKind::Switch { value, cases: tu.list(&cases), has_default, body })
}

fn labeled<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    label: ast::Label<'a>,
    next: Option<Pos>,
    pos: Pos,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    let (mut label, mut next, mut pos) = (label, next, pos);
    loop {
        out.push(Stmt { kind: jump::label(tu, env, label, pos)?, pos });
        let Some(at) = next else { return Ok(()) };
        match parsing::statement(tu, env.scope, at)? {
            &ast::Stmt { kind: Syntax::Labeled(inner, after), .. } => (label, next, pos) = (inner, after, at),
            statement => return check(tu, env, statement, out),
        }
    }
}
