//! Typed C++ trees to IR, by the Itanium C++ ABI. It reads a finished [`cxx::Program`] and cannot ask for more.
//!
//! A function is lowered when a root, or a function that has been lowered, first mentions it.

mod abi;
mod allocation;
mod arithmetic;
mod asm;
mod builtins;
mod call;
mod class;
mod cleanup;
mod complex;
mod constant;
mod debug;
mod expression;
mod frame;
mod function;
mod global;
mod initialize;
mod member_pointer;
mod place;
mod restrict;
mod statement;
mod unit;
mod wide;

use base::Diagnostic;
use cxx::{Program, Root};
use unit::{Unit, Variant};

/// Stops at the first error.
pub fn lower(program: &Program, warnings: &mut Vec<Diagnostic>) -> Result<ir::Module, Diagnostic> {
    let mut unit = Unit::new(program);
    for &root in &program.device.roots {
        match root {
            Root::Function(function) => {
                let id = unit.function(function, Variant::Complete);
                unit.module.functions[id].keep = true;
                if program.target.exports_functions() {
                    unit.export_entries(function);
                }
            }
            Root::Variable(variable) => {
                let id = global::variable(&mut unit, variable);
                unit.module.globals[id].keep = true;
            }
        }
    }
    while let Some((id, definition)) = unit.next_definition() {
        function::define(&mut unit, id, &definition);
    }
    debug::finish(&mut unit);
    if program.target.extensible && !program.target.exports_functions() {
        let defined = unit.module.functions.values_mut().filter(|it| it.body.is_some() && it.kernel.is_none());
        defined.for_each(|function| function.linkage = ir::Linkage::Internal);
        let defined = unit.module.globals.values_mut().filter(|global| global.initializer.is_some());
        defined.for_each(|global| global.linkage = ir::Linkage::Internal);
    }
    let functions = unit.module.functions.values_mut().map(|function| &mut function.name);
    let names = functions.chain(unit.module.globals.values_mut().map(|global| &mut global.name));
    names.filter(|name| !name.is_ascii()).for_each(|name| *name = base::ascii_symbol(name));
    warnings.append(&mut unit.warnings);
    unit.error.map_or(Ok(unit.module), Err)
}
