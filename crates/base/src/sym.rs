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
    NOINLINE "__noinline__"  NULL "__null"  REAL "__real__"  RESTRICT "__restrict__"  THREAD "__thread"
    TYPEOF "__typeof__"

    // Identifiers that the language gives a meaning
    BEGIN "begin"  END "end"  FINAL "final"  GET "get"  OVERRIDE "override"  STD "std"  TYPE "type"  VALUE "value"

    // Operator functions. Those up to `OP_MINUS_MINUS` are in the order of their punctuators.
    OP_TILDE "operator~"  OP_BANG "operator!"  OP_PLUS "operator+"  OP_MINUS "operator-"  OP_STAR "operator*"
    OP_SLASH "operator/"  OP_PERCENT "operator%"  OP_CARET "operator^"  OP_AMP "operator&"  OP_PIPE "operator|"
    OP_ASSIGN "operator="  OP_PLUS_ASSIGN "operator+="  OP_MINUS_ASSIGN "operator-="  OP_STAR_ASSIGN "operator*="
    OP_SLASH_ASSIGN "operator/="  OP_PERCENT_ASSIGN "operator%="  OP_CARET_ASSIGN "operator^="
    OP_AMP_ASSIGN "operator&="  OP_PIPE_ASSIGN "operator|="  OP_EQ "operator=="  OP_NE "operator!="  OP_LT "operator<"
    OP_GT "operator>"  OP_LE "operator<="  OP_GE "operator>="  OP_SPACESHIP "operator<=>"  OP_AMP_AMP "operator&&"
    OP_PIPE_PIPE "operator||"  OP_SHL "operator<<"  OP_SHR "operator>>"  OP_SHL_ASSIGN "operator<<="
    OP_SHR_ASSIGN "operator>>="  OP_PLUS_PLUS "operator++"  OP_MINUS_MINUS "operator--"  OP_COMMA "operator,"
    OP_ARROW "operator->"  OP_ARROW_STAR "operator->*"  OP_CALL "operator()"  OP_INDEX "operator[]"
    OP_NEW "operator new"  OP_DELETE "operator delete"  OP_NEW_ARRAY "operator new[]"
    OP_DELETE_ARRAY "operator delete[]"  OP_CO_AWAIT "operator co_await"

    // The names under which special members are filed
    CONSTRUCTOR "(constructor)"  DESTRUCTOR "(destructor)"  CONVERSION "(conversion)"

    // CUDA's attributes
    GLOBAL "global"  DEVICE "device"  HOST "host"  CONSTANT "constant"  SHARED "shared"  MANAGED "managed"
    CUDART_BUILTIN "cudart_builtin"

    // Microsoft's
    VECTORCALL "vectorcall"
}

/// Whether some dialect reserves `name`.
pub fn is_keyword(name: Name) -> bool {
    (ALIGNAS..=TYPEOF).contains(&name)
}

/// The name of the function that overloads `token`. An opening bracket stands for its pair.
pub fn operator_function(token: Name) -> Option<Name> {
    Some(match token {
        COMMA => OP_COMMA,
        ARROW => OP_ARROW,
        ARROW_STAR => OP_ARROW_STAR,
        L_PAREN => OP_CALL,
        L_BRACKET => OP_INDEX,
        NEW => OP_NEW,
        DELETE => OP_DELETE,
        CO_AWAIT => OP_CO_AWAIT,
        _ if (TILDE..=MINUS_MINUS).contains(&token) => Name::new(token.index() - TILDE.index() + OP_TILDE.index()),
        _ => return None,
    })
}

/// Whether `name` is one of the `OP_` names.
pub fn is_operator_function(name: Name) -> bool {
    (OP_TILDE..=OP_CO_AWAIT).contains(&name)
}

pub fn is_keyword_spelling(text: &str) -> bool {
    SPELLINGS[ALIGNAS.index()..=TYPEOF.index()].contains(&text)
}
