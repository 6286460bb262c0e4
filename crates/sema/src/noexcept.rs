//! Exception specifications [except.spec]. Device code throws nothing, but templates ask.

use crate::memo::Boundary;
use crate::prelude::*;
use crate::{class, expr, function, point, special};
use cxx::Callee;

pub(crate) fn of_function(tu: &mut Tu, function: FunctionId) -> Sem<bool> {
    let pos = tu.functions[function].pos;
    tu.memoized(
        Boundary::Instantiation,
        function,
        pos,
        |tu| &mut tu.function_info[function].noexcept,
        |tu| {
            let written = tu.function_info[function].sites.first().and_then(|site| site.function());
            match written.map_or(ast::Noexcept::Absent, |declarator| declarator.noexcept) {
                ast::Noexcept::Always => Ok(true),
                ast::Noexcept::If(condition) => {
                    let point = point::of_body(tu, tu.function_info[function].scope, condition.span.start);
                    point::declaring(tu, point, |tu| {
                        function::parameter_scope(tu, function)
                            .and_then(|env| expr::boolean_constant(tu, env, condition))
                    })
                }
                ast::Noexcept::Absent => implied(tu, function, pos),
            }
        },
    )
}

fn implied(tu: &mut Tu, function: FunctionId, pos: Pos) -> Sem<bool> {
    let cxx::Function { name, flags, .. } = tu.functions[function];
    if let (sym::DESTRUCTOR, Some(class)) = (name, tu.class_of_method(function)) {
        let fields = if tu.classes[class].is_union { &[] } else { class::fields(tu, class, pos)? };
        let bases = tu.classes[class].bases.iter().map(|base| tu.classes[base.class].ty);
        let types: Vec<Type> = bases.chain(fields.iter().map(|&field| tu.fields[field].ty)).collect();
        return all(tu, types, |tu, ty| of_destruction(tu, ty, pos));
    }
    if !flags.contains(FunctionFlags::DEFAULTED) && tu.function_info[function].inherited.is_none() {
        return Ok(matches!(name, sym::OP_DELETE | sym::OP_DELETE_ARRAY)
            || name == sym::CONVERSION && flags.contains(FunctionFlags::LAMBDA));
    }
    if special::is_trivial(tu, function)? && !special::may_throw_trivially(tu, function)?
        || function::is_deleted(tu, function)?
    {
        return Ok(true);
    }
    let Some(body) = function::body(tu, function)? else { return Ok(false) };
    Ok(all(tu, body.initializers, |tu, initializer| of_evaluation(tu, initializer.value))?
        && all(tu, body.statements, of_statement)?)
}

fn all<'a, T>(
    tu: &mut Tu<'a>,
    items: impl IntoIterator<Item = T>,
    holds: impl Fn(&mut Tu<'a>, T) -> Sem<bool>,
) -> Sem<bool> {
    items.into_iter().try_fold(true, |all, item| Ok(all && holds(tu, item)?))
}

fn of_destruction(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<bool> {
    let Some(class) = tu.class_of(tu.innermost_element(ty)) else { return Ok(true) };
    let destructor = special::destructor_of(tu, class, pos)?;
    of_function(tu, destructor)
}

/// Evaluating the expression, and destroying its result if that is a prvalue.
pub(crate) fn of_expr<'a>(tu: &mut Tu<'a>, expr: &'a Expr<'a>) -> Sem<bool> {
    Ok(of_evaluation(tu, expr)? && (expr.is_glvalue() || of_destruction(tu, expr.ty, expr.pos)?))
}

fn of_statement<'a>(tu: &mut Tu<'a>, statement: &'a Stmt<'a>) -> Sem<bool> {
    match statement.kind {
        StmtKind::Expr(value) | StmtKind::Return(Some(value)) => of_expr(tu, value),
        StmtKind::Declare(variable) => all(tu, tu.variables[variable].initializer, of_expr),
        StmtKind::Block(statements) => all(tu, statements, of_statement),
        StmtKind::If(condition, then, otherwise) => {
            Ok(of_expr(tu, condition)? && all(tu, otherwise.into_iter().chain([then]), of_statement)?)
        }
        StmtKind::Loop(repeated) => {
            Ok(all(tu, repeated.condition.into_iter().chain(repeated.step), of_expr)?
                && of_statement(tu, repeated.body)?)
        }
        StmtKind::Switch { value, body, .. } => Ok(of_expr(tu, value)? && of_statement(tu, body)?),
        _ => Ok(true),
    }
}

fn of_callee<'a>(tu: &mut Tu<'a>, callee: Callee<'a>) -> Sem<bool> {
    let pointer = match callee {
        Callee::Direct(function) | Callee::Virtual(function) => return of_function(tu, function),
        Callee::Pointer(pointer) | Callee::Member(pointer) => pointer,
    };
    let (TypeKind::Pointer(ty) | TypeKind::MemberPointer { member: ty, .. }) = tu.kind(pointer.ty) else {
        return Ok(false);
    };
    Ok(tu.signature(ty).is_some_and(|signature| signature.noexcept) && of_evaluation(tu, pointer)?)
}

fn of_evaluation<'a>(tu: &mut Tu<'a>, expr: &'a Expr<'a>) -> Sem<bool> {
    use ExprKind::*;
    let each = |tu: &mut Tu<'a>, operands: &[&'a Expr<'a>]| all(tu, operands.iter().copied(), of_evaluation);
    let passed = |tu: &mut Tu<'a>, arguments: &[&'a Expr<'a>]| all(tu, arguments.iter().copied(), of_expr);
    match expr.kind {
        Throw | Launch { .. } => Ok(false),
        MemberDefault(inner) | ArrayLoop { element: inner, .. } => of_evaluation(tu, inner),
        Aggregate(operands) | Builtin(&cxx::BuiltinCall { arguments: operands, .. }) => each(tu, operands),
        Array { elements, filler } => Ok(each(tu, elements)? && each(tu, filler.as_slice())?),
        Temporary(temporary) => of_expr(tu, temporary.initializer),
        Let(variable, value) => Ok(all(tu, tu.variables[variable].initializer, of_expr)? && of_evaluation(tu, value)?),
        Statements(statements, value) => Ok(all(tu, statements, of_statement)? && each(tu, value.as_slice())?),
        Call(call) => {
            Ok(of_callee(tu, call.callee)? && each(tu, call.object.as_slice())? && passed(tu, call.arguments)?)
        }
        Construct { constructor, arguments, .. } => Ok(of_function(tu, constructor)? && passed(tu, arguments)?),
        New(new) => Ok(of_function(tu, new.allocator)?
            && passed(tu, new.arguments)?
            && each(tu, new.count.as_slice())?
            && of_evaluation(tu, new.initializer)?),
        Delete(delete) => Ok(of_function(tu, delete.deallocator)?
            && of_evaluation(tu, delete.pointer)?
            && of_destruction(tu, tu.pointee(delete.pointer.ty).unwrap_or(Type::VOID), expr.pos)?),
        other => each(tu, &other.operands()),
    }
}
