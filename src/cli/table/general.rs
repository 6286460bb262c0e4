//! Flags for outputs, the preprocessor, the language, diagnostics and the driver itself.

use crate::cli::flag::{Action, Flag, Value, plain, switch, valued};
use crate::cli::{Language, Options, Query, Sides, Stage, words};
use compiler::PreprocessorOption as Pre;
use std::path::PathBuf;

#[rustfmt::skip]
pub const OUTPUT: &[Flag] = &[
    valued("-o --output-file --output", "FILE", "Name the output; - is standard output", |o, v| o.output = v.path()),
    valued("-odir --output-directory", "DIR", "Put outputs with default names in DIR", |o, v| o.output_dir = v.path()),
    switch("-c --compile", "Make an object file", |o| o.stop_at(Stage::Object)),
    switch("-S", "Make host assembly, or PTX with --cuda-device-only", |o| o.stop_at(Stage::Assembly)),
    switch("-ptx --ptx", "Make PTX for one architecture", |o| o.stop_at(Stage::Ptx)),
    switch("-cubin --cubin", "Make a cubin for one architecture", |o| o.stop_at(Stage::Cubin)),
    switch("-fatbin --fatbin", "Make a fatbin", |o| o.stop_at(Stage::Fatbin)),
    switch("-E --preprocess", "Print the preprocessed text of the host pass, then of each device pass",
        |o| o.stop_at(Stage::Preprocess)),
    switch("-fsyntax-only -fdevice-syntax-only --fdevice-syntax-only", "Report errors and make nothing",
        |o| o.stop_at(Stage::Check)),
    switch("-lib --lib --emit-static-lib", "Make a static library", |o| o.stop_at(Stage::Archive)),
    switch("-link --link", "Make a program (the default)", |o| o.stop_at(Stage::Link)),
    switch("-run --run", "Make a program and run it", |o| o.run = true),
    valued("-run-args --run-args", "ARGS", "Arguments for -run", |o, v| o.run_args.extend(v.words())),
    switch("--cuda-host-only --offload-host-only", "Compile only host code", |o| o.sides = Sides::Host),
    switch("--cuda-device-only --offload-device-only", "Compile only device code", |o| o.sides = Sides::Device),
    switch("--cuda-compile-host-device --offload-host-device", "Compile both (the default)", |o| o.sides = Sides::Both),
];

#[rustfmt::skip]
pub const PREPROCESSOR: &[Flag] = &[
    valued("-D --define-macro", "NAME[=VALUE]", "Define macros",
        |o, v| o.preprocessor.extend(words::split_definitions(v.text()).into_iter().map(Pre::Define))).glued(),
    valued("-U --undefine-macro", "NAME", "Undefine macros",
        |o, v| o.preprocessor.extend(v.names().map(Pre::Undefine))).glued(),
    valued("-I --include-path --include-directory", "DIR", "Look for headers in DIR",
        |o, v| paths(o, v, Pre::Dir)).glued(),
    valued("-isystem --system-include", "DIR", "Look for system headers in DIR",
        |o, v| paths(o, v, Pre::SystemDir)).glued(),
    valued("-iquote", "DIR", "Look for headers named in quotes in DIR", |o, v| paths(o, v, Pre::QuoteDir)).glued(),
    valued("-idirafter", "DIR", "Look for headers in DIR last", |o, v| paths(o, v, Pre::LastDir)).glued(),
    valued("-include --pre-include", "FILE", "Read FILE before the source", |o, v| paths(o, v, Pre::Include)),
    valued("-imacros", "FILE", "Take only the macros of FILE", |o, v| paths(o, v, Pre::Macros)),
    switch("-nocudainc -nogpuinc --no-offload-inc", "Leave out the toolkit's headers", |o| o.no_cuda_headers = true),
];

#[rustfmt::skip]
pub const DEPENDENCIES: &[Flag] = &[
    switch("-M --generate-dependencies", "Print a make rule that lists the headers of every pass",
        |o| o.stop_at(Stage::Dependencies)),
    switch("-MM --generate-nonsystem-dependencies", "The same without system headers",
        |o| { o.stop_at(Stage::Dependencies); o.dependencies.skip_system = true }),
    switch("-MD --generate-dependencies-with-compile", "Write that rule to a file while compiling",
        |o| o.dependencies.with_compile = true),
    switch("-MMD --generate-nonsystem-dependencies-with-compile", "The same without system headers",
        |o| { o.dependencies.with_compile = true; o.dependencies.skip_system = true }),
    valued("-MF --dependency-output", "FILE", "Write the rule to FILE", |o, v| o.dependencies.file = v.path()).glued(),
    valued("-MT --dependency-target-name", "TARGET", "Name the rule's target",
        |o, v| o.dependencies.targets.push((v.raw.into(), false))).glued(),
    valued("-MQ", "TARGET", "The same, quoted for make", |o, v| o.dependencies.targets.push((v.raw.into(), true))).glued(),
    switch("-MP --generate-dependency-targets", "Add an empty rule for each header", |o| o.dependencies.phony = true),
];

