//! Turns the host pass's tokens into plain C++, keeping lines and columns.

mod amend;
mod declarations;
mod device;
mod kernel;
mod launch;
mod scan;
mod sides;
mod site;
mod variable;

pub use amend::Amendments;
pub(crate) use declarations::HostCode;
pub(crate) use device::{COPY_CONSTRUCTOR, UNKNOWN_RESULT};
pub(crate) use kernel::{MARKER_PREFIX, MARKER_SLOT};
pub(crate) use launch::not_a_kernel;
pub(crate) use variable::{MANAGED_PREFIX, SHAPE_PREFIX};

use crate::edits::Edits;
use crate::layouts::{self, Description};
use crate::lines;
use crate::overriders::Members;
use crate::view::{View, span};
use base::{Diagnostic, HashMap, HashSet, Name, sym};
use parse::ast;
use sema::Tu;
use sema::survey::{HostSite, Launch};
use std::borrow::Cow;
use syntax::Pos;
use syntax::crossing::{AnchorId, Site};
use syntax::outline::{ClassBody, Entry, ItemFlags, Outline, Span};
use syntax::preprocess::Preprocessed;
use target::{Dialect, HostCompilerFamily};

const PRELUDE: &str = include_str!("../prelude.h");

#[derive(Clone, Debug)]
pub struct Options {
    pub dialect: Dialect,
    pub family: HostCompilerFamily,
    pub compiler_version: u32,
    pub merges_constants: bool,
    pub toolkit_version: (u32, u32),
    /// Whether the object carries device code.
    pub registers: bool,
    pub relocatable: bool,
    /// `-ewp`: the code is relocatable, but its variables and kernel templates stay private as in a whole program.
    pub extensible: bool,
    pub per_thread_stream: bool,
    pub static_template_stubs: bool,
    pub hidden_visibility: bool,
    /// The device code has line tables, so someone may set breakpoints in it.
    pub debugs_device: bool,
    /// An identifier that no other translation unit of the program has.
    pub module: String,
    /// The host functions whose local types and plain lambdas reach a kernel, as an earlier run has shown.
    pub exposed_functions: HashSet<String>,
    /// The same for unnamed types and plain lambdas outside functions.
    pub exposes_unnamed_types: bool,
    /// Functions without an annotation run on the device too.
    pub default_device: bool,
    pub amendments: Amendments,
}

impl Options {
    /// Whether other files may use this one's device variables and kernel templates.
    pub(crate) fn shares_device_symbols(&self) -> bool {
        self.relocatable && !self.extensible
    }

    /// g++ merges the whole file's literals or not as the last `optimize` attribute implies, so this follows each `O0`.
    fn after_unoptimised(&self, marker: &str) -> String {
        match self.family == HostCompilerFamily::Gcc && self.merges_constants {
            true => format!("void {marker}_end() __attribute__((optimize(\"O1\")));"),
            false => String::new(),
        }
    }
}

/// Why a function is marked as deprecated, which makes the host compiler say where it chooses it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Notice {
    /// It runs only on the device.
    Device,
    /// It is a kernel, and its name may be called.
    Kernel,
    /// It is no kernel, and its name is launched.
    Function,
}

impl Notice {
    pub const ALL: [Notice; 3] = [Notice::Device, Notice::Kernel, Notice::Function];

    /// What comes before the function's name in the host compiler's message.
    pub fn marker(self) -> &'static str {
        match self {
            Notice::Device => "warpcc:device:",
            Notice::Kernel => "warpcc:kernel:",
            Notice::Function => "warpcc:function:",
        }
    }

    fn attribute(self, name: &str) -> String {
        format!("__attribute__((deprecated(\"{}{name}\")))", self.marker())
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
    /// Only the device pass gives it a memory space, so the host keeps it as it is.
    pub is_host_variable: bool,
}

/// How the host compiler gets the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form<'f> {
    /// Without the headers' unused declarations.
    pub prune: bool,
    pub description: Description,
    /// Messages about these tokens are to name the token, and not its line.
    pub isolated: &'f [Pos],
    /// What an edit to device code would change is left to [`Text::complete`]. Only for ELF without debug data.
    pub is_steady: bool,
}

/// It stands for the module's id, which depends on device code, and has the same length.
const ANY_MODULE: &str = "_warpcc_any_module_id___";

pub struct Text {
    pub bytes: Vec<u8>,
    line_table: String,
    module: Option<String>,
}

