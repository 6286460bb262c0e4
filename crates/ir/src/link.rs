//! Joins modules into one, by the names that they export.

use crate::debug::ScopeData;
use crate::{
    AsmId, Body, FuncId, Function, Global, GlobalId, Linkage, Module, Op, Passing, SigId, Signature, Storage, Symbol,
};
use base::{HashMap, HashSet, IdVec};

/// Why two modules, given by their indices, cannot be in one program.
#[derive(Debug, PartialEq, Eq)]
pub struct Conflict {
    pub name: String,
    pub modules: [usize; 2],
    /// Otherwise they declare it with different types.
    pub is_defined_twice: bool,
}

/// How firmly a module gives a name its meaning. Of equals, the first wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Declared,
    Weak,
    Strong,
}

fn claim(is_defined: bool, linkage: Linkage) -> Claim {
    match (is_defined, linkage) {
        (false, _) => Claim::Declared,
        (true, Linkage::Weak) => Claim::Weak,
        (true, _) => Claim::Strong,
    }
}

/// What an exported name stands for so far.
struct Export {
    symbol: Symbol,
    claim: Claim,
    module: usize,
}

#[derive(Default)]
struct Linker {
    linked: Module,
    exports: HashMap<String, Export>,
    /// Those of all exports, and the private ones so far.
    names: HashSet<String>,
}

/// What one module's ids have become.
struct Renumbering {
    functions: IdVec<FuncId, FuncId>,
    globals: IdVec<GlobalId, GlobalId>,
    signatures: IdVec<SigId, SigId>,
    asms: IdVec<AsmId, AsmId>,
}

/// All arrays of dynamic shared memory start at one address, whatever their names.
fn is_private(global: &Global) -> bool {
    global.linkage == Linkage::Internal || global.storage == Storage::DynamicShared
}

/// A private name changes only if another module has it too.
pub fn link(modules: Vec<Module>) -> Result<Module, Conflict> {
    let mut linker = Linker::default();
    for module in &modules {
        let functions = module.functions.values().filter(|it| it.linkage != Linkage::Internal).map(|it| &it.name);
        let globals = module.globals.values().filter(|it| !is_private(it)).map(|it| &it.name);
        linker.names.extend(functions.chain(globals).cloned());
    }
    modules.into_iter().enumerate().try_for_each(|(index, module)| linker.add(index, module))?;
    linker.linked.rebuild_indices();
    Ok(linker.linked)
}

impl Linker {
    fn add(&mut self, index: usize, mut module: Module) -> Result<(), Conflict> {
        // The entries that this module has filled, whose contents still have its ids.
        let mut taken = Vec::new();
        let (mut functions, mut globals) = (Vec::new(), Vec::new());
        for function in module.functions.values_mut() {
            let function = std::mem::replace(function, Function::new("", Signature::default()));
            functions.push(self.add_function(index, function, &mut taken)?);
        }
        for global in module.globals.values() {
            globals.push(self.add_global(index, global.clone(), &mut taken)?);
        }
        let new = Renumbering {
            functions: functions.into(),
            globals: globals.into(),
            signatures: module
                .signatures
                .values()
                .map(|it| self.linked.intern_signature(it))
                .collect::<Vec<_>>()
                .into(),
            asms: module.asms.values().map(|it| self.linked.intern_asm(it.clone())).collect::<Vec<_>>().into(),
        };
        taken.sort_unstable();
        taken.dedup();
        for symbol in taken {
            match symbol {
                Symbol::Function(id) => self.linked.functions[id].body.iter_mut().for_each(|body| new.body(body)),
                Symbol::Global(id) => {
                    let relocations = self.linked.globals[id].initializer.iter_mut().flat_map(|it| &mut it.relocations);
                    relocations.for_each(|relocation| relocation.target = new.symbol(relocation.target));
                }
                Symbol::Slot(_) | Symbol::Param(_) => {}
            }
        }
        Ok(())
    }

    fn make_unique(&mut self, name: &mut String, index: usize) {
        while !self.names.insert(name.clone()) {
            *name = format!("{name}$file{index}");
        }
    }

