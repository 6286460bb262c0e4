//! Reads a command line by the flag table.

use super::files::{self, Syntax};
use super::flag::{Action, Flag, Takes, Value};
use super::options::{Input, Options};
use super::{cl, table, words};
use crate::host_compiler;
use hostcc::Style;
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use target::Triple;

/// Ends files that include themselves.
const MAX_ARGUMENT_FILES: usize = 1000;

/// Flags that the table lacks and that are the host compiler's by their shape, as under clang.
const HOST_PREFIXES: &[&str] = &["-W", "-f", "-m", "-gdwarf", "-ggdb", "-gno-", "-gz", "-static-lib"];
const CUDA_PREFIXES: &[&str] = &["-fgpu", "-fno-gpu", "-fcuda", "-fno-cuda", "-foffload", "-fno-offload"];

pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Options, String> {
    let mut parser = Parser { rest: arguments.into_iter().collect(), ..Parser::default() };
    parser.words()?;
    parser.read_host_flags();
    parser.reclaim_dependency_flags();
    parser.words()?;
    parser.finish()
}

#[derive(Default)]
struct Parser {
    options: Options,
    rest: VecDeque<OsString>,
    /// A later flag may allow them.
    unknown: Vec<OsString>,
}

impl Parser {
    fn words(&mut self) -> Result<(), String> {
        while let Some(word) = self.rest.pop_front() {
            self.word(&word)?;
        }
        Ok(())
    }

    /// Only now is it known in whose spelling the words of `-Xcompiler` are.
    fn read_host_flags(&mut self) {
        let Options { host_compiler, target, host_flags, forward_unknown, .. } = &mut self.options;
        let triple = Triple::of(target.as_deref(), host_compiler.as_deref());
        let is_known = host_compiler.is_some() || cfg!(windows);
        if is_known && Style::of(&host_compiler::choose(host_compiler.as_deref(), &triple)) == Style::Cl {
            let forwarded = self.unknown.extract_if(.., |_| *forward_unknown).map(hostcc::marked);
            *host_flags = cl::translate(host_flags.drain(..).chain(forwarded).collect());
        } else {
            *host_flags = host_flags.iter().map(|word| hostcc::unmarked(word).unwrap_or(word).into()).collect();
        }
    }

    /// The host compiler never sees the headers, so `-Xcompiler -MD` and its kin are read as our own.
    fn reclaim_dependency_flags(&mut self) {
        self.options.host_flags = unwrap_preprocessor_flags(std::mem::take(&mut self.options.host_flags));
        let mut is_value = false;
        self.rest.extend(self.options.host_flags.extract_if(.., |word| {
            let takes_value = ["-MF", "-MT", "-MQ"].iter().any(|name| word == name);
            std::mem::replace(&mut is_value, takes_value) || words::starts_with_any(word, &["-M"])
        }));
    }

    fn word(&mut self, word: &OsStr) -> Result<(), String> {
        if let Some(file) = words::strip_prefix(word, "@") {
            self.insert_file(file.as_ref(), Syntax::Gcc)?;
        } else if self.options.has_slash_flags && words::starts_with_any(word, &["/"]) && !Path::new(word).exists() {
            self.unknown.push(word.to_owned());
        } else if word == "-" || !words::starts_with_any(word, &["-"]) {
            self.options.inputs.push(Input::File(words::unquote_path(word), self.options.language));
        } else if let Some((flag, name, attached)) = look_up(word) {
            self.flag(flag, name, word, attached)?;
        } else if words::starts_with_any(word, &["-Wl,"]) {
            self.options.link_word(word);
        } else if let Some(flag) = word.to_str().and_then(|word| word.strip_prefix("-W")) {
            table::warnings::named(&mut self.options, flag);
        } else if words::starts_with_any(word, HOST_PREFIXES) && !words::starts_with_any(word, CUDA_PREFIXES) {
            self.options.host(word);
        } else {
            self.unknown.push(word.to_owned());
        }
        Ok(())
    }

    fn flag(&mut self, flag: &Flag, name: &str, word: &OsStr, attached: Option<&OsStr>) -> Result<(), String> {
        let separate = match (flag.takes, attached) {
            (Takes::Nothing, _) | (_, Some(_)) => None,
            (Takes::Optional(is_value), None) => self.rest.pop_front_if(|next| next.to_str().is_some_and(is_value)),
            _ => Some(self.rest.pop_front().ok_or_else(|| format!("{name} needs a value ({})", flag.value))?),
        };
        let value = Value::new(attached.or(separate.as_deref()).unwrap_or_default());
        let invalid =
            |expected: &str| format!("invalid value '{}' for {name}: expected {expected}", value.raw.display());
        let choices = flag.choices();
        let is_omitted = value.raw.is_empty() && matches!(flag.takes, Takes::Optional(_));
        if !choices.is_empty() && !is_omitted && !choices.iter().any(|choice| value.raw == *choice) {
            return Err(invalid(&format!("one of {}", choices.join(", "))));
        }
        let spelled = [word.to_owned()].into_iter().chain(separate.clone());
        match flag.action {
            Action::Switch(action) => action(&mut self.options),
            Action::Read(action) => action(&mut self.options, &value),
            Action::Host => self.options.host_flags.extend(spelled),
            Action::Linker => self.options.inputs.extend(spelled.map(Input::LinkWord)),
            Action::OptionsFile => value.paths().iter().rev().try_for_each(|it| self.insert_file(it, Syntax::Nvcc))?,
            Action::Ignore => {}
            Action::Warn => self.options.warnings.push(format!("{name} has no effect: {}", flag.help)),
            Action::Refuse => return Err(format!("{name} is not supported: {}", flag.help)),
        }
        value.complaint().map_or(Ok(()), |expected| Err(invalid(&expected)))
    }

