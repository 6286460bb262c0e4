//! Reads the kernels and variables from the host compiler's assembly, and appends the data that registers them.

use crate::layouts;
use crate::microsoft::{with_own_namespace, without_directives};
use crate::object::{Binding, POINTER_PREFIX, Symbols, Syntax, names_symbols, symbols_in};
use crate::records::{Records, unescaped};
use crate::rewrite::{MANAGED_PREFIX, MARKER_PREFIX, MARKER_SLOT, Rewritten, SHAPE_PREFIX, Shadow, ShadowKind};
use crate::stand_ins::StandIn;
use base::{Diagnostic, HashMap, HashSet};
use cxx::demangle::{self, Node};
use std::fmt::Write;
use syntax::crossing::{self, Crossing, DeviceName, HostKernel, HostVariable};
use syntax::outline::Outline;
use syntax::preprocess::quote;
use target::{HostAbi, ObjectFormat};

const LOCAL_TYPE_PREFIX: &str = "_ZN8__warpcc5localI";

/// As `kind` in the prelude.
#[derive(Clone, Copy)]
pub(crate) enum EntryKind {
    Kernel = 1,
    Variable,
    Constant,
    Managed,
    Texture,
    Surface,
    Part,
}

/// The names of a namespace-scope variable and of its named namespaces.
fn variable_path(symbol: &str, abi: HostAbi) -> Vec<&str> {
    let symbol = Syntax::of(abi.objects).name(symbol);
    let Ok(decoded) = demangle::decode(symbol, abi) else { return vec![symbol] };
    let nodes = std::iter::successors(Some(decoded.root), |&node| decoded.scope(node));
    let name = |node| decoded.identifier(node).filter(|_| !matches!(decoded[node], Node::Function { .. }));
    let mut path: Vec<&str> = nodes.map(name).collect::<Option<_>>().unwrap_or_default();
    path.retain(|name| !name.starts_with("_GLOBAL__N"));
    path.reverse();
    path
}

/// The name that a `static` entity has on the device, which is that of one without the `L` for internal linkage.
fn without_linkage_mark(symbol: &str) -> String {
    let Some(mut rest) = symbol.strip_prefix("_ZN").or(symbol.strip_prefix("_Z")) else { return symbol.into() };
    while let Some((_, after)) = source_name(rest).filter(|_| symbol.starts_with("_ZN")) {
        rest = after;
    }
    match rest.strip_prefix('L').map(|name| (name, source_name(name))) {
        Some((_, Some((name, "")))) => name.into(),
        Some((name, _)) => [&symbol[..symbol.len() - rest.len()], name].concat(),
        None => symbol.into(),
    }
}

/// A name with its length before it, and the text after that.
fn source_name(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    rest.split_at_checked(length.parse().ok()?)
}

/// The mangled encoding of the kernel that holds this marker, and the index of its definition.
fn parse_marker(symbol: &str) -> Option<(&str, usize)> {
    let (encoding, index) = symbol.strip_prefix("_ZZ")?.rsplit_once(MARKER_PREFIX)?;
    Some((encoding.trim_end_matches(|digit: char| digit.is_ascii_digit()).strip_suffix('E')?, index.parse().ok()?))
}

