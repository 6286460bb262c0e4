//! Splits a large module into parts that are assembled and registered apart, so that an edit costs only its own part.
//!
//! An edit changes all instances of a template, so those stay together, as do kernels that share a variable. The first
//! part has whatever the host registers besides kernels. The split depends on the module alone, never on what is cached.

use base::{HashMap, HashSet, Loc, Sources};
use ir::{FuncId, Global, Linkage, Module, Op, Reachable, Storage, Symbol};

/// ptxas takes about six times as long for this many instructions as it does to start.
const LEAST_INSTRUCTIONS: usize = 1200;

/// Kernels that stay together.
#[derive(Default)]
struct Group {
    kernels: Vec<FuncId>,
    instructions: usize,
    /// It uses what only the first part can have.
    is_bound: bool,
    is_users: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Bond {
    Definition(Option<Loc>),
    Variable(Symbol),
}

/// Whether no program could tell if each part had its own.
fn may_be_copied(global: &Global) -> bool {
    let is_literal =
        global.immutable && global.loc.is_none() && global.initializer.iter().all(|it| it.relocations.is_empty());
    !global.keep && (is_literal || matches!(global.storage, Storage::Shared | Storage::DynamicShared))
}

/// A function's address means nothing in another part, and assembly text may name a symbol that the IR does not.
fn is_divisible(module: &Module, all: &Reachable) -> bool {
    let bodies = module.functions.iter().filter(|&(id, _)| all.functions[id]).filter_map(|(_, it)| it.body.as_ref());
    let has_address = bodies.into_iter().any(|body| {
        let is_function = |&arg: &ir::Value| matches!(body[arg].op, Op::Address(Symbol::Function(_), _));
        let is_indirect = |inst: &ir::Inst| matches!(inst.op, Op::CallIndirect(_)) || inst.args.iter().any(is_function);
        body.all_values().any(|value| is_indirect(&body[value]))
    });
    let globals = || module.globals.iter().filter(|&(id, _)| all.globals[id]).map(|(_, global)| global);
    let mut pointers = globals().flat_map(|global| &global.initializer).flat_map(|data| &data.relocations);
    let functions = module.functions.values().map(|function| function.name.as_str());
    let names: HashSet<&str> = functions.chain(globals().map(|global| global.name.as_str())).collect();
    let mut words = module
        .asms
        .values()
        .flat_map(|asm| asm.template.split(|it: char| !it.is_alphanumeric() && !"_$.%".contains(it)));
    !has_address
        && !pointers.any(|it| matches!(it.target, Symbol::Function(_)))
        && !words.any(|word| names.contains(word))
}

fn groups(module: &Module, sources: &Sources, bound: &Reachable) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    // Each group's own index, until it is merged into an earlier one.
    let mut heirs: Vec<usize> = Vec::new();
    let mut holders = HashMap::<Bond, usize>::default();
    for (id, kernel) in module.functions.iter().filter(|(_, it)| it.kernel.is_some() && it.body.is_some()) {
        let is_users = kernel.loc.is_none_or(|loc| !sources.file(loc.file).origin.is_system());
        let mut group = Group { kernels: vec![id], is_users, ..Group::default() };
        let mut bonds = vec![Bond::Definition(kernel.loc)];
        let (mut pending, mut seen) = (vec![Symbol::Function(id)], HashSet::default());
        while let Some(symbol) = pending.pop() {
            match symbol {
                Symbol::Function(id) => {
                    group.instructions +=
                        module.functions[id].body.iter().map(|it| it.all_values().count()).sum::<usize>()
                }
                Symbol::Global(id) if !may_be_copied(&module.globals[id]) => {
                    group.is_bound |= bound.globals[id];
                    bonds.push(Bond::Variable(symbol));
                }
                _ => {}
            }
            pending.extend(module.references(symbol).into_iter().filter(|&used| seen.insert(used)));
        }
        let mut index = groups.len();
        groups.push(group);
        heirs.push(index);
        for bond in bonds {
            let mut other = *holders.entry(bond).or_insert(index);
            while heirs[other] != other {
                other = heirs[other];
            }
            let (earlier, later) = (index.min(other), index.max(other));
            if earlier != later {
                let merged = std::mem::take(&mut groups[later]);
                groups[earlier].take_in(merged);
                (heirs[later], index) = (earlier, earlier);
            }
        }
    }
    groups
}

impl Group {
    fn take_in(&mut self, other: Group) {
        self.kernels.extend(other.kernels);
        self.instructions += other.instructions;
        self.is_bound |= other.is_bound;
        self.is_users |= other.is_users;
    }
}

/// The roots of each part. There are none if the module stays whole.
pub(super) fn split(module: &Module, sources: &Sources) -> Vec<Vec<Symbol>> {
    let is_kernel = |root: &Symbol| matches!(*root, Symbol::Function(id) if module.functions[id].kernel.is_some());
    let others: Vec<Symbol> = module.roots(false).into_iter().filter(|root| !is_kernel(root)).collect();
    let (mut first, mut libraries, mut large) = (Group::default(), Group::default(), Vec::new());
    for group in groups(module, sources, &module.reachable_from(others.clone())) {
        match () {
            () if !group.is_bound && group.instructions >= LEAST_INSTRUCTIONS => large.push(group),
            () if group.is_bound || group.is_users => first.take_in(group),
            () => libraries.take_in(group),
        }
    }
    // Nobody edits those.
    if libraries.instructions >= LEAST_INSTRUCTIONS / 4 {
        large.push(libraries)
    } else {
        first.take_in(libraries)
    }
    let mut parts: Vec<Vec<Symbol>> = [first]
        .iter()
        .chain(&large)
        .map(|group| group.kernels.iter().copied().map(Symbol::Function).collect())
        .collect();
    parts[0].extend(others);
    parts.retain(|part| !part.is_empty());
    if parts.len() > 1 && is_divisible(module, &module.reachable(false)) { parts } else { Vec::new() }
}

/// Private symbols are numbered through the module. Numbering them through a part keeps other parts out of its text.
pub(super) fn renumber(module: &mut Module, part: &Reachable) {
    let mut count = 0;
    let mut rename = |name: &mut String| {
        let stem = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
        if stem.ends_with('$') && stem.len() < name.len() {
            *name = format!("{stem}{count}");
            count += 1;
        }
    };
    for (global, _) in module.globals.values_mut().zip(part.globals.values()).filter(|(it, is_in)| **is_in && !it.keep)
    {
        if global.linkage == Linkage::Internal || global.storage == Storage::DynamicShared {
            rename(&mut global.name);
        }
    }
    for (function, _) in module.functions.values_mut().zip(part.functions.values()).filter(|&(_, &is_in)| is_in) {
        if function.linkage == Linkage::Internal && function.kernel.is_none() && !function.keep {
            rename(&mut function.name);
        }
    }
}
