//! Builds that go wrong, odd names, and the same bytes every time.

use crate::driver::KERNEL;
use crate::support::{Folder, Outcome, Test, WARPCC, ensure, project, run, tests};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub fn tests() -> Vec<Test> {
    tests![
        failures_leave_the_earlier_output,
        a_signal_leaves_nothing,
        a_signal_during_the_probe_or_a_write_in_place_leaves_nothing,
        an_internal_fault_explains_itself,
        running_out_of_memory_leaves_nothing,
        many_builds_share_a_folder,
        odd_names_stay_text,
        output_is_reproducible,
        sources_as_people_save_them,
        a_failed_install_leaves_nothing,
    ]
}

/// A source, its earlier output, and an empty folder for temporary files.
struct Site(Folder);

impl Site {
    fn new() -> Site {
        let folder = Folder::new();
        folder.write("work/k.cu", KERNEL);
        folder.write("work/k.o", "earlier");
        fs::create_dir(folder.path("tmp")).unwrap();
        Site(folder)
    }

    /// Compiles the source after the shell has run `prelude`.
    fn build(&self, prelude: &str, flags: &str) -> Command {
        let mut command = self.0.command("sh");
        command.args(["-c", &format!("{prelude}\nexec \"$0\" -c k.cu {flags}"), WARPCC]);
        command.current_dir(self.0.path("work")).env("TMPDIR", self.0.path("tmp"));
        command
    }

    fn is_tidy(&self) -> Outcome {
        let found = [names(&self.0.path("work")), names(&self.0.path("tmp"))].concat();
        ensure(found == ["k.cu", "k.o"], format!("left behind: {found:?}"))
    }

    fn is_untouched(&self) -> Outcome {
        self.is_tidy()?;
        ensure(fs::read(self.0.path("work/k.o"))? == b"earlier", "the earlier output is gone")
    }
}

fn names(dir: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn failures_leave_the_earlier_output() -> Outcome {
    let site = Site::new();
    site.0.script("killed", "case $* in *.ptx*) kill -9 $$;; esac");
    site.0.script(
        "half/as",
        "for last; do [ \"$flag\" = -o ] && echo half >\"$last\"; flag=$last; done; echo 'as: broke' >&2; exit 1",
    );
    let failures = [
        ("", "--ptxas-path=../killed", "was killed"),
        ("", "--ptxas-path=../absent", "cannot run ../absent"),
        ("", "-ccbin ../absent", "absent"),
        ("", "-B../half", "as: broke"),
        ("", "-Wa,-broken", "broken"),
        ("ulimit -f 1", "", "error"),
        ("", "-ptx -o /dev/full", "No space left"),
        ("", "-o absent/k.o", "cannot write absent/k.o"),
        ("", "-Dkernel=42", "error"),
    ];
    for (prelude, flags, message) in failures {
        run(&mut site.build(prelude, flags)).fails_cleanly()?.says(message)?;
        site.is_untouched()?;
    }
    Ok(())
}

pub fn wait_until(holds: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !holds() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(10));
    }
    holds()
}

fn a_signal_leaves_nothing() -> Outcome {
    for signal in ["INT", "TERM", "HUP"] {
        let site = Site::new();
        site.0.script(
            "slow",
            "case $* in *.ptx*) sleep 100 & echo $PPID $! >../ids.new; mv ../ids.new ../ids; wait;; esac",
        );
        let mut build = site.build("", "--ptxas-path=../slow").stderr(Stdio::null()).spawn()?;
        ensure(wait_until(|| site.0.path("ids").exists()), "ptxas never started")?;
        let ids = fs::read_to_string(site.0.path("ids"))?;
        let (compiler, grandchild) = ids.trim().split_once(' ').unwrap();
        run(Command::new("sh").args(["-c", &format!("kill -{signal} {compiler}")])).succeeds()?;
        ensure(!build.wait()?.success(), "the build claims success")?;
        let has_ended =
            || fs::read_to_string(format!("/proc/{grandchild}/stat")).map_or(true, |status| status.contains(") Z"));
        ensure(wait_until(has_ended), "a process is left running")?;
        site.is_untouched()?;
    }
    Ok(())
}

fn a_signal_during_the_probe_or_a_write_in_place_leaves_nothing() -> Outcome {
    for (slow_step, action) in [("*-dM*", ":"), ("*assembler*", "echo half >k.o")] {
        let site = Site::new();
        let stop = format!("case $* in {slow_step}) {action}; kill -TERM $PPID; sleep 100;; esac");
        site.0.script("slow", &format!("{stop}; exec g++ \"$@\""));
        run(&mut site.build("", "-ccbin ../slow -Wa,-W")).check(|ran| !matches!(ran.code, Some(0 | 1)), "not ended")?;
        site.is_untouched()?;
    }
    Ok(())
}

