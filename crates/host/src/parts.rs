//! Registers kernels with fatbins of their own, once the device pass has split its module. Only for ELF.

use crate::assembly::{ENTRIES, EntryKind, HostObject};
use crate::object::Syntax;
use memchr::memmem;
use std::io::Write;

/// The label of the fatbin of a part.
pub fn fatbin_label(first: &str, part: usize) -> String {
    if part == 0 { first.into() } else { format!("{first}{part}") }
}

impl HostObject {
    /// The assembly, in whose table the kernels of each further part follow an entry for its fatbin.
    pub fn in_parts(&self, first_label: &str, parts: usize, part_of: impl Fn(&str) -> usize) -> Vec<u8> {
        let label = format!("\n{ENTRIES}:\n");
        let Some(start) = memmem::rfind(&self.assembly, label.as_bytes()).filter(|_| parts > 1) else {
            return self.assembly.clone();
        };
        let (before, rest) = self.assembly.split_at(start + label.len());
        let (table, after) = rest.split_at(memmem::find(rest, b"\t.quad 0\n").expect("the table has an end"));
        let (mut tables, mut kernels) = (vec![Vec::new(); parts], self.crossing.kernels.iter());
        let mut trailer = Vec::new();
        for (part, table) in tables.iter_mut().enumerate().skip(1) {
            let (wrapper, handle) = (format!(".Lwarpcc_wrapper{part}"), format!(".Lwarpcc_handle{part}"));
            _ = writeln!(table, "\t.quad {}, {wrapper}, 0, {handle}, 0", EntryKind::Part as u8);
            let syntax = Syntax::of(target::ObjectFormat::Elf);
            trailer.extend(syntax.wrap(&wrapper, &fatbin_label(first_label, part)).bytes());
            _ = writeln!(trailer, "\t.bss\n\t.balign 8\n{handle}:\n\t.zero 8");
        }
        let kernel_start = format!("\t.quad {},", EntryKind::Kernel as u8);
        for entry in table.split_inclusive(|&byte| byte == b'\n') {
            let kernel = entry.starts_with(kernel_start.as_bytes()).then(|| kernels.next()).flatten();
            tables[kernel.and_then(|kernel| kernel.device_name.given()).map_or(0, &part_of)].extend_from_slice(entry);
        }
        [before, &tables.concat(), after, &trailer].concat()
    }
}
