//! Semantic analysis on demand: a declaration is parsed and checked when something first needs it.
//!
//! There is one checker, over an untyped tree and a scope. A template is instantiated by checking its tree in a scope
//! that binds its parameters, so nothing is ever substituted into a type. Dependent types exist only as patterns for
//! deduction and ordering.

#[macro_use]
mod problem;

mod attribute;
mod build;
mod builtins;
mod class;
mod consteval;
mod conv;
mod debug;
mod enumeration;
mod errors;
mod expr;
mod function;
mod init;
mod layout;
mod leniency;
mod lookup;
mod memo;
mod namespace;
mod noexcept;
mod over;
mod parsing;
mod point;
mod reach;
mod roots;
mod scope;
mod settle;
mod site;
mod special;
mod stmt;
pub mod survey;
mod symbol;
mod template;
mod traits;
mod tu;
mod types;
mod variable;
mod verify;
mod volume;
mod vtable;
mod warn;

pub use builtins::has_builtin;
pub use point::{ask_shuffled, put_in_order};
pub use problem::{Fail, Sem};
pub use reach::{Hostless, add_root, check_all, finish, seed_hostless_roots, seed_roots};
pub use roots::{add_host_roots, has_difference, is_device_function, layout_differences, overrider_across_sides};
pub use settle::{settle, settled_outline};
pub use tu::Tu;
pub use warn::{check_host_code, warnings_from_host_instances};

/// What nearly every module needs.
mod prelude {
    pub(crate) use crate::build::{Element, Operand, OverloadSet};
    pub(crate) use crate::memo::{Answer, Memo};
    pub(crate) use crate::problem::{Detail, Fail, Probe, Sem};
    pub(crate) use crate::scope::{Callable, Entity, Env, Overload, ScopeId, ScopeKind};
    pub(crate) use crate::site::Site;
    pub(crate) use crate::tu::Tu;
    pub(crate) use base::{Name, Warning, sym};
    pub(crate) use cxx::{
        Access, Arg, Args, Category, ClassId, Const, Conversion, Expr, ExprKind, FieldId, FunctionFlags, FunctionId,
        FunctionKind, NamespaceId, Parent, Qualifiers, RefQualifier, Signature, Stmt, StmtKind, TemplateId,
        TemplateKind, Type, TypeKind, VariableId,
    };
    pub(crate) use parse::ast;
    pub(crate) use smallvec::SmallVec;
    pub(crate) use syntax::Pos;
    pub(crate) use syntax::outline::{Entry, EntryKind, ItemFlags};
    pub(crate) use target::Dialect;
}
