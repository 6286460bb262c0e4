//! Each pass has a file of its name here: a module, and after the line `; after` what that pass alone makes of it.
//! `UPDATE_EXPECT=1` writes the second part anew.

use base::Sources;
use std::path::Path;
use target::Target;
use warpcc_opt::{Debugging, Options, PASSES};

const DIVIDER: &str = "\n; after\n";

fn after(pass: &'static str, text: &str) -> String {
    let mut module = ir::text::parse(text).unwrap();
    let debug = Debugging { verify: true, alone: Some(pass), ..Debugging::default() };
    let (target, sources) = (&Target::default(), &Sources::default());
    warpcc_opt::optimise(&mut module, &Options { target, sources, libdevice: None, debug, run_jobs: None }).unwrap();
    ir::text::print(&module)
}

#[test]
fn each_pass_gives_what_its_file_shows() {
    let mut faults = String::new();
    for &pass in PASSES {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/passes/alone/{pass}.ir"));
        let text = std::fs::read_to_string(&path).unwrap_or_else(|_| panic!("the pass `{pass}` has no test"));
        let (input, expected) = text.split_once(DIVIDER).unwrap_or((&text, ""));
        let output = after(pass, input);
        assert_eq!(ir::text::print(&ir::text::parse(&output).unwrap()), output, "the text form is not stable");
        if output == after("none", input) {
            faults += &format!("`{pass}` leaves its input as it is\n");
        } else if std::env::var_os("UPDATE_EXPECT").is_some() {
            std::fs::write(&path, [input, DIVIDER, &output].concat()).unwrap();
        } else if output != expected {
            faults += &format!("`{pass}` gives:\n{output}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
