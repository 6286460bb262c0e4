//! The macros of NVRTC's dialect, and its answers to `__has_builtin` and its kin.

use super::{Settings, Toolchain};
use crate::macros::{self, Macros, Mode};
use std::fmt::Write;
use syntax::preprocess::Features;
use target::{DebugInfo, Dialect};

/// Libraries know the dialect by these too, and choose their code for it accordingly.
const FIXED: &str = "__STDC__=1 __STDC_HOSTED__=1 __EDG__=1 __EDG_VERSION__=606 __CUDANVVM__=1 __RTTI=1";

const DATA_MODEL: &str = if cfg!(windows) { "_WIN64=1" } else { "__LP64__=1" };

/// No NVRTC has so high a build number, and Jitify has that number in the keys of its cache.
const BUILD_OFFSET: u32 = 10_000;

/// The feature macros, without `__cpp_`, that each dialect adds or raises.
const FEATURES: &[(Dialect, u32, &str)] = &[
    (Dialect::Cxx98, 199711, "rtti=199711"),
    (
        Dialect::Cxx11,
        201103,
        "alias_templates=200704 attributes=200809 constexpr=200704 decltype=200707 delegating_constructors=200604 \
         exceptions=199711 inheriting_constructors=201511 initializer_lists=200806 lambdas=200907 nsdmi=200809 \
         range_based_for=200907 raw_strings=200710 ref_qualifiers=200710 rvalue_references=200610 static_assert=200410 \
         threadsafe_static_init=200806 unicode_characters=200704 unicode_literals=200710 user_defined_literals=200809 \
         variadic_templates=200704",
    ),
    (
        Dialect::Cxx14,
        201402,
        "aggregate_nsdmi=201304 binary_literals=201304 constexpr=201304 decltype_auto=201304 generic_lambdas=201304 \
         init_captures=201304 return_type_deduction=201304 sized_deallocation=201309 template_template_args=201611 \
         variable_templates=201304",
    ),
    (
        Dialect::Cxx17,
        201703,
        "aggregate_bases=201603 aligned_new=201606 capture_star_this=201603 constexpr=201603 deduction_guides=201703 \
         enumerator_attributes=201411 fold_expressions=201603 guaranteed_copy_elision=201606 hex_float=201603 \
         if_constexpr=201606 inline_variables=201606 namespace_attributes=201411 nested_namespace_definitions=201411 \
         noexcept_function_type=201510 nontype_template_args=201411 nontype_template_parameter_auto=201606 \
         range_based_for=201603 static_assert=201411 structured_bindings=201606 variadic_using=201611",
    ),
    (
        Dialect::Cxx20,
        202002,
        "aggregate_paren_init=201902 char8_t=201811 concepts=202002 conditional_explicit=201806 consteval=201811 \
         constexpr=201907 constexpr_dynamic_alloc=201907 constinit=201907 deduction_guides=201907 \
         designated_initializers=201707 generic_lambdas=201707 impl_destroying_delete=201806 \
         impl_three_way_comparison=201907 init_captures=201803 nontype_template_args=201911 using_enum=201907",
    ),
    (Dialect::Cxx23, 202302, "if_consteval=202106"),
];

/// Those that only the dialect decides.
pub(super) fn language_macros(dialect: Dialect) -> String {
    let mut text = String::new();
    for &(_, year, features) in FEATURES.iter().filter(|(since, ..)| *since <= dialect) {
        _ = writeln!(text, "#define __cplusplus {year}L");
        for (name, value) in features.split(' ').filter_map(|feature| feature.split_once('=')) {
            _ = writeln!(text, "#define __cpp_{name} {value}L");
        }
    }
    text.push_str(if dialect >= Dialect::Cxx11 { "#define __EXCEPTIONS 1\n" } else { "" });
    text.push_str(if dialect >= Dialect::Cxx17 { "#define __STDCPP_DEFAULT_NEW_ALIGNMENT__ 16ul\n" } else { "" });
    FIXED.split(' ').chain([DATA_MODEL]).for_each(|definition| macros::define(&mut text, definition));
    text
}

pub(super) fn option_macros(toolchain: &Toolchain, settings: &Settings) -> String {
    let (target, (major, minor, build)) = (&settings.target, toolchain.version);
    let shared = Macros {
        mode: Mode::RunTime,
        version: (major, minor, build + BUILD_OFFSET),
        arch_list: format!("{}0", target.arch.sm),
        relocatable: target.relocatable && !target.extensible,
        extensible: target.extensible,
        debug: target.debug == DebugInfo::Full,
        extended_lambda: false,
        relaxed_constexpr: false,
        per_thread_stream: false,
    };
    let values = [
        ("__CUDA_FTZ", target.float.flush_denormals),
        ("__CUDA_PREC_DIV", target.float.precise_division),
        ("__CUDA_PREC_SQRT", target.float.precise_sqrt),
        ("__USE_FAST_MATH__", target.float.approximate_functions),
    ];
    let switches = [
        ("__CUDACC_RTC_INT128__", settings.int128),
        ("__CUDACC_RTC_FLOAT128__", settings.float128),
        ("__CUDACC_RTC_MINIMAL__", settings.minimal),
        ("__NV_BUILTIN_MOVE_FORWARD", settings.move_and_forward),
        ("__NV_BUILTIN_INITIALIZER_LIST", settings.initializer_list),
    ];
    let mut text = macros::of_architecture(target.arch, (major, minor));
    shared.definitions().iter().for_each(|definition| macros::define(&mut text, definition));
    for (name, value) in values.into_iter().chain(switches.into_iter().filter(|(_, is_on)| *is_on)) {
        _ = writeln!(text, "#define {name} {}", u8::from(value));
    }
    text
}

pub(super) struct Answers {
    dialect: Dialect,
    operators: [String; 6],
}

impl Answers {
    pub fn new(dialect: Dialect) -> Answers {
        let operators = [
            "__has_attribute",
            "__has_builtin",
            "__has_cpp_attribute",
            "__has_extension",
            "__has_feature",
            "__is_identifier",
        ];
        Answers { dialect, operators: operators.map(String::from) }
    }

    fn standard_attribute(&self, name: &str) -> u64 {
        let (since, value) = match name {
            "noreturn" | "carries_dependency" => (Dialect::Cxx11, 200809),
            "deprecated" => (Dialect::Cxx14, 201309),
            "fallthrough" | "maybe_unused" | "nodiscard" => (Dialect::Cxx17, 201603),
            "likely" | "unlikely" | "no_unique_address" => (Dialect::Cxx20, 201803),
            _ => return 0,
        };
        if self.dialect >= since { value } else { 0 }
    }
}

impl Features for Answers {
    fn operators(&self) -> &[String] {
        &self.operators
    }

    fn answer(&self, operator: &str, operand: &str, _: &dyn Fn() -> Vec<String>) -> Result<u64, String> {
        let bare = operand.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(operand);
        Ok(match operator {
            "__has_builtin" => sema::has_builtin(operand).into(),
            "__has_cpp_attribute" => self.standard_attribute(bare),
            "__has_attribute" => {
                let known = [
                    "aligned",
                    "always_inline",
                    "const",
                    "deprecated",
                    "noinline",
                    "noreturn",
                    "packed",
                    "pure",
                    "unused",
                ];
                known.contains(&bare).into()
            }
            "__is_identifier" => (!sema::has_builtin(operand) && !base::sym::is_keyword_spelling(operand)).into(),
            _ => 0,
        })
    }
}
