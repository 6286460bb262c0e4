//! Flags for the host compiler and the linker.

use crate::cli::flag::{Action, Flag, Value, plain, switch, valued};
use crate::cli::{Input, Options, Runtime};

#[rustfmt::skip]
pub const COMPILER: &[Flag] = &[
    valued("-ccbin --compiler-bindir", "PATH", "The host compiler, or its folder; the default is $NVCC_CCBIN or g++",
        |o, v| o.host_compiler = v.path()),
    valued("-Xcompiler --compiler-options -Xarch_host", "ARGS",
        "Arguments for the host compiler; -W…, -f… and -m… reach it without this", |o, v| o.host_flags.extend(v.words().into_iter().map(hostcc::marked))),
    valued("-O --optimize", "LEVEL", "How hard to optimise host code", |o, v| o.host(v.after("-O")))
        .optional(|level| level.parse::<u8>().is_ok() || ["s", "z", "g", "fast"].contains(&level)),
    switch("-g --debug", "Add debug information to host code", |o| o.host("-g")),
    switch("-pg --profile", "Instrument host code for gprof", |o| o.host("-pg")),
    valued("--target -target", "TRIPLE", "Build for another host, such as aarch64-linux-gnu",
        |o, v| o.target = Some(v.text().into())),
    valued("--sysroot", "DIR", "The root under which system headers, libraries and toolkits lie",
        |o, v| { o.toolkit.sysroot = v.path(); o.host(v.after("--sysroot=")) }),
    plain("-pthread -pipe -pedantic -pedantic-errors -ansi -nostdinc -nostdinc++ --coverage -g0 -g1 -g2 -g3 -gsplit-dwarf",
        "", "Go to the host compiler", Action::Host),
    valued("-stdlib --stdlib", "LIBRARY", "clang's C++ library", |o, v| o.host(v.after("-stdlib="))),
    plain("--gcc-toolchain --gcc-install-dir --param -Xassembler -Xclang -mllvm", "VALUE",
        "Go to the host compiler", Action::Host),
    plain("-B", "DIR", "Where the host compiler finds its tools", Action::Host).glued(),
    switch("-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -forward-unknown-opts --forward-unknown-opts",
        "Give unknown flags to the host compiler", |o| o.forward_unknown = true),
    switch("-forward-unknown-to-host-linker --forward-unknown-to-host-linker", "Give unknown flags to the link command",
        |o| o.forward_unknown_to_linker = true),
    switch("-forward-slash-prefix-opts --forward-slash-prefix-opts",
        "Take a later word that starts with / and names no file as an unknown flag", |o| o.has_slash_flags = true),
];

#[rustfmt::skip]
pub const LINKING: &[Flag] = &[
    valued("-l --library", "NAME", "Link a library",
        |o, v| o.inputs.extend(v.paths().into_iter().map(|name| Input::Library(name.into())))).glued(),
    valued("-L --library-path", "DIR", "Look for libraries in DIR", |o, v| o.library_dirs.extend(v.paths())).glued(),
    switch("-shared --shared", "Make a shared library", |o| o.shared = true),
    switch("-r --relocatable-link --host-relocatable-link", "Link into one object, whose device code stays relocatable", |o| o.partial_link = true),
    valued("-cudart --cudart", "static|shared|hybrid|none|default",
        "Which CUDA runtime to link. On Linux the default and hybrid are static if the toolkit has it", runtime),
    valued("-Xlinker --linker-options", "ARGS", "Arguments for the host linker",
        |o, v| for word in v.words() { o.link_word("-Xlinker"); o.link_word(word) }),
    plain("-static -static-pie -rdynamic -pie -no-pie -s -nostdlib -nostdlib++ -nodefaultlibs -nostartfiles", "",
        "Go to the link command", Action::Linker),
    plain("-z -u -T -rtlib --rtlib --ld-path", "VALUE", "Go to the link command", Action::Linker),
    valued("-arbin --archiver-binary", "FILE", "The archiver for -lib", |o, v| o.archiver = v.path()),
    valued("-Xarchive --archive-options", "ARGS", "Arguments for the archiver", |o, v| o.archiver_flags.extend(v.words())),
];

fn runtime(options: &mut Options, value: &Value) {
    options.runtime = match value.text() {
        "static" => Some(Runtime::Static),
        "shared" => Some(Runtime::Shared),
        "hybrid" => Some(Runtime::Hybrid),
        "default" => None,
        _ => Some(Runtime::None),
    };
}
