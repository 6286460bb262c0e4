//! After each of many random edits, a pass that resumes from snapshots gives all that a fresh one does.

use super::*;
use fastrand::Rng;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use target::Dialect;

const HEADERS: usize = 7;
const FOLDERS: [&str; 4] = ["", "a/", "b/", "sub/"];
const SOURCES: [&str; 3] = ["main.cu", "other.cu", "sub/main.cu"];

#[derive(Default)]
struct Memory(Mutex<HashMap<u128, Vec<u8>>>);

impl Keeper for Memory {
    fn load(&self, key: u128) -> Option<Vec<u8>> {
        self.0.lock().unwrap().get(&key).cloned()
    }

    fn save(&self, key: u128, parts: &[&[u8]]) {
        self.0.lock().unwrap().insert(key, parts.concat());
    }
}

#[derive(Clone, Default)]
struct World {
    files: BTreeMap<String, (Vec<String>, u64)>,
    folders: Vec<IncludeFolder>,
    operators: Vec<String>,
    source: usize,
    defines: String,
    answer: u64,
    now: u64,
    text_only: bool,
}

impl FileSystem for World {
    fn read(&self, path: &Path) -> std::io::Result<Option<FileContents>> {
        let file = self.files.get(path.to_str().unwrap());
        Ok(file.map(|(lines, modified)| FileContents { bytes: lines.concat().into(), modified: *modified }))
    }
}

impl Features for World {
    fn operators(&self) -> &[String] {
        &self.operators
    }

    fn answer(&self, _: &str, _: &str, _: &dyn Fn() -> Vec<String>) -> Result<u64, String> {
        Ok(self.answer)
    }
}

/// A header includes only later ones, but for mistakes.
fn line(random: &mut Rng, first_header: usize) -> String {
    let [name, other] = [(); 2].map(|()| ["A", "B", "C", "F"][random.usize(..4)]);
    let (number, header) = (random.u8(..3), random.usize(first_header..=HEADERS));
    let rare = [
        "__TIME__ __DATE__",
        "__TIMESTAMP__",
        "#line 70 \"elsewhere\"",
        "#warning heed",
        "/* open",
        "#include \"main.cu\"",
        "#pragma GCC system_header",
        "#import <6.h>",
        "__BASE_FILE__",
        "F(",
        "joined \\",
    ];
    let text = match random.u8(..26) {
        0 => format!("#undef {name}\n#define {name} {number}"),
        1 => format!("#undef {name}\n#define {name} {other} and"),
        2 => "#undef F\n#define F(x, ...) #x x##_ __VA_ARGS__ __LINE__".into(),
        3 => format!("#pragma push_macro(\"{name}\")"),
        4 => format!("#pragma pop_macro(\"{name}\")"),
        5 => format!("#ifdef {name}\n#if __has_include(<{header}.h>)\nfound\n#endif\n#endif"),
        6 => "__FILE__ __LINE__ __INCLUDE_LEVEL__".into(),
        7 => "__COUNTER__ concept typeof".into(),
        8 => format!("{name}({other}, 'c') word{}", random.u8(..)),
        9 => format!("#pragma unroll ({name})"),
        10 => "#if __has_builtin(x)\nhas\n#endif".into(),
        11 | 12 => "#pragma once".into(),
        13 if random.u8(..3) == 0 => rare[random.usize(..rare.len())].into(),
        _ if header == HEADERS => format!("{{ {name} }}"),
        13..=16 => format!("#include \"{header}.h\""),
        17 => format!("#ifndef {name}\n#include <{header}.h>\n#endif"),
        18 => format!("#if __has_include_next(<{header}.h>)\n#include_next <{header}.h>\n#endif"),
        _ => format!("#include <{header}.h>"),
    };
    text + "\n"
}

fn file(random: &mut Rng, first_header: usize) -> (Vec<String>, u64) {
    let mut lines: Vec<_> = (0..4).map(|_| line(random, first_header)).collect();
    if random.bool() {
        lines.insert(0, format!("#ifndef G{first_header}\n#define G{first_header}\n"));
        lines.push("#endif\n".into());
    }
    (lines, 0)
}

