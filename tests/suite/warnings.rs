//! Warnings, and the flags and pragmas that steer them.
//!
//! In the files of `tests/warnings`, a line ends with the name of the warning that it gets. No other line may get one.

use crate::cases::{Case, sources};
use crate::support::{Folder, Outcome, Test, WARPCC, ensure, nvcc, project, run, tests};
use base::Warning;
use base::warning::{FAMILIES, Peer};
use std::collections::BTreeSet;

pub fn tests() -> Vec<Test> {
    let marked = sources(&project().join("tests/warnings")).into_iter().map(|case| {
        let name = format!("warnings/marked/{}", case.path.file_stem().unwrap().display());
        Test::new(name, move || gets_the_marked_warnings(&case))
    });
    let others = tests![
        only_nvccs_warnings_stop_what_nvcc_builds,
        system_headers_and_their_macros_are_quiet,
        flags_and_pragmas_steer_as_under_nvcc,
        names_steer_as_under_host_compilers,
        what_cannot_be_obeyed_is_named,
        host_compilers_know_the_names_that_they_get["clang++"],
    ];
    marked.chain(others).collect()
}

/// nvcc has to give each warning that the table says it gives, on the same line and by the same number.
fn gets_the_marked_warnings(case: &Case) -> Outcome {
    let (folder, flags) = (Folder::new(), ["-std=c++17", "--extended-lambda", "-arch=sm_90"]);
    folder.write("k.cu", &case.text);
    let more = ["-ptx", "-Wall", "-Wextra", "-Wdouble-promotion", "-Wlocal-memory", "-Xcompiler", "-w"];
    let ours = run(folder.command(WARPCC).arg("k.cu").args(flags).args(more)).succeeds()?.stderr;
    let theirs = run(folder.command(nvcc()).args(["k.cu", "-dc"]).args(flags)).succeeds()?.text();
    let mut given = BTreeSet::new();
    for message in ours.lines().filter_map(|line| line.strip_prefix("k.cu:")?.strip_suffix(']')) {
        let (line, tag) = (message.split(':').next().unwrap(), message.rsplit(" [-W").next().unwrap());
        let (name, number) = tag.split_once(", #").unwrap_or((tag, ""));
        let is_nvccs = Warning::numbered(number).any(|warning| warning.row().peer == Peer::Nvcc);
        let is_confirmed = theirs.contains(&format!("k.cu({line}): warning #{number}-D"));
        ensure(!is_nvccs || is_confirmed, format!("nvcc does not give {message}"))?;
        given.insert((line.parse::<usize>()?, name));
    }
    let marks = (1..).zip(case.text.lines()).filter_map(|(number, line)| Some((number, line.split_once(" // ")?.1)));
    let differences: Vec<_> = given.symmetric_difference(&marks.collect()).copied().collect();
    ensure(differences.is_empty(), format!("missing or unexpected: {differences:?}"))
}

fn only_nvccs_warnings_stop_what_nvcc_builds() -> Outcome {
    let folder = Folder::new();
    folder.write("barrier.cu", "__global__ void k() { if (threadIdx.x) __syncthreads(); }");
    folder.write("index.cu", "__global__ void k(int* p) { int a[2] = {*p}; *p = *p < 1u + p[1] ? a[2] : 0; }");
    folder.warpcc("-ptx barrier.cu -Werror").succeeds()?.says("warning")?;
    folder.warpcc("-ptx barrier.cu -Werror every-warning").fails_cleanly()?;
    folder.warpcc("-ptx barrier.cu -Werror=divergent-barrier").fails_cleanly()?;
    folder.warpcc("-ptx index.cu -Werror all-warnings").succeeds()?.says("array-bounds")?.never_says("sign-compare")?;
    folder.warpcc("-ptx index.cu -Werror all-warnings -Wextra").succeeds()?.says("sign-compare")?;
    folder.warpcc("-ptx index.cu -Werror").fails_cleanly().map(drop)
}

fn system_headers_and_their_macros_are_quiet() -> Outcome {
    let folder = Folder::new();
    folder.write(
        "a.h",
        "#pragma GCC system_header\n#define BIT(n) (1 << (n))\n__attribute__((device)) void f() { int a; }",
    );
    folder.write("k.cu", "#include \"a.h\"\n__attribute__((global)) void k(int* p) { f(); *p = BIT(40); }");
    folder.warpcc("-nocudainc -ptx k.cu -Werror all-warnings").succeeds()?.never_says("warning").map(drop)
}

/// It gets `-Wreturn-type`, which is nvcc's 117.
const MISTAKE: &str = "__attribute__((device)) int f() { return; }\n";

/// The severity of the last message about the source, if there is one.
fn verdict(text: &str) -> &'static str {
    match text.lines().rfind(|line| line.starts_with("k.cu")) {
        Some(line) if line.contains(": error") => "error",
        Some(_) => "warning",
        None => "",
    }
}

