//! Job slots, make's jobserver, and signals for a program that warpcc runs.

use crate::robustness::wait_until;
use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Test, WARPCC, ensure, run, tests, toolkit};
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Command;

const TWO_CUBINS: &str = "--ptxas-path=./ptxas -nocudainc -gencode arch=compute_80,code=[sm_80,sm_86] k.cu";

pub fn tests() -> Vec<Test> {
    tests![
        the_slot_of_the_host_pass_is_used_again,
        a_closed_jobserver_means_one_job,
        tokens_go_back_on_a_signal,
        a_program_gets_its_signals,
    ]
}

/// Each run of ptxas puts a file in `running`, and goes on after `action`.
fn with_ptxas(action: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.cu", "");
    fs::create_dir(folder.path("running")).unwrap();
    let real = toolkit(DEFAULT_TOOLKIT).join("bin/ptxas");
    let watch = format!("case $1 in -arch=*) echo $PPID >running/$$; {action};; esac");
    folder.script("ptxas", &format!("{watch}\nexec '{}' \"$@\"", real.display()));
    folder
}

fn signal(name: &str, process: &str) -> Outcome {
    run(Command::new("sh").args(["-c", &format!("kill -{name} {process}")])).succeeds().map(drop)
}

fn the_slot_of_the_host_pass_is_used_again() -> Outcome {
    let folder = with_ptxas("timeout 60 sh -c 'until [ $(ls running | wc -l) = 2 ]; do sleep 0.05; done' || exit");
    folder.warpcc(&format!("--threads 2 -c {TWO_CUBINS}")).succeeds().map(drop)
}

fn a_closed_jobserver_means_one_job() -> Outcome {
    let folder = with_ptxas("sleep 0.3; [ $(ls running | wc -l) = 1 ] || exit; rm running/$$");
    ["-j2 --jobserver-auth=98,99", "-j2 --jobserver-auth=fifo:gone", " -j1"].iter().try_for_each(|flags| {
        run(folder.command(WARPCC).arg("-fatbin").args(TWO_CUBINS.split(' ')).env("MAKEFLAGS", flags))
            .succeeds()
            .map(drop)
    })
}

fn tokens_go_back_on_a_signal() -> Outcome {
    let folder = with_ptxas("sleep 100");
    run(folder.command("mkfifo").arg("tokens")).succeeds()?;
    let mut tokens =
        fs::File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(folder.path("tokens"))?;
    tokens.write_all(b"+")?;
    let mut command = folder.command(WARPCC);
    command.args(["-t2", "-fatbin"]).args(TWO_CUBINS.split(' ')).env("MAKEFLAGS", "-j2 --jobserver-auth=fifo:tokens");
    let mut build = command.spawn()?;
    let parents = || {
        let files = fs::read_dir(folder.path("running")).unwrap().flatten();
        files.flat_map(|file| fs::read_to_string(file.path())).filter(|id| !id.is_empty()).collect::<Vec<_>>()
    };
    ensure(wait_until(|| parents().len() == 2), "no token was taken")?;
    signal("TERM", &parents()[0])?;
    build.wait()?;
    ensure(tokens.read(&mut [0; 2]).is_ok_and(|count| count == 1), "the token is lost")
}

fn a_program_gets_its_signals() -> Outcome {
    ["TERM", "INT", "HUP", "USR1"].iter().try_for_each(|name| {
        let folder = Folder::new();
        let body = "echo $PPID >parent.new; mv parent.new parent; for n in $(seq 600); do sleep 0.1; done";
        folder.script("program", &format!("trap 'exit 7' {name}; {body}"));
        let mut running = folder.command(WARPCC).args(["run", "--cpu", "./program"]).spawn()?;
        ensure(wait_until(|| folder.path("parent").exists()), "the program never started")?;
        signal(name, &fs::read_to_string(folder.path("parent"))?)?;
        ensure(running.wait()?.code() == Some(7), format!("the handler of SIG{name} did not end the program"))
    })
}
