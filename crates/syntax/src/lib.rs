//! Lexer, preprocessor and the skimmed outline of declarations.

pub mod crossing;
pub mod outline;
pub mod preprocess;
mod token;

pub use token::{Pos, Pragma, Token, TokenKind, Tokens};
