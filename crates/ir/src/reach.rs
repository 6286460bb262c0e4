//! Which functions and variables the output needs.

use crate::debug::Site;
use crate::{Body, FuncId, GlobalId, Linkage, Module, Op, Symbol};
use base::IdVec;

pub struct Reachable {
    pub functions: IdVec<FuncId, bool>,
    pub globals: IdVec<GlobalId, bool>,
}

impl Body {
    /// Calls `visit` for each call of a function and each use of an address, with its place.
    pub fn each_symbol(&self, visit: &mut dyn FnMut(Symbol, Option<Site>)) {
        for inst in self.all_values().map(|value| &self[value]).filter(|inst| !inst.op.is_description()) {
            if let Op::Call(callee, _) = inst.op {
                visit(Symbol::Function(callee), inst.site);
            }
            for &arg in &inst.args {
                if let Op::Address(symbol, _) = self[arg].op {
                    visit(symbol, inst.site);
                }
            }
        }
    }
}

impl Module {
    /// What is emitted even if nothing uses it.
    pub fn roots(&self, relocatable: bool) -> Vec<Symbol> {
        let exported = |linkage| relocatable && linkage == Linkage::External;
        let functions = self.functions.iter().filter(|(_, function)| {
            function.body.is_some() && (function.keep || function.kernel.is_some() || exported(function.linkage))
        });
        let globals = self
            .globals
            .iter()
            .filter(|(_, global)| global.initializer.is_some() && (global.keep || exported(global.linkage)));
        functions.map(|(id, _)| Symbol::Function(id)).chain(globals.map(|(id, _)| Symbol::Global(id))).collect()
    }

    /// What the body or the initializer of `symbol` refers to.
    pub fn references(&self, symbol: Symbol) -> Vec<Symbol> {
        let mut found = Vec::new();
        match symbol {
            Symbol::Function(id) => {
                self.functions[id].body.iter().for_each(|body| body.each_symbol(&mut |used, _| found.push(used)));
            }
            Symbol::Global(id) => {
                let relocations = self.globals[id].initializer.iter().flat_map(|data| &data.relocations);
                found.extend(relocations.map(|relocation| relocation.target));
            }
            Symbol::Slot(_) | Symbol::Param(_) => {}
        }
        found.retain(|symbol| matches!(symbol, Symbol::Function(_) | Symbol::Global(_)));
        found
    }

    pub fn reachable(&self, relocatable: bool) -> Reachable {
        self.reachable_from(self.roots(relocatable))
    }

    pub fn reachable_from(&self, mut pending: Vec<Symbol>) -> Reachable {
        let mut reachable = Reachable {
            functions: vec![false; self.functions.len()].into(),
            globals: vec![false; self.globals.len()].into(),
        };
        while let Some(symbol) = pending.pop() {
            let seen = match symbol {
                Symbol::Function(id) => &mut reachable.functions[id],
                Symbol::Global(id) => &mut reachable.globals[id],
                Symbol::Slot(_) | Symbol::Param(_) => continue,
            };
            if !std::mem::replace(seen, true) {
                pending.extend(self.references(symbol));
            }
        }
        reachable
    }
}
