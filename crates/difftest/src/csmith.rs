//! Turns the programs of Csmith into kernels.

use crate::Program;
use std::io;
use std::process::Command;

pub const PRELUDE: &str = include_str!("csmith.h");

/// Packed structs would be misaligned on a GPU, and C++ cannot copy volatile ones.
const FLAGS: &str = "--lang-cpp --cpp11 --no-argc --no-packed-struct --no-volatiles --no-volatile-pointers \
                     --no-hash-value-printf --concise --max-funcs 4 --max-array-len-per-dim 4";

pub fn program(seed: u64) -> io::Result<Program> {
    // Csmith leaves a file where it runs.
    let scratch = tempfile::tempdir()?;
    let mut csmith = Command::new("csmith");
    let output = csmith.args(FLAGS.split(' ')).args(["--seed", &seed.to_string()]).current_dir(&scratch).output();
    let output = output.map_err(|error| io::Error::other(format!("cannot run csmith: {error}")))?;
    let adapt = |line: &str| match line.trim_start() {
        "#include \"csmith.h\"" => String::new(),
        "int main (void)" => "__global__ void kernel(uint64_t* out)\n".to_owned(),
        _ if line.starts_with("static ") => format!("__device__ {}\n", with_two_rows(line)),
        statement if statement.starts_with("for (") => format!("{line} STEP\n"),
        statement if statement.starts_with("goto ") => format!("{{ STEP {statement} }}\n"),
        _ => format!("{line}\n"),
    };
    let text: String = String::from_utf8_lossy(&output.stdout).lines().map(adapt).collect();
    let (text, _) = text.rsplit_once("return 0;").ok_or_else(|| io::Error::other("csmith wrote no program"))?;
    Ok(Program {
        seed,
        definitions: format!("namespace p{seed} {{\n{text}}}\n}}\n"),
        launch: format!("report<p{seed}::kernel>({seed});"),
        beside: Vec::new(),
    })
}

/// nvcc refuses the address of an element as an initialiser if the array has only one row.
fn with_two_rows(declaration: &str) -> String {
    match declaration.split_once('[') {
        Some((name, rest)) if rest.starts_with("1][") && !name.contains('=') => format!("{name}[2{}", &rest[1..]),
        _ => declaration.to_owned(),
    }
}
