//! Declarations and the syntax of types.

use super::{ArgumentKind, Expr, PackNames, Path, Span, TemplateArgument};
use base::Name;
use syntax::Pos;
use target::IntKind;

#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub span: Span,
    /// Outermost first. `template <>` is a head without parameters.
    pub heads: &'a [TemplateHead<'a>],
    pub kind: DeclarationKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum DeclarationKind<'a> {
    Empty,
    /// Also function definitions, deduction guides, friends, and what follows `extern "C"` without braces. An explicit
    /// instantiation has [`Specifiers::INSTANTIATION`].
    Simple(&'a DeclSpecs<'a>, &'a [InitDeclarator<'a>]),
    Alias {
        name: Name,
        pos: Pos,
        attributes: &'a [Attribute],
        ty: &'a TypeId<'a>,
    },
    Using(&'a [UsingDeclarator<'a>]),
    UsingNamespace(&'a Path<'a>),
    UsingEnum(&'a Path<'a>),
    NamespaceAlias(Name, &'a Path<'a>),
    Concept(Name, &'a Expr<'a>),
    StaticAssert {
        condition: &'a Expr<'a>,
        message: Option<&'a Expr<'a>>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct UsingDeclarator<'a> {
    pub path: &'a Path<'a>,
    pub expansion: Option<PackNames<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateHead<'a> {
    pub span: Span,
    pub parameters: &'a [TemplateParameter<'a>],
    pub requires: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParameter<'a> {
    pub pos: Pos,
    pub name: Option<Name>,
    pub is_pack: bool,
    pub kind: TemplateParameterKind<'a>,
    pub default: Option<ArgumentKind<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateParameterKind<'a> {
    /// With its type-constraint.
    Type(Option<&'a Path<'a>>),
    Value(&'a Parameter<'a>),
    Template(&'a TemplateHead<'a>),
}

/// `[[gnu::aligned(8)]]`, `__attribute__((aligned(8)))`, `alignas(8)` (named `sym::ALIGNAS`) or the keyword
/// `__noinline__`. The name has no namespace and no surrounding `__`. Those that mean nothing here are left out.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub name: Name,
    pub pos: Pos,
    /// The opening parenthesis, for [`crate::Parser::arguments`].
    pub arguments: Option<Pos>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Specifiers: u32 {
        const TYPEDEF = 1;
        const STATIC = 1 << 1;
        const EXTERN = 1 << 2;
        const THREAD_LOCAL = 1 << 3;
        const MUTABLE = 1 << 4;
        const INLINE = 1 << 5;
        const VIRTUAL = 1 << 6;
        /// Also set for `explicit(condition)`.
        const EXPLICIT = 1 << 7;
        const FRIEND = 1 << 8;
        const CONSTEXPR = 1 << 9;
        const CONSTEVAL = 1 << 10;
        const CONSTINIT = 1 << 11;
        /// An explicit object parameter.
        const THIS = 1 << 12;
        /// `template` without a parameter list.
        const INSTANTIATION = 1 << 13;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DeclSpecs<'a> {
    pub span: Span,
    pub specifiers: Specifiers,
    pub qualifiers: Qualifiers,
    pub ty: TypeSpec<'a>,
    pub explicit_condition: Option<&'a Expr<'a>>,
    /// Those before and among the specifiers, but not a class's or an enumeration's own.
    pub attributes: &'a [Attribute],
}

#[derive(Clone, Copy, Debug)]
pub enum TypeSpec<'a> {
    /// A constructor, destructor, conversion function or deduction guide.
    None,
    Fundamental(Fundamental),
    Complex(Fundamental),
    /// With or without `typename`. It may name a class template whose arguments are to be deduced.
    Named(&'a Path<'a>),
    /// `auto` or `decltype(auto)`, with its type-constraint.
    Auto {
        decltype: bool,
        constraint: Option<&'a Path<'a>>,
    },
    Decltype(&'a Expr<'a>),
    Typeof(ArgumentKind<'a>),
    /// A builtin that gives a type, as [`crate::Oracle::builtin_form`] says.
    Builtin(Name, &'a [TemplateArgument<'a>]),
    Class(&'a ClassSpec<'a>),
    Enum(&'a EnumSpec<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fundamental {
    Void,
    Bool,
    Integer(IntKind),
    Float,
    Double,
    LongDouble,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKey {
    Struct,
    Class,
    Union,
}

/// A definition or an elaborated type specifier.
#[derive(Clone, Copy, Debug)]
pub struct ClassSpec<'a> {
    /// Of the key.
    pub pos: Pos,
    pub key: ClassKey,
    /// Those after the key, and GNU attributes just after the closing brace.
    pub attributes: &'a [Attribute],
    pub name: Option<&'a Path<'a>>,
    pub is_final: bool,
    /// The token after the colon, for [`crate::Parser::bases`].
    pub bases: Option<Pos>,
    /// The opening brace.
    pub body: Option<Pos>,
}

