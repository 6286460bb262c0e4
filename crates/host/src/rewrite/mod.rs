//! Turns the host pass's tokens into plain C++, keeping lines and columns.

mod declarations;
mod kernel;
mod launch;
mod scan;
mod scope;
mod sides;
mod site;
mod variable;

pub(crate) use declarations::DEVICE_NOTICE;
pub(crate) use kernel::{MARKER_PREFIX, MARKER_SLOT};
pub(crate) use variable::{MANAGED_PREFIX, SHAPE_PREFIX};

use crate::edits::Edits;
use crate::view::{View, span};
use base::{Diagnostic, Dialect, HashMap, HashSet, HostCompilerFamily, Name, Session};
use syntax::Pos;
use syntax::crossing::{AnchorId, Site};
use syntax::outline::{Entry, EntryKind, ItemFlags, Outline, Span};
use syntax::preprocess::Preprocessed;

const PRELUDE: &str = include_str!("../prelude.h");

#[derive(Clone, Debug)]
pub struct Options {
    pub dialect: Dialect,
    pub family: HostCompilerFamily,
    pub compiler_version: u32,
    pub toolkit_version: (u32, u32),
    /// Whether the object carries device code.
    pub registers: bool,
    pub relocatable: bool,
    pub per_thread_stream: bool,
    pub static_template_stubs: bool,
    pub hidden_visibility: bool,
    /// An identifier that no other translation unit of the program has.
    pub module: String,
    /// The host functions whose local types and plain lambdas reach a kernel, as an earlier run has shown.
    pub exposed_functions: HashSet<String>,
    /// The same for unnamed types and plain lambdas outside functions.
    pub exposes_unnamed_types: bool,
}

impl Options {
    /// Before GCC 13 only `-fpermissive` lets a member take the name of a type that its class has already used.
    pub(crate) fn needs_permissive(&self) -> bool {
        self.family == HostCompilerFamily::Gcc && self.compiler_version < 13
    }
}

/// A kernel definition. Its stubs hold markers that carry its index.
pub(crate) struct Kernel {
    pub name: Name,
    pub anchor: AnchorId,
    pub is_template: bool,
    pub sets_visibility: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ShadowKind {
    Device,
    Constant,
    Managed,
    Shared,
    Texture,
    Surface,
}

/// The host's stand-in for a device variable.
pub(crate) struct Shadow {
    pub kind: ShadowKind,
    pub anchor: AnchorId,
    pub sets_visibility: bool,
}

pub struct Rewritten<'a> {
    pub(crate) view: View<'a>,
    pub(crate) outline: &'a Outline,
    pub(crate) options: &'a Options,
    pub(crate) edits: Edits,
    pub(crate) kernels: Vec<Kernel>,
    /// With their names as the host's symbols have them, from the outermost namespace in.
    pub(crate) shadows: Vec<(Vec<&'a str>, Shadow)>,
    pub(crate) sites: Vec<Site>,
    pub(crate) anchors: Vec<Pos>,
    /// The bodies of the user's functions that run only on the host.
    pub(crate) host_bodies: Vec<Span>,
    /// The lambdas in them that may run on the device.
    pub(crate) device_lambdas: Vec<Span>,
    unit: &'a Preprocessed,
    /// The position of every CUDA attribute that gives an execution or memory space, in order.
    spaces: Vec<Pos>,
    members: sides::Members,
    /// The texture and surface reference templates, and their aliases.
    reference_types: HashMap<Name, ShadowKind>,
    errors: Vec<Diagnostic>,
}

pub fn rewrite<'a>(
    session: &'a Session,
    unit: &'a Preprocessed,
    outline: &'a Outline,
    options: &'a Options,
) -> Result<Rewritten<'a>, Vec<Diagnostic>> {
    let mut rewritten = Rewritten {
        view: View { session, tokens: &unit.tokens },
        outline,
        options,
        edits: Edits::new(unit.tokens.tokens.len()),
        kernels: Vec::new(),
        shadows: Vec::new(),
        sites: Vec::new(),
        anchors: Vec::new(),
        host_bodies: Vec::new(),
        device_lambdas: Vec::new(),
        unit,
        spaces: Vec::new(),
        members: sides::Members::default(),
        reference_types: HashMap::default(),
        errors: Vec::new(),
    };
    let launches = scan::strip_attributes(&mut rewritten);
    declarations::rewrite_all(&mut rewritten);
    declarations::relativise_class_heads(&mut rewritten);
    kernel::check_calls(&mut rewritten);
    for open in launches {
        launch::rewrite(&mut rewritten, open);
    }
    if rewritten.errors.is_empty() { Ok(rewritten) } else { Err(rewritten.errors) }
}

