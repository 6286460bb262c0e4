//! Real headers through our preprocessor and through `g++ -E`, which have to give the same tokens.
//!
//! A seeded sample of the toolkit's headers runs by default. `WARPCC_HEADERS=FOLDER` takes all the headers of each
//! package in that folder.

use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, ensure, run, toolkit};
use std::fs;
use std::path::{Component, Path, PathBuf};

/// Most of a header's text is the headers that it shares with its neighbours.
const HEADERS_IN_A_FILE: usize = 400;
const SAMPLE: usize = 60;

pub fn tests() -> Vec<Test> {
    let Some(packages) = std::env::var_os("WARPCC_HEADERS") else {
        return vec![Test::new("headers/toolkit".into(), || {
            agree(&toolkit(DEFAULT_TOOLKIT).join("include/cccl"), SAMPLE)
        })];
    };
    let test = |package: PathBuf| {
        Test::new(format!("headers/{}", package.file_name().unwrap().display()), move || agree(&package, usize::MAX))
    };
    fs::read_dir(packages).unwrap().map(|entry| test(entry.unwrap().path())).collect()
}

fn walk(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| [if path.is_symlink() { Vec::new() } else { walk(&path) }, vec![path]].concat())
        .collect()
}

fn agree(package: &Path, most: usize) -> Outcome {
    let folder = Folder::new();
    walk(package).iter().for_each(|path| copy(&folder, package, path));
    let paths = walk(&folder.path("package"));
    let is_header =
        |path: &&PathBuf| path.extension().is_some_and(|end| ["h", "hpp", "cuh", "inl"].iter().any(|x| end == *x));
    let mut headers: Vec<&PathBuf> = paths.iter().filter(is_header).collect();
    if headers.len() > most {
        headers = fastrand::Rng::with_seed(0).choose_multiple(headers, most);
    }
    let include = toolkit(DEFAULT_TOOLKIT).join("include");
    let own_dirs = paths.iter().filter(|path| path.ends_with("include")).cloned();
    let dirs = own_dirs.chain([folder.path("package"), include.join("cccl"), include]);
    let mut flags: Vec<_> = dirs.map(|dir| format!("-I{}", dir.display())).collect();
    flags.extend(
        ["-std=c++17", "-w", "-E", "-Xcompiler", "-idirafter", "-Xcompiler", "absent", "all.cu"].map(String::from),
    );
    let mut compared = 0;
    for group in headers.chunks(HEADERS_IN_A_FILE) {
        compared += compare(&folder, group.to_vec(), &flags)?;
    }
    println!("{}: {compared} of {} headers agree, and g++ refuses the rest", package.display(), headers.len());
    ensure(compared * 2 > headers.len(), "g++ refuses most of the headers")
}

/// Many headers are for other systems or not to be included directly, so `#error` becomes a warning, and each included
/// name gets an empty file that is found if nothing else is.
fn copy(folder: &Folder, package: &Path, path: &Path) {
    let is_text = path.metadata().is_ok_and(|file| file.is_file() && file.len() < 4 << 20);
    let Some(Ok(text)) = is_text.then(|| fs::read_to_string(path)) else { return };
    let line = |line: &str| match directive(line, "error") {
        Some(_) => line.replacen("error", "warning", 1),
        None => line.to_owned(),
    };
    let name = Path::new("package").join(path.strip_prefix(package).unwrap());
    folder.write(name.to_str().unwrap(), text.split_inclusive('\n').map(line).collect::<String>());
    let operands = text.lines().filter_map(|line| directive(line, "include"));
    for name in operands.filter_map(|operand| operand.split(['<', '>', '"']).nth(1)).map(Path::new) {
        if name.extension().is_some() && name.components().all(|part| matches!(part, Component::Normal(_))) {
            folder.write(&format!("absent/{}", name.display()), "");
        }
    }
}

fn directive<'t>(line: &'t str, name: &str) -> Option<&'t str> {
    line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)
}

/// Returns how many headers were compared.
fn compare(folder: &Folder, mut headers: Vec<&PathBuf>, flags: &[String]) -> Result<usize, libtest_mimic::Failed> {
    let warpcc = |more: &[&str]| {
        let mut command = folder.command(WARPCC);
        run(command.args(["-nocudainc", "--cuda-host-only"]).args(flags).args(more).env("SOURCE_DATE_EPOCH", "0"))
    };
    folder.write("all.cu", "");
    let plan = warpcc(&["-###"]).stderr;
    let macros: Vec<_> = plan.split(' ').filter(|word| word.starts_with("-D")).collect();
    loop {
        let includes: String = headers.iter().map(|path| format!("#include \"{}\"\n", path.display())).collect();
        folder.write("all.cu", format!("#include <cuda_runtime.h>\n{includes}"));
        let mut gcc = folder.command("g++");
        gcc.args(["-x", "c++"]).args(&macros).args(flags.iter().filter(|flag| *flag != "-Xcompiler"));
        let expected = run(gcc.env("SOURCE_DATE_EPOCH", "0"));
        if expected.code == Some(0) {
            return same_tokens(&expected, &warpcc(&[]).succeeds()?).map(|()| headers.len());
        }
        let line = |rest: &str| rest.split([':', ',']).next()?.parse().ok();
        let refused: Vec<usize> = expected.stderr.split("all.cu:").filter_map(line).collect();
        ensure(refused.iter().any(|&line| line > 1), &expected.stderr)?;
        headers = (2..).zip(headers).filter(|(line, _)| !refused.contains(line)).map(|(_, header)| header).collect();
    }
}

fn same_tokens(expected: &Ran, ours: &Ran) -> Outcome {
    let (expected, ours) = (tokens(&expected.stdout), tokens(&ours.stdout));
    let at = expected.iter().zip(&ours).take_while(|(a, b)| a == b).count();
    let around = |tokens: &[&str]| tokens[at.saturating_sub(30)..tokens.len().min(at + 10)].join(" ");
    ensure(expected == ours, format!("g++ gives\n{}\nand warpcc\n{}", around(&expected), around(&ours)))
}

/// Everything but line markers and spaces. Our own lexer would share its faults with the preprocessor.
fn tokens(text: &str) -> Vec<&str> {
    const OPERATORS: &str = "<<= >>= ->* ... :: -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ##";
    let operators: Vec<_> = OPERATORS.split(' ').collect();
    let mut tokens = Vec::new();
    for mut rest in text.lines().filter(|line| !line.starts_with("# ")).map(str::trim_start) {
        while let Some(first) = rest.chars().next() {
            let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '\'' && first.is_ascii_digit();
            let mut escaped = true;
            let closes = |c: char| {
                let is_plain = !escaped;
                escaped = is_plain && c == '\\';
                is_plain && c == first
            };
            let length = match first {
                '"' | '\'' => rest.find(closes).map(|at| at + 1),
                _ if in_word(first) => rest.find(|c| !in_word(c)),
                _ => Some(operators.iter().find(|op| rest.starts_with(**op)).map_or(first.len_utf8(), |op| op.len())),
            };
            let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
            tokens.push(token);
            rest = after.trim_start();
        }
    }
    tokens
}
