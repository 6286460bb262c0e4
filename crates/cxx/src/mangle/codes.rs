//! The ABI's codes, for writing and for reading.

use crate::{Qualifiers, Type};
use base::{Name, sym};

pub(crate) const FUNDAMENTAL_CODES: &[(Type, &str)] = &[
    (Type::VOID, "v"),
    (Type::BOOL, "b"),
    (Type::CHAR, "c"),
    (Type::SIGNED_CHAR, "a"),
    (Type::UNSIGNED_CHAR, "h"),
    (Type::SHORT, "s"),
    (Type::UNSIGNED_SHORT, "t"),
    (Type::INT, "i"),
    (Type::UNSIGNED_INT, "j"),
    (Type::LONG, "l"),
    (Type::UNSIGNED_LONG, "m"),
    (Type::LONG_LONG, "x"),
    (Type::UNSIGNED_LONG_LONG, "y"),
    (Type::INT128, "n"),
    (Type::UNSIGNED_INT128, "o"),
    (Type::FLOAT, "f"),
    (Type::DOUBLE, "d"),
    (Type::LONG_DOUBLE, "e"),
    (Type::QUAD, "g"),
    (Type::WCHAR, "w"),
    (Type::CHAR8, "Du"),
    (Type::CHAR16, "Ds"),
    (Type::CHAR32, "Di"),
    (Type::NULLPTR, "Dn"),
    (Type::HALF, "DF16_"),
    (Type::BFLOAT, "DF16b"),
    (Type::AUTO, "Da"),
    (Type::DECLTYPE_AUTO, "Dc"),
];

pub(crate) const QUALIFIER_CODES: [(Qualifiers, &str); 3] =
    [(Qualifiers::RESTRICT, "r"), (Qualifiers::VOLATILE, "V"), (Qualifiers::CONST, "K")];

/// With the number of operands, which tells apart only the operators that come in two forms.
#[rustfmt::skip]
const OPERATORS: &[(&str, Name, usize)] = &[
    ("nw", sym::OP_NEW, 1), ("na", sym::OP_NEW_ARRAY, 1), ("dl", sym::OP_DELETE, 1), ("da", sym::OP_DELETE_ARRAY, 1),
    ("ps", sym::OP_PLUS, 1), ("ng", sym::OP_MINUS, 1), ("ad", sym::OP_AMP, 1), ("de", sym::OP_STAR, 1),
    ("co", sym::OP_TILDE, 1), ("nt", sym::OP_BANG, 1), ("pp", sym::OP_PLUS_PLUS, 1), ("mm", sym::OP_MINUS_MINUS, 1),
    ("aw", sym::OP_CO_AWAIT, 1), ("pt", sym::OP_ARROW, 1),
    ("pl", sym::OP_PLUS, 2), ("mi", sym::OP_MINUS, 2), ("ml", sym::OP_STAR, 2), ("dv", sym::OP_SLASH, 2),
    ("rm", sym::OP_PERCENT, 2), ("an", sym::OP_AMP, 2), ("or", sym::OP_PIPE, 2), ("eo", sym::OP_CARET, 2),
    ("ls", sym::OP_SHL, 2), ("rs", sym::OP_SHR, 2), ("aS", sym::OP_ASSIGN, 2),
    ("pL", sym::OP_PLUS_ASSIGN, 2), ("mI", sym::OP_MINUS_ASSIGN, 2), ("mL", sym::OP_STAR_ASSIGN, 2),
    ("dV", sym::OP_SLASH_ASSIGN, 2), ("rM", sym::OP_PERCENT_ASSIGN, 2), ("aN", sym::OP_AMP_ASSIGN, 2),
    ("oR", sym::OP_PIPE_ASSIGN, 2), ("eO", sym::OP_CARET_ASSIGN, 2), ("lS", sym::OP_SHL_ASSIGN, 2),
    ("rS", sym::OP_SHR_ASSIGN, 2),
    ("eq", sym::OP_EQ, 2), ("ne", sym::OP_NE, 2), ("lt", sym::OP_LT, 2), ("gt", sym::OP_GT, 2), ("le", sym::OP_LE, 2),
    ("ge", sym::OP_GE, 2), ("ss", sym::OP_SPACESHIP, 2), ("aa", sym::OP_AMP_AMP, 2), ("oo", sym::OP_PIPE_PIPE, 2),
    ("cm", sym::OP_COMMA, 2), ("pm", sym::OP_ARROW_STAR, 2), ("cl", sym::OP_CALL, 2), ("ix", sym::OP_INDEX, 2),
];

/// The name of the operator function with this code, and how many operands the operator has.
pub fn operator_named(code: &str) -> Option<(Name, usize)> {
    OPERATORS.iter().find(|row| row.0 == code).map(|row| (row.1, row.2))
}

pub(super) fn operator_code(name: Name, operands: usize) -> Option<&'static str> {
    OPERATORS.iter().filter(|row| row.1 == name).min_by_key(|row| row.2 != operands).map(|row| row.0)
}
