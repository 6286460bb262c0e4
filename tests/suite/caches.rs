//! Changes each thing that `docs/caches.md` says an answer of warpcc's own caches depends on.

use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, ensure, on_path, run, tests, toolkit};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

pub fn tests() -> Vec<Test> {
    tests![
        an_unchanged_gcc_is_not_asked_again,
        flags_and_variables_are_part_of_the_key["g++-11"],
        what_loads_gcc_is_part_of_the_key,
        the_settings_follow_libdevice,
        watched_files_and_folders_are_followed["g++-11"],
        a_wrapper_is_always_asked["g++-11"],
        clang_follows_a_new_gcc["clang++", "g++-11"],
        files_that_flags_name_are_read_again,
        ptxas_is_followed,
        damaged_entries_are_written_again,
        entries_of_format_1_do_no_harm,
    ]
}

/// A folder with a cache of its own.
struct Machine(Folder);

impl Machine {
    fn new(source: &str) -> Machine {
        let folder = Folder::new();
        folder.write("k.cu", source);
        Machine(folder)
    }

    /// `line` is variables and then arguments, in which `~` is the folder.
    fn say(&self, line: &str) -> Ran {
        let line = line.replace('~', self.0.root().to_str().unwrap());
        let (variables, words): (Vec<_>, Vec<_>) = line.split(' ').partition(|it| it.starts_with(char::is_uppercase));
        let mut command = self.0.command(WARPCC);
        command.env("XDG_CACHE_HOME", self.0.path("cache")).envs(variables.iter().filter_map(|it| it.split_once('=')));
        run(command.args(words))
    }

    /// The host pass has the line `seen EXPECTED`.
    fn sees(&self, line: &str, expected: &str) -> Outcome {
        let ran = self.say(&format!("{line} -nocudainc --cuda-host-only -E k.cu")).succeeds()?;
        let is_expected = |line: &str| line.split_whitespace().eq(["seen"].into_iter().chain(expected.split(' ')));
        ran.check(|ran| ran.stdout.lines().any(is_expected), &format!("does not see {expected}")).map(drop)
    }

    fn entries(&self, kind: &str) -> Vec<PathBuf> {
        let all = fs::read_dir(self.0.path("cache/warpcc")).into_iter().flatten().map(|entry| entry.unwrap().path());
        all.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with(kind)).collect()
    }

    /// Nothing is kept that rests on a file of the last two seconds.
    fn settle(&self) {
        fs::create_dir_all(self.0.path("cache")).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(3100));
    }

    fn link(&self, target: impl AsRef<Path>, name: &str) {
        let path = self.0.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        symlink(target, path).unwrap();
    }
}

fn major_version(compiler: &str) -> String {
    run(Folder::new().command(compiler).arg("-dumpversion")).stdout.trim().split('.').next().unwrap().to_owned()
}

fn an_unchanged_gcc_is_not_asked_again() -> Outcome {
    let machine = Machine::new("#if __has_builtin(__builtin_expect)\n#endif\n");
    let runs = |flags| {
        let table = machine.say(&format!("-nocudainc -fsyntax-only --cuda-device-only k.cu --time=- {flags}")).stdout;
        table.lines().filter(|row| row.contains("g++")).count()
    };
    ensure(runs("-O2") > 0, "an empty cache had an answer")?;
    ensure(runs("-O2 -Wall -ffile-prefix-map=~=/src -frandom-seed=1") == 0, "g++ was asked again")?;
    ensure(runs("-O2 -march=native") > 0 && runs("-O2 -march=native") > 0, "an answer about this CPU was kept")
}

fn flags_and_variables_are_part_of_the_key() -> Outcome {
    let machine =
        Machine::new("#if __has_include(<mine.h>)\n#include <mine.h>\n#endif\nseen __GNUC__ __cplusplus MINE");
    let (own, other) = (major_version("g++"), major_version("g++-11"));
    machine.link(on_path("g++-11").unwrap(), "bin/g++");
    let back_end = run(machine.0.command("g++").arg("-print-prog-name=cc1plus")).stdout;
    machine.0.script("tools/cc1plus", &format!("exec {} -DMINE=3 \"$@\"", back_end.trim()));
    ["1", "2"]
        .iter()
        .for_each(|number| drop(machine.0.write(&format!("{number}/mine.h"), format!("#define MINE {number}"))));
    machine.settle();
    machine.sees("-std=c++14", &format!("{own} 201402L MINE"))?;
    machine.sees("-std=c++17", &format!("{own} 201703L MINE"))?;
    machine.sees("-std=c++17 PATH=~/bin:/usr/bin", &format!("{other} 201703L MINE"))?;
    machine.sees("-std=c++17 CPATH=~/1", &format!("{own} 201703L 1"))?;
    machine.sees("-std=c++17 CPLUS_INCLUDE_PATH=~/2", &format!("{own} 201703L 2"))?;
    machine.sees("-std=c++17 COMPILER_PATH=~/tools", &format!("{own} 201703L 3"))
}

