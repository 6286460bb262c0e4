//! Runs nvlink, and makes the object that registers what it linked.

use super::Executor;
use super::pack::{self, Contents};
use crate::cli::Stage;
use crate::compile::{FATBIN_LABEL, Failed};
use crate::plan::DeviceLink;

const REGISTRATION: &str = include_str!("registration.c");

pub fn run(executor: &Executor, link: &DeviceLink) -> Result<(), Failed> {
    link.list_modules.iter().try_for_each(|call| executor.call(call))?;
    let entries = executor.make_cubins(&link.cubins, &link.packing)?;
    match link.stage {
        Stage::Cubin => return executor.publish(&link.output, &entries[0].data),
        Stage::Fatbin => return executor.publish(&link.output, &pack::fatbin(&entries)),
        _ => executor.write(&link.packing.file, &pack::fatbin(&entries))?,
    }
    let has_run = !link.cubins.is_empty() || link.list_modules.is_some();
    let listing = if has_run { executor.read(&link.modules_file)? } else { Vec::new() };
    let listing = String::from_utf8_lossy(&listing);
    let modules: Vec<_> =
        listing.lines().filter_map(|line| line.strip_prefix("DEFINE_REGISTER_FUNC(")?.strip_suffix(')')).collect();
    executor.write(&link.registration_file, registration(link, &modules).as_bytes())?;
    executor.call(&link.compile)
}

fn registration(link: &DeviceLink, modules: &[&str]) -> String {
    if modules.is_empty() {
        return String::new();
    }
    let fatbin = pack::string(pack::fatbin_section(false, Contents::File(&link.packing.file)).as_bytes());
    let definitions: String = modules.iter().map(|id| format!("MODULE({id})\n")).collect();
    format!(
        "#define MODULES {}\n#define FATBIN {FATBIN_LABEL}\n__asm__({fatbin});\n{REGISTRATION}{definitions}",
        modules.len()
    )
}
