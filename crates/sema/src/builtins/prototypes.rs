//! The builtins whose types are fixed.

use crate::prelude::*;
use cxx::library::{self, Precision, Prototype};

/// Letters beyond the C library's: `b` is `bool`, `h`, `S`, `u`, `k` and `U` are the unsigned types from `char` to
/// `long long`, `W` is `unsigned __int128`, and `x` is the function's complex type.
fn prefixed(name: &str) -> Option<Prototype> {
    let counts_bits =
        |suffix| name.strip_suffix(suffix).is_some_and(|stem| matches!(stem, "clz" | "ctz" | "popcount" | "parity"));
    Some(match name {
        _ if counts_bits("") => "iu",
        _ if counts_bits("l") => "ik",
        _ if counts_bits("ll") => "iU",
        "clzs" | "ctzs" => "iS",
        "ffs" | "clrsb" => "ii",
        "ffsl" | "clrsbl" => "il",
        "ffsll" | "clrsbll" => "iL",
        "bitreverse8" => "hh",
        "bswap16" | "bitreverse16" => "SS",
        "bswap32" | "bitreverse32" => "uu",
        "bswap64" | "bitreverse64" => "zz",
        "bswap128" => "WW",
        "trap" | "abort" | "unreachable" => "v",
        "is_constant_evaluated" => "b",
        "assume" => "vb",
        "assume_aligned" => "pPz.",
        "prefetch" => "vP.",
        "char_memchr" => "csiz",
        "operator_new" => "pz.",
        "operator_delete" => "vp.",
        "legacy_warp_mask" => "u",
        _ => return library::other_function(name),
    })
}

fn complex_function(stem: &str) -> Option<Prototype> {
    Some(match stem.strip_prefix('c')? {
        "abs" | "arg" | "real" | "imag" => "fx",
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cos" | "cosh" | "exp" | "log" | "onj" | "proj"
        | "sin" | "sinh" | "sqrt" | "tan" | "tanh" => "xx",
        "pow" => "xxx",
        _ => return None,
    })
}

fn other_floating(stem: &str) -> Option<Prototype> {
    match stem {
        "isnan" | "isinf" | "finite" | "signbit" => Some("if"),
        "nexttoward" => Some("ffe"),
        _ => complex_function(stem),
    }
}

/// The prototype, and the floating type that it speaks of.
pub(super) fn find(name: &str) -> Option<(Prototype, Type)> {
    let Some(name) = name.strip_prefix("__builtin_") else {
        let prototype = match name {
            "__match32_any_sync" => "uuu",
            "__match64_any_sync" => "uuU",
            "__match32_all_sync" => "uuuI",
            "__match64_all_sync" => "uuUI",
            "__nv_tex_surf_handler" => "vs.",
            _ if ["__hmma_m", "__imma_m", "__bmma_m", "__dmma_m", "__mma_"].iter().any(|it| name.starts_with(it)) => {
                "v."
            }
            _ => return None,
        };
        return Some((prototype, Type::VOID));
    };
    if let Some(prototype) = prefixed(name) {
        return Some((prototype, Type::VOID));
    }
    let (_, precision, prototype) = library::math_function(name).or(library::split_precision(name, other_floating))?;
    let floating = match precision {
        Precision::Single => Type::FLOAT,
        Precision::Double => Type::DOUBLE,
        Precision::Long => Type::LONG_DOUBLE,
    };
    Some((prototype, floating))
}

pub(super) fn letter_type(tu: &mut Tu, letter: char, floating: Type) -> Type {
    match letter {
        'b' => Type::BOOL,
        'i' => Type::INT,
        'l' => Type::LONG,
        'L' => Type::LONG_LONG,
        'h' => Type::UNSIGNED_CHAR,
        'S' => Type::UNSIGNED_SHORT,
        'u' => Type::UNSIGNED_INT,
        'k' => Type::UNSIGNED_LONG,
        'z' => tu.size_type(),
        'U' => Type::UNSIGNED_LONG_LONG,
        'W' => Type::UNSIGNED_INT128,
        'f' => floating,
        'e' => Type::LONG_DOUBLE,
        'x' => tu.intern_type(TypeKind::Complex(floating)),
        'F' => tu.pointer_to(floating),
        'I' => tu.pointer_to(Type::INT),
        'p' => tu.pointer_to(Type::VOID),
        'P' => tu.pointer_to(Type::VOID.with(Qualifiers::CONST)),
        'c' => tu.pointer_to(Type::CHAR),
        's' => tu.pointer_to(Type::CHAR.with(Qualifiers::CONST)),
        _ => Type::VOID,
    }
}
