//! Pruning changes no program: the cases of `tests/pruning.h`, and a slice of what `tools/pruning_agrees.py` compares.

use crate::support::{Folder, Outcome, Test, WARPCC, project, run};

const CASES: &str = include_str!("../pruning.h");
const COMPARED: [&str; 5] = [
    "pruning/unnamed_declarations_still_act",
    "host/lambda_surroundings",
    "host/unused_function_instantiates_kernel",
    "host/variable_or_function",
    "libraries/thrust_unoptimised",
];

pub fn tests() -> Vec<Test> {
    let (common, cases) = CASES.split_once("\n// case ").unwrap();
    let cases = cases.split("\n// case ").map(|case| {
        let (name, text) = case.split_once('\n').unwrap();
        let (header, source) = text.split_once("// source\n").unwrap_or((text, "int main() {}"));
        Test::new(format!("pruning/{name}"), move || acts_as_under_gcc(&format!("{common}{header}"), source))
    });
    let comparison = Test::new("pruning/keeps_the_object".into(), keeps_the_object);
    cases.chain([Test { tools: &["python3", "objdump"], ..comparison }]).collect()
}

fn acts_as_under_gcc(header: &str, source: &str) -> Outcome {
    let folder = Folder::new();
    let report = r#"__attribute__((destructor)) static void report() { __builtin_printf("%d\n", registered); }"#;
    folder.write("system/case.h", header);
    folder.write("case.cu", format!("#include <case.h>\n{source}\n{report}\n"));
    let flags = ["-std=c++20", "-isystem", "system", "-o", "program"];
    run(folder.command("g++").args(flags).args(["-x", "c++", "case.cu"])).succeeds()?;
    let expected = run(&mut folder.command(folder.path("program"))).succeeds()?.says("1\n")?.text();
    let host_only = ["--cuda-host-only", "-nocudainc", "-cudart", "none", "case.cu"];
    run(folder.command(WARPCC).args(flags).args(host_only)).succeeds()?;
    run(&mut folder.command(folder.path("program"))).prints(expected.trim())
}

fn keeps_the_object() -> Outcome {
    let folder = Folder::new();
    let commands = COMPARED.map(|case| {
        let source = project().join(format!("tests/cases/{case}.cu"));
        serde_json::json!({ "directory": folder.root(), "file": case, "arguments": ["nvcc", source, "-std=c++20"] })
    });
    let database = folder.write("compile_commands.json", serde_json::json!(commands).to_string());
    let mut tool = folder.command("python3");
    tool.arg("-B").arg(project().join("tools/pruning_agrees.py")).arg("--database").arg(database);
    let compiler = shlex::try_quote(WARPCC)?;
    run(tool.args(["--jobs", "1", "--compiler", &compiler])).succeeds()?.never_says("refused").map(drop)
}
