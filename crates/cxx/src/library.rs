//! The functions of the C library that device code has, under their own names and after `__builtin_`.

/// A prototype has one letter for the result and one for each parameter: `f` is the function's floating type and `F`
/// a pointer to it, `i` is `int` and `I` a pointer to it, `l` is `long`, `L` is `long long`, `z` is `size_t`, `v` is
/// `void`, `p` is `void *` and `P` is `const void *`, `c` is `char *` and `s` is `const char *`. A last `.` is `...`.
pub type Prototype = &'static str;

/// The precision that a mathematical function's suffix selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
    Long,
}

fn real_function(stem: &str) -> Option<Prototype> {
    Some(match stem {
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "ceil" | "cos" | "cosh" | "cospi" | "erf"
        | "erfc" | "exp" | "exp10" | "exp2" | "expm1" | "fabs" | "floor" | "j0" | "j1" | "lgamma" | "log" | "log10"
        | "log1p" | "log2" | "logb" | "nearbyint" | "rint" | "round" | "roundeven" | "sin" | "sinh" | "sinpi"
        | "sqrt" | "tan" | "tanh" | "tgamma" | "trunc" | "y0" | "y1" => "ff",
        "atan2" | "copysign" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot" | "nextafter" | "pow" | "remainder" => "fff",
        "fma" => "ffff",
        "frexp" => "ffI",
        "ilogb" => "if",
        "jn" | "yn" => "fif",
        "ldexp" | "scalbn" | "powi" => "ffi",
        "scalbln" => "ffl",
        "lrint" | "lround" => "lf",
        "llrint" | "llround" => "Lf",
        "modf" => "ffF",
        "remquo" => "fffI",
        "sincos" => "vfFF",
        "nan" | "nans" => "fs",
        "huge_val" | "inf" => "f",
        _ => return None,
    })
}

/// Splits a name into a stem that `known` accepts and its precision.
pub fn split_precision<T>(name: &str, known: impl Fn(&str) -> Option<T>) -> Option<(&str, Precision, T)> {
    [("", Precision::Double), ("f", Precision::Single), ("l", Precision::Long)].into_iter().find_map(
        |(suffix, precision)| {
            let stem = name.strip_suffix(suffix)?;
            Some((stem, precision, known(stem)?))
        },
    )
}

/// A function of `<math.h>`: its name for `double`, its precision and its prototype.
pub fn math_function(name: &str) -> Option<(&str, Precision, Prototype)> {
    split_precision(name, real_function)
}

/// Any other function.
pub fn other_function(name: &str) -> Option<Prototype> {
    Some(match name {
        "abs" => "ii",
        "labs" => "ll",
        "llabs" => "LL",
        "memcpy" | "memmove" => "ppPz",
        "memset" => "ppiz",
        "memcmp" => "iPPz",
        "memchr" => "pPiz",
        "strlen" => "zs",
        "strcmp" => "iss",
        "strncmp" => "issz",
        "strchr" => "csi",
        "malloc" => "pz",
        "free" => "vp",
        "alloca" => "pz",
        "printf" => "is.",
        _ => return None,
    })
}

pub fn is_function(name: &str) -> bool {
    other_function(name).is_some() || math_function(name).is_some()
}