fn what_loads_gcc_is_part_of_the_key() -> Outcome {
    let machine = Machine::new("seen __GNUC__");
    machine.settle();
    let lines = ["", "GCC_EXEC_PREFIX=/usr/lib/gcc/ ", "LD_LIBRARY_PATH=~ ", "LD_PRELOAD=libm.so.6 "];
    lines.iter().zip(1..).try_for_each(|(variable, entries)| {
        machine.sees(&format!("{variable}-O1"), &major_version("g++"))?;
        ensure(machine.entries("host-").len() == entries, format!("{variable}got an earlier answer"))
    })
}

fn the_settings_follow_libdevice() -> Outcome {
    let (machine, real) = (Machine::new(""), toolkit(DEFAULT_TOOLKIT));
    ["bin", "include", "lib"].iter().for_each(|folder| machine.link(real.join(folder), &format!("cuda/{folder}")));
    let libdevice = "nvvm/libdevice/libdevice.10.bc";
    let mut contents = fs::read(real.join(libdevice))?;
    let settings = |contents: &[u8]| {
        machine.0.write(&format!("cuda/{libdevice}"), contents);
        let text = machine.say("--cuda-path=~/cuda -nocudainc -E k.cu").succeeds().map(|ran| ran.stdout);
        text.map(|text| text.lines().filter(|line| line.contains("warpcc-settings")).collect::<String>())
    };
    let before = settings(&contents)?;
    ensure(settings(&contents)? == before, "the same contents gave other settings")?;
    contents[4096] ^= 1;
    ensure(settings(&contents)? != before, "other contents gave the same settings")
}

fn watched_files_and_folders_are_followed() -> Outcome {
    let machine = Machine::new("#if __has_include(<mine.h>)\n#include <mine.h>\n#endif\nseen __GNUC__ MINE");
    let (own, other) = (major_version("g++"), major_version("g++-11"));
    let back_end = run(machine.0.command("g++").arg("-print-prog-name=cc1plus")).stdout;
    let new_back_end = |name, value| machine.0.script(name, &format!("exec {} -DMINE={value} \"$@\"", back_end.trim()));
    // Each line has a change of its own, and so an entry of its own.
    let changes: [(&str, &str, &dyn Fn(), &str); 7] = [
        (
            "CPLUS_INCLUDE_PATH=~/later/include",
            "MINE",
            &|| drop(machine.0.write("later/include/mine.h", "#define MINE 1")),
            "1",
        ),
        ("CPATH=~/edited", "1", &|| drop(machine.0.write("edited/stdc-predef.h", "#define MINE 2")), "2"),
        ("CPATH=~/shadowing", "MINE", &|| drop(machine.0.write("shadowing/stdc-predef.h", "#define MINE 3")), "3"),
        ("COMPILER_PATH=~/replaced", "1", &|| drop(new_back_end("replaced/cc1plus", 4)), "4"),
        ("COMPILER_PATH=~/added", "MINE", &|| drop(new_back_end("added/cc1plus", 5)), "5"),
        ("LIBRARY_PATH=~/specs", "MINE", &|| drop(machine.0.write("specs/specs", "*cpp:\n+ -DMINE=6\n")), "6"),
        ("-ccbin ~/bin/c++", "MINE", &|| machine.link(on_path("g++-11").unwrap(), "bin/c++"), "MINE"),
    ];
    ["shadowing/x", "added/x", "specs/x"].iter().for_each(|file| drop(machine.0.write(file, "")));
    machine.0.write("edited/stdc-predef.h", "#define MINE 1");
    new_back_end("replaced/cc1plus", 1);
    machine.link(on_path("g++").unwrap(), "bin/c++");
    machine.settle();
    changes.iter().try_for_each(|(line, before, ..)| machine.sees(line, &format!("{own} {before}")))?;
    ensure(machine.entries("host-").len() == changes.len(), "an answer was not kept")?;
    changes.iter().try_for_each(|(line, _, change, after)| {
        change();
        machine.sees(line, &format!("{} {after}", if line.starts_with("-ccbin") { &other } else { &own }))
    })
}

