//! Random programs over random headers give the same results in a workspace that has seen the others as in a new one.

use fastrand::Rng;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use syntax::preprocess::{FileContents, FileSystem};
use target::{Dialect, Target};
use warpcc_compiler::PreprocessorOption;
use warpcc_compiler::run_time::{Job, Program, Settings, Text, Toolchain, Workspace};

const HEADERS: usize = 6;
const MACROS: [&str; 4] = ["A", "B", "C", "AB"];

/// The toolkit's headers are all there, and empty.
#[derive(Default)]
struct Memory(HashMap<PathBuf, String>);

impl FileSystem for Memory {
    fn read(&self, path: &Path) -> io::Result<Option<FileContents>> {
        let toolkit = path.starts_with("toolkit").then_some("#define __device__ __attribute__((device))\n");
        let text = self.0.get(path).map(String::as_str).or(toolkit);
        Ok(text.map(|text| FileContents { bytes: text.into(), modified: 0 }))
    }
}

/// Lines whose effects show in the variables that they define. Headers include only later ones.
fn lines(random: &mut Rng, first_header: usize, count: usize) -> String {
    let mut line = || {
        let (name, other, number) = (MACROS[random.usize(..4)], MACROS[random.usize(..4)], random.u8(..3));
        let header = random.usize(first_header.min(HEADERS)..=HEADERS);
        match random.u8(..17) {
            0 | 1 => format!("#define {name} {number}"),
            2 => format!("#define {name} {other}"),
            3 => format!("#undef {name}"),
            4 => format!("#pragma push_macro(\"{name}\")"),
            5 => format!("#pragma pop_macro(\"{name}\")"),
            6 => format!("#if {name}\nSHOW(taken)\n#endif"),
            7 => format!("#ifdef {name}\nSHOW(defined_{name})\n#endif"),
            8 => format!("#if __has_include(<{header}.h>)\nSHOW(found)\n#endif"),
            9 => "SHOW(JOIN(A, B) __FILE__ __LINE__)".into(),
            10 => format!("SHOW({name} __TIME__)"),
            11 => format!("SHOW({name})"),
            12 => format!("namespace n{number} {{ struct S{header}; }}"),
            _ if header == HEADERS => "#pragma once".into(),
            13 => format!("#include \"{header}.h\""),
            _ => format!("#include <{header}.h>"),
        }
    };
    (0..count).map(|_| line() + "\n").collect()
}

fn edit(random: &mut Rng, disk: &mut Memory, program: &mut Program, settings: &mut Settings) {
    let header = random.usize(..HEADERS);
    let (name, text) = (format!("{header}.h"), lines(random, header + 1, 5));
    match random.u8(..12) {
        0 => drop(disk.0.insert(Path::new("second").join(name), text)),
        1 => drop(disk.0.insert(Path::new("first").join(name), text)),
        2 => drop(disk.0.remove(&Path::new("first").join(name))),
        3 => {
            program.headers =
                [Text { name: name.into(), bytes: text.into() }].into_iter().filter(|_| random.bool()).collect()
        }
        4 => settings.preprocessor.swap(0, 1),
        5 => {
            settings.preprocessor[2] =
                PreprocessorOption::Define(format!("{}={}", MACROS[random.usize(..4)], random.u8(..2)))
        }
        6 => settings.now += 1,
        7 | 8 => program.source.bytes = lines(random, 0, 7).into(),
        9 => program.source.name = format!("{}.cu", random.u8(..3)).into(),
        10 => program.source.bytes.splice(..0, lines(random, HEADERS, 1).into_bytes()).for_each(drop),
        _ => program.source.bytes.extend(lines(random, 0, 1).bytes()),
    }
}

fn results(workspace: &mut Workspace, job: &Job) -> (Option<String>, Vec<String>) {
    let mut diagnostics = Vec::new();
    let ptx = workspace.compile(job, &mut diagnostics).ok().map(|output| output.ptx);
    let places = |it: &base::Diagnostic| {
        let all = it.notes.iter().map(|note| note.loc).chain([it.loc]).flatten();
        format!("{} {:?}", it.message, all.map(|loc| workspace.session.sources.presumed(loc)).collect::<Vec<_>>())
    };
    (ptx, diagnostics.iter().map(places).collect())
}

#[test]
fn a_result_never_depends_on_earlier_compilations() {
    let toolchain = Toolchain {
        version: (13, 0, 0),
        include_dirs: vec!["toolkit".into()],
        libdevice_file: None,
        libdevice: Default::default(),
    };
    let macros = [
        "A=0",
        "QUOTE(...)=#__VA_ARGS__",
        "TEXT(...)=QUOTE(__VA_ARGS__)",
        "JOIN(a, b)=a##b",
        "NAMED(number)=JOIN(text, number)",
        "SHOW(...)=__device__ char NAMED(__COUNTER__)[] = TEXT(__VA_ARGS__);",
    ];
    let mut compiled = 0;
    for seed in 0..20 {
        let (mut random, mut kept) = (Rng::with_seed(seed), Workspace::new(Dialect::Cxx17));
        let headers =
            (0..HEADERS).map(|header| (format!("second/{header}.h").into(), lines(&mut random, header + 1, 5)));
        let mut disk = Memory(headers.collect());
        let source = Text { name: "0.cu".into(), bytes: lines(&mut random, 0, 7).into() };
        let mut program = Program { source, headers: Vec::new(), name_expressions: Vec::new() };
        let mut settings = Settings::new(Target::default(), 0);
        settings.preprocessor.extend(["first", "second"].map(|folder| PreprocessorOption::Dir(folder.into())));
        settings.preprocessor.extend(macros.map(|text| PreprocessorOption::Define(text.into())));
        for step in 0..200 {
            edit(&mut random, &mut disk, &mut program, &mut settings);
            let job = Job { toolchain: &toolchain, program: &program, settings: &settings, disk: &disk };
            let expected = results(&mut Workspace::new(Dialect::Cxx17), &job);
            compiled += usize::from(expected.0.is_some());
            assert_eq!(results(&mut kept, &job), expected, "seed {seed}, step {step}");
        }
    }
    assert!(compiled > 3000, "only {compiled} programs compile");
}
