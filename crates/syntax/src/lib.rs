//! Lexer, preprocessor and the skimmed outline of declarations.

pub mod crossing;
pub mod outline;
pub mod preprocess;
pub mod steering;
mod token;

pub use token::{Pos, Pragma, Provenance, Shown, Token, TokenKind, Tokens};
