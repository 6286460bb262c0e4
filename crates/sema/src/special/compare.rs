//! Defaulted comparisons [class.compare], and the built-in three-way comparison [expr.spaceship].

use super::declare::IMPLICIT;
use super::{at, direct_parts, select};
use crate::lookup::{self, Want, home, member};
use crate::prelude::*;
use crate::stmt::range_for::Counter;
use crate::types::{self, placeholder};
use crate::{expr, function, init, variable};
use cxx::CompareOp;

/// From the weakest.
const CATEGORIES: [&str; 3] = ["partial_ordering", "weak_ordering", "strong_ordering"];

/// The `operator==` that each defaulted `operator<=>` brings, if the class declares none.
pub(crate) fn implied_equality<'a>(tu: &mut Tu<'a>, class: ClassId, as_friend: bool) -> Sem<&'a [Overload]> {
    let Some(definition) = tu.class_info[class].definition else { return Ok(&[]) };
    let outline = definition.outline;
    let orderings = if as_friend { &outline.friends } else { &outline.names }.get(sym::OP_SPACESHIP);
    if orderings.is_empty() || !outline.names.get(sym::OP_EQ).is_empty() || !outline.friends.get(sym::OP_EQ).is_empty()
    {
        return Ok(&[]);
    }
    if let Some(known) = tu.class_info[class].special.equalities[usize::from(as_friend)] {
        return Ok(known);
    }
    let mut overloads = Vec::new();
    for entry in orderings.iter().filter(|entry| outline.items[entry.item].flags.contains(ItemFlags::DEFAULTED)) {
        let declared = home::declare(tu, definition.scope, entry, entry.pos)?;
        let Some(Entity::Functions(&[Overload { callable: Callable::Function(ordering), .. }])) = declared else {
            continue;
        };
        if !function::is_satisfied(tu, ordering)? {
            continue;
        }
        let cxx::Function { parent, ty, kind, access, pos, .. } = tu.functions[ordering];
        let ty = types::function::changed(tu, ty, |signature| Signature { result: Type::BOOL, ..signature });
        let equality = function::synthesize(tu, sym::OP_EQ, parent, ty, kind, IMPLICIT, definition.scope, pos);
        overloads.push(Overload {
            pos: 0,
            callable: Callable::Function(equality),
            home: Some(class).filter(|_| !as_friend),
            access,
        });
    }
    let overloads = tu.list(&overloads);
    Ok(tu.class_info[class].special.equalities[usize::from(as_friend)].insert(overloads))
}

pub(super) fn is_viable(tu: &mut Tu, function: FunctionId) -> Sem<bool> {
    let env = function::body_env(tu, function, tu.function_info[function].scope).unevaluated();
    let parameters = variable::parameters(tu, function);
    Ok(body(tu, env, function, parameters).probe()?.is_some())
}

/// Also settles a deduced return type.
pub(super) fn body<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    function: FunctionId,
    parameters: &[VariableId],
) -> Sem<&'a [Stmt<'a>]> {
    let cxx::Function { name, pos, .. } = tu.functions[function];
    let (left, right) = match (parameters, tu.scopes[env.scope].this) {
        (&[left, right], _) => (tu.variable_expr(left, pos), tu.variable_expr(right, pos)),
        (&[right], Some(object)) => (tu.this_object(object, pos), tu.variable_expr(right, pos)),
        _ => return fatal!(tu, pos, "{} cannot be defaulted", function),
    };
    let Some(class) = tu.class_of(left.ty) else { return fatal!(tu, pos, "{} cannot be defaulted", function) };
    let mut comparison = Comparison { env, pos, result: tu.signature_of(function).result };
    if !matches!(name, sym::OP_EQ | sym::OP_SPACESHIP) {
        let answer = comparison.secondary(tu, name, left, right)?;
        return Ok(tu.list(&[comparison.returning(answer)]));
    }
    let mut pairs = Vec::new();
    for (part, ty) in direct_parts(tu, class)? {
        if tu.is_reference(ty) || tu.classes[class].is_union {
            return fail!(tu, pos, "a reference or a member of a union cannot be compared by default");
        }
        pairs.push((select(tu, left, class, part)?, select(tu, right, class, part)?));
    }
    if placeholder::is_in(tu, comparison.result) {
        comparison.result = comparison.common_category(tu, &pairs)?;
        function::set_result(tu, function, comparison.result);
    }
    let mut statements =
        pairs.into_iter().map(|(left, right)| comparison.step(tu, left, right)).collect::<Sem<Vec<_>>>()?;
    let equal =
        if name == sym::OP_EQ { tu.boolean(true, pos) } else { outcome(tu, comparison.result, "equivalent", pos)? };
    statements.push(comparison.returning(equal));
    Ok(tu.list(&statements))
}

