//! Modules and libraries, which differ only in their calls. PTX is read at its first use in each context.

use std::sync::{Arc, Mutex, OnceLock};

use emu::memory::{Allocation, Kind};
use emu::{FaultKind, Program, demangled};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::function::Function;
use crate::image::Code;
use crate::machine::{Call, Machine, lock};

pub struct Module {
    pub handle: u64,
    /// The address of a fatbin's wrapper that the program registered, or 0.
    wrapper: usize,
    code: OnceLock<Code>,
    /// By context, since each has its own variables.
    programs: Mutex<FxHashMap<u64, Program>>,
    /// The handles of the kernels that have been asked for by name.
    functions: Mutex<FxHashMap<String, u64>>,
}

fn add(machine: &Machine, wrapper: usize, code: OnceLock<Code>) -> Arc<Module> {
    let (programs, functions) = Default::default();
    let module = Arc::new(Module { handle: machine.fresh_handle(), wrapper, code, programs, functions });
    machine.state().modules.insert(module.handle, module.clone());
    module
}

/// # Safety
/// `wrapper` must be that of a fatbin, and stay valid while any kernel or variable of it is used.
pub unsafe fn register(machine: &Machine, wrapper: *const u8) -> Arc<Module> {
    add(machine, wrapper as usize, OnceLock::new())
}

/// Fails with a message if the PTX is malformed. A module needs a current context, and a library does not.
pub fn load(call: Call, code: Code) -> Result<u64, String> {
    let machine = call.machine;
    if code.texts.is_empty() {
        machine.lacks(format_args!("machine code, and {} was given no PTX", call.name));
    }
    let context = call.current().unwrap_or_else(|| machine.primaries[0].clone());
    match Program::load(machine.emulator, code.texts.clone()) {
        Ok(program) => {
            let module = add(machine, 0, code.into());
            lock(&module.programs).insert(context.handle, program);
            Ok(module.handle)
        }
        Err(fault) if fault.kind == FaultKind::Unreadable => Err(fault.to_string()),
        Err(fault) => machine.stop(&fault),
    }
}

pub fn named(machine: &Machine, handle: u64) -> Status<Arc<Module>> {
    machine.state().modules.at(handle).cloned()
}

pub fn unload(machine: &Machine, handle: u64) -> Status {
    let mut state = machine.state();
    let module = state.modules.take(handle)?;
    lock(&module.functions).values().for_each(|function| _ = state.functions.remove(function));
    Ok(())
}

impl Module {
    pub(crate) fn code(&self, machine: &Machine) -> &Code {
        // SAFETY: `register` was promised a wrapper.
        let read = || unsafe { Code::at(machine, self.wrapper as *const u8) };
        self.code.get_or_init(|| {
            read().unwrap_or_else(|_| machine.stop(&"warpcc: error: the program's device code is unreadable"))
        })
    }

    /// `wanted` is the symbol that it is needed for.
    pub fn program(&self, machine: &Machine, context: &Context, wanted: &str) -> Program {
        let (code, mut programs) = (self.code(machine), lock(&self.programs));
        if let Some(program) = programs.get(&context.handle) {
            return program.clone();
        } else if code.texts.is_empty() {
            machine.stop(&format_args!(
                "warpcc: error: the program carries no PTX for {}, only machine code, which runs on a GPU alone\n  \
                 build it with -arch=sm_90, or add -gencode arch=compute_90,code=compute_90",
                demangled(wanted)
            ));
        }
        // All devices see one copy of a managed variable.
        let is_shared = |program: &&Program| program.variables().iter().any(|it| it.kind == Kind::Managed);
        let load = || Program::load(machine.emulator, code.texts.clone()).unwrap_or_else(|fault| machine.stop(&fault));
        let program = programs.values().find(is_shared).cloned().unwrap_or_else(load);
        programs.entry(context.handle).or_insert(program).clone()
    }

    fn current_program(&self, call: Call, wanted: &str) -> Program {
        self.program(call.machine, call.current().as_ref().unwrap_or(&call.machine.primaries[call.device()]), wanted)
    }

    pub fn variable(&self, call: Call, name: &str) -> Status<Arc<Allocation>> {
        self.current_program(call, name).variable(name).ok_or(Error::NotFound)
    }

    /// The handle of a texture or surface reference, if a kernel uses it.
    pub fn reference(&self, call: Call, name: &str) -> Option<u64> {
        self.current_program(call, name).handle(name)
    }

    pub fn kernel_names(&self, call: Call) -> Vec<String> {
        self.current_program(call, "its kernels").kernel_names().into_iter().map(str::to_owned).collect()
    }

    /// The handle of a kernel.
    pub fn function(self: &Arc<Self>, call: Call, name: &str) -> Status<u64> {
        if let Some(&known) = lock(&self.functions).get(name) {
            return Ok(known);
        }
        require(self.current_program(call, name).kernel_names().contains(&name), Error::NotFound)?;
        let handle = call.machine.fresh_handle();
        self.register_function(call.machine, handle, name);
        Ok(*lock(&self.functions).entry(name.to_owned()).or_insert(handle))
    }

    pub fn register_function(self: &Arc<Self>, machine: &Machine, handle: u64, name: &str) {
        machine.state().functions.insert(handle, Arc::new(Function::new(handle, self.clone(), name)));
    }

    pub(crate) fn reset(&self, machine: &Machine, context: &Context) {
        if let Some(program) = lock(&self.programs).get(&context.handle) {
            program.initialise_variables().unwrap_or_else(|fault| machine.stop(&fault));
        }
    }
}
