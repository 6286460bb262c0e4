//! Floating-point functions.

use super::Spelling::{Constant, Cuda, Gnu, Known, Library};
use super::{Builtin, Prototype, Row, Spelling, Typing};
use base::spelled_enum;

/// What a function's suffix selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
    Long,
}

macro_rules! real_functions {
    ($($prototype:literal: $($variant:ident $name:literal),*;)*) => {
        spelled_enum! {
            /// A function of `<math.h>`, by its name for `double`.
            Real { $($($variant $name,)*)* }
        }

        impl Real {
            fn prototype(self) -> Prototype {
                match self { $($(Real::$variant)|* => $prototype,)* }
            }
        }
    };
}

real_functions! {
    "ff": Acos "acos", Acosh "acosh", Asin "asin", Asinh "asinh", Atan "atan", Atanh "atanh", Cbrt "cbrt", Ceil "ceil",
        Cos "cos", Cosh "cosh", Cospi "cospi", Erf "erf", Erfc "erfc", Exp "exp", Exp10 "exp10", Exp2 "exp2",
        Expm1 "expm1", Fabs "fabs", Floor "floor", J0 "j0", J1 "j1", Lgamma "lgamma", Log "log", Log10 "log10",
        Log1p "log1p", Log2 "log2", Logb "logb", Nearbyint "nearbyint", Rint "rint", Round "round",
        Roundeven "roundeven", Sin "sin", Sinh "sinh", Sinpi "sinpi", Sqrt "sqrt", Tan "tan", Tanh "tanh",
        Tgamma "tgamma", Trunc "trunc", Y0 "y0", Y1 "y1";
    "fff": Atan2 "atan2", Copysign "copysign", Fdim "fdim", Fmax "fmax", Fmin "fmin", Fmod "fmod", Hypot "hypot",
        Nextafter "nextafter", Pow "pow", Remainder "remainder";
    "ffff": Fma "fma";
    "ffI": Frexp "frexp";
    "if": Ilogb "ilogb";
    "fif": Jn "jn", Yn "yn";
    "ffi": Ldexp "ldexp", Scalbn "scalbn", Powi "powi";
    "ffl": Scalbln "scalbln";
    "lf": Lrint "lrint", Lround "lround";
    "Lf": Llrint "llrint", Llround "llround";
    "ffF": Modf "modf";
    "fffI": Remquo "remquo";
    "vfFF": Sincos "sincos";
    "fs": Nan "nan", Nans "nans";
    "f": HugeVal "huge_val", Inf "inf";
}

impl Real {
    /// Whether `--use_fast_math` replaces its `float` form.
    pub fn has_approximation(self) -> bool {
        use Real::*;
        matches!(self, Sin | Cos | Tan | Sincos | Log | Log2 | Log10 | Exp | Exp10 | Pow | Tanh)
    }
}

spelled_enum! {
    NumberClass { Nan "isnan", Infinite "isinf", Finite "isfinite", Normal "isnormal", Negative "signbit", }
}

spelled_enum! {
    Relation {
        Greater "isgreater",
        GreaterOrEqual "isgreaterequal",
        Less "isless",
        LessOrEqual "islessequal",
        LessOrGreater "islessgreater",
        Unordered "isunordered",
    }
}

