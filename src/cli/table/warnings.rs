//! Flags that steer warnings, and nvcc's options for its own front end.

use crate::cli::Options;
use crate::cli::flag::{Flag, Value, switch, valued};
use base::Warning;
use base::warning::{Action, Promotion};

#[rustfmt::skip]
pub const WARNINGS: &[Flag] = &[
    switch("-w --disable-warnings", "Show no warnings",
        |o| { o.policy.is_silent = true; o.host("-w"); o.device_tools("--disable-warnings") }),
    valued("-Werror --Werror", "KINDS", "Make warnings errors: all-warnings for those that nvcc gives, every-warning \
        for warpcc's own too, or those with these names. Without a value, those that nvcc or clang gives",
        as_errors).optional(|kinds| kinds.split(',').all(is_kind)),
    switch("-Wno-error", "Undo -Werror", as_warnings),
    valued("-diag-error --diag-error", "NUMBERS", "Make errors of the warnings that have these numbers under nvcc",
        |o, v| numbered(o, v, Action::Error)),
    valued("-diag-warn --diag-warn", "NUMBERS", "Show them as warnings", |o, v| numbered(o, v, Action::Warn)),
    valued("-diag-suppress --diag-suppress", "NUMBERS", "Do not show them, whatever the other two ask",
        |o, v| o.front_end_words.extend(numbers(v).map(|number| format!("--diag_suppress={number}")))),
    valued("-Xcudafe -Xcicc", "ARGS", "Of the options of nvcc's front end: --diag_error, --diag_warning, \
        --diag_remark, --diag_suppress, --promote_warnings and --no_warnings. Any that may change the code is refused",
        |o, v| o.front_end_words.extend(v.words().iter().map(|word| word.to_string_lossy().into_owned()))),
    switch("-Wdefault-stream-launch --Wdefault-stream-launch", "Warn of a launch from the host that names no stream",
        |o| o.policy.obey_nvcc(Warning::DefaultStreamLaunch, Action::Warn)),
    switch("-Wmissing-launch-bounds --Wmissing-launch-bounds", "Warn of a kernel without __launch_bounds__",
        |o| o.policy.obey_nvcc(Warning::MissingLaunchBounds, Action::Warn)),
    switch("-Wext-lambda-captures-this --Wext-lambda-captures-this", "Warn of a device lambda that captures this implicitly",
        |o| o.policy.obey_nvcc(Warning::LambdaCapturesThis, Action::Warn)),
    switch("-Wreorder --Wreorder", "Warn of member initialisers out of order",
        |o| { o.policy.obey_nvcc(Warning::Reordered, Action::Warn); o.host("-Wreorder") }),
    switch("-Wconversion --Wconversion", "Warn of conversions that may change a value in host code", |o| o.host("-Wconversion")),
    switch("-Wno-deprecated-declarations --Wno-deprecated-declarations", "Do not warn of deprecated names",
        |o| named(o, "no-deprecated-declarations")),
];

/// nvcc's kinds that stand for some of its numbers, and whether it passes them on to the host compiler.
const NVCC_KINDS: &[(&str, &[Warning], bool)] = &[
    ("conversion", &[], true),
    ("cross-execution-space-call", &[Warning::CrossSpaceCall], false),
    ("default-stream-launch", &[Warning::DefaultStreamLaunch], false),
    ("deprecated-declarations", &[Warning::Deprecated, Warning::DeprecatedWithReason], true),
    ("ext-lambda-captures-this", &[Warning::LambdaCapturesThis], false),
    ("missing-launch-bounds", &[Warning::MissingLaunchBounds], false),
    ("reorder", &[Warning::Reordered], true),
];

/// The options of nvcc's front end and optimiser that change only their messages, their limits or the code's speed.
const HARMLESS: &[&str] = &[
    "--display_error_number",
    "--no_display_error_number",
    "--brief_diagnostics",
    "--no_brief_diagnostics",
    "--wrap_diagnostics",
    "--no_wrap_diagnostics",
    "--remarks",
    "--error_limit",
    "--context_limit",
    "--pending_instantiations",
    "--max_cost_constexpr_call",
    "--max_depth_constexpr_call",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
];

fn is_kind(word: &str) -> bool {
    matches!(word, "all-warnings" | "every-warning") || NVCC_KINDS.iter().any(|&(kind, ..)| kind == word)
}

/// For what follows `-W`.
pub fn named(options: &mut Options, flag: &str) {
    if options.policy.obey_flag(flag) {
        options.host(format!("-W{flag}"));
    }
}

fn as_errors(options: &mut Options, value: &Value) {
    for kind in value.text().split(',') {
        match kind {
            "" => promote(options, Promotion::NvccAndClang),
            "all-warnings" => promote(options, Promotion::Nvcc),
            "every-warning" => promote(options, Promotion::Every),
            _ if let Some(&(_, warnings, is_for_host)) = NVCC_KINDS.iter().find(|row| row.0 == kind) => {
                warnings.iter().for_each(|&warning| options.policy.obey_nvcc(warning, Action::Error));
                options.host_flags.extend(is_for_host.then(|| format!("-Werror={kind}").into()));
            }
            _ => named(options, &format!("error={kind}")),
        }
    }
}

fn promote(options: &mut Options, promotion: Promotion) {
    options.policy.promotion = options.policy.promotion.max(promotion);
    options.host("-Werror");
    options.device_tools("--warning-as-error");
}

fn as_warnings(options: &mut Options) {
    options.policy.promotion = Promotion::None;
    options.host("-Wno-error");
    for flags in [&mut options.ptxas_only_flags, &mut options.nvlink_flags] {
        flags.retain(|flag| flag != "--warning-as-error");
    }
}

fn numbers(value: &Value) -> impl Iterator<Item = String> {
    value.names().inspect(|number| number.parse::<u32>().map_or_else(|_| value.complain("numbers"), drop))
}

fn numbered(options: &mut Options, value: &Value, action: Action) {
    numbers(value).for_each(|number| obey(options, &number, action));
}

fn obey(options: &mut Options, key: &str, action: Action) {
    options.warnings.extend(syntax::steering::obey_flag(&mut options.policy, key, action));
}

/// An option's values follow `=`, or are the next words, which may come from a later flag.
pub fn read_front_end_words(options: &mut Options) -> Result<(), String> {
    let mut action = None;
    for word in std::mem::take(&mut options.front_end_words) {
        let mut values = word.as_str();
        if word.starts_with('-') {
            let name;
            (name, values) = word.split_once('=').unwrap_or((&word, ""));
            action = name.strip_prefix("--diag_").and_then(Action::named);
            match name {
                "--promote_warnings" => options.policy.promotion = options.policy.promotion.max(Promotion::Nvcc),
                "--no_warnings" | "-w" => options.policy.is_silent = true,
                _ if action.is_some() || HARMLESS.contains(&name) => {}
                _ => {
                    return Err(format!(
                        "{name} after -Xcudafe or -Xcicc is not supported: it steers nvcc's own compiler"
                    ));
                }
            }
        }
        if let Some(action) = action {
            values.split(',').filter(|key| !key.is_empty()).for_each(|key| obey(options, key, action));
        }
    }
    Ok(())
}
