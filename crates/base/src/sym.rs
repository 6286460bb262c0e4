//! Spellings with fixed [`Name`]s, so that they can be matched on.

use crate::Name;

macro_rules! symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($name),* }
        $(pub const $name: Name = Name::new(Index::$name as usize);)*
        pub(crate) const SPELLINGS: &[&str] = &[$($text),*];
    };
}

symbols! {
    EMPTY ""

    // Punctuators
    L_PAREN "("  R_PAREN ")"  L_BRACKET "["  R_BRACKET "]"  L_BRACE "{"  R_BRACE "}"  SEMI ";"  COLON ":"
    COLON_COLON "::"  COMMA ","  DOT "."  DOT_STAR ".*"  ELLIPSIS "..."  ARROW "->"  ARROW_STAR "->*"  QUESTION "?"
    TILDE "~"  BANG "!"  PLUS "+"  MINUS "-"  STAR "*"  SLASH "/"  PERCENT "%"  CARET "^"  AMP "&"  PIPE "|"
    ASSIGN "="  PLUS_ASSIGN "+="  MINUS_ASSIGN "-="  STAR_ASSIGN "*="  SLASH_ASSIGN "/="  PERCENT_ASSIGN "%="
    CARET_ASSIGN "^="  AMP_ASSIGN "&="  PIPE_ASSIGN "|="  EQ "=="  NE "!="  LT "<"  GT ">"  LE "<="  GE ">="
    SPACESHIP "<=>"  AMP_AMP "&&"  PIPE_PIPE "||"  SHL "<<"  SHR ">>"  SHL_ASSIGN "<<="  SHR_ASSIGN ">>="
    PLUS_PLUS "++"  MINUS_MINUS "--"  HASH "#"  HASH_HASH "##"

    // Keywords
    ALIGNAS "alignas"  ALIGNOF "alignof"  ASM "asm"  AUTO "auto"  BOOL "bool"  BREAK "break"  CASE "case"
    CATCH "catch"  CHAR "char"  CHAR8_T "char8_t"  CHAR16_T "char16_t"  CHAR32_T "char32_t"  CLASS "class"
    CO_AWAIT "co_await"  CO_RETURN "co_return"  CO_YIELD "co_yield"  CONCEPT "concept"  CONST "const"
    CONST_CAST "const_cast"  CONSTEVAL "consteval"  CONSTEXPR "constexpr"  CONSTINIT "constinit"
    CONTINUE "continue"  DECLTYPE "decltype"  DEFAULT "default"  DELETE "delete"  DO "do"  DOUBLE "double"
    DYNAMIC_CAST "dynamic_cast"  ELSE "else"  ENUM "enum"  EXPLICIT "explicit"  EXPORT "export"  EXTERN "extern"
    FALSE "false"  FLOAT "float"  FOR "for"  FRIEND "friend"  GOTO "goto"  IF "if"  INLINE "inline"  INT "int"
    LONG "long"  MUTABLE "mutable"  NAMESPACE "namespace"  NEW "new"  NOEXCEPT "noexcept"  NULLPTR "nullptr"
    OPERATOR "operator"  PRIVATE "private"  PROTECTED "protected"  PUBLIC "public"  REGISTER "register"
    REINTERPRET_CAST "reinterpret_cast"  REQUIRES "requires"  RETURN "return"  SHORT "short"  SIGNED "signed"
    SIZEOF "sizeof"  STATIC "static"  STATIC_ASSERT "static_assert"  STATIC_CAST "static_cast"  STRUCT "struct"
    SWITCH "switch"  TEMPLATE "template"  THIS "this"  THREAD_LOCAL "thread_local"  THROW "throw"  TRUE "true"
    TRY "try"  TYPEDEF "typedef"  TYPEID "typeid"  TYPENAME "typename"  UNION "union"  UNSIGNED "unsigned"
    USING "using"  VIRTUAL "virtual"  VOID "void"  VOLATILE "volatile"  WCHAR_T "wchar_t"  WHILE "while"

    // Keywords of the GNU and CUDA dialects
    ATTRIBUTE "__attribute__"  COMPLEX "_Complex"  EXTENSION "__extension__"  IMAG "__imag__"  INT128 "__int128"
    NOINLINE "__noinline__"  NULL "__null"  REAL "__real__"  RESTRICT "__restrict__"  TYPEOF "__typeof__"

    // Identifiers that the language gives a meaning
    BEGIN "begin"  END "end"  FINAL "final"  GET "get"  OVERRIDE "override"  STD "std"  TYPE "type"  VALUE "value"
}

/// Whether some dialect reserves `name`.
pub fn is_keyword(name: Name) -> bool {
    (ALIGNAS..=TYPEOF).contains(&name)
}
