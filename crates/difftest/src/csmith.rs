//! Turns the programs of Csmith into kernels.

use std::io;
use std::path::Path;
use std::process::Command;

pub const PRELUDE: &str = include_str!("csmith.h");

/// Packed structs would be misaligned on a GPU, and C++ cannot copy volatile ones.
const FLAGS: &str = "--lang-cpp --cpp11 --no-argc --no-packed-struct --no-volatiles --no-volatile-pointers --no-hash-value-printf \
                     --concise --max-funcs 4 --max-array-len-per-dim 4";

/// Two namespaces and a kernel, and the statement that checks them. Csmith leaves a file in `scratch`.
pub fn program(seed: u64, scratch: &Path) -> io::Result<(String, String)> {
    let output = Command::new("csmith")
        .args(FLAGS.split(' '))
        .args(["--seed", &seed.to_string()])
        .current_dir(scratch)
        .output()?;
    let source = String::from_utf8_lossy(&output.stdout);
    let source = source.replace("#include \"csmith.h\"", "").replace("int main (void)", "static uint64_t run()");
    let counted = |line: &str| match line.trim_start() {
        statement if statement.starts_with("for (") => format!("{line} if (!step())\n"),
        statement if statement.starts_with("goto ") => format!("{{ step(); {statement} }}\n"),
        _ => format!("{line}\n"),
    };
    let host: String = source.lines().map(counted).collect();
    let device = source.replace("\nstatic ", "\nstatic __device__ ");
    let kernel = format!("__global__ void kernel{seed}(uint64_t* out) {{ *out = device{seed}::run(); }}");
    let text = format!("namespace host{seed} {{\n{host}}}\nnamespace device{seed} {{\n{device}}}\n{kernel}\n");
    Ok((text, format!("check({seed}, host{seed}::run, kernel{seed});")))
}
