//! Gives the library the name that programs are to record.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libcudart.dylib"),
        Ok("freebsd") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libcudart.so,-z,nodelete"),
        // It is the driver by name, so that a program which asks for that finds it loaded.
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libcuda.so.1"),
        _ => {}
    }
}