#[derive(Clone, Copy)]
struct Comparison {
    env: Env,
    pos: Pos,
    result: Type,
}

impl Comparison {
    fn apply<'a>(self, tu: &mut Tu<'a>, operator: Name, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        expr::operator::binary(tu, self.env, operator, left.into(), right.into(), at(self.pos))
    }

    fn test<'a>(self, tu: &mut Tu<'a>, operator: Name, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        let answer = self.apply(tu, operator, left, right)?;
        expr::condition(tu, self.env, answer)
    }

    fn differ<'a>(self, tu: &mut Tu<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        let equal = self.test(tu, sym::EQ, left, right)?;
        Ok(tu.prvalue(ExprKind::Unary(cxx::UnaryOp::Not, equal), Type::BOOL, self.pos))
    }

    /// Calls one of the functions such as `std::is_lt`.
    fn examine<'a>(self, tu: &mut Tu<'a>, name: &str, order: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        expr::call::by_adl(tu, self.env, tu.intern(name), None, &[order.into()], self.pos)
    }

    fn returning<'a>(self, value: &'a Expr<'a>) -> Stmt<'a> {
        Stmt { kind: StmtKind::Return(Some(value)), pos: self.pos }
    }

    fn returning_if<'a>(self, tu: &Tu<'a>, condition: &'a Expr<'a>, value: &'a Expr<'a>) -> Stmt<'a> {
        Stmt { kind: StmtKind::If(condition, tu.alloc(self.returning(value)), None), pos: self.pos }
    }

    fn secondary<'a>(self, tu: &mut Tu<'a>, name: Name, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        let test = match name {
            sym::OP_NE => return self.differ(tu, left, right),
            sym::OP_LT => "is_lt",
            sym::OP_LE => "is_lteq",
            sym::OP_GT => "is_gt",
            sym::OP_GE => "is_gteq",
            _ => return fatal!(tu, self.pos, "{} cannot be defaulted", name),
        };
        let order = self.apply(tu, sym::SPACESHIP, left, right)?;
        self.examine(tu, test, order)
    }

    fn common_category<'a>(self, tu: &mut Tu<'a>, pairs: &[(&'a Expr<'a>, &'a Expr<'a>)]) -> Sem<Type> {
        let categories = CATEGORIES.iter().map(|name| category(tu, name, self.pos)).collect::<Sem<Vec<_>>>()?;
        let mut weakest = categories.len() - 1;
        for &(part, _) in pairs {
            let element = tu.lvalue(part.kind, tu.innermost_element(part.ty), self.pos);
            let ty = self.apply(tu, sym::SPACESHIP, element, element)?.ty.unqualified();
            match categories.iter().position(|&category| category == ty) {
                Some(strength) => weakest = weakest.min(strength),
                None => return fail!(tu, self.pos, "{} is not a comparison category", ty),
            }
        }
        Ok(categories[weakest])
    }

    /// Returns if the two parts differ.
    fn step<'a>(self, tu: &mut Tu<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Sem<Stmt<'a>> {
        let Comparison { env, pos, result } = self;
        if let TypeKind::Array(_, length) = tu.kind(left.ty) {
            let counter = Counter::new(tu, env, pos);
            let (left, right) = (counter.element(tu, left), counter.element(tu, right));
            let body = self.step(tu, left, right)?;
            return Ok(counter.up_to(tu, length.unwrap_or(0), body, cxx::Unroll::Unspecified));
        }
        if result == Type::BOOL {
            let differ = self.differ(tu, left, right)?;
            return Ok(self.returning_if(tu, differ, tu.boolean(false, pos)));
        }
        let Some(order) = self.apply(tu, sym::SPACESHIP, left, right).probe()? else {
            return self.synthesized(tu, left, right);
        };
        let order = init::direct(tu, env, result, &[order.into()], pos)?;
        let order = variable::local(tu, env, None, result, order, pos);
        let named = tu.variable_expr(order, pos);
        let (differ, value) = (self.examine(tu, "is_neq", named)?, init::copy(tu, env, result, named.into())?);
        let statements = [Stmt { kind: StmtKind::Declare(order), pos }, self.returning_if(tu, differ, value)];
        Ok(Stmt { kind: StmtKind::Block(tu.list(&statements)), pos })
    }

    /// For a type that has only `==` and `<` [class.spaceship].
    fn synthesized<'a>(self, tu: &mut Tu<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Sem<Stmt<'a>> {
        let mut order = outcome(tu, self.result, "greater", self.pos)?;
        if let Some(unordered) = outcome(tu, self.result, "unordered", self.pos).probe()? {
            let is_greater = self.test(tu, sym::LT, right, left)?;
            order = tu.prvalue(ExprKind::Conditional(is_greater, order, unordered), order.ty, self.pos);
        }
        let is_less = self.test(tu, sym::LT, left, right)?;
        let (differ, order) = (self.differ(tu, left, right)?, either(tu, is_less, "less", order)?);
        Ok(self.returning_if(tu, differ, order))
    }
}

