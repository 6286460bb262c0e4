//! PTX modules linked into a program: symbols, variables and kernels.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, OnceLock};

use ptx::{Initial, Linkage, Space, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Device;
use crate::code::{self, Code};
use crate::exec::shared;
use crate::fault::{Fault, Outcome, demangled};
use crate::memory::{Allocation, Kind, window};

/// Modules that may use each other's symbols. A program is loaded for the life of the process.
pub struct Program {
    pub(crate) device: &'static Device,
    pub(crate) modules: &'static [ptx::Module<'static>],
    routines: Vec<Routine>,
    /// Keyed by the module that keeps a name to itself, if one does.
    symbols: FxHashMap<(Option<usize>, &'static str), Symbol>,
    /// The shared variables that decoded code uses, in the order of their addresses.
    pub(crate) shared: Mutex<Vec<&'static ptx::Variable<'static>>>,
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
    code: OnceLock<Outcome<Code>>,
}

const FUNCTION_SPACING: u64 = 16;

impl Program {
    pub fn load(device: &'static Device, texts: Vec<String>) -> Outcome<&'static Program> {
        let modules: Result<Vec<_>, _> = texts.into_iter().map(|text| ptx::parse(text.leak())).collect();
        let modules = &*modules.map_err(Fault::unsupported)?.leak();
        let (routines, symbols, shared) = Default::default();
        let mut program = Program { device, modules, routines, symbols, shared };
        for linkage in [Linkage::Internal, Linkage::Visible, Linkage::Weak] {
            (0..modules.len()).try_for_each(|module| program.define_all(module, linkage))?;
        }
        for (index, module) in modules.iter().enumerate() {
            module.aliases.iter().for_each(|&(alias, function)| program.define_alias(index, alias, function));
        }
        program.initialise_variables()?;
        Ok(Box::leak(Box::new(program)))
    }

    fn define_all(&mut self, index: usize, linkage: Linkage) -> Outcome {
        let module = &self.modules[index];
        let owner = (linkage == Linkage::Internal).then_some(index);
        for source in module.functions.iter().filter(|function| function.linkage == linkage && function.is_defined()) {
            self.symbols.entry((owner, source.name)).or_insert(Symbol::Routine(self.routines.len()));
            self.routines.push(Routine { module: index, source, code: OnceLock::new() });
        }
        for variable in module.variables.iter().filter(|variable| variable.linkage == linkage) {
            if let Entry::Vacant(entry) = self.symbols.entry((owner, variable.name)) {
                entry.insert(Self::create(self.device, variable)?);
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

    pub(crate) fn create(device: &Device, variable: &'static ptx::Variable<'static>) -> Outcome<Symbol> {
        let kind = match variable.space {
            _ if matches!(variable.element, Type::Texref | Type::Surfref) => {
                return Ok(Symbol::Handle(device.textures.reserve()));
            }
            Space::Shared => return Ok(Symbol::Shared(variable)),
            Space::Const => Kind::Constant,
            _ if variable.managed => Kind::Managed,
            _ => Kind::Variable,
        };
        let label = format!("the variable `{}`", demangled(variable.name));
        let allocation = device.memory.allocate_labelled(variable.size, kind, |_| label.clone());
        allocation.map(Symbol::Global).ok_or_else(|| Fault::unsupported(format!("no memory is left for {label}")))
    }

    /// Gives every variable its initial value.
    pub fn initialise_variables(&self) -> Outcome {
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

    pub(crate) fn initialise(&self, module: usize, variable: &ptx::Variable<'static>, at: &Allocation) -> Outcome {
        // SAFETY: the allocation has this size, and no kernel that knows it is running.
        let bytes = unsafe { std::slice::from_raw_parts_mut(at.host_pointer(at.start), at.size as usize) };
        // Reading first leaves the pages of a large, untouched array unallocated.
        bytes.iter_mut().filter(|byte| **byte != 0).for_each(|byte| *byte = 0);
        for (element, initial) in bytes.chunks_exact_mut(variable.element.bytes() as usize).zip(&variable.initial) {
            let value = match *initial {
                Initial::Literal(literal) => literal.bits_as(variable.element),
                Initial::Address { symbol, offset, generic, shift } => {
                    let found = self.symbol(module, symbol);
                    // A table may name a function that is defined nowhere, such as a pure virtual one.
                    let address = found.map_or(Ok(0), |found| self.address(&found, generic));
                    address.map_err(Fault::unsupported)?.wrapping_add_signed(offset) >> shift
                }
            };
            element.copy_from_slice(&u128::from(value).to_le_bytes()[..element.len()]);
        }
        Ok(())
    }

    pub(crate) fn symbol(&self, module: usize, name: &'static str) -> Option<Symbol> {
        let defined = self.symbols.get(&(Some(module), name)).or_else(|| self.symbols.get(&(None, name)));
        defined.cloned().or_else(|| {
            let mut variables = self.modules[module].variables.iter();
            variables.find(|variable| variable.name == name && variable.space == Space::Shared).map(Symbol::Shared)
        })
    }

    /// A symbol's address in its own space, or its generic one.
    pub(crate) fn address(&self, symbol: &Symbol, generic: bool) -> Result<u64, String> {
        Ok(match symbol {
            Symbol::Routine(index) => window::address(window::FUNCTIONS, 0) + *index as u64 * FUNCTION_SPACING,
            Symbol::Global(allocation) => allocation.start,
            Symbol::Handle(handle) => *handle,
            Symbol::Shared(variable) => {
                window::address(if generic { window::SHARED } else { 0 }, shared::address_of(self, variable)?)
            }
        })
    }

    pub(crate) fn routine_at(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(window::address(window::FUNCTIONS, 0))?;
        let index = (offset / FUNCTION_SPACING) as usize;
        (offset.is_multiple_of(FUNCTION_SPACING) && index < self.routines.len()).then_some(index)
    }

    pub(crate) fn code(&'static self, routine: usize) -> Outcome<&'static Code> {
        let routine = &self.routines[routine];
        routine.code.get_or_init(|| code::decode(self, routine)).as_ref().map_err(Clone::clone)
    }

    /// Looks a name up as the host does, which sees internal names too.
    fn registered(&self, name: &'static str) -> Option<&Symbol> {
        let mut owners = [None].into_iter().chain((0..self.modules.len()).map(Some));
        owners.find_map(|owner| self.symbols.get(&(owner, name)))
    }

    pub fn variable(&self, name: &'static str) -> Option<Arc<Allocation>> {
        let Symbol::Global(allocation) = self.registered(name)? else { return None };
        Some(allocation.clone())
    }

    /// The handle that a texture or surface reference stands for.
    pub fn handle(&self, name: &'static str) -> Option<u64> {
        let Symbol::Handle(handle) = self.registered(name)? else { return None };
        Some(*handle)
    }

    pub fn kernel(&'static self, name: &'static str) -> Outcome<Option<Kernel>> {
        let Some(&Symbol::Routine(entry)) = self.registered(name) else { return Ok(None) };
        let (mut reached, mut queue) = (FxHashSet::from_iter([entry]), vec![entry]);
        let (mut shared, mut local_bytes, mut may_wait) = (FxHashMap::default(), 0, false);
        while let Some(routine) = queue.pop() {
            let code = self.code(routine)?;
            shared.extend(code.shared.iter().map(|&variable| (std::ptr::from_ref(variable), variable.size)));
            local_bytes += code.locals.iter().map(|local| u64::from(local.size)).sum::<u64>();
            may_wait |= code.may_wait;
            queue.extend(code.callees.iter().filter(|&&callee| reached.insert(callee)));
        }
        let (code, sm) = (self.code(entry)?, self.modules[self.routines[entry].module].sm);
        Ok(Some(Kernel { program: self, code, sm, shared_bytes: shared.values().sum(), local_bytes, may_wait }))
    }
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub(crate) program: &'static Program,
    pub(crate) code: &'static Code,
    /// The architecture that its PTX was written for.
    pub sm: u32,
    /// Its static shared memory.
    pub shared_bytes: u64,
    pub local_bytes: u64,
    /// Whether it can wait in a loop for something outside the kernel to write to memory.
    pub may_wait: bool,
}

impl Kernel {
    pub fn name(&self) -> &'static str {
        self.code.source.name
    }

    /// The numbers of a directive such as `maxntid`.
    pub fn directive(&self, name: &str) -> Option<&'static [u32]> {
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
