//! Names and template arguments.

use super::{Expr, PackNames, Span, TypeId};
use base::Name;
use syntax::Pos;

/// `::a::b<int>::c`
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub span: Span,
    /// It starts with `::`.
    pub global: bool,
    pub qualifier: &'a [Segment<'a>],
    pub last: Segment<'a>,
}

impl Path<'_> {
    pub fn is_qualified(&self) -> bool {
        self.global || !self.qualifier.is_empty()
    }

    /// The name, if it is one identifier without template arguments.
    pub fn identifier(&self) -> Option<Name> {
        match self.last {
            Segment { id: Id::Identifier(name), arguments: None, .. } if !self.is_qualified() => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub pos: Pos,
    pub id: Id<'a>,
    pub arguments: Option<&'a [TemplateArgument<'a>]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Id<'a> {
    /// In a constructor's declarator, the class's name.
    Identifier(Name),
    /// A `sym::OP_*` name, or a literal operator's.
    Operator(Name),
    Conversion(&'a TypeId<'a>),
    /// `~T`, `~T<int>` or `~decltype(e)`: the unqualified path after the tilde.
    Destructor(&'a Path<'a>),
    /// `decltype(e)` as a first segment, or alone as a base class or after a tilde.
    Decltype(&'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateArgument<'a> {
    pub kind: ArgumentKind<'a>,
    pub expansion: Option<PackNames<'a>>,
}

/// Something that may be a type or an expression.
#[derive(Clone, Copy, Debug)]
pub enum ArgumentKind<'a> {
    Type(&'a TypeId<'a>),
    Expr(&'a Expr<'a>),
    /// Just a name, without `typename`: a type, a template or a value, as lookup will tell.
    Path(&'a Path<'a>),
}