impl Rewritten<'_> {
    /// The text for the host compiler, perhaps without the headers' unused declarations.
    pub fn text(&self, prune: bool) -> Vec<u8> {
        let kept = if prune { self.live_spans() } else { vec![span(0, self.view.tokens.end)] };
        self.edits.print(self.view, self.unit, self.options.dialect, &self.prelude(), &kept)
    }

    fn live_spans(&self) -> Vec<Span> {
        crate::prune::live_spans(self.view, self.outline, &self.edits, self.unit.main_file)
    }

    /// Whether only the host compiler can tell which kernels and variables the file needs.
    pub fn has_live_templates(&self) -> bool {
        let kernels = self.kernels.iter().filter(|kernel| kernel.is_template).map(|kernel| kernel.anchor);
        let variables = self.shadows.iter().map(|(_, shadow)| shadow.anchor).filter(|anchor| {
            let item = self.outline.items.at(self.anchors[anchor.index()]);
            item.is_some_and(|item| self.outline.items.entries_of(item).iter().any(|entry| entry.is_template))
        });
        let templates: Vec<Pos> = kernels.chain(variables).map(|anchor| self.anchors[anchor.index()]).collect();
        if templates.is_empty() {
            return false;
        }
        let names: HashSet<Name> = templates.iter().map(|&pos| self.view.text(pos)).collect();
        let mut live = self.live_spans().into_iter().flat_map(Span::range);
        live.any(|pos| names.contains(&self.view.text(pos)) && !self.edits.is_deleted(pos) && !templates.contains(&pos))
    }

    /// Whether a mangled name spells the function called `name` without its parameters.
    pub fn has_unmangled_function(&self, name: &str) -> bool {
        let name = self.view.session.names.intern(name);
        let is_unmangled = |entry: &Entry| {
            self.outline.items[entry.item].flags.contains(ItemFlags::EXTERN_C) || self.view.spell(name) == "main"
        };
        let mut entries = self.outline.namespaces.values().flat_map(|namespace| namespace.names.get(name));
        entries.any(|entry| entry.kind == EntryKind::Function && entry.is_definition && is_unmangled(entry))
    }

    fn prelude(&self) -> String {
        let options = self.options;
        let has = |kinds: &[ShadowKind]| self.shadows.iter().any(|(_, shadow)| kinds.contains(&shadow.kind));
        let is_wanted = |part| match part {
            "launch" => !self.kernels.is_empty(),
            "registration" => options.registers,
            "references" => {
                options.registers && options.toolkit_version.0 < 12 && has(&[ShadowKind::Texture, ShadowKind::Surface])
            }
            "whole" => options.registers && !options.relocatable,
            "relocatable" => options.registers && options.relocatable,
            "managed" => options.registers && has(&[ShadowKind::Managed]),
            "managed_unregistered" => !options.registers,
            "variadic" => options.dialect >= Dialect::Cxx11,
            "sites" => !self.sites.is_empty(),
            "clang_sites" => !self.sites.is_empty() && options.family == HostCompilerFamily::Clang,
            "float_sites" => !self.sites.is_empty() && options.compiler_version >= 11,
            "gcc" => options.family == HostCompilerFamily::Gcc,
            _ => true,
        };
        let (mut text, mut wanted) = (String::new(), true);
        for line in PRELUDE.lines() {
            match line.strip_prefix("//? ") {
                Some(part) => wanted = is_wanted(part),
                None if wanted && !line.starts_with("//") => text.extend([line, "\n"]),
                None => {}
            }
        }
        let launch = if options.per_thread_stream { "cudaLaunchKernel_ptsz" } else { "cudaLaunchKernel" };
        text.replace("@LAUNCH@", launch).replace("@MODULE@", &options.module)
    }

    fn anchor(&mut self, pos: Pos) -> AnchorId {
        self.anchors.push(pos);
        AnchorId::new(self.anchors.len() - 1)
    }

    fn error(&mut self, pos: Pos, message: impl Into<String>) {
        self.errors.push(Diagnostic::error(self.view.token(pos).loc, message));
    }

    fn has_space_attribute(&self, span: Span) -> bool {
        self.spaces.get(self.spaces.partition_point(|&pos| pos < span.start)).is_some_and(|&pos| pos < span.end)
    }

    /// Keeps clang's address sanitiser from padding a variable whose size is read from the assembly.
    fn exact_size_attribute(&self) -> &'static str {
        if self.options.family == HostCompilerFamily::Clang { ", no_sanitize(\"address\")" } else { "" }
    }
}
