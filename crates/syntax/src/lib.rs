//! Lexer, preprocessor and the skimmed outline of declarations.

pub mod outline;
mod token;

pub use token::{Pos, Pragma, Token, TokenKind, Tokens};
