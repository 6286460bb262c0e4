//! The user's line of host code that leads, through a library, to a kernel that does not compile.
//!
//! Only the host compiler knows it. So it compiles the file once more, with line tables and without optimisation, and the
//! references in its assembly are followed back from the kernel's stub.

use super::Compilation;
use base::{Diagnostic, FileId, HashMap, HashSet, Loc, Origin, Sources};
use std::collections::VecDeque;
use std::path::Path;

/// Makes each error that has no place in the user's files start from such a line.
pub(super) fn start_from_users_lines(compilation: &Compilation, errors: &mut [Diagnostic]) {
    let (session, Some(Ok(object))) = (compilation.session, compilation.host_object.get()) else { return };
    let assembly = std::cell::LazyCell::new(|| assembly_with_lines(compilation));
    let references = std::cell::LazyCell::new(|| references(&assembly, &session.sources));
    for error in errors {
        if let Some(inner) = error.loc.filter(|loc| session.sources.file(loc.file).origin.is_system())
            && let Some(name) = error.kernel.map(|name| session.names.text(name))
            && let Some(kernel) = object.crossing.kernels.iter().find(|kernel| kernel.device_name.given() == Some(name))
            && let Some(outer) = users_line(&references, &kernel.symbol)
        {
            let note = base::Note {
                loc: Some(inner),
                message: "the error arises here, in a kernel that the call launches".into(),
            };
            error.notes.insert(0, note);
            (error.loc, error.range) = (Some(outer), None);
        }
    }
}

/// Empty if the host compiler fails, which leaves the errors as they are.
fn assembly_with_lines(compilation: &Compilation) -> String {
    let request = compilation.request;
    let inputs = ["host.ii", "whole.ii"].map(|suffix| request.scratch.with_added_extension(suffix));
    let compile = |input: &Path| {
        let own = ["-w", "-O0", "-g1", "-fno-lto", "-S", "-o", "-"].map(Path::new).into_iter().chain([input]);
        let mut command = hostcc::command(&request.host_compiler, request.host_flags.iter().map(Path::new).chain(own));
        compilation.driver.run(&mut command).ok().filter(|output| output.status.success())
    };
    let output = inputs.iter().filter(|input| input.exists()).find_map(|input| compile(input));
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

/// For each symbol, the functions that name it, and the user's latest line in each before it does.
type References<'a> = HashMap<&'a str, Vec<(&'a str, Option<Loc>)>>;

fn references<'a>(assembly: &'a str, sources: &Sources) -> References<'a> {
    let (mut references, mut files) = (References::default(), HashMap::<&str, FileId>::default());
    let (mut function, mut place) = ("", None);
    for line in assembly.lines() {
        let mut words = line.split_whitespace();
        match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
            (".file", number) => {
                let path = line.rsplit('"').nth(1).map(Path::new);
                let is_named = |file: &base::SourceFile| {
                    file.origin == Origin::User && path.is_some_and(|path| file.path.ends_with(path))
                };
                files.extend(sources.files().position(is_named).map(|index| (number, FileId::new(index))));
            }
            (".loc", number) if let Some(&file) = files.get(number) => {
                let mut numbers = words.map_while(|word| word.parse().ok());
                let offset =
                    numbers.next().and_then(|line| sources.file(file).offset_of(line, numbers.next().unwrap_or(1)));
                place = offset.map(|offset| Loc { file, offset }).or(place);
            }
            (first, _) if let Some(label) = first.strip_suffix(':').filter(|label| !label.starts_with('.')) => {
                (function, place) = (label, None)
            }
            // A constructor's second name is an alias.
            (".set", operands) if let Some((alias, _)) = operands.split_once(',') => {
                references.entry(line.rsplit(',').next().unwrap_or_default().trim()).or_default().push((alias, None))
            }
            (first, _) if first.starts_with('.') => {}
            _ => {
                let symbols =
                    line.split(|c: char| !c.is_alphanumeric() && !"_.$".contains(c)).filter(|it| it.starts_with("_Z"));
                symbols.for_each(|symbol| references.entry(symbol).or_default().push((function, place)));
            }
        }
    }
    references
}

fn users_line(references: &References, kernel: &str) -> Option<Loc> {
    let (mut pending, mut seen) = (VecDeque::from([kernel]), HashSet::default());
    while let Some(symbol) = pending.pop_front() {
        for &(function, place) in references.get(symbol).into_iter().flatten() {
            if place.is_some() {
                return place;
            }
            pending.extend(seen.insert(function).then_some(function));
        }
    }
    None
}
