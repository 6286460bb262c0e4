//! Link-time optimisation: the records of IR that an object holds, and the PTX of a program from those of its objects.

use crate::device_pass::{read_libdevice, to_ptx};
use base::{Diagnostic, Sources};
use ir::libdevice::Library;
use ir::{Linkage, Module};
use serde::{Deserialize, Serialize};
use std::path::Path;
use target::{Arch, ArchSuffix, DebugInfo, FloatMode, Target};

/// A record is this, its version, its length and its digest, each of eight bytes, and then a [`Head`] and a module.
const MAGIC: &[u8; 8] = b"warpccIR";
/// Raise the number when [`Head`] changes.
const VERSION: u64 = ir::stored::VERSION.wrapping_add(1);

/// What a module keeps of the flags for ptxas, which runs only at link time.
#[derive(Clone, Debug, Default)]
pub struct Assembling {
    pub max_registers: Option<u32>,
    pub flags: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Head {
    #[serde(with = "ArchFields")]
    arch: Arch,
    #[serde(with = "FloatFields")]
    float: FloatMode,
    has_lines: bool,
    opt_level: u8,
    keeps_device_functions: bool,
    ptxas_flags: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Arch")]
struct ArchFields {
    sm: u32,
    #[serde(with = "SuffixVariants")]
    suffix: ArchSuffix,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ArchSuffix")]
enum SuffixVariants {
    None,
    Family,
    Specific,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FloatMode")]
struct FloatFields {
    flush_denormals: bool,
    precise_division: bool,
    precise_sqrt: bool,
    contract: bool,
    approximate_functions: bool,
}

fn digest(payload: &[u8]) -> u64 {
    store::key(payload) as u64
}

/// For a module that has not been optimised.
pub(crate) fn record(module: &Module, target: &Target, sources: &Sources, assembling: &Assembling) -> Vec<u8> {
    let mut module = module.clone();
    // As with ptxas's flag, a kernel's own bounds come first.
    for kernel in module.functions.values_mut().filter_map(|function| function.kernel.as_mut()) {
        let is_unbounded = kernel.max_threads.is_none() && kernel.block_dims.is_none();
        kernel.max_registers = kernel.max_registers.or(assembling.max_registers.filter(|_| is_unbounded));
    }
    let &Target { arch, float, opt_level, keeps_device_functions, .. } = target;
    let (has_lines, ptxas_flags) = (target.debug != DebugInfo::None, assembling.flags.clone());
    let head = Head { arch, float, has_lines, opt_level, keeps_device_functions, ptxas_flags };
    let mut payload = postcard::to_allocvec(&head).expect("a head is plain data");
    let text = cfg!(debug_assertions).then(|| ir::text::print(&module));
    let stored = ir::stored::write(module, sources, has_lines);
    let read_back = || ir::stored::read(&stored, &Sources::default()).map(|module| ir::text::print(&module));
    debug_assert!(text == read_back(), "the stored form has lost something");
    payload.extend(stored);
    let numbers = [VERSION, payload.len() as u64, digest(&payload)].map(u64::to_le_bytes);
    [MAGIC, numbers.as_flattened(), &payload].concat()
}

/// One source file's IR for one architecture.
pub struct Record<'a> {
    head: Head,
    module: &'a [u8],
}

impl<'a> Record<'a> {
    /// Those of an object, up to one that is damaged or of another version.
    pub fn all_in(mut section: &'a [u8]) -> impl Iterator<Item = Record<'a>> {
        std::iter::from_fn(move || {
            let (numbers, rest) = section.strip_prefix(MAGIC)?.split_first_chunk::<24>()?;
            let [version, length, sum] = [0, 1, 2].map(|index| u64::from_le_bytes(numbers.as_chunks().0[index]));
            let payload;
            (payload, section) = rest.split_at_checked(length.try_into().ok()?)?;
            let (head, module) =
                (version == VERSION && sum == digest(payload)).then(|| postcard::take_from_bytes(payload))?.ok()?;
            Some(Record { head, module })
        })
    }

    pub fn arch(&self) -> Arch {
        self.head.arch
    }

    pub fn ptxas_flags(&self) -> &[String] {
        &self.head.ptxas_flags
    }
}

pub struct Linking<'a> {
    pub ptx_version: (u32, u32),
    pub libdevice: Option<&'a Path>,
    /// The program has other device code, which may use whatever these modules export.
    pub has_other_code: bool,
    pub debugging: opt::Debugging,
    pub sources: &'a Sources,
    pub run_jobs: &'a opt::RunJobs<'a>,
}

pub struct Linked {
    pub ptx: String,
    pub arch: Arch,
    /// Otherwise it still needs a device link.
    pub is_whole: bool,
    pub has_lines: bool,
    /// Whether every module lets ptxas fuse multiplications and additions.
    pub contracts: bool,
}

/// Each record comes with the name of its object. There is at least one.
pub fn link(records: &[(&str, Record)], linking: &Linking) -> Result<Linked, Diagnostic> {
    let heads = || records.iter().map(|(_, record)| &record.head);
    let (first, libdevice) = (&records[0].1.head, read_libdevice(linking.libdevice)?);
    let has_lines = heads().any(|head| head.has_lines);
    let mut target = Target {
        arch: heads().map(|head| head.arch).max_by_key(|arch| (arch.suffix, arch.sm)).unwrap_or(first.arch),
        ptx_version: linking.ptx_version,
        float: FloatMode {
            flush_denormals: heads().any(|head| head.float.flush_denormals),
            contract: heads().all(|head| head.float.contract),
            ..first.float
        },
        debug: if has_lines { DebugInfo::Lines } else { DebugInfo::None },
        opt_level: heads().map(|head| head.opt_level).max().unwrap_or(first.opt_level),
        ..Target::default()
    };
    target.arch.sm = heads().map(|head| head.arch.sm).fold(target.arch.sm, u32::max);
    let has_several_modes = heads().any(|head| head.float != first.float);
    let load = |(name, Record { head, module }): &(&str, Record)| {
        let damaged = || Diagnostic::error(None, format!("the IR in {name} is damaged"));
        let mut module = ir::stored::read(module, linking.sources).ok_or_else(damaged)?;
        if has_several_modes {
            keep_own_mode(&mut module, libdevice.as_ref(), &Target { float: head.float, ..target })?;
        }
        Ok(module)
    };
    let modules = records.iter().map(load).collect::<Result<_, Diagnostic>>()?;
    let mut module = linking.sources.trace.phase("link", || ir::link(modules)).map_err(|conflict| {
        let ([first, second], name) =
            (conflict.modules.map(|index| records[index].0), crate::definitions::demangled(&conflict.name));
        let how = if conflict.is_defined_twice { "both define" } else { "have different types for" };
        Diagnostic::error(None, format!("{first} and {second} {how} '{name}'"))
    })?;
    let is_whole = !linking.has_other_code
        && close(&mut module, libdevice.as_ref(), heads().any(|head| head.keeps_device_functions));
    target.relocatable = !is_whole;
    let options = opt::Options {
        target: &target,
        sources: linking.sources,
        libdevice: libdevice.as_ref(),
        debug: linking.debugging.clone(),
        run_jobs: Some(linking.run_jobs),
    };
    Ok(Linked {
        ptx: to_ptx(&mut module, &options)?,
        arch: target.arch,
        is_whole,
        has_lines,
        contracts: target.float.contract,
    })
}

/// Gives the module its own copies of the inline functions and of libdevice's, which depend on its floating-point flags.
fn keep_own_mode(module: &mut Module, libdevice: Option<&Library>, target: &Target) -> Result<(), Diagnostic> {
    let is_inline =
        |it: &&mut ir::Function| it.linkage == Linkage::Weak && it.kernel.is_none() && it.body.is_some() && !it.keep;
    module.functions.values_mut().filter(is_inline).for_each(|function| function.linkage = Linkage::Internal);
    let Some(library) = libdevice else { return Ok(()) };
    // A definition declares what it calls.
    let mut id = ir::FuncId::new(0);
    while let Some(function) = module.functions.get(id) {
        if function.body.is_none() {
            library.define(module, id, target).map_err(|message| Diagnostic::error(None, message))?;
        }
        id = ir::FuncId::new(id.index() + 1);
    }
    Ok(())
}

/// If the kernels and the variables need nothing from elsewhere, makes them the only roots. Tells whether it has.
fn close(module: &mut Module, libdevice: Option<&Library>, keeps_device_functions: bool) -> bool {
    let is_exported = |&id: &ir::FuncId| module.functions[id].keep && module.functions[id].kernel.is_none();
    let exported: Vec<_> = module.functions.ids().filter(|_| !keeps_device_functions).filter(is_exported).collect();
    exported.iter().for_each(|&id| module.functions[id].keep = false);
    let used = module.reachable(false);
    let is_supplied = |name: &str| {
        crate::definitions::is_system_call(name) || libdevice.is_some_and(|it| it.signature(name).is_some())
    };
    let is_closed =
        module.functions.iter().all(|(id, it)| !used.functions[id] || it.body.is_some() || is_supplied(&it.name))
            && module.globals.iter().all(|(id, it)| !used.globals[id] || it.initializer.is_some());
    exported.into_iter().for_each(|id| module.functions[id].keep = !is_closed);
    is_closed
}
