//! No meaning depends on the order of questions: the parts of `tests/points.cu`, and whole programs.

use crate::cases::{self, Case};
use crate::support::{Folder, Outcome, Test, WARPCC, ensure, project, run};
use std::process::Command;

const POINTS: &str = include_str!("../points.cu");

pub fn tests() -> Vec<Test> {
    let mut parts = POINTS.split("\n\n// ");
    let common = parts.next().unwrap();
    let parts = parts.map(|part| {
        let (name, code) = part.split_once('\n').unwrap();
        Test::new(format!("points/{name}"), move || holds(&format!("{common}\n{code}\n")))
    });
    let programs = ["language", "semantics"].map(|topic| cases::sources(&project().join("tests/cases").join(topic)));
    let programs = programs.into_iter().flatten().filter(|case| case.field("expect") == Some("run")).map(|case| {
        let name = format!("points/shuffled/{}", case.path.file_stem().unwrap().display());
        Test::new(name, move || keeps_its_ptx(&case))
    });
    parts.chain(programs).collect()
}

fn holds(code: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("part.cu", code);
    let plain = ["-D__global__=", "-D__device__=", "-D__host__="];
    run(folder.command("g++").args(["-std=c++20", "-w", "-fsyntax-only", "-xc++", "part.cu"]).args(plain))
        .succeeds()?;
    let mut warpcc = folder.command(WARPCC);
    warpcc.args(["part.cu", "-std=c++20", "-ptx", "-nocudainc", "-o", "case.ptx"]).args(crate::mistakes::keywords());
    is_same_in_any_order(&folder, warpcc, 4)
}

fn keeps_its_ptx(case: &Case) -> Outcome {
    let folder = Folder::new();
    let mut warpcc = case.compiler(&folder.path("case.ptx"));
    warpcc.arg("-ptx");
    is_same_in_any_order(&folder, warpcc, 2)
}

fn is_same_in_any_order(folder: &Folder, mut warpcc: Command, seeds: u32) -> Outcome {
    run(&mut warpcc).succeeds()?;
    let expected = std::fs::read_to_string(folder.path("case.ptx"))?;
    (1..=seeds).try_for_each(|seed| {
        run(warpcc.env("WARPCC_SHUFFLE", seed.to_string())).succeeds()?;
        let found = std::fs::read_to_string(folder.path("case.ptx"))?;
        let difference = expected.lines().zip(found.lines()).find(|(expected, found)| expected != found);
        ensure(found == expected, format!("WARPCC_SHUFFLE={seed} changes the PTX: {difference:?}"))
    })
}
