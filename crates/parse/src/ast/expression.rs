//! Expressions.

use super::{
    ArgumentKind, Attribute, FunctionDeclarator, Initializer, PackNames, Parameter, Path, Span, Specifiers,
    TemplateArgument, TemplateHead, TypeId,
};
use base::Name;
use syntax::Pos;

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub span: Span,
    pub kind: ExprKind<'a>,
}

/// Operators are the names of their punctuators, such as `sym::PLUS`.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// The number or character token at the start of the span: see [`crate::literal`].
    Number,
    Character,
    /// The span's adjacent string tokens.
    String,
    Bool(bool),
    Nullptr,
    /// `__null`
    Null,
    This,
    Path(&'a Path<'a>),
    Paren(&'a Expr<'a>),
    /// `+ - ! ~ * & ++ -- __real__ __imag__`. `__extension__` is dropped.
    Prefix(Name, &'a Expr<'a>),
    Postfix(Name, &'a Expr<'a>),
    /// Assignments, the comma, `.*` and `->*` too.
    Binary(Name, &'a Expr<'a>, &'a Expr<'a>),
    /// `then` is missing in `a ?: b`.
    Conditional {
        condition: &'a Expr<'a>,
        then: Option<&'a Expr<'a>>,
        otherwise: &'a Expr<'a>,
    },
    /// Also `T(x)` where `T` is a path, which may turn out to be a type.
    Call(&'a Expr<'a>, &'a [Expr<'a>]),
    Launch {
        kernel: &'a Expr<'a>,
        configuration: &'a [Expr<'a>],
        arguments: &'a [Expr<'a>],
    },
    Index(&'a Expr<'a>, &'a [Expr<'a>]),
    Member {
        object: &'a Expr<'a>,
        arrow: bool,
        member: &'a Path<'a>,
    },
    /// With a `Braced` operand, a C-style cast is a compound literal.
    Cast(CastKind, &'a TypeId<'a>, &'a Expr<'a>),
    /// `int(x)`, `typename T::U(x, y)`, `T{x}`, `auto(x)`. The initialiser is `Parens` or `Braces`.
    Construct(&'a TypeId<'a>, Initializer<'a>),
    /// A braced list, wherever the grammar allows one.
    Braced(&'a [Expr<'a>]),
    /// An element of a braced list. `.a.b[2] = x` nests. The GNU form `a: x` is the same as `.a = x`.
    Designated(Designator<'a>, &'a Expr<'a>),
    /// An element of any list of expressions, followed by `...`.
    Expansion(&'a Expr<'a>, PackNames<'a>),
    /// `(pattern op ...)`, `(... op pattern)` and, with `left` and `right` both present, the binary folds.
    Fold {
        operator: Name,
        left: Option<&'a FoldOperand<'a>>,
        right: Option<&'a FoldOperand<'a>>,
    },
    Sizeof(ArgumentKind<'a>),
    /// `__alignof__` too.
    Alignof(ArgumentKind<'a>),
    SizeofPack(Name),
    Noexcept(&'a Expr<'a>),
    Typeid(ArgumentKind<'a>),
    New(&'a New<'a>),
    Delete {
        global: bool,
        array: bool,
        operand: &'a Expr<'a>,
    },
    Throw(Option<&'a Expr<'a>>),
    /// `co_await` or `co_yield`.
    Coroutine(Option<&'a Expr<'a>>),
    Lambda(&'a Lambda<'a>),
    Requires(&'a [Parameter<'a>], &'a [Requirement<'a>]),
    /// `({ … })`, by its opening brace.
    Statements(Pos),
    /// `&&label`
    LabelAddress(Name),
    /// A builtin that takes types, as [`crate::Oracle::builtin_form`] says.
    Builtin(Name, &'a [TemplateArgument<'a>]),
    /// `__builtin_offsetof(T, a.b[2])`
    Offsetof(&'a TypeId<'a>, &'a [Designator<'a>]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastKind {
    CStyle,
    Static,
    Const,
    Reinterpret,
    Dynamic,
}

#[derive(Clone, Copy, Debug)]
pub enum Designator<'a> {
    Field(Name),
    Index(&'a Expr<'a>),
    /// GNU's `[first ... last]`.
    Range(&'a Expr<'a>, &'a Expr<'a>),
}

/// Which operand of a binary fold is the pattern shows only when its names are looked up.
#[derive(Clone, Copy, Debug)]
pub struct FoldOperand<'a> {
    pub expr: Expr<'a>,
    pub packs: PackNames<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct New<'a> {
    pub global: bool,
    pub placement: &'a [Expr<'a>],
    /// Without the outermost array bound.
    pub ty: &'a TypeId<'a>,
    /// For an array, the outermost bound if it is written.
    pub array: Option<Option<&'a Expr<'a>>>,
    pub initializer: Option<Initializer<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Lambda<'a> {
    pub span: Span,
    pub default_capture: Option<CaptureMode>,
    pub captures: &'a [Capture<'a>],
    pub head: Option<&'a TemplateHead<'a>>,
    /// From all the places where they may stand.
    pub attributes: &'a [Attribute],
    /// `mutable`, `constexpr`, `consteval` and `static`.
    pub specifiers: Specifiers,
    /// Empty if it is not written.
    pub function: &'a FunctionDeclarator<'a>,
    pub requires: Option<&'a Expr<'a>>,
    /// The opening brace.
    pub body: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaptureMode {
    Copy,
    Reference,
}

/// `this` is `sym::THIS` by reference, and `*this` is `sym::THIS` by copy.
#[derive(Clone, Copy, Debug)]
pub struct Capture<'a> {
    pub pos: Pos,
    pub name: Name,
    pub mode: CaptureMode,
    pub initializer: Option<Initializer<'a>>,
    pub expansion: Option<PackNames<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Requirement<'a> {
    /// A simple or a compound requirement. `result` is the type-constraint after the arrow.
    Expr {
        expr: &'a Expr<'a>,
        noexcept: bool,
        result: Option<&'a Path<'a>>,
    },
    Type(&'a Path<'a>),
    Nested(&'a Expr<'a>),
}