/// Older clang gives the checksum of its input, alone among the files, and its assembler warns of that.
fn without_checksum(assembly: &[u8]) -> Vec<u8> {
    const START: &[u8] = b"\" md5 0x";
    match memchr::memmem::find(assembly, b"\t.file\t0 ").map(|start| assembly.split_at(start)) {
        Some((before, rest)) => {
            let (line, after) = rest.split_at(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
            [before, &line[..memchr::memmem::rfind(line, START).map_or(line.len(), |at| at + 1)], after].concat()
        }
        None => assembly.to_vec(),
    }
}

/// A shadow's initialiser may hold the address of a function that only the device has. The host never follows it.
fn without_foreign_addresses(text: Vec<u8>, shadows: &HashSet<&str>, defined: &HashSet<&str>) -> Vec<u8> {
    if shadows.is_empty() {
        return text;
    }
    let (mut out, mut is_in_shadow) = (Vec::with_capacity(text.len()), false);
    for bytes in text.split_inclusive(|&byte| byte == b'\n') {
        let line = str::from_utf8(bytes).unwrap_or_default();
        let mut words = line.split_ascii_whitespace();
        match words.next() {
            Some(first) if let Some(label) = first.strip_suffix(':') => is_in_shadow = shadows.contains(label),
            Some(directive @ (".quad" | ".xword" | ".8byte")) if is_in_shadow => {
                let symbol = words.next().and_then(|value| Some(symbols_in(value).next()?.0));
                if symbol.is_some_and(|it| {
                    it.starts_with(|first: char| matches!(first, '_' | '"') || first.is_alphabetic())
                        && !defined.contains(it)
                }) {
                    out.extend(format!("\t{directive} 0\n").into_bytes());
                    continue;
                }
            }
            _ => {}
        }
        out.extend_from_slice(bytes);
    }
    out
}

/// For MinGW clang names a section after a symbol, and then cannot read that name back unless it is ASCII.
fn with_quoted_sections(text: Vec<u8>) -> Vec<u8> {
    let quote = |line: &[u8]| {
        let (name, rest) = str::from_utf8(line).ok()?.strip_prefix("\t.section\t.")?.split_once(',')?;
        (!name.is_ascii() && rest.trim_end().ends_with('"'))
            .then(|| format!("\t.section\t\".{name}\",{rest}").into_bytes())
    };
    if text.is_ascii() {
        return text;
    }
    text.split_inclusive(|&byte| byte == b'\n').flat_map(|line| quote(line).unwrap_or_else(|| line.into())).collect()
}

fn is_group(assembly: &[u8], symbol: &str) -> bool {
    memchr::memmem::find(assembly, format!(",{symbol},comdat").as_bytes()).is_some()
}

/// The prelude declares these, and the registration defines them.
pub(crate) const ENTRIES: &str = "__warpcc_entries";
const WRAPPER: &str = "__warpcc_wrapper";

#[derive(Default)]
pub struct HostObject {
    /// Complete but for the fatbin's container, and the names that the device passes choose.
    pub(crate) assembly: Vec<u8>,
    /// The label of each such name, and its index among the crossing's kernels and then its variables.
    open_names: Vec<(String, usize)>,
    pub crossing: Crossing,
}

impl HostObject {
    /// The assembly that defines those. `passes` has what each device pass calls the crossing's kernels and then its variables.
    pub fn chosen_names(&self, passes: &[&[Option<String>]]) -> Result<String, Diagnostic> {
        let mut assembly = String::new();
        for (label, index) in &self.open_names {
            let mut names = passes.iter().filter_map(|names| names.get(*index)?.as_deref());
            let name = names.next().unwrap_or(label);
            if let Some(other) = names.find(|&other| other != name) {
                return Err(Diagnostic::error(
                    None,
                    format!("one architecture calls a kernel {name}, and another {other}"),
                ));
            }
            assembly += &name_data(Syntax::of(ObjectFormat::Coff), label, name);
        }
        Ok(assembly)
    }
}

fn name_data(syntax: &Syntax, label: &str, name: &str) -> String {
    format!("\t.section {}\n{label}:\n\t.asciz {}\n", syntax.strings, quote(name.as_bytes()))
}

struct Registrar<'r, 't> {
    rewritten: &'r Rewritten<'r>,
    symbols: &'r Symbols<'t>,
    syntax: &'static Syntax,
    crossing: Crossing,
    entries: String,
    /// Strings and slots that the entries point to, and directives about symbols.
    trailer: String,
    count: usize,
    /// The labels of the names that are still open, and whether each is a kernel's, with its index among those.
    open_names: Vec<(String, bool, usize)>,
    /// Symbols that are made this file's own.
    private: HashSet<&'t str>,
    shadows: HashSet<&'t str>,
}

impl Rewritten<'_> {
    /// Takes the host compiler's output for [`Self::text`]. The wrapper refers to the container as `fatbin_label`.
    /// `device` is the outline of a device pass, if there is one.
    pub fn register(
        &mut self,
        assembly: &[u8],
        device: Option<&Outline>,
        fatbin_label: &str,
    ) -> Result<HostObject, Diagnostic> {
        device.inspect(|device| self.add_variables_of(device));
        let syntax = Syntax::of(self.tu.target.host.objects);
        let (symbols, stand_ins) = (Symbols::read(assembly, syntax), self.stand_ins(assembly, syntax));
        self.check_overriders(symbols.defined.iter().map(|&(symbol, _)| syntax.name(symbol)))?;
        let anchors = crossing::make_anchors(self.view.tokens, &self.anchors);
        let crossing = Crossing { anchors, sites: self.sites.clone(), ..Crossing::default() };
        let (entries, trailer, private, shadows) = Default::default();
        let mut registrar = Registrar {
            rewritten: self,
            symbols: &symbols,
            syntax,
            crossing,
            entries,
            trailer,
            count: 0,
            open_names: Vec::new(),
            private,
            shadows,
        };
        let is_microsofts = self.tu.target.host.is_microsofts();
        let records = if is_microsofts { Records::read(assembly, &symbols) } else { Records::default() };
        registrar.add_all(&records)?;
        // Each file needs pointers of its own to these.
        registrar.private.extend([ENTRIES, WRAPPER].into_iter().filter(|_| syntax.format == ObjectFormat::Coff));
        let defined: HashSet<&str> = symbols.defined.iter().map(|&(symbol, _)| symbol).collect();
        let mut text = records.remove_from(without_checksum(assembly));
        text = without_foreign_addresses(text, &registrar.shadows, &defined);
        for (symbol, kind) in stand_ins {
            match (registrar.binding(symbol), kind) {
                (Binding::Local, _) if defined.contains(symbol) => {}
                (Binding::Local, StandIn::Trap) => text.extend(syntax.refer_weakly(symbol).into_bytes()),
                // A special member's variants share a section group, which has a name of its own.
                (Binding::Local, StandIn::Special) if !is_group(assembly, symbol) => {}
                (Binding::Global, StandIn::Special) => {}
                _ => _ = registrar.private.insert(symbol),
            }
        }
        if self.options.registers {
            text.extend(registrar.data(fatbin_label).into_bytes());
        }
        let special = cxx::builtins::SpecialVariable::ALL.iter().map(|variable| variable.name());
        for name in special.filter(|name| !symbols.defined.iter().any(|(symbol, _)| syntax.name(symbol) == *name)) {
            if memchr::memmem::find(assembly, name.as_bytes()).is_some() {
                // What host code names must not read as zero.
                let (is_named, symbol) = (self.is_in_host_code(name), [syntax.prefix, name].concat());
                let directives = if is_named { syntax.refer_weakly(&symbol) } else { syntax.define_blank(&symbol) };
                text.extend(directives.into_bytes());
            }
        }
        let text = registrar.privatise(&text);
        let assembly = match syntax.format {
            ObjectFormat::Elf => layouts::without_symbols(text),
            _ if is_microsofts => {
                let is_gone = |symbol: &str| registrar.private.contains(symbol) || records.symbols.contains(symbol);
                with_own_namespace(&without_directives(&text, is_gone), &self.options.module)
            }
            ObjectFormat::Coff => with_quoted_sections(text),
            ObjectFormat::MachO => text,
        };
        let kernels = registrar.crossing.kernels.len();
        let place = |(label, is_kernel, index)| (label, if is_kernel { index } else { kernels + index });
        Ok(HostObject {
            assembly,
            open_names: registrar.open_names.into_iter().map(place).collect(),
            crossing: registrar.crossing,
        })
    }
}

