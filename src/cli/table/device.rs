//! Flags for device code and the toolkit.

use crate::cli::flag::{Flag, Value, switch, valued};
use crate::cli::{Options, Query, Stage};
use compiler::PreprocessorOption;
use target::DebugInfo;

#[rustfmt::skip]
pub const ARCHITECTURES: &[Flag] = &[
    valued("-arch --gpu-architecture", "ARCH",
        "sm_NN (cubin and PTX), compute_NN (PTX), native, all or all-major", architecture),
    valued("-code --gpu-code", "CODES", "What to make from -arch=compute_NN: sm_NN, compute_NN or lto_NN",
        |o, v| o.gpus.code.extend(v.names())),
    valued("-gencode --generate-code", "arch=ARCH,code=CODES", "Add one such pair",
        |o, v| o.gpus.gencode.push(v.text().into())),
    valued("--offload-arch --cuda-gpu-arch", "ARCH", "Add a cubin and PTX for sm_NN or native",
        |o, v| o.gpus.offload.extend(v.names().map(|name| (true, name)))),
    valued("--no-offload-arch --no-cuda-gpu-arch", "ARCH", "Take back an earlier --offload-arch, or all",
        |o, v| o.gpus.offload.extend(v.names().map(|name| (false, name)))),
    valued("--cuda-include-ptx", "ARCH", "Embed the PTX of this --offload-arch, or of all (the default)",
        |o, v| o.gpus.include_ptx.push((true, v.text().into()))),
    valued("--no-cuda-include-ptx", "ARCH", "Do not embed it", |o, v| o.gpus.include_ptx.push((false, v.text().into()))),
    switch("--list-gpu-code -code-ls", "List the toolkit's sm_NN", |o| list(o, Query::RealArchs)),
    switch("--list-gpu-arch -arch-ls", "List the toolkit's compute_NN; with both, the pairs for -gencode",
        |o| list(o, Query::VirtualArchs)),
];

#[rustfmt::skip]
pub const CODE: &[Flag] = &[
    valued("--device-opt", "0|1|2|3", "How hard to optimise device code; the default is 3, whatever -O says",
        |o, v| o.device_opt = Some(v.number())),
    valued("--device-opt-limit", "N", "Stop the optimiser after N passes, to find the one that is at fault",
        |o, v| o.pass_limit = Some(v.number())),
    switch("-lineinfo --generate-line-info -gline-tables-only -gline-directives-only", "Add line tables",
        |o| (o.line_info, o.device_debug) = (true, o.device_debug.max(DebugInfo::Lines))),
    switch("-G --device-debug --cuda-noopt-device-debug", "Add debug information to device code, and do not optimise it",
        |o| o.device_debug = DebugInfo::Full),
    switch("--no-cuda-noopt-device-debug", "Optimise in spite of an earlier -G",
        |o| o.device_debug = o.device_debug.min(DebugInfo::Lines)),
    valued("-dopt --dopt", "on|off", "Optimise in spite of -G, which then adds only line tables", |o, v| o.optimise_debug = v.text() == "on"),
    valued("-maxrregcount --maxrregcount", "N", "Cap the registers of each thread, unless N is 0",
        |o, v| o.max_registers = Some(v.number()).filter(|&count| count != 0)),
    switch("-restrict --restrict", "Take every pointer parameter of a kernel for __restrict__", |o| o.restrict = true),
    switch("-keep-device-functions --keep-device-functions", "Emit external device functions that no kernel calls",
        |o| o.keep_device_functions = true),
    switch("-astoolspatch --compile-as-tools-patch", "The same, as patch code for CUDA's tools", tools_patch),
    valued("-device-stack-protector --device-stack-protector", "BOOL", "Let ptxas guard risky stack frames with canaries",
        |o, v| o.stack_protector = v.boolean()),
    valued("-Xptxas --ptxas-options -Xcuda-ptxas", "ARGS", "Arguments for ptxas", |o, v| o.ptxas_flags.extend(v.words())),
    switch("-res-usage --resource-usage", "Show each kernel's registers and memory",
        |o| o.device_tools("-v")),
    valued("-e --entries", "NAMES", "Assemble only these kernels", |o, v| o.ptxas_only_flags.push(v.after("--entry="))),
    valued("--split-compile -split-compile --split-compile-extended -split-compile-extended", "N",
        "Let ptxas use N threads; 0 is one for each CPU", |o, v| o.split_compile = Some(v.number())),
    valued("-Ofc --Ofast-compile", "0|min|mid|max", "Let ptxas trade kernel speed for build time",
        |o, v| o.fast_compile = Some(v.text().into())),
];

