//! How errors are told.

use crate::support::{Folder, Outcome, Ran, Test, ensure, tests};
use serde_json::{Value, json};

pub fn tests() -> Vec<Test> {
    tests![
        each_independent_mistake_is_told_once,
        a_statement_can_hold_several_mistakes,
        near_names_are_suggested,
        the_nearest_candidate_comes_first,
        the_range_is_underlined,
        sarif_holds_the_messages_of_both_sides,
    ]
}

fn compile(source: &str, flags: &str) -> Ran {
    let folder = Folder::new();
    folder.write("k.cu", source);
    folder.warpcc(&format!("k.cu {flags} {}", crate::mistakes::keywords().join(" ")))
}

fn refusal(source: &str) -> Result<Ran, libtest_mimic::Failed> {
    compile(source, "-ptx -nocudainc").fails_cleanly()
}

fn lines_with(ran: &Ran, label: &str) -> Vec<usize> {
    let messages = ran.stderr.lines().filter(|line| line.contains(label));
    messages.filter_map(|line| line.split(':').nth(1)?.parse().ok()).collect()
}

fn each_independent_mistake_is_told_once() -> Outcome {
    let source = "int on_host();
        __global__ void k(int* p) {
            auto deduced = first;        // error
            p[0] = deduced + 1;
            const int length = second;   // error
            int array[length];
            Unknown object;              // error
            object.member = first;
            int typed = third;           // error
            p[typed] = \"text\";           // error
            if (fourth < 3) {            // error
                p[1] = on_host();        // error
            }
            p[2] = (1 + );               // error
            auto lambda = [] {
                fifth();                 // error
                sixth();                 // error
            };
            lambda();
            on_host();                   // error
        }";
    let ran = refusal(source)?;
    let mut told = lines_with(&ran, ": error: ");
    told.sort_unstable();
    let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// error")).map(|(number, _)| number);
    ran.check(|_| marked.eq(told), "other lines have errors").map(drop)
}

fn a_statement_can_hold_several_mistakes() -> Outcome {
    let source = "int one(); int other(); __device__ void take(int, int);
        __global__ void k(int* p) {
            p[first] = second + third;
            take(p * p, fourth);
            *p = one() + other();
            switch (fifth) { case 1: sixth(); }
            for (int x : seventh) *p = x + eighth;
        }";
    let lines = [3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7];
    refusal(source)?.check(|ran| lines_with(ran, ": error: ") == lines, "other lines have errors").map(drop)
}

fn near_names_are_suggested() -> Outcome {
    let source = "struct Cell { float value; }; namespace tools { __device__ int helper(); int secret; }
        __global__ void k(Cell* p) { p->vlaue = 1; tools::helpr(); flaot x; cell c; secrets = 1; helper(); }";
    let ran = refusal(source)?.never_says("'secret'")?;
    let suggests = |ran: Ran, name| ran.says(&format!("did you mean '{name}'?"));
    ["value", "helper", "float", "Cell", "tools::helper"].into_iter().try_fold(ran, suggests).map(drop)
}

fn the_nearest_candidate_comes_first() -> Outcome {
    let source = "__device__ void f();
        __device__ void f(char*, int);
        __device__ void f(int, char*);
        __global__ void k(int n) { f(n, n); }";
    refusal(source)?.check(|ran| lines_with(ran, ": note: ") == [3, 2, 1], "the order is another").map(drop)
}

fn the_range_is_underlined() -> Outcome {
    refusal("__global__ void k(int* p) {\n*p = 1 + p * p;\n}")?
        .says("| *p = 1 + p * p;\n      |          ^~~~~\n")
        .map(drop)
}

fn sarif_holds_the_messages_of_both_sides() -> Outcome {
    let source = "__global__ void k() { /* é */ int spare; }\nint f() { return undeclared; }\n";
    let folder = Folder::new();
    folder.write("a b.cu", source);
    let mut command = folder.command(crate::support::WARPCC);
    let ran = crate::support::run(command.args(["a b.cu", "-c", "-fdiagnostics-format=sarif"])).fails_cleanly()?;
    let log: Value = serde_json::from_str(&ran.stderr)?;
    let results = log["runs"][0]["results"].as_array().ok_or("no results")?;
    let place =
        |rule: &str| results.iter().find(|it| it["ruleId"] == rule).map(|it| &it["locations"][0]["physicalLocation"]);
    let (device, host) = place("unused-variable").zip(place("host")).ok_or(&ran.stderr)?;
    let is_right = device["region"] == json!({ "startLine": 1, "startColumn": 35, "endLine": 1, "endColumn": 40 })
        && device["artifactLocation"]["uri"].as_str().is_some_and(|uri| uri.ends_with("/a%20b.cu"))
        && host["region"]["startLine"] == 2
        && log["runs"][0]["invocations"][0]["executionSuccessful"] == false;
    ensure(is_right, &ran.stderr)
}
