//! Flags for the fatbin, among them those of NVIDIA's fatbinary that `-Xfatbin` passes on.

use crate::cli::files::{self, Syntax};
use crate::cli::flag::{Flag, Value, switch, valued};
use crate::cli::{CompressMode, Fatbin};
use std::collections::VecDeque;
use std::ffi::OsString;

const MODES: &str = "default|size|balance|speed|none";
const OPTIONS: &str = "-compress-all, -compress=BOOL, -compress-mode=MODE, -compress-level=N, -cmdline=TEXT, \
                       -ident=NAME, -g, -c or -optf=FILE";

#[rustfmt::skip]
pub const FATBIN: &[Flag] = &[
    valued("--compress-mode -compress-mode", MODES, "How to compress the fatbin",
        |o, v| o.fatbin.mode = mode(v.text()).unwrap_or_default()),
    switch("--no-compress -no-compress --no-offload-compress", "Do not compress the fatbin",
        |o| o.fatbin.is_uncompressed = true),
    switch("--offload-compress", "Compress cubins as well as PTX", |o| o.fatbin.compresses_all = true),
    valued("-Xfatbin --fatbin-options -Xcuda-fatbinary", "ARGS", OPTIONS, |o, v| o.fatbin.words.extend(v.words())),
];

fn mode(name: &str) -> Option<CompressMode> {
    Some(match name {
        "default" => CompressMode::Default,
        "size" => CompressMode::Size,
        "balance" => CompressMode::Balance,
        "speed" => CompressMode::Speed,
        "none" => CompressMode::None,
        _ => return None,
    })
}

/// Reads what `-Xfatbin` has gathered, since an option and its value may come from two of those flags.
pub fn read_options(fatbin: &mut Fatbin) -> Result<(), String> {
    let mut rest = VecDeque::from(std::mem::take(&mut fatbin.words));
    let (has_own_mode, mut files_read) = (fatbin.mode != CompressMode::Default, Vec::new());
    while let Some(word) = rest.pop_front() {
        let word = word.to_string_lossy();
        let (name, attached) = word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value)));
        let name = name.trim_start_matches('-');
        let takes_value = ["compress", "compress-mode", "compress-level", "cmdline", "ident", "optf", "options-file"];
        let separate = || rest.pop_front_if(|_| takes_value.contains(&name));
        let text = attached.map(OsString::from).or_else(separate).unwrap_or_default();
        let value = Value::new(&text);
        match name {
            "compress-all" => fatbin.compresses_all = true,
            "compress" => fatbin.is_uncompressed = !value.boolean(),
            "compress-mode" => match mode(value.text()) {
                Some(_) if has_own_mode => {}
                Some(mode) => fatbin.mode = mode,
                None => value.complain(MODES),
            },
            "compress-level" => fatbin.level = Some(value.number()),
            "cmdline" => fatbin.jit_flags = Some(text.clone()),
            "ident" => fatbin.name = Some(text.clone()),
            "g" | "debug" => fatbin.debug = true,
            "c" | "device-c" => fatbin.is_relocatable = true,
            // These shape the C file that fatbinary can write, or pack the same entries more tightly.
            "64" | "no-asm" | "cuda" | "link" | "concat" => {}
            "optf" | "options-file" if !files_read.contains(&text) => {
                let words = files::read(text.as_ref(), Syntax::Nvcc);
                let words = words.map_err(|why| format!("cannot read arguments from {}: {why}", text.display()))?;
                rest = words.into_iter().chain(rest).collect();
                files_read.push(text.clone());
            }
            _ => return Err(format!("-Xfatbin {word} is not supported: expected {OPTIONS}")),
        }
        if let Some(expected) = value.complaint() {
            return Err(format!("invalid value '{}' for -Xfatbin -{name}: expected {expected}", text.display()));
        }
    }
    Ok(())
}
