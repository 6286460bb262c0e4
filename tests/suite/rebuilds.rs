//! The build cache changes nothing but the time: after each edit, a build with it is held against one without.

use crate::support::{Folder, Outcome, Test, WARPCC, ensure, run, tests};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const EDITS_FOR_A_SEED: usize = 50;

pub fn tests() -> Vec<Test> {
    let seeds = crate::support::seeds().map(|seed| Test::new(format!("rebuilds/edits/{seed}"), move || edits(seed)));
    let others = tests![
        an_edit_rebuilds_only_its_side,
        host_code_knows_its_lines,
        calls_across_sides_are_judged_on_their_new_lines,
        messages_quote_the_source_as_it_is,
        line_tables_have_the_time_of_the_source,
        headers_are_precompiled_for_repeated_edits,
        what_a_precompiled_header_loses_is_kept_out,
        a_large_module_comes_in_parts,
        kernels_that_share_stay_together,
        a_changed_tool_is_noticed["g++-11"],
        fifty_builds_at_once,
        a_kill_or_damage_costs_only_time,
        an_unwritable_cache_costs_only_time,
        the_command_shows_and_clears_it,
    ];
    seeds.chain(others).collect()
}

/// A folder with a cache of its own.
struct Project {
    folder: Folder,
    flags: Vec<String>,
    variables: BTreeMap<&'static str, String>,
}

#[derive(PartialEq)]
struct Built {
    code: Option<i32>,
    messages: String,
    /// The output and the dependency file.
    files: [Option<Vec<u8>>; 2],
}

impl Project {
    fn new(source: &str) -> Project {
        let folder = Folder::new();
        folder.write("k.cu", source);
        let flags = ["-c", "-O2", "-arch=sm_90", "k.cu"].map(String::from).into();
        Project { folder, flags, variables: BTreeMap::new() }
    }

    fn command(&self) -> Command {
        let mut command = self.folder.command(WARPCC);
        command.env("XDG_CACHE_HOME", self.folder.path("cache")).env_remove("WARPCC_CACHE_SIZE").envs(&self.variables);
        command
    }

    fn build(&self, cache: &str) -> Built {
        let outputs = ["k.o", "k.d"].map(|name| self.folder.path(name));
        outputs.iter().for_each(|output| drop(fs::remove_file(output)));
        let own = ["-o", "k.o", "-MD", "--time-trace", "trace.json"];
        let ran = run(self.command().env("WARPCC_CACHE", cache).args(&self.flags).args(own));
        Built { code: ran.code, messages: ran.text(), files: outputs.map(|output| fs::read(output).ok()) }
    }

    /// Builds both ways. Gives the result, and what the trace says of the cache.
    fn rebuild(&self) -> Result<(Built, String), libtest_mimic::Failed> {
        let (fresh, cached) = (self.build("off"), self.build("on"));
        let differs = [0, 1].map(|index| fresh.files[index] != cached.files[index]);
        let complaint =
            format!("the cache changes {differs:?}; without it:\n{}with it:\n{}", fresh.messages, cached.messages);
        ensure(fresh == cached, complaint)?;
        let trace: serde_json::Value = serde_json::from_slice(&fs::read(self.folder.path("trace.json"))?)?;
        let notes = trace["traceEvents"].as_array().into_iter().flatten().filter(|event| event["cat"] == "cache");
        Ok((cached, notes.map(|event| format!("{}\n", event["name"].as_str().unwrap())).collect()))
    }

    /// The build succeeds, and the trace has each of these.
    fn rebuild_noting(&self, expected: &[&str]) -> Outcome {
        let (built, notes) = self.rebuild()?;
        ensure(built.code == Some(0), built.messages)?;
        expected.iter().try_for_each(|note| ensure(notes.contains(note), format!("no '{note}' in:\n{notes}")))
    }

    fn edit(&self, old: &str, new: &str) {
        let text = fs::read_to_string(self.folder.path("k.cu")).unwrap();
        assert!(text.contains(old));
        self.folder.write("k.cu", text.replacen(old, new, 1));
    }

    fn prints(&self, expected: &str) -> Outcome {
        self.folder.warpcc("k.o -arch=sm_90 -cudart shared -o k").succeeds()?;
        self.folder.launch("k", &[]).prints(expected)
    }

    fn shelf(&self) -> PathBuf {
        store::Shelf::folder_in(&self.folder.path("cache/warpcc"))
    }

