//! Class layouts under Microsoft's ABI, held against those that clang dumps for its MSVC target.

use super::classes::{Hierarchy, SPECIAL_MEMBERS};
use super::{pick, sometimes};
use crate::in_process;
use crate::microsoft::CLANG_CL;
use crate::support::{Folder, Outcome, ensure, run};
use base::Session;
use compiler::{Pass, Passes};
use fastrand::Rng;
use std::fmt::Write;
use syntax::preprocess::{Disk, Files};
use target::Target;

/// Each family has classes of its own, and a seed makes ten thousand in all.
const FAMILIES: usize = 200;
const CLASSES: usize = 50;

const PRELUDE: &str = "#define BOTH
typedef long long Low __attribute__((aligned(2)));
typedef __declspec(align(16)) short High;
enum Plain { plain = 1 };
enum class Small : char {};
struct Unknown;
";
const INTEGERS: [(&str, u32); 9] = [
    ("bool", 1),
    ("char", 8),
    ("short", 16),
    ("int", 32),
    ("unsigned long", 32),
    ("__int64", 64),
    ("Plain", 32),
    ("Small", 8),
    ("High", 16),
];
const SCALARS: [&str; 12] = [
    "char",
    "char",
    "short",
    "long",
    "long double",
    "void *",
    "__int128",
    "wchar_t",
    "Low",
    "High",
    "Plain",
    "int Unknown::*",
];
const HEADS: [&str; 6] = [
    "__declspec(empty_bases) ",
    "__declspec(empty_bases) ",
    "__declspec(align(4)) ",
    "alignas(32) ",
    "__attribute__((packed)) ",
    "__declspec(novtable align(16)) ",
];

fn field(rng: &mut Rng, class: usize, name: &str) -> String {
    let aligned = sometimes(rng, 14, "__declspec(align(8)) ");
    let other = format!("C{}", rng.usize(..class.max(1)));
    match rng.u32(..10) {
        0..3 => {
            let (ty, bits) = pick(rng, &INTEGERS);
            let width = rng.u32(1..=bits);
            let declarator = pick(rng, &[(name, width), (name, width), (name, width), ("", width), ("", 0)]);
            format!("{aligned}{ty} {} : {}", declarator.0, declarator.1)
        }
        3 if class > 0 => pick(rng, &[format!("int {other}::*{name}"), format!("void ({other}::*{name})()")]),
        4..7 if class > 0 => {
            let overlap = pick(rng, &["", "", "[[no_unique_address]] ", "[[msvc::no_unique_address]] "]);
            format!("{overlap}{aligned}{other} {name}")
        }
        7 => format!("{aligned}{} {name}[3]", pick(rng, &["char", "Low", "int"])),
        _ => format!("{aligned}{} {name}", pick(rng, &SCALARS)),
    }
}

fn family(rng: &mut Rng, text: &mut String) {
    let mut hierarchy = Hierarchy::default();
    for class in 0..CLASSES {
        let bases = hierarchy.add(rng, 3);
        let mut members = String::new();
        for function in hierarchy.add_functions(rng, 12) {
            write!(members, " virtual void f{function}();").unwrap();
        }
        let fields = |rng: &mut Rng, prefix: &str, count| -> String {
            (0..count).map(|index| format!(" {};", field(rng, class, &format!("{prefix}{index}")))).collect()
        };
        let count = pick(rng, &[0, 0, 0, 1, 1, 2, 3, 5]);
        members += &fields(rng, "m", count);
        if rng.u32(..10) == 0 {
            write!(members, " union U {{{} }} either;", fields(rng, "u", 3)).unwrap();
        }
        let special = pick(rng, &SPECIAL_MEMBERS).replace('C', &format!("C{class}"));
        members += sometimes(rng, 2, if special.contains(['~', '{']) { "" } else { &special });
        members += sometimes(rng, 4, &format!(" C{class}(char, char);"));
        let (limit, mode) = (pick(rng, &["", "", "", "", "1", "2", "4", "16"]), pick(rng, &[1, 1, 1, 1, 0, 2]));
        let head = pick(rng, &HEADS);
        writeln!(text, "#pragma pack({limit})\n#pragma vtordisp({mode})").unwrap();
        writeln!(text, "struct {}C{class} {bases} {{{members} }};", sometimes(rng, 3, head)).unwrap();
        writeln!(text, "static_assert(sizeof(C{class}) > 0);").unwrap();
    }
}