fn edit(random: &mut Rng, world: &mut World) {
    let header = random.usize(..HEADERS);
    let path = format!("{}{header}.h", FOLDERS[random.usize(..FOLDERS.len())]);
    let (edited, first) = if random.bool() { (SOURCES[world.source].into(), 0) } else { (path.clone(), header + 1) };
    let new_line = line(random, first);
    match (random.u8(..20), world.files.get_mut(&edited)) {
        (0, _) => drop(world.files.insert(path, file(random, header + 1))),
        (1, _) if !path.starts_with('b') => drop(world.files.remove(&path)),
        (2, _) => drop(world.files.insert(path, world.files[&format!("b/{header}.h")].clone())),
        (3, _) => world.folders.reverse(),
        (4, _) => world.folders[0].origin = if random.bool() { Origin::User } else { Origin::System },
        (5, _) => world.defines = format!("#define A {}\n", random.u8(..2)),
        (6, _) => (world.answer, world.text_only) = (random.u64(..2), random.u8(..4) == 0),
        (7 | 8, _) => {
            let copy = world.files[SOURCES[world.source]].clone();
            world.source = random.usize(..SOURCES.len());
            world.files.insert(SOURCES[world.source].into(), copy);
        }
        (9, Some((_, modified))) => *modified = random.u64(..2),
        (10, Some((lines, _))) => drop(lines.last_mut().map(|last| last.pop())),
        (11..=14, Some((lines, _))) if !lines.is_empty() => drop(lines.remove(random.usize(..lines.len()))),
        (15..=18, Some((lines, _))) => lines.insert(random.usize(..=lines.len()), new_line),
        _ => {}
    }
    world.now += 100_000;
}

/// All of the result, free of ids, and whether a snapshot held a header.
fn outcome(world: &World, keeper: Option<&dyn Keeper>) -> (Result<String, String>, bool) {
    let mut session = Session::default();
    session.sources.trace = base::trace::Trace::start();
    let inputs = vec![
        Input::Text { name: "<command-line>", text: world.defines.clone() },
        Input::Macros("6.h".into()),
        Input::Isolated { name: "<built-in>", text: "#undef A\nown __LINE__".into() },
        Input::Main(SOURCES[world.source].into()),
    ];
    let (search, text_only, now) = (Search::among(&world.folders), world.text_only, world.now);
    let config =
        Config { inputs, search, features: world, gnu_extensions: true, microsoft_extensions: false, text_only, now };
    let unit = preprocess(&Files::new(&session, world, Dialect::Cxx17).with_keeper(keeper), &config);
    let path = |id: &FileId| (&session.sources.file(*id).path, session.sources.file(*id).origin);
    let place = |loc: Loc| (path(&loc.file), loc.offset, session.sources.presumed(loc));
    let messages =
        |all: &[Diagnostic]| format!("{:?}", all.iter().map(|it| (it.loc.map(place), &it.message)).collect::<Vec<_>>());
    let describe = |unit: Preprocessed| {
        let tokens = unit.tokens.tokens.iter().map(|it| {
            let (text, is_keyword) = (session.names.text(it.text), base::sym::is_keyword(it.text));
            format!("{:?}\n", (text, is_keyword, it.kind, it.space_before, it.provenance, it.shown, place(it.loc)))
        });
        let changes = unit.file_changes.iter().map(|it| {
            format!("{:?}\n", (it.before, it.pragmas_before, it.kind.map(place), place(it.loc), it.is_system))
        });
        let pragmas = unit.tokens.pragmas.iter().map(|it| format!("{:?}\n", (it.before, place(it.loc), &it.words)));
        let files = unit.dependencies.iter().chain(&unit.main_file).map(|id| format!("{:?}\n", path(id)));
        let lines = unit.line_macros.iter().map(|&loc| format!("{:?}\n", place(loc)));
        let rest = [messages(&unit.warnings), unit.macro_definitions.join("\n")];
        tokens.chain(changes).chain(pragmas).chain(files).chain(lines).chain(rest).collect()
    };
    let notes = session.sources.trace.take_events().into_iter().filter(|event| event.category == "cache");
    let reused = notes.filter_map(|event| event.name.split(' ').nth(1)?.parse::<usize>().ok()).sum::<usize>();
    (unit.map(describe).map_err(|problems| messages(&problems)), reused > 1)
}

#[test]
fn snapshots_change_nothing() {
    let (mut passes, mut resumed) = (0, 0);
    for seed in 0..60 {
        let (mut random, keeper) = (Rng::with_seed(seed), Memory::default());
        let folders = ["a", "b"].map(|path| IncludeFolder { path: path.into(), origin: Origin::User }).into();
        let mut world = World { folders, operators: vec!["__has_builtin".into()], ..World::default() };
        world.files.extend((0..HEADERS).map(|index| (format!("b/{index}.h"), file(&mut random, index + 1))));
        world.files.insert(SOURCES[0].into(), file(&mut random, 0));
        for round in 0..100 {
            let before = world.clone();
            edit(&mut random, &mut world);
            let ((fresh, _), (kept, has_resumed)) = (outcome(&world, None), outcome(&world, Some(&keeper)));
            assert!(fresh == kept, "seed {seed}, round {round}: {:#?}\n{fresh:?}\n{kept:?}", world.files);
            (passes, resumed) = (passes + 1, resumed + usize::from(has_resumed));
            if fresh.is_err() {
                world = before;
            }
        }
    }
    assert!(resumed > passes / 4, "only {resumed} of {passes} passes resumed");
}