spelled_enum! {
    /// An operation on both halves of a `float2`, by its PTX name.
    Paired { Add "add", Multiply "mul", Fma "fma", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    Real(Real),
    Approximate(Real),
    /// An approximation whose argument counts whole turns.
    InCycles(Real),
    Is(NumberClass),
    InfinitySign,
    /// The first five arguments are the results for a NaN, an infinity, a normal number, a subnormal one and zero.
    Classify,
    Compare(Relation),
    Divide,
    FastDivide,
    /// The same bits as another type.
    Reinterpret,
    Paired(Paired, crate::Rounding),
    Quadruple,
}

impl Math {
    pub(super) fn least_arguments(self) -> usize {
        match self {
            Math::Real(real) | Math::Approximate(real) | Math::InCycles(real) => real.prototype().len() - 1,
            Math::Is(_) | Math::InfinitySign | Math::Reinterpret => 1,
            Math::Compare(_) | Math::Divide | Math::FastDivide | Math::Paired(..) => 2,
            Math::Classify => 6,
            Math::Quadruple => 0,
        }
    }
}

/// What `known` makes of the name without its suffix, and the precision.
fn split<T>(name: &str, known: impl Fn(&str) -> Option<T>) -> Option<(T, Precision)> {
    let suffixes = [("", Precision::Double), ("f", Precision::Single), ("l", Precision::Long)];
    suffixes.into_iter().find_map(|(suffix, precision)| Some((known(name.strip_suffix(suffix)?)?, precision)))
}

fn class_test(stem: &str) -> Option<NumberClass> {
    if stem == "finite" { Some(NumberClass::Finite) } else { NumberClass::from_name(stem) }
}

/// The functions that have one name for each precision.
fn family(stem: &str) -> Option<(Spelling, Builtin, Prototype)> {
    if let Some(real) = Real::from_name(stem) {
        return Some((Library, Builtin::Math(Math::Real(real)), real.prototype()));
    }
    if let Some(class) = class_test(stem) {
        return Some((Known, Builtin::Math(Math::Is(class)), "if"));
    }
    let prototype = match stem {
        "nexttoward" => "ffe",
        "cabs" | "carg" | "creal" | "cimag" => "fx",
        "cacos" | "cacosh" | "casin" | "casinh" | "catan" | "catanh" | "ccos" | "ccosh" | "cexp" | "clog" | "conj"
        | "cproj" | "csin" | "csinh" | "csqrt" | "ctan" | "ctanh" => "xx",
        "cpow" => "xxx",
        _ => return None,
    };
    Some((Gnu, Builtin::Missing, prototype))
}

/// `add2_rn`
fn paired(name: &str) -> Option<Math> {
    let (operation, rounding) = name.split_once("2_r")?;
    let rounding = match rounding {
        "n" => crate::Rounding::NearestEven,
        "z" => crate::Rounding::TowardZero,
        "d" => crate::Rounding::Down,
        "u" => crate::Rounding::Up,
        _ => return None,
    };
    Some(Math::Paired(Paired::from_name(operation)?, rounding))
}

/// The name lacks its two underscores.
fn intrinsic(name: &str) -> Option<Math> {
    Some(match name {
        "sin2pif" => Math::InCycles(Real::Sin),
        "cos2pif" => Math::InCycles(Real::Cos),
        "sincos2pif" => Math::InCycles(Real::Sincos),
        "fdividef" => Math::FastDivide,
        "float_as_int" | "float_as_uint" | "int_as_float" | "uint_as_float" => Math::Reinterpret,
        "double_as_longlong" | "longlong_as_double" => Math::Reinterpret,
        _ if name.starts_with("nv_fp128_") => Math::Quadruple,
        _ if let Some(name) = name.strip_suffix("_impl") => paired(name.strip_prefix('f')?)?,
        _ if let Some((class, _)) = split(name, class_test) => Math::Is(class),
        _ => Math::Approximate(Real::from_name(name.strip_suffix('f')?).filter(|real| real.has_approximation())?),
    })
}

pub(super) fn find(name: &str) -> Option<Row> {
    let generic = |math| Row::generic(Known, Builtin::Math(math));
    Some(match name {
        _ if let Some(name) = name.strip_prefix("__") => Row::declared(Cuda, Builtin::Math(intrinsic(name)?)),
        "fdivide" | "fdividef" => Row::declared(Cuda, Builtin::Math(Math::Divide)),
        "fpclassify" => generic(Math::Classify),
        "isinf_sign" => generic(Math::InfinitySign),
        _ if let Some(class) = NumberClass::from_name(name) => generic(Math::Is(class)),
        _ if let Some(relation) = Relation::from_name(name) => generic(Math::Compare(relation)),
        _ if let Some(((spelling, builtin, prototype), precision)) = split(name, family) => {
            Row { builtin, spelling, typing: Typing::Fixed(prototype, precision) }
        }
        _ => {
            let mut stems = ["q", "f16", "f32", "f64", "f128", "f32x", "f64x"].into_iter();
            let real = stems.find_map(|suffix| Real::from_name(name.strip_suffix(suffix)?))?;
            Row::declared(Constant, Builtin::Math(Math::Real(real)))
        }
    })
}
