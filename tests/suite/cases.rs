//! Runs each file under `tests/cases` as its first comments say, and each program in `bench` at its small size.
//!
//! ```text
//! // flags: FLAGS               may name more sources beside the case
//! // arch: sm_90a               the default is sm_90
//! // toolkit: 11.8              the default is 13.0
//! // expect: run                on the CPU it prints exactly "ok" and exits 0
//! // expect: error LINE WORDS   it is refused, and the message names LINE and WORDS
//! // expect: warning LINE WORDS it builds, with a message that names LINE and WORDS
//! // expect: fault LINE         it builds, and the CPU's checks stop it with a report that names LINE
//! // expect: compiles           it gives PTX under --check-all; if it is plain C++, g++ must accept it too
//! // expect: symbols            it defines the functions that g++ does, by their mangled names
//! // ptx-has: TEXT              with `compiles`, any number of times
//! // ptx-lacks: TEXT
//! // not-with-clang: REASON     other cases in `host` also run with clang++ as the host compiler
//! // not-with-rdc: REASON       a quarter of the other cases that run are also built with -dlto
//! // not-on-SYSTEM: REASON      `windows.rs` and `hosts.rs` leave it out for windows, freebsd or macos
//! ```

use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, command, ensure, project, run, toolkit};
use crate::wine;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn tests() -> Vec<Test> {
    let name = |case: &Case, top: &Path| case.path.strip_prefix(top).unwrap().with_extension("").display().to_string();
    let top = project().join("tests/cases");
    let cases = sources(&top).into_iter().filter(|case| case.field("expect").is_some());
    let mut tests: Vec<_> = cases.map(|case| Test::new(name(&case, &top), move || case.check())).collect();
    for mut case in sources(&top.join("host"))
        .into_iter()
        .filter(|case| case.field("expect").is_some() && case.field("not-with-clang").is_none())
    {
        case.more_flags = &["-ccbin", "clang++"];
        let name = format!("{}/clang", name(&case, &top));
        tests.push(Test { tools: &["clang++"], ..Test::new(name, move || case.check()) });
    }
    // A debug build of warpcc also checks that the IR which it stores is read back the same.
    let is_plain = |case: &Case| {
        case.field("expect") == Some("run")
            && case.field("not-with-rdc").is_none()
            && case.flags().iter().all(|flag| flag.starts_with("-std="))
    };
    // A quarter, which stays the same as cases are added.
    for mut case in sources(&top).into_iter().filter(|case| is_plain(case) && case.name().len().is_multiple_of(4)) {
        case.more_flags = &["-dlto"];
        tests.push(Test::new(format!("{}/lto", name(&case, &top)), move || case.check()));
    }
    let has_small_size =
        |case: &Case| case.text.contains("\"bench.h") || case.path.starts_with(project().join("bench/slower"));
    let benchmarks = sources(&project().join("bench")).into_iter().filter(has_small_size);
    tests.extend(benchmarks.map(|case| Test::new(name(&case, project()), move || case.runs(&["--", "--small"]))));
    // These have no small size, and no reference but another compiler's result on a GPU.
    let typical = sources(&project().join("bench/typical"));
    tests.extend(typical.into_iter().map(|case| Test::new(name(&case, project()), move || case.builds())));
    tests
}

pub fn sources(dir: &Path) -> Vec<Case> {
    let mut paths: Vec<_> = std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => sources(&path),
        Some(suffix) if suffix == "cu" => {
            vec![Case {
                text: String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into(),
                path,
                more_flags: &[],
                is_under_wine: false,
            }]
        }
        _ => Vec::new(),
    };
    paths.into_iter().flat_map(read).collect()
}

#[derive(Clone)]
pub struct Case {
    pub path: PathBuf,
    pub text: String,
    more_flags: &'static [&'static str],
    is_under_wine: bool,
}

impl Case {
    fn fields(&self, key: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("// {key}:");
        self.text.lines().filter_map(move |line| Some(line.strip_prefix(&prefix)?.trim()))
    }

    pub fn field(&self, key: &str) -> Option<&str> {
        self.fields(key).next()
    }

    pub fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    fn flags(&self) -> Vec<String> {
        shlex::split(self.field("flags").unwrap_or_default()).unwrap()
    }

    pub fn under_wine(self) -> Case {
        Case { is_under_wine: true, ..self }
    }

    pub fn compiler(&self, output: &Path) -> Command {
        let (folder, version) = (self.path.parent().unwrap(), self.field("toolkit").unwrap_or(DEFAULT_TOOLKIT));
        let (mut compiler, toolkit, output) = match self.is_under_wine {
            true => (
                wine::program(wine::WARPCC_EXE, folder),
                wine::path(wine::toolkit(version)).into(),
                wine::path(output).into(),
            ),
            false => (command(WARPCC, folder), toolkit(version), output.to_owned()),
        };
        compiler.env("CUDA_HOME", toolkit);
        compiler.arg(self.name()).arg(format!("-arch={}", self.field("arch").unwrap_or("sm_90")));
        compiler.args(["-cudart", "shared"]).args(self.flags()).args(self.more_flags).arg("-o").arg(output);
        compiler
    }