    /// The entry that has the name already, and whether this module's takes its place. `fresh` is the entry otherwise.
    fn export(
        &mut self,
        name: &str,
        fresh: Export,
        fits: impl Fn(&Module, Symbol) -> bool,
    ) -> Result<Option<(Symbol, bool)>, Conflict> {
        let Some(known) = self.exports.get_mut(name) else {
            self.exports.insert(name.into(), fresh);
            return Ok(None);
        };
        let is_defined_twice = (known.claim, fresh.claim) == (Claim::Strong, Claim::Strong);
        if is_defined_twice || !fits(&self.linked, known.symbol) {
            return Err(Conflict { name: name.into(), modules: [known.module, fresh.module], is_defined_twice });
        }
        let wins = fresh.claim > known.claim;
        if wins {
            (known.claim, known.module) = (fresh.claim, fresh.module);
        }
        Ok(Some((known.symbol, wins)))
    }

    fn add_function(
        &mut self,
        module: usize,
        mut function: Function,
        taken: &mut Vec<Symbol>,
    ) -> Result<FuncId, Conflict> {
        let symbol = Symbol::Function(self.linked.functions.next_id());
        let fresh = Export { symbol, claim: claim(function.body.is_some(), function.linkage), module };
        let fits = |linked: &Module, known| matches!(known, Symbol::Function(id) if is_called_alike(&linked.functions[id].signature, &function.signature));
        let known = if function.linkage == Linkage::Internal {
            self.make_unique(&mut function.name, module);
            None
        } else {
            self.export(&function.name, fresh, fits)?
        };
        let Some((Symbol::Function(id), wins)) = known else {
            taken.push(symbol);
            return Ok(self.linked.functions.push(function));
        };
        let entry = &mut self.linked.functions[id];
        let keep = entry.keep || function.keep;
        if wins {
            *entry = function;
            taken.push(Symbol::Function(id));
        }
        entry.keep = keep;
        Ok(id)
    }

    fn add_global(&mut self, module: usize, mut global: Global, taken: &mut Vec<Symbol>) -> Result<GlobalId, Conflict> {
        let symbol = Symbol::Global(self.linked.globals.next_id());
        let fresh = Export { symbol, claim: claim(global.initializer.is_some(), global.linkage), module };
        // An array may be declared without its length.
        let is_alike = |other: &Global| {
            other.storage.space() == global.storage.space()
                && (other.size == global.size || other.size.min(global.size) == 0)
        };
        let known = if is_private(&global) {
            self.make_unique(&mut global.name, module);
            None
        } else {
            self.export(
                &global.name,
                fresh,
                |linked, known| matches!(known, Symbol::Global(id) if is_alike(&linked.globals[id])),
            )?
        };
        let Some((Symbol::Global(id), wins)) = known else {
            taken.push(symbol);
            return Ok(self.linked.globals.push(global));
        };
        let entry = &mut self.linked.globals[id];
        // Each module has compiled its accesses for the alignment that it knows.
        let (keep, align) = (entry.keep || global.keep, entry.align.max(global.align));
        if wins {
            *entry = global;
            taken.push(Symbol::Global(id));
        }
        (entry.keep, entry.align) = (keep, align);
        Ok(id)
    }
}

fn is_called_alike(first: &Signature, second: &Signature) -> bool {
    let shape = |passing: Passing| match passing {
        Passing::Scalar { ty, .. } => Passing::scalar(ty),
        bytes => bytes,
    };
    let parameters = |signature: &Signature| signature.params.iter().map(|it| shape(it.passing)).collect::<Vec<_>>();
    first.result.map(shape) == second.result.map(shape) && parameters(first) == parameters(second)
}

impl Renumbering {
    fn symbol(&self, symbol: Symbol) -> Symbol {
        match symbol {
            Symbol::Function(id) => Symbol::Function(self.functions[id]),
            Symbol::Global(id) => Symbol::Global(self.globals[id]),
            Symbol::Slot(_) | Symbol::Param(_) => symbol,
        }
    }

    fn body(&self, body: &mut Body) {
        for inst in body.values.values_mut() {
            match &mut inst.op {
                Op::Address(symbol, _) => *symbol = self.symbol(*symbol),
                Op::Call(callee, _) => *callee = self.functions[*callee],
                Op::CallIndirect(signature) => *signature = self.signatures[*signature],
                Op::Asm(asm, _) => *asm = self.asms[*asm],
                _ => {}
            }
        }
        for scope in body.scopes.values_mut() {
            if let ScopeData::Call { callee, .. } = scope {
                *callee = self.functions[*callee];
            }
        }
    }
}
