//! Flags of nvcc and clang that warpcc does not act on, each with the reason.

use crate::cli::flag::Action::{Ignore, Refuse, Warn};
use crate::cli::flag::{Flag, plain, valued};

#[rustfmt::skip]
pub const IGNORED: &[Flag] = &[
    plain("-allow-unsupported-compiler --allow-unsupported-compiler", "", "Every host compiler is allowed", Ignore),
    plain("-m64 --m64", "", "Code is always 64-bit", Ignore),
    valued("--machine -m", "64", "Code is always 64-bit", |_, v| if v.text() != "64" { v.complain("64") }),
    plain("--offload-new-driver --no-offload-new-driver --offload-link", "",
        "A link always includes the device link", Ignore),
    plain("-Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets -Wno-unknown-cuda-version -Wno-cuda-compat \
           -Qunused-arguments -Wno-unused-command-line-argument", "", "warpcc gives no such warning", Ignore),
    plain("-err-no --display-error-number -no-err-no --no-display-error-number", "", "A warning always shows its name and number", Ignore),
    plain("-brief-diag --brief-diagnostics", "BOOL", "Diagnostics have one form", Ignore),
    plain("-jobserver --jobserver", "", "make's jobserver is always obeyed", Ignore),
    plain("-objtemp --objdir-as-tempdir -noprof --dont-use-profile -use-local-env --use-local-env", "",
        "They steer how nvcc sets itself up", Ignore),
    plain("-force-cl-env-setup --force-cl-env-setup --no-align-double", "", "They concern Windows or 32-bit hosts", Ignore),
    plain("-idp --input-drive-prefix -ddp --dependency-drive-prefix -dp --drive-prefix", "PREFIX",
        "Paths are taken and written as they are", if cfg!(windows) { Warn } else { Ignore }),
    plain("-utf-8 --utf-8", "", "Sources are always read as UTF-8", Ignore),
    plain("-simt-only --simt-only", "", "warpcc makes no other code", Ignore),
    plain("-skip-ptx-semantics-check --skip-ptx-semantics-check", "", "Only PTX that is assembled is checked", Ignore),
    plain("-concat --concat -prune --prune", "", "They make the same code take less space", Ignore),
    plain("-Xnvprune --nvprune-options -Xtileiras --tileiras-options", "ARGS", "warpcc runs neither tool", Ignore),
    plain("-dQ --version-ident", "BOOL", "It adds only a note", Ignore),
    plain("-fdevice-time-trace-granularity --fdevice-time-trace-granularity", "N", "A trace holds every span", Ignore),
    plain("-extra-device-vectorization --extra-device-vectorization -fcuda-short-ptr -fno-cuda-short-ptr", "",
        "Hints for another optimiser; results are the same", Ignore),
    plain("-jtd --jump-table-density -fgpu-inline-threshold", "N", "Hints for another optimiser; results are the same", Ignore),
    plain("-src-in-ptx --source-in-ptx", "", "It adds only comments", Ignore),
    plain("-fgpu-defer-diag -fno-gpu-defer-diag -fcuda-allow-variadic-functions -fgpu-exclude-wrong-side-overloads", "",
        "They relax checks that only clang makes", Ignore),
];

#[rustfmt::skip]
pub const WARNED: &[Flag] = &[
    plain("-fno-cuda-host-device-constexpr", "", "device code may always call constexpr functions", Warn),
    plain("-opt-info --optimization-info", "KINDS", "it only asks for remarks of nvcc's inliner", Warn),
    plain("-Xarch_device", "ARG", "give the flag itself, or use `#ifdef __CUDA_ARCH__`", Warn),
];

#[rustfmt::skip]
pub const REFUSED: &[Flag] = &[
    plain("-optix-ir --optix-ir -ltoir --ltoir -emit-llvm", "", "warpcc makes no NVVM or LLVM IR; use -ptx", Refuse),
    plain("-cuda --cuda", "", "warpcc makes no self-contained C++; use -S or -c", Refuse),
    plain("-m32 --m32", "", "CUDA has no 32-bit hosts", Refuse),
    plain("-reloc-ptx --relocatable-ptx", "", "use -rdc=true", Refuse),
    plain("-sanitize --sanitize -fdevice-sanitize --fdevice-sanitize", "TOOL",
        "use `warpcc run --cpu`, or compute-sanitizer with -lineinfo", Refuse),
    plain("-hls --host-linker-script", "VALUE", "warpcc writes no linker scripts", Refuse),
    plain("-aug-hls --augment-host-linker-script", "", "warpcc writes no linker scripts", Refuse),
    plain("-enable-tile --enable-tile -tile-only --tile-only -tilebc --tilebc -tilecubin --tilecubin -tilefatbin \
           --tilefatbin", "", "warpcc does not compile tile code", Refuse),
    plain("-tile-preview --tile-preview", "MODE", "warpcc does not compile tile code", Refuse),
    plain("-apply-controls --apply-controls", "FILE", "it steers NVIDIA's optimiser; ptxas takes it after -Xptxas", Refuse),
    plain("-safety-compat --safety-compatibility", "", "warpcc does not build for the safety-certified drivers", Refuse),
    plain("-qpp-config --qpp-config", "VALUE", "warpcc does not build for QNX", Refuse),
    plain("-clean --clean-targets", "", "warpcc leaves intermediate files only under --keep", Refuse),
];
