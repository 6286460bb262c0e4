//! Warnings, and the flags and pragmas that steer them.

use crate::support::{Folder, Outcome, Test, ensure, nvcc, run, tests};
use base::warning::FAMILIES;

pub fn tests() -> Vec<Test> {
    tests![
        flags_and_pragmas_steer_as_under_nvcc,
        names_steer_as_under_host_compilers,
        what_cannot_be_obeyed_is_named,
        host_compilers_know_the_names_that_they_get["clang++"],
    ]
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