/// The size, the alignment, and the offsets of the bases, the virtual bases and the fields.
type Measures = [Vec<u64>; 5];

/// In order, for the classes that are no unions.
fn clangs(folder: &Folder) -> Result<Vec<Measures>, libtest_mimic::Failed> {
    let flags = ["/std:c++20", "/w", "/Zs", "-Xclang", "-fdump-record-layouts-simple", "classes.cpp"];
    let dump = run(folder.command(CLANG_CL).args(flags)).succeeds()?;
    let numbers = |record: &str, label: &str| -> Vec<u64> {
        let line = record.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap_or_default();
        line.split(|it: char| !it.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
    };
    let records = dump.stdout.split("Type: ").filter(|record| record.starts_with("struct n"));
    let labels = ["Size:", "Alignment:", "BaseOffsets:", "VBaseOffsets:", "FieldOffsets:"];
    Ok(records.map(|record| labels.map(|label| numbers(record, label))).collect())
}

fn ours(folder: &Folder) -> Result<Vec<Measures>, String> {
    let flags = ["-x", "cu", "-c", "-nocudainc", "-std=c++20", "-ccbin", CLANG_CL].map(Into::into);
    in_process::with_request([&flags[..], &[folder.path("classes.cpp").into()]].concat(), |request, host| {
        let (session, arena) = (Session::default(), bumpalo::Bump::new());
        let describe =
            |problems: Vec<_>| problems.iter().map(|it| in_process::describe(&session, it)).collect::<String>();
        let passes = Passes::new(host, &request.source, &request.preprocessor, request.toolkit_version, request.now);
        let files = Files::new(&session, &Disk, host.dialect());
        let tokens = passes.preprocess(&files, Pass::Host, false).map_err(describe)?.tokens;
        let target = Target { dialect: host.dialect(), host: host.abi(), ..Target::default() };
        let outline = sema::settled_outline(&session, &tokens, target).map_err(describe)?;
        let mut tu = sema::Tu::new(&arena, &session, &tokens, &outline, target);
        sema::check_all(&mut tu);
        sema::finish(&mut tu).map_err(describe)?;
        let mut classes: Vec<_> = tu.classes.values().filter(|it| !it.is_union && it.layout.is_some()).collect();
        classes.sort_by_key(|class| class.pos);
        let measures = |class: &cxx::Class| {
            let layout = class.layout.as_deref().unwrap();
            let fixed = class.bases.iter().zip(&layout.base_offsets).filter(|(base, _)| !base.is_virtual);
            let shared = layout.virtual_bases.iter().map(|base| base.offset);
            let bases = fixed.map(|(_, &offset)| offset).collect();
            [vec![8 * layout.size], vec![8 * layout.align], bases, shared.collect(), layout.field_bits.clone()]
        };
        Ok(classes.into_iter().map(measures).collect())
    })
}

pub fn layouts_agree(rng: &mut Rng, folder: &Folder) -> Outcome {
    let mut text = PRELUDE.to_owned();
    for number in 0..FAMILIES {
        writeln!(text, "namespace n{number} {{").unwrap();
        family(rng, &mut text);
        text += "}\n";
    }
    folder.write("classes.cpp", text);
    let (theirs, ours) = (clangs(folder)?, ours(folder)?);
    ensure(theirs.len() == FAMILIES * CLASSES && ours.len() == theirs.len(), "some classes were not laid out")?;
    let difference = |(index, (theirs, ours)): (usize, (&Measures, &Measures))| {
        (theirs != ours)
            .then(|| format!("n{}::C{}: clang has {theirs:?}, warpcc {ours:?}", index / CLASSES, index % CLASSES))
    };
    let differences: Vec<String> = theirs.iter().zip(&ours).enumerate().filter_map(difference).take(20).collect();
    if differences.is_empty() { Ok(()) } else { Err(differences.join("\n").into()) }
}
