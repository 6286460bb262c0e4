//! The kernels and variables that host code uses, rebuilt from the mangled names that the host compiler gave them.

mod callable;
mod decode;
mod layouts;
mod microsoft;
mod site;
mod subobject;
mod value;

pub use layouts::{has_difference, layout_differences};

use crate::prelude::*;
use crate::{layout, reach, verify};
use base::{HashMap, HashSet};
use cxx::Root;
use cxx::demangle::{self, Condition, Node, NodeId, Symbol};
use cxx::mangle::{Mangler, Variant};
use decode::Decoder;
use std::cell::OnceCell;
use syntax::crossing::{self, AnchorId, Crossing, DeviceName, HostKernel, HostVariable};

/// What one device pass knows of the host's side.
struct Host<'h> {
    crossing: &'h Crossing,
    /// Where this pass has each anchor's token.
    anchors: Vec<Option<Pos>>,
    /// For each type that has no name or is local to a host function, by its fingerprint, the symbol that describes it and its arguments.
    local_types: HashMap<u64, Vec<(Symbol<'h>, Vec<NodeId>)>>,
}

/// The types that have been rebuilt, by their fingerprints.
pub(crate) type Known = HashMap<u64, Type>;

impl<'h> Host<'h> {
    fn new(tu: &Tu, crossing: &'h Crossing) -> Self {
        let abi = tu.target.host;
        let mut local_types: HashMap<_, Vec<_>> = HashMap::default();
        for symbol in crossing.local_types.iter().filter_map(|symbol| demangle::decode(symbol, abi).ok()) {
            let arguments = symbol.scope(symbol.root).and_then(|class| symbol.prelude_arguments(class, "local"));
            if let Some(arguments) = arguments.filter(|arguments| arguments.len() >= 2) {
                local_types.entry(symbol.fingerprints()[arguments[1]]).or_default().push((symbol, arguments));
            }
        }
        Host { crossing, anchors: crossing::find_anchors(tu.tokens, &crossing.anchors), local_types }
    }

    fn find(&self, anchor: AnchorId) -> Option<Pos> {
        self.anchors[anchor.index()]
    }

    /// Where an error about the definition at `anchor` belongs, even if only the host pass has that definition.
    fn place(&self, tu: &Tu, anchor: AnchorId) -> Pos {
        let loc = self.crossing.anchors[anchor.index()].loc;
        let is_before = |&pos: &Pos| tu.loc(pos).file == loc.file && tu.loc(pos) <= loc;
        self.find(anchor).or_else(|| (0..tu.tokens.end).rev().find(is_before)).unwrap_or(tu.tokens.end)
    }
}

/// Gives the device's names of the kernels and then the variables, as far as this pass has them. Any errors wait for
/// [`crate::finish`].
pub fn add_host_roots(tu: &mut Tu, crossing: &Crossing) -> Vec<Option<String>> {
    let _span = tu.session.sources.trace.span("phase", || "host roots".into());
    let (host, mut known) = (Host::new(tu, crossing), std::mem::take(&mut tu.host_types));
    let mut roots = Vec::new();
    for kernel in &crossing.kernels {
        let result = add_kernel(tu, &host, &mut known, kernel);
        roots.push((result.unwrap_or(None), &kernel.device_name));
        reach::note_failure(tu, result.map(drop));
    }
    for variable in &crossing.variables {
        let result = add_variable(tu, &host, &mut known, variable);
        roots.push((result.unwrap_or(None), &variable.device_name));
        reach::note_failure(tu, result.map(drop));
    }
    tu.host_types = known;
    let names = device_names(tu, &roots);
    for (&(root, _), name) in roots.iter().zip(&names) {
        match (root, name.as_ref().map(|name| tu.intern(name))) {
            (Some(Root::Function(function)), name) => tu.functions[function].symbol = name,
            (Some(Root::Variable(variable)), Some(name)) => _ = tu.device.variable_symbols.insert(variable, name),
            _ => {}
        }
    }
    names
}