impl Text {
    /// Puts into the host compiler's assembly what the text has left open.
    pub fn complete(&self, assembly: &mut Vec<u8>) {
        if let Some(module) = &self.module {
            let places: Vec<usize> = memchr::memmem::find_iter(assembly, ANY_MODULE).collect();
            places.into_iter().for_each(|at| assembly[at..at + ANY_MODULE.len()].copy_from_slice(module.as_bytes()));
        }
        assembly.extend_from_slice(self.line_table.as_bytes());
    }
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
    /// The host pass's tokens, for questions about names.
    pub(crate) tu: Tu<'a>,
    /// The user's, in order.
    pub(crate) host_code: Vec<HostCode>,
    /// The user's declarations of functions that are no kernels, with their heads.
    functions: Vec<(Name, Pos, ItemFlags)>,
    /// The classes among the sites that are local to host functions.
    pub(crate) local_classes: Vec<ClassBody>,
    pub(crate) members: Members,
    /// The names of the user's device functions. A constructor or a destructor has its class's.
    pub(crate) device_functions: HashSet<Name>,
    pub(crate) device_c_functions: HashSet<&'a str>,
    warnings: Vec<(Pos, Diagnostic)>,
    pub(crate) unit: &'a Preprocessed,
    /// The position of every CUDA attribute that gives an execution or memory space, in order.
    pub(crate) spaces: Vec<Pos>,
    /// The position of every `<<<`, in order.
    launches: Vec<Pos>,
    found_launches: Vec<Launch>,
    found_sites: Vec<HostSite<'a>>,
    /// Every declaration of a kernel, with its head if an attribute may be added there.
    kernel_heads: Vec<(Name, Option<Pos>)>,
    /// The bodies of device code that the host compiler gets.
    kept_bodies: Vec<Span>,
    /// The bodies of lambdas that do not capture a constant which they read only in constant expressions.
    spared_bodies: Vec<Span>,
    /// What has to come before a name for the host compiler to accept it.
    qualifiers: HashMap<Pos, String>,
    /// Something outside the toolkit names a template of texture or surface references.
    may_have_references: bool,
    /// The `[` of each structured binding that is declared with plain `auto`.
    bindings: Vec<Pos>,
    pub requests_layouts: bool,
    errors: Vec<Diagnostic>,
}

/// Given the anchors and the tokens of lambdas, says what they use in the device passes that have other tokens there.
pub type NamedOnDevice<'n> = &'n dyn Fn(&[(Pos, Span)]) -> Vec<(Pos, Name)>;

/// `tu` has the tokens of `unit`, and `outline`.
pub fn rewrite<'a>(
    tu: Tu<'a>,
    unit: &'a Preprocessed,
    outline: &'a Outline,
    options: &'a Options,
    named_on_device: NamedOnDevice,
) -> Result<Rewritten<'a>, Vec<Diagnostic>> {
    let mut rewritten = Rewritten {
        view: View { session: tu.session, tokens: &unit.tokens },
        outline,
        options,
        edits: Edits::new(unit.tokens.tokens.len()),
        kernels: Vec::new(),
        shadows: Vec::new(),
        sites: Vec::new(),
        anchors: Vec::new(),
        tu,
        host_code: Vec::new(),
        functions: Vec::new(),
        local_classes: Vec::new(),
        members: Members::default(),
        device_functions: HashSet::default(),
        device_c_functions: HashSet::default(),
        warnings: Vec::new(),
        unit,
        spaces: Vec::new(),
        launches: Vec::new(),
        found_launches: Vec::new(),
        found_sites: Vec::new(),
        kernel_heads: Vec::new(),
        kept_bodies: Vec::new(),
        spared_bodies: Vec::new(),
        qualifiers: options.amendments.qualifiers.iter().cloned().collect(),
        may_have_references: false,
        bindings: Vec::new(),
        requests_layouts: false,
        errors: Vec::new(),
    };
    rewritten.launches = scan::strip_attributes(&mut rewritten);
    declarations::rewrite_all(&mut rewritten);
    declarations::relativise_class_heads(&mut rewritten);
    for (pos, qualifier) in std::mem::take(&mut rewritten.qualifiers) {
        if !rewritten.edits.is_deleted(pos) {
            rewritten.edits.insert_before(pos, qualifier);
        }
    }
    variable::declared_types(&mut rewritten);
    site::add_device_names(&mut rewritten, named_on_device);
    site::rewrite_all(&mut rewritten);
    if rewritten.errors.is_empty() {
        launch::rewrite_all(&mut rewritten);
    }
    if rewritten.errors.is_empty() { Ok(rewritten) } else { Err(rewritten.errors) }
}

