//! `.loc` directives, with the chains of inlined calls that lead to them.

use super::sections;
use crate::{Unit, put};
use base::{HashMap, Loc, Sources};
use ir::Body;
use ir::debug::Site;
use std::path::Path;
use target::DebugInfo;

/// A file's number, a line and a column.
type Position = (usize, u32, u32);

/// In the order of their numbers, each with a place in it.
#[derive(Default)]
pub struct Files<'a> {
    numbers: HashMap<&'a Path, usize>,
    named: Vec<Loc>,
}

impl<'a> Files<'a> {
    pub fn position(&mut self, sources: &'a Sources, loc: Loc) -> Position {
        let (path, position) = sources.presumed(loc);
        let number = self.numbers.entry(path).or_insert_with(|| {
            self.named.push(loc);
            self.named.len()
        });
        (*number, position.line, position.column)
    }
}

/// Those of one function.
#[derive(Default)]
pub struct Lines {
    current: Option<Site>,
    /// `inlined_at` means the latest `.loc` with that position.
    latest: HashMap<Position, Site>,
}

impl Lines {
    /// ptxas may put a block anywhere, unless it compiles for a debugger. That takes a function's second entry for the
    /// end of its prologue, so none is repeated there.
    pub fn start_block(&mut self, debug: DebugInfo) {
        self.current = self.current.filter(|_| debug == DebugInfo::Full);
    }

    /// A debugger stops at a function's second entry, when the parameters are in their places. ptxas makes one entry of
    /// all on a line, so where the code begins on the line of the function's name, the prologue borrows another.
    pub fn mark_prologue(&mut self, out: &mut String, unit: &mut Unit, body: &Body, loc: Loc) {
        let insts = body.all_values().map(|value| &body[value]);
        let first = insts.filter(|inst| !inst.op.is_description()).find_map(|inst| inst.site);
        let (file, line, _) = unit.debug.files.position(unit.sources, loc);
        match first.filter(|_| unit.target.debug == DebugInfo::Full) {
            Some(first) if unit.sources.presumed(first.loc).1.line == line => {
                put!(out, "\t.loc {file} {} 0\n", if line == 1 { 2 } else { 1 })
            }
            _ => self.mark(out, unit, body, Site { loc, scope: None }),
        }
    }

    pub fn mark(&mut self, out: &mut String, unit: &mut Unit, body: &Body, site: Site) {
        match unit.target.debug {
            _ if self.current.replace(site) == Some(site) => {}
            DebugInfo::Full => write_for_debugger(out, unit, body, site),
            _ => self.write(out, unit, body, site),
        }
    }

    fn write(&mut self, out: &mut String, unit: &mut Unit, body: &Body, site: Site) {
        let mut context = String::new();
        if let Some((callee, at)) = body.inlined_call(site) {
            let call @ (file, line, column) = unit.debug.files.position(unit.sources, at.loc);
            if self.latest.get(&call) != Some(&at) {
                self.write(out, unit, body, at);
            }
            let next = unit.debug.inlined.len();
            let name = *unit.debug.inlined.entry(callee).or_insert(next);
            put!(context, ", function_name $L__name_{name}, inlined_at {file} {line} {column}");
        }
        let position @ (file, line, column) = unit.debug.files.position(unit.sources, site.loc);
        self.latest.insert(position, site);
        put!(out, "\t.loc {file} {line} {column}{context}\n");
    }
}

/// A debugger has the inlined calls from DWARF, and would show them twice. So they are a comment, for the CPU run.
fn write_for_debugger(out: &mut String, unit: &mut Unit, body: &Body, site: Site) {
    for (index, site) in body.call_chain(site).enumerate() {
        let (file, line, column) = unit.debug.files.position(unit.sources, site.loc);
        put!(out, "{} {file} {line} {column}", if index == 0 { "\t.loc" } else { " // inlined_at" });
    }
    out.push('\n');
}

/// The files and functions that the directives name.
pub fn emit_names(out: &mut String, unit: &Unit) {
    for (number, &loc) in (1..).zip(&unit.debug.files.named) {
        // The CPU run starts its reports from the user's line.
        let remark = if unit.sources.file(loc.file).origin.is_system() { " // system header" } else { "" };
        put!(out, ".file {number} \"{}\"{remark}\n", escape(&unit.sources.name_in_debug_data(loc)));
    }
    let mut inlined: Vec<_> = unit.debug.inlined.iter().map(|(&id, &number)| (number, id)).collect();
    if inlined.is_empty() {
        return;
    }
    inlined.sort_unstable();
    out.push_str(".section .debug_str\n{\n");
    for (number, id) in inlined {
        let function = &unit.module.functions[id];
        put!(out, "$L__name_{number}:\n");
        sections::bytes(out, &[function.symbol.as_ref().unwrap_or(&function.name).as_bytes(), b"\0"].concat());
    }
    out.push_str("}\n");
}

/// PTX is ASCII, and ptxas ends a string at any quote, so other bytes are written in octal.
fn escape(path: &Path) -> String {
    let mut text = String::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => put!(text, "\\{byte:03o}"),
        }
    }
    text
}
