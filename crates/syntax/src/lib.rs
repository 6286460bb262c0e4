//! Lexer, preprocessor and the skimmed outline of declarations.

mod token;

pub use token::{Pos, Pragma, Token, TokenKind, Tokens};
