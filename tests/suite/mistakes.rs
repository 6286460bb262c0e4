//! The parts of `tests/mistakes.cu`, without the host compiler's help.

use crate::support::{Folder, Outcome, Test, WARPCC, run};

const MISTAKES: &str = include_str!("../mistakes.cu");
const ATTRIBUTES: [&str; 6] = ["global", "device", "host", "shared", "constant", "grid_constant"];

/// The flags that stand in for CUDA's headers.
pub fn keywords() -> [String; 6] {
    ATTRIBUTES.map(|name| format!("-D__{name}__=__attribute__(({name}))"))
}

pub fn tests() -> Vec<Test> {
    let parts = MISTAKES.split("\n\n// ").skip(1).map(|part| {
        let (heading, code) = part.split_once('\n').unwrap();
        let (name, words) = heading.split_once(": ").unwrap();
        Test::new(format!("mistakes/{name}"), move || is_refused(code, words))
    });
    parts.collect()
}

fn is_refused(code: &str, words: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("mistake.cu", code);
    let mut warpcc = folder.command(WARPCC);
    run(warpcc.args(["mistake.cu", "-std=c++20", "-ptx", "-nocudainc"]).args(keywords()))
        .fails_cleanly()?
        .says("mistake.cu:")?
        .says(words)
        .map(drop)
}