    fn entries(&self) -> Vec<PathBuf> {
        fs::read_dir(self.shelf()).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }
}

const SMALL: &str = "#include <cstdio>
__global__ void kernel(int* p) {
  *p = 1;
}
void tell(const char*, unsigned line) { printf(\"%u \", line); }
int main() {
  int* p;
  cudaMallocManaged(&p, 4);
  kernel<<<1, 1>>>(p);
  cudaDeviceSynchronize();
  tell(__FILE__, __LINE__);
  printf(\"%d\\n\", *p + 100);
}
";

fn an_edit_rebuilds_only_its_side() -> Outcome {
    for flags in [&["-Xcompiler=-Wall,-Wconversion,-Wsign-conversion,-Werror"][..], &["-rdc=true"]] {
        let mut project = Project::new(SMALL);
        project.flags.extend(flags.iter().map(|&flag| flag.into()));
        project.rebuild_noting(&["host code: built, since this warpcc has not built it before"])?;
        project.edit("*p = 1;", "*p = 1;\n  *p += 2;");
        project.rebuild_noting(&["host code: reused", "code for sm_90: built, since the PTX changed"])?;
        project.prints("12 103")?;
        project.edit("100", "200");
        project.rebuild_noting(&["host code: built, since the text changed", "code for sm_90: reused"])?;
        project.flags.push("-O1".into());
        project.rebuild_noting(&["host code: built, since the flags"])?;
        project.prints("12 203")?;
    }
    Ok(())
}

/// Gives the notes of all builds.
fn edit_host_code(project: &Project, numbers: std::ops::Range<u32>) -> Result<String, libtest_mimic::Failed> {
    let rebuild = |number: u32| {
        project.edit(&format!("+ {number}"), &format!("+ {}", number + 1));
        project.rebuild().map(|(_, notes)| notes)
    };
    numbers.map(rebuild).collect()
}

fn headers_are_precompiled_for_repeated_edits() -> Outcome {
    let early = "struct Early { Early() { kernel<<<1, 1>>>(&cell()); } static int& cell(); };\n\
                 int& Early::cell() { static int* p; cudaMallocManaged(&p, 4); return *p; }\n\
                 Early early __attribute__((unused));\nstatic void spare() {}\nint main";
    for flags in ["-Xcompiler=-Wall", "-rdc=true", "-O0"] {
        let mut project = Project::new(&format!("#include <vector>\n{}", SMALL.replace("int main", early)));
        project.variables.insert("XDG_CACHE_HOME", project.folder.path("a \"b\" \\n").display().to_string());
        project.flags.push(flags.into());
        project.edit("*p + 100", "std::vector<int>(2, *p).at(1) + 100");
        let notes = edit_host_code(&project, 100..105)?;
        ensure(notes.matches("header: made").count() == 1 && notes.matches("header: used").count() == 2, notes)?;
        project.prints("16 106")?;
        fs::copy(project.folder.path("k.cu"), project.folder.path("other.cu"))?;
        project.flags[3] = "other.cu".into();
        project.rebuild_noting(&["header: used"])?;
        project.flags[3] = "k.cu".into();

        // The messages are those of the whole text, with its includes and lines.
        project.edit("tell(__FILE__,", "int shifted = 1 << 40; tell(__FILE__,");
        ensure(project.rebuild()?.0.messages.contains("k.cu:16"), "no warning")?;
        project.edit("int shifted = 1 << 40;", "std::vector<void> refused;");
        ensure(project.rebuild()?.0.code != Some(0), "no error")?;
        project.edit("std::vector<void> refused;", "");
        ensure(edit_host_code(&project, 105..107)?.contains("header: used"), "the header is no longer used")?;
    }
    Ok(())
}

fn what_a_precompiled_header_loses_is_kept_out() -> Outcome {
    let headers = [
        "inline __attribute__ ((constructor (200))) void sometimes() {}",
        "#pragma GCC diagnostic error \"-Wshadow\"",
        "#pragma GCC visibility push(hidden)",
        "#pragma pack(2)",
        "#pragma GCC optimize(\"O1\")",
        "#pragma weak tell",
    ];
    for header in headers {
        let project = Project::new(&SMALL.replace("<cstdio>", "<cstdio>\n#include \"k.h\"\n#include <cstdlib>"));
        project.folder.write("k.h", format!("{header}\nint declared();\n"));
        let notes = edit_host_code(&project, 100..104)?;
        ensure(!notes.contains("precompiled"), format!("{header}\n{notes}"))?;
    }
    let project = Project::new(SMALL);
    ensure(edit_host_code(&project, 100..103)?.contains("header: made"), "there is no header to damage")?;
    for entry in project.entries() {
        let mut bytes = fs::read(&entry)?;
        if bytes.starts_with(b"gpch") {
            bytes.iter_mut().skip(100_000).take(1000).for_each(|byte| *byte ^= 1);
            fs::write(entry, bytes)?;
        }
    }
    ensure(!edit_host_code(&project, 103..104)?.contains("header: used"), "a damaged header was used")
}

fn host_code_knows_its_lines() -> Outcome {
    let tabled = [
        "tell(0, static_cast<unsigned>(__LINE__));",
        "try { throw Error({0, static_cast<unsigned>(__LINE__)}); } catch (Error e) { tell(0, e.place.line); }",
        "(p == 0 ? void(0) : tell(__builtin_FILE(), __builtin_LINE()));",
        "printf(\"%d \", __LINE__);",
        "Stream() << \"at\" << __LINE__;",
    ];
    let others = [
        "struct Here { static int get(int line = __builtin_LINE()) { return line; } }; tell(0, Here::get());",
        "tell(0, Number<__LINE__>::value);",
        "constexpr int line = same(__LINE__); tell(0, line);",
        "struct Local { static constexpr int tell(int x) { return x; } static constexpr int get() { return (0 ? 0 : tell(__LINE__)); } }; \
         ::tell(0, Number<Local::get()>::value);",
    ];
    for line in tabled.into_iter().chain(others) {
        let helpers = "template <int N> struct Number { enum { value = N }; }; constexpr int same(int x) { return x; } \
             struct Place { int file; unsigned line; }; struct Error { Place place; Error(Place p) : place(p) {} }; \
             struct Stream { Stream operator<<(const char*) { return *this; } void operator<<(int x) { tell(0, x); } }; int main";
        let project = Project::new(&SMALL.replace("tell(__FILE__, __LINE__);", line).replace("int main", helpers));
        project.rebuild_noting(&[])?;
        project.edit("*p = 1;", "*p = 1;\n");
        project.rebuild_noting(&[if tabled.contains(&line) { "host code: reused" } else { "host code: built" }])?;
        project.prints("12 101")?;
    }
    let project = Project::new(&SMALL.replace("tell(__FILE__, __LINE__);", "tell(0, sizeof R\"(a\nb)\");"));
    project.rebuild_noting(&[])?;
    project.edit("a\nb", "a\n\nb");
    project.rebuild_noting(&[])?;
    project.prints("5 101")
}

fn calls_across_sides_are_judged_on_their_new_lines() -> Outcome {
    let named = "__device__ int one() { return 1; }\ntemplate <int (*F)()> __global__ void with(int* p) { *p += F(); }\n\
                 template <class T> void start(T* p) { with<one><<<1, 1>>>(p); }\nint main";
    let mut project = Project::new(&SMALL.replace("int main", named).replace("cudaDev", "start(p); cudaDev"));
    project.flags.push("-fcolor-diagnostics".into());
    project.rebuild_noting(&[])?;
    project.edit("*p = 1;", "*p = 1;\n");
    project.rebuild_noting(&["host code: reused"])?;
    project.prints("15 102")?;
    project.edit("with<one><<<1, 1>>>(p);", "*p = one();");
    project.rebuild()?;
    project.edit("*p = 1;", "*p = 1;\n");
    let (built, notes) = project.rebuild()?;
    ensure(notes.contains("host code: reused") && built.messages.contains("k.cu:10:"), notes + &built.messages)
}

fn messages_quote_the_source_as_it_is() -> Outcome {
    let mut project = Project::new(&SMALL.replace("int* p;", "int* p; printf(\"%s\", 1.0); // first"));
    project.flags.push("-Xcompiler=-Wall".into());
    project.rebuild_noting(&[])?;
    project.rebuild_noting(&["host code: reused"])?;
    project.edit("first", "other");
    let (built, _) = project.rebuild()?;
    ensure(built.messages.contains("// other"), built.messages)
}

fn line_tables_have_the_time_of_the_source() -> Outcome {
    let mut project = Project::new(SMALL);
    project.flags.push("-lineinfo".into());
    project.rebuild_noting(&[])?;
    run(project.folder.command("touch").args(["-d", "1 hour ago", "k.cu"])).succeeds()?;
    project.rebuild_noting(&["host code: reused"])
}

/// A kernel that is large enough for a part of its own. It adds `seed` to a number.
fn large_kernel(name: &str, seed: u32, extra: &str) -> String {
    format!(
        "template <int N> __global__ void {name}(volatile int* p) {{ __shared__ volatile int s; s = N; {extra}\n\
         #pragma unroll\nfor (int i = 0; i < 400; i++) p[1] = p[1] * 3 + s;\np[0] += {seed}; }}\n"
    )
}

fn launching(kernels: &[&str]) -> String {
    let launches: String = kernels.iter().map(|name| format!("{name}<<<1, 1>>>(p); ")).collect();
    format!(
        "#include <cstdio>\nint main() {{ int* p; cudaMallocManaged(&p, 32); cudaMemset(p, 0, 32); {launches}\n\
         int status = cudaDeviceSynchronize(); printf(\"%d %d\\n\", status, *p); }}\n"
    )
}

fn fatbins(project: &Project) -> usize {
    use object::{Object, ObjectSection};
    let bytes = fs::read(project.folder.path("k.o")).unwrap();
    object::File::parse(&bytes[..]).unwrap().section_by_name(".nvFatBinSegment").unwrap().size() as usize / 24
}

fn a_large_module_comes_in_parts() -> Outcome {
    let small = "__managed__ int m = 5000; __global__ void small(int* p) { *p += m; }\n";
    let kernels = [large_kernel("a", 1, "/*a*/"), large_kernel("b", 10, "assert(*p);"), small.into()].concat();
    let mut project =
        Project::new(&format!("#include <cassert>\n{kernels}{}", launching(&["a<1>", "b<1>", "a<2>", "small"])));
    project.rebuild_noting(&[])?;
    ensure(fatbins(&project) == 3, "not three fatbins")?;
    project.prints("0 5012")?;
    project.edit("/*a*/", "*p += \"\\100\"[p[2]];");
    project.rebuild_noting(&["host code: reused", "code for sm_90: reused", "part 2: built", "part 3: reused"])?;
    project.prints("0 5140")?;
    project.flags.push("--one-fatbin".into());
    project.rebuild_noting(&["host code: reused"])?;
    ensure(fatbins(&project) == 1, "not one fatbin")
}

fn kernels_that_share_stay_together() -> Outcome {
    let keeps = |value: &str| format!("((volatile long*)p)[2] = (long){value};");
    let compares = |value: &str| format!("*p += 100 * (((volatile long*)p)[2] == (long){value});");
    let calls = "*p += ((int (*)())((volatile long*)p)[2])();";
    let sharings = [
        ("__device__ int x;", "x = 100;".into(), "*p += x;".into(), 2),
        ("__device__ int& x() { static int x; return x; }", "x() = 100;".into(), "*p += x();".into(), 2),
        ("__device__ const int* x() { static const int x[] = {1, 2}; return x; }", keeps("x()"), compares("x()"), 2),
        ("__device__ int x() { return 100; }", keeps("&x"), calls.to_owned(), 1),
    ];
    for (shared, first, second, parts) in sharings {
        let kernels = [large_kernel("a", 1, &first), large_kernel("b", 2, &second), large_kernel("c", 4, "")].concat();
        let project = Project::new(&format!("{shared}\n{kernels}{}", launching(&["a<1>", "b<1>", "c<1>"])));
        project.folder.warpcc("-c -arch=sm_90 k.cu").succeeds()?;
        ensure(fatbins(&project) == parts, format!("not {parts} fatbins with {shared}"))?;
        project.prints("0 107")?;
    }
    Ok(())
}

fn a_changed_tool_is_noticed() -> Outcome {
    let mut project = Project::new(SMALL);
    project.flags.extend(["-ccbin", "./cxx"].map(String::from));
    for compiler in ["g++", "g++-11"] {
        std::os::unix::fs::symlink(crate::support::on_path(compiler).unwrap(), project.folder.path("cxx"))?;
        project.rebuild_noting(&["host code: built"])?;
        project.rebuild_noting(&["host code: reused"])?;
        fs::remove_file(project.folder.path("cxx"))?;
    }
    project.folder.script("cxx", "case \"$*\" in *-S*) exec g++ \"$@\" $LEVEL;; esac; exec g++ \"$@\"");
    for level in ["-O0", "-O1"] {
        project.variables.insert("LEVEL", level.into());
        project.rebuild_noting(&["host code: built, since the host compiler is a wrapper"])?;
    }
    Ok(())
}

fn fifty_builds_at_once() -> Outcome {
    let mut project = Project::new("#include \"h.h\"\n__global__ void k(int* p) { *p = VALUE; }\n");
    project.folder.write("h.h", "unsigned __cudaPushCallConfiguration(...);\n");
    project.flags.extend(["-nocudainc"].map(String::from));
    // So small that entries go while others read them.
    project.variables.insert("WARPCC_CACHE_SIZE", "150K".into());
    let start = |cache: &str, index: usize| {
        let own = [format!("-DVALUE={}", index % 4), "-o".into(), format!("{cache}{index}.o")];
        project.command().env("WARPCC_CACHE", cache).args(&project.flags).args(own).spawn().unwrap()
    };
    let builds: Vec<_> =
        (0..50).map(|index| start("on", index)).chain((0..4).map(|index| start("off", index))).collect();
    ensure(builds.into_iter().all(|mut build| build.wait().unwrap().success()), "a build failed")?;
    let object = |name: String| fs::read(project.folder.path(&name)).unwrap();
    ensure(
        (0..50).all(|index| object(format!("on{index}.o")) == object(format!("off{}.o", index % 4))),
        "objects differ",
    )
}

fn a_kill_or_damage_costs_only_time() -> Outcome {
    let (project, mut random) = (Project::new(SMALL), Rng::with_seed(0));
    let expected = project.build("off");
    for round in 1..=12 {
        let _ = fs::remove_dir_all(project.shelf());
        let limit = ["--signal=KILL".into(), format!("{}", f64::from(round) * 0.02), WARPCC.into()];
        let mut command = project.folder.command("timeout");
        command.env("XDG_CACHE_HOME", project.folder.path("cache")).env("TMPDIR", project.folder.root());
        command.env_remove("WARPCC_CACHE_SIZE").args(limit).args(&project.flags).stderr(Stdio::null()).status()?;
        ensure(project.build("on") == expected, "a kill has changed the next build")?;
        for entry in project.entries().into_iter().filter(|_| round % 3 == 0) {
            let mut bytes = fs::read(&entry)?;
            let at = random.usize(..bytes.len().max(1));
            if random.bool() {
                bytes.truncate(at)
            } else if let Some(byte) = bytes.get_mut(at) {
                *byte ^= 1
            }
            fs::write(entry, bytes)?;
        }
        ensure(round % 3 != 0 || project.build("on") == expected, "damage has changed the next build")?;
    }
    project.rebuild_noting(&["host code: reused", "code for sm_90: reused"])
}

fn an_unwritable_cache_costs_only_time() -> Outcome {
    let project = Project::new(SMALL);
    project.folder.write("cache", "no folder");
    project.rebuild_noting(&["host code: built, since the cache is off"])?;
    fs::remove_file(project.folder.path("cache"))?;

    // As on a full disk, writes stop part of the way: a snapshot is larger than this.
    let mut limited = project.folder.command("sh");
    limited.env("XDG_CACHE_HOME", project.folder.path("cache")).env_remove("WARPCC_CACHE_SIZE");
    run(limited.args(["-c", "ulimit -f 800; exec \"$@\"", "sh", WARPCC]).args(&project.flags)).prints("")?;
    project.rebuild_noting(&["headers: 0 reused", "host code: reused"])?;

    let set_mode = |mode| fs::set_permissions(project.shelf(), fs::Permissions::from_mode(mode));
    set_mode(0o500)?;
    project.edit("*p = 1", "*p = 2");
    project.rebuild_noting(&["host code: reused"])?;
    set_mode(0o777)?;
    project.rebuild_noting(&["host code: built, since the cache is off"])?;
    run(project.command().arg("cache")).says("another user can write to it").map(drop)
}

fn the_command_shows_and_clears_it() -> Outcome {
    let mut project = Project::new(SMALL);
    project.build("off");
    ensure(!project.folder.path("cache").exists(), "something was kept with the cache off")?;
    project.rebuild_noting(&[])?;
    let is_private = |path: &PathBuf| path.metadata().unwrap().permissions().mode() & 0o077 == 0;
    ensure(project.entries().iter().chain([&project.shelf()]).all(is_private), "others can read an entry")?;
    let count = project.entries().len() - 1;
    run(project.command().arg("cache")).says(&format!("entries  {count}\n"))?.says("limit    2.0 GiB")?;
    run(project.command().args(["cache", "clear"])).succeeds()?;
    ensure(project.entries().is_empty(), "entries are left")?;
    project.rebuild_noting(&["host code: built"])?;
    project.variables.insert("WARPCC_CACHE_SIZE", "much".into());
    run(project.command().args(&project.flags)).fails_cleanly()?.says("WARPCC_CACHE_SIZE").map(drop)
}

const FILES: [&str; 7] = ["k.cu", "b/top.h", "b/deep.h", "a/top.h", "a/deep.h", "deep.h", "c/deep.h"];

/// Each row is a choice. An empty word leaves the flag or the variable out.
const FLAGS: [&[&str]; 9] = [
    &["-c", "-c", "-c", "-dc", "-S", "-E", "-ptx"],
    &["-O2", "-O0", "-O3 -Xcompiler=-fPIC", "-g", "-O1 -Xcompiler=-fsanitize=undefined"],
    &["-arch=sm_90", "-arch=sm_80", "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90"],
    &["-Ia -Ib", "-Ib -Ia", "-isystem a -Ib", "-Ia -isystem b", "-I./a -Ib/"],
    &["", "", "-DVALUE=1", "-DVALUE=2", "-DNDEBUG"],
    &["", "", "-lineinfo", "-G", "--use_fast_math", "-maxrregcount=32", "-Xptxas=-O1"],
    &["", "", "-Xcompiler=-Wall", "-w", "-fcolor-diagnostics -Xcompiler=-Wall"],
    &["", "", "-std=c++20", "-Xcompiler=-ffile-prefix-map=b=hidden"],
    &["", "", "", "-ccbin g++-11", "-ccbin clang++"],
];
const VARIABLES: [(&str, &[&str]); 5] = [
    ("CPATH", &["", "c"]),
    ("NVCC_APPEND_FLAGS", &["", "-DEXTRA=3", "-Xcompiler=-fwrapv"]),
    ("LC_ALL", &["C", "C.UTF-8"]),
    ("GCC_COLORS", &["", "warning=01;32"]),
    ("SOURCE_DATE_EPOCH", &["0", "100000", "200000"]),
];

/// A declaration or a directive on lines of its own. Each has a digit after `~` that another edit may change.
fn random_part(random: &mut Rng, file: &str, may_be_refused: bool) -> String {
    let values = [
        "1",
        "VALUE",
        "EXTRA",
        "__LINE__",
        "__COUNTER__",
        "sizeof __FILE__",
        "__TIME__[4]",
        "__builtin_LINE()",
        "HAS_DEEP",
    ];
    let (name, most) = (format!("n{}", random.u32(..)), if random.u8(..3) == 0 { values.len() } else { 5 });
    let value = format!("~{} + {}", random.u8(..10), values[random.usize(..most)]);
    match random.u8(..16) {
        0..=2 => format!("__global__ void {name}(int* p) {{\n  *p += {value};\n}}\n"),
        3 | 4 => format!("int {name}(int x) {{\n  assert(x != ~1);\n  return x * ({value});\n}}\n"),
        5 => format!("void {name}() {{ check(__FILE__, __LINE__); check(0, {value}); }}\n"),
        6 => format!("__device__ int {name} = {value};\n"),
        7 => format!(
            "{}void use_{name}(int* p) {{ {name}<~1><<<1, 1>>>(p); }}\n",
            large_kernel(&name, 1, &format!("s = {value};"))
        ),
        8 if random.u8(..3) == 0 => format!("int {name}() {{ int unused; return 1 << 4{}; }} // ~1\n", random.u8(..10)),
        9 if random.u8(..3) == 0 => format!("__global__ void {name}() {{ int unused = ~2; }}\n"),
        10 if !file.ends_with("deep.h") => "#include \"deep.h\" // ~0\n".into(),
        11 => format!("#undef VALUE\n#define VALUE ~{}\n", random.u8(..10)),
        12 => format!("void {name}() {{ asm volatile(\"nop\" : : \"i\"(~1)); }}\n"),
        13 => format!(
            "__device__ int {name}() {{ return {value}; }}\ntemplate <int (*F)()> __global__ void with_{name}(int* p) {{\n  \
             *p = F();\n}}\nvoid use_{name}(int* p) {{\n  with_{name}<{name}><<<1, ~1>>>(p);\n}}\n"
        ),
        14 if random.u8(..8) == 0 && may_be_refused => {
            format!("__device__ int {name}();\nint call_{name}() {{ return {name}() + ~1; }}\n")
        }
        _ => format!("{}// ~0\n", "\n".repeat([1, 2, 60][random.usize(..3)])),
    }
}

fn file_text(file: &str, parts: &[String]) -> String {
    // Snapshots are taken only after a fair amount of text.
    let start = match file.rsplit('/').next() {
        Some("k.cu") => "#include <cassert>\n#include \"base.h\"\n#include <top.h>\n",
        Some("top.h") => "#include <climits>\n#include <cfenv>\n#include <deep.h>\n",
        _ => "#pragma once\n",
    };
    format!("{start}{}/*{}*/\n", parts.concat(), " ".repeat(20_000))
}

fn edits(seed: u64) -> Outcome {
    let (mut project, mut random) = (Project::new(""), Rng::with_seed(seed));
    let base = "void check(const char*, int);\n#ifndef VALUE\n#define VALUE 0\n#endif\n#ifndef EXTRA\n#define EXTRA 0\n#endif\n\
                #if __has_include(\"deep.h\") && __has_include(\"a/deep.h\")\n#define HAS_DEEP 1\n#else\n#define HAS_DEEP 0\n#endif\n";
    project.folder.write("base.h", base);
    let mut files = BTreeMap::new();
    for file in &FILES[..3] {
        files.insert(*file, (0..3).map(|_| random_part(&mut random, file, false)).collect::<Vec<_>>());
        project.folder.write(file, file_text(file, &files[file]));
    }
    let (mut flags, mut reused, mut built) = (FLAGS.map(|choices| choices[0]), 0, 0);
    project.variables.extend(VARIABLES.map(|(name, values)| (name, values[0].to_owned())));
    for round in 0..EDITS_FOR_A_SEED {
        let file = FILES[[0, 0, 0, 1, 2, random.usize(..FILES.len())][random.usize(..6)]];
        let (parts, path) = (files.entry(file).or_default(), project.folder.path(file));
        let (time, at) = (path.metadata().and_then(|it| it.modified()).ok(), random.usize(..=parts.len()));
        match (random.u8(..14), parts.get_mut(at)) {
            (0 | 1, _) => {
                let row = random.usize(..FLAGS.len());
                let is_there = |choice: &&&str| {
                    choice.strip_prefix("-ccbin ").is_none_or(|it| crate::support::on_path(it).is_some())
                };
                flags[row] = random.choice(FLAGS[row].iter().filter(is_there).collect::<Vec<_>>()).unwrap();
            }
            (2, _) => {
                let (name, values) = VARIABLES[random.usize(..VARIABLES.len())];
                project.variables.insert(name, values[random.usize(..values.len())].into());
            }
            (3..=6, Some(part)) => {
                let digit = part.rfind('~').unwrap() + 1;
                part.replace_range(digit..=digit, &random.u8(..10).to_string());
            }
            (7 | 8, Some(part)) => *part = part.replacen(";\n", ";\n\n", 1),
            (9 | 10, Some(_)) => drop(parts.remove(at)),
            _ => parts.insert(at, random_part(&mut random, file, true)),
        }
        project.folder.write(file, file_text(file, parts));
        if let Some(time) = time.filter(|_| random.bool()) {
            fs::File::options().write(true).open(&path)?.set_modified(time)?;
        }
        if FILES[3..].contains(&file) && random.u8(..3) == 0 {
            fs::remove_file(path)?;
        }
        project.flags =
            flags.iter().flat_map(|words| words.split_whitespace()).chain(["k.cu"]).map(String::from).collect();
        match project.rebuild() {
            Ok((result, notes)) => {
                built += usize::from(result.code == Some(0));
                reused += usize::from(notes.contains(": reused"));
            }
            Err(why) => {
                let (why, settings) = (why.message().unwrap_or_default(), (project.flags, project.variables));
                return Err(
                    format!("edit {round} in {}, with {settings:?}: {why}", project.folder.keep().display()).into()
                );
            }
        }
    }
    ensure(built > 0 && reused > 0, format!("{built} builds succeeded, and {reused} reused something"))
}
