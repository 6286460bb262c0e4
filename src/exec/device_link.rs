//! Runs nvlink, and makes the object that registers what it linked.

use super::Executor;
use super::pack;
use crate::cli::Stage;
use crate::plan::{Contents, DeviceLink, Preparation};
use compiler::Failed;
use std::fmt::Display;

const REGISTRATION: &str = include_str!("registration.c");

pub fn run(executor: &Executor, link: &DeviceLink) -> Result<(), Failed> {
    link.preparations.iter().try_for_each(|preparation| match preparation {
        Preparation::Tool(call) => executor.call(call),
        Preparation::Copy { from, to } => executor.write(to, &executor.read(from)?),
        #[cfg(unix)]
        Preparation::Repack { from, to } => executor.write(to, &super::repack::repacked(from)),
        #[cfg(windows)]
        Preparation::Repack { .. } => unreachable!("nvlink.exe reads COFF"),
    })?;
    link.list_modules.iter().try_for_each(|call| executor.call(call))?;
    let (entries, optimised_modules) = match &link.link_time {
        Some(plan) => {
            super::link_time::run(executor, link, plan).map(|outcome| (outcome.entries, Some(outcome.ids)))?
        }
        None => (executor.make_cubins(&link.cubins, &link.packing)?, None),
    };
    let fatbin = || pack::fatbin(&executor.trace, &link.packing, &entries);
    match link.stage {
        Stage::Cubin => return executor.publish(&link.output, &entries[0].data),
        Stage::Fatbin => return executor.publish(&link.output, &fatbin()),
        _ => executor.write(&link.packing.file, &fatbin())?,
    }
    let text = if link.is_incremental {
        pack::module_in_c(&link.packing, &store::digest(entries.iter().map(|entry| &entry.data)))
    } else if let Some(modules) = optimised_modules {
        registration(link, modules.iter())
    } else if link.cubins.is_empty() && link.list_modules.is_none() {
        let modules = link.unlisted.iter().flat_map(|input| Contents::of(input).modules);
        registration(link, modules.map(|id| String::from_utf8_lossy(&id).into_owned()))
    } else {
        registration(link, listed_modules(executor, &link.modules_file)?.iter())
    };
    executor.write(&link.registration_file, text.as_bytes())?;
    executor.call(&link.compile)
}

/// From what nvlink has written.
pub fn listed_modules(executor: &Executor, file: &std::path::Path) -> Result<Vec<String>, Failed> {
    let listing = String::from_utf8_lossy(&executor.read(file)?).into_owned();
    let ids = listing.lines().filter_map(|it| it.strip_prefix("DEFINE_REGISTER_FUNC(")?.strip_suffix(')'));
    Ok(ids.map(Into::into).collect())
}

fn registration(link: &DeviceLink, modules: impl Iterator<Item = impl Display>) -> String {
    let definitions: Vec<_> = modules.map(|id| format!("MODULE({id})\n")).collect();
    if definitions.is_empty() {
        return String::new();
    }
    let fatbin = pack::fatbin_in_c(&link.packing, false);
    format!("#define MODULES {}\n{fatbin}{REGISTRATION}{}", definitions.len(), definitions.concat())
}
