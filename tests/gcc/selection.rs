//! Which of GCC's tests apply. Nothing here asks warpcc.

use std::path::Path;
use std::process::{Command, Stdio};

/// Folders about the C++ language, as opposed to GCC's tools, targets and run-time libraries.
const FOLDERS: [&str; 20] = [
    "g++.old-deja",
    "g++.dg/abi",
    "g++.dg/concepts",
    "g++.dg/conversion",
    "g++.dg/cpp0x",
    "g++.dg/cpp1y",
    "g++.dg/cpp1z",
    "g++.dg/cpp2a",
    "g++.dg/cpp23",
    "g++.dg/DRs",
    "g++.dg/expr",
    "g++.dg/inherit",
    "g++.dg/init",
    "g++.dg/lookup",
    "g++.dg/opt",
    "g++.dg/other",
    "g++.dg/overload",
    "g++.dg/parse",
    "g++.dg/template",
    "g++.dg/torture",
];

/// Directives of tests that expect errors, or that are not one portable file.
const OTHER_TESTS: [&str; 9] = [
    "dg-error",
    "dg-ice",
    "xfail",
    "dg-additional-sources",
    "dg-shouldfail",
    "dg-require",
    "dg-excess-errors",
    "dg-do preprocess",
    "dg-skip-if",
];

const HOST_WORDS: [&str; 9] =
    ["throw", "try", "catch", "typeid", "dynamic_cast", "co_await", "co_return", "thread_local", "__thread"];

/// The beginnings of the symbols that a test may leave to a library: what CUDA has, and what `kernel.cu` adds.
const LIBRARY: [&str; 21] = [
    "abort",
    "exit",
    "printf",
    "puts",
    "putchar",
    "malloc",
    "free",
    "mem",
    "strcmp",
    "strlen",
    "strcpy",
    "__assert_fail",
    "_Zn",
    "_Zd",
    "__cxa_guard",
    "__cxa_atexit",
    "__cxa_pure_virtual",
    "__dso_handle",
    "_GLOBAL_OFFSET_TABLE_",
    "__stack_chk_fail",
    "__cxa_throw_bad_array_new_length",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Run,
    Compile,
}

pub struct Case {
    /// The path in the suite.
    pub name: String,
    pub kind: Kind,
    pub flags: Vec<String>,
}

pub fn cases(suite: &Path) -> Vec<Case> {
    let mut pending: Vec<_> = FOLDERS.iter().map(|folder| suite.join(folder)).collect();
    let mut cases = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|suffix| suffix == "C") {
            let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
            cases.extend(Case::read(path.strip_prefix(suite).unwrap().display().to_string(), &text));
        }
    }
    cases.sort_by(|left, right| left.name.cmp(&right.name));
    cases
}

impl Case {
    fn read(name: String, text: &str) -> Option<Case> {
        let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
        let mut words = code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        if OTHER_TESTS.iter().any(|directive| text.contains(directive)) || words.any(|word| HOST_WORDS.contains(&word))
        {
            return None;
        }
        let directives: String =
            text.lines().filter(|line| line.contains("{ dg-do") || line.contains("-options")).collect();
        let mentions = |words: &[&str]| words.iter().any(|word| directives.contains(word));
        let dialect = match () {
            () if mentions(&["++23", "++2b"]) => 23,
            () if mentions(&["++98_only", "=c++98", "=gnu++98"]) => 98,
            () if mentions(&["++11_only", "++11_down", "=c++11", "=gnu++11", "=c++0x"]) => 11,
            () if mentions(&["++14_only", "++14_down", "=c++14", "=gnu++14"]) => 14,
            () if mentions(&["++20", "++2a", "concepts"]) && !mentions(&["++17_down", "++17_only"]) => 20,
            () => 17,
        };
        let kind = if directives.contains("dg-do run") { Kind::Run } else { Kind::Compile };
        Some(Case { name, kind, flags: vec![format!("-std=c++{dialect:02}")] })
    }

    /// Whether g++ accepts it with no flag but the dialect, and whether it then passes with no library and no
    /// initialisation before `main`. The answer is kept beside the test.
    pub fn needs_only_the_language(&self, suite: &Path) -> bool {
        let note = suite.join(&self.name).with_extension("is-for-devices");
        if !note.exists() {
            std::fs::write(&note, [u8::from(self.passes_on_host(suite))]).unwrap();
        }
        std::fs::read(note).unwrap() == [1]
    }

    /// Whether clang builds it, and the program then reports a failure.
    pub fn fails_with_clang(&self, suite: &Path) -> bool {
        let scratch = tempfile::tempdir().unwrap();
        let program = scratch.path().join("test");
        let succeeds = |command: &mut Command| command.output().is_ok_and(|ran| ran.status.success());
        succeeds(Command::new("clang++").args([&self.flags[0], "-w", "-o"]).arg(&program).arg(suite.join(&self.name)))
            && !succeeds(Command::new("timeout").arg("20").arg(&program))
    }

    fn passes_on_host(&self, suite: &Path) -> bool {
        let scratch = tempfile::tempdir().unwrap();
        let output = |program: &str, arguments: &[&str]| {
            let mut command = Command::new("timeout");
            let ran = command
                .args(["20", program])
                .args(arguments)
                .current_dir(scratch.path())
                .stderr(Stdio::null())
                .output();
            ran.ok().filter(|ran| ran.status.success()).map(|ran| String::from_utf8_lossy(&ran.stdout).into_owned())
        };
        let source = suite.join(&self.name).display().to_string();
        let compile = |mode: &[&str]| {
            output("g++", &[&[&self.flags[0], "-fno-exceptions", "-fno-rtti", "-w", &source], mode].concat())
        };
        if self.kind == Kind::Compile {
            return compile(&["-fsyntax-only"]).is_some();
        }
        let is_provided = |symbol: &str| LIBRARY.iter().any(|start| symbol.starts_with(start));
        compile(&["-c", "-o", "test.o"]).is_some()
            && output("nm", &["-u", "--format=just-symbols", "test.o"])
                .is_some_and(|symbols| symbols.lines().all(is_provided))
            && output("objdump", &["-h", "test.o"]).is_some_and(|sections| !sections.contains(".init_array"))
            && output("g++", &["test.o", "-o", "test"]).and_then(|_| output("./test", &[])).is_some()
    }
}
