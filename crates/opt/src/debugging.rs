//! Switches for finding the pass that broke a program.

#[rustfmt::skip]
pub const PASSES: &[&str] = &[
    "abi", "addresses", "align", "blocks", "bounds", "branches", "carry", "common", "counters", "dead-code", "division",
    "early-loads", "forward", "frame", "guards", "halves", "hoist", "inline", "joins", "library", "limits", "peel", "promote",
    "quotients", "ranges", "reciprocals", "repeats", "restrict", "restrict-variables", "rotate", "runtime-unroll", "scalars",
    "select", "short-division", "simplify", "sink", "slots", "spaces", "specialise", "streams", "strength", "tables",
    "tail-calls", "tails", "thread", "unmerge", "unroll", "unswitch", "vector-loads", "vector-stores", "wide",
];

#[derive(Clone, Debug, Default)]
pub struct Debugging {
    /// Checks the IR after every pass.
    pub verify: bool,
    /// Prints the function after each of these passes. `all` stands for every one.
    pub dump: Vec<String>,
    /// Passes that do not run.
    pub skip: Vec<String>,
    /// Panics after this pass, which shows how an internal fault is reported.
    pub crash: Option<String>,
    /// Runs only so many optional passes, and names the last.
    pub stop: Option<u32>,
    /// No other pass runs, not even one that the PTX writer needs.
    pub alone: Option<&'static str>,
}

impl Debugging {
    pub(crate) fn admits(&self, pass: &str) -> bool {
        debug_assert!(PASSES.contains(&pass), "the pass `{pass}` is not listed");
        self.alone.is_none_or(|alone| alone == pass)
    }

    pub(crate) fn skips(&self, pass: &str) -> bool {
        !self.admits(pass) || self.skip.iter().any(|skipped| skipped == pass)
    }

    /// Reads a list such as `verify,dump=unroll,skip=hoist,stop=120`.
    pub fn parse(text: &str) -> Result<Debugging, String> {
        let mut debugging = Debugging::default();
        for item in text.split_terminator(',') {
            match item.split_once('=').unwrap_or((item, "")) {
                ("verify", "") => debugging.verify = true,
                ("dump", pass) => debugging.dump.push(pass.into()),
                ("skip", pass) => debugging.skip.push(pass.into()),
                ("crash", pass) => debugging.crash = Some(pass.into()),
                ("stop", count) => {
                    debugging.stop = Some(count.parse().map_err(|_| format!("`{count}` is not a count"))?)
                }
                _ => {
                    return Err(format!("`{item}` is none of verify, dump=PASS, skip=PASS, crash=PASS and stop=COUNT"));
                }
            }
        }
        Ok(debugging)
    }
}
