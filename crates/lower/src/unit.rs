//! The module under construction, and the functions that still need bodies.

use crate::{abi, debug, global};
use base::{Diagnostic, HashMap, Loc};
use cxx::{FunctionFlags, FunctionId, FunctionKind, Program, VirtualTarget, mangle};
use ir::{FuncId, GlobalId, Inlining, Linkage, Module};
use std::cell::OnceCell;
use target::DebugInfo;

/// Which entry to a constructor or destructor. Only a class with virtual bases has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Complete,
    /// Leaves out the virtual bases, and takes a table of vtables after `this`.
    Base,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Function(FunctionId, Variant),
    Thunk(VirtualTarget),
    /// A thunk under the ABI's name, for other files. One that changes nothing is a base-object constructor or destructor.
    Export(VirtualTarget),
    /// What a vtable holds for a pure function.
    Trap,
}

/// A function to define, and the use that first asked for it.
struct Request {
    id: FuncId,
    definition: Definition,
    user: Option<usize>,
    loc: Option<Loc>,
}

pub struct Unit<'a> {
    pub p: &'a Program<'a>,
    pub module: Module,
    pub globals: HashMap<global::Key, GlobalId>,
    pub entities: debug::Entities,
    /// The first error. Lowering runs on to the end of the function with made-up values.
    pub error: Option<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Some warp operation has named no lanes.
    pub has_legacy_mask: bool,
    /// The use of a function that is being lowered.
    pub use_loc: Option<Loc>,
    mangler: OnceCell<mangle::Mangler<'a, 'a>>,
    functions: HashMap<Definition, FuncId>,
    requests: Vec<Request>,
    started: usize,
}

impl<'a> Unit<'a> {
    pub fn new(p: &'a Program<'a>) -> Self {
        Unit {
            p,
            module: Module::default(),
            globals: HashMap::default(),
            entities: debug::Entities::default(),
            error: None,
            warnings: Vec::new(),
            has_legacy_mask: false,
            use_loc: None,
            mangler: OnceCell::new(),
            functions: HashMap::default(),
            requests: Vec::new(),
            started: 0,
        }
    }

    pub fn mangler(&self) -> &mangle::Mangler<'a, 'a> {
        self.mangler.get_or_init(|| mangle::Mangler::new(self.p))
    }

    pub fn next_definition(&mut self) -> Option<(FuncId, Definition)> {
        let request = self.requests.get(self.started).filter(|_| self.error.is_none())?;
        self.started += 1;
        Some((request.id, request.definition.clone()))
    }

    /// The innermost place in the user's own files that leads to `loc`.
    pub fn user_loc(&self, loc: Option<Loc>) -> Option<Loc> {
        let requests = std::iter::successors(self.started.checked_sub(1), |&index| self.requests[index].user);
        let mut places = loc.into_iter().chain(requests.filter_map(|index| self.requests[index].loc));
        places.find(|place| !self.p.session.sources.file(place.file).origin.is_system()).or(loc)
    }

    pub fn fail(&mut self, loc: Option<Loc>, message: impl Into<String>) {
        if self.error.is_none() {
            let shown = self.user_loc(loc);
            let error = Diagnostic::error(shown, message);
            self.error = Some(if shown == loc { error } else { error.with_note(loc, "in this library code") });
        }
    }

    pub fn function(&mut self, function: FunctionId, variant: Variant) -> FuncId {
        let variant = if abi::takes_tables(self.p, function, variant) { variant } else { Variant::Complete };
        self.request(Definition::Function(function, variant))
    }

    /// Defines the other symbols by which code from any compiler may call a function.
    pub fn export_entries(&mut self, id: FunctionId) {
        let function = &self.p.functions[id];
        if function.body.is_none() || function.linkage == cxx::Linkage::Internal {
            return;
        }
        let mut entries: Vec<_> =
            self.p.device.thunks.get(&id).into_iter().flatten().cloned().map(Definition::Export).collect();
        if abi::takes_tables(self.p, id, Variant::Base) {
            entries.push(Definition::Function(id, Variant::Base));
        } else if matches!(function.kind, FunctionKind::Constructor | FunctionKind::Destructor)
            && function.symbol.is_none()
        {
            entries.push(Definition::Export(VirtualTarget::plain(id)));
        }
        for entry in entries {
            let id = self.request(entry);
            self.module.functions[id].keep = true;
        }
    }

