//! The C++ parser. It parses one declaration or statement at a time, on request.

pub mod ast;
mod oracle;

pub use oracle::{BuiltinForm, NameClass, Oracle};
