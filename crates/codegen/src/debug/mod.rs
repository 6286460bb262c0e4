//! What profilers and debuggers read. ptxas makes the line table from `.loc` directives, and under `-G` fills in the
//! addresses of labels and variables in the DWARF sections.

mod dwarf;
mod entities;
mod lines;
mod scopes;
mod sections;

pub use lines::{Files, Lines};
pub use scopes::{Described, Scopes};

use crate::Unit;
use base::{Diagnostic, HashMap};
use ir::{FuncId, Reachable};
use target::DebugInfo;

/// What is gathered from the functions of a module.
#[derive(Default)]
pub struct State<'a> {
    files: Files<'a>,
    /// The number of each function that a `.loc` says was inlined.
    inlined: HashMap<FuncId, usize>,
    pub functions: Vec<Described>,
}

/// All that follows the functions.
pub fn emit(out: &mut String, unit: &mut Unit, reachable: &Reachable) -> Result<(), Diagnostic> {
    let mut tables = String::new();
    if unit.target.debug == DebugInfo::Full {
        let failed = |why| Diagnostic::error(None, format!("cannot write the debug information: {why}"));
        dwarf::emit(&mut tables, unit, reachable).map_err(failed)?;
    }
    lines::emit_names(out, unit);
    out.push_str(&tables);
    Ok(())
}