    fn insert_file(&mut self, file: &Path, syntax: Syntax) -> Result<(), String> {
        self.options.argument_files.push(file.to_owned());
        let is_endless = self.options.argument_files.len() > MAX_ARGUMENT_FILES;
        let words = if is_endless { Err("it includes itself".to_owned()) } else { files::read(file, syntax) };
        let words = words.map_err(|why| format!("cannot read arguments from {}: {why}", file.display()))?;
        words.into_iter().rev().for_each(|word| self.rest.push_front(word));
        Ok(())
    }

    fn finish(mut self) -> Result<Options, String> {
        for word in self.unknown {
            if self.options.forward_unknown && !words::starts_with_any(&word, CUDA_PREFIXES) {
                self.options.host(word);
            } else if self.options.forward_unknown_to_linker {
                self.options.link_word(word);
            } else {
                return Err(format!("unknown flag '{}'; {}", word.display(), suggestion(&word.to_string_lossy())));
            }
        }
        if self.options.extensible && self.options.relocatable {
            return Err("-ewp and -rdc=true exclude each other".to_owned());
        }
        table::warnings::read_front_end_words(&mut self.options)?;
        table::fatbin::read_options(&mut self.options.fatbin)?;
        Ok(self.options)
    }
}

/// Takes the flags that warpcc's own preprocessor has to obey out of `-Wp,` and `-Xpreprocessor`.
fn unwrap_preprocessor_flags(flags: Vec<OsString>) -> Vec<OsString> {
    const OBEYED: &[&str] = &["-D", "-U", "-I", "-M", "-include", "-imacros", "-isystem", "-iquote", "-idirafter"];
    let (mut rest, mut plain, mut wrapped) = (flags.into_iter(), Vec::new(), Vec::new());
    while let Some(word) = rest.next() {
        match word.to_str().and_then(|word| word.strip_prefix("-Wp,")) {
            Some(list) => wrapped.extend(list.split(',').map(OsString::from)),
            None if word == "-Xpreprocessor" => wrapped.extend(rest.next()),
            None => plain.push(word),
        }
    }
    let mut is_obeyed = false;
    for word in wrapped {
        if words::starts_with_any(&word, &["-"]) {
            is_obeyed = words::starts_with_any(&word, OBEYED);
        } else if plain.last().is_some_and(|last| last == "-MD" || last == "-MMD") {
            // There these two take the file's name.
            plain.push("-MF".into());
        }
        plain.extend((!is_obeyed).then(|| "-Xpreprocessor".into()).into_iter().chain([word]));
    }
    plain
}

/// The row, its spelling, and a value that is part of the word. A whole name beats a glued one.
fn look_up(word: &OsStr) -> Option<(&'static Flag, &'static str, Option<&OsStr>)> {
    let mut glued = None;
    for flag in table::flags() {
        for name in flag.names() {
            let Some(rest) = words::strip_prefix(word, name) else { continue };
            match (words::strip_prefix(rest, "="), flag.takes) {
                _ if rest.is_empty() => return Some((flag, name, None)),
                (_, Takes::Nothing) => {}
                (Some(value), _) => return Some((flag, name, Some(value))),
                (None, Takes::Glued) if !name.starts_with("--") => glued = Some((flag, name, Some(rest))),
                (None, Takes::Optional(is_value)) if name.len() == 2 && rest.to_str().is_some_and(is_value) => {
                    glued = Some((flag, name, Some(rest)));
                }
                (None, _) => {}
            }
        }
    }
    glued
}

fn suggestion(word: &str) -> String {
    let typed = word.split('=').next().unwrap_or(word);
    let distances = table::flags().flat_map(Flag::names).map(|name| (strsim::osa_distance(typed, name), name));
    match distances.min_by_key(|&(distance, _)| distance) {
        Some((0, name)) => format!("{name} takes no value"),
        Some((distance, name)) if distance <= typed.len().div_ceil(4) => format!("did you mean '{name}'?"),
        _ => "see --help, or put -Xcompiler before it if it is the host compiler's".to_owned(),
    }
}
