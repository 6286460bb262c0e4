//! What the parser has to ask about names.

use crate::ast::{Expr, Path};
use base::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameClass {
    Type,
    /// A class or alias template, a template template parameter, or the injected name of a class template.
    TypeTemplate,
    /// A variable template, or functions of which one is a template.
    ValueTemplate,
    Concept,
    /// Functions of which none is a template.
    Function,
    Value,
    Namespace,
    /// Not declared, or a member of a dependent type.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinForm {
    /// Takes types or expressions in parentheses and gives a value, like `__is_same` and `__builtin_bit_cast`.
    Value,
    /// Takes types in parentheses and gives a type, like `__underlying_type`.
    Type,
}

/// Answers for the scope in which the parse began. The parser itself tracks the names that the parsed tokens declare
/// (template and function parameters, earlier declarators, a loop's variable), and treats a qualifier that mentions one
/// of those template or function parameters as dependent. A qualified question may instantiate a class, so it asks only
/// where the tokens are ambiguous.
pub trait Oracle<'a> {
    /// What the last segment names. Its own template arguments are ignored.
    fn classify(&mut self, path: &Path<'a>) -> NameClass;

    /// For `object.name < a && b > (c)`, where both readings parse. `None` if the object's type is unknown.
    fn member_is_template(&mut self, object: &'a Expr<'a>, arrow: bool, name: Name) -> Option<bool>;

    /// Asked for an identifier that starts with `__` and is followed by `(`.
    fn builtin_form(&mut self, name: Name) -> Option<BuiltinForm>;

    /// The rest of a declarator whose name is qualified, such as the parameters of `A<T>::f`, is in the scope of the
    /// qualifier. This classifies an unqualified `name` there, and gives `Unknown` if it is no member.
    fn classify_in_declarator(&mut self, declarator: &Path<'a>, name: Name) -> NameClass;
}