#[rustfmt::skip]
pub const LANGUAGE: &[Flag] = &[
    valued("-x --x", "cu|cuda|c++|c|assembler|none", "Treat sources as this language", language),
    valued("-std --std", "STANDARD", "The language standard of both sides, such as c++17",
        |o, v| o.host(v.after("-std="))),
    switch("--expt-relaxed-constexpr -expt-relaxed-constexpr", "Define __CUDACC_RELAXED_CONSTEXPR__",
        |o| o.relaxed_constexpr = true),
    switch("--extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda",
        "Define __CUDACC_EXTENDED_LAMBDA__, which tells libraries that lambdas may be __device__",
        |o| o.extended_lambda = true),
    valued("--default-stream -default-stream -fgpu-default-stream", "legacy|null|per-thread",
        "The stream that launches use when they name none", |o, v| o.per_thread_stream = v.text() == "per-thread"),
    valued("-static-global-template-stub --static-global-template-stub", "BOOL",
        "Keep a kernel template's host stub local to its file (true from CUDA 13)",
        |o, v| o.static_template_stubs = Some(v.boolean())),
    valued("-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility", "BOOL",
        "Keep kernels and device variables out of a shared library's exports (true from CUDA 13)",
        |o, v| o.hidden_visibility = Some(v.boolean())),
    switch("-nohdinitlist --no-host-device-initializer-list", "Keep the members of std::initializer_list from device code",
        |o| o.host_only.initializer_list = true),
    switch("-nohdmoveforward --no-host-device-move-forward", "Keep std::move and std::forward from device code",
        |o| o.host_only.move_and_forward = true),
    switch("-noeh --no-exceptions", "Turn off exceptions in host code", |o| o.host("-fno-exceptions")),
    valued("-ftemplate-depth --ftemplate-depth", "N", "The host compiler's limit on nested instantiations",
        |o, v| o.host(v.after("-ftemplate-depth="))),
];

#[rustfmt::skip]
pub const DIAGNOSTICS: &[Flag] = &[
    valued("-fmax-errors --fmax-errors", "N", "Stop the host compiler after N errors", |o, v| o.host(v.after("-fmax-errors="))),
    valued("-ftemplate-backtrace-limit --ftemplate-backtrace-limit", "N", "Shorten the host compiler's backtraces",
        |o, v| o.host(v.after("-ftemplate-backtrace-limit="))),
    valued("-fdiagnostics-color", "always|never|auto", "Colour diagnostics; by default only on a terminal",
        |o, v| o.colour = (v.text() != "auto").then(|| v.text() != "never")).optional(|_| false),
    valued("-fdiagnostics-format", "FORMAT", "sarif writes all messages as one SARIF log on standard error; others are \
        the host compiler's", |o, v| { o.sarif = v.text() == "sarif"; if !o.sarif { o.host(v.after("-fdiagnostics-format=")) } }),
    switch("-fcolor-diagnostics", "Always colour diagnostics", |o| o.colour = Some(true)),
    switch("-fno-color-diagnostics -fno-diagnostics-color", "Never colour diagnostics", |o| o.colour = Some(false)),
    switch("--check-all", "Analyse all of your own declarations, not only those that kernels reach", |o| o.check_all = true),
    switch("-default-device --default-device --device-as-default-execution-space",
        "Let device code use functions and variables that are not marked __device__", |o| o.default_device = true),
];

#[rustfmt::skip]
pub const DRIVER: &[Flag] = &[
    switch("--help -h -help", "Show this list", |o| o.query = Some(Query::Help)),
    switch("--version -V", "Show warpcc's version and the toolkit's", |o| o.query = Some(Query::Version)),
    switch("-v --verbose -v2 --verbose2", "Show the toolkit and the steps", |o| o.verbose = true),
    switch("-### --dryrun -dryrun", "Show the steps and run none", |o| o.dry_run = true),
    plain("--options-file -optf", "FILE", "Read arguments from FILE; @FILE does so too", Action::OptionsFile),
    switch("--keep -keep", "Keep intermediate files", |o| o.keep = true),
    valued("-save-temps --save-temps", "cwd|obj", "Keep intermediate files, here or beside the output",
        |o, v| { o.keep = true; o.keeps_beside_output = v.raw == "obj" }).optional(|_| false),
    valued("--keep-dir -keep-dir", "DIR", "Where --keep puts them", |o, v| o.keep_dir = v.path()),
    valued("--threads -t --offload-jobs", "N", "Run at most N jobs at once; 0, the default, is one for each CPU",
        |o, v| o.threads = Some(v.number())).optional(|count| count.parse::<usize>().is_ok()),
    valued("--time-trace -ftime-trace -fdevice-time-trace --fdevice-time-trace", "FILE",
        "Write where the time went, for Perfetto", |o, v| o.time_trace = v.path()),
    valued("-time --time", "FILE", "Add the time of each step to the table in FILE; - is standard output",
        |o, v| o.time_table = v.path()),
    valued("-frandom-seed --frandom-seed", "SEED", "Make private symbols from SEED, never from the folder of the build",
        |o, v| o.host(v.after("-frandom-seed="))),
    valued("--save-reproducer", "DIR", "Copy the command and the files that it read to DIR, for a bug report",
        |o, v| o.reproducer = v.path()),
    switch("--no-prune", "Give the host compiler every declaration, also unused ones", |o| o.no_prune = true),
    switch("--one-fatbin", "Keep all kernels in one fatbin, though an edit to one then rebuilds all", |o| o.one_fatbin = true),
];

fn paths(options: &mut Options, value: &Value, option: fn(PathBuf) -> Pre) {
    options.preprocessor.extend(value.paths().into_iter().map(option));
}

/// nvcc's `-x cu` covers the sources before it too, and clang's only those after it.
fn language(options: &mut Options, value: &Value) {
    options.language = match value.text() {
        "cu" | "cuda" => Some(Language::Cuda),
        "c++" => Some(Language::Cxx),
        "c" => Some(Language::C),
        "assembler" => Some(Language::Assembly),
        _ => None,
    };
    if value.text() == "cu" {
        options.default_language = options.language;
    }
}
