//! A short text for a tree, which shows how its tokens were grouped.

use base::Name;
use warpcc_parse::Parser;
use warpcc_parse::ast::*;

pub struct Shape<'a>(pub Parser<'a>);

fn group(head: &str, parts: impl IntoIterator<Item = String>) -> String {
    format!("{head}({})", parts.into_iter().collect::<Vec<_>>().join(" "))
}

impl Shape<'_> {
    fn name(&self, name: Name) -> String {
        self.0.session.names.text(name).to_owned()
    }

    fn token(&self, pos: syntax::Pos) -> String {
        self.name(self.0.tokens.tokens[pos as usize].text)
    }

    pub fn statement(&self, statement: &Stmt) -> String {
        match statement.kind {
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::Declaration(Declaration { kind: DeclarationKind::Simple(_, declarators), .. }) => {
                group("declare", declarators.iter().map(|declared| self.declarator(declared)))
            }
            _ => "other".to_owned(),
        }
    }

    fn declarator(&self, declared: &InitDeclarator) -> String {
        let mut text = declared.declarator.name.map(|name| self.path(name)).unwrap_or_default();
        text.extend(declared.declarator.derivations.iter().map(|derivation| match derivation {
            Derivation::Function(_) => "()",
            Derivation::Array(_) => "[]",
            _ => "*",
        }));
        if let Some(Initializer::Parens([value])) = declared.initializer {
            text += &format!("={}", self.expr(value));
        }
        text
    }

    fn path(&self, path: &Path) -> String {
        let segment = |segment: &Segment| {
            let arguments = segment.arguments.map(|arguments| {
                format!(
                    "<{}>",
                    arguments.iter().map(|argument| self.argument(argument.kind)).collect::<Vec<_>>().join(" ")
                )
            });
            self.token(segment.pos) + &arguments.unwrap_or_default()
        };
        path.qualifier.iter().chain([&path.last]).map(segment).collect::<Vec<_>>().join("::")
    }

    fn argument(&self, argument: ArgumentKind) -> String {
        match argument {
            ArgumentKind::Type(_) => "type".to_owned(),
            ArgumentKind::Expr(expr) => self.expr(expr),
            ArgumentKind::Path(path) => self.path(path),
        }
    }

    fn node<'e>(&self, head: &str, operands: impl IntoIterator<Item = &'e Expr<'e>>) -> String {
        group(head, operands.into_iter().map(|operand| self.expr(operand)))
    }

    fn expr(&self, expr: &Expr) -> String {
        match expr.kind {
            ExprKind::Number => self.token(expr.span.start),
            ExprKind::Path(path) => self.path(path),
            ExprKind::Paren(inner) => self.expr(inner),
            ExprKind::Prefix(operator, operand) => self.node(&self.name(operator), [operand]),
            ExprKind::Binary(operator, left, right) => self.node(&self.name(operator), [left, right]),
            ExprKind::Conditional { condition, then: Some(then), otherwise } => {
                self.node("?", [condition, then, otherwise])
            }
            ExprKind::Call(callee, arguments) => self.node("call", [callee].into_iter().chain(arguments)),
            ExprKind::Index(array, indices) => self.node("index", [array].into_iter().chain(indices)),
            ExprKind::Launch { kernel, configuration, arguments } => {
                self.node("launch", [kernel].into_iter().chain(configuration).chain(arguments))
            }
            ExprKind::Member { object, member, .. } => group(".", [self.expr(object), self.path(member)]),
            ExprKind::Cast(_, _, operand) => self.node("cast", [operand]),
            ExprKind::Sizeof(operand) => group("sizeof", [self.argument(operand)]),
            ExprKind::Expansion(_, packs) => group("expand", packs.iter().map(|&pack| self.name(pack))),
            ExprKind::Fold { left: Some(left), .. } => group("fold", left.packs.iter().map(|&pack| self.name(pack))),
            _ => "other".to_owned(),
        }
    }
}
