//! Variables and their initial values.

use crate::{linkage_prefix, put};
use base::{Diagnostic, HashSet, IdVec};
use ir::{Global, GlobalId, Initializer, Linkage, Module, Reachable, Relocation, Storage, Symbol};
use target::Target;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Started,
    Written,
}

/// Each variable follows those whose addresses it holds. In a cycle, one is announced as `.extern` first, and must then
/// be visible.
pub fn emit(out: &mut String, module: &Module, target: &Target, reachable: &Reachable) -> Result<(), Diagnostic> {
    let mut progress: IdVec<GlobalId, Progress> = vec![Progress::Waiting; module.globals.len()].into();
    let mut announced = HashSet::default();
    let mut pending: Vec<GlobalId> = module.globals.ids().rev().filter(|&id| reachable.globals[id]).collect();
    while let Some(&id) = pending.last() {
        let global = &module.globals[id];
        if progress[id] != Progress::Waiting {
            if std::mem::replace(&mut progress[id], Progress::Written) == Progress::Started {
                let linkage = if announced.contains(&id) {
                    ".visible "
                } else if target.hostless && !target.relocatable && global.initializer.is_some() {
                    ""
                } else {
                    linkage_prefix(global.linkage, global.initializer.is_some(), target)
                };
                variable(out, module, global, linkage, true);
            }
            pending.pop();
            continue;
        }
        progress[id] = Progress::Started;
        for used in module.references(Symbol::Global(id)) {
            match used {
                Symbol::Global(used) if progress[used] == Progress::Started && announced.insert(used) => {
                    if target.relocatable && module.globals[used].linkage != Linkage::External {
                        let message = "with separate compilation, device variables that point to themselves or each other need external linkage";
                        return Err(Diagnostic::error(global.loc, message));
                    }
                    variable(out, module, &module.globals[used], ".extern ", false);
                }
                Symbol::Global(used) if progress[used] == Progress::Waiting => pending.push(used),
                _ => {}
            }
        }
    }
    Ok(())
}

fn variable(out: &mut String, module: &Module, global: &Global, linkage: &str, with_values: bool) {
    let (name, align) = (&global.name, global.align.bytes());
    let space = match global.storage {
        Storage::TextureRef | Storage::SurfaceRef => {
            return put!(out, "{linkage}.global .{} {name};\n", global.storage);
        }
        Storage::DynamicShared => return put!(out, ".extern .shared .align {} .b8 {name}[];\n", align.max(16)),
        Storage::Managed => "global .attribute(.managed)",
        storage => storage.space().name(),
    };
    put!(out, "{linkage}.{space} .align {align} ");
    match &global.initializer {
        None if global.size == 0 => put!(out, ".b8 {name}[]"),
        // As NVIDIA's compilers write it, for the programs that edit PTX by its lines.
        Some(data) if let Some(ty) = global.scalar.filter(|_| data.relocations.is_empty()) => {
            scalar(out, global, ty, if with_values { &data.bytes } else { &[] })
        }
        Some(data) if global.storage != Storage::Shared => initialised(out, module, global, data, with_values),
        _ => put!(out, ".b8 {name}[{}]", global.size.max(1)),
    }
    out.push_str(";\n");
}

fn scalar(out: &mut String, global: &Global, ty: ir::Type, bytes: &[u8]) {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let (kind, value) = match ty {
        ir::Type::F32 => ('f', format!("0f{bits:08X}")),
        ir::Type::F64 => ('f', format!("0d{bits:016X}")),
        _ => ('u', bits.to_string()),
    };
    put!(out, ".{kind}{} {}", 8 * global.size, global.name);
    if bits != 0 {
        put!(out, " = {value}");
    }
}

fn initialised(out: &mut String, module: &Module, global: &Global, data: &Initializer, with_values: bool) {
    let in_words = global.size.is_multiple_of(8) && data.relocations.iter().all(|at| at.offset.is_multiple_of(8));
    let (ty, width) = match (data.relocations.is_empty(), in_words) {
        (true, _) => ("b8", 1),
        (false, true) => ("u64", 8),
        (false, false) => ("u8", 1),
    };
    put!(out, ".{ty} {}[{}]", global.name, global.size.max(1) / width);
    if !with_values {
        return;
    }
    let last_byte = data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last as u64 + 1);
    let end = data.relocations.iter().map(|at| at.offset + 8).fold(last_byte, u64::max);
    let mut relocations: Vec<&Relocation> = data.relocations.iter().collect();
    relocations.sort_by_key(|at| std::cmp::Reverse(at.offset));
    for offset in (0..end).step_by(width as usize) {
        out.push_str(if offset == 0 { " = {" } else { ", " });
        relocations.pop_if(|at| at.offset + 8 <= offset);
        match relocations.last().filter(|at| at.offset <= offset) {
            Some(at) if in_words => out.push_str(&address(module, at)),
            Some(at) => put!(out, "{:#X}({})", 0xffu64 << (8 * (offset - at.offset)), address(module, at)),
            None => {
                let byte = |index: u64| u64::from(data.bytes.get((offset + index) as usize).copied().unwrap_or(0));
                put!(out, "{}", (0..width).map(|index| byte(index) << (8 * index)).sum::<u64>());
            }
        }
    }
    if end > 0 {
        out.push('}');
    }
}

fn address(module: &Module, relocation: &Relocation) -> String {
    let base = match relocation.target {
        Symbol::Global(id) => format!("generic({})", module.globals[id].name),
        Symbol::Function(id) => module.functions[id].name.clone(),
        Symbol::Slot(_) | Symbol::Param(_) => unreachable!("a variable starts with the address of a local"),
    };
    if relocation.addend == 0 { base } else { format!("{base}+{}", relocation.addend) }
}
