//! Declared entities. Analysis fills each in as far as it is asked to, and wholly for what the roots reach.

use crate::{Args, Body, Const, Expr, Layout, Type};
use base::{Name, define_id};
use syntax::Pos;

define_id! {
    /// Has the same index as the outline's namespace.
    pub struct NamespaceId;
}
define_id! { pub struct ClassId; }
define_id! { pub struct EnumId; }
define_id! { pub struct FieldId; }
define_id! { pub struct FunctionId; }
define_id! { pub struct VariableId; }
define_id! { pub struct TemplateId; }
define_id! { pub struct StringId; }

impl NamespaceId {
    pub const GLOBAL: NamespaceId = NamespaceId::new(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parent {
    Namespace(NamespaceId),
    Class(ClassId),
    Function(FunctionId),
}

#[derive(Clone, Copy, Debug)]
pub struct Namespace {
    pub name: Option<Name>,
    pub parent: Option<NamespaceId>,
    pub is_inline: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateKind {
    Class,
    Alias,
    Function,
    Variable,
    Concept,
}

#[derive(Clone, Copy, Debug)]
pub struct Template {
    pub name: Name,
    pub parent: Parent,
    pub pos: Pos,
    pub kind: TemplateKind,
    /// A function template's type in terms of its parameters, once it has a specialisation.
    pub pattern: Option<Type>,
}

/// What a specialisation was made from. The template is the primary one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub template: TemplateId,
    pub args: Args,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    #[default]
    Public,
    Protected,
    Private,
}

#[derive(Clone, Copy, Debug)]
pub struct Base {
    pub class: ClassId,
    pub is_virtual: bool,
    pub access: Access,
}

#[derive(Clone, Debug)]
pub struct Class<'a> {
    /// An unnamed class has its typedef name for linkage, if any.
    pub name: Option<Name>,
    pub parent: Parent,
    pub pos: Pos,
    pub ty: Type,
    pub instance: Option<Instance>,
    pub is_union: bool,
    pub is_final: bool,
    pub is_closure: bool,
    pub bases: &'a [Base],
    /// Unnamed bit-fields and anonymous structs and unions too. A closure's are its captures.
    pub fields: &'a [FieldId],
    pub layout: Option<Box<Layout>>,
    /// Only if it is not trivial. Set by `sema`'s query for it.
    pub destructor: Option<FunctionId>,
    /// Not trivial for the purposes of calls: it is passed and returned by address. Set by `sema`'s query for it.
    pub is_passed_by_address: bool,
    /// Under Microsoft's ABI, with whether it is polymorphic. Set by `sema`'s query for the layout of a pointer to a member.
    pub inheritance: Option<(target::Inheritance, bool)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Option<Name>,
    pub class: ClassId,
    /// Among the class's fields.
    pub index: u32,
    pub pos: Pos,
    pub ty: Type,
    pub access: Access,
    pub bit_width: Option<u32>,
    /// From attributes on the member.
    pub alignment: Option<u64>,
    /// From the typedef that names its type. It replaces the type's own, so it may be lower.
    pub type_alignment: Option<u64>,
    pub is_packed: bool,
    pub is_mutable: bool,
    pub no_unique_address: bool,
    pub has_initializer: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum {
    /// An unnamed enumeration has its typedef name for linkage, if any.
    pub name: Option<Name>,
    pub parent: Parent,
    pub pos: Pos,
    pub ty: Type,
    pub is_scoped: bool,
    pub is_fixed: bool,
    pub underlying: Type,
    /// What integral promotion makes of it.
    pub promoted: Type,
    pub alignment: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// `static`, in an unnamed namespace, or local.
    Internal,
    /// Inline or instantiated: any number of files may define it.
    Weak,
    #[default]
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// Takes no `this`: not a member, or a static one.
    Free,
    Method,
    /// Its first parameter is the object, and it takes no `this`.
    ExplicitObject,
    Constructor,
    Destructor,
}

bitflags::bitflags! {
    /// Gathered from all declarations.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u32 {
        /// `HOST`, `DEVICE` and `GLOBAL` are as written.
        const HOST = 1;
        const DEVICE = 1 << 1;
        const GLOBAL = 1 << 2;
        const CONSTEXPR = 1 << 3;
        const CONSTEVAL = 1 << 4;
        const INLINE = 1 << 5;
        /// Written so: an overrider is virtual without it.
        const VIRTUAL = 1 << 6;
        const PURE = 1 << 7;
        const FINAL = 1 << 8;
        const EXPLICIT = 1 << 9;
        const DELETED = 1 << 10;
        /// Implicitly declared, or defaulted on its first declaration.
        const DEFAULTED = 1 << 11;
        const IMPLICIT = 1 << 12;
        /// A closure's call operator, conversion function or invoker.
        const LAMBDA = 1 << 13;
        const EXTERN_C = 1 << 14;
        const ALWAYS_INLINE = 1 << 15;
        const NOINLINE = 1 << 16;
        const NORETURN = 1 << 17;
        /// Marked `device_builtin` or `cudart_builtin`.
        const TOOLKIT_BUILTIN = 1 << 18;
        /// Holds the names that a lambda or local type of a host function sees. Messages leave it out.
        const STAND_IN = 1 << 19;
    }
}

#[derive(Clone, Debug)]
pub struct Function<'a> {
    /// For operators, conversions, constructors and destructors, their names in `sym`.
    pub name: Name,
    /// A friend's is its namespace.
    pub parent: Parent,
    pub pos: Pos,
    /// Without `noexcept`, which is worked out only on request. A deduced return type replaces its placeholder.
    pub ty: Type,
    /// Like `ty`, but it keeps a placeholder.
    pub declared_ty: Type,
    pub kind: FunctionKind,
    pub flags: FunctionFlags,
    pub access: Access,
    pub linkage: Linkage,
    pub instance: Option<Instance>,
    /// What its name would mean to a builtin. [`crate::Program::implementation`] says whether it is one.
    pub builtin: Option<&'a crate::builtins::Row>,
    /// From `asm("name")`.
    pub symbol: Option<Name>,
    pub body: Option<&'a Body<'a>>,
    /// What is left of the body to run on the device, once a root reaches it.
    pub run_time_body: Option<&'a Body<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A parameter or a local.
    Automatic,
    /// Static, with no CUDA memory space.
    Static,
    Thread,
    Device,
    Constant,
    Shared,
    Managed,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VariableFlags: u16 {
        const CONSTEXPR = 1;
        const PARAMETER = 1 << 1;
        /// No declaration defines it.
        const UNDEFINED = 1 << 2;
        const EXTERN_C = 1 << 3;
        const GRID_CONSTANT = 1 << 4;
        /// Marked `device_builtin`, like `threadIdx`.
        const TOOLKIT_BUILTIN = 1 << 5;
    }
}

#[derive(Clone, Debug)]
pub struct Variable<'a> {
    pub name: Option<Name>,
    pub parent: Parent,
    pub pos: Pos,
    pub ty: Type,
    pub storage: Storage,
    pub flags: VariableFlags,
    pub access: Access,
    pub linkage: Linkage,
    pub instance: Option<Instance>,
    pub alignment: Option<u64>,
    /// A prvalue of the variable's type, or for a reference the glvalue that it is bound to.
    pub initializer: Option<&'a Expr<'a>>,
    /// What is left of it to run where a body declares the variable.
    pub run_time_initializer: Option<&'a Expr<'a>>,
    /// The initialiser's value, if it has been asked for and is constant.
    pub value: Option<Const<'a>>,
}

/// Without the terminating zero. The expression's type tells the width of a unit.
#[derive(Clone, Copy, Debug)]
pub struct StringLiteral<'a> {
    pub units: &'a [u32],
    pub ty: Type,
}