impl<'t> Registrar<'_, 't> {
    fn add_all(&mut self, records: &Records<'t>) -> Result<(), Diagnostic> {
        let (rewritten, symbols, syntax) = (self.rewritten, self.symbols, self.syntax);
        let functions = symbols.functions(syntax);
        self.add_records(records)?;
        let shadows: HashMap<&[&str], usize> =
            rewritten.shadows.iter().enumerate().map(|(index, (path, _))| (&path[..], index)).collect();
        for (symbol, size) in symbols.defined.iter().filter_map(|&(symbol, size)| Some((symbol, size?))) {
            if let Some((encoding, index)) =
                parse_marker(syntax.name(symbol)).filter(|&(_, index)| index < rewritten.kernels.len())
            {
                let name = rewritten.view.spell(rewritten.kernels[index].name);
                let stub = functions.get(format!("_Z{encoding}").as_str()).or(functions.get(name));
                let stub = stub.ok_or_else(|| self.unexpected_symbol(index))?;
                self.add_kernel(index, syntax.name(stub).into(), stub, symbol, size);
            } else if syntax.name(symbol).starts_with(LOCAL_TYPE_PREFIX) {
                self.crossing.local_types.push(syntax.name(symbol).into());
            } else if layouts::is_report(syntax.name(symbol)) {
                self.crossing.layouts.push(syntax.name(symbol).into());
            } else if !shadows.is_empty()
                && let Some(&index) = shadows.get(&variable_path(symbol, rewritten.tu.target.host)[..])
            {
                self.add_variable(index, symbol, size);
            }
        }
        Ok(())
    }

    fn add_records(&mut self, records: &Records<'t>) -> Result<(), Diagnostic> {
        let sizes: HashMap<_, _> =
            self.symbols.defined.iter().copied().take_while(|_| !records.all.is_empty()).collect();
        for record in &records.all {
            match (record.tag(), unescaped(record.name)) {
                ("type", name) => self.crossing.local_types.push(name),
                ("report", name) => self.crossing.layouts.push(name),
                (tag, name) if let Some(index) = tag.strip_prefix("stub").and_then(|index| index.parse().ok()) => {
                    let parts = record.kernel.and_then(|(stub, marker)| Some((stub, marker, (*sizes.get(marker)?)?)));
                    let (stub, marker, size) = parts.ok_or_else(|| self.unexpected_symbol(index))?;
                    self.add_kernel(index, name, stub, marker, size);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn unexpected_symbol(&self, index: usize) -> Diagnostic {
        let kernel = &self.rewritten.kernels[index];
        let (loc, name) = (self.crossing.anchors[kernel.anchor.index()].loc, self.rewritten.view.spell(kernel.name));
        Diagnostic::error(loc, format!("the host compiler gave the kernel '{name}' an unexpected symbol"))
    }

    fn binding(&self, symbol: &str) -> Binding {
        self.symbols.binding(symbol)
    }

    /// PTX has no `.` in names, and under separate compilation one file's private names must differ from another's.
    fn device_name(&self, name: &str, symbol: &str) -> DeviceName {
        let options = self.rewritten.options;
        let text = if options.relocatable && (self.binding(symbol) == Binding::Local || self.private.contains(symbol)) {
            format!("{}_", options.module)
        } else {
            String::new()
        };
        match self.rewritten.tu.target.host.is_microsofts() {
            true => DeviceName::Mangled { prefix: text },
            false => DeviceName::Given(text + &base::ascii_symbol(&without_linkage_mark(name).replace('.', "$"))),
        }
    }

    fn hide(&mut self, symbol: &str) {
        if self.binding(symbol) != Binding::Local {
            self.trailer += &self.syntax.hide(symbol);
        }
    }

    fn add_entry(&mut self, kind: EntryKind, host: &str, name: &DeviceName, slot: &str, bytes: u64) {
        let label = format!("{}warpcc_name{}", self.syntax.label, self.count);
        self.count += 1;
        _ = writeln!(self.entries, "\t.quad {}, {host}, {label}, {slot}, {bytes}", kind as u8);
        match (name, kind) {
            (DeviceName::Given(name), _) => self.trailer += &name_data(self.syntax, &label, name),
            _ if !self.rewritten.options.registers => {}
            (_, EntryKind::Kernel) => self.open_names.push((label, true, self.crossing.kernels.len())),
            _ => self.open_names.push((label, false, self.crossing.variables.len())),
        }
    }

    fn add_kernel(&mut self, index: usize, symbol: String, stub: &'t str, marker: &'t str, size: u64) {
        let (options, kernel) = (self.rewritten.options, &self.rewritten.kernels[index]);
        self.hide(marker);
        if options.hidden_visibility && !kernel.sets_visibility {
            self.hide(stub);
        }
        if options.static_template_stubs
            && !options.shares_device_symbols()
            && kernel.is_template
            && self.binding(stub) == Binding::Weak
        {
            self.private.extend([stub, marker]);
        }
        let device_name = self.device_name(self.syntax.name(stub), stub);
        self.add_entry(EntryKind::Kernel, stub, &device_name, marker, 0);
        if options.debugs_device && !self.rewritten.tu.target.host.is_microsofts() {
            self.mark_stub(stub, kernel.name);
        }
        self.crossing.kernels.push(HostKernel {
            symbol,
            device_name,
            definition: kernel.anchor,
            parameter_bytes: size.saturating_sub(MARKER_SLOT),
        });
    }

    /// cuda-gdb keeps a kernel's breakpoints out of its stub if it finds a symbol that nvcc would have given.
    fn mark_stub(&mut self, stub: &str, kernel: base::Name) {
        let is_unnamed = stub.contains("12_GLOBAL__N");
        let known_as = if is_unnamed { self.rewritten.view.spell(kernel) } else { stub.trim_matches('"') };
        let name = format!("__device_stub_{known_as}");
        _ = writeln!(self.trailer, "\t.set \"_Z{}{name}v\", __warpcc_entries", name.len());
    }

    fn add_variable(&mut self, index: usize, host: &'t str, size: u64) {
        let options = self.rewritten.options;
        let Shadow { kind, anchor, sets_visibility, is_host_variable } = self.rewritten.shadows[index].1;
        self.shadows.extend((!is_host_variable).then_some(host));
        if !options.shares_device_symbols()
            && !is_host_variable
            && self.binding(host) != Binding::Local
            && (!sets_visibility || kind == ShadowKind::Shared)
            && !matches!(kind, ShadowKind::Texture | ShadowKind::Surface)
        {
            self.private.insert(host);
        }
        if options.hidden_visibility && !sets_visibility && !is_host_variable && !self.private.contains(host)
            || self.binding(host) == Binding::Weak && self.private.contains(host)
        {
            self.hide(host);
        }
        let symbol = self.own_symbol(index, self.syntax.name(host));
        let device_name = self.device_name(&symbol, host);
        let slot = format!("{}warpcc_slot{}", self.syntax.label, self.count);
        let is_reference = matches!(kind, ShadowKind::Texture | ShadowKind::Surface);
        match kind {
            ShadowKind::Shared => return,
            ShadowKind::Device => self.add_entry(EntryKind::Variable, host, &device_name, "0", size),
            ShadowKind::Constant => self.add_entry(EntryKind::Constant, host, &device_name, "0", size),
            ShadowKind::Managed => {
                _ = writeln!(self.trailer, "\t.section {}\n\t.balign 8\n{slot}:\n\t.quad 0", self.syntax.managed_slots);
                self.add_entry(EntryKind::Managed, host, &device_name, &slot, size);
            }
            // Without references in the runtime, the device variable holds an object's handle.
            _ if options.toolkit_version.0 >= 12 => self.add_entry(EntryKind::Variable, host, &device_name, "0", 8),
            ShadowKind::Texture => self.add_entry(EntryKind::Texture, host, &device_name, "0", self.shape(index)),
            ShadowKind::Surface => self.add_entry(EntryKind::Surface, host, &device_name, "0", self.shape(index)),
        }
        self.crossing.variables.push(HostVariable {
            symbol,
            device_name,
            definition: anchor,
            size: (!is_reference && !is_host_variable).then_some(size),
        });
    }

    /// The symbol that a variable would have if its shadow had not been renamed.
    fn own_symbol(&self, index: usize, host: &str) -> String {
        let shadow = self.rewritten.shadows[index].0.last().copied().unwrap_or_default();
        match shadow.strip_prefix(MANAGED_PREFIX) {
            Some(name) if host == shadow => name.into(),
            Some(name) if host.starts_with('?') => host.replacen(shadow, name, 1),
            Some(name) => host.replacen(&format!("{}{shadow}", shadow.len()), &format!("{}{name}", name.len()), 1),
            None => host.into(),
        }
    }

    fn shape(&self, index: usize) -> u64 {
        let name = format!("{SHAPE_PREFIX}{index}");
        self.symbols
            .defined
            .iter()
            .find(|(symbol, _)| variable_path(symbol, self.rewritten.tu.target.host).last() == Some(&name.as_str()))
            .and_then(|&(_, size)| size)
            .unwrap_or(0)
    }

    fn data(&self, fatbin_label: &str) -> String {
        let (options, Syntax { prefix, tables, .. }) = (self.rewritten.options, self.syntax);
        let mut text = format!(
            "\t.section {tables}\n\t.balign 8\n{prefix}{ENTRIES}:\n{}\t.quad 0\n{}",
            self.entries, self.trailer
        );
        if options.relocatable {
            let module = &options.module;
            _ = writeln!(text, "\t.section {}\n\t.asciz \"{module}\"", self.syntax.module_ids);
            _ = writeln!(
                text,
                "\t.globl {prefix}__fatbinwrap{module}\n\t.set {prefix}__fatbinwrap{module}, {prefix}{WRAPPER}"
            );
        }
        text + &self.syntax.wrap(&format!("{prefix}{WRAPPER}"), fatbin_label)
    }

    /// A global symbol loses its `.globl`. A weak one is renamed, since its section's group has its name, and so is
    /// any under COFF, where more than one directive makes a symbol global.
    fn privatise(&self, text: &[u8]) -> Vec<u8> {
        if self.private.is_empty() {
            return text.to_vec();
        }
        let may_be_local = self.syntax.format != ObjectFormat::Coff;
        let is_global =
            |word: &str| may_be_local && self.private.contains(word) && self.binding(word) == Binding::Global;
        let is_private = |word: &str| self.private.contains(word.strip_prefix(POINTER_PREFIX).unwrap_or(word));
        let mut out = Vec::with_capacity(text.len() + text.len() / 8);
        for bytes in text.split_inclusive(|&byte| byte == b'\n') {
            let Some(line) = str::from_utf8(bytes).ok().filter(|line| names_symbols(line)) else {
                out.extend_from_slice(bytes);
                continue;
            };
            let mut words = line.split_ascii_whitespace();
            if matches!(words.next(), Some(".globl" | ".global" | ".private_extern"))
                && words.next().is_some_and(is_global)
            {
                continue;
            }
            let operands = line.len() - line.trim_ascii_start().len();
            let is_instruction = operands > 0;
            for (index, (word, after)) in symbols_in(line).enumerate() {
                let unclosed = word.trim_end_matches('"');
                out.extend_from_slice(unclosed.as_bytes());
                // A function with C linkage may have the name of an instruction.
                if !(is_instruction && index == operands) && is_private(word) && !is_global(word) {
                    out.extend([b".", self.rewritten.options.module.as_bytes()].concat());
                }
                out.extend([&word[unclosed.len()..], after].concat().into_bytes());
            }
        }
        out
    }
}
