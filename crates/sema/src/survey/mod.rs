//! Host code, which is parsed and has its names looked up, but is analysed only as far as a question needs.
//!
//! The host pass asks what its device lambdas name, where its launches are, and which declarations are of one function.
//! A device pass takes the same walk to the scope of one lambda or local type.

mod declaration;
mod expression;
pub(crate) mod locals;
mod meaning;
pub(crate) mod pattern;
mod sides;
mod sites;
mod statement;
mod variables;
mod walk;

pub use meaning::specialization_qualifier;
pub use sides::{Namesake, twins};
pub use variables::{has_type_with, namespace_of};
pub(crate) use walk::{Reported, scope_in_instance, stand_in};

use crate::prelude::*;
use base::Diagnostic;
use walk::Walk;

/// What the host pass wants to know about one declaration of a namespace or a class.
#[derive(Clone, Copy, Default)]
pub struct Question<'q> {
    /// The tokens that matter, in order. Statements without one are read only for the names that they declare.
    pub targets: &'q [Pos],
    /// In these tokens, lambdas without an annotation are sites too.
    pub exposed: Option<ast::Span>,
    /// Whether local types are sites.
    pub wants_types: bool,
    /// Whether callees are looked up, to tell calls from constructions.
    pub wants_calls: bool,
    pub wants_expressions: bool,
    /// The declaration itself runs only on the device, so it holds no site.
    pub is_for_device: bool,
    /// The targets are names that a later member of their class may have too.
    pub wants_qualifiers: bool,
    /// What lambdas name only in a device pass, by their anchors. `this` is one such name.
    pub device_names: &'q [(Pos, Name)],
}

#[derive(Default)]
pub struct Findings<'a> {
    /// Inner ones first.
    pub sites: Vec<HostSite<'a>>,
    pub launches: Vec<Launch>,
    /// The classes that host code defines locally.
    pub classes: Vec<&'a ast::ClassSpec<'a>>,
    /// The last name of each callee.
    pub calls: Vec<Call>,
    /// Where a variable, a cast or `new` makes an object, from the last name of its type on.
    pub constructions: Vec<ast::Span>,
    /// Outer ones first.
    pub regions: Vec<(ast::Span, Region)>,
    pub has_generic_lambda: bool,
    /// Those that hold a target.
    pub(crate) expressions: Vec<(Env, &'a ast::Expr<'a>)>,
    /// Where a variable of a host function is given a memory space.
    pub spaces: Vec<Pos>,
    /// The names of `__managed__` variables that are the operand of `decltype`.
    pub managed: Vec<Pos>,
    /// The same for structured bindings.
    pub bindings: Vec<Pos>,
    /// The names of `__managed__` variables from which `decltype(auto)` is deduced.
    pub deduced_from_managed: Vec<Pos>,
    /// What has to be put before a name so that no later member changes its meaning.
    pub qualifiers: Vec<(Pos, String)>,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub name: Pos,
    pub end: Pos,
    /// Which function it calls may depend on a template's arguments.
    pub is_dependent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Unevaluated,
    Host,
    Device,
    HostAndDevice,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Functions,
    /// A pointer to a kernel, if the program is right.
    Value,
    /// A member or a dependent name, which may be either.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Launch {
    pub kernel: ast::Span,
    /// The kernel's last name, if it has one.
    pub name: Option<Pos>,
    pub callee: Callee,
    pub lacks_stream: bool,
    /// The `(` after `>>>`.
    pub arguments: Pos,
}

/// A lambda or a type of host code that may reach a kernel.
pub struct HostSite<'a> {
    /// The token by which a device pass finds it.
    pub anchor: Pos,
    pub subject: Subject<'a>,
    /// In the order of their declarations.
    pub names: Vec<Named>,
    /// The innermost class around it that is not local. One without a name has the empty name.
    pub class: Option<Name>,
}

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Lambda {
        lambda: &'a ast::Lambda<'a>,
        region: Region,
        /// Its capture default takes `this`.
        needs_this: bool,
        /// It is in a function, and an init-capture has a lambda or statements, which cannot be written a second time.
        captures_code: bool,
    },
    Type {
        /// The type's own name, or that of something declared with it, and whether that is a type.
        named_by: (Name, bool),
        /// The `;` of its declaration.
        end: Pos,
        place: Place,
        /// `None` for an enumeration.
        class: Option<syntax::outline::ClassBody>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Namespace,
    Statement,
    /// Before the condition of `if`, `switch` or `for`.
    InitStatement,
}

/// A name in scope at a site, whose meaning only the host compiler knows.
#[derive(Clone, Copy)]
pub struct Named {
    pub name: Name,
    pub meaning: Meaning,
    pub extent: Extent,
    /// The site names it, or names a declaration that does.
    pub is_needed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Type,
    Value,
    Template {
        /// Its own template head, unless that takes only types.
        other_head: Option<ast::Span>,
    },
    Variable {
        /// The site evaluates it, and is able to capture it.
        is_used: bool,
        /// It does so outside the expressions that have to be constant.
        is_used_at_run_time: bool,
        is_const: bool,
        is_constexpr: bool,
        /// A parameter that is declared with `auto`.
        is_invented: bool,
        /// Its type has come from its initialiser.
        is_deduced: bool,
        /// The site itself names it.
        is_named: bool,
    },
}

pub use syntax::crossing::Extent;

pub fn explore<'a>(tu: &mut Tu<'a>, question: Question) -> Result<Findings<'a>, Diagnostic> {
    let mut walk = Walk::new(tu, question, None);
    let first = question.targets.first().copied().or(question.exposed.map(|span| span.start));
    let walked = first.map_or(Ok(()), |pos| walk.namespace_item(pos));
    let findings = walk.findings;
    walked.map(|()| findings).map_err(|fail| tu.diagnostic(fail))
}

/// The tree of the declaration that starts at `start`, in a namespace or a class.
pub fn declaration<'a>(tu: &mut Tu<'a>, start: Pos) -> Result<&'a ast::Declaration<'a>, Diagnostic> {
    walk::item_at(tu, start).map(|(_, declaration)| declaration).map_err(|fail| tu.diagnostic(fail))
}

/// Whether a parameter of the declaration at `start` only stands for `(void)`, by a typedef.
pub fn is_void<'a>(tu: &mut Tu<'a>, start: Pos, parameter: &ast::Parameter<'a>) -> bool {
    let is_bare = parameter.declarator.name.is_none() && parameter.declarator.derivations.is_empty();
    let mut ty =
        || walk::item_at(tu, start).and_then(|(home, _)| crate::types::of_specs(tu, Env::at(home), parameter.specs));
    is_bare && matches!(ty(), Ok(Type::VOID))
}