fn device_names(tu: &Tu, roots: &[(Option<Root>, &DeviceName)]) -> Vec<Option<String>> {
    let (mangler, mut taken) = (OnceCell::new(), HashSet::default());
    let name = |&(root, name): &(Option<Root>, &DeviceName)| {
        let prefix = match name {
            DeviceName::Given(name) => return root.map(|_| name.clone()),
            DeviceName::Mangled { prefix } => prefix,
        };
        let mangler = mangler.get_or_init(|| Mangler::new(tu));
        let own = match root? {
            Root::Function(function) => mangler.function(function, Variant::Complete),
            Root::Variable(variable) => match tu.device.variable_symbols.get(&variable) {
                Some(&symbol) => tu.text(symbol).into(),
                None => mangler.variable(variable),
            },
        };
        let mut name = base::ascii_symbol(&if own.starts_with(prefix) { own } else { format!("{prefix}{own}") });
        // The types of host functions' instances have names that need not tell those apart.
        while !taken.insert(name.clone()) {
            name += &format!("${}", taken.len());
        }
        Some(name)
    };
    roots.iter().map(name).collect()
}

/// Whether a symbol of the host compiler's is known to be that of a function which runs only on the device.
pub fn is_device_function(tu: &mut Tu, symbol: &Symbol) -> bool {
    let crossing = Crossing::default();
    let (host, pos) = (Host::new(tu, &crossing), tu.tokens.end);
    let found = Decoder::new(tu, &host, &mut Known::default(), symbol, pos).candidates(symbol.root, false);
    let is_device = |function: FunctionId| {
        crate::function::redeclaration::gather(tu, function).is_ok()
            && tu.functions[function].flags & (FunctionFlags::DEVICE | FunctionFlags::HOST) == FunctionFlags::DEVICE
    };
    found.is_ok_and(|all| !all.is_empty() && all.into_iter().all(is_device))
}

/// The error if the class with this mangled name overrides a function of the other side.
pub fn overrider_across_sides(tu: &mut Tu, symbol: &Symbol) -> Option<base::Diagnostic> {
    let crossing = Crossing::default();
    let (host, pos) = (Host::new(tu, &crossing), tu.tokens.end);
    let ty = Decoder::new(tu, &host, &mut Known::default(), symbol, pos).ty(symbol.root).ok()?;
    let class = tu.class_of(ty)?;
    crate::class::complete(tu, class, pos).ok()?;
    let checked = verify::class::sides_of_overriders(tu, class);
    verify::only_sides(tu, checked).err().map(|fail| tu.diagnostic(fail))
}

/// `None` for a name with C linkage, or a global variable's.
fn decode_root<'h>(tu: &mut Tu, host: &Host, known: &mut Known, text: &'h str, pos: Pos) -> Sem<Option<Symbol<'h>>> {
    if !demangle::is_mangled(text, tu.target.host) {
        return Ok(None);
    }
    let mut denied = Vec::new();
    'reading: loop {
        let Ok(symbol) = demangle::decode_denying(text, tu.target.host, denied.clone()) else {
            return unsupported!(
                tu,
                pos,
                "the host compiler's name for this, {}, is not supported",
                &*tu.arena.alloc_str(text)
            );
        };
        for assumption in &symbol.assumptions {
            if !Decoder::new(tu, host, known, &symbol, pos).holds(assumption.condition)? {
                denied.push(assumption.at);
                continue 'reading;
            }
        }
        return Ok(Some(symbol));
    }
}

impl Decoder<'_, '_> {
    fn holds(&mut self, condition: Condition) -> Sem<bool> {
        match condition {
            Condition::Instance { class, is_primary } => {
                let Some(class) = self.ty(class).map(|ty| self.tu.class_of(ty))? else { return Ok(true) };
                crate::class::complete(self.tu, class, self.tu.tokens.end)?;
                let arguments = self.tu.classes[class].instance.map(|instance| instance.args);
                Ok(is_primary == (self.tu.class_info[class].bound == arguments))
            }
            Condition::Friend { template, function } => {
                let (Some(template), Node::Name { id, .. }) = (self.template(template)?, &self.symbol[function]) else {
                    return Ok(false);
                };
                let spec = crate::template::specialization::primary(self.tu, template)?.and_then(Site::class_spec);
                let (Some((spec, open)), Some(name)) = (spec.and_then(|it| Some((it, it.body?))), self.plain_name(id))
                else {
                    return Ok(false);
                };
                Ok(crate::parsing::class_outline(self.tu, spec, open)
                    .friends
                    .get(name)
                    .iter()
                    .any(|it| it.is_definition))
            }
        }
    }
}

