//! Links the one binary as a shared library. Its symbols need a named version, which the version script that rustc
//! writes for a `cdylib` rules out. Windows has no such versions, and there `cargo rustc --crate-type cdylib` makes the DLL.

use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        return;
    }
    let soname = "libnvrtc.so.13";
    let script = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("symbols.map");
    std::fs::write(&script, format!("{soname} {{ global: nvrtc*; local: *; }};"))
        .expect("the build folder is writable");
    println!("cargo::rustc-link-arg-bins=-shared");
    // The destructors of its thread-local variables may run after a `dlclose`.
    for word in ["-soname", soname, "-z", "nodelete", "--version-script", &script.to_string_lossy()] {
        println!("cargo::rustc-link-arg-bins=-Xlinker\ncargo::rustc-link-arg-bins={word}");
    }
}