#[rustfmt::skip]
pub const FLOATS: &[Flag] = &[
    switch("--use_fast_math -use_fast_math", "Flush denormals; approximate division, square root, sinf and its kin",
        |o| o.floats.fast_math = true),
    valued("--ftz -ftz", "BOOL", "Flush float denormals to zero", |o, v| o.floats.flush_denormals = Some(v.boolean())),
    valued("--prec-div -prec-div", "BOOL", "Round float division exactly",
        |o, v| o.floats.precise_division = Some(v.boolean())),
    valued("--prec-sqrt -prec-sqrt", "BOOL", "Round float square roots exactly",
        |o, v| o.floats.precise_sqrt = Some(v.boolean())),
    valued("--fmad -fmad", "BOOL", "Fuse multiplication and addition", |o, v| o.floats.contract = Some(v.boolean())),
    switch("-fgpu-flush-denormals-to-zero -fcuda-flush-denormals-to-zero", "--ftz=true",
        |o| o.floats.flush_denormals = Some(true)),
    switch("-fno-gpu-flush-denormals-to-zero -fno-cuda-flush-denormals-to-zero", "--ftz=false",
        |o| o.floats.flush_denormals = Some(false)),
    switch("-fgpu-approx-transcendentals -fcuda-approx-transcendentals", "Approximate sinf, expf and their kin",
        |o| o.floats.approximate_functions = Some(true)),
    switch("-fno-gpu-approx-transcendentals -fno-cuda-approx-transcendentals", "Do not approximate them",
        |o| o.floats.approximate_functions = Some(false)),
    switch("-fcuda-prec-sqrt", "--prec-sqrt=true", |o| o.floats.precise_sqrt = Some(true)),
    switch("-fno-cuda-prec-sqrt", "--prec-sqrt=false", |o| o.floats.precise_sqrt = Some(false)),
    switch("-ffast-math", "Fast math on both sides; on the host alone under -forward-unknown-to-host-compiler",
        |o| { o.floats.clang_fast_math = true; o.host("-ffast-math") }),
    switch("-fno-fast-math", "Undo it", |o| { o.floats.clang_fast_math = false; o.host("-fno-fast-math") }),
    valued("-ffp-contract", "off|on|fast|fast-honor-pragmas", "Fuse on both sides, or not; the same exception",
        |o, v| { o.floats.clang_contract = Some(v.text() != "off"); o.host(v.after("-ffp-contract=")) }),
];

#[rustfmt::skip]
pub const SEPARATE: &[Flag] = &[
    valued("-rdc --relocatable-device-code", "BOOL", "Let device code use what other files define",
        |o, v| o.relocatable = v.boolean()),
    switch("-fgpu-rdc -fcuda-rdc", "-rdc=true", |o| o.relocatable = true),
    switch("-fno-gpu-rdc -fno-cuda-rdc", "-rdc=false", |o| o.relocatable = false),
    switch("-dc --device-c", "-rdc=true -c", |o| { o.relocatable = true; o.stop_at(Stage::Object) }),
    switch("-dw --device-w", "-rdc=false -c", |o| { o.relocatable = false; o.stop_at(Stage::Object) }),
    switch("-ewp --extensible-whole-program", "Keep device functions to their file, but link with the device runtime",
        |o| o.extensible = true),
    switch("-dlink --device-link", "Link only the device code, into an object", |o| o.device_link = true),
    switch("-nodlink --no-device-link", "Skip the device link when linking", |o| o.no_device_link = true),
    switch("-dlto --dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto", "-rdc=true, and optimise the files' device code together at link time",
        |o| { o.device_lto = true; o.relocatable = true }),
    valued("-foffload-lto", "full|thin", "The same for code that is relocatable by another flag", |o, _| o.device_lto = true).optional(|_| false),
    switch("-fno-offload-lto", "Undo it", |o| o.device_lto = false),
    valued("-Xnvlink --nvlink-options -Xoffload-linker", "ARGS", "Arguments for nvlink",
        |o, v| o.nvlink_flags.extend(v.words())),
    valued("-cudadevrt --cudadevrt", "static|none", "Whether to link the runtime for launches from the device",
        |o, v| o.no_device_runtime = v.text() == "none"),
];

#[rustfmt::skip]
pub const TOOLKIT: &[Flag] = &[
    valued("--cuda-path", "DIR", "Use this toolkit and no other", |o, v| o.toolkit.path = v.path()),
    switch("--cuda-path-ignore-env", "Do not find the toolkit through the environment", |o| o.toolkit.ignore_env = true),
    valued("--ptxas-path", "FILE", "Use this ptxas", |o, v| o.toolkit.ptxas = v.path()),
    valued("-ldir --libdevice-directory", "DIR", "Take libdevice from DIR", |o, v| o.toolkit.libdevice_dir = v.path()),
    valued("-target-dir --target-directory", "NAME", "Take headers and libraries from the toolkit's targets/NAME",
        |o, v| o.toolkit.target_dir = Some(v.text().into())),
    switch("-nocudalib -nogpulib --no-offloadlib", "Do without libdevice", |o| o.toolkit.no_libdevice = true),
    switch("--no-cuda-version-check", "Do not check architectures against the toolkit", |o| o.no_version_check = true),
];

fn architecture(options: &mut Options, value: &Value) {
    let name = value.text();
    if let Some(earlier) = options.gpus.arch.replace(name.into()).filter(|earlier| earlier != name) {
        options.warnings.push(format!("-arch={name} replaces -arch={earlier}; use -gencode to build for both"));
    }
}

fn list(options: &mut Options, query: Query) {
    let has_other = matches!(options.query, Some(Query::RealArchs | Query::VirtualArchs | Query::ArchPairs));
    options.query = Some(if has_other && options.query != Some(query) { Query::ArchPairs } else { query });
}

fn tools_patch(options: &mut Options) {
    options.keep_device_functions = true;
    options.ptxas_only_flags.push("--compile-as-tools-patch".into());
    options.preprocessor.push(PreprocessorOption::Define("__CUDACC_INTERNAL_NO_STUBS__=1".into()));
}