    pub fn request(&mut self, definition: Definition) -> FuncId {
        if let Some(&id) = self.functions.get(&definition) {
            return id;
        }
        let (mut declared, has_body) = self.declaration(&definition);
        // Two ways to a covariant result's base give one name.
        let is_export = matches!(definition, Definition::Export(_));
        if let Some(aliased) = self.module.function_named(&declared.name).filter(|_| !has_body || is_export) {
            return aliased;
        }
        if has_body && self.module.function_named(&declared.name).is_some_and(|_| declared.linkage == Linkage::Internal)
        {
            declared.name = self.private_name(&declared.name);
        }
        let id = self.module.declare(declared);
        self.functions.insert(definition.clone(), id);
        if has_body {
            self.requests.push(Request { id, definition, user: self.started.checked_sub(1), loc: self.use_loc });
        }
        id
    }

    fn private_name(&self, stem: &str) -> String {
        format!("{}${}", identifier(stem), self.module.functions.len())
    }

    fn declaration(&self, definition: &Definition) -> (ir::Function, bool) {
        let private = |stem, signature| ir::Function {
            linkage: Linkage::Internal,
            ..ir::Function::new(self.private_name(stem), signature)
        };
        match *definition {
            Definition::Trap => (private("pure_virtual", ir::Signature::default()), true),
            Definition::Thunk(ref target) => {
                (private("thunk", abi::signature_of(self.p, target.function, Variant::Complete)), true)
            }
            Definition::Export(ref target) => {
                let name = match *target == VirtualTarget::plain(target.function) {
                    true => self.mangler().function(target.function, mangle::Variant::Base),
                    false => self.mangler().thunk(target),
                };
                let signature = abi::signature_of(self.p, target.function, Variant::Complete);
                let linkage = linkage(self.p.functions[target.function].linkage);
                (ir::Function { linkage, ..ir::Function::new(name, signature) }, true)
            }
            Definition::Function(id, variant) => {
                let signature = abi::signature_of(self.p, id, variant);
                if self.p.implementation(id).is_some() {
                    return (private("builtin", signature), true);
                }
                (self.user_function(id, variant, signature), self.p.functions[id].body.is_some())
            }
        }
    }

    fn user_function(&self, id: FunctionId, variant: Variant, signature: ir::Signature) -> ir::Function {
        let (p, function) = (self.p, &self.p.functions[id]);
        let inlining = match function.flags {
            flags if flags.contains(FunctionFlags::NOINLINE) => Inlining::Never,
            flags if flags.contains(FunctionFlags::ALWAYS_INLINE) => Inlining::Always,
            _ => Inlining::Auto,
        };
        let kernel = function.flags.contains(FunctionFlags::GLOBAL).then(|| abi::kernel(p, id));
        // Nobody sees the name of a function that is about to be inlined, and mangling a template's is slow.
        let is_unseen = function.body.is_some()
            && kernel.is_none()
            && inlining != Inlining::Never
            && !p.target.relocatable
            && !p.target.exports_functions()
            && !p.device.spells_symbols
            && p.target.debug != DebugInfo::Full;
        let symbol = || match function.symbol {
            Some(symbol) => p.text(symbol).to_owned(),
            None if variant == Variant::Base => self.mangler().function(id, mangle::Variant::Base),
            None => self.mangler().function(id, mangle::Variant::Complete),
        };
        let name = if is_unseen { self.private_name(p.text(function.name)) } else { symbol() };
        let symbol = (is_unseen && p.target.debug == DebugInfo::Lines).then(symbol);
        let loc = Some(p.loc(function.body.map_or(function.pos, |body| body.name)));
        let linkage = match function.body {
            Some(_) if kernel.is_none() && p.is_built_in(function.pos) => Linkage::Internal,
            Some(_) => linkage(function.linkage),
            None => Linkage::External,
        };
        ir::Function { linkage, inlining, kernel, loc, symbol, ..ir::Function::new(name, signature) }
    }
}

pub fn linkage(linkage: cxx::Linkage) -> Linkage {
    match linkage {
        cxx::Linkage::Internal => Linkage::Internal,
        cxx::Linkage::Weak => Linkage::Weak,
        cxx::Linkage::External => Linkage::External,
    }
}

/// `text` without what PTX does not allow in a name.
pub fn identifier(text: &str) -> String {
    let kept = text.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_');
    std::iter::once('_').chain(kept).collect()
}