fn an_internal_fault_explains_itself() -> Outcome {
    let site = Site::new();
    let text = "#include <numeric>\n__global__ void kernel(int* p) { *p = std::gcd(p[1], p[2]); }\n";
    site.0.write("work/k.cu", text);
    let mut build = site.build("export WARPCC_OPT=crash=simplify", "--save-reproducer ../saved -std=c++17");
    run(&mut build)
        .says("k.cu:2:17: error: internal fault in warpcc")?
        .says("this library code")?
        .says("--save-reproducer DIR")?;
    site.is_untouched()?;
    let source = site.0.path("work/k.cu").canonicalize()?;
    let copy = site.0.path("saved/files").join(source.strip_prefix("/")?);
    ensure(fs::read_to_string(copy)? == text, "the source is not saved")?;
    ensure(fs::read_to_string(site.0.path("saved/command.txt"))?.contains("-c k.cu"), "the command is not saved")
}

/// The limit leaves room for one stack of the compiler's, and little else.
fn running_out_of_memory_leaves_nothing() -> Outcome {
    let site = Site::new();
    let doubling: String = (0..22).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    site.0.write("work/k.cu", doubling + &"M22\n".repeat(7));
    run(&mut site.build("ulimit -c 0; ulimit -d 700000", "--threads 1")).says("ran out of memory")?;
    site.is_untouched()
}

fn many_builds_share_a_folder() -> Outcome {
    let site = Site::new();
    let start = |_| site.build("", "-nocudainc '-D__global__=__attribute__((global))'").spawn();
    site.0.write("work/k.cu", KERNEL.replace("threadIdx.x", "1"));
    let builds = (0..50).map(start).collect::<Result<Vec<_>, _>>()?;
    builds.into_iter().try_for_each(|mut build| ensure(build.wait()?.success(), "a build failed"))?;
    let raced = fs::read(site.0.path("work/k.o"))?;
    start(0)?.wait()?;
    ensure(raced == fs::read(site.0.path("work/k.o"))?, "the output is damaged")?;
    site.is_tidy()
}

fn odd_names_stay_text() -> Outcome {
    let folder = Folder::new();
    let odd = "a b,c$HOME'\"`id`\\n日本";
    folder.write(&format!("{odd}/include/value.h"), "#define VALUE 7\n");
    let source = "#include <cstdio>\n#include <value.h>\n\
                  __global__ void kernel() { printf(\"%s %d %s\\n\", TEXT, VALUE, __FILE__); }\n\
                  int main() { kernel<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n";
    folder.write(&format!("{odd}/{odd}.cu"), source);
    let mut build = folder.command(WARPCC);
    build.args([format!("{odd}/{odd}.cu"), format!("-I{odd}/include"), "-o".into(), format!("{odd}/app")]);
    build
        .args(["-DTEXT=\"x, y=$z 'é'\"", "-lineinfo", "-g", "-rdc=true", "-cudart", "shared"])
        .env("TMPDIR", folder.path(odd));
    run(&mut build).succeeds()?;
    folder.launch(&format!("{odd}/app"), &[]).prints(&format!("x, y=$z 'é' 7 {odd}/{odd}.cu"))
}

fn output_is_reproducible() -> Outcome {
    let source = fs::read(project().join("tests/cases/language/kernel_templates.cu"))?;
    for flags in ["-c -O2", "-dc"] {
        let build = |threads| {
            let folder = Folder::new();
            folder.write("k.cu", &source);
            folder
                .warpcc(&format!("k.cu {flags} -std=c++17 --offload-arch=sm_80,sm_90 --threads {threads}"))
                .succeeds()?;
            Ok::<_, libtest_mimic::Failed>(fs::read(folder.path("k.o"))?)
        };
        ensure(build(1)? == build(4)?, format!("{flags} gives different bytes"))?;
    }
    Ok(())
}

fn sources_as_people_save_them() -> Outcome {
    let folder = Folder::new();
    let clean = format!("// note\n#define LONG \\\n  1\n{KERNEL}");
    let compile = |bytes: &[u8]| {
        folder.write("k.cu", bytes);
        folder.warpcc("k.cu -ptx -o -")
    };
    let expected = compile(clean.as_bytes()).succeeds()?.stdout;
    let commented = |comment: &[u8]| [b"// ", comment, &clean.as_bytes()[7..]].concat();
    let variants = [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.trim_end().into(),
        commented(b"caf\xe9"),
        commented(b"\xd6\xd0\xce\xc4"),
        commented(b"\xd6\xd0\xd5\x5c"),
    ];
    variants.iter().try_for_each(|variant| compile(variant).prints(expected.trim()))?;
    let utf16 = compile(&format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    utf16
        .check(|ran| ran.stdout == expected || ran.stderr.contains("UTF-16"), "UTF-16 is neither read nor named")
        .map(drop)
}

fn a_failed_install_leaves_nothing() -> Outcome {
    let folder = Folder::new();
    folder.script("bin/python3", "while [ \"$1\" != --target ]; do shift; done; /bin/mkdir -p \"$2/nvidia\"; exit 1");
    let mut install = Command::new(WARPCC);
    install.args(["toolkit", "install", "12.8"]).env("PATH", folder.path("bin")).env("XDG_DATA_HOME", folder.root());
    run(&mut install).fails_cleanly()?.says("pip could not install")?;
    ensure(names(&folder.path("warpcc/toolkits")) == [".lock"], "files are left")
}
