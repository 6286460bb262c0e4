//! The C++ parser. It parses one declaration or statement at a time, on request.

pub mod ast;
mod attribute;
mod classify;
mod cursor;
mod declaration;
mod declarator;
mod expression;
mod lambda;
pub mod literal;
mod name;
mod oracle;
mod pack;
mod primary;
mod specifier;
mod statement;
mod template;

pub use cursor::LONGEST_CHAIN;
pub use expression::precedence;
pub use oracle::{BuiltinForm, NameClass, Oracle};

use ast::{BaseSpec, Declaration, Enumerator, Expr, MemberInitializer, Stmt, TemplateArgument, TypeSpec};
use base::{Diagnostic, Name, Session};
use bumpalo::Bump;
use cursor::{Cursor, Parsed};
use syntax::{Pos, Tokens};
use target::Dialect;

/// Where a declaration stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Namespace,
    /// With the name that its constructors have.
    Class(Option<Name>),
    Block,
}

/// Parses what starts at a given token. The oracle may parse while it answers.
#[derive(Clone, Copy)]
pub struct Parser<'a> {
    pub session: &'a Session,
    pub tokens: &'a Tokens,
    pub arena: &'a Bump,
    pub dialect: Dialect,
}

type Outcome<T> = Result<T, Diagnostic>;

impl<'a> Parser<'a> {
    pub fn declaration(self, oracle: &mut dyn Oracle<'a>, pos: Pos, context: Context) -> Outcome<&'a Declaration<'a>> {
        self.run(oracle, pos, |cursor| cursor.declaration(context))
    }

    pub fn statement(self, oracle: &mut dyn Oracle<'a>, pos: Pos) -> Outcome<&'a Stmt<'a>> {
        self.run(oracle, pos, |cursor| cursor.statement())
    }

    pub fn bases(self, oracle: &mut dyn Oracle<'a>, pos: Pos) -> Outcome<&'a [BaseSpec<'a>]> {
        self.run(oracle, pos, |cursor| cursor.bases())
    }

    pub fn enumerators(self, oracle: &mut dyn Oracle<'a>, open: Pos) -> Outcome<&'a [Enumerator<'a>]> {
        self.run(oracle, open, |cursor| cursor.enumerators())
    }

    pub fn member_initializers(self, oracle: &mut dyn Oracle<'a>, pos: Pos) -> Outcome<&'a [MemberInitializer<'a>]> {
        self.run(oracle, pos, |cursor| cursor.member_initializers())
    }

    /// The types and expressions in an attribute's parentheses.
    pub fn arguments(self, oracle: &mut dyn Oracle<'a>, open: Pos) -> Outcome<&'a [TemplateArgument<'a>]> {
        self.run(oracle, open, |cursor| cursor.parenthesized_arguments())
    }

    /// A conditional-expression.
    pub fn expression(self, oracle: &mut dyn Oracle<'a>, pos: Pos) -> Outcome<&'a Expr<'a>> {
        self.run(oracle, pos, |cursor| cursor.conditional())
    }

    /// Where the statement at `pos` ends, and whether it may declare a name in the block around it.
    pub fn statement_end(self, oracle: &mut dyn Oracle<'a>, pos: Pos) -> Outcome<(Pos, bool)> {
        self.run(oracle, pos, |cursor| cursor.statement_end())
    }

    /// Those of a handler.
    pub fn parameters(self, oracle: &mut dyn Oracle<'a>, open: Pos) -> Outcome<&'a ast::FunctionDeclarator<'a>> {
        self.run(oracle, open, |cursor| cursor.parameters(declarator::Certainty::Certain).map(|all| cursor.alloc(all)))
    }

    /// The class or enum specifier whose key is at `pos`.
    pub fn type_specifier(self, oracle: &mut dyn Oracle<'a>, pos: Pos) -> Outcome<TypeSpec<'a>> {
        self.run(oracle, pos, |cursor| cursor.keyed_type(true))
    }

    fn run<T>(
        self,
        oracle: &mut dyn Oracle<'a>,
        pos: Pos,
        parse: impl FnOnce(&mut Cursor<'a, '_>) -> Parsed<T>,
    ) -> Outcome<T> {
        let mut cursor = Cursor::new(self, oracle, pos);
        parse(&mut cursor).map_err(|failure| cursor.diagnose(failure))
    }
}
