//! Dependent expressions as g++ mangles them (Itanium ABI, section 5.1.6).

use super::Source;
use crate::lookup::{self, Context, Want};
use crate::prelude::*;
use crate::template::{arguments, dependence, pack};
use crate::{expr, types};
use ast::ExprKind as Syntax;
use cxx::mangle::{self, Piece};

/// `None` if `arg` is no expression or `decltype`.
pub(super) fn pieces<'a>(tu: &mut Tu<'a>, site: Site<'a>, arg: Arg) -> Sem<Option<Vec<Piece>>> {
    let mut out = Output { site, pieces: Vec::new() };
    match (tu.instances.sources.get(&arg).copied(), arg) {
        (Some((env, Source::Value(value))), _) => out.expr(tu, env, value)?,
        (Some((env, Source::Path(path))), _) => out.path(tu, env, path)?,
        (Some((env, Source::Decltype(operand))), _) => {
            out.code(if matches!(operand.kind, Syntax::Path(_) | Syntax::Member { .. }) { "Dt" } else { "DT" });
            out.expr(tu, env, operand)?;
            out.code("E");
        }
        (None, Arg::Opaque(spelling))
            if let [Arg::Type(member)] = *tu.args(spelling)
                && let TypeKind::DependentMember(scope, name, args) = tu.kind(member) =>
        {
            out.pieces.extend(
                [Piece::Code("sr"), Piece::Type(scope), Piece::Name(name)]
                    .into_iter()
                    .chain(args.map(Piece::Arguments)),
            );
        }
        _ => return Ok(None),
    }
    Ok(Some(out.pieces))
}

struct Output<'a> {
    /// The declaration whose parameters may be named.
    site: Site<'a>,
    pieces: Vec<Piece>,
}

impl<'a> Output<'a> {
    fn code(&mut self, code: &'static str) {
        self.pieces.push(Piece::Code(code));
    }

    fn operator(&mut self, operator: Name, operands: usize) {
        self.pieces
            .push(sym::operator_function(operator).map_or(Piece::Code("ds"), |name| Piece::Operator(name, operands)));
    }

    fn all(&mut self, tu: &mut Tu<'a>, env: Env, operands: impl IntoIterator<Item = &'a ast::Expr<'a>>) -> Sem<()> {
        operands.into_iter().try_for_each(|operand| self.expr(tu, env, operand))
    }