/// What has this name in any namespace, for a symbol that does not say which.
fn unmangled<'a>(tu: &mut Tu<'a>, symbol: &str, anchor: Option<Pos>) -> Sem<Option<Entity<'a>>> {
    let name = tu.intern(symbol);
    let written_in = anchor.and_then(|pos| tu.outline.items.at(pos)).map(|item| tu.outline.items[item].namespace);
    let declares = |&id: &syntax::outline::NamespaceId| !tu.outline.namespaces[id].names.get(name).is_empty();
    match written_in.into_iter().chain(tu.outline.namespaces.ids()).find(declares) {
        Some(id) => crate::lookup::namespace::own(
            tu,
            NamespaceId::new(id.index()),
            name,
            tu.tokens.end,
            crate::lookup::Want::Any,
        ),
        None => Ok(None),
    }
}

/// What `#if __CUDA_ARCH__` leaves out of this pass is no error: a launch of it fails at run time, as under nvcc.
fn add_kernel(tu: &mut Tu, host: &Host, known: &mut Known, kernel: &HostKernel) -> Sem<Option<Root>> {
    let (anchor, pos) = (host.find(kernel.definition), host.place(tu, kernel.definition));
    tu.session.sources.working_on(tu.loc(pos));
    let found = match decode_root(tu, host, known, &kernel.symbol, pos)? {
        Some(symbol) => Decoder::new(tu, host, known, &symbol, pos).function(symbol.root, anchor, true)?,
        None => unmangled(tu, &kernel.symbol, anchor)?.and_then(|entity| callable::with_c_linkage(tu, entity)),
    };
    let Some(function) = found else {
        return anchor
            .map_or(Ok(None), |_| fatal!(tu, pos, "the host's instance of this kernel does not exist in device code"));
    };
    let mut bytes = 0;
    for &ty in tu.signature_of(function).parameters {
        bytes += if tu.is_reference(ty) { 8 } else { layout::size_and_align(tu, ty, pos)?.0 };
    }
    if bytes != kernel.parameter_bytes {
        return fatal!(
            tu,
            pos,
            "the parameters of {} take {} bytes on the host but {} on the device",
            function,
            kernel.parameter_bytes,
            bytes
        );
    }
    reach::add_root(tu, Root::Function(function));
    Ok(Some(Root::Function(function)))
}

fn add_variable(tu: &mut Tu, host: &Host, known: &mut Known, shadow: &HostVariable) -> Sem<Option<Root>> {
    let (anchor, pos) = (host.find(shadow.definition), host.place(tu, shadow.definition));
    let found = match decode_root(tu, host, known, &shadow.symbol, pos)? {
        Some(symbol) => Decoder::new(tu, host, known, &symbol, pos).variable(symbol.root)?,
        None => match unmangled(tu, &shadow.symbol, anchor)? {
            Some(Entity::Variable(variable)) => Some(variable),
            _ => None,
        },
    };
    let Some(variable) = found else { return Ok(None) };
    let root = Root::Variable(variable);
    reach::add_root(tu, root);
    let Some(host_size) = shadow.size else { return Ok(Some(root)) };
    let size = layout::size_and_align(tu, tu.variables[variable].ty, pos)?.0;
    if size != host_size && size != 0 && !tu.is_reference(tu.variables[variable].ty) {
        return fatal!(tu, pos, "{} takes {} bytes on the host but {} on the device", variable, host_size, size);
    }
    Ok(Some(root))
}