fn category(tu: &mut Tu, name: &'static str, pos: Pos) -> Sem<Type> {
    match lookup::in_std(tu, name)? {
        Some(Entity::Type(ty)) => Ok(ty),
        _ => fatal!(tu, pos, "'<=>' needs 'std::{}': include <compare>", name),
    }
}

/// A copy of the category's static member `name`.
fn outcome<'a>(tu: &mut Tu<'a>, category: Type, name: &str, pos: Pos) -> Sem<&'a Expr<'a>> {
    let found =
        tu.class_of(category).map(|class| member::find(tu, class, tu.intern(name), pos, Want::Any)).transpose()?;
    match found.flatten().map(|member| member.entity) {
        Some(Entity::Variable(variable)) => {
            Ok(tu.prvalue(ExprKind::Load(tu.variable_expr(variable, pos)), category.unqualified(), pos))
        }
        _ => fail!(tu, pos, "{} is not a comparison category", category),
    }
}

fn either<'a>(tu: &mut Tu<'a>, condition: &'a Expr<'a>, name: &str, otherwise: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    let then = outcome(tu, otherwise.ty, name, otherwise.pos)?;
    Ok(tu.prvalue(ExprKind::Conditional(condition, then, otherwise), otherwise.ty, otherwise.pos))
}

/// `left <=> right` on two prvalues of one scalar type.
pub(crate) fn three_way<'a>(tu: &mut Tu<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>, pos: Pos) -> Sem<&'a Expr<'a>> {
    let is_partial = tu.is_floating(left.ty);
    let ty = category(tu, if is_partial { "partial_ordering" } else { "strong_ordering" }, pos)?;
    let operands = [left, right].map(|value| variable::local(tu, Env::at(ScopeId::GLOBAL), None, value.ty, value, pos));
    let [left, right] = operands.map(|operand| tu.rvalue(tu.variable_expr(operand, pos)));
    let mut order = outcome(tu, ty, if is_partial { "unordered" } else { "greater" }, pos)?;
    let tests = [(CompareOp::Greater, "greater"), (CompareOp::Equal, "equivalent"), (CompareOp::Less, "less")];
    for &(op, name) in &tests[usize::from(!is_partial)..] {
        order = either(tu, tu.prvalue(ExprKind::Compare(op, left, right), Type::BOOL, pos), name, order)?;
    }
    Ok(operands.into_iter().rfold(order, |order, operand| tu.prvalue(ExprKind::Let(operand, order), ty, pos)))
}
