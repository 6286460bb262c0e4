//! The `warpcc toolkit` command.

mod install;
mod wheels;

use std::ffi::OsString;
use std::path::PathBuf;
use target::Triple;
use toolkit::{Toolkit, Version};

const USAGE: &str = "\
Usage:
  warpcc toolkit list [FLAGS]
      Show every place that is searched, what it holds, and which toolkit a build with these FLAGS would use.
  warpcc toolkit install [VERSION] [--with LIBRARY,...] [--target windows]
      Get a toolkit from NVIDIA's Python wheels, through pip, and print its folder.
      VERSION is 11.8, 12.N, 13.N, a major version or `latest`; the default is 13.0.
      --with adds libraries such as curand, cublas or nvrtc. Those that were added before stay.
      --target windows gets the libraries that a cross build links.
      A toolkit that is there already is checked, and repaired if it is damaged.
";

/// Returns the text for standard output.
pub fn command(arguments: &[OsString]) -> Result<String, String> {
    let texts: Vec<&str> = arguments.iter().map(|word| word.to_str().unwrap_or("?")).collect();
    match texts[..] {
        _ if texts.iter().any(|word| ["--help", "-h"].contains(word)) => Ok(USAGE.to_owned()),
        ["list", ..] => list(&arguments[1..]),
        ["install", ref rest @ ..] => {
            let mut rest = rest.to_vec();
            let triple = Triple::of(take_target(&mut rest)?, None);
            let (version, libraries) = install_arguments(&rest)?;
            let root = install::install(version.unwrap_or(&Version::DEFAULT.to_string()), &libraries, &triple)?;
            Ok(format!("{}\n", root.display()))
        }
        _ => Err(format!("expected `list` or `install`\n{USAGE}")),
    }
}

fn take_target(words: &mut Vec<&str>) -> Result<Option<&'static str>, String> {
    let Some(at) = words.iter().position(|word| word.starts_with("--target")) else { return Ok(None) };
    let count = match words[at..] {
        ["--target=windows", ..] => 1,
        ["--target", "windows", ..] => 2,
        _ => return Err(format!("--target takes `windows`\n{USAGE}")),
    };
    words.drain(at..at + count);
    Ok((!cfg!(windows)).then_some("x86_64-pc-windows-gnu"))
}

fn install_arguments<'a>(words: &[&'a str]) -> Result<(Option<&'a str>, Vec<&'a str>), String> {
    let (mut version, mut libraries) = (None, Vec::new());
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match if word == "--with" { words.next() } else { word.strip_prefix("--with=") } {
            Some(list) => libraries.extend(list.split(',')),
            None if version.is_none() && !word.starts_with('-') => version = Some(word),
            None => return Err(format!("unexpected '{word}'\n{USAGE}")),
        }
    }
    match libraries.iter().find(|name| name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric())) {
        Some(name) => Err(format!("'{name}' is not the name of a CUDA library")),
        None => Ok((version, libraries)),
    }
}

fn list(arguments: &[OsString]) -> Result<String, String> {
    let options = crate::cli::read(arguments)?;
    let triple = crate::host_compiler::triple(options.target.as_deref(), options.host_compiler.as_deref());
    let mut text = String::new();
    let mut winner = None;
    for candidate in toolkit::candidates(&options.toolkit, &triple) {
        text += &format!("{} ({})\n", candidate.folder.display(), candidate.origin);
        text += &match (&candidate.toolkit, &winner) {
            (Err(why), _) => format!("  not usable: {why}\n"),
            (Ok(toolkit), Some(earlier)) => describe(toolkit, &format!("not used: {earlier} comes first")),
            (Ok(toolkit), None) => {
                winner = Some(candidate.folder.display().to_string());
                describe(toolkit, if toolkit.version < Version::OLDEST { "found first, but too old" } else { "IN USE" })
            }
        };
        text.extend(toolkit::damage(&candidate.folder).map(|why| format!("  {why}\n")));
    }
    if winner.is_none() {
        text += "No toolkit is usable. `warpcc toolkit install` gets one.\n";
    }
    Ok(text)
}

fn describe(toolkit: &Toolkit, verdict: &str) -> String {
    let runtimes = [toolkit.archive("cudart_static"), toolkit.versioned_library("cudart"), toolkit.dll("cudart")];
    let wheels = toolkit.root.parent().filter(|_| toolkit.root.ends_with("cuda_nvcc"));
    let top = wheels.unwrap_or(&toolkit.root);
    let parts: [(&str, Vec<PathBuf>); 6] = [
        ("ptxas", toolkit.ptxas.iter().cloned().collect()),
        ("nvlink", toolkit.nvlink.iter().cloned().collect()),
        ("libdevice", toolkit.libdevice.iter().cloned().collect()),
        ("headers", toolkit.include_dirs.iter().chain(&toolkit.cccl_dir).cloned().collect()),
        ("cudart", runtimes.into_iter().flatten().collect()),
        ("cudadevrt", toolkit.archive("cudadevrt").into_iter().collect()),
    ];
    let mut text = format!("  CUDA {}, {verdict}\n", toolkit.version);
    for (name, paths) in parts {
        let paths: Vec<_> = paths.iter().map(|path| path.strip_prefix(top).unwrap_or(path).to_string_lossy()).collect();
        text += &format!("    {name:10} {}\n", if paths.is_empty() { "none".to_owned() } else { paths.join(", ") });
    }
    text
}
