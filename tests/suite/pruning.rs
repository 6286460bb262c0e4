//! Pruning changes no program: the cases of `tests/pruning.h`, and a slice of what `tools/pruning_agrees.py` compares.

use crate::support::{Folder, Outcome, Test, WARPCC, ensure, project, run};

const CASES: &str = include_str!("../pruning.h");
const COMPARED: [&str; 6] = [
    "host/using_declaration_of_an_unused_operator",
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
    let small = Test::new("pruning/leaves_little_of_device_libraries".into(), leaves_little_of_device_libraries);
    cases.chain([Test { tools: &["python3", "objdump"], ..comparison }, small]).collect()
}

/// These headers have operators for `__half` and `std::error_code`, whose operands may all come by conversion. A
/// using-declaration of an operator needs only those of its own namespace.
fn leaves_little_of_device_libraries() -> Outcome {
    let folder = Folder::new();
    let own = "namespace a { struct A; bool operator!=(A&, A&); }\nusing a::operator!=;\nint main() {}\n";
    let includes = "#include <cooperative_groups.h>\n#include <cuda/std/type_traits>\n#include <unordered_map>\n";
    folder.write("case.cu", [includes, own].concat());
    run(folder.command(WARPCC).args(["-c", "-std=c++17", "--cuda-host-only", "--keep", "case.cu"])).succeeds()?;
    let text = std::fs::read_to_string(folder.path("case.host.ii"))?;
    let kept =
        ["class error_code", "class basic_string", "__half", "class unordered_map"].map(|name| text.contains(name));
    ensure(kept == [false; 4], format!("of the four classes, these stay: {kept:?}"))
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
