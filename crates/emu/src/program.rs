//! PTX modules linked into a program: symbols, variables and kernels.
//!
//! Decoded code points into its program everywhere. Inside this crate those references are `'static`, which stands for
//! "as long as the program": none is handed out, and a launch holds its program.

use std::any::Any;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, OnceLock};

use ptx::{Initial, Linkage, Space, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{self, Code, Site};
use crate::exec::shared::Layout;
use crate::fault::{Fault, Outcome, demangled};
use crate::memory::{Allocation, Kind, window};
use crate::{Device, lock};

/// Modules that may use each other's symbols. Their code and variables are freed with the last clone or kernel.
#[derive(Clone)]
pub struct Program(Arc<Linked>);

pub(crate) struct Linked {
    pub device: &'static Device,
    pub modules: &'static [ptx::Module<'static>],
    routines: Vec<Routine>,
    /// Keyed by the module that keeps a name to itself, if one does.
    symbols: FxHashMap<(Option<usize>, &'static str), Symbol>,
    /// The number of operations decoded so far, which gives each its own.
    pub operations: AtomicU32,
    variables: Mutex<Vec<Arc<Allocation>>>,
    /// What the other fields borrow from, and so the last to be dropped.
    kept: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

#[derive(Clone)]
pub(crate) enum Symbol {
    Routine(usize),
    Global(Arc<Allocation>),
    Shared(&'static ptx::Variable<'static>),
    /// A texture or surface reference.
    Handle(u64),
}

/// A function that is decoded at its first use.
pub(crate) struct Routine {
    pub module: usize,
    pub source: &'static ptx::Function<'static>,
    /// Of a kernel and all that it calls.
    pub shared: Layout,
    code: OnceLock<Outcome<Code>>,
}

const FUNCTION_SPACING: u64 = 16;

impl Program {
    pub fn load(device: &'static Device, texts: Vec<String>) -> Outcome<Program> {
        Linked::load(device, texts).map(|linked| Program(Arc::new(linked)))
    }

    pub(crate) fn linked(&self) -> &'static Linked {
        // SAFETY: see the top of this module.
        unsafe { &*Arc::as_ptr(&self.0) }
    }

    /// Gives every variable its initial value.
    pub fn initialise_variables(&self) -> Outcome {
        self.0.initialise_variables()
    }

    pub fn variable(&self, name: &str) -> Option<Arc<Allocation>> {
        let Symbol::Global(allocation) = self.0.registered(name)? else { return None };
        Some(allocation)
    }

    pub fn variables(&self) -> Vec<Arc<Allocation>> {
        lock(&self.0.variables).clone()
    }

    /// The handle that a texture or surface reference stands for.
    pub fn handle(&self, name: &str) -> Option<u64> {
        let Symbol::Handle(handle) = self.0.registered(name)? else { return None };
        Some(handle)
    }

    pub fn kernel_names(&self) -> Vec<&str> {
        self.0.routines.iter().filter(|routine| routine.source.is_kernel).map(|routine| routine.source.name).collect()
    }

    pub fn kernel(&self, name: &str) -> Outcome<Option<Kernel>> {
        let Some(Symbol::Routine(entry)) = self.0.registered(name) else { return Ok(None) };
        self.kernel_of(entry)
    }

    pub(crate) fn kernel_of(&self, entry: usize) -> Outcome<Option<Kernel>> {
        let (program, routine) = (self.linked(), &self.linked().routines[entry]);
        if !routine.source.is_kernel {
            return Ok(None);
        }
        let (mut reached, mut queue) = (FxHashSet::from_iter([entry]), vec![entry]);
        let (mut shared, mut local_bytes, mut loops, mut polls, mut uses_heap) = (Vec::new(), 0, false, false, false);
        let mut prints = false;
        while let Some(routine) = queue.pop() {
            let code = program.code(routine)?;
            shared.extend(&code.shared);
            local_bytes += code.locals.iter().map(|local| u64::from(local.size)).sum::<u64>();
            (loops, polls, uses_heap) = (loops | code.loops, polls | code.polls, uses_heap | code.uses_heap);
            prints |= code.prints;
            queue.extend(code.callees.iter().filter(|&&callee| reached.insert(callee)));
        }
        let mut seen = FxHashSet::default();
        shared.retain(|variable: &&ptx::Variable| seen.insert(std::ptr::from_ref(*variable)));
        let end = |end: u64, variable: &&ptx::Variable| end.next_multiple_of(variable.align.into()) + variable.size;
        Ok(Some(Kernel {
            owner: self.clone(),
            program,
            code: program.code(entry)?,
            layout: &routine.shared,
            sm: program.modules[routine.module].sm,
            shared_bytes: shared.iter().filter(|variable| variable.linkage != Linkage::Extern).fold(0, end),
            local_bytes,
            polls,
            may_wait: loops && polls,
            uses_heap,
            prints,
        }))
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        lock(&self.variables).iter().for_each(|variable| _ = self.device.memory.free(variable.start, &[variable.kind]));
    }
}

impl Linked {
    fn load(device: &'static Device, texts: Vec<String>) -> Outcome<Linked> {
        let (modules, routines, symbols, operations, variables, kept) = Default::default();
        let mut program = Linked { device, modules, routines, symbols, operations, variables, kept };
        let modules: Result<Vec<_>, _> = program.keep(texts).iter().map(|text| ptx::parse(text)).collect();
        let modules = program.keep(modules.map_err(Fault::unreadable)?);
        program.modules = modules;
        for linkage in [Linkage::Internal, Linkage::Visible, Linkage::Weak] {
            (0..modules.len()).try_for_each(|module| program.define_all(module, linkage))?;
        }
        for (index, module) in modules.iter().enumerate() {
            module.aliases.iter().for_each(|&(alias, function)| program.define_alias(index, alias, function));
        }
        program.initialise_variables()?;
        Ok(program)
    }

    /// Keeps a value for as long as the program.
    pub fn keep<T: Send + Sync + 'static>(&self, value: T) -> &'static T {
        let value = Arc::new(value);
        lock(&self.kept).push(value.clone());
        // SAFETY: see the top of this module.
        unsafe { &*Arc::as_ptr(&value) }
    }

    fn define_all(&mut self, index: usize, linkage: Linkage) -> Outcome {
        let module = &self.modules[index];
        let owner = (linkage == Linkage::Internal).then_some(index);
        let mut variables = self.modules.iter().flat_map(|module| &module.variables);
        let has_dynamic = variables.any(|found| (found.space, found.linkage) == (Space::Shared, Linkage::Extern));
        for source in module.functions.iter().filter(|function| function.linkage == linkage && function.is_defined()) {
            self.symbols.entry((owner, source.name)).or_insert(Symbol::Routine(self.routines.len()));
            self.routines.push(Routine {
                module: index,
                source,
                shared: Layout::new(has_dynamic),
                code: OnceLock::new(),
            });
        }
        for variable in module.variables.iter().filter(|variable| variable.linkage == linkage) {
            if !self.symbols.contains_key(&(owner, variable.name)) {
                self.symbols.insert((owner, variable.name), self.create(variable)?);
            }
        }
        Ok(())
    }

    fn define_alias(&mut self, module: usize, alias: &'static str, function: &'static str) {
        let Some(symbol) = self.symbol(module, function) else { return };
        let is_internal = |declared: &ptx::Function| declared.name == alias && declared.linkage == Linkage::Internal;
        let owner = self.modules[module].functions.iter().any(is_internal).then_some(module);
        self.symbols.entry((owner, alias)).or_insert(symbol);
    }

    pub fn create(&self, variable: &'static ptx::Variable<'static>) -> Outcome<Symbol> {
        let kind = match variable.space {
            _ if matches!(variable.element, Type::Texref | Type::Surfref) => {
                return Ok(Symbol::Handle(self.device.textures.reserve()));
            }
            Space::Shared => return Ok(Symbol::Shared(variable)),
            Space::Const => Kind::Constant,
            _ if variable.managed => Kind::Managed,
            _ => Kind::Variable,
        };
        let label = format!("the variable `{}`", demangled(variable.name));
        let allocation = self.device.memory.allocate_labelled(variable.size, kind, &label);
        lock(&self.variables).extend(allocation.clone());
        allocation.map(Symbol::Global).ok_or_else(|| Fault::unsupported(format!("no memory is left for {label}")))
    }

    fn initialise_variables(&self) -> Outcome {
        // Backwards, so that the first of several weak definitions has the last word.
        for linkage in [Linkage::Weak, Linkage::Visible, Linkage::Internal] {
            for (index, module) in self.modules.iter().enumerate().rev() {
                for variable in module.variables.iter().filter(|variable| variable.linkage == linkage) {
                    if let Some(Symbol::Global(allocation)) = self.symbol(index, variable.name) {
                        self.initialise(index, variable, &allocation)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub fn initialise(&self, module: usize, variable: &ptx::Variable<'static>, at: &Allocation) -> Outcome {
        // SAFETY: the allocation has this size, and no kernel that knows it is running.
        let bytes = unsafe { std::slice::from_raw_parts_mut(at.host_pointer(at.start), at.size as usize) };
        // Reading first leaves the pages of a large, untouched array unallocated.
        bytes.iter_mut().filter(|byte| **byte != 0).for_each(|byte| *byte = 0);
        for (element, initial) in bytes.chunks_exact_mut(variable.element.bytes() as usize).zip(&variable.initial) {
            let value = match *initial {
                Initial::Literal(literal) => literal.bits_as(variable.element),
                Initial::Address { symbol, offset, shift, .. } => {
                    let found = self.symbol(module, symbol);
                    // A table may name a function that is defined nowhere, such as a pure virtual one.
                    let address = found.map_or(Ok(0), |found| self.address(&found));
                    address.map_err(Fault::unsupported)?.wrapping_add_signed(offset) >> shift
                }
            };
            element.copy_from_slice(&u128::from(value).to_le_bytes()[..element.len()]);
        }
        Ok(())
    }

    pub fn symbol(&self, module: usize, name: &'static str) -> Option<Symbol> {
        let defined = self.symbols.get(&(Some(module), name)).or_else(|| self.symbols.get(&(None, name)));
        defined.cloned().or_else(|| {
            let mut variables = self.modules[module].variables.iter();
            variables.find(|variable| variable.name == name && variable.space == Space::Shared).map(Symbol::Shared)
        })
    }

    pub fn address(&self, symbol: &Symbol) -> Result<u64, String> {
        Ok(match symbol {
            Symbol::Routine(index) => window::address(window::FUNCTIONS, 0) + *index as u64 * FUNCTION_SPACING,
            Symbol::Global(allocation) => allocation.start,
            Symbol::Handle(handle) => *handle,
            Symbol::Shared(variable) => {
                return Err(format!(
                    "the shared variable `{}` has no address outside a kernel",
                    demangled(variable.name)
                ));
            }
        })
    }

    pub fn routine_at(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(window::address(window::FUNCTIONS, 0))?;
        let index = (offset / FUNCTION_SPACING) as usize;
        (offset.is_multiple_of(FUNCTION_SPACING) && index < self.routines.len()).then_some(index)
    }

    pub fn code(&'static self, routine: usize) -> Outcome<&'static Code> {
        let routine = &self.routines[routine];
        routine.code.get_or_init(|| code::decode(self, routine)).as_ref().map_err(Clone::clone)
    }

    /// Where the operation with some number came from.
    pub fn site(&self, number: u32) -> &Site {
        let decoded = self.routines.iter().filter_map(|routine| routine.code.get()?.as_ref().ok());
        let mut found = decoded.filter_map(|code| code.ops.get(number.checked_sub(code.ops[0].info.number)? as usize));
        &found.next().expect("only a decoded operation has a number").info.site
    }

    /// Looks a name up as the host does, which sees internal names too.
    fn registered(&self, name: &str) -> Option<Symbol> {
        let symbols: &FxHashMap<(Option<usize>, &str), Symbol> = &self.symbols;
        let mut owners = [None].into_iter().chain((0..self.modules.len()).map(Some));
        owners.find_map(|owner| symbols.get(&(owner, name))).cloned()
    }
}

#[derive(Clone)]
pub struct Kernel {
    pub(crate) owner: Program,
    pub(crate) program: &'static Linked,
    pub(crate) code: &'static Code,
    pub(crate) layout: &'static Layout,
    /// The architecture that its PTX was written for.
    pub sm: u32,
    /// Its static shared memory.
    pub shared_bytes: u64,
    pub local_bytes: u64,
    pub(crate) polls: bool,
    /// Whether it can wait in a loop, for time to pass or for something outside the kernel to write to memory.
    pub may_wait: bool,
    pub uses_heap: bool,
    pub prints: bool,
}

impl Kernel {
    pub fn name(&self) -> &str {
        self.code.source.name
    }

    /// The numbers of a directive such as `maxntid`.
    pub fn directive(&self, name: &str) -> Option<&[u32]> {
        self.code.source.directive(name)
    }

    /// The offset and size of each parameter in a launch's buffer.
    pub fn parameters(&self) -> Vec<(usize, usize)> {
        parameter_layout(self.code.source)
    }
}

pub(crate) fn parameter_layout(kernel: &ptx::Function) -> Vec<(usize, usize)> {
    let mut end = 0usize;
    let place = |parameter: &ptx::Variable| {
        let offset = end.next_multiple_of(parameter.align as usize);
        end = offset + parameter.size.min(u32::MAX.into()) as usize;
        (offset, end - offset)
    };
    kernel.parameters.iter().map(place).collect()
}