    fn ptx(&self, flags: &[&str]) -> Result<String, String> {
        let root = toolkit(self.field("toolkit").unwrap_or(DEFAULT_TOOLKIT));
        let mut arguments = vec![self.path.clone().into(), "--cuda-path".into(), root.into(), "-ptx".into()];
        arguments.extend(["-arch", self.field("arch").unwrap_or("sm_90")].map(OsString::from));
        arguments.extend(self.flags().into_iter().map(OsString::from));
        arguments.extend(self.more_flags.iter().chain(flags).map(OsString::from));
        crate::in_process::ptx(arguments)
    }

    pub fn check(&self) -> Outcome {
        match self.field("expect").unwrap().splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["run"] => self.runs(&[]),
            ["error", line, words] => self.is_refused(line, words),
            ["warning", line, words] => {
                let folder = Folder::new();
                let ran = run(&mut self.compiler(&folder.path("case"))).succeeds()?;
                self.names_line(self.says(ran, words)?, line)
            }
            ["fault", line] => {
                let ran =
                    self.launch(&[])?.check(|ran| ran.code.is_some_and(|code| code != 0), "no fault was found")?;
                self.names_line(ran, line)
            }
            ["compiles"] => self.compiles(),
            ["symbols"] => self.has_host_symbols(),
            _ => Err("the `expect` line is malformed".into()),
        }
    }

    fn launch(&self, arguments: &[&str]) -> Result<Ran, libtest_mimic::Failed> {
        let folder = Folder::new();
        run(&mut self.compiler(&folder.path("case"))).succeeds()?;
        if self.is_under_wine {
            return Ok(run(wine::launch(&folder.path("case.exe")).args(arguments)));
        }
        Ok(folder.launch("case", arguments))
    }

    fn builds(&self) -> Outcome {
        let folder = Folder::new();
        run(&mut self.compiler(&folder.path("case"))).succeeds().map(drop)
    }

    fn runs(&self, arguments: &[&str]) -> Outcome {
        self.launch(arguments)?.prints("ok")
    }

    fn is_refused(&self, line: &str, words: &str) -> Outcome {
        let folder = Folder::new();
        let ran = run(&mut self.compiler(&folder.path("case"))).fails_cleanly()?;
        self.names_line(self.says(ran, words)?, line)?;
        ensure(std::fs::read_dir(folder.root())?.next().is_none(), "a failed build left a file")
    }

    fn says(&self, ran: Ran, words: &str) -> Result<Ran, libtest_mimic::Failed> {
        let says_words = |ran: &Ran| ran.text().replace(self.name(), "").to_lowercase().contains(&words.to_lowercase());
        ran.check(says_words, &format!("'{words}' is not said"))
    }

    fn names_line(&self, ran: Ran, line: &str) -> Outcome {
        let place = format!("{}:{line}", self.name());
        let is_named =
            |ran: &Ran| ran.text().split(&place).skip(1).any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        ran.check(is_named, &format!("line {line} is not named")).map(drop)
    }

    fn has_host_symbols(&self) -> Outcome {
        let folder = Folder::new();
        run(folder
            .command("g++")
            .args(self.flags())
            .args(["-w", "-D__device__=", "-o", "case.o", "-c", "-x", "c++"])
            .arg(&self.path))
        .succeeds()?;
        let listed = run(folder.command("nm").args(["--defined-only", "case.o"])).succeeds()?.stdout;
        let functions: Vec<_> =
            listed.lines().filter_map(|line| line.split_once(" T ").or(line.split_once(" W "))).collect();
        let ptx = self.ptx(&["-rdc=true", "-nocudainc"])?;
        ensure(!functions.is_empty(), "g++ defines no function")?;
        functions.iter().try_for_each(|(_, symbol)| ensure(ptx.contains(&format!("{symbol}(")), format!("no {symbol}")))
    }

    fn compiles(&self) -> Outcome {
        let folder = Folder::new();
        let cuda_words = ["__global__", "__device__", "__host__", "__constant__", "#include <cu", "#include <thrust"];
        let is_plain_cxx = !cuda_words.iter().any(|word| self.text.contains(word));
        if is_plain_cxx {
            let standard = self.flags().into_iter().filter(|flag| flag.starts_with("-std="));
            run(folder.command("g++").args(standard).args(["-fsyntax-only", "-w", "-x", "c++"]).arg(&self.path))
                .succeeds()?;
        }
        let ptx = self.ptx(if is_plain_cxx { &["--check-all", "-nocudainc"] } else { &["--check-all"] })?;
        self.fields("ptx-has").try_for_each(|text| ensure(ptx.contains(text), format!("no '{text}' in:\n{ptx}")))?;
        self.fields("ptx-lacks").try_for_each(|text| ensure(!ptx.contains(text), format!("'{text}' in:\n{ptx}")))
    }
}