/// Each row has flags, the pragmas before the mistake, and the verdict.
fn steered(rows: &[(&str, &str, &str)], asks_nvcc: bool) -> Outcome {
    for &(flags, pragmas, expected) in rows {
        let folder = Folder::new();
        let pragmas: String = pragmas.split_terminator("; ").map(|words| format!("#pragma {words}\n")).collect();
        folder.write("k.cu", format!("{pragmas}{MISTAKE}"));
        let line = format!("{flags} -ptx k.cu");
        let ours = folder.warpcc(&format!("-nocudainc {}", line.trim()));
        let theirs = asks_nvcc.then(|| run(folder.command(nvcc()).args(line.split_whitespace())));
        for ran in theirs.into_iter().chain([ours]) {
            let is_right = verdict(&ran.stderr) == expected && (ran.code == Some(0)) == (expected != "error");
            ran.check(|_| is_right, &format!("'{expected}' was expected after {pragmas:?}"))?;
        }
    }
    Ok(())
}

fn flags_and_pragmas_steer_as_under_nvcc() -> Outcome {
    let rows = [
        ("", "", "warning"),
        ("-Werror all-warnings", "", "error"),
        ("-w -Werror all-warnings", "", ""),
        ("-w -diag-error 550,117", "", "error"),
        ("-diag-suppress 117 -diag-error 117", "", ""),
        ("-Werror all-warnings -diag-warn 117", "", "error"),
        ("-Xcudafe --diag_suppress=no_value_returned_in_non_void_function", "", ""),
        ("-Xcudafe --diag_error -Xcudafe 117", "", "error"),
        ("-Xcudafe --promote_warnings", "", "error"),
        ("-Xcompiler -Werror", "", "warning"),
        ("-w", "nv_diag_error 117", "error"),
        ("", "nv_diag_suppress = 177, 117", ""),
        ("-diag-suppress 117", "nv_diag_warning 117", "warning"),
        ("-diag-suppress 117", "nv_diag_error 117; nv_diag_default 117", ""),
        ("", "nv_diag_error 117; nv_diagnostic push; nv_diag_suppress 117; nv_diagnostic pop", "error"),
        ("", "GCC diagnostic push; nv_diag_suppress 117; GCC diagnostic pop", ""),
    ];
    steered(&rows, true)
}

fn names_steer_as_under_host_compilers() -> Outcome {
    let rows = [
        ("-Wno-return-type", "", ""),
        ("-Wno-return-type -Wall", "", ""),
        ("-Wno-return-type -Wreturn-type", "", "warning"),
        ("-Werror=return-type", "", "error"),
        ("-w -Werror=return-type", "", ""),
        ("-Werror", "", "error"),
        ("-Werror -Wno-error", "", "warning"),
        ("-Wno-error=return-type -Werror", "", "warning"),
        ("", "GCC diagnostic ignored \"-Wreturn-type\"", ""),
        ("", "clang diagnostic error \"-Wreturn-type\"", "error"),
        ("-Werror", "GCC diagnostic warning \"-Wreturn-type\"", "warning"),
        ("", "GCC diagnostic push; GCC diagnostic ignored \"-Wreturn-type\"; GCC diagnostic pop", "warning"),
    ];
    steered(&rows, false)
}

fn what_cannot_be_obeyed_is_named() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", "#ifdef ASKS\n#pragma nv_diag_error 679\n#endif\n");
    let compile = |flags: &str| folder.warpcc(&format!("-nocudainc -ptx k.cu {flags}"));
    compile("-diag-error 679").succeeds()?.says("diagnostic 679")?;
    compile("-DASKS").succeeds()?.says("k.cu:2")?.says("diagnostic 679")?;
    compile("-diag-error spare").fails_cleanly()?.says("expected numbers")?;
    compile("-Xcicc -ftz=1").fails_cleanly()?.says("-ftz")?;
    compile("-Xcudafe --unsigned_chars").fails_cleanly()?.says("--unsigned_chars")?;
    let quiet = compile("-diag-suppress 679 -Xcicc -O3 -Xcudafe --display_error_number").succeeds()?;
    ensure(quiet.stderr.is_empty(), quiet.stderr)
}

fn host_compilers_know_the_names_that_they_get() -> Outcome {
    let folder = Folder::new();
    folder.write("empty.cpp", "");
    let flags: Vec<_> = FAMILIES.iter().map(|family| format!("-Werror={}", family.name())).collect();
    for host in ["g++", "clang++"] {
        let ran = folder.warpcc(&format!("-ccbin {host} -c empty.cpp {}", flags.join(" "))).succeeds()?;
        ensure(ran.stderr.is_empty(), ran.stderr)?;
    }
    Ok(())
}