#[derive(Clone, Copy, Debug)]
pub struct BaseSpec<'a> {
    pub path: &'a Path<'a>,
    pub is_virtual: bool,
    /// `sym::PUBLIC`, `sym::PROTECTED` or `sym::PRIVATE`.
    pub access: Option<Name>,
    pub expansion: Option<PackNames<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct EnumSpec<'a> {
    /// Of the keyword.
    pub pos: Pos,
    pub scoped: bool,
    pub attributes: &'a [Attribute],
    pub name: Option<&'a Path<'a>>,
    pub underlying: Option<&'a TypeId<'a>>,
    /// The opening brace, for [`crate::Parser::enumerators`].
    pub body: Option<Pos>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enumerator<'a> {
    pub pos: Pos,
    pub name: Name,
    pub attributes: &'a [Attribute],
    pub value: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeId<'a> {
    pub span: Span,
    pub specs: &'a DeclSpecs<'a>,
    pub derivations: &'a [Derivation<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    pub span: Span,
    pub name: Option<&'a Path<'a>>,
    /// Where the name is, or would be.
    pub name_place: Pos,
    /// In the order in which they apply to the specifiers' type: for `int *f(char)`, the pointer and then the
    /// function. So a function's own parameters are in the last one.
    pub derivations: &'a [Derivation<'a>],
    /// From anywhere in or after the declarator.
    pub attributes: &'a [Attribute],
}

#[derive(Clone, Copy, Debug)]
pub enum Derivation<'a> {
    Pointer(Qualifiers),
    LvalueReference(Qualifiers),
    RvalueReference(Qualifiers),
    /// The path names the class.
    MemberPointer(&'a Path<'a>, Qualifiers),
    Array(Option<&'a Expr<'a>>),
    Function(&'a FunctionDeclarator<'a>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RefQualifier {
    #[default]
    None,
    Lvalue,
    Rvalue,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionDeclarator<'a> {
    /// Empty for `(void)`.
    pub parameters: &'a [Parameter<'a>],
    pub variadic: bool,
    pub qualifiers: Qualifiers,
    pub ref_qualifier: RefQualifier,
    pub noexcept: Noexcept<'a>,
    pub trailing_return: Option<&'a TypeId<'a>>,
    pub is_vectorcall: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Noexcept<'a> {
    /// Also `throw(T)`.
    #[default]
    Absent,
    /// Also `throw()`.
    Always,
    If(&'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    /// Without the default argument.
    pub span: Span,
    pub specs: &'a DeclSpecs<'a>,
    pub declarator: Declarator<'a>,
    /// The declarator has `...`. In `f(int...)` it has one too, and analysis finds that it expands nothing.
    pub expansion: Option<PackNames<'a>>,
    pub default: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct InitDeclarator<'a> {
    pub declarator: Declarator<'a>,
    /// The names of a structured binding, whose declarator has no name.
    pub bindings: &'a [(Name, Pos)],
    pub requires: Option<&'a Expr<'a>>,
    /// The strings of `asm("name")`.
    pub asm_label: Option<Span>,
    pub bit_width: Option<&'a Expr<'a>>,
    pub is_final: bool,
    pub is_override: bool,
    /// A pure virtual function has `= 0` here.
    pub initializer: Option<Initializer<'a>>,
    pub body: Option<FunctionBody>,
}

#[derive(Clone, Copy, Debug)]
pub enum Initializer<'a> {
    /// `= e` or `= {…}`
    Equals(&'a Expr<'a>),
    Parens(&'a [Expr<'a>]),
    /// The expression is `Braced`.
    Braces(&'a Expr<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionBody {
    /// `initializers` is the token after the colon, for [`crate::Parser::member_initializers`].
    Block {
        initializers: Option<Pos>,
        open: Pos,
        is_try: bool,
    },
    Default,
    Delete,
}

#[derive(Clone, Copy, Debug)]
pub struct MemberInitializer<'a> {
    pub path: &'a Path<'a>,
    pub initializer: Initializer<'a>,
    pub expansion: Option<PackNames<'a>>,
}

impl<'a> Initializer<'a> {
    /// Its expression, if it has exactly one.
    pub fn single(self) -> Option<&'a Expr<'a>> {
        match self {
            Initializer::Equals(value) | Initializer::Parens([value]) => Some(value),
            Initializer::Braces(Expr { kind: super::ExprKind::Braced([value]), .. }) => Some(value),
            _ => None,
        }
    }
}