/// Those of the ordered positions that are in `span`.
fn within(positions: &[Pos], span: Span) -> &[Pos] {
    let rest = &positions[positions.partition_point(|&pos| pos < span.start)..];
    &rest[..rest.partition_point(|&pos| pos < span.end)]
}

fn function_of<'a>(declaration: &ast::Declaration<'a>, entry: &Entry) -> Option<&'a ast::FunctionDeclarator<'a>> {
    let ast::DeclarationKind::Simple(_, declarators) = declaration.kind else { return None };
    match declarators.get(entry.ordinal as usize)?.declarator.derivations.last()? {
        ast::Derivation::Function(function) => Some(function),
        _ => None,
    }
}

fn is_reference(declarator: &ast::Declarator) -> bool {
    matches!(
        declarator.derivations.last(),
        Some(ast::Derivation::LvalueReference(_) | ast::Derivation::RvalueReference(_))
    )
}

impl Rewritten<'_> {
    /// The text for the host compiler.
    pub fn text(&self, Form { prune, description, isolated, is_steady }: Form) -> Text {
        let kept = if prune { self.live_spans() } else { vec![span(0, self.view.tokens.end)] };
        let description = if self.requests_layouts { description } else { Description::None };
        let mut edits = Cow::Borrowed(&self.edits);
        if description != Description::None {
            layouts::describe_classes(self, edits.to_mut(), &kept, description);
        }
        isolated.iter().for_each(|&pos| edits.to_mut().isolate(pos));
        let module = (is_steady && self.options.relocatable).then(|| self.options.module.clone());
        let mut prelude = self.prelude(description, if module.is_some() { ANY_MODULE } else { &self.options.module });
        let lines = if is_steady { lines::find(self, &kept) } else { Vec::new() };
        if !lines.is_empty() {
            lines::replace(edits.to_mut(), &lines, self.options.family);
            prelude.push_str(lines::DECLARATION);
        }
        let bytes = edits.print(self.view, self.unit, self.options.dialect, &prelude, &kept);
        Text { bytes, line_table: lines::table(&lines), module }
    }

    pub fn take_warnings(&mut self, steering: &syntax::steering::Steering) -> Vec<Diagnostic> {
        let code: Vec<Span> = self.host_code.iter().map(|code| code.span).collect();
        sema::check_host_code(&mut self.tu, &code, &self.launches);
        let own = self.warnings.drain(..).filter_map(|(pos, warning)| steering.judge_at(pos, warning));
        own.chain(self.tu.take_warnings(steering)).collect()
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
        live.any(|pos| {
            names.contains(&self.view.text(pos))
                && !self.edits.is_deleted(pos)
                && !templates.contains(&pos)
                && !crate::prune::is_in_plain_library_function(self.view, self.outline, pos)
        })
    }

    /// Whether an attribute may give a constructor a priority. g++ loses those in a precompiled header.
    pub fn sets_priorities(&self) -> bool {
        let view = self.view;
        let spellings =
            ["constructor", "destructor", "init_priority"].map(|name| [name.to_owned(), format!("__{name}__")]);
        let names: Vec<Name> = spellings.iter().flatten().map(|name| view.session.names.intern(name)).collect();
        view.search(span(0, view.tokens.end), |name| names.contains(&name)).any(|pos| {
            matches!(view.before(pos), sym::L_PAREN | sym::L_BRACKET | sym::COMMA | sym::COLON_COLON | sym::COLON)
                && view.text(pos + 1) == sym::L_PAREN
                && view.text(pos + 2) != sym::R_PAREN
        })
    }

    pub(crate) fn is_in_host_code(&self, name: &str) -> bool {
        let name = self.view.session.names.intern(name);
        let mut tokens = self.host_code.iter().flat_map(|code| code.span.range());
        tokens.any(|pos| self.view.text(pos) == name && !self.edits.is_deleted(pos))
    }

    /// Whether a mangled name spells the function called `name` without its parameters.
    pub fn has_unmangled_function(&self, name: &str) -> bool {
        let names = &self.view.session.names;
        self.outline.has_unmangled_function(names.intern(name), names)
    }

    fn prelude(&self, description: Description, module: &str) -> String {
        let (options, describes) = (self.options, description != Description::None);
        let is_microsofts = self.tu.target.host.is_microsofts();
        let lists_start =
            options.family == HostCompilerFamily::Gcc && self.tu.target.host.objects == target::ObjectFormat::Elf;
        let has = |kinds: &[ShadowKind]| self.shadows.iter().any(|(_, shadow)| kinds.contains(&shadow.kind));
        let is_wanted = |part| match part {
            "launches" => !self.launches.is_empty(),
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
            "microsoft" => is_microsofts,
            "itanium_sites" => !self.sites.is_empty() && !is_microsofts,
            "microsoft_sites" => !self.sites.is_empty() && is_microsofts,
            "itanium_described" => describes && !is_microsofts,
            "microsoft_described" => describes && is_microsofts,
            "gcc" => options.family == HostCompilerFamily::Gcc,
            "listed_start" => options.registers && lists_start,
            "eager" => description == Description::Eager,
            "cautious" => description == Description::Cautious,
            "undescribed" => self.requests_layouts && !describes,
            "described" => describes,
            "clang_described" => describes && options.family == HostCompilerFamily::Clang,
            "described_sites" => describes && !self.sites.is_empty(),
            _ => true,
        };
        let (mut text, mut wanted) = (String::new(), true);
        for line in PRELUDE.lines().chain(layouts::HEADER.lines()) {
            match line.strip_prefix("//? ") {
                Some(part) => wanted = is_wanted(part),
                None if wanted && !line.starts_with("//") => text.extend([line, "\n"]),
                None => {}
            }
        }
        let launch = if options.per_thread_stream { "cudaLaunchKernel_ptsz" } else { "cudaLaunchKernel" };
        let bases = if options.family == HostCompilerFamily::Gcc { ", __direct_bases(T)..." } else { "" };
        let text = text.replace("@BASES@", bases).replace("@LAUNCH@", launch).replace("@MODULE@", module);
        // Microsoft's C runtime starts itself among the earlier priorities, and has `write` under another name.
        let (start, write) = match () {
            _ if is_microsofts => ("constructor(401)", "_write"),
            _ if lists_start => ("used", "write"),
            _ => ("constructor(101)", "write"),
        };
        let text = text.replace("@START@", start).replace("@WRITE@", write);
        // Optimising these few functions would take a third of g++'s time for a small file.
        let unoptimised = if options.family == HostCompilerFamily::Gcc { "optimize(\"O0\")" } else { "" };
        let text = text.replace("@UNOPTIMISED@", unoptimised) + &options.after_unoptimised("__warpcc_prelude");
        crate::Syntax::of(self.tu.target.host.objects).adapt(text)
    }

    /// A constant that has the host compiler report the classes behind these types. C++98 cannot say it.
    fn layout_request(&mut self, types: &[String]) -> Option<String> {
        let is_possible = !types.is_empty() && self.options.dialect >= Dialect::Cxx11;
        self.requests_layouts |= is_possible;
        is_possible.then(|| format!("sizeof(::__warpcc::crossing<{} >)", types.join(", ")))
    }

    /// The same as a declaration.
    fn request_layouts(&mut self, types: &[String]) -> String {
        self.layout_request(types).map_or(String::new(), |request| format!("static_assert({request} != 0, \"\");"))
    }

    fn anchor(&mut self, pos: Pos) -> AnchorId {
        self.anchors.push(pos);
        AnchorId::new(self.anchors.len() - 1)
    }

    fn error(&mut self, pos: Pos, message: impl Into<String>) {
        self.errors.push(Diagnostic::error(self.view.token(pos).loc, message));
    }

    fn warn(&mut self, warning: base::Warning, pos: Pos, message: impl Into<String>) {
        self.warnings.push((pos, Diagnostic::warning(warning, self.view.token(pos).loc, message)));
    }

    fn has_space_attribute(&self, span: Span) -> bool {
        !within(&self.spaces, span).is_empty()
    }

    /// Keeps clang's address sanitiser from padding a variable whose size is read from the assembly.
    fn exact_size_attribute(&self) -> &'static str {
        if self.options.family == HostCompilerFamily::Clang { ", no_sanitize(\"address\")" } else { "" }
    }
}