    fn list(&mut self, tu: &mut Tu<'a>, env: Env, operands: &'a [ast::Expr<'a>]) -> Sem<()> {
        self.all(tu, env, operands).map(|()| self.code("E"))
    }

    fn ty(&mut self, tu: &mut Tu<'a>, env: Env, code: &'static str, id: &ast::TypeId<'a>) -> Sem<()> {
        self.pieces.extend([Piece::Code(code), Piece::Type(types::of_id(tu, env, id)?)]);
        Ok(())
    }

    fn expr(&mut self, tu: &mut Tu<'a>, env: Env, e: &'a ast::Expr<'a>) -> Sem<()> {
        let pos = e.span.start;
        tu.nested(pos, |tu| match e.kind {
            Syntax::Number | Syntax::Character | Syntax::Bool(_) | Syntax::Nullptr | Syntax::Null => {
                self.constant(tu, env, e)
            }
            Syntax::Prefix(sym::MINUS, ast::Expr { kind: Syntax::Number, .. }) => self.constant(tu, env, e),
            Syntax::This => {
                self.code("fpT");
                Ok(())
            }
            Syntax::Path(path) => self.path(tu, env, path),
            Syntax::Paren(inner) => self.expr(tu, env, inner),
            Syntax::Prefix(operator, operand) | Syntax::Postfix(operator, operand) => {
                self.operator(operator, 1);
                let is_prefix = matches!(e.kind, Syntax::Prefix(sym::PLUS_PLUS | sym::MINUS_MINUS, _));
                self.code(if is_prefix { "_" } else { "" });
                self.expr(tu, env, operand)
            }

            Syntax::Binary(operator, left, right) => {
                self.operator(operator, 2);
                self.all(tu, env, [left, right])
            }
            Syntax::Index(array, [index]) => {
                self.code("ix");
                self.all(tu, env, [array, index])
            }
            Syntax::Conditional { condition, then: Some(then), otherwise } => {
                self.code("qu");
                self.all(tu, env, [condition, then, otherwise])
            }
            Syntax::Call(callee, operands) => self.call(tu, env, callee, operands),
            Syntax::Member { object, arrow, member } if !member.is_qualified() => {
                self.code(if arrow { "pt" } else { "dt" });
                self.expr(tu, env, object)?;
                self.unresolved(tu, env, &member.last)
            }
            Syntax::Expansion(pattern, names) => self.expansion(tu, env, pattern, names, "sp"),
            Syntax::Fold { operator, left, right } => self.fold(tu, env, operator, left, right),
            Syntax::Sizeof(operand) => self.type_or_expr(tu, env, operand, ["st", "sz"]),
            Syntax::Alignof(operand) => self.type_or_expr(tu, env, operand, ["at", "az"]),
            Syntax::SizeofPack(name) => {
                self.code("sZ");
                self.local(tu, env, name, pos)
            }
            Syntax::Noexcept(operand) => {
                self.code("nx");
                self.expr(tu, env, operand)
            }
            Syntax::Braced(elements) => {
                self.code("il");
                self.list(tu, env, elements)
            }
            _ => self.conversion(tu, env, e),
        })
    }

    fn conversion(&mut self, tu: &mut Tu<'a>, env: Env, e: &'a ast::Expr<'a>) -> Sem<()> {
        match e.kind {
            Syntax::Cast(kind, ty, operand) => {
                let code = match kind {
                    ast::CastKind::CStyle => "cv",
                    ast::CastKind::Static => "sc",
                    ast::CastKind::Const => "cc",
                    ast::CastKind::Reinterpret => "rc",
                    ast::CastKind::Dynamic => "dc",
                };
                self.ty(tu, env, code, ty)?;
                self.expr(tu, env, operand)
            }
            Syntax::Construct(ty, ast::Initializer::Parens(operands)) => {
                self.ty(tu, env, "cv", ty)?;
                self.converted(tu, env, operands)
            }
            Syntax::Construct(ty, ast::Initializer::Braces(&ast::Expr { kind: Syntax::Braced(elements), .. })) => {
                self.ty(tu, env, "tl", ty)?;
                self.list(tu, env, elements)
            }
            Syntax::New(&ast::New {
                global,
                placement,
                ty,
                array: None,
                initializer: initializer @ (None | Some(ast::Initializer::Parens(_))),
            }) => {
                self.code(if global { "gsnw" } else { "nw" });
                self.all(tu, env, placement)?;
                self.ty(tu, env, "_", ty)?;
                let operands = if let Some(ast::Initializer::Parens(operands)) = initializer { operands } else { &[] };
                self.code(if initializer.is_some() { "pi" } else { "" });
                self.list(tu, env, operands)
            }
            _ => fail!(tu, e.span.start, "the expression has no mangling"),
        }
    }

    /// What follows the type of a functional cast.
    fn converted(&mut self, tu: &mut Tu<'a>, env: Env, operands: &'a [ast::Expr<'a>]) -> Sem<()> {
        if let [only] = operands {
            return self.expr(tu, env, only);
        }
        self.code("_");
        self.list(tu, env, operands)
    }

    fn constant(&mut self, tu: &mut Tu<'a>, env: Env, e: &'a ast::Expr<'a>) -> Sem<()> {
        let value = expr::value(tu, env, e)?;
        let constant = crate::consteval::evaluate(tu, value)?;
        self.pieces.push(Piece::Value(Arg::Value(value.ty, tu.intern_const(constant))));
        Ok(())
    }

    fn call(&mut self, tu: &mut Tu<'a>, env: Env, callee: &'a ast::Expr<'a>, operands: &'a [ast::Expr<'a>]) -> Sem<()> {
        if let Syntax::Path(path) = callee.kind
            && let Some(ty) = named_type(tu, env, path)?
        {
            self.pieces.extend([Piece::Code("cv"), Piece::Type(ty)]);
            return self.converted(tu, env, operands);
        }
        self.code("cl");
        let span = ast::Span { start: callee.span.start, end: operands.last().unwrap_or(callee).span.end };
        let settled = dependence::opaque(tu, env, span)
            .is_none()
            .then(|| expr::call::check(tu, env, callee, operands, span))
            .transpose()?;
        match settled.map(|call| call.kind) {
            Some(ExprKind::Call(&cxx::Call { callee: cxx::Callee::Direct(function), object: None, .. })) => {
                self.pieces.push(Piece::Entity(mangle::Entity::Function(function)))
            }
            _ => self.expr(tu, env, callee)?,
        }
        self.list(tu, env, operands)
    }

    /// A pack that has its elements already is written out.
    fn expansion(
        &mut self,
        tu: &mut Tu<'a>,
        env: Env,
        pattern: &'a ast::Expr<'a>,
        names: ast::PackNames<'a>,
        code: &'static str,
    ) -> Sem<()> {
        pack::for_each(tu, env, Some(names), pattern.span.start, |tu, env, is_expansion| {
            self.code(if is_expansion { code } else { "" });
            self.expr(tu, env, pattern)
        })
    }

    fn fold(
        &mut self,
        tu: &mut Tu<'a>,
        env: Env,
        operator: Name,
        left: Option<&'a ast::FoldOperand<'a>>,
        right: Option<&'a ast::FoldOperand<'a>>,
    ) -> Sem<()> {
        let is_right = left.is_some_and(|left| pack::names_any(tu, env, left.packs, left.expr.span.start));
        let codes = if left.is_some() && right.is_some() { ["fL", "fR"] } else { ["fl", "fr"] };
        self.code(codes[usize::from(is_right)]);
        self.operator(operator, 2);
        for (side, is_pattern) in [(left, is_right), (right, !is_right)] {
            match side {
                Some(side) if is_pattern => self.expansion(tu, env, &side.expr, side.packs, "")?,
                side => self.all(tu, env, side.map(|side| &side.expr))?,
            }
        }
        Ok(())
    }

    fn type_or_expr(
        &mut self,
        tu: &mut Tu<'a>,
        env: Env,
        operand: ast::ArgumentKind<'a>,
        [of_type, of_value]: [&'static str; 2],
    ) -> Sem<()> {
        match operand {
            ast::ArgumentKind::Type(id) => self.ty(tu, env, of_type, id),
            ast::ArgumentKind::Path(path) if let Some(ty) = named_type(tu, env, path)? => {
                self.pieces.extend([Piece::Code(of_type), Piece::Type(ty)]);
                Ok(())
            }
            ast::ArgumentKind::Path(path) => {
                self.code(of_value);
                self.path(tu, env, path)
            }
            ast::ArgumentKind::Expr(value) => {
                self.code(of_value);
                self.expr(tu, env, value)
            }
        }
    }

    fn path(&mut self, tu: &mut Tu<'a>, env: Env, path: &'a ast::Path<'a>) -> Sem<()> {
        let (context, pos) = (lookup::qualifier(tu, env, path, None)?, path.last.pos);
        if let Some(name) = path.identifier().filter(|&name| lookup::local(tu, env.scope, name, pos).is_some()) {
            return self.local(tu, env, name, pos);
        }
        match (lookup::segment(tu, env, context, &path.last, Want::Any)?, context, path.last.arguments) {
            (Some(Entity::Value(value)), ..) => self.pieces.push(Piece::Value(value)),
            (
                Some(Entity::Functions(&[Overload { callable: Callable::Function(only), .. }])),
                Some(Context::Namespace(_)),
                _,
            ) => self.pieces.push(Piece::Entity(mangle::Entity::Function(only))),
            (Some(Entity::Variable(variable)), ..) => {
                self.pieces.push(Piece::Entity(mangle::Entity::Variable(variable)))
            }
            (_, Some(Context::Type(scope)), _) => {
                self.pieces.extend([Piece::Code("sr"), Piece::Type(scope.unqualified())]);
                self.unresolved(tu, env, &path.last)?;
            }

            _ => self.unresolved(tu, env, &path.last)?,
        }
        Ok(())
    }

    /// A parameter of the function or of a template, or a pack of either.
    fn local(&mut self, tu: &mut Tu<'a>, env: Env, name: Name, pos: Pos) -> Sem<()> {
        let parameters = self.site.function().map_or(&[][..], |function| function.parameters);
        let index = parameters.iter().position(|parameter| types::function::parameter_name(parameter) == Some(name));
        let piece = match (lookup::unqualified(tu, env.scope, name, pos, Want::Any)?, index) {
            (Some(Entity::Parameter(_) | Entity::Pack(_)), Some(index)) => {
                Piece::Parameter { index, is_nested: parameters.last().is_some_and(|last| pos < last.span.end) }
            }
            (Some(Entity::Value(value)), _) => Piece::Value(value),
            (Some(Entity::ArgumentPack(elements, _)), _) if let [Arg::Expansion(pattern)] = *tu.args(elements) => {
                {
                    // Even a pack of types is written as an expression.
                    Piece::Value(match tu.args(pattern)[0] {
                        Arg::Type(ty) if let TypeKind::Param(param) = tu.kind(ty) => Arg::ValueParam(param),
                        other => other,
                    })
                }
            }
            _ => return fail!(tu, pos, "{} has no mangling", name),
        };
        self.pieces.push(piece);
        Ok(())
    }

    fn unresolved(&mut self, tu: &mut Tu<'a>, env: Env, last: &ast::Segment<'a>) -> Sem<()> {
        match last.id {
            ast::Id::Identifier(name) => self.pieces.push(Piece::Name(name)),
            ast::Id::Operator(name) => self.pieces.extend([Piece::Code("on"), Piece::Operator(name, 2)]),
            ast::Id::Conversion(target) => self.ty(tu, env, "oncv", target)?,
            ast::Id::Destructor(named) => {
                self.pieces.extend([Piece::Code("dn"), Piece::Type(lookup::type_named(tu, env, named, Want::Type)?)])
            }
            ast::Id::Decltype(_) => return fail!(tu, last.pos, "the name has no mangling"),
        }
        if let Some(written) = last.arguments {
            let written = arguments::written(tu, env, written)?;
            self.pieces.push(Piece::Arguments(arguments::unconverted(tu, env, written)?));
        }
        Ok(())
    }
}

/// A member of a dependent type is no type here, since it has no `typename`.
fn named_type<'a>(tu: &mut Tu<'a>, env: Env, path: &ast::Path<'a>) -> Sem<Option<Type>> {
    match lookup::path(tu, env, path, Want::Any)? {
        None | Some(Entity::Dependent(_)) => Ok(None),
        Some(entity) => lookup::type_of(tu, env, entity, &path.last).probe(),
    }
}