fn a_wrapper_is_always_asked() -> Outcome {
    let machine = Machine::new(
        "#if __has_builtin(__builtin_strlen) && __has_builtin(strlen)\nseen __GNUC__ 1\n#else\nseen __GNUC__ 0\n#endif",
    );
    let (own, other) = (major_version("g++"), major_version("g++-11"));
    machine.0.script("mpicxx", "exec ${OMPI_CXX:-g++} $(cat settings) \"$@\"");
    machine.0.write("settings", "");
    machine.settle();
    machine.sees("-ccbin ~/mpicxx", &format!("{own} 1"))?;
    machine.sees("-ccbin ~/mpicxx OMPI_CXX=g++-11", &format!("{other} 1"))?;
    machine.0.write("settings", "-fno-builtin -Iadded");
    machine.sees("-ccbin ~/mpicxx", &format!("{own} 0"))?;
    machine.0.write("added/mine.h", "");
    machine.0.write("k.cu", "#include <mine.h>");
    machine.say("-ccbin ~/mpicxx -nocudainc -MM k.cu").succeeds()?.says("added/mine.h").map(drop)
}

fn clang_follows_a_new_gcc() -> Outcome {
    let machine = Machine::new("#include <cstddef>\nseen _GLIBCXX_RELEASE");
    let triple = run(machine.0.command("g++").arg("-dumpmachine")).stdout.trim().to_owned();
    [major_version("g++-11"), major_version("g++")].iter().try_for_each(|release| {
        machine.0.write(&format!("gcc/lib/gcc/{triple}/{release}/crtbegin.o"), "");
        for folder in [format!("include/c++/{release}"), format!("include/{triple}/c++/{release}")] {
            machine.link(Path::new("/usr").join(&folder), &format!("gcc/{folder}"));
        }
        machine.sees("-ccbin clang++ --gcc-toolchain=~/gcc", release)
    })
}

fn files_that_flags_name_are_read_again() -> Outcome {
    let machine = Machine::new("seen SIZE");
    for size in ["1", "22"] {
        machine.0.write("include/config.h", format!("#ifdef WANTED\n#define SIZE {size}\n#endif\nseen nothing\n"));
        machine.0.write("arguments", format!("-DSIZE={size}"));
        machine.0.write("own.specs", format!("*cpp:\n+ -DSIZE={size}\n"));
        for flags in ["-imacros,config.h", "-Wp,-imacros,config.h", "@arguments", "-specs=own.specs"] {
            machine.sees(&format!("-Iinclude -DWANTED -Xcompiler {flags}"), size)?;
        }
    }
    let with_macros = |stage| machine.say(&format!("-nocudainc -Xcompiler -imacros,include/config.h {stage} k.cu"));
    with_macros("-MM").succeeds()?.says("include/config.h")?;
    with_macros("-E").succeeds()?.never_says("nothing").map(drop)
}

fn ptxas_is_followed() -> Outcome {
    let machine = Machine::new("");
    let ptxas = |version| toolkit(version).join("bin/ptxas");
    machine.0.script("wrapper", "exec \"$REAL\" \"$@\"");
    for version in ["13.0", "12.9"] {
        machine.link(ptxas(version), "link");
        machine.settle();
        for line in ["--ptxas-path=link".to_owned(), format!("--ptxas-path=wrapper REAL={}", ptxas(version).display())]
        {
            machine.say(&format!("{line} --version")).succeeds()?.says(&format!("release {version}"))?;
        }
        ensure(machine.entries("ptxas-").len() == 1, "only the program's answer is to be kept")?;
    }
    Ok(())
}

fn damaged_entries_are_written_again() -> Outcome {
    let machine = Machine::new("#if __has_builtin(__builtin_expect)\nseen __CUDACC_VER_BUILD__ __GNUC__\n#endif");
    let build = || machine.say("-nocudainc -E k.cu").succeeds().map(|ran| ran.text());
    let expected = build()?;
    let kinds = ["host-", "answers-", "ptxas-"].map(|kind| machine.entries(kind));
    ensure(kinds.iter().all(|entries| entries.len() == 1), "an answer was not kept")?;
    let damages: [fn(&str) -> String; 3] =
        [|_| String::new(), |text| text[..text.len() / 2].into(), |text| text.replace('1', "0")];
    for (damage, entry) in damages.iter().flat_map(|damage| kinds.iter().flatten().map(move |entry| (damage, entry))) {
        let damaged = damage(&fs::read_to_string(entry)?);
        fs::write(entry, &damaged)?;
        ensure(
            build()? == expected && fs::read_to_string(entry)? != damaged,
            format!("{} is trusted", entry.display()),
        )?;
    }
    Ok(())
}

/// Their names have no suffix, and they are lines of text.
fn entries_of_format_1_do_no_harm() -> Outcome {
    let machine = Machine::new("#if __has_builtin(__builtin_expect)\nseen __GNUC__ __CUDACC_VER_MAJOR__\n#endif");
    machine
        .0
        .write("cache/warpcc/host-0123456789abcdef", "#define __GNUC__ 1\n0 __has_builtin(__builtin_expect)\nend\n");
    machine.0.write("cache/warpcc/ptxas-0123456789abcdef", "release 1.0, V1.0.0\n'sm_10'");
    machine.sees("-O1", &format!("{} 13", major_version("g++")))
}
